/* The 3D table. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "renderer.h"

#define FRAMES_PER_ROUND 8
#define LEAST_PSNR 40
#define LEAST_RATIO 3

static const struct scene {
    const char *title;
    int number, along, around, samples;
    enum shading shading;
} scenes[] = {
    {"70,000 triangles, Gouraud", 1, 875, 40, 1, SHADING_GOURAUD},
    {"70,000 triangles, Phong", 2, 875, 40, 1, SHADING_PHONG},
    {"1,000,000 triangles, Gouraud", 3, 5000, 100, 1, SHADING_GOURAUD},
    {"70,000 triangles, Phong, 4 samples", 6, 875, 40, 4, SHADING_PHONG},
};

/* No two frames have the same eye, so nothing can be reused. */
static struct camera camera_at(int frame)
{
    return (struct camera){
        .eye = {0.2 * sin(frame * 0.1), 1.5, 10.2}, .up = {0, 1, 0}, .fov = 45, .near = 0.5, .far = 200};
}

/* The mean time of a frame, in milliseconds. */
static double time_round(struct renderer *renderer, int round)
{
    int64_t start = now_ns();
    for (int i = 0; i < FRAMES_PER_ROUND; i++) {
        struct camera camera = camera_at(round * FRAMES_PER_ROUND + i);
        renderer->draw(renderer, &camera);
    }
    return (double)(now_ns() - start) / NS_PER_MS / FRAMES_PER_ROUND;
}

struct result {
    double ours, theirs, psnr;
};

static struct result race(const struct stage *stage, const struct options *options)
{
    struct renderer *ours = options->in_process
                                ? local_create(stage, options->threads, options->isa)
                                : remote_create(stage, options->threads, options->isa, options->daemon);
    struct renderer *theirs = llvmpipe_create(stage, options->threads);
    struct result result = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        result.ours = fmin(result.ours, time_round(ours, round));
        result.theirs = fmin(result.theirs, time_round(theirs, round));
    }
    uint32_t *our_picture = ours->read(ours), *their_picture = theirs->read(theirs);
    result.psnr = pictures_psnr(our_picture, their_picture, (size_t)stage->view.width * stage->view.height);
    free(our_picture);
    free(their_picture);
    ours->destroy(ours);
    theirs->destroy(theirs);
    return result;
}

static struct result run_scene(const struct scene *scene, const struct options *options)
{
    struct shape knot = shape_knot(scene->along, scene->around);
    const struct prop prop = {.shape = &knot,
                              .material = {scene->shading, {0.9F, 0.45F, 0.2F, 1}, 0.588F, 32},
                              .transform = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    const struct light light = {LIGHT_DIRECTIONAL, {0.4, 0.8, 0.6}, {0.85F, 0.85F, 0.85F}};
    const struct stage stage = {.view = {.width = 1920,
                                         .height = 1080,
                                         .samples = scene->samples,
                                         .background = 0xff1a1f29,
                                         .ambient = {0.15F, 0.15F, 0.15F},
                                         .camera = camera_at(0),
                                         .lights = &light,
                                         .light_count = 1},
                                .props = &prop,
                                .prop_count = 1};
    struct result result = race(&stage, options);
    shape_finish(&knot);
    return result;
}

unsigned scenes_named(const char *word)
{
    for (size_t i = 0; i < ARRAY_LENGTH(scenes); i++)
        if (word[0] == '0' + scenes[i].number && !word[1])
            return 1U << scenes[i].number;
    return strcmp(word, "3d") == 0 ? ~0U : 0;
}

int scenes_run(const struct options *options)
{
    printf("3D, 1920x1080, --threads %d, --simd %s, %s, best of %d rounds\n\n", options->threads,
           isa_name(options->isa), options->in_process ? "in process" : "through the socket",
           options->rounds);
    printf("%-38s %12s %11s %6s %9s\n", "Scene", "llvmpipe, ms", "rasterd, ms", "Ratio", "Match, dB");
    int count = 0, failures = 0;
    double product = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(scenes); i++) {
        if (!(options->scenes >> scenes[i].number & 1))
            continue;
        fflush(stdout);
        struct result result = run_scene(&scenes[i], options);
        double ratio = result.theirs / result.ours;
        const char *verdict = result.psnr < LEAST_PSNR ? "  the pictures differ"
                              : ratio < LEAST_RATIO    ? "  too slow"
                                                       : "";
        printf("%d. %-35s %12.2f %11.2f %5.1fx %9.1f%s\n", scenes[i].number, scenes[i].title, result.theirs,
               result.ours, ratio, result.psnr, verdict);
        failures += *verdict != '\0';
        product *= ratio;
        count++;
    }
    printf("%-63s %5.1fx\n", "Geometric mean", pow(product, 1.0 / count));
    return failures;
}
