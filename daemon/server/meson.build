server_needs = [protocol_dep, draw_dep, text_dep, model_dep, render_dep, input_dep, system_dep,
  dependency('liblz4', include_type: 'system'), dependency('libxxhash', version: '>= 0.8', include_type: 'system')]

server_dep = declare_dependency(
  link_with: static_library('server',
    'batch.c', 'claims.c', 'connection.c', 'events.c', 'intake.c', 'layer_verbs.c', 'outbox.c', 'paint.c',
    'peer.c', 'queries.c', 'queue.c', 'reports.c', 'scene_verbs.c', 'scene_verbs_material.c', 'scene_verbs_mesh.c', 'server.c', 'shapes.c', 'socket.c',
    'images.c',
    'paints.c', 'styles.c', 'tracing.c',
    'pick.c',
    'testcard.c',
    'motion_verbs.c', 'player.c', 'checkpoint/motions.c',
    'asset_verbs.c', 'image_upload.c', 'checkpoint/assets.c',
    'lettering.c', 'lettering_glyphs.c', 'measure.c',
    'checkpoint/checkpoint.c', 'checkpoint/describe.c', 'checkpoint/directory.c', 'checkpoint/notice.c',
    'checkpoint/pack.c', 'checkpoint/record.c', 'checkpoint/restore.c', 'checkpoint/saver.c',
    'checkpoint/scenes.c', 'checkpoint/sheets.c', 'checkpoint/snapshot.c', 'checkpoint/store.c',
    dependencies: server_needs,
  ),
  dependencies: server_needs,
)
