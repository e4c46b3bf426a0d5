#include "server/checkpoint/assets.h"

#include <errno.h>
#include <string.h>

#include "model/asset.h"

enum { PART_BYTES = 256 << 10 };

static size_t image_size(const struct image *image)
{
    return (size_t)image->width * (size_t)image->height * sizeof *image->pixels;
}

static void save_image(struct writer *writer, struct image *image)
{
    if (writer_add_stamped(writer, TAG_IMAGE, &image->stamp))
        return;
    struct writer parts = writer_within(writer);
    for (size_t at = 0, size = image_size(image); at < size; at += PART_BYTES)
        writer_add_bytes(&parts, TAG_PART, (const char *)image->pixels + at,
                         size - at < PART_BYTES ? size - at : PART_BYTES, NULL);
    writer_add_blob(writer, TAG_IMAGE, &parts, &image->stamp);
}

void asset_save(struct writer *root, const char *name, struct image *image)
{
    struct writer writer = writer_within(root);
    writer_add_command(&writer,
                       &(struct command){&verbs[VERB_ASSET], .asset = {.name = name,
                                                                       .w = RASTERD_INTEGER(image->width),
                                                                       .h = RASTERD_INTEGER(image->height)}});
    save_image(&writer, image);
    writer_add_blob(root, TAG_ASSET, &writer, NULL);
}

struct asset_loading {
    const struct source *source;
    struct buffer records, parts, part;
    struct arena arena;
    struct image *image;
    struct draft draft;
};

static int load_pixels(struct asset_loading *loading, const struct record *link)
{
    size_t at = 0, size = image_size(loading->image);
    int error = record_get_records(loading->source, link, &loading->parts);
    for (struct record record = {0}; !error && record_next(&loading->parts, &record);) {
        if (record.tag != TAG_PART || (error = record_get_bytes(loading->source, &record, &loading->part)))
            continue;
        if (loading->part.length > size - at)
            return -EBADMSG;
        memcpy((char *)loading->image->pixels + at, loading->part.data, loading->part.length);
        at += loading->part.length;
    }
    return error ? error : at < size ? -EBADMSG : image_seal(loading->image, loading->source->work);
}

static int load(struct asset_loading *loading)
{
    struct record keys, pixels;
    struct command *command;
    if (!record_find(&loading->records, TAG_COMMAND, &keys) ||
        !record_find(&loading->records, TAG_IMAGE, &pixels))
        return -EBADMSG;
    int error = record_command(&keys, &loading->arena, &command);
    if (error)
        return error;
    const struct rasterd_asset *asset = &command->asset;
    if (command->verb->kind != VERB_ASSET || !asset->w.given || !asset->h.given)
        return -EBADMSG;
    loading->image = image_create(&loading->source->owner->budget, (int)asset->w.value, (int)asset->h.value);
    error = loading->image ? load_pixels(loading, &pixels) : -ENOMEM;
    return error ? error : draft_put_asset(&loading->draft, asset->name, loading->image);
}

int asset_load(const struct source *source, const struct record *link, struct tree *tree)
{
    struct asset_loading loading = {.source = source};
    draft_init(&loading.draft, tree, source->owner);
    int error = record_get_records(source, link, &loading.records);
    if (!error && !(error = load(&loading)))
        draft_commit(&loading.draft);
    image_unref(loading.image);
    arena_finish(&loading.arena);
    buffer_finish(&loading.records);
    buffer_finish(&loading.parts);
    buffer_finish(&loading.part);
    return error;
}
