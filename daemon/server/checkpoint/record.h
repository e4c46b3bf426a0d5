/* The root, and blobs other than plain numbers, are lists of tagged records. docs/restarts.md has the format.
 */
#pragma once

#include "base/pool.h"
#include "model/layer.h"
#include "protocol/command.h"
#include "server/checkpoint/store.h"

#define TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

/* What a tag means never changes. Something new gets a new tag. */
enum tag {
    TAG_AGE = TAG('a', 'g', 'e', ' '),
    TAG_ARRAY = TAG('a', 'r', 'r', 'y'),
    TAG_ASSET = TAG('a', 's', 's', 't'),
    TAG_BELOW = TAG('b', 'e', 'l', 'o'),
    TAG_BRICK = TAG('b', 'r', 'c', 'k'),
    TAG_COLOR = TAG('c', 'o', 'l', 'r'),
    TAG_COMMAND = TAG('c', 'm', 'n', 'd'),
    TAG_DRAWN = TAG('d', 'r', 'w', 'n'),
    TAG_EXPIRES = TAG('e', 'x', 'p', 'r'),
    TAG_EXTENT = TAG('e', 'x', 't', 'n'),
    TAG_FORK = TAG('f', 'o', 'r', 'k'),
    TAG_GLIDE = TAG('g', 'l', 'i', 'd'),
    TAG_IDLE = TAG('i', 'd', 'l', 'e'),
    TAG_IMAGE = TAG('i', 'm', 'a', 'g'),
    TAG_KEY = TAG('k', 'e', 'y', ' '),
    TAG_KEY_TRACK = TAG('t', 'r', 'c', 'k'),
    TAG_LAYER = TAG('l', 'a', 'y', 'r'),
    TAG_LIFTED = TAG('l', 'i', 'f', 't'),
    TAG_PART = TAG('p', 'a', 'r', 't'),
    TAG_PIXELS = TAG('p', 'i', 'x', 'l'),
    TAG_REEL = TAG('r', 'e', 'e', 'l'),
    TAG_REEL_SETTING = TAG('r', 's', 'e', 't'),
    TAG_SCENE = TAG('s', 'c', 'e', 'n'),
    TAG_SCENE_PIXELS = TAG('s', 'p', 'i', 'x'),
    TAG_SEQ = TAG('s', 'e', 'q', ' '),
    TAG_SIZE = TAG('s', 'i', 'z', 'e'),
    TAG_TILE = TAG('t', 'i', 'l', 'e'),
    TAG_TIMELINE = TAG('t', 'i', 'm', 'e'),
    TAG_TRACED = TAG('t', 'r', 'c', 'd'),
    TAG_UNSAVED = TAG('l', 'o', 's', 't'),
    TAG_VIEW = TAG('v', 'i', 'e', 'w'),
    TAG_VOXELS = TAG('v', 'o', 'x', 'l'),
};

struct glide;
struct voxel_cube;

/*
 * Takes down a scene in place of a store, for a dump. Arrays and an image belong to the next command, and
 * glides and voxels to the last.
 */
struct scribe {
    int (*command)(struct scribe *scribe, const struct command *command);
    void (*array)(struct scribe *scribe, const char *key, const void *values, size_t size);
    void (*image)(struct scribe *scribe, const struct image *image);
    void (*glides)(struct scribe *scribe, const struct glide *glides);
    void (*voxels)(struct scribe *scribe, const struct voxel_cube *root);
};

/* Records being written, by the thread that saves. After an error the rest is ignored, and the end reports
 * it.
 */
struct writer {
    struct store *store;
    uint32_t uid;
    struct buffer bytes, links;
    int error;
    struct scribe *scribe; /* if there is no store */
};

/* Starts a blob that `outer` will link to. */
struct writer writer_within(const struct writer *outer);
void writer_add(struct writer *writer, enum tag tag, const void *value, size_t size);
void writer_add_command(struct writer *writer, const struct command *command);
/* Links to a blob of plain numbers, and sets `stamp` unless that is NULL. */
void writer_add_bytes(struct writer *writer, enum tag tag, const void *bytes, size_t size,
                      struct stamp *stamp);
/* The same for the blob of another writer, which is left empty. */
void writer_add_blob(struct writer *writer, enum tag tag, struct writer *inner, struct stamp *stamp);
/* Links to what was stored under a stamp before. False if it has to be written again. */
bool writer_add_stamped(struct writer *writer, enum tag tag, const struct stamp *stamp);
/* Ends the outermost writer, and the save with it. */
int writer_commit(struct writer *root);

/* Where restored things come from and go. It belongs to the thread that restores. */
struct source {
    struct store *store;
    struct owner *owner;
    struct work *work;
    struct loaded_images *images;
    int64_t *render_time; /* that the owner has left, in nanoseconds */
};

/* Rendering can take any time, which would fail the start for all. Past the owner's, this gives -ETIME. */
int source_render(const struct source *source, int (*render)(void *data, struct work *work), void *data);

struct record {
    uint32_t tag, size;
    const char *value;
};

/* These give 0, -ENOMEM or -EBADMSG. */
int records_check(const struct buffer *records);
int record_value(const struct record *record, void *value, size_t size);
int record_command(const struct record *record, struct arena *arena, struct command **command);
/* Both replace the buffer's contents with the blob that the record links to. */
int record_get_bytes(const struct source *source, const struct record *record, struct buffer *bytes);
int record_get_records(const struct source *source, const struct record *record, struct buffer *records);

/* Steps through checked records, starting from a zeroed one. */
bool record_next(const struct buffer *records, struct record *record);
/* Finds the first with a tag. */
bool record_find(const struct buffer *records, enum tag tag, struct record *record);
