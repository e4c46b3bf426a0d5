#include "server/checkpoint/timing.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "model/draft.h"
#include "protocol/limits.h"

enum { FLAG_ALTERNATE = 1, FLAG_FROM_PERCENT = 2, FLAG_TO_PERCENT = 4, FLAG_SPINNER = 8 };

struct track_record {
    int64_t start, duration;
    double from, to;
    int32_t repeat;
    uint32_t key, ease, flags;
};

static void read_boot(char *boot, size_t size)
{
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (read(fd, boot, size) < 0)
        memset(boot, 0, size);
    close(fd);
}

struct timeline_record timing_describe(const struct timeline *timeline)
{
    struct timeline_record record = {.monotonic = now_ns(),
                                     .realtime = clock_ns(CLOCK_REALTIME),
                                     .wall_lead = timeline->wall_lead,
                                     .wall_held = timeline->wall_held,
                                     .held = timeline->held};
    record.time = timeline_at(timeline, record.monotonic);
    read_boot(record.boot, sizeof record.boot);
    return record;
}

static bool within(int64_t time, int64_t end)
{
    return time >= 0 && time <= end;
}

void timing_restore(const struct buffer *root, struct timeline *timeline)
{
    struct record record;
    struct timeline_record then, now = timing_describe(timeline);
    if (!record_find(root, TAG_TIMELINE, &record) || record_value(&record, &then, sizeof then) < 0 ||
        !within(then.monotonic, TIMELINE_END) || !within(then.realtime, NEVER) ||
        !within(then.time, TIMELINE_END + TIMELINE_END / 2) || !within(then.wall_lead, TIMELINE_END) ||
        !within(then.wall_held, 3 * TIMELINE_END))
        return;
    if (then.held) {
        *timeline = (struct timeline){.held = true, .held_at = then.time, .wall_held = then.wall_held};
        return;
    }
    bool same_boot = memcmp(then.boot, now.boot, sizeof now.boot) == 0 && then.monotonic <= now.monotonic;
    int64_t elapsed = same_boot ? now.monotonic - then.monotonic : now.realtime - then.realtime;
    int64_t time = then.time + (within(elapsed, TIMELINE_END / 2) ? elapsed : 0);
    *timeline = (struct timeline){.offset = time - now.monotonic, .wall_lead = then.wall_lead};
}

void timing_save_layer(struct writer *writer, const struct layer_state *state)
{
    if (state->expires)
        writer_add(writer, TAG_EXPIRES, &state->expires, sizeof state->expires);
    for (uint32_t key = 0; key < TRACKED_COUNT; key++) {
        const struct key_track *track = &state->tracks.of[key];
        if (!(state->tracks.active >> key & 1))
            continue;
        struct track_record record = {
            .start = track->tween.start,
            .duration = track->tween.duration,
            .from = track->from.value,
            .to = track->to.value,
            .repeat = track->tween.repeat,
            .key = key,
            .ease = track->tween.ease,
            .flags = (track->tween.alternate ? FLAG_ALTERNATE : 0) |
                     (track->from.percent ? FLAG_FROM_PERCENT : 0) |
                     (track->to.percent ? FLAG_TO_PERCENT : 0) |
                     (key == TRACKED_ROTATE && state->tracks.spinner ? FLAG_SPINNER : 0)};
        writer_add(writer, TAG_KEY_TRACK, &record, sizeof record);
    }
}

static void load_track(const struct record *record, struct tracks *tracks)
{
    struct track_record read;
    if (record_value(record, &read, sizeof read) < 0 || read.key >= TRACKED_COUNT ||
        !(fabs(read.from) <= LIMIT_NUMBER && fabs(read.to) <= LIMIT_NUMBER))
        return;
    struct key_track track = {
        .from = {read.from, read.flags & FLAG_FROM_PERCENT},
        .to = {read.to, read.flags & FLAG_TO_PERCENT},
        .tween = {read.start, read.duration, read.repeat, (enum ease)read.ease, read.flags & FLAG_ALTERNATE},
    };
    if (!tween_valid(&track.tween))
        return;
    tracks->of[read.key] = track;
    tracks->active |= 1U << read.key;
    tracks->spinner |= read.key == TRACKED_ROTATE && read.flags & FLAG_SPINNER;
}

void timing_load_layer(const struct buffer *records, struct change *change)
{
    struct layer_state *state = &change->state;
    change->ttl_given = false;
    for (struct record record = {0}; record_next(records, &record);) {
        int64_t expires;
        if (record.tag == TAG_KEY_TRACK)
            load_track(&record, &state->tracks);
        else if (record.tag == TAG_EXPIRES && record_value(&record, &expires, sizeof expires) == 0 &&
                 expires > 0)
            state->expires = expires;
    }
}
