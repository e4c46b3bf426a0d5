test('draw-kernels', executable('test_draw_kernels', 'test_kernels.c', dependencies: [cmocka, draw_dep]))
test('canvas',
  executable('test_canvas', 'test_canvas.c', 'doodles.c', 'easel.c', dependencies: [cmocka, draw_dep]),
  suite: 'threads',
  timeout: 120,
)
test('draw-costs',
  executable('test_draw_costs', 'test_costs.c', 'doodles.c', 'easel.c',
    dependencies: [cmocka, draw_dep],
    link_args: '-Wl,--wrap=malloc,--wrap=work_yield,--wrap=work_parallel',
  ),
  suite: 'threads',
  timeout: 120,
)
test('paints',
  executable('test_paints', 'test_paints.c', 'easel.c', dependencies: [cmocka, draw_dep]),
  suite: 'threads',
  timeout: 120,
)
