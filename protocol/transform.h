/* SVG's transform lists. Positions may also be percentages of the layer. */
#pragma once

#include "protocol/command.h"
#include "protocol/scan.h"

/*
 * Multiplies a valid list out to SVG's matrix(a,b,c,d,e,f). Quarter turns are exact. The product may be
 * singular, or overflow.
 */
void transform_resolve(const struct rasterd_transform *transform, double width, double height,
                       double matrix[6]);

/* For the codecs. These give 0, or -EINVAL or -ENOMEM with the refusal filled in. */
int transform_parse(const struct field *field, struct scan text, struct arena *arena,
                    struct rasterd_transform *transform, struct refusal *refusal);
int transform_validate(const struct field *field, const struct rasterd_transform *transform,
                       struct refusal *refusal);
void transform_write(struct buffer *buffer, const struct rasterd_transform *transform);

/* How many values a step of this kind has: 0 if it is no kind. */
size_t transform_step_size(enum rasterd_step_kind kind);
