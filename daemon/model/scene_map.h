/*
 * A map from names to entries that is copied in constant time: a hash trie whose branches and entries are
 * shared between copies until one of them changes. One thread at a time may use a map; its copies are
 * independent of it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/budget.h"

enum scene_kind { SCENE_NODE, SCENE_LIGHT, SCENE_MESH, SCENE_MATERIAL, SCENE_KIND_COUNT };

/* An object's identity, which all its versions share. It never changes. */
struct scene_key {
    atomic_size_t refs;
    uint64_t hash;
    enum scene_kind kind;
    char name[];
};

/* The first member of what is stored. */
struct scene_entry {
    atomic_size_t refs;
    struct scene_key *key; /* NULL marks a branch of the trie */
    bool marked;           /* a branch is if any entry under it may be */
};

struct scene_entry_type {
    /* Gives a copy with one reference, or NULL. */
    struct scene_entry *(*copy)(const struct scene_entry *entry, struct budget *budget);
    void (*destroy)(struct scene_entry *entry);
};

struct scene_map {
    const struct scene_entry_type *type;
    struct budget *budget;
    struct scene_entry *root;
};

struct scene_key *scene_key_create(struct budget *budget, enum scene_kind kind, const char *name);
/* These accept NULL. */
struct scene_key *scene_key_ref(struct scene_key *key);
void scene_key_unref(struct scene_key *key);

struct scene_map scene_map_copy(const struct scene_map *map);
void scene_map_finish(struct scene_map *map);

const struct scene_entry *scene_map_find(const struct scene_map *map, enum scene_kind kind, const char *name);
/* Finds the entry with this very key, not a later one of the same name. */
const struct scene_entry *scene_map_get(const struct scene_map *map, const struct scene_key *key);

/* Makes the key's entry, which must exist, this map's alone. NULL if memory is refused. */
struct scene_entry *scene_map_edit(struct scene_map *map, const struct scene_key *key);
/* The name must be new. Takes over the caller's reference, even on failure. 0 or -ENOMEM. */
int scene_map_add(struct scene_map *map, struct scene_entry *entry);
/* The entry must exist. 0 or -ENOMEM. */
int scene_map_remove(struct scene_map *map, const struct scene_key *key);

/* Marks an entry that scene_map_edit has given. Its copies inherit that. */
void scene_map_mark(struct scene_map *map, const struct scene_key *key);
/* In no particular order. The others cost next to nothing. */
void scene_map_each_marked(const struct scene_map *map,
                           void (*visit)(void *data, const struct scene_entry *entry), void *data);

/*
 * Visits the entries that two copies don't share, in no particular order: `before` or `after` is NULL if that
 * map lacks the key. The others cost next to nothing. Returns the first result that is not 0.
 */
typedef int scene_map_change(void *data, const struct scene_entry *before, const struct scene_entry *after);
int scene_map_compare(const struct scene_map *before, const struct scene_map *after, scene_map_change *visit,
                      void *data);
