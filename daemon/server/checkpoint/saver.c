#include "server/checkpoint/saver.h"

#include <signal.h>

/* The old state is worth nothing once it can't be replaced, and its space may be all that is missing. */
static int save(struct saver *saver, enum detail detail)
{
    int error = snapshot_save(saver->snapshot, saver->store, detail);
    if (!error || (detail == DETAIL_ALL && saver->usual != DETAIL_ALL))
        return error;
    store_wipe(saver->store);
    return snapshot_save(saver->snapshot, saver->store, detail);
}

static void *run(void *data)
{
    struct saver *saver = data;
    /* Past a limit on the size of files, a write is to fail and not to end the daemon. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    saver->error = 0;
    for (saver->saved = saver->most; saver->saved < DETAIL_NONE; saver->saved++) {
        int error = save(saver, saver->saved);
        if (!error)
            break;
        saver->error = error;
    }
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
