spec_public_headers = custom_target('public-headers',
  output: ['rasterd-verbs.h', 'rasterd-stubs.h'],
  command: [spec_generator, '@OUTPUT@'],
  depend_files: spec_inputs,
  install: true,
  install_dir: get_option('includedir'),
)
install_headers('rasterd-values.h')
