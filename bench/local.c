#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "renderer.h"

struct local {
    struct renderer renderer;
    const struct stage *stage;
    enum isa isa;
    struct pool *pool;
    struct budget budget;
    struct view view;
    struct instance *instances;
    struct mesh **meshes; /* a reference for each instance */
    struct sheet *sheet;
};

static int load(void *data, struct work *work)
{
    struct local *local = data;
    const struct prop *props = local->stage->props;
    for (size_t i = 0; i < local->stage->prop_count; i++) {
        struct mesh_arrays arrays = shape_arrays(props[i].shape);
        int error = 0;
        if (i > 0 && props[i].shape == props[i - 1].shape)
            local->meshes[i] = mesh_ref(local->meshes[i - 1]);
        else
            error = mesh_create(&arrays, &local->budget, work, &local->meshes[i]);
        if (error)
            return error;
        local->instances[i] = (struct instance){local->meshes[i], &props[i].material};
        memcpy(local->instances[i].transform, props[i].transform, sizeof props[i].transform);
    }
    return 0;
}

static int render(void *data, struct work *work)
{
    struct local *local = data;
    /* Like the daemon, keep the old picture until the new one is there. */
    struct sheet *old = local->sheet;
    int error = view_render(&local->view, local->isa, &local->budget, work, &local->sheet);
    if (!error)
        sheet_unref(old);
    return error;
}

static void local_draw(struct renderer *renderer, const struct camera *camera)
{
    struct local *local = container_of(renderer, struct local, renderer);
    local->view.camera = *camera;
    int error = pool_run(local->pool, render, local);
    if (error)
        errx(1, "view_render: %s", strerror(-error));
}

static uint32_t *local_read(struct renderer *renderer)
{
    struct local *local = container_of(renderer, struct local, renderer);
    int width = local->view.width, height = local->view.height;
    uint32_t *pixels = allocate((size_t)width * height, sizeof *pixels);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            pixels[y * width + x] = sheet_pixel(local->sheet, x, y);
    return pixels;
}

static void local_destroy(struct renderer *renderer)
{
    struct local *local = container_of(renderer, struct local, renderer);
    sheet_unref(local->sheet);
    for (size_t i = 0; i < local->stage->prop_count; i++)
        mesh_unref(local->meshes[i]);
    if (local->budget.used)
        errx(1, "%zu bytes were never freed", (size_t)local->budget.used);
    pool_destroy(local->pool);
    free(local->meshes);
    free(local->instances);
    free(local);
}

struct renderer *local_create(const struct stage *stage, int threads, enum isa isa)
{
    struct local *local = allocate(1, sizeof *local);
    *local = (struct local){.renderer = {local_draw, local_read, local_destroy},
                            .stage = stage,
                            .isa = isa,
                            .pool = pool_create(NULL, threads),
                            .view = stage->view,
                            .instances = allocate(stage->prop_count, sizeof(struct instance)),
                            .meshes = allocate(stage->prop_count, sizeof(struct mesh *))};
    if (!local->pool)
        errx(1, "cannot start %d threads", threads);
    budget_init(&local->budget, NULL, SIZE_MAX);
    local->view.instances = local->instances;
    local->view.instance_count = stage->prop_count;
    int error = pool_run(local->pool, load, local);
    if (error)
        errx(1, "mesh_create: %s", strerror(-error));
    return &local->renderer;
}
