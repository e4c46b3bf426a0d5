#include "model/scene_geometry.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "mesh/cloud.h"
#include "protocol/limits.h"

enum {
    VERTICES_PER_YIELD = 32768,
    COVER_SIDE = 8,
    COVER_CELLS = COVER_SIDE * COVER_SIDE * COVER_SIDE,
};

struct scene_array *scene_array_create(struct budget *budget, size_t count)
{
    struct scene_array *array = budget_zalloc(budget, 1, sizeof(*array));
    if (!array)
        return NULL;
    atomic_init(&array->refs, 1);
    array->count = count;
    array->values = budget_alloc_array(budget, count, sizeof(float));
    if (!array->values) {
        budget_free(array);
        return NULL;
    }
    return array;
}

struct scene_array *scene_array_ref(struct scene_array *array)
{
    if (array)
        atomic_fetch_add_explicit(&array->refs, 1, memory_order_relaxed);
    return array;
}

void scene_array_unref(struct scene_array *array)
{
    if (!array || atomic_fetch_sub(&array->refs, 1) > 1)
        return;
    budget_free(array->values);
    budget_free(array);
}

struct scene_geometry *scene_geometry_create(struct budget *budget,
                                             struct scene_array *const arrays[SCENE_ARRAY_COUNT],
                                             enum topology topology)
{
    struct scene_geometry *geometry = budget_zalloc(budget, 1, sizeof(*geometry));
    if (!geometry)
        return NULL;
    atomic_init(&geometry->refs, 1);
    geometry->topology = topology;
    for (int i = 0; i < SCENE_ARRAY_COUNT; i++)
        geometry->arrays[i] = scene_array_ref(arrays[i]);
    return geometry;
}

struct scene_geometry *scene_geometry_ref(struct scene_geometry *geometry)
{
    if (geometry)
        atomic_fetch_add(&geometry->refs, 1);
    return geometry;
}

void scene_geometry_unref(struct scene_geometry *geometry)
{
    if (!geometry || atomic_fetch_sub(&geometry->refs, 1) > 1)
        return;
    for (int i = 0; i < SCENE_ARRAY_COUNT; i++)
        scene_array_unref(geometry->arrays[i]);
    mesh_unref(geometry->mesh);
    budget_free(geometry->cover);
    budget_free(geometry);
}

static const void *values_of(const struct scene_geometry *geometry, enum scene_array_kind kind)
{
    return geometry->arrays[kind] ? geometry->arrays[kind]->values : NULL;
}

static int yield_at_times(struct work *work, size_t vertex)
{
    return vertex % VERTICES_PER_YIELD == 0 ? work_yield(work) : 0;
}

static int create_with_opaque_colors(struct mesh_arrays arrays, struct budget *budget, struct work *work,
                                     struct mesh **mesh)
{
    float *colors = budget_alloc_array(budget, arrays.vertex_count, 4 * sizeof(float));
    int error = colors ? 0 : -ENOMEM;
    for (size_t i = 0; i < arrays.vertex_count && !error; i++) {
        memcpy(&colors[4 * i], &arrays.colors[3 * i], 3 * sizeof(float));
        colors[4 * i + 3] = 1;
        error = yield_at_times(work, i);
    }
    arrays.colors = colors;
    if (!error)
        error = mesh_create(&arrays, budget, work, mesh);
    budget_free(colors);
    return error;
}

static int find_translucency(struct scene_geometry *geometry, const struct mesh_arrays *arrays,
                             struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < arrays->vertex_count && !error; i++) {
        if (arrays->colors[4 * i + 3] < 1) {
            geometry->translucent = true;
            break;
        }
        error = yield_at_times(work, i);
    }
    return error;
}

int scene_geometry_build_mesh(struct scene_geometry *geometry, struct budget *budget, struct work *work)
{
    if (geometry->mesh)
        return 0;
    const struct scene_array *indices = geometry->arrays[SCENE_INDICES];
    const struct scene_array *colors = geometry->arrays[SCENE_COLORS];
    size_t vertex_count = geometry->arrays[SCENE_POSITIONS]->count / 3;
    struct mesh_arrays arrays = {
        .vertex_count = vertex_count,
        .triangle_count = (indices ? indices->count : vertex_count) / scene_corners(geometry->topology),
        .topology = geometry->topology,
        .positions = values_of(geometry, SCENE_POSITIONS),
        .normals = values_of(geometry, SCENE_NORMALS),
        .uvs = values_of(geometry, SCENE_UVS),
        .colors = values_of(geometry, SCENE_COLORS),
        .indices = values_of(geometry, SCENE_INDICES),
        .deformable = geometry->arrays[SCENE_JOINTS] || geometry->arrays[SCENE_MORPHS],
    };
    bool has_alpha = colors && colors->count == 4 * vertex_count;
    int error = has_alpha ? find_translucency(geometry, &arrays, work) : 0;
    if (error < 0)
        return error;
    struct mesh *mesh = NULL;
    if (arrays.topology == TOPOLOGY_POINTS && arrays.triangle_count > LIMIT_STROKED_POINTS)
        error = cloud_create_mesh(&arrays, has_alpha ? 4 : 3, budget, work, &mesh);
    else if (colors && !has_alpha)
        error = create_with_opaque_colors(arrays, budget, work, &mesh);
    else
        error = mesh_create(&arrays, budget, work, &mesh);
    struct mesh *none = NULL;
    if (!error && !atomic_compare_exchange_strong(&geometry->mesh, &none, mesh))
        mesh_unref(mesh);
    return error;
}

/* Sorts the vertices into a grid over the mesh, and grows a box around those of each cell. */
static int fill_cells(const struct scene_geometry *geometry, struct scene_box *cells, struct work *work)
{
    struct scene_box bounds;
    double cells_per_unit[3];
    mesh_bounds(geometry->mesh, bounds.low, bounds.high);
    for (int axis = 0; axis < 3; axis++) {
        double size = (double)bounds.high[axis] - bounds.low[axis];
        cells_per_unit[axis] = size > 0 ? COVER_SIDE / size : 0;
    }

    const float *position = values_of(geometry, SCENE_POSITIONS);
    int error = 0;
    for (size_t i = 0; i < geometry->arrays[SCENE_POSITIONS]->count / 3 && !error; i++, position += 3) {
        int index = 0;
        bool inside = true; /* a cloud's outliers are not */
        for (int axis = 0; axis < 3; axis++) {
            inside = inside && position[axis] >= bounds.low[axis] && position[axis] <= bounds.high[axis];
            double place = inside ? ((double)position[axis] - bounds.low[axis]) * cells_per_unit[axis] : 0;
            index = index * COVER_SIDE + clamp_int((int)place, 0, COVER_SIDE - 1);
        }
        for (int axis = 0; axis < 3 && inside; axis++) {
            if (position[axis] < cells[index].low[axis])
                cells[index].low[axis] = position[axis];
            if (position[axis] > cells[index].high[axis])
                cells[index].high[axis] = position[axis];
        }
        error = yield_at_times(work, i);
    }
    return error;
}

int scene_geometry_build_cover(struct scene_geometry *geometry, struct budget *budget, struct work *work)
{
    if (geometry->cover)
        return 0;
    struct scene_box cells[COVER_CELLS];
    for (int i = 0; i < COVER_CELLS; i++)
        cells[i] = (struct scene_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    int error = fill_cells(geometry, cells, work);
    if (error < 0)
        return error;

    size_t count = 0;
    for (int i = 0; i < COVER_CELLS; i++) {
        if (cells[i].low[0] <= cells[i].high[0])
            cells[count++] = cells[i];
    }
    struct scene_box *none = NULL, *cover = budget_alloc_array(budget, count, sizeof(cells[0]));
    if (!cover)
        return -ENOMEM;
    memcpy(cover, cells, count * sizeof(cells[0]));
    geometry->cover_count = count;
    if (!atomic_compare_exchange_strong(&geometry->cover, &none, cover))
        budget_free(cover);
    return 0;
}
