#include "mesh/lines.h"

#include <errno.h>
#include <string.h>

#include "base/excess.h"
#include "base/zeroing.h"
#include "mesh/chains.h"
#include "mesh/slices.h"
#include "mesh/toll.h"

/* A shorter part is done before another thread has woken. */
#define PART_LEAST 8192
#define QUICKLY_FREED_UNITS (2 << 20)
/* Each may fault in a page. */
#define STROKES_PER_YIELD 1024

/* One thread's state while it fills one part. */
struct sorter {
    const struct lines *lines;
    struct work *work;
    int part;
    uint32_t instance;
    size_t unit_count, steps;
    float reach; /* from a stroke's middle, in pixels */
};

static int append(struct sorter *sorter, int bin, const struct stroke *stroke)
{
    struct line_list *list = lines_list(sorter->lines, sorter->part, bin);
    size_t needed = list->count + 1 + sorter->unit_count;
    if (needed > list->capacity) {
        if (budget_reserve(sorter->lines->budget, &list->units, &list->capacity, needed, sizeof *list->units))
            return -ENOMEM;
        /* The lists of neighbouring bins tend to fill up, and be copied, all at once. */
        int error = needed < SLICE_LENGTH / 16 ? 0 : work_yield(sorter->work);
        if (error)
            return error;
    }
    if (!list->count || list->units[list->heading].heading.instance != sorter->instance) {
        list->heading = list->count++;
        list->units[list->heading] = (union line_unit){.heading = {sorter->instance, 0}};
    }
    list->units[list->heading].heading.count++;
    memcpy(&list->units[list->count], stroke, sorter->unit_count * sizeof *list->units);
    list->count += sorter->unit_count;
    return ++sorter->steps % STROKES_PER_YIELD ? 0 : work_yield(sorter->work);
}

/* Along one axis, the bins from `first` up to `end` that lie within reach of an interval. */
struct bin_span {
    int first, end;
};

static struct bin_span find_span(const struct sorter *sorter, float a, float b, int count)
{
    float per_pixel = 1 / (float)sorter->lines->frame->bin_size;
    float low = (a < b ? a : b) - sorter->reach, high = (a < b ? b : a) + sorter->reach;
    return (struct bin_span){max_int((int)(low * per_pixel), 0),
                             high < 0 ? 0 : min_int((int)(high * per_pixel) + 1, count)};
}

static int sort_stroke(void *data, const struct stroke *stroke)
{
    struct sorter *sorter = data;
    const struct frame *frame = sorter->lines->frame;
    const struct tip *tips = stroke->tips;
    struct bin_span rows = find_span(sorter, tips[0].y, tips[1].y, frame->bin_rows);
    int error = 0;
    for (int row = rows.first; row < rows.end && !error; row++) {
        float top = (float)(row * frame->bin_size) - sorter->reach, x[2];
        stroke_cross_band(tips, top, top + (float)frame->bin_size + 2 * sorter->reach, x);
        struct bin_span columns = find_span(sorter, x[0], x[1], frame->bin_columns);
        for (int column = columns.first; column < columns.end && !error; column++)
            error = append(sorter, row * frame->bin_columns + column, stroke);
    }
    return error;
}

static int sort_instance(struct sorter *sorter, const struct instance *instance, size_t first, size_t end)
{
    const struct lines *lines = sorter->lines;
    if (!frame_sees(lines->frame, instance, stroke_width(lines->frame, instance)))
        return 0;
    sorter->unit_count = line_unit_count(instance);
    sorter->reach = stroke_width(lines->frame, instance) / 2 + 0.01F;
    if (!stroke_is_dashed(instance))
        return stroke_trace(lines->frame, instance, first, end, sort_stroke, sorter, sorter->work);
    /* Chains need all the edges, so they go to the part that has the first. */
    return first ? 0 : chains_trace(lines->frame, instance, sort_stroke, sorter, lines->budget, sorter->work);
}

static int sort_part(void *data, int part, int slot, struct work *work)
{
    const struct lines *lines = data;
    const struct view *view = lines->frame->view;
    struct sorter sorter = {.lines = lines, .work = work, .part = part};
    uint64_t start = lines->wire_count * part / lines->part_count;
    uint64_t end = lines->wire_count * (part + 1) / lines->part_count, before = 0;
    int error = 0;
    for (; before < end && !error; sorter.instance++) {
        const struct instance *instance = &view->instances[sorter.instance];
        uint64_t count = stroke_wanted(instance) ? instance->mesh->wires->count : 0;
        if (count && before + count > start) {
            error = sort_instance(&sorter, instance, start > before ? start - before : 0,
                                  end - before < count ? end - before : count);
            if (!error && (before + count) / SLICE_LENGTH != before / SLICE_LENGTH)
                error = work_yield(work);
        }
        before += count;
        if (!error)
            error = slice_yield(work, sorter.instance);
    }
    return error;
}

int lines_init(struct lines *lines, const struct frame *frame, struct budget *budget, struct work *work)
{
    *lines =
        (struct lines){.frame = frame, .budget = budget, .bin_count = frame->bin_columns * frame->bin_rows};
    for (size_t i = 0; i < frame->view->instance_count; i++) {
        const struct instance *instance = &frame->view->instances[i];
        if (!stroke_wanted(instance))
            continue;
        int error = instance->mesh->wires ? slice_yield(work, i) : work_yield(work);
        if (!error)
            error = wires_prepare(instance->mesh, work);
        if (error)
            return error;
        lines->wire_count += instance->mesh->wires->count;
    }
    int error = clouds_init(&lines->clouds, frame, budget, work);
    if (!error && lines->wire_count + lines->clouds.toll > LIMIT_VIEW_LINES)
        error = toll_lines(frame, lines->clouds.toll, work);
    if (error || !lines->wire_count || !lines->bin_count)
        return error;
    int count = 2 * work_width(work);
    if (lines->wire_count / PART_LEAST < (uint64_t)count)
        count = (int)(lines->wire_count / PART_LEAST) + 1;
    lines->lists = work_zalloc(work, budget, (size_t)count * lines->bin_count, sizeof *lines->lists, &error);
    if (!lines->lists)
        return error;
    lines->part_count = count;
    return work_parallel(work, count, sort_part, lines);
}

void lines_finish(struct lines *lines, struct work *work)
{
    size_t count = (size_t)lines->part_count * lines->bin_count, units = 0;
    for (size_t i = 0; i < count; i++)
        units += lines->lists[i].capacity;
    bool slow = units > QUICKLY_FREED_UNITS;
    if (slow)
        work_stand_aside(work);
    for (size_t i = 0; i < count; i++)
        budget_free(lines->lists[i].units);
    if (slow)
        work_rejoin(work);
    budget_free(lines->lists);
    clouds_finish(&lines->clouds);
}

bool lines_touch(const struct lines *lines, int bin)
{
    for (int part = 0; part < lines->part_count; part++)
        if (lines_list(lines, part, bin)->count)
            return true;
    return clouds_touch(&lines->clouds, bin);
}
