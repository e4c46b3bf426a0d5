/* Colours as text. */
#pragma once

#include "protocol/memory.h"
#include "protocol/refusal.h"
#include "protocol/scan.h"
#include "rasterd-values.h"

/* Reads the whole text as a colour. 0, or -EINVAL with the refusal filled in. */
int color_parse(struct scan text, struct rasterd_color *color, struct refusal *refusal);

/* Appends text that parses back to the same floats. */
void color_write(struct buffer *buffer, const struct rasterd_color *color);

struct color_name {
    const char *name;
    uint32_t rgb;
};

/* The names of CSS, sorted. */
extern const struct color_name color_names[];
extern const size_t color_name_count;
