# Fonts bring libpng into every install, so screenshots need no feature.
libpng = dependency('libpng')
executable('rasterd-png', 'fail.c', 'png_main.c',
  implicit_include_directories: false,
  include_directories: root_includes,
  dependencies: libpng,
  install: true,
  install_dir: get_option('libexecdir'),
)

images = get_option('images')
image_libraries = [
  cc.find_library('gif', has_headers: 'gif_lib.h', required: images), dependency('libjpeg', required: images),
  dependency('libwebp', required: images), dependency('libwebpdemux', required: images),
]
foreach library : image_libraries
  images = images.require(library.found())
endforeach

librsvg = dependency('librsvg-2.0', version: '>= 2.52', include_type: 'system',
  required: get_option('svg').require(images.allowed(), error_message: 'it needs the feature images'),
)

models = get_option('models').require(images.allowed(), error_message: 'its textures need the feature images')
model_libraries = [dependency('assimp', required: models), dependency('jansson', required: models)]
foreach library : model_libraries
  models = models.require(library.found())
endforeach

if images.disabled()
  subdir_done()
endif

loader_svg = []
if librsvg.found()
  loader_svg = shared_module('rasterd-loader-svg', 'svg.c',
    name_prefix: '',
    implicit_include_directories: false,
    include_directories: root_includes,
    dependencies: [librsvg, libm],
    install: true,
    install_dir: get_option('libexecdir'),
  )
endif

loader_libraries = [protocol_dep, dependency('dl'), image_libraries, libpng]

loader_lib = static_library('loader',
  'decode_bmp.c', 'decode_gif.c', 'decode_jpeg.c', 'decode_png.c', 'decode_svg.c', 'decode_webp.c', 'emit.c',
  'exif.c', 'fail.c', 'film.c', 'picture.c', 'raster.c', 'scaler.c', 'source.c',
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
  'framing.c', 'height_file.c', 'image.c', 'main.c', 'terrain.c',
  dependencies: loader_libraries,
  kwargs: loader_program,
)

if models.disabled()
  subdir_done()
endif

executable('rasterd-model-loader',
  'assimp.c', 'assimp_files.c', 'assimp_material.c', 'decode_tga.c',
  'gltf.c', 'gltf_data.c', 'gltf_material.c', 'gltf_mesh.c',
  'model.c', 'model_file.c', 'model_find.c', 'model_main.c', 'model_matrix.c', 'model_ply.c', 'model_send.c',
  'model_send_material.c', 'model_send_motion.c', 'model_send_texture.c', 'model_send_voxels.c', 'model_surface.c',
  'model_points.c', 'model_xyz.c', 'vox.c', 'vox_file.c',
  dependencies: [loader_libraries, model_libraries],
  kwargs: loader_program,
)
