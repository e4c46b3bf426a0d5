#include <errno.h>
#include <sys/mman.h>

#include "pixel/yuv.h"
#include "tests/unit/core/testing.h"

enum { MOST = 300, ROOM = 1 << 19, GUARD = 1 << 16, WIDTH = 200, HEIGHT = 70 };

struct trial {
    struct yuv_frame frame;
    struct yuv_place place;
    enum isa isa;
    struct sheet *sheet;
};

static int render(void *data, struct work *work)
{
    struct trial *trial = data;
    return yuv_render(&trial->frame, &trial->place, trial->isa, work, trial->sheet);
}

/* A side on the sheet that is often the frame's own, or twice that. */
static int random_extent(uint32_t *seed, int side)
{
    int kind = random_below(seed, 4);
    return kind < 2 ? side << kind : 1 + random_below(seed, kind == 2 ? 20 : 2 * MOST);
}

/* The last plane ends at `end`. */
static struct trial random_trial(uint32_t *seed, const uint8_t *end)
{
    struct trial trial = {.frame = {.red_share = 0.2126, .blue_share = 0.0722, .full_range = *seed & 256}};
    int width = 1 + random_below(seed, random_below(seed, 4) ? MOST : 20);
    int height = 1 + random_below(seed, MOST);
    int across = random_below(seed, 2), down = random_below(seed, 2);
    struct yuv_plane chroma = {NULL,
                               {(width + across) >> across, across, random_below(seed, 2)},
                               {(height + down) >> down, down, random_below(seed, 2)}};
    for (int plane = random_below(seed, 4) ? 2 : 0; plane > 0; plane--) {
        chroma.samples = end -= chroma.x.count * chroma.y.count;
        trial.frame.planes[plane] = chroma;
    }
    trial.frame.planes[0] = (struct yuv_plane){end - width * height, {width}, {height}};

    struct box whole = {0, 0, random_extent(seed, width), random_extent(seed, height)};
    bool at_end = random_below(seed, 2);
    whole = box_move(whole, at_end ? 3 * TILE_SIZE - whole.x1 : random_below(seed, 40) - 20,
                     at_end ? HEIGHT - whole.y1 : random_below(seed, 40) - 20);
    trial.place = (struct yuv_place){whole.x0,
                                     whole.y0,
                                     box_width(whole),
                                     box_height(whole),
                                     box_intersect(whole, (struct box){0, 0, WIDTH, HEIGHT}),
                                     .nearest = !random_below(seed, 5)};
    return trial;
}

static int run(struct pool *pool, struct budget *budget, struct trial *trial)
{
    trial->sheet = sheet_create(budget, WIDTH, HEIGHT, NULL, trial->place.shown);
    return trial->sheet ? pool_run(pool, render, trial) : -ENOMEM;
}

static void assert_alike(const struct trial *one, const struct trial *other)
{
    int wrong = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            uint32_t pixel = sheet_pixel(one->sheet, x, y);
            wrong += pixel != sheet_pixel(other->sheet, x, y);
            wrong += box_has(one->place.shown, x, y) ? pixel >> 24 != 255 : pixel != 0;
        }
    }
    assert_int_equal(wrong, 0);
}

static void all_instruction_sets_agree_and_keep_within_the_planes(void **state)
{
    uint32_t seed = 1;
    uint8_t *memory = mmap(NULL, ROOM + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    assert_int_equal(mprotect(memory + ROOM, GUARD, PROT_NONE), 0);
    for (int i = 0; i < ROOM; i++)
        memory[i] = (uint8_t)random_below(&seed, 256);
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct pool *pool = pool_create(NULL, 1);

    for (int round = 0; round < 150; round++) {
        struct trial plain = random_trial(&seed, memory + ROOM), fast = plain;
        assert_int_equal(run(pool, &budget, &plain), 0);
        for (fast.isa = ISA_NONE + 1; fast.isa < ISA_COUNT; fast.isa++) {
            if (!isa_supported(fast.isa))
                continue;
            assert_int_equal(run(pool, &budget, &fast), 0);
            assert_alike(&plain, &fast);
            sheet_unref(fast.sheet);
        }
        sheet_unref(plain.sheet);
    }
    assert_int_equal(budget.used, 0);
    pool_destroy(pool);
    munmap(memory, ROOM + GUARD);
}

static void each_allocation_may_be_refused(void **state)
{
    static const uint8_t samples[4];
    const struct yuv_plane plane = {samples, {2}, {2}};
    struct trial trial = {{{plane, plane, plane}, 0.299, 0.114}, {0, 0, 100, 10, {0, 0, 100, 10}}};
    struct pool *pool = pool_create(NULL, 1);
    int error = -ENOMEM;
    for (size_t limit = 0; error; limit += 500) {
        struct budget budget;
        budget_init(&budget, NULL, limit);
        assert_int_equal(error, -ENOMEM);
        error = run(pool, &budget, &trial);
        sheet_unref(trial.sheet);
        assert_int_equal(budget.used, 0);
    }
    pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_instruction_sets_agree_and_keep_within_the_planes),
        cmocka_unit_test(each_allocation_may_be_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
