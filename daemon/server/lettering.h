/* The verb `text`, on a worker. */
#pragma once

#include "protocol/command.h"
#include "text/text.h"

struct pad;
struct style;

/* Percentages refer to `width` and `height`. */
struct text_style lettering_style(const struct rasterd_layout *keys, double width, double height,
                                  int screen_height);

/* 0, -ENOMEM, -EINVAL without fonts, or the error of work_yield. */
int lettering_draw(struct pad *pad, const struct command *command, const struct style *style);
