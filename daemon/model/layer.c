#include "model/layer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "model/asset.h"
#include "model/fade.h"
#include "protocol/limits.h"

/* Far enough to be off any screen, and near enough that nested offsets add up within an int. */
#define MAX_OFFSET (1 << 26)

void tree_init(struct tree *tree, size_t memory)
{
    *tree = (struct tree){.owner_limit = memory / 100 * LIMIT_USER_MEMORY_PERCENT};
    list_init(&tree->roots);
    list_init(&tree->ghosts);
    list_init(&tree->owners);
    budget_init(&tree->budget, NULL, memory / 100 * LIMIT_TOTAL_MEMORY_PERCENT);
    budget_keep_spares(&tree->budget, &tree->spare_tiles, sizeof(struct tile));
}

void tree_finish(struct tree *tree)
{
    ghosts_drop(&tree->ghosts, NULL);
    struct owner *owner;
    list_each_safe (owner, &tree->owners, link) {
        table_each (slot, &owner->layers) {
            struct layer *layer = slot->value;
            ghosts_drop(&layer->ghosts, NULL);
            layer_state_drop_content(&layer->now);
            budget_free(layer);
        }
        table_finish(&owner->layers);
        assets_finish(owner);
        budget_free(owner);
    }
}

struct owner *tree_owner(struct tree *tree, uid_t uid)
{
    struct owner *owner;
    list_each (owner, &tree->owners, link)
        if (owner->uid == uid)
            return owner;

    owner = budget_zalloc(&tree->budget, 1, sizeof *owner);
    if (!owner)
        return NULL;
    owner->uid = uid;
    budget_init_user(&owner->quota, &owner->budget, &tree->budget, tree->owner_limit);
    owner->quota.privileged = uid == 0 || uid == geteuid();
    owner->quota.account = &owner->account;
    list_insert_before(&tree->owners, &owner->link);
    return owner;
}

struct layer *layer_next_within(const struct layer *top, const struct layer *layer)
{
    if (!list_empty(&layer->children))
        return container_of(layer->children.next, struct layer, link);
    for (; layer != top; layer = layer->parent)
        if (layer->link.next != &layer->parent->children)
            return container_of(layer->link.next, struct layer, link);
    return NULL;
}

struct layer *tree_next(const struct tree *tree, const struct layer *layer)
{
    const struct list *link = &tree->roots;
    if (layer) {
        const struct layer *root = layer;
        while (root->parent)
            root = root->parent;
        struct layer *next = layer_next_within(root, layer);
        if (next)
            return next;
        link = &root->link;
    }
    return link->next == &tree->roots ? NULL : container_of(link->next, struct layer, link);
}

struct layer_state layer_state_new(struct tree *tree)
{
    return (struct layer_state){
        .age = ++tree->serial,
        .keys = {.w = {100, true}, .h = {100, true}, .opacity = 1, .scale = 1, .visible = true},
        .made_for = {tree->width, tree->height},
    };
}

void layer_state_ref_content(const struct layer_state *state)
{
    scene_ref(state->scene);
    sheet_ref(state->scene_pixels);
    reels_ref(state->reels);
    sheet_ref(state->pixels);
    for (int scope = 0; scope < FADE_SCOPES; scope++)
        fade_ref(state->fades[scope]);
}

void layer_state_drop_content(struct layer_state *state)
{
    scene_unref(state->scene);
    sheet_unref(state->scene_pixels);
    reels_unref(state->reels);
    sheet_unref(state->pixels);
    state->reels = NULL;
    state->scene = NULL;
    state->scene_passes = 0;
    state->scene_endings = (struct scene_endings){0};
    turning_reset(&state->turning);
    state->scene_pixels = state->pixels = NULL;
    for (int scope = 0; scope < FADE_SCOPES; scope++) {
        fade_unref(state->fades[scope]);
        state->fades[scope] = NULL;
    }
}

struct box size_fit(struct size size, struct box within)
{
    double scale = fmin((double)box_width(within) / size.width, (double)box_height(within) / size.height);
    int width = max_int(1, (int)lround(size.width * scale)),
        height = max_int(1, (int)lround(size.height * scale));
    return box_move((struct box){0, 0, width, height}, within.x0 + (box_width(within) - width) / 2,
                    within.y0 + (box_height(within) - height) / 2);
}

static int whole_pixels(struct measure measure, int whole, int low, int high)
{
    double pixels = measure.percent ? measure.value * whole / 100 : measure.value;
    return pixels <= low ? low : pixels >= high ? high : (int)floor(pixels + 0.5);
}

struct box layer_keys_place(const struct layer_keys *keys, struct size parent)
{
    int x = whole_pixels(keys->x, parent.width, -MAX_OFFSET, MAX_OFFSET);
    int y = whole_pixels(keys->y, parent.height, -MAX_OFFSET, MAX_OFFSET);
    return (struct box){x, y, x + whole_pixels(keys->w, parent.width, 0, LIMIT_IMAGE_SIDE),
                        y + whole_pixels(keys->h, parent.height, 0, LIMIT_IMAGE_SIDE)};
}

struct box layer_keys_place_within(const struct layer_keys *keys, struct box parent)
{
    struct box place = layer_keys_place(keys, (struct size){box_width(parent), box_height(parent)});
    return box_move(place, parent.x0, parent.y0);
}

struct box layer_place(const struct layer *layer)
{
    if (!layer->parent)
        return layer_keys_place(&layer->now.keys, layer->now.made_for);
    struct box parent = layer_place(layer->parent);
    return layer_keys_place(&layer->now.keys, (struct size){box_width(parent), box_height(parent)});
}

struct size tree_size_of(const struct tree *tree, const struct owner *owner, const char *path,
                         struct size *screen)
{
    *screen = (struct size){tree->width, tree->height};
    struct size size = *screen;
    char prefix[LIMIT_NAME_BYTES + 1];
    for (size_t length = 0; length < sizeof prefix && (!length || path[length - 1]); length++) {
        prefix[length] = '\0';
        const struct layer *layer =
            !path[length] || path[length] == '/' ? table_get(&owner->layers, prefix) : NULL;
        prefix[length] = path[length];
        if (!layer || !layer->now.exists)
            continue;
        if (!layer->parent)
            size = *screen = layer->now.made_for;
        struct box place = layer_keys_place(&layer->now.keys, size);
        size = (struct size){box_width(place), box_height(place)};
    }
    return size;
}

bool layer_lies_above(const struct layer *a, const struct layer *b)
{
    return a->now.keys.z != b->now.keys.z ? a->now.keys.z > b->now.keys.z : a->now.age > b->now.age;
}

bool layer_lies_within(const struct layer *layer, const struct layer *top)
{
    while (layer && layer != top)
        layer = layer->parent;
    return layer;
}

void layer_restack(struct tree *tree, struct layer *layer)
{
    struct list *siblings = layer->parent ? &layer->parent->children : &tree->roots;
    if (!list_empty(&layer->link))
        ranking_remove(layer->ranking, &layer->rank);
    list_remove(&layer->link);
    layer->ranking = layer->parent ? &layer->parent->child_ranking : &tree->root_ranking;
    layer->rank = (struct rank){layer->now.keys.z, layer->now.age};
    struct rank *below = ranking_insert(layer->ranking, &layer->rank);
    list_insert_before(below ? container_of(below, struct layer, rank)->link.next : siblings->next,
                       &layer->link);
}

struct layer *layer_create(struct tree *tree, struct owner *owner, struct layer *parent, const char *path)
{
    size_t path_size = strlen(path) + 1;
    struct layer *layer = budget_alloc(&owner->budget, sizeof *layer + path_size);
    if (!layer)
        return NULL;
    *layer = (struct layer){.owner = owner, .parent = parent, .now = layer_state_new(tree)};
    memcpy(layer->path, path, path_size);
    if (table_put(&owner->layers, &owner->budget, layer->path, layer) < 0) {
        budget_free(layer);
        return NULL;
    }
    list_init(&layer->link);
    list_init(&layer->children);
    list_init(&layer->ghosts);
    layer_restack(tree, layer);
    return layer;
}

void layer_detach(struct layer *layer)
{
    if (list_empty(&layer->link))
        return;
    table_remove(&layer->owner->layers, layer->path);
    ranking_remove(layer->ranking, &layer->rank);
    list_remove(&layer->link);
    layer->parent = NULL;
}

void layer_prune(struct layer *layer)
{
    while (layer && !layer->now.exists && !layer->change && !layer->pins && list_empty(&layer->children)) {
        struct layer *parent = layer->parent;
        layer_detach(layer);
        budget_free(layer);
        layer = parent;
    }
}
