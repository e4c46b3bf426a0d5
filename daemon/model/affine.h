/* Transforms of three rows, whose last column is the translation. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static inline void affine_identity(double result[3][4])
{
    memset(result, 0, 3 * sizeof *result);
    result[0][0] = result[1][1] = result[2][2] = 1;
}

/* `result` may be one of the others. */
static inline void affine_multiply(const double outer[3][4], const double inner[3][4], double result[3][4])
{
    double product[3][4];
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            product[row][column] = outer[row][0] * inner[0][column] + outer[row][1] * inner[1][column] +
                                   outer[row][2] * inner[2][column] + (column == 3 ? outer[row][3] : 0);
    memcpy(result, product, sizeof product);
}

static inline void affine_apply(const double transform[3][4], const double point[3], double result[3])
{
    for (int i = 0; i < 3; i++)
        result[i] = transform[i][0] * point[0] + transform[i][1] * point[1] + transform[i][2] * point[2] +
                    transform[i][3];
}

/* False if it flattens space. */
static inline bool affine_invert(const double from[3][4], double inverse[3][4])
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            inverse[j][i] = from[(i + 1) % 3][(j + 1) % 3] * from[(i + 2) % 3][(j + 2) % 3] -
                            from[(i + 1) % 3][(j + 2) % 3] * from[(i + 2) % 3][(j + 1) % 3];
    double determinant = from[0][0] * inverse[0][0] + from[0][1] * inverse[1][0] + from[0][2] * inverse[2][0];
    if (!isnormal(determinant))
        return false;
    for (int i = 0; i < 3; i++) {
        inverse[i][3] = 0;
        for (int j = 0; j < 3; j++) {
            inverse[i][j] /= determinant;
            inverse[i][3] -= inverse[i][j] * from[j][3];
        }
    }
    return true;
}

/* False if nested scales have multiplied to more than the rasterizer's numbers can hold. */
static inline bool affine_fits(const double transform[3][4])
{
    bool fits = true;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            fits &= fabs(transform[row][column]) <= FLT_MAX;
    return fits;
}
