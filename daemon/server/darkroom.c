#include "server/darkroom.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ray/refinement.h"
#include "server/server.h"

/* Each picture is composed and may be saved, and later passes change ever less. */
#define LEAST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (2 * NS_PER_S)
#define PAUSE_PART 8
/* With fewer passes than the rasterizer has samples, edges look worse than before. Yet progress must show. */
#define ROUGH_NS NS_PER_S
/* A job ends within milliseconds. This only keeps a lock that the evicting thread holds from being fatal. */
#define EVICTION_SECONDS 1

static void drop_tracing(struct darkroom *room, struct work *work)
{
    refinement_destroy(room->refinement);
    room->refinement = NULL;
    room->flat.work = work;
    scene_flat_finish(&room->flat);
    room->flat = (struct scene_flat){0};
    scene_unref(room->scene);
    room->scene = NULL;
    sheet_unref(room->previous);
    room->previous = NULL;
}

static void drop_all(struct darkroom *room, struct work *work)
{
    drop_tracing(room, work);
    sheet_unref(room->picture);
    room->picture = NULL;
}

static int prepare(struct darkroom *room, struct work *work)
{
    room->begun = room->last_picture = now_ns();
    int error = scene_flatten_whole(&room->flat, room->scene, room->size.width, room->size.height,
                                    room->moment, work);
    if (error)
        return error;
    room->moment = room->flat.moment;
    return refinement_create(&room->flat.view, room->server->settings.isa, &room->owner->budget, work,
                             &room->refinement);
}

static bool picture_is_due(const struct darkroom *room)
{
    int64_t now = now_ns(), age = now - room->begun;
    if (room->done <= room->shown || (room->done < room->flat.view.samples && age < ROUGH_NS))
        return false;
    return now - room->last_picture >= time_min(time_max(age / PAUSE_PART, LEAST_PAUSE_NS), LONGEST_PAUSE_NS);
}

static int trace(struct darkroom *room, struct work *work)
{
    int error = room->refinement ? 0 : prepare(room, work);
    while (!error && room->done < room->passes && !picture_is_due(room)) {
        if (room->pausing)
            return 0;
        error = refinement_pass(room->refinement, work);
        room->done++;
    }
    if (error || (error = refinement_picture(room->refinement, work, &room->picture)))
        return error;
    room->shown = room->done;
    room->last_picture = now_ns();
    return sheet_share_equal(room->picture, room->previous, work);
}

static int develop(struct job *job, struct work *work)
{
    struct darkroom *room = container_of(job, struct darkroom, job);
    struct darkrooms *all = &room->server->refiner.darkrooms;
    pthread_mutex_lock(&all->lock);
    room->running = true;
    pthread_mutex_unlock(&all->lock);

    int error = room->evicted || room->dismissed ? -ECANCELED : trace(room, work);
    if (error)
        drop_all(room, work);
    else if (room->shown == room->passes)
        drop_tracing(room, work);

    pthread_mutex_lock(&all->lock);
    room->running = false;
    pthread_cond_broadcast(&all->vacated);
    pthread_mutex_unlock(&all->lock);
    return error;
}

/* Gives whether any is still running. */
static bool evict_rooms(struct darkrooms *all, const struct budget *full)
{
    bool running = false;
    struct darkroom *room;
    list_each (room, &all->rooms, link) {
        if (full->parent && full != &room->owner->quota)
            continue;
        room->evicted = true;
        running |= room->running;
        if (room->running)
            job_cancel(&room->job);
        else
            drop_all(room, NULL);
    }
    return running;
}

/* On any thread. Refinements don't evict each other, and an urgent job may be running inside of one. */
static bool evict(struct shelf *shelf, const struct budget *full, bool ahead)
{
    struct server *server = container_of(shelf, struct server, shelf);
    struct darkrooms *all = &server->refiner.darkrooms;
    const struct job *asker = pool_job_here(server->pool);
    if (asker && (ahead || !asker->account || asker->class == JOB_IDLE))
        return false;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += EVICTION_SECONDS;
    pthread_mutex_lock(&all->lock);
    bool running = evict_rooms(all, full);
    while (running && !ahead && pthread_cond_timedwait(&all->vacated, &all->lock, &end) == 0)
        running = evict_rooms(all, full);
    pthread_mutex_unlock(&all->lock);
    return running;
}

void darkrooms_init(struct server *server, void (*developed)(struct server *, struct owner *, int error))
{
    struct darkrooms *all = &server->refiner.darkrooms;
    *all = (struct darkrooms){.lock = PTHREAD_MUTEX_INITIALIZER, .developed = developed};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&all->vacated, &attributes);
    pthread_condattr_destroy(&attributes);
    list_init(&all->rooms);
    server->shelf.evict = evict;
}

void darkrooms_finish(struct server *server)
{
    server->shelf.evict = NULL;
    pthread_cond_destroy(&server->refiner.darkrooms.vacated);
    pthread_mutex_destroy(&server->refiner.darkrooms.lock);
}

struct darkroom *darkroom_of(const struct server *server, const struct owner *owner)
{
    struct darkroom *room;
    list_each (room, &server->refiner.darkrooms.rooms, link)
        if (room->owner == owner)
            return room;
    return NULL;
}

struct darkroom *darkroom_open(struct server *server, const struct layer *layer, struct scene_moment moment,
                               int shown)
{
    struct darkroom *room = malloc(sizeof *room);
    if (!room)
        return NULL;
    struct box place = layer_place(layer);
    *room = (struct darkroom){.server = server,
                              .owner = layer->owner,
                              .size = {box_width(place), box_height(place)},
                              .passes = scene_passes(scene_settings(layer->now.scene)),
                              .scene = scene_ref(layer->now.scene),
                              .moment = moment,
                              .shown = shown,
                              .previous = sheet_ref(layer->now.scene_pixels)};
    memcpy(room->path, layer->path, strlen(layer->path) + 1);
    struct darkrooms *all = &server->refiner.darkrooms;
    pthread_mutex_lock(&all->lock);
    list_insert_before(&all->rooms, &room->link);
    pthread_mutex_unlock(&all->lock);
    return room;
}

static void on_done(struct job *job, int error)
{
    struct darkroom *room = container_of(job, struct darkroom, job);
    room->submitted = false;
    room->server->refiner.darkrooms.developed(room->server, room->owner, error);
}

void darkroom_develop(struct darkroom *room)
{
    if (room->submitted)
        return;
    room->submitted = true;
    room->job = (struct job){develop, on_done, &room->owner->account, .class = JOB_IDLE};
    pool_submit(room->server->pool, &room->job);
}

struct print darkroom_take(struct darkroom *room)
{
    pthread_mutex_t *lock = &room->server->refiner.darkrooms.lock;
    pthread_mutex_lock(lock);
    struct print print = {room->picture, room->moment, room->shown};
    room->picture = NULL;
    if (print.picture && room->scene) {
        sheet_unref(room->previous);
        room->previous = sheet_ref(print.picture);
    }
    pthread_mutex_unlock(lock);
    return print;
}

bool darkroom_close(struct darkroom *room)
{
    pthread_mutex_t *lock = &room->server->refiner.darkrooms.lock;
    room->dismissed = true;
    pthread_mutex_lock(lock);
    bool empty = !room->submitted && !room->scene && !room->picture;
    if (empty)
        list_remove(&room->link);
    pthread_mutex_unlock(lock);
    if (empty) {
        free(room);
        return true;
    }
    darkroom_develop(room);
    job_cancel(&room->job);
    return false;
}
