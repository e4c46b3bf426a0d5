#include "mesh/weld.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/zeroing.h"
#include "mesh/cluster.h"
#include "mesh/slices.h"

static uint64_t hash_position(const float position[3], uint64_t hash)
{
    for (int k = 0; k < 3; k++) {
        float value = position[k] + 0.0F; /* -0 becomes 0 */
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = (hash ^ hash >> 32 ^ bits) * 0x9e3779b97f4a7c15;
    }
    return hash >> 32;
}

static bool same_position(const float *a, const float *b)
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

int weld_positions(const float *positions, size_t count, uint32_t *welded, struct budget *budget,
                   struct work *work)
{
    size_t size = 2 * count;
    int error;
    uint32_t *slots = work_zalloc(work, budget, size, sizeof *slots, &error); /* a vertex's number plus one */
    if (!slots)
        return error;
    uint64_t seed = weld_seed();
    for (size_t i = 0; i < count && !error; i++) {
        size_t slot = hash_position(&positions[3 * i], seed) * size >> 32;
        while (slots[slot] && !same_position(&positions[3 * i], &positions[3 * (size_t)(slots[slot] - 1)]))
            slot = slot + 1 < size ? slot + 1 : 0;
        if (!slots[slot])
            slots[slot] = (uint32_t)i + 1;
        welded[i] = slots[slot] - 1;
        error = slice_yield(work, i);
    }
    budget_free(slots);
    return error;
}

static int list_positions(const struct mesh *mesh, double scale, float *positions, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < mesh->cluster_count && !error; i++) {
        const struct cluster *cluster = &mesh->clusters[i];
        for (int vertex = 0; vertex < cluster->vertex_count; vertex++)
            for (int k = 0; k < 3; k++) {
                const float value = cluster_stream(cluster, STREAM_POSITION + k)[vertex];
                *positions++ = scale > 0 ? (float)rint(value * scale) : value;
            }
        error = cluster_yield(work, i);
    }
    return error;
}

int weld_mesh(const struct mesh *mesh, double scale, uint32_t **welded, struct work *work)
{
    size_t count = 0;
    for (size_t i = 0; i < mesh->cluster_count; i++)
        count += mesh->clusters[i].vertex_count;
    float *positions = budget_alloc_array(mesh->budget, count, 3 * sizeof *positions);
    *welded = budget_alloc_array(mesh->budget, count, sizeof **welded);
    int error = positions && *welded ? list_positions(mesh, scale, positions, work) : -ENOMEM;
    if (!error)
        error = weld_positions(positions, count, *welded, mesh->budget, work);
    budget_free(positions);
    return error;
}
