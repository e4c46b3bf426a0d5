#include "model/motion.h"

#include <errno.h>
#include <string.h>

static void track_ref(const struct track *track)
{
    scene_key_ref(track->title);
    scene_array_ref(track->times);
    scene_array_ref(track->values);
}

static void track_unref(const struct track *track)
{
    scene_key_unref(track->title);
    scene_array_unref(track->times);
    scene_array_unref(track->values);
}

struct motion *motion_ref(struct motion *motion)
{
    if (motion)
        atomic_fetch_add(&motion->refs, 1);
    return motion;
}

void motion_unref(struct motion *motion)
{
    if (!motion || atomic_fetch_sub(&motion->refs, 1) > 1)
        return;
    for (size_t i = 0; i < motion->track_count; i++)
        track_unref(&motion->tracks[i]);
    for (size_t i = 0; i < motion->joint_count; i++)
        scene_key_unref(motion->joints[i].node);
    scene_array_unref(motion->weights);
    budget_free(motion->tracks);
    budget_free(motion->joints);
    budget_free(motion);
}

static int copy_motion(struct motion *copy, const struct motion *from, struct budget *budget)
{
    if (budget_reserve(budget, &copy->tracks, &copy->track_capacity, from->track_count,
                       sizeof *copy->tracks) < 0 ||
        budget_reserve(budget, &copy->joints, &copy->joint_capacity, from->joint_count,
                       sizeof *copy->joints) < 0)
        return -ENOMEM;
    copy->playback = from->playback;
    memcpy(copy->glides, from->glides, sizeof copy->glides);
    copy->weights = scene_array_ref(from->weights);
    for (size_t i = 0; i < from->track_count; i++) {
        copy->tracks[copy->track_count++] = from->tracks[i];
        track_ref(&from->tracks[i]);
    }
    for (size_t i = 0; i < from->joint_count; i++) {
        copy->joints[copy->joint_count++] = from->joints[i];
        scene_key_ref(from->joints[i].node);
    }
    return 0;
}

struct motion *motion_edit(struct motion **motion, struct budget *budget)
{
    if (*motion && atomic_load(&(*motion)->refs) == 1)
        return *motion;
    struct motion *copy = budget_zalloc(budget, 1, sizeof *copy);
    if (!copy)
        return NULL;
    atomic_init(&copy->refs, 1);
    copy->playback.clip = CLIP_DEFAULT;
    if (*motion && copy_motion(copy, *motion, budget) < 0) {
        motion_unref(copy);
        return NULL;
    }
    motion_unref(*motion);
    *motion = copy;
    return copy;
}

int motion_set_track(struct motion *motion, struct budget *budget, const struct track *track)
{
    for (size_t i = 0; i < motion->track_count; i++) {
        if (motion->tracks[i].clip == track->clip && motion->tracks[i].property == track->property) {
            track_unref(&motion->tracks[i]);
            motion->tracks[i] = motion->tracks[--motion->track_count];
            break;
        }
    }
    if (!track->times)
        return 0;
    if (budget_reserve(budget, &motion->tracks, &motion->track_capacity, motion->track_count + 1,
                       sizeof *track) < 0)
        return -ENOMEM;
    motion->tracks[motion->track_count++] = *track;
    track_ref(track);
    return 0;
}

int motion_set_joint(struct motion *motion, struct budget *budget, size_t index, const struct joint *joint)
{
    if (budget_reserve(budget, &motion->joints, &motion->joint_capacity, index + 1, sizeof *joint) < 0)
        return -ENOMEM;
    while (motion->joint_count <= index)
        motion->joints[motion->joint_count++] = (struct joint){0};
    scene_key_ref(joint->node);
    scene_key_unref(motion->joints[index].node);
    motion->joints[index] = *joint;
    return 0;
}

void motion_set_weights(struct motion *motion, struct scene_array *weights)
{
    scene_array_ref(weights);
    scene_array_unref(motion->weights);
    motion->weights = weights;
}

bool motion_moves(const struct motion *motion)
{
    if (!motion)
        return false;
    bool glides = false;
    for (int i = 0; i < GLIDE_COUNT; i++)
        glides |= motion->glides[i].active;
    return glides || motion->playback.spin != 0 || motion->weights || motion->track_count ||
           motion->joint_count;
}

void scene_motion_copy(struct scene_motion *copy, const struct scene_motion *notes)
{
    copy->any = notes->any;
    for (int i = 0; i < SURVEY_KIND_COUNT; i++) {
        struct discs *discs = atomic_load(&notes->surveys[i]);
        if (discs)
            atomic_fetch_add(&discs->refs, 1);
        atomic_store(&copy->surveys[i], discs);
    }
}

void scene_motion_forget(struct scene_motion *notes)
{
    for (int i = 0; notes->any && i < SURVEY_KIND_COUNT; i++) {
        struct discs *discs = atomic_exchange(&notes->surveys[i], NULL);
        if (discs && atomic_fetch_sub(&discs->refs, 1) == 1)
            budget_free(discs);
    }
}
