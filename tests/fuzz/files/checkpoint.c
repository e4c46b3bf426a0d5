/*
 * Starts from a state directory as the daemon does, which composes a frame. Then it renders the scenes anew,
 * composes a later frame, saves, and starts again: what was restored once must be restored again.
 */
#include <sanitizer/lsan_interface.h>
#include <stdio.h>

#include "render/compose.h"
#include "server/paint.h"
#include "server/server.h"
#include "tests/fuzz/files/checkpoint_seal.h"
#include "tests/fuzz/files/scratch.h"
#include "tests/fuzz/fuzz.h"
#include "text/text.h"

enum { WIDTH = 80, HEIGHT = 60, MEMORY = 32 << 20, MOST_SCENE_PIXELS = 400 * 300 };

#define RENDER_NS (100 * NS_PER_MS)

/* Fontconfig links its memory by offsets, which the leak checker can't follow while the fonts are open. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\n";
}

static void ignore(void *data)
{
}

static bool always(void *data)
{
    return true;
}

/* The threads and the fonts take too long to make for each input. */
static void lend_parts(struct server *server)
{
    static struct loop *loop;
    static struct pool *pool;
    static struct fonts *fonts;
    if (!loop)
        REQUIRE((loop = loop_create()) && (pool = pool_create(loop, 1)) &&
                (fonts = fonts_create(NULL, NULL)));
    server->loop = loop;
    server->pool = pool;
    server->fonts = fonts;
}

static void start(struct server *server)
{
    static const struct compositor_listener listener = {ignore, ignore, ignore, always};
    *server = (struct server){.settings = {.isa = isa_best(), .width = WIDTH, .height = HEIGHT}};
    (void)snprintf(server->settings.output, SETTINGS_PATH_SIZE, "headless:%dx%d", WIDTH, HEIGHT);
    (void)snprintf(server->settings.state_dir, SETTINGS_PATH_SIZE, "%s", scratch_folder());
    lend_parts(server);
    problems_init(&server->problems);
    tree_init(&server->tree, MEMORY);
    checkpoint_open(server);
    REQUIRE(server->checkpoint.store && server->events.seq >= 0 && server->events.seq < INT64_MAX / 4 * 3);
    REQUIRE(compositor_create(server->loop, server->pool, &server->tree, &server->settings, &server->problems,
                              &listener, server, &server->compositor) == 0);
    compositor_stop(server->compositor);
    checkpoint_restore(server);
}

static void stop(struct server *server)
{
    checkpoint_close(server);
    compositor_destroy(server->compositor);
    tree_finish(&server->tree);
    REQUIRE(server->tree.budget.used == 0);
    problems_finish(&server->problems);
}

static void render_scene(struct server *server, const struct layer *layer, struct work *work)
{
    struct box place = layer_place(layer);
    struct draft draft;
    struct change *change;
    draft_init(&draft, &server->tree, layer->owner);
    if (box_width(place) * box_height(place) <= MOST_SCENE_PIXELS &&
        draft_open(&draft, layer->path, &change) == 0 && draft_scene(change) && draft_close(&draft)) {
        work_limit(work, RENDER_NS);
        paint_draft(&(struct painting){&draft, isa_best()}, work);
    }
    draft_discard(&draft);
}

static int go_on(void *data, struct work *work)
{
    struct server *server = data;
    const struct tree *tree = &server->tree;
    for (const struct layer *layer = tree_next(tree, NULL); layer; layer = tree_next(tree, layer))
        if (layer->now.scene)
            render_scene(server, layer, work);

    struct box screen = {0, 0, WIDTH, HEIGHT};
    struct stack *stack = stack_create(tree, (struct size){WIDTH, HEIGHT}, screen,
                                       timeline_now(&tree->timeline) + NS_PER_S / 3);
    REQUIRE(stack);
    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    for (int column = 0; column < tile_span(screen).x1; column++)
        compose_box(stack, box_intersect(tile_box(column, 0), screen), isa_best(), scratch);
    stack_destroy(stack);
    return 0;
}

static size_t save(struct server *server)
{
    struct saver *saver = &server->checkpoint.saver;
    saver->store = server->checkpoint.store;
    saver->snapshot = snapshot_create(&server->tree, server->checkpoint.screen, server->events.seq);
    REQUIRE(saver->snapshot);
    saver_save(saver);
    REQUIRE(!saver->error && saver->worst.detail == DETAIL_ALL);
    size_t users = saver->snapshot->count;
    snapshot_destroy(saver->snapshot);
    return users;
}

static size_t count_layers(const struct tree *tree)
{
    size_t count = 0;
    for (const struct layer *layer = tree_next(tree, NULL); layer; layer = tree_next(tree, layer))
        count++;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scratch_empty();
    checkpoint_seal(scratch_folder(), data, size);
    struct server server;
    start(&server);
    pool_run(server.pool, go_on, &server);
    size_t layers = count_layers(&server.tree);
    bool modest = server.tree.budget.used < MEMORY / 16;
    bool again = !server.checkpoint.notice_shown && save(&server) && modest;
    stop(&server);
    if (again) {
        start(&server);
        REQUIRE(count_layers(&server.tree) == layers && !server.checkpoint.incomplete);
        stop(&server);
    }
    return 0;
}
