/* Affine transforms, with SVG's letters: x' = a x + c y + e, and y' = b x + d y + f. */
#pragma once

#include "draw/geometry.h"

struct matrix {
    double a, b, c, d, e, f;
};

#define MATRIX_IDENTITY ((struct matrix){1, 0, 0, 1, 0, 0})

static inline struct point matrix_apply(const struct matrix *m, struct point p)
{
    return (struct point){m->a * p.x + m->c * p.y + m->e, m->b * p.x + m->d * p.y + m->f};
}

/* `inner` is applied first. */
static inline struct matrix matrix_multiply(const struct matrix *outer, const struct matrix *inner)
{
    struct point origin = matrix_apply(outer, (struct point){inner->e, inner->f});
    return (struct matrix){outer->a * inner->a + outer->c * inner->b,
                           outer->b * inner->a + outer->d * inner->b,
                           outer->a * inner->c + outer->c * inner->d,
                           outer->b * inner->c + outer->d * inner->d,
                           origin.x,
                           origin.y};
}

/* False if it flattens the plane, or all but does. */
static inline bool matrix_invert(const struct matrix *m, struct matrix *inverse)
{
    double scale = 1 / (m->a * m->d - m->b * m->c);
    *inverse = (struct matrix){m->d * scale,
                               -m->b * scale,
                               -m->c * scale,
                               m->a * scale,
                               (m->c * m->f - m->d * m->e) * scale,
                               (m->b * m->e - m->a * m->f) * scale};
    return isfinite(inverse->a + inverse->b + inverse->c + inverse->d + inverse->e + inverse->f);
}

static inline bool matrix_only_moves(const struct matrix *m)
{
    return m->a == 1 && m->b == 0 && m->c == 0 && m->d == 1;
}

/* For a direction or a distance, which isn't moved. */
static inline struct point matrix_apply_linear(const struct matrix *m, struct point p)
{
    return (struct point){m->a * p.x + m->c * p.y, m->b * p.x + m->d * p.y};
}

/* The most that it lengthens anything. */
static inline double matrix_stretch(const struct matrix *m)
{
    return (point_length((struct point){m->a + m->d, m->b - m->c}) +
            point_length((struct point){m->a - m->d, m->b + m->c})) /
           2;
}

/* Whether it takes an upright rectangle to another. */
static inline bool matrix_keeps_axes(const struct matrix *m)
{
    return (m->b == 0 && m->c == 0) || (m->a == 0 && m->d == 0);
}

/* Whether it takes a circle to another. */
static inline bool matrix_keeps_circles(const struct matrix *m)
{
    return (m->a == m->d && m->b == -m->c) || (m->a == -m->d && m->b == m->c);
}

/* The matrix must keep the axes. */
static inline struct rect matrix_apply_rect(const struct matrix *m, struct rect rect)
{
    return rect_between(matrix_apply(m, (struct point){rect.x0, rect.y0}),
                        matrix_apply(m, (struct point){rect.x1, rect.y1}));
}
