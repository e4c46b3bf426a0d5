scdoc = find_program('scdoc', native: true, required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

foreach page : ['rasterd.8', 'rasterctl.1', 'rasterd.conf.5', 'rasterd-protocol.7']
  custom_target(page,
    input: custom_target(page + '.scd',
      output: page + '.scd',
      depfile: page + '.d',
      command: [spec_generator, '--depfile', '@DEPFILE@', '@OUTPUT@'],
      depend_files: [spec_inputs, files(page + '.scd.in', '../protocol/spec/reference.md')],
    ),
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.substring(-1),
    install_tag: 'man',
  )
endforeach
