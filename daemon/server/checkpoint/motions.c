#include "server/checkpoint/motions.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "protocol/limits.h"
#include "server/checkpoint/scenes.h"
#include "server/motion_verbs.h"

/* The value of TAG_GLIDE. It has no padding. */
struct saved_glide {
    int64_t start, duration;
    int32_t key, repeat, ease, alternate;
    double from[3], to[3];
};

/* The value of TAG_VIEW. Nor has this. */
struct saved_view {
    struct turning turning;
    struct {
        int64_t time;
        struct turn turn;
        int64_t until;
        double elevation;
    } moment;
    int64_t first_untold, next_telling; /* of the ends of its animations */
};

/* The value of TAG_TRACED. */
struct saved_tracing {
    int64_t passes, rest;
};

void glides_save(struct writer *writer, const struct glide glides[GLIDE_COUNT])
{
    if (writer->scribe)
        writer->scribe->glides(writer->scribe, glides);
    for (int key = 0; key < GLIDE_COUNT && !writer->scribe; key++) {
        const struct tween *tween = &glides[key].tween;
        struct saved_glide saved = {tween->start,  tween->duration,      key,
                                    tween->repeat, (int32_t)tween->ease, tween->alternate};
        memcpy(saved.from, glides[key].from, sizeof saved.from);
        memcpy(saved.to, glides[key].to, sizeof saved.to);
        if (glides[key].active)
            writer_add(writer, TAG_GLIDE, &saved, sizeof saved);
    }
}

int glide_load(const struct record *record, struct glide *glides)
{
    struct saved_glide saved;
    if (!glides || record_value(record, &saved, sizeof saved) < 0 || saved.key < 0 ||
        saved.key >= GLIDE_COUNT)
        return -EBADMSG;
    struct glide glide = {
        true, {saved.start, saved.duration, saved.repeat, (enum ease)saved.ease, saved.alternate != 0}};
    memcpy(glide.from, saved.from, sizeof glide.from);
    memcpy(glide.to, saved.to, sizeof glide.to);
    if (!glide_is_valid(&glide))
        return -EBADMSG;
    glides[saved.key] = glide;
    return 0;
}

void view_save(struct writer *writer, const struct layer_state *state)
{
    /* Serials are not kept, so an end that a new glide may have is told again rather than never. */
    const struct scene_endings *endings = &state->scene_endings;
    bool untold = endings->due && endings->begun > endings->told;
    const struct scene_moment *moment = &state->scene_moment;
    const struct saved_view saved = {state->turning,
                                     {moment->time, moment->turn, moment->until, moment->elevation},
                                     untold ? time_min(endings->first, endings->due) : endings->first,
                                     endings->due};
    if (state->scene)
        writer_add(writer, TAG_VIEW, &saved, sizeof saved);
    const struct saved_tracing tracing = {state->scene_passes, moment->rest};
    if (state->scene && scene_settings(state->scene)->method != METHOD_RASTER)
        writer_add(writer, TAG_TRACED, &tracing, sizeof tracing);
}

static void tracing_load(const struct buffer *records, struct layer_state *state)
{
    struct record record;
    struct saved_tracing saved;
    if (!record_find(records, TAG_TRACED, &record) || record_value(&record, &saved, sizeof saved) < 0 ||
        saved.passes < 0 || saved.passes > LIMIT_PASSES || saved.rest < 0)
        return;
    state->scene_passes = (int)saved.passes;
    state->scene_moment.rest = saved.rest;
}

void view_load(const struct buffer *records, struct layer_state *state)
{
    struct record record;
    struct saved_view saved;
    if (!record_find(records, TAG_VIEW, &record) || record_value(&record, &saved, sizeof saved) < 0 ||
        !turning_is_valid(&saved.turning) || !turn_is_valid(saved.moment.turn) || saved.moment.time < 0 ||
        saved.moment.time > TIMELINE_END * 2 || !isfinite(saved.moment.elevation) || saved.next_telling < 0 ||
        saved.first_untold < 0 || saved.first_untold == NEVER)
        saved = (struct saved_view){.moment.until = scene_motion(state->scene)->any ? 0 : NEVER};
    state->turning = saved.turning;
    state->scene_moment = (struct scene_moment){saved.moment.time, saved.moment.turn, saved.moment.until,
                                                .elevation = saved.moment.elevation};
    tracing_load(records, state);
    state->scene_endings = (struct scene_endings){.first = saved.first_untold, .due = saved.next_telling};
}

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
    glides_save(writer, node->node.motion->glides);
}
