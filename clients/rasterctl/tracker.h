/*
 * Follows the commands of a session, to know what the next drawing will meet: the selected layer, the pushed
 * transforms, and changes to the sizes of layers that the daemon may not have applied yet.
 */
#pragma once

#include "protocol/command.h"
#include "protocol/limits.h"

/* A transform as it resolves in layers of 0x0, 1x0 and 0x1. That tells the rest, since it is linear in both.
 */
struct pushed {
    double base[6], wide[6], tall[6];
};

/* What `abort` puts back. */
struct context {
    char selected[LIMIT_NAME_BYTES + 1]; /* empty for `main` */
    size_t depth;
    struct pushed pushes[LIMIT_PUSH_DEPTH];
};

/* All zeros is a new one. */
struct tracker {
    struct context now, at_begin;
    struct buffer changes;
    size_t changes_at_begin;
    bool aborted;
};

/* The layers on the way to one, from the top. A length that is not given is 100%. */
struct lineage {
    char path[2 * (LIMIT_NAME_BYTES + 1)];
    struct {
        struct rasterd_length w, h;
    } sizes[LIMIT_LAYER_DEPTH];
    double screen_width, screen_height; /* 0 if not known */
    double made_width, made_height;     /* of the screen that the top one was made for, or 0 */
};

void tracker_finish(struct tracker *tracker);

/* `transaction_depth` is that before the command. False if memory is refused. */
bool tracker_note(struct tracker *tracker, const struct command *command, uint64_t transaction_depth);
/* For when the daemon has applied everything so far. */
void tracker_settle(struct tracker *tracker);

/* Starts the lineage of the layer that a drawing goes to, with no sizes known. */
void tracker_locate(const struct tracker *tracker, const struct rasterd_target *target,
                    struct lineage *lineage);
/* Adds the session's own changes to what the daemon has told. */
void tracker_amend(const struct tracker *tracker, struct lineage *lineage);
/* Gives the pushed transforms and then `own` as one matrix, for a layer of this size. */
void tracker_transform(const struct tracker *tracker, const struct rasterd_transform *own, double width,
                       double height, double matrix[6]);

/* Where a layer's path comes in the lineage, or -1. */
int lineage_level(const struct lineage *lineage, const char *path);
/* The last layer's size, which is 0 either way if it depends on an unknown screen. */
void lineage_size(const struct lineage *lineage, double *width, double *height);
