/* Chooses the chunks of a volume for a view: the further away, the larger their cells. */
#include <errno.h>

#include "body/voxel_mesh.h"
#include "body/voxels.h"
#include "mesh/cluster.h"
#include "mesh/frame.h"

enum {
    /* With more chunks in view, or out of it, those are all made coarser. */
    MOST_CHUNKS = 32768,
    /* After so many tries, even chunks around the eye are. */
    FINE_TRIES = 4,
    /* What is out of view shows only in shadows and mirrors. */
    UNSEEN_COARSENESS = 4,
    LAPS_PER_CELL = 8,
    MARGIN_PIXELS = 32, /* for the widest wireframe */
    STEPS_PER_YIELD = 1024,
};

struct choice {
    struct voxel_chunk chunk;
    struct mesh_key key;
};

struct chooser {
    struct showing *showing;
    const struct voxels *voxels;
    struct frame frame;
    struct placement placement;
    double focal; /* pixels for the longest edge of a voxel, in perspective at a depth of 1 */
    bool wants_unseen;
    int tries[2], counts[2]; /* out of view, and in it */

    struct choice *choices;
    size_t count, capacity, steps;
};

static void aim(struct chooser *chooser)
{
    const struct view *view = chooser->showing->view;
    frame_aim(&chooser->frame, view);
    frame_place_node(&chooser->frame, chooser->showing->instance, &chooser->placement);
    for (int k = 0; k < 3; k++)
        chooser->focal =
            fmax(chooser->focal, chooser->frame.focal * vector_length(chooser->placement.columns[k]));
    chooser->wants_unseen = view->shadows || view->tracing.method != METHOD_RASTER || view->exhaustive;
}

static struct scene_box box_around(const struct voxel_chunk *chunk, const struct voxel_summary *summary)
{
    struct scene_box box;
    for (int k = 0; k < 3; k++) {
        box.low[k] = (float)(chunk->corner[k] - VOXEL_BIAS + summary->low[k]);
        box.high[k] = (float)(chunk->corner[k] - VOXEL_BIAS + summary->high[k]);
    }
    return box;
}

static bool is_in_view(const struct chooser *chooser, struct scene_box box)
{
    const struct bounds bounds = bounds_between(box.low, box.high);
    return frame_sees_bounds(&chooser->frame, &chooser->placement, &bounds, MARGIN_PIXELS);
}

/* To the whole cube, so that of two neighbours the one on the eye's side is never the coarser. */
static double distance_to(const struct chooser *chooser, const struct voxel_chunk *chunk)
{
    if (!chooser->frame.perspective)
        return 1;
    const struct vector *columns = chooser->placement.columns;
    const double half = voxel_side(chunk->height) / 2.0;
    struct vector middle = chooser->placement.offset;
    for (int k = 0; k < 3; k++)
        middle = vector_add(middle, vector_scale(columns[k], chunk->corner[k] - VOXEL_BIAS + half));
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        const double length = vector_length(columns[k]);
        const double gap = length ? fabs(vector_dot(middle, columns[k])) / length - half * length : 0;
        sum += gap > 0 ? gap * gap : 0;
    }
    return sqrt(sum);
}

/* The most voxels along a cell's edge there. */
static double widest_cell(const struct chooser *chooser, const struct voxel_chunk *chunk, bool seen)
{
    const double pixels = ldexp(chooser->voxels->detail, chooser->tries[seen]);
    return pixels * (seen ? 1 : UNSEEN_COARSENESS) * distance_to(chooser, chunk) / chooser->focal;
}

/* A fraction of a pixel, which closes the corner where a floor of one level meets a wall of another. */
static float lap_of(const struct chooser *chooser, const struct voxel_chunk *chunk, bool seen)
{
    if (chunk->height == CHUNK_HEIGHT)
        return 0;
    const double cell = fmin(widest_cell(chooser, chunk, seen), 1 << (chunk->height - CHUNK_HEIGHT));
    return ldexpf(1, ilogb(fmax(cell, 1))) / LAPS_PER_CELL;
}

static bool is_too_coarse(const struct chooser *chooser, const struct voxel_chunk *chunk,
                          const struct voxel_summary *summary, bool seen)
{
    const int level = chunk->height - CHUNK_HEIGHT, tries = chooser->tries[seen];
    if (level <= max_int(tries - FINE_TRIES, 0))
        return false;
    uint64_t room = 1;
    for (int k = 0; k < 3; k++)
        room *= summary->high[k] - summary->low[k];
    /* A plain box is exact at any level. It is divided only to meet single voxels corner to corner. */
    const int cell = summary->only_color && summary->count == room ? 2 : 1 << level;
    return cell > widest_cell(chooser, chunk, seen);
}

static bool is_buried(const struct voxel_chunk *chunk, const struct voxel_summary *summary)
{
    const uint64_t size = voxel_side(chunk->height);
    bool buried = summary->count == size * size * size;
    for (int side = 0; side < VOXEL_SIDES && buried; side++)
        buried = voxel_skin(chunk->around[side], side ^ 1) == UINT64_MAX;
    return buried;
}

static int choose(struct chooser *chooser, const struct voxel_chunk *chunk, uint64_t hash, bool seen)
{
    if (++chooser->counts[seen] > MOST_CHUNKS) {
        chooser->tries[seen]++;
        return -EAGAIN;
    }
    if (budget_reserve(chooser->showing->budget, &chooser->choices, &chooser->capacity, chooser->count + 1,
                       sizeof *chooser->choices))
        return -ENOMEM;
    const float lap = lap_of(chooser, chunk, seen);
    struct mesh_key key = {chunk->height, voxel_mix(voxel_mix(0, hash), (uint64_t)(lap * LAPS_PER_CELL))};
    for (int k = 0; k < 3; k++)
        key.place = key.place << 16 | chunk->corner[k];
    for (int side = 0; side < VOXEL_SIDES; side++)
        key.contents = voxel_mix(key.contents, voxel_skin(chunk->around[side], side ^ 1));
    struct choice *choice = &chooser->choices[chooser->count++];
    *choice = (struct choice){*chunk, key};
    choice->chunk.lap = lap;
    return 0;
}

static struct voxel_chunk child_of(const struct voxel_chunk *chunk, int index)
{
    struct voxel_chunk child = {.cube = voxel_child(chunk->cube, index), .height = chunk->height - 1};
    voxel_child_corner(chunk->corner, voxel_side(child.height), index, child.corner);
    for (int side = 0; side < VOXEL_SIDES; side++) {
        const bool outer = (index >> side / 2 & 1) == side % 2;
        child.around[side] = voxel_child(outer ? chunk->around[side] : chunk->cube, index ^ 1 << side / 2);
    }
    return child;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed
static int visit(struct chooser *chooser, const struct voxel_chunk *chunk)
{
    struct voxel_summary room;
    const struct voxel_summary *summary = voxel_summary(chunk->cube, chunk->height, &room);
    const bool seen = is_in_view(chooser, box_around(chunk, summary));
    int error = ++chooser->steps % STEPS_PER_YIELD ? 0 : work_yield(chooser->showing->work);
    if (error || !summary->count || (!seen && !chooser->wants_unseen) || is_buried(chunk, summary))
        return error;
    if (!is_too_coarse(chooser, chunk, summary, seen))
        return choose(chooser, chunk, summary->hash, seen);
    for (int i = 0; i < 8 && !error; i++) {
        if (voxel_is_empty(voxel_child(chunk->cube, i)))
            continue;
        const struct voxel_chunk child = child_of(chunk, i);
        error = visit(chooser, &child);
    }
    return error;
}

static struct mesh_key key_of(const void *data, size_t index)
{
    return ((const struct chooser *)data)->choices[index].key;
}

static int make_chunk(const void *data, size_t index, struct work *work, struct mesh **mesh)
{
    const struct chooser *chooser = data;
    return voxel_mesh_create(&chooser->choices[index].chunk, chooser->voxels->budget, work, mesh);
}

/* Under directional lights a matt face is the same all over, so lighting its corners is enough. */
static const struct material *default_material(const struct view *view)
{
    static const struct material even = {SHADING_GOURAUD, {1, 1, 1, 1}, .shininess = 1};
    static const struct material uneven = {SHADING_PHONG, {1, 1, 1, 1}, .shininess = 1};
    for (size_t i = 0; i < view->light_count; i++)
        if (view->lights[i].type != LIGHT_DIRECTIONAL)
            return &uneven;
    return &even;
}

int voxels_show(struct body *body, struct showing *showing)
{
    struct chooser chooser = {.showing = showing, .voxels = voxels_of(body)};
    aim(&chooser);
    int error = -EAGAIN;
    while (error == -EAGAIN) {
        chooser.count = chooser.counts[0] = chooser.counts[1] = 0;
        error = visit(&chooser, &(struct voxel_chunk){chooser.voxels->root, .height = VOXEL_ROOT_HEIGHT});
    }
    const struct mesh_order order = {chooser.count, key_of, make_chunk, &chooser};
    const struct material *material = showing->material ? showing->material : default_material(showing->view);
    if (!error)
        error = mesh_cache_show(chooser.voxels->cache, &order, showing, material);
    budget_free(chooser.choices);
    return error;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's height is fixed
static int feel_chunk(const struct voxel_chunk *chunk, struct feeling *feeling)
{
    struct voxel_summary room;
    const struct voxel_summary *summary = voxel_summary(chunk->cube, chunk->height, &room);
    if (!summary->count || is_buried(chunk, summary))
        return 0;
    const struct scene_box box = box_around(chunk, summary);
    bool wanted;
    int error = feeling->wants(feeling, &box, &wanted);
    if (error || !wanted)
        return error;
    if (chunk->height > CHUNK_HEIGHT) {
        for (int i = 0; i < 8 && !error; i++) {
            const struct voxel_chunk child = child_of(chunk, i);
            error = feel_chunk(&child, feeling);
        }
        return error;
    }
    struct mesh *mesh;
    if ((error = voxel_mesh_create(chunk, feeling->budget, feeling->work, &mesh)) || !mesh)
        return error;
    error = feeling->take(feeling, mesh);
    mesh_unref(mesh);
    return error;
}

int voxels_feel(struct body *body, struct feeling *feeling)
{
    return feel_chunk(&(struct voxel_chunk){voxels_of(body)->root, .height = VOXEL_ROOT_HEIGHT}, feeling);
}
