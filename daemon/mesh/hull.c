#include "mesh/hull.h"

#include "base/zeroing.h"
#include "mesh/slices.h"
#include "mesh/weld.h"

/* One thread's state in hull_make. Corners are numbered like the edges that start at them. */
struct joining {
    const struct mesh *mesh;
    uint32_t *vertices; /* each corner's, welded */
    uint32_t *edges;
    uint32_t *slots; /* a hash table of the last edge between two vertices, plus one */
    size_t slot_count;
    uint64_t seed;
};

static int weld_corners(const struct joining *job, struct work *work)
{
    const struct mesh *mesh = job->mesh;
    uint32_t *welded;
    int error = weld_mesh(mesh, 0, &welded, work);
    for (size_t i = 0, first = 0; i < mesh->cluster_count && !error; i++) {
        const struct cluster *cluster = &mesh->clusters[i];
        uint32_t *vertices = &job->vertices[i * CLUSTER_VERTICES];
        for (int triangle = 0; triangle < cluster->triangle_count; triangle++)
            for (int k = 0; k < 3; k++)
                *vertices++ = welded[first + cluster_corners(cluster, k)[triangle]];
        first += cluster->vertex_count;
        error = cluster_yield(work, i);
    }
    budget_free(welded);
    return error;
}

/* The same from either end, and 0 if the edge has no length. */
static uint64_t edge_key(const struct joining *job, uint32_t edge)
{
    const uint64_t from = job->vertices[edge], to = job->vertices[edge % 3 == 2 ? edge - 2 : edge + 1];
    return from == to ? 0 : from < to ? from << 32 | to : to << 32 | from;
}

static void join_edge(const struct joining *job, uint32_t edge)
{
    const uint64_t key = edge_key(job, edge);
    job->edges[edge] = HULL_TAKEN;
    if (!key)
        return;
    size_t slot = weld_edge_slot(key, job->seed, job->slot_count);
    while (job->slots[slot] && edge_key(job, job->slots[slot] - 1) != key)
        slot = slot + 1 < job->slot_count ? slot + 1 : 0;
    const uint32_t other = job->slots[slot] - 1;
    if (job->slots[slot] && job->edges[other] == HULL_BORDER) {
        job->edges[other] = edge / 3 * 2 + (job->vertices[edge] == job->vertices[other]);
    } else {
        job->edges[edge] = HULL_BORDER;
        job->slots[slot] = edge + 1;
    }
}

static int join_edges(struct joining *job, struct work *work)
{
    const struct mesh *mesh = job->mesh;
    job->slot_count = mesh->cluster_count * CLUSTER_VERTICES * 3 / 2;
    job->seed = weld_seed();
    int error;
    job->slots = work_zalloc(work, mesh->budget, job->slot_count, sizeof *job->slots, &error);
    for (size_t i = 0; i < mesh->cluster_count && !error; i++) {
        for (int edge = 0; edge < 3 * mesh->clusters[i].triangle_count; edge++)
            join_edge(job, (uint32_t)(i * CLUSTER_VERTICES + edge));
        error = cluster_yield(work, i);
    }
    budget_free(job->slots);
    return error;
}

static void destroy(struct annex *annex)
{
    budget_free(((struct hull *)annex)->edges);
    budget_free(annex);
}

int hull_make(const struct mesh *mesh, struct work *work)
{
    if (hull_of(mesh))
        return 0;
    const size_t count = (mesh->cluster_count - 1) * CLUSTER_VERTICES +
                         (size_t)3 * mesh->clusters[mesh->cluster_count - 1].triangle_count;
    struct joining job = {.mesh = mesh,
                          .vertices = budget_alloc_array(mesh->budget, count, sizeof *job.vertices),
                          .edges = budget_alloc_array(mesh->budget, count, sizeof *job.edges)};
    struct hull *hull = budget_alloc(mesh->budget, sizeof *hull);
    int error = hull && job.vertices && job.edges ? weld_corners(&job, work) : -ENOMEM;
    if (!error)
        error = join_edges(&job, work);
    budget_free(job.vertices);
    if (error) {
        budget_free(job.edges);
        budget_free(hull);
        return error;
    }
    *hull = (struct hull){{destroy}, job.edges};
    mesh_attach(mesh, ANNEX_HULL, &hull->annex);
    return work_yield(work);
}
