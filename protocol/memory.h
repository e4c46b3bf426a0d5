/* Where the codecs get memory. An arena or buffer belongs to one thread at a time; all zeros is an empty one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zeros means malloc and free. Blocks must be aligned to 8 at least. */
struct allocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *memory);
    void *context;
};

/* Many small allocations that are freed together. Assigning the struct moves it. */
struct arena {
    struct allocator allocator;
    struct arena_block *blocks; /* the newest first */
    char *next, *end;           /* the free part of the block being filled */
    size_t size;                /* bytes taken from the allocator */
};

struct arena_mark {
    struct arena_block *blocks;
    char *next, *end;
};

void arena_init(struct arena *arena, struct allocator allocator);
/* Frees everything, and leaves the arena ready for use. */
void arena_finish(struct arena *arena);
/* Frees everything, but keeps a small block to fill again. */
void arena_reset(struct arena *arena);

/* Not cleared, and aligned to 8. NULL if memory is refused; a size of 0 is fine. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
/* Adds the terminating NUL. */
char *arena_string(struct arena *arena, const char *text, size_t length);

/* Rewinding frees what was allocated since the mark. */
static inline struct arena_mark arena_mark(const struct arena *arena)
{
    return (struct arena_mark){arena->blocks, arena->next, arena->end};
}

void arena_rewind(struct arena *arena, struct arena_mark mark);

/* Growing bytes, with no terminating NUL. Once an append has failed, later ones do nothing. */
struct buffer {
    struct allocator allocator;
    char *data;
    size_t length, capacity;
    bool failed;
};

void buffer_init(struct buffer *buffer, struct allocator allocator);
/* Frees the bytes, and leaves the buffer ready for use. */
void buffer_finish(struct buffer *buffer);

/* Room for `size` more bytes, which the caller adds to `length` once it has filled them; or NULL. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);

/* Ends appends that began at `start`. If one failed, undoes them all, clears `failed` and gives -ENOMEM. */
int buffer_settle(struct buffer *buffer, size_t start);

/* Removes bytes from the front. */
void buffer_consume(struct buffer *buffer, size_t size);
