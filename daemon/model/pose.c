#include "model/pose_nodes.h"

#include <errno.h>

#include "model/affine.h"
#include "model/scene_placing.h"

enum { LARGE_NODES = 16384, LARGE_MOVES = 1000000 };

static const struct motion no_motion = {.playback.clip = CLIP_DEFAULT};

static uint32_t *slot_of(const struct pose *pose, const struct scene_key *key)
{
    size_t slot = key->hash % pose->slot_count;
    while (pose->slots[slot] && pose->nodes[pose->slots[slot] - 1].object->entry.key != key)
        slot = (slot + 1) % pose->slot_count;
    return &pose->slots[slot];
}

const struct posed *pose_find(const struct pose *pose, const struct scene_key *key)
{
    uint32_t number = key ? *slot_of(pose, key) : 0;
    return number ? &pose->nodes[number - 1] : NULL;
}

static struct posed *add_node(struct pose *pose, const struct scene_object *object, struct posed *parent)
{
    const struct motion *motion = object->node.motion ? object->node.motion : &no_motion;
    const struct posed *above = parent ? parent : &(struct posed){.visible = true};
    struct posed *node = &pose->nodes[pose->count++];
    *node = (struct posed){
        .object = object,
        .motion = motion,
        .parent = parent,
        .chooser = !parent || motion->playback.clip != CLIP_DEFAULT ? node : above->chooser,
        .freezer = motion->playback.frozen ? node : above->freezer,
        .spinner = motion->playback.spin != 0 ? node : above->spinner,
        .skin = motion->joint_count ? node : above->skin,
        .visible = object->node.visible && above->visible,
    };
    *slot_of(pose, object->entry.key) = (uint32_t)pose->count;
    return node;
}

static int add_siblings(struct pose *pose, const struct scene_object *object, struct posed *parent,
                        struct work *work)
{
    int error = 0;
    for (; object && !error; object = scene_get(pose->scene, object->next)) {
        if (object->entry.key->kind != SCENE_NODE)
            continue;
        struct posed *node = add_node(pose, object, parent);
        error = pose_yield(work, pose->count);
        if (!error && node->visible)
            error = scene_node_geometry(pose->scene, &object->node, work, &node->geometry);
        if (!error)
            error = add_siblings(pose, scene_get(pose->scene, object->first_child), node, work);
        node->end = pose->nodes + pose->count;
    }
    return error;
}

static int add_listed(struct pose *pose, const struct scene_object *const *objects, size_t count,
                      struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        struct posed *node = add_node(pose, objects[i], (struct posed *)pose_find(pose, objects[i]->parent));
        for (struct posed *above = node; above; above = above->parent)
            above->end = node + 1;
        error = pose_yield(work, i);
        if (!error && node->visible)
            error = scene_node_geometry(pose->scene, &objects[i]->node, work, &node->geometry);
    }
    return error;
}

static void note_placement(struct posed *node)
{
    const struct posed *parent = node->parent;
    unsigned playing = node->freezer ? 0 : POSED_PLAYING;
    node->placement = (parent ? parent->placement : 0) | (node->spinner == node ? playing : 0);
    for (int i = 0; i < TRACK_WEIGHTS; i++)
        if (node->tracks[i])
            node->placement |= POSED_KEYED | (node->tracks[i]->times->count > 1 ? playing : 0);
    if (node->tracks[TRACK_WEIGHTS] || node->motion->weights)
        node->morpher = node;
    else if (parent)
        node->morpher = parent->morpher;
}

/* A hidden node still counts if it may be a joint. */
static void note_glides(struct pose *pose, const struct posed *node, bool skinned)
{
    const struct glide *glides = node->motion->glides;
    if (!node->visible && !skinned)
        return;
    pose->has_glides |=
        glides[GLIDE_POSITION].active || glides[GLIDE_ROTATION].active || glides[GLIDE_SCALE].active;
    pose->until = time_min(pose->until, glides_next_change(glides, pose->time));
    pose->rest = time_max(pose->rest, glides_end(glides));
}

/* Sets the flags, and finds when there is reason for another frame. */
static int note_changes(struct pose *pose, struct work *work)
{
    int error = 0;
    bool skinned = false;
    for (size_t i = 0; i < pose->count && !error; i++) {
        note_placement(&pose->nodes[i]);
        skinned |= pose->nodes[i].geometry && pose->nodes[i].skin;
        error = pose_yield(work, i);
    }
    if (!error)
        error = pose_check_deformation(pose, work);
    for (size_t i = 0; i < pose->count && !error; i++) {
        struct posed *node = &pose->nodes[i];
        note_glides(pose, node, skinned);
        if (node->geometry) {
            posed_note_shape(pose, node);
            pose->shown |= node->placement | node->shape;
        }
        error = node->geometry && node->skin ? work_yield(work) : pose_yield(work, i);
    }
    if (pose->shown & POSED_PLAYING) {
        pose->until = pose->time;
        pose->rest = NEVER;
    }
    return error;
}

static double node_time(const struct posed *node, const struct posed *starter, struct moment moment)
{
    return node->freezer ? node->freezer->motion->playback.time - moment.rewound
                         : moment.value - starter->motion->playback.epoch;
}

/* The very end of a clip can be frozen too, as it need not look like the start. */
static double looped(double time, double duration)
{
    if (duration == 0 || (time >= 0 && (float)time <= (float)duration))
        return time;
    double rest = fmod(time, duration);
    return rest < 0 ? rest + duration : rest;
}

bool posed_sample(const struct posed *node, enum track_property property, struct moment moment, double *value)
{
    if (!node->tracks[property] || moment.kind == MOMENT_REST)
        return false;
    double duration = node->durations[property];
    track_sample(node->tracks[property],
                 moment.kind == MOMENT_PHASE ? moment.value * duration
                                             : looped(node_time(node, node->chooser, moment), duration),
                 value);
    return true;
}

static void set_rotation(struct scene_node *keys, const double value[4], size_t width)
{
    double length = width == 4 ? hypot(hypot(value[0], value[1]), hypot(value[2], value[3])) : 0;
    for (int i = 0; i < 3; i++)
        keys->rotation[i] = width == 3 ? value[i] : 0;
    for (int i = 0; i < 4; i++)
        keys->quaternion[i] = length > 0 ? value[i] / length : i == 3;
}

static void spin(const struct posed *node, struct moment moment, double world[3][4])
{
    double sine, cosine, centre[3];
    sincos(fmod(node->motion->playback.spin * node_time(node, node, moment), 360) * M_PI / 180, &sine,
           &cosine);
    affine_apply(world, node->centre, centre);
    const double turn[3][4] = {
        {cosine, 0, sine, centre[0] - cosine * centre[0] - sine * centre[2]},
        {0, 1, 0, 0},
        {-sine, 0, cosine, centre[2] + sine * centre[0] - cosine * centre[2]},
    };
    affine_multiply(turn, world, world);
}

/* `time` is for the glides. `above` is the parent's transform, if there is one, and not `world` itself. */
static void place(const struct pose *pose, const struct posed *node, struct moment moment, int64_t time,
                  const double above[3][4], double world[3][4])
{
    struct scene_node keys = node->object->node;
    if (pose->glided) {
        glide_apply(&node->motion->glides[GLIDE_POSITION], time, keys.position);
        glide_apply(&node->motion->glides[GLIDE_ROTATION], time, keys.rotation);
        glide_apply(&node->motion->glides[GLIDE_SCALE], time, keys.scale);
    }
    double rotation[4] = {0};
    posed_sample(node, TRACK_POSITION, moment, keys.position);
    posed_sample(node, TRACK_SCALE, moment, keys.scale);
    if (posed_sample(node, TRACK_ROTATION, moment, rotation))
        set_rotation(&keys, rotation, track_width(node->tracks[TRACK_ROTATION]));
    scene_node_transform(&keys, world);
    if (above)
        affine_multiply(above, world, world);
    if (node->spinner == node && moment.kind == MOMENT_CLOCK)
        spin(node, moment, world);
}

int pose_evaluate(struct pose *pose, struct moment moment, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < pose->count && !error; i++) {
        struct posed *node = &pose->nodes[i];
        place(pose, node, moment, pose->time, node->parent ? node->parent->world : NULL, node->world);
        error = pose_yield(work, i);
    }
    return error ? error : pose_deform(pose, moment, work);
}

static int prepare(struct pose *pose, const struct scene_object *const *part, size_t count, bool measured,
                   struct work *work)
{
    pose->slot_count = 2 * count + 1;
    pose->nodes = budget_alloc_array(pose->budget, count, sizeof *pose->nodes);
    pose->slots = budget_zalloc(pose->budget, pose->slot_count, sizeof *pose->slots);
    if (!pose->nodes || !pose->slots)
        return -ENOMEM;
    int error = pose->partial ? add_listed(pose, part, count, work)
                              : add_siblings(pose, scene_first(pose->scene), NULL, work);
    if (!error)
        error = pose_choose_clips(pose, work);
    if (!error)
        error = note_changes(pose, work);
    if (!error)
        error = pose_find_centres(pose, work);
    return error || !measured ? error : pose_find_envelope(pose, work);
}

static int evaluate_now(struct pose *pose, struct work *work)
{
    return pose_evaluate(pose, (struct moment){MOMENT_CLOCK, (double)pose->time / NS_PER_S}, work);
}

static int create(struct scene *scene, const struct scene_object *const *part, size_t count, int64_t time,
                  bool measured, struct work *work, struct pose **pose)
{
    *pose = NULL;
    if (!scene_motion(scene)->any)
        return 0;
    struct pose *made = budget_alloc(scene_budget(scene), sizeof *made);
    if (!made)
        return -ENOMEM;
    *made = (struct pose){.scene = scene, .budget = scene_budget(scene), .time = time, .until = NEVER};
    made->partial = part;
    int error = prepare(made, part, count, measured, work);
    if (!error)
        error = evaluate_now(made, work);
    if (error)
        pose_destroy(made, work);
    else
        *pose = made;
    return error;
}

int pose_create(struct scene *scene, int64_t time, bool measured, struct work *work, struct pose **pose)
{
    return create(scene, NULL, scene_node_count(scene), time, measured, work, pose);
}

int pose_create_part(struct scene *scene, const struct scene_object *const *nodes, size_t count, int64_t time,
                     bool measured, struct work *work, struct pose **pose)
{
    *pose = NULL;
    int error = count ? create(scene, nodes, count, time, measured, work, pose) : 0;
    return error == -EAGAIN ? pose_create(scene, time, measured, work, pose) : error;
}

void pose_destroy(struct pose *pose, struct work *work)
{
    if (!pose)
        return;
    bool slow = work && (pose->count > LARGE_NODES || pose->moves > LARGE_MOVES);
    if (slow)
        work_stand_aside(work);
    for (size_t i = 0; i < pose->count; i++)
        mesh_unref(pose->nodes[i].deformed);
    budget_free(pose->nodes);
    budget_free(pose->slots);
    budget_free(pose);
    if (slow)
        work_rejoin(work);
}

int64_t pose_until(const struct pose *pose)
{
    return pose ? pose->until : NEVER;
}

int64_t pose_rest(const struct pose *pose)
{
    return pose ? pose->rest : 0;
}

int pose_glide(struct pose *pose, struct work *work)
{
    pose->glided = true;
    return evaluate_now(pose, work);
}

bool pose_has_glides(const struct pose *pose)
{
    return pose && pose->has_glides;
}

bool pose_transform(const struct pose *pose, const struct scene_key *node, double world[3][4])
{
    const struct posed *posed = pose_find(pose, node);
    if (!posed)
        return false;
    memcpy(world, posed->world, 3 * sizeof *world);
    return affine_fits(world);
}

bool pose_clock(const struct pose *pose, const struct scene_key *node, double *time)
{
    const struct posed *posed = pose_find(pose, node);
    *time = node_time(posed, posed, (struct moment){MOMENT_CLOCK, (double)pose->time / NS_PER_S});
    return !posed->freezer;
}

/* Running clocks go back by `lag`, and frozen ones by `age`. */
static void place_earlier(const struct pose *pose, const struct posed *node, double age, double lag,
                          double world[3][4])
{
    double above[3][4];
    if (node->parent)
        place_earlier(pose, node->parent, age, lag, above);
    const struct moment moment = {MOMENT_CLOCK, (double)pose->time / NS_PER_S - lag, age};
    place(pose, node, moment, pose->time - (int64_t)(lag * NS_PER_S), node->parent ? above : NULL, world);
}

void pose_past(const struct pose *pose, const struct scene_key *node, double age, double world[3][4])
{
    const struct posed *posed = pose_find(pose, node);
    place_earlier(pose, posed, age, posed->freezer ? 0 : age, world);
}

bool pose_has_moved(const struct pose *pose, const struct scene_key *node, double age)
{
    const struct posed *posed = pose_find(pose, node);
    if (posed->spinner || posed->placement & POSED_KEYED)
        return true;
    for (const struct posed *above = posed->freezer ? NULL : posed; above; above = above->parent) {
        const int64_t end = glides_end(above->motion->glides);
        if (end && end > pose->time - (int64_t)(age * NS_PER_S))
            return true;
    }
    return false;
}

bool pose_has_keyframes(const struct pose *pose)
{
    return pose->shown & POSED_KEYED;
}

const struct mesh *pose_mesh(const struct pose *pose, const struct scene_key *node)
{
    return pose ? pose_find(pose, node)->deformed : NULL;
}
