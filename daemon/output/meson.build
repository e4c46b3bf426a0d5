libdrm = dependency('libdrm', version: '>= 2.4.114', include_type: 'system')

output_kernels = []
foreach name, arguments : simd_variants
  output_kernels += static_library('output_' + name, 'scanout_kernels.c',
    c_args: arguments,
    include_directories: daemon_includes,
    dependencies: libdrm.partial_dependency(compile_args: true),
  )
endforeach

output_lib = static_library('output',
  'display.c', 'headless.c', 'kms_atomic.c', 'kms_buffer.c', 'kms_card.c', 'kms_head.c', 'kms_route.c',
  'outputs.c', 'scanout.c',
  'backlight.c', 'display_light.c', 'display_tasks.c', 'fbdev.c', 'fbdev_screen.c', 'format.c',
  'kms.c', 'kms_commit.c', 'kms_connectors.c', 'kms_mode.c', 'kms_property.c', 'outputs_fbdev.c',
  link_with: output_kernels,
  dependencies: [base_dep, system_dep, libdrm],
)
output_dep = declare_dependency(link_with: output_lib, dependencies: base_dep)
