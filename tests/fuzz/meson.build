# Each name has a table in a targets.toml too; see docs/fuzzing.md.
fuzzers = {}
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
