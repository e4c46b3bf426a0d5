test('text',
  executable('test_text', 'test_text.c',
    dependencies: [cmocka, text_dep, text_needs, draw_dep],
    link_args: '-Wl,--wrap=malloc',
  ),
  suite: 'threads',
  timeout: 120,
)
