body_dep = declare_dependency(
  link_with: static_library('body',
    'mesh_cache.c',
    'particle_births.c', 'particles.c',
    'terrain.c', 'terrain_choice.c', 'terrain_field.c', 'terrain_mesh.c', 'terrain_noise.c',
    'voxel_edit.c', 'voxel_grid.c', 'voxel_memo.c', 'voxel_mesh.c', 'voxel_show.c', 'voxel_tree.c', 'voxels.c',
    dependencies: model_dep,
  ),
  dependencies: model_dep,
)
