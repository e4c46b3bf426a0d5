#include "mesh/wires.h"

#include <errno.h>
#include <string.h>

#include "base/zeroing.h"
#include "mesh/slices.h"
#include "mesh/weld.h"

/* Positions are compared on a grid this fine across the mesh, which closes seams left by rounding. */
#define WELD_STEPS 0x1p20
/* Two wings with a greater cosine belong to one face that is there twice, as for its two sides. */
#define SAME_WING 0.999999

/* One thread's state while it finds a mesh's edges. */
struct search {
    const struct mesh *mesh;
    struct wires *wires;
    uint32_t *welded; /* for each vertex of each cluster in turn, its number among the wires' */
    uint32_t *slots;  /* a hash table of edges: a wire's number plus one */
    size_t slot_count, ends_capacity, hinges_capacity;
    uint64_t seed;
};

void wires_destroy(struct wires *wires)
{
    if (!wires)
        return;
    budget_free(wires->positions);
    budget_free(wires->colors);
    budget_free(wires->ends);
    budget_free(wires->hinges);
    budget_free(wires);
}

uint32_t wire_color(const float rgba[4])
{
    uint32_t color = 0;
    for (int k = 0; k < 4; k++)
        color = color << 8 | (uint32_t)lrintf(fminf(fmaxf(rgba[(k + 3) % 4], 0), 1) * 255);
    return color;
}

int wires_copy(struct mesh *mesh, const struct mesh_arrays *arrays, struct work *work)
{
    struct wires *wires = budget_zalloc(mesh->budget, 1, sizeof *wires);
    if (!wires)
        return -ENOMEM;
    mesh->wires = wires;
    if (!arrays->triangle_count)
        return 0;
    wires->count = arrays->triangle_count;
    wires->vertex_count = arrays->vertex_count;
    wires->end_count = arrays->topology == TOPOLOGY_POINTS ? 1 : 2;
    size_t index_count = arrays->indices ? wires->count * wires->end_count : 0;
    wires->positions = budget_alloc_array(mesh->budget, wires->vertex_count, 3 * sizeof(float));
    if (arrays->colors)
        wires->colors = budget_alloc_array(mesh->budget, wires->vertex_count, sizeof *wires->colors);
    if (index_count)
        wires->ends = budget_alloc_array(mesh->budget, index_count, sizeof *wires->ends);
    if (!wires->positions || (arrays->colors && !wires->colors) || (index_count && !wires->ends))
        return -ENOMEM;

    int error = 0;
    for (size_t i = 0; i < wires->vertex_count && !error; i++) {
        for (int k = 0; k < 3; k++)
            wires->positions[3 * i + k] = arrays->positions[3 * i + k] - mesh->origin[k];
        if (arrays->colors)
            wires->colors[i] = wire_color(&arrays->colors[4 * i]);
        error = slice_yield(work, i);
    }
    for (size_t i = 0; i < index_count && !error; i++) {
        wires->ends[i] = arrays->indices[i];
        error = slice_yield(work, i);
    }
    return error;
}

/* Gives the wires one vertex for each position, and turns `welded` into their numbers. */
static int number_vertices(struct search *search, struct work *work)
{
    struct wires *wires = search->wires;
    size_t at = 0, capacity = 0;
    int error = 0;
    for (size_t i = 0; i < search->mesh->cluster_count && !error; i++) {
        const struct cluster *cluster = &search->mesh->clusters[i];
        if (budget_reserve(search->mesh->budget, &wires->positions, &capacity,
                           wires->vertex_count + cluster->vertex_count, 3 * sizeof(float)))
            return -ENOMEM;
        for (int vertex = 0; vertex < cluster->vertex_count; vertex++, at++) {
            if (search->welded[at] != at) {
                search->welded[at] = search->welded[search->welded[at]];
                continue;
            }
            for (int k = 0; k < 3; k++)
                wires->positions[3 * wires->vertex_count + k] =
                    cluster_stream(cluster, STREAM_POSITION + k)[vertex];
            search->welded[at] = (uint32_t)wires->vertex_count++;
        }
        error = cluster_yield(work, i);
    }
    return error;
}

static int weld_clusters(struct search *search, struct work *work)
{
    /* A power of two, so that round coordinates are not halfway between two steps. */
    int exponent = 0;
    frexp(vector_span(vector_of_floats(search->mesh->bounds.half)), &exponent);
    int error = weld_mesh(search->mesh, ldexp(WELD_STEPS, -exponent), &search->welded, work);
    return error ? error : number_vertices(search, work);
}

static void add_wing(struct hinge *hinge, struct vector wing)
{
    struct vector first = vector_of_floats(hinge->wings[0]), second = vector_of_floats(hinge->wings[1]);
    struct vector unit = vector_unit(wing);
    double cosine = vector_dot(vector_unit(first), unit);
    if (cosine > SAME_WING || vector_dot(vector_unit(second), unit) > SAME_WING)
        return;
    if (vector_span(second) > 0) {
        hinge->bend = -1;
        return;
    }
    vector_to_floats(wing, hinge->wings[1]);
    hinge->bend = (float)-cosine;
}

static int add_edge(struct search *search, uint32_t low, uint32_t high, struct vector wing)
{
    struct wires *wires = search->wires;
    size_t slot = weld_edge_slot((uint64_t)low << 32 | high, search->seed, search->slot_count);
    for (; search->slots[slot]; slot = slot + 1 < search->slot_count ? slot + 1 : 0) {
        size_t wire = search->slots[slot] - 1;
        if (wires->ends[2 * wire] == low && wires->ends[2 * wire + 1] == high) {
            add_wing(&wires->hinges[wire], wing);
            return 0;
        }
    }
    struct budget *budget = search->mesh->budget;
    size_t wire = wires->count;
    if (budget_reserve(budget, &wires->ends, &search->ends_capacity, wire + 1, 2 * sizeof *wires->ends) ||
        budget_reserve(budget, &wires->hinges, &search->hinges_capacity, wire + 1, sizeof *wires->hinges))
        return -ENOMEM;
    wires->ends[2 * wire] = low;
    wires->ends[2 * wire + 1] = high;
    wires->hinges[wire] = (struct hinge){.bend = -1};
    vector_to_floats(wing, wires->hinges[wire].wings[0]);
    search->slots[slot] = (uint32_t)++wires->count;
    return 0;
}

static int add_triangle(struct search *search, const uint32_t vertices[3])
{
    struct vector corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = vector_of_floats(&search->wires->positions[3 * (size_t)vertices[k]]);
    if (vector_span(vector_face_normal(corners)) == 0)
        return 0;
    int error = 0;
    for (int k = 0; k < 3 && !error; k++) {
        uint32_t from = vertices[k], to = vertices[(k + 1) % 3];
        struct vector along = vector_unit(vector_sub(corners[(k + 1) % 3], corners[k]));
        struct vector out = vector_sub(corners[(k + 2) % 3], corners[k]);
        error = add_edge(search, from < to ? from : to, from < to ? to : from,
                         vector_sub(out, vector_scale(along, vector_dot(out, along))));
    }
    return error;
}

static int find_edges(struct search *search, struct work *work)
{
    const struct mesh *mesh = search->mesh;
    search->slot_count = 4 * mesh->cluster_count * CLUSTER_TRIANGLES;
    int error;
    search->slots = work_zalloc(work, mesh->budget, search->slot_count, sizeof *search->slots, &error);
    search->seed = weld_seed();
    const uint32_t *welded = search->welded;
    for (size_t i = 0; i < mesh->cluster_count && !error; i++) {
        const struct cluster *cluster = &mesh->clusters[i];
        for (int triangle = 0; triangle < cluster->triangle_count && !error; triangle++) {
            uint32_t vertices[3];
            for (int k = 0; k < 3; k++)
                vertices[k] = welded[cluster_corners(cluster, k)[triangle]];
            error = add_triangle(search, vertices);
        }
        welded += cluster->vertex_count;
        if (!error)
            error = cluster_yield(work, i);
    }
    return error;
}

int wires_prepare(const struct mesh *mesh, struct work *work)
{
    if (mesh->wires)
        return 0;
    struct search search = {.mesh = mesh, .wires = budget_zalloc(mesh->budget, 1, sizeof(struct wires))};
    if (!search.wires)
        return -ENOMEM;
    search.wires->end_count = 2;
    int error = mesh->cluster_count ? weld_clusters(&search, work) : 0;
    if (!error && mesh->cluster_count)
        error = find_edges(&search, work);
    budget_free(search.welded);
    budget_free(search.slots);
    /* A lock could be held by a parked thread. If two find the edges at once, the first to finish wins. */
    struct wires *none = NULL;
    if (error || !atomic_compare_exchange_strong(&((struct mesh *)mesh)->wires, &none, search.wires))
        wires_destroy(search.wires);
    return error;
}
