/*
 * Faces that look alike are merged into rectangles. A rectangle gets a vertex wherever another's corner lies
 * on its edge, and at every cell along the chunk's border, where the neighbour does the same. So triangles
 * meet only corner to corner, and no sample falls between them.
 */
#include "body/voxel_mesh.h"

#include <errno.h>
#include <string.h>

enum {
    /* Rectangles are sorted by side and then by block, so that a cluster is small and faces one way. */
    BLOCK_BITS = 6,
    RECTANGLES_PER_YIELD = 2048,
    MOST_OUTLINE = 4 * CHUNK_SIDE,
};

struct rectangle {
    uint8_t side, at[3], size[2]; /* from a corner of cells, along the next axis and the one after */
    uint32_t look;
    uint32_t next; /* in its block, counted from 1 */
};

struct mesher {
    struct budget *budget;
    struct work *work;
    struct voxel_grid *grid;
    float lap;
    float planes[3][CHUNK_SIDE + 1];                  /* between the cells */
    uint64_t corners[CHUNK_SIDE + 1][CHUNK_SIDE + 1]; /* a bit for each x, in a word for each z and y */
    uint32_t blocks[VOXEL_SIDES << BLOCK_BITS];
    struct rectangle *rectangles;
    size_t count, capacity;

    float *positions, *normals, *colors;
    uint32_t *indices;
    size_t vertex_count, triangle_count;
};

static bool continues(const struct voxel_grid *grid, int side, uint32_t look, const int start[3], int v,
                      int first, int end)
{
    const int across = (side / 2 + 1) % 3, down = (side / 2 + 2) % 3;
    int at[3] = {start[0], start[1], start[2]};
    at[down] += v;
    if (at[down] >= CHUNK_SIDE || start[across] + end > CHUNK_SIDE)
        return false;
    for (at[across] += first; at[across] < start[across] + end; at[across]++)
        if (!cell_is_in(&grid->faces[side], at) || grid->looks[side][cell_index(at)] != look)
            return false;
    return true;
}

/* Grows a rectangle from a face, and takes all that it covers out of the grid. */
static struct rectangle take_rectangle(struct voxel_grid *grid, int side, const int start[3])
{
    const uint32_t look = grid->looks[side][cell_index(start)];
    int width = 1, height = 1;
    while (continues(grid, side, look, start, 0, width, width + 1))
        width++;
    while (continues(grid, side, look, start, height, 0, width))
        height++;
    for (int v = 0; v < height; v++)
        for (int u = 0; u < width; u++) {
            int at[3] = {start[0], start[1], start[2]};
            at[(side / 2 + 1) % 3] += u;
            at[(side / 2 + 2) % 3] += v;
            cell_flip(&grid->faces[side], at);
        }
    struct rectangle rectangle = {side, {start[0], start[1], start[2]}, {width, height}, look};
    rectangle.at[side / 2] += side % 2;
    return rectangle;
}

static void point_of(const struct rectangle *rectangle, int u, int v, int point[3])
{
    for (int k = 0; k < 3; k++)
        point[k] = rectangle->at[k];
    point[(rectangle->side / 2 + 1) % 3] += u;
    point[(rectangle->side / 2 + 2) % 3] += v;
}

static int add_rectangle(struct mesher *mesher, int side, const int start[3])
{
    if (budget_reserve(mesher->budget, &mesher->rectangles, &mesher->capacity, mesher->count + 1,
                       sizeof *mesher->rectangles))
        return -ENOMEM;
    struct rectangle *rectangle = &mesher->rectangles[mesher->count++];
    *rectangle = take_rectangle(mesher->grid, side, start);
    for (int i = 0; i < 4; i++) {
        int point[3];
        point_of(rectangle, i % 2 * rectangle->size[0], i / 2 * rectangle->size[1], point);
        mesher->corners[point[2]][point[1]] |= UINT64_C(1) << point[0];
    }
    int block = side;
    for (int i = 0; i < BLOCK_BITS; i++)
        block = 2 * block + (start[i % 3] & (CHUNK_SIDE / 2 >> i / 3) ? 1 : 0);
    rectangle->next = mesher->blocks[block];
    mesher->blocks[block] = (uint32_t)mesher->count;
    return mesher->count % RECTANGLES_PER_YIELD ? 0 : work_yield(mesher->work);
}

static int merge_faces(struct mesher *mesher)
{
    int error = 0;
    for (int side = 0; side < VOXEL_SIDES; side++)
        for (int z = 0; z < CHUNK_SIDE; z++)
            for (int y = 0; y < CHUNK_SIDE; y++)
                for (const uint32_t *row = &mesher->grid->faces[side].rows[z][y]; *row && !error;)
                    error = add_rectangle(mesher, side, (int[3]){__builtin_ctz(*row), y, z});
    return error;
}

/* A rectangle's vertices, counter-clockwise from its first corner as seen from the high side. */
struct outline {
    int points[MOST_OUTLINE][3];
    int count, opposite;
};

static void trace(const struct mesher *mesher, const struct rectangle *rectangle, struct outline *outline)
{
    int point[3];
    point_of(rectangle, 0, 0, point);
    outline->count = 0;
    for (int edge = 0; edge < 4; edge++) {
        if (edge == 2)
            outline->opposite = outline->count;
        for (int step = 0; step < rectangle->size[edge % 2]; step++) {
            if (mesher->corners[point[2]][point[1]] >> point[0] & 1 || point[0] % CHUNK_SIDE == 0 ||
                point[1] % CHUNK_SIDE == 0 || point[2] % CHUNK_SIDE == 0)
                memcpy(outline->points[outline->count++], point, sizeof point);
            point[(rectangle->side / 2 + 1 + edge % 2) % 3] += edge < 2 ? 1 : -1;
        }
    }
}

static void add_triangle(struct mesher *mesher, int side, int a, int b, int c)
{
    uint32_t *indices = &mesher->indices[3 * mesher->triangle_count++];
    indices[0] = (uint32_t)(mesher->vertex_count + a);
    indices[1] = (uint32_t)(mesher->vertex_count + (side % 2 ? b : c));
    indices[2] = (uint32_t)(mesher->vertex_count + (side % 2 ? c : b));
}

static int progress(const int point[3])
{
    return point[0] + point[1] + point[2];
}

/* Zips up the two ways round from the first corner to the opposite one, so no triangle is flat. */
static void add_triangles(struct mesher *mesher, int side, const struct outline *outline)
{
    int left = 1, right = outline->count - 1;
    add_triangle(mesher, side, 0, left, right);
    while (right - left > 2) {
        if (right - 1 == outline->opposite ||
            (left + 1 < outline->opposite &&
             progress(outline->points[left + 1]) <= progress(outline->points[right - 1]))) {
            add_triangle(mesher, side, left, left + 1, right);
            left++;
        } else {
            add_triangle(mesher, side, left, right - 1, right);
            right--;
        }
    }
    add_triangle(mesher, side, left, outline->opposite, right);
}

static void add_vertices(struct mesher *mesher, const struct rectangle *rectangle,
                         const struct outline *outline)
{
    const uint32_t look = rectangle->look;
    const uint32_t facing = look >> LOOK_FACING_SHIFT ? (look >> LOOK_FACING_SHIFT) - 1 : rectangle->side;
    float normal[3] = {0}, color[4] = {[3] = 1};
    normal[facing / 2] = facing % 2 ? 1 : -1;
    for (int k = 0; k < 3; k++)
        color[k] = (float)(look >> (16 - 8 * k) & 255) / 255;
    for (int i = 0; i < outline->count; i++) {
        const size_t vertex = mesher->vertex_count++;
        for (int k = 0; k < 3; k++) {
            const int at = outline->points[i][k];
            const int outward = k == rectangle->side / 2 ? 0 : (at == CHUNK_SIDE) - (at == 0);
            mesher->positions[3 * vertex + k] = mesher->planes[k][at] + (float)outward * mesher->lap;
        }
        memcpy(&mesher->normals[3 * vertex], normal, sizeof normal);
        memcpy(&mesher->colors[4 * vertex], color, sizeof color);
    }
}

/* Only counts the vertices, until there are arrays for them. */
static int add_all(struct mesher *mesher)
{
    size_t done = 0;
    int error = 0;
    mesher->vertex_count = 0;
    for (size_t block = 0; block < ARRAY_LENGTH(mesher->blocks); block++)
        for (uint32_t number = mesher->blocks[block]; number && !error;) {
            const struct rectangle *rectangle = &mesher->rectangles[number - 1];
            struct outline outline;
            trace(mesher, rectangle, &outline);
            if (mesher->positions) {
                add_triangles(mesher, rectangle->side, &outline);
                add_vertices(mesher, rectangle, &outline);
            } else {
                mesher->vertex_count += outline.count;
            }
            number = rectangle->next;
            error = ++done % RECTANGLES_PER_YIELD ? 0 : work_yield(mesher->work);
        }
    return error;
}

static int make_mesh(struct mesher *mesher, struct mesh **mesh)
{
    int error = add_all(mesher);
    if (error)
        return error;
    const size_t count = mesher->vertex_count;
    mesher->positions = budget_alloc_array(mesher->budget, count, (3 + 3 + 4) * sizeof(float));
    mesher->indices = budget_alloc_array(mesher->budget, count - 2 * mesher->count, 3 * sizeof(uint32_t));
    if (!mesher->positions || !mesher->indices)
        return -ENOMEM;
    mesher->normals = mesher->positions + 3 * count;
    mesher->colors = mesher->normals + 3 * count;
    if ((error = add_all(mesher)))
        return error;
    const struct mesh_arrays arrays = {.vertex_count = count,
                                       .triangle_count = mesher->triangle_count,
                                       .positions = mesher->positions,
                                       .normals = mesher->normals,
                                       .colors = mesher->colors,
                                       .indices = mesher->indices,
                                       .anchored = true,
                                       .ordered = true};
    return mesh_create(&arrays, mesher->budget, mesher->work, mesh);
}

int voxel_mesh_create(const struct voxel_chunk *chunk, struct budget *budget, struct work *work,
                      struct mesh **mesh)
{
    struct mesher mesher = {.budget = budget, .work = work, .lap = chunk->lap};
    struct voxel_summary room;
    const struct voxel_summary *box = voxel_summary(chunk->cube, chunk->height, &room);
    for (int k = 0; k < 3; k++)
        for (int i = 0; i <= CHUNK_SIDE; i++) {
            const int offset = clamp_int(i << (chunk->height - CHUNK_HEIGHT), box->low[k], box->high[k]);
            mesher.planes[k][i] = (float)(chunk->corner[k] + offset - VOXEL_BIAS);
        }
    *mesh = NULL;
    int error = voxel_grid_create(chunk, budget, work, &mesher.grid);
    if (!error)
        error = merge_faces(&mesher);
    budget_free(mesher.grid);
    if (!error && mesher.count)
        error = make_mesh(&mesher, mesh);
    budget_free(mesher.rectangles);
    budget_free(mesher.positions);
    budget_free(mesher.indices);
    return error;
}
