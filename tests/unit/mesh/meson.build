staging_dep = declare_dependency(
  link_with: static_library('staging', 'panes.c', 'scans.c', 'staging.c', dependencies: [cmocka, stage_dep]),
  dependencies: [cmocka, stage_dep],
)

foreach name : ['coverage', 'geometry', 'order', 'paint']
  test('mesh-' + name, executable('test_mesh_' + name, 'test_@0@.c'.format(name), dependencies: staging_dep), timeout: 120)
endforeach

mesh_clouds = executable('test_mesh_clouds', 'test_clouds.c', dependencies: staging_dep)
test('mesh-clouds', mesh_clouds, timeout: 120)
test('mesh-clouds-threads', mesh_clouds, args: 'threads', suite: 'threads', timeout: 120)

test('mesh-shadows',
  executable('test_mesh_shadows', 'test_shadows.c', dependencies: staging_dep),
  timeout: 120,
)

test('mesh-volumes',
  executable('test_mesh_volumes', 'test_volumes.c', 'shadow_rays.c', dependencies: staging_dep),
  timeout: 120,
)

test('mesh-agreement',
  executable('test_mesh_agreement', 'test_agreement.c', dependencies: staging_dep),
  suite: 'threads',
  timeout: 120,
)

test('mesh-tree',
  executable('test_mesh_tree', 'test_tree.c', dependencies: staging_dep),
  suite: 'threads',
  timeout: 120,
)

test('mesh-resources',
  executable('test_mesh_resources', 'test_resources.c',
    dependencies: staging_dep,
    link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=work_yield'],
  ),
  timeout: 120,
)

test('mesh-pbr',
  executable('test_mesh_pbr', 'test_pbr.c', dependencies: staging_dep),
  suite: 'threads',
  timeout: 120,
)

# Mesa keeps memory until exit. The pipeline's own leaks show in its budget.
# Compiling shaders is most of its time, so it may keep them.
mesa_environment = {'LSAN_OPTIONS': 'detect_leaks=0', 'MESA_SHADER_CACHE_DISABLE': 'false'}
test('mesh-transparency',
  executable('test_mesh_transparency', 'test_transparency.c', dependencies: [staging_dep, llvmpipe_dep]),
  env: mesa_environment,
  timeout: 120,
)

test('mesh-textures',
  executable('test_mesh_textures', 'test_textures.c', dependencies: [staging_dep, llvmpipe_dep]),
  env: mesa_environment,
  timeout: 120,
)
test('mesh-peer',
  executable('test_mesh_peer', 'test_peer.c', dependencies: [staging_dep, llvmpipe_dep]),
  env: mesa_environment,
  timeout: 120,
)
