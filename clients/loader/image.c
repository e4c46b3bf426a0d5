#include <stdlib.h>

#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/film.h"
#include "clients/loader/framing.h"
#include "clients/loader/subcommands.h"
#include "protocol/text.h"

static struct command *parse(int count, char **words, struct arena *arena)
{
    struct command *command;
    struct refusal refusal;
    if (text_parse_words(count, words, arena, &command, NULL, &refusal) < 0)
        fail("rasterd-loader", "%s", refusal.message);
    return command;
}

static struct picture decode(struct source *source, const char *path, struct chooser chooser)
{
    source_open(source, path);
    struct picture picture = picture_decode(source, chooser);
    source_finish(source);
    return picture;
}

void image_main(int count, char **words)
{
    struct arena arena = {0};
    const struct rasterd_image *image = &parse(count - 1, words, &arena)->image;
    struct framing framing = {.label = image->file, .keys = image->as_placement};
    char *view = words[count - 1];
    framing.width = strtod(view, &view);
    framing.height = strtod(view, &view);
    for (int i = 0; i < 6; i++)
        framing.matrix[i] = strtod(view, &view);

    struct source source;
    struct picture picture = decode(
        &source, image->file, (struct chooser){framing_choose, &framing, image->animate != RASTERD_OFF});
    struct command bitmap = {.verb = &verbs[VERB_BITMAP], .bitmap.as_placement = framing.keys};
    if (picture.film) {
        const struct film *film = picture.film;
        bitmap.bitmap.delays = (struct rasterd_points){.values = film->delays, .count = film->frames};
        bitmap.bitmap.patches =
            (struct rasterd_points){.values = film->patches, .count = 4 * (film->frames - 1)};
        bitmap.bitmap.loops = image->loops.given ? image->loops : RASTERD_INTEGER(film->loops);
    }
    emit_picture(source.label, &bitmap, &picture);
    free(picture.film);
    free(picture.pixels);
    arena_finish(&arena);
}

/* A side that is not given follows the image's shape. */
static struct window choose_asset_size(void *context, struct outline outline)
{
    const struct rasterd_asset *asset = context;
    double across = (double)asset->w.value / outline.width, down = (double)asset->h.value / outline.height;
    double scale = asset->w.given ? across : asset->h.given ? down : 1;
    return window_whole(outline, outline.width * scale, outline.height * (asset->h.given ? down : scale));
}

void asset_main(int count, char **words)
{
    struct arena arena = {0};
    struct rasterd_asset *asset = &parse(count - 1, words, &arena)->asset;
    struct source source;
    struct picture picture = decode(&source, words[count - 1], (struct chooser){choose_asset_size, asset});
    emit_picture(source.label, &(struct command){.verb = &verbs[VERB_ASSET], .asset.name = asset->name},
                 &picture);
    free(picture.pixels);
    arena_finish(&arena);
}
