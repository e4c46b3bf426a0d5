body_sources = []

# Terrain.

# Voxels.

# Particles.

body_dep = declare_dependency(
  link_with: body_sources.length() > 0 ? static_library('body', body_sources, dependencies: model_dep) : [],
  dependencies: model_dep,
)
