#include "server/checkpoint/saver.h"

#include <errno.h>
#include <signal.h>

static struct cut last_cut(const struct saver *saver, uid_t uid)
{
    const struct cut *cuts = (const void *)saver->cuts.data;
    for (size_t i = 0; i < saver->cuts.length / sizeof *cuts; i++)
        if (cuts[i].uid == uid)
            return cuts[i];
    return (struct cut){uid, DETAIL_ALL};
}

/*
 * Changes something, so that the next try may succeed. Room is taken from those with a lesser claim, and then
 * from the user's own old state, which is worth nothing once it can't be replaced. Only then is less saved.
 */
static void give_way(struct saver *saver, struct holding *blamed, int error)
{
    if ((error == -ENOSPC || error == -EDQUOT) && store_evict_unused(saver->store, blamed->uid))
        return;
    bool fitted_before = blamed->detail >= last_cut(saver, blamed->uid).detail;
    if (fitted_before && store_evict(saver->store, blamed->uid))
        return;
    blamed->detail++;
    blamed->error = error;
}

/* A cut that there is no memory to note is only found out again. */
static void note_cuts(struct saver *saver)
{
    buffer_finish(&saver->cuts);
    saver->worst = (struct cut){.detail = DETAIL_ALL};
    for (size_t i = 0; i < saver->snapshot->count; i++) {
        const struct holding *holding = &saver->snapshot->holdings[i];
        struct cut cut = {holding->uid, holding->detail, holding->error};
        if (cut.detail != DETAIL_ALL)
            buffer_append(&saver->cuts, &cut, sizeof cut);
        if (cut.detail > saver->worst.detail)
            saver->worst = cut;
    }
}

void saver_save(struct saver *saver)
{
    struct snapshot *snapshot = saver->snapshot;
    for (size_t i = 0; i < snapshot->count && !saver->hopeful; i++) {
        struct cut cut = last_cut(saver, snapshot->holdings[i].uid);
        snapshot->holdings[i].detail = cut.detail;
        snapshot->holdings[i].error = cut.error;
    }
    struct holding *blamed;
    while ((saver->error = snapshot_save(snapshot, saver->store, &blamed)) && blamed)
        give_way(saver, blamed, saver->error);
    if (saver->error)
        store_wipe(saver->store);
    note_cuts(saver);
}

void saver_finish(struct saver *saver)
{
    buffer_finish(&saver->cuts);
}

static void *run(void *data)
{
    struct saver *saver = data;
    /* Past a limit on the size of files, a write is to fail and not to end the daemon. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    saver_save(saver);
    snapshot_destroy(saver->snapshot);
    loop_post(saver->loop, &saver->call);
    return NULL;
}

static void finish(struct call *call)
{
    struct saver *saver = container_of(call, struct saver, call);
    pthread_join(saver->thread, NULL);
    saver->done(saver);
}

int saver_start(struct saver *saver)
{
    saver->call.run = finish;
    int error = pthread_create(&saver->thread, NULL, run, saver);
    if (error)
        snapshot_destroy(saver->snapshot);
    return -error;
}
