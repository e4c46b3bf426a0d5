#include "draw/stash.h"

#define SMALLEST_BLOCK 2048
#define LARGEST_BLOCK 65536

struct stash_block {
    struct stash_block *older;
    _Alignas(STASH_ALIGNMENT) char memory[];
};

void *stash_grow(struct stash *stash, struct budget *budget, size_t size)
{
    size_t usual = stash->total < LARGEST_BLOCK ? SMALLEST_BLOCK + stash->total : LARGEST_BLOCK;
    /* A large thing gets a block to itself, so that little of any block is wasted. */
    size_t room = size > usual / 2 ? 0 : usual - size;
    struct stash_block *block = budget_alloc(budget, sizeof *block + size + room);
    if (!block)
        return NULL;
    block->older = stash->blocks;
    stash->blocks = block;
    stash->total += size + room;
    if (room) {
        stash->next = block->memory + size;
        stash->room = room;
    }
    return block->memory;
}

void stash_rewind(struct stash *stash, struct stash mark)
{
    for (struct stash_block *block; (block = stash->blocks) != mark.blocks;) {
        stash->blocks = block->older;
        budget_free(block);
    }
    *stash = mark;
}
