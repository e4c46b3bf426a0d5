#include "clients/loader/model_surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/model_material.h"
#include "protocol/limits.h"

/* Faces more than about 50 degrees apart meet in a crease: an eight-sided prism is round, a six-sided not. */
static const double crease_cosine = 0.64;

/* What corners must share to be joined. The normal is 0 where the file has none. */
struct corner {
    float position[3], normal[3], color[3];
};

struct vertex {
    struct corner corner;
    float first_face[3]; /* the unit normal of the first face here that has an area */
    float sum[3];        /* of the unit normals of the faces, each weighted by its angle here */
};

/* assimp's own steps for this join by an absolute distance, which ruins small models, and are slow. */
struct welder {
    struct vertex *vertices;
    size_t count;
    uint32_t *slots; /* open addressing: 1 + a vertex's index, or 0 */
    size_t mask;
    bool has_facets; /* STL's normals only repeat what the winding says, and are often wrong */
};

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double result[3])
{
    for (int i = 0; i < 3; i++)
        result[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static bool is_zero(const float vector[3])
{
    return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

/* Gives 0 for what has no direction. */
static void store_unit(float to[3], const double vector[3])
{
    double length = sqrt(dot(vector, vector));
    for (int i = 0; i < 3; i++)
        to[i] = length > 0 && isfinite(length) ? (float)(vector[i] / length) + 0.0F : 0;
}

static struct corner read_corner(const struct model_file *file, const struct aiMesh *mesh, unsigned index,
                                 bool with_colors)
{
    /* Adding 0 turns -0 into 0, so that equal numbers have equal bits. */
    struct aiVector3D position = mesh->mVertices[index];
    struct corner corner = {.position = {position.x + 0.0F, position.y + 0.0F, position.z + 0.0F}};
    for (int i = 0; i < 3; i++) {
        if (isnan(corner.position[i]) || fabsf(corner.position[i]) > LIMIT_NUMBER)
            fail(file->label, "a vertex has the coordinate %g, which is not a usable number",
                 corner.position[i]);
    }
    if (mesh->mNormals) {
        struct aiVector3D normal = mesh->mNormals[index];
        store_unit(corner.normal, (double[3]){normal.x, normal.y, normal.z});
    }
    if (with_colors) {
        struct aiColor4D color = mesh->mColors[0][index];
        corner.color[0] = model_channel(file, color.r);
        corner.color[1] = model_channel(file, color.g);
        corner.color[2] = model_channel(file, color.b);
    }
    return corner;
}

static size_t hash_corner(const struct corner *corner)
{
    uint32_t words[sizeof(*corner) / sizeof(uint32_t)];
    memcpy(words, corner, sizeof(words));
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static bool can_join(const struct vertex *vertex, const struct corner *corner, const float face[3])
{
    double cosine = 0;
    for (int i = 0; i < 3; i++) {
        if (vertex->corner.position[i] != corner->position[i] ||
            vertex->corner.normal[i] != corner->normal[i] || vertex->corner.color[i] != corner->color[i])
            return false;
        cosine += vertex->first_face[i] * face[i];
    }
    return !is_zero(corner->normal) || cosine > crease_cosine || is_zero(face) || is_zero(vertex->first_face);
}

static uint32_t weld_corner(struct welder *welder, const struct corner *corner, const float face[3],
                            double angle)
{
    size_t slot = hash_corner(corner) & welder->mask;
    while (welder->slots[slot] && !can_join(&welder->vertices[welder->slots[slot] - 1], corner, face))
        slot = (slot + 1) & welder->mask;
    if (!welder->slots[slot]) {
        welder->vertices[welder->count].corner = *corner;
        welder->slots[slot] = ++welder->count;
    }
    struct vertex *vertex = &welder->vertices[welder->slots[slot] - 1];
    if (is_zero(vertex->first_face))
        memcpy(vertex->first_face, face, sizeof(vertex->first_face));
    for (int i = 0; i < 3; i++)
        vertex->sum[i] += (float)(angle * face[i]);
    return welder->slots[slot] - 1;
}

static void weld_triangle(struct welder *welder, struct corner corners[3], uint32_t indices[3])
{
    double edges[3][3];
    for (int from = 0; from < 3; from++) {
        for (int i = 0; i < 3; i++)
            edges[from][i] = (double)corners[(from + 1) % 3].position[i] - corners[from].position[i];
    }
    double normal[3];
    float face[3];
    cross(edges[0], edges[1], normal);
    store_unit(face, normal);
    double twice_area = sqrt(dot(normal, normal));
    for (int i = 0; i < 3; i++) {
        if (welder->has_facets && !is_zero(corners[i].normal))
            memcpy(corners[i].normal, face, sizeof(face));
        double angle = atan2(twice_area, -dot(edges[i], edges[(i + 2) % 3]));
        indices[i] = weld_corner(welder, &corners[i], face, angle);
    }
}

static void take_vertices(struct surface *surface, const struct welder *welder, const char *label,
                          bool with_colors)
{
    const size_t size = 3 * sizeof(float);
    surface->vertex_count = welder->count;
    surface->positions = allocate(label, welder->count, size);
    surface->normals = allocate(label, welder->count, size);
    surface->colors = with_colors ? allocate(label, welder->count, size) : NULL;
    for (size_t i = 0; i < welder->count; i++) {
        const struct vertex *vertex = &welder->vertices[i];
        const float *normal = is_zero(vertex->corner.normal) ? vertex->sum : vertex->corner.normal;
        memcpy(&surface->positions[3 * i], vertex->corner.position, size);
        store_unit(&surface->normals[3 * i], (double[3]){normal[0], normal[1], normal[2]});
        if (with_colors)
            memcpy(&surface->colors[3 * i], vertex->corner.color, size);
    }
}

size_t surface_count_triangles(const struct aiMesh *mesh)
{
    size_t count = 0;
    for (unsigned i = 0; i < mesh->mNumFaces; i++)
        count += mesh->mFaces[i].mNumIndices == 3;
    return count;
}

void surface_init(struct surface *surface, const struct model_file *file, const struct aiMesh *mesh,
                  bool with_colors)
{
    size_t triangles = surface_count_triangles(mesh);
    if (triangles > LIMIT_MESH_TRIANGLES)
        fail(file->label, "a mesh has %zu triangles, and the limit is %d", triangles, LIMIT_MESH_TRIANGLES);
    with_colors = with_colors && mesh->mColors[0];

    size_t capacity = 4;
    while (capacity < 4 * triangles)
        capacity *= 2;
    struct welder welder = {
        .vertices = allocate(file->label, 3 * triangles, sizeof(struct vertex)),
        .slots = allocate(file->label, capacity, sizeof(uint32_t)),
        .mask = capacity - 1,
        .has_facets = file->format == MODEL_STL,
    };
    *surface = (struct surface){.indices = allocate(file->label, 3 * triangles, sizeof(uint32_t))};
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        if (mesh->mFaces[i].mNumIndices != 3)
            continue;
        struct corner corners[3];
        for (int j = 0; j < 3; j++)
            corners[j] = read_corner(file, mesh, mesh->mFaces[i].mIndices[j], with_colors);
        weld_triangle(&welder, corners, &surface->indices[surface->index_count]);
        surface->index_count += 3;
    }
    take_vertices(surface, &welder, file->label, with_colors);
    free(welder.vertices);
    free(welder.slots);
}

void surface_transform(struct surface *surface, const double matrix[3][4])
{
    /* Normals go by the inverse transpose, which is the cofactors over the determinant. */
    double cofactors[3][3];
    for (int row = 0; row < 3; row++)
        cross(matrix[(row + 1) % 3], matrix[(row + 2) % 3], cofactors[row]);
    bool mirrors = dot(matrix[0], cofactors[0]) < 0;

    for (size_t i = 0; i < 3 * surface->vertex_count; i += 3) {
        const double position[3] = {surface->positions[i], surface->positions[i + 1],
                                    surface->positions[i + 2]};
        const double normal[3] = {surface->normals[i], surface->normals[i + 1], surface->normals[i + 2]};
        double turned[3];
        for (int row = 0; row < 3; row++) {
            surface->positions[i + row] = (float)(dot(matrix[row], position) + matrix[row][3]);
            turned[row] = (mirrors ? -1 : 1) * dot(cofactors[row], normal);
        }
        store_unit(&surface->normals[i], turned);
    }
    for (size_t i = 0; mirrors && i < surface->index_count; i += 3) {
        uint32_t second = surface->indices[i + 1];
        surface->indices[i + 1] = surface->indices[i + 2];
        surface->indices[i + 2] = second;
    }
}

void surface_finish(struct surface *surface)
{
    free(surface->positions);
    free(surface->normals);
    free(surface->colors);
    free(surface->indices);
}
