#include "body/terrain_mesh.h"

#include <errno.h>
#include <string.h>

#include "body/terrain_cell.h"
#include "mesh/vector.h"

enum {
    LATTICE = 2 * TERRAIN_CELLS + 1, /* places for a vertex along a side */
    MOST_WALLS = TERRAIN_SIDES * (LATTICE - 1),
    MOST_VERTICES = LATTICE * LATTICE + 4 * MOST_WALLS,
    MOST_TRIANGLES = 4 * TERRAIN_CELLS * (TERRAIN_CELLS + 1) + 2 * MOST_WALLS,
};

struct builder {
    const struct terrain_shape *shape;
    struct terrain_point corner;
    int shift; /* from samples to the lattice */
    size_t vertex_count, corner_count, wall_count;
    uint16_t numbers[LATTICE][LATTICE]; /* a vertex's, plus one */
    struct wall {
        uint32_t from, to;
        int side;
    } walls[MOST_WALLS];
    float positions[MOST_VERTICES][3], normals[MOST_VERTICES][3], colors[MOST_VERTICES][4];
    float uvs[MOST_VERTICES][2];
    uint32_t indices[3 * MOST_TRIANGLES];
};

static const float meadow[3] = {0.42F, 0.58F, 0.27F}, forest[3] = {0.26F, 0.44F, 0.22F},
                   heath[3] = {0.52F, 0.50F, 0.30F}, scree[3] = {0.56F, 0.52F, 0.46F},
                   rock[3] = {0.50F, 0.47F, 0.44F}, snow[3] = {0.96F, 0.97F, 1},
                   soil[4] = {0.40F, 0.32F, 0.25F, 1};

struct scene_box terrain_shape_box(const struct terrain_shape *shape, struct terrain_tile tile,
                                   struct terrain_survey survey)
{
    const struct terrain_source *source = &shape->field->source;
    int side = TERRAIN_CELLS << tile.level, x = tile.column * side, y = tile.row * side;
    struct terrain_point far = terrain_clamp(shape->field, x + side, y + side);
    bool walled = shape->sides && (!x || !y || far.x == source->columns - 1 || far.y == source->rows - 1);
    return (struct scene_box){{terrain_shape_along(shape, 0, x),
                               walled ? shape->floor : terrain_shape_y(shape, survey.low),
                               terrain_shape_along(shape, 1, y)},
                              {terrain_shape_along(shape, 0, far.x), terrain_shape_y(shape, survey.high),
                               terrain_shape_along(shape, 1, far.y)}};
}

/* From the samples next to it at any level, so that a vertex looks the same in every tile that has it. */
static struct vector normal_at(const struct terrain_shape *shape, struct terrain_point at)
{
    struct terrain_point far = terrain_clamp(shape->field, at.x + 1, at.y + 1);
    const int xs[3] = {max_int(at.x - 1, 0), at.x, far.x}, ys[3] = {max_int(at.y - 1, 0), at.y, far.y};
    double across = 0, down = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            double height = terrain_field_at(shape->field, xs[column], ys[row]);
            across += height * ((column - 1) * (1 + row % 2));
            down += height * ((row - 1) * (1 + column % 2));
        }
    double per_x = shape->rise / (4 * (xs[2] - xs[0]) * shape->cell[0]);
    double per_z = shape->rise / (4 * (ys[2] - ys[0]) * shape->cell[1]);
    return vector_unit((struct vector){-across * per_x, 1, -down * per_z});
}

/* Goes over to another colour as `value` goes from `from` to `to`. */
static void shade_into(float color[3], const float other[3], float value, float from, float to)
{
    float share = (value - from) / (to - from);
    share = share < 0 ? 0 : share > 1 ? 1 : share;
    for (int k = 0; k < 3; k++)
        color[k] += (other[k] - color[k]) * share;
}

static void color_by_place(const struct terrain_shape *shape, float height, float flatness, float color[4])
{
    float altitude = shape->high > shape->low ? (height - shape->low) / (shape->high - shape->low) : 0;
    memcpy(color, meadow, sizeof meadow);
    shade_into(color, forest, altitude, 0.1F, 0.3F);
    shade_into(color, heath, altitude, 0.38F, 0.58F);
    shade_into(color, scree, altitude, 0.56F, 0.68F);
    shade_into(color, rock, flatness, 0.78F, 0.62F);
    shade_into(color, snow, altitude + 0.45F * (flatness - 1), 0.67F, 0.73F);
    color[3] = 1;
}

static uint32_t vertex_at(struct builder *builder, struct terrain_point at)
{
    int up = (1 << builder->shift) - 1; /* a point that was moved to the grid's edge keeps its place */
    uint16_t *number = &builder->numbers[(at.y - builder->corner.y + up) >> builder->shift]
                                        [(at.x - builder->corner.x + up) >> builder->shift];
    if (*number)
        return *number - 1U;
    const struct terrain_shape *shape = builder->shape;
    size_t index = builder->vertex_count++;
    float height = terrain_field_at(shape->field, at.x, at.y);
    builder->positions[index][0] = terrain_shape_along(shape, 0, at.x);
    builder->positions[index][1] = terrain_shape_y(shape, height);
    builder->positions[index][2] = terrain_shape_along(shape, 1, at.y);
    vector_to_floats(normal_at(shape, at), builder->normals[index]);
    color_by_place(shape, height, builder->normals[index][1], builder->colors[index]);
    builder->uvs[index][0] = (float)at.x / (float)(shape->field->source.columns - 1);
    builder->uvs[index][1] = (float)at.y / (float)(shape->field->source.rows - 1);
    *number = (uint16_t)(index + 1);
    return (uint32_t)index;
}

/* A bit for each side of the whole field that a point lies on. */
static unsigned sides_at(const struct terrain_source *source, struct terrain_point at)
{
    return (at.x == 0) << TERRAIN_WEST | (at.y == source->rows - 1) << TERRAIN_SOUTH |
           (at.x == source->columns - 1) << TERRAIN_EAST | (at.y == 0) << TERRAIN_NORTH;
}

static void add_triangle(struct builder *builder, const struct terrain_point corners[3])
{
    const struct terrain_source *source = &builder->shape->field->source;
    uint32_t *indices = &builder->indices[builder->corner_count];
    builder->corner_count += 3;
    unsigned sides[3];
    for (int k = 0; k < 3; k++) {
        indices[k] = vertex_at(builder, corners[k]);
        sides[k] = sides_at(source, corners[k]);
    }
    for (int k = 0; k < 3 && builder->shape->sides; k++) {
        unsigned shared = sides[k] & sides[(k + 1) % 3];
        if (shared)
            builder->walls[builder->wall_count++] =
                (struct wall){indices[k], indices[(k + 1) % 3], __builtin_ctz(shared)};
    }
}

static void add_wall(struct builder *builder, struct wall wall)
{
    static const float outward[TERRAIN_SIDES][3] = {{-1, 0, 0}, {0, 0, 1}, {1, 0, 0}, {0, 0, -1}};
    static const uint32_t halves[6] = {0, 2, 3, 0, 3, 1};
    for (int i = 0; i < 6; i++)
        builder->indices[builder->corner_count++] = (uint32_t)builder->vertex_count + halves[i];
    for (int i = 0; i < 4; i++) {
        size_t index = builder->vertex_count++, above = i % 2 ? wall.to : wall.from;
        memcpy(builder->positions[index], builder->positions[above], sizeof *builder->positions);
        memcpy(builder->uvs[index], builder->uvs[above], sizeof *builder->uvs);
        memcpy(builder->normals[index], outward[wall.side], sizeof *outward);
        memcpy(builder->colors[index], soil, sizeof soil);
        if (i >= 2)
            builder->positions[index][1] = builder->shape->floor;
    }
}

/* Up and down strips that are so wide that any 128 triangles in a row make a compact cluster. */
static void add_cells(struct builder *builder, struct terrain_piece piece)
{
    int width = piece.tile.level ? 4 : 8;
    for (int i = 0; i < TERRAIN_CELLS * TERRAIN_CELLS; i++) {
        int strip = i / (width * TERRAIN_CELLS), row = i / width % TERRAIN_CELLS;
        struct terrain_triangle triangles[TERRAIN_CELL_TRIANGLES];
        int count = terrain_cell(builder->shape->field, piece.tile, strip * width + i % width,
                                 strip % 2 ? TERRAIN_CELLS - 1 - row : row, piece.seams, triangles);
        for (int k = 0; k < count; k++)
            add_triangle(builder, triangles[k].corners);
    }
}

int terrain_mesh_create(const struct terrain_shape *shape, struct terrain_piece piece, struct budget *budget,
                        struct work *work, struct mesh **mesh)
{
    struct builder *builder = budget_alloc(budget, sizeof *builder);
    if (!builder)
        return -ENOMEM;
    memset(builder, 0, offsetof(struct builder, walls));
    int side = TERRAIN_CELLS << piece.tile.level;
    builder->shape = shape;
    builder->corner = (struct terrain_point){piece.tile.column * side, piece.tile.row * side};
    builder->shift = max_int(piece.tile.level - 1, 0);
    add_cells(builder, piece);
    for (size_t i = 0; i < builder->wall_count; i++)
        add_wall(builder, builder->walls[i]);
    const struct mesh_arrays arrays = {.vertex_count = builder->vertex_count,
                                       .triangle_count = builder->corner_count / 3,
                                       .positions = (const float *)builder->positions,
                                       .normals = (const float *)builder->normals,
                                       .uvs = shape->mapped ? (const float *)builder->uvs : NULL,
                                       .colors = shape->colored ? (const float *)builder->colors : NULL,
                                       .indices = builder->indices,
                                       .anchored = true,
                                       .ordered = true};
    int error = mesh_create(&arrays, budget, work, mesh);
    budget_free(builder);
    return error;
}
