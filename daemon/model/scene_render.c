#include "model/scene_flat.h"

int scene_render(struct scene *scene, int width, int height, int64_t time, enum isa isa, struct work *work,
                 struct sheet **sheet)
{
    struct scene_flat flat;
    int error = scene_flatten(&flat, scene, width, height, time, work);
    if (!error)
        error = view_render(&flat.view, isa, scene_budget(scene), work, sheet);
    scene_flat_finish(&flat);
    return error;
}
