/* Narrows a style's clip. A path is rasterized once, into a stencil that any number of shapes then share. */
#pragma once

#include "draw/canvas.h"

struct clip;

/*
 * The shape is taken with the style's transform and anti-aliasing. These give what the style then
 * refers to, which may be nothing, for clip_release. A failure is the canvas's error.
 */
struct clip *clip_to_rect(struct canvas *canvas, struct rect rect, struct style *style);
struct clip *clip_to_path(struct canvas *canvas, struct path path, bool even_odd, struct style *style);

/* Frees it once the shapes drawn so far are rendered. Accepts NULL. */
void clip_release(struct canvas *canvas, struct clip *clip);
