foreach name : ['display', 'outputs', 'scanout', 'seat']
  test(name, executable('test_' + name, 'test_@0@.c'.format(name),
    dependencies: [cmocka, input_dep, libdrm, output_dep, pixel_dep],
  ))
endforeach
