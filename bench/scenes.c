/* 3D beside llvmpipe. */
#include "scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "figure.h"
#include "parts.h"

#define LEAST_PSNR 40
#define NUMBERED_BITS ((1U << NUMBERED_SCENES) - 1)
#define BUNNY "models/obj/stanford-bunny.obj"
#define SUZANNE "models/gltf/Suzanne/Suzanne.gltf"

const struct scene scenes[] = {
    {"1", "1. 70,000 triangles, Gouraud", 6, {SUBJECT_KNOT, SHADING_GOURAUD, 1, 875, 40}},
    {"2", "2. 70,000 triangles, Phong", 6, {SUBJECT_KNOT, SHADING_PHONG, 1, 875, 40}},
    {"3", "3. 1,000,000 triangles, Gouraud", 6, {SUBJECT_KNOT, SHADING_GOURAUD, 1, 5000, 100}},
    {"4", "4. 1,000 textured cubes, trilinear", 2.5, {SUBJECT_CUBES, SHADING_GOURAUD, 1}},
    {"5", "5. Scene 2 on a floor, shadow map", 4.5, {SUBJECT_SHADOW, SHADING_PHONG, 1, 875, 40}},
    {"6", "6. Scene 2 with 4 samples", 5, {SUBJECT_KNOT, SHADING_PHONG, 4, 875, 40}},
    {"bunny", "Stanford bunny, Phong", 0, {.shading = SHADING_PHONG, .samples = 1, .file = BUNNY}},
    {"bunny-pbr", "Stanford bunny, PBR", 0, {.shading = SHADING_PBR, .samples = 1, .file = BUNNY}},
    {"suzanne", "Suzanne, PBR with two maps", 0, {.shading = SHADING_PBR, .samples = 1, .file = SUZANNE}},
};

static struct figure race(const struct scene *scene, struct set *set, const struct options *options)
{
    struct renderer *ours = options->in_process
                                ? local_create(&set->stage, options->threads, options->isa)
                                : remote_create(&set->stage, options->threads, options->isa, options->daemon);
    struct renderer *theirs = llvmpipe_create(&set->peer_stage, options->threads);
    struct figure figure = {.part = scene->recipe.file ? "content" : "3d",
                            .name = scene->title,
                            .unit = "ms",
                            .ours = INFINITY,
                            .peer = "llvmpipe",
                            .theirs = INFINITY,
                            .bound = scene->least_ratio > 0 ? TARGET_AT_LEAST : TARGET_NONE,
                            .target = scene->least_ratio,
                            .least_psnr = LEAST_PSNR};
    /* This comes first, so that no round includes compiling shaders. */
    figure.psnr = set_compare(set, ours, theirs, scene->word, options);
    for (int round = 0; round < options->rounds; round++) {
        figure.ours = fmin(figure.ours, set_time_round(set, ours));
        figure.theirs = fmin(figure.theirs, set_time_round(set, theirs));
    }
    figure.ratio = figure.theirs / figure.ours;
    ours->destroy(ours);
    theirs->destroy(theirs);
    return figure;
}

unsigned scenes_named(const char *word)
{
    for (size_t i = 0; i < ARRAY_LENGTH(scenes); i++)
        if (strcmp(word, scenes[i].word) == 0)
            return 1U << i;
    return strcmp(word, "3d") == 0 ? NUMBERED_BITS : strcmp(word, "content") == 0 ? ~NUMBERED_BITS : 0;
}

int scenes_run(const struct options *options, unsigned chosen)
{
    if (options->isa == ISA_SSE2)
        setenv("GALLIUM_OVERRIDE_CPU_CAPS", "sse2", 1);
    int failures = 0;
    double product = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(scenes); i++) {
        struct set *set = chosen >> i & 1 ? set_create(&scenes[i].recipe, options) : NULL;
        if (!set)
            continue;
        struct figure figure = race(&scenes[i], set, options);
        set_destroy(set);
        failures += figure_report(options, &figure);
        product *= i < NUMBERED_SCENES ? figure.ratio : 1;
    }
    if ((chosen & NUMBERED_BITS) == NUMBERED_BITS)
        figure_report(options, &(struct figure){"3d", "Geometric mean", .unit = "x",
                                                .ours = pow(product, 1.0 / NUMBERED_SCENES)});
    return failures;
}
