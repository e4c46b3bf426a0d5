#include "model/scene_bodies.h"

#include <errno.h>
#include <string.h>

#include "model/body.h"

struct piece {
    struct mesh *mesh; /* referenced */
    struct instance instance;
    const struct scene_object *node;
};

int showing_add(struct showing *showing, struct mesh *mesh, const struct material *material)
{
    struct scene_flat *flat = showing->flat;
    if (budget_reserve(showing->budget, &flat->pieces, &flat->piece_capacity, flat->piece_count + 1,
                       sizeof *flat->pieces)) {
        mesh_unref(mesh);
        return -ENOMEM;
    }
    struct piece *piece = &flat->pieces[flat->piece_count++];
    *piece = (struct piece){mesh, *showing->instance, showing->node};
    piece->instance.mesh = mesh;
    piece->instance.material = material;
    return 0;
}

struct passing_material {
    struct material material;
    struct passing_material *next;
};

struct material *showing_material(struct showing *showing)
{
    struct passing_material *made = budget_alloc(showing->budget, sizeof *made);
    if (!made)
        return NULL;
    made->next = showing->flat->passing;
    showing->flat->passing = made;
    return &made->material;
}

static int show(struct scene_flat *flat, const struct instance *instance, const struct scene_object *node)
{
    bool plain = instance->material == &scene_default_material.resolved;
    struct showing showing = {.view = &flat->view,
                              .instance = instance,
                              .material = plain ? NULL : instance->material,
                              .time = flat->moment.time,
                              .until = flat->moment.until,
                              .budget = scene_budget(flat->scene),
                              .work = flat->work,
                              .flat = flat,
                              .node = node};
    int error = node->node.body->type->show(node->node.body, &showing);
    flat->moment.until = showing.until;
    return error ? error : work_yield(flat->work);
}

/* The pieces come after the first `kept` instances. */
static int append_pieces(struct scene_flat *flat, size_t kept)
{
    struct budget *budget = scene_budget(flat->scene);
    size_t count = kept + flat->piece_count;
    if (budget_reserve(budget, &flat->instances, &(size_t){kept}, count, sizeof *flat->instances) ||
        budget_reserve(budget, &flat->origins, &(size_t){kept}, count, sizeof *flat->origins))
        return -ENOMEM;
    for (size_t i = 0; i < flat->piece_count; i++) {
        flat->instances[kept + i] = flat->pieces[i].instance;
        flat->origins[kept + i] = (struct scene_origin){flat->pieces[i].node};
    }
    flat->view.instances = flat->instances;
    flat->view.instance_count = count;
    return 0;
}

int scene_bodies_show(struct scene_flat *flat)
{
    size_t kept = 0;
    for (size_t i = 0; i < flat->view.instance_count; i++) {
        const struct scene_object *node = flat->origins[i].node;
        if (node && node->node.body) {
            int error = show(flat, &flat->instances[i], node);
            if (error)
                return error;
        } else if (kept++ < i) {
            flat->instances[kept - 1] = flat->instances[i];
            flat->origins[kept - 1] = flat->origins[i];
        }
    }
    return append_pieces(flat, kept);
}

void scene_bodies_finish(struct scene_flat *flat)
{
    for (size_t i = 0; i < flat->piece_count; i++)
        mesh_unref(flat->pieces[i].mesh);
    budget_free(flat->pieces);
    for (struct passing_material *made = flat->passing, *next; made; made = next) {
        next = made->next;
        budget_free(made);
    }
}
