#include "model/asset.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "protocol/limits.h"

static struct image *image_in(const struct draft *draft, const struct asset *asset)
{
    return asset->draft == draft ? asset->drafted : asset->image;
}

struct image *draft_asset(const struct draft *draft, const char *name)
{
    const struct asset *asset = table_get(&draft->owner->assets, name);
    return asset ? image_in(draft, asset) : NULL;
}

static void change(struct draft *draft, struct asset *asset, struct image *image)
{
    if (asset->draft == draft) {
        draft->assets_removed -= !asset->drafted;
    } else {
        assert(!asset->draft);
        asset->draft = draft;
        asset->next = draft->assets;
        draft->assets = asset;
    }
    draft->assets_removed += !image;
    image_ref(image);
    image_unref(asset->drafted);
    asset->drafted = image;
}

static struct asset *asset_create(struct owner *owner, const char *name)
{
    size_t size = strlen(name) + 1;
    struct asset *asset = budget_zalloc(&owner->budget, 1, sizeof *asset + size);
    if (!asset)
        return NULL;
    memcpy(asset->name, name, size);
    if (table_put(&owner->assets, &owner->budget, asset->name, asset) < 0) {
        budget_free(asset);
        return NULL;
    }
    return asset;
}

int draft_put_asset(struct draft *draft, const char *name, struct image *image)
{
    struct owner *owner = draft->owner;
    if (!draft_asset(draft, name) && owner->assets.count - draft->assets_removed >= LIMIT_USER_ASSETS)
        return -ENFILE;
    struct asset *asset = table_get(&owner->assets, name);
    if (!asset && !(asset = asset_create(owner, name)))
        return -ENOMEM;
    change(draft, asset, image);
    return 0;
}

void draft_remove_asset(struct draft *draft, const char *name)
{
    change(draft, table_get(&draft->owner->assets, name), NULL);
}

void draft_remove_assets(struct draft *draft)
{
    table_each (slot, &draft->owner->assets)
        change(draft, slot->value, NULL);
}

void assets_commit(struct draft *draft)
{
    for (struct asset *asset = draft->assets; asset; asset = asset->next) {
        struct image *old = asset->image;
        asset->image = asset->drafted;
        asset->drafted = old;
    }
}

void assets_discard(struct draft *draft)
{
    while (draft->assets) {
        struct asset *asset = draft->assets;
        draft->assets = asset->next;
        image_unref(asset->drafted);
        asset->drafted = NULL;
        asset->draft = NULL;
        if (!asset->image) {
            table_remove(&draft->owner->assets, asset->name);
            budget_free(asset);
        }
    }
}

void assets_finish(struct owner *owner)
{
    table_each (slot, &owner->assets) {
        struct asset *asset = slot->value;
        image_unref(asset->image);
        budget_free(asset);
    }
    table_finish(&owner->assets);
}
