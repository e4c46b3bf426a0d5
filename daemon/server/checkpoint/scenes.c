#include "server/checkpoint/scenes.h"

#include <errno.h>
#include <string.h>

#include "protocol/validate.h"
#include "protocol/value.h"
#include "server/checkpoint/assets.h"
#include "server/checkpoint/bodies.h"
#include "server/checkpoint/describe.h"
#include "server/checkpoint/motions.h"
#include "server/checkpoint/volumes.h"
#include "server/scene_verbs.h"
#include "server/scene_verbs_mesh.h"

enum { OBJECTS_PER_PART = 256, MAX_PART_BYTES = 256 << 10 };

static const char *const array_keys[SCENE_ARRAY_COUNT] = {
    [SCENE_POSITIONS] = "positions", [SCENE_NORMALS] = "normals", [SCENE_UVS] = "uvs",
    [SCENE_COLORS] = "colors",       [SCENE_INDICES] = "indices", [SCENE_JOINTS] = "joints",
    [SCENE_WEIGHTS] = "weights",     [SCENE_MORPHS] = "morphs",   [SCENE_MORPH_NORMALS] = "morphnormals",
};

void scene_save_bytes(struct writer *writer, const char *key, struct scene_array *array, size_t size)
{
    if (writer->scribe)
        writer->scribe->array(writer->scribe, key, array->values, size);
    if (writer->scribe || writer_add_stamped(writer, TAG_ARRAY, &array->stamp))
        return;
    struct writer parts = writer_within(writer);
    writer_add(&parts, TAG_KEY, &(uint32_t){schema_id(key, strlen(key))}, sizeof(uint32_t));
    for (size_t at = 0; at < size; at += MAX_PART_BYTES)
        writer_add_bytes(&parts, TAG_PART, (const char *)array->values + at,
                         size - at < MAX_PART_BYTES ? size - at : MAX_PART_BYTES, NULL);
    writer_add_blob(writer, TAG_ARRAY, &parts, &array->stamp);
}

void scene_save_array(struct writer *writer, const char *key, struct scene_array *array)
{
    if (array)
        scene_save_bytes(writer, key, array, array->count * ARRAY_ELEMENT);
}

static void save_maps(struct writer *writer, const struct scene_object *material)
{
    for (enum map_kind kind = 0; kind < MAP_COUNT; kind++) {
        struct image *image = material->material.resolved.maps[kind].image;
        struct command command;
        if (image)
            asset_save(writer, "map", image);
        if (describe_map(material, kind, &command))
            writer_add_command(writer, &command);
    }
}

/*
 * A part ends at an object chosen by its name and not by counting, so that adding or removing an object
 * changes only its own part.
 */
static void end_object(struct writer *parts, struct writer *part, const struct scene_object *object)
{
    if ((object->entry.key->hash >> 8) % OBJECTS_PER_PART == 0 || part->bytes.length > MAX_PART_BYTES)
        writer_add_blob(parts, TAG_PART, part, NULL);
}

/* Nodes name meshes and materials, which name the nodes that own them. So the latter are visited twice. */
static void save_objects(struct writer *parts, const struct scene *scene, bool placing)
{
    struct writer part = writer_within(parts);
    for (const struct scene_object *object = scene_first(scene); object && !parts->error;
         object = scene_next(scene, object)) {
        enum scene_kind kind = object->entry.key->kind;
        bool placed = kind == SCENE_NODE || kind == SCENE_LIGHT;
        struct command command;
        if (placed == placing)
            describe_object(scene, object, &command);
        else if (placing && object->parent)
            describe_ownership(object, &command);
        else
            continue;
        for (int i = 0; kind == SCENE_MESH && !placing && i < SCENE_ARRAY_COUNT; i++)
            scene_save_array(&part, array_keys[i], object->geometry->arrays[i]);
        writer_add_command(&part, &command);
        if (kind == SCENE_NODE && object->node.body)
            body_save(&part, object);
        if (kind == SCENE_MATERIAL && !placing)
            save_maps(&part, object);
        end_object(parts, &part, object);
    }
    writer_add_blob(parts, TAG_PART, &part, NULL);
}

/* Joints name any node, and a choice of clip needs the keyframes under it. So these come last, in turn. */
static void save_motions(struct writer *parts, const struct scene *scene, motion_saver *save)
{
    struct writer part = writer_within(parts);
    for (const struct scene_object *object = scene_first(scene); object && !parts->error;
         object = scene_next(scene, object)) {
        if (object->entry.key->kind != SCENE_NODE || !object->node.motion)
            continue;
        save(&part, scene, object);
        end_object(parts, &part, object);
    }
    writer_add_blob(parts, TAG_PART, &part, NULL);
}

void scene_save(struct writer *writer, struct scene *scene)
{
    if (writer_add_stamped(writer, TAG_SCENE, scene_stamp(scene)))
        return;
    struct writer parts = writer_within(writer), settings = writer_within(writer);
    struct command command;
    describe_scene(scene_settings(scene), &command);
    writer_add_command(&settings, &command);
    describe_camera(&scene_settings(scene)->camera, &command);
    writer_add_command(&settings, &command);
    glides_save(&settings, scene_settings(scene)->glides.keys);
    writer_add_blob(&parts, TAG_PART, &settings, NULL);
    save_objects(&parts, scene, false);
    save_objects(&parts, scene, true);
    if (scene_motion(scene)->any) {
        save_motions(&parts, scene, motion_save_data);
        save_motions(&parts, scene, motion_save_playback);
    }
    writer_add_blob(writer, TAG_SCENE, &parts, scene_stamp(scene));
}

struct scene_loading {
    const struct source *source;
    struct scene *scene;
    struct arena arena;

    /* The image or arrays that stood before the next command. */
    struct image *image;
    uint32_t keys[SCENE_ARRAY_COUNT];
    struct buffer arrays[SCENE_ARRAY_COUNT];
    size_t array_count;

    struct glide *glides; /* of the camera or node that the last command was about, or NULL */
    struct volume_loading volumes;
};

/* Arrays that the owner has no room for are not gathered either. */
static int add_numbers(struct scene_loading *loading, struct buffer *array, const struct buffer *part)
{
    const struct budget *budget = &loading->source->owner->budget;
    size_t gathered = part->length;
    for (size_t i = 0; i < loading->array_count; i++)
        gathered += loading->arrays[i].length;
    if (gathered > budget->limit - budget->used)
        return -ENOMEM;
    buffer_append(array, part->data, part->length);
    return array->failed ? -ENOMEM : 0;
}

static int load_array(struct scene_loading *loading, const struct record *link)
{
    if (loading->array_count == SCENE_ARRAY_COUNT)
        return -EBADMSG;
    size_t index = loading->array_count++;
    struct buffer parts = {0}, part = {0}, *array = &loading->arrays[index];
    int error = record_get_records(loading->source, link, &parts);
    for (struct record record = {0}; !error && record_next(&parts, &record);) {
        if (record.tag == TAG_KEY) {
            error = record_value(&record, &loading->keys[index], sizeof *loading->keys);
        } else if (!(error = record_get_bytes(loading->source, &record, &part))) {
            error = add_numbers(loading, array, &part);
        }
    }
    buffer_finish(&parts);
    buffer_finish(&part);
    return error;
}

static void drop_arrays(struct scene_loading *loading)
{
    while (loading->array_count)
        buffer_finish(&loading->arrays[--loading->array_count]);
}

static int make_upload(const struct scene_loading *loading, struct command *command,
                       struct mesh_upload **upload)
{
    for (size_t i = 0; i < loading->array_count; i++) {
        const struct field *field = field_by_id(command->verb, loading->keys[i]);
        const struct buffer *array = &loading->arrays[i];
        if (!field || !field_is_array(field))
            return -EBADMSG;
        array_set(command, field, (struct array){array->data, array->length / array_element(field)});
    }
    struct refusal refusal;
    if (command_validate(command, &refusal) < 0 || command_validate_arrays(command, &refusal) < 0)
        return -EBADMSG;
    return mesh_upload_create(command, &loading->source->owner->budget, loading->source->work, upload,
                              &refusal);
}

static struct glide *glides_of(struct scene *scene, const struct command *command)
{
    if (command->verb->kind == VERB_CAMERA)
        return scene_edit_settings(scene)->glides.keys;
    const struct scene_object *node =
        command->verb->kind == VERB_NODE ? scene_find(scene, SCENE_NODE, command->node.name) : NULL;
    return node && node->node.motion ? node->node.motion->glides : NULL;
}

static int load_command(struct scene_loading *loading, const struct record *record)
{
    struct command *command;
    struct mesh_upload *upload = NULL;
    struct refusal refusal;
    int error = record_command(record, &loading->arena, &command);
    if (!error && command->verb->kind == VERB_REMOVE)
        error = -EBADMSG;
    if (!error && command->verb->flags & VERB_FLAG_CHUNKED)
        error = make_upload(loading, command, &upload);
    struct scene_inputs inputs = {.upload = upload};
    for (int i = 0; i < MAP_COUNT; i++)
        inputs.maps[i] = loading->image;
    if (!error)
        error = scene_verbs_apply(loading->scene, command, &inputs, &refusal);
    if (!error)
        error = volume_follow(&loading->volumes, loading->source, loading->scene, command);
    loading->glides = error ? NULL : glides_of(loading->scene, command);
    loading->image = NULL;
    mesh_upload_destroy(upload);
    drop_arrays(loading);
    arena_reset(&loading->arena);
    return error;
}

static int load_part(struct scene_loading *loading, const struct record *link)
{
    struct buffer part = {0};
    int error = record_get_records(loading->source, link, &part);
    for (struct record record = {0}; !error && record_next(&part, &record);)
        error = record.tag == TAG_ARRAY     ? load_array(loading, &record)
                : record.tag == TAG_ASSET   ? asset_load_image(loading->source, &record, &loading->image)
                : record.tag == TAG_COMMAND ? load_command(loading, &record)
                : record.tag == TAG_VOXELS  ? volume_load(&loading->volumes, loading->source, &record)
                : record.tag == TAG_GLIDE   ? glide_load(&record, loading->glides)
                                            : -EBADMSG;
    buffer_finish(&part);
    return error;
}

int scene_load(const struct source *source, const struct record *link, struct scene **scene)
{
    struct scene_loading loading = {.source = source, .scene = scene_create(&source->owner->budget)};
    struct buffer parts = {0};
    int error = loading.scene ? record_get_records(source, link, &parts) : -ENOMEM;
    for (struct record record = {0}; !error && record_next(&parts, &record);)
        error = load_part(&loading, &record);
    buffer_finish(&parts);
    drop_arrays(&loading);
    volume_loading_finish(&loading.volumes);
    arena_finish(&loading.arena);
    if (error)
        scene_unref(loading.scene);
    else
        *scene = loading.scene;
    return error;
}
