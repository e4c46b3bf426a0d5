#include "server/checkpoint/reels.h"

#include <errno.h>

#include "model/reel_levels.h"
#include "server/checkpoint/assets.h"
#include "server/checkpoint/sheets.h"
#include "server/reel_recipe.h"

struct reel_setting {
    int64_t epoch;
    int32_t width, height, screen_height, unused;
};

/* The roles of a reel's images, as the keys that come before them. */
enum role { ROLE_IMAGE, ROLE_FILL, ROLE_STROKE, ROLE_COUNT };

static void save_image(struct writer *writer, uint32_t role, struct image *image)
{
    if (!image)
        return;
    writer_add(writer, TAG_KEY, &role, sizeof role);
    asset_save(writer, "reel", image);
}

static void save_first_frame(struct writer *writer, const struct reel_recipe *recipe)
{
    struct command keys = {recipe->shape.command->verb, .bitmap = recipe->shape.command->bitmap};
    keys.bitmap.delays.count = 1;
    keys.bitmap.patches = (struct rasterd_points){0};
    writer_add_command(writer, &keys);
    struct box whole = recipe->frames[0].patch;
    writer_add(writer, TAG_KEY, &(uint32_t){ROLE_IMAGE}, sizeof(uint32_t));
    asset_save_pixels(writer, "reel", recipe->shape.image->pixels, (struct size){whole.x1, whole.y1},
                      &(struct stamp){0});
}

static void save_pushes(struct writer *writer, const struct pushed *pushed)
{
    if (!pushed)
        return;
    save_pushes(writer, pushed->outer);
    writer_add_command(writer, pushed->command);
}

static void save_reel(struct writer *layer, struct reel_recipe *recipe, enum detail detail)
{
    bool cut = recipe->reel.kind == REEL_FILM && detail != DETAIL_ALL;
    if (!cut && writer_add_stamped(layer, TAG_REEL, &recipe->stamp))
        return;
    struct writer writer = writer_within(layer);
    struct reel_setting setting = {recipe->reel.epoch, recipe->size.width, recipe->size.height,
                                   recipe->screen_height};
    writer_add(&writer, TAG_REEL_SETTING, &setting, sizeof setting);
    save_pushes(&writer, recipe->shape.pushed);
    if (cut) {
        save_first_frame(&writer, recipe);
    } else {
        writer_add_command(&writer, recipe->shape.command);
        save_image(&writer, ROLE_IMAGE, recipe->shape.image);
    }
    save_image(&writer, ROLE_FILL, recipe->shape.fill);
    save_image(&writer, ROLE_STROKE, recipe->shape.stroke);
    writer_add_blob(layer, TAG_REEL, &writer, cut ? NULL : &recipe->stamp);
}

void reels_save(struct writer *layer, const struct reels *reels, enum detail detail)
{
    for (int i = 0; reels && i < reels->count; i++) {
        sheet_save(layer, TAG_BELOW, reels->levels[i].below);
        save_reel(layer, reel_recipe_of(reels->levels[i].reel), detail);
    }
}

/* One reel as it is read. */
struct parts {
    struct buffer records;
    struct arena arena;
    struct reel_setting setting;
    const struct command *command;
    struct pushed pushes[LIMIT_PUSH_DEPTH];
    int depth;
    uint32_t role;
    struct image *images[ROLE_COUNT];
};

static int read_command(struct parts *parts, const struct record *record)
{
    struct command *command;
    int error = record_command(record, &parts->arena, &command);
    if (error)
        return error;
    if (reel_recipe_suits(command)) {
        parts->command = command;
        return 0;
    }
    if (command->verb->kind != VERB_PUSH || parts->depth == LIMIT_PUSH_DEPTH)
        return -EBADMSG;
    parts->pushes[parts->depth] =
        (struct pushed){command, parts->depth ? &parts->pushes[parts->depth - 1] : NULL};
    parts->depth++;
    return 0;
}

static int read_part(const struct source *source, struct parts *parts, const struct record *record)
{
    switch (record->tag) {
    case TAG_REEL_SETTING:
        return record_value(record, &parts->setting, sizeof parts->setting);
    case TAG_COMMAND:
        return read_command(parts, record);
    case TAG_KEY:
        return record_value(record, &parts->role, sizeof parts->role);
    case TAG_ASSET:
        return parts->role < ROLE_COUNT ? asset_load_image(source, record, &parts->images[parts->role])
                                        : -EBADMSG;
    default:
        return 0;
    }
}

static bool has_patterns(const struct parts *parts)
{
    struct rasterd_style style = *command_style(parts->command);
    for (int i = parts->depth - 1; i >= 0; i--) {
        const struct rasterd_style *outer = command_style(parts->pushes[i].command);
        style.fill = style.fill.kind ? style.fill : outer->fill;
        style.stroke = style.stroke.kind ? style.stroke : outer->stroke;
    }
    return (style.fill.kind != RASTERD_PAINT_PATTERN || parts->images[ROLE_FILL]) &&
           (style.stroke.kind != RASTERD_PAINT_PATTERN || parts->images[ROLE_STROKE]);
}

static bool is_whole(const struct parts *parts)
{
    const struct reel_setting *setting = &parts->setting;
    return parts->command && has_patterns(parts) && setting->epoch >= 0 && setting->epoch <= TIMELINE_END &&
           setting->width > 0 && setting->width <= LIMIT_IMAGE_SIDE && setting->height > 0 &&
           setting->height <= LIMIT_IMAGE_SIDE && setting->screen_height > 0;
}

static int read_recipe(const struct source *source, const struct record *link, struct reel_recipe **recipe)
{
    struct parts parts = {0};
    int error = record_get_records(source, link, &parts.records);
    for (struct record record = {0}; !error && record_next(&parts.records, &record);)
        error = read_part(source, &parts, &record);
    if (!error && !is_whole(&parts))
        error = -EBADMSG;
    if (!error) {
        struct shape shape = {parts.command, parts.depth ? &parts.pushes[parts.depth - 1] : NULL,
                              parts.images[ROLE_IMAGE], parts.images[ROLE_FILL], parts.images[ROLE_STROKE]};
        *recipe = reel_recipe_create(&shape, (struct size){parts.setting.width, parts.setting.height},
                                     parts.setting.screen_height, &source->owner->budget);
        if (*recipe)
            (*recipe)->reel.epoch = parts.setting.epoch;
        else
            error = -ENOMEM;
    }
    buffer_finish(&parts.records);
    arena_finish(&parts.arena);
    return error;
}

struct revival {
    const struct reels_loading *loading;
    struct reel_recipe *recipe;
};

/* With other fonts than before, a ticker's text may fit. It is then scrolled all the same. */
static int revive(void *data, struct work *work)
{
    const struct reels_loading *loading = ((struct revival *)data)->loading;
    struct reel_recipe *recipe = ((struct revival *)data)->recipe;
    int64_t time = timeline_now(loading->timeline);
    struct reel_order order = {time, timeline_wall(loading->timeline, time) - time, .isa = loading->isa,
                               loading->fonts, work};
    struct reel_face face;
    int error = min_int(reel_recipe_measure(recipe, &order, &(struct refusal){0}), 0);
    if (!error && box_empty(recipe->reel.place))
        return -EBADMSG;
    recipe->reel.epoch = time_min(recipe->reel.epoch, time);
    if (!error && !(error = reel_recipe_render(recipe, &order, &face)))
        reel_add_face(&recipe->reel, face);
    return error;
}

static struct reel_editing editing_of(const struct source *source, struct layer_state *state,
                                      struct size size)
{
    return (struct reel_editing){state, size, &source->owner->budget, source->work};
}

static int load_reel(const struct reels_loading *loading, const struct record *link,
                     struct layer_state *state)
{
    struct reel_recipe *recipe = NULL;
    int error = loading->fonts ? read_recipe(loading->source, link, &recipe) : -EBADMSG;
    if (error)
        return error;
    struct reel_editing editing = editing_of(loading->source, state, recipe->size);
    error = source_render(loading->source, revive, &(struct revival){loading, recipe});
    if (error || (error = reel_levels_add(&editing, &recipe->reel)))
        reel_unref(&recipe->reel);
    return error;
}

/* The state has pixels here only if the reel above them was lost. */
static int load_pixels(const struct source *source, const struct record *link, struct layer_state *state)
{
    struct sheet *sheet = NULL, *below = state->pixels;
    int error = sheet_load(source, link, &sheet);
    if (error)
        return error;
    state->pixels = sheet;
    struct reel_editing editing = editing_of(source, state, (struct size){sheet->width, sheet->height});
    error = reel_levels_underlay(&editing, below);
    sheet_unref(below);
    return error;
}

int reels_load(const struct reels_loading *loading, const struct buffer *records, struct layer_state *state)
{
    int first_error = 0;
    for (struct record record = {0}; record_next(records, &record);) {
        int error = 0;
        if (record.tag == TAG_BELOW || record.tag == TAG_PIXELS)
            error = load_pixels(loading->source, &record, state);
        else if (record.tag == TAG_REEL)
            error = load_reel(loading, &record, state);
        first_error = first_error ? first_error : error;
    }
    return first_error;
}
