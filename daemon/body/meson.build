body_sources = []

# Terrain.
body_sources += [
  'terrain.c', 'terrain_cache.c', 'terrain_choice.c', 'terrain_field.c', 'terrain_mesh.c', 'terrain_noise.c',
]

# Voxels.
body_sources += files('voxel_cache.c', 'voxel_edit.c', 'voxel_grid.c', 'voxel_memo.c', 'voxel_mesh.c', 'voxel_show.c',
  'voxel_tree.c', 'voxels.c')

# Particles.
body_sources += ['particle_births.c', 'particles.c']

body_dep = declare_dependency(
  link_with: body_sources.length() > 0 ? static_library('body', body_sources, dependencies: model_dep) : [],
  dependencies: model_dep,
)
