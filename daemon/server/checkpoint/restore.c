#include "server/checkpoint/restore.h"

#include <errno.h>
#include <string.h>

#include "base/settings.h"
#include "protocol/limits.h"
#include "render/compose.h"
#include "server/checkpoint/assets.h"
#include "server/checkpoint/motions.h"
#include "server/checkpoint/reels.h"
#include "server/checkpoint/scenes.h"
#include "server/checkpoint/sheets.h"
#include "server/checkpoint/timing.h"
#include "server/layer_verbs.h"
#include "server/paint.h"

#define RENDER_NS (LIMIT_RESTORE_RENDER_SECONDS * NS_PER_S)
/* With the rehearsal, well within the time that the service manager gives a start. */
#define ALL_RENDERING_NS (2 * RENDER_NS)
#define REHEARSAL_NS (2 * NS_PER_S)

static int read_size(const struct record *record, struct size *size)
{
    struct size read;
    if (record_value(record, &read, sizeof read) < 0 || read.width < 1 || read.height < 1 ||
        read.width > LIMIT_IMAGE_SIDE * SETTINGS_MAX_OUTPUTS ||
        read.height > LIMIT_IMAGE_SIDE * SETTINGS_MAX_OUTPUTS)
        return -EBADMSG;
    *size = read;
    return 0;
}

static int read_counter(const struct record *record, int64_t *counter)
{
    return record_value(record, counter, sizeof *counter) < 0 || *counter < 0 || *counter > MAX_COUNTER
               ? -EBADMSG
               : 0;
}

void restore_screen(const struct buffer *root, struct screen_state *screen, int64_t *seq)
{
    struct arena arena = {0};
    for (struct record record = {0}; record_next(root, &record);) {
        struct command *command;
        int64_t stored;
        if (record.tag == TAG_SIZE) {
            read_size(&record, &screen->size);
        } else if (record.tag == TAG_IDLE) {
            if (record_value(&record, &screen->idle, sizeof screen->idle) < 0 ||
                !idle_memory_valid(&screen->idle))
                screen->idle = (struct idle_memory){0};
        } else if (record.tag == TAG_DRAWN) {
            screen->drawn = true;
        } else if (record.tag == TAG_SEQ && read_counter(&record, &stored) == 0) {
            *seq = stored > *seq ? stored : *seq;
        } else if (record.tag == TAG_COMMAND && record_command(&record, &arena, &command) == 0) {
            if (command->verb->kind == VERB_POWER)
                screen->power = command->power.state == RASTERD_ON;
            else if (command->verb->kind == VERB_BRIGHTNESS)
                screen->brightness = command->brightness.percent.value / 100;
        }
    }
    arena_finish(&arena);
}

/* One layer on its way into the tree. */
struct arrival {
    struct restoring *restoring;
    struct source source;
    struct buffer records;
    struct arena arena;
    struct draft draft;
    struct change *change;
};

static void count_loss(struct restoring *restoring, size_t *count, int error)
{
    *count += error != 0;
    restoring->out_of_memory |=
        error == -ENOMEM || error == -EDQUOT || error == -EMLINK || error == -ENFILE || error == -ETIME;
}

/* A made-up parent would show its children in the wrong place, or ones that were hidden. */
static bool has_parent(const struct draft *draft, const char *path)
{
    const char *slash = strrchr(path, '/');
    char parent[LIMIT_NAME_BYTES + 1] = "";
    if (slash)
        memcpy(parent, path, (size_t)(slash - path));
    return !slash || draft_find(draft, parent);
}

static int make_layer(struct arrival *arrival)
{
    struct draft *draft = &arrival->draft;
    struct record keys, age, size;
    struct command *command;
    int64_t born;
    struct size made_for;
    if (!record_find(&arrival->records, TAG_COMMAND, &keys) ||
        !record_find(&arrival->records, TAG_AGE, &age) || !record_find(&arrival->records, TAG_SIZE, &size) ||
        read_counter(&age, &born) < 0 || read_size(&size, &made_for) < 0)
        return -EBADMSG;
    int error = record_command(&keys, &arrival->arena, &command);
    if (error)
        return error;
    if (command->verb->kind != VERB_LAYER || draft_find(draft, command->layer.name) ||
        !has_parent(draft, command->layer.name))
        return -EBADMSG;

    struct request request = {.command = command, .layer = command->layer.name};
    struct refusal refusal;
    if ((error = layer_verbs_apply(&(struct plan){.draft = draft}, &request, &refusal)) ||
        (error = draft_open(draft, request.layer, &arrival->change)))
        return error;
    arrival->change->state.age = (uint64_t)born;
    arrival->change->state.made_for = made_for;
    arrival->change->state.keys.lifted = record_find(&arrival->records, TAG_LIFTED, &(struct record){0});
    timing_load_layer(&arrival->records, arrival->change);
    if (draft->tree->serial < (uint64_t)born)
        draft->tree->serial = (uint64_t)born;
    return 0;
}

static int load_sheet(struct arrival *arrival, enum tag tag, struct sheet **sheet)
{
    struct record link;
    return record_find(&arrival->records, tag, &link) ? sheet_load(&arrival->source, &link, sheet) : 0;
}

static int load_objects(struct arrival *arrival, const struct record *link)
{
    struct scene *scene;
    int error =
        arrival->restoring->detail == DETAIL_ALL ? scene_load(&arrival->source, link, &scene) : -EBADMSG;
    if (error)
        return error;
    if (arrival->source.owner->node_count + scene_node_count(scene) > LIMIT_USER_NODES) {
        scene_unref(scene);
        return -EDQUOT;
    }
    arrival->change->state.scene = scene;
    return draft_count_nodes(&arrival->draft, 0, scene_node_count(scene));
}

static int paint(void *painting, struct work *work)
{
    return paint_draft(painting, work);
}

/* Without its objects a scene is an empty one that shows its old picture. A lost picture is rendered anew. */
static void load_scene(struct arrival *arrival, const struct record *link)
{
    struct restoring *restoring = arrival->restoring;
    struct change *change = arrival->change;
    int picture_error = load_sheet(arrival, TAG_SCENE_PIXELS, &change->state.scene_pixels);
    int error = load_objects(arrival, link);
    count_loss(restoring, &restoring->scenes_lost, error);
    if (error)
        change->state.scene_moment.until = NEVER;
    else
        view_load(&arrival->records, &change->state);
    if (!change->state.scene && !(change->state.scene = scene_create(&arrival->source.owner->budget))) {
        sheet_unref(change->state.scene_pixels);
        change->state.scene_pixels = NULL;
        picture_error = -ENOMEM;
    }
    if (picture_error && !error) {
        change->scene_changed = true;
        draft_close(&arrival->draft);
        picture_error =
            source_render(&arrival->source, paint, &(struct painting){&arrival->draft, restoring->isa});
    }
    count_loss(restoring, &restoring->pictures_lost, picture_error);
}

static int load_layer(struct arrival *arrival, const struct record *link)
{
    struct restoring *restoring = arrival->restoring;
    int error = record_get_records(&arrival->source, link, &arrival->records);
    if (error || (error = make_layer(arrival)))
        return error;
    struct reels_loading loading = {&arrival->source, &restoring->tree->timeline, restoring->isa,
                                    restoring->detail == DETAIL_ALL ? restoring->fonts : NULL};
    count_loss(restoring, &restoring->pictures_lost,
               reels_load(&loading, &arrival->records, &arrival->change->state));
    struct record scene;
    if (record_find(&arrival->records, TAG_SCENE, &scene))
        load_scene(arrival, &scene);
    draft_commit(&arrival->draft);
    return 0;
}

static int find_source(struct restoring *restoring, const struct record *link, struct work *work,
                       struct source *source)
{
    struct stamp name;
    if (record_value(link, &name, sizeof name) < 0)
        return -EBADMSG;
    if (name.uid != restoring->uid)
        restoring->render_time = RENDER_NS;
    restoring->uid = name.uid;
    restoring->render_time = time_min(restoring->render_time, restoring->render_end - now_ns());
    *source = (struct source){restoring->store, tree_owner(restoring->tree, name.uid), work,
                              &restoring->images, &restoring->render_time};
    return source->owner ? 0 : -ENOMEM;
}

static int restore_layer(struct restoring *restoring, const struct record *link, const struct source *source)
{
    struct arrival arrival = {restoring, *source};
    draft_init(&arrival.draft, restoring->tree, source->owner);
    int error = load_layer(&arrival, link);
    draft_discard(&arrival.draft);
    buffer_finish(&arrival.records);
    arena_finish(&arrival.arena);
    return error;
}

/* Whoever used the administrators' reserve comes first now, so the others must be free to use it. */
static int restore_linked(struct restoring *restoring, const struct record *link, struct work *work)
{
    if (link->tag == TAG_ASSET && restoring->detail != DETAIL_ALL)
        return -EBADMSG;
    struct source source;
    int error = find_source(restoring, link, work, &source);
    if (error)
        return error;
    bool privileged = atomic_exchange(&source.owner->quota.privileged, true);
    error = link->tag == TAG_ASSET ? asset_load(&source, link, restoring->tree)
                                   : restore_layer(restoring, link, &source);
    source.owner->quota.privileged = privileged;
    return error;
}

/*
 * If this state crashes the compositor, it does so now, while that counts as a failed restore. The real first
 * frame may be long in coming, and being killed while waiting for it says nothing about the state.
 */
static void rehearse_frame(const struct restoring *restoring)
{
    struct stack *stack = stack_of_screen(restoring->tree);
    if (!stack)
        return;
    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    struct box cells = tile_span(stack->display);
    int64_t end = now_ns() + REHEARSAL_NS;
    for (int row = cells.y0; row < cells.y1; row++)
        for (int column = cells.x0; column < cells.x1 && now_ns() < end; column++)
            compose_box(stack, box_intersect(tile_box(column, row), stack->display), restoring->isa, scratch);
    stack_destroy(stack);
}

static void count_unsaved(struct restoring *restoring, const struct record *record)
{
    struct unsaved unsaved;
    if (record_value(record, &unsaved, sizeof unsaved) < 0)
        return;
    restoring->layers_lost += unsaved.layers;
    restoring->assets_lost += unsaved.assets;
    restoring->unsaved = true;
}

int restore_layers(void *data, struct work *work)
{
    struct restoring *restoring = data;
    restoring->render_time = RENDER_NS;
    restoring->render_end = now_ns() + ALL_RENDERING_NS;
    for (struct record record = {0}; record_next(restoring->root, &record);)
        if (record.tag == TAG_LAYER)
            count_loss(restoring, &restoring->layers_lost, restore_linked(restoring, &record, work));
        else if (record.tag == TAG_UNSAVED)
            count_unsaved(restoring, &record);
    /* After the layers, so that if memory is short it is not what people see that is lost. */
    for (struct record record = {0}; record_next(restoring->root, &record);)
        if (record.tag == TAG_ASSET)
            count_loss(restoring, &restoring->assets_lost, restore_linked(restoring, &record, work));
    loaded_images_finish(&restoring->images);
    rehearse_frame(restoring);
    return 0;
}
