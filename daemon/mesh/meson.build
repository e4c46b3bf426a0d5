mesh_kernels = []
foreach name, flags : simd_variants
  mesh_kernels += static_library('mesh_' + name,
    'kernels/canvas.c', 'kernels/facets.c', 'kernels/large.c', 'kernels/lighting.c', 'kernels/pixels.c',
    'kernels/plain.c', 'kernels/strokes.c', 'kernels/discs.c',
    'kernels/resolve.c', 'kernels/triangles.c', 'kernels/vertices.c',
    'kernels/pbr.c', 'kernels/shading.c', 'kernels/texture.c',
    'kernels/layers.c', 'kernels/sheer.c',
    'kernels/shadow.c', 'kernels/sounding.c',
    'kernels/stencil.c', 'kernels/stencil_read.c', 'kernels/stencil_wall.c',
    'kernels/emit.c', 'kernels/veil.c',
    c_args: flags,
    include_directories: [root_includes, daemon_includes],
  )
endforeach

mesh_lib = static_library('mesh',
  'chains.c', 'lines.c', 'probe.c', 'stroke.c', 'weld.c', 'wires.c',
  'bins.c', 'clip.c', 'cluster.c', 'frame.c', 'mesh.c', 'normals.c', 'order.c', 'lineup.c', 'view.c',
  'contact.c', 'depth.c',
  'cloud.c', 'cloud_points.c', 'cloud_surface.c', 'cloud_view.c',
  'cull.c', 'canopy.c', 'occlusion.c',
  'crate.c', 'scenery.c', 'shadow_fit.c', 'shadows.c',
  'hull.c', 'volume.c', 'volumes.c', 'walls.c',
  'deform.c', 'measure.c', 'toll.c',
  'emission.c', 'sprite_sources.c', 'sprites.c',
  link_whole: mesh_kernels,
  dependencies: [base_dep, pixel_dep, libm],
)
mesh_dep = declare_dependency(link_with: mesh_lib, dependencies: [base_dep, pixel_dep, libm])
