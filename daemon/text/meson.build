text_needs = [pixel_dep]
foreach name : ['pango', 'harfbuzz', 'freetype2', 'fontconfig']
  text_needs += dependency(name, include_type: 'system')
endforeach

text_dep = declare_dependency(
  link_with: static_library('text',
    'cache.c', 'catalog.c', 'contours.c', 'fonts.c', 'glyph.c', 'language.c', 'layout.c', 'lines.c', 'typeface.c',
    dependencies: text_needs,
  ),
  dependencies: pixel_dep,
)
