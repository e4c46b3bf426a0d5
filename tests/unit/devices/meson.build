foreach name : ['calibration', 'display', 'evdev', 'fallback', 'keyboard', 'modes', 'outputs', 'scanout', 'seat']
  test(name, executable('test_' + name, 'test_@0@.c'.format(name),
    dependencies: [cmocka, input_dep, libdrm, output_dep, pixel_dep],
  ))
endforeach

test('backlight', executable('test_backlight', 'test_backlight.c', dependencies: [cmocka, output_dep]))
test('fbdev', executable('test_fbdev', 'test_fbdev.c',
  dependencies: [cmocka, output_dep, pixel_dep],
  link_args: '-Wl,--wrap=ioctl',
), suite: 'threads')
test('flood', executable('test_flood', 'test_flood.c',
  dependencies: [cmocka, input_dep],
  link_args: '-Wl,--wrap=libevdev_next_event',
))
