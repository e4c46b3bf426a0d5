server_needs = [protocol_dep, draw_dep, model_dep, render_dep, input_dep, system_dep]

server_dep = declare_dependency(
  link_with: static_library('server',
    'batch.c', 'claims.c', 'connection.c', 'events.c', 'intake.c', 'layer_verbs.c', 'outbox.c', 'paint.c',
    'peer.c', 'queries.c', 'queue.c', 'reports.c', 'scene_verbs.c', 'scene_verbs_mesh.c', 'server.c', 'shapes.c', 'socket.c',
    'testcard.c',
    dependencies: server_needs,
  ),
  dependencies: server_needs,
)
