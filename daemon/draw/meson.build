draw_kernels = []
foreach name, flags : simd_variants
  draw_kernels += static_library('draw-' + name,
    'kernels.c', 'facet_kernels.c', 'scan_kernels.c',
    'sampler_kernels.c',
    'blend_kernels.c', 'gradient_kernels.c',
    c_args: flags, dependencies: pixel_dep)
endforeach

draw_dep = declare_dependency(
  link_with: static_library('draw',
    'band.c', 'batch.c', 'canvas.c', 'curve.c', 'mask.c', 'outline.c', 'pen.c', 'scan.c', 'stroke.c',
    'sampler.c',
    'stash.c', 'target.c',
    'gradient.c', 'paint.c', 'painter.c',
    'clip.c', 'dash.c', 'figures.c', 'flood.c', 'plot.c', 'unite.c',
    'imprints.c',
    # GCC pairs the halves of a point by way of the stack, where the wide load then waits for both stores.
    c_args: '-fno-tree-slp-vectorize',
    link_whole: draw_kernels,
    dependencies: pixel_dep,
  ),
  dependencies: pixel_dep,
)
