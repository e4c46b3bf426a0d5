#include "mesh/volume.h"

#include <errno.h>
#include <string.h>

#include "mesh/hull.h"

/*
 * A volume ends this many times as far from the lamp as its caster is, or under a directional one this many
 * times the caster's size away. Unlike infinity, that is a place in orthographic views too.
 */
#define SWEEP 1e9
/* A smaller part is done before another thread has woken. */
#define PART_LEAST 32
#define PARTS_PER_THREAD 4
#define CLUSTERS_PER_YIELD 8

/* Shared by the threads of one volume_sweep; each writes only its own part's facings and walls. */
struct sweeping {
    struct volume *volume;
    const struct frame *frame;
    struct budget *budget;
    bool oriented; /* all facings are known */
};

/* An instance as the lamp sees it. */
struct caster {
    const struct mesh *mesh;
    struct placement placement;
    uint8_t *facings;
    struct vector lamp; /* in the mesh's space it is at lamp / weight, and the weight is 0 at infinity */
    double weight;
    struct post apex; /* where the middle of its box is swept to */
    bool around;      /* the lamp is in that box */
};

static struct post sweep_point(const struct lamp *lamp, struct vector at)
{
    const struct vector from = vector_of_floats(lamp->from);
    return (struct post){vector_step(from, vector_sub(at, from), SWEEP)};
}

static void caster_init(struct caster *caster, const struct sweeping *job, size_t index)
{
    const struct instance *instance = &job->frame->view->instances[index];
    const struct lamp *lamp = job->volume->lamp;
    const struct placement *placement = &caster->placement;
    const struct bounds *bounds = &instance->mesh->bounds;
    caster->mesh = instance->mesh;
    caster->facings = &job->volume->facings[(size_t)job->volume->firsts[index] * FACING_BYTES];
    frame_place(job->frame, instance, &caster->placement);

    const struct vector from = vector_of_floats(lamp->from), *rows = placement->normal_rows;
    const struct vector toward = lamp->point ? vector_sub(from, placement->offset) : from;
    caster->lamp = (struct vector){vector_dot(rows[0], toward), vector_dot(rows[1], toward),
                                   vector_dot(rows[2], toward)};
    caster->weight = lamp->point ? placement->volume : 0;

    const struct vector centre = placement_apply(placement, vector_of_floats(bounds->centre));
    const double margin = 1e-3 * vector_span(vector_of_floats(bounds->half));
    double size = 0;
    caster->around = lamp->point;
    for (int k = 0; k < 3; k++) {
        size += vector_span(placement->columns[k]) * bounds->half[k];
        caster->around &= fabs(vector_dot(rows[k], vector_sub(from, centre))) <=
                          placement->volume * (bounds->half[k] + margin);
    }
    caster->apex =
        lamp->point ? sweep_point(lamp, centre) : (struct post){vector_step(centre, from, -SWEEP * size)};
}

/* Any answer closes the volume, so it needn't be exact for a triangle that the lamp sees edge on. */
static void orient_cluster(const struct caster *caster, size_t index)
{
    const struct cluster *cluster = &caster->mesh->clusters[index];
    uint8_t facings[FACING_BYTES] = {0};
    for (int i = 0; i < cluster->triangle_count; i++) {
        struct vector p[3];
        cluster_triangle(cluster, i, p);
        const struct vector normal = vector_cross(vector_sub(p[1], p[0]), vector_sub(p[2], p[0]));
        facings[i / 8] |= (vector_dot(normal, vector_step(caster->lamp, p[0], -caster->weight)) >= 0)
                          << i % 8;
    }
    memcpy(&caster->facings[index * FACING_BYTES], facings, sizeof facings);
}

static int add_wall(const struct sweeping *job, struct walls *walls, const struct post *a,
                    const struct post *b, const struct post *c, int weight)
{
    return walls_add(walls, job->frame, (const struct post *const[]){a, b, c}, weight, job->budget);
}

/*
 * The side that an edge sweeps. A fan from the apex closes the far end, which takes far fewer triangles than
 * the mesh has, but might pass by a lamp that is in the box.
 */
static int sweep_edge(const struct sweeping *job, const struct caster *caster, struct walls *walls,
                      struct vector from, struct vector to, int weight)
{
    const struct lamp *lamp = job->volume->lamp;
    const struct post a = post_on_mesh(job->frame, &caster->placement, from);
    const struct post b = post_on_mesh(job->frame, &caster->placement, to);
    if (!lamp->point)
        return add_wall(job, walls, &b, &a, &caster->apex, weight);
    const struct post far_a = sweep_point(lamp, a.at), far_b = sweep_point(lamp, b.at);
    int error = add_wall(job, walls, &b, &a, &far_a, weight);
    if (!error)
        error = add_wall(job, walls, &b, &far_a, &far_b, weight);
    return error || caster->around ? error : add_wall(job, walls, &far_b, &far_a, &caster->apex, weight);
}

static int sweep_face(const struct sweeping *job, const struct caster *caster, struct walls *walls,
                      const struct vector corners[3], int weight)
{
    struct post far[3];
    for (int k = 0; k < 3; k++)
        far[k] = sweep_point(job->volume->lamp, placement_apply(&caster->placement, corners[k]));
    return add_wall(job, walls, &far[2], &far[1], &far[0], weight);
}

static int sweep_cluster(const struct sweeping *job, const struct caster *caster, size_t index,
                         struct walls *walls)
{
    const struct cluster *cluster = &caster->mesh->clusters[index];
    const uint32_t *edges = &hull_of(caster->mesh)->edges[index * CLUSTER_VERTICES];
    const int turn = caster->placement.mirrored ? -1 : 1;
    int error = 0;
    for (int i = 0; i < cluster->triangle_count && !error; i++, edges += 3) {
        const int facing = facing_of(caster->facings, index * CLUSTER_TRIANGLES + i);
        int weights[3];
        for (int k = 0; k < 3; k++) {
            weights[k] = edges[k] == HULL_TAKEN ? 0 : facing;
            if (edges[k] < HULL_TAKEN)
                weights[k] += facing_of(caster->facings, edges[k] / 2) * (edges[k] % 2 ? 1 : -1);
        }
        if (!(weights[0] | weights[1] | weights[2]) && !caster->around)
            continue;
        struct vector corners[3];
        cluster_triangle(cluster, i, corners);
        if (caster->around)
            error = sweep_face(job, caster, walls, corners, turn * facing);
        for (int k = 0; k < 3 && !error; k++)
            if (weights[k])
                error = sweep_edge(job, caster, walls, corners[k], corners[(k + 1) % 3], turn * weights[k]);
    }
    return error;
}

/* The caster that has a cluster. */
static size_t find_caster(const uint32_t *firsts, size_t count, size_t cluster)
{
    size_t low = 0, high = count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(firsts[middle] <= cluster ? &low : &high) = middle;
    }
    return low;
}

static int take_part(void *data, int part, int slot, struct work *work)
{
    const struct sweeping *job = data;
    const struct volume *volume = job->volume;
    const size_t count = job->frame->view->instance_count;
    const uint64_t total = volume->firsts[count], end = total * (part + 1) / volume->part_count;
    struct walls walls = {0};
    int error = 0;
    for (size_t at = total * part / volume->part_count; at < end && !error;) {
        const size_t index = find_caster(volume->firsts, count, at);
        struct caster caster;
        caster_init(&caster, job, index);
        for (; at < end && at < volume->firsts[index + 1] && !error; at++) {
            if (job->oriented)
                error = sweep_cluster(job, &caster, at - volume->firsts[index], &walls);
            else
                orient_cluster(&caster, at - volume->firsts[index]);
            if (!error && at % CLUSTERS_PER_YIELD == 0)
                error = work_yield(work);
        }
    }
    if (!error)
        error = walls_sort(&walls, job->frame, job->budget, work);
    volume->parts[part] = walls;
    return error;
}

int volume_sweep(struct volume *volume, const struct frame *frame, struct budget *budget, struct work *work)
{
    const uint32_t total = volume->firsts[frame->view->instance_count];
    const int count = min_int((int)(total / PART_LEAST) + 1, PARTS_PER_THREAD * work_width(work));
    volume->facings = budget_alloc_array(budget, total, FACING_BYTES);
    volume->parts = budget_zalloc(budget, count, sizeof *volume->parts);
    if (!volume->facings || !volume->parts)
        return -ENOMEM;
    volume->part_count = count;
    struct sweeping job = {volume, frame, budget};
    int error = work_parallel(work, count, take_part, &job);
    job.oriented = true;
    return error ? error : work_parallel(work, count, take_part, &job);
}

void volume_finish(struct volume *volume)
{
    for (int i = 0; i < volume->part_count; i++)
        walls_finish(&volume->parts[i]);
    budget_free(volume->parts);
    budget_free(volume->facings);
    budget_free(volume->firsts);
}
