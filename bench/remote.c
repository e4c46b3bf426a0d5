#include <err.h>
#include <rasterd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "renderer.h"

#define PATIENCE_MS 60000

struct remote {
    struct renderer renderer;
    const struct view *view;
    char folder[32], socket[48];
    pid_t daemon;
    struct rasterd *connection;
};

static void check(const struct remote *remote, int result)
{
    if (result < 0)
        errx(1, "rasterd: %s", rasterd_error(remote->connection));
}

static void start_daemon(struct remote *remote, int threads, enum isa isa, const char *program)
{
    if (!mkdtemp(remote->folder))
        err(1, "%s", remote->folder);
    char output[32], count[16];
    snprintf(remote->socket, sizeof remote->socket, "%s/socket", remote->folder);
    snprintf(output, sizeof output, "headless:%dx%d", remote->view->width, remote->view->height);
    snprintf(count, sizeof count, "%d", threads);
    const char *simd = isa_name(isa);
    remote->daemon = fork();
    if (remote->daemon < 0)
        err(1, "fork");
    if (remote->daemon == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execl(program, program, "--config", "/dev/null", "--output", output, "--threads", count, "--simd",
              simd, "--socket", remote->socket, NULL);
        warn("%s", program);
        _exit(1);
    }
    int error = rasterd_connect(&remote->connection, remote->socket, 5000);
    if (error)
        errx(1, "%s does not answer: %s", program, strerror(-error));
    rasterd_set_timeout(remote->connection, PATIENCE_MS);
}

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
    check(remote, rasterd_scene(remote->connection, &scene));
    for (size_t i = 0; i < view->light_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "light%zu", i);
        bool point = view->lights[i].type == LIGHT_POINT;
        struct rasterd_light light = {.name = name,
                                      .from = vector(view->lights[i].from),
                                      .type =
                                          point ? RASTERD_LIGHT_TYPE_POINT : RASTERD_LIGHT_TYPE_DIRECTIONAL,
                                      .color = color(view->lights[i].color)};
        check(remote, rasterd_light(remote->connection, &light));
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
    check(remote, rasterd_material(remote->connection, &material));
    check(remote, rasterd_mesh(remote->connection, &mesh));
    check(remote, rasterd_node(remote->connection, &node));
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
    check(remote, rasterd_camera(remote->connection, &command));
    check(remote, rasterd_sync(remote->connection, 0));
}

static uint32_t *remote_read(struct renderer *renderer)
{
    struct remote *remote = container_of(renderer, struct remote, renderer);
    struct rasterd_pixels shot;
    check(remote, rasterd_screenshot(remote->connection, &shot));
    if (shot.width != remote->view->width || shot.height != remote->view->height)
        errx(1, "the screenshot is %dx%d", shot.width, shot.height);
    size_t count = (size_t)shot.width * shot.height;
    uint32_t *pixels = allocate(count, sizeof *pixels);
    for (size_t i = 0; i < count; i++)
        pixels[i] = 0xff000000 | shot.rgb[3 * i] << 16 | shot.rgb[3 * i + 1] << 8 | shot.rgb[3 * i + 2];
    free(shot.rgb);
    return pixels;
}

static void remote_destroy(struct renderer *renderer)
{
    struct remote *remote = container_of(renderer, struct remote, renderer);
    rasterd_disconnect(remote->connection);
    kill(remote->daemon, SIGTERM);
    waitpid(remote->daemon, NULL, 0);
    unlink(remote->socket);
    rmdir(remote->folder);
    free(remote);
}

struct renderer *remote_create(const struct stage *stage, int threads, enum isa isa, const char *program)
{
    struct remote *remote = allocate(1, sizeof *remote);
    *remote = (struct remote){.renderer = {remote_draw, remote_read, remote_destroy},
                              .view = &stage->view,
                              .folder = "/tmp/rasterd-bench-XXXXXX"};
    start_daemon(remote, threads, isa, program);
    send_scene(remote);
    send_prop(remote, &stage->props[0]);
    check(remote, rasterd_sync(remote->connection, 0));
    return &remote->renderer;
}
