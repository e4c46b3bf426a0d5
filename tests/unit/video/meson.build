test('video', executable('test-video', 'test_video.c',
  files('../../../clients/rasterctl/video_pace.c', '../../../clients/rasterctl/video_y4m.c'),
  dependencies: [cmocka, protocol_dep],
))
test('video-yuv', executable('test-video-yuv', 'test_yuv.c', dependencies: [cmocka, pixel_dep]))
