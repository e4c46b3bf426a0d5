#include "clients/rasterctl/tracker.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "protocol/transform.h"

enum change_kind { CHANGE_SIZE, CHANGE_CLEAR, CHANGE_REMOVE, CHANGE_RESET };

/* In the buffer, the layer's path and a NUL follow it. */
struct change {
    enum change_kind kind;
    struct rasterd_length w, h;
};

void tracker_finish(struct tracker *tracker)
{
    buffer_finish(&tracker->changes);
}

void tracker_settle(struct tracker *tracker)
{
    tracker->changes.length = 0;
}

void tracker_locate(const struct tracker *tracker, const struct rasterd_target *target,
                    struct lineage *lineage)
{
    const char *selected = *tracker->now.selected ? tracker->now.selected : "main";
    *lineage = (struct lineage){0};
    snprintf(lineage->path, sizeof(lineage->path), "%s%s%s", target->layer ? target->layer : selected,
             target->id ? "/" : "", target->id ? target->id : "");
}

static void record(struct tracker *tracker, struct change change, const char *path)
{
    buffer_append(&tracker->changes, &change, sizeof(change));
    buffer_append(&tracker->changes, path, strlen(path) + 1);
}

static void note_layer(struct tracker *tracker, const char *path, const struct rasterd_layer_keys *keys)
{
    memcpy(tracker->now.selected, path, strlen(path) + 1);
    if (keys->w.unit || keys->h.unit)
        record(tracker, (struct change){CHANGE_SIZE, keys->w, keys->h}, path);
}

static void note_clear(struct tracker *tracker, const struct rasterd_target *target)
{
    struct lineage lineage;
    tracker_locate(tracker, target, &lineage);
    record(tracker, (struct change){CHANGE_CLEAR}, lineage.path);
}

static void note_push(struct context *context, const struct rasterd_transform *transform)
{
    if (context->depth == LIMIT_PUSH_DEPTH)
        return;
    struct pushed *pushed = &context->pushes[context->depth++];
    transform_resolve(transform, 0, 0, pushed->base);
    transform_resolve(transform, 1, 0, pushed->wide);
    transform_resolve(transform, 0, 1, pushed->tall);
}

static void note_transaction(struct tracker *tracker, enum verb_kind kind, uint64_t depth)
{
    tracker->aborted = depth && (tracker->aborted || kind == VERB_ABORT);
    if (kind == VERB_BEGIN && depth == 0) {
        tracker->at_begin = tracker->now;
        tracker->changes_at_begin = tracker->changes.length;
    } else if (kind != VERB_BEGIN && depth == 1 && tracker->aborted) {
        tracker->now = tracker->at_begin;
        tracker->changes.length = tracker->changes_at_begin;
    }
}

bool tracker_note(struct tracker *tracker, const struct command *command, uint64_t transaction_depth)
{
    switch (command->verb->kind) {
    case VERB_BEGIN:
    case VERB_COMMIT:
    case VERB_ABORT:
        note_transaction(tracker, command->verb->kind, transaction_depth);
        break;
    case VERB_LAYER:
        note_layer(tracker, command->layer.name, command_layer_keys(command));
        break;
    case VERB_SCENE:
        note_layer(tracker, command->scene.name, command_layer_keys(command));
        break;
    case VERB_CLEAR:
        note_clear(tracker, command_target(command));
        break;
    case VERB_REMOVE:
        if (command->remove.kind <= RASTERD_KIND_LAYER && !command->remove.user)
            record(tracker, (struct change){CHANGE_REMOVE}, command->remove.name);
        break;
    case VERB_RESET:
        if (!command->reset.user)
            record(tracker, (struct change){CHANGE_RESET}, "");
        break;
    case VERB_PUSH:
        note_push(&tracker->now, &command_style(command)->transform);
        break;
    case VERB_POP:
        tracker->now.depth -= tracker->now.depth > 0;
        break;
    default:
        break;
    }
    return !tracker->changes.failed;
}

int lineage_level(const struct lineage *lineage, const char *path)
{
    size_t length = strlen(path);
    if (strncmp(lineage->path, path, length) != 0 || (lineage->path[length] && lineage->path[length] != '/'))
        return -1;
    int level = 0;
    for (; *path; path++)
        level += *path == '/';
    return level < LIMIT_LAYER_DEPTH ? level : -1;
}

static void apply(struct lineage *lineage, const struct change *change, int level)
{
    if (change->kind == CHANGE_SIZE) {
        if (change->w.unit)
            lineage->sizes[level].w = change->w;
        if (change->h.unit)
            lineage->sizes[level].h = change->h;
        return;
    }
    if (level == 0)
        lineage->made_width = lineage->made_height = 0;
    for (level += change->kind == CHANGE_CLEAR; level < LIMIT_LAYER_DEPTH; level++)
        memset(&lineage->sizes[level], 0, sizeof(lineage->sizes[level]));
}

/* The daemon may have applied some of them already, which makes no difference to the outcome. */
void tracker_amend(const struct tracker *tracker, struct lineage *lineage)
{
    for (size_t at = 0; at < tracker->changes.length;) {
        struct change change;
        memcpy(&change, tracker->changes.data + at, sizeof(change));
        const char *path = tracker->changes.data + at + sizeof(change);
        at += sizeof(change) + strlen(path) + 1;
        int level = change.kind == CHANGE_RESET ? 0 : lineage_level(lineage, path);
        if (level >= 0)
            apply(lineage, &change, level);
    }
}

static double side_within(struct rasterd_length length, double parent)
{
    return length.unit ? fmin(round(length_resolve(length, parent)), LIMIT_IMAGE_SIDE) : parent;
}

void lineage_size(const struct lineage *lineage, double *width, double *height)
{
    *width = lineage->made_width ? lineage->made_width : lineage->screen_width;
    *height = lineage->made_height ? lineage->made_height : lineage->screen_height;
    for (int level = 0; level < LIMIT_LAYER_DEPTH; level++) {
        *width = side_within(lineage->sizes[level].w, *width);
        *height = side_within(lineage->sizes[level].h, *height);
    }
    if (!*width || !*height)
        *width = *height = 0;
}

void tracker_transform(const struct tracker *tracker, const struct rasterd_transform *own, double width,
                       double height, double matrix[6])
{
    transform_resolve(own, width, height, matrix);
    for (size_t level = tracker->now.depth; level--;) {
        const struct pushed *pushed = &tracker->now.pushes[level];
        const double *m = pushed->base;
        for (int i = 0; i < 6; i += 2) {
            double x = matrix[i], y = matrix[i + 1];
            matrix[i] = m[0] * x + m[2] * y;
            matrix[i + 1] = m[1] * x + m[3] * y;
        }
        for (int i = 4; i < 6; i++)
            matrix[i] += m[i] + (pushed->wide[i] - m[i]) * width + (pushed->tall[i] - m[i]) * height;
    }
}
