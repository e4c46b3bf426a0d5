/* 2D beside cairo. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/pool.h"
#include "figure.h"
#include "parts.h"
#include "workload.h"

#define SIZES 3
#define LEAST_SHARE 0.6 /* of the fastest renderer's multiple */
#define LEAST_MEAN 4.1
/* A cell's rounds end once each has had this long on average, but not before a third of them have run. */
#define ROUND_MS 40

#define TABLE_BITS ((1U << ROW_HIDDEN) - 1)
#define CONTENT_BITS (1U << ROW_TIGER | 1U << ROW_PAGE)

static const struct {
    int size, count;
    const char *column;
} batches[SIZES] = {{16, 8000, "16 px"}, {64, 2000, "64 px"}, {256, 400, "256 px"}};

/*
 * The pictures must agree to `least_psnr`. It is lower where edges cross within a pixel, since cairo samples
 * and we add areas, and for glyphs, which we put on quarters of a pixel. `fastest` is the best speed known,
 * as a multiple of cairo 1.16's: that of Blend2D 0.21, but pixman's for enlarging and cairo's for text.
 */
static const struct {
    const char *word, *title;
    double least_psnr, fastest[SIZES];
} rows[ROW_COUNT] = {
    [ROW_OPAQUE] = {"opaque", "Opaque rectangle", 40, {8.5, 2.9, 1.8}},
    [ROW_RECT] = {"rect", "Half-transparent rectangle", 40, {7.0, 2.2, 1.7}},
    [ROW_CIRCLE] = {"circle", "Circle", 40, {5.5, 5.8, 4.7}},
    [ROW_ROUNDED] = {"rounded", "Rounded rectangle", 40, {4.9, 4.7, 3.7}},
    [ROW_LINE] = {"line", "Line", 40, {4.3, 4.9, 5.2}},
    [ROW_POLYGON] = {"polygon", "Polygon of 20 points", 33, {10.2, 10.4, 7.4}},
    [ROW_GRADIENT] = {"gradient", "New linear gradient", 40, {8.2, 11.8, 12.9}},
    [ROW_IMAGE] = {"image", "Image with alpha", 40, {7.2, 1.8, 1.7}},
    [ROW_ENLARGED] = {"enlarged", "Image enlarged by 4/3", 40, {1.7, 1.1, 1.0}},
    [ROW_ROTATED] = {"rotated", "Image rotated", 40, {9.6, 5.7, 2.8}},
    [ROW_TEXT] = {"text", "Runs of 32 glyphs", 33, {1.0}},
    [ROW_HIDDEN] = {"hidden", "Circles, then a panel over most", 40},
    [ROW_TIGER] = {"tiger", "Tiger", 40},
    [ROW_PAGE] = {"page", "Page of text", 33},
};

enum way { IN_PROCESS, SOCKET, WAYS };

/* Work on one thread of this process is timed by its CPU time, which other programs disturb less. */
struct entrant {
    struct artist *artist; /* or NULL */
    clockid_t clock;
    double best;
};

struct tally {
    double log_sums[WAYS];
    int cells, failures;
};

static double milliseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static double time_round(struct entrant *entrant)
{
    if (!entrant->artist)
        return 0;
    entrant->artist->clear(entrant->artist);
    double start = milliseconds(entrant->clock);
    entrant->artist->draw(entrant->artist);
    double time = milliseconds(entrant->clock) - start;
    entrant->best = entrant->best > 0 ? fmin(entrant->best, time) : time;
    return time;
}

/* Gives the times and agreement. The socket's peer is another only for runs of text, which it must lay out.
 */
static void race(const struct workload *workload, const struct options *options, struct figure figures[WAYS])
{
    bool socket = !options->in_process;
    struct entrant ours[WAYS] = {{artist_canvas(workload, options->isa), CLOCK_PROCESS_CPUTIME_ID},
                                 {socket ? artist_socket(workload, options) : NULL, CLOCK_MONOTONIC}};
    struct entrant theirs[WAYS] = {
        {artist_cairo(workload, false), CLOCK_THREAD_CPUTIME_ID},
        {socket && workload->row == ROW_TEXT ? artist_cairo(workload, true) : NULL, CLOCK_THREAD_CPUTIME_ID}};
    double spent = 0;
    for (int round = 0; round < options->rounds; round++) {
        if (round >= 2 && 3 * round >= options->rounds - 1 && spent > options->rounds * ROUND_MS)
            break;
        for (enum way way = 0; way < WAYS; way++) {
            spent += time_round(&ours[way]);
            spent += time_round(&theirs[way]);
        }
    }
    for (enum way way = 0; way < WAYS && ours[way].artist; way++) {
        const struct entrant *peer = &theirs[way != IN_PROCESS && theirs[way].artist ? way : IN_PROCESS];
        char name[64];
        snprintf(name, sizeof name, "%s-%d%s", rows[workload->row].word, workload->size,
                 way ? "-socket" : "");
        figures[way] =
            (struct figure){.unit = "ms",
                            .ours = ours[way].best,
                            .peer = workload->row == ROW_PAGE || peer != theirs ? "pangocairo" : "cairo",
                            .theirs = peer->best,
                            .ratio = peer->best / ours[way].best,
                            .least_psnr = rows[workload->row].least_psnr};
        figures[way].psnr = figure_compare(options, name, ours[way].artist->read(ours[way].artist),
                                           peer->artist->read(peer->artist), SCREEN_WIDTH, SCREEN_HEIGHT);
    }
    for (int i = 0; i < 2 * WAYS; i++) {
        struct artist *artist = (i < WAYS ? ours : theirs)[i % WAYS].artist;
        if (artist)
            artist->destroy(artist);
    }
}

static int ways_of(const struct options *options)
{
    return options->in_process ? 1 : WAYS;
}

static const char *part_of(int way)
{
    return way == SOCKET ? "socket" : "2d";
}

static void run_cell(enum row row, int batch, const struct options *options, struct tally *tally)
{
    struct workload workload =
        workload_create(row, batches[batch].size, row == ROW_TEXT ? 1000 : batches[batch].count);
    struct figure figures[WAYS] = {0};
    race(&workload, options, figures);
    workload_finish(&workload);
    for (int way = 0; way < ways_of(options); way++) {
        struct figure *figure = &figures[way];
        figure->part = part_of(way);
        figure->name = rows[row].title;
        figure->column = batches[batch].column;
        figure->bound = TARGET_AT_LEAST;
        figure->target = way == SOCKET ? 1 : LEAST_SHARE * rows[row].fastest[batch];
        tally->failures += figure_report(options, figure);
        tally->log_sums[way] += log(figure->ratio);
    }
    tally->cells++;
}

/* For a figure outside the table, which has no target. Finishes the workload. */
static int run_apart(const char *part, const char *title, struct workload workload,
                     const struct options *options)
{
    struct figure figures[WAYS] = {0};
    race(&workload, options, figures);
    workload_finish(&workload);
    int failures = 0;
    for (int way = 0; way < ways_of(options); way++) {
        char name[80];
        snprintf(name, sizeof name, "%s, %s", title, way == SOCKET ? "socket" : "in process");
        figures[way].part = part;
        figures[way].name = name;
        failures += figure_report(options, &figures[way]);
    }
    return failures;
}

static int run_table(const struct options *options, unsigned chosen)
{
    struct tally tally = {0};
    for (enum row row = 0; row <= ROW_TEXT; row++)
        for (int batch = 0; chosen >> row & 1 && batch < (row == ROW_TEXT ? 1 : SIZES); batch++)
            run_cell(row, batch, options, &tally);
    for (int way = 0; (chosen & TABLE_BITS) == TABLE_BITS && way < ways_of(options); way++)
        tally.failures +=
            figure_report(options, &(struct figure){part_of(way), "Geometric mean", .unit = "x",
                                                    .ours = exp(tally.log_sums[way] / tally.cells),
                                                    .bound = way == SOCKET ? TARGET_NONE : TARGET_AT_LEAST,
                                                    .target = LEAST_MEAN});
    return tally.failures;
}

unsigned rows_named(const char *word)
{
    for (enum row row = 0; row < ROW_COUNT; row++)
        if (strcmp(word, rows[row].word) == 0)
            return 1U << row;
    return strcmp(word, "2d") == 0 ? ~CONTENT_BITS : strcmp(word, "content") == 0 ? CONTENT_BITS : 0;
}

int rows_run(const struct options *options, unsigned chosen)
{
    int failures = run_table(options, chosen);
    char path[PATH_MAX];
    if (chosen >> ROW_HIDDEN & 1)
        failures +=
            run_apart("hidden", rows[ROW_HIDDEN].title, workload_create(ROW_HIDDEN, 64, 2000), options);
    if (chosen >> ROW_TIGER & 1 && options_find_sample(options, "vector/tiger.svg", path))
        failures += run_apart("content", rows[ROW_TIGER].title, workload_tiger(path), options);
    if (chosen >> ROW_PAGE & 1)
        failures += run_apart("content", rows[ROW_PAGE].title, workload_page(), options);
    return failures;
}
