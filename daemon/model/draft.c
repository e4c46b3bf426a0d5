#include "model/draft.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "model/asset.h"
#include "model/body.h"
#include "model/fade.h"
#include "model/schedule.h"
#include "protocol/limits.h"

void draft_init(struct draft *draft, struct tree *tree, struct owner *owner)
{
    *draft = (struct draft){.tree = tree, .owner = owner, .scratch = &owner->quota};
}

static struct change *own_change(const struct draft *draft, const struct layer *layer)
{
    return layer->change && layer->change->draft == draft ? layer->change : NULL;
}

static bool removed(const struct draft *draft, const struct layer *layer)
{
    const struct change *change = own_change(draft, layer);
    return change && !change->state.exists;
}

struct layer *draft_find(const struct draft *draft, const char *path)
{
    struct layer *layer = table_get(&draft->owner->layers, path);
    return layer && !removed(draft, layer) ? layer : NULL;
}

const struct layer_state *draft_state(const struct draft *draft, const struct layer *layer)
{
    const struct change *change = own_change(draft, layer);
    return change ? &change->state : &layer->now;
}

bool draft_has_scene(const struct draft *draft, const char *path)
{
    const struct layer *layer = draft_find(draft, path);
    return layer && draft_state(draft, layer)->scene;
}

struct size draft_size(const struct draft *draft, const struct layer *layer)
{
    const struct layer_state *state = draft_state(draft, layer);
    struct box place =
        layer_keys_place(&state->keys, layer->parent ? draft_size(draft, layer->parent) : state->made_for);
    return (struct size){box_width(place), box_height(place)};
}

static int pin(struct draft *draft, struct layer *layer)
{
    if (budget_reserve(draft->scratch, &draft->pinned, &draft->pin_capacity, draft->pin_count + 1,
                       sizeof(struct layer *)) < 0) {
        layer_prune(layer);
        return -ENOMEM;
    }
    draft->pinned[draft->pin_count++] = layer;
    layer->pins++;
    return 0;
}

/* Makes one layer exist in the draft, given that its parent does. */
static int make_one(struct draft *draft, const char *path, struct layer *parent, struct layer **made)
{
    struct owner *owner = draft->owner;
    struct layer *layer = table_get(&owner->layers, path);
    if ((!layer || removed(draft, layer)) && owner->layers.count - draft->layers_removed >= LIMIT_USER_LAYERS)
        return -EMLINK;
    if (!layer && !(layer = layer_create(draft->tree, owner, parent, path)))
        return -ENOMEM;
    *made = layer;

    if (removed(draft, layer)) {
        layer->change->state = layer_state_new(draft->tree);
        layer->change->state.exists = true;
        draft->layers_removed--;
    }
    return layer->now.exists || own_change(draft, layer) ? 0 : pin(draft, layer);
}

static int make(struct draft *draft, const char *path, struct layer **layer)
{
    *layer = draft_find(draft, path);
    if (*layer && ((*layer)->now.exists || own_change(draft, *layer)))
        return 0;

    char prefix[LIMIT_NAME_BYTES + 1];
    if (strlen(path) >= sizeof prefix)
        return -ENAMETOOLONG;
    *layer = NULL;
    size_t length = 0;
    for (int depth = 1; depth <= LIMIT_LAYER_DEPTH; depth++, length++) {
        length += strcspn(path + length, "/");
        memcpy(prefix, path, length);
        prefix[length] = '\0';
        int error = make_one(draft, prefix, *layer, layer);
        if (error || !path[length])
            return error;
    }
    return -ELOOP;
}

int draft_ensure(struct draft *draft, const char *path)
{
    struct layer *layer;
    return make(draft, path, &layer);
}

static struct change *begin_change(struct draft *draft, struct layer *layer)
{
    if (own_change(draft, layer))
        return layer->change;
    assert(!layer->change);

    struct budget *budget = draft->scratch;
    if (budget_reserve(budget, &draft->changes, &draft->change_capacity, draft->change_count + 1,
                       sizeof(struct change *)) < 0)
        return NULL;
    struct change *change = budget_alloc(budget, sizeof *change);
    if (!change)
        return NULL;
    *change = (struct change){.draft = draft, .layer = layer, .state = layer->now};
    change->state.exists = true;
    layer_state_ref_content(&change->state);
    draft->changes[draft->change_count++] = layer->change = change;
    return change;
}

int draft_open(struct draft *draft, const char *path, struct change **change)
{
    struct layer *layer;
    int error = make(draft, path, &layer);
    if (error)
        return error;
    *change = begin_change(draft, layer);
    return *change ? 0 : -ENOMEM;
}

static bool same_measure(struct measure a, struct measure b)
{
    return a.value == b.value && a.percent == b.percent;
}

static bool same_size_keys(const struct layer_keys *a, const struct layer_keys *b)
{
    return same_measure(a->w, b->w) && same_measure(a->h, b->h);
}

int draft_set_keys(struct change *change, const struct layer_keys *keys)
{
    struct draft *draft = change->draft;
    bool resized = !same_size_keys(keys, &change->state.keys);
    change->state.keys = *keys;

    /* Scenes are rendered again at their new size. Pixels stay as they are. */
    for (struct layer *top = change->layer, *layer = top; resized && layer;
         layer = layer_next_within(top, layer)) {
        if (draft_state(draft, layer)->scene) {
            struct change *scene_change = begin_change(draft, layer);
            if (!scene_change)
                return -ENOMEM;
            scene_change->scene_changed = true;
        }
    }
    return 0;
}

int draft_mark(struct change *change, const struct mark *mark)
{
    if (!mark->size.width || !mark->size.height)
        return 0;
    if (change->mark_count == change->mark_capacity &&
        budget_reserve(change->draft->scratch, &change->marks, &change->mark_capacity, change->mark_count + 1,
                       sizeof *change->marks) < 0)
        return -ENOMEM;
    change->marks[change->mark_count++] = *mark;
    return 0;
}

void draft_drop_pixels(struct change *change)
{
    sheet_unref(change->state.pixels);
    change->state.pixels = NULL;
    reels_unref(change->state.reels);
    change->state.reels = NULL;
    change->mark_count = 0;
}

int draft_count_nodes(struct draft *draft, size_t before, size_t after)
{
    draft->nodes_before += before;
    draft->nodes_after += after;
    if (draft->nodes_after <= draft->nodes_before + draft->nodes_reserved)
        return 0;
    size_t more = draft->nodes_after - draft->nodes_before - draft->nodes_reserved;
    if (draft->owner->node_count + more > LIMIT_USER_NODES)
        return -EDQUOT;
    draft->owner->node_count += more;
    draft->nodes_reserved += more;
    return 0;
}

int draft_clear(struct change *change)
{
    struct draft *draft = change->draft;
    struct layer *child;
    list_each_safe (child, &change->layer->children, link)
        if (draft_remove(draft, child) < 0)
            return -ENOMEM;

    draft->nodes_before += scene_node_count(change->state.scene);
    layer_state_drop_content(&change->state);
    change->state.made_for = (struct size){draft->tree->width, draft->tree->height};
    fade_cancel(change, FADE_OWN);
    fade_cancel(change, FADE_ALL);
    change->cleared = true;
    change->scene_changed = false;
    change->mark_count = 0;
    return 0;
}

int draft_remove(struct draft *draft, struct layer *layer)
{
    if (removed(draft, layer))
        return 0;
    struct change *change = begin_change(draft, layer);
    if (!change || draft_clear(change) < 0)
        return -ENOMEM;
    change->state.exists = false;
    /* Left in the tree, layers that came and went would pile up for every later removal to walk past. */
    if (layer->now.exists)
        draft->layers_removed++;
    else
        layer_detach(layer);
    return 0;
}

struct scene *draft_scene(struct change *change)
{
    struct scene *shared = change->state.scene;
    if (!shared || shared == change->layer->now.scene) {
        struct scene *scene = shared ? scene_copy(shared) : scene_create(&change->draft->owner->budget);
        if (!scene)
            return NULL;
        scene_unref(shared);
        change->state.scene = scene;
    }
    change->scene_changed = true;
    return change->state.scene;
}

int draft_note_edit(struct change *change, struct body *body)
{
    if (budget_reserve(change->draft->scratch, &change->edits, &change->edit_capacity, change->edit_count + 1,
                       sizeof(struct body *)) < 0)
        return -ENOMEM;
    change->edits[change->edit_count++] = body_ref(body);
    return 0;
}

bool draft_close(struct draft *draft)
{
    bool work = false;
    draft->time = timeline_now(&draft->tree->timeline);
    draft->wall_lead = timeline_wall(&draft->tree->timeline, draft->time) - draft->time;
    for (size_t i = 0; i < draft->change_count; i++) {
        struct change *change = draft->changes[i];
        change->size = draft_size(draft, change->layer);
        const struct layer *root = change->layer;
        while (root->parent)
            root = root->parent;
        change->screen = draft_state(draft, root)->made_for;
        work |= fade_crowded(change, FADE_OWN) || fade_crowded(change, FADE_ALL) || change->mark_count ||
                change->scene_changed;
    }
    return work;
}

void draft_discard(struct draft *draft)
{
    for (size_t i = 0; i < draft->change_count; i++) {
        struct change *change = draft->changes[i];
        change->layer->change = NULL;
        layer_prune(change->layer);
        layer_state_drop_content(&change->state);
        fades_discard(change);
        for (size_t k = 0; k < change->edit_count; k++)
            body_unref(change->edits[k]);
        budget_free(change->edits);
        budget_free(change->marks);
        budget_free(change);
    }
    for (size_t i = 0; i < draft->pin_count; i++) {
        draft->pinned[i]->pins--;
        layer_prune(draft->pinned[i]);
    }
    assets_discard(draft);
    budget_free(draft->changes);
    budget_free(draft->pinned);
    draft->owner->node_count -= draft->nodes_reserved;
    *draft = (struct draft){.tree = draft->tree, .owner = draft->owner, .scratch = draft->scratch};
}

static bool same_placement(const struct layer_state *a, const struct layer_state *b)
{
    return a->age == b->age && a->made_for.width == b->made_for.width &&
           a->made_for.height == b->made_for.height && same_measure(a->keys.x, b->keys.x) &&
           same_measure(a->keys.y, b->keys.y) && same_size_keys(&a->keys, &b->keys) &&
           a->keys.z == b->keys.z && a->keys.opacity == b->keys.opacity && a->keys.scale == b->keys.scale &&
           a->keys.rotate == b->keys.rotate && a->keys.lifted == b->keys.lifted &&
           a->keys.visible == b->keys.visible;
}

bool draft_commit(struct draft *draft)
{
    bool changed = draft->change_count > 0 || draft->reset;
    draft->tree->commits += changed || draft->pin_count || draft->assets;
    assets_commit(draft);
    schedule_commit(draft);
    fades_commit(draft, timeline_now(&draft->tree->timeline));
    for (size_t i = 0; i < draft->pin_count; i++)
        draft->pinned[i]->now.exists = true;

    for (size_t i = 0; i < draft->change_count; i++) {
        struct change *change = draft->changes[i];
        struct layer *layer = change->layer;
        struct layer_state old = layer->now;
        layer->now = change->state;
        change->state = old;
        if (layer->now.exists && !same_placement(&old, &layer->now)) {
            layer->placed = ++draft->tree->serial;
            layer_restack(draft->tree, layer);
        }
    }
    draft->owner->node_count += draft->nodes_after - draft->nodes_before;
    draft_discard(draft);
    return changed;
}
