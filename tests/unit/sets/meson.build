test('sets-clouds', executable('test_sets_clouds', 'test_clouds.c', dependencies: staging_dep), timeout: 120)
test('sets-compose', executable('test_sets_compose', 'test_compose.c', dependencies: [cmocka, render_dep]))
test('sets-images', executable('test_sets_images', 'test_images.c', dependencies: [cmocka, draw_dep]))
test('sets-mesh', executable('test_sets_mesh', 'test_mesh.c', dependencies: staging_dep), timeout: 120)
