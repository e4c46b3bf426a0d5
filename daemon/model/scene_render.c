#include <errno.h>

#include "model/scene_preview.h"

static int render(struct scene *scene, int width, int height, struct scene_moment *moment, enum isa isa,
                  struct work *work, struct sheet **sheet)
{
    struct scene_flat flat;
    int error = scene_flatten(&flat, scene, width, height, *moment, work);
    if (!error)
        error = scene_preview_render(&flat, isa, sheet);
    if (!error)
        *moment = flat.moment;
    const bool staged = flat.stage;
    scene_flat_finish(&flat);
    return error == -ENOMEM && staged ? -EAGAIN : error;
}

int scene_render(struct scene *scene, int width, int height, struct scene_moment *moment, enum isa isa,
                 struct work *work, struct sheet **sheet)
{
    /* A stage that is in use can't be given up, but one that has failed is gone, and its memory is free. */
    int error = render(scene, width, height, moment, isa, work, sheet);
    if (error == -EAGAIN)
        error = render(scene, width, height, moment, isa, work, sheet);
    return error == -EAGAIN ? -ENOMEM : error;
}

int scene_settle(struct scene *scene, int width, int height, int64_t time, struct work *work)
{
    const struct camera_start *start = &scene_settings(scene)->glides.start;
    if (!start->keys && !start->froms)
        return 0;
    struct scene *before = scene_copy(scene);
    if (!before)
        return -ENOMEM;
    scene_edit_settings(before)->camera = start->camera;
    scene_edit_settings(before)->glides = (struct camera_glides){0};

    struct scene_flat flat;
    int error = scene_flatten(&flat, before, width, height,
                              (struct scene_moment){.time = time, .turn = start->turn}, work);
    struct scene_settings *settings = scene_edit_settings(scene);
    if (!error)
        camera_glides_settle(&settings->camera, &settings->glides, &flat.view.camera);
    scene_flat_finish(&flat);
    scene_unref(before);
    return error;
}
