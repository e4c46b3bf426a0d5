#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/checkpoint/describe.h"
#include "server/checkpoint/pack.h"
#include "server/checkpoint/restore.h"
#include "server/checkpoint/saver.h"
#include "server/checkpoint/sheets.h"
#include "server/scene_verbs.h"

enum { UID = 1000, BLOB_BYTES = 20000, BLOB_COUNT = 200 };

struct rig {
    char path[32];
    struct directory directory;
    struct store_limits limits;
    struct store *store;
    struct pool *pool;
    unsigned short random[3];
};

static int set_up(void **state)
{
    struct rig *rig = *state = calloc(1, sizeof *rig);
    if (!rig)
        return -1;
    *rig =
        (struct rig){"/tmp/rasterd-XXXXXX", .limits = {UINT64_MAX, SIZE_MAX}, .pool = pool_create(NULL, 1)};
    return !mkdtemp(rig->path) || directory_open(&rig->directory, rig->path) ||
           store_create(&rig->directory, rig->limits, &rig->store);
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    store_wipe(rig->store);
    store_destroy(rig->store);
    unlinkat(rig->directory.fd, "status", 0);
    directory_close(&rig->directory);
    pool_destroy(rig->pool);
    int result = rmdir(rig->path);
    free(rig);
    return result;
}

static void reopen(struct rig *rig)
{
    store_destroy(rig->store);
    assert_int_equal(store_create(&rig->directory, rig->limits, &rig->store), 0);
}

static void fill(uint32_t *words, size_t count, unsigned short seed)
{
    unsigned short random[3] = {seed, seed, 1};
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)jrand48(random);
}

struct tally {
    const struct directory *directory;
    uint64_t bytes;
};

static int add_pack_size(void *data, uint64_t number)
{
    struct tally *tally = data;
    tally->bytes += pack_size(tally->directory, number);
    return 0;
}

static uint64_t bytes_stored(const struct rig *rig)
{
    struct tally tally = {&rig->directory};
    assert_int_equal(packs_list(&rig->directory, add_pack_size, &tally), 0);
    return tally.bytes;
}

/* Blob i has the contents of seeds[i]. With `error`, the save fails at its end. */
static void save_blobs(struct rig *rig, const unsigned short *seeds, struct stamp *stamps, int error)
{
    struct writer root = {rig->store, UID};
    store_begin(rig->store);
    for (int i = 0; i < BLOB_COUNT; i++) {
        if (writer_add_stamped(&root, TAG_PART, &stamps[i]))
            continue;
        uint32_t words[BLOB_BYTES / 4];
        fill(words, ARRAY_LENGTH(words), seeds[i]);
        writer_add_bytes(&root, TAG_PART, words, sizeof words, &stamps[i]);
    }
    assert_int_equal(root.error, 0);
    root.error = error;
    assert_int_equal(writer_commit(&root), error);
}

static int count_readable(struct rig *rig, const unsigned short *seeds)
{
    struct buffer root = {0}, bytes = {0};
    struct source source = {rig->store, &(struct owner){.uid = UID}};
    assert_int_equal(directory_read_root(&rig->directory, &root), 0);
    int count = 0;
    for (struct record record = {0}; record_next(&root, &record); seeds++) {
        if (record_get_bytes(&source, &record, &bytes) < 0)
            continue;
        uint32_t words[BLOB_BYTES / 4];
        fill(words, ARRAY_LENGTH(words), *seeds);
        count += bytes.length == sizeof words && memcmp(bytes.data, words, sizeof words) == 0;
    }
    buffer_finish(&root);
    buffer_finish(&bytes);
    return count;
}

static void garbage_is_bounded_and_a_failed_save_changes_nothing(void **state)
{
    struct rig *rig = *state;
    unsigned short seeds[BLOB_COUNT], saved[BLOB_COUNT], next = 0;
    struct stamp stamps[BLOB_COUNT] = {0};
    for (int i = 0; i < BLOB_COUNT; i++)
        seeds[i] = next++;
    for (int round = 0; round < 60; round++) {
        for (int changes = 0; changes < 30; changes++) {
            long i = nrand48(rig->random) % BLOB_COUNT;
            seeds[i] = next++;
            stamps[i] = (struct stamp){0};
        }
        if (round % 7 == 6) {
            save_blobs(rig, seeds, stamps, -ENOSPC);
        } else {
            for (int saves = 0; !saves || store_untidy(rig->store); saves++) {
                assert_in_range(saves, 0, 2);
                save_blobs(rig, seeds, stamps, 0);
            }
            memcpy(saved, seeds, sizeof saved);
            assert_in_range(bytes_stored(rig), BLOB_COUNT * BLOB_BYTES, BLOB_COUNT * BLOB_BYTES * 21 / 10);
        }
        if (round % 10 == 3) {
            reopen(rig);
            assert_int_equal(count_readable(rig, saved), BLOB_COUNT);
        }
    }
}

static void damage_costs_one_blob_and_the_next_save_mends_it(void **state)
{
    struct rig *rig = *state;
    unsigned short seeds[BLOB_COUNT];
    struct stamp stamps[BLOB_COUNT] = {0};
    for (int i = 0; i < BLOB_COUNT; i++)
        seeds[i] = (unsigned short)i;
    const uint64_t places[] = {0, 4, 8, 24, 27, 28, 32, 5000};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        store_wipe(rig->store);
        reopen(rig);
        save_blobs(rig, seeds, stamps, 0);
        int fd = directory_open_file(&rig->directory, "pack-0000000000000001", O_RDWR);
        uint8_t byte;
        assert_int_equal(file_read(fd, &byte, 1, places[i]), 0);
        assert_int_equal(file_write(fd, &(uint8_t){byte ^ 16}, 1, places[i]), 0);
        close(fd);
        reopen(rig);
        assert_int_equal(count_readable(rig, seeds), BLOB_COUNT - 1);
        save_blobs(rig, seeds, stamps, 0);
        reopen(rig);
        assert_int_equal(count_readable(rig, seeds), BLOB_COUNT);
    }
}

static void a_status_that_would_overflow_the_event_numbers_is_damaged(void **state)
{
    const struct directory *directory = &((struct rig *)*state)->directory;
    const int64_t written[] = {7, -1, INT64_MAX}, read[] = {7, 0, 0};
    for (size_t i = 0; i < ARRAY_LENGTH(written); i++) {
        assert_int_equal(directory_write_status(directory, (struct status){written[i]}), 0);
        assert_int_equal(directory_read_status(directory).seq, read[i]);
    }
}

static void every_background_is_described_exactly(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct scene *scene = scene_create(&budget);
    for (uint32_t alpha = 0; alpha < 256; alpha++) {
        for (uint32_t value = 0; value <= alpha; value++) {
            struct scene_settings settings = {alpha << 24 | value << 16 | (alpha - value) << 8 | value / 2};
            struct command command;
            struct refusal refusal;
            describe_scene(&settings, &command);
            assert_int_equal(scene_verbs_apply(scene, &command, &(struct scene_inputs){0}, &refusal), 0);
            assert_int_equal(scene_settings(scene)->background, settings.background);
        }
    }
    scene_unref(scene);
}

/* A layer of 12 tiles and a solid cell, with an empty scene. */
static void add_layer(struct rig *rig, struct tree *tree, uid_t uid, const char *path)
{
    struct owner *owner = tree_owner(tree, uid);
    struct layer_state *state = &layer_create(tree, owner, NULL, path)->now;
    state->exists = true;
    state->scene = scene_create(&owner->budget);
    state->pixels = sheet_create(&owner->budget, 300, 200, NULL, (struct box){64, 0, 300, 200});
    for (int i = 0; i < 12; i++)
        fill(cell_replace(&state->pixels->cells[i], &owner->budget), TILE_PIXELS,
             (unsigned short)nrand48(rig->random));
    cell_fill(&state->pixels->cells[15], 0x80402010);
}

static void save_tree(struct rig *rig, const struct tree *tree, struct buffer *root)
{
    struct snapshot *snapshot = snapshot_create(tree, (struct screen_state){{300, 200}}, 0);
    assert_int_equal(snapshot_save(snapshot, rig->store, &(struct holding *){0}), 0);
    snapshot_destroy(snapshot);
    reopen(rig);
    assert_int_equal(directory_read_root(&rig->directory, root), 0);
}

static void make_tree(struct tree *tree, size_t memory)
{
    tree_init(tree, memory);
    tree->width = 300;
    tree->height = 200;
}

static struct restoring restore(struct rig *rig, const struct buffer *root, struct tree *tree)
{
    struct restoring restoring = {root, rig->store, tree, isa_best()};
    assert_int_equal(pool_run(rig->pool, restore_layers, &restoring), 0);
    return restoring;
}

static void a_user_past_the_quota_loses_only_what_does_not_fit(void **state)
{
    struct rig *rig = *state;
    struct tree tree, small;
    struct buffer root = {0};
    make_tree(&tree, 1 << 30);
    add_layer(rig, &tree, UID, "first");
    add_layer(rig, &tree, UID, "second");
    add_layer(rig, &tree, UID + 1, "other");
    save_tree(rig, &tree, &root);

    make_tree(&small, sizeof(struct tile) * 18 * 4);
    struct restoring restoring = restore(rig, &root, &small);
    assert_true(restoring.out_of_memory);
    assert_int_equal(restoring.pictures_lost, 1);
    const struct layer *copy = NULL;
    for (const struct layer *layer = tree_next(&tree, NULL); layer; layer = tree_next(&tree, layer)) {
        copy = tree_next(&small, copy);
        assert_string_equal(copy->path, layer->path);
        assert_int_equal(!copy->now.pixels, strcmp(layer->path, "second") == 0);
        for (int i = 0; copy->now.pixels && i < 300 * 200; i++)
            assert_int_equal(sheet_pixel(copy->now.pixels, i % 300, i / 300),
                             sheet_pixel(layer->now.pixels, i % 300, i / 300));
    }
    tree_finish(&small);
    tree_finish(&tree);
    buffer_finish(&root);
}

enum { LAYER_BYTES = 12 * sizeof(struct tile), HOG = 61001, MODEST = 61002 };

static void add_layers(struct rig *rig, struct tree *tree, uid_t uid, int count)
{
    for (int i = 0; i < count; i++) {
        char path[16];
        (void)snprintf(path, sizeof path, "l%zu", tree_owner(tree, uid)->layers.count);
        add_layer(rig, tree, uid, path);
    }
}

static struct cut save_what_fits(struct rig *rig, struct saver *saver, const struct tree *tree)
{
    saver->store = rig->store;
    saver->snapshot = snapshot_create(tree, (struct screen_state){{300, 200}}, 0);
    saver_save(saver);
    snapshot_destroy(saver->snapshot);
    assert_int_equal(saver->error, 0);
    assert_true(bytes_stored(rig) - 2 * sizeof(struct tile) <= rig->limits.bytes);
    return saver->worst;
}

/* How many of a user's pictures a start would bring back now, given so much memory. */
static int pictures_kept(struct rig *rig, uid_t uid, size_t memory)
{
    struct rig next = *rig;
    struct tree tree;
    struct buffer root = {0};
    assert_int_equal(store_create(&rig->directory, rig->limits, &next.store), 0);
    assert_int_equal(directory_read_root(&rig->directory, &root), 0);
    make_tree(&tree, memory);
    restore(&next, &root, &tree);
    int count = 0;
    for (const struct layer *layer = tree_next(&tree, NULL); layer; layer = tree_next(&tree, layer))
        count += layer->owner->uid == uid && layer->now.pixels;
    assert_true(tree_owner(&tree, uid)->budget.used <= memory / 4);
    tree_finish(&tree);
    buffer_finish(&root);
    store_destroy(next.store);
    return count;
}

static void room_goes_to_administrators_and_then_to_the_modest(void **state)
{
    const struct store_limits limits[] = {{10 * LAYER_BYTES, SIZE_MAX}, {UINT64_MAX, 195}};
    struct rig *rig = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(limits); i++) {
        store_wipe(rig->store);
        rig->limits = limits[i];
        reopen(rig);
        struct saver saver = {.hopeful = true};
        struct tree tree;
        make_tree(&tree, 1 << 30);
        add_layers(rig, &tree, HOG, 9);
        assert_int_equal(save_what_fits(rig, &saver, &tree).detail, DETAIL_ALL);

        /* The room is taken already, and is given up. */
        add_layers(rig, &tree, MODEST, 4);
        struct cut cut = save_what_fits(rig, &saver, &tree);
        assert_true(cut.uid == HOG && cut.detail == DETAIL_NONE && cut.error == -ENOSPC);
        assert_int_equal(pictures_kept(rig, MODEST, 1 << 30), 4);
        assert_int_equal(pictures_kept(rig, HOG, 1 << 30), 0);

        add_layers(rig, &tree, 0, 9);
        save_what_fits(rig, &saver, &tree);
        assert_int_equal(pictures_kept(rig, 0, 1 << 30), 9);
        assert_int_equal(pictures_kept(rig, MODEST, 1 << 30), 0);
        saver_finish(&saver);
        tree_finish(&tree);
    }
}

static void what_cannot_fit_leaves_the_files_of_others_alone(void **state)
{
    struct rig *rig = *state;
    rig->limits.bytes = 6 * LAYER_BYTES;
    reopen(rig);
    struct saver saver = {.hopeful = true};
    struct tree tree;
    make_tree(&tree, 1 << 30);
    add_layers(rig, &tree, MODEST, 2);
    save_what_fits(rig, &saver, &tree);
    uint64_t size = pack_size(&rig->directory, 1);
    add_layers(rig, &tree, HOG, 8);
    for (int round = 0; round < 4; round++, saver.hopeful = !saver.hopeful) {
        assert_int_equal(save_what_fits(rig, &saver, &tree).uid, HOG);
        assert_true(pack_size(&rig->directory, 1) == size && bytes_stored(rig) == size);
    }
    assert_int_equal(pictures_kept(rig, MODEST, 1 << 30), 2);
    saver_finish(&saver);
    tree_finish(&tree);
}

static void with_less_memory_the_modest_are_restored_first(void **state)
{
    struct rig *rig = *state;
    struct saver saver = {0};
    struct tree tree;
    make_tree(&tree, 1 << 30);
    for (uid_t uid = MODEST + 1; uid <= MODEST + 3; uid++)
        add_layers(rig, &tree, uid, 4);
    add_layers(rig, &tree, MODEST, 2);
    save_what_fits(rig, &saver, &tree);
    assert_int_equal(pictures_kept(rig, MODEST, 14 * LAYER_BYTES), 2);
    assert_int_equal(pictures_kept(rig, MODEST + 1, 14 * LAYER_BYTES), 3);
    assert_in_range(pictures_kept(rig, MODEST + 3, 14 * LAYER_BYTES), 0, 1);
    tree_finish(&tree);
}

static int render_for_ever(void *data, struct work *work)
{
    int error = 0;
    while (!error)
        error = work_yield(work);
    return error;
}

static int render_twice(void *data, struct work *work)
{
    struct source source = {.work = work, .render_time = &(int64_t){NS_PER_MS}};
    bool ended = source_render(&source, render_for_ever, NULL) == -ETIME;
    return ended && source_render(&source, NULL, NULL) == -ETIME ? work_yield(work) : -EINVAL;
}

static void rendering_ends_with_its_time_and_the_restore_goes_on(void **state)
{
    assert_int_equal(pool_run(((struct rig *)*state)->pool, render_twice, NULL), 0);
}

/* Stores a copy of what a record links to, with one byte changed in it or in something further down. */
static void corrupt(struct rig *rig, const struct record *link)
{
    struct source source = {rig->store, &(struct owner){.uid = UID}};
    struct buffer blob = {0};
    assert_int_equal(record_get_bytes(&source, link, &blob), 0);
    struct record chosen = {0};
    for (struct record record = {0}; link->tag != TAG_TILE && record_next(&blob, &record);)
        if (record.size == sizeof(struct stamp) && record.tag != TAG_EXTENT && nrand48(rig->random) % 3 == 0)
            chosen = record;
    if (chosen.value)
        corrupt(rig, &chosen);
    else if (blob.length)
        blob.data[(size_t)nrand48(rig->random) % blob.length] = (char)nrand48(rig->random);
    struct stamp name;
    assert_int_equal(store_put(rig->store, UID, blob.data, blob.length, NULL, 0, &name), 0);
    memcpy((char *)link->value, &name, sizeof name);
    buffer_finish(&blob);
}

static void wrong_contents_under_a_right_checksum_do_no_harm(void **state)
{
    struct rig *rig = *state;
    struct tree tree;
    struct buffer root = {0};
    make_tree(&tree, 1 << 30);
    add_layer(rig, &tree, UID, "only");
    save_tree(rig, &tree, &root);
    tree_finish(&tree);

    size_t refused = 0;
    for (int round = 0; round < 600; round++) {
        struct buffer wrong = {0};
        buffer_append(&wrong, root.data, root.length);
        for (struct record record = {0}; record_next(&wrong, &record);)
            if (record.tag == TAG_LAYER)
                corrupt(rig, &record);
        make_tree(&tree, 64 << 20);
        struct restoring restoring = restore(rig, &wrong, &tree);
        refused += restoring.layers_lost + restoring.pictures_lost + restoring.scenes_lost > 0;
        tree_finish(&tree);
        assert_int_equal(tree.budget.used, 0);
        buffer_finish(&wrong);
    }
    assert_in_range(refused, 100, 599);
    buffer_finish(&root);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(garbage_is_bounded_and_a_failed_save_changes_nothing),
        TEST(damage_costs_one_blob_and_the_next_save_mends_it),
        TEST(a_status_that_would_overflow_the_event_numbers_is_damaged),
        TEST(every_background_is_described_exactly),
        TEST(a_user_past_the_quota_loses_only_what_does_not_fit),
        TEST(room_goes_to_administrators_and_then_to_the_modest),
        TEST(what_cannot_fit_leaves_the_files_of_others_alone),
        TEST(with_less_memory_the_modest_are_restored_first),
        TEST(rendering_ends_with_its_time_and_the_restore_goes_on),
        TEST(wrong_contents_under_a_right_checksum_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
