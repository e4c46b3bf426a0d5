#include "server/layer_verbs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "model/asset.h"
#include "protocol/limits.h"
#include "server/animate.h"
#include "server/asset_verbs.h"
#include "server/connection.h"
#include "server/fading.h"
#include "server/failure.h"
#include "server/lengths.h"
#include "server/scene_animate.h"
#include "server/scene_repeat.h"
#include "server/scene_verbs.h"
#include "server/video.h"
#include "server/voxel_verbs.h"
#include "server/widgets/widgets.h"

bool layer_verbs_selects(const struct command *command)
{
    enum verb_kind kind = command->verb->kind;
    return kind == VERB_LAYER || (kind == VERB_SCENE && strcmp(command->scene.name, ".") != 0);
}

bool layer_verbs_draws(const struct command *command)
{
    enum verb_kind kind = command->verb->kind;
    return kind != VERB_LAYER && kind != VERB_REMOVE && kind != VERB_ASSET && kind != VERB_ANIMATE;
}

bool layer_verbs_transient(const struct command *command)
{
    const struct rasterd_target *target = command_target(command);
    const struct rasterd_layer_keys *keys = command_layer_keys(command);
    return (target && target->keep == RASTERD_OFF) || (keys && keys->keep == RASTERD_OFF);
}

bool layer_verbs_has_keys(const struct command *command)
{
    const struct verb *verb = command->verb;
    for (size_t i = verb->positional_count; i < verb->field_count; i++)
        if (command_given(command, &verb->fields[i]))
            return true;
    return false;
}

bool layer_verbs_only_selects(const struct command *command)
{
    return command->verb->kind == VERB_LAYER && !layer_verbs_has_keys(command);
}

bool layer_verbs_removes_layer(const struct command *command)
{
    return command->verb->kind == VERB_REMOVE &&
           (!command->remove.kind || command->remove.kind == RASTERD_KIND_LAYER);
}

const char *layer_verbs_named_scene(const struct command *command)
{
    if (layer_verbs_selects(command))
        return command->scene.name;
    return command_scope(command) ? command_scope(command)->scene : NULL;
}

static void take_measure(struct measure *measure, struct rasterd_length length)
{
    if (length.unit)
        *measure = measure_of(length);
}

static int set_keys(const struct plan *plan, struct change *change, const struct rasterd_layer_keys *given)
{
    struct layer_keys keys = change->state.keys;
    take_measure(&keys.x, given->x);
    take_measure(&keys.y, given->y);
    take_measure(&keys.w, given->w);
    take_measure(&keys.h, given->h);
    if (given->z.given)
        keys.z = (int)given->z.value;
    if (given->opacity.given)
        keys.opacity = given->opacity.value;
    if (given->scale.given)
        keys.scale = given->scale.value;
    if (given->rotate.given)
        keys.rotate = given->rotate.value;
    if (given->ttl.given)
        keys.ttl = (int64_t)(given->ttl.seconds * NS_PER_S);
    if (given->tap)
        keys.tap = given->tap == RASTERD_ON;
    if (given->modal) {
        keys.modal = given->modal == RASTERD_ON;
        keys.lifted = keys.modal && plan->admin;
    }
    if (given->visible)
        keys.visible = given->visible == RASTERD_ON;
    if (given->keep)
        keys.keeper = given->keep == RASTERD_ON ? 0 : plan->connection_id;
    animate_keys_given(change, given);
    return draft_set_keys(change, &keys);
}

static int apply_layer(struct plan *plan, const struct request *request)
{
    if (!layer_verbs_has_keys(request->command))
        return draft_ensure(plan->draft, request->layer);
    struct change *change;
    int error = draft_open(plan->draft, request->layer, &change);
    return error ? error : set_keys(plan, change, command_layer_keys(request->command));
}

/* Does what comes before the drawing itself, and tells the plan where that goes. */
static int open_target(struct plan *plan, const struct request *request)
{
    const struct rasterd_target *target = command_target(request->command);
    int error = draft_open(plan->draft, request->layer, &plan->change);
    if (!error && target->id) {
        draft_drop_pixels(plan->change);
        widgets_replace(plan->change, request->command);
        /* A video goes on fading in while its frames replace each other. */
        if (request->command->verb->kind != VERB_PLANES)
            fade_cancel(plan->change, FADE_OWN);
        error = set_keys(plan, plan->change,
                         &(struct rasterd_layer_keys){.z = target->z,
                                                      .visible = target->visible,
                                                      .ttl = target->ttl,
                                                      .tap = target->tap,
                                                      .modal = target->modal,
                                                      .keep = target->keep});
    }
    if (!error && request->command->verb->kind == VERB_CLEAR)
        error = draft_clear(plan->change);
    if (!error)
        error = fade_request(plan->change, request->command->verb->kind == VERB_CLEAR ? FADE_ALL : FADE_OWN,
                             fading_duration(request->command));
    if (error)
        return error;
    plan->change->drawn = true;
    plan->path = request->layer;
    plan->size = draft_size(plan->draft, plan->change->layer);
    return 0;
}

static int apply_drawing(struct plan *plan, const struct request *request, struct refusal *refusal)
{
    const struct command *command = request->command;
    bool clears = command->verb->kind == VERB_CLEAR;
    struct mark mark = {command, request->frame && !clears ? &request->frame->pushed : NULL};
    int error = asset_verbs_resolve(plan->draft, request, &mark, refusal);
    if (!error &&
        (plan->path != request->layer || clears || command_target(command)->id || fading_duration(command)))
        error = open_target(plan, request);
    if (!error && command->verb->kind == VERB_PLANES)
        video_prepare(plan->change, command);
    mark.size = plan->size;
    return error || (clears && !command->clear.fill.kind) ? error : draft_mark(plan->change, &mark);
}

static int apply_to_scene(struct plan *plan, const struct request *request, struct refusal *refusal)
{
    const struct command *command = request->command;
    const char *path = request->layer;
    char child[JOINED_PATH_SIZE];
    if (!layer_verbs_named_scene(command) && !draft_has_scene(plan->draft, path)) {
        (void)snprintf(child, sizeof child, "%s/scene", path);
        path = child;
    }
    if (command->verb->kind == VERB_REMOVE && command->remove.missing == RASTERD_MISSING_IGNORE &&
        !draft_has_scene(plan->draft, path))
        return 0;

    struct scene_inputs inputs = {.now = timeline_now(&plan->draft->tree->timeline),
                                  .upload = request->upload};
    struct change *change = NULL;
    int error = asset_verbs_resolve_maps(plan->draft, command, inputs.maps, refusal);
    if (!error)
        error = draft_open(plan->draft, path, &change);
    if (!error && command_layer_keys(command))
        error = set_keys(plan, change, command_layer_keys(command));
    if (error)
        return error;

    change->drawn = true;
    inputs.turning = &change->state.turning;
    if (!change->scene_changed && scene_repeats(change->state.scene, command, &inputs))
        return 0;
    struct scene *scene = draft_scene(change);
    if (!scene)
        return -ENOMEM;
    size_t nodes = scene_node_count(scene);
    error = scene_verbs_apply(scene, command, &inputs, refusal);
    if (!error && command->verb->kind == VERB_VOXELS)
        error = voxel_verbs_defer(change, command);
    if (error && error != -EINPROGRESS)
        return error;
    int excess = draft_count_nodes(plan->draft, nodes, scene_node_count(scene));
    return excess ? excess : error;
}

static int remove_layer(struct draft *draft, const struct rasterd_remove *remove, struct refusal *refusal)
{
    struct layer *layer = draft_find(draft, remove->name);
    if (layer || remove->missing == RASTERD_MISSING_IGNORE)
        return layer ? fade_remove(draft, layer, llround(remove->fade.seconds * NS_PER_S)) : 0;
    return refuse_unknown_layer(refusal, draft, "remove", remove->name);
}

static int reset(struct draft *draft)
{
    struct layer *root;
    list_each_safe (root, &draft->tree->roots, link)
        if (root->owner == draft->owner && draft_remove(draft, root) < 0)
            return -ENOMEM;
    draft->reset = true;
    draft_remove_assets(draft);
    return 0;
}

int layer_verbs_apply(struct plan *plan, const struct request *request, struct refusal *refusal)
{
    const struct command *command = request->command;
    int error;
    if (request->plain && plan->path == request->layer) {
        error =
            draft_mark(plan->change, &(struct mark){command, request->frame ? &request->frame->pushed : NULL,
                                                    .size = plan->size});
        return error ? refuse_failure(refusal, plan->draft->owner, error) : 0;
    }
    if (!(command->verb->flags & VERB_FLAG_DRAWS))
        plan->path = NULL;
    if (command->verb->flags & VERB_FLAG_DRAWS)
        error = apply_drawing(plan, request, refusal);
    else if (command->verb->kind == VERB_LAYER)
        error = apply_layer(plan, request);
    else if (scene_animate_wanted(command))
        error = scene_animate_apply(plan->draft, &command->animate, refusal);
    else if (command->verb->kind == VERB_ANIMATE)
        error = animate_apply(plan->draft, &command->animate, refusal);
    else if (layer_verbs_removes_layer(command))
        error = remove_layer(plan->draft, &command->remove, refusal);
    else if (command->verb->kind == VERB_RESET)
        error = reset(plan->draft);
    else if (asset_verbs_handle(command))
        error = asset_verbs_apply(plan->draft, request, refusal);
    else
        error = apply_to_scene(plan, request, refusal);
    return error ? refuse_failure(refusal, plan->draft->owner, error) : 0;
}

bool layer_verbs_ends_with(const struct layer *layer, const struct batch *batch)
{
    return layer->now.exists && layer->now.keys.keeper == batch->connection->id;
}

int layer_verbs_remove_transient(struct batch *batch)
{
    table_each (slot, &batch->owner->layers)
        if (layer_verbs_ends_with(slot->value, batch) && draft_remove(&batch->draft, slot->value) < 0)
            return -ENOMEM;
    return 0;
}
