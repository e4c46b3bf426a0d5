libsystemd = dependency('libsystemd', required: get_option('systemd'))
libinput = dependency('libinput', version: '>= 1.19', required: get_option('udev'))
libudev = dependency('libudev', required: get_option('udev').require(libinput.found()))

system_lib = static_library('system',
  'console.c',
  libudev.found() ? 'uevents.c' : 'uevents_kernel.c',
  libsystemd.found() ? 'service.c' : 'service_none.c',
  dependencies: [base_dep, libsystemd, libudev],
)
system_dep = declare_dependency(link_with: system_lib, dependencies: base_dep)
