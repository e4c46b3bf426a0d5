/* assimp's own steps for this join by an absolute distance, which ruins small models, and are slow. */
#include "clients/loader/model_surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/vector.h"
#include "protocol/limits.h"

/* Faces more than about 50 degrees apart meet in a crease: an eight-sided prism is round, a six-sided not. */
static const double crease_cosine = 0.64;

/* Open addressing. A slot holds 1 + the number of an entry, or 0. */
struct table {
    uint32_t *slots;
    size_t mask;
};

/* The corners at one position whose faces are smooth with each other. */
struct fan {
    uint32_t vertex;     /* one of the mesh's that lie there */
    float first_face[3]; /* the unit normal of the first face that has an area */
    float sum[3];        /* of the unit normals of the faces, each weighted by its angle here */
};

struct welder {
    const char *label;
    const struct model_mesh *mesh;
    bool has_facets; /* STL's normals only repeat what the winding says, and are often wrong */

    struct fan *fans;
    size_t fan_count;
    uint32_t *fan_of; /* for each corner, 1 + its fan's number, or 0 if it has the file's normal */

    uint32_t *corners; /* for each joined vertex, the first corner that has it */
    size_t count;
};

static struct table table_create(const char *label, size_t entries)
{
    size_t capacity = 4;
    while (capacity < entries + entries / 3 + 1)
        capacity *= 2;
    return (struct table){allocate(label, capacity, sizeof(uint32_t)), capacity - 1};
}

static uint64_t hash_numbers(uint64_t hash, const float *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        float number = numbers[i] + 0.0F; /* turns -0 into 0 */
        uint32_t bits = 0;
        memcpy(&bits, &number, sizeof(bits));
        hash = (hash ^ bits) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static bool are_equal(const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i++) {
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            return false;
    }
    return true;
}

static bool has_direction(const float vector[3])
{
    float size = fabsf(vector[0]) + fabsf(vector[1]) + fabsf(vector[2]);
    return size > 0 && isfinite(size);
}

/* Gives 0 for what has no direction. */
static void store_unit(float to[3], const double vector[3])
{
    double length = sqrt(dot(vector, vector));
    for (int i = 0; i < 3; i++)
        to[i] = length > 0 && isfinite(length) ? (float)(vector[i] / length) + 0.0F : 0;
}

static const float *vertex_values(const struct model_mesh *mesh, int array, size_t vertex)
{
    return mesh->arrays[array].values + vertex * mesh->arrays[array].width;
}

static void check_mesh(const char *label, const struct model_mesh *mesh)
{
    if (mesh->index_count / mesh->corners > LIMIT_MESH_TRIANGLES)
        fail(label, "a mesh has %zu %s, and the limit is %d", mesh->index_count / mesh->corners,
             mesh->corners == 3 ? "triangles" : "lines or points", LIMIT_MESH_TRIANGLES);
    for (size_t i = 0; i < mesh->index_count; i++) {
        if (mesh->indices[i] >= mesh->vertex_count)
            fail(label, "the file is damaged: a mesh of %zu vertices refers to number %u", mesh->vertex_count,
                 mesh->indices[i]);
        const float *position = vertex_values(mesh, ARRAY_POSITIONS, mesh->indices[i]);
        for (int axis = 0; axis < 3; axis++) {
            if (isnan(position[axis]) || fabsf(position[axis]) > LIMIT_NUMBER)
                fail(label, "a vertex has the coordinate %g, which is not a usable number", position[axis]);
        }
    }
}

static bool is_smooth_with(const struct fan *fan, const float face[3])
{
    double cosine = 0;
    for (int i = 0; i < 3; i++)
        cosine += fan->first_face[i] * face[i];
    return cosine > crease_cosine || !has_direction(face) || !has_direction(fan->first_face);
}

static uint32_t find_fan(struct welder *welder, struct table table, uint32_t vertex, const float face[3])
{
    const float *position = vertex_values(welder->mesh, ARRAY_POSITIONS, vertex);
    size_t slot = hash_numbers(0, position, 3) & table.mask;
    for (; table.slots[slot]; slot = (slot + 1) & table.mask) {
        const struct fan *fan = &welder->fans[table.slots[slot] - 1];
        if (are_equal(position, vertex_values(welder->mesh, ARRAY_POSITIONS, fan->vertex), 3) &&
            is_smooth_with(fan, face))
            return table.slots[slot];
    }
    welder->fans[welder->fan_count].vertex = vertex;
    table.slots[slot] = ++welder->fan_count;
    return table.slots[slot];
}

static void smooth_triangle(struct welder *welder, struct table table, size_t first)
{
    const struct model_mesh *mesh = welder->mesh;
    double edges[3][3], normal[3];
    for (int i = 0; i < 3; i++) {
        const float *from = vertex_values(mesh, ARRAY_POSITIONS, mesh->indices[first + i]);
        const float *to = vertex_values(mesh, ARRAY_POSITIONS, mesh->indices[first + (i + 1) % 3]);
        for (int axis = 0; axis < 3; axis++)
            edges[i][axis] = (double)to[axis] - from[axis];
    }
    float face[3];
    cross(edges[0], edges[1], normal);
    store_unit(face, normal);
    for (int i = 0; i < 3; i++) {
        uint32_t vertex = mesh->indices[first + i];
        bool given =
            mesh->arrays[ARRAY_NORMALS].values && has_direction(vertex_values(mesh, ARRAY_NORMALS, vertex));
        if (given && !welder->has_facets)
            continue;
        welder->fan_of[first + i] = given ? ++welder->fan_count : find_fan(welder, table, vertex, face);
        struct fan *fan = &welder->fans[welder->fan_of[first + i] - 1];
        if (!has_direction(fan->first_face))
            memcpy(fan->first_face, face, sizeof(face));
        double angle = given ? 1 : atan2(sqrt(dot(normal, normal)), -dot(edges[i], edges[(i + 2) % 3]));
        for (int axis = 0; axis < 3; axis++)
            fan->sum[axis] += (float)(angle * face[axis]);
    }
}

/* By position alone, so that seams in the texture coordinates don't show in the light. */
static void smooth(struct welder *welder)
{
    size_t count = welder->mesh->index_count;
    struct table table = table_create(welder->label, count);
    for (size_t i = 0; i < count; i += 3)
        smooth_triangle(welder, table, i);
    free(table.slots);
}

static int array_width(const struct model_mesh *mesh, int array)
{
    if (array == ARRAY_NORMALS && mesh->corners == 3)
        return 3;
    return mesh->arrays[array].values ? mesh->arrays[array].width : 0;
}

static const float *corner_values(const struct welder *welder, int array, size_t corner)
{
    if (array == ARRAY_NORMALS && welder->fan_of[corner])
        return welder->fans[welder->fan_of[corner] - 1].sum;
    return vertex_values(welder->mesh, array, welder->mesh->indices[corner]);
}

static bool can_join(const struct welder *welder, size_t a, size_t b)
{
    const struct model_mesh *mesh = welder->mesh;
    if (mesh->target_count && mesh->indices[a] != mesh->indices[b])
        return false;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        int width = array_width(mesh, array);
        if (width && !are_equal(corner_values(welder, array, a), corner_values(welder, array, b), width))
            return false;
    }
    return true;
}

static size_t hash_corner(const struct welder *welder, size_t corner)
{
    const struct model_mesh *mesh = welder->mesh;
    uint64_t hash = mesh->target_count ? mesh->indices[corner] : 0;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        int width = array_width(mesh, array);
        if (width)
            hash = hash_numbers(hash, corner_values(welder, array, corner), width);
    }
    return hash;
}

static struct rasterd_indices join(struct welder *welder)
{
    size_t count = welder->mesh->index_count;
    uint32_t *indices = allocate(welder->label, count, sizeof(*indices));
    struct table table = table_create(welder->label, count);
    for (size_t i = 0; i < count; i++) {
        size_t slot = hash_corner(welder, i) & table.mask;
        while (table.slots[slot] && !can_join(welder, i, welder->corners[table.slots[slot] - 1]))
            slot = (slot + 1) & table.mask;
        if (!table.slots[slot]) {
            welder->corners[welder->count] = i;
            table.slots[slot] = ++welder->count;
        }
        indices[i] = table.slots[slot] - 1;
    }
    free(table.slots);
    return (struct rasterd_indices){indices, count};
}

static float usable(float number)
{
    return fabsf(number) <= LIMIT_NUMBER ? number : 0;
}

static void convert_vertex(const struct model_mesh *mesh, int array, const float *from, float *to)
{
    int width = array_width(mesh, array);
    for (int i = 0; i < width; i++)
        to[i] = usable(from[i]);
    if (array == ARRAY_NORMALS) {
        store_unit(to, (double[3]){from[0], from[1], from[2]});
    } else if (array == ARRAY_UVS && mesh->material && mesh->material->moves_uvs) {
        const float(*rows)[3] = mesh->material->uv_matrix;
        for (int i = 0; i < 2; i++)
            to[i] = usable(rows[i][0] * from[0] + rows[i][1] * from[1] + rows[i][2]);
    } else if (array == ARRAY_COLORS) {
        for (int i = 0; i < width; i++)
            to[i] = mesh->linear_colors && i < 3 ? srgb_from_linear(from[i]) : clamp_unit(from[i]);
    } else if (array == ARRAY_WEIGHTS) {
        float sum = 0;
        for (int i = 0; i < width; i++)
            sum += to[i];
        for (int i = 0; i < width && sum > 0; i++)
            to[i] /= sum;
    }
}

static struct rasterd_floats gather(const struct welder *welder, int array)
{
    size_t width = array_width(welder->mesh, array);
    if (!width)
        return (struct rasterd_floats){0};
    float *values = allocate(welder->label, welder->count, width * sizeof(*values));
    for (size_t i = 0; i < welder->count; i++)
        convert_vertex(welder->mesh, array, corner_values(welder, array, welder->corners[i]),
                       &values[i * width]);
    return (struct rasterd_floats){values, welder->count * width};
}

static struct rasterd_floats gather_targets(const struct welder *welder, bool normals)
{
    const struct model_mesh *mesh = welder->mesh;
    bool wanted = false;
    for (size_t i = 0; i < mesh->target_count; i++)
        wanted = wanted || !normals || (mesh->targets[i].normals && array_width(mesh, ARRAY_NORMALS));
    if (!wanted)
        return (struct rasterd_floats){0};
    size_t size = 3 * welder->count;
    float *values = allocate(welder->label, mesh->target_count, size * sizeof(*values));
    for (size_t target = 0; target < mesh->target_count; target++) {
        const float *from = normals ? mesh->targets[target].normals : mesh->targets[target].positions;
        for (size_t i = 0; from && i < size; i++)
            values[target * size + i] =
                usable(from[3 * (size_t)mesh->indices[welder->corners[i / 3]] + i % 3]);
    }
    return (struct rasterd_floats){values, mesh->target_count * size};
}

void surface_init(struct surface *surface, const struct model_file *file, const struct model_mesh *mesh)
{
    *surface = (struct surface){0};
    for (int array = 0; array < ARRAY_COUNT && !mesh->indices; array++)
        surface->arrays[array] = (struct rasterd_floats){mesh->arrays[array].values,
                                                         mesh->vertex_count * array_width(mesh, array)};
    if (!mesh->indices)
        return;
    check_mesh(file->label, mesh);
    struct welder welder = {
        .label = file->label,
        .mesh = mesh,
        .has_facets = file->format == MODEL_STL,
        .fans = allocate(file->label, mesh->index_count, sizeof(struct fan)),
        .fan_of = allocate(file->label, mesh->index_count, sizeof(uint32_t)),
        .corners = allocate(file->label, mesh->index_count, sizeof(uint32_t)),
    };
    if (mesh->corners == 3)
        smooth(&welder);
    surface->indices = join(&welder);
    for (int array = 0; array < ARRAY_COUNT; array++)
        surface->arrays[array] = gather(&welder, array);
    surface->morphs = gather_targets(&welder, false);
    surface->morph_normals = gather_targets(&welder, true);
    free(welder.fans);
    free(welder.fan_of);
    free(welder.corners);
}

void surface_finish(struct surface *surface)
{
    /* Without indices the arrays are the mesh's own. */
    for (int array = 0; array < ARRAY_COUNT && surface->indices.values; array++)
        free((void *)surface->arrays[array].values);
    free((void *)surface->morphs.values);
    free((void *)surface->morph_normals.values);
    free((void *)surface->indices.values);
}
