#include "server/scene_repeat.h"

#include <string.h>

#include "model/scene_objects.h"
#include "protocol/command.h"

/* Padding that differs only costs a refinement. */
static bool same_bytes(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

/* In what `node` can change. */
static bool same_motion(const struct motion *a, const struct motion *b)
{
    return a && b && same_bytes(&a->playback, &b->playback, sizeof a->playback) &&
           same_bytes(a->glides, b->glides, sizeof a->glides);
}

static bool same_object(const struct scene *before, const struct scene *after, enum scene_kind kind,
                        const char *name)
{
    const struct scene_object *old = scene_find(before, kind, name), *edited = scene_find(after, kind, name);
    if (!old)
        return false;
    /* The entry is left out, since other threads count references in it. */
    const size_t size = sizeof *old - offsetof(struct scene_object, parent);
    struct scene_object copy;
    memcpy((char *)&copy + offsetof(struct scene_object, parent), (const void *)&edited->parent, size);
    if (kind == SCENE_NODE && same_motion(old->node.motion, edited->node.motion))
        copy.node.motion = old->node.motion;
    return same_bytes((const void *)&old->parent, (const void *)&copy.parent, size);
}

static bool same_scene(const struct scene *before, const struct scene *after, const struct command *command)
{
    switch (command->verb->kind) {
    case VERB_NODE:
        return same_object(before, after, SCENE_NODE, command->node.name);
    case VERB_LIGHT:
        return same_object(before, after, SCENE_LIGHT, command->light.name);
    case VERB_MATERIAL:
        return same_object(before, after, SCENE_MATERIAL, command->material.name);
    default:
        return same_bytes(scene_settings(before), scene_settings(after), sizeof(struct scene_settings));
    }
}

static bool same_course(const struct turning *a, const struct turning *b)
{
    return turn_equal(a->from, b->from) && a->yaw_speed == b->yaw_speed && a->pitch_speed == b->pitch_speed;
}

/* The command is tried on a copy, which shares all that it doesn't touch. */
bool scene_repeats(const struct scene *scene, const struct command *command,
                   const struct scene_inputs *inputs)
{
    enum verb_kind kind = command->verb->kind;
    bool comparable = kind == VERB_SCENE || kind == VERB_CAMERA || kind == VERB_LIGHT ||
                      kind == VERB_MATERIAL || kind == VERB_NODE;
    if (!comparable || !scene || scene_settings(scene)->method == METHOD_RASTER)
        return false;
    struct turning turning = *inputs->turning;
    struct scene_inputs trial = *inputs;
    trial.turning = &turning;
    struct scene *copy = scene_copy(scene);
    bool same = copy && scene_verbs_apply(copy, command, &trial, &(struct refusal){0}) == 0 &&
                same_scene(scene, copy, command) && same_course(&turning, inputs->turning);
    scene_unref(copy);
    return same;
}
