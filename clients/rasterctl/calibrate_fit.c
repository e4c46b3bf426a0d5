#include "clients/rasterctl/calibrate_fit.h"

/* The least that 1 - r^2 may be, with r the correlation of the raw x and y. Their scales don't matter. */
static const double least_independence = 0.01;

static struct fit_sample mean_of(const struct fit_sample *samples, size_t count)
{
    struct fit_sample sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum.raw.x += samples[i].raw.x - samples[0].raw.x;
        sum.raw.y += samples[i].raw.y - samples[0].raw.y;
        sum.target.x += samples[i].target.x;
        sum.target.y += samples[i].target.y;
    }
    /* Summed from the first, so that the mean of an axis that never moves is exact. */
    double n = (double)count;
    return (struct fit_sample){{samples[0].raw.x + sum.raw.x / n, samples[0].raw.y + sum.raw.y / n},
                               {sum.target.x / n, sum.target.y / n}};
}

/* About the means, the normal equations leave two unknowns for each of the target's axes. */
bool fit_solve(const struct fit_sample *samples, size_t count, struct fit *fit)
{
    if (count < 3)
        return false;
    const struct fit_sample mean = mean_of(samples, count);
    double uu = 0, uv = 0, vv = 0, ux = 0, vx = 0, uy = 0, vy = 0;
    for (size_t i = 0; i < count; i++) {
        double u = samples[i].raw.x - mean.raw.x, v = samples[i].raw.y - mean.raw.y;
        double x = samples[i].target.x - mean.target.x, y = samples[i].target.y - mean.target.y;
        uu += u * u;
        uv += u * v;
        vv += v * v;
        ux += u * x;
        vx += v * x;
        uy += u * y;
        vy += v * y;
    }
    double determinant = uu * vv - uv * uv;
    if (!(determinant > least_independence * uu * vv))
        return false;

    *fit = (struct fit){{(ux * vv - vx * uv) / determinant, (vx * uu - ux * uv) / determinant},
                        {(uy * vv - vy * uv) / determinant, (vy * uu - uy * uv) / determinant}};
    fit->x[2] = mean.target.x - fit->x[0] * mean.raw.x - fit->x[1] * mean.raw.y;
    fit->y[2] = mean.target.y - fit->y[0] * mean.raw.x - fit->y[1] * mean.raw.y;
    return true;
}

double fit_worst_miss_squared(const struct fit *fit, const struct fit_sample *samples, size_t count)
{
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        struct fit_point raw = samples[i].raw;
        double x = fit->x[0] * raw.x + fit->x[1] * raw.y + fit->x[2] - samples[i].target.x;
        double y = fit->y[0] * raw.x + fit->y[1] * raw.y + fit->y[2] - samples[i].target.y;
        worst = x * x + y * y > worst ? x * x + y * y : worst;
    }
    return worst;
}
