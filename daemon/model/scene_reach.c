#include "model/scene_reach.h"

#include <math.h>

#include "mesh/canopy.h"
#include "mesh/measure.h"
#include "model/body.h"
#include "protocol/limits.h"

enum {
    VERTICES_PER_YIELD = 65536,
    /*
     * Thousands of copies of a large mesh would take minutes. Past this many vertices, boxes stand for them.
     */
    MOST_VERTICES = 2 * LIMIT_MESH_VERTICES,
};

/* The same measure in an instance's own coordinates: a direction and a constant. */
struct gauge {
    double along[3], offset;
};

static struct gauge gauge_within(const struct instance *instance, const double direction[3])
{
    struct gauge gauge = {0};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            gauge.along[column] += direction[row] * instance->transform[row][column];
        gauge.offset += direction[row] * instance->transform[row][3];
    }
    return gauge;
}

static double boxes_reach(struct gauge gauge, const struct scene_box *boxes, size_t count)
{
    double greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double sum = gauge.offset;
        for (int axis = 0; axis < 3; axis++)
            sum += gauge.along[axis] * (gauge.along[axis] > 0 ? boxes[i].high[axis] : boxes[i].low[axis]);
        greatest = sum > greatest ? sum : greatest;
    }
    return greatest;
}

static double vertices_reach(struct scene_flat *flat, struct gauge gauge, const struct scene_array *positions,
                             size_t *measured)
{
    const float *position = positions->values;
    double greatest = -INFINITY;
    for (size_t i = 1; i <= positions->count / 3 && !flat->error; i++, position += 3) {
        double sum =
            gauge.along[0] * position[0] + gauge.along[1] * position[1] + gauge.along[2] * position[2];
        greatest = sum > greatest ? sum : greatest;
        if (++*measured % VERTICES_PER_YIELD == 0)
            flat->error = work_yield(flat->work);
    }
    return greatest + gauge.offset;
}

/* Then the box around a mesh reaches exactly as far as the mesh. */
static bool is_along_an_axis(struct gauge gauge)
{
    double x = fabs(gauge.along[0]), y = fabs(gauge.along[1]), z = fabs(gauge.along[2]);
    return x + y + z <= fmax(x, fmax(y, z)) * (1 + 1e-6);
}

/* The walk's bar is the greatest reach so far. */
struct measuring {
    struct scene_flat *flat;
    const double *direction;
    bool exactly;
    size_t measured;
};

static double bough_reach(struct walk *walk, const struct bough *bough)
{
    const double *direction = ((const struct measuring *)walk->data)->direction;
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += direction[axis] * (direction[axis] > 0 ? bough->high[axis] : bough->low[axis]);
    return sum;
}

static int measure_instance(struct walk *walk, size_t index)
{
    struct measuring *job = walk->data;
    struct scene_flat *flat = job->flat;
    const struct instance *instance = &flat->instances[index];
    const struct scene_object *node = job->exactly ? flat->origins[index].node : NULL;
    if (instance->mesh == &gap_mesh || (node && body_is_airy(node->node.body)))
        return 0;
    struct gauge gauge = gauge_within(instance, job->direction);
    struct scene_box bounds;
    mesh_bounds(instance->mesh, bounds.low, bounds.high);
    double reach = boxes_reach(gauge, &bounds, 1);
    if (reach > walk->bar && !is_along_an_axis(gauge)) {
        const struct scene_geometry *geometry = flat->origins[index].geometry;
        if (job->exactly && !geometry) {
            flat->error = mesh_reach(instance->mesh, gauge.along, flat->work, &reach);
            reach += gauge.offset;
        } else if (job->exactly && job->measured < MOST_VERTICES) {
            /* A cloud's outliers lie beyond its box. */
            reach =
                fmin(reach, vertices_reach(flat, gauge, geometry->arrays[SCENE_POSITIONS], &job->measured));
        } else if (geometry && flat->covered) {
            reach = fmin(reach, boxes_reach(gauge, geometry->cover, geometry->cover_count));
        }
    }
    walk->bar = reach > walk->bar ? reach : walk->bar;
    return flat->error;
}

static double measure(struct scene_flat *flat, const struct view *view, const double direction[3],
                      bool exactly)
{
    struct walk walk = {bough_reach, measure_instance, -INFINITY,
                        .data = &(struct measuring){flat, direction, exactly}};
    if (!flat->error)
        flat->error = view_walk(view, &walk, flat->work);
    return isfinite(walk.bar) ? walk.bar : 0;
}

double scene_reach(void *data, const double direction[3])
{
    struct scene_flat *flat = data;
    return measure(flat, &flat->view, direction, false);
}

/* Where vertices give way to boxes depends on the order, so this keeps the scene's. */
double scene_reach_exactly(struct scene_flat *flat, const double direction[3])
{
    return measure(flat, &(struct view){.instance_count = flat->view.instance_count}, direction, true);
}
