# What rays meet.
gallery_dep = declare_dependency(
  link_with: static_library('gallery', 'gallery.c', dependencies: [staging_dep, ray_dep]),
  dependencies: [staging_dep, ray_dep],
)
test('sets-rays', executable('test_sets_rays', '../sets/test_rays.c', dependencies: gallery_dep), timeout: 120)

# What light does there.

# Photons.

# The picture.
test('ray-picture',
  executable('test_ray_picture', 'test_picture.c',
    dependencies: [staging_dep, ray_dep],
    link_args: ['-Wl,--wrap=malloc,--wrap=work_yield,--wrap=world_nearest,--wrap=world_nearest_bundle'],
  ),
  suite: 'threads',
  timeout: 120,
)
