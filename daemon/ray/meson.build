ray_sources = []

# What rays meet.
ray_sources += ['hierarchy.c', 'pairs.c', 'tree.c', 'world.c']
ray_kernels = []
foreach name, flags : simd_variants
  ray_kernels += static_library('ray_' + name, 'kernels/bundle.c', 'kernels/single.c',
    c_args: flags,
    include_directories: daemon_includes,
  )
endforeach

# What light does there.
ray_sources += ['site.c', 'site_branches.c', 'site_light.c', 'site_look.c', 'tone.c']

# Photons.
ray_sources += ['photons.c', 'photons_gather.c', 'photons_ways.c']
ray_sources += ['emitters.c', 'photon_cache.c', 'photon_map.c', 'targets.c']

# The picture.
ray_sources += ['film.c', 'overlay.c', 'refinement.c', 'tracer.c', 'tracer_reach.c']

ray_dep = declare_dependency(
  link_with: static_library('ray', ray_sources, link_whole: ray_kernels, dependencies: mesh_dep),
  dependencies: mesh_dep,
)
