input_needs = [base_dep, libm, protocol_dep, dependency('libevdev', include_type: 'system')]

input_lib = static_library('input',
  'burst.c', 'calibration.c', 'device.c', 'evdev.c', 'input.c', 'keyboard.c', 'keymap.c', 'mapping.c',
  'nodes.c', 'profile.c', 'seat.c', 'sections.c', 'typist.c',
  libudev.found() ? ['nodes_udev.c', 'through_libinput.c'] : 'without_udev.c',
  dependencies: [input_needs, libinput, libudev, dependency('xkbcommon')],
)
input_dep = declare_dependency(link_with: input_lib, dependencies: input_needs)
