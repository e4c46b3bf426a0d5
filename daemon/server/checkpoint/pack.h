/* A file of one user's blobs, which is only ever appended to. It belongs to its store. */
#pragma once

#include "base/list.h"
#include "base/stamp.h"
#include "server/checkpoint/directory.h"

#define BLOB_MAX_BYTES (16 << 20)

struct pack {
    struct list link;
    uint64_t number;
    uint32_t uid;
    bool filling;        /* the next blob of its user goes here */
    uint64_t size, live; /* bytes in the file, and those of them that the last root needs */
    bool needed;         /* by the root on disk, perhaps */
    struct list blobs;
};

/* Where a blob lies in its pack, header included. */
struct extent {
    uint64_t offset;
    uint32_t size;
};

struct stamp blob_name(uint32_t uid, const void *bytes, size_t size);

/* Calls `found` for each pack, oldest first, until that gives an error. */
int packs_list(const struct directory *directory, int (*found)(void *data, uint64_t number), void *data);

/* These two give an fd. A pack is refused with -ENOSPC where it would take a file system's last space. */
int pack_create(const struct directory *directory, uint64_t number);
int pack_open(const struct directory *directory, uint64_t number, int access);
void pack_remove(const struct directory *directory, uint64_t number);
/* 0 if it is gone. */
uint64_t pack_size(const struct directory *directory, uint64_t number);

/* Finds the first blob at or after `from`, passing over damage. Its contents are not checked. */
bool pack_find(int fd, uint64_t from, uint64_t end, struct stamp *name, struct extent *extent);

/* `scratch` is any buffer. The first sets the extent's size, and the second replaces the contents of `bytes`.
 */
int pack_write(int fd, struct extent *extent, struct stamp name, const void *bytes, size_t size,
               struct buffer *scratch);
int pack_read(int fd, struct extent extent, struct stamp name, struct buffer *bytes, struct buffer *scratch);
