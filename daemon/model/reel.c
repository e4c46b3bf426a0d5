#include "model/reel.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "model/look.h"
#include "pixel/bounds.h"

/*
 * A clock whose next face is late keeps the last for so long. After that, no time is better than a wrong one.
 */
#define CLOCK_GRACE_NS (2 * NS_PER_S)

struct reel *reel_ref(struct reel *reel)
{
    if (reel)
        atomic_fetch_add_explicit(&reel->refs, 1, memory_order_relaxed);
    return reel;
}

void reel_unref(struct reel *reel)
{
    if (!reel || atomic_fetch_sub_explicit(&reel->refs, 1, memory_order_acq_rel) != 1)
        return;
    for (int i = 0; i < reel->face_count; i++)
        reel_face_finish(&reel->faces[i]);
    reel->destroy(reel);
}

struct reels *reels_ref(struct reels *reels)
{
    if (reels)
        atomic_fetch_add_explicit(&reels->refs, 1, memory_order_relaxed);
    return reels;
}

void reels_unref(struct reels *reels)
{
    if (!reels || atomic_fetch_sub_explicit(&reels->refs, 1, memory_order_acq_rel) != 1)
        return;
    for (int i = 0; i < reels->count; i++) {
        sheet_unref(reels->levels[i].below);
        reel_unref(reels->levels[i].reel);
    }
    budget_free(reels);
}

int reels_edit(struct reels **reels, struct budget *budget)
{
    struct reels *old = *reels;
    if (old && atomic_load_explicit(&old->refs, memory_order_acquire) == 1)
        return 0;
    struct reels *own = budget_zalloc(budget, 1, sizeof *own);
    if (!own)
        return -ENOMEM;
    atomic_init(&own->refs, 1);
    for (; old && own->count < old->count; own->count++) {
        const struct reel_level *level = &old->levels[own->count];
        own->levels[own->count] = (struct reel_level){sheet_ref(level->below), reel_ref(level->reel)};
    }
    reels_unref(old);
    *reels = own;
    return 0;
}

static void destroy_copy(struct reel *reel)
{
    budget_free(reel);
}

static struct reel *copy_reel(const struct reel *reel, int64_t time, struct budget *budget)
{
    struct reel *copy = budget_alloc(budget, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = (struct reel){1, destroy_copy, reel->kind, reel->epoch, reel->place, reel->reach, reel->scroll};
    for (int i = 0; i < reel->face_count; i++)
        reel_add_face(copy, reel_face_ref(reel->faces[i]));
    if (reel->kind == REEL_CLOCK && reel_has_face(reel, time))
        copy->faces[copy->face_count - 1].until = NEVER;
    return copy;
}

int reels_detach(struct reels **reels, int64_t time, struct budget *budget)
{
    if (*reels && reels_edit(reels, budget) < 0)
        return -ENOMEM;
    for (int i = 0; *reels && i < (*reels)->count; i++) {
        struct reel_level *level = &(*reels)->levels[i];
        struct reel *copy = copy_reel(level->reel, time, budget);
        if (!copy)
            return -ENOMEM;
        reel_unref(level->reel);
        level->reel = copy;
    }
    return 0;
}

struct reel_face reel_face_ref(struct reel_face face)
{
    sheet_ref(face.sheet);
    image_ref(face.picture);
    return face;
}

void reel_face_finish(struct reel_face *face)
{
    sheet_unref(face->sheet);
    image_unref(face->picture);
    *face = (struct reel_face){0};
}

void reel_add_face(struct reel *reel, struct reel_face face)
{
    assert(reel->face_count < REEL_FACES);
    reel->faces[reel->face_count++] = face;
}

void reel_retire_faces(struct reel *reel, int64_t time)
{
    while (reel->face_count > 1 && reel->faces[1].from <= time) {
        reel_face_finish(&reel->faces[0]);
        memmove(reel->faces, reel->faces + 1, (size_t)--reel->face_count * sizeof *reel->faces);
    }
}

void reel_cut_faces(struct reel *reel, int64_t time)
{
    reel_retire_faces(reel, time);
    while (reel->face_count > 1)
        reel_face_finish(&reel->faces[--reel->face_count]);
    reel->faces[0].until = time_min(reel->faces[0].until, time);
}

/* The last that has begun. A committed reel always has one. */
static const struct reel_face *face_at(const struct reel *reel, int64_t time)
{
    int index = reel->face_count - 1;
    while (index > 0 && reel->faces[index].from > time)
        index--;
    return &reel->faces[index];
}

bool reel_has_face(const struct reel *reel, int64_t time)
{
    return time < face_at(reel, time)->until;
}

int64_t reel_travel(const struct reel *reel, int64_t time)
{
    int64_t elapsed = time > reel->epoch ? time - reel->epoch : 0, speed = reel->scroll.speed;
    return (elapsed / NS_PER_S * speed + elapsed % NS_PER_S * speed / NS_PER_S) / 1000;
}

int64_t reel_time_of_travel(const struct reel *reel, int64_t travel)
{
    int64_t speed = reel->scroll.speed, seconds = travel * 1000 / speed, rest = travel * 1000 % speed;
    return reel->epoch + seconds * NS_PER_S + (rest * NS_PER_S + speed - 1) / speed;
}

/* A ticker whose next face is late waits at the end of this one. */
static int ticker_x(const struct reel *reel, const struct reel_face *face, int64_t time)
{
    const struct reel_scroll *scroll = &reel->scroll;
    int64_t gone = reel_travel(reel, time) - face->travel;
    if (scroll->stride == scroll->period)
        gone %= scroll->period;
    int shift = (int)(gone < 0 ? 0 : gone > scroll->stride ? scroll->stride : gone);
    return reel->reach.x0 - (scroll->rightward ? scroll->stride - shift : shift);
}

/* Every row of the clip is composed for each frame, so it has only those with ink. */
static struct look_sheet ticker_look(const struct reel *reel, const struct reel_face *face, int64_t time,
                                     int slot)
{
    struct box reach = reel->reach, ink = sheet_bounds(face->sheet);
    return (struct look_sheet){face->sheet,
                               slot,
                               ticker_x(reel, face, time),
                               reach.y0,
                               {reach.x0, reach.y0 + ink.y0, reach.x1, reach.y0 + ink.y1},
                               true};
}

static struct look_sheet whole(struct sheet *sheet, int slot)
{
    return (struct look_sheet){sheet, slot, .clip = {0, 0, sheet->width, sheet->height}};
}

int reels_look(const struct reels *reels, int64_t time, int first_slot, struct look_sheet *sheets)
{
    int count = 0;
    for (int i = 0; reels && i < reels->count; i++) {
        const struct reel *reel = reels->levels[i].reel;
        const struct reel_face *face = face_at(reel, time);
        int slot = first_slot + 2 * i;
        if (reels->levels[i].below)
            sheets[count++] = whole(reels->levels[i].below, slot);
        if (reel->kind == REEL_TICKER)
            sheets[count++] = ticker_look(reel, face, time, slot + 1);
        else if (reel->kind == REEL_FILM)
            sheets[count++] =
                (struct look_sheet){face->sheet, slot + 1, .clip = reel->reach, .fills_clip = true};
        else if (time - CLOCK_GRACE_NS < face->until)
            sheets[count++] = whole(face->sheet, slot + 1);
    }
    return count;
}

/* Whoever adds a face that is late says so. */
int64_t reel_next_change(const struct reel *reel, int64_t time)
{
    const struct reel_face *face = face_at(reel, time);
    if (time < face->until)
        return reel->kind == REEL_TICKER ? reel_time_of_travel(reel, reel_travel(reel, time) + 1)
                                         : face->until;
    return reel->kind == REEL_CLOCK && time - CLOCK_GRACE_NS < face->until ? face->until + CLOCK_GRACE_NS
                                                                           : NEVER;
}

int64_t reels_next_change(const struct reels *reels, int64_t time)
{
    int64_t next = NEVER;
    for (int i = 0; reels && i < reels->count; i++)
        next = time_min(next, reel_next_change(reels->levels[i].reel, time));
    return next;
}
