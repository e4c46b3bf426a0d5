#include "restarts.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "rig.h"
#include "script.h"

#define SAVE_NS (600 * NS_PER_MS)

/* In RAM, as the daemon's usual one is. A disk would take ten times as long. */
struct folder {
    char path[32];
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static struct folder folder_create(void)
{
    struct folder folder = {"/dev/shm/rasterd-XXXXXX"};
    require(mkdtemp(folder.path), "cannot make %s", folder.path);
    return folder;
}

static void folder_remove(const struct folder *folder)
{
    nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void folder_copy(const struct folder *from, const struct folder *to)
{
    DIR *source = opendir(from->path);
    int target = open(to->path, O_DIRECTORY);
    for (const struct dirent *entry; (entry = readdir(source));) {
        if (*entry->d_name == '.')
            continue;
        int in = openat(dirfd(source), entry->d_name, O_RDONLY);
        int out = openat(target, entry->d_name, O_WRONLY | O_CREAT, 0600);
        require(sendfile(out, in, NULL, 1 << 24) >= 0, "cannot copy %s", entry->d_name);
        close(in);
        close(out);
    }
    close(target);
    closedir(source);
}

static void look_twice(struct rig *rig, struct transcript *sight)
{
    rig_look(rig, sight);
    rig_ask(rig, script_after_restart, sight);
    rig_ask(rig, "timeline advance=1300ms\n", sight);
    rig_look(rig, sight);
}

static bool has_problem(const struct rig *rig)
{
    return !list_empty(&rig->server->problems.list);
}

/* Without the last save of an orderly stop. */
static void crash(struct rig *rig)
{
    rig->server->checkpoint.enabled = false;
    timer_stop(&rig->server->checkpoint.timer);
    rig_finish(rig);
}

/* Gives how many allocations the save asked for. The daemon has to make up for a failed one by itself. */
static long draw_and_save(const char *folder, struct failure failure)
{
    struct rig rig;
    rig_init(&rig);
    require(rig_start(&rig, folder) == 0, "cannot start");
    rig_ask(&rig, "timeline hold=on\n", &(struct transcript){""});
    rig_ask(&rig, script_to_save, &(struct transcript){""});
    failing_begin(failure);
    rig_run(&rig, SAVE_NS);
    long allocations = failing_end();
    rig_run(&rig, RECOVERY_NS);
    require(!has_problem(&rig), "saving does not recover");
    crash(&rig);
    return allocations;
}

/* Gives how many allocations the start asked for. The sight stays empty if the daemon knows of a loss. */
static long restart(const char *folder, struct failure failure, struct transcript *sight)
{
    struct rig rig;
    rig_init(&rig);
    failing_begin(failure);
    int error = rig_start(&rig, folder);
    long allocations = failing_end();
    if (error) {
        require(failure.nth, "cannot start");
        rig_finish(&rig);
        restart(folder, (struct failure){0}, sight);
        return allocations;
    }
    bool lost = rig.server->checkpoint.incomplete;
    require(failure.nth || !lost, "the saved state is lost");
    /* The list of problems takes memory too. */
    require(!lost || failure.lasting || has_problem(&rig), "`doctor` does not tell of the loss");
    rig_run(&rig, RECOVERY_NS);
    if (lost)
        rig_ask(&rig, "reset\nrect 0 0 9 9\nscreenshot\n", &(struct transcript){""});
    else
        look_twice(&rig, sight);
    crash(&rig);
    return allocations;
}

/* Gives whether it came to that allocation. Without a saved state to copy, the failure is in a save. */
static bool run_trial(const struct folder *saved, struct failure failure, const struct transcript *wanted)
{
    rig_name_trial(saved ? "starting" : "saving", failure);
    struct folder folder = folder_create();
    struct transcript sight = {""};
    long allocations;
    if (saved) {
        folder_copy(saved, &folder);
        allocations = restart(folder.path, failure, &sight);
    } else {
        allocations = draw_and_save(folder.path, failure);
        restart(folder.path, (struct failure){0}, &sight);
    }
    folder_remove(&folder);
    if (*sight.text)
        require_same(&sight, wanted, "the restored state");
    return allocations >= failure.nth;
}

static void sweep(const struct folder *saved)
{
    struct transcript wanted = {""};
    struct rig rig;
    rig_name_trial("restarts", (struct failure){0});
    rig_init(&rig);
    require(rig_start(&rig, "") == 0, "cannot start");
    rig_ask(&rig, "timeline hold=on\n", &wanted);
    rig_ask(&rig, script_to_save, &wanted);
    look_twice(&rig, &wanted);
    rig_finish(&rig);

    long nth = 1;
    while (run_trial(saved, (struct failure){nth, false}, &wanted) &&
           (!failing_tries_lasting(nth) || run_trial(saved, (struct failure){nth, true}, &wanted)))
        nth++;
    require(nth > 1, "nothing was allocated");
    printf("%ld allocations\n", nth - 1);
}

void test_saving(void **state)
{
    sweep(NULL);
}

void test_starting(void **state)
{
    struct folder saved = folder_create();
    draw_and_save(saved.path, (struct failure){0});
    sweep(&saved);
    folder_remove(&saved);
}
