#include "server/motion_verbs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "body/particles.h"
#include "protocol/limits.h"
#include "server/scene_verbs.h"

enum { MAX_CLIPS_NAMED = 12 };

/* The clips in and under a node. */
struct clip_list {
    bool present[LIMIT_CLIPS];
    const char *titles[LIMIT_CLIPS];
};

/* A new motion keeps time with the nearest one above it. */
struct motion *motion_verbs_edit(struct scene *scene, struct scene_object *object, int64_t now)
{
    bool is_new = !object->node.motion;
    struct motion *motion = motion_edit(&object->node.motion, scene_budget(scene));
    if (!motion || !is_new)
        return motion;
    scene_note_motion(scene, object);
    const struct scene_object *above = scene_get(scene, object->parent);
    while (above && !above->node.motion)
        above = scene_get(scene, above->parent);
    motion->playback.epoch = above ? above->node.motion->playback.epoch : (double)now / NS_PER_S;
    return motion;
}

/* Clips run on the clock of the top-level node, so that is started too. */
static int open_motion(struct scene *scene, const char *name, const char *label, int64_t now,
                       struct motion **motion, struct refusal *refusal)
{
    const struct scene_object *top = scene_find(scene, SCENE_NODE, name);
    if (!top)
        return scene_refuse_unknown(scene, SCENE_NODE, name, label, false, refusal);
    while (top->parent)
        top = scene_get(scene, top->parent);
    if (!top->node.motion) {
        struct scene_object *edited = scene_edit(scene, SCENE_NODE, top->entry.key->name);
        if (!edited || !motion_verbs_edit(scene, edited, now))
            return -ENOMEM;
    }
    struct scene_object *object = scene_edit(scene, SCENE_NODE, name);
    *motion = object ? motion_verbs_edit(scene, object, now) : NULL;
    return *motion ? 0 : -ENOMEM;
}

static int check_track(const struct track *track, struct refusal *refusal)
{
    if (!track->times || !track->values)
        return refuse(refusal, "keyframes: missing %s=; only when both lists are empty are keyframes removed",
                      track->times ? "values" : "times");
    bool cubic = track->interpolation == TRACK_CUBIC;
    size_t width = track_width(track);
    bool fits = track->property == TRACK_WEIGHTS
                    ? width <= LIMIT_MORPH_TARGETS
                    : width == 3 || (width == 4 && track->property == TRACK_ROTATION);
    if (fits && width * track->times->count * (cubic ? 3 : 1) == track->values->count)
        return 0;
    refuse(refusal, "keyframes values=: there are %zu numbers, but each of the %zu times needs %s",
           track->values->count, track->times->count,
           cubic ? "an in-tangent, a value and an out-tangent of " : "");
    if (track->property == TRACK_WEIGHTS)
        return refuse_more(refusal, "one for each morph target, up to %d", LIMIT_MORPH_TARGETS);
    return refuse_more(refusal, "%s", track->property == TRACK_ROTATION ? "3 or 4" : "3");
}

static struct scene_array *unless_empty(struct scene_array *array)
{
    return array && array->count ? array : NULL;
}

static int apply_keyframes(struct scene *scene, const struct rasterd_keyframes *keys,
                           struct scene_array *const *lists, int64_t now, struct refusal *refusal)
{
    static const enum track_property properties[] = {
        [RASTERD_PROPERTY_POSITION] = TRACK_POSITION,
        [RASTERD_PROPERTY_ROTATION] = TRACK_ROTATION,
        [RASTERD_PROPERTY_SCALE] = TRACK_SCALE,
        [RASTERD_PROPERTY_WEIGHTS] = TRACK_WEIGHTS,
    };
    static const enum track_interpolation interpolations[] = {
        [0] = TRACK_LINEAR,
        [RASTERD_INTERPOLATION_STEP] = TRACK_STEP,
        [RASTERD_INTERPOLATION_LINEAR] = TRACK_LINEAR,
        [RASTERD_INTERPOLATION_CUBIC] = TRACK_CUBIC,
    };
    struct track track = {
        .property = properties[keys->property],
        .interpolation = interpolations[keys->interpolation],
        .clip = keys->clip.given ? (int)keys->clip.value : 0,
        .times = unless_empty(lists[0]),
        .values = unless_empty(lists[1]),
    };
    bool removes = lists[0] && !track.times && !track.values;
    struct motion *motion = NULL;
    int error = removes ? 0 : check_track(&track, refusal);
    if (!error)
        error = open_motion(scene, keys->name, "keyframes", now, &motion, refusal);
    if (error)
        return error;
    if (keys->title && *keys->title &&
        !(track.title = scene_key_create(scene_budget(scene), SCENE_NODE, keys->title)))
        return -ENOMEM;
    error = motion_set_track(motion, scene_budget(scene), &track);
    scene_key_unref(track.title);
    return error;
}

static int apply_morph(struct scene *scene, const struct rasterd_morph *keys, struct scene_array *weights,
                       int64_t now, struct refusal *refusal)
{
    if (weights && weights->count > LIMIT_MORPH_TARGETS)
        return refuse(refusal, "morph weights=: the limit is %d morph targets", LIMIT_MORPH_TARGETS);
    struct motion *motion = NULL;
    int error = open_motion(scene, keys->name, "morph", now, &motion, refusal);
    if (!error && weights)
        motion_set_weights(motion, unless_empty(weights));
    return error;
}

static int apply_joint(struct scene *scene, const struct rasterd_joint *keys, int64_t now,
                       struct refusal *refusal)
{
    const struct scene_object *node = scene_find(scene, SCENE_NODE, keys->node);
    if (!node)
        return scene_refuse_unknown(scene, SCENE_NODE, keys->node, "joint", false, refusal);
    struct joint joint = {.node = node->entry.key};
    const struct rasterd_vector columns[] = {keys->x, keys->y, keys->z, keys->origin};
    for (int i = 0; i < 4; i++) {
        joint.bind[0][i] = columns[i].given ? columns[i].x : i == 0;
        joint.bind[1][i] = columns[i].given ? columns[i].y : i == 1;
        joint.bind[2][i] = columns[i].given ? columns[i].z : i == 2;
    }
    struct motion *motion = NULL;
    int error = open_motion(scene, keys->name, "joint", now, &motion, refusal);
    return error ? error : motion_set_joint(motion, scene_budget(scene), (size_t)keys->index.value, &joint);
}

int motion_verbs_apply(struct scene *scene, const struct command *command, struct scene_array *const *lists,
                       int64_t now, struct refusal *refusal)
{
    if (command->verb->kind == VERB_KEYFRAMES)
        return apply_keyframes(scene, &command->keyframes, lists, now, refusal);
    if (command->verb->kind == VERB_MORPH)
        return apply_morph(scene, &command->morph, lists[0], now, refusal);
    return apply_joint(scene, &command->joint, now, refusal);
}

static void list_clips(const struct scene *scene, const struct scene_object *object, struct clip_list *clips)
{
    if (object->entry.key->kind != SCENE_NODE)
        return;
    for (size_t i = 0; object->node.motion && i < object->node.motion->track_count; i++) {
        const struct track *track = &object->node.motion->tracks[i];
        clips->present[track->clip] = true;
        if (track->title)
            clips->titles[track->clip] = track->title->name;
    }
    for (object = scene_get(scene, object->first_child); object; object = scene_get(scene, object->next))
        list_clips(scene, object, clips);
}

bool motion_has_clip(const struct scene *scene, const struct scene_object *object, int clip)
{
    struct clip_list clips = {0};
    list_clips(scene, object, &clips);
    return clips.present[clip];
}

static int refuse_clip(const struct clip_list *clips, const char *name, struct refusal *refusal)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, strlen(name));
    refuse(refusal, "animation=: there is no clip \"%s\"; ", excerpt(name, strlen(name)).text);
    int count = 0;
    for (int i = 0; i < LIMIT_CLIPS; i++) {
        const char *title = clips->titles[i];
        if (title)
            suggestion_offer(&suggestion, title);
        if (!clips->present[i] || ++count > MAX_CLIPS_NAMED)
            continue;
        refuse_more(refusal, "%s%d", count > 1 ? ", " : "expected ", i);
        if (title)
            refuse_more(refusal, " (%s)", excerpt(title, strlen(title)).text);
    }
    if (count > MAX_CLIPS_NAMED)
        refuse_more(refusal, ", one of %d more", count - MAX_CLIPS_NAMED);
    refuse_more(refusal, "%s", count ? ", all or none" : "the node has no animation");
    return refuse_suggest(refusal, &suggestion);
}

/* Numbers and the two words come before titles, so that every clip can be had whatever they are called. */
static int find_clip(const struct scene *scene, const struct scene_object *object, const char *name,
                     int *clip, struct refusal *refusal)
{
    if (!*name || strcasecmp(name, "all") == 0 || strcasecmp(name, "none") == 0) {
        *clip = !*name ? CLIP_DEFAULT : strcasecmp(name, "all") == 0 ? CLIP_ALL : CLIP_NONE;
        return 0;
    }
    struct clip_list clips = {0};
    list_clips(scene, object, &clips);
    long number = name[strspn(name, "0123456789")] ? LIMIT_CLIPS : strtol(name, NULL, 10);
    if (number < LIMIT_CLIPS && clips.present[number]) {
        *clip = (int)number;
        return 0;
    }
    for (*clip = 0; *clip < LIMIT_CLIPS; ++*clip)
        if (clips.titles[*clip] && strcmp(clips.titles[*clip], name) == 0)
            return 0;
    return refuse_clip(&clips, name, refusal);
}

static void set_clock(struct playback *playback, const struct rasterd_node *keys, double now, bool restarts)
{
    if (restarts)
        playback->epoch = now;
    if (keys->time.given) {
        playback->frozen = true;
        playback->time = keys->time.seconds;
    }
    if (keys->play == RASTERD_OFF && !playback->frozen) {
        playback->frozen = true;
        playback->time = now > playback->epoch ? now - playback->epoch : 0;
    } else if (keys->play == RASTERD_ON && playback->frozen) {
        playback->frozen = false;
        playback->epoch = now - playback->time;
    }
    if (keys->epoch.given)
        playback->epoch = keys->epoch.value;
}

int motion_verbs_play(struct scene *scene, struct scene_object *object, const struct rasterd_node *keys,
                      int64_t now, struct refusal *refusal)
{
    if (!keys->spin.given && !keys->animation && !keys->time.given && !keys->play && !keys->epoch.given)
        return 0;
    struct motion *motion = motion_verbs_edit(scene, object, now);
    if (!motion)
        return -ENOMEM;
    struct playback *playback = &motion->playback, before = *playback;
    if (keys->animation && find_clip(scene, object, keys->animation, &playback->clip, refusal) < 0)
        return -EINVAL;
    if (keys->spin.given)
        playback->spin = keys->spin.value;
    bool begins = playback->clip != before.clip || (before.spin == 0 && playback->spin != 0);
    /* An emitter's births are dated by this clock. */
    set_clock(playback, keys, (double)now / NS_PER_S, begins && !particles_of(object->node.body));
    return 0;
}

int motion_verbs_stop_glides(struct scene *scene, struct scene_object *object,
                             const struct rasterd_node *keys)
{
    const bool set[GLIDE_COUNT] = {keys->position.given, keys->rotation.given, keys->scale.given};
    for (int key = 0; object->node.motion && key < GLIDE_COUNT; key++) {
        if (!set[key] || !object->node.motion->glides[key].active)
            continue;
        if (!motion_edit(&object->node.motion, scene_budget(scene)))
            return -ENOMEM;
        object->node.motion->glides[key].active = false;
    }
    return 0;
}

bool motion_verbs_keep_surveys(const struct command *command)
{
    const struct verb *verb = command->verb;
    if (verb->kind != VERB_NODE)
        return verb->kind == VERB_CAMERA || verb->kind == VERB_LIGHT || verb->kind == VERB_MATERIAL ||
               verb->kind == VERB_SCENE;
    struct command rest = {.verb = verb, .node = command->node};
    rest.node.time.given = rest.node.epoch.given = false;
    rest.node.play = 0;
    rest.node.scene = NULL;
    for (size_t i = verb->positional_count; i < verb->field_count; i++)
        if (command_given(&rest, &verb->fields[i]))
            return false;
    return true;
}
