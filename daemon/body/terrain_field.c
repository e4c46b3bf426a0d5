#include "body/terrain_field.h"

#include <errno.h>

#include "base/zeroing.h"
#include "body/terrain_cell.h"
#include "protocol/limits.h"

_Static_assert(TERRAIN_CELLS << (TERRAIN_LEVELS - 1) >= LIMIT_IMAGE_SIDE - 1, "a root covers any field");

/* From this level on, a tile takes too long to survey without yielding. */
enum { SLOW_LEVEL = 4 };

/* A survey. Workers that race write the same numbers. */
struct terrain_notes {
    _Atomic(float) low, high, error;
    atomic_bool known;
};

struct terrain_field *terrain_field_create(const struct terrain_source *source, struct budget *budget)
{
    struct terrain_field *field = budget_alloc(budget, sizeof *field);
    if (!field)
        return NULL;
    *field = (struct terrain_field){.refs = 1, .source = *source};
    image_ref(source->image);
    scene_array_ref(source->array);
    for (size_t count = 0; count != 1; field->parent_count += count) {
        field->starts[++field->top] = field->parent_count;
        count =
            terrain_tiles_along(source->columns, field->top) * terrain_tiles_along(source->rows, field->top);
    }
    return field;
}

struct terrain_field *terrain_field_ref(struct terrain_field *field)
{
    atomic_fetch_add_explicit(&field->refs, 1, memory_order_relaxed);
    return field;
}

void terrain_field_unref(struct terrain_field *field)
{
    if (atomic_fetch_sub_explicit(&field->refs, 1, memory_order_acq_rel) > 1)
        return;
    image_unref(field->source.image);
    scene_array_unref(field->source.array);
    budget_free(field->generated);
    budget_free(field->notes);
    budget_free(field);
}

static int generate(struct terrain_field *field, struct budget *budget, struct work *work)
{
    size_t count = (size_t)field->source.columns * field->source.rows;
    uint16_t *samples = budget_alloc_array(budget, count, sizeof *samples), *first = NULL;
    int error = samples ? terrain_noise_fill(&field->source.noise, samples, work) : -ENOMEM;
    if (error || !atomic_compare_exchange_strong(&field->generated, &first, samples))
        budget_free(samples);
    return error;
}

int terrain_field_prepare(struct terrain_field *field, struct budget *budget, struct work *work)
{
    int error = field->source.form == TERRAIN_NOISE && !field->generated ? generate(field, budget, work) : 0;
    if (error || field->notes)
        return error;
    struct terrain_notes *notes = work_zalloc(work, budget, field->parent_count, sizeof *notes, &error);
    if (notes && !atomic_compare_exchange_strong(&field->notes, &(struct terrain_notes *){NULL}, notes))
        budget_free(notes);
    return error;
}

static void survey_triangle(const struct terrain_field *field, const struct terrain_triangle *triangle,
                            struct terrain_survey *survey)
{
    struct terrain_point a = triangle->corners[0], b = triangle->corners[1], c = triangle->corners[2];
    int left = min_int(a.x, min_int(b.x, c.x)), right = max_int(a.x, max_int(b.x, c.x));
    int top = min_int(a.y, min_int(b.y, c.y)), bottom = max_int(a.y, max_int(b.y, c.y));
    int area = terrain_area(a, b, c);
    double base = terrain_field_at(field, a.x, a.y);
    double to_b = (terrain_field_at(field, b.x, b.y) - base) / area;
    double to_c = (terrain_field_at(field, c.x, c.y) - base) / area;
    float low = survey->low, high = survey->high, error = survey->error;
    for (int y = top; y <= bottom; y++) {
        struct terrain_point start = {left, y};
        int of_b = terrain_area(a, start, c), of_c = terrain_area(a, b, start);
        for (int x = left; x <= right; x++, of_b += a.y - c.y, of_c += b.y - a.y) {
            if ((of_b | of_c | (area - of_b - of_c)) < 0)
                continue;
            float height = terrain_field_at(field, x, y);
            float off = (float)fabs(height - base - of_b * to_b - of_c * to_c);
            low = height < low ? height : low;
            high = height > high ? height : high;
            error = off > error ? off : error;
        }
    }
    *survey = (struct terrain_survey){low, high, error};
}

static int survey_cell(const struct terrain_field *field, struct terrain_tile tile, int column, int row,
                       unsigned seams, struct work *work, struct terrain_survey *survey)
{
    struct terrain_triangle triangles[TERRAIN_CELL_TRIANGLES];
    int count = terrain_cell(field, tile, column, row, seams, triangles), error = 0;
    for (int i = 0; i < count && !error; i++) {
        survey_triangle(field, &triangles[i], survey);
        error = tile.level >= SLOW_LEVEL ? work_yield(work) : 0;
    }
    return error;
}

int terrain_field_survey(struct terrain_field *field, struct terrain_tile tile, struct work *work)
{
    struct terrain_notes *notes = &field->notes[terrain_field_number(field, tile)];
    if (notes->known)
        return 0;
    struct terrain_survey survey = {INFINITY, -INFINITY, 0};
    for (int row = 0; row < TERRAIN_CELLS; row++)
        for (int column = 0; column < TERRAIN_CELLS; column++) {
            int error = survey_cell(field, tile, column, row, 0, work, &survey);
            if (!error && terrain_cell_sides(column, row))
                error = survey_cell(field, tile, column, row, TERRAIN_ALL_SEAMS, work, &survey);
            if (error)
                return error;
        }
    notes->low = survey.low;
    notes->high = survey.high;
    notes->error = survey.error;
    notes->known = true;
    return 0;
}

bool terrain_field_recall(const struct terrain_field *field, struct terrain_tile tile,
                          struct terrain_survey *survey)
{
    const struct terrain_notes *notes = &field->notes[terrain_field_number(field, tile)];
    bool known = notes->known;
    *survey = (struct terrain_survey){notes->low, notes->high, notes->error};
    return known;
}
