executable('hello', 'hello.c', dependencies: librasterd_dep, build_by_default: get_option('tests'))
executable('paint', 'paint.c', dependencies: librasterd_dep, build_by_default: get_option('tests'))
executable('city', 'city.c', dependencies: [librasterd_dep, cc.find_library('m')], build_by_default: get_option('tests'))
