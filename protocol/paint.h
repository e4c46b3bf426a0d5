/* Paints: colours, gradients and patterns. */
#pragma once

#include "protocol/command.h"
#include "protocol/scan.h"

static inline bool paint_is_gradient(const struct rasterd_paint *paint)
{
    return paint->kind >= RASTERD_PAINT_LINEAR && paint->kind <= RASTERD_PAINT_CONIC;
}

/*
 * Gives each stop of a valid gradient, which has from 1 to LIMIT_GRADIENT_STOPS, its offset as CSS does. They
 * are from 0 to 1 and never decrease.
 */
void gradient_offsets(const struct rasterd_gradient *gradient, double *offsets);

/* Reads from 1 to `most` stops and nothing else, and checks them. 0, or -EINVAL with the refusal filled in.
 */
int stops_parse(struct scan text, struct rasterd_stop *stops, size_t most, size_t *count,
                struct refusal *refusal);

/* For the codecs. These give 0, or -EINVAL or -ENOMEM with the refusal filled in. */
int paint_parse(struct scan text, struct arena *arena, struct rasterd_paint *paint, struct refusal *refusal);
int paint_validate(const struct field *field, const struct rasterd_paint *paint, struct refusal *refusal);
void paint_write(struct buffer *buffer, const struct rasterd_paint *paint);

/* Points to the lengths that a gradient of this kind has, in the order they are written, and counts them. */
size_t gradient_lengths(enum rasterd_paint_kind kind, struct rasterd_gradient *gradient,
                        struct rasterd_length *lengths[4]);
