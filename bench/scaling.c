/* rasterd beside itself: on twice the threads, and with ten times the triangles. */
#include <err.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "figure.h"
#include "parts.h"
#include "scenes.h"

#define FIRST_SCALED_SCENE 3
#define LEAST_GAIN 1.8
#define MOST_GROWTH 12
#define UPLOADS 3
/* A shared machine keeps one speed only briefly. A turn still spans three refreshes of the output. */
#define TURN_NS (50 * (int64_t)NS_PER_MS)
#define TURNS_PER_ROUND 3

enum { CHOSE_THREADS = 1, CHOSE_TRIANGLES = 2 };

static struct renderer *create(const struct set *set, int threads, const struct options *options)
{
    return options->in_process ? local_create(&set->stage, threads, options->isa)
                               : remote_create(&set->stage, threads, options->isa, options->daemon);
}

/* Those that run at once need a set each. */
struct runner {
    struct set *set;
    struct renderer *renderer;
    double ms; /* a frame, in the last turn */
};

static struct runner runner_create(const struct scene *scene, int threads, const struct options *options)
{
    struct set *set = set_create(&scene->recipe, options);
    return (struct runner){set, create(set, threads, options)};
}

static void runner_finish(struct runner *runner)
{
    runner->renderer->destroy(runner->renderer);
    set_destroy(runner->set);
}

static void *take_turn(void *data)
{
    struct runner *runner = data;
    runner->ms = set_time_frames(runner->set, runner->renderer, TURN_NS);
    return NULL;
}

/* The time for each frame that either of them finishes. */
static double take_turn_together(struct runner *a, struct runner *b)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, take_turn, b))
        errx(1, "cannot start a thread");
    take_turn(a);
    pthread_join(thread, NULL);
    return 1 / (1 / a->ms + 1 / b->ms);
}

/*
 * The control is two renderers of one thread each, which share nothing but the machine. What they gain over
 * one is what its second core is worth for this work.
 */
static int compare_threads(const struct scene *scene, const struct options *options)
{
    struct runner ones[2] = {runner_create(scene, 1, options), runner_create(scene, 1, options)};
    struct runner two = {ones[0].set, create(ones[0].set, 2, options)};
    char name[64], control_name[64];
    snprintf(name, sizeof name, "Scene %s on two threads", scene->word);
    snprintf(control_name, sizeof control_name, "Scene %s twice at once, a thread each", scene->word);
    struct figure figure = {"scaling",         name, .unit = "ms", .ours = INFINITY, .peer = "one thread",
                            .theirs = INFINITY};
    struct figure control = figure;
    control.name = control_name;
    figure.bound = TARGET_AT_LEAST;
    figure.target = LEAST_GAIN;
    figure.least_psnr = EQUAL_PSNR;
    figure.psnr = set_compare(two.set, two.renderer, ones[0].renderer, name, options);
    for (int turn = 0; turn < TURNS_PER_ROUND * options->rounds; turn++) {
        take_turn(&ones[turn % 2]);
        figure.theirs = control.theirs = fmin(figure.theirs, ones[turn % 2].ms);
        take_turn(&two);
        figure.ours = fmin(figure.ours, two.ms);
        control.ours = fmin(control.ours, take_turn_together(&ones[0], &ones[1]));
    }
    figure.ratio = figure.theirs / figure.ours;
    control.ratio = control.theirs / control.ours;
    two.renderer->destroy(two.renderer);
    runner_finish(&ones[0]);
    runner_finish(&ones[1]);
    int failures = figure_report(options, &figure);
    return failures + figure_report(options, &control);
}

static int report_growth(const char *name, const char *unit, const double costs[2],
                         const struct options *options)
{
    return figure_report(options,
                         &(struct figure){"scaling", name, .unit = unit, .ours = costs[1], .peer = "a tenth",
                                          .theirs = costs[0], .ratio = costs[1] / costs[0],
                                          .bound = TARGET_AT_MOST, .target = MOST_GROWTH});
}

/* The knots are large, since the cost of the pixels would otherwise hide the growth. */
static int compare_triangles(const struct options *options)
{
    static const struct recipe knots[2] = {{SUBJECT_KNOT, SHADING_GOURAUD, 1, 2000, 100},
                                           {SUBJECT_KNOT, SHADING_GOURAUD, 1, 6250, 320}};
    struct set *sets[2] = {set_create(&knots[0], options), set_create(&knots[1], options)};
    struct renderer *renderers[2] = {0};
    double upload[2] = {INFINITY, INFINITY}, frame[2] = {INFINITY, INFINITY}, memory[2];
    for (int i = 0; i < 2 * UPLOADS; i++) {
        struct renderer **renderer = &renderers[i % 2];
        if (*renderer)
            (*renderer)->destroy(*renderer);
        *renderer = remote_create(&sets[i % 2]->stage, options->threads, options->isa, options->daemon);
        upload[i % 2] = fmin(upload[i % 2], remote_costs(*renderer).upload_ms);
    }
    for (int i = 0; i < 2 * options->rounds; i++)
        frame[i % 2] = fmin(frame[i % 2], set_time_round(sets[i % 2], renderers[i % 2]));
    for (int i = 0; i < 2; i++) {
        memory[i] = remote_costs(renderers[i]).peak_mib;
        renderers[i]->destroy(renderers[i]);
        set_destroy(sets[i]);
    }
    int failures = report_growth("4,000,000 triangles: a frame", "ms", frame, options);
    failures += report_growth("4,000,000 triangles: the upload", "ms", upload, options);
    return failures + report_growth("4,000,000 triangles: peak memory", "MiB", memory, options);
}

unsigned scaling_named(const char *word)
{
    if (strcmp(word, "scaling") == 0)
        return CHOSE_THREADS | CHOSE_TRIANGLES;
    return strcmp(word, "threads") == 0     ? CHOSE_THREADS
           : strcmp(word, "triangles") == 0 ? CHOSE_TRIANGLES
                                            : 0;
}

int scaling_run(const struct options *options, unsigned chosen)
{
    int failures = 0;
    for (int number = FIRST_SCALED_SCENE; chosen & CHOSE_THREADS && number <= NUMBERED_SCENES; number++)
        failures += compare_threads(&scenes[number - 1], options);
    if (chosen & CHOSE_TRIANGLES && !options->in_process)
        failures += compare_triangles(options);
    return failures;
}
