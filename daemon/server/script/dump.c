#include "server/script/dump.h"

#include <errno.h>
#include <string.h>

#include "model/asset.h"
#include "server/checkpoint/describe.h"
#include "server/checkpoint/notice.h"
#include "server/connection.h"
#include "server/queries.h"
#include "server/script/dump_parts.h"

/* Each holds one of its user's threads while its client doesn't read. The others wait their turn. */
enum { MOST_AT_ONCE = POOL_JOBS_PER_CLASS / 4, SPOOLED_BYTES = 4 * SPOOL_PIECE_BYTES };

struct held_layer {
    struct held_layer *next;
    struct held_user *user;
    const char *path;
    struct size parent;
    struct layer_state state; /* with references of its own */
};

struct held_asset {
    struct held_asset *next;
    const char *name;
    struct image *image; /* referenced */
};

struct held_user {
    struct held_user *next;
    uid_t uid;
    struct held_asset *assets;
    size_t asset_count;
    struct dump_images images; /* while it is written */
};

struct dump {
    struct arena arena;
    struct size screen;
    int64_t time;
    struct held_user *users;
    struct held_layer *layers; /* parents before their children, lowest first */
};

static bool hold_user(struct dump *dump, const struct owner *owner)
{
    struct held_user *user =
        arena_copy(&dump->arena, &(struct held_user){dump->users, owner->uid}, sizeof *user);
    if (!user)
        return false;
    dump->users = user;
    table_each (slot, &owner->assets) {
        const struct asset *asset = slot->value;
        if (!asset->image)
            continue;
        const char *name = arena_string(&dump->arena, asset->name, strlen(asset->name));
        struct held_asset *held = arena_alloc(&dump->arena, sizeof *held);
        if (!name || !held)
            return false;
        *held = (struct held_asset){user->assets, name, image_ref(asset->image)};
        user->assets = held;
        user->asset_count++;
    }
    return true;
}

static struct held_layer *hold_layer(struct dump *dump, struct held_user *user, const struct layer *layer)
{
    const char *path = arena_string(&dump->arena, layer->path, strlen(layer->path));
    struct held_layer *held = arena_alloc(&dump->arena, sizeof *held);
    if (!path || !held)
        return NULL;
    *held = (struct held_layer){NULL, user, path, layer->now.made_for, layer->now};
    if (layer->parent) {
        struct box place = layer_place(layer->parent);
        held->parent = (struct size){box_width(place), box_height(place)};
    }
    memset((void *)held->state.fades, 0, sizeof held->state.fades);
    held->state.scene_pixels = NULL;
    layer_state_ref_content(&held->state);
    return held;
}

static bool hold_layers(struct dump *dump, const struct tree *tree)
{
    struct held_layer **end = &dump->layers;
    const struct layer *top;
    list_each (top, &tree->roots, link) {
        struct held_user *user = dump->users;
        while (user && user->uid != top->owner->uid)
            user = user->next;
        for (const struct layer *layer = top; user && layer; layer = layer_next_within(top, layer)) {
            if (!layer->now.exists)
                continue;
            if (!(*end = hold_layer(dump, user, layer)))
                return false;
            end = &(*end)->next;
        }
    }
    return true;
}

struct dump *dump_take(const struct tree *tree, const struct owner *owner, struct owner *payer)
{
    struct dump *dump = budget_alloc(&payer->quota, sizeof *dump);
    if (!dump)
        return NULL;
    *dump = (struct dump){.screen = {tree->width, tree->height}, .time = timeline_now(&tree->timeline)};
    arena_init(&dump->arena, owner_allocator(payer));
    bool whole = true;
    const struct owner *each;
    list_each (each, &tree->owners, link)
        if (owner ? each == owner : each->uid != NOTICE_UID && (each->layers.count || each->assets.count))
            whole = whole && hold_user(dump, each);
    if (whole && hold_layers(dump, tree))
        return dump;
    dump_destroy(dump);
    return NULL;
}

void dump_destroy(struct dump *dump)
{
    if (!dump)
        return;
    for (struct held_layer *layer = dump->layers; layer; layer = layer->next)
        layer_state_drop_content(&layer->state);
    for (const struct held_user *user = dump->users; user; user = user->next)
        for (const struct held_asset *asset = user->assets; asset; asset = asset->next)
            image_unref(asset->image);
    arena_finish(&dump->arena);
    budget_free(dump);
}

static void tell_losses(const struct dumping *dumping, struct size screen)
{
    const struct layer_state *state = dumping->state;
    struct script *script = dumping->script;
    if (state->keys.keeper)
        script_comment(script, "not kept: keep=off, which would end the layer with this script");
    if (state->expires)
        script_comment(script, "not kept: how much of the ttl has passed");
    if (!turn_equal(turning_at(&state->turning, dumping->time), (struct turn){0}))
        script_comment(script, "not kept: how a person has turned and zoomed the view");
    if (!strchr(dumping->path, '/') && memcmp(&state->made_for, &screen, sizeof screen) != 0)
        script_comment(script, "not kept: that it was made for a screen of %dx%d, and is scaled to fit",
                       state->made_for.width, state->made_for.height);
}

/* One with no radius draws nothing, but the layer turns as a spinner's does: until it is replaced. */
static void write_spinning(const struct dumping *dumping)
{
    const char *slash = strrchr(dumping->path, '/');
    if (!dumping->state->tracks.spinner || !slash)
        return;
    char parent[LIMIT_NAME_BYTES + 1];
    *(char *)mempcpy(parent, dumping->path, (size_t)(slash - dumping->path)) = '\0';
    SCRIPT_SAY(dumping->script, VERB_SPINNER,
               .spinner = {RASTERD_PX(0), RASTERD_PX(0), RASTERD_PX(0), .layer = parent, .id = slash + 1});
}

static void write_layer(const struct dumping *dumping, struct size screen)
{
    struct script *script = dumping->script;
    struct layer_keys keys = dump_keys(dumping);
    /* Whoever runs a script of several users is an administrator, whose modal layers lie above all. */
    keys.modal &= keys.lifted || !script->alias || !script->alias->prefixed;
    struct command command;
    describe_layer(dumping->path, &keys, &command);

    SCRIPT_SAY(script, VERB_BEGIN);
    if (!strchr(dumping->path, '/'))
        SCRIPT_SAY(script, VERB_REMOVE, .remove = {dumping->path, .missing = RASTERD_MISSING_IGNORE});
    if (script_command(script, &command)) {
        tell_losses(dumping, screen);
        write_spinning(dumping);
        if (dumping->state->scene)
            dump_scene(dumping);
        dump_reels(dumping);
        dump_sheet(script, dumping->state->pixels);
        dump_tracks(dumping);
    }
    SCRIPT_SAY(script, VERB_COMMIT);
}

static void speak_for(const struct held_user *user, struct script *script, struct aliases *aliases)
{
    if (aliases && !script->error && !(script->alias = aliases_get(aliases, user->uid, script->work)))
        script->error = -ENOMEM;
}

/* Assets come first, so that textures can name them, unless they would leave no room for other images. */
static bool assets_come_last(const struct held_user *user)
{
    return user->asset_count + 2 > LIMIT_USER_ASSETS;
}

static void begin_user(struct held_user *user, struct script *script)
{
    dump_images_init(&user->images, script);
    for (const struct held_asset *asset = user->assets; asset; asset = asset->next) {
        dump_images_reserve(&user->images, asset->name);
        if (!assets_come_last(user))
            dump_images_add(&user->images, asset->name, asset->image);
    }
}

static void end_user(struct held_user *user, struct script *script)
{
    dump_images_finish(&user->images);
    dump_images_init(&user->images, script);
    for (const struct held_asset *asset = user->assets; asset && assets_come_last(user); asset = asset->next)
        dump_images_add(&user->images, asset->name, asset->image);
    dump_images_finish(&user->images);
}

void dump_write(const struct dump *dump, struct script *script, struct aliases *aliases)
{
    script_comment(script, "rasterd dump, for a screen of %dx%d", dump->screen.width, dump->screen.height);
    for (struct held_user *user = dump->users; user; user = user->next) {
        speak_for(user, script, aliases);
        begin_user(user, script);
    }
    for (const struct held_layer *layer = dump->layers; layer && !script->error; layer = layer->next) {
        speak_for(layer->user, script, aliases);
        write_layer(&(struct dumping){script, &layer->user->images, layer->path, &layer->state, layer->parent,
                                      dump->time},
                    dump->screen);
    }
    for (struct held_user *user = dump->users; user; user = user->next) {
        speak_for(user, script, aliases);
        end_user(user, script);
    }
    script_comment(script, "end of the dump");
}

struct request_for_dump {
    struct dump *dump;
    struct spool spool;
};

/* Its time grows with what it writes, and that goes no faster than the client reads. */
static int write_all(struct batch *batch, void *data, struct work *work)
{
    struct request_for_dump *request = data;
    struct script script;
    script_init(&script, &request->spool, SPOOLED_BYTES);
    script.work = work;
    work_limit(work, 0);
    dump_write(request->dump, &script, NULL);
    dump_destroy(request->dump);
    request->dump = NULL;
    script_flush(&script);
    script_finish(&script);
    int error = spool_wait(&request->spool, 0, &script.patience, work);
    return script.error ? script.error : error;
}

static void end_writing(struct batch *batch, void *data, int error)
{
    struct request_for_dump *request = data;
    dump_destroy(request->dump);
    spool_finish(&request->spool);
    budget_free(request);
    if (error)
        queries_refuse(batch, error, &(struct refusal){0});
}

static int count_under_way(const struct connection *connection)
{
    int count = 0;
    const struct connection *other;
    list_each (other, &connection->server->connections, link)
        count += other->owner == connection->owner && other->spool && !other->tracer;
    return count;
}

bool dump_answer(struct batch *batch)
{
    struct connection *connection = batch->connection;
    if (connection->tracer) {
        struct refusal refusal;
        queries_refuse(batch, refuse(&refusal, "dump: this connection is tracing; open another"), &refusal);
        return true;
    }
    if (connection->deaf)
        return true;
    if (count_under_way(connection) >= MOST_AT_ONCE)
        return false;
    struct request_for_dump *request = budget_alloc(&connection->owner->quota, sizeof *request);
    if (!request ||
        !(request->dump = dump_take(&connection->server->tree, batch->owner, connection->owner))) {
        budget_free(request);
        queries_refuse(batch, -ENOMEM, &(struct refusal){0});
        return true;
    }
    spool_init(&request->spool, connection);
    static const struct query_work work = {write_all, end_writing};
    return queries_work(batch, &work, request);
}
