/* Workloads that look like what people draw. */
#include <err.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "shapes.h"
#include "workload.h"

#define MOST_PATHS 1000
#define COLUMNS 3
#define COLUMN_BYTES 3600

static void *keep(struct workload *workload, const void *data, size_t size)
{
    void *copy = arena_copy(&workload->arena, data, size);
    if (!copy)
        errx(1, "out of memory");
    return copy;
}

static int add_segment(void *segments, const struct path_segment *segment)
{
    if (segment->step == PATH_QUADRATIC || segment->step == PATH_ARC)
        errx(1, "the drawing has other curves than cubic ones");
    g_array_append_vals(segments, segment, 1);
    return 0;
}

static void take_path(struct workload *workload, struct item *item, const char *data)
{
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(struct path_segment));
    struct refusal refusal;
    if (path_parse(data, &(struct path_sink){add_segment, segments}, &refusal))
        errx(1, "%s", refusal.message);
    item->text = keep(workload, data, strlen(data) + 1);
    item->segment_count = segments->len;
    item->segments = keep(workload, segments->data, segments->len * sizeof *item->segments);
    g_array_free(segments, TRUE);
}

static void take_style(struct item *item, const char *style)
{
    const char *const keys[2] = {"fill:", "stroke:"}, *width = strstr(style, "stroke-width:");
    *item = (struct item){.stroke_width = width ? strtod(strchr(width, ':') + 1, NULL) : 1};
    for (int i = 0; i < 2; i++) {
        const char *key = strstr(style, keys[i]), *hash = key ? strchr(key, '#') : NULL;
        if (!hash)
            continue;
        unsigned long rgb = strtoul(hash + 1, NULL, 16);
        for (int k = 0; k < 3; k++)
            item->colors[i][k] = (float)(rgb >> (16 - 8 * k) & 255) / 255;
        item->colors[i][3] = 1;
    }
}

/* In this file each path lies alone in a group, which has its style. */
static void take_element(GMarkupParseContext *context, const char *element, const char **names,
                         const char **values, void *data, GError **error)
{
    struct workload *workload = data;
    for (size_t i = 0; names[i] && workload->count < MOST_PATHS; i++) {
        if (strcmp(names[i], "style") == 0)
            take_style(&workload->items[workload->count], values[i]);
        else if (strcmp(names[i], "d") == 0)
            take_path(workload, &workload->items[workload->count++], values[i]);
    }
}

struct workload workload_tiger(const char *path)
{
    struct workload workload = {ROW_TIGER, .items = allocate(MOST_PATHS, sizeof(struct item)), .scale = 2,
                                .shift = {840, 340}};
    static const GMarkupParser parser = {take_element};
    GMarkupParseContext *context = g_markup_parse_context_new(&parser, 0, &workload, NULL);
    char *text;
    GError *error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error) ||
        !g_markup_parse_context_parse(context, text, -1, &error))
        errx(1, "%s: %s", path, error->message);
    g_markup_parse_context_free(context);
    g_free(text);
    return workload;
}

/* The commonest come first. */
static const char vocabulary[] =
    "the of and to a in is for on at with from will be are by or your this all not please trains platform "
    "station service tickets passengers between after before until only every first last next may must can "
    "north south east west morning evening weekend Sunday Friday March October 7 12 45 08:30 23:15 line "
    "route "
    "stop change delay works bridge river airport museum market harbour office staff entrance lift stairs "
    "luggage bicycles children wheelchair information timetable replacement connection engineering "
    "approximately available closed open running leaving arriving waiting travelling valid free quiet busy "
    "early late different following minutes hours journey carriage front rear doors gates keep take use ask "
    "allow check follow board leave find buy show help thank you we our their there where which while "
    "because during without through across towards café off-peak (except holidays) isn't traffic flooding";

static void write_prose(GString *text, char **words, uint32_t *seed)
{
    bool opening = true;
    guint count = g_strv_length(words);
    while (text->len < COLUMN_BYTES) {
        float rank = random_unit(seed), pause = random_unit(seed);
        const char *word = words[(int)(rank * rank * (float)count)];
        g_string_append_printf(text, "%c%s", opening ? g_ascii_toupper(*word) : *word, word + 1);
        opening = pause < 0.08F;
        g_string_append(text, pause < 0.01F ? ".\n" : opening ? ". " : pause < 0.14F ? ", " : " ");
    }
}

struct workload workload_page(void)
{
    struct workload workload = {ROW_PAGE, 16, COLUMNS, allocate(COLUMNS, sizeof(struct item))};
    char **words = g_strsplit(vocabulary, " ", 0);
    uint32_t seed = 12345;
    for (int i = 0; i < COLUMNS; i++) {
        GString *text = g_string_new("");
        write_prose(text, words, &seed);
        workload.items[i] = (struct item){30 + i * (COLUMN_WIDTH + 30), 30, .colors = {{0.8F, 0.8F, 0.8F, 1}},
                                          .text = keep(&workload, text->str, text->len + 1)};
        g_string_free(text, TRUE);
    }
    g_strfreev(words);
    return workload;
}
