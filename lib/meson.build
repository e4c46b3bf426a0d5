librasterd_includes = include_directories('include')
librasterd_internal_dep = declare_dependency(include_directories: librasterd_includes, dependencies: protocol_dep)
librasterd_dep = librasterd_internal_dep
