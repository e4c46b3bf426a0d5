loader_svg = shared_module('rasterd-loader-svg', 'svg.c',
  name_prefix: '',
  implicit_include_directories: false,
  include_directories: root_includes,
  dependencies: [dependency('librsvg-2.0', version: '>= 2.52', include_type: 'system'), libm],
  install: true,
  install_dir: get_option('libexecdir'),
)

executable('rasterd-loader',
  'emit.c', 'fail.c', 'main.c', 'screenshot.c',
  'decode_bmp.c', 'decode_gif.c', 'decode_jpeg.c', 'decode_png.c', 'decode_svg.c', 'decode_webp.c', 'exif.c',
  'framing.c', 'image.c', 'picture.c', 'raster.c', 'scaler.c', 'source.c',
  'model.c', 'model_file.c', 'model_import.c', 'model_material.c', 'model_ply.c', 'model_surface.c',
  implicit_include_directories: false,
  dependencies: [
    protocol_dep, cc.find_library('gif'), dependency('assimp'), dependency('dl'), dependency('libjpeg'),
    dependency('libpng'), dependency('libwebp'), dependency('libwebpdemux'),
  ],
  export_dynamic: true,
  link_depends: loader_svg,
  install: true,
  install_dir: get_option('libexecdir'),
)
