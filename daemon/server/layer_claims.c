#include "server/layer_claims.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol/validate.h"
#include "server/asset_verbs.h"
#include "server/connection.h"
#include "server/failure.h"
#include "server/layer_verbs.h"
#include "server/scene_animate.h"
#include "server/video.h"

static bool resizes(const struct command *command)
{
    const struct rasterd_layer_keys *keys = command_layer_keys(command);
    return keys && (keys->w.unit || keys->h.unit);
}

static void claim(struct batch *batch, const char *path, enum claim_kind kind)
{
    claims_add(&batch->claims, &batch->connection->owner->quota, path, kind);
}

/* The previous request's copy of the path if that will do, so that a run of drawings is known by address. */
static const char *keep_path(struct batch *batch, const struct request *request, const char *path)
{
    const char *previous = request > batch->requests ? request[-1].layer : NULL;
    return previous && strcmp(previous, path) == 0 ? previous
                                                   : arena_string(&batch->arena, path, strlen(path));
}

static int claim_drawing(struct batch *batch, struct request *request, const char *selected,
                         struct refusal *refusal)
{
    const struct rasterd_target *target = command_target(request->command);
    const char *path = target->layer ? target->layer : video_default_layer(request->command, selected);
    char joined[JOINED_PATH_SIZE];
    if (target->id) {
        (void)snprintf(joined, sizeof joined, "%s/%s", path, target->id);
        path = joined;
        if (layer_name_validate(path, refusal) < 0)
            return refuse(refusal, "%s: id=: %s", request->command->verb->name, refusal->message);
    }
    request->layer = keep_path(batch, request, path);
    bool claimed = request > batch->requests && request->layer && request->layer == request[-1].layer &&
                   request[-1].command->verb->flags & VERB_FLAG_DRAWS;
    if (request->command->verb->kind == VERB_CLEAR)
        claim(batch, path, CLAIM_SUBTREE);
    else if (!claimed)
        claim(batch, path, CLAIM_LAYER);
    enum verb_kind kind = request->command->verb->kind;
    request->plain = !asset_verbs_claim(batch, request) && !target->id && !target->fade.given &&
                     kind != VERB_CLEAR && kind != VERB_BITMAP && kind != VERB_PLANES;
    return 0;
}

/* Whether the layer or its child `scene` is meant depends on earlier batches, so both are claimed. */
static void claim_scene(struct batch *batch, struct request *request, const char *selected)
{
    const char *named = layer_verbs_named_scene(request->command), *path = named ? named : selected;
    request->layer = keep_path(batch, request, path);
    claim(batch, path, resizes(request->command) ? CLAIM_SUBTREE : named ? CLAIM_LAYER : CLAIM_IF_SCENE);

    char child[JOINED_PATH_SIZE];
    (void)snprintf(child, sizeof child, "%s/scene", path);
    claim(batch, child, CLAIM_LAYER);
    asset_verbs_claim_maps(batch, request->command);
}

int layer_claims_add(struct batch *batch, struct request *request, const char *selected,
                     struct refusal *refusal)
{
    const struct command *command = request->command;
    int error = 0;
    if (command->verb->flags & VERB_FLAG_DRAWS) {
        error = claim_drawing(batch, request, selected, refusal);
    } else if (command->verb->kind == VERB_LAYER) {
        request->layer = command->layer.name;
        claim(batch, request->layer,
              resizes(command)                ? CLAIM_SUBTREE
              : layer_verbs_has_keys(command) ? CLAIM_LAYER
                                              : CLAIM_EXISTS);
    } else if (scene_animate_wanted(command)) {
        claim_scene(batch, request, command->animate.name);
    } else if (command->verb->kind == VERB_ANIMATE) {
        request->layer = command->animate.name;
        claim(batch, request->layer, CLAIM_LAYER);
    } else if (layer_verbs_removes_layer(command)) {
        request->layer = command->remove.name;
        claim(batch, request->layer, CLAIM_SUBTREE);
    } else if (command->verb->kind == VERB_REMOVE && command->remove.fade.given) {
        return refuse(refusal, "remove: fade= is only for layers");
    } else if (command->verb->kind == VERB_RESET) {
        batch->claims.everything = true;
        return 0;
    } else if (asset_verbs_handle(command)) {
        asset_verbs_claim(batch, request);
        return 0;
    } else if (layer_verbs_selects(command) && command->scene.scene) {
        return refuse(refusal, "scene: NAME names the scene already; scene= goes only with the name \".\"");
    } else {
        claim_scene(batch, request, selected);
    }
    return error || request->layer ? error : refuse_failure(refusal, batch->owner, -ENOMEM);
}

void layer_claims_add_transient(struct batch *batch)
{
    table_each (slot, &batch->owner->layers)
        if (layer_verbs_ends_with(slot->value, batch))
            claim(batch, slot->key, CLAIM_SUBTREE);
}
