# spans.c is the `none` variant of spans_vector.c.
pixel_kernels = []
foreach name, flags : simd_variants
  pixel_kernels += static_library('yuv-' + name, 'yuv_kernels.c', c_args: flags, dependencies: base_dep)
  if name != 'none'
    pixel_kernels += static_library('pixel-' + name, 'spans_vector.c', c_args: flags, dependencies: base_dep)
  endif
endforeach

pixel_dep = declare_dependency(
  link_with: static_library('pixel', 'bounds.c', 'image.c', 'isa.c', 'mips.c', 'reduce.c', 'sheet.c', 'spans.c', 'yuv.c',
    link_whole: pixel_kernels,
    dependencies: base_dep,
  ),
  dependencies: base_dep,
)
