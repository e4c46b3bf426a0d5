#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "child.h"
#include "renderer.h"

struct remote {
    struct renderer renderer;
    const struct view *view;
    struct child child;
    double upload_ms, empty_mib;
};

static struct rasterd_vector vector(const double v[3])
{
    return RASTERD_VECTOR(v[0], v[1], v[2]);
}

static struct rasterd_color color(const float c[3])
{
    return RASTERD_RGB(c[0], c[1], c[2]);
}

static void send_lights(struct remote *remote)
{
    const struct view *view = remote->view;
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

static void send_scene(struct remote *remote)
{
    const struct view *view = remote->view;
    struct rasterd_scene scene = {.name = "bench",
                                  .background = RASTERD_HEX(view->background),
                                  .ambient = color(view->ambient),
                                  .samples = RASTERD_INTEGER(view->samples),
                                  .environment = RASTERD_NUMBER(view->environment),
                                  .exposure = RASTERD_NUMBER(view->exposure)};
    if (view->shadows) {
        scene.shadows = RASTERD_SHADOWS_MAP;
        scene.shadowsize = RASTERD_INTEGER(view->shadow_size);
        scene.cascades = RASTERD_INTEGER(view->shadow_cascades);
        scene.softness = RASTERD_NUMBER(view->shadow_softness);
    }
    child_check(&remote->child, rasterd_scene(remote->child.connection, &scene));
    send_lights(remote);
}

static void send_texture(struct remote *remote, const struct image *image, const char *name)
{
    struct rasterd_asset asset = {
        .name = name,
        .w = RASTERD_INTEGER(image->width),
        .h = RASTERD_INTEGER(image->height),
        .format = RASTERD_FORMAT_BGRX,
        .pixels = RASTERD_BYTES(image->pixels, sizeof(uint32_t) * image->width * image->height)};
    child_check(&remote->child, rasterd_asset(remote->child.connection, &asset));
}

/* The prop's mesh, material and texture all get this name. */
static void send_model(struct remote *remote, const struct prop *prop, const char *name)
{
    static const enum rasterd_shading shadings[] = {[SHADING_UNLIT] = RASTERD_SHADING_UNLIT,
                                                    [SHADING_FLAT] = RASTERD_SHADING_FLAT,
                                                    [SHADING_GOURAUD] = RASTERD_SHADING_GOURAUD,
                                                    [SHADING_PHONG] = RASTERD_SHADING_PHONG,
                                                    [SHADING_PBR] = RASTERD_SHADING_PBR};
    const struct shape *shape = prop->shape;
    struct rasterd_material material = {.name = name,
                                        .shading = shadings[prop->material.shading],
                                        .color = color(prop->material.color),
                                        .specular = RASTERD_NUMBER(prop->material.specular),
                                        .shininess = RASTERD_NUMBER(prop->material.shininess),
                                        .metallic = RASTERD_NUMBER(prop->material.metallic),
                                        .roughness = RASTERD_NUMBER(prop->material.roughness),
                                        .twosided = RASTERD_SWITCH(prop->material.two_sided)};
    struct rasterd_mesh mesh = {.name = name,
                                .positions = {shape->positions, 3 * shape->vertex_count},
                                .normals = {shape->normals, 3 * shape->vertex_count},
                                .indices = {shape->indices, 3 * shape->triangle_count}};
    if (prop->material.maps[MAP_COLOR].image) {
        send_texture(remote, prop->material.maps[MAP_COLOR].image, name);
        material.texture = name;
        mesh.uvs.values = shape->uvs;
        mesh.uvs.count = 2 * shape->vertex_count;
    }
    if (prop->material.maps[MAP_METAL_ROUGH].image) {
        material.metalroughmap = "metalrough";
        send_texture(remote, prop->material.maps[MAP_METAL_ROUGH].image, material.metalroughmap);
    }
    child_check(&remote->child, rasterd_material(remote->child.connection, &material));
    child_check(&remote->child, rasterd_mesh(remote->child.connection, &mesh));
}

static void send_props(struct remote *remote, const struct prop *props, size_t count)
{
    char model[32], name[32];
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || props[i].shape != props[i - 1].shape) {
            snprintf(model, sizeof model, "model%zu", i);
            send_model(remote, &props[i], model);
        }
        snprintf(name, sizeof name, "prop%zu", i);
        const double(*m)[4] = props[i].transform;
        double scale = hypot(m[0][0], m[2][0]), degrees = 180 / M_PI;
        struct rasterd_node node = {.name = name,
                                    .mesh = model,
                                    .material = model,
                                    .position = RASTERD_VECTOR(m[0][3], m[1][3], m[2][3]),
                                    .rotation = RASTERD_VECTOR(atan2(-m[1][2], m[1][1]) * degrees,
                                                               atan2(-m[2][0], m[0][0]) * degrees, 0),
                                    .scale = RASTERD_VECTOR(scale, scale, scale)};
        child_check(&remote->child, rasterd_node(remote->child.connection, &node));
    }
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
    if (remote->view->shadows) {
        child_check(&remote->child, rasterd_begin(remote->child.connection));
        send_lights(remote);
    }
    child_check(&remote->child, rasterd_camera(remote->child.connection, &command));
    if (remote->view->shadows)
        child_check(&remote->child, rasterd_commit(remote->child.connection));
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

struct remote_costs remote_costs(struct renderer *renderer)
{
    const struct remote *remote = container_of(renderer, struct remote, renderer);
    return (struct remote_costs){remote->upload_ms,
                                 child_memory_mib(&remote->child, "VmHWM") - remote->empty_mib};
}

struct renderer *remote_create(const struct stage *stage, int threads, enum isa isa, const char *program)
{
    struct remote *remote = allocate(1, sizeof *remote);
    *remote = (struct remote){.renderer = {remote_draw, remote_read, remote_destroy}, .view = &stage->view};
    child_start(&remote->child, program, stage->view.width, stage->view.height, threads, isa);
    send_scene(remote);
    child_check(&remote->child, rasterd_sync(remote->child.connection, RASTERD_SYNC_SHOWN));
    remote->empty_mib = child_memory_mib(&remote->child, "VmHWM");
    int64_t start = now_ns();
    send_props(remote, stage->props, stage->prop_count);
    child_check(&remote->child, rasterd_sync(remote->child.connection, 0));
    remote->upload_ms = (double)(now_ns() - start) / NS_PER_MS;
    return &remote->renderer;
}
