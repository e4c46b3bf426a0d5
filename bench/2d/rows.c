/* The 2D tables. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "parts.h"
#include "renderer.h"
#include "workload.h"

#define LEAST_RATIO 0.9
#define SIZES 3
/* After three rounds, a cell's rounds end once each has had this long on average. */
#define ROUND_MS 40

static const struct {
    int size, count;
} batches[SIZES] = {{16, 8000}, {64, 2000}, {256, 400}};

/*
 * The pictures must agree to `least_psnr`. It is lower where edges cross within a pixel, since cairo samples
 * and we add areas, and for glyphs, which we put on quarters of a pixel.
 */
static const struct {
    const char *name, *title;
    double least_psnr;
} rows[ROW_COUNT] = {
    [ROW_OPAQUE] = {"opaque", "Opaque rectangle", 40},
    [ROW_RECT] = {"rect", "Half-transparent rectangle", 40},
    [ROW_CIRCLE] = {"circle", "Circle", 40},
    [ROW_ROUNDED] = {"rounded", "Rounded rectangle", 40},
    [ROW_LINE] = {"line", "Line", 40},
    [ROW_POLYGON] = {"polygon", "Polygon of 20 points", 33},
    [ROW_GRADIENT] = {"gradient", "New linear gradient", 40},
    [ROW_IMAGE] = {"image", "Image with alpha", 40},
    [ROW_ENLARGED] = {"enlarged", "Image enlarged by 4/3", 40},
    [ROW_ROTATED] = {"rotated", "Image rotated", 40},
    [ROW_TEXT] = {"text", "Runs of 32 glyphs", 33},
};

struct result {
    double ours, theirs, psnr;
};

struct tally {
    double log_sum;
    int count, failures;
};

static double milliseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static double time_round(struct artist *artist, clockid_t clock)
{
    artist->clear(artist);
    double start = milliseconds(clock);
    artist->draw(artist);
    return milliseconds(clock) - start;
}

/* Work on one thread of this process is timed by its CPU time, which other programs disturb less. */
static struct result race(const struct workload *workload, const struct options *options, bool socket)
{
    struct artist *ours = socket ? artist_socket(workload, options) : artist_canvas(workload, options->isa);
    struct artist *theirs = artist_cairo(workload, socket);
    struct result result = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        if (round >= 3 && round * (result.ours + result.theirs) > options->rounds * ROUND_MS)
            break;
        result.ours =
            fmin(result.ours, time_round(ours, socket ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID));
        result.theirs = fmin(result.theirs, time_round(theirs, CLOCK_THREAD_CPUTIME_ID));
    }
    uint32_t *our_picture = ours->read(ours), *their_picture = theirs->read(theirs);
    result.psnr = pictures_psnr(our_picture, their_picture, SCREEN_PIXELS);
    free(our_picture);
    free(their_picture);
    ours->destroy(ours);
    theirs->destroy(theirs);
    return result;
}

static void run_row(enum row row, const struct options *options, bool socket, struct tally *tally)
{
    int sizes = row == ROW_TEXT ? 1 : SIZES;
    double psnr = INFINITY, least_ratio = INFINITY;
    printf("%-27s", rows[row].title);
    for (int i = 0; i < sizes; i++) {
        fflush(stdout);
        int count = row == ROW_TEXT ? 1000 : batches[i].count;
        struct workload workload = workload_create(row, batches[i].size, count);
        struct result result = race(&workload, options, socket);
        workload_finish(&workload);
        double ratio = result.theirs / result.ours;
        printf(" %9.1f %5.1fx", count / result.ours, ratio);
        psnr = fmin(psnr, result.psnr);
        least_ratio = fmin(least_ratio, ratio);
        tally->log_sum += log(ratio);
        tally->count++;
    }
    bool differ = psnr < rows[row].least_psnr, slow = least_ratio < LEAST_RATIO;
    printf("%*s %10.1f%s\n", 17 * (SIZES - sizes), "", psnr,
           differ ? "  the pictures differ"
           : slow ? "  slower"
                  : "");
    /* Through the socket the times include the protocol and the display, of which cairo has neither. */
    tally->failures += differ || (slow && !socket);
}

static int run_table(const struct options *options, unsigned chosen, bool socket)
{
    printf("2D, 1920x1080, --simd %s, ", isa_name(options->isa));
    if (socket)
        printf("through the socket, --threads %d\n", options->threads);
    else
        printf("in process, one thread\n");
    printf("rasterd's operations per ms, and that as a multiple of cairo's, by size\n\n%-27s", "Operation");
    for (int i = 0; i < SIZES; i++)
        printf(" %13d px", batches[i].size);
    printf(" %10s\n", "Match, dB");

    struct tally tally = {0};
    for (enum row row = 0; row < ROW_COUNT; row++) {
        if (chosen >> row & 1)
            run_row(row, options, socket, &tally);
    }
    printf("%-37s %5.1fx\n\n", "Geometric mean", exp(tally.log_sum / tally.count));
    return tally.failures;
}

unsigned rows_named(const char *word)
{
    for (enum row row = 0; row < ROW_COUNT; row++) {
        if (strcmp(word, rows[row].name) == 0)
            return 1U << row;
    }
    return strcmp(word, "2d") == 0 ? ~0U : 0;
}

int rows_run(const struct options *options, unsigned chosen)
{
    int failures = run_table(options, chosen, false);
    return failures + (options->in_process ? 0 : run_table(options, chosen, true));
}
