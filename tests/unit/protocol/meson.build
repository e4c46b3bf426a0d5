protocol_test_support = static_library('protocol-test-support', 'support.c', dependencies: [protocol_dep, cmocka])

foreach name : ['codecs', 'errors', 'forms', 'memory', 'messages', 'path', 'reader', 'styles']
  test('protocol-' + name, executable('test-protocol-' + name, 'test_@0@.c'.format(name),
    link_with: protocol_test_support,
    dependencies: [protocol_dep, cmocka],
  ))
endforeach

test('library', executable('test-library', 'test_library.c',
  link_with: protocol_test_support,
  dependencies: [librasterd_dep, protocol_dep, cmocka, threads],
), suite: 'threads')

test('protocol-reference', python,
  args: ['-B', files('../../../protocol/generator/generate.py'), '--check', files('../../../docs/protocol.md')],
)
