test('scene-objects', executable('test-scene-objects', 'objects.c', dependencies: [cmocka, model_dep]))
test('calibration-fit', executable('test-calibration-fit', 'test_fit.c', '../../../clients/rasterctl/calibrate_fit.c',
  dependencies: [cmocka, base_dep],
))
test('scene-culling', executable('test-scene-culling', 'culling.c', dependencies: [cmocka, model_dep]))
