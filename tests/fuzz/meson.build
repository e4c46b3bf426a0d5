fuzz_support_dep = declare_dependency(
  link_with: static_library('fuzz-support', 'codecs.c', 'grammar.c', 'mutate.c', dependencies: protocol_dep),
  dependencies: protocol_dep,
)

# stage.c stands in for these.
stage_wraps = []
foreach name : ['ram_init', 'peer_identify', 'pool_submit', 'fonts_create', 'fonts_destroy', 'log_line']
  stage_wraps += '-Wl,--wrap=' + name
endforeach

# Each name has a table in a targets.toml too; see docs/fuzzing.md.
fuzzers = {
  'text': {'sources': files('text.c'), 'dependencies': fuzz_support_dep},
  'binary': {'sources': files('binary.c'), 'dependencies': fuzz_support_dep},
  'paths': {'sources': files('paths.c'), 'dependencies': [fuzz_support_dep, server_dep]},
  'commands': {
    'sources': files('commands.c', 'stage.c'),
    'dependencies': [fuzz_support_dep, server_dep, declare_dependency(link_args: stage_wraps)],
  },
}
subdir('files')

fuzz_tool = files('../../tools/fuzz')
foreach name, parts : fuzzers
  if get_option('fuzz')
    fuzzer = executable('fuzz-' + name, link_args: ['-fsanitize=fuzzer', '-no-pie'], kwargs: parts)
    test('fuzz-' + name, python,
      args: ['-B', fuzz_tool, '--short', meson.project_build_root(), name],
      depends: fuzzer,
      suite: 'fuzz',
    )
  else
    # Nothing uses it, but the compiler's warnings and clang-tidy then cover the target.
    static_library('fuzz-' + name, kwargs: parts)
  endif
endforeach
