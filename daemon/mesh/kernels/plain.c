/* Shades pixels whose facets need only a finish. */
#include "mesh/kernels/pixels.h"

/* Pixel i's value in each group of four lanes. */
SIMD_INLINE vf32 spread_lane(vf32 values, int i)
{
#if SIMD_LANES == 8
    return (vf32){values[i],     values[i],     values[i],     values[i],
                  values[4 + i], values[4 + i], values[4 + i], values[4 + i]};
#else
    return vf32_splat(values[i]);
#endif
}

/* Evaluates each pixel's own plane before transposing, so that there is one transposition and not three. */
SIMD_INLINE void interpolate(vf32 fields[4], const struct plane *first, const vi32 *facets,
                             const struct spray *spray)
{
    const uint32_t *numbers = (const uint32_t *)facets;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vf32 row = vf32_madd(load_column(&first->per_y, numbers, i), spread_lane(spray->y, i),
                             load_column(&first->origin, numbers, i));
        fields[i] = vf32_madd(load_column(&first->per_x, numbers, i), spread_lane(spray->x, i), row);
    }
    vf32_transpose(fields);
}

/* The facets' main planes: three weighted values and the depth. */
static void interpolate_main(const struct canvas *canvas, const struct spray *sprays, int count,
                             vf32 (*main)[4])
{
    for (int i = 0; i < count; i++) {
        vf32 fields[4];
        interpolate(fields, canvas->mains, &sprays[i].facets, &sprays[i]);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            main[i][k] = fields[k];
    }
}

/* The same for one facet's plane. */
static void spread_main(const struct plane plane, const struct spray *sprays, int count, vf32 (*main)[4])
{
    for (int i = 0; i < count; i++) {
        const vf32 x = sprays[i].x, y = sprays[i].y;
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            main[i][k] = vf32_madd(vf32_splat(plane.per_x[k]), x,
                                   vf32_madd(vf32_splat(plane.per_y[k]), y, vf32_splat(plane.origin[k])));
    }
}

static void shade_colors(const struct canvas *canvas, int count, vf32 (*main)[4], vi32 *colors)
{
    const bool perspective = canvas->frame->perspective;
    for (int i = 0; i < count; i++)
        colors[i] = pack_color(triple_of(main[i]), perspective ? 255 / main[i][3] : vf32_splat(255));
}

static void place_surfaces(const struct canvas *canvas, const struct spray *sprays, int count,
                           vf32 (*main)[4], struct surface *surfaces)
{
    const struct frame *frame = canvas->frame;
    const bool perspective = frame->perspective, positioned = frame->has_point_lamp || frame->shadowed;
    const vf32 per_pixel = vf32_splat((float)(1 / frame->focal));
    const vf32 left = (float)-canvas->centre_x / SUBPIXELS * per_pixel;
    const vf32 top = (float)-canvas->centre_y / SUBPIXELS * per_pixel;
    for (int i = 0; i < count; i++) {
        struct triple ray = {vf32_madd(sprays[i].x, per_pixel, left), vf32_madd(sprays[i].y, per_pixel, top),
                             vf32_splat(1)};
        place_pixel(&surfaces[i], ray, main[i], perspective, positioned);
    }
}

static void shade_one_finish(struct canvas *canvas, const struct finish finish, const struct spray *sprays,
                             int count, vf32 (*main)[4], vi32 *colors)
{
    struct surface surfaces[2 * RUN_LENGTH];
    const struct triple color = {vf32_splat(finish.color[0]), vf32_splat(finish.color[1]),
                                 vf32_splat(finish.color[2])};
    place_surfaces(canvas, sprays, count, main, surfaces);
    for (int i = 0; i < count; i++) {
        surfaces[i].specular = vf32_splat(finish.specular);
        surfaces[i].shininess = vf32_splat(finish.shininess);
    }
    lighting_run(canvas, surfaces, count, true);
    for (int i = 0; i < count; i++)
        colors[i] = pack_color(lighting_apply(&surfaces[i], color), vf32_splat(255));
}

/* The first or second quad of each pixel's finish. */
SIMD_INLINE void gather_finish(vf32 fields[4], const struct canvas *canvas, const struct spray *spray,
                               int half)
{
    uint16_t quads[SIMD_LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < SIMD_LANES; lane++)
        quads[lane] = (uint16_t)(2 * canvas->finish_numbers[spray->facets[lane]] + half);
    vf32_gather_quads(fields, &canvas->finishes[0].color, quads);
}

SIMD_INLINE struct triple tint_color(const struct canvas *canvas, const struct spray *spray, vi32 tinted,
                                     vf32 depth, struct triple color)
{
    const vi32 facets = spray->facets & tinted;
    vf32 tint[4], unweight = canvas->frame->perspective ? 1 / depth : vf32_splat(1);
    interpolate(tint, canvas->tints, &facets, spray);
    return triple_select(
        tinted,
        triple_scale((struct triple){color.x * tint[0], color.y * tint[1], color.z * tint[2]}, unweight),
        color);
}

/* Gives the same bits as the two above, so that a hidden triangle changes no pixel by choosing this one. */
static void shade_any(struct canvas *canvas, const struct spray *sprays, int count, vf32 (*main)[4],
                      vi32 *colors)
{
    struct surface surfaces[2 * RUN_LENGTH];
    vi32 lit[2 * RUN_LENGTH], tinted[2 * RUN_LENGTH];
    place_surfaces(canvas, sprays, count, main, surfaces);
    for (int i = 0; i < count; i++) {
        vf32 finish[4];
        gather_finish(finish, canvas, &sprays[i], 1);
        lit[i] = (vi32)finish[2];
        tinted[i] = (vi32)finish[3];
        surfaces[i].specular = (vf32)((vi32)finish[0] & lit[i]);
        surfaces[i].shininess = finish[1];
    }
    lighting_run(canvas, surfaces, count, true);
    for (int i = 0; i < count; i++) {
        vf32 base[4], scale = vf32_splat(255);
        gather_finish(base, canvas, &sprays[i], 0);
        struct triple color = triple_of(base);
        if (vi32_signs(tinted[i]))
            color = tint_color(canvas, &sprays[i], tinted[i], main[i][3], color);
        color = triple_select(lit[i], lighting_apply(&surfaces[i], color), triple_of(main[i]));
        if (canvas->frame->perspective)
            scale = vf32_select(lit[i], scale, 255 / main[i][3]);
        colors[i] = pack_color(color, scale);
    }
}

/* The facet that all the sprays show, or 0 if there are several. */
static int find_only_facet(const struct spray *sprays, int count)
{
    const int facet = sprays[0].facets[0];
    if (facet != sprays[count - 1].facets[0])
        return 0;
    vi32 others = {0};
    for (int i = 0; i < count; i++) {
        const vi32 facets = sprays[i].facets;
        others |= (facets != facet) & (facets > 0);
    }
    return vi32_signs(others) ? 0 : facet;
}

void plain_run(struct canvas *canvas, const struct spray *sprays, int count, vi32 *colors)
{
    vf32 main[2 * RUN_LENGTH][4];
    canvas->sprays = sprays;
    const int only = find_only_facet(sprays, count);
    if (only)
        spread_main(canvas->mains[only], sprays, count, main);
    else
        interpolate_main(canvas, sprays, count, main);
    const int any = sprays[0].facets[__builtin_ctz(vi32_signs(sprays[0].facets > 0))];
    const struct finish *finish = &canvas->finishes[canvas->finish_numbers[any]];
    if (!canvas->lit || (only && !finish->lit))
        shade_colors(canvas, count, main, colors);
    else if (!canvas->varied || (only && !finish->tinted))
        shade_one_finish(canvas, *finish, sprays, count, main, colors);
    else
        shade_any(canvas, sprays, count, main, colors);
    canvas_spend(canvas, count);
}
