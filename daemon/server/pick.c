#include "server/pick.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "mesh/probe.h"
#include "model/scene_flat.h"
#include "protocol/limits.h"
#include "server/connection.h"
#include "server/queries.h"

/* The worker's while it runs, and else the loop's. */
struct picking {
    struct scene *scene; /* referenced; the answer's names are its own */
    struct size size;
    int64_t time;
    struct message_hit answer;
};

/* To the seven digits or so that a mesh has, which also makes 0 of what rounding left over. */
static struct rasterd_vector rounded(const double values[3], double size)
{
    double scale = pow(10, 7 - ceil(log10(fmax(size, 1e-30)))), result[3];
    for (int k = 0; k < 3; k++)
        result[k] = rint(values[k] * scale) / scale + 0.0;
    return RASTERD_VECTOR(result[0], result[1], result[2]);
}

static struct message_hit describe(const struct scene_flat *flat, const struct probe_hit *hit)
{
    const struct scene_object *part =
        hit->instance ? flat->origins[hit->instance - flat->view.instances].node : NULL;
    if (!part)
        return (struct message_hit){.node = "-"};
    const struct scene_object *whole = part;
    while (whole->node.is_part && whole->parent)
        whole = scene_get(flat->scene, whole->parent);
    const double *at = hit->position, *eye = flat->view.camera.eye;
    double distance = hypot(hypot(at[0] - eye[0], at[1] - eye[1]), at[2] - eye[2]);
    return (struct message_hit){.node = whole->entry.key->name,
                                .position = rounded(at, distance),
                                .normal = rounded(hit->normal, 10),
                                .part = part == whole ? NULL : part->entry.key->name};
}

static int probe(struct batch *batch, void *data, struct work *work)
{
    struct picking *picking = data;
    const struct command *command = batch->query.command;
    double x = floor(length_resolve(command->pick.x, picking->size.width)) + 0.5;
    double y = floor(length_resolve(command->pick.y, picking->size.height)) + 0.5;
    struct scene_flat flat;
    struct probe_hit hit = {0};
    int error =
        scene_flatten(&flat, picking->scene, picking->size.width, picking->size.height, picking->time, work);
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

/* As the other 3D verbs find it, except that none is made. */
static const struct layer *find_scene(const struct batch *batch, struct refusal *refusal)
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
               named ? "pick: there is no scene \"%s\""
                     : "pick: layer \"%s\" has no scene; name one with scene=",
               excerpt(path, strlen(path)).text);
    return layer;
}

bool pick_answer(struct batch *batch)
{
    struct refusal refusal = {0};
    const struct layer *layer = find_scene(batch, &refusal);
    struct picking *picking = layer ? budget_alloc(&batch->connection->owner->quota, sizeof *picking) : NULL;
    if (!picking) {
        queries_refuse(batch, layer ? -ENOMEM : -EINVAL, &refusal);
        return true;
    }
    struct size screen;
    *picking = (struct picking){
        .scene = scene_ref(layer->now.scene),
        .time = layer->now.scene_time,
        .size = tree_size_of(&batch->connection->server->tree, batch->owner, layer->path, &screen)};
    static const struct query_work work = {probe, answer};
    return queries_work(batch, &work, picking);
}
