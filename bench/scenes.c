/* The 3D table. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"
#include "renderer.h"

#define FRAMES_PER_ROUND 8
#define LEAST_PSNR 40
#define CUBES 1000
#define TEXTURE_SIDE 512

enum subject { SUBJECT_KNOT, SUBJECT_CUBES, SUBJECT_SHADOW };

static const struct scene {
    const char *title;
    int number, along, around, samples;
    enum shading shading;
    enum subject subject;
    double least_ratio;
} scenes[] = {
    {"70,000 triangles, Gouraud", 1, 875, 40, 1, SHADING_GOURAUD, SUBJECT_KNOT, 3},
    {"70,000 triangles, Phong", 2, 875, 40, 1, SHADING_PHONG, SUBJECT_KNOT, 3},
    {"1,000,000 triangles, Gouraud", 3, 5000, 100, 1, SHADING_GOURAUD, SUBJECT_KNOT, 3},
    {"1,000 textured cubes, trilinear", 4, 0, 0, 1, SHADING_GOURAUD, SUBJECT_CUBES, 2},
    {"70,000 triangles, Phong, shadow map", 5, 875, 40, 1, SHADING_PHONG, SUBJECT_SHADOW, 2},
    {"70,000 triangles, Phong, 4 samples", 6, 875, 40, 4, SHADING_PHONG, SUBJECT_KNOT, 3},
};

/* A stage and all that it points to. */
struct set {
    struct stage stage;
    struct light light;
    struct shape shape, floor;
    struct prop props[CUBES + 1];
    struct budget budget;
    struct image *texture;
};

/* The mean time of a frame, in milliseconds. No two frames have the same eye, so nothing can be reused. */
static double time_round(struct renderer *renderer, struct set *set, int round)
{
    struct camera camera = set->stage.view.camera;
    int64_t start = now_ns();
    for (int frame = round * FRAMES_PER_ROUND; frame < (round + 1) * FRAMES_PER_ROUND; frame++) {
        camera.eye[0] = 0.2 * sin(frame * 0.1);
        if (set->stage.view.shadows)
            set->light.from[0] = 0.4 + 0.02 * sin(frame * 0.1);
        renderer->draw(renderer, &camera);
    }
    return (double)(now_ns() - start) / NS_PER_MS / FRAMES_PER_ROUND;
}

struct result {
    double ours, theirs, psnr;
};

static struct result race(struct set *set, const struct options *options)
{
    const struct stage *stage = &set->stage;
    struct renderer *ours = options->in_process
                                ? local_create(stage, options->threads, options->isa)
                                : remote_create(stage, options->threads, options->isa, options->daemon);
    struct renderer *theirs = llvmpipe_create(stage, options->threads);
    struct result result = {INFINITY, INFINITY};
    for (int round = 0; round < options->rounds; round++) {
        result.ours = fmin(result.ours, time_round(ours, set, round));
        result.theirs = fmin(result.theirs, time_round(theirs, set, round));
    }
    uint32_t *our_picture = ours->read(ours), *their_picture = theirs->read(theirs);
    result.psnr = pictures_psnr(our_picture, their_picture, (size_t)stage->view.width * stage->view.height);
    free(our_picture);
    free(their_picture);
    ours->destroy(ours);
    theirs->destroy(theirs);
    return result;
}

static void set_lighting(struct set *set, float ambient, float intensity)
{
    for (int k = 0; k < 3; k++) {
        set->stage.view.ambient[k] = ambient;
        set->light.color[k] = intensity;
    }
}

static void add_floor(struct set *set, struct material material, float half, double y)
{
    set->floor = shape_grid(1, half);
    set->props[set->stage.prop_count++] =
        (struct prop){&set->floor, material, {{1, 0, 0, 0}, {0, 0, 1, y}, {0, -1, 0, 0}}};
}

static void add_knot(struct set *set, const struct scene *scene)
{
    set->shape = shape_knot(scene->along, scene->around);
    set->props[set->stage.prop_count++] = (struct prop){
        &set->shape, {scene->shading, {0.9F, 0.45F, 0.2F, 1}, 0.588F, 32}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    set_lighting(set, 0.15F, 0.85F);
}

static void add_shadow(struct set *set)
{
    struct material grey = set->props[0].material;
    grey.color[0] = grey.color[1] = grey.color[2] = 0.6F;
    add_floor(set, grey, 14, -3.6);
    struct view *view = &set->stage.view;
    view->shadows = set->light.casts_shadows = true;
    view->shadow_size = 2048;
    view->shadow_cascades = 1;
    view->shadow_softness = 1;
}

static int seal(void *image, struct work *work)
{
    return image_seal(image, work);
}

/* Checks, with a grain in every texel. */
static void paint_texture(struct set *set)
{
    budget_init(&set->budget, NULL, SIZE_MAX);
    set->texture = image_create(&set->budget, TEXTURE_SIDE, TEXTURE_SIDE);
    struct pool *pool = pool_create(NULL, 1);
    if (!set->texture || !pool)
        errx(1, "out of memory");
    uint32_t seed = 12345;
    for (int y = 0; y < TEXTURE_SIDE; y++)
        for (int x = 0; x < TEXTURE_SIDE; x++)
            set->texture->pixels[y * TEXTURE_SIDE + x] =
                ((x ^ y) & 64 ? 0xffd8c8a0 : 0xff506890) + 0x010101 * (uint32_t)(32 * random_unit(&seed));
    if (pool_run(pool, seal, set->texture))
        errx(1, "cannot make the texture");
    pool_destroy(pool);
}

static void add_cubes(struct set *set, const struct scene *scene)
{
    paint_texture(set);
    const struct material material = {scene->shading, {1, 1, 1, 1}, 0, 32, .maps = {{set->texture}}};
    set->shape = shape_cube();
    shape_map_cube(&set->shape);
    uint32_t seed = 12345;
    for (int i = 0; i < CUBES; i++) {
        double x = 40 * random_unit(&seed) - 20, y = 1 + 15 * random_unit(&seed),
               z = 30 * random_unit(&seed) - 20;
        double yaw = 2 * M_PI * random_unit(&seed), half = 0.72, c = half * cos(yaw), s = half * sin(yaw);
        set->props[set->stage.prop_count++] =
            (struct prop){&set->shape, material, {{c, 0, s, x}, {0, half, 0, y}, {-s, 0, c, z}}};
    }
    add_floor(set, material, 100, 0);
    shape_map_square(&set->floor, 25);
    set_lighting(set, 0.3F, 0.7F);
    struct camera *camera = &set->stage.view.camera;
    camera->eye[1] = 9;
    camera->eye[2] = 30;
    camera->target[1] = 5;
}

static struct result run_scene(const struct scene *scene, const struct options *options)
{
    struct set *set = allocate(1, sizeof *set);
    set->light = (struct light){LIGHT_DIRECTIONAL, {0.4, 0.8, 0.6}};
    set->stage = (struct stage){
        .view = {.width = 1920,
                 .height = 1080,
                 .samples = scene->samples,
                 .background = 0xff1a1f29,
                 .camera = {.eye = {0, 1.5, 10.2}, .up = {0, 1, 0}, .fov = 45, .near = 0.5, .far = 200},
                 .lights = &set->light,
                 .light_count = 1},
        .props = set->props};
    if (scene->subject == SUBJECT_CUBES)
        add_cubes(set, scene);
    else
        add_knot(set, scene);
    if (scene->subject == SUBJECT_SHADOW)
        add_shadow(set);
    struct result result = race(set, options);
    shape_finish(&set->shape);
    shape_finish(&set->floor);
    image_unref(set->texture);
    free(set);
    return result;
}

unsigned scenes_named(const char *word)
{
    for (size_t i = 0; i < ARRAY_LENGTH(scenes); i++)
        if (word[0] == '0' + scenes[i].number && !word[1])
            return 1U << scenes[i].number;
    return strcmp(word, "3d") == 0 ? ~0U : 0;
}

int scenes_run(const struct options *options, unsigned chosen)
{
    printf("3D, 1920x1080, --threads %d, --simd %s, %s, best of %d rounds\n\n", options->threads,
           isa_name(options->isa), options->in_process ? "in process" : "through the socket",
           options->rounds);
    printf("%-38s %12s %11s %6s %9s\n", "Scene", "llvmpipe, ms", "rasterd, ms", "Ratio", "Match, dB");
    int count = 0, failures = 0;
    double product = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(scenes); i++) {
        if (!(chosen >> scenes[i].number & 1))
            continue;
        fflush(stdout);
        struct result result = run_scene(&scenes[i], options);
        double ratio = result.theirs / result.ours;
        const char *verdict = result.psnr < LEAST_PSNR        ? "  the pictures differ"
                              : ratio < scenes[i].least_ratio ? "  too slow"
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
