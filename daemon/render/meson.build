render_dep = declare_dependency(
  link_with: static_library('render',
    'compose.c', 'compositor.c', 'damage.c', 'layout.c', 'movers.c', 'scaling.c', 'stack.c', 'stats.c',
    dependencies: [model_dep, output_dep],
  ),
  dependencies: [model_dep, output_dep],
)
