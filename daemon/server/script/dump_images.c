#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "server/script/dump_parts.h"

struct label {
    char text[32];
};

static struct label address_of(const struct image *image)
{
    struct label label;
    (void)snprintf(label.text, sizeof label.text, "%p", (const void *)image);
    return label;
}

static struct label borrowed_name(unsigned number)
{
    struct label label;
    (void)snprintf(label.text, sizeof label.text, "dump:%u", number);
    return label;
}

static void put(struct dump_images *images, struct table *table, const char *key, const char *value)
{
    struct script *script = images->script;
    if (!script->error)
        script->error = key && value ? table_put(table, script->spool->budget, key, (void *)value) : -ENOMEM;
}

void dump_images_init(struct dump_images *images, struct script *script)
{
    *images = (struct dump_images){script};
    arena_init(&images->arena, script->text.allocator);
}

void dump_images_reserve(struct dump_images *images, const char *name)
{
    put(images, &images->taken, name, name);
}

void dump_images_add(struct dump_images *images, const char *name, const struct image *image)
{
    const struct rasterd_asset keys = {name, .w = RASTERD_INTEGER(image->width),
                                       .h = RASTERD_INTEGER(image->height)};
    if (!script_picture(images->script, &(struct command){&verbs[VERB_ASSET], .asset = keys}, image->pixels,
                        image->opaque))
        return;
    const struct label address = address_of(image);
    put(images, &images->names, arena_copy(&images->arena, &address, sizeof address), name);
    images->standing++;
}

/* What uses an asset keeps its image. */
static void give_back(struct dump_images *images)
{
    for (; images->first < images->end; images->first++) {
        const struct label name = borrowed_name(images->first);
        if (table_get(&images->taken, name.text))
            continue;
        SCRIPT_SAY(images->script, VERB_REMOVE, .remove = {name.text, .kind = RASTERD_KIND_ASSET});
        images->standing--;
    }
    table_finish(&images->names);
    images->names = (struct table){0};
    arena_reset(&images->arena);
}

void dump_images_finish(struct dump_images *images)
{
    give_back(images);
    table_finish(&images->taken);
    arena_finish(&images->arena);
}

void dump_images_make_room(struct dump_images *images)
{
    if (images->standing + 2 > LIMIT_USER_ASSETS)
        give_back(images);
}

const char *dump_images_name(struct dump_images *images, const struct image *image)
{
    const char *known = table_get(&images->names, address_of(image).text);
    if (known)
        return known;
    struct label name;
    do
        name = borrowed_name(images->end++);
    while (table_get(&images->taken, name.text));
    const char *copy = arena_copy(&images->arena, &name, sizeof name);
    if (copy)
        dump_images_add(images, copy, image);
    else if (!images->script->error)
        images->script->error = -ENOMEM;
    return copy ? copy : "";
}
