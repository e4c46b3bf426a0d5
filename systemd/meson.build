if not libsystemd.found()
  subdir_done()
endif

# systemd searches these folders under both /usr and /usr/local. Its pkg-config file names absolute ones,
# which an install under another prefix must not touch.
unit_dir = 'lib/systemd/system'
sysusers_dir = 'lib/sysusers.d'

configure_file(
  input: 'rasterd.service.in',
  output: 'rasterd.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: unit_dir,
)
install_data('rasterd.socket', install_dir: unit_dir)
install_data('rasterd.sysusers', rename: 'rasterd.conf', install_dir: sysusers_dir)
