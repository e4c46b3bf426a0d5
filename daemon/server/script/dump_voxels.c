/* A tree of voxels, as boxes of one colour and the runs of its other bricks. */
#include "body/voxel_tree.h"
#include "server/script/dump_parts.h"

enum { BOXES_PER_LINE = 256 };

struct carving {
    struct script *script;
    const char *node;
    size_t box_count; /* not yet written */
    float boxes[6 * BOXES_PER_LINE], colors[3 * BOXES_PER_LINE];
};

static void set_color(float rgb[3], uint32_t color)
{
    for (int k = 0; k < 3; k++)
        rgb[k] = (float)(color >> (16 - 8 * k) & 255) / 255;
}

static void set_box(float box[6], const int corner[3], const struct voxel_summary *summary)
{
    for (int k = 0; k < 3; k++) {
        box[k] = (float)(corner[k] + summary->low[k] - VOXEL_BIAS);
        box[3 + k] = (float)(corner[k] + summary->high[k] - 1 - VOXEL_BIAS);
    }
}

static void write_boxes(struct carving *carving)
{
    if (carving->box_count)
        SCRIPT_SAY(carving->script, VERB_VOXELS,
                   .voxels = {carving->node, .box = {carving->boxes, 6 * carving->box_count},
                              .colors = {carving->colors, 3 * carving->box_count}});
    carving->box_count = 0;
}

struct brick_runs {
    uint32_t palette[BRICK_VOXELS];
    float colors[3 * BRICK_VOXELS], runs[2 * BRICK_VOXELS];
    size_t color_count, number_count;
};

static void add_voxel(struct brick_runs *brick, uint32_t color)
{
    size_t entry = 0;
    while (color && entry < brick->color_count && brick->palette[entry] != color)
        entry++;
    if (color && entry == brick->color_count) {
        brick->palette[brick->color_count++] = color;
        set_color(brick->colors + 3 * entry, color);
    }
    const float number = color ? (float)entry + 1 : 0;
    if (!brick->number_count || brick->runs[brick->number_count - 1] != number) {
        brick->runs[brick->number_count++] = 0;
        brick->runs[brick->number_count++] = number;
    }
    brick->runs[brick->number_count - 2]++;
}

static void write_brick(struct carving *carving, struct voxel_cube cube, const int corner[3])
{
    const struct voxel_summary *summary = &cube.node->summary;
    uint32_t voxels[BRICK_VOXELS];
    voxel_unpack(cube, voxels);
    struct brick_runs brick = {0};
    for (int y = summary->low[1]; y < summary->high[1]; y++)
        for (int z = summary->low[2]; z < summary->high[2]; z++)
            for (int x = summary->low[0]; x < summary->high[0]; x++)
                add_voxel(&brick, voxels[brick_index(x, y, z)]);
    float box[6];
    set_box(box, corner, summary);
    SCRIPT_SAY(carving->script, VERB_VOXELS,
               .voxels = {carving->node, .box = {box, 6}, .colors = {brick.colors, 3 * brick.color_count},
                          .runs = {brick.runs, brick.number_count}});
}

static bool is_box(const struct voxel_summary *summary)
{
    uint64_t volume = 1;
    for (int k = 0; k < 3; k++)
        volume *= (uint64_t)(summary->high[k] - summary->low[k]);
    return summary->only_color && summary->count == volume;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed
static void write_cube(struct carving *carving, struct voxel_cube cube, int height, const int corner[3])
{
    if (voxel_is_empty(cube) || carving->script->error)
        return;
    struct voxel_summary room;
    const struct voxel_summary *summary = voxel_summary(cube, height, &room);
    if (!cube.node || is_box(summary)) {
        set_box(carving->boxes + 6 * carving->box_count, corner, summary);
        set_color(carving->colors + 3 * carving->box_count, summary->only_color);
        if (++carving->box_count == BOXES_PER_LINE)
            write_boxes(carving);
    } else if (!height) {
        write_brick(carving, cube, corner);
    } else {
        for (int i = 0; i < 8; i++) {
            int inner[3];
            voxel_child_corner(corner, voxel_side(height - 1), i, inner);
            write_cube(carving, voxel_child(cube, i), height - 1, inner);
        }
    }
}

/* The tree shares what repeats, and so may unfold to far more than it holds. Hence the limit. */
void dump_voxels(struct script *script, const char *node, struct voxel_cube root)
{
    struct carving carving = {script, node};
    work_limit(script->work, LIMIT_BATCH_SECONDS * NS_PER_S);
    write_cube(&carving, root, VOXEL_ROOT_HEIGHT, (int[3]){0});
    write_boxes(&carving);
    work_limit(script->work, 0);
}
