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

struct kept_layer {
    struct kept_layer *next;
    const char *path;
    struct layer_state state; /* with references of its own */
};

struct kept_asset {
    struct kept_asset *next;
    const char *name;
    struct image *image; /* a reference of its own */
};

static bool is_kept(const struct layer *layer)
{
    for (; layer; layer = layer->parent)
        if (!layer->now.exists || layer->now.keys.keeper || layer->owner->uid == NOTICE_UID)
            return false;
    return true;
}

/* What is not saved is not held either, since its memory stays charged to the user meanwhile. */
static struct kept_layer *keep_layer(struct arena *arena, const struct layer *layer)
{
    const char *path = arena_string(arena, layer->path, strlen(layer->path));
    struct kept_layer *kept = arena_alloc(arena, sizeof *kept);
    if (!path || !kept)
        return NULL;
    *kept = (struct kept_layer){.path = path, .state = layer->now};
    memset((void *)kept->state.fades, 0, sizeof kept->state.fades);
    if (kept->state.pixels && kept->state.pixels->fleeting)
        kept->state.pixels = NULL;
    layer_state_ref_content(&kept->state);
    return kept;
}

static bool keep_layers(struct arena *arena, const struct tree *tree, struct holding *holding)
{
    struct kept_layer **end = &holding->layers;
    const struct layer *top;
    list_each (top, &tree->roots, link) {
        if (top->owner->uid != holding->uid)
            continue;
        for (const struct layer *layer = top; layer; layer = layer_next_within(top, layer)) {
            if (!is_kept(layer))
                continue;
            if (!(*end = keep_layer(arena, layer)))
                return false;
            end = &(*end)->next;
            holding->admin |= layer->now.keys.lifted;
        }
    }
    return true;
}

static bool keep_assets(struct arena *arena, const struct owner *owner, struct holding *holding)
{
    table_each (slot, &owner->assets) {
        const struct asset *asset = slot->value;
        if (!asset->image)
            continue;
        const char *name = arena_string(arena, asset->name, strlen(asset->name));
        struct kept_asset *kept = arena_alloc(arena, sizeof *kept);
        if (!name || !kept)
            return false;
        *kept = (struct kept_asset){holding->assets, name, image_ref(asset->image)};
        holding->assets = kept;
    }
    return true;
}

static int compare_claims(const void *a, const void *b)
{
    const struct holding *first = a, *second = b;
    if (first->admin != second->admin)
        return first->admin ? -1 : 1;
    if (first->memory != second->memory)
        return first->memory < second->memory ? -1 : 1;
    return first->uid < second->uid ? -1 : 1;
}

struct snapshot *snapshot_create(const struct tree *tree, struct screen_state screen, int64_t seq)
{
    size_t most = 0;
    const struct owner *owner;
    list_each (owner, &tree->owners, link)
        most++;
    struct snapshot *snapshot = malloc(sizeof *snapshot + most * sizeof *snapshot->holdings);
    if (!snapshot)
        return NULL;
    *snapshot = (struct snapshot){.screen = screen, .seq = seq, .timeline = timing_describe(&tree->timeline)};

    list_each (owner, &tree->owners, link) {
        if (!owner->layers.count && !owner->assets.count)
            continue;
        struct holding *holding = &snapshot->holdings[snapshot->count++];
        *holding = (struct holding){owner->uid, owner->quota.privileged, owner->budget.used};
        if (!keep_layers(&snapshot->arena, tree, holding) || !keep_assets(&snapshot->arena, owner, holding)) {
            snapshot_destroy(snapshot);
            return NULL;
        }
        snapshot->count -= !holding->layers && !holding->assets;
    }
    qsort(snapshot->holdings, snapshot->count, sizeof *snapshot->holdings, compare_claims);
    return snapshot;
}

void snapshot_destroy(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->count; i++) {
        for (struct kept_layer *layer = snapshot->holdings[i].layers; layer; layer = layer->next)
            layer_state_drop_content(&layer->state);
        for (const struct kept_asset *asset = snapshot->holdings[i].assets; asset; asset = asset->next)
            image_unref(asset->image);
    }
    arena_finish(&snapshot->arena);
    free(snapshot);
}

static void save_layer(struct writer *root, const struct kept_layer *layer, enum detail detail)
{
    const struct layer_state *state = &layer->state;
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

static void save_holding(struct writer *root, const struct holding *holding)
{
    root->uid = holding->uid;
    struct unsaved unsaved = {holding->uid};
    for (const struct kept_layer *layer = holding->layers; layer && !root->error; layer = layer->next) {
        if (holding->detail == DETAIL_NONE)
            unsaved.layers++;
        else
            save_layer(root, layer, holding->detail);
    }
    for (const struct kept_asset *asset = holding->assets; asset && !root->error; asset = asset->next) {
        if (holding->detail == DETAIL_ALL)
            asset_save(root, asset->name, asset->image);
        else
            unsaved.assets++;
    }
    if (unsaved.layers || unsaved.assets)
        writer_add(root, TAG_UNSAVED, &unsaved, sizeof unsaved);
}

static void save_screen(struct writer *root, const struct snapshot *snapshot)
{
    const struct screen_state *screen = &snapshot->screen;
    writer_add(root, TAG_SIZE, &screen->size, sizeof screen->size);
    writer_add(root, TAG_SEQ, &snapshot->seq, sizeof snapshot->seq);
    writer_add(root, TAG_TIMELINE, &snapshot->timeline, sizeof snapshot->timeline);
    if (screen->idle.given || screen->idle.reached)
        writer_add(root, TAG_IDLE, &screen->idle, sizeof screen->idle);
    if (screen->drawn)
        writer_add(root, TAG_DRAWN, NULL, 0);
    writer_add_command(root,
                       &(struct command){&verbs[VERB_POWER], .power.state = RASTERD_SWITCH(screen->power)});
    if (screen->brightness >= 0)
        writer_add_command(
            root, &(struct command){&verbs[VERB_BRIGHTNESS],
                                    .brightness.percent = RASTERD_PERCENT(screen->brightness * 100)});
}

int snapshot_save(struct snapshot *snapshot, struct store *store, struct holding **blamed)
{
    struct writer root = {.store = store};
    store_begin(store);
    save_screen(&root, snapshot);
    *blamed = NULL;
    for (size_t i = 0; i < snapshot->count && !root.error; i++) {
        if (snapshot->holdings[i].detail != DETAIL_NONE)
            *blamed = &snapshot->holdings[i];
        save_holding(&root, &snapshot->holdings[i]);
    }
    return writer_commit(&root);
}
