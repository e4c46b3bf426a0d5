loader_parsers = []
foreach name : ['gltf', 'gltf_data', 'gltf_material', 'gltf_mesh', 'decode_tga', 'height_file',
    'model', 'model_file', 'model_find', 'model_matrix', 'model_ply', 'model_send', 'model_send_material',
    'model_send_motion', 'model_send_voxels', 'model_surface', 'model_points', 'model_xyz', 'vox', 'vox_file']
  loader_parsers += files('../../../clients/loader/' + name + '.c')
endforeach
vox_parsers = []
foreach name : ['model', 'model_matrix', 'model_send_voxels', 'vox', 'vox_file']
  vox_parsers += files('../../../clients/loader/' + name + '.c')
endforeach

fuzzers += {
  'config': {'sources': files('config.c', 'scratch.c'), 'dependencies': [config_dep, input_dep]},
  'checkpoint': {'sources': files('checkpoint.c', 'checkpoint_seal.c', 'scratch.c'), 'dependencies': server_dep},
  'video': {
    'sources': files('video.c', '../../../clients/rasterctl/video_pace.c', '../../../clients/rasterctl/video_y4m.c'),
    'dependencies': server_dep,
  },
  'vox': {
    'sources': [files('vox.c', 'loaders_process.c'), vox_parsers],
    'dependencies': [protocol_dep, dependency('jansson')],
  },
  'loaders': {
    'sources': [files('loaders.c', 'loaders_process.c', 'scratch.c'), loader_parsers],
    'link_with': loader_lib,
    'dependencies': [loader_libraries, dependency('assimp'), dependency('jansson'),
      declare_dependency(link_args: '-Wl,--wrap=model_file_find')],
  },
}
