test('base', executable('test_base', 'test_base.c', dependencies: [cmocka, base_dep]))
test('pool', executable('test_pool', 'test_pool.c', dependencies: [cmocka, base_dep]), suite: 'threads')
test('compose', executable('test_compose', 'test_compose.c', dependencies: [cmocka, render_dep]))
test('layout', executable('test_layout', 'test_layout.c', dependencies: [cmocka, render_dep]))
