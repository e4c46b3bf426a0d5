/* The verb `text`, on a worker. */
#pragma once

#include "protocol/command.h"
#include "text/text.h"

struct matrix;
struct pad;
struct point;
struct style;

/* Percentages refer to `width` and `height`. */
struct text_style lettering_style(const struct rasterd_layout *keys, double width, double height,
                                  int screen_height);

/* Sets a `text` command, and finds where the layout's top left corner goes. Errors are text_layout_init's. */
int lettering_lay_out(struct pad *pad, const struct command *command, const struct matrix *transform,
                      struct text_layout *layout, struct point *corner);

/* 0, -ENOMEM, -EINVAL without fonts, or the error of work_yield. */
int lettering_draw(struct pad *pad, const struct command *command, const struct style *style);
