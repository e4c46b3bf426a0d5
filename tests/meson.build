cmocka = dependency('cmocka')

# Each folder builds cmocka programs and registers them with test().
subdir('unit/protocol')
subdir('unit/core')
subdir('unit/draw')
subdir('unit/mesh')
subdir('unit/ray')
subdir('unit/motion')
subdir('unit/text')
subdir('unit/video')
subdir('unit/scene')
subdir('unit/body')
subdir('unit/devices')
subdir('unit/checkpoint')
subdir('unit/sets')
subdir('unit/alloc')

subdir('fuzz')
