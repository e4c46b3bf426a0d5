#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/loader/decoders.h"
#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/model_send.h"

/* Textures are halved until each fits the first limit, and until all would fit the second. */
enum { MOST_PIXELS_EACH = 2048 * 2048, MOST_PIXELS_IN_ALL = 12 * MOST_PIXELS_EACH };

struct wish {
    double most_pixels;
    bool with_alpha;
};

static struct window choose_size(void *context, struct outline outline)
{
    const struct wish *wish = context;
    double scale = 1;
    while (outline.width * outline.height * scale * scale > wish->most_pixels)
        scale /= 2;
    struct window window = window_whole(outline, outline.width * scale, outline.height * scale);
    window.opaque = !wish->with_alpha;
    return window;
}

static struct picture decode(const struct model_image *image, const char *path, const char *label,
                             struct wish wish)
{
    if (image->columns) {
        uint8_t *pixels = memcpy(allocate(label, image->size, 1), image->data, image->size);
        for (size_t i = 3; i < image->size && !wish.with_alpha; i += 4)
            pixels[i] = UINT8_MAX;
        return (struct picture){image->columns, image->rows, pixels};
    }
    struct source source;
    if (path)
        source_open(&source, path);
    else
        source_init(&source, label, image->data, image->size);
    source.label = label;
    const char *dot = strrchr(image->label, '.');
    decoder *reader = dot && strcasecmp(dot, ".tga") == 0 ? decode_tga : picture_decode;
    struct picture picture = reader(&source, (struct chooser){choose_size, &wish});
    source_finish(&source);
    return picture;
}

/* The decoders end their process at a fault in a file, and the model must go on, so each gets its own. */
static bool upload(struct model *model, const struct model_image *image, const char *path, bool with_alpha,
                   const char *name)
{
    const char *label =
        model_format(model, "%s: going without the texture %s", model->file.label, image->label);
    fail_unless_flushed();
    pid_t child = fork();
    if (child < 0)
        fail(model->file.label, "can't start to decode a texture: %s", strerror(errno));
    if (child == 0) {
        struct wish wish = {fmin(MOST_PIXELS_EACH, MOST_PIXELS_IN_ALL / (double)model->image_count),
                            with_alpha};
        struct picture picture = decode(image, path, label, wish);
        emit_picture(label, &(struct command){.verb = &verbs[VERB_ASSET], .asset.name = name}, &picture);
        fail_unless_flushed();
        _Exit(0);
    }
    int how = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &how, 0));
    if (WIFSIGNALED(how))
        fail(model->file.label, "decoding the texture %s was ended by a signal: %s", image->label,
             strsignal(WTERMSIG(how)));
    return WEXITSTATUS(how) == 0;
}

static const char *asset_name(const struct sender *sender, size_t number)
{
    return model_format(sender->model, "%s/texture%zu", sender->name, number);
}

const char *send_texture(struct sender *sender, struct model_image *image, bool with_alpha)
{
    if (image->assets[with_alpha] || image->failed)
        return image->assets[with_alpha];
    struct model *model = sender->model;
    const char *name = asset_name(sender, sender->texture_count);
    char *path = image->path ? model_file_find(&model->file, image->path) : NULL;
    if (image->path && !path) {
        complain(model->file.label, "going without the texture %s: there is no such file", image->label);
    } else if (upload(model, image, path, with_alpha, name)) {
        image->assets[with_alpha] = name;
        sender->texture_count++;
    }
    free(path);
    image->failed = !image->assets[with_alpha];
    return image->assets[with_alpha];
}

void send_texture_removals(struct sender *sender)
{
    for (size_t i = 0; i < sender->texture_count; i++)
        emit(sender->model->file.label,
             &(struct command){.verb = &verbs[VERB_REMOVE],
                               .remove = {.name = asset_name(sender, i), .kind = RASTERD_KIND_ASSET}});
}
