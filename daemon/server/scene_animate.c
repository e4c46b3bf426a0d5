#include "server/scene_animate.h"

#include <errno.h>
#include <stdio.h>

#include "model/schedule.h"
#include "protocol/limits.h"
#include "server/animate.h"
#include "server/failure.h"
#include "server/motion_verbs.h"
#include "server/scene_verbs.h"
#include "server/scene_verbs_keys.h"
#include "server/scene_verbs_setting.h"
#include "server/server.h"

/* Looking for ends visits the nodes that have a motion on the event loop, so with many it is done less often.
 */
#define PAUSE_NS_PER_NODE 2000

struct animating {
    struct change *change;
    struct scene *scene;
    struct tween tween, turning_tween;
    int64_t now;
    uint64_t serial;
};

bool scene_animate_wanted(const struct command *command)
{
    return command->verb->kind == VERB_ANIMATE &&
           (command->animate.node || command->animate.camera == RASTERD_ON);
}

static void expect_end(struct scene_endings *endings, int64_t end)
{
    if (end != NEVER)
        endings->due = endings->due ? time_min(endings->due, end) : end;
}

static int animate_node(const struct animating *animating, const struct rasterd_animate *keys,
                        struct refusal *refusal)
{
    struct scene *scene = animating->scene;
    if (!scene_find(scene, SCENE_NODE, keys->node))
        return scene_refuse_unknown(scene, SCENE_NODE, keys->node, "animate node=", false, refusal);
    struct scene_object *object = scene_edit(scene, SCENE_NODE, keys->node);
    struct motion *motion = object ? motion_verbs_edit(scene, object, animating->now) : NULL;
    if (!motion)
        return -ENOMEM;

    const struct rasterd_vector targets[GLIDE_COUNT] = {keys->position, keys->rotation, keys->scale};
    const double *homes[GLIDE_COUNT] = {object->node.position, object->node.rotation, object->node.scale};
    for (int key = 0; key < GLIDE_COUNT; key++) {
        if (!targets[key].given)
            continue;
        struct glide glide = {true, key == GLIDE_ROTATION ? animating->turning_tween : animating->tween};
        memcpy(glide.from, homes[key], sizeof glide.from);
        glide_apply(&motion->glides[key], animating->now, glide.from);
        set_vector(glide.to, targets[key]);
        glide.serial = animating->serial;
        motion->glides[key] = glide;
    }
    return 0;
}

static int animate_camera(const struct animating *animating, const struct rasterd_animate *keys,
                          struct refusal *refusal)
{
    struct scene_settings *settings = scene_edit_settings(animating->scene);
    const double fov = keys->fov.value;
    const struct rasterd_vector targets[GLIDE_COUNT] = {
        keys->eye, keys->target, {keys->fov.given, fov, fov, fov}};
    for (enum camera_glide key = GLIDE_EYE; key <= GLIDE_FOV; key++) {
        if (!targets[key].given)
            continue;
        camera_glide(&settings->camera, &settings->glides, key,
                     (double[3]){targets[key].x, targets[key].y, targets[key].z}, &animating->tween,
                     animating->now, &animating->change->state.turning);
        settings->glides.keys[key].serial = animating->serial;
    }
    return scene_check_camera(animating->scene, "animate", refusal);
}

static int open_scene(struct draft *draft, const char *name, struct change **change, struct refusal *refusal)
{
    if (!draft_find(draft, name))
        return refuse_unknown_layer(refusal, draft, "animate", name);
    char child[LIMIT_NAME_BYTES + sizeof "/scene"];
    (void)snprintf(child, sizeof child, "%s/scene", name);
    const char *path = draft_has_scene(draft, name) ? name : child;
    if (!draft_has_scene(draft, path))
        return refuse(refusal, "animate: layer \"%s\" is no scene, and has none as its child \"scene\"",
                      excerpt(name, strlen(name)).text);
    return draft_open(draft, path, change);
}

int scene_animate_apply(struct draft *draft, const struct rasterd_animate *keys, struct refusal *refusal)
{
    struct animating animating = {.now = schedule_fix_start(draft)};
    int error = animate_timing(draft, keys, false, &animating.tween, refusal);
    if (!error)
        error = animate_timing(draft, keys, true, &animating.turning_tween, refusal);
    if (!error)
        error = open_scene(draft, keys->name, &animating.change, refusal);
    if (error)
        return error;
    animating.scene = draft_scene(animating.change);
    if (!animating.scene)
        return -ENOMEM;
    animating.serial = animating.change->state.scene_endings.begun = ++draft->tree->serial;
    expect_end(&animating.change->state.scene_endings, tween_end(&animating.tween));
    return keys->node ? animate_node(&animating, keys, refusal) : animate_camera(&animating, keys, refusal);
}

/* Gives a bit for each that has ended by `time` and is not yet told, and notes those that are still to. */
static unsigned find_ended(const struct glide glides[GLIDE_COUNT], const struct scene_endings *endings,
                           int64_t time, struct scene_endings *later)
{
    unsigned ended = 0;
    for (int key = 0; key < GLIDE_COUNT; key++) {
        int64_t end = glides[key].active ? tween_end(&glides[key].tween) : NEVER;
        if (end > time)
            expect_end(later, end);
        else if (end >= endings->first || glides[key].serial > endings->told)
            ended |= 1U << key;
    }
    return ended;
}

/* `node` is NULL for the camera. */
static void announce(struct server *server, const struct layer *layer, const char *node, unsigned ended)
{
    static const char *const node_keys[] = {"position", "rotation", "scale"};
    static const char *const camera_keys[] = {"eye", "target", "fov"};
    char keys[sizeof ",position,rotation,scale"];
    size_t length = 0;
    for (int key = 0; key < GLIDE_COUNT; key++)
        if (ended >> key & 1)
            length += (size_t)snprintf(keys + length, sizeof keys - length, ",%s",
                                       (node ? node_keys : camera_keys)[key]);
    if (length)
        EVENTS_SEND(server, RASTERD_EVENT_FINISHED, layer->owner, finished, .layer = layer->path,
                    .keys = keys + 1, .node = node, .camera = node ? 0 : RASTERD_ON);
}

/* One look through a scene. */
struct search {
    struct server *server;
    const struct layer *layer;
    int64_t time, visited;
    struct scene_endings *later;
};

static void announce_node(void *data, const struct scene_entry *entry)
{
    struct search *search = data;
    const struct motion *motion = container_of(entry, struct scene_object, entry)->node.motion;
    search->visited++;
    announce(search->server, search->layer, entry->key->name,
             find_ended(motion->glides, &search->layer->now.scene_endings, search->time, search->later));
}

void scene_animate_announce(struct server *server, struct layer *layer, int64_t time)
{
    const struct scene *scene = layer->now.scene;
    struct scene_endings *endings = &layer->now.scene_endings;
    struct scene_endings later = {.first = time + 1, .told = endings->begun, .begun = endings->begun};
    if (!endings->due || endings->due > time)
        return;
    announce(server, layer, NULL, find_ended(scene_settings(scene)->glides.keys, endings, time, &later));
    struct search search = {server, layer, time, .later = &later};
    scene_each_with_motion(scene, announce_node, &search);
    int64_t earliest = time + search.visited * PAUSE_NS_PER_NODE;
    if (later.due && later.due < earliest)
        later.due = earliest;

    /* An open draft would bring the old ones back, to be told a second time. */
    if (layer->change) {
        layer->change->state.scene_endings.first = later.first;
        layer->change->state.scene_endings.told = later.told;
    }
    *endings = later;
}
