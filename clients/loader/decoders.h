/* One function for each image format. Each fails unless the file is whole. */
#pragma once

#include "clients/loader/picture.h"

typedef struct picture decoder(struct source *source, struct chooser chooser);

decoder decode_bmp, decode_gif, decode_jpeg, decode_png, decode_svg, decode_tga, decode_webp;

/* What decode_svg calls in the SVG module. */
decoder svg_render;
