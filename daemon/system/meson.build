libsystemd = dependency('libsystemd', required: get_option('systemd'))

system_lib = static_library('system',
  'console.c', 'uevents.c',
  libsystemd.found() ? 'service.c' : 'service_none.c',
  dependencies: [base_dep, libsystemd, dependency('libudev')],
)
system_dep = declare_dependency(link_with: system_lib, dependencies: base_dep)
