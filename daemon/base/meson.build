base_dep = declare_dependency(
  link_with: static_library('base',
    'budget.c', 'log.c', 'loop.c', 'pool.c', 'pool_order.c',
    'problems.c', 'ram.c', 'ranking.c', 'regions.c', 'settings.c',
    'shelf.c', 'spares.c', 'steering.c', 'sweeper.c', 'table.c',
    include_directories: [root_includes, daemon_includes],
    dependencies: threads,
  ),
  include_directories: [root_includes, daemon_includes],
  dependencies: [threads, libm],
)
