project('rasterd', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2', 'b_ndebug=false'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DRASTERD_VERSION="@0@"'.format(meson.project_version()),
  # A fused multiply-add rounds differently, and pictures must not depend on the instruction set.
  '-ffp-contract=off',
  '-fno-math-errno',
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wno-psabi',
  ),
  language: 'c',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize-coverage=inline-8bit-counters,pc-table', language: 'c')
endif
if cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  add_project_arguments('-D__SANITIZE_ADDRESS__', language: 'c') # as GCC does
endif

root_includes = include_directories('.')
libm = cc.find_library('m')
threads = dependency('threads')

# Where programs find their helpers. Relative, so that an installed tree can be moved.
libexec_from_bin = run_command(
  find_program('python3'), '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libexecdir'), get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()

subdir('protocol')
subdir('lib')
subdir('daemon')
subdir('clients')
subdir('systemd')
subdir('man')
subdir('completions')
if get_option('tests')
  subdir('bench')
  subdir('tests')
endif

summary({
  'systemd': libsystemd.found(),
  'udev': libudev.found(),
  'vnc': libvncserver.found(),
  'images': images.allowed(),
  'svg': librsvg.found(),
  'models': models.allowed(),
  'man': scdoc.found(),
}, section: 'Features', bool_yn: true)
