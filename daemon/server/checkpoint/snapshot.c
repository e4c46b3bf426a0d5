#include "server/checkpoint/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "model/asset.h"
#include "server/checkpoint/assets.h"
#include "server/checkpoint/describe.h"
#include "server/checkpoint/motions.h"
#include "server/checkpoint/notice.h"
#include "server/checkpoint/reels.h"
#include "server/checkpoint/scenes.h"
#include "server/checkpoint/sheets.h"
#include "server/checkpoint/timing.h"

struct kept_layer {
    uid_t uid;
    const char *path;
    struct layer_state state; /* with references of its own */
};

struct kept_asset {
    struct kept_asset *next;
    uid_t uid;
    const char *name;
    struct image *image; /* a reference of its own */
};

struct snapshot {
    struct screen_state screen;
    int64_t seq;
    struct timeline_record timeline;
    struct arena arena;
    struct kept_asset *assets;
    size_t count;
    struct kept_layer layers[]; /* parents before their children */
};

static bool is_kept(const struct layer *layer)
{
    for (; layer; layer = layer->parent)
        if (!layer->now.exists || layer->now.keys.keeper || layer->owner->uid == NOTICE_UID)
            return false;
    return true;
}

static bool keep_assets(struct snapshot *snapshot, const struct owner *owner)
{
    table_each (slot, &owner->assets) {
        const struct asset *asset = slot->value;
        if (!asset->image)
            continue;
        const char *name = arena_string(&snapshot->arena, asset->name, strlen(asset->name));
        struct kept_asset *kept = arena_alloc(&snapshot->arena, sizeof *kept);
        if (!name || !kept)
            return false;
        *kept = (struct kept_asset){snapshot->assets, owner->uid, name, image_ref(asset->image)};
        snapshot->assets = kept;
    }
    return true;
}

struct snapshot *snapshot_create(const struct tree *tree, struct screen_state screen, int64_t seq)
{
    size_t most = 0;
    const struct owner *owner;
    list_each (owner, &tree->owners, link)
        most += owner->layers.count;
    struct snapshot *snapshot = malloc(sizeof *snapshot + most * sizeof *snapshot->layers);
    if (!snapshot)
        return NULL;
    *snapshot = (struct snapshot){.screen = screen, .seq = seq, .timeline = timing_describe(&tree->timeline)};

    for (const struct layer *layer = tree_next(tree, NULL); layer; layer = tree_next(tree, layer)) {
        if (!is_kept(layer))
            continue;
        const char *path = arena_string(&snapshot->arena, layer->path, strlen(layer->path));
        if (!path) {
            snapshot_destroy(snapshot);
            return NULL;
        }
        snapshot->layers[snapshot->count++] = (struct kept_layer){layer->owner->uid, path, layer->now};
        layer_state_ref_content(&layer->now);
    }
    list_each (owner, &tree->owners, link) {
        if (!keep_assets(snapshot, owner)) {
            snapshot_destroy(snapshot);
            return NULL;
        }
    }
    return snapshot;
}

void snapshot_destroy(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->count; i++)
        layer_state_drop_content(&snapshot->layers[i].state);
    for (const struct kept_asset *asset = snapshot->assets; asset; asset = asset->next)
        image_unref(asset->image);
    arena_finish(&snapshot->arena);
    free(snapshot);
}

static void save_layer(struct writer *root, const struct kept_layer *layer, enum detail detail)
{
    const struct layer_state *state = &layer->state;
    root->uid = layer->uid;
    struct writer writer = writer_within(root);
    struct command command;
    describe_layer(layer->path, &state->keys, &command);
    writer_add_command(&writer, &command);
    writer_add(&writer, TAG_AGE, &state->age, sizeof state->age);
    writer_add(&writer, TAG_SIZE, &state->made_for, sizeof state->made_for);
    if (state->keys.lifted)
        writer_add(&writer, TAG_LIFTED, NULL, 0);
    timing_save_layer(&writer, state);
    reels_save(&writer, state->reels, detail);
    sheet_save(&writer, TAG_PIXELS, state->pixels);
    sheet_save(&writer, TAG_SCENE_PIXELS, state->scene_pixels);
    view_save(&writer, state);
    if (state->scene && detail == DETAIL_ALL)
        scene_save(&writer, state->scene);
    else if (state->scene)
        writer_add(&writer, TAG_SCENE, NULL, 0);
    writer_add_blob(root, TAG_LAYER, &writer, NULL);
}

int snapshot_save(const struct snapshot *snapshot, struct store *store, enum detail detail)
{
    const struct screen_state *screen = &snapshot->screen;
    struct writer root = {.store = store};
    store_begin(store);
    writer_add(&root, TAG_SIZE, &screen->size, sizeof screen->size);
    writer_add(&root, TAG_SEQ, &snapshot->seq, sizeof snapshot->seq);
    writer_add(&root, TAG_TIMELINE, &snapshot->timeline, sizeof snapshot->timeline);
    if (screen->idle.given || screen->idle.reached)
        writer_add(&root, TAG_IDLE, &screen->idle, sizeof screen->idle);
    if (screen->drawn)
        writer_add(&root, TAG_DRAWN, NULL, 0);
    writer_add_command(&root,
                       &(struct command){&verbs[VERB_POWER], .power.state = RASTERD_SWITCH(screen->power)});
    if (screen->brightness >= 0)
        writer_add_command(
            &root, &(struct command){&verbs[VERB_BRIGHTNESS],
                                     .brightness.percent = RASTERD_PERCENT(screen->brightness * 100)});
    for (size_t i = 0; i < snapshot->count && !root.error; i++)
        save_layer(&root, &snapshot->layers[i], detail);
    for (const struct kept_asset *asset = snapshot->assets; asset && detail == DETAIL_ALL && !root.error;
         asset = asset->next) {
        root.uid = asset->uid;
        asset_save(&root, asset->name, asset->image);
    }
    return writer_commit(&root);
}
