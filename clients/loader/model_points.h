/* A point cloud as PLY and XYZ files have it: a table with a row for each point. */
#pragma once

#include "clients/loader/model.h"

enum column {
    COLUMN_X,
    COLUMN_INTENSITY = 3,
    COLUMN_RED,
    COLUMN_NORMAL = COLUMN_RED + 3,
    COLUMN_ALPHA = COLUMN_NORMAL + 3,
    COLUMN_COUNT,
    COLUMN_NONE = COLUMN_COUNT,
};

struct points {
    const char *label;
    bool has[COLUMN_COUNT + 1]; /* set before the first row */
    bool has_byte_colors;       /* else their range is judged by their values */
    size_t count, capacity;
    double *positions;
    float *columns[COLUMN_COUNT]; /* from COLUMN_INTENSITY on */
};

/* What a column of that name holds, in any letter case. */
enum column points_column(const char *name, size_t length);
/* A row whose place is not a number, as scanners write where they saw nothing, is left out. */
void points_add(struct points *points, const double row[COLUMN_COUNT]);
/* Makes them the model's one mesh, and frees the table. */
void points_finish(struct points *points, struct model *model);

/* Reads a number, and gives its end or NULL. `mark` is the decimal one. The text ends with a NUL. */
const char *points_parse_number(const char *text, char mark, double *value);

/* The file must be PLY without faces. */
void model_ply_read_cloud(struct model *model);
void model_xyz_read(struct model *model);
