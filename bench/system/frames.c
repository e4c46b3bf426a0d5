#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "measures.h"
#include "probe.h"
#include "shapes.h"

#define FRAME_PIXELS ((size_t)SCREEN_WIDTH * SCREEN_HEIGHT)

enum {
    COLD_FRAMES = 32, /* 253 MiB, which is past any cache */
    FRAMES = 4,       /* in a round; a change is painted into each buffer, so the first two don't count */
    SETTLE_US = 100000,
    REST_US = 1000000,
};

/* A daemon with two assets of noise, and frames to copy. */
struct theatre {
    struct child child;
    uint32_t *cold;
    size_t copies;
};

static void theatre_open(struct theatre *theatre, const struct options *options)
{
    *theatre = (struct theatre){0};
    probe_start(&theatre->child, options);
    theatre->cold = allocate(COLD_FRAMES * FRAME_PIXELS, sizeof(uint32_t));
    for (size_t i = 0; i < COLD_FRAMES * FRAME_PIXELS; i++)
        theatre->cold[i] = (uint32_t)i * 2654435761U;
    for (size_t i = 0; i < 2; i++) {
        struct rasterd_asset asset = {
            .name = i ? "b" : "a",
            .w = RASTERD_INTEGER(SCREEN_WIDTH),
            .h = RASTERD_INTEGER(SCREEN_HEIGHT),
            .format = RASTERD_FORMAT_BGRX,
            .pixels = RASTERD_BYTES(theatre->cold + i * FRAME_PIXELS, FRAME_PIXELS * sizeof(uint32_t))};
        child_check(&theatre->child, rasterd_asset(theatre->child.connection, &asset));
    }
    probe_say(&theatre->child, "timeline hold=on");
    probe_say(&theatre->child, "rect 0 0 100%% 100%% fill=pattern(a) id=picture");
}

static void theatre_close(struct theatre *theatre)
{
    free(theatre->cold);
    child_stop(&theatre->child);
}

/* A round of memcpy, between the frames that were used longest ago. */
static double copy_cold(struct theatre *theatre)
{
    int64_t start = now_ns();
    for (int i = 0; i < 2; i++) {
        uint32_t *from = theatre->cold + theatre->copies++ * 2 % COLD_FRAMES * FRAME_PIXELS;
        memcpy(from + FRAME_PIXELS, from, FRAME_PIXELS * sizeof *from);
    }
    return (double)(now_ns() - start) / NS_PER_MS / 2;
}

/* A round of frames, each of which `change` causes. */
static double paint(struct child *child, void (*change)(struct child *child, int frame))
{
    double sum = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        probe_show(child);
        double count = probe_frames(child, "count");
        change(child, frame);
        probe_show(child);
        if (probe_frames(child, "count") == count)
            errx(1, "a change painted no frame");
        sum += frame >= 2 ? probe_frames(child, "last_ms") : 0;
    }
    return sum / (FRAMES - 2);
}

static void change_picture(struct child *child, int frame)
{
    probe_say(child, "rect 0 0 100%% 100%% fill=pattern(%s) id=picture", frame % 2 ? "a" : "b");
}

static void advance_time(struct child *child, int frame)
{
    probe_say(child, "timeline advance=1s");
}

static void change_label(struct child *child, int frame)
{
    probe_say(child, "text 0 0 \"Gate %d%d%d\" size=40 layer=label id=words", frame, frame, frame);
}

struct timing measure_compose(const struct options *options)
{
    struct theatre theatre;
    theatre_open(&theatre, options);
    struct timing best = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        best.ms = fmin(best.ms, paint(&theatre.child, change_picture));
        best.reference_ms = fmin(best.reference_ms, copy_cold(&theatre));
    }
    theatre_close(&theatre);
    return best;
}

struct timing measure_fade(const struct options *options)
{
    struct theatre theatre;
    theatre_open(&theatre, options);
    struct timing best = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        probe_say(&theatre.child, "rect 0 0 100%% 100%% fill=pattern(%s) id=picture fade=%ds",
                  round % 2 ? "a" : "b", FRAMES + 1);
        best.ms = fmin(best.ms, paint(&theatre.child, advance_time));
        advance_time(&theatre.child, FRAMES);
        best.reference_ms = fmin(best.reference_ms, copy_cold(&theatre));
    }
    theatre_close(&theatre);
    return best;
}

struct timing measure_label(const struct options *options)
{
    struct theatre theatre;
    theatre_open(&theatre, options);
    probe_say(&theatre.child, "layer label x=860 y=515 w=200 h=50");
    probe_say(&theatre.child, "layer main");
    struct timing best = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        best.reference_ms = fmin(best.reference_ms, paint(&theatre.child, change_picture));
        best.ms = fmin(best.ms, paint(&theatre.child, change_label));
    }
    theatre_close(&theatre);
    return best;
}

struct rest measure_rest(const struct options *options)
{
    struct child child;
    probe_start(&child, options);
    for (int buffer = 0; buffer < 2; buffer++) {
        probe_say(&child, "clear fill=#10203%d", buffer);
        probe_say(&child, "text 50%% 50%% \"Updating. Keep the power on.\" size=5%% anchor=center");
        probe_show(&child);
    }
    usleep(SETTLE_US);
    double switches = child_context_switches(&child);
    usleep(REST_US);
    struct rest rest = {child_memory_mib(&child, "VmRSS"), child_context_switches(&child) - switches};
    child_stop(&child);
    return rest;
}
