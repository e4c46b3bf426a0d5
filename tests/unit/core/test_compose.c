/* Random changes to a tree of layers, held to a per-pixel formula, painting only what is reported as damage.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/fade.h"
#include "model/tracks.h"
#include "pixel/bounds.h"
#include "pixel/spans.h"
#include "render/compose.h"
#include "render/patches.h"
#include "testing.h"

enum { WIDTH = 200, HEIGHT = 150, TILES = 12 };

static const char *const paths[] = {"a", "b", "c", "a/x", "a/y", "b/x", "a/x/p", "a/x/q"};

static uint32_t random_pixel(uint32_t *seed, bool opaque)
{
    uint32_t color = 0xff000000 | (uint32_t)random_below(seed, 1 << 24);
    return opaque ? color : pixel_scale(color, (uint32_t)random_below(seed, 256));
}

static void scribble(struct change *change, uint32_t *seed)
{
    struct size size = draft_size(change->draft, change->layer);
    int x = random_below(seed, size.width), y = random_below(seed, size.height);
    struct box area = box_intersect((struct box){x - 70, y - 70, x + random_below(seed, 100) + 1, y + 1},
                                    (struct box){0, 0, size.width, size.height});
    struct budget *budget = &change->draft->owner->budget;
    struct sheet *sheet = sheet_create(budget, size.width, size.height, change->state.pixels, area);

    struct box cells = tile_span(area);
    for (int i = 0; i < box_width(cells) * box_height(cells); i++) {
        struct cell *cell =
            sheet_cell(sheet, cells.x0 + i % box_width(cells), cells.y0 + i / box_width(cells));
        bool opaque = random_below(seed, 2);
        if (random_below(seed, 2)) {
            cell_fill(cell, random_below(seed, 4) ? random_pixel(seed, opaque) : 0);
            continue;
        }
        uint32_t *pixels = cell_replace(cell, budget);
        for (int p = 0; p < TILE_PIXELS; p++)
            pixels[p] = random_pixel(seed, opaque);
        cell->kind = opaque ? CELL_OPAQUE : CELL_MIXED;
    }
    sheet_unref(change->state.pixels);
    change->state.pixels = sheet;
}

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

static void paint_selection(const struct damage *damage, struct stack *selection,
                            uint32_t screen[HEIGHT][WIDTH])
{
    struct box boxes[TILES];
    assert_non_null(selection);
    for (int i = damage_list_tiles(damage, boxes); i-- > 0;) {
        uint32_t scratch[TILE_PIXELS];
        const uint32_t *pixels = compose_box(selection, boxes[i], isa_best(), scratch);
        for (int y = boxes[i].y0; y < boxes[i].y1; y++, pixels += TILE_SIZE)
            memcpy(&screen[y][boxes[i].x0], pixels, (size_t)box_width(boxes[i]) * sizeof *pixels);
    }
    free(selection);
}

static void paint_damage(const struct damage *damage, const struct stack *stack,
                         uint32_t screen[HEIGHT][WIDTH])
{
    paint_selection(damage, damage_select(damage, stack), screen);
}

static void painting_only_damage_gives_the_whole_picture(void **state)
{
    static uint32_t screen[HEIGHT][WIDTH];
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.width = WIDTH;
    tree.height = HEIGHT;
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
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
    tree_init(&tree, SIZE_MAX);
    tree.width = WIDTH;
    tree.height = HEIGHT;
    tree.timeline.held = true;
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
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

static void bounds_are_exact(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    uint32_t seed = 5;
    for (int round = 0; round < 200; round++) {
        struct box whole = {0, 0, 1 + random_below(&seed, 400), 1 + random_below(&seed, 400)}, expected = {0};
        struct sheet *sheet = sheet_create(&budget, whole.x1, whole.y1, NULL, whole);
        for (int count = round % 6; count > 0; count--) {
            /* Some lie beyond the edge, and mean nothing. */
            int x = random_below(&seed, sheet->extent.x1 * TILE_SIZE);
            int y = random_below(&seed, sheet->extent.y1 * TILE_SIZE);
            cell_edit(sheet_cell(sheet, x / TILE_SIZE, y / TILE_SIZE),
                      &budget)[y % TILE_SIZE * TILE_SIZE + x % TILE_SIZE] = 0x01000000;
            if (box_has(whole, x, y))
                expected = box_union(expected, (struct box){x, y, x + 1, y + 1});
        }
        assert_true(box_equal(sheet_bounds(sheet), expected));
        assert_true(box_equal(sheet_bounds(sheet), expected));
        sheet_unref(sheet);
    }
}

static int share_equal(void *data, struct work *work)
{
    struct sheet **sheets = data;
    return sheet_share_equal(sheets[1], sheets[0], work);
}

static void a_tile_redrawn_alike_is_no_damage(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct sheet *sheets[2];
    struct stack *stacks[2];
    for (int i = 0; i < 2; i++) {
        struct box all = {0, 0, 100, 64};
        sheets[i] = sheet_create(&budget, 100, 64, NULL, all);
        for (int column = 0; column < 2; column++)
            memset(cell_replace(sheet_cell(sheets[i], column, 0), &budget), 0xff,
                   sizeof(uint32_t[TILE_PIXELS]));
        stacks[i] = test_malloc(sizeof(struct stack) + sizeof(struct stack_item));
        *stacks[i] = (struct stack){all, all, .count = 1};
        stacks[i]->items[0] = (struct stack_item){.sheet = sheets[i], .box = all, .amount = 255};
    }
    sheet_cell(sheets[1], 0, 0)->tile->pixels[TILE_PIXELS - 1] = 0;
    sheet_cell(sheets[1], 1, 0)->tile->pixels[40] = 0; /* beyond the edge */
    struct pool *pool = pool_create(NULL, 1);
    assert_int_equal(pool_run(pool, share_equal, sheets), 0);
    pool_destroy(pool);

    struct damage damage;
    struct box boxes[2];
    assert_int_equal(damage_init(&damage, stacks[0]->screen), 0);
    damage_add_difference(&damage, stacks[0], stacks[1]);
    assert_int_equal(damage_list_runs(&damage, boxes), 1);
    assert_true(box_equal(boxes[0], tile_box(0, 0)));

    damage_finish(&damage);
    for (int i = 0; i < 2; i++) {
        sheet_unref(sheets[i]);
        test_free(stacks[i]);
    }
}

static void a_sheet_that_grows_is_transparent_beyond_its_old_edge(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct sheet *small = sheet_create(&budget, 10, 20, NULL, (struct box){0, 0, 1, 1});
    cell_fill(sheet_cell(small, 0, 0), 0xffffffff);
    struct sheet *large = sheet_create(&budget, 100, 100, small, (struct box){0});
    for (int i = 0; i < 100 * 100; i++)
        assert_int_equal(sheet_pixel(large, i % 100, i / 100), i % 100 < 10 && i / 100 < 20 ? 0xffffffff : 0);
    sheet_unref(small);
    sheet_unref(large);
    assert_int_equal(budget.used, 0);
}

static void a_selection_of_many_members_composes_as_all_of_them_do(void **state)
{
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.width = WIDTH;
    tree.height = HEIGHT;
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    uint32_t seed = 77;
    int narrowed = 0;
    for (int round = 0; round < 24; round++) {
        struct change *change;
        assert_int_equal(draft_open(&draft, "a", &change), 0);
        struct layer_keys keys = change->state.keys;
        keys.scale = (double[]){1, 0.1, 0.6, 1.7}[round % 4];
        keys.rotate = round % 3 * 45;
        keys.opacity = round % 5 ? 0.8 : 1;
        assert_int_equal(draft_set_keys(change, &keys), 0);
        assert_int_equal(draft_clear(change), 0);
        assert_int_equal(fade_request(change, FADE_ALL, round % 2 * NS_PER_S), 0);
        for (char path[] = "a/a"; path[2] <= 'z'; path[2]++) {
            assert_int_equal(draft_open(&draft, path, &change), 0);
            keys = change->state.keys;
            keys.x.value = random_below(&seed, 2 * WIDTH) - WIDTH / 2.0;
            keys.y.value = random_below(&seed, 2 * HEIGHT) - HEIGHT / 2.0;
            keys.w = keys.h = (struct measure){5 + random_below(&seed, 60)};
            assert_int_equal(draft_set_keys(change, &keys), 0);
            scribble(change, &seed);
        }
        draft_commit(&draft);

        struct stack *stack =
            stack_create(&tree, (struct size){WIDTH, HEIGHT}, (struct box){0, 0, WIDTH, HEIGHT},
                         timeline_now(&tree.timeline) + NS_PER_S / 2);
        for (int i = 0; i < TILES; i++) {
            struct box box = box_intersect(tile_box(i % 4, i / 4), stack->display);
            struct stack *selection = damage_select_box(box, stack);
            uint32_t scratch[2][TILE_PIXELS];
            const uint32_t *all = compose_box(stack, box, isa_best(), scratch[0]);
            const uint32_t *some = compose_box(selection, box, isa_best(), scratch[1]);
            for (int y = 0; y < box_height(box); y++)
                assert_memory_equal(all + y * TILE_SIZE, some + y * TILE_SIZE,
                                    (size_t)box_width(box) * sizeof *all);
            narrowed += selection->count > 0 && selection->count < stack->count / 2;
            free(selection);
        }
        stack_destroy(stack);
    }
    assert_true(narrowed > 50);
    tree_finish(&tree);
}

/* Many small layers in two parents, a few of which move, one of them with a child that moves too. */
static void add_crowd(struct draft *draft, uint32_t *seed)
{
    for (int i = 0; i < 400; i++) {
        char path[16];
        (void)snprintf(path, sizeof path, i == 151 ? "a/150/inner" : i < 200 ? "a/%d" : "b/%d", i);
        struct change *change;
        assert_int_equal(draft_open(draft, path, &change), 0);
        struct layer_keys keys = change->state.keys;
        keys.x.value = random_below(seed, i == 151 ? 9 : WIDTH - 20);
        keys.y.value = random_below(seed, i == 151 ? 9 : HEIGHT - 20);
        keys.w = keys.h = (struct measure){3 + random_below(seed, 12)};
        assert_int_equal(draft_set_keys(change, &keys), 0);
        scribble(change, seed);
        struct tween tween = {.duration = NS_PER_S, .alternate = true};
        if (i == 50 || i == 151)
            tracks_spin(change, NS_PER_S);
        if (i == 150 || i == 300)
            tracks_start(change, TRACKED_X, (struct measure){-300}, tween);
        if (i == 399)
            tracks_start(change, TRACKED_OPACITY, (struct measure){0}, tween);
    }
    draft_commit(draft);
}

static void assert_up_to_date(uint32_t screen[HEIGHT][WIDTH], const struct tree *tree, struct damage *damage)
{
    static uint32_t whole[HEIGHT][WIDTH];
    struct stack *stack = stack_of_screen(tree);
    damage_add(damage, damage->bounds);
    paint_damage(damage, stack, whole);
    damage_clear(damage);
    stack_destroy(stack);
    assert_memory_equal(screen, whole, sizeof whole);
}

static void patches_show_what_a_new_snapshot_would(void **state)
{
    static uint32_t screen[HEIGHT][WIDTH];
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.width = WIDTH;
    tree.height = HEIGHT;
    tree.timeline = (struct timeline){.held = true, .held_at = NS_PER_S};
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    add_crowd(&draft, &(uint32_t){5});
    struct damage damage;
    assert_int_equal(damage_init(&damage, (struct box){0, 0, WIDTH, HEIGHT}), 0);
    struct movers movers = {0};
    assert_int_equal(movers_find(&movers, &tree), 0);

    struct stack *stack = stack_of_screen(&tree);
    struct patches patches = {0};
    patches_find(&patches, stack, &tree, &movers, NS_PER_S);
    assert_in_range(patches.count, 3, 4);
    damage_add(&damage, damage.bounds);
    for (int frame = 0; frame < 25; frame++) {
        assert_true(patches_advance(&patches, &tree, tree.timeline.held_at += NS_PER_S / 10, &damage));
        paint_selection(&damage, patches_select(&patches, stack, &damage), screen);
        assert_up_to_date(screen, &tree, &damage);
    }
    patches_drop(&patches, &damage);
    paint_damage(&damage, stack, screen);
    tree.timeline.held_at = NS_PER_S;
    assert_up_to_date(screen, &tree, &damage);
    stack_destroy(stack);

    /* A turned parent's pivot and picture depend on its children. */
    draft_find(&draft, "a")->now.keys.rotate = 10;
    stack = stack_of_screen(&tree);
    patches_find(&patches, stack, &tree, &movers, NS_PER_S);
    assert_int_equal(patches.count, 0);
    stack_destroy(stack);
    movers_finish(&movers);
    damage_finish(&damage);
    tree_finish(&tree);
}

static void a_large_display_allows_its_screenfuls(void **state)
{
    struct tree tree;
    tree_init(&tree, SIZE_MAX);
    tree.width = tree.height = 4096;
    struct draft draft;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    struct sheet *veil = sheet_create(&tree.budget, 4096, 4096, NULL, (struct box){0, 0, 4096, 4096});
    for (int i = 0; i < box_area(veil->extent); i++)
        cell_fill(&veil->cells[i], 0x01000000);
    for (int count = 1; count <= 2 * LIMIT_USER_SCREENFULS; count++) {
        char path[16];
        (void)snprintf(path, sizeof path, "v%d", count);
        struct change *change;
        assert_int_equal(draft_open(&draft, path, &change), 0);
        change->state.pixels = sheet_ref(veil);
        draft_commit(&draft);
        if (count % 20)
            continue;
        struct stack *stack = stack_of_screen(&tree);
        assert_int_equal(stack->overloaded, count > LIMIT_USER_SCREENFULS);
        assert_in_range(stack->count, min_int(count, 60), min_int(count, LIMIT_USER_SCREENFULS));
        assert_int_equal(stack->items[stack->count - 1].id.layer, draft_find(&draft, path)->now.age);
        stack_destroy(stack);
    }
    sheet_unref(veil);
    tree_finish(&tree);
    assert_int_equal(tree.budget.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(painting_only_damage_gives_the_whole_picture),
        cmocka_unit_test(a_large_display_allows_its_screenfuls),
        cmocka_unit_test(patches_show_what_a_new_snapshot_would),
        cmocka_unit_test(a_selection_of_many_members_composes_as_all_of_them_do),
        cmocka_unit_test(damage_is_enough_whatever_happens),
        cmocka_unit_test(a_spinner_and_a_small_fade_damage_only_their_boxes),
        cmocka_unit_test(bounds_are_exact),
        cmocka_unit_test(a_tile_redrawn_alike_is_no_damage),
        cmocka_unit_test(a_sheet_that_grows_is_transparent_beyond_its_old_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
