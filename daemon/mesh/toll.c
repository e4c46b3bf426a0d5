#include "mesh/toll.h"

#include "base/excess.h"
#include "mesh/canopy.h"
#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/stroke.h"

bool toll_is_due(const struct view *view, size_t view_count)
{
    uint64_t clusters = view->canopy ? (uint64_t)canopy_root(view->canopy)->weight : 0;
    for (size_t i = view_first_loose(view); i < view->instance_count; i++)
        clusters += view->instances[i].mesh->cluster_count;
    return clusters * CLUSTER_TRIANGLES * view_count > LIMIT_VIEW_TRIANGLES;
}

uint64_t toll_of_mesh(const struct mesh *mesh)
{
    size_t count = mesh->cluster_count;
    return count ? (count - 1) * CLUSTER_TRIANGLES + mesh->clusters[count - 1].triangle_count : 0;
}

int toll_triangles(const struct frame *frame, uint64_t *total, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < frame->view->instance_count && !error; i++) {
        const struct instance *instance = &frame->view->instances[i];
        if (material_pass(instance->material, frame->depth_only) != PASS_NONE &&
            frame_sees(frame, instance, 0))
            *total += toll_of_mesh(instance->mesh);
        error = *total > LIMIT_VIEW_TRIANGLES ? -EXCESS_TRIANGLES : slice_yield(work, i);
    }
    return error;
}

int toll_lines(const struct frame *frame, uint64_t total, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < frame->view->instance_count && !error; i++) {
        const struct instance *instance = &frame->view->instances[i];
        if (stroke_wanted(instance) && frame_sees(frame, instance, stroke_width(frame, instance)))
            total += instance->mesh->wires->count;
        error = total > LIMIT_VIEW_LINES ? -EXCESS_LINES : slice_yield(work, i);
    }
    return error;
}
