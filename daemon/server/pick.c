#include "server/pick.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "body/voxels.h"
#include "mesh/probe.h"
#include "model/hit.h"
#include "model/scene_collide.h"
#include "model/scene_flat.h"
#include "protocol/limits.h"
#include "server/connection.h"
#include "server/queries.h"

#define NAMING_PATIENCE_NS NS_PER_S
#define MAX_NAMINGS 4

static const char no_node[] = "-";

/* The worker's while it runs, and else the loop's. */
struct picking {
    struct scene *scene; /* referenced; the answer's names are its own */
    struct size size;
    struct scene_moment moment;
    double x, y; /* in the layer's pixels */
    struct message_hit answer;
};

/* The search for a tapped node. It is the loop's, but for `picking`. */
struct naming {
    struct list link;
    struct job job;
    struct timer patience;
    struct picking picking;
    void (*named)(void *data, const char *node); /* NULL once it has been called */
    void *data;
};

struct rasterd_vector pick_rounded(const double values[3], double size)
{
    double scale = pow(10, 7 - ceil(log10(fmax(size, 1e-30)))), result[3];
    for (int k = 0; k < 3; k++)
        result[k] = rint(values[k] * scale) / scale + 0.0;
    return RASTERD_VECTOR(result[0], result[1], result[2]);
}

static void name_voxel(const struct scene_object *node, const struct probe_hit *hit,
                       struct message_hit *answer)
{
    const struct voxels *voxels = voxels_of(node->node.body);
    int voxel[3], beside[3];
    if (!voxels || !voxels_locate(voxels, hit->instance, hit->position, hit->normal, voxel, beside))
        return;
    answer->voxel = RASTERD_VECTOR(voxel[0], voxel[1], voxel[2]);
    answer->beside = RASTERD_VECTOR(beside[0], beside[1], beside[2]);
}

static struct message_hit describe(const struct scene_flat *flat, const struct probe_hit *hit)
{
    const struct scene_object *part =
        hit->instance ? flat->origins[hit->instance - flat->view.instances].node : NULL;
    if (!part)
        return (struct message_hit){.node = no_node};
    const struct scene_object *whole = scene_whole(flat->scene, part);
    const double *at = hit->position, *eye = flat->view.camera.eye;
    double distance = hypot(hypot(at[0] - eye[0], at[1] - eye[1]), at[2] - eye[2]);
    struct message_hit answer = {.node = whole->entry.key->name,
                                 .position = pick_rounded(at, distance),
                                 .normal = pick_rounded(hit->normal, 10),
                                 .part = part == whole ? NULL : part->entry.key->name};
    name_voxel(part, hit, &answer);
    return answer;
}

static int probe(struct batch *batch, void *data, struct work *work)
{
    struct picking *picking = data;
    double x = floor(picking->x) + 0.5, y = floor(picking->y) + 0.5;
    struct scene_flat flat;
    struct probe_hit hit = {0};
    int error = scene_flatten(&flat, picking->scene, picking->size.width, picking->size.height,
                              picking->moment, work);
    if (!error)
        error = probe_view(&flat.view, x, y, scene_budget(picking->scene), work, &hit);
    if (!error)
        picking->answer = describe(&flat, &hit);
    scene_flat_finish(&flat);
    return error;
}

static void answer(struct batch *batch, void *data, int error)
{
    struct picking *picking = data;
    if (error)
        queries_refuse(batch, error, &(struct refusal){0});
    else
        connection_send(batch->connection, MESSAGE_HIT, &picking->answer);
    scene_unref(picking->scene);
    budget_free(picking);
}

static const struct layer *scene_layer(const struct owner *owner, const char *path)
{
    const struct layer *layer = table_get(&owner->layers, path);
    return layer && layer->now.exists && layer->now.scene ? layer : NULL;
}

const struct layer *pick_find_scene(const struct batch *batch, struct refusal *refusal)
{
    const char *named = command_scope(batch->query.command)->scene,
               *path = named ? named : batch->query.layer;
    const struct layer *layer = scene_layer(batch->owner, path);
    if (!layer && !named) {
        char child[LIMIT_NAME_BYTES + sizeof "/scene"];
        (void)snprintf(child, sizeof child, "%s/scene", path);
        layer = scene_layer(batch->owner, child);
    }
    if (!layer)
        refuse(refusal,
               named ? "%s: there is no scene \"%s\"" : "%s: layer \"%s\" has no scene; name one with scene=",
               batch->query.command->verb->name, excerpt(path, strlen(path)).text);
    return layer;
}

static struct picking picking_of(const struct layer *layer)
{
    struct box place = layer_place(layer);
    return (struct picking){.scene = scene_ref(layer->now.scene),
                            .size = {box_width(place), box_height(place)},
                            .moment = layer->now.scene_moment};
}

bool pick_answer(struct batch *batch)
{
    if (!player_caught_up(batch->connection->server, batch->owner, &batch->player_ticket))
        return false;
    struct refusal refusal = {0};
    const struct layer *layer = pick_find_scene(batch, &refusal);
    struct picking *picking = layer ? budget_alloc(&batch->connection->owner->quota, sizeof *picking) : NULL;
    if (!picking) {
        queries_refuse(batch, layer ? -ENOMEM : -EINVAL, &refusal);
        return true;
    }
    *picking = picking_of(layer);
    picking->x = length_resolve(batch->query.command->pick.x, picking->size.width);
    picking->y = length_resolve(batch->query.command->pick.y, picking->size.height);
    static const struct query_work work = {probe, answer};
    return queries_work(batch, &work, picking);
}

static int run_naming(struct job *job, struct work *work)
{
    return probe(NULL, &container_of(job, struct naming, job)->picking, work);
}

/* The job goes on, as it may be building meshes that the next tap will find ready. */
static void lose_patience(struct timer *timer)
{
    struct naming *naming = container_of(timer, struct naming, patience);
    naming->named(naming->data, NULL);
    naming->named = NULL;
}

static void end_naming(struct job *job, int error)
{
    struct naming *naming = container_of(job, struct naming, job);
    const char *node = naming->picking.answer.node;
    timer_stop(&naming->patience);
    list_remove(&naming->link);
    if (naming->named)
        naming->named(naming->data, error || node == no_node ? NULL : node);
    scene_unref(naming->picking.scene);
    free(naming);
}

static bool is_swamped(const struct server *server, const struct owner *owner)
{
    int count = 0;
    const struct naming *naming;
    list_each (naming, &server->player.namings, link)
        count += !naming->named && naming->job.account == &owner->account;
    return count >= MAX_NAMINGS;
}

bool pick_name_node(struct server *server, const struct layer *layer, double x, double y,
                    void (*named)(void *data, const char *node), void *data)
{
    if (!layer->now.scene || is_swamped(server, layer->owner) ||
        !hit_to_layer(&server->tree, layer, timeline_now(&server->tree.timeline), &x, &y))
        return false;
    struct naming *naming = malloc(sizeof *naming);
    if (!naming)
        return false;
    *naming = (struct naming){
        .job = {run_naming, end_naming, &layer->owner->account, LIMIT_BATCH_SECONDS * NS_PER_S},
        .picking = picking_of(layer),
        .named = named,
        .data = data,
    };
    naming->picking.x = x;
    naming->picking.y = y;
    list_insert_before(&server->player.namings, &naming->link);
    timer_init(&naming->patience, server->loop, lose_patience);
    timer_start(&naming->patience, now_ns() + NAMING_PATIENCE_NS);
    pool_submit(server->pool, &naming->job);
    return true;
}

bool pick_stop(struct server *server)
{
    struct naming *naming;
    list_each (naming, &server->player.namings, link)
        job_cancel(&naming->job);
    return list_empty(&server->player.namings);
}
