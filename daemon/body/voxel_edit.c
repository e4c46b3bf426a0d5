/* Shapes go down the tree in batches, so that a node is made once for all of a batch that touch it. */
#include "body/voxel_edit.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "body/voxel_memo.h"

enum {
    BATCH_STROKES = 16384,
    /* A box with a longer side goes by itself, which lets the nodes along its faces be shared. */
    LONGEST_BATCHED = 512,
    /* Effort is counted in tests of a stroke against a cube. */
    NODE_EFFORT = 512,
    YIELD_EFFORT = 32768,
};

struct stroke {
    int low[3], high[3]; /* both within it */
    int reach;           /* the squared radius of a ball in that box, or -1 */
    uint32_t color;
};

struct editor {
    struct voxel_cube *root;
    struct budget *budget;
    struct work *work;
    struct stroke *strokes;
    size_t count, capacity, effort;
    uint16_t *lists; /* for each height, room for `capacity` numbers of strokes */
    struct voxel_memo memo;
};

enum overlap { MISSES, TOUCHES, COVERS };

static int spend(struct editor *editor, size_t effort)
{
    editor->effort += effort;
    if (editor->effort < YIELD_EFFORT)
        return 0;
    editor->effort = 0;
    return work_yield(editor->work);
}

static int middle(const struct stroke *stroke, int axis)
{
    return (stroke->low[axis] + stroke->high[axis]) / 2;
}

static enum overlap overlap(const struct stroke *stroke, const int corner[3], int size)
{
    bool covers = true;
    for (int k = 0; k < 3; k++) {
        if (stroke->high[k] < corner[k] || stroke->low[k] >= corner[k] + size)
            return MISSES;
        covers &= stroke->low[k] <= corner[k] && stroke->high[k] >= corner[k] + size - 1;
    }
    if (stroke->reach < 0)
        return covers ? COVERS : TOUCHES;
    int64_t nearest = 0, furthest = 0;
    for (int k = 0; k < 3; k++) {
        const int low = corner[k] - middle(stroke, k), high = low + size - 1;
        const int64_t near = clamp_int(0, low, high), far = max_int(-low, high);
        nearest += near * near;
        furthest += far * far;
    }
    return nearest > stroke->reach ? MISSES : furthest <= stroke->reach ? COVERS : TOUCHES;
}

/* The part of a stroke's box that is in a cube, from the cube's corner. */
static void clip(const struct stroke *stroke, const int corner[3], int size, int low[3], int high[3])
{
    for (int k = 0; k < 3; k++) {
        low[k] = max_int(stroke->low[k] - corner[k], 0);
        high[k] = min_int(stroke->high[k] - corner[k], size - 1);
    }
}

static int paint(const struct stroke *stroke, const int corner[3], uint32_t voxels[BRICK_VOXELS])
{
    int low[3], high[3], rows = 0;
    clip(stroke, corner, BRICK_SIDE, low, high);
    for (int y = low[1]; y <= high[1]; y++)
        for (int z = low[2]; z <= high[2]; z++, rows++)
            for (int x = low[0]; x <= high[0]; x++)
                if (stroke->reach < 0 ||
                    overlap(stroke, (int[3]){corner[0] + x, corner[1] + y, corner[2] + z}, 1) == COVERS)
                    voxels[brick_index(x, y, z)] = stroke->color;
    return rows;
}

/* A cube, and the strokes that touch it without covering it. */
struct site {
    struct voxel_cube cube;
    int height, corner[3];
    uint16_t *list;
    size_t count;
};

static int edit_brick(struct editor *editor, const struct site *site, struct voxel_cube *result)
{
    uint32_t voxels[BRICK_VOXELS];
    voxel_unpack(site->cube, voxels);
    int error = 0;
    for (size_t i = 0; i < site->count && !error; i++)
        error = spend(editor, paint(&editor->strokes[site->list[i]], site->corner, voxels));
    return error ? error : voxel_pack(voxels, site->cube, editor->budget, result);
}

static struct site child_site(const struct editor *editor, const struct site *parent, int index)
{
    struct site site = {.cube = voxel_child(parent->cube, index),
                        .height = parent->height - 1,
                        .list = parent->list + editor->capacity};
    const int size = voxel_side(site.height);
    voxel_child_corner(parent->corner, size, index, site.corner);
    for (size_t i = 0; i < parent->count; i++) {
        const struct stroke *stroke = &editor->strokes[parent->list[i]];
        const enum overlap how = overlap(stroke, site.corner, size);
        if (how == COVERS) {
            site.cube = (struct voxel_cube){.color = stroke->color};
            site.count = 0;
        } else if (how == TOUCHES && (site.count || site.cube.node || site.cube.color != stroke->color)) {
            site.list[site.count++] = parent->list[i];
        }
    }
    return site;
}

/* All that the result depends on, if a lone box crosses the cube and so may cross its neighbours alike. */
static bool may_recur(const struct editor *editor, const struct site *site, struct voxel_memo_key *key)
{
    if (editor->count > 1 || editor->strokes->reach >= 0)
        return false;
    const int size = voxel_side(site->height);
    int low[3], high[3];
    clip(editor->strokes, site->corner, size, low, high);
    *key = (struct voxel_memo_key){{(uintptr_t)site->cube.node, site->cube.color, site->height}};
    bool crosses = false;
    for (int k = 0; k < 3; k++) {
        key->words[2] = key->words[2] << 16 | low[k];
        key->words[3] = key->words[3] << 16 | high[k];
        crosses |= high[k] - low[k] == size - 1;
    }
    return crosses;
}

/* The caller unrefs the result, which it has zeroed, in any case.
 * NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed */
static int edit_site(struct editor *editor, const struct site *site, struct voxel_cube *result)
{
    if (!site->count) {
        *result = voxel_ref(site->cube);
        return 0;
    }
    struct voxel_memo_key key;
    const bool recurs = may_recur(editor, site, &key);
    if (recurs && voxel_memo_get(&editor->memo, &key, result))
        return 0;

    int error = spend(editor, NODE_EFFORT);
    if (!error && site->height == 0) {
        error = edit_brick(editor, site, result);
    } else if (!error) {
        struct voxel_cube children[8] = {0};
        for (int i = 0; i < 8 && !error; i++) {
            const struct site child = child_site(editor, site, i);
            if (!(error = spend(editor, site->count)))
                error = edit_site(editor, &child, &children[i]);
        }
        if (!error)
            error = voxel_join(children, site->height, site->cube, editor->budget, result);
        for (int i = 0; i < 8; i++)
            voxel_unref(children[i]);
    }
    return !error && recurs ? voxel_memo_put(&editor->memo, &key, *result, editor->budget) : error;
}

static int flush(struct editor *editor)
{
    const struct site site = {*editor->root, VOXEL_ROOT_HEIGHT, {0}, editor->lists, editor->count};
    for (size_t i = 0; i < editor->count; i++)
        site.list[i] = (uint16_t)i;
    struct voxel_cube result = {0};
    const int error = edit_site(editor, &site, &result);
    voxel_memo_finish(&editor->memo);
    editor->count = 0;
    voxel_unref(error ? result : *editor->root);
    if (!error)
        *editor->root = result;
    return error;
}

static int add(struct editor *editor, const struct stroke *stroke)
{
    bool alone = false;
    for (int k = 0; k < 3; k++)
        alone |= stroke->high[k] - stroke->low[k] >= LONGEST_BATCHED;
    const int error = alone ? flush(editor) : 0;
    if (error)
        return error;
    editor->strokes[editor->count++] = *stroke;
    return alone || editor->count == editor->capacity ? flush(editor) : 0;
}

uint32_t voxel_color(const float rgb[3])
{
    uint32_t color = 0;
    for (int k = 0; k < 3; k++)
        color = color << 8 | (uint32_t)lrintf(rgb[k] * 255);
    return color | VOXEL_SOLID;
}

static uint32_t listed_color(const struct voxel_edit *edit, size_t index)
{
    return edit->colors ? voxel_color((const float *)edit->colors->values + 3 * index) : edit->color;
}

static struct stroke stroke_of(const struct voxel_edit *edit, size_t index)
{
    const float *numbers = (const float *)edit->shapes->values + edit->shape * index;
    const double radius = edit->shape == VOXEL_BALL ? numbers[3] : 0;
    struct stroke stroke = {.reach = edit->shape == VOXEL_BALL ? (int)(radius * radius) : -1};
    for (int k = 0; k < 3; k++) {
        const int a = (int)floorf(numbers[k]), b = edit->shape == VOXEL_BOX ? (int)floorf(numbers[3 + k]) : a;
        stroke.low[k] = VOXEL_BIAS + min_int(a, b) - (int)radius;
        stroke.high[k] = VOXEL_BIAS + max_int(a, b) + (int)radius;
    }
    return stroke;
}

/* A run is the rest of a row, some rows, some layers, some more rows and the start of a row. */
static int add_run(struct editor *editor, const struct stroke *box, int64_t start, int64_t end,
                   uint32_t color)
{
    const int64_t width = box->high[0] - box->low[0] + 1, depth = box->high[2] - box->low[2] + 1;
    int error = 0;
    while (start < end && !error) {
        const int64_t at[3] = {start % width, start / width / depth, start / width % depth},
                      left = end - start;
        int64_t size[3] = {left < width - at[0] ? left : width - at[0], 1, 1};
        if (size[0] == width)
            size[2] = left / width < depth - at[2] ? left / width : depth - at[2];
        if (size[0] == width && size[2] == depth)
            size[1] = left / width / depth;
        struct stroke part = {.reach = -1, .color = color};
        for (int k = 0; k < 3; k++) {
            part.low[k] = box->low[k] + (int)at[k];
            part.high[k] = part.low[k] + (int)size[k] - 1;
        }
        start += size[0] * size[1] * size[2];
        error = add(editor, &part);
    }
    return error ? error : spend(editor, 1);
}

static int add_runs(struct editor *editor, const struct voxel_edit *edit)
{
    const struct stroke box = stroke_of(edit, 0);
    const float *runs = edit->runs->values;
    int64_t start = 0;
    int error = 0;
    for (size_t i = 0; i < edit->runs->count && !error; i += 2) {
        const int64_t end = start + (int64_t)runs[i];
        const size_t entry = (size_t)runs[i + 1];
        error = add_run(editor, &box, start, end, entry ? listed_color(edit, entry - 1) : 0);
        start = end;
    }
    return error;
}

int voxel_edit_apply(const struct voxel_edit *edit, struct voxel_cube *root, struct budget *budget,
                     struct work *work)
{
    if (!edit->shapes)
        return 0;
    const size_t shapes = edit->shapes->count / edit->shape, most = edit->runs ? edit->runs->count : shapes;
    const size_t capacity = most < BATCH_STROKES ? most : BATCH_STROKES;
    struct editor editor = {
        .root = root,
        .budget = budget,
        .work = work,
        .capacity = capacity,
        .strokes = budget_alloc_array(budget, capacity, sizeof *editor.strokes),
        .lists = budget_alloc_array(budget, capacity * (VOXEL_ROOT_HEIGHT + 1), sizeof *editor.lists),
    };
    int error = !editor.strokes || !editor.lists ? -ENOMEM : edit->runs ? add_runs(&editor, edit) : 0;
    for (size_t i = 0; !edit->runs && i < shapes && !error; i++) {
        struct stroke stroke = stroke_of(edit, i);
        stroke.color = listed_color(edit, i);
        error = add(&editor, &stroke);
    }
    if (!error)
        error = flush(&editor);
    budget_free(editor.strokes);
    budget_free(editor.lists);
    return error;
}
