/*
 * A line, and then a stream. After a `video` command the stream is YUV4MPEG2, and after `planes` it is that
 * frame's bytes. Each frame is painted into a small layer, by the plain kernels and by the best, which must
 * agree. A frame that the input ends in is filled up, so that short inputs reach large and odd sizes.
 */
#include <stdlib.h>
#include <string.h>

#include "clients/rasterctl/video_pace.h"
#include "clients/rasterctl/video_y4m.h"
#include "protocol/planes.h"
#include "protocol/text.h"
#include "protocol/validate.h"
#include "server/video.h"
#include "tests/fuzz/fuzz.h"

enum { WIDTH = 70, HEIGHT = 66, MOST_FRAMES = 3, MOST_FRAME_BYTES = 100000, MEMORY = 64 << 20 };

struct stream {
    const uint8_t *at, *end;
};

static size_t left(const struct stream *stream, size_t most)
{
    size_t size = (size_t)(stream->end - stream->at);
    return size < most ? size : most;
}

static struct sheet *paint(struct draft *draft, const struct command *command, enum isa isa,
                           struct work *work)
{
    struct change *change;
    REQUIRE(draft_open(draft, "video", &change) == 0);
    video_prepare(change, command);
    REQUIRE(draft_mark(change, &(struct mark){command, .size = {WIDTH, HEIGHT}}) == 0);
    REQUIRE(video_paint(change, isa, work) == 0);
    struct sheet *sheet = sheet_ref(change->state.pixels);
    draft_discard(draft);
    return sheet;
}

static int paint_both_ways(void *command, struct work *work)
{
    struct tree tree;
    struct draft draft;
    tree_init(&tree, MEMORY);
    tree.width = WIDTH;
    tree.height = HEIGHT;
    draft_init(&draft, &tree, tree_owner(&tree, 0));
    struct sheet *plain = paint(&draft, command, ISA_NONE, work),
                 *best = paint(&draft, command, isa_best(), work);
    for (int i = 0; i < WIDTH * HEIGHT; i += 7) {
        uint32_t pixel = sheet_pixel(plain, i % WIDTH, i / WIDTH);
        REQUIRE(pixel == sheet_pixel(best, i % WIDTH, i / WIDTH) && (!pixel || pixel >> 24 == 255));
    }
    sheet_unref(plain);
    sheet_unref(best);
    tree_finish(&tree);
    REQUIRE(tree.budget.used == 0);
    return 0;
}

/* Gives the number of bytes that were missing. */
static size_t show(struct command *command, struct stream *stream)
{
    static struct pool *pool;
    if (!pool)
        REQUIRE((pool = pool_create(NULL, 1)));
    size_t size = planes_layout(&command->planes).bytes, given = left(stream, size);
    if (size <= MOST_FRAME_BYTES) {
        uint8_t *bytes = malloc(size);
        REQUIRE(bytes);
        memcpy(memset(bytes, 0x9c, size), stream->at, given);
        command->planes.pixels = (struct rasterd_bytes){bytes, size};
        struct refusal refusal;
        REQUIRE(command_validate(command, &refusal) == 0 && command_validate_arrays(command, &refusal) == 0);
        pool_run(pool, paint_both_ways, command);
        free(bytes);
    }
    stream->at += given;
    return size - given;
}

static void play(const struct rasterd_video *request, struct stream *stream)
{
    struct y4m parser = {0};
    struct pace pace = {0};
    struct refusal refusal;
    size_t missing = 0;
    while (stream->at < stream->end && parser.frames < MOST_FRAMES) {
        size_t count = left(stream, y4m_wanted(&parser));
        int step = y4m_feed(&parser, (const char *)stream->at, count, &refusal);
        stream->at += count;
        if (step < 0)
            return;
        if (step != Y4M_PLANES)
            continue;
        struct command command = {&verbs[VERB_PLANES], .planes = parser.format.planes};
        command.planes.as_placement = request->as_placement;
        command.planes.matrix = request->matrix;
        missing = show(&command, stream);
        pace_next(&pace, (struct arrival){pace.end, 0, parser.format.rate, parser.format.seconds});
        REQUIRE(pace.end > pace.due);
    }
    REQUIRE(y4m_end(&parser, missing, &refusal) < 0 || (parser.frames && !missing));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = memchr(data, '\n', size);
    if (!newline)
        return 0;
    struct stream stream = {newline + 1, data + size};
    struct arena arena = {0};
    struct command *command;
    struct refusal refusal;
    if (text_parse_line((const char *)data, (size_t)(newline - data), &arena, &command, &refusal) == 0 &&
        command) {
        if (command->verb->kind == VERB_VIDEO)
            play(&command->video, &stream);
        else if (command->verb->kind == VERB_PLANES && command->planes.more != RASTERD_ON)
            show(command, &stream);
    }
    arena_finish(&arena);
    return 0;
}
