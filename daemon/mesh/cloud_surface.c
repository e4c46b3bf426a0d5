/* What a node's points tell of the surface that they were taken from. */
#include "mesh/cloud_points.h"

#define FEWEST_MEASURED 32
#define PROBES 7
/* Where points lie at random, discs that reach so many neighbours miss about e^-8 of the surface. */
#define NEIGHBOURS 8
#define GAP_MARGIN 1.05F

/* Planes are fitted at the corners of a grid with so many cells a side, to the points in the cells around. */
#define FIT_CELLS 4
#define FIT_CORNERS (FIT_CELLS + 1)
#define FEWEST_FITTED 6

/* Keeps the least values, in rising order. */
static void keep_least(float *least, int count, float value)
{
    int i = count - 1;
    if (value >= least[i])
        return;
    for (; i > 0 && least[i - 1] > value; i--)
        least[i] = least[i - 1];
    least[i] = value;
}

/* Squared. */
static float neighbour_distance(const struct cloud_point *points, int count, const float from[3])
{
    float least[NEIGHBOURS + 1];
    for (int i = 0; i <= NEIGHBOURS; i++)
        least[i] = INFINITY;
    for (int i = 0; i < count; i++) {
        const float x = points[i].at[0] - from[0], y = points[i].at[1] - from[1],
                    z = points[i].at[2] - from[2];
        keep_least(least, NEIGHBOURS + 1, x * x + y * y + z * z);
    }
    return least[NEIGHBOURS];
}

float cloud_measure_gaps(const struct cloud_point *points, int count)
{
    if (count < FEWEST_MEASURED)
        return 0;
    float least[PROBES / 2 + 1];
    for (size_t i = 0; i < ARRAY_LENGTH(least); i++)
        least[i] = INFINITY;
    for (int i = 0; i < PROBES; i++)
        keep_least(least, ARRAY_LENGTH(least),
                   neighbour_distance(points, count, points[(2 * i + 1) * count / (2 * PROBES)].at));
    return GAP_MARGIN * sqrtf(least[PROBES / 2]);
}

/* Sums over points. */
struct moments {
    double count;
    struct vector sum, squares, products; /* the last is yz, zx, xy */
};

static void add_moments(struct moments *to, const struct moments *from)
{
    *to = (struct moments){to->count + from->count, vector_add(to->sum, from->sum),
                           vector_add(to->squares, from->squares), vector_add(to->products, from->products)};
}

static struct moments moments_of(struct vector at)
{
    return (struct moments){1, at, vector_times(at, at), {at.y * at.z, at.z * at.x, at.x * at.y}};
}

/* The covariance's least eigenvector is its adjugate's greatest. Zero if the points are in a line. */
static struct vector fit_plane(const struct moments *moments)
{
    const struct moments mean = moments_of(moments->sum);
    const struct vector s = vector_step(moments->squares, mean.squares, -1 / moments->count);
    const struct vector p = vector_step(moments->products, mean.products, -1 / moments->count);
    const struct vector rows[3] = {{s.x, p.z, p.y}, {p.z, s.y, p.x}, {p.y, p.x, s.z}};
    struct vector adjugate[3], best = {0};
    for (int k = 0; k < 3; k++) {
        adjugate[k] = vector_cross(rows[(k + 1) % 3], rows[(k + 2) % 3]);
        if (vector_span(adjugate[k]) > vector_span(best))
            best = adjugate[k];
    }
    return vector_unit((struct vector){vector_dot(adjugate[0], best), vector_dot(adjugate[1], best),
                                       vector_dot(adjugate[2], best)});
}

/* The number of the lowest corner of a point's cell, and how far the point is toward the highest. */
static int find_cell(const struct cloud_point *point, float shares[3])
{
    int corner = 0;
    for (int k = 0; k < 3; k++) {
        const int cell = clamp_int((int)(point->at[k] * FIT_CELLS), 0, FIT_CELLS - 1);
        shares[k] = point->at[k] * FIT_CELLS - (float)cell;
        corner = corner * FIT_CORNERS + cell;
    }
    return corner;
}

static int corner_offset(int which)
{
    return ((which >> 2) * FIT_CORNERS + (which >> 1 & 1)) * FIT_CORNERS + (which & 1);
}

void cloud_estimate_normals(struct cloud_point *points, int count)
{
    enum { CORNERS = FIT_CORNERS * FIT_CORNERS * FIT_CORNERS };
    struct moments sums[CORNERS] = {0}, all = {0};
    float shares[3];
    for (int i = 0; i < count; i++) {
        const struct moments own = moments_of(vector_of_floats(points[i].at));
        add_moments(&sums[find_cell(&points[i], shares)], &own);
    }
    /* From the last, so that a cell's sum is handed on before its own corner gains any. */
    for (int cell = CORNERS; cell-- > 0;) {
        if (sums[cell].count == 0)
            continue;
        add_moments(&all, &sums[cell]);
        for (int which = 1; which < 8; which++)
            add_moments(&sums[cell + corner_offset(which)], &sums[cell]);
    }
    const struct vector overall = fit_plane(&all);
    struct vector normals[CORNERS] = {0};
    for (int corner = 0; corner < CORNERS; corner++)
        if (sums[corner].count >= FEWEST_FITTED)
            normals[corner] = vector_scale(fit_plane(&sums[corner]), sums[corner].count);
    for (int i = 0; i < count; i++) {
        const int cell = find_cell(&points[i], shares);
        struct vector sum = vector_scale(overall, 0.1);
#pragma GCC unroll 8
        for (int which = 0; which < 8; which++) {
            const struct vector normal = normals[cell + corner_offset(which)];
            const float weight = (which & 4 ? shares[0] : 1 - shares[0]) *
                                 (which & 2 ? shares[1] : 1 - shares[1]) *
                                 (which & 1 ? shares[2] : 1 - shares[2]);
            sum = vector_step(sum, normal, copysign(weight, vector_dot(sum, normal)));
        }
        vector_to_floats(sum, points[i].normal);
    }
}
