#include "body/voxels.h"

#include <string.h>

#include "base/sweeper.h"
#include "mesh/vector.h"
#include "model/affine.h"
#include "protocol/limits.h"

_Static_assert(LIMIT_VOXEL_COORDINATE < VOXEL_BIAS, "the tree holds every voxel");

/* Up to this much is kept even though the last picture didn't use it. */
enum { CACHED_BYTES = 32 << 20 };

static const float default_detail = 2;

static void drop_edit(struct voxels *voxels)
{
    scene_array_unref(voxels->edit.shapes);
    scene_array_unref(voxels->edit.colors);
    scene_array_unref(voxels->edit.runs);
    voxels->edit = (struct voxel_edit){0};

    /* A discarded draft leaves a chain as long as its commands, which recursion could not follow. */
    struct voxels *base = voxels->base;
    voxels->base = NULL;
    while (base) {
        struct voxels *next = base->body.refs == 1 ? base->base : NULL;
        if (next)
            base->base = NULL;
        body_unref(&base->body);
        base = next;
    }
}

static void free_tree(void *node, const void *context)
{
    voxel_unref((struct voxel_cube){node});
}

static void destroy(struct body *body)
{
    struct voxels *voxels = voxels_of(body);
    struct voxel_node *top = voxels->root.node;
    drop_edit(voxels);
    if (!top || top->refs > 1 || !sweeper_takes(voxels->budget, top->weight, free_tree, top, NULL))
        voxel_unref(voxels->root);
    mesh_cache_unref(voxels->cache);
    budget_free(voxels);
}

static int measure(struct body *body, struct budget *budget, struct work *work, struct scene_box *box)
{
    struct voxel_summary room;
    const struct voxel_summary *summary = voxel_summary(voxels_of(body)->root, VOXEL_ROOT_HEIGHT, &room);
    for (int k = 0; k < 3; k++) {
        box->low[k] = summary->count ? (float)(summary->low[k] - VOXEL_BIAS) : 1;
        box->high[k] = summary->count ? (float)(summary->high[k] - VOXEL_BIAS) : 0;
    }
    return 0;
}

static const struct body_type type = {
    .kind = BODY_VOXELS, .destroy = destroy, .measure = measure, .show = voxels_show, .feel = voxels_feel};

static struct scene_array *share(struct scene_array *array)
{
    return array && array->count ? scene_array_ref(array) : NULL;
}

struct voxels *voxels_create(struct voxels *kin, bool cleared, const struct voxel_edit *edit,
                             struct budget *budget)
{
    struct voxels *voxels = budget_zalloc(budget, 1, sizeof *voxels);
    if (!voxels ||
        !(voxels->cache = kin ? mesh_cache_ref(kin->cache) : mesh_cache_create(budget, 0, CACHED_BYTES))) {
        budget_free(voxels);
        return NULL;
    }
    body_init(&voxels->body, &type);
    voxels->budget = budget;
    voxels->detail = kin ? kin->detail : default_detail;
    voxels->base = kin && !cleared ? voxels_of(body_ref(&kin->body)) : NULL;
    voxels->edit = (struct voxel_edit){edit->shape, share(edit->shapes), share(edit->colors),
                                       share(edit->runs), edit->color};
    return voxels;
}

int voxels_settle(struct voxels *voxels, struct work *work)
{
    if (voxels->base)
        voxels->root = voxel_ref(voxels->base->root);
    const struct voxel_edit edit = voxels->edit;
    const int error = voxel_edit_apply(&edit, &voxels->root, voxels->budget, work);
    drop_edit(voxels);
    return error ? error : work_yield(work);
}

bool voxels_locate(const struct voxels *voxels, const struct instance *instance, const double position[3],
                   const double normal[3], int voxel[3], int beside[3])
{
    double inverse[3][4], point[3], slopes[3];
    if (!affine_invert(instance->transform, inverse))
        return false;
    affine_apply(inverse, position, point);
    int axis = 0;
    for (int k = 0; k < 3; k++) {
        point[k] += VOXEL_BIAS;
        if (!(fabs(point[k]) < 4 * VOXEL_BIAS))
            return false;
        slopes[k] = vector_dot(vector_of_column(instance->transform, k), vector_of_doubles(normal));
        axis = fabs(slopes[k]) > fabs(slopes[axis]) ? k : axis;
    }
    const int outward = slopes[axis] > 0 ? 1 : -1;
    point[axis] -= outward / 2.0;
    /* Where a larger cube was hit, the point may be in no voxel. */
    if (!voxel_nearest(voxels->root, point, voxel))
        return false;
    for (int k = 0; k < 3; k++) {
        voxel[k] -= VOXEL_BIAS;
        beside[k] = voxel[k] + (k == axis ? outward : 0);
    }
    return true;
}
