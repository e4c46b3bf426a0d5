#include <stdio.h>
#include <stdlib.h>

#include "child.h"
#include "renderer.h"

struct remote {
    struct renderer renderer;
    const struct view *view;
    struct child child;
};

static struct rasterd_vector vector(const double v[3])
{
    return RASTERD_VECTOR(v[0], v[1], v[2]);
}

static struct rasterd_color color(const float c[3])
{
    return RASTERD_RGB(c[0], c[1], c[2]);
}

static void send_scene(struct remote *remote)
{
    const struct view *view = remote->view;
    struct rasterd_scene scene = {.name = "bench",
                                  .background = RASTERD_HEX(view->background),
                                  .ambient = color(view->ambient),
                                  .samples = RASTERD_INTEGER(view->samples)};
    child_check(&remote->child, rasterd_scene(remote->child.connection, &scene));
    for (size_t i = 0; i < view->light_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "light%zu", i);
        bool point = view->lights[i].type == LIGHT_POINT;
        struct rasterd_light light = {.name = name,
                                      .from = vector(view->lights[i].from),
                                      .type =
                                          point ? RASTERD_LIGHT_TYPE_POINT : RASTERD_LIGHT_TYPE_DIRECTIONAL,
                                      .color = color(view->lights[i].color)};
        child_check(&remote->child, rasterd_light(remote->child.connection, &light));
    }
}

static void send_prop(struct remote *remote, const struct prop *prop)
{
    static const enum rasterd_shading shadings[] = {[SHADING_UNLIT] = RASTERD_SHADING_UNLIT,
                                                    [SHADING_FLAT] = RASTERD_SHADING_FLAT,
                                                    [SHADING_GOURAUD] = RASTERD_SHADING_GOURAUD,
                                                    [SHADING_PHONG] = RASTERD_SHADING_PHONG};
    const struct shape *shape = prop->shape;
    struct rasterd_material material = {.name = "prop",
                                        .shading = shadings[prop->material.shading],
                                        .color = color(prop->material.color),
                                        .specular = RASTERD_NUMBER(prop->material.specular),
                                        .shininess = RASTERD_NUMBER(prop->material.shininess),
                                        .twosided = RASTERD_SWITCH(prop->material.two_sided)};
    struct rasterd_mesh mesh = {.name = "prop",
                                .positions = {shape->positions, 3 * shape->vertex_count},
                                .normals = {shape->normals, 3 * shape->vertex_count},
                                .indices = {shape->indices, 3 * shape->triangle_count}};
    struct rasterd_node node = {.name = "prop", .mesh = "prop", .material = "prop"};
    child_check(&remote->child, rasterd_material(remote->child.connection, &material));
    child_check(&remote->child, rasterd_mesh(remote->child.connection, &mesh));
    child_check(&remote->child, rasterd_node(remote->child.connection, &node));
}

static void remote_draw(struct renderer *renderer, const struct camera *camera)
{
    struct remote *remote = container_of(renderer, struct remote, renderer);
    struct rasterd_camera command = {.eye = vector(camera->eye),
                                     .target = vector(camera->target),
                                     .up = vector(camera->up),
                                     .fov = RASTERD_NUMBER(camera->fov),
                                     .near = RASTERD_NUMBER(camera->near),
                                     .far = RASTERD_NUMBER(camera->far),
                                     .ortho = RASTERD_NUMBER(camera->ortho)};
    child_check(&remote->child, rasterd_camera(remote->child.connection, &command));
    child_check(&remote->child, rasterd_sync(remote->child.connection, 0));
}

static uint32_t *remote_read(struct renderer *renderer)
{
    return child_screenshot(&container_of(renderer, struct remote, renderer)->child);
}

static void remote_destroy(struct renderer *renderer)
{
    struct remote *remote = container_of(renderer, struct remote, renderer);
    child_stop(&remote->child);
    free(remote);
}

struct renderer *remote_create(const struct stage *stage, int threads, enum isa isa, const char *program)
{
    struct remote *remote = allocate(1, sizeof *remote);
    *remote = (struct remote){.renderer = {remote_draw, remote_read, remote_destroy}, .view = &stage->view};
    child_start(&remote->child, program, stage->view.width, stage->view.height, threads, isa);
    send_scene(remote);
    send_prop(remote, &stage->props[0]);
    child_check(&remote->child, rasterd_sync(remote->child.connection, 0));
    return &remote->renderer;
}
