#include "mesh/kernels/lighting.h"

#include "mesh/kernels/shadow.h"
#include "mesh/kernels/stencil.h"

void lighting_dim(const struct canvas *canvas, const struct lamp *lamp, struct surface *surfaces, int count)
{
    if (lamp->volume)
        stencil_dim(canvas, lamp->volume, surfaces, count);
    if (lamp->shadow)
        shadow_dim(lamp->shadow, surfaces, count);
}

static void find_reaches(const struct canvas *canvas, const struct lamp *lamp, bool shadowed,
                         struct surface *surfaces, int count)
{
    for (struct surface *s = surfaces; s < surfaces + count; s++)
        s->reach = lamp->spot ? lighting_cone(lamp, lighting_toward_lamp(lamp, s)) : vf32_splat(1);
    if (shadowed)
        lighting_dim(canvas, lamp, surfaces, count);
}

/* Adds a lamp's diffuse light, to the ambient if it is the first. */
SIMD_INLINE void add_diffuse(const struct frame *frame, const struct lamp *lamp, bool point, bool dimmed,
                             bool first, struct surface *surfaces, int count)
{
    const struct triple from = triple_splat(lamp->from), color = triple_splat(lamp->color);
    const struct triple ambient = triple_splat(frame->view->ambient);
    for (struct surface *s = surfaces; s < surfaces + count; s++) {
        struct triple light = point ? triple_unit(triple_sub(from, s->position)) : from;
        vf32 cosine = vf32_max(triple_dot(s->normal, light), (vf32){0});
        s->diffuse = triple_madd(color, dimmed ? cosine * s->reach : cosine, first ? ambient : s->diffuse);
        if (first)
            s->gloss.x = s->gloss.y = s->gloss.z = (vf32){0};
        struct triple half = triple_add(light, s->eye);
        s->alignment = triple_dot(s->normal, half) * triple_inverse_length(half);
    }
}

/* Lists the surfaces that may shine. */
SIMD_INLINE int find_shining(struct surface *surfaces, int count, struct surface **shining)
{
    int shining_count = 0;
    for (struct surface *s = surfaces; s < surfaces + count; s++) {
        /* c^s < e^(-s (1 - c)), so outside the highlight nothing is lost by leaving the power out. */
        s->shines = (s->shininess * (1 - s->alignment) < 10) & (s->specular > 0);
        shining[shining_count] = s;
        shining_count += vi32_signs(s->shines) != 0;
    }
    return shining_count;
}

SIMD_INLINE void add_lamp(const struct canvas *canvas, const struct lamp *lamp, bool first, bool shadowed,
                          struct surface *surfaces, int count)
{
    const struct frame *frame = canvas->frame;
    struct surface *shining[2 * RUN_LENGTH];
    const bool dimmed = lamp->spot || (shadowed && (lamp->shadow || lamp->volume));
    if (dimmed)
        find_reaches(canvas, lamp, shadowed, surfaces, count);
    if (dimmed)
        add_diffuse(frame, lamp, lamp->point, true, first, surfaces, count);
    else if (lamp->point)
        add_diffuse(frame, lamp, true, false, first, surfaces, count);
    else
        add_diffuse(frame, lamp, false, false, first, surfaces, count);
    const int shining_count = find_shining(surfaces, count, shining);
    for (int i = 0; i < shining_count; i++)
        shining[i]->alignment = vf32_log2(vf32_clamp(shining[i]->alignment, 0, 1));
    const struct triple color = triple_splat(lamp->color);
    for (int i = 0; i < shining_count; i++) {
        struct surface *s = shining[i];
        vf32 highlight = s->specular * vf32_exp2(vf32_clamp(s->alignment * s->shininess, -60, 0));
        if (dimmed)
            highlight *= s->reach;
        s->gloss = triple_madd(color, (vf32)((vi32)highlight & s->shines), s->gloss);
    }
}

void lighting_run(struct canvas *canvas, struct surface *surfaces, int count, bool shadowed)
{
    static const struct lamp dark = {.from = {0, 0, 1}};
    const struct frame *frame = canvas->frame;
    add_lamp(canvas, frame->view->light_count ? &frame->lamps[0] : &dark, true, shadowed, surfaces, count);
    for (size_t i = 1; i < frame->view->light_count && !canvas->error; i++) {
        add_lamp(canvas, &frame->lamps[i], false, shadowed, surfaces, count);
        canvas_spend(canvas, (size_t)count * lamp_effort(&frame->lamps[i]));
    }
}

void lighting_weigh_shadows(struct canvas *canvas, struct surface *surfaces, int count)
{
    const struct frame *frame = canvas->frame;
    for (struct surface *s = surfaces; s < surfaces + count; s++)
        s->diffuse = s->gloss = (struct triple){0};
    for (size_t i = 0; i < frame->view->light_count && !canvas->error; i++) {
        const struct lamp *lamp = &frame->lamps[i];
        const struct triple color = triple_splat(lamp->color);
        for (struct surface *s = surfaces; s < surfaces + count; s++)
            s->reach = vf32_splat(1);
        lighting_dim(canvas, lamp, surfaces, count);
        for (struct surface *s = surfaces; s < surfaces + count; s++) {
            /* Never quite 0, since light interpolated from vertices reaches further than a pixel's own. */
            struct triple toward = lighting_toward_lamp(lamp, s);
            vf32 weight =
                vf32_max(triple_dot(s->normal, toward) * lighting_cone(lamp, toward), vf32_splat(1e-6F));
            s->diffuse = triple_madd(color, weight, s->diffuse);
            s->gloss = triple_madd(color, weight * (1 - s->reach), s->gloss);
        }
        canvas_spend(canvas, (size_t)count * lamp_effort(lamp));
    }
}
