/*
 * The loaders' own parsers. The first byte chooses a kind of file, and the second how a picture is wanted.
 * What only hands a file to a library is left out: this file stands in for it. So it does for the search for
 * the files that a model names, which would let an input read the machine's.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/assimp.h"
#include "clients/loader/decoders.h"
#include "clients/loader/emit.h"
#include "clients/loader/exif.h"
#include "clients/loader/fail.h"
#include "clients/loader/film.h"
#include "clients/loader/height_file.h"
#include "clients/loader/model_send.h"
#include "clients/loader/subcommands.h"
#include "tests/fuzz/files/loaders_process.h"
#include "tests/fuzz/files/scratch.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_PIXELS = 1 << 16 };
enum { WISH_SCALE = 7, WISH_NEAREST = 8, WISH_OPAQUE = 16, WISH_STILL = 32, WISH_CROP = 64 };

struct file {
    const struct kind *kind;
    uint8_t wish;
    const uint8_t *data;
    size_t size;
};

struct kind {
    void (*read)(const void *file);
    decoder *decode;
    const char *name;
};

static struct picture decode_elsewhere(struct source *source, struct chooser chooser)
{
    fail(source->label, "a library reads %s", source->format);
}

decoder decode_jpeg __attribute__((alias("decode_elsewhere")));
decoder decode_png __attribute__((alias("decode_elsewhere")));
decoder decode_svg __attribute__((alias("decode_elsewhere")));
decoder decode_webp __attribute__((alias("decode_elsewhere")));

void assimp_read(struct model *model)
{
    fail(model->file.label, "assimp reads %s", model_file_extension(&model->file));
}

const char *send_texture(struct sender *sender, struct model_image *image, bool with_alpha)
{
    if (image->size)
        (void)*(const volatile uint8_t *)&image->data[image->size - 1];
    return with_alpha ? "clear" : "opaque";
}

void send_texture_removals(struct sender *sender)
{
}

/* The linker's --wrap leads here.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
char *__wrap_model_file_find(const struct model_file *file, const char *name);
char *__wrap_model_file_find(const struct model_file *file, const char *name)
{
    return strcmp(name, "self") == 0 ? strdup(file->path) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

static struct window choose(void *context, struct outline outline)
{
    static const double scales[WISH_SCALE + 1] = {1, 1, 0.5, 0.31, 0.01, 1.7, 1, 0.99};
    const struct file *file = context;
    if (outline.width * outline.height > MOST_PIXELS)
        fail("picture", "too large to be worth the time");
    double scale = scales[file->wish & WISH_SCALE];
    struct window window = window_whole(outline, outline.width * scale, outline.height * scale);
    window.nearest = file->wish & WISH_NEAREST;
    window.opaque = file->wish & WISH_OPAQUE;
    if (file->wish & WISH_CROP) {
        window.x = window.width /= 3;
        window.y = window.height /= 2;
    }
    return window;
}

static void read_picture(const void *data)
{
    const struct file *file = data;
    struct source source;
    source_init(&source, "picture", file->data, file->size);
    struct picture picture =
        file->kind->decode(&source, (struct chooser){choose, (void *)file, !(file->wish & WISH_STILL)});
    source_finish(&source);
    REQUIRE(picture.columns > 0 && picture.rows > 0 && (!picture.film || picture.film->frames > 1));
    emit_picture("picture", &(struct command){.verb = &verbs[VERB_BITMAP]}, &picture);
    free(picture.film);
    free(picture.pixels);
}

static void read_exif(const void *data)
{
    const struct file *file = data;
    int orientation = exif_orientation(file->data, file->size);
    REQUIRE(orientation >= 0 && orientation <= 8);
}

static void read_model(const void *data)
{
    const struct file *file = data;
    char path[PATH_MAX];
    scratch_write(file->kind->name, file->data, file->size, path);
    model_main(2, (char *[]){"model", path});
}

/* From memory, since a loader that fails leaves its stream open. The name only tells RAW from PGM. */
static void read_heights(const void *data)
{
    const struct file *file = data;
    struct source source;
    source_init(&source, "heights", file->data, file->size);
    source.path = file->kind->name;
    struct picture picture =
        height_file_decode(&source, (struct chooser){choose, (void *)file, .deep = true});
    REQUIRE(!picture.pixels || (picture.deep && (size_t)picture.columns * picture.rows <= file->size));
    free(picture.pixels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct kind kinds[] = {
        {read_picture, picture_decode},
        {read_picture, decode_tga},
        {read_exif},
        {read_model, .name = "model.gltf"},
        {read_model, .name = "model.glb"},
        {read_model, .name = "model.ply"},
        {read_model, .name = "model.obj"},
        {read_model, .name = "model.stl"},
        {read_model, .name = "model"},
        {read_heights, .name = "heights"},
        {read_heights, .name = "heights.raw"},
    };
    if (size < 2 || data[0] >= sizeof kinds / sizeof *kinds)
        return 0;
    scratch_folder();
    run_as_process(kinds[data[0]].read, &(struct file){&kinds[data[0]], data[1], data + 2, size - 2});
    return 0;
}
