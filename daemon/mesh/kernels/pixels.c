/* Shades each visible triangle once per pixel, at the pixel's centre, and resolves samples into tiles. */
#include <errno.h>

#include "mesh/kernels/lighting.h"

#define OPAQUE ((int32_t)0xff000000)

/* What the waiting facets need. The loop is compiled once for each. */
enum program { PROGRAM_COLORS, PROGRAM_ONE_MATERIAL, PROGRAM_ANY };

/* A block's pixels: the first one's x, and each lane's y. */
struct spot {
    vf32 x, y;
};

/* Loads a quad from the records of pixel i of each row of the block. */
SIMD_INLINE vf32 load_column(const quad *first, size_t stride, const uint32_t *numbers, int i)
{
    const quad *parts[SIMD_QUADS];
    for (int part = 0; part < SIMD_QUADS; part++)
        parts[part] = (const quad *)((const char *)first + stride * numbers[4 * part + i]);
    return vf32_join(parts);
}

/* Evaluates each pixel's own plane before transposing, so that there is one transposition and not three. */
SIMD_INLINE void interpolate(vf32 fields[4], const struct plane *first, size_t stride,
                             const uint32_t *numbers, struct spot spot)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vf32 row = vf32_madd(load_column(&first->per_y, stride, numbers, i), spot.y,
                             load_column(&first->origin, stride, numbers, i));
        fields[i] = vf32_madd(load_column(&first->per_x, stride, numbers, i), spot.x + (float)i, row);
    }
    vf32_transpose(fields);
}

SIMD_INLINE vi32 pack_color(struct triple color, vf32 scale)
{
    vi32 red = vf32_round(vf32_clamp(color.x * scale, 0, 255));
    vi32 green = vf32_round(vf32_clamp(color.y * scale, 0, 255));
    vi32 blue = vf32_round(vf32_clamp(color.z * scale, 0, 255));
    return red << 16 | green << 8 | blue | OPAQUE;
}

/* What is the same for a whole bin. */
struct optics {
    bool perspective;
    float per_pixel, left, top; /* a pixel's ray is (left + x * per_pixel, top + y * per_pixel, 1) */
};

SIMD_INLINE struct lighting light_pixels(const struct canvas *canvas, const struct optics *optics,
                                         struct spot spot, const vf32 main[4], vf32 specular, vf32 shininess)
{
    struct triple ray = {(spot.x + vf32_from_int(block_lane_x())) * optics->per_pixel + optics->left,
                         spot.y * optics->per_pixel + optics->top, vf32_splat(1)};
    struct triple at =
        optics->perspective ? triple_scale(ray, 1 / main[3]) : (struct triple){ray.x, ray.y, -main[3]};
    return lighting_at(canvas->frame, at, triple_unit((struct triple){main[0], main[1], main[2]}),
                       lighting_toward_eye(canvas->frame, ray), specular, shininess);
}

/* The colours of one facet in each lane. */
SIMD_INLINE vi32 shade(const struct canvas *canvas, const struct optics *optics, enum program program,
                       vi32 facets, struct spot spot)
{
    uint32_t numbers[SIMD_LANES];
    vu32_store(numbers, (vu32)facets);
    /* Reading the lanes back from memory is quicker than the extractions a compiler would choose. */
    __asm__("" : "+m"(numbers));
    vf32 main[4];
    interpolate(main, &canvas->facets[0].main, sizeof(struct facet), numbers, spot);
    struct triple color = {main[0], main[1], main[2]};
    if (program == PROGRAM_COLORS)
        return pack_color(color, optics->perspective ? 255 / main[3] : vf32_splat(255));
    if (program == PROGRAM_ONE_MATERIAL) {
        const struct material *material = canvas->lit;
        struct lighting light = light_pixels(canvas, optics, spot, main, vf32_splat(material->specular),
                                             vf32_splat(material->shininess));
        return pack_color(lighting_apply(light, triple_splat(material->color)), vf32_splat(255));
    }

    vf32 finish[4], tint[4], unweight = optics->perspective ? 1 / main[3] : vf32_splat(1);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        finish[i] = load_column(&canvas->facets[0].finish, sizeof(struct facet), numbers, i);
    vf32_transpose(finish);
    vi32 lit = finish[2] < 0, plain = pack_color(color, 255 * unweight);
    if (!vi32_signs(lit))
        return plain;
    vu32_store(numbers, (vu32)(facets & lit));
    interpolate(tint, &canvas->tints[0], sizeof(struct plane), numbers, spot);
    struct lighting light =
        light_pixels(canvas, optics, spot, main, (vf32)((vi32)finish[0] & lit), finish[1]);
    color = triple_scale((struct triple){tint[0], tint[1], tint[2]}, unweight);
    return vi32_select(lit, pack_color(lighting_apply(light, color), vf32_splat(255)), plain);
}

/* Each round shades one waiting facet in each pixel, and gives its colour to all of its samples there. */
SIMD_INLINE void shade_block(const struct canvas *canvas, const struct optics *optics, enum program program,
                             int samples, struct block *block, struct spot spot)
{
    const ptrdiff_t plane = canvas->plane_blocks;
    do {
        vi32 facets = {0};
#pragma GCC unroll 4
        for (int sample = 0; sample < samples; sample++)
            facets = vi32_max(facets, block[sample * plane].word);
        vi32 waiting = facets > 0;
        if (!vi32_signs(waiting))
            return;
        vi32 colors = shade(canvas, optics, program, facets, spot);
#pragma GCC unroll 4
        for (int sample = 0; sample < samples; sample++) {
            vi32 *word = &block[sample * plane].word;
            *word = vi32_select(samples == 1 ? waiting : waiting & (*word == facets), colors, *word);
        }
    } while (samples > 1);
}

SIMD_INLINE void shade_bin(struct canvas *canvas, enum program program, int samples)
{
    const struct frame *frame = canvas->frame;
    const struct optics optics = {.perspective = frame->perspective,
                                  .per_pixel = (float)(1 / frame->focal),
                                  .left = (float)(-canvas->centre_x / (frame->focal * SUBPIXELS)),
                                  .top = (float)(-canvas->centre_y / (frame->focal * SUBPIXELS))};
    const int width = box_width(canvas->pixels), height = box_height(canvas->pixels);
    size_t lights = program == PROGRAM_COLORS ? 0 : frame->view->light_count;
    for (int y = 0; y < height && !canvas->error; y += BLOCK_HEIGHT) {
        struct block *block = &canvas->blocks[(ptrdiff_t)(y / BLOCK_HEIGHT) * canvas->row_blocks];
        struct spot spot = {.y = vf32_from_int(block_lane_y() + y)};
        for (int x = 0; x < width; x += BLOCK_WIDTH, spot.x += BLOCK_WIDTH)
            shade_block(canvas, &optics, program, samples, block++, spot);
        canvas_spend(canvas, (lights + 1) * canvas->row_blocks * samples);
    }
}

SIMD_INLINE void shade_program(struct canvas *canvas, enum program program)
{
    if (canvas->samples == 1)
        shade_bin(canvas, program, 1);
    else
        shade_bin(canvas, program, SAMPLE_LIMIT);
}

void pixels_shade(struct canvas *canvas)
{
    if (canvas->facet_count == 1)
        return;
    if (!canvas->lit)
        shade_program(canvas, PROGRAM_COLORS);
    else if (!canvas->varied)
        shade_program(canvas, PROGRAM_ONE_MATERIAL);
    else
        shade_program(canvas, PROGRAM_ANY);
    canvas->facet_count = 1;
    canvas->lit = NULL;
    canvas->varied = false;
    canvas->drawn = true;
}

/* Background samples count as the premultiplied background, so an edge over nothing is partly transparent. */
SIMD_INLINE vi32 resolve_block(const struct block *block, ptrdiff_t plane, int samples, vi32 background)
{
    if (samples == 1)
        return vi32_select(block->word, block->word, background);
    vu32 even = vu32_splat(0x20002), odd = even;
#pragma GCC unroll 4
    for (int sample = 0; sample < SAMPLE_LIMIT; sample++) {
        vi32 word = block[sample * plane].word;
        vu32 color = (vu32)vi32_select(word, word, background);
        even += color & 0xff00ff;
        odd += color >> 8 & 0xff00ff;
    }
    return (vi32)((even >> 2 & 0xff00ff) | (odd << 6 & 0xff00ff00));
}

static bool tile_is_drawn(const struct canvas *canvas, const struct block *first)
{
    for (int sample = 0; sample < canvas->samples; sample++)
        for (int row = 0; row < TILE_SIZE / BLOCK_HEIGHT; row++) {
            const struct block *blocks = &first[sample * canvas->plane_blocks + row * canvas->row_blocks];
            vi32 any = {0};
            for (int column = 0; column < TILE_SIZE / BLOCK_WIDTH; column++)
                any |= blocks[column].word;
            if (vi32_signs(any))
                return true;
        }
    return false;
}

/* Returns whether the pixels within the width and height are all opaque. */
SIMD_INLINE bool resolve_tile(const struct canvas *canvas, const struct block *first, uint32_t *pixels,
                              int width, int height, int samples)
{
    const vi32 background = (vi32)vu32_splat(canvas->frame->view->background);
    const ptrdiff_t plane = canvas->plane_blocks, row_blocks = canvas->row_blocks;
    vi32 all = vi32_splat(-1);
    for (int y = 0; y < TILE_SIZE; y += BLOCK_HEIGHT, first += row_blocks) {
        vi32 row = vi32_splat(-1);
#pragma GCC unroll 4
        for (int x = 0; x < TILE_SIZE; x += BLOCK_WIDTH) {
            vi32 colors = resolve_block(&first[x / BLOCK_WIDTH], plane, samples, background);
            row &= width >= TILE_SIZE ? colors : colors | (block_lane_x() + x >= width);
            for (int part = 0; part < SIMD_QUADS; part++) {
                quad run = vf32_quad((vf32)colors, part);
                memcpy(&pixels[(y + part) * TILE_SIZE + x], &run, sizeof run);
            }
        }
        all &= row | (block_lane_y() + y >= height);
    }
    return !vi32_signs((all & OPAQUE) != OPAQUE);
}

int pixels_resolve(const struct canvas *canvas, struct sheet *sheet)
{
    const struct box bin = canvas->pixels;
    for (int y = 0; y < box_height(bin); y += TILE_SIZE)
        for (int x = 0; x < box_width(bin); x += TILE_SIZE) {
            const struct block *first =
                &canvas->blocks[y / BLOCK_HEIGHT * canvas->row_blocks + x / BLOCK_WIDTH];
            if (!tile_is_drawn(canvas, first))
                continue;
            struct cell *cell = sheet_cell(sheet, (bin.x0 + x) / TILE_SIZE, (bin.y0 + y) / TILE_SIZE);
            uint32_t *pixels = cell_replace(cell, sheet->budget);
            if (!pixels)
                return -ENOMEM;
            int width = box_width(bin) - x, height = box_height(bin) - y;
            if (canvas->samples == 1 ? resolve_tile(canvas, first, pixels, width, height, 1)
                                     : resolve_tile(canvas, first, pixels, width, height, SAMPLE_LIMIT))
                cell->kind = CELL_OPAQUE;
        }
    return 0;
}
