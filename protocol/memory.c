#include "protocol/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* To the sanitizer a block is one allocation, so it is told which parts are in use. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 1024,
    LARGEST_BLOCK = 64 * 1024,
    OWN_BLOCK = 8 * 1024,
    FIRST_BUFFER = 256
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char data[];
};

static void *allocator_allocate(const struct allocator *allocator, size_t size)
{
    return allocator->allocate ? allocator->allocate(allocator->context, size) : malloc(size);
}

static void allocator_release(const struct allocator *allocator, void *memory)
{
    if (!allocator->release)
        free(memory);
    else if (memory)
        allocator->release(memory);
}

void arena_init(struct arena *arena, struct allocator allocator)
{
    *arena = (struct arena){.allocator = allocator};
}

void arena_finish(struct arena *arena)
{
    arena_rewind(arena, (struct arena_mark){0});
}

void arena_reset(struct arena *arena)
{
    struct arena_block **link = &arena->blocks;
    while (*link && (*link)->data + (*link)->size != arena->end)
        link = &(*link)->older;
    struct arena_block *kept = *link;
    if (kept)
        *link = kept->older;
    arena_finish(arena);
    arena->size = kept ? kept->size : 0;
    if (kept) {
        kept->older = NULL;
        arena->blocks = kept;
        arena->next = kept->data;
        arena->end = kept->data + kept->size;
        ASAN_POISON_MEMORY_REGION(kept->data, kept->size);
    }
}

static void *alloc_in_new_block(struct arena *arena, size_t size)
{
    size_t block_size = size;
    if (size < OWN_BLOCK) {
        block_size = FIRST_BLOCK;
        while (block_size < size || (block_size < arena->size && block_size < LARGEST_BLOCK))
            block_size *= 2;
    }
    struct arena_block *block = allocator_allocate(&arena->allocator, sizeof(*block) + block_size);
    if (!block)
        return NULL;
    ASAN_POISON_MEMORY_REGION(block->data, block_size);
    block->older = arena->blocks;
    block->size = block_size;
    arena->blocks = block;
    arena->size += block_size;
    if (size < OWN_BLOCK) {
        arena->next = block->data + size;
        arena->end = block->data + block_size;
    }
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    void *memory = arena->next;
    if (memory && padded <= (size_t)(arena->end - arena->next))
        arena->next += padded;
    else
        memory = alloc_in_new_block(arena, padded);
    ASAN_UNPOISON_MEMORY_REGION(memory, memory ? size : 0);
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    if (!copy)
        return NULL;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void arena_rewind(struct arena *arena, struct arena_mark mark)
{
    while (arena->blocks != mark.blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->older;
        arena->size -= block->size;
        ASAN_UNPOISON_MEMORY_REGION(block->data, block->size);
        allocator_release(&arena->allocator, block);
    }
    ASAN_POISON_MEMORY_REGION(mark.next, (size_t)(mark.end - mark.next));
    arena->next = mark.next;
    arena->end = mark.end;
}

void buffer_init(struct buffer *buffer, struct allocator allocator)
{
    *buffer = (struct buffer){.allocator = allocator};
}

void buffer_finish(struct buffer *buffer)
{
    allocator_release(&buffer->allocator, buffer->data);
    buffer_init(buffer, buffer->allocator);
}

static bool buffer_grow(struct buffer *buffer, size_t size)
{
    if (size > SIZE_MAX / 4 || buffer->capacity > SIZE_MAX / 4)
        return false;
    size_t capacity = buffer->capacity ? 2 * buffer->capacity : FIRST_BUFFER;
    if (capacity < buffer->length + size)
        capacity = buffer->length + size;
    char *data = allocator_allocate(&buffer->allocator, capacity);
    if (!data)
        return false;
    if (buffer->data)
        memcpy(data, buffer->data, buffer->length);
    allocator_release(&buffer->allocator, buffer->data);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->failed && (!buffer->data || size > buffer->capacity - buffer->length))
        buffer->failed = !buffer_grow(buffer, size);
    return buffer->failed ? NULL : buffer->data + buffer->length;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    char *room = size ? buffer_reserve(buffer, size) : NULL;
    if (room) {
        memcpy(room, data, size);
        buffer->length += size;
    }
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

int buffer_settle(struct buffer *buffer, size_t start)
{
    if (!buffer->failed)
        return 0;
    buffer->failed = false;
    buffer->length = start;
    return -ENOMEM;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->length -= size;
    if (size && buffer->length)
        memmove(buffer->data, buffer->data + size, buffer->length);
}
