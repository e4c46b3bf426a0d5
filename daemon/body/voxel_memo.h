/* Cubes that one thread has made already, so that it shares them and doesn't make them again. */
#pragma once

#include "body/voxel_tree.h"

struct voxel_memo_key {
    uint64_t words[4];
};

/* Zeroed, it is empty. */
struct voxel_memo {
    struct voxel_note *notes;
    size_t count, capacity;
};

/* Gives the caller a reference, if the key is known. */
bool voxel_memo_get(const struct voxel_memo *memo, const struct voxel_memo_key *key, struct voxel_cube *cube);
/* For a key that is not known. It takes a reference of its own. 0 or -ENOMEM. */
int voxel_memo_put(struct voxel_memo *memo, const struct voxel_memo_key *key, struct voxel_cube cube,
                   struct budget *budget);
/* Leaves it empty. */
void voxel_memo_finish(struct voxel_memo *memo);
