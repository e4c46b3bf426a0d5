#include "ray/pairs.h"

#include <string.h>

#define SLOT_BITS 10
#define HASH_FACTOR 0x9e3779b1
/* A pair's box may have this much of the area of its triangles' boxes together. */
#define LOOSEST 1.25

/* Vertices are matched by position, since those of a crease or a seam differ in other ways. */
struct matching {
    struct vector corners[CLUSTER_TRIANGLES][3];
    uint32_t hashes[CLUSTER_TRIANGLES][3];
    uint8_t widest[CLUSTER_TRIANGLES]; /* the corner opposite the longest edge */
    bool taken[CLUSTER_TRIANGLES];
    uint16_t slots[1 << SLOT_BITS]; /* by its edge, an apex within the cluster plus one */
};

static struct vector corner_of(const struct matching *matching, uint32_t apex, int steps)
{
    return matching->corners[apex / 4][apex_corner(apex, steps)];
}

static bool same(struct vector a, struct vector b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Of the edge between two corners of a triangle, given as steps from its apex. */
static inline uint16_t *find_slot(struct matching *matching, uint32_t apex, int from, int to)
{
    const uint32_t *hashes = matching->hashes[apex / 4];
    uint32_t hash = (3 * hashes[apex_corner(apex, from)] + hashes[apex_corner(apex, to)]) * HASH_FACTOR;
    for (uint32_t i = hash >> (32 - SLOT_BITS);; i = (i + 1) % (1 << SLOT_BITS)) {
        uint16_t *slot = &matching->slots[i];
        if (!*slot || (same(corner_of(matching, *slot - 1, 1), corner_of(matching, apex, from)) &&
                       same(corner_of(matching, *slot - 1, 2), corner_of(matching, apex, to))))
            return slot;
    }
}

static inline double spread(double a, double b, double c, double d)
{
    double low = a < b ? a : b, high = a > b ? a : b, other_low = c < d ? c : d, other_high = c > d ? c : d;
    return (high > other_high ? high : other_high) - (low < other_low ? low : other_low);
}

static double area_around(const struct vector v[3], struct vector more)
{
    double x = spread(v[0].x, v[1].x, v[2].x, more.x), y = spread(v[0].y, v[1].y, v[2].y, more.y);
    return x * y + (x + y) * spread(v[0].z, v[1].z, v[2].z, more.z);
}

static bool is_snug(const struct matching *matching, uint32_t apex, uint32_t other)
{
    const struct vector *a = matching->corners[apex / 4], *b = matching->corners[other / 4];
    return area_around(a, b[other % 4]) <= LOOSEST * (area_around(a, a[0]) + area_around(b, b[0]));
}

static void enter(struct matching *matching, const struct cluster *cluster, int triangle, float *reach)
{
    struct vector *corners = matching->corners[triangle];
    cluster_triangle(cluster, triangle, corners);
    matching->taken[triangle] =
        !isfinite(vector_span(corners[0]) + vector_span(corners[1]) + vector_span(corners[2]));
    if (matching->taken[triangle])
        return;
    double lengths[3];
    for (int k = 0; k < 3; k++) {
        struct vector edge = vector_sub(corners[(k + 1) % 3], corners[(k + 2) % 3]);
        lengths[k] = vector_dot(edge, edge);
        float values[3];
        vector_to_floats(corners[k], values);
        uint32_t hash = 0;
        for (int axis = 0; axis < 3; axis++) {
            uint32_t bits;
            memcpy(&bits, &values[axis], sizeof bits);
            hash = (hash ^ bits ^ bits >> 16) * HASH_FACTOR;
            *reach = fabsf(values[axis]) > *reach ? fabsf(values[axis]) : *reach;
        }
        matching->hashes[triangle][k] = hash ^ hash >> 15;
    }
    int widest = lengths[1] > lengths[0];
    matching->widest[triangle] = (uint8_t)(lengths[2] > lengths[widest] ? 2 : widest);
    for (int apex = 4 * triangle; apex < 4 * triangle + 3; apex++)
        *find_slot(matching, apex, 1, 2) = (uint16_t)(apex + 1);
}

/* The free neighbour across the edge, or the apex itself. If `strict`, the edge must be its longest. */
static uint32_t find_mate(struct matching *matching, uint32_t apex, bool strict)
{
    uint32_t slot = *find_slot(matching, apex, 2, 1), mate = slot - 1;
    if (!slot || mate / 4 == apex / 4 || matching->taken[mate / 4])
        return apex;
    return (strict ? matching->widest[mate / 4] == mate % 4 : is_snug(matching, apex, mate)) ? mate : apex;
}

int pairs_find(const struct mesh *mesh, size_t cluster, struct pair pairs[CLUSTER_TRIANGLES], float *reach)
{
    struct matching matching;
    memset(matching.slots, 0, sizeof matching.slots);
    const uint32_t triangles = mesh->clusters[cluster].triangle_count;
    const uint32_t base = (uint32_t)cluster * 4 * CLUSTER_TRIANGLES;
    for (uint32_t i = 0; i < triangles; i++)
        enter(&matching, &mesh->clusters[cluster], (int)i, reach);
    /* The halves of quadrilaterals find each other first, and the rest take what is left. */
    int count = 0;
    for (int strict = 1; strict >= 0; strict--) {
        for (uint32_t i = 0; i < triangles; i++) {
            if (matching.taken[i])
                continue;
            uint32_t apex = 0, mate = 0;
            for (int steps = 0; steps < (strict ? 1 : 3) && mate == apex; steps++) {
                apex = 4 * i + apex_corner(matching.widest[i], steps);
                mate = find_mate(&matching, apex, strict);
            }
            if (strict && mate == apex)
                continue;
            matching.taken[i] = matching.taken[mate / 4] = true;
            pairs[count++] = (struct pair){base + apex, base + mate};
        }
    }
    return count;
}
