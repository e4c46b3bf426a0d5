/* Turns a frame of video into opaque tiles, scaling it on the way. For any worker. */
#pragma once

#include "pixel/isa.h"
#include "pixel/sheet.h"

/* How a plane's samples lie along one axis of the frame. */
struct yuv_axis {
    int count;
    int shift;    /* 1 if each stands for two pixels, else 0 */
    bool cosited; /* with the first of the two; else it lies between them */
};

struct yuv_plane {
    const uint8_t *samples; /* row by row, with no padding */
    struct yuv_axis x, y;
};

struct yuv_frame {
    struct yuv_plane planes[3]; /* Y, Cb and Cr; the last two lie alike, and have no samples if it is grey */
    double red_share, blue_share; /* of the luma: Kr and Kb */
    bool full_range;
};

struct yuv_place {
    double x, y, width, height; /* of the whole frame, in the sheet */
    struct box shown;           /* within both */
    bool nearest;
};

/* The sheet must be new and empty, with cells for what is shown. 0, -ENOMEM, or what work_yield gives. */
int yuv_render(const struct yuv_frame *frame, const struct yuv_place *place, enum isa isa, struct work *work,
               struct sheet *sheet);
