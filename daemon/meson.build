daemon_includes = include_directories('.')

# Kernel sources are compiled once for each of these; see pixel/simd.h.
simd_variants = {'none': ['-DSIMD_NONE']}
if host_machine.cpu_family() in ['x86_64', 'x86']
  simd_variants += {'sse2': ['-DSIMD_SSE2', '-msse2', '-mfpmath=sse']}
  simd_variants += {'avx2': ['-DSIMD_AVX2', '-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mfpmath=sse']}
elif host_machine.cpu_family() == 'aarch64'
  simd_variants += {'neon': ['-DSIMD_NEON']}
endif
# This one check nearly doubles the time that a kernel takes to compile. The sets share their pointer
# arithmetic, so it is left on in the set that nearly every test runs.
if get_option('b_sanitize').contains('undefined') and 'avx2' in simd_variants
  foreach name : ['none', 'sse2']
    simd_variants += {name: simd_variants[name] + ['-fno-sanitize=pointer-overflow']}
  endforeach
endif

# Each folder declares NAME_dep.
subdir('base')
subdir('pixel')
subdir('draw')
subdir('mesh')
subdir('ray')
subdir('text')
subdir('model')
subdir('body')
subdir('system')
subdir('output')
subdir('input')
subdir('render')
subdir('server')
subdir('config')

rasterd = executable('rasterd', 'main.c', 'supervisor.c',
  dependencies: [server_dep, config_dep],
  # UBSan adds 10 MB of tables, and relocating them would be a fifth of each start.
  link_args: get_option('b_sanitize').contains('undefined') ? ['-no-pie'] : [],
  install: true,
)
if libsystemd.found()
  executable('rasterd-console', 'console_main.c',
    dependencies: [config_dep, system_dep],
    install: true,
    install_dir: get_option('libexecdir'),
  )
endif

libvncserver = dependency('libvncserver', version: '>= 0.9.13', required: get_option('vnc'), include_type: 'system')
if libvncserver.found()
  executable('rasterd-vnc', 'vnc_main.c',
    dependencies: libvncserver,
    install: true,
    install_dir: get_option('libexecdir'),
  )
endif
