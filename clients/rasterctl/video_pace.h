/* When each frame of a clip is due, and what becomes of a late one. Times are nanoseconds on any one clock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is one whose first frame is due when it arrives. */
struct pace {
    bool started;
    int64_t due, end;  /* the present frame's turn */
    int64_t remainder; /* of `end`, in units of 1 / rate, so that no error adds up */
    int64_t shown;     /* when a frame last was */
};

struct arrival {
    int64_t time;
    int64_t starved;       /* for how long its writer kept us waiting */
    int64_t rate, seconds; /* so many frames in so many seconds; each from 1 to INT32_MAX */
};

/* Moves on to the frame that has just been read. After a stall the clip goes on from there. */
void pace_next(struct pace *pace, struct arrival arrival);

/* Whether to pass over the present frame, given that the next could be read at once. */
bool pace_behind(const struct pace *pace, int64_t now);
