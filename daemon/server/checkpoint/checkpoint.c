#include "server/checkpoint/checkpoint.h"

#include <errno.h>
#include <string.h>

#include "protocol/limits.h"
#include "server/checkpoint/notice.h"
#include "server/checkpoint/record.h"
#include "server/checkpoint/restore.h"
#include "server/checkpoint/timing.h"
#include "server/server.h"

#define SAVE_INTERVAL_NS (500 * NS_PER_MS)
#define LONGEST_PAUSE_NS (60 * NS_PER_S)

#define SAVING_SUBJECT "state directory"
#define RESTORING_SUBJECT "restart"
#define REDRAW_ADVICE "Have the programs that use the screen draw again, for example by restarting them."

enum {
    FULL_ATTEMPTS = 3,    /* so many restores may fail before scenes come back only as pictures, */
    PICTURE_ATTEMPTS = 2, /* and so many more before nothing does */
    SEQ_RESERVE = 1 << 16,
    MEMORY_PER_BLOB = 2048, /* of what users may hold; a blob's place in the index takes a tenth of that */
};

static void report_unsaved(struct server *server, int error)
{
    const char *path = server->settings.state_dir;
    if (error == -EWOULDBLOCK)
        problem_set(&server->problems, SAVING_SUBJECT, PROBLEM_WARNING,
                    "Give each daemon a --state-dir of its own.",
                    "another rasterd is using %s, so this one's picture will not survive a restart", path);
    else
        problem_set(&server->problems, SAVING_SUBJECT, PROBLEM_WARNING,
                    "Make room there and let rasterd write to it, or choose another --state-dir.",
                    "cannot save to %s (%s), so the picture will not survive a restart", path,
                    strerror(-error));
}

static void report_cut(struct server *server, struct cut cut)
{
    problem_set(&server->problems, SAVING_SUBJECT, PROBLEM_WARNING,
                "Make room there, have that user keep less, or choose another --state-dir.",
                "cannot save to %s (%s) all that user %u has, so %s will survive a restart",
                server->settings.state_dir, strerror(-cut.error), cut.uid,
                cut.detail == DETAIL_NONE ? "none of it" : "only pictures, and no 3D scenes or assets,");
}

/* Files in RAM count against our cgroup, whose limit the kernel enforces by killing us. */
static struct store_limits limits_of(const struct server *server)
{
    size_t for_users = server->tree.budget.limit;
    uint64_t share = (uint64_t)for_users / LIMIT_TOTAL_MEMORY_PERCENT * LIMIT_STATE_MEMORY_PERCENT;
    return (struct store_limits){directory_is_memory(&server->checkpoint.directory) ? share : UINT64_MAX,
                                 for_users / MEMORY_PER_BLOB};
}

static void close_store(struct checkpoint *checkpoint)
{
    store_destroy(checkpoint->store);
    checkpoint->store = NULL;
    directory_close(&checkpoint->directory);
}

static int open_store(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    close_store(checkpoint);
    checkpoint->status_written = (struct status){.seq = -1};
    int error = directory_open(&checkpoint->directory, server->settings.state_dir);
    if (!error && (error = store_create(&checkpoint->directory, limits_of(server), &checkpoint->store)))
        close_store(checkpoint);
    /* To take the directory over later would be to replace that daemon's state while it restarts. */
    if (error == -EWOULDBLOCK)
        checkpoint->enabled = false;
    return error;
}

/* This is the loop's only write, so it is made only for a change. */
static void write_status(struct checkpoint *checkpoint)
{
    if (checkpoint->store &&
        memcmp(&checkpoint->status, &checkpoint->status_written, sizeof checkpoint->status) != 0 &&
        directory_write_status(&checkpoint->directory, checkpoint->status) == 0)
        checkpoint->status_written = checkpoint->status;
}

static struct screen_state screen_now(struct server *server)
{
    const struct outputs *outputs = compositor_outputs(server->compositor);
    return (struct screen_state){
        .size = {server->tree.width, server->tree.height},
        .power = !server->idle.switched_off,
        .brightness = outputs_chosen_brightness(outputs),
        .drawn = server->checkpoint.screen.drawn,
        .idle = idle_remember(server),
    };
}

static bool save_due(struct server *server)
{
    const struct checkpoint *checkpoint = &server->checkpoint;
    struct screen_state now = screen_now(server), saved = checkpoint->screen;
    return checkpoint->owed || checkpoint->commits != server->tree.commits || now.power != saved.power ||
           now.brightness != saved.brightness || now.size.width != saved.size.width ||
           now.size.height != saved.size.height;
}

void checkpoint_look(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    if (!checkpoint->enabled || checkpoint->saving || checkpoint->settling)
        return;
    if (save_due(server))
        timer_start(&checkpoint->timer, checkpoint->next_save);
    else if (checkpoint->lacking)
        timer_start(&checkpoint->timer, checkpoint->next_full_save);
}

/* Trying again fills the disk for a moment, so it is done ever more seldom. */
static void back_off(struct checkpoint *checkpoint)
{
    checkpoint->pause = checkpoint->pause ? checkpoint->pause * 2 : SAVE_INTERVAL_NS;
    if (checkpoint->pause > LONGEST_PAUSE_NS)
        checkpoint->pause = LONGEST_PAUSE_NS;
    checkpoint->next_full_save = now_ns() + checkpoint->pause;
}

/* With an error, nothing was saved. */
static void conclude(struct server *server, int error)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    const struct saver *saver = &checkpoint->saver;
    bool stale = checkpoint->notice_shown || (error && checkpoint->screen.drawn);
    checkpoint->status.flags = (stale ? STATUS_STALE : 0) | (checkpoint->screen.drawn ? STATUS_EXPECTED : 0);
    write_status(checkpoint);
    checkpoint->lacking = error || saver->worst.detail != DETAIL_ALL;

    if (error) {
        back_off(checkpoint);
        checkpoint->next_save = checkpoint->next_full_save;
        report_unsaved(server, error);
    } else if (checkpoint->lacking) {
        if (saver->hopeful)
            back_off(checkpoint);
        report_cut(server, saver->worst);
    } else {
        checkpoint->pause = checkpoint->next_full_save = 0;
        problem_clear(&server->problems, SAVING_SUBJECT);
    }
    checkpoint->owed |= !error && !checkpoint->settling && store_untidy(checkpoint->store);
    checkpoint_look(server);
}

static void on_saved(struct saver *saver)
{
    struct server *server = container_of(saver, struct server, checkpoint.saver);
    server->checkpoint.saving = false;
    conclude(server, saver->error);
}

static int start_saver(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    struct saver *saver = &checkpoint->saver;
    int error = directory_exists(&checkpoint->directory) ? 0 : open_store(server);
    if (error)
        return error;
    saver->store = checkpoint->store;
    saver->hopeful = checkpoint->settling || now_ns() >= checkpoint->next_full_save;
    saver->snapshot = snapshot_create(&server->tree, checkpoint->screen, server->events.seq);
    return saver->snapshot ? saver_start(saver) : -ENOMEM;
}

static void save(struct timer *timer)
{
    struct server *server = container_of(timer, struct server, checkpoint.timer);
    struct checkpoint *checkpoint = &server->checkpoint;
    checkpoint->screen = screen_now(server);
    checkpoint->commits = server->tree.commits;
    checkpoint->owed = false;
    checkpoint->next_save = now_ns() + SAVE_INTERVAL_NS;
    int error = start_saver(server);
    checkpoint->saving = !error;
    if (error)
        conclude(server, error);
}

bool checkpoint_settle(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    if (checkpoint->enabled && !checkpoint->saving && !checkpoint->settling) {
        checkpoint->settling = true;
        timer_stop(&checkpoint->timer);
        if (save_due(server) || checkpoint->lacking)
            save(&checkpoint->timer);
    }
    return !checkpoint->saving;
}

/* Numbers are reserved in blocks, so that after a crash they go on from beyond any that was sent. */
void checkpoint_count_event(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    if (server->events.seq <= checkpoint->status.seq)
        return;
    checkpoint->status.seq = server->events.seq + SEQ_RESERVE;
    write_status(checkpoint);
}

void checkpoint_owe(struct server *server)
{
    server->checkpoint.owed = true;
    checkpoint_look(server);
}

void checkpoint_overlook_commit(struct server *server)
{
    server->checkpoint.commits++;
}

void checkpoint_client_drew(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    if (!checkpoint->screen.drawn) {
        checkpoint->owed = checkpoint->screen.drawn = true;
        checkpoint->status.flags |= STATUS_EXPECTED;
        write_status(checkpoint);
    }
    if (!checkpoint->incomplete || (checkpoint->notice_shown && notice_remove(&server->tree) < 0))
        return;
    checkpoint->incomplete = checkpoint->notice_shown = false;
    compositor_update(server->compositor);
    problem_clear(&server->problems, RESTORING_SUBJECT);
}

/* Says why the layers can't be restored, if there were any. */
static const char *read_root(struct checkpoint *checkpoint)
{
    int error = directory_read_root(&checkpoint->directory, &checkpoint->root);
    if (error || (error = records_check(&checkpoint->root)))
        buffer_finish(&checkpoint->root);
    if (checkpoint->status.attempts >= FULL_ATTEMPTS + PICTURE_ATTEMPTS)
        return "restoring the picture failed again and again";
    if (checkpoint->status.flags & STATUS_STALE)
        return "the last picture was not saved";
    if (error == -ENOENT)
        return checkpoint->status.flags & STATUS_EXPECTED ? "the saved picture is gone" : NULL;
    if (error == -EPROTO)
        return "the picture was saved by a later version of rasterd";
    if (error == -ENOMEM)
        return "there was no memory to read the saved picture";
    return error ? "the saved picture is damaged" : NULL;
}

void checkpoint_open(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    *checkpoint = (struct checkpoint){
        .enabled = *server->settings.state_dir,
        .directory = {-1, -1},
        .screen = {.power = true, .brightness = -1},
        .saver = {.loop = server->loop, .done = on_saved},
    };
    timer_init(&checkpoint->timer, server->loop, save);
    if (!checkpoint->enabled)
        return;
    int error = open_store(server);
    if (error) {
        checkpoint->lacking = true;
        back_off(checkpoint);
        report_unsaved(server, error);
        if (checkpoint->enabled && directory_has_root(server->settings.state_dir))
            checkpoint->loss = "the saved picture cannot be used";
        return;
    }

    checkpoint->status = directory_read_status(&checkpoint->directory);
    checkpoint->loss = read_root(checkpoint);
    checkpoint->screen.drawn = checkpoint->status.flags & STATUS_EXPECTED;
    restore_screen(&checkpoint->root, &checkpoint->screen, &checkpoint->status.seq);
    timing_restore(&checkpoint->root, &server->tree.timeline);
    server->events.seq = checkpoint->status.seq;
    server->tree.width = checkpoint->screen.size.width;
    server->tree.height = checkpoint->screen.size.height;
}

static bool has_picture(const struct tree *tree)
{
    for (const struct layer *layer = tree_next(tree, NULL); layer; layer = tree_next(tree, layer))
        if (layer->now.pixels || layer->now.reels || layer->now.scene_pixels)
            return true;
    return false;
}

static void report_losses(struct server *server, const struct restoring *restoring)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    bool visible = restoring->layers_lost || restoring->pictures_lost;
    const char *why = restoring->detail != DETAIL_ALL ? "restoring everything failed again and again"
                      : restoring->out_of_memory      ? "the saved state is past a user's limits"
                      : restoring->unsaved            ? "part of the state could not be saved"
                                                      : "part of the saved state is damaged or missing";
    checkpoint->incomplete = visible || restoring->scenes_lost || restoring->assets_lost;
    if (visible && !has_picture(&server->tree))
        checkpoint->loss = why;
    else if (checkpoint->incomplete)
        problem_set(
            &server->problems, RESTORING_SUBJECT, visible ? PROBLEM_ERROR : PROBLEM_WARNING, REDRAW_ADVICE,
            "%s; layers lost: %zu, layers emptied: %zu, scenes without their objects: %zu, assets lost: %zu",
            why, restoring->layers_lost, restoring->pictures_lost, restoring->scenes_lost,
            restoring->assets_lost);
}

/* The attempt is counted beforehand, as a crash or a hang leaves no chance to. */
static void attempt_restore(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    struct restoring restoring = {
        .root = &checkpoint->root,
        .store = checkpoint->store,
        .tree = &server->tree,
        .isa = server->settings.isa,
        .fonts = server->fonts,
        .detail = checkpoint->status.attempts < FULL_ATTEMPTS ? DETAIL_ALL : DETAIL_PICTURES,
    };
    checkpoint->status.attempts++;
    write_status(checkpoint);
    pool_run(server->pool, restore_layers, &restoring);
    report_losses(server, &restoring);
}

void checkpoint_restore(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    if (checkpoint->root.length && !checkpoint->loss)
        attempt_restore(server);
    buffer_finish(&checkpoint->root);
    if (checkpoint->loss) {
        checkpoint->incomplete = checkpoint->notice_shown = checkpoint->screen.drawn = true;
        checkpoint->status.flags |= STATUS_STALE;
        notice_show(&server->tree, server->pool, server->settings.isa);
        problem_set(&server->problems, RESTORING_SUBJECT, PROBLEM_ERROR, REDRAW_ADVICE,
                    "%s, so the screen says \"out of service\"", checkpoint->loss);
    }
    checkpoint->status.attempts = 0;
    write_status(checkpoint);

    struct outputs *outputs = compositor_outputs(server->compositor);
    server->idle.switched_off = !checkpoint->screen.power;
    server->idle.memory = checkpoint->screen.idle;
    if (checkpoint->screen.brightness >= 0)
        outputs_set_brightness(outputs, checkpoint->screen.brightness);
    if (checkpoint->screen.drawn)
        compositor_update(server->compositor);
    checkpoint->commits = server->tree.commits;
    checkpoint->owed = checkpoint->incomplete;
    checkpoint_look(server);
}

void checkpoint_close(struct server *server)
{
    struct checkpoint *checkpoint = &server->checkpoint;
    timer_stop(&checkpoint->timer);
    buffer_finish(&checkpoint->root);
    saver_finish(&checkpoint->saver);
    if (!checkpoint->store)
        return;
    checkpoint->status.seq = server->events.seq;
    write_status(checkpoint);
    close_store(checkpoint);
}
