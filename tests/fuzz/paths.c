/*
 * A line of path data, and then lines such as `fill=PAINT`, `clip=PATH` and `transform=LIST`, all unquoted.
 * What is valid of them is drawn by the plain kernels and by the best, which must agree.
 */
#include <errno.h>
#include <math.h>

#include "pixel/image.h"
#include "protocol/path.h"
#include "protocol/text.h"
#include "protocol/validate.h"
#include "protocol/value.h"
#include "server/shapes.h"
#include "tests/fuzz/codecs.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

enum { WIDTH = 70, HEIGHT = 66, PATTERN_SIDE = 5, MEMORY = 16 << 20 };

#define CPU_LIMIT_NS (20 * NS_PER_MS)

static bool finite_point(struct path_point point)
{
    return isfinite(point.x) && isfinite(point.y);
}

/* `data` is where the last one ended. */
static int check_segment(void *data, const struct path_segment *segment)
{
    struct path_point *pen = data;
    const struct path_arc *arc = &segment->arc;
    REQUIRE(finite_point(segment->to));
    REQUIRE(segment->step == PATH_MOVE || (segment->from.x == pen->x && segment->from.y == pen->y));
    if (segment->step == PATH_ARC) {
        REQUIRE(finite_point(arc->center) && isfinite(arc->rx) && isfinite(arc->ry));
        REQUIRE(arc->rx > 0 && arc->ry > 0 && isfinite(arc->start) && fabs(arc->sweep) <= 2 * M_PI);
    }
    *pen = segment->to;
    return 0;
}

static const struct field *take_key(struct scan *line)
{
    const char *equals = memchr(line->at, '=', scan_length(*line));
    const struct field *field = equals ? field_by_name(&verbs[VERB_PATH], line->at, equals - line->at) : NULL;
    if (field)
        line->at = equals + 1;
    return field;
}

/* Leaves the command as it was if the value is refused. */
static void set_value(struct command *command, const struct field *field, struct scan text,
                      struct arena *arena)
{
    struct command trial = {.verb = command->verb};
    struct refusal refusal = {0};
    char *exact = exact_copy(text);
    int result = value_parse(field, scan_bytes(exact, scan_length(text)), arena, command_slot(&trial, field),
                             &refusal);
    free(exact);
    if (result == 0)
        result = field_validate(&trial, field, &refusal);
    if (result == 0)
        value_copy(field->type, command_slot(command, field), command_value(&trial, field));
    else
        check_refusal(result, &refusal);
}

static struct image *make_pattern(struct budget *budget, struct work *work)
{
    struct image *image = image_create(budget, PATTERN_SIDE, PATTERN_SIDE);
    for (uint32_t i = 0; i < PATTERN_SIDE * PATTERN_SIDE; i++)
        image->pixels[i] = 0xc0000000 + i * 0x070301;
    REQUIRE(image_seal(image, work) == 0);
    return image;
}

static int draw(void *data, struct work *work)
{
    struct budget budget;
    budget_init(&budget, NULL, MEMORY);
    struct image *pattern = make_pattern(&budget, work);
    struct shape shape = {data, .fill = pattern, .stroke = pattern};
    struct shapes shapes = {WIDTH, HEIGHT, .items = &shape, .count = 1, .screen_height = HEIGHT};
    struct sheet *plain = NULL, *best = NULL;
    work_limit(work, CPU_LIMIT_NS);
    if (shapes_render(&shapes, ISA_NONE, &budget, work, &plain) == 0 &&
        shapes_render(&shapes, isa_best(), &budget, work, &best) == 0)
        for (int y = 0; y < HEIGHT; y += 3)
            for (int x = y % 2; x < WIDTH; x += 2)
                REQUIRE(sheet_pixel(plain, x, y) == sheet_pixel(best, x, y));
    sheet_unref(plain);
    sheet_unref(best);
    image_unref(pattern);
    REQUIRE(budget.used == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct pool *pool;
    pool = pool ? pool : pool_create(NULL, 1);
    struct arena arena = {0};
    struct command command = {.verb = &verbs[VERB_PATH]};
    struct refusal refusal;
    struct scan rest = scan_bytes(data, size);
    set_value(&command, &command.verb->fields[0], take_line(&rest), &arena);
    while (!scan_done(rest)) {
        struct scan line = take_line(&rest);
        const struct field *field = take_key(&line);
        if (field)
            set_value(&command, field, line, &arena);
    }
    if (command_validate(&command, &refusal) == 0) {
        struct path_sink sink = {check_segment, &(struct path_point){NAN, NAN}, WIDTH, HEIGHT};
        REQUIRE(path_parse(command.path.data, &sink, &refusal) == 0);
        check_round_trip(&command);
        pool_run(pool, draw, &command);
    }
    arena_finish(&arena);
    return 0;
}

static const struct field *random_style_key(struct grammar *grammar)
{
    const struct verb *push = &verbs[VERB_PUSH];
    return &push->fields[grammar_below(grammar, push->field_count)];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct grammar grammar = {seed};
    struct scan line = random_line(&grammar, scan_bytes(data, size));
    bool first = line.at == (const char *)data;
    size_t choice = grammar_below(&grammar, 8);
    if (choice < 3) {
        mutate_bytes(&grammar, line);
    } else if (choice < 5) {
        mutate_number(&grammar, line);
    } else if (choice < 6 && first) {
        grammar_value(&grammar, &verbs[VERB_PATH].fields[0]);
    } else {
        const struct field *field = random_style_key(&grammar);
        line.at = choice < 6 ? line.at - 1 : line.end;
        grammar_print(&grammar, "\n%s", field->label);
        grammar_value(&grammar, field);
    }
    return mutate_replace(&grammar, line, data, size, most);
}
