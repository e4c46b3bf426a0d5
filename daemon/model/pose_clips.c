/* Which keyframes play. */
#include "model/pose_nodes.h"

#include <math.h>

#include "protocol/limits.h"

/* Of the nodes for which one node chooses. */
struct clips {
    float durations[LIMIT_CLIPS]; /* only those that a track is in are set */
    int first;
    bool compete; /* two of them move the same thing */
};

/* Steps through the nodes that have this one as their chooser. */
static struct posed *next_chosen(const struct posed *chooser, struct posed *node)
{
    for (node++; node < chooser->end; node = node->end)
        if (node->chooser == chooser)
            return node;
    return NULL;
}

static void list_clips(struct clips *clips, const struct motion *motion)
{
    unsigned moved = 0;
    for (size_t i = 0; i < motion->track_count; i++) {
        const struct track *track = &motion->tracks[i];
        clips->durations[track->clip] = 0;
        clips->first = min_int(clips->first, track->clip);
        clips->compete = clips->compete || moved & 1U << track->property;
        moved |= 1U << track->property;
    }
}

static void choose_tracks(struct clips *clips, struct posed *node, int clip)
{
    for (size_t i = 0; i < node->motion->track_count; i++) {
        const struct track *track = &node->motion->tracks[i], **chosen = &node->tracks[track->property];
        if (clip != CLIP_ALL && clip != track->clip)
            continue;
        clips->durations[track->clip] = fmaxf(clips->durations[track->clip], (float)track_end(track));
        if (!*chosen || track->clip < (*chosen)->clip)
            *chosen = track;
    }
}

static int choose_under(struct posed *chooser, struct clips *clips, struct work *work)
{
    int error = 0;
    size_t steps = 0;
    clips->first = LIMIT_CLIPS;
    clips->compete = false;
    for (struct posed *node = chooser; node && !error; node = next_chosen(chooser, node)) {
        list_clips(clips, node->motion);
        error = pose_yield(work, steps++);
    }
    int clip = chooser->motion->playback.clip;
    if (clip == CLIP_DEFAULT)
        clip = clips->compete ? clips->first : CLIP_ALL;
    for (struct posed *node = chooser; node && !error; node = next_chosen(chooser, node)) {
        choose_tracks(clips, node, clip);
        error = pose_yield(work, steps++);
    }
    for (struct posed *node = chooser; node && !error; node = next_chosen(chooser, node))
        for (int i = 0; i < TRACK_PROPERTY_COUNT; i++)
            node->durations[i] = node->tracks[i] ? clips->durations[node->tracks[i]->clip] : 0;
    return error;
}

int pose_choose_clips(struct pose *pose, struct work *work)
{
    struct clips clips = {0};
    int error = 0;
    for (size_t i = 0; i < pose->count && !error; i++) {
        struct posed *node = &pose->nodes[i];
        error = node->chooser == node ? choose_under(node, &clips, work) : 0;
        if (!error)
            error = pose_yield(work, i);
    }
    return error;
}
