test('checkpoint', executable('test-checkpoint', 'test_checkpoint.c', dependencies: [cmocka, server_dep]),
  suite: 'threads',
)
