/* Arrays that travel in a memfd beside a binary message. */
#pragma once

#include "protocol/command.h"

/* The bytes in a command's arrays. */
size_t upload_size(const struct command *command);

/* A new memfd with the command's arrays, laid out as binary_encode announces them; or a negative errno. */
int upload_create(const struct command *command);

/*
 * Copies the deferred arrays, if any, from the memfd into the arena, and then validates all arrays as
 * command_validate_arrays does. This takes time, so the daemon calls it on a worker, for every command whose
 * verb is chunked. Leaves `fd` open; it may be -1 if nothing is deferred. Gives 0, or -EINVAL or -ENOMEM with
 * the refusal filled in.
 */
int upload_load(struct command *command, int fd, struct arena *arena, struct refusal *refusal);

static inline bool upload_has_pixels(const struct verb *verb)
{
    return verb->kind == VERB_ASSET || verb->kind == VERB_BITMAP;
}

/* What an `asset` or `bitmap` says of its pixels, with the default format filled in. */
struct upload_pixels {
    int width, height;
    enum rasterd_format format;
    size_t depth;               /* bytes in a pixel */
    struct rasterd_bytes bytes; /* without values while they are in a memfd */
};

struct upload_pixels upload_pixels(const struct command *command);

/* Checks `delays=` and `patches=` of a `bitmap`, if it has any. 0, or -EINVAL with the refusal filled in. */
int upload_check_frames(const struct rasterd_bitmap *bitmap, struct refusal *refusal);

/* These two are for checked frames. The first counts the pixels of them all, or of a still picture. */
size_t upload_pixel_count(const struct command *command);

struct upload_patch {
    int x, y, width, height;
};

struct upload_patch upload_patch(const struct rasterd_bitmap *bitmap, size_t frame);

/*
 * The parts of upload_load, for reading an array piece by piece. The first checks that the deferred arrays
 * lie in a memfd, and the second copies bytes of one. Both give 0, or -EINVAL with the refusal filled in.
 */
int upload_check_memfd(const struct command *command, int fd, struct refusal *refusal);
int upload_read(const struct command *command, const struct deferred *deferred, int fd, size_t start,
                void *bytes, size_t size, struct refusal *refusal);
