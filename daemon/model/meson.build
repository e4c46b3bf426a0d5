model_dep = declare_dependency(
  link_with: static_library('model',
    'asset.c', 'draft.c', 'hit.c', 'layer.c',
    'exposure.c', 'keyframes.c', 'motion.c', 'pose.c', 'pose_clips.c', 'pose_meshes.c', 'pose_survey.c',
    'scene.c', 'scene_camera.c', 'scene_geometry.c', 'scene_map.c', 'scene_render.c',
    'scene_flat.c', 'scene_ground.c', 'scene_material.c', 'scene_reach.c', 'scene_shapes.c',
    dependencies: [base_dep, pixel_dep, mesh_dep],
  ),
  dependencies: [base_dep, pixel_dep, mesh_dep],
)
