/* The course of an animation: how far along it is, as a function of the time on the timeline alone. */
#pragma once

#include "model/timeline.h"

/* Checkpoints hold these numbers, so new ones go at the end. */
enum ease { EASE_LINEAR, EASE_IN, EASE_OUT, EASE_INOUT, EASE_CSS, EASE_BACK, EASE_BOUNCE, EASE_COUNT };

#define TWEEN_FOREVER 0

struct tween {
    int64_t start;    /* when the first run begins, after any delay */
    int64_t duration; /* of one run; above 0 if it goes on for ever */
    int32_t repeat;   /* how many runs, or TWEEN_FOREVER */
    enum ease ease;
    bool alternate; /* every second run plays backwards */
};

/* 0 at the first value and 1 at the target. Before its start and after its end it stands still. */
double tween_progress(const struct tween *tween, int64_t time);
/* Exact at both ends. */
double tween_mix(double from, double to, double progress);

/* NEVER if it has none. */
int64_t tween_end(const struct tween *tween);
/* Whether it comes to rest where it began, and not at the target. */
bool tween_returns(const struct tween *tween);
/* Its start before that, `time` itself while it runs, and NEVER once it has ended. */
int64_t tween_next_change(const struct tween *tween, int64_t time);

/* For one that was read from a checkpoint. */
bool tween_valid(const struct tween *tween);
