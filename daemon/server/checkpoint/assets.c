#include "server/checkpoint/assets.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "model/asset.h"

enum { PART_BYTES = 256 << 10 };

static size_t image_size(const struct image *image)
{
    return (size_t)image->width * (size_t)image->height * sizeof *image->pixels;
}

static void save_pixels(struct writer *writer, const uint32_t *pixels, size_t size, struct stamp *stamp)
{
    if (writer_add_stamped(writer, TAG_IMAGE, stamp))
        return;
    struct writer parts = writer_within(writer);
    for (size_t at = 0; at < size && !parts.error; at += PART_BYTES)
        writer_add_bytes(&parts, TAG_PART, (const char *)pixels + at,
                         size - at < PART_BYTES ? size - at : PART_BYTES, NULL);
    writer_add_blob(writer, TAG_IMAGE, &parts, stamp);
}

void asset_save_pixels(struct writer *root, const char *name, const uint32_t *pixels, struct size size,
                       struct stamp *stamp)
{
    struct writer writer = writer_within(root);
    writer_add_command(&writer,
                       &(struct command){&verbs[VERB_ASSET], .asset = {.name = name,
                                                                       .w = RASTERD_INTEGER(size.width),
                                                                       .h = RASTERD_INTEGER(size.height)}});
    save_pixels(&writer, pixels, (size_t)size.width * (size_t)size.height * sizeof *pixels, stamp);
    writer_add_blob(root, TAG_ASSET, &writer, NULL);
}

void asset_save(struct writer *root, const char *name, struct image *image)
{
    if (root->scribe)
        root->scribe->image(root->scribe, image);
    else
        asset_save_pixels(root, name, image->pixels, (struct size){image->width, image->height},
                          &image->stamp);
}

/* The same pixels may make pictures of different shapes. */
struct loaded_image {
    struct {
        struct stamp pixels;
        int width, height;
    } key;
    struct image *image; /* referenced */
};

static int compare_loaded(const void *a, const void *b)
{
    const struct loaded_image *first = a, *second = b;
    return memcmp(&first->key, &second->key, sizeof first->key);
}

static void destroy_loaded(void *data)
{
    struct loaded_image *loaded = data;
    image_unref(loaded->image);
    free(loaded);
}

void loaded_images_finish(struct loaded_images *images)
{
    tdestroy(images->tree, destroy_loaded);
    images->tree = NULL;
}

struct asset_loading {
    const struct source *source;
    struct buffer records, parts, part;
    struct arena arena;
    const char *name;
    struct image *image; /* lent by the loaded images, once it is whole */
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

static int find_or_load(struct asset_loading *loading, const struct record *link, struct loaded_image wanted)
{
    void **tree = &loading->source->images->tree;
    struct loaded_image *const *found = tfind(&wanted, tree, compare_loaded);
    if (found) {
        loading->image = (*found)->image;
        return 0;
    }
    struct loaded_image *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return -ENOMEM;
    loading->image = image_create(&loading->source->owner->budget, wanted.key.width, wanted.key.height);
    *loaded = (struct loaded_image){wanted.key, loading->image};
    int error = loading->image ? load_pixels(loading, link) : -ENOMEM;
    if (!error && !tsearch(loaded, tree, compare_loaded))
        error = -ENOMEM;
    if (error)
        destroy_loaded(loaded);
    return error;
}

static int load(struct asset_loading *loading, const struct record *link)
{
    struct record keys, pixels;
    struct command *command;
    int error = record_get_records(loading->source, link, &loading->records);
    if (error)
        return error;
    if (!record_find(&loading->records, TAG_COMMAND, &keys) ||
        !record_find(&loading->records, TAG_IMAGE, &pixels))
        return -EBADMSG;
    if ((error = record_command(&keys, &loading->arena, &command)))
        return error;
    const struct rasterd_asset *asset = &command->asset;
    if (command->verb->kind != VERB_ASSET || !asset->w.given || !asset->h.given)
        return -EBADMSG;
    loading->name = asset->name;
    struct loaded_image wanted = {.key = {.width = (int)asset->w.value, .height = (int)asset->h.value}};
    if (record_value(&pixels, &wanted.key.pixels, sizeof wanted.key.pixels) < 0 ||
        wanted.key.pixels.uid != loading->source->owner->uid)
        return -EBADMSG;
    return find_or_load(loading, &pixels, wanted);
}

static void finish_loading(struct asset_loading *loading)
{
    arena_finish(&loading->arena);
    buffer_finish(&loading->records);
    buffer_finish(&loading->parts);
    buffer_finish(&loading->part);
}

int asset_load(const struct source *source, const struct record *link, struct tree *tree)
{
    struct asset_loading loading = {.source = source};
    struct draft draft;
    draft_init(&draft, tree, source->owner);
    int error = load(&loading, link);
    if (!error && !(error = draft_put_asset(&draft, loading.name, loading.image)))
        draft_commit(&draft);
    finish_loading(&loading);
    return error;
}

int asset_load_image(const struct source *source, const struct record *link, struct image **image)
{
    struct asset_loading loading = {.source = source};
    int error = load(&loading, link);
    *image = error ? NULL : loading.image;
    finish_loading(&loading);
    return error;
}
