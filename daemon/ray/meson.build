ray_sources = []

# What rays meet.
ray_sources += ['world.c']

# What light does there.
ray_sources += ['site.c', 'site_branches.c', 'site_light.c', 'site_look.c', 'tone.c']

# Photons.

# The picture.

ray_dep = declare_dependency(
  link_with: static_library('ray', ray_sources, dependencies: mesh_dep),
  dependencies: mesh_dep,
)
