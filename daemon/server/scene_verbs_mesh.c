#include "server/scene_verbs_mesh.h"

#include <errno.h>
#include <string.h>

#include "protocol/command.h"
#include "protocol/limits.h"
#include "protocol/upload.h"
#include "protocol/validate.h"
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

static const char *const nouns[] = {
    [TOPOLOGY_TRIANGLES] = "triangle", [TOPOLOGY_LINES] = "line", [TOPOLOGY_POINTS] = "point"};

/* Where each list lies in the command, or NULL. */
static void find_lists(const struct command *command, const void *lists[SCENE_ARRAY_COUNT])
{
    const struct rasterd_mesh *keys = &command->mesh;
    if (command->verb->kind != VERB_MESH) {
        for (size_t i = 0; i < command->verb->field_count; i++)
            if (field_is_array(&command->verb->fields[i]))
                *lists++ = command_value(command, &command->verb->fields[i]);
    } else {
        lists[SCENE_POSITIONS] = &keys->positions;
        lists[SCENE_NORMALS] = &keys->normals;
        lists[SCENE_UVS] = &keys->uvs;
        lists[SCENE_COLORS] = &keys->colors;
        lists[SCENE_INDICES] = &keys->indices;
        lists[SCENE_JOINTS] = &keys->joints;
        lists[SCENE_WEIGHTS] = &keys->weights;
        lists[SCENE_MORPHS] = &keys->morphs;
        lists[SCENE_MORPH_NORMALS] = &keys->morphnormals;
    }
}

/* Where a list's numbers come from: the command, or else its memfd. */
struct source {
    struct array given;
    const struct deferred *deferred;
    size_t size; /* in bytes */
};

static void find_sources(const struct command *command, struct source sources[SCENE_ARRAY_COUNT])
{
    const void *lists[SCENE_ARRAY_COUNT] = {0};
    find_lists(command, lists);
    for (int i = 0; i < SCENE_ARRAY_COUNT; i++) {
        sources[i] = (struct source){0};
        if (lists[i])
            memcpy(&sources[i].given, lists[i], sizeof sources[i].given);
        for (const struct deferred *deferred = command->deferred; deferred; deferred = deferred->next)
            if (command_value(command, deferred->field) == lists[i])
                sources[i].deferred = deferred;
        for (size_t k = 0; k < command->verb->field_count; k++)
            if (command_value(command, &command->verb->fields[k]) == lists[i])
                sources[i].size = sources[i].given.count * array_element(&command->verb->fields[k]);
    }
}

static int fill_array(struct scene_array *array, const struct command *command, struct source source, int fd,
                      bool are_indices, struct work *work, struct refusal *refusal)
{
    uint32_t *numbers = array->values;
    uint32_t largest = 0;
    int error = 0;
    for (size_t start = 0; start < array->count && !error; start += NUMBERS_PER_YIELD) {
        size_t end = array->count - start < NUMBERS_PER_YIELD ? array->count : start + NUMBERS_PER_YIELD;
        size_t size = (end < array->count ? end * sizeof *numbers : source.size) - start * sizeof *numbers;
        if (!source.deferred)
            memcpy(numbers + start, (const char *)source.given.values + start * sizeof *numbers, size);
        else if (upload_read(command, source.deferred, fd, start * sizeof *numbers, numbers + start, size,
                             refusal) < 0)
            return -EINVAL;
        for (size_t i = start; are_indices && i < end; i++)
            largest = numbers[i] > largest ? numbers[i] : largest;
        error = work_yield(work);
    }
    array->largest_index = largest;
    return error;
}

/* All the memory is asked for before any is written. */
static int copy_arrays(const struct command *command, const struct source sources[], int fd,
                       struct budget *budget, struct work *work, struct mesh_upload **upload,
                       struct refusal *refusal)
{
    struct mesh_upload *made = budget_zalloc(budget, 1, sizeof(*made));
    int error = made ? 0 : -ENOMEM;
    for (int i = 0; i < SCENE_ARRAY_COUNT && !error; i++)
        if ((sources[i].given.values || sources[i].deferred) &&
            !(made->arrays[i] =
                  scene_array_create(budget, (sources[i].size + ARRAY_ELEMENT - 1) / ARRAY_ELEMENT)))
            error = -ENOMEM;
    for (int i = 0; i < SCENE_ARRAY_COUNT && !error; i++)
        if (made->arrays[i])
            error = fill_array(made->arrays[i], command, sources[i], fd, i == SCENE_INDICES, work, refusal);
    if (error < 0) {
        mesh_upload_destroy(made);
        return error;
    }
    *upload = made;
    return 0;
}

int mesh_upload_create(const struct command *command, struct budget *budget, struct work *work,
                       struct mesh_upload **upload, struct refusal *refusal)
{
    struct source sources[SCENE_ARRAY_COUNT];
    find_sources(command, sources);
    return copy_arrays(command, sources, -1, budget, work, upload, refusal);
}

static int check_target_count(size_t count, const char *label, struct refusal *refusal)
{
    if (count <= LIMIT_MORPH_TARGETS)
        return 0;
    return refuse(refusal, "%s: the limit is %d morph targets", label, LIMIT_MORPH_TARGETS);
}

static int check_element_count(size_t corners, enum topology topology, struct refusal *refusal)
{
    size_t count = corners / scene_corners(topology);
    if (count <= LIMIT_MESH_TRIANGLES)
        return 0;
    return refuse(refusal, "mesh: %zu %ss are too many; the limit is %d", count, nouns[topology],
                  LIMIT_MESH_TRIANGLES);
}

/* The limits that a command's own counts show to be passed, whatever the mesh has from before. */
static int check_counts(const struct command *command, struct refusal *refusal)
{
    if (command->verb->kind == VERB_MORPH)
        return check_target_count(command->morph.weights.count, "morph weights=", refusal);
    if (command->verb->kind == VERB_KEYFRAMES) {
        const struct rasterd_keyframes *keys = &command->keyframes;
        size_t each = keys->times.count * (keys->interpolation == RASTERD_INTERPOLATION_CUBIC ? 3 : 1);
        bool weighs = keys->property == RASTERD_PROPERTY_WEIGHTS && each;
        return weighs ? check_target_count(keys->values.count / each, "keyframes values=", refusal) : 0;
    }
    if (command->verb->kind != VERB_MESH)
        return 0;
    const struct rasterd_mesh *keys = &command->mesh;
    if (keys->topology &&
        check_element_count(keys->indices.count, (enum topology)(keys->topology - 1), refusal) < 0)
        return -EINVAL;
    size_t each = keys->positions.count;
    return each ? check_target_count(keys->morphs.count / each, "mesh morphs=", refusal) : 0;
}

/* Many numbers take longer to check than a job may go without yielding. */
static int validate(const struct command *command, struct work *work, struct refusal *refusal)
{
    bool many = upload_size(command) / sizeof(float) > 8 * (size_t)NUMBERS_PER_YIELD;
    if (many)
        work_stand_aside(work);
    int error = command_validate_arrays(command, refusal);
    if (many)
        work_rejoin(work);
    return error;
}

int mesh_upload_load(struct command *command, int fd, struct budget *budget, struct work *work,
                     struct mesh_upload **upload, struct refusal *refusal)
{
    if (check_counts(command, refusal) < 0 ||
        (command->deferred && upload_check_memfd(command, fd, refusal) < 0))
        return -EINVAL;
    struct source sources[SCENE_ARRAY_COUNT];
    find_sources(command, sources);
    struct mesh_upload *made;
    int error = copy_arrays(command, sources, fd, budget, work, &made, refusal);
    if (error)
        return error;

    for (int i = 0; i < SCENE_ARRAY_COUNT; i++)
        if (sources[i].deferred)
            array_set(command, sources[i].deferred->field,
                      (struct array){made->arrays[i]->values, sources[i].given.count});
    command->deferred = NULL;
    error = validate(command, work, refusal);
    if (error)
        mesh_upload_destroy(made);
    else
        *upload = made;
    return error;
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
    if (check_target_count(count / each, "mesh morphs=", refusal) < 0)
        return -EINVAL;
    if (arrays[SCENE_MORPH_NORMALS] && arrays[SCENE_MORPH_NORMALS]->count != count) {
        refuse(refusal, "mesh morphnormals=: there are %zu numbers, but morphs= has %zu",
               arrays[SCENE_MORPH_NORMALS]->count, count);
        return refuse_if_kept(refusal, upload->arrays[SCENE_MORPH_NORMALS], "morphnormals");
    }
    return 0;
}

static int check_topology(struct scene_array *const arrays[], enum topology topology, struct refusal *refusal)
{
    const struct scene_array *indices = arrays[SCENE_INDICES];
    size_t count = indices ? indices->count : arrays[SCENE_POSITIONS]->count / 3;
    size_t corners = scene_corners(topology);
    if (count % corners != 0 && indices)
        return refuse(refusal, "mesh indices=: expected %zu for each %s; got %zu", corners, nouns[topology],
                      count);
    if (count % corners != 0)
        return refuse(refusal, "mesh positions=: without indices=, %zu vertices are not whole %ss", count,
                      nouns[topology]);
    return check_element_count(count, topology, refusal);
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
