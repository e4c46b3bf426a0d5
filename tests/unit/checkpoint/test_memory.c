/* Fails each allocation in turn while the stored samples are restored, and while they are saved again. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/checkpoint/restore.h"
#include "server/checkpoint/saver.h"
#include "text/text.h"

static const char *samples;

/* The allocation that takes this to 0 fails. */
static atomic_long countdown;

static bool refuses(void)
{
    return atomic_fetch_sub(&countdown, 1) == 1;
}

/* The linker's --wrap leads here. NOLINTBEGIN */
#define WRAP(name, parameters, arguments)                                                                    \
    void *__real_##name parameters, *__wrap_##name parameters;                                               \
    void *__wrap_##name parameters                                                                           \
    {                                                                                                        \
        return refuses() ? NULL : __real_##name arguments;                                                   \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(tsearch, (const void *key, void **tree, comparison_fn_t compare), (key, tree, compare))
/* NOLINTEND */

static const struct store_limits no_limits = {UINT64_MAX, SIZE_MAX};

struct rig {
    struct pool *pool;
    struct fonts *fonts;
    struct directory sample, scratch;
};

static void copy_file(const char *sample, const char *name, const struct directory *to)
{
    char path[PATH_MAX], bytes[4096];
    (void)snprintf(path, sizeof path, "%s/%s/%s", samples, sample, name);
    int from = open(path, O_RDONLY | O_CLOEXEC), fd = directory_create_file(to, name);
    assert_true(from >= 0 && fd >= 0);
    for (ssize_t size; (size = read(from, bytes, sizeof bytes)) > 0;)
        assert_int_equal(write(fd, bytes, (size_t)size), size);
    close(from);
    close(fd);
}

static void open_folder(struct directory *directory, char *path)
{
    assert_non_null(mkdtemp(path));
    assert_int_equal(directory_open(directory, path), 0);
}

static void remove_folder(struct directory *directory, const char *path)
{
    struct store *store;
    assert_int_equal(store_create(directory, no_limits, &store), 0);
    store_wipe(store);
    store_destroy(store);
    unlinkat(directory->fd, "status", 0);
    directory_close(directory);
    assert_int_equal(rmdir(path), 0);
}

/* Tells whether all came back. */
static bool restore(const struct rig *rig, const struct directory *directory, struct tree *tree)
{
    struct buffer root = {0};
    struct restoring restoring = {&root, NULL, tree, isa_best(), DETAIL_ALL, rig->fonts};
    tree_init(tree, 1 << 30);
    tree->width = tree->height = 1;
    bool read = store_create(directory, no_limits, &restoring.store) == 0 &&
                directory_read_root(directory, &root) == 0;
    if (read) {
        timing_restore(&root, &tree->timeline);
        pool_run(rig->pool, restore_layers, &restoring);
    }
    store_destroy(restoring.store);
    buffer_finish(&root);
    return read && !(restoring.layers_lost || restoring.pictures_lost || restoring.scenes_lost ||
                     restoring.assets_lost);
}

static void finish(struct tree *tree)
{
    tree_finish(tree);
    assert_int_equal(tree->budget.used, 0);
}

/* Tells whether all was saved. */
static bool save(struct store *store, const struct tree *tree)
{
    struct saver saver = {.store = store,
                          .snapshot = snapshot_create(tree, (struct screen_state){{1, 1}}, 0)};
    if (!saver.snapshot)
        return false;
    saver_save(&saver);
    snapshot_destroy(saver.snapshot);
    saver_finish(&saver);
    return !saver.error && saver.worst.detail == DETAIL_ALL;
}

/* Blobs are named by their contents, so two states are alike if their links are. */
static uint64_t digest(const struct directory *directory)
{
    struct buffer root = {0};
    uint64_t sum = 0;
    assert_int_equal(directory_read_root(directory, &root), 0);
    struct stamp name;
    for (struct record record = {0}; record_next(&root, &record);)
        if ((record.tag == TAG_LAYER || record.tag == TAG_ASSET) &&
            !record_value(&record, &name, sizeof name))
            sum += name.low;
    buffer_finish(&root);
    return sum;
}

static void fail_while_restoring(const struct rig *rig)
{
    long losses = 0;
    for (long turn = 1;; turn++) {
        struct tree tree;
        countdown = turn;
        bool whole = restore(rig, &rig->sample, &tree), failed = atomic_exchange(&countdown, 0) <= 0;
        for (const struct layer *layer = tree_next(&tree, NULL); layer; layer = tree_next(&tree, layer))
            assert_true(layer->now.exists && (layer->now.scene || !layer->now.scene_pixels));
        finish(&tree);
        losses += !whole;
        if (!failed) {
            assert_true(whole && losses > turn / 2);
            return;
        }
    }
}

/* A save that says it is whole is, and so is the one after any other. */
static void fail_while_saving(const struct rig *rig)
{
    struct tree tree;
    struct store *store;
    assert_true(restore(rig, &rig->sample, &tree));
    assert_int_equal(store_create(&rig->scratch, no_limits, &store), 0);
    assert_true(save(store, &tree));
    uint64_t expected = digest(&rig->scratch);
    for (long turn = 1, failed = true; failed; turn++) {
        store_wipe(store);
        countdown = turn;
        bool whole = save(store, &tree);
        failed = atomic_exchange(&countdown, 0) <= 0;
        assert_true(whole || (failed && save(store, &tree)));
        assert_int_equal(digest(&rig->scratch), expected);
    }
    store_destroy(store);
    finish(&tree);
    assert_true(restore(rig, &rig->scratch, &tree));
    finish(&tree);
}

static void any_allocation_may_fail(void **state)
{
    struct rig rig = {pool_create(NULL, 1), fonts_create(NULL, NULL)};
    char sample[] = "/dev/shm/rasterd-XXXXXX", scratch[] = "/dev/shm/rasterd-XXXXXX";
    open_folder(&rig.sample, sample);
    open_folder(&rig.scratch, scratch);
    copy_file(*state, "root", &rig.sample);
    copy_file(*state, "pack-0000000000000001", &rig.sample);
    fail_while_saving(&rig);
    fail_while_restoring(&rig);
    remove_folder(&rig.sample, sample);
    remove_folder(&rig.scratch, scratch);
    pool_destroy(rig.pool);
    fonts_destroy(rig.fonts);
}

int main(int argc, char **argv)
{
    samples = argv[argc - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(any_allocation_may_fail, "format-1-looks"),
        cmocka_unit_test_prestate(any_allocation_may_fail, "format-1-motion"),
        cmocka_unit_test_prestate(any_allocation_may_fail, "format-1-timing"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
