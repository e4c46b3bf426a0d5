knock = executable('knock', 'knock.c')

executable('rasterd-bench-system', 'calls.c', 'crowds.c', 'frames.c', 'main.c', 'probe.c',
  c_args: '-DKNOCK_PROGRAM="@0@"'.format(knock.full_path()),
  link_depends: knock,
  dependencies: measure_dep,
)
