#include "server/listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/asset.h"
#include "model/look.h"
#include "server/connection.h"
#include "server/queries.h"

struct row {
    enum message_kind kind;
    union {
        struct message_layer layer;
        struct message_asset asset;
    };
};

/* One block: this, the rows, and then their names. The worker has it while it runs. */
struct listing {
    struct owner *payer;
    struct user_name user;
    struct outbox lines;
    char *next_name;
    size_t count, layer_count;
    struct row rows[];
};

static struct message_layer describe_layer(const struct layer *layer, int64_t time)
{
    const struct layer_state *state = &layer->now;
    struct box outer = layer->parent ? layer_place(layer->parent)
                                     : (struct box){0, 0, state->made_for.width, state->made_for.height};
    struct size parent = {box_width(outer), box_height(outer)};
    struct layer_keys keys = look_keys(state, parent, time);
    struct box place = layer_keys_place(&keys, parent);
    return (struct message_layer){
        .x = RASTERD_NUMBER(place.x0),
        .y = RASTERD_NUMBER(place.y0),
        .w = RASTERD_NUMBER(box_width(place)),
        .h = RASTERD_NUMBER(box_height(place)),
        .z = RASTERD_INTEGER(keys.z),
        .opacity = RASTERD_NUMBER(keys.opacity),
        .scale = {keys.scale != 1, keys.scale},
        .rotate = {keys.rotate != 0, keys.rotate},
        .ttl = {keys.ttl != 0, (double)keys.ttl / NS_PER_S},
        .tap = keys.tap ? RASTERD_ON : 0,
        .modal = keys.modal ? RASTERD_ON : 0,
        .visible = RASTERD_SWITCH(state->keys.visible),
        .keep = RASTERD_SWITCH(!keys.keeper),
        .scene = RASTERD_SWITCH(state->scene),
        .nodes = {state->scene != NULL, (int64_t)scene_node_count(state->scene)},
    };
}

static const char *keep_name(struct listing *listing, const char *name)
{
    char *copy = listing->next_name;
    listing->next_name = stpcpy(copy, name) + 1;
    return copy;
}

static void add_layers(struct listing *listing, const struct layer *root, int64_t time)
{
    for (const struct layer *layer = root; layer; layer = layer_next_within(root, layer)) {
        if (!layer->now.exists)
            continue;
        struct row *row = &listing->rows[listing->count++];
        *row = (struct row){MESSAGE_LAYER, .layer = describe_layer(layer, time)};
        row->layer.name = keep_name(listing, layer->path);
        row->layer.user = listing->user.text;
    }
}

static void add_assets(struct listing *listing, const struct owner *owner)
{
    table_each (slot, &owner->assets) {
        const struct asset *asset = slot->value;
        if (asset->image)
            listing->rows[listing->count++] =
                (struct row){MESSAGE_ASSET, .asset = {.name = keep_name(listing, asset->name),
                                                      .w = RASTERD_INTEGER(asset->image->width),
                                                      .h = RASTERD_INTEGER(asset->image->height),
                                                      .user = listing->user.text}};
    }
}

static size_t bytes_of_keys(const struct table *table)
{
    size_t bytes = 0;
    table_each (slot, table)
        bytes += strlen(slot->key) + 1;
    return bytes;
}

/* From the quota, whose reserve is there for a user whose pictures have taken all that they may. */
static struct listing *listing_create(const struct tree *tree, const struct owner *owner, struct owner *payer)
{
    size_t most = owner->layers.count + owner->assets.count;
    struct listing *listing =
        budget_alloc(&payer->quota, sizeof *listing + most * sizeof *listing->rows +
                                        bytes_of_keys(&owner->layers) + bytes_of_keys(&owner->assets));
    if (!listing)
        return NULL;
    *listing = (struct listing){payer, .next_name = (char *)(listing->rows + most)};
    outbox_init(&listing->lines);
    int64_t time = timeline_now(&tree->timeline);
    const struct layer *root;
    list_each (root, &tree->roots, link)
        if (root->owner == owner)
            add_layers(listing, root, time);
    listing->layer_count = listing->count;
    add_assets(listing, owner);
    return listing;
}

static int compare_assets(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    return strcmp(a->asset.name, b->asset.name);
}

static int write_rows(struct batch *batch, void *data, struct work *work)
{
    struct listing *listing = data;
    listing->user = peer_user_name(batch->owner->uid, work);
    qsort(listing->rows + listing->layer_count, listing->count - listing->layer_count, sizeof *listing->rows,
          compare_assets);
    struct buffer line;
    buffer_init(&line, owner_allocator(listing->payer));
    int error = 0;
    for (size_t i = 0; i < listing->count && !error; i++) {
        line.length = 0;
        error = message_write(&line, listing->rows[i].kind, &listing->rows[i].layer);
        if (!error)
            error = outbox_append(&listing->lines, &listing->payer->quota, line.data, line.length);
        if (!error)
            error = work_yield(work);
    }
    buffer_finish(&line);
    return error;
}

static void send_rows(struct batch *batch, void *data, int error)
{
    struct listing *listing = data;
    queries_send_lines(batch, &listing->lines, error, &(struct refusal){0});
    budget_free(listing);
}

bool listing_answer(struct batch *batch)
{
    struct connection *connection = batch->connection;
    if (connection->deaf || (!batch->owner->layers.count && !batch->owner->assets.count))
        return true;
    if (connection_congested(connection))
        return false;
    struct listing *listing = listing_create(&connection->server->tree, batch->owner, connection->owner);
    static const struct query_work work = {write_rows, send_rows};
    if (listing)
        return queries_work(batch, &work, listing);
    queries_refuse(batch, -ENOMEM, &(struct refusal){0});
    return true;
}
