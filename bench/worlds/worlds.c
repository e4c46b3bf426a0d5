/* Big worlds, as multiples of llvmpipe's time for scene 2. */
#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../figure.h"
#include "../parts.h"
#include "../scenes.h"
#include "world.h"

#define WIDTH 1920
#define HEIGHT 1080
#define PIXELS ((size_t)WIDTH * HEIGHT)
#define LEGS 8
#define LEAST_CHANGE 0.005 /* of the pixels, from one frame to the next */

static const struct world *const worlds[] = {&world_terrain,   &world_points,   &world_voxels,
                                             &world_particles, &world_building, NULL};

/* A daemon on its way along a world's path. */
struct journey {
    const struct world *world;
    struct child child;
    int frame;
    int64_t elapsed, slowest;
};

void world_send(struct child *child, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (length < 0)
        errx(1, "out of memory");
    child_check(child, rasterd_send_line(child->connection, line));
    free(line);
}

static void journey_start(struct journey *journey, const struct world *world, void (*build)(struct child *),
                          const struct options *options)
{
    *journey = (struct journey){.world = world};
    struct child *child = &journey->child;
    struct rasterd_camera camera = world->camera(0);
    child_start(child, options->daemon, WIDTH, HEIGHT, options->threads, options->isa);
    world_send(child, "timeline hold=on");
    world_send(child, "scene world samples=1 background=#%06x", world->background);
    child_check(child, rasterd_camera(child->connection, &camera));
    build(child);
    child_check(child, rasterd_sync(child->connection, RASTERD_SYNC_SHOWN));
}

static int64_t finish_frame(struct child *child, int64_t start)
{
    child_check(child, rasterd_sync(child->connection, 0));
    return now_ns() - start;
}

/* Moving the timeline draws a frame of its own, and then the slower of the two counts. */
static void step(struct journey *journey)
{
    struct child *child = &journey->child;
    struct rasterd_camera camera = journey->world->camera(++journey->frame);
    int64_t start = now_ns(), moving = 0;
    if (journey->world->step > 0) {
        world_send(child, "timeline advance=%.6fs", journey->world->step);
        moving = finish_frame(child, start);
    }
    child_check(child, rasterd_camera(child->connection, &camera));
    int64_t taken = finish_frame(child, start + moving);
    taken = moving > taken ? moving : taken;
    journey->elapsed += taken;
    journey->slowest = taken > journey->slowest ? taken : journey->slowest;
}

static void check_picture(const struct journey *journey, const uint32_t *before, const uint32_t *pixels)
{
    const struct world *world = journey->world;
    double covered = 0, changed = 0;
    for (size_t i = 0; i < PIXELS; i++) {
        covered += (pixels[i] & 0xffffff) != world->background;
        changed += pixels[i] != before[i];
    }
    if (covered < world->least_cover * PIXELS)
        errx(1, "%s: frame %d covers %.0f%% of the screen, not %.0f%%", world->word, journey->frame,
             100 * covered / PIXELS, 100 * world->least_cover);
    if (changed < LEAST_CHANGE * PIXELS)
        errx(1, "%s: frame %d is much the same as the one before", world->word, journey->frame);
}

/* Gives the leg's last picture, checked. */
static uint32_t *travel(struct journey *journey, int leg, const struct options *options, const char *whose)
{
    while (journey->frame + 1 < journey->world->frames * (leg + 1) / LEGS)
        step(journey);
    uint32_t *before = child_screenshot(&journey->child);
    step(journey);
    uint32_t *pixels = child_screenshot(&journey->child);
    char name[64];
    snprintf(name, sizeof name, "%s-%d", journey->world->word, leg);
    figure_save(options, name, whose, pixels, WIDTH, HEIGHT);
    check_picture(journey, before, pixels);
    free(before);
    return pixels;
}

static double mean_ms(const struct journey *journey)
{
    return (double)journey->elapsed / NS_PER_MS / journey->frame;
}

static void race_llvmpipe(struct journey *ours, struct figure *figure, const struct options *options)
{
    struct set *set = set_create(&scenes[1].recipe, options);
    struct renderer *theirs = llvmpipe_create(&set->peer_stage, options->threads);
    figure->peer = "llvmpipe's scene 2";
    figure->theirs = INFINITY;
    for (int leg = 0; leg < LEGS; leg++) {
        free(travel(ours, leg, options, "rasterd"));
        figure->theirs = fmin(figure->theirs, set_time_round(set, theirs));
    }
    theirs->destroy(theirs);
    set_destroy(set);
}

static void race_rival(struct journey *ours, struct figure *figure, const struct options *options)
{
    struct journey rival;
    journey_start(&rival, ours->world, ours->world->build_rival, options);
    figure->peer = ours->world->rival;
    for (int leg = 0; leg < LEGS; leg++) {
        free(travel(ours, leg, options, "rasterd"));
        free(travel(&rival, leg, options, "peer"));
    }
    figure->theirs = mean_ms(&rival);
    child_stop(&rival.child);
}

static int race(const struct world *world, const struct options *options)
{
    struct journey ours;
    journey_start(&ours, world, world->build, options);
    struct figure figure = {"worlds", world->title, .unit = "ms", .bound = TARGET_AT_MOST,
                            .target = world->most_ratio};
    (world->rival ? race_rival : race_llvmpipe)(&ours, &figure, options);
    child_stop(&ours.child);
    figure.ours = mean_ms(&ours);
    figure.ratio = figure.ours / figure.theirs;
    int failures = figure_report(options, &figure);
    figure_report(options, &(struct figure){"worlds", world->title, "slowest frame", "ms",
                                            (double)ours.slowest / NS_PER_MS});
    return failures;
}

unsigned worlds_named(const char *word)
{
    for (size_t i = 0; worlds[i]; i++)
        if (strcmp(word, worlds[i]->word) == 0)
            return 1U << i;
    return strcmp(word, "worlds") == 0 ? ~0U : 0;
}

int worlds_run(const struct options *options, unsigned chosen)
{
    int failures = 0;
    for (size_t i = 0; worlds[i]; i++)
        if (chosen >> i & 1)
            failures += race(worlds[i], options);
    return failures;
}
