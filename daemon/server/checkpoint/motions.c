#include "server/checkpoint/motions.h"

#include <math.h>
#include <stdio.h>

#include "protocol/limits.h"
#include "server/checkpoint/scenes.h"
#include "server/motion_verbs.h"

static void save_track(struct writer *writer, const char *name, const struct track *track)
{
    static const enum rasterd_property properties[] = {
        [TRACK_POSITION] = RASTERD_PROPERTY_POSITION,
        [TRACK_ROTATION] = RASTERD_PROPERTY_ROTATION,
        [TRACK_SCALE] = RASTERD_PROPERTY_SCALE,
        [TRACK_WEIGHTS] = RASTERD_PROPERTY_WEIGHTS,
    };
    static const enum rasterd_interpolation interpolations[] = {
        [TRACK_STEP] = RASTERD_INTERPOLATION_STEP,
        [TRACK_LINEAR] = RASTERD_INTERPOLATION_LINEAR,
        [TRACK_CUBIC] = RASTERD_INTERPOLATION_CUBIC,
    };
    const struct rasterd_keyframes keys = {.name = name,
                                           .property = properties[track->property],
                                           .interpolation = interpolations[track->interpolation],
                                           .clip = RASTERD_INTEGER(track->clip),
                                           .title = track->title ? track->title->name : NULL};
    scene_save_array(writer, "times", track->times);
    scene_save_array(writer, "values", track->values);
    writer_add_command(writer, &(struct command){&verbs[VERB_KEYFRAMES], .keyframes = keys});
}

static struct rasterd_vector column(const struct joint *joint, int i)
{
    return RASTERD_VECTOR(joint->bind[0][i], joint->bind[1][i], joint->bind[2][i]);
}

void motion_save_data(struct writer *writer, const struct scene *scene, const struct scene_object *node)
{
    const struct motion *motion = node->node.motion;
    const char *name = node->entry.key->name;
    for (size_t i = 0; i < motion->track_count; i++)
        save_track(writer, name, &motion->tracks[i]);
    for (size_t i = 0; i < motion->joint_count; i++) {
        const struct joint *joint = &motion->joints[i];
        if (!scene_get(scene, joint->node))
            continue;
        const struct rasterd_joint keys = {.name = name,
                                           .index = RASTERD_INTEGER((int)i),
                                           .node = joint->node->name,
                                           .x = column(joint, 0),
                                           .y = column(joint, 1),
                                           .z = column(joint, 2),
                                           .origin = column(joint, 3)};
        writer_add_command(writer, &(struct command){&verbs[VERB_JOINT], .joint = keys});
    }
    if (motion->weights) {
        scene_save_array(writer, "weights", motion->weights);
        writer_add_command(writer, &(struct command){&verbs[VERB_MORPH], .morph.name = name});
    }
}

void motion_save_playback(struct writer *writer, const struct scene *scene, const struct scene_object *node)
{
    const struct playback *playback = &node->node.motion->playback;
    struct rasterd_node keys = {.name = node->entry.key->name,
                                .spin = RASTERD_NUMBER(playback->spin),
                                .epoch = RASTERD_NUMBER(playback->epoch)};
    if (playback->frozen)
        keys.time = RASTERD_SECONDS(fmin(playback->time, LIMIT_DURATION_SECONDS));
    char number[16];
    (void)snprintf(number, sizeof number, "%d", playback->clip);
    if (playback->clip >= 0 && motion_has_clip(scene, node, playback->clip))
        keys.animation = number;
    else if (playback->clip != CLIP_DEFAULT)
        keys.animation = playback->clip == CLIP_ALL ? "all" : "none";
    writer_add_command(writer, &(struct command){&verbs[VERB_NODE], .node = keys});
}
