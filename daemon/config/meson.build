config_needs = [protocol_dep, pixel_dep, output_dep, dependency('inih', include_type: 'system')]

config_dep = declare_dependency(
  link_with: static_library('config', 'file.c', 'input_keys.c', 'keys.c', 'options.c', 'values.c',
    dependencies: config_needs,
  ),
  dependencies: config_needs,
)
