#include "model.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/reader.h"
#include "protocol/upload.h"

/* The commands that matter, in the arena. */
struct upload {
    struct arena arena;
    const struct command *mesh, *material, *assets[MAP_COUNT];
    size_t asset_count;
};

static void take_command(struct upload *upload, const struct command *command)
{
    if (command->verb->kind == VERB_MESH && upload->mesh)
        errx(1, "the model has several meshes");
    if (command->verb->kind == VERB_MESH)
        upload->mesh = command;
    else if (command->verb->kind == VERB_MATERIAL)
        upload->material = command;
    else if (command->verb->kind == VERB_ASSET && upload->asset_count < MAP_COUNT)
        upload->assets[upload->asset_count++] = command;
}

static void read_commands(struct upload *upload, int fd)
{
    struct reader reader;
    reader_init(&reader, READER_SOCKET, (struct allocator){0});
    for (bool ended = false;;) {
        struct reading reading;
        struct refusal refusal;
        int result = reader_next(&reader, &upload->arena, &reading, &refusal);
        if (result < 0)
            errx(1, "rasterctl --print: %s", refusal.message);
        if (result > 0) {
            take_command(upload, reading.command);
            continue;
        }
        if (ended)
            break;
        size_t size;
        char *space = reader_space(&reader, &size);
        ssize_t got = space ? read(fd, space, size) : -1;
        if (got < 0)
            err(1, "reading from rasterctl");
        ended = got == 0;
        if (ended)
            reader_end(&reader);
        else
            reader_filled(&reader, (size_t)got);
    }
    reader_finish(&reader);
}

static void run_rasterctl(struct upload *upload, const char *rasterctl, const char *path)
{
    int ends[2], status;
    pid_t pid;
    posix_spawn_file_actions_t actions;
    char *const words[] = {(char *)rasterctl, "--print", "model", (char *)path, NULL};
    if (pipe2(ends, O_CLOEXEC) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
        posix_spawn(&pid, rasterctl, &actions, NULL, words, environ))
        errx(1, "cannot start %s; build it and rasterd-model-loader", rasterctl);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    read_commands(upload, ends[0]);
    close(ends[0]);
    if (waitpid(pid, &status, 0) < 0 || status)
        errx(1, "rasterctl cannot load %s", path);
}

static struct shape shape_of(const struct rasterd_mesh *mesh)
{
    if (!mesh->normals.count || !mesh->indices.count)
        errx(1, "the model has no normals or no indices");
    struct shape shape = shape_blank(mesh->positions.count / 3, mesh->indices.count / 3);
    memcpy(shape.positions, mesh->positions.values, mesh->positions.count * sizeof(float));
    memcpy(shape.normals, mesh->normals.values, mesh->normals.count * sizeof(float));
    memcpy(shape.indices, mesh->indices.values, mesh->indices.count * sizeof(uint32_t));
    if (mesh->uvs.count)
        shape.uvs = memcpy(allocate(mesh->uvs.count, sizeof(float)), mesh->uvs.values,
                           mesh->uvs.count * sizeof(float));
    return shape;
}

static struct image *image_of(struct upload_pixels from, struct budget *budget)
{
    if (from.format != RASTERD_FORMAT_RGB)
        errx(1, "the model has a texture that is not plain RGB");
    size_t count = (size_t)from.width * from.height;
    uint32_t *pixels = allocate(count, sizeof *pixels);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *rgb = from.bytes.values + 3 * i;
        pixels[i] = 0xff000000 | rgb[0] << 16 | rgb[1] << 8 | rgb[2];
    }
    struct image *image = pictures_image(pixels, from.width, from.height, budget);
    free(pixels);
    return image;
}

static struct map map_named(const struct upload *upload, const char *name, struct budget *budget)
{
    for (size_t i = 0; name && i < upload->asset_count; i++)
        if (strcmp(upload->assets[i]->asset.name, name) == 0)
            return (struct map){image_of(upload_pixels(upload->assets[i]), budget)};
    return (struct map){0};
}

void model_load(const char *rasterctl, const char *path, struct budget *budget, struct shape *shape,
                struct material *material)
{
    struct upload upload = {0};
    run_rasterctl(&upload, rasterctl, path);
    if (!upload.mesh || !upload.material)
        errx(1, "%s has no mesh or no material", path);
    *shape = shape_of(&upload.mesh->mesh);
    const struct rasterd_material *given = &upload.material->material;
    *material = (struct material){.shading = SHADING_PBR,
                                  .color = {given->color.r, given->color.g, given->color.b, 1},
                                  .shininess = 1,
                                  .metallic = (float)given->metallic.value,
                                  .roughness = (float)given->roughness.value};
    material->maps[MAP_COLOR] = map_named(&upload, given->texture, budget);
    material->maps[MAP_METAL_ROUGH] = map_named(&upload, given->metalroughmap, budget);
    arena_finish(&upload.arena);
}
