#include "server/collisions.h"

#include <errno.h>

#include "model/scene_collide.h"
#include "protocol/limits.h"
#include "server/connection.h"
#include "server/pick.h"
#include "server/queries.h"
#include "server/scene_verbs.h"

/* The worker's while it runs, and else the loop's. */
struct inquiry {
    struct scene *scene; /* referenced */
    int64_t time;
    struct owner *payer;
    struct collisions collisions;
    struct outbox lines;
};

static const char *name_of(const struct scene_object *node)
{
    return node->entry.key->name;
}

static int write_line(struct buffer *line, const struct collision *found)
{
    const struct scene_object *const *wholes = found->wholes, *const *parts = found->parts;
    line->length = 0;
    return MESSAGE_WRITE(line, collision, .node = name_of(wholes[0]), .with = name_of(wholes[1]),
                         .position = pick_rounded(found->position, 1e7 * found->precision),
                         .part = parts[0] == wholes[0] ? NULL : name_of(parts[0]),
                         .withpart = parts[1] == wholes[1] ? NULL : name_of(parts[1]));
}

static int search(struct batch *batch, void *data, struct work *work)
{
    struct inquiry *inquiry = data;
    const struct collisions *collisions = &inquiry->collisions;
    int error = scene_collide(inquiry->scene, inquiry->time, work, &inquiry->collisions);
    if (error || collisions->count > LIMIT_COLLISIONS)
        return error;
    struct buffer line;
    buffer_init(&line, owner_allocator(inquiry->payer));
    for (size_t i = 0; i < collisions->count && !error; i++) {
        if (!(error = write_line(&line, &collisions->found[i])) &&
            !(error = outbox_append(&inquiry->lines, &inquiry->payer->quota, line.data, line.length)))
            error = work_yield(work);
    }
    buffer_finish(&line);
    return error;
}

static void answer(struct batch *batch, void *data, int error)
{
    struct inquiry *inquiry = data;
    struct refusal refusal = {0};
    if (!error && inquiry->collisions.count > LIMIT_COLLISIONS)
        error = refuse(&refusal, "collisions: more pairs collide than the limit of %d; give node= or count=",
                       LIMIT_COLLISIONS);
    queries_send_lines(batch, &inquiry->lines, error, &refusal);
    budget_free(inquiry->collisions.found);
    scene_unref(inquiry->scene);
    budget_free(inquiry);
}

static int start(struct batch *batch, struct refusal *refusal)
{
    const struct layer *layer = pick_find_scene(batch, refusal);
    if (!layer)
        return -EINVAL;
    const struct rasterd_collisions *keys = &batch->query.command->collisions;
    const struct scene_object *subject =
        keys->node ? scene_find(layer->now.scene, SCENE_NODE, keys->node) : NULL;
    if (keys->node && !subject)
        return scene_refuse_unknown(layer->now.scene, SCENE_NODE, keys->node, "collisions", false, refusal);
    struct inquiry *inquiry = budget_alloc(&batch->connection->owner->quota, sizeof *inquiry);
    if (!inquiry)
        return -ENOMEM;
    *inquiry =
        (struct inquiry){scene_ref(layer->now.scene),
                         layer->now.scene_moment.time,
                         batch->connection->owner,
                         {subject, keys->count.given ? (size_t)keys->count.value : LIMIT_COLLISIONS + 1}};
    outbox_init(&inquiry->lines);
    static const struct query_work work = {search, answer};
    queries_work(batch, &work, inquiry);
    return 0;
}

bool collisions_answer(struct batch *batch)
{
    if (connection_congested(batch->connection) ||
        !player_caught_up(batch->connection->server, batch->owner, &batch->player_ticket))
        return false;
    struct refusal refusal = {0};
    int error = start(batch, &refusal);
    if (error)
        queries_refuse(batch, error, &refusal);
    return error != 0;
}
