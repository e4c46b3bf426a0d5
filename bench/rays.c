/* Rays beside Embree, and as meshes grow. docs/performance.md describes the method. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "embree.h"
#include "figure.h"
#include "parts.h"
#include "scenes.h"

#define LEAST_PSNR 50
/* Distances that differ by less than this share agree. */
#define AGREEMENT 1e-3F
/* Scattered rays start at the hits of every so many pixels each way. */
#define SCATTER_STRIDE 2
#define SCATTER_BATCH 4096
/* A logarithm grows by 1.5 from 10,000 to a million, and the larger tree no longer fits a core's cache. */
#define MOST_GROWTH 3

enum { PRIMARY = 1, SCATTERED = 2, GROWTH = 4 };

/* The ways to cast a round of rays. */
enum way {
    OUR_SINGLES,
    THEIR_SINGLES,
    OUR_BUNDLES,
    THEIR_PACKETS,
    OUR_BOUNCES,
    THEIR_BOUNCES,
    OUR_SHADOWS,
    THEIR_SHADOWS,
    WAYS
};

/* A knot to cast rays at. The threads of a round write only their own rays' distances. */
struct target {
    const struct options *options;
    struct set *set;
    struct pool *pool;
    struct budget budget;
    struct mesh *mesh;
    struct instance instance;
    struct frame frame;
    struct world *world;
    struct embree *embree;
    double build_ms, tree_bytes;
    struct ray *scattered;
    int scattered_count;
    enum way way;
    float *distances[WAYS]; /* for each ray, and 0 for a miss; those of pixels go square by square */
    double ns[WAYS];        /* for each ray, in the best round */
};

static void run(struct target *target, int (*job)(void *data, struct work *work))
{
    int error = pool_run(target->pool, job, target);
    if (error)
        errx(1, "casting rays: %s", strerror(-error));
}

static int build(void *data, struct work *work)
{
    struct target *target = data;
    world_destroy(target->world);
    mesh_unref(target->mesh);
    struct mesh_arrays arrays = shape_arrays(&target->set->shape);
    int error = mesh_create(&arrays, &target->budget, work, &target->mesh);
    if (error)
        return error;
    target->instance.mesh = target->mesh;
    size_t before = target->budget.used;
    int64_t start = now_ns();
    error = world_create(&target->frame, target->options->isa, &target->budget, work, &target->world);
    target->build_ms = fmin(target->build_ms, (double)(now_ns() - start) / NS_PER_MS);
    target->tree_bytes = (double)(target->budget.used - before) / (double)arrays.triangle_count;
    return error;
}

/* From what the eye sees, in random directions on the outer side, as light bounces. */
static int scatter(void *data, struct work *work)
{
    struct target *target = data;
    const struct view *view = target->frame.view;
    struct caster caster = {target->world, work};
    uint32_t seed = 12345;
    target->scattered = allocate((size_t)view->width * view->height / SCATTER_STRIDE, sizeof(struct ray));
    for (int y = 0; y < view->height; y += SCATTER_STRIDE) {
        for (int x = 0; x < view->width; x += SCATTER_STRIDE) {
            struct ray ray = world_eye_ray(target->world, x + 0.5, y + 0.5);
            struct hit hit;
            if (!world_nearest(&caster, &ray, &hit))
                continue;
            struct vector corners[3];
            cluster_triangle(hit.cluster, hit.triangle, corners);
            for (int k = 0; k < 3; k++)
                corners[k] = placement_apply(target->world->placements, corners[k]);
            struct vector normal = vector_face_normal(corners);
            double z = 2 * random_unit(&seed) - 1, turn = 2 * M_PI * random_unit(&seed),
                   radius = sqrt(1 - z * z);
            struct vector point = vector_step(ray.origin, ray.direction, hit.distance);
            target->scattered[target->scattered_count++] = (struct ray){
                vector_step(point, normal, 1e-4 * hit.distance),
                vector_unit(vector_add(normal, (struct vector){radius * cos(turn), radius * sin(turn), z})),
                0, INFINITY, RAY_LIGHT};
        }
    }
    return caster.error;
}

static struct target *target_create(const struct recipe *recipe, const struct options *options)
{
    struct target *target = allocate(1, sizeof *target);
    *target = (struct target){options, set_create(recipe, options), pool_create(NULL, options->threads),
                              .build_ms = INFINITY};
    budget_init(&target->budget, NULL, SIZE_MAX);
    /* Embree meets both sides. */
    struct prop *prop = target->set->props;
    prop->material.two_sided = true;
    target->instance.material = &prop->material;
    memcpy(target->instance.transform, prop->transform, sizeof prop->transform);
    struct view *view = &target->set->stage.view;
    view->instances = &target->instance;
    view->instance_count = 1;
    if (!target->pool || frame_init(&target->frame, view, &target->budget))
        errx(1, "cannot start %d threads", options->threads);
    run(target, build);
    return target;
}

static void target_destroy(struct target *target)
{
    embree_destroy(target->embree);
    world_destroy(target->world);
    mesh_unref(target->mesh);
    frame_finish(&target->frame);
    pool_destroy(target->pool);
    set_destroy(target->set);
    for (enum way way = 0; way < WAYS; way++)
        free(target->distances[way]);
    free(target->scattered);
    free(target);
}

static void cast_square(struct caster *caster, int x, int y, bool bundled, float distances[BUNDLE_SIZE])
{
    struct ray rays[BUNDLE_SIZE];
    struct hit hits[BUNDLE_SIZE];
    world_eye_bundle(caster->world, x + 0.5, y + 0.5, rays);
    if (bundled)
        world_nearest_bundle(caster, rays, hits);
    for (int i = 0; i < BUNDLE_SIZE && !bundled; i++)
        world_nearest(caster, &rays[i], &hits[i]);
    for (int i = 0; i < BUNDLE_SIZE; i++)
        distances[i] = hits[i].instance ? (float)hits[i].distance : 0;
}

static int cast_row(void *data, int row, int slot, struct work *work)
{
    const struct target *target = data;
    struct caster caster = {target->world, work};
    const int width = target->frame.view->width, y = row * BUNDLE_SIDE;
    float *distances = &target->distances[target->way][(size_t)y * width];
    for (int x = 0; x < width; x += BUNDLE_SIDE, distances += BUNDLE_SIZE) {
        if (target->way == THEIR_SINGLES)
            embree_square(target->embree, x, y, distances);
        else if (target->way == THEIR_PACKETS)
            embree_square_in_packets(target->embree, x, y, distances);
        else
            cast_square(&caster, x, y, target->way == OUR_BUNDLES, distances);
    }
    return caster.error;
}

static int cast_batch(void *data, int batch, int slot, struct work *work)
{
    const struct target *target = data;
    struct caster caster = {target->world, work};
    float *distances = target->distances[target->way];
    for (int i = batch * SCATTER_BATCH; i < min_int((batch + 1) * SCATTER_BATCH, target->scattered_count);
         i++) {
        const struct ray *ray = &target->scattered[i];
        struct hit hit;
        if (target->way == OUR_BOUNCES)
            distances[i] = world_nearest(&caster, ray, &hit) ? (float)hit.distance : 0;
        else if (target->way == THEIR_BOUNCES)
            distances[i] = embree_nearest(target->embree, ray);
        else if (target->way == OUR_SHADOWS)
            distances[i] = world_obstacle(&caster, ray) != OBSTACLE_NONE;
        else
            distances[i] = embree_blocked(target->embree, ray);
    }
    return caster.error;
}

static int ray_count(const struct target *target, enum way way)
{
    return way >= OUR_BOUNCES ? target->scattered_count
                              : target->frame.view->width * target->frame.view->height;
}

static int cast_all(void *data, struct work *work)
{
    const struct target *target = data;
    if (target->way >= OUR_BOUNCES)
        return work_parallel(work, (target->scattered_count + SCATTER_BATCH - 1) / SCATTER_BATCH, cast_batch,
                             data);
    return work_parallel(work, target->frame.view->height / BUNDLE_SIDE, cast_row, data);
}

static void time_round(struct target *target, enum way way)
{
    if (way % 2 && !target->embree)
        return;
    if (way >= OUR_BOUNCES && !target->scattered)
        run(target, scatter);
    const int count = ray_count(target, way);
    if (!target->distances[way]) {
        /* Touched now, so that no round pays for page faults. */
        target->distances[way] = memset(allocate(count, sizeof(float)), 0xff, count * sizeof(float));
        target->ns[way] = INFINITY;
    }
    target->way = way;
    int64_t start = now_ns();
    run(target, cast_all);
    target->ns[way] = fmin(target->ns[way], (double)(now_ns() - start) / count);
}

/* As of two pictures that are black and white wherever the rays disagree. */
static double agreement(const struct target *target, enum way ours, enum way theirs)
{
    int count = ray_count(target, ours), wrong = 0;
    for (int i = 0; i < count; i++) {
        float a = target->distances[ours][i], b = target->distances[theirs][i];
        wrong += !(fabsf(a - b) <= AGREEMENT * b);
    }
    return wrong ? 10 * log10((double)count / wrong) : EQUAL_PSNR;
}

static int report_race(const struct target *target, const char *name, enum way ours, enum way theirs,
                       double least)
{
    struct figure figure = {"rays", name, .unit = "M/s", .ours = 1000 / target->ns[ours]};
    if (target->embree) {
        figure.peer = theirs == THEIR_PACKETS ? "Embree's packets" : "Embree's single rays";
        figure.theirs = 1000 / target->ns[theirs];
        figure.ratio = figure.ours / figure.theirs;
        figure.bound = least > 0 ? TARGET_AT_LEAST : TARGET_NONE;
        figure.target = least;
        figure.psnr = agreement(target, ours, theirs);
        /* There are fewer scattered rays, and more of them graze. */
        figure.least_psnr = ours < OUR_BOUNCES ? LEAST_PSNR : LEAST_PSNR - 10;
    }
    return figure_report(target->options, &figure);
}

static int race(const struct options *options, unsigned chosen)
{
    struct target *target = target_create(&scenes[0].recipe, options);
    target->embree = embree_create(target->world, options->threads);
    for (int round = 0; round < options->rounds; round++)
        for (enum way way = 0; way < WAYS; way++)
            if (chosen & (way < OUR_BOUNCES ? PRIMARY : SCATTERED))
                time_round(target, way);
    int failures = 0;
    if (chosen & PRIMARY) {
        failures += report_race(target, "Scene 1, primary rays one by one", OUR_SINGLES, THEIR_SINGLES, 0);
        failures += report_race(target, "Scene 1, primary rays in bundles", OUR_BUNDLES, THEIR_SINGLES, 1);
        failures += report_race(target, "Scene 1, bundles beside packets", OUR_BUNDLES, THEIR_PACKETS, 0);
    }
    if (chosen & SCATTERED) {
        failures += report_race(target, "Scene 1, scattered rays", OUR_BOUNCES, THEIR_BOUNCES, 0);
        failures += report_race(target, "Scene 1, scattered shadow rays", OUR_SHADOWS, THEIR_SHADOWS, 0);
    }
    target_destroy(target);
    return failures;
}

static int grow(const struct options *options)
{
    static const struct {
        const char *name;
        int along, around;
    } knots[] = {
        {"10,000 triangles", 500, 10}, {"100,000 triangles", 1562, 32}, {"1,000,000 triangles", 5000, 100}};
    struct target *targets[ARRAY_LENGTH(knots)];
    for (size_t i = 0; i < ARRAY_LENGTH(knots); i++)
        targets[i] = target_create(
            &(struct recipe){SUBJECT_KNOT, SHADING_GOURAUD, 1, knots[i].along, knots[i].around}, options);
    for (int round = 0; round < options->rounds; round++) {
        for (size_t i = 0; i < ARRAY_LENGTH(knots); i++) {
            if (round % 2)
                run(targets[i], build);
            time_round(targets[i], OUR_SINGLES);
            time_round(targets[i], OUR_BUNDLES);
        }
    }
    const double growth = targets[ARRAY_LENGTH(knots) - 1]->ns[OUR_SINGLES] / targets[0]->ns[OUR_SINGLES];
    for (size_t i = 0; i < ARRAY_LENGTH(knots); i++) {
        const struct target *target = targets[i];
        const struct figure figures[] = {
            {"trees", knots[i].name, "A single ray", "ns", target->ns[OUR_SINGLES]},
            {"trees", knots[i].name, "A ray of a bundle", "ns", target->ns[OUR_BUNDLES]},
            {"trees", knots[i].name, "Building", "ms", target->build_ms},
            {"trees", knots[i].name, "A triangle", "bytes", target->tree_bytes}};
        for (size_t k = 0; k < ARRAY_LENGTH(figures); k++)
            figure_report(options, &figures[k]);
        target_destroy(targets[i]);
    }
    return figure_report(options,
                         &(struct figure){"rays", "Time for a ray, with 100 times the triangles", .unit = "x",
                                          .ours = growth, .bound = TARGET_AT_MOST, .target = MOST_GROWTH});
}

unsigned rays_named(const char *word)
{
    static const char *const words[] = {"primary", "scattered", "growth"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        if (strcmp(word, words[i]) == 0)
            return 1U << i;
    return strcmp(word, "rays") == 0 ? PRIMARY | SCATTERED | GROWTH : 0;
}

int rays_run(const struct options *options, unsigned chosen)
{
    int failures = chosen & (PRIMARY | SCATTERED) ? race(options, chosen) : 0;
    return failures + (chosen & GROWTH ? grow(options) : 0);
}
