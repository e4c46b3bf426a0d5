#include "model/scene_bodies.h"

#include <errno.h>
#include <string.h>

#include "mesh/canopy.h"
#include "mesh/frame.h"
#include "model/body.h"
#include "model/scene_placing.h"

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
    size_t count = kept + flat->piece_count;
    if (scene_flat_reserve(flat, count))
        return -ENOMEM;
    for (size_t i = 0; i < flat->piece_count; i++) {
        flat->instances[kept + i] = flat->pieces[i].instance;
        flat->origins[kept + i] = (struct scene_origin){flat->pieces[i].node};
    }
    flat->view.instance_count = count;
    return 0;
}

/*
 * The margin is for wide lines and soft shadows. Maps are fitted to the pieces, so where there may be any,
 * the same bodies are left out of an exhaustive view.
 */
static bool may_matter(const struct frame *frame, size_t index)
{
    const struct view *view = frame->view;
    const struct bough bough = bough_of(view->instances, index);
    const double margin = bough.line_width + max_int(view->width, view->height) / 4.0;
    struct placement box;
    frame_place_box(frame, bough.low, bough.high, &box);
    bool matters = (view->exhaustive && !frame->shadowed) || frame_sees_box(frame, &box, margin, NULL);
    for (size_t i = 0; i < view->light_count && !matters; i++)
        matters =
            view_shades(view, &view->lights[i]) && frame_sees_box(frame, &box, margin, &frame->lamps[i]);
    return matters;
}

/* Particles stray from their box, and cull themselves. The frame is made when it is first needed. */
static int consider(struct scene_flat *flat, size_t index, struct frame *frame)
{
    const struct scene_object *node = flat->origins[index].node;
    if (node->node.body->type->kind != BODY_PARTICLES && !flat->whole) {
        flat->view.crowded = true;
        int error = frame->view ? 0 : frame_init(frame, &flat->view, scene_budget(flat->scene));
        if (error || !may_matter(frame, index))
            return error ? error : scene_flat_step(flat);
    }
    return show(flat, &flat->instances[index], node);
}

int scene_bodies_show(struct scene_flat *flat)
{
    struct frame frame = {0};
    size_t kept = view_first_loose(&flat->view);
    int error = 0;
    for (size_t i = kept; i < flat->view.instance_count && !error; i++) {
        const struct scene_object *node = flat->origins[i].node;
        if (node && node->node.body) {
            error = consider(flat, i, &frame);
        } else if (kept++ < i) {
            flat->instances[kept - 1] = flat->instances[i];
            flat->origins[kept - 1] = flat->origins[i];
        }
    }
    frame_finish(&frame);
    return error ? error : append_pieces(flat, kept);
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
