# The folder, and the name of a program's file there.
shells = {
  'bash': [get_option('datadir') / 'bash-completion/completions', '@0@'],
  'zsh': [get_option('zsh_completions'), '_@0@'],
  'fish': [get_option('datadir') / 'fish/vendor_completions.d', '@0@.fish'],
}

foreach shell, place : shells
  custom_target(shell + '-completions',
    output: [place[1].format('rasterctl'), place[1].format('rasterd')],
    command: [spec_generator, '@OUTPUT@'],
    depend_files: [spec_inputs, files('template.' + shell, '../protocol/color_names.c')],
    install: true,
    install_dir: place[0],
    install_tag: 'runtime',
  )
endforeach
