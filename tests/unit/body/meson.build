# Terrain.

# Voxels.
test('body-voxels', executable('test_body_voxels', 'test_voxels.c', dependencies: [cmocka, body_dep]), timeout: 120)

# Particles.
