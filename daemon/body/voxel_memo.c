#include "body/voxel_memo.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

enum { LEAST_NOTES = 64 };

struct voxel_note {
    struct voxel_memo_key key;
    struct voxel_cube cube;
    bool used;
};

/* The note with that key, or the free one where it belongs. */
static struct voxel_note *find(const struct voxel_memo *memo, const struct voxel_memo_key *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(key->words); i++)
        hash = voxel_mix(hash, key->words[i]);
    for (;; hash++) {
        struct voxel_note *note = &memo->notes[hash & (memo->capacity - 1)];
        if (!note->used || memcmp(&note->key, key, sizeof *key) == 0)
            return note;
    }
}

bool voxel_memo_get(const struct voxel_memo *memo, const struct voxel_memo_key *key, struct voxel_cube *cube)
{
    const struct voxel_note *note = memo->count ? find(memo, key) : NULL;
    if (!note || !note->used)
        return false;
    *cube = voxel_ref(note->cube);
    return true;
}

int voxel_memo_put(struct voxel_memo *memo, const struct voxel_memo_key *key, struct voxel_cube cube,
                   struct budget *budget)
{
    if (2 * memo->count >= memo->capacity) {
        struct voxel_memo larger = {NULL, memo->count, memo->capacity ? 2 * memo->capacity : LEAST_NOTES};
        larger.notes = budget_zalloc(budget, larger.capacity, sizeof *larger.notes);
        if (!larger.notes)
            return -ENOMEM;
        for (size_t i = 0; i < memo->capacity; i++)
            if (memo->notes[i].used)
                *find(&larger, &memo->notes[i].key) = memo->notes[i];
        budget_free(memo->notes);
        *memo = larger;
    }
    *find(memo, key) = (struct voxel_note){*key, voxel_ref(cube), true};
    memo->count++;
    return 0;
}

void voxel_memo_finish(struct voxel_memo *memo)
{
    for (size_t i = 0; i < memo->capacity; i++)
        voxel_unref(memo->notes[i].cube);
    budget_free(memo->notes);
    *memo = (struct voxel_memo){0};
}
