loader_svg = shared_module('rasterd-loader-svg', 'svg.c',
  name_prefix: '',
  implicit_include_directories: false,
  include_directories: root_includes,
  dependencies: [dependency('librsvg-2.0', version: '>= 2.52', include_type: 'system'), libm],
  install: true,
  install_dir: get_option('libexecdir'),
)

loader_libraries = [
  protocol_dep, cc.find_library('gif'), dependency('dl'), dependency('libjpeg'), dependency('libpng'),
  dependency('libwebp'), dependency('libwebpdemux'),
]

loader_lib = static_library('loader',
  'decode_bmp.c', 'decode_gif.c', 'decode_jpeg.c', 'decode_png.c', 'decode_svg.c', 'decode_webp.c', 'emit.c',
  'exif.c', 'fail.c', 'picture.c', 'raster.c', 'scaler.c', 'source.c',
  implicit_include_directories: false,
  dependencies: loader_libraries,
)

loader_program = {
  'implicit_include_directories': false,
  'link_with': loader_lib,
  'link_depends': loader_svg,
  'export_dynamic': true, # for the SVG module
  'install': true,
  'install_dir': get_option('libexecdir'),
}

executable('rasterd-loader',
  'framing.c', 'image.c', 'main.c', 'screenshot.c',
  dependencies: loader_libraries,
  kwargs: loader_program,
)

executable('rasterd-model-loader',
  'model.c', 'model_file.c', 'model_import.c', 'model_main.c', 'model_material.c', 'model_ply.c',
  'model_surface.c',
  dependencies: [loader_libraries, dependency('assimp')],
  kwargs: loader_program,
)
