#include "model/scene_map.h"

#include <errno.h>
#include <string.h>

#include "base/sweeper.h"

enum { FAN_OUT = 16, HASH_DIGITS = 16, BRANCH_WEIGHT = 4 * FAN_OUT };

struct branch {
    struct scene_entry entry;
    struct scene_entry *slots[FAN_OUT];
};

/* FNV-1a. The kind takes the low bits, so that equal hashes mean equal kinds. */
static uint64_t hash_name(enum scene_kind kind, const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return (hash ^ hash >> 32) * SCENE_KIND_COUNT + kind;
}

/* The path to an entry is its hash and then its name, four bits a level, so no two paths are the same. */
static unsigned digit(uint64_t hash, const char *name, int level)
{
    if (level < HASH_DIGITS)
        return (hash >> (4 * level)) % FAN_OUT;
    return ((unsigned char)name[(level - HASH_DIGITS) / 2] >> (4 * (level % 2))) % FAN_OUT;
}

static struct scene_entry **slot_of(struct scene_entry *branch, const struct scene_key *key, int level)
{
    return &((struct branch *)branch)->slots[digit(key->hash, key->name, level)];
}

struct scene_key *scene_key_create(struct budget *budget, enum scene_kind kind, const char *name)
{
    size_t size = strlen(name) + 1;
    struct scene_key *key = budget_alloc(budget, sizeof(*key) + size);
    if (!key)
        return NULL;
    atomic_init(&key->refs, 1);
    key->hash = hash_name(kind, name);
    key->kind = kind;
    memcpy(key->name, name, size);
    return key;
}

struct scene_key *scene_key_ref(struct scene_key *key)
{
    if (key)
        atomic_fetch_add(&key->refs, 1);
    return key;
}

void scene_key_unref(struct scene_key *key)
{
    if (key && atomic_fetch_sub(&key->refs, 1) == 1)
        budget_free(key);
}

static struct scene_entry *entry_ref(struct scene_entry *entry)
{
    if (entry)
        atomic_fetch_add(&entry->refs, 1);
    return entry;
}

static void entry_unref(const struct scene_map *map, struct scene_entry *entry);

static void branch_destroy(const struct scene_map *map, struct branch *branch)
{
    for (int i = 0; i < FAN_OUT; i++)
        entry_unref(map, branch->slots[i]);
    budget_free(branch);
}

static void sweep_branch(void *branch, const void *type)
{
    branch_destroy(&(struct scene_map){.type = type}, branch);
}

static void entry_unref(const struct scene_map *map, struct scene_entry *entry)
{
    if (!entry || atomic_fetch_sub(&entry->refs, 1) > 1)
        return;
    if (entry->key)
        map->type->destroy(entry);
    else if (!sweeper_takes(map->budget, BRANCH_WEIGHT, sweep_branch, entry, map->type))
        branch_destroy(map, (struct branch *)entry);
}

/* `original` may be NULL. */
static struct scene_entry *branch_create(struct budget *budget, const struct branch *original)
{
    struct branch *branch = budget_zalloc(budget, 1, sizeof(*branch));
    if (!branch)
        return NULL;
    atomic_init(&branch->entry.refs, 1);
    for (int i = 0; original && i < FAN_OUT; i++)
        branch->slots[i] = entry_ref(original->slots[i]);
    return &branch->entry;
}

static bool unshare_slot(const struct scene_map *map, struct scene_entry **slot)
{
    struct scene_entry *shared = *slot;
    if (atomic_load(&shared->refs) == 1)
        return true;
    struct scene_entry *copy = shared->key ? map->type->copy(shared, map->budget)
                                           : branch_create(map->budget, (struct branch *)shared);
    if (!copy)
        return false;
    copy->marked = shared->marked;
    *slot = copy;
    entry_unref(map, shared);
    return true;
}

struct scene_map scene_map_copy(const struct scene_map *map)
{
    return (struct scene_map){map->type, map->budget, entry_ref(map->root)};
}

void scene_map_finish(struct scene_map *map)
{
    entry_unref(map, map->root);
    map->root = NULL;
}

/* The only entry that could have this name. */
static const struct scene_entry *descend(const struct scene_map *map, uint64_t hash, const char *name)
{
    const struct scene_entry *entry = map->root;
    for (int level = 0; entry && !entry->key; level++)
        entry = ((const struct branch *)entry)->slots[digit(hash, name, level)];
    return entry;
}

const struct scene_entry *scene_map_find(const struct scene_map *map, enum scene_kind kind, const char *name)
{
    uint64_t hash = hash_name(kind, name);
    const struct scene_entry *entry = descend(map, hash, name);
    return entry && entry->key->hash == hash && strcmp(entry->key->name, name) == 0 ? entry : NULL;
}

const struct scene_entry *scene_map_get(const struct scene_map *map, const struct scene_key *key)
{
    const struct scene_entry *entry = descend(map, key->hash, key->name);
    return entry && entry->key == key ? entry : NULL;
}

struct scene_entry *scene_map_edit(struct scene_map *map, const struct scene_key *key)
{
    struct scene_entry **slot = &map->root;
    for (int level = 0; unshare_slot(map, slot); level++) {
        if ((*slot)->key)
            return *slot;
        slot = slot_of(*slot, key, level);
    }
    return NULL;
}

/* Moves the entry in a slot one level down, into a new branch. */
static bool split_slot(const struct scene_map *map, struct scene_entry **slot, int level)
{
    struct scene_entry *branch = branch_create(map->budget, NULL);
    if (!branch)
        return false;
    branch->marked = (*slot)->marked;
    *slot_of(branch, (*slot)->key, level) = *slot;
    *slot = branch;
    return true;
}

int scene_map_add(struct scene_map *map, struct scene_entry *entry)
{
    struct scene_entry **slot = &map->root;
    for (int level = 0; *slot; level++) {
        if (!((*slot)->key ? split_slot(map, slot, level) : unshare_slot(map, slot))) {
            entry_unref(map, entry);
            return -ENOMEM;
        }
        slot = slot_of(*slot, entry->key, level);
    }
    *slot = entry;
    return 0;
}

/* Replaces a branch by its entry if it holds nothing else. */
static void collapse_slot(struct scene_entry **slot)
{
    struct branch *branch = (struct branch *)*slot;
    struct scene_entry *only = NULL;
    for (int i = 0; i < FAN_OUT; i++) {
        if (!branch->slots[i])
            continue;
        if (only || !branch->slots[i]->key)
            return;
        only = branch->slots[i];
    }
    *slot = only;
    budget_free(branch);
}

static int remove_below(struct scene_map *map, struct scene_entry **slot, const struct scene_key *key,
                        int level)
{
    if ((*slot)->key) {
        entry_unref(map, *slot);
        *slot = NULL;
        return 0;
    }
    if (!unshare_slot(map, slot))
        return -ENOMEM;
    int error = remove_below(map, slot_of(*slot, key, level), key, level + 1);
    collapse_slot(slot);
    return error;
}

int scene_map_remove(struct scene_map *map, const struct scene_key *key)
{
    return remove_below(map, &map->root, key, 0);
}

void scene_map_mark(struct scene_map *map, const struct scene_key *key)
{
    struct scene_entry *entry = map->root;
    for (int level = 0; !entry->key; level++) {
        entry->marked = true;
        entry = *slot_of(entry, key, level);
    }
    entry->marked = true;
}

static void visit_marked(const struct scene_entry *entry,
                         void (*visit)(void *data, const struct scene_entry *entry), void *data)
{
    if (!entry || !entry->marked)
        return;
    if (entry->key)
        visit(data, entry);
    for (int i = 0; !entry->key && i < FAN_OUT; i++)
        visit_marked(((const struct branch *)entry)->slots[i], visit, data);
}

void scene_map_each_marked(const struct scene_map *map,
                           void (*visit)(void *data, const struct scene_entry *entry), void *data)
{
    visit_marked(map->root, visit, data);
}

/* An entry counts as a branch that holds only itself. */
static const struct scene_entry *child_at(const struct scene_entry *entry, unsigned index, int level)
{
    if (entry && !entry->key)
        return ((const struct branch *)entry)->slots[index];
    return entry && digit(entry->key->hash, entry->key->name, level) == index ? entry : NULL;
}

static int compare(const struct scene_entry *before, const struct scene_entry *after, int level,
                   scene_map_change *visit, void *data)
{
    if (before == after)
        return 0;
    int result = 0;
    if ((before && !before->key) || (after && !after->key)) {
        for (unsigned i = 0; i < FAN_OUT && !result; i++)
            result = compare(child_at(before, i, level), child_at(after, i, level), level + 1, visit, data);
        return result;
    }
    if (!before || !after || before->key == after->key)
        return visit(data, before, after);
    result = visit(data, before, NULL);
    return result ? result : visit(data, NULL, after);
}

int scene_map_compare(const struct scene_map *before, const struct scene_map *after, scene_map_change *visit,
                      void *data)
{
    return compare(before->root, after->root, 0, visit, data);
}
