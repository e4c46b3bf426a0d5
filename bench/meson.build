# The unit tests draw the same stages with the same peer.
stage_dep = declare_dependency(
  link_with: static_library('stage', 'local.c', 'pictures.c', 'shapes.c', dependencies: mesh_dep),
  include_directories: '.',
  dependencies: mesh_dep,
)

llvmpipe_needs = [stage_dep, dependency('egl'), dependency('opengl'), dependency('cglm').partial_dependency(compile_args: true)]
llvmpipe_dep = declare_dependency(
  link_with: static_library('llvmpipe', 'llvmpipe.c', 'shaders.c', 'shaders_pbr.c', dependencies: llvmpipe_needs),
  dependencies: llvmpipe_needs,
)

# What every measuring program needs: its command line, a daemon to measure, and a way to report.
measure_needs = [stage_dep, librasterd_dep, dependency('jansson'), dependency('libpng', include_type: 'system')]
measure_dep = declare_dependency(
  link_with: static_library('measure', 'child.c', 'figure.c', 'options.c',
    c_args: [
      '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
      '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    ],
    dependencies: measure_needs,
  ),
  dependencies: measure_needs,
)

embree = cc.find_library('embree3', has_headers: 'embree3/rtcore.h', required: false)
executable('rasterd-bench',
  'embree.c', 'main.c', 'model.c', 'rays.c', 'remote.c', 'scaling.c', 'scenes.c', 'set.c',
  '2d/artist_cairo.c', '2d/artist_canvas.c', '2d/artist_socket.c', '2d/content.c', '2d/rows.c', '2d/workload.c',
  'worlds/building.c',
  'worlds/terrain.c',
  'worlds/voxels.c',
  'worlds/particles.c',
  'worlds/points.c',
  'worlds/worlds.c',
  c_args: '-DHAVE_EMBREE=@0@'.format(embree.found().to_int()),
  dependencies: [embree, llvmpipe_dep, measure_dep, ray_dep, server_dep, dependency('pangocairo', include_type: 'system')],
)

subdir('system')
