#include "server/asset_verbs.h"

#include <stdio.h>
#include <string.h>

#include "model/asset.h"
#include "server/connection.h"
#include "server/scene_verbs_material.h"
#include "server/terrain_verb.h"

/* The names of a drawing's assets. Any may be NULL. */
struct wanted {
    const char *image, *fill, *stroke;
};

bool asset_verbs_handle(const struct command *command)
{
    enum verb_kind kind = command->verb->kind;
    return kind == VERB_ASSET || (kind == VERB_REMOVE && command->remove.kind == RASTERD_KIND_ASSET);
}

static inline struct wanted wanted_by(const struct request *request)
{
    const struct command *command = request->command;
    const struct rasterd_style *style = command_style(command);
    const struct push_frame *frame = request->frame;
    if (!style)
        return (struct wanted){
            .fill = command->verb->kind == VERB_CLEAR ? paint_asset(&command->clear.fill, NULL) : NULL};
    return (struct wanted){command->verb->kind == VERB_DRAW ? command->draw.asset : NULL,
                           paint_asset(&style->fill, frame ? frame->fill_asset : NULL),
                           paint_asset(&style->stroke, frame ? frame->stroke_asset : NULL)};
}

static void claim(struct batch *batch, const char *name, bool changes)
{
    if (name)
        claims_add_asset(&batch->claims, &batch->connection->owner->quota, name, changes);
}

bool asset_verbs_claim(struct batch *batch, const struct request *request)
{
    const struct command *command = request->command;
    if (asset_verbs_handle(command)) {
        claim(batch, command->verb->kind == VERB_ASSET ? command->asset.name : command->remove.name, true);
        return true;
    }
    struct wanted wanted = wanted_by(request);
    claim(batch, wanted.image, false);
    claim(batch, wanted.fill, false);
    claim(batch, wanted.stroke, false);
    return wanted.image || wanted.fill || wanted.stroke;
}

/* NULL if the command names none. */
static const char *map_asset(const struct command *command, enum map_kind kind)
{
    const char *name =
        command->verb->kind == VERB_MATERIAL ? material_map_asset(&command->material, kind) : NULL;
    if (command->verb->kind == VERB_TERRAIN && (kind == MAP_COLOR || kind == TERRAIN_HEIGHT_MAP))
        name = kind == MAP_COLOR ? command->terrain.texture : command->terrain.heightmap;
    if (command->verb->kind == VERB_PARTICLES && kind == MAP_COLOR)
        name = command->particles.texture;
    return name && *name ? name : NULL;
}

void asset_verbs_claim_maps(struct batch *batch, const struct command *command)
{
    for (enum map_kind kind = 0; kind < MAP_COUNT; kind++)
        claim(batch, map_asset(command, kind), false);
}

/* `key` says where the name was given, and may be empty. */
static int refuse_unknown(const struct draft *draft, const struct command *command, const char *key,
                          const char *name, struct refusal *refusal)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, strlen(name));
    table_each (slot, &draft->owner->assets)
        if (draft_asset(draft, slot->key))
            suggestion_offer(&suggestion, slot->key);
    refuse(refusal, "%s%s: there is no asset \"%s\"", command->verb->name, key,
           excerpt(name, strlen(name)).text);
    return suggestion.best ? refuse_suggest(refusal, &suggestion)
                           : refuse_more(refusal, "; `asset` uploads one, and `list` shows them");
}

int asset_verbs_apply(struct draft *draft, const struct request *request, struct refusal *refusal)
{
    const struct command *command = request->command;
    if (command->verb->kind == VERB_ASSET)
        return draft_put_asset(draft, command->asset.name, request->image);
    if (draft_asset(draft, command->remove.name))
        draft_remove_asset(draft, command->remove.name);
    else if (command->remove.missing != RASTERD_MISSING_IGNORE)
        return refuse_unknown(draft, command, "", command->remove.name, refusal);
    return 0;
}

int asset_verbs_resolve(const struct draft *draft, const struct request *request, struct mark *mark,
                        struct refusal *refusal)
{
    struct wanted wanted = wanted_by(request);
    mark->image = request->image;
    if (wanted.image && !(mark->image = draft_asset(draft, wanted.image)))
        return refuse_unknown(draft, request->command, "", wanted.image, refusal);
    if (wanted.fill && !(mark->fill = draft_asset(draft, wanted.fill)))
        return refuse_unknown(draft, request->command, " fill", wanted.fill, refusal);
    if (wanted.stroke && !(mark->stroke = draft_asset(draft, wanted.stroke)))
        return refuse_unknown(draft, request->command, " stroke", wanted.stroke, refusal);
    return 0;
}

int asset_verbs_resolve_maps(const struct draft *draft, const struct command *command,
                             struct image *maps[MAP_COUNT], struct refusal *refusal)
{
    for (enum map_kind kind = 0; kind < MAP_COUNT; kind++) {
        const char *name = map_asset(command, kind);
        maps[kind] = name ? draft_asset(draft, name) : NULL;
        if (name && !maps[kind]) {
            char key[32];
            bool heights = command->verb->kind == VERB_TERRAIN && kind == TERRAIN_HEIGHT_MAP;
            (void)snprintf(key, sizeof key, " %s=", heights ? "heightmap" : material_map_key(kind));
            return refuse_unknown(draft, command, key, name, refusal);
        }
    }
    return 0;
}
