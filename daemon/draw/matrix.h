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
