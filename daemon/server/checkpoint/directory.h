/* The state directory, and its two kinds of small file. One thread at a time may use it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/memory.h"

#define PACK_PREFIX "pack-"

/* Far more than years of counting reach, and far from overflowing. */
#define MAX_COUNTER (INT64_C(1) << 62)

struct directory {
    int fd, status_fd; /* -1 while it is closed */
};

enum status_flag {
    STATUS_EXPECTED = 1 << 0, /* a client has drawn, so a missing root is a loss */
    STATUS_STALE = 1 << 1,    /* whatever is stored, it is not what clients last drew */
};

/* Rewritten in place, which works on a full disk too. */
struct status {
    int64_t seq;       /* no event has had a higher number */
    uint32_t attempts; /* restores that began and never ended */
    uint32_t flags;
};

/* Makes it if need be, locks it and makes it private. -EWOULDBLOCK means that another daemon has it. */
int directory_open(struct directory *directory, const char *path);
void directory_close(struct directory *directory);
/* False if it is closed, or was deleted. */
bool directory_exists(const struct directory *directory);
/* Whether its files take RAM, which then counts as the daemon's. */
bool directory_is_memory(const struct directory *directory);

/* For a directory that could not be opened. */
bool directory_has_root(const char *path);

/* Both give an fd or a negative errno. Only regular files of our own user are opened. */
int directory_open_file(const struct directory *directory, const char *name, int access);
int directory_create_file(const struct directory *directory, const char *name);

/* All the bytes, or a negative errno. */
int file_read(int fd, void *bytes, size_t size, uint64_t offset);
int file_write(int fd, const void *bytes, size_t size, uint64_t offset);

/* Zeros if it is missing or damaged. */
struct status directory_read_status(const struct directory *directory);
int directory_write_status(const struct directory *directory, struct status status);

/* Fills an empty buffer. -ENOENT if there is no root, -EPROTO if a later release wrote it, -ENOMEM or
 * -EBADMSG. */
int directory_read_root(const struct directory *directory, struct buffer *root);
int directory_write_root(const struct directory *directory, const struct buffer *root);
void directory_remove_root(const struct directory *directory);
