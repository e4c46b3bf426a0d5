#include "mesh/cluster.h"

#include <errno.h>
#include <string.h>

#define SLOT_BITS 10
#define SLOT_COUNT (1 << SLOT_BITS)
#define HASH_FACTOR 0x9e3779b1

/* The distinct vertices of one cluster. Comparing values, not indices, also welds a soup. */
struct vertex_set {
    int count;
    uint16_t slots[SLOT_COUNT]; /* a vertex's number plus one */
    union vertex {
        float values[STREAM_LIMIT];
        uint32_t bits[STREAM_LIMIT];
    } vertices[CLUSTER_VERTICES];
    uint32_t sources[CLUSTER_VERTICES]; /* all 0 unless the mesh is deformable */
};

static union vertex read_corner(const struct cluster_source *source, size_t corner)
{
    const struct mesh_arrays *arrays = source->arrays;
    size_t index = corner_vertex(arrays, corner);
    union vertex vertex = {0};
    for (int k = 0; k < 3; k++) {
        vertex.values[STREAM_POSITION + k] = arrays->positions[3 * index + k] - source->mesh->origin[k];
        vertex.values[STREAM_NORMAL + k] =
            arrays->normals ? arrays->normals[3 * index + k] : (float)source->corner_normals[3 * corner + k];
    }
    if (arrays->colors)
        memcpy(&vertex.values[STREAM_COLOR], &arrays->colors[4 * index], 4 * sizeof(float));
    if (arrays->uvs)
        memcpy(&vertex.values[source->mesh->stream_count - 2], &arrays->uvs[2 * index], 2 * sizeof(float));
    return vertex;
}

static uint16_t add_vertex(struct vertex_set *set, const union vertex *vertex, uint32_t source)
{
    uint32_t hash = source;
    for (int k = 0; k < STREAM_COLOR; k++)
        hash = (hash ^ hash >> 15 ^ vertex->bits[k]) * HASH_FACTOR;
    uint32_t slot = hash >> (32 - SLOT_BITS);
    for (; set->slots[slot]; slot = (slot + 1) % SLOT_COUNT)
        if (memcmp(set->vertices[set->slots[slot] - 1].bits, vertex->bits, sizeof vertex->bits) == 0 &&
            set->sources[set->slots[slot] - 1] == source)
            return set->slots[slot] - 1;
    set->sources[set->count] = source;
    set->vertices[set->count++] = *vertex;
    set->slots[slot] = (uint16_t)set->count;
    return set->slots[slot] - 1;
}

static bool same_normal(const struct cluster_source *source, size_t a, size_t b)
{
    const int16_t *normals = source->corner_normals;
    return source->arrays->normals || memcmp(&normals[3 * a], &normals[3 * b], 3 * sizeof *normals) == 0;
}

/* Gives each corner its vertex's number. Most repeat an index, and those need no look at the values. */
static void number_corners(struct vertex_set *set, const struct cluster_source *source,
                           const uint32_t *triangles, int count, uint16_t *numbers)
{
    const struct mesh_arrays *arrays = source->arrays;
    uint32_t indices[CLUSTER_VERTICES] = {0};
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            size_t index = corner_vertex(arrays, 3 * (size_t)triangles[i] + k);
            indices[3 * i + k] = (uint32_t)index;
            __builtin_prefetch(&arrays->positions[3 * index]);
            if (arrays->normals)
                __builtin_prefetch(&arrays->normals[3 * index]);
        }

    uint16_t latest[SLOT_COUNT] = {0}; /* by the hash of an index, a place in `indices` plus one */
    uint16_t found[CLUSTER_VERTICES];
    for (int i = 0; i < 3 * count; i++) {
        uint16_t *slot = &latest[indices[i] * HASH_FACTOR >> (32 - SLOT_BITS)];
        size_t corner = 3 * (size_t)triangles[i / 3] + i % 3;
        int twin = *slot - 1;
        if (twin >= 0 && indices[twin] == indices[i] &&
            same_normal(source, corner, 3 * (size_t)triangles[twin / 3] + twin % 3)) {
            found[i] = found[twin];
        } else {
            union vertex vertex = read_corner(source, corner);
            found[i] = add_vertex(set, &vertex, arrays->deformable ? indices[i] : 0);
            *slot = (uint16_t)(i + 1);
        }
        numbers[i % 3 * cluster_pad(count) + i / 3] = found[i];
    }
}

struct bounds bounds_between(const float low[3], const float high[3])
{
    struct bounds bounds;
    for (int k = 0; k < 3; k++) {
        bounds.centre[k] = low[k] / 2 + high[k] / 2;
        bounds.half[k] = fmaxf(high[k] - bounds.centre[k], bounds.centre[k] - low[k]);
    }
    return bounds;
}

static void find_bounds(struct cluster *cluster)
{
    float low[3], high[3];
    for (int k = 0; k < 3; k++) {
        const float *values = cluster_stream(cluster, STREAM_POSITION + k);
        float least = values[0], most = values[0];
        for (int i = 1; i < cluster->vertex_count; i++) {
            least = values[i] < least ? values[i] : least;
            most = values[i] > most ? values[i] : most;
        }
        low[k] = least;
        high[k] = most;
    }
    cluster->bounds = bounds_between(low, high);
}

static void find_cone(struct cluster *cluster)
{
    struct vector normals[CLUSTER_TRIANGLES], sum = {0};
    int count = cluster->triangle_count;
    for (int i = 0; i < count; i++) {
        struct vector corners[3];
        cluster_triangle(cluster, i, corners);
        normals[i] = vector_face_normal(corners);
        sum = vector_add(sum, normals[i]);
    }
    struct vector axis = vector_unit(sum);
    double least = 1;
    for (int i = 0; i < count; i++) {
        double cosine = vector_dot(normals[i], axis);
        if (cosine < least && vector_span(normals[i]) > 0)
            least = cosine;
    }
    vector_to_floats(axis, cluster->axis);
    cluster->spread = least > 0 ? (float)sqrt(1 - least * least) : 1;
}

int cluster_init(struct cluster *cluster, const struct cluster_source *source, const uint32_t *triangles,
                 int count, struct budget *budget)
{
    struct vertex_set set;
    set.count = 0;
    memset(set.slots, 0, sizeof set.slots);
    uint16_t corners[3 * CLUSTER_TRIANGLES] = {0};
    bool deformable = source->arrays->deformable;
    size_t padded = cluster_pad(count);
    number_corners(&set, source, triangles, count, corners);
    for (int i = 0; i < set.count; i++) {
        float *normal = &set.vertices[i].values[STREAM_NORMAL];
        vector_to_floats(vector_unit(vector_of_floats(normal)), normal);
    }

    int vertex_count = cluster_pad(set.count), stream_count = source->mesh->stream_count;
    size_t floats = (size_t)stream_count * vertex_count, corner_bytes = 3 * padded * sizeof *corners;
    size_t source_bytes = deformable ? vertex_count * sizeof *set.sources : 0;
    float *streams = budget_alloc(budget, floats * sizeof *streams + corner_bytes + source_bytes);
    if (!streams)
        return -ENOMEM;
    for (int stream = 0; stream < stream_count; stream++)
        for (int i = 0; i < vertex_count; i++)
            streams[stream * vertex_count + i] = set.vertices[i < set.count ? i : 0].values[stream];
    *cluster = (struct cluster){.vertex_count = (uint16_t)vertex_count,
                                .triangle_count = (uint16_t)count,
                                .streams = streams,
                                .corners = memcpy(streams + floats, corners, corner_bytes)};
    if (deformable)
        cluster->sources = (uint32_t *)(cluster->corners + 3 * padded);
    for (int i = 0; deformable && i < vertex_count; i++)
        cluster->sources[i] = set.sources[i < set.count ? i : 0];
    find_bounds(cluster);
    find_cone(cluster);
    return 0;
}
