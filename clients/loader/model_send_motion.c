#include <math.h>

#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/model_send.h"
#include "protocol/limits.h"

static void send_skin(const struct sender *sender, const struct model_skin *skin, const char *name)
{
    const char *label = sender->model->file.label;
    if (skin->joint_count > LIMIT_JOINTS)
        fail(label, "a skin has %zu joints, and the limit is %d", skin->joint_count, LIMIT_JOINTS);
    for (size_t i = 0; i < skin->joint_count; i++) {
        if (!skin->joints[i] || !skin->joints[i]->name)
            fail(label, "the file is damaged: a skin has a joint that is not in its scene");
        struct command command = {
            .verb = &verbs[VERB_JOINT],
            .joint = {.name = name,
                      .index = RASTERD_INTEGER(i),
                      .node = skin->joints[i]->name,
                      .scene = sender->scene},
        };
        struct rasterd_vector *columns[] = {&command.joint.x, &command.joint.y, &command.joint.z,
                                            &command.joint.origin};
        for (size_t j = 0; j < 4 && skin->inverse_binds; j++) {
            const float *column = &skin->inverse_binds[16 * i + 4 * j];
            *columns[j] = RASTERD_VECTOR(column[0], column[1], column[2]);
        }
        emit(label, &command);
    }
}

static void send_weights(const struct sender *sender, const struct model_part *part, const char *name)
{
    size_t count = part->mesh->target_count;
    const float *weights =
        part->weights ? part->weights : model_allocate(sender->model, count, sizeof(float));
    emit(sender->model->file.label,
         &(struct command){.verb = &verbs[VERB_MORPH],
                           .morph = {.name = name, .weights = {weights, count}, .scene = sender->scene}});
}

/* What is given to a node holds for its parts, which in glTF all have the same. */
static void send_poses(const struct sender *sender, const struct model_node *node)
{
    const struct model_skin *shared = NULL;
    bool weighted = false;
    for (size_t i = 0; i < node->part_count; i++) {
        const struct model_part *part = &node->parts[i];
        if (part->skin && part->skin != shared)
            send_skin(sender, part->skin, shared ? part->name : node->name);
        shared = shared ? shared : part->skin;
        if (part->mesh->target_count && !weighted) {
            send_weights(sender, part, node->name);
            weighted = true;
        }
    }
    for (const struct model_node *child = node->first_child; child; child = child->next)
        send_poses(sender, child);
}

/* Files have times before 0, and the same time twice for a jump. */
static const float *rising_times(struct model *model, const struct model_track *track)
{
    float *times = model_allocate(model, track->key_count, sizeof(*times));
    for (size_t i = 0; i < track->key_count; i++)
        times[i] = fmaxf(track->times[i], i ? nextafterf(times[i - 1], INFINITY) : 0);
    return times;
}

static void send_track(const struct sender *sender, const struct model_track *track, size_t clip)
{
    static const enum rasterd_property properties[] = {
        [PROPERTY_POSITION] = RASTERD_PROPERTY_POSITION,
        [PROPERTY_QUATERNION] = RASTERD_PROPERTY_ROTATION,
        [PROPERTY_SCALE] = RASTERD_PROPERTY_SCALE,
        [PROPERTY_WEIGHTS] = RASTERD_PROPERTY_WEIGHTS,
    };
    static const enum rasterd_interpolation curves[] = {
        [CURVE_LINEAR] = RASTERD_INTERPOLATION_LINEAR,
        [CURVE_STEP] = RASTERD_INTERPOLATION_STEP,
        [CURVE_CUBIC] = RASTERD_INTERPOLATION_CUBIC,
    };
    const char *title = sender->model->clips[clip].title;
    struct command command = {
        .verb = &verbs[VERB_KEYFRAMES],
        .keyframes = {.name = track->node->name,
                      .property = properties[track->property],
                      .interpolation = curves[track->curve],
                      .times = {rising_times(sender->model, track), track->key_count},
                      .values = {track->values, track->value_count},
                      .clip = RASTERD_INTEGER(clip),
                      .title = is_usable_name(title) ? title : NULL,
                      .scene = sender->scene},
    };
    emit_in_chunks(sender->model->file.label, &command);
}

void send_motion(struct sender *sender)
{
    const struct model *model = sender->model;
    if (model->clip_count > LIMIT_CLIPS)
        fail(model->file.label, "it has %zu animations, and the limit is %d", model->clip_count, LIMIT_CLIPS);
    send_poses(sender, &model->root);
    for (size_t clip = 0; clip < model->clip_count; clip++) {
        for (size_t i = 0; i < model->clips[clip].track_count; i++) {
            const struct model_track *track = &model->clips[clip].tracks[i];
            if (track->node->name)
                send_track(sender, track, clip);
        }
    }
}
