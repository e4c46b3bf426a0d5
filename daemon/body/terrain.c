#include "body/terrain.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "body/mesh_cache.h"
#include "body/terrain_choice.h"
#include "model/scene_material.h"

static const double usual_side = 100, usual_relief = 0.12;
/* How far the sides reach below the lowest point, as a share of the longer side. */
static const double plinth = 0.01;
/* Extents stay between this and its inverse, so that no slope overflows. */
static const double most_extent = 1e30;

/* Beside a picture's own meshes this many are kept, for a view that sways. */
enum { SPARE_TILES = 128 };

struct terrain {
    struct body body;
    struct terrain_keys keys; /* the field and texture are referenced */
    struct material material; /* for a node without one */
    struct mesh_cache *cache;
};

static void destroy(struct body *body)
{
    struct terrain *terrain = container_of(body, struct terrain, body);
    mesh_cache_unref(terrain->cache);
    terrain_field_unref(terrain->keys.field);
    image_unref(terrain->keys.texture);
    budget_free(terrain);
}

/* Resolves the defaults, some of which need the range of the heights. */
static int find_shape(const struct terrain_keys *keys, struct budget *budget, struct work *work,
                      struct terrain_shape *shape)
{
    struct terrain_field *field = keys->field;
    struct terrain_tile root = {field->top};
    int error = terrain_field_prepare(field, budget, work);
    if (error || (error = terrain_field_survey(field, root, work)))
        return error;
    struct terrain_survey all;
    terrain_field_recall(field, root, &all);

    bool listed = field->source.form == TERRAIN_FLOATS;
    double across = field->source.columns - 1, down = field->source.rows - 1;
    double cell = keys->width > 0   ? keys->width / across
                  : keys->depth > 0 ? keys->depth / down
                  : listed          ? 1
                                    : usual_side / fmax(across, down);
    double width = fmin(fmax(cell * across, 1 / most_extent), most_extent);
    double depth = fmin(fmax(keys->depth > 0 ? keys->depth : cell * down, 1 / most_extent), most_extent);
    double longer = fmax(width, depth), white = terrain_field_white(field);
    double rise = keys->height >= 0 ? keys->height / white
                  : listed          ? 1
                           : usual_relief * longer / (all.high > all.low ? all.high - all.low : white);
    *shape =
        (struct terrain_shape){field, {width / across, depth / down}, rise, all.low, all.high, keys->sides};
    shape->floor = (float)(terrain_shape_y(shape, all.low) - plinth * longer);
    return 0;
}

static int measure(struct body *body, struct budget *budget, struct work *work, struct scene_box *box)
{
    struct terrain_shape shape;
    int error = find_shape(terrain_keys_of(body), budget, work, &shape);
    if (!error)
        *box = terrain_shape_box(&shape, (struct terrain_tile){shape.field->top},
                                 (struct terrain_survey){shape.low, shape.high});
    return error;
}

/* The node's material, with the terrain's texture if that has one. NULL if memory is refused. */
static const struct material *material_for(const struct terrain *terrain, struct showing *showing)
{
    if (!showing->material || !terrain->keys.texture)
        return showing->material ? showing->material : &terrain->material;
    struct material *draped = showing_material(showing);
    if (!draped)
        return NULL;
    *draped = *showing->material;
    draped->maps[MAP_COLOR] = terrain->material.maps[MAP_COLOR];
    const float *grey = scene_default_material.resolved.color;
    if (draped->color[0] == grey[0] && draped->color[1] == grey[1] && draped->color[2] == grey[2])
        draped->color[0] = draped->color[1] = draped->color[2] = 1;
    if (draped->alpha == ALPHA_OPAQUE)
        draped->alpha = terrain->material.alpha;
    return draped;
}

/* The tiles of one picture. */
struct tiling {
    const struct terrain_shape *shape;
    struct terrain_piece *pieces;
    struct budget *budget;
};

static struct mesh_key key_of(const void *data, size_t index)
{
    const struct tiling *tiling = data;
    const struct terrain_piece piece = tiling->pieces[index];
    const uint64_t tile = (uint64_t)(piece.tile.level << 20 | piece.tile.row << 10 | piece.tile.column);
    return (struct mesh_key){tile << 6 | piece.seams << 2 | tiling->shape->colored << 1 |
                             tiling->shape->mapped};
}

static int make_tile(const void *data, size_t index, struct work *work, struct mesh **mesh)
{
    const struct tiling *tiling = data;
    return terrain_mesh_create(tiling->shape, tiling->pieces[index], tiling->budget, work, mesh);
}

static int show(struct body *body, struct showing *showing)
{
    struct terrain *terrain = container_of(body, struct terrain, body);
    const struct terrain_keys *keys = &terrain->keys;
    const struct material *material = material_for(terrain, showing);
    struct terrain_shape shape;
    int error = material ? find_shape(keys, showing->budget, showing->work, &shape) : -ENOMEM;
    if (error)
        return error;
    shape.colored = keys->palette == TERRAIN_PALETTE_AUTO ? !keys->texture && !showing->material
                                                          : keys->palette == TERRAIN_PALETTE_ON;
    for (int kind = 0; kind < MAP_COUNT; kind++)
        shape.mapped |= material->maps[kind].image != NULL;

    struct tiling tiling = {&shape, .budget = showing->budget};
    struct mesh_order order = {.key = key_of, .make = make_tile, .data = &tiling};
    error = terrain_choose(&shape, keys->error, showing, &tiling.pieces, &order.count);
    if (!error)
        error = mesh_cache_show(terrain->cache, &order, showing, material);
    budget_free(tiling.pieces);
    return error;
}

/* A tile of level 0 has no survey of its own, and goes by its parent's. */
// NOLINTNEXTLINE(misc-no-recursion): each call is a level lower
static int feel_tile(const struct terrain_shape *shape, struct terrain_tile tile,
                     struct terrain_survey survey, struct feeling *feeling)
{
    if (!terrain_field_has(shape->field, tile))
        return 0;
    int error = tile.level ? terrain_field_survey(shape->field, tile, feeling->work) : 0;
    if (tile.level && !error)
        terrain_field_recall(shape->field, tile, &survey);
    struct scene_box box = terrain_shape_box(shape, tile, survey);
    bool wanted;
    if (error || (error = feeling->wants(feeling, &box, &wanted)) || !wanted)
        return error;
    for (int i = 0; tile.level && i < 4 && !error; i++)
        error = feel_tile(shape, terrain_tile_child(tile, i), survey, feeling);
    struct mesh *mesh;
    if (tile.level || (error = terrain_mesh_create(shape, (struct terrain_piece){tile}, feeling->budget,
                                                   feeling->work, &mesh)))
        return error;
    error = feeling->take(feeling, mesh);
    mesh_unref(mesh);
    return error;
}

static int feel(struct body *body, struct feeling *feeling)
{
    struct terrain_shape shape;
    int error = find_shape(terrain_keys_of(body), feeling->budget, feeling->work, &shape);
    return error ? error
                 : feel_tile(&shape, (struct terrain_tile){shape.field->top}, (struct terrain_survey){0},
                             feeling);
}

static const struct body_type terrain_type = {
    .kind = BODY_TERRAIN, .destroy = destroy, .measure = measure, .show = show, .feel = feel};

/* Land is matt, so lighting each vertex looks as good as lighting each pixel. */
static struct material own_material(const struct terrain_keys *keys)
{
    struct scene_material material = scene_default_material;
    struct material *look = &material.resolved;
    look->shading = SHADING_GOURAUD;
    look->specular = 0;
    look->two_sided = !keys->sides;
    look->maps[MAP_COLOR] = (struct map){keys->texture, {WRAP_CLAMP, WRAP_CLAMP}};
    scene_material_resolve(&material);
    if (keys->palette != TERRAIN_PALETTE_OFF)
        look->color[0] = look->color[1] = look->color[2] = 1;
    return *look;
}

struct body *terrain_create(const struct terrain_keys *keys, struct budget *budget)
{
    struct terrain *terrain = budget_alloc(budget, sizeof *terrain);
    if (!terrain || !(terrain->cache = mesh_cache_create(budget, SPARE_TILES, 0))) {
        budget_free(terrain);
        return NULL;
    }
    body_init(&terrain->body, &terrain_type);
    terrain->keys = *keys;
    terrain_field_ref(keys->field);
    image_ref(keys->texture);
    terrain->material = own_material(keys);
    return &terrain->body;
}

const struct terrain_keys *terrain_keys_of(const struct body *body)
{
    return body && body->type == &terrain_type ? &container_of(body, const struct terrain, body)->keys : NULL;
}
