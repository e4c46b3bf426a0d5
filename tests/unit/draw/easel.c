#include "easel.h"

static int run_picture(void *data, struct work *work)
{
    struct picture *picture = data;
    struct canvas canvas;
    canvas_init(&canvas, WIDTH, HEIGHT, picture->base, picture->isa, picture->budget, work);
    picture->draw(&canvas, picture);
    return canvas_finish(&canvas, &picture->sheet);
}

int try_render(struct rig *rig, struct picture *picture)
{
    picture->budget = &rig->budget;
    return pool_run(picture->threaded ? rig->three : rig->one, run_picture, picture);
}

struct sheet *render(struct rig *rig, struct picture picture)
{
    assert_int_equal(try_render(rig, &picture), 0);
    return picture.sheet;
}

void assert_sheets_equal(const struct sheet *a, const struct sheet *b)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (sheet_pixel(a, x, y) != sheet_pixel(b, x, y))
                fail_msg("%d,%d: %08x is not %08x", x, y, sheet_pixel(a, x, y), sheet_pixel(b, x, y));
}

int set_up(void **state)
{
    struct rig *rig = *state = malloc(sizeof *rig);
    assert_non_null(rig);
    rig->one = pool_create(NULL, 1);
    rig->three = pool_create(NULL, 3);
    budget_init(&rig->budget, NULL, SIZE_MAX);
    return !rig->one || !rig->three;
}

int tear_down(void **state)
{
    struct rig *rig = *state;
    bool leaked = rig->budget.used != 0;
    pool_destroy(rig->one);
    pool_destroy(rig->three);
    free(rig);
    return leaked;
}
