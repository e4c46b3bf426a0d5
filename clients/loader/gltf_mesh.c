#include <stdio.h>

#include "clients/loader/fail.h"
#include "clients/loader/gltf.h"
#include "protocol/limits.h"

enum { POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN };

/* About what joining the vertices takes for each corner. */
enum { CORNER_BYTES = 48 };

static struct model_array read_array(struct gltf *gltf, const json_t *reference, size_t count, int least,
                                     int most)
{
    if (!reference)
        return (struct model_array){0};
    const struct gltf_accessor *accessor = gltf_read_numbers(gltf, reference);
    if (accessor->count < count || accessor->width < least || accessor->width > most)
        gltf_fail(gltf, "the arrays of a mesh don't agree");
    return (struct model_array){accessor->numbers, accessor->width};
}

static const json_t *numbered(const json_t *attributes, const char *name, int number)
{
    char key[32];
    snprintf(key, sizeof(key), "%s_%d", name, number);
    return member(attributes, key);
}

static void read_influences(struct gltf *gltf, const json_t *attributes, struct model_mesh *mesh)
{
    size_t count = mesh->vertex_count;
    gltf_unfold(gltf, 2 * count, INFLUENCES * sizeof(float));
    float *joints = model_allocate(gltf->model, count, INFLUENCES * sizeof(float));
    float *weights = model_allocate(gltf->model, count, INFLUENCES * sizeof(float));
    for (int set = 0; numbered(attributes, "JOINTS", set); set++) {
        const float *set_joints = read_array(gltf, numbered(attributes, "JOINTS", set), count, 4, 4).values;
        const float *set_weights = read_array(gltf, numbered(attributes, "WEIGHTS", set), count, 4, 4).values;
        gltf_unfold(gltf, count, 1);
        if (!set_joints || !set_weights)
            gltf_fail(gltf, "a mesh has joints without weights");
        for (size_t i = 0; i < 4 * count; i++)
            model_add_influence(&joints[i / 4 * INFLUENCES], &weights[i / 4 * INFLUENCES], set_joints[i],
                                set_weights[i]);
    }
    mesh->arrays[ARRAY_JOINTS] = (struct model_array){joints, INFLUENCES};
    mesh->arrays[ARRAY_WEIGHTS] = (struct model_array){weights, INFLUENCES};
}

static void read_targets(struct gltf *gltf, const json_t *list, struct model_mesh *mesh)
{
    mesh->target_count = json_array_size(list);
    if (mesh->target_count > LIMIT_MORPH_TARGETS)
        fail(gltf->model->file.label, "a mesh has %zu morph targets, and the limit is %d", mesh->target_count,
             LIMIT_MORPH_TARGETS);
    size_t used = mesh->index_count < mesh->vertex_count ? mesh->index_count : mesh->vertex_count;
    gltf_unfold(gltf, mesh->target_count, used * 3 * sizeof(float));
    struct model_target *targets = model_allocate(gltf->model, mesh->target_count, sizeof(*targets));
    for (size_t i = 0; i < mesh->target_count; i++) {
        const json_t *target = json_array_get(list, i);
        targets[i].positions = read_array(gltf, member(target, "POSITION"), mesh->vertex_count, 3, 3).values;
        targets[i].normals = read_array(gltf, member(target, "NORMAL"), mesh->vertex_count, 3, 3).values;
    }
    mesh->targets = targets;
}

/* Spells out a strip, loop or fan. */
static void unroll(struct model *model, int mode, struct model_mesh *mesh)
{
    const uint32_t *from = mesh->indices;
    size_t count = mesh->index_count, corners = mesh->corners;
    size_t pieces = count < corners ? 0 : count - corners + 1 + (mode == LINE_LOOP);
    uint32_t *to = model_allocate(model, pieces, corners * sizeof(*to));
    mesh->indices = to;
    mesh->index_count = pieces * corners;
    for (size_t i = 0; i < pieces; i++) {
        size_t odd = mode == TRIANGLE_STRIP && i % 2;
        *to++ = from[mode == TRIANGLE_FAN ? 0 : i];
        *to++ = from[(i + 1 + odd) % count];
        if (corners == 3)
            *to++ = from[i + 2 - odd];
    }
}

static void read_indices(struct gltf *gltf, const json_t *primitive, struct model_mesh *mesh)
{
    double mode = number_or(member(primitive, "mode"), TRIANGLES);
    if (mode < POINTS || mode > TRIANGLE_FAN)
        gltf_fail(gltf, "a mesh has an unknown mode");
    mesh->corners = mode >= TRIANGLES ? 3 : mode >= LINES ? 2 : 1;
    const struct gltf_accessor *given =
        member(primitive, "indices") ? gltf_read_integers(gltf, member(primitive, "indices")) : NULL;
    mesh->index_count = given ? given->count : mesh->vertex_count;
    gltf_unfold(gltf, mesh->index_count, CORNER_BYTES);
    mesh->indices = given ? given->integers : model_sequence(gltf->model, mesh->vertex_count);
    if (mode != POINTS && mode != LINES && mode != TRIANGLES)
        unroll(gltf->model, (int)mode, mesh);
    mesh->index_count -= mesh->index_count % mesh->corners;
}

void gltf_read_mesh(struct gltf *gltf, const json_t *primitive, struct model_mesh *mesh)
{
    const json_t *attributes = member(primitive, "attributes");
    if (!member(attributes, "POSITION"))
        return;
    if (member(primitive, "material"))
        mesh->material = &gltf->materials[gltf_index(gltf, "materials", member(primitive, "material"))];
    size_t count = gltf_read_numbers(gltf, member(attributes, "POSITION"))->count;
    const json_t *uvs = numbered(attributes, "TEXCOORD", mesh->material ? mesh->material->uv_set : 0);

    mesh->vertex_count = count;
    mesh->linear_colors = true;
    mesh->arrays[ARRAY_POSITIONS] = read_array(gltf, member(attributes, "POSITION"), count, 3, 3);
    mesh->arrays[ARRAY_NORMALS] = read_array(gltf, member(attributes, "NORMAL"), count, 3, 3);
    mesh->arrays[ARRAY_UVS] = read_array(gltf, uvs, count, 2, 2);
    mesh->arrays[ARRAY_COLORS] = read_array(gltf, member(attributes, "COLOR_0"), count, 3, 4);
    if (member(attributes, "JOINTS_0"))
        read_influences(gltf, attributes, mesh);
    read_indices(gltf, primitive, mesh);
    read_targets(gltf, member(primitive, "targets"), mesh);
}
