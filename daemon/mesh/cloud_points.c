#include "mesh/cloud_points.h"

#include <errno.h>
#include <string.h>

/* Cells along a node's longest side. A node then shows about 30 pixels wide, so few straddle two bins. */
#define GRID 16
#define DOUBLE_SLOT_BITS 11

static uint32_t round_up_to(float value, float most)
{
    return (uint32_t)((value > 0 ? value < most ? value : most : 0) + 0.5F);
}

/* A normal serves both sides, so only the upper half of the octahedron is needed, turned to fill a square. */
static uint32_t pack_normal(const float normal[3])
{
    float span = fabsf(normal[0]) + fabsf(normal[1]) + fabsf(normal[2]);
    float scale = span > 1e-30F ? copysignf(CLOUD_NORMAL_STEPS / span, normal[2]) : 0;
    return round_up_to((normal[0] + normal[1]) * scale + CLOUD_NORMAL_STEPS, 255) |
           round_up_to((normal[0] - normal[1]) * scale + CLOUD_NORMAL_STEPS, 255) << 8;
}

int cloud_pack(struct cloud_node *node, const struct cloud_point *points, int count, struct budget *budget)
{
    node->groups = budget_zalloc(budget, (count + CLOUD_GROUP - 1) / CLOUD_GROUP, sizeof *node->groups);
    if (!node->groups)
        return -ENOMEM;
    node->count = (uint16_t)count;
    float scales[3];
    for (int k = 0; k < 3; k++)
        scales[k] = node->size[k] > 0 ? fminf(cloud_node_side(node) / node->size[k], 1e20F) * CLOUD_STEPS : 0;
    for (int i = 0; i < count; i++) {
        const struct cloud_point *point = &points[i];
        struct cloud_group *group = &node->groups[i / CLOUD_GROUP];
        uint32_t steps[3], color = 0;
        for (int k = 0; k < 3; k++)
            steps[k] = round_up_to(point->at[k] * scales[k], CLOUD_STEPS);
        for (int k = 0; k < 4; k++)
            color = color << 8 | round_up_to(point->color[(k + 3) % 4], 255);
        group->xy[i % CLOUD_GROUP] = steps[0] | steps[1] << 16;
        group->z_normal[i % CLOUD_GROUP] = steps[2] | pack_normal(point->normal) << 16;
        group->colors[i % CLOUD_GROUP] = color;
    }
    return 0;
}

uint32_t cloud_unpack(const struct cloud_node *node, int index, double position[3], float normal[3])
{
    const struct cloud_group *group = &node->groups[index / CLOUD_GROUP];
    const uint32_t xy = group->xy[index % CLOUD_GROUP], rest = group->z_normal[index % CLOUD_GROUP];
    const uint32_t steps[3] = {xy & 0xffff, xy >> 16, rest & 0xffff};
    for (int k = 0; k < 3; k++)
        position[k] = node->low[k] + steps[k] * (1.0 / CLOUD_STEPS) * node->size[k];
    const float sum = (float)(rest >> 16 & 255) - CLOUD_NORMAL_STEPS,
                difference = (float)(rest >> 24) - CLOUD_NORMAL_STEPS;
    normal[0] = sum + difference;
    normal[1] = sum - difference;
    normal[2] = 2 * CLOUD_NORMAL_STEPS - fabsf(normal[0]) - fabsf(normal[1]);
    return group->colors[index % CLOUD_GROUP];
}

int cloud_drop_doubles(struct cloud_point *points, int count, int *lost)
{
    const size_t mask = (1 << DOUBLE_SLOT_BITS) - 1;
    uint16_t slots[1 << DOUBLE_SLOT_BITS] = {0}; /* a point's number plus one */
    uint64_t keys[CLOUD_LEAF_POINTS];
    int kept = 0;
    *lost = 0;
    for (int i = 0; i < count; i++) {
        uint64_t key = 0;
        for (int k = 0; k < 3; k++)
            key = key << 16 | round_up_to(points[i].at[k] * (1 << 12), 1 << 12);
        size_t slot = key * 0x9e3779b97f4a7c15 >> (64 - DOUBLE_SLOT_BITS);
        while (slots[slot] && keys[slots[slot] - 1] != key)
            slot = (slot + 1) & mask;
        if (slots[slot]) {
            const float *first = points[slots[slot] - 1].at, *at = points[i].at;
            *lost += first[0] != at[0] || first[1] != at[1] || first[2] != at[2];
            continue;
        }
        keys[kept] = key;
        points[kept++] = points[i];
        slots[slot] = (uint16_t)kept;
    }
    return kept;
}

static void add_point(struct cloud_point *sum, const float at[3], const float normal[3], uint32_t color)
{
    const float side = sum->normal[0] * normal[0] + sum->normal[1] * normal[1] + sum->normal[2] * normal[2];
    for (int k = 0; k < 3; k++) {
        sum->at[k] += at[k];
        sum->normal[k] += copysignf(1, side) * normal[k];
        sum->color[k] += (float)(color >> (16 - 8 * k) & 255);
    }
    sum->color[3] += (float)(color >> 24);
}

struct cloud_point *cloud_thin(struct cloud_node *node, int *count, struct budget *budget)
{
    enum { CELLS = GRID * GRID * GRID };
    int most = 0;
    for (int i = 0; i < node->child_count; i++)
        most += node->children[i].count;
    struct cloud_point *sums = budget_alloc_array(budget, min_int(most, CELLS), sizeof *sums);
    if (!sums)
        return NULL;
    uint16_t slots[CELLS] = {0}, weights[CELLS] = {0};
    const double per_side = 1 / (double)cloud_node_side(node);
    int used = 0;
    for (const struct cloud_node *child = node->children; child < node->children + node->child_count; child++)
        for (int i = 0; i < child->count; i++) {
            double position[3];
            float at[3], normal[3];
            const uint32_t color = cloud_unpack(child, i, position, normal);
            int cell = 0;
            for (int k = 0; k < 3; k++) {
                at[k] = (float)((position[k] - node->low[k]) * per_side);
                cell = cell * GRID + clamp_int((int)(at[k] * GRID), 0, GRID - 1);
            }
            if (!slots[cell]) {
                sums[used++] = (struct cloud_point){0};
                slots[cell] = (uint16_t)used;
            }
            add_point(&sums[slots[cell] - 1], at, normal, color);
            weights[slots[cell] - 1]++;
        }
    for (int i = 0; i < used; i++) {
        const float share = 1 / (float)weights[i];
        for (int k = 0; k < 3; k++)
            sums[i].at[k] *= share;
        for (int k = 0; k < 4; k++)
            sums[i].color[k] *= share;
    }
    node->cell = cloud_node_side(node) / GRID;
    *count = used;
    return sums;
}
