#include "body/terrain_choice.h"

#include <errno.h>
#include <string.h>

#include "body/terrain_cell.h"
#include "mesh/cluster.h"
#include "mesh/frame.h"

/* A picture has at most this many tiles, or one for so many pixels. Past that, its error is doubled. */
enum { FEW_TILES = 4096, PIXELS_PER_TILE = 512 };
/* Out of view, where only shadows and rays meet it, a tile may be this many times as far off. */
enum { UNSEEN_LENIENCE = 8 };

/* One attempt, on one thread but for the surveys. */
struct choice {
    const struct terrain_shape *shape;
    const struct showing *showing;
    struct frame frame;
    struct placement placement;
    double reach; /* the most pixels that a unit of the field can span, at a depth of 1 */
    double error;

    uint8_t *split;              /* by terrain_field_number */
    struct terrain_piece *tiles; /* the root, and the children of all that are split */
    size_t count, capacity, split_count, judged;
};

static const int offsets[TERRAIN_SIDES][2] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};

static struct terrain_tile beside(struct terrain_tile tile, int side)
{
    return (struct terrain_tile){tile.level, tile.column + offsets[side][0], tile.row + offsets[side][1]};
}

static bool is_split(const struct choice *choice, struct terrain_tile tile)
{
    const struct terrain_field *field = choice->shape->field;
    return tile.level && terrain_field_has(field, tile) && choice->split[terrain_field_number(field, tile)];
}

static int add_tile(struct choice *choice, struct terrain_tile tile)
{
    if (budget_reserve(choice->showing->budget, &choice->tiles, &choice->capacity, choice->count + 1,
                       sizeof *choice->tiles))
        return -ENOMEM;
    choice->tiles[choice->count++] = (struct terrain_piece){tile};
    return 0;
}

/* Its neighbours must exist first, or they would be two levels above its children. */
// NOLINTNEXTLINE(misc-no-recursion): each call is a level higher
static int split(struct choice *choice, struct terrain_tile tile)
{
    const struct terrain_field *field = choice->shape->field;
    if (is_split(choice, tile))
        return 0;
    choice->split[terrain_field_number(field, tile)] = true;
    choice->split_count++;
    int error = 0;
    for (int side = 0; side < TERRAIN_SIDES && !error; side++) {
        struct terrain_tile next = beside(tile, side);
        if (terrain_field_has(field, next))
            error = split(choice, (struct terrain_tile){next.level + 1, next.column / 2, next.row / 2});
    }
    for (int i = 0; i < 4 && !error; i++) {
        struct terrain_tile child = terrain_tile_child(tile, i);
        if (terrain_field_has(field, child))
            error = add_tile(choice, child);
    }
    return error;
}

/* The most that a point of the box, whose centre is in view space, has along a direction. */
static double furthest(const struct choice *choice, struct vector centre, const float half[3],
                       struct vector direction)
{
    double sum = vector_dot(centre, direction);
    for (int k = 0; k < 3; k++)
        sum += fabs(vector_dot(choice->placement.columns[k], direction)) * half[k];
    return sum;
}

static bool is_too_coarse(const struct choice *choice, struct terrain_tile tile)
{
    struct terrain_survey survey;
    terrain_field_recall(choice->shape->field, tile, &survey);
    struct scene_box box = terrain_shape_box(choice->shape, tile, survey);
    struct bounds bounds = bounds_between(box.low, box.high);
    struct vector centre = placement_apply(&choice->placement, vector_of_floats(bounds.centre));
    const struct view *view = choice->frame.view;
    double depth, error = choice->error;
    if (frame_sees_bounds(&choice->frame, &choice->placement, &bounds, 0)) {
        depth = -furthest(choice, centre, bounds.half, (struct vector){0, 0, -1});
    } else if (view->shadows || view->tracing.method) {
        depth = -furthest(choice, centre, bounds.half, vector_scale(vector_unit(centre), -1));
        error *= UNSEEN_LENIENCE;
    } else {
        return false;
    }
    depth = choice->frame.perspective ? fmax(depth, choice->frame.near) : 1;
    return survey.error * choice->reach >= error * depth;
}

static int survey_step(void *data, int index, int slot, struct work *work)
{
    const struct choice *choice = data;
    struct terrain_tile tile = choice->tiles[choice->judged + index].tile;
    return terrain_field_survey(choice->shape->field, tile, work);
}

/* Moves the tiles that have yet to be surveyed to the front of the rest, and surveys them. */
static int survey_rest(struct choice *choice)
{
    size_t end = choice->judged;
    for (size_t i = end; i < choice->count; i++) {
        struct terrain_piece piece = choice->tiles[i];
        if (piece.tile.level &&
            !terrain_field_recall(choice->shape->field, piece.tile, &(struct terrain_survey){0})) {
            choice->tiles[i] = choice->tiles[end];
            choice->tiles[end++] = piece;
        }
    }
    int unknown = (int)(end - choice->judged);
    struct work *work = choice->showing->work;
    return unknown ? work_parallel(work, unknown, survey_step, choice) : work_yield(work);
}

/* Gives -E2BIG past `most` tiles. */
static int refine(struct choice *choice, size_t most)
{
    memset(choice->split, 0, choice->shape->field->parent_count);
    choice->count = choice->split_count = choice->judged = 0;
    int error = add_tile(choice, (struct terrain_tile){choice->shape->field->top});
    while (!error && choice->judged < choice->count) {
        error = survey_rest(choice);
        for (size_t end = choice->count; choice->judged < end && !error; choice->judged++) {
            struct terrain_tile tile = choice->tiles[choice->judged].tile;
            if (tile.level && is_too_coarse(choice, tile))
                error = split(choice, tile);
            if (!error && choice->count - choice->split_count > most)
                error = -E2BIG;
        }
    }
    return error;
}

/*
 * Toward the sides of a view, a height also moves across the picture by coming nearer. It never counts as
 * foreshortened, since from above the shading still shows it.
 */
static void aim(struct choice *choice)
{
    const struct frame *frame = &choice->frame;
    frame_place_node(frame, choice->showing->instance, &choice->placement);
    const double across = (frame->view->width / 2.0 + 1) / frame->focal;
    const double down = (frame->view->height / 2.0 + 1) / frame->focal;
    struct vector up = choice->placement.columns[1];
    double nearer = frame->perspective ? fabs(up.z) : 0;
    double most = hypot(fabs(up.x) + across * nearer, fabs(up.y) + down * nearer);
    choice->reach = fmax(most, vector_length(up)) * frame->focal * choice->shape->rise;
}

/* In the order of the tree, which unlike that of the list doesn't depend on what was surveyed before. */
// NOLINTNEXTLINE(misc-no-recursion): each call is a level lower
static void list_leaves(struct choice *choice, struct terrain_tile tile)
{
    if (is_split(choice, tile)) {
        for (int i = 0; i < 4; i++)
            list_leaves(choice, terrain_tile_child(tile, i));
    } else if (terrain_field_has(choice->shape->field, tile)) {
        struct terrain_piece piece = {tile};
        for (int side = 0; side < TERRAIN_SIDES; side++)
            piece.seams |= (unsigned)is_split(choice, beside(tile, side)) << side;
        choice->tiles[choice->count++] = piece;
    }
}

static int choose_for_view(struct choice *choice)
{
    const struct view *view = choice->showing->view;
    size_t most = (size_t)max_int(FEW_TILES, view->width * view->height / PIXELS_PER_TILE);
    frame_aim(&choice->frame, view);
    aim(choice);
    int error;
    while ((error = refine(choice, most)) == -E2BIG) {
        choice->error = fmax(2 * choice->error, 0.25);
        /* The eye may be within tiles that no error would satisfy. */
        if (choice->error > 1e6)
            choice->reach = 0;
    }
    return error;
}

int terrain_choose(const struct terrain_shape *shape, double error, const struct showing *showing,
                   struct terrain_piece **pieces, size_t *count)
{
    struct choice choice = {.shape = shape, .showing = showing, .error = error};
    choice.split = budget_alloc(showing->budget, shape->field->parent_count);
    int result = choice.split ? choose_for_view(&choice) : -ENOMEM;
    choice.count = 0;
    if (!result)
        list_leaves(&choice, (struct terrain_tile){shape->field->top});
    budget_free(choice.split);
    *pieces = choice.tiles;
    *count = choice.count;
    return result;
}
