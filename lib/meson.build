librasterd_includes = include_directories('include')

librasterd_internal = static_library('rasterd-internal',
  'connection.c', 'inbox.c', 'link.c', 'request.c', 'resume.c', 'send.c', 'standing.c',
  include_directories: librasterd_includes,
  dependencies: protocol_dep,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

librasterd_internal_dep = declare_dependency(
  include_directories: librasterd_includes,
  link_with: librasterd_internal,
  dependencies: protocol_dep,
)

librasterd = shared_library('rasterd',
  objects: librasterd_internal.extract_all_objects(recursive: false),
  link_with: protocol_lib,
  dependencies: libm,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'rasterd.map',
  link_depends: 'rasterd.map',
  version: '0.1.0',
  install: true,
)

librasterd_dep = declare_dependency(
  sources: spec_public_headers,
  include_directories: [librasterd_includes, protocol_public_includes],
  link_with: librasterd,
)

install_headers('include/rasterd.h')

import('pkgconfig').generate(
  name: 'librasterd',
  filebase: 'rasterd',
  description: 'Draws on the screen of the rasterd display daemon',
  libraries: ['-L${libdir}', '-lrasterd'],
)
