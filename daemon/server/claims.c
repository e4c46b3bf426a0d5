#include "server/claims.h"

#include <string.h>

#include "protocol/limits.h"

/* A scene is claimed by two paths, and a batch may remove all layers and make as many. */
#define MOST_PATHS (4 * (size_t)LIMIT_USER_LAYERS)
#define MOST_ASSETS (2 * (size_t)LIMIT_USER_ASSETS)

/* Each parent of a claimed path has a claim too, so a conflict always shows at a path that both have. */
struct claim {
    unsigned kinds;
    char path[];
};

struct asset_claim {
    bool changes;
    char name[];
};

void claims_finish(struct claims *claims)
{
    table_each (slot, &claims->paths)
        budget_free(slot->value);
    table_finish(&claims->paths);
    table_each (slot, &claims->assets)
        budget_free(slot->value);
    table_finish(&claims->assets);
    claims->everything = false;
}

static struct claim *claim_create(struct claims *claims, struct budget *budget, const char *path)
{
    size_t size = strlen(path) + 1;
    struct claim *claim = budget_zalloc(budget, 1, sizeof *claim + size);
    if (!claim)
        return NULL;
    memcpy(claim->path, path, size);

    char *slash = strrchr(claim->path, '/');
    if (slash) {
        *slash = '\0';
        claims_add(claims, budget, claim->path, CLAIM_EXISTS);
        *slash = '/';
    }
    if (table_put(&claims->paths, budget, claim->path, claim) < 0) {
        budget_free(claim);
        return NULL;
    }
    return claim;
}

void claims_add(struct claims *claims, struct budget *budget, const char *path, enum claim_kind kind)
{
    claims->everything |= claims->paths.count >= MOST_PATHS;
    if (claims->everything)
        return;
    struct claim *claim = table_get(&claims->paths, path);
    if (claim || (claim = claim_create(claims, budget, path)))
        claim->kinds |= kind;
    else
        claims->everything = true;
}

void claims_add_asset(struct claims *claims, struct budget *budget, const char *name, bool changes)
{
    claims->everything |= claims->assets.count >= MOST_ASSETS;
    if (claims->everything)
        return;
    struct asset_claim *claim = table_get(&claims->assets, name);
    if (!claim) {
        size_t size = strlen(name) + 1;
        claim = budget_zalloc(budget, 1, sizeof *claim + size);
        if (!claim || table_put(&claims->assets, budget, memcpy(claim->name, name, size), claim) < 0) {
            budget_free(claim);
            claims->everything = true;
            return;
        }
    }
    claim->changes |= changes;
}

bool claims_any(const struct claims *claims)
{
    return claims->everything || claims->paths.count || claims->assets.count;
}

static bool claims_layer(const struct claim *claim, const struct owner *owner)
{
    if (claim->kinds & CLAIM_LAYER)
        return true;
    const struct layer *layer = claim->kinds & CLAIM_IF_SCENE ? table_get(&owner->layers, claim->path) : NULL;
    return layer && layer->now.scene;
}

static bool assets_conflict(const struct table *a, const struct table *b)
{
    if (a->count > b->count)
        return assets_conflict(b, a);
    table_each (slot, a) {
        const struct asset_claim *one = slot->value, *other = table_get(b, one->name);
        if (other && (one->changes || other->changes))
            return true;
    }
    return false;
}

bool claims_conflict(const struct claims *a, const struct claims *b, const struct owner *owner,
                     size_t *effort)
{
    if (a->everything || b->everything)
        return claims_any(a) && claims_any(b);
    if (a->paths.count > b->paths.count)
        return claims_conflict(b, a, owner, effort);
    size_t steps = a->paths.count + (a->assets.count < b->assets.count ? a->assets.count : b->assets.count);
    if (steps > *effort)
        return true;
    *effort -= steps;

    table_each (slot, &a->paths) {
        const struct claim *one = slot->value, *other = table_get(&b->paths, one->path);
        if (other && ((one->kinds | other->kinds) & CLAIM_SUBTREE ||
                      (claims_layer(one, owner) && claims_layer(other, owner))))
            return true;
    }
    return assets_conflict(&a->assets, &b->assets);
}
