test('lifetime', executable('test_lifetime', 'test_lifetime.c', dependencies: [cmocka, model_dep]))
