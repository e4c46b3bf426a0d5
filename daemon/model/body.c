#include "model/body.h"

#include <errno.h>

enum { BOX_CORNERS = 8 };

void body_init(struct body *body, const struct body_type *type)
{
    *body = (struct body){.refs = 1, .type = type};
}

struct body *body_ref(struct body *body)
{
    if (body)
        atomic_fetch_add_explicit(&body->refs, 1, memory_order_relaxed);
    return body;
}

void body_unref(struct body *body)
{
    if (!body || atomic_fetch_sub_explicit(&body->refs, 1, memory_order_acq_rel) > 1)
        return;
    scene_geometry_unref(body->outline);
    body->type->destroy(body);
}

static struct scene_geometry *corners_of(const struct scene_box *box, struct budget *budget)
{
    struct scene_array *arrays[SCENE_ARRAY_COUNT] = {scene_array_create(budget, (size_t)3 * BOX_CORNERS)};
    if (!arrays[SCENE_POSITIONS])
        return NULL;
    float *position = arrays[SCENE_POSITIONS]->values;
    for (int corner = 0; corner < BOX_CORNERS; corner++)
        for (int axis = 0; axis < 3; axis++)
            *position++ = corner >> axis & 1 ? box->high[axis] : box->low[axis];
    struct scene_geometry *geometry = scene_geometry_create(budget, arrays, TOPOLOGY_POINTS);
    scene_array_unref(arrays[SCENE_POSITIONS]);
    return geometry;
}

int body_outline(struct body *body, struct budget *budget, struct work *work, struct scene_geometry **outline)
{
    *outline = body->outline;
    if (*outline)
        return 0;
    struct scene_box box;
    int error = body->type->measure(body, budget, work, &box);
    if (error || box.low[0] > box.high[0])
        return error;
    struct scene_geometry *made = corners_of(&box, budget);
    if (!made)
        return -ENOMEM;
    if (atomic_compare_exchange_strong(&body->outline, outline, made))
        *outline = made;
    else
        scene_geometry_unref(made);
    return 0;
}
