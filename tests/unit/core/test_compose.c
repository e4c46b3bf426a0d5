/* Random changes to a tree of layers, held to a per-pixel formula, painting only what is reported as damage.
 */
#include <math.h>
#include <string.h>

#include "pixel/spans.h"
#include "scribbles.h"

static const char *const paths[] = {"a", "b", "c", "a/x", "a/y", "b/x", "a/x/p", "a/x/q"};

static void change_something(struct draft *draft, uint32_t *seed)
{
    struct change *change;
    assert_int_equal(draft_open(draft, paths[random_below(seed, ARRAY_LENGTH(paths))], &change), 0);
    struct layer_keys keys = change->state.keys;
    switch (random_below(seed, 16)) {
    case 0:
        assert_int_equal(draft_remove(draft, change->layer), 0);
        return;
    case 1:
        keys.x.value = random_below(seed, 2) ? random_below(seed, 120) - 40 : 0;
        keys.y.value = random_below(seed, 2) ? random_below(seed, 120) - 40 : 0;
        break;
    case 2:
        keys.w = (struct measure){30 + random_below(seed, 120), random_below(seed, 2)};
        break;
    case 3:
        keys.z = random_below(seed, 3) - 1;
        break;
    case 4:
    case 5:
        keys.opacity = random_below(seed, 2) ? random_below(seed, 256) / 255.0 : 1;
        break;
    case 6:
        keys.visible = random_below(seed, 4);
        break;
    default:
        scribble(change, seed);
    }
    assert_int_equal(draft_set_keys(change, &keys), 0);
}

static uint32_t blend(uint32_t above, uint32_t below)
{
    return above + pixel_scale(below, 255 - (above >> 24));
}

/* x and y are in the coordinates of the siblings' parent. */
static uint32_t expected_pixel(const struct list *siblings, struct size parent, int x, int y, uint32_t below)
{
    const struct layer *layer, *lower = NULL;
    list_each (layer, siblings, link) {
        const struct layer_state *now = &layer->now;
        assert_true(!lower || lower->now.keys.z < now->keys.z ||
                    (lower->now.keys.z == now->keys.z && lower->now.age < now->age));
        lower = layer;
        if (!now->keys.visible)
            continue;
        struct box place = layer_keys_place(&now->keys, parent);
        int own_x = x - place.x0, own_y = y - place.y0;
        bool inside =
            now->pixels && box_has(place, x, y) && own_x < now->pixels->width && own_y < now->pixels->height;
        uint32_t own = inside ? sheet_pixel(now->pixels, own_x, own_y) : 0;
        uint32_t opacity = (uint32_t)lround(now->keys.opacity * 255);

        uint32_t result = expected_pixel(&layer->children, (struct size){box_width(place), box_height(place)},
                                         own_x, own_y, opacity < 255 ? own : blend(own, below));
        below = opacity < 255 ? blend(pixel_scale(result, opacity), below) : result;
    }
    return below;
}

static void painting_only_damage_gives_the_whole_picture(void **state)
{
    static uint32_t screen[HEIGHT][WIDTH];
    struct tree tree;
    struct draft draft;
    start_tree(&tree, &draft);
    struct damage damage;
    assert_int_equal(damage_init(&damage, (struct box){0, 0, WIDTH, HEIGHT}), 0);

    struct stack *before = NULL;
    uint32_t seed = 12345;
    for (int round = 0; round < 600; round++) {
        for (int count = random_below(&seed, 3); count >= 0; count--)
            change_something(&draft, &seed);
        bool discard = before && random_below(&seed, 8) == 0;
        if (discard)
            draft_discard(&draft);
        else
            draft_commit(&draft);

        struct stack *after = stack_of_screen(&tree);
        damage_clear(&damage);
        damage_add_difference(&damage, before, after);
        assert_false(discard && damage.any);
        paint_damage(&damage, after, screen);
        stack_destroy(before);
        before = after;

        for (int i = round % 7; i < WIDTH * HEIGHT; i += 7) {
            int x = i % WIDTH, y = i / WIDTH;
            assert_int_equal(screen[y][x] & 0xffffff,
                             expected_pixel(&tree.roots, (struct size){WIDTH, HEIGHT}, x, y, 0) & 0xffffff);
        }
    }
    stack_destroy(before);
    damage_finish(&damage);
    tree_finish(&tree);
    assert_int_equal(tree.budget.used, 0);
}

static void transform_something(struct draft *draft, uint32_t *seed)
{
    static const double scales[] = {1, 1, 1, 0, 1e-9, 0.01, 0.2, 0.5, 0.95, 1.3, 2, 100};
    static const double angles[] = {0, 0, 0, 90, 180, -90, 360, 1e-300, 0.1, 33, 45, 1e18};
    struct change *change;
    assert_int_equal(draft_open(draft, paths[random_below(seed, ARRAY_LENGTH(paths))], &change), 0);
    struct layer_keys *keys = &change->state.keys;
    int64_t duration = (1 + random_below(seed, 12)) * NS_PER_S;
    switch (random_below(seed, 8)) {
    case 0:
        assert_int_equal(fade_remove(draft, change->layer, duration), 0);
        break;
    case 1:
        assert_int_equal(draft_clear(change), 0);
        assert_int_equal(fade_request(change, FADE_ALL, duration), 0);
        scribble(change, seed);
        break;
    case 2:
    case 3:
        assert_int_equal(fade_request(change, FADE_OWN, duration), 0);
        scribble(change, seed);
        break;
    case 4:
        keys->modal = keys->lifted = random_below(seed, 2);
        break;
    default:
        keys->scale = scales[random_below(seed, ARRAY_LENGTH(scales))];
        keys->rotate = angles[random_below(seed, ARRAY_LENGTH(angles))];
    }
}

/* Behind the back of `placed`, as an animation does, and with some feedback on the way. */
static void animate_something(struct tree *tree, uint32_t *seed)
{
    for (struct layer *layer = NULL; (layer = tree_next(tree, layer));) {
        struct layer_keys *keys = &layer->now.keys;
        int choice = random_below(seed, 120);
        keys->x.value += choice == 0 ? random_below(seed, 9) - 4 : 0;
        keys->rotate += choice == 1 ? 7.5 : 0;
        keys->scale = choice == 2 ? 0.3 + random_below(seed, 150) / 100.0 : keys->scale;
        keys->opacity = choice == 3 ? random_below(seed, 5) / 4.0 : keys->opacity;
        if (choice == 4)
            tree->feedback.focus = layer->now.age;
        if (choice == 5) {
            tree->feedback.pressed[0] = layer->now.age;
            tree->feedback.pressed_count = random_below(seed, 4) > 0;
        }
    }
    if (random_below(seed, 4) == 0) {
        tree->feedback.cursor = random_below(seed, 4);
        tree->feedback.cursor_x = random_below(seed, tree->width);
        tree->feedback.cursor_y = random_below(seed, tree->height);
    }
}

/* In boxes that aren't the tiles, as a pixel must not depend on its box either. */
static void assert_shows(const struct stack *stack, enum isa isa, uint32_t screen[HEIGHT][WIDTH])
{
    for (int y = 0; y < HEIGHT; y += 53) {
        for (int x = 0; x < WIDTH; x += 49) {
            struct box box = box_intersect((struct box){x, y, x + 49, y + 53}, stack->display);
            uint32_t scratch[TILE_PIXELS];
            const uint32_t *pixels = compose_box(stack, box, isa, scratch);
            for (int row = box.y0; row < box.y1; row++, pixels += TILE_SIZE)
                assert_true(memcmp(&screen[row][x], pixels, (size_t)box_width(box) * sizeof *pixels) == 0);
        }
    }
}

/*
 * With transforms, fades, feedback, two users, and layers made for other screens, on a display that shows the
 * screen scaled or only a part of it. Each instruction set has to give the same bits.
 */
static void damage_is_enough_whatever_happens(void **state)
{
    static uint32_t kept[HEIGHT][WIDTH];
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.timeline.held = true;
    struct box display = {0, 0, WIDTH, HEIGHT}, screen = display;
    struct damage damage;
    assert_int_equal(damage_init(&damage, display), 0);

    struct stack *before = NULL;
    uint32_t seed = 777;
    for (int round = 0; round < 600; round++) {
        if (round % 50 == 0) {
            tree.width = round % 100 ? 40 + random_below(&seed, 600) : WIDTH;
            tree.height = round % 100 ? 40 + random_below(&seed, 400) : HEIGHT;
            screen = round % 150 ? size_fit((struct size){tree.width, tree.height}, display)
                                 : (struct box){-30, -20, tree.width - 30, tree.height - 20};
        }
        struct draft draft;
        draft_init(&draft, &tree, tree_owner(&tree, random_below(&seed, 4) == 0));
        for (int count = random_below(&seed, 3); count > 0; count--)
            (random_below(&seed, 3) ? change_something : transform_something)(&draft, &seed);
        draft_commit(&draft);
        animate_something(&tree, &seed);
        int64_t time = tree.timeline.held_at += NS_PER_S;
        if (round % 3 == 0)
            fades_settle(&tree, time);

        struct stack *after = stack_create(&tree, (struct size){WIDTH, HEIGHT}, screen, time);
        damage_clear(&damage);
        damage_add_difference(&damage, before, after);
        paint_damage(&damage, after, kept);
        enum isa isa = (enum isa)(round % ISA_COUNT);
        assert_shows(after, isa_supported(isa) ? isa : isa_best(), kept);
        stack_destroy(before);
        before = after;
    }
    stack_destroy(before);
    damage_finish(&damage);
    tree_finish(&tree);
    assert_int_equal(tree.budget.used, 0);
}

static struct box damage_between(struct stack *before, struct stack *after)
{
    struct damage damage;
    struct box boxes[TILES], around = {0};
    assert_int_equal(damage_init(&damage, after->display), 0);
    damage_add_difference(&damage, before, after);
    for (int i = damage_list_tiles(&damage, boxes); i-- > 0;)
        around = box_union(around, boxes[i]);
    damage_finish(&damage);
    stack_destroy(before);
    stack_destroy(after);
    return around;
}

static struct change *draw_box(struct draft *draft, const char *path, struct box box)
{
    struct change *change;
    assert_int_equal(draft_open(draft, path, &change), 0);
    struct budget *budget = &draft->owner->budget;
    struct sheet *sheet = sheet_create(budget, WIDTH, HEIGHT, change->state.pixels, box);
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++)
            cell_edit(sheet_cell(sheet, x / TILE_SIZE, y / TILE_SIZE),
                      budget)[y % TILE_SIZE * TILE_SIZE + x % TILE_SIZE] = 0x80808080;
    sheet_unref(change->state.pixels);
    change->state.pixels = sheet;
    return change;
}

static void a_spinner_and_a_small_fade_damage_only_their_boxes(void **state)
{
    struct tree tree;
    struct draft draft;
    start_tree(&tree, &draft);
    tree.timeline.held = true;
    draw_box(&draft, "a", (struct box){0, 0, WIDTH, 100});
    struct layer *spinner = draw_box(&draft, "a/spinner", (struct box){50, 50, 80, 80})->layer;
    draft_commit(&draft);

    spinner->now.keys.rotate = 40;
    struct stack *before = stack_of_screen(&tree);
    spinner->now.keys.rotate = 45;
    struct box damaged = damage_between(before, stack_of_screen(&tree));
    assert_true(box_holds(damaged, (struct box){45, 45, 85, 85}));
    assert_true(box_holds((struct box){42, 42, 88, 88}, damaged));

    assert_int_equal(fade_request(draw_box(&draft, "a", (struct box){5, 70, 9, 74}), FADE_OWN, NS_PER_S), 0);
    draft_commit(&draft);
    before = stack_of_screen(&tree);
    tree.timeline.held_at += NS_PER_S / 2;
    assert_true(box_equal(damage_between(before, stack_of_screen(&tree)), tile_box(0, 1)));
    assert_true(box_empty(damage_between(stack_of_screen(&tree), stack_of_screen(&tree))));
    tree_finish(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(painting_only_damage_gives_the_whole_picture),
        cmocka_unit_test(damage_is_enough_whatever_happens),
        cmocka_unit_test(a_spinner_and_a_small_fade_damage_only_their_boxes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
