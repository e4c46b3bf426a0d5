/* What the stages that shade pixels share. */
#pragma once

#include "mesh/kernels/lighting.h"
#include "mesh/kernels/simd_texel.h"

/* A vector of pixels from anywhere in the bin. At least one has a facet; the others have 0. */
struct spray {
    vi32 facets;
    vf32 x, y;
};

#define plain_run SIMD_NAME(plain_run)
#define shading_run SIMD_NAME(shading_run)

/* Gives the colours of 1 to twice RUN_LENGTH sprays whose facets need no style. */
void plain_run(struct canvas *canvas, const struct spray *sprays, int count, vi32 *colors);
/* Gives premultiplied colours for up to RUN_LENGTH sprays whose facets are all of one style. */
void shading_run(struct canvas *canvas, const struct style *style, const struct spray *sprays, int count,
                 vi32 *colors);

/* Loads one field of the planes of pixel i in each row of the block. */
SIMD_INLINE vf32 load_column(const quad *field, const uint32_t *numbers, int i)
{
    const quad *parts[SIMD_QUADS];
    for (int part = 0; part < SIMD_QUADS; part++)
        parts[part] = (const quad *)((const char *)field + sizeof(struct plane) * numbers[4 * part + i]);
    return vf32_join(parts);
}

SIMD_INLINE struct triple triple_of(const vf32 fields[4])
{
    return (struct triple){fields[0], fields[1], fields[2]};
}

SIMD_INLINE vi32 pack_color(struct triple color, vf32 scale)
{
    return vi32_pack_opaque(color.x * scale, color.y * scale, color.z * scale);
}

/* Sets a surface's normal and eye, and its position if need be, from a main plane's values along a ray. */
SIMD_INLINE void place_pixel(struct surface *surface, struct triple ray, const vf32 main[4], bool perspective,
                             bool positioned)
{
    surface->normal = triple_unit(triple_of(main));
    surface->eye = lighting_toward_eye(perspective, ray);
    if (positioned)
        surface->position =
            perspective ? triple_scale(ray, 1 / main[3]) : (struct triple){ray.x, ray.y, -main[3]};
}
