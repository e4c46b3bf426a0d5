#include "mesh/normals.h"

#include <errno.h>
#include <string.h>

#include "base/zeroing.h"
#include "mesh/cluster.h"
#include "mesh/slices.h"
#include "mesh/weld.h"

/* Just under 60 degrees, so that a hexagonal nut keeps its edges and an eight-sided pipe is round. */
#define CREASE_COSINE 0.55F
/* Where more faces meet, an even sample of them stands for all, which keeps the time linear. */
#define FAN_LIMIT 64
#define CORNERS_PER_YIELD 1024

/* Shared by the threads of one normals_average; each writes only its own slice. */
struct averaging {
    const struct mesh_arrays *arrays;
    uint32_t *welded; /* for each vertex, the first at its position */
    uint32_t *starts; /* for each welded vertex, where its corners begin in `fans` */
    uint32_t *fans;
    struct face {
        float normal[3], angles[3];
    } * faces;
    int16_t *normals;
};

/* A counting sort of the corners by welded vertex. */
static int collect_fans(struct averaging *job, struct work *work)
{
    size_t corner_count = 3 * job->arrays->triangle_count;
    int error = 0;
    for (size_t i = 0; i < corner_count && !error; i++) {
        job->starts[job->welded[corner_vertex(job->arrays, i)]]++;
        error = slice_yield(work, i);
    }
    for (size_t i = 0; i < job->arrays->vertex_count && !error; i++) {
        job->starts[i + 1] += job->starts[i];
        error = slice_yield(work, i);
    }
    for (size_t i = 0; i < corner_count && !error; i++) {
        job->fans[--job->starts[job->welded[corner_vertex(job->arrays, i)]]] = (uint32_t)i;
        error = slice_yield(work, i);
    }
    return error;
}

static int measure_faces(void *data, int slice, int slot, struct work *work)
{
    struct averaging *job = data;
    for (size_t i = slice_start(slice); i < slice_end(slice, job->arrays->triangle_count); i++) {
        struct vector corners[3], sides[3];
        for (int k = 0; k < 3; k++)
            corners[k] = corner_position(job->arrays, 3 * i + k);
        for (int k = 0; k < 3; k++)
            sides[k] = vector_unit(vector_sub(corners[(k + 1) % 3], corners[k]));
        vector_to_floats(vector_face_normal(corners), job->faces[i].normal);
        for (int k = 0; k < 3; k++) {
            float cosine = (float)-vector_dot(sides[k], sides[(k + 2) % 3]);
            job->faces[i].angles[k] = acosf(cosine) + 1e-6F; /* a needle's tip still counts */
        }
    }
    return 0;
}

static struct vector corner_normal(const struct averaging *job, size_t corner)
{
    const float *own = job->faces[corner / 3].normal;
    uint32_t vertex = job->welded[corner_vertex(job->arrays, corner)];
    uint32_t start = job->starts[vertex], end = job->starts[vertex + 1];
    uint32_t step = (end - start + FAN_LIMIT - 1) / FAN_LIMIT;
    struct vector sum = {0};
    for (uint32_t i = start; i < end; i += step) {
        const struct face *face = &job->faces[job->fans[i] / 3];
        const float *other = face->normal;
        if (own[0] * other[0] + own[1] * other[1] + own[2] * other[2] > CREASE_COSINE)
            sum = vector_add(sum, vector_scale(vector_of_floats(other), face->angles[job->fans[i] % 3]));
    }
    return vector_span(sum) > 0 ? vector_unit(sum) : vector_of_floats(own);
}

static int average_corners(void *data, int slice, int slot, struct work *work)
{
    struct averaging *job = data;
    for (size_t i = slice_start(slice); i < slice_end(slice, 3 * job->arrays->triangle_count); i++) {
        struct vector normal = vector_scale(corner_normal(job, i), INT16_MAX);
        job->normals[3 * i] = (int16_t)normal.x;
        job->normals[3 * i + 1] = (int16_t)normal.y;
        job->normals[3 * i + 2] = (int16_t)normal.z;
        int error = i % CORNERS_PER_YIELD == CORNERS_PER_YIELD - 1 ? work_yield(work) : 0;
        if (error)
            return error;
    }
    return 0;
}

static int average(struct averaging *job, struct budget *budget, struct work *work)
{
    size_t vertex_count = job->arrays->vertex_count, triangle_count = job->arrays->triangle_count;
    job->welded = budget_alloc_array(budget, vertex_count, sizeof *job->welded);
    int error = job->welded ? weld_positions(job->arrays->positions, job->arrays->vertex_count, job->welded,
                                             budget, work)
                            : -ENOMEM;
    if (error)
        return error;
    job->starts = work_zalloc(work, budget, vertex_count + 1, sizeof *job->starts, &error);
    if (!job->starts)
        return error;
    job->fans = work_alloc_scattered(work, budget, 3 * triangle_count, sizeof *job->fans, &error);
    if (!job->fans)
        return error;
    job->faces = budget_alloc_array(budget, triangle_count, sizeof *job->faces);
    job->normals = budget_alloc_array(budget, 9 * triangle_count, sizeof *job->normals);
    if (!job->faces || !job->normals)
        return -ENOMEM;
    error = collect_fans(job, work);
    if (!error)
        error = work_parallel(work, slice_count(triangle_count), measure_faces, job);
    if (!error)
        error = work_parallel(work, slice_count(3 * triangle_count), average_corners, job);
    return error;
}

int normals_average(const struct mesh_arrays *arrays, struct budget *budget, struct work *work,
                    int16_t **normals)
{
    struct averaging job = {.arrays = arrays};
    int error = average(&job, budget, work);
    budget_free(job.welded);
    budget_free(job.starts);
    budget_free(job.fans);
    budget_free(job.faces);
    if (error)
        budget_free(job.normals);
    else
        *normals = job.normals;
    return error;
}
