#include "server/checkpoint/notice.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/draft.h"
#include "protocol/command.h"
#include "server/paint.h"

#define LAYER_NAME "out-of-service"
#define WORDS "OUT OF SERVICE"

/* Lengths are in units, of which a capital is 100 high. The picture fits in a box of this size. */
enum { DESIGN_WIDTH = 1700, DESIGN_HEIGHT = 1100, LETTER_GAP = 34, LETTER_WEIGHT = 13 };

/* The lines to stroke, as path data in absolute coordinates. Free ends reach to where a stroke's edge does.
 */
static const struct glyph {
    char letter;
    int width;
    const char *path;
} glyphs[] = {
    {' ', 14, ""},
    {'C', 84, "M84 15C75 5 63 -1 49 -1C21 -1 0 21 0 50C0 79 21 101 49 101C63 101 75 95 84 85"},
    {'E', 60, "M60 0L0 0L0 100L60 100M0 49L54 49"},
    {'F', 56, "M58 0L0 0L0 106.5M0 50L52 50"},
    {'I', 2, "M1 -6.5L1 106.5"},
    {'O', 94, "M47 -1C75 -1 94 21 94 50C94 79 75 101 47 101C19 101 0 79 0 50C0 21 19 -1 47 -1Z"},
    {'R', 62, "M0 106.5L0 0L32 0C51 0 62 11 62 28C62 45 51 56 32 56L0 56M32 56L63 104.5"},
    {'S', 64,
     "M63 12C55 3 45 -1 33 -1C15 -1 3 9 3 24C3 58 63 40 63 75C63 91 50 101 31 101C17 101 6 95 -3 85"},
    {'T', 68, "M-6 0L74 0M34 0L34 106.5"},
    {'U', 72, "M0 -6.5L0 63C0 87 14 101 36 101C58 101 72 87 72 63L72 -6.5"},
    {'V', 72, "M-4 -4.5L34 100L38 100L76 -4.5"},
};

struct sketch {
    struct draft draft;
    struct change *change;
    struct arena arena;
    enum isa isa;
    double x, y, unit; /* the screen's middle, and pixels to a unit */
    int error;
};

static void add(struct sketch *sketch, const struct command *command)
{
    const struct command *copy = sketch->error ? NULL : command_copy(command, &sketch->arena);
    if (!copy) {
        sketch->error = -ENOMEM;
        return;
    }
    struct mark mark = {copy, .size = draft_size(&sketch->draft, sketch->change->layer)};
    sketch->error = draft_mark(sketch->change, &mark);
}

static void stroke(struct sketch *sketch, const char *path, double x, double y, double width, uint32_t color)
{
    struct buffer data = {0};
    for (int count = 0; *path;) {
        char *end, text[32];
        double value = strtod(path, &end);
        if (end == path) {
            buffer_append(&data, path++, 1);
            continue;
        }
        value = count++ % 2 ? sketch->y + (y + value) * sketch->unit : sketch->x + (x + value) * sketch->unit;
        (void)snprintf(text, sizeof text, "%.2f ", value);
        buffer_append_text(&data, text);
        path = end;
    }
    buffer_append(&data, "", 1);
    if (data.failed)
        sketch->error = -ENOMEM;
    add(sketch, &(struct command){&verbs[VERB_PATH], .path = {.data = data.data,
                                                              .stroke = RASTERD_SOLID(RASTERD_HEX(color)),
                                                              .width = RASTERD_PX(width * sketch->unit)}});
    buffer_finish(&data);
}

static void disc(struct sketch *sketch, double y, double radius, uint32_t color)
{
    add(sketch,
        &(struct command){&verbs[VERB_CIRCLE], .circle = {.cx = RASTERD_PX(sketch->x),
                                                          .cy = RASTERD_PX(sketch->y + y * sketch->unit),
                                                          .r = RASTERD_PX(radius * sketch->unit),
                                                          .fill = RASTERD_SOLID(RASTERD_HEX(color))}});
}

static const struct glyph *glyph_of(char letter)
{
    for (size_t i = 0; i < ARRAY_LENGTH(glyphs); i++)
        if (glyphs[i].letter == letter)
            return &glyphs[i];
    return glyphs;
}

static void draw(struct sketch *sketch)
{
    const uint32_t night = 0x141a24, amber = 0xf2b441, paper = 0xeef1f5;
    add(sketch, &(struct command){&verbs[VERB_CLEAR], .clear.fill = RASTERD_SOLID(RASTERD_HEX(night))});
    disc(sketch, -110, 160, amber);
    stroke(sketch, "M0 -95L0 30", 0, -110, 36, night);
    disc(sketch, -110 + 76, 23, night);

    double x = LETTER_GAP / 2.0;
    for (const char *letter = WORDS; *letter; letter++)
        x -= (glyph_of(*letter)->width + LETTER_GAP) / 2.0;
    for (const char *letter = WORDS; *letter; letter++) {
        const struct glyph *glyph = glyph_of(*letter);
        if (*glyph->path)
            stroke(sketch, glyph->path, x, 160, LETTER_WEIGHT, paper);
        x += glyph->width + LETTER_GAP;
    }
}

static int paint(void *data, struct work *work)
{
    struct sketch *sketch = data;
    return paint_draft(&(struct painting){&sketch->draft, sketch->isa}, work);
}

int notice_show(struct tree *tree, struct pool *pool, enum isa isa)
{
    struct owner *owner = tree_owner(tree, NOTICE_UID);
    if (!owner)
        return -ENOMEM;
    struct sketch sketch = {
        .isa = isa,
        .x = tree->width / 2.0,
        .y = tree->height / 2.0,
        .unit = fmin((double)tree->width / DESIGN_WIDTH, (double)tree->height / DESIGN_HEIGHT),
    };
    draft_init(&sketch.draft, tree, owner);
    sketch.error = draft_open(&sketch.draft, LAYER_NAME, &sketch.change);
    draw(&sketch);
    if (!sketch.error && draft_close(&sketch.draft))
        sketch.error = pool_run(pool, paint, &sketch);
    if (!sketch.error)
        draft_commit(&sketch.draft);
    draft_discard(&sketch.draft);
    arena_finish(&sketch.arena);
    return sketch.error;
}

int notice_remove(struct tree *tree)
{
    struct owner *owner = tree_owner(tree, NOTICE_UID);
    if (!owner)
        return -ENOMEM;
    struct draft draft;
    draft_init(&draft, tree, owner);
    struct layer *layer = draft_find(&draft, LAYER_NAME);
    int error = layer ? draft_remove(&draft, layer) : 0;
    if (!error)
        draft_commit(&draft);
    draft_discard(&draft);
    return error;
}
