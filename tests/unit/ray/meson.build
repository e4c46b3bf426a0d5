# What rays meet.
gallery_dep = declare_dependency(
  link_with: static_library('gallery', 'gallery.c', dependencies: [staging_dep, ray_dep]),
  dependencies: [staging_dep, ray_dep],
)
test('ray-world',
  executable('test_ray_world', 'test_world.c', dependencies: gallery_dep,
    link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=work_yield'],
  ),
  suite: 'threads',
  timeout: 120,
)
test('sets-rays', executable('test_sets_rays', '../sets/test_rays.c', dependencies: gallery_dep), timeout: 120)

# What light does there.
site_rig = static_library('site_rig', 'site_rig.c', dependencies: [staging_dep, ray_dep])
foreach name : ['looks', 'optics']
  test('ray-site-' + name,
    executable('test_ray_site_' + name, 'test_site_@0@.c'.format(name),
      dependencies: [staging_dep, ray_dep],
      link_with: site_rig,
      link_args: '-Wl,--wrap=work_yield',
    ),
    timeout: 120,
  )
endforeach

# Photons.
lab_dep = declare_dependency(
  link_with: static_library('lab', 'lab.c', dependencies: [staging_dep, ray_dep]),
  dependencies: [staging_dep, ray_dep],
)
test('ray-photons', executable('test_ray_photons', 'test_photons.c', dependencies: lab_dep), timeout: 120)
test('ray-photon-resources',
  executable('test_ray_photon_resources', 'test_photon_resources.c',
    dependencies: lab_dep,
    link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=work_yield'],
  ),
  suite: 'threads',
  timeout: 120,
)

# The picture.
test('ray-picture',
  executable('test_ray_picture', 'test_picture.c',
    dependencies: [staging_dep, ray_dep],
    link_args: ['-Wl,--wrap=malloc,--wrap=work_yield,--wrap=world_nearest,--wrap=world_nearest_bundle'],
  ),
  suite: 'threads',
  timeout: 120,
)
