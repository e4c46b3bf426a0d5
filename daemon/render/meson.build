render_kernels = []
foreach name, flags : simd_variants
  render_kernels += static_library('render-' + name, 'kernels.c', c_args: flags, dependencies: pixel_dep)
endforeach

render_dep = declare_dependency(
  link_with: static_library('render',
    'compose.c', 'compositor.c', 'damage.c', 'frame.c', 'head.c', 'items.c', 'layout.c', 'load.c', 'movers.c',
    'ornaments.c', 'patches.c', 'stack.c', 'stats.c', 'survey.c', 'warp.c',
    link_whole: render_kernels,
    dependencies: [model_dep, output_dep],
  ),
  dependencies: [model_dep, output_dep],
)
