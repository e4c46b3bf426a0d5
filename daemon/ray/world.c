#include "ray/world.h"

#include <errno.h>

#include "mesh/pass.h"
#include "mesh/slices.h"
#include "ray/forest.h"

#define INSTANCES_PER_STEP 1024
/* The sine of the least angle between an axis of an instance and the plane of the other two. */
#define FLATTEST 0x1p-27
/* An axis that is shorter than this share of the instance is lengthened to it. */
#define SHORTEST 0x1p-40

/* Shared by the threads of one world_create; each writes only its own instances' entries. */
struct placing {
    struct forest *forest;
    struct item *items;
};

static struct member member_of(const struct instance *instance)
{
    const struct material *material = instance->material;
    struct member member = {.instance = instance,
                            .sheer = material->alpha != ALPHA_OPAQUE || material->transmit > 0};
    if (material_pass(material, false) != PASS_NONE)
        member.faces[RAY_SIGHT] =
            material_has_backs(material) || material->transmit > 0 ? FACES_BOTH : FACES_FRONT;
    if (material_pass(material, true) != PASS_NONE)
        member.faces[RAY_LIGHT] = FACES_BOTH;
    return member;
}

/*
 * A mesh that is scaled flat has no inverse, so its unit axes get a thickness that is lost in a float's
 * rounding, on the side that keeps the faces as the rasterizer sees them. False if it is only a line.
 */
static bool thicken(struct vector axes[3], bool mirrored)
{
    struct vector normal = {0};
    int thin = 0;
    for (int k = 0; k < 3; k++) {
        struct vector cross = vector_cross(axes[(k + 1) % 3], axes[(k + 2) % 3]);
        if (vector_dot(cross, cross) > vector_dot(normal, normal)) {
            normal = cross;
            thin = k;
        }
    }
    if (!(vector_length(normal) > SHORTEST))
        return false;
    normal = vector_scale(vector_unit(normal), mirrored ? -1 : 1);
    double height = vector_dot(axes[thin], normal);
    if (vector_span(axes[thin]) == 0)
        axes[thin] = normal;
    else if (height < FLATTEST)
        axes[thin] = vector_step(axes[thin], normal, FLATTEST - height);
    return true;
}

static bool invert(const struct placement *placement, struct member *member)
{
    const struct tree *tree = member->tree;
    struct vector axes[3];
    double lengths[3], size = 0, width = INFINITY;
    for (int k = 0; k < 3; k++) {
        lengths[k] = vector_length(placement->columns[k]);
        axes[k] = vector_unit(placement->columns[k]);
        size = fmax(size, lengths[k] * (tree->half[k] / tree->radius));
        width = fmin(width, 2 * lengths[k] * tree->half[k] / tree->scale);
    }
    member->lag = member->sheer ? SHEER_TIE * width : 0;
    if (!thicken(axes, placement->mirrored))
        return false;
    double volume = vector_dot(axes[0], vector_cross(axes[1], axes[2])), sum = 0;
    for (int k = 0; k < 3; k++) {
        struct vector row = vector_scale(vector_cross(axes[(k + 1) % 3], axes[(k + 2) % 3]),
                                         tree->scale / (volume * fmax(lengths[k], size * SHORTEST)));
        member->to_tree[0][k] = row.x;
        member->to_tree[1][k] = row.y;
        member->to_tree[2][k] = row.z;
        member->to_tree[3][k] = -vector_dot(row, placement->offset);
        sum += vector_span(row) + fabs(member->to_tree[3][k]);
    }
    return isfinite(sum);
}

/* False if the instance lies wholly beyond what a hierarchy reaches. */
static bool enclose(const struct placement *placement, const struct tree *tree, struct item *item)
{
    struct vector centre =
        placement_apply(placement, vector_scale(vector_of_doubles(tree->centre), 1 / tree->scale));
    struct vector half = {0};
    for (int k = 0; k < 3; k++) {
        struct vector arm = placement->columns[k];
        half = vector_step(half, (struct vector){fabs(arm.x), fabs(arm.y), fabs(arm.z)},
                           tree->half[k] / tree->scale);
    }
    const double centres[] = {centre.x, centre.y, centre.z}, halves[] = {half.x, half.y, half.z};
    for (int k = 0; k < 3; k++) {
        double low = centres[k] - halves[k], high = centres[k] + halves[k];
        if (!(low < HIERARCHY_REACH && high > -HIERARCHY_REACH))
            return false;
        item->low[k] = (float)fmax(low, -HIERARCHY_REACH);
        item->high[k] = (float)fmin(high, HIERARCHY_REACH);
    }
    return true;
}

static int place_step(void *data, int step, int slot, struct work *work)
{
    const struct placing *job = data;
    const struct view *view = job->forest->world.frame->view;
    int end = min_int((step + 1) * INSTANCES_PER_STEP, (int)view->instance_count);
    for (int i = step * INSTANCES_PER_STEP; i < end; i++) {
        struct placement *placement = &job->forest->world.placements[i];
        struct member *member = &job->forest->members[i];
        frame_place(job->forest->world.frame, &view->instances[i], placement);
        job->items[i] = (struct item){.name = i};
        if (member->tree && !(member->tree->forks && invert(placement, member) &&
                              enclose(placement, member->tree, &job->items[i])))
            member->tree = NULL;
    }
    return 0;
}

static int enlist(const struct view *view, struct member *members, struct budget *budget, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        const struct instance *instance = &view->instances[i];
        members[i] = member_of(instance);
        error = i % INSTANCES_PER_STEP ? 0 : work_yield(work);
        if (!error && members[i].faces[RAY_SIGHT] && instance->mesh->cluster_count)
            error = tree_obtain(instance->mesh, budget, work, &members[i].tree);
    }
    return error;
}

static int arrange(struct forest *forest, struct item *items, struct budget *budget, struct work *work)
{
    struct world *world = &forest->world;
    int error = 0;
    for (size_t i = 0; i < world->frame->view->instance_count && !error; i++) {
        if (forest->members[i].tree)
            items[forest->count++] = items[i];
        error = slice_yield(work, i);
    }
    if (error || !forest->count)
        return error;
    struct hierarchy hierarchy;
    error = hierarchy_build(items, forest->count, 1, budget, budget, work, &hierarchy);
    if (error)
        return error;
    budget_free(hierarchy.starts);
    forest->forks = hierarchy.forks;
    forest->sole = forest->members[items[0].name];
    world->low = vector_of_floats(hierarchy.low);
    world->high = vector_of_floats(hierarchy.high);
    for (uint32_t i = 0; i < hierarchy.fork_count && !error; i++) {
        uint32_t *children = forest->forks[i].children;
        for (int k = 0; k < FORK_WIDTH; k++)
            if (children[k] & FORK_LEAF)
                children[k] = FORK_LEAF | items[children[k] - FORK_LEAF].name;
        error = slice_yield(work, i);
    }
    return error;
}

static int populate(struct forest *forest, struct budget *budget, struct work *work)
{
    struct world *world = &forest->world;
    const struct view *view = world->frame->view;
    world->placements = budget_alloc_array(budget, view->instance_count, sizeof *world->placements);
    forest->members = budget_alloc_array(budget, view->instance_count, sizeof *forest->members);
    struct placing job = {forest, budget_alloc_array(budget, view->instance_count, sizeof *job.items)};
    int steps = (int)((view->instance_count + INSTANCES_PER_STEP - 1) / INSTANCES_PER_STEP);
    int error = world->placements && forest->members && job.items
                    ? enlist(view, forest->members, budget, work)
                    : -ENOMEM;
    if (!error)
        error = work_parallel(work, steps, place_step, &job);
    if (!error)
        error = arrange(forest, job.items, budget, work);
    budget_free(job.items);
    return error;
}

int world_create(const struct frame *frame, enum isa isa, struct budget *budget, struct work *work,
                 struct world **world)
{
    struct forest *made = budget_alloc(budget, sizeof *made);
    if (!made)
        return -ENOMEM;
    *made =
        (struct forest){{frame, isa, .low = {1, 1, 1}, .high = {-1, -1, -1}}, ISA_SELECT(isa, cast_kernels)};
    int error = frame->view->instance_count ? populate(made, budget, work) : 0;
    if (error)
        world_destroy(&made->world);
    else
        *world = &made->world;
    return error;
}

void world_destroy(struct world *world)
{
    if (!world)
        return;
    budget_free(forest_of(world)->forks);
    budget_free(forest_of(world)->members);
    budget_free(world->placements);
    budget_free(world);
}

bool world_nearest(struct caster *caster, const struct ray *ray, struct hit *hit)
{
    return forest_of(caster->world)->kernels->nearest(caster, ray, hit);
}

void world_nearest_bundle(struct caster *caster, const struct ray rays[BUNDLE_SIZE],
                          struct hit hits[BUNDLE_SIZE])
{
    if (forest_of(caster->world)->kernels->bundle(caster, rays, hits))
        return;
    for (int i = 0; i < BUNDLE_SIZE; i++)
        world_nearest(caster, &rays[i], &hits[i]);
}

enum obstacle world_obstacle(struct caster *caster, const struct ray *ray)
{
    return forest_of(caster->world)->kernels->obstacle(caster, ray);
}

void world_eye_bundle(const struct world *world, double x, double y, struct ray rays[BUNDLE_SIZE])
{
    const struct frame frame = *world->frame;
    for (int row = 0; row < BUNDLE_SIDE && !frame.perspective; row++)
        for (int column = 0; column < BUNDLE_SIDE; column++)
            *rays++ = world_eye_ray(world, x + column, y + row);
    const double pixel = 1 / frame.focal, left = x - frame.view->width / 2.0,
                 top = y - frame.view->height / 2.0;
    for (int row = 0; row < BUNDLE_SIDE && frame.perspective; row++) {
        /* A loop of its own, which the compiler turns into vectors. */
        double lengths[BUNDLE_SIDE], scales[BUNDLE_SIDE];
        const double down = top + row, rest = down * down + frame.focal * frame.focal;
        for (int column = 0; column < BUNDLE_SIDE; column++) {
            lengths[column] = sqrt((left + column) * (left + column) + rest);
            scales[column] = 1 / lengths[column];
        }
#pragma GCC unroll 4
        for (int column = 0; column < BUNDLE_SIDE; column++) {
            const double stretch = lengths[column] * pixel;
            *rays++ =
                (struct ray){{0},
                             vector_scale((struct vector){left + column, down, frame.focal}, scales[column]),
                             frame.near * stretch,
                             frame.far * stretch,
                             RAY_SIGHT};
        }
    }
}
