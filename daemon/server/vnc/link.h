/*
 * What the daemon and rasterd-vnc say to each other, over a socket that keeps messages apart.
 *
 * They take turns at one shared picture. From LINK_WANT until the `link_frame` that answers it, the daemon
 * may paint; at all other times the picture holds still for the encoder. So a viewer never sees half a frame,
 * and a slow one gets fewer frames instead of a queue of them.
 */
#pragma once

#include <stdint.h>

#include "base/box.h"

/* As rasterd-vnc finds them. */
enum { LINK_VIEWER_FD = 3, LINK_DAEMON_FD = 4 };

#define LINK_MAX_BOXES 1024

enum link_kind {
    LINK_WANT,     /* a frame, once anything has changed */
    LINK_HURRY,    /* the frame that is wanted, changed or not; ignored if that is on its way */
    LINK_POINTER,  /* `code` has a bit for each button that is down, in RFB's order */
    LINK_KEY_DOWN, /* `code` is a keysym */
    LINK_KEY_UP,
};

/* To the daemon. */
struct link_request {
    uint32_t kind, code;
    uint16_t x, y;
};

/*
 * From the daemon, cut off after its last box. The first, and each that has a new size, brings the picture as
 * a memfd: rows of 0x00RRGGBB, with no gaps.
 */
struct link_frame {
    int width, height;
    int box_count;
    struct box boxes[LINK_MAX_BOXES]; /* around all that has changed */
};
