#include "clients/loader/model_points.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "protocol/limits.h"

enum { POLLED = 255, EXACT_DIGITS = 18, NUMBER_BYTES = 400 };
/* The share of white that the weakest return has, so that it still shows on black. */
static const float darkest = 0.15F;

enum column points_column(const char *name, size_t length)
{
    static const char *const names[COLUMN_COUNT][4] = {
        {"x", "easting"},
        {"y", "northing"},
        {"z", "elevation"},
        {"intensity", "i", "scalar_intensity", "reflectance"},
        {"red", "r", "diffuse_red", "rf"},
        {"green", "g", "diffuse_green", "gf"},
        {"blue", "b", "diffuse_blue", "bf"},
        {"nx", "normal_x", "normalx"},
        {"ny", "normal_y", "normaly"},
        {"nz", "normal_z", "normalz"},
        {"alpha", "diffuse_alpha"},
    };
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        for (int i = 0; i < 4 && names[column][i]; i++)
            if (strlen(names[column][i]) == length && strncasecmp(name, names[column][i], length) == 0)
                return column;
    return COLUMN_NONE;
}

static const char *parse_slowly(const char *text, char mark, double *value)
{
    char copy[NUMBER_BYTES], *end;
    size_t length = 0;
    for (; length + 1 < sizeof(copy); length++) {
        const char byte = text[length];
        if (!isalnum((unsigned char)byte) && byte != mark && byte != '+' && byte != '-')
            break;
        copy[length] = byte == mark ? (char)'.' : byte;
    }
    copy[length] = '\0';
    *value = strtod(copy, &end);
    return end > copy ? text + (end - copy) : NULL;
}

/* strtod alone would take most of the time that a scan needs to load. */
const char *points_parse_number(const char *text, char mark, double *value)
{
    static const double powers[EXACT_DIGITS + 1] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    const char *at = text + (*text == '-');
    int64_t whole = 0;
    int digits = 0, decimals = 0;
    for (; *at >= '0' && *at <= '9' && digits < EXACT_DIGITS; at++, digits++)
        whole = 10 * whole + (*at - '0');
    if (*at == mark)
        for (at++; *at >= '0' && *at <= '9' && digits < EXACT_DIGITS; at++, digits++, decimals++)
            whole = 10 * whole + (*at - '0');
    if (!digits || (*at >= '0' && *at <= '9') || *at == 'e' || *at == 'E')
        return parse_slowly(text, mark, value);
    *value = (double)(*text == '-' ? -whole : whole) / powers[decimals];
    return at;
}

static void grow(struct points *points)
{
    if (points->count == LIMIT_MESH_TRIANGLES)
        fail(points->label, "the file has more than the limit of %d points", LIMIT_MESH_TRIANGLES);
    points->capacity =
        points->count < LIMIT_MESH_TRIANGLES / 2 ? 2 * points->count + 64 : LIMIT_MESH_TRIANGLES;
    points->capacity = points->capacity < LIMIT_MESH_TRIANGLES ? points->capacity : LIMIT_MESH_TRIANGLES;
    points->positions = reallocate(points->label, points->positions, points->capacity, 3 * sizeof(double));
    for (int column = COLUMN_INTENSITY; column < COLUMN_COUNT; column++)
        if (points->has[column])
            points->columns[column] =
                reallocate(points->label, points->columns[column], points->capacity, sizeof(float));
}

void points_add(struct points *points, const double row[COLUMN_COUNT])
{
    if (isnan(row[0]) || isnan(row[1]) || isnan(row[2]))
        return;
    if (points->count == points->capacity)
        grow(points);
    for (int k = 0; k < 3; k++) {
        if (fabs(row[k]) > LIMIT_NUMBER)
            fail(points->label, "a vertex has the coordinate %g, which is not a usable number", row[k]);
        points->positions[3 * points->count + k] = row[k];
    }
    for (int column = COLUMN_INTENSITY; column < COLUMN_COUNT; column++)
        if (points->has[column])
            points->columns[column][points->count] =
                fabs(row[column]) < LIMIT_NUMBER ? (float)row[column] : 0;
    points->count++;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Survey coordinates are in the millions, where floats are half a metre apart. They count from their median.
 */
static void choose_origin(const struct points *points, double origin[3])
{
    double values[POLLED], spread = 0;
    for (int k = 0; k < 3; k++) {
        for (uint64_t i = 0; i < POLLED; i++)
            values[i] =
                points->positions[3 * ((uint32_t)(i * 0x9e3779b9) * (uint64_t)points->count >> 32) + k];
        qsort(values, POLLED, sizeof(*values), compare_doubles);
        origin[k] = values[POLLED / 2];
        spread = fmax(spread, values[3 * POLLED / 4] - values[POLLED / 4]);
    }
    for (int k = 0; k < 3; k++)
        if (fabs(origin[k]) < 16 * spread || fabs(origin[k]) > 1e15)
            origin[k] = 0;
}

static struct model_array take_positions(struct points *points, struct model *model, double origin[3])
{
    float *values = model_allocate(model, points->count, 3 * sizeof(*values));
    choose_origin(points, origin);
    for (size_t i = 0; i < points->count; i++)
        for (int k = 0; k < 3; k++)
            values[3 * i + k] = (float)(points->positions[3 * i + k] - origin[k]);
    free(points->positions);
    return (struct model_array){values, 3};
}

struct range {
    float low, high;
};

/* Zero if one of the columns is missing. */
static struct range find_range(const struct points *points, enum column first, int count)
{
    struct range range = {INFINITY, -INFINITY};
    for (int k = 0; k < count; k++) {
        const float *column = points->columns[first + k];
        if (!column)
            return (struct range){0};
        for (size_t i = 0; i < points->count; i++) {
            const float value = column[i];
            range.low = value < range.low ? value : range.low;
            range.high = value > range.high ? value : range.high;
        }
    }
    return range;
}

static float full_scale(const struct points *points, struct range range)
{
    return points->has_byte_colors ? 255 : range.high < 2 ? 1 : range.high <= 256 ? 255 : 65535;
}

static struct model_array take_greys(const struct points *points, struct model *model)
{
    const struct range range = find_range(points, COLUMN_INTENSITY, 1);
    if (range.low == range.high)
        return (struct model_array){0};
    float *values = model_allocate(model, points->count, 3 * sizeof(*values));
    for (size_t i = 0; i < points->count; i++) {
        const float share = (points->columns[COLUMN_INTENSITY][i] - range.low) / (range.high - range.low);
        values[3 * i] = values[3 * i + 1] = values[3 * i + 2] = share + (1 - share) * darkest;
    }
    return (struct model_array){values, 3};
}

/* Writers fill the columns that they have nothing for with zeros, so all black or all clear is not meant. */
static struct model_array take_colors(const struct points *points, struct model *model)
{
    const struct range range = find_range(points, COLUMN_RED, 3);
    if (range.high <= 0)
        return take_greys(points, model);
    const struct range alpha = find_range(points, COLUMN_ALPHA, 1);
    const int width = alpha.high > 0 && alpha.low < full_scale(points, alpha) ? 4 : 3;
    float *values = model_allocate(model, points->count, width * sizeof(*values));
    for (int k = 0; k < width; k++) {
        const float *column = points->columns[k < 3 ? COLUMN_RED + k : COLUMN_ALPHA];
        const float full = full_scale(points, k < 3 ? range : alpha);
        for (size_t i = 0; column && i < points->count; i++)
            values[width * i + k] = column[i] < 0 ? 0 : column[i] < full ? column[i] / full : 1;
    }
    return (struct model_array){values, width};
}

static struct model_array take_normals(const struct points *points, struct model *model)
{
    const struct range range = find_range(points, COLUMN_NORMAL, 3);
    if (range.low == 0 && range.high == 0)
        return (struct model_array){0};
    float *values = model_allocate(model, points->count, 3 * sizeof(*values));
    for (size_t i = 0; i < points->count; i++)
        for (int k = 0; k < 3; k++)
            values[3 * i + k] = points->columns[COLUMN_NORMAL + k][i];
    return (struct model_array){values, 3};
}

void points_finish(struct points *points, struct model *model)
{
    if (!points->count)
        fail(points->label, "the file has no triangles, lines or points");
    struct model_mesh *mesh = model_allocate(model, 1, sizeof(*mesh));
    struct model_node *node = model_allocate(model, 1, sizeof(*node));
    *mesh = (struct model_mesh){.corners = 1, .vertex_count = points->count, .index_count = points->count};
    *node = (struct model_node){.quaternion = {0, 0, 0, 1},
                                .scale = {1, 1, 1},
                                .parts = model_allocate(model, 1, sizeof(*node->parts)),
                                .part_count = 1};
    node->parts->mesh = mesh;
    model->root.first_child = node;
    mesh->arrays[ARRAY_POSITIONS] = take_positions(points, model, node->position);
    mesh->arrays[ARRAY_COLORS] = take_colors(points, model);
    mesh->arrays[ARRAY_NORMALS] = take_normals(points, model);
    for (int column = 0; column < COLUMN_COUNT; column++)
        free(points->columns[column]);
}
