#include "ray/world.h"

struct ray world_eye_ray(const struct world *world, double x, double y)
{
    const struct frame *frame = world->frame;
    struct vector across = {(x - frame->view->width / 2.0) / frame->focal,
                            (y - frame->view->height / 2.0) / frame->focal, 0};
    if (!frame->perspective)
        return (struct ray){across, {0, 0, 1}, frame->near, frame->far, RAY_SIGHT};
    across.z = 1;
    double length = vector_length(across);
    return (struct ray){
        {0}, vector_scale(across, 1 / length), frame->near * length, frame->far * length, RAY_SIGHT};
}
