# Relative, so that an installed tree can be moved.
libexec_from_bin = run_command(
  python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libexecdir'), get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()

rasterctl = executable('rasterctl',
  'calibrate.c', 'calibrate_fit.c',
  'doctor.c', 'doctor_machine.c', 'events.c', 'execute.c', 'failure.c', 'follow.c', 'follow_numbers.c',
  'final_bar.c',
  'help.c', 'input.c',
  'image.c', 'loader.c', 'main.c', 'options.c', 'progress.c', 'screenshot.c', 'script.c', 'session.c',
  'terrain.c', 'tracker.c', 'uploads.c',
  'video.c', 'video_link.c', 'video_pace.c', 'video_y4m.c',
  c_args: '-DLIBEXEC_FROM_BIN="@0@"'.format(libexec_from_bin),
  dependencies: [librasterd_internal_dep, dependency('threads')],
  install: true,
)
