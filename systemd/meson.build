# A sample only, so that installing never touches the machine's own file.
install_data('rasterd.conf', install_dir: get_option('datadir') / 'rasterd')
if libudev.found()
  install_data('rasterd.rules', rename: '70-rasterd.rules', install_dir: 'lib/udev/rules.d')
endif

if not libsystemd.found()
  subdir_done()
endif

# systemd searches these folders under both /usr and /usr/local. Its pkg-config file names absolute ones,
# which an install under another prefix must not touch.
unit_dir = 'lib/systemd/system'
sysusers_dir = 'lib/sysusers.d'

foreach unit : ['rasterd.service', 'rasterd-console.service', 'rasterd-splash.service']
  configure_file(
    input: unit + '.in',
    output: unit,
    configuration: {
      'bindir': get_option('prefix') / get_option('bindir'),
      'libexecdir': get_option('prefix') / get_option('libexecdir'),
    },
    install_dir: unit_dir,
  )
endforeach
install_data('rasterd.socket', 'rasterd-storage.service', install_dir: unit_dir)
install_data('getty.conf', rename: 'rasterd.conf', install_dir: unit_dir / 'getty@.service.d')
install_data('rasterd.sysusers', rename: 'rasterd.conf', install_dir: sysusers_dir)
