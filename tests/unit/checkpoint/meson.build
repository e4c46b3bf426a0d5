test('checkpoint', executable('test-checkpoint', 'test_checkpoint.c', dependencies: [cmocka, server_dep]),
  suite: 'threads',
)
test('checkpoint-memory',
  executable('test-checkpoint-memory', 'test_memory.c',
    dependencies: [cmocka, server_dep],
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=tsearch',
  ),
  args: meson.project_source_root() / 'tests/checkpoints',
)
