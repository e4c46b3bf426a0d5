test('scene-objects', executable('test-scene-objects', 'objects.c', dependencies: [cmocka, model_dep]))
