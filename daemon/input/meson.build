input_lib = static_library('input',
  'input.c', 'keyboard.c', 'seat.c',
  dependencies: [
    base_dep, libm,
    dependency('libinput', version: '>= 1.19'), dependency('libudev'), dependency('xkbcommon'),
  ],
)
input_dep = declare_dependency(link_with: input_lib, dependencies: base_dep)
