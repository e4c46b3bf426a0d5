#include "mesh/deform.h"

#include <errno.h>
#include <string.h>

#include "base/zeroing.h"
#include "mesh/cluster.h"
#include "mesh/measure.h"
#include "protocol/limits.h"

enum { CLUSTERS_PER_STEP = 8, FEW_MORPHS = 32 };

/* x, y, z and an unused lane. */
typedef float point __attribute__((vector_size(16)));

/* Shared by the threads of one mesh_deform; each writes only its own clusters of the copy. */
struct deforming {
    const struct mesh *mesh;
    const struct deformation *deformation;
    struct mesh *copy;
    struct budget *budget;
};

static point point_at(const float *values, size_t stride)
{
    return (point){values[0], values[stride], values[2 * stride], 0};
}

static point cross(point a, point b)
{
    return (point){a[1], a[2], a[0], 0} * (point){b[2], b[0], b[1], 0} -
           (point){a[2], a[0], a[1], 0} * (point){b[1], b[2], b[0], 0};
}

static float dot(point a, point b)
{
    point products = a * b;
    return products[0] + products[1] + products[2];
}

static void morph_vertex(const struct deformation *deformation, size_t source, point *position, point *normal)
{
    for (size_t i = 0; i < deformation->morph_count; i++) {
        const struct morph *morph = &deformation->morphs[i];
        *position += morph->weight * point_at(morph->positions + 3 * source, 1);
        if (morph->normals)
            *normal += morph->weight * point_at(morph->normals + 3 * source, 1);
    }
}

static void skin_vertex(const struct deformation *deformation, size_t source, point origin, point *position,
                        point *normal)
{
    point columns[4] = {0};
    float total = 0;
    for (size_t i = 4 * source; i < 4 * source + 4; i++) {
        float weight = deformation->weights[i];
        size_t joint = (uint32_t)deformation->joints[i];
        if (weight == 0)
            continue;
        joint = joint < deformation->joint_count ? joint : deformation->joint_count - 1;
        total += weight;
        for (int k = 0; k < 4; k++) {
            point column;
            memcpy(&column, deformation->matrices[joint].columns[k], sizeof column);
            columns[k] += weight * column;
        }
    }
    if (total == 0)
        return;
    point x = columns[0] / total, y = columns[1] / total, z = columns[2] / total, at = *position + origin;
    *position = x * at[0] + y * at[1] + z * at[2] + (columns[3] / total - origin);

    /* Cofactors keep a normal square to a surface that is stretched unevenly. */
    point across = cross(y, z);
    point turned = across * (*normal)[0] + cross(z, x) * (*normal)[1] + cross(x, y) * (*normal)[2];
    *normal = dot(x, across) < 0 ? -turned : turned;
}

/* The rasterizer takes only the numbers that a client could have sent. */
static float within_limit(float value)
{
    return fabsf(value) <= (float)LIMIT_NUMBER ? value : copysignf((float)LIMIT_NUMBER, value);
}

static point unit_or(point vector, point otherwise)
{
    float square = dot(vector, vector);
    return isnormal(square) ? vector / sqrtf(square) : otherwise;
}

static void deform_cluster(const struct deforming *job, const struct cluster *from, struct cluster *to)
{
    const struct deformation *deformation = job->deformation;
    size_t count = from->vertex_count;
    point origin = point_at(job->mesh->origin, 1);
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        point position = point_at(cluster_stream(from, STREAM_POSITION) + i, count);
        point rest_normal = point_at(cluster_stream(from, STREAM_NORMAL) + i, count), normal = rest_normal;
        morph_vertex(deformation, from->sources[i], &position, &normal);
        if (deformation->joints)
            skin_vertex(deformation, from->sources[i], origin, &position, &normal);
        normal = unit_or(normal, rest_normal);
        for (size_t k = 0; k < 3; k++) {
            float value = within_limit(position[k]);
            to->streams[(STREAM_POSITION + k) * count + i] = value;
            to->streams[(STREAM_NORMAL + k) * count + i] = normal[k];
            low[k] = value < low[k] ? value : low[k];
            high[k] = value > high[k] ? value : high[k];
        }
    }
    memcpy(to->streams + STREAM_COLOR * count, cluster_stream(from, STREAM_COLOR),
           (size_t)(job->mesh->stream_count - STREAM_COLOR) * count * sizeof(float));
    to->bounds = bounds_between(low, high);
    /* Finding the new cone of normals would cost more than it saves in one frame. */
    to->spread = 1;
}

static int deform_step(void *data, int step, int slot, struct work *work)
{
    const struct deforming *job = data;
    size_t first = (size_t)step * CLUSTERS_PER_STEP;
    for (size_t i = first; i < first + CLUSTERS_PER_STEP && i < job->mesh->cluster_count; i++) {
        struct cluster *cluster = &job->copy->clusters[i];
        *cluster = job->mesh->clusters[i];
        cluster->streams = budget_alloc_array(job->budget, cluster->vertex_count,
                                              (size_t)job->mesh->stream_count * sizeof(float));
        if (!cluster->streams)
            return -ENOMEM;
        deform_cluster(job, &job->mesh->clusters[i], cluster);
        int error = job->deformation->morph_count > FEW_MORPHS ? work_yield(work) : 0;
        if (error)
            return error;
    }
    return 0;
}

int mesh_deform(const struct mesh *mesh, const struct deformation *deformation, struct budget *budget,
                struct work *work, struct mesh **copy)
{
    struct mesh *made = budget_alloc(budget, sizeof *made);
    int error = -ENOMEM;
    struct cluster *clusters =
        made ? work_zalloc(work, budget, mesh->cluster_count, sizeof *clusters, &error) : NULL;
    if (!clusters) {
        budget_free(made);
        return error;
    }
    /* Not the wires, which follow the shape, and which another thread may be setting. */
    *made = (struct mesh){.colored = mesh->colored,
                          .stream_count = mesh->stream_count,
                          .cluster_count = mesh->cluster_count,
                          .clusters = clusters,
                          .topology = mesh->topology,
                          .budget = budget};
    memcpy(made->origin, mesh->origin, sizeof made->origin);
    atomic_init(&made->refs, 1);
    int steps = (int)((mesh->cluster_count + CLUSTERS_PER_STEP - 1) / CLUSTERS_PER_STEP);
    error = work_parallel(work, steps, deform_step, &(struct deforming){mesh, deformation, made, budget});
    if (error) {
        mesh_unref(made);
        return error;
    }
    float low[3], high[3];
    mesh_bound_clusters(made, 0, made->cluster_count, low, high);
    made->bounds = bounds_between(low, high);
    for (int k = 0; k < 3; k++) {
        made->low[k] = low[k] + made->origin[k];
        made->high[k] = high[k] + made->origin[k];
    }
    *copy = made;
    return 0;
}
