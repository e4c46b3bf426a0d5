python = find_program('python3')
spec_generator = [python, '-B', files('generator/generate.py')]
spec_inputs = files(
  'limits.h',
  'generator/c_code.py', 'generator/completions.py', 'generator/man.py', 'generator/programs.py',
  'generator/reference.py', 'generator/released.py', 'generator/scdoc.py', 'generator/spec.py',
  'spec/2d.toml', 'spec/3d.toml', 'spec/animation.toml', 'spec/calibration.toml', 'spec/control.toml',
  'spec/devices.toml', 'spec/groups.toml', 'spec/idle.toml', 'spec/input.toml', 'spec/layers.toml',
  'spec/messages.toml', 'spec/motion.toml', 'spec/particles.toml', 'spec/programs.toml', 'spec/terrain.toml',
  'spec/video.toml', 'spec/voxels.toml', 'spec/widgets.toml',
)

subdir('include')

spec_tables = custom_target('spec',
  output: ['spec.h', 'spec.c'],
  command: [spec_generator, '@OUTPUT@'],
  depend_files: spec_inputs,
)

usage_header = custom_target('usage',
  output: 'usage.h',
  command: [spec_generator, '@OUTPUT@'],
  depend_files: spec_inputs,
)

protocol_public_includes = include_directories('include')
protocol_includes = [root_includes, protocol_public_includes]

protocol_lib = static_library('protocol',
  'assembler.c', 'binary_decode.c', 'binary_encode.c', 'color.c', 'color_names.c', 'command.c', 'memory.c',
  'message.c', 'number.c', 'path.c', 'reader.c', 'refusal.c', 'schema.c', 'stream.c', 'text_parse.c',
  'text_write.c', 'upload.c', 'utf8.c', 'validate.c', 'validate_arrays.c', 'validate_voxels.c', 'value_parse.c',
  'value_write.c',
  'words.c',
  'placement.c',
  'base64.c', 'paint.c', 'transform.c',
  spec_tables, spec_public_headers,
  include_directories: protocol_includes,
  # This folder's limits.h and memory.h would hide the system's.
  implicit_include_directories: false,
  # Parsers change one end of a `struct scan` at a time, and loading both as a vector then stalls.
  c_args: cc.get_supported_arguments('-fno-tree-slp-vectorize'),
  dependencies: libm,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

protocol_dep = declare_dependency(
  sources: [spec_tables[0], spec_public_headers, usage_header],
  include_directories: protocol_includes,
  link_with: protocol_lib,
  dependencies: libm,
)
