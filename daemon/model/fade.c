#include "model/fade.h"

#include <errno.h>
#include <string.h>

#include "model/spot.h"
#include "protocol/limits.h"

/* Among one user's ghosts in one parent. Past these, the one that is nearest to its end goes early. */
#define MAX_GHOSTS 1024
#define MAX_NAMESAKES 8
/* The ghosts that one commit may walk past to place new ones: enough to fill a parent that had none. */
#define MAX_STEPS (MAX_GHOSTS * MAX_GHOSTS * 5 / 8)

static void relic_destroy(struct layer *relic)
{
    if (!relic)
        return;
    ghosts_drop(&relic->children, NULL);
    ghosts_drop(&relic->ghosts, NULL);
    layer_state_drop_content(&relic->now);
    list_remove(&relic->link);
    relic->owner->relics--;
    budget_free(relic);
}

bool ghosts_drop(struct list *ghosts, const struct owner *owner)
{
    bool any = false;
    struct layer *ghost;
    list_each_safe (ghost, ghosts, link) {
        if (owner && ghost->owner != owner)
            continue;
        relic_destroy(ghost);
        any = true;
    }
    return any;
}

struct fade *fade_ref(struct fade *fade)
{
    if (fade)
        atomic_fetch_add_explicit(&fade->refs, 1, memory_order_relaxed);
    return fade;
}

void fade_unref(struct fade *fade)
{
    if (!fade || atomic_fetch_sub_explicit(&fade->refs, 1, memory_order_acq_rel) != 1)
        return;
    relic_destroy(fade->from);
    budget_free(fade);
}

static struct fade *fade_create(struct owner *owner, int64_t duration)
{
    struct fade *fade = budget_zalloc(&owner->quota, 1, sizeof *fade);
    if (fade) {
        atomic_init(&fade->refs, 1);
        fade->duration = duration;
    }
    return fade;
}

static void replace(struct fade **slot, struct fade *fade)
{
    fade_unref(*slot);
    *slot = fade;
}

double fade_progress(const struct fade *fade, int64_t time)
{
    if (!fade_runs(fade, time))
        return 1;
    return time <= fade->start ? 0 : (double)(time - fade->start) / (double)fade->duration;
}

bool fades_run(const struct layer_state *state, int64_t time)
{
    return fade_runs(state->fades[FADE_OWN], time) || fade_runs(state->fades[FADE_ALL], time) ||
           fade_runs(state->fades[FADE_AWAY], time);
}

/* Returns whether there were any, and has the tree wait for the others. */
static bool drop_ended(struct tree *tree, struct layer_state *state, int64_t time)
{
    bool ended = false;
    for (int scope = 0; scope < FADE_SCOPES; scope++) {
        const struct fade *fade = state->fades[scope];
        if (fade_runs(fade, time)) {
            tree->next_end = time_min(tree->next_end, fade->start + fade->duration);
        } else if (fade) {
            replace(&state->fades[scope], NULL);
            ended = true;
        }
    }
    return ended;
}

/* From the quota's reserve, so that a user whose memory is full can still fade things out. */
static struct layer *relic_create(struct owner *owner, const char *path, uint64_t serial)
{
    size_t path_size = strlen(path) + 1;
    struct layer *relic = budget_alloc(&owner->quota, sizeof *relic + path_size);
    if (!relic)
        return NULL;
    *relic = (struct layer){.owner = owner, .placed = serial, .relic = true};
    owner->relics++;
    memcpy(relic->path, path, path_size);
    list_init(&relic->link);
    list_init(&relic->children);
    list_init(&relic->ghosts);
    return relic;
}

static struct layer *copy_alone(struct tree *tree, const struct layer *layer, int64_t time)
{
    struct layer *relic = relic_create(layer->owner, layer->path, ++tree->serial);
    if (!relic)
        return NULL;
    relic->now = layer->now;
    relic->now.scene = NULL;
    layer_state_ref_content(&relic->now);
    if (reels_detach(&relic->now.reels, time, &layer->owner->quota) < 0) {
        relic_destroy(relic);
        return NULL;
    }
    drop_ended(tree, &relic->now, time);
    return relic;
}

static struct layer *copy_with_children(struct tree *tree, const struct layer *layer, int64_t time)
{
    struct layer *relic = copy_alone(tree, layer, time);
    struct siblings siblings = siblings_in(layer, time);
    for (const struct layer *child; relic && (child = siblings_next(&siblings));) {
        struct layer *copy = copy_with_children(tree, child, time);
        if (!copy) {
            relic_destroy(relic);
            return NULL;
        }
        copy->parent = relic;
        list_insert_before(copy->now.fades[FADE_AWAY] ? &relic->ghosts : &relic->children, &copy->link);
    }
    return relic;
}

static int keep_old_picture(struct fade *fade, struct tree *tree, const struct layer *layer,
                            enum fade_scope scope)
{
    int64_t time = fade->start = timeline_now(&tree->timeline);
    fade->from = scope == FADE_OWN ? copy_alone(tree, layer, time) : copy_with_children(tree, layer, time);
    if (!fade->from)
        return -ENOMEM;
    if (scope == FADE_OWN)
        replace(&fade->from->now.fades[FADE_ALL], NULL);
    struct box place = layer_place(layer);
    fade->bounds = spot_drawn(fade->from, (struct size){box_width(place), box_height(place)},
                              (struct moment){time, time});
    return 0;
}

int fade_request(struct change *change, enum fade_scope scope, int64_t duration)
{
    const struct layer *layer = change->layer;
    bool showed = layer->now.exists && layer->now.keys.visible && layer->now.age == change->state.age;
    if (!duration || (scope == FADE_AWAY && !showed) || (scope == FADE_OWN && change->fades[FADE_ALL]))
        return 0;
    if (showed && layer->owner->relics >= LIMIT_USER_FADING_LAYERS)
        return 0;
    struct fade *fade = fade_create(layer->owner, duration);
    if (!fade || (showed && keep_old_picture(fade, change->draft->tree, layer, scope) < 0)) {
        fade_unref(fade);
        return -ENOMEM;
    }
    replace(&change->fades[scope], fade);
    return 0;
}

int fade_remove(struct draft *draft, struct layer *layer, int64_t duration)
{
    int error = draft_remove(draft, layer);
    return error ? error : fade_request(layer->change, FADE_AWAY, duration);
}

void fade_cancel(struct change *change, enum fade_scope scope)
{
    replace(&change->fades[scope], NULL);
    replace(&change->state.fades[scope], NULL);
}

const struct fade *fade_crowded(const struct change *change, enum fade_scope scope)
{
    const struct fade *fade = change->fades[scope];
    const struct fade *earlier = fade && fade->from ? fade->from->now.fades[scope] : NULL;
    return earlier && earlier->from && earlier->from->now.fades[scope] ? earlier : NULL;
}

int fade_replace_oldest(struct change *change, enum fade_scope scope, struct sheet *sheet, struct box place)
{
    struct fade **slot = &change->fades[scope]->from->now.fades[scope];
    const struct fade *crowded = *slot;
    struct owner *owner = change->draft->owner;
    struct fade *fade = fade_create(owner, crowded->duration);
    struct layer *holder = relic_create(owner, "", 0),
                 *picture = relic_create(owner, "", crowded->from->placed);
    if (!fade || !holder || !picture) {
        fade_unref(fade);
        relic_destroy(holder);
        relic_destroy(picture);
        sheet_unref(sheet);
        return -ENOMEM;
    }

    /* In a child, since it may reach beyond the layer. */
    picture->now = (struct layer_state){.exists = true, .pixels = sheet};
    picture->now.keys = (struct layer_keys){.x = {place.x0},
                                            .y = {place.y0},
                                            .w = {box_width(place)},
                                            .h = {box_height(place)},
                                            .opacity = 1,
                                            .scale = 1,
                                            .visible = true};
    picture->parent = holder;
    list_insert_before(&holder->children, &picture->link);
    fade->start = crowded->start;
    fade->bounds = crowded->bounds;
    fade->from = holder;
    replace(slot, fade);
    return 0;
}

/* Some of the ghosts in a list. */
struct crowd {
    int count;
    struct layer *faintest;
    double progress;
};

static void crowd_add(struct crowd *crowd, struct layer *ghost, double progress)
{
    if (crowd->count++ && progress <= crowd->progress)
        return;
    crowd->faintest = ghost;
    crowd->progress = progress;
}

/* Gives how many ghosts it walked past. */
static int add_ghost(struct tree *tree, struct layer *parent, struct fade *fade, int64_t time)
{
    struct list *ghosts = parent ? &parent->ghosts : &tree->ghosts, *above = ghosts;
    struct layer *ghost = fade->from, *other;
    fade->from = NULL;
    ghost->now.fades[FADE_AWAY] = fade;
    ghost->parent = parent;

    struct crowd own = {0}, namesakes = {0};
    int steps = 0;
    list_each (other, ghosts, link) {
        steps++;
        if (above == ghosts && layer_lies_above(other, ghost))
            above = &other->link;
        if (other->owner != ghost->owner)
            continue;
        double progress = fade_progress(other->now.fades[FADE_AWAY], time);
        crowd_add(&own, other, progress);
        if (strcmp(other->path, ghost->path) == 0)
            crowd_add(&namesakes, other, progress);
    }
    list_insert_before(above, &ghost->link);
    if (namesakes.count >= MAX_NAMESAKES)
        relic_destroy(namesakes.faintest);
    else if (own.count >= MAX_GHOSTS)
        relic_destroy(own.faintest);
    return steps;
}

static bool loses_children(const struct draft *draft, const struct layer *parent)
{
    return parent ? parent->change && parent->change->draft == draft && parent->change->cleared
                  : draft->reset;
}

static void commit_change(struct change *change, int64_t time, int *steps)
{
    struct tree *tree = change->draft->tree;
    if (change->cleared)
        ghosts_drop(&change->layer->ghosts, NULL);
    drop_ended(tree, &change->state, time);
    for (int scope = 0; scope < FADE_SCOPES; scope++) {
        struct fade *fade = change->fades[scope];
        if (!fade || (scope == FADE_AWAY &&
                      (*steps > MAX_STEPS || loses_children(change->draft, change->layer->parent))))
            continue;
        change->fades[scope] = NULL;
        fade->start = time;
        tree->next_end = time_min(tree->next_end, time + fade->duration);
        if (scope == FADE_AWAY)
            *steps += add_ghost(tree, change->layer->parent, fade, time);
        else
            replace(&change->state.fades[scope], fade);
    }
}

void fades_commit(struct draft *draft, int64_t time)
{
    if (draft->reset)
        ghosts_drop(&draft->tree->ghosts, draft->owner);
    int steps = 0;
    for (size_t i = 0; i < draft->change_count; i++)
        commit_change(draft->changes[i], time, &steps);
}

void fades_discard(struct change *change)
{
    for (int scope = 0; scope < FADE_SCOPES; scope++)
        replace(&change->fades[scope], NULL);
}

static bool settle_ghosts(struct tree *tree, struct list *ghosts, int64_t time)
{
    bool ended = false;
    struct layer *ghost;
    list_each_safe (ghost, ghosts, link) {
        const struct fade *fade = ghost->now.fades[FADE_AWAY];
        if (fade_runs(fade, time)) {
            tree->next_end = time_min(tree->next_end, fade->start + fade->duration);
        } else {
            relic_destroy(ghost);
            ended = true;
        }
    }
    return ended;
}

bool fades_settle(struct tree *tree, int64_t time)
{
    bool ended = settle_ghosts(tree, &tree->ghosts, time);
    for (struct layer *layer = NULL; (layer = tree_next(tree, layer));) {
        ended |= drop_ended(tree, &layer->now, time);
        ended |= settle_ghosts(tree, &layer->ghosts, time);
    }
    return ended;
}

static int64_t later_end(int64_t end, const struct fade *fade)
{
    return fade && fade->start + fade->duration > end ? fade->start + fade->duration : end;
}

int64_t fades_last_end(const struct layer_state *state, const struct list *ghosts)
{
    int64_t end = state ? later_end(later_end(0, state->fades[FADE_OWN]), state->fades[FADE_ALL]) : 0;
    const struct layer *ghost;
    list_each (ghost, ghosts, link)
        end = later_end(end, ghost->now.fades[FADE_AWAY]);
    return end;
}
