wraps = []
foreach name : [
  # failing.c
  'malloc', 'calloc', 'realloc', 'reallocarray', 'strdup', 'free', 'mmap64', 'munmap', 'scandirat64',
  'spares_keep', 'arena_alloc', 'arena_copy', 'arena_string', 'pthread_create', 'epoll_ctl', 'accept4',
  # lockstep.c
  'clock_gettime', 'timerfd_settime', 'epoll_wait', 'loop_post', 'pool_submit', 'saver_start',
  # rig.c
  'log_line', 'peer_group_named', 'getpwuid_r', 'ram_init', 'fonts_create', 'fonts_destroy',
]
  wraps += '-Wl,--wrap=' + name
endforeach

test('allocations',
  executable('test-alloc', 'failing.c', 'lockstep.c', 'restarts.c', 'rig.c', 'script.c', 'steps.c', 'test_alloc.c',
    dependencies: [cmocka, server_dep],
    link_args: wraps,
  ),
  timeout: 600,
  priority: 1, # the longest starts first
)
