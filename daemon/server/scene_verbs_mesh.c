#include "server/scene_verbs_mesh.h"

#include <errno.h>
#include <string.h>

#include "protocol/command.h"
#include "protocol/limits.h"
#include "protocol/value.h"

enum { NUMBERS_PER_YIELD = 131072 };

/* Filled in on a worker, and then only read. */
struct mesh_upload {
    struct scene_array *arrays[SCENE_ARRAY_COUNT]; /* NULL where not given */
};

static const struct {
    const char *name;
    size_t least, most; /* numbers a vertex */
    const char *needed;
} forms[SCENE_ARRAY_COUNT] = {
    [SCENE_NORMALS] = {"normals", 3, 3, "3"},    [SCENE_UVS] = {"uvs", 2, 2, "2"},
    [SCENE_COLORS] = {"colors", 3, 4, "3 or 4"}, [SCENE_JOINTS] = {"joints", 4, 4, "4"},
    [SCENE_WEIGHTS] = {"weights", 4, 4, "4"},
};

static int fill_array(struct scene_array *array, const void *values, bool are_indices, struct work *work)
{
    uint32_t *numbers = array->values;
    uint32_t largest = 0;
    int error = 0;
    for (size_t start = 0; start < array->count && !error; start += NUMBERS_PER_YIELD) {
        size_t end = array->count - start < NUMBERS_PER_YIELD ? array->count : start + NUMBERS_PER_YIELD;
        memcpy(numbers + start, (const uint32_t *)values + start, (end - start) * sizeof(*numbers));
        for (size_t i = start; are_indices && i < end; i++)
            largest = numbers[i] > largest ? numbers[i] : largest;
        error = work_yield(work);
    }
    array->largest_index = largest;
    return error;
}

#define LIST(key) ((struct array){(key).values, (key).count})

static void list_arrays(const struct command *command, struct array given[SCENE_ARRAY_COUNT])
{
    const struct rasterd_mesh *keys = &command->mesh;
    if (command->verb->kind == VERB_KEYFRAMES) {
        given[0] = LIST(command->keyframes.times);
        given[1] = LIST(command->keyframes.values);
    } else if (command->verb->kind == VERB_MORPH) {
        given[0] = LIST(command->morph.weights);
    } else {
        given[SCENE_POSITIONS] = LIST(keys->positions);
        given[SCENE_NORMALS] = LIST(keys->normals);
        given[SCENE_UVS] = LIST(keys->uvs);
        given[SCENE_COLORS] = LIST(keys->colors);
        given[SCENE_INDICES] = LIST(keys->indices);
        given[SCENE_JOINTS] = LIST(keys->joints);
        given[SCENE_WEIGHTS] = LIST(keys->weights);
        given[SCENE_MORPHS] = LIST(keys->morphs);
        given[SCENE_MORPH_NORMALS] = LIST(keys->morphnormals);
    }
}

int mesh_upload_create(const struct command *command, struct budget *budget, struct work *work,
                       struct mesh_upload **upload, struct refusal *refusal)
{
    struct array given[SCENE_ARRAY_COUNT] = {0};
    list_arrays(command, given);
    struct mesh_upload *made = budget_zalloc(budget, 1, sizeof(*made));
    int error = made ? 0 : -ENOMEM;
    for (int i = 0; i < SCENE_ARRAY_COUNT && !error; i++) {
        if (!given[i].values)
            continue;
        made->arrays[i] = scene_array_create(budget, given[i].count);
        error = made->arrays[i] ? fill_array(made->arrays[i], given[i].values, i == SCENE_INDICES, work)
                                : -ENOMEM;
    }
    if (error < 0) {
        mesh_upload_destroy(made);
        return error;
    }
    *upload = made;
    return 0;
}

void mesh_upload_destroy(struct mesh_upload *upload)
{
    for (int i = 0; upload && i < SCENE_ARRAY_COUNT; i++)
        scene_array_unref(upload->arrays[i]);
    budget_free(upload);
}

struct scene_array *const *mesh_upload_lists(const struct mesh_upload *upload)
{
    return upload ? upload->arrays : NULL;
}

/* Ends a refusal that is about one array. */
static int refuse_if_kept(struct refusal *refusal, const struct scene_array *uploaded, const char *name)
{
    if (uploaded)
        return -EINVAL;
    return refuse_more(refusal, "; they are kept from before, so give them again or drop them with %s=\"\"",
                       name);
}

static int check_arrays(struct scene_array *const arrays[], const struct mesh_upload *upload,
                        struct refusal *refusal)
{
    if (!arrays[SCENE_POSITIONS])
        return refuse(refusal, "mesh: a mesh needs positions=, with X,Y,Z for each vertex");
    size_t vertices = arrays[SCENE_POSITIONS]->count / 3;

    for (int i = 0; i < SCENE_ARRAY_COUNT; i++) {
        size_t count = arrays[i] && forms[i].name ? arrays[i]->count : 0;
        if (count == 0 || count == forms[i].least * vertices || count == forms[i].most * vertices)
            continue;
        refuse(refusal, "mesh %s=: there are %zu numbers, but each of the %zu vertices needs %s",
               forms[i].name, count, vertices, forms[i].needed);
        return refuse_if_kept(refusal, upload->arrays[i], forms[i].name);
    }

    const struct scene_array *indices = arrays[SCENE_INDICES];
    if (indices && indices->largest_index >= vertices) {
        refuse(refusal, "mesh indices=: index %u is out of range, as the vertices are 0 to %zu",
               indices->largest_index, vertices - 1);
        return refuse_if_kept(refusal, upload->arrays[SCENE_INDICES], "indices");
    }
    return 0;
}

static int check_deformation(struct scene_array *const arrays[], const struct mesh_upload *upload,
                             struct refusal *refusal)
{
    if (!arrays[SCENE_JOINTS] != !arrays[SCENE_WEIGHTS])
        return refuse(refusal, "mesh: joints= and weights= go together; give both, or drop both");
    size_t each = arrays[SCENE_POSITIONS]->count,
           count = arrays[SCENE_MORPHS] ? arrays[SCENE_MORPHS]->count : 0;
    if (count % each != 0) {
        refuse(refusal, "mesh morphs=: there are %zu numbers, but each target needs %zu, as positions= has",
               count, each);
        return refuse_if_kept(refusal, upload->arrays[SCENE_MORPHS], "morphs");
    }
    if (count / each > LIMIT_MORPH_TARGETS)
        return refuse(refusal, "mesh morphs=: the limit is %d morph targets", LIMIT_MORPH_TARGETS);
    if (arrays[SCENE_MORPH_NORMALS] && arrays[SCENE_MORPH_NORMALS]->count != count) {
        refuse(refusal, "mesh morphnormals=: there are %zu numbers, but morphs= has %zu",
               arrays[SCENE_MORPH_NORMALS]->count, count);
        return refuse_if_kept(refusal, upload->arrays[SCENE_MORPH_NORMALS], "morphnormals");
    }
    return 0;
}

static int check_topology(struct scene_array *const arrays[], enum topology topology, struct refusal *refusal)
{
    static const char *const nouns[] = {
        [TOPOLOGY_TRIANGLES] = "triangle", [TOPOLOGY_LINES] = "line", [TOPOLOGY_POINTS] = "point"};
    const struct scene_array *indices = arrays[SCENE_INDICES];
    size_t count = indices ? indices->count : arrays[SCENE_POSITIONS]->count / 3;
    size_t corners = scene_corners(topology);
    if (count % corners != 0 && indices)
        return refuse(refusal, "mesh indices=: expected %zu for each %s; got %zu", corners, nouns[topology],
                      count);
    if (count % corners != 0)
        return refuse(refusal, "mesh positions=: without indices=, %zu vertices are not whole %ss", count,
                      nouns[topology]);
    if (count / corners > LIMIT_MESH_TRIANGLES)
        return refuse(refusal, "mesh: %zu %ss are too many; the limit is %d", count / corners,
                      nouns[topology], LIMIT_MESH_TRIANGLES);
    return 0;
}

int mesh_upload_apply(const struct mesh_upload *upload, enum topology topology, struct budget *budget,
                      struct scene_geometry **geometry, struct refusal *refusal)
{
    struct scene_array *arrays[SCENE_ARRAY_COUNT] = {0};
    if (*geometry)
        memcpy(arrays, (*geometry)->arrays, sizeof(arrays));
    for (int i = 0; i < SCENE_ARRAY_COUNT; i++) {
        if (upload->arrays[i])
            arrays[i] = upload->arrays[i]->count > 0 ? upload->arrays[i] : NULL;
    }
    int error = check_arrays(arrays, upload, refusal);
    if (error < 0 || (error = check_topology(arrays, topology, refusal)) < 0 ||
        (error = check_deformation(arrays, upload, refusal)) < 0)
        return error;
    if (*geometry && (*geometry)->topology == topology &&
        memcmp(arrays, (*geometry)->arrays, sizeof(arrays)) == 0)
        return 0;

    struct scene_geometry *replacement = scene_geometry_create(budget, arrays, topology);
    if (!replacement)
        return -ENOMEM;
    scene_geometry_unref(*geometry);
    *geometry = replacement;
    return 0;
}
