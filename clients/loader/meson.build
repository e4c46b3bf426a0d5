executable('rasterd-loader',
  'emit.c', 'fail.c', 'main.c', 'model.c', 'model_file.c', 'model_import.c', 'model_material.c',
  'model_ply.c', 'model_surface.c', 'screenshot.c',
  implicit_include_directories: false,
  dependencies: [protocol_dep, dependency('assimp'), dependency('libpng')],
  install: true,
  install_dir: get_option('libexecdir'),
)
