/* How the bytes of a `planes` command are laid out. */
#pragma once

#include "protocol/command.h"

struct planes_layout {
    int width, height;
    int shift_x, shift_y;            /* 1 where the colour planes are halved */
    int chroma_width, chroma_height; /* 0 if there are none */
    size_t luma_bytes, chroma_bytes; /* the latter of each of the two */
    size_t bytes;
};

/* The sides must be within their limit. */
static inline struct planes_layout planes_layout(const struct rasterd_planes *planes)
{
    enum rasterd_yuv_format format = planes->format ? planes->format : RASTERD_YUV_FORMAT_YUV420P;
    struct planes_layout layout = {(int)planes->columns.value, (int)planes->rows.value};
    if (format != RASTERD_YUV_FORMAT_GRAY) {
        layout.shift_x = format != RASTERD_YUV_FORMAT_YUV444P;
        layout.shift_y = format == RASTERD_YUV_FORMAT_YUV420P;
        layout.chroma_width = (layout.width + layout.shift_x) >> layout.shift_x;
        layout.chroma_height = (layout.height + layout.shift_y) >> layout.shift_y;
    }
    layout.luma_bytes = (size_t)layout.width * (size_t)layout.height;
    layout.chroma_bytes = (size_t)layout.chroma_width * (size_t)layout.chroma_height;
    layout.bytes = layout.luma_bytes + 2 * layout.chroma_bytes;
    return layout;
}
