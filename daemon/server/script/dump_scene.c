/* Takes down what a checkpoint would store of a scene, as commands that carry their arrays and images. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "body/voxel_tree.h"
#include "model/scene_objects.h"
#include "protocol/value.h"
#include "server/checkpoint/scenes.h"
#include "server/script/dump_parts.h"

struct dictation {
    struct scribe scribe;
    const struct dumping *dumping;
    struct table volumes; /* the first node to have each tree of voxels, by its address */
    struct arena arena;
    const char *node;             /* that the last command was about, or NULL */
    struct rasterd_number detail; /* of the last `voxels` */

    /* What stands before the next command. */
    const char *image;
    struct {
        const char *key;
        struct array bytes;
    } arrays[SCENE_ARRAY_COUNT];
    size_t array_count;
};

static struct dictation *dictation_of(struct scribe *scribe)
{
    return container_of(scribe, struct dictation, scribe);
}

static void take_array(struct scribe *scribe, const char *key, const void *values, size_t size)
{
    struct dictation *dictation = dictation_of(scribe);
    dictation->arrays[dictation->array_count].key = key;
    dictation->arrays[dictation->array_count++].bytes = (struct array){values, size};
}

static void take_image(struct scribe *scribe, const struct image *image)
{
    struct dictation *dictation = dictation_of(scribe);
    dump_images_make_room(dictation->dumping->images);
    dictation->image = dump_images_name(dictation->dumping->images, image);
}

/* Another daemon has another timeline, so a node is told its age in place of its epoch. */
static void rebase_clock(struct rasterd_node *keys, int64_t now)
{
    if (!keys->time.given) {
        const double age = (double)now / NS_PER_S - keys->epoch.value;
        keys->time = RASTERD_SECONDS(fmin(fmax(age, 0), LIMIT_DURATION_SECONDS));
        keys->play = RASTERD_ON;
    }
    keys->epoch.given = false;
}

static int take_command(struct scribe *scribe, const struct command *command)
{
    struct dictation *dictation = dictation_of(scribe);
    const struct verb *verb = command->verb;
    struct command draft = script_draft(command);
    for (size_t i = 0; i < dictation->array_count; i++) {
        const char *key = dictation->arrays[i].key;
        const struct field *field = field_by_name(verb, key, strlen(key));
        const struct array bytes = dictation->arrays[i].bytes;
        array_set(&draft, field, (struct array){bytes.values, bytes.count / array_element(field)});
    }
    for (size_t i = 0; dictation->image && i < verb->field_count; i++) {
        const char **name = alias_asset_slot(&draft, &verb->fields[i]);
        if (name)
            *name = dictation->image;
    }
    if (verb->kind == VERB_SCENE)
        draft.scene.name = dictation->dumping->path;
    if (verb->kind == VERB_NODE && draft.node.epoch.given)
        rebase_clock(&draft.node, dictation->dumping->time);

    dictation->node = verb->kind == VERB_NODE     ? draft.node.name
                      : verb->kind == VERB_VOXELS ? draft.voxels.name
                                                  : NULL;
    if (verb->kind == VERB_VOXELS)
        dictation->detail = draft.voxels.detail;
    dictation->image = NULL;
    dictation->array_count = 0;
    script_command(dictation->dumping->script, &draft);
    return dictation->dumping->script->error;
}

static void take_glides(struct scribe *scribe, const struct glide *glides)
{
    dump_glides(dictation_of(scribe)->dumping, dictation_of(scribe)->node, glides);
}

static void take_voxels(struct scribe *scribe, const struct voxel_cube *root)
{
    struct dictation *dictation = dictation_of(scribe);
    struct script *script = dictation->dumping->script;
    char address[32];
    (void)snprintf(address, sizeof address, "%p", (void *)root->node);
    const char *twin = table_get(&dictation->volumes, address);
    if (twin) {
        SCRIPT_SAY(script, VERB_VOXELS,
                   .voxels = {dictation->node, .from = twin, .detail = dictation->detail});
        return;
    }
    dump_voxels(script, dictation->node, *root);
    /* Without the memory, a twin is only written again. */
    const char *key = root->node ? arena_string(&dictation->arena, address, strlen(address)) : NULL;
    if (key)
        (void)table_put(&dictation->volumes, script->spool->budget, key, (void *)dictation->node);
}

void dump_scene(const struct dumping *dumping)
{
    struct dictation dictation = {{take_command, take_array, take_image, take_glides, take_voxels}, dumping};
    arena_init(&dictation.arena, dumping->script->text.allocator);
    struct writer writer = {.scribe = &dictation.scribe};
    scene_save(&writer, dumping->state->scene);
    if (!dumping->script->error)
        dumping->script->error = writer.error;
    table_finish(&dictation.volumes);
    arena_finish(&dictation.arena);
}
