/* Text with a point on each line. A header may name the columns; else their number and values tell. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/model_points.h"
#include "protocol/limits.h"

enum { MOST_FIELDS = 64, MOST_HEADER_LINES = 64, QUOTED_BYTES = 24 };
enum { MOST_UNNAMED = COLUMN_NORMAL + 3 };

struct table {
    struct points points;
    const char *at;
    size_t line;
    enum column columns[MOST_FIELDS];
    bool named;
    int width; /* of every row, once there is one */
    char mark; /* the decimal one */
    double rows, announced;
};

static bool ends_line(const char *at)
{
    return !*at || *at == '\n' || *at == '\r';
}

static bool ends_row(const char *at)
{
    return ends_line(at) || *at == '#' || (*at == '/' && at[1] == '/');
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static const char *first_line(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

static const char *next_line(const char *at)
{
    while (!ends_line(at))
        at++;
    return at + (*at != '\0') + (*at == '\r' && at[1] == '\n');
}

/* The start of the next field; or NULL if this one goes on. */
static const char *pass_separator(const char *end)
{
    const char *at = skip_blanks(end);
    return *at == ',' || *at == ';' ? skip_blanks(at + 1) : at > end || ends_row(at) ? at : NULL;
}

/* Gives the start of the next field, or NULL if this is no number. Spreadsheets may have quoted it. */
static const char *read_field(const char *at, char mark, double *value)
{
    const bool quoted = *at == '"';
    at = points_parse_number(at + quoted, mark, value);
    return at && (!quoted || *at == '"') ? pass_separator(at + quoted) : NULL;
}

static size_t field_length(const char *at, char mark)
{
    if (*at != '"')
        return strcspn(at, mark == ',' ? " \t;\r\n" : " \t,;\r\n");
    size_t length = 1 + strcspn(at + 1, "\"\r\n");
    return length + (at[length] == '"');
}

/* Where semicolons part the fields, a comma is the decimal mark. */
static char find_mark(const char *at)
{
    size_t length = strcspn(at, "#\r\n");
    return memchr(at, ';', length) && !memchr(at, '.', length) ? ',' : '.';
}

bool model_xyz_recognize(const char *text)
{
    text = first_line(text);
    for (int line = 0; line < MOST_HEADER_LINES; line++, text = next_line(text)) {
        const char *at = skip_blanks(text);
        double value;
        for (int k = 0; k < 3 && at; k++)
            at = read_field(at, find_mark(text), &value);
        if (at)
            return true;
    }
    return false;
}

/* Takes the line's words as the names of the columns, if x, y and z are among them. */
static void read_names(struct table *table)
{
    enum column columns[MOST_FIELDS];
    unsigned found = 0;
    const char *at = table->at + strspn(table->at, "#/% \t");
    for (int i = 0; i < MOST_FIELDS; i++) {
        const size_t length = field_length(at, '.'), quoted = length > 1 && *at == '"';
        columns[i] = points_column(at + quoted, length - 2 * quoted);
        found |= 1U << columns[i];
        at = pass_separator(at + length) ? pass_separator(at + length) : at + length;
    }
    if ((found & 7) == 7) {
        memcpy(table->columns, columns, sizeof(columns));
        table->named = true;
    }
}

static _Noreturn void refuse_field(const struct table *table, const char *at, const char *fault)
{
    char quote[QUOTED_BYTES + 1] = "";
    for (size_t i = 0, length = field_length(at, table->mark); i < length && i < QUOTED_BYTES; i++)
        quote[i] = at[i] >= ' ' && at[i] <= '~' ? at[i] : (char)'?';
    fail(table->points.label, "line %zu: \"%s\" is %s", table->line, quote, fault);
}

/* Gives the number of fields. */
static int read_row(struct table *table, double row[COLUMN_COUNT + 1])
{
    int count = 0;
    for (; !ends_row(table->at); count++) {
        if (count == MOST_FIELDS)
            fail(table->points.label, "line %zu has more than %d columns", table->line, MOST_FIELDS);
        const enum column column = table->columns[count];
        const char *at = table->at, *next = read_field(at, table->mark, &row[column]);
        if (!next && column == COLUMN_NONE)
            next = pass_separator(at + field_length(at, table->mark));
        /* A row of whole numbers doesn't tell which the mark is. */
        if (!next && table->mark == ',' && (next = read_field(at, '.', &row[column])))
            table->mark = '.';
        if (!next)
            refuse_field(table, at, "not a number");
        if (column < COLUMN_INTENSITY && fabs(row[column]) > LIMIT_NUMBER)
            refuse_field(table, at, "not a usable coordinate");
        table->at = next;
    }
    return count;
}

static void start_rows(struct table *table, int width)
{
    bool *has = table->points.has;
    table->width = width;
    for (int i = 0; i < width; i++)
        has[table->columns[i]] = true;
    if (!has[0] || !has[1] || !has[2])
        fail(table->points.label, "line %zu has %d numbers, but a point needs x, y and z", table->line,
             width);
}

static void read_line(struct table *table)
{
    double row[COLUMN_COUNT + 1] = {0};
    if (!table->width) {
        table->mark = find_mark(table->at);
        const bool labelled = table->named && table->columns[0] == COLUMN_NONE && !ends_row(table->at);
        if (!labelled && !read_field(table->at, table->mark, row)) {
            read_names(table);
            return;
        }
    }
    const int count = read_row(table, row);
    /* PTS has the number of points ahead of each scan. */
    const double first = row[table->columns[0]];
    if (count == 1 && table->rows == table->announced && first >= 0 && first == floor(first)) {
        table->announced += first;
    } else if (count) {
        if (!table->width)
            start_rows(table, count);
        if (count != table->width)
            fail(table->points.label, "line %zu has %d numbers, but the lines before it have %d", table->line,
                 count, table->width);
        points_add(&table->points, row);
        table->rows++;
    }
}

/* Pure red, green and blue are of length 1 too, so normals must show some other value. */
static bool are_normals(const struct points *points, float *const columns[3], bool beside_colors)
{
    size_t units = 0, others = 0;
    bool telling = beside_colors;
    for (size_t i = 0; i < points->count && others <= points->count / 16; i++) {
        const double x = columns[0][i], y = columns[1][i], z = columns[2][i], square = x * x + y * y + z * z;
        const bool unit = fabs(square - 1) < 0.03;
        units += unit;
        others += !unit && square > 0;
        telling = telling || (unit && x != 1 && y != 1 && z != 1);
    }
    return telling && others <= points->count / 16 && units > 8 * others;
}

/* What such a channel goes up to: 1, 255 or 65535. 0 if any of those would do, and infinity if none. */
static float channel_scale(const float *column, size_t count)
{
    float high = 0;
    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        high = column[i] < 0 ? INFINITY : fmaxf(high, column[i]);
        whole = whole && column[i] == floorf(column[i]);
    }
    if (!whole)
        return high <= 1 ? 1 : INFINITY;
    return high <= 1 ? 0 : high <= 255 ? 255 : high <= 65535 ? 65535 : INFINITY;
}

/* Of four columns the middle two are channels. Is the last an opaque alpha, or unlike them? */
static bool colors_lead(float *const columns[4], size_t count)
{
    float scales[4];
    for (int k = 0; k < 4; k++)
        scales[k] = channel_scale(columns[k], count);
    const float full = fmaxf(1, fmaxf(scales[1], scales[2]));
    size_t opaque = 0;
    while (opaque < count && columns[3][opaque] == full)
        opaque++;
    const bool first_fits = scales[0] == full || scales[0] == 0;
    return first_fits && (opaque == count || scales[3] > full || (scales[3] == 1 && full > 1));
}

/* x y z [intensity] [r g b] [nx ny nz]. But for PTS, the colours may be ahead or behind. */
static void guess_columns(struct points *points, int width, bool is_pts)
{
    float **columns = &points->columns[COLUMN_INTENSITY], *rest[MOST_UNNAMED], *normals[3] = {0};
    int count = (width < MOST_UNNAMED ? width : MOST_UNNAMED) - COLUMN_INTENSITY, left = 0;
    for (int i = 0; i < count; i++) {
        const bool last = i + 3 == count, leading = count >= 6 && i + 6 == count;
        if (!normals[0] && (last || leading) && are_normals(points, &columns[i], last && count >= 6)) {
            memcpy(normals, &columns[i], sizeof(normals));
            i += 2;
        } else {
            rest[left++] = columns[i];
        }
    }
    memset(columns, 0, (MOST_UNNAMED - COLUMN_INTENSITY) * sizeof(*columns));
    memcpy(&points->columns[COLUMN_NORMAL], normals, sizeof(normals));
    const bool leading = left == 3 || left == 6 || (left == 4 && !is_pts && colors_lead(rest, points->count));
    const int first = leading ? COLUMN_RED : COLUMN_INTENSITY;
    for (int i = 0; i < left; i++)
        if (first + i < COLUMN_NORMAL)
            points->columns[first + i] = rest[i];
        else
            free(rest[i]);
}

void model_xyz_read(struct model *model)
{
    const struct contents *contents = &model->file.contents;
    struct table table = {.points.label = model->file.label, .at = first_line(contents->data)};
    for (int i = 0; i < MOST_FIELDS; i++)
        table.columns[i] = i < MOST_UNNAMED ? i : COLUMN_NONE;
    for (; *table.at; table.at = next_line(table.at)) {
        table.line++;
        table.at = skip_blanks(table.at);
        read_line(&table);
    }
    if (table.at < contents->data + contents->size)
        fail(model->file.label, "line %zu has a zero byte, so the file is not text",
             table.line + (!table.line || table.at[-1] == '\n'));
    if (table.rows < table.announced)
        fail(model->file.label, "the file is cut short: it has %.0f of %.0f points", table.rows,
             table.announced);
    if (!table.named && table.points.count)
        guess_columns(&table.points, table.width, table.announced > 0);
    points_finish(&table.points, model);
}
