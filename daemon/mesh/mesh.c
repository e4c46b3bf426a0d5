#include "mesh/mesh.h"

#include <errno.h>
#include <string.h>

#include "base/zeroing.h"
#include "mesh/cluster.h"
#include "mesh/normals.h"
#include "mesh/order.h"
#include "mesh/slices.h"
#include "mesh/wires.h"

/* Shared by the threads of one mesh_create; each writes only its own clusters. */
struct cutting {
    struct cluster_source source;
    struct ordered *order;
    struct cluster *clusters;
    struct budget *budget;
};

static int find_box(struct mesh *mesh, const struct mesh_arrays *arrays, struct work *work)
{
    for (size_t i = 0; i < arrays->vertex_count; i++) {
        for (int k = 0; k < 3; k++) {
            float value = arrays->positions[3 * i + k];
            mesh->low[k] = i == 0 || value < mesh->low[k] ? value : mesh->low[k];
            mesh->high[k] = i == 0 || value > mesh->high[k] ? value : mesh->high[k];
        }
        int error = slice_yield(work, i);
        if (error)
            return error;
    }
    /* A mesh far from its origin would tremble in single precision. This subtraction is exact. */
    float low[3], high[3];
    for (int k = 0; k < 3; k++) {
        if (!arrays->anchored && mesh->high[k] - mesh->low[k] < fabsf(mesh->low[k]) / 64 &&
            fabsf(mesh->low[k]) > 64)
            mesh->origin[k] = mesh->low[k];
        low[k] = mesh->low[k] - mesh->origin[k];
        high[k] = mesh->high[k] - mesh->origin[k];
    }
    mesh->bounds = bounds_between(low, high);
    return 0;
}

static int cut_slice(void *data, int slice, int slot, struct work *work)
{
    struct cutting *job = data;
    size_t end = slice_end(slice, job->source.arrays->triangle_count);
    for (size_t first = slice_start(slice); first < end; first += CLUSTER_TRIANGLES) {
        uint32_t triangles[CLUSTER_TRIANGLES];
        int count = min_int((int)(end - first), CLUSTER_TRIANGLES);
        for (int i = 0; i < count; i++)
            triangles[i] = job->order ? job->order[first + i].triangle : (uint32_t)(first + i);
        struct cluster *cluster = &job->clusters[first / CLUSTER_TRIANGLES];
        int error = cluster_init(cluster, &job->source, triangles, count, job->budget);
        if (error)
            return error;
    }
    return 0;
}

static int cut_clusters(struct mesh *mesh, const struct mesh_arrays *arrays, struct budget *budget,
                        struct work *work)
{
    size_t count = (arrays->triangle_count + CLUSTER_TRIANGLES - 1) / CLUSTER_TRIANGLES;
    int error;
    mesh->clusters = work_zalloc(work, budget, count, sizeof *mesh->clusters, &error);
    if (!mesh->clusters)
        return error;
    mesh->cluster_count = count;

    int16_t *normals = NULL;
    error = arrays->normals ? 0 : normals_average(arrays, budget, work, &normals);
    struct cutting job = {.source = {arrays, normals, mesh}, .clusters = mesh->clusters, .budget = budget};
    if (!error && !arrays->ordered)
        error = order_triangles(arrays, mesh->low, budget, work, &job.order);
    if (!error)
        error = work_parallel(work, slice_count(arrays->triangle_count), cut_slice, &job);
    budget_free(job.order);
    budget_free(normals);
    return error;
}

int mesh_create(const struct mesh_arrays *arrays, struct budget *budget, struct work *work,
                struct mesh **mesh)
{
    struct mesh *made = budget_zalloc(budget, 1, sizeof *made);
    if (!made)
        return -ENOMEM;
    atomic_init(&made->refs, 1);
    made->topology = arrays->topology;
    made->budget = budget;
    made->colored = arrays->colors;
    made->stream_count = STREAM_COLOR + (arrays->colors ? 4 : 0) + (arrays->uvs ? 2 : 0);
    int error = find_box(made, arrays, work);
    if (!error && arrays->topology != TOPOLOGY_TRIANGLES)
        error = wires_copy(made, arrays, work);
    else if (!error && arrays->triangle_count)
        error = cut_clusters(made, arrays, budget, work);
    if (error)
        mesh_unref(made);
    else
        *mesh = made;
    return error;
}

struct mesh *mesh_ref(struct mesh *mesh)
{
    if (mesh)
        atomic_fetch_add_explicit(&mesh->refs, 1, memory_order_relaxed);
    return mesh;
}

void mesh_unref(struct mesh *mesh)
{
    if (!mesh || atomic_fetch_sub_explicit(&mesh->refs, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t i = 0; i < mesh->cluster_count; i++)
        budget_free(mesh->clusters[i].streams);
    budget_free(mesh->clusters);
    wires_destroy(mesh->wires);
    for (int kind = 0; kind < ANNEX_COUNT; kind++) {
        struct annex *annex = mesh->annexes[kind];
        if (annex)
            annex->destroy(annex);
    }
    budget_free(mesh);
}

struct annex *mesh_attach(const struct mesh *mesh, enum annex_kind kind, struct annex *annex)
{
    struct annex *first = NULL;
    if (atomic_compare_exchange_strong(&((struct mesh *)mesh)->annexes[kind], &first, annex))
        return annex;
    annex->destroy(annex);
    return first;
}

void mesh_bounds(const struct mesh *mesh, float low[3], float high[3])
{
    memcpy(low, mesh->low, sizeof mesh->low);
    memcpy(high, mesh->high, sizeof mesh->high);
}
