#include "mesh/kernels/pbr.h"

#include "mesh/kernels/environment.h"
#include "mesh/kernels/shadow.h"
#include "mesh/kernels/tone.h"

/* A smoother surface would shrink a lamp's highlight to a pixel that flickers. */
#define LEAST_ROUGHNESS 0.07F
#define DIELECTRIC_REFLECTANCE 0.04F

/* A vector of pixels, in linear light. */
struct matter {
    struct triple normal;
    struct triple albedo, reflectance; /* the diffuse colour, and the specular one seen head-on */
    vf32 roughness, facing;            /* the latter is N.V */
    vf32 alpha2, unmasked;             /* roughness^4, and the root in the masking term for the eye */
    struct triple light;               /* what leaves toward the eye, so far */
};

/* False if the material has no such map, or the mesh no coordinates. */
static bool sample_map(const struct pbr_input *input, enum map_kind kind, struct texel *texels)
{
    const struct map *map = &input->material->maps[kind];
    if (!input->footprints || !map->image)
        return false;
    texture_sample(input->lookups, map, input->footprints, input->count, texels);
    return true;
}

static void find_colors(const struct pbr_input *input, struct matter *matters)
{
    const struct material *material = input->material;
    const struct triple factor = tone_decode_bright(material->color);
    const bool textured = input->footprints && material->maps[MAP_COLOR].image;
    struct texel texels[RUN_LENGTH];
    const bool mapped = sample_map(input, MAP_METAL_ROUGH, texels);
    for (int i = 0; i < input->count; i++) {
        struct triple base = textured ? triple_mul(factor, tone_decode(input->texels[i].color)) : factor;
        if (input->tints)
            base = triple_mul(base, tone_decode(input->tints[i].color));
        vf32 metallic = vf32_splat(material->metallic), roughness = vf32_splat(material->roughness);
        if (mapped) {
            roughness *= texels[i].color.y;
            metallic *= texels[i].color.z;
        }
        const vf32 dielectric = DIELECTRIC_REFLECTANCE * (1 - metallic);
        matters[i].albedo = triple_scale(base, 1 - metallic);
        matters[i].reflectance =
            triple_madd(base, metallic, (struct triple){dielectric, dielectric, dielectric});
        matters[i].roughness = vf32_clamp(roughness, LEAST_ROUGHNESS, 1);
    }
}

/* Directions of any length, which `sign` turns around where it is negative. */
struct axes {
    struct triple tangent, upward;
    vf32 sign;
};

/*
 * The triangle's directions of growing u and of falling v are the map's x and y. They follow from how the
 * position and the coordinates change on the screen, so mirrored coordinates and transforms need no care.
 */
SIMD_INLINE struct axes find_axes(const struct frame *frame, const struct pbr_input *input, int i)
{
    const struct surface *surface = &input->surfaces[i];
    const struct footprint *at = &input->footprints[i];
    const struct slant *slant = &input->slants[i];
    const struct triple back = triple_scale(surface->eye, (float)-frame->focal / surface->eye.z);
    struct triple per_x = triple_scale(back, slant->per_x), per_y = triple_scale(back, slant->per_y);
    per_x.x += 1;
    per_y.y += 1;
    const struct triple per_u = triple_madd(per_x, at->v_per_y, triple_scale(per_y, -at->v_per_x));
    const struct triple upward = triple_madd(per_x, at->u_per_y, triple_scale(per_y, -at->u_per_x));
    /* A back face has the whole frame negated. */
    const vf32 sign = vf32_flip(at->u_per_x * at->v_per_y - at->u_per_y * at->v_per_x, slant->side);

    return (struct axes){triple_madd(surface->normal, -triple_dot(surface->normal, per_u), per_u), upward,
                         sign};
}

static void bend_normals(const struct frame *frame, const struct pbr_input *input, const struct texel *bumps,
                         struct matter *matters)
{
    struct axes axes[RUN_LENGTH];
    const float scale = input->material->normal_scale;
    for (int i = 0; i < input->count; i++)
        axes[i] = find_axes(frame, input, i);
    for (int i = 0; i < input->count; i++) {
        const struct triple normal = input->surfaces[i].normal, bump = bumps[i].color;
        const struct triple tangent = axes[i].tangent, bitangent = triple_cross(normal, tangent);
        const vf32 reach = vf32_flip(triple_inverse_length(tangent), axes[i].sign);
        const vf32 x = (bump.x * 2 - 1) * scale * reach;
        const vf32 y = vf32_flip((bump.y * 2 - 1) * scale, triple_dot(bitangent, axes[i].upward)) * reach;
        matters[i].normal =
            triple_madd(tangent, x, triple_madd(bitangent, y, triple_scale(normal, bump.z * 2 - 1)));
    }
    for (int i = 0; i < input->count; i++)
        matters[i].normal = triple_unit(matters[i].normal);
}

static void find_normals(const struct frame *frame, const struct pbr_input *input, struct matter *matters)
{
    struct texel texels[RUN_LENGTH];
    if (sample_map(input, MAP_NORMAL, texels))
        bend_normals(frame, input, texels, matters);
    else
        for (int i = 0; i < input->count; i++)
            matters[i].normal = input->surfaces[i].normal;
    for (int i = 0; i < input->count; i++) {
        struct matter *m = &matters[i];
        m->facing = vf32_clamp(vf32_abs(triple_dot(m->normal, input->surfaces[i].eye)), 1e-4F, 1);
        m->alpha2 = (m->roughness * m->roughness) * (m->roughness * m->roughness);
        m->unmasked = vf32_rough_sqrt(vf32_madd(m->facing * m->facing, 1 - m->alpha2, m->alpha2));
    }
}

/* What a surface mirrors of even light is reflectance * scale + bias. This is Karis's fit to that integral.
 */
static void find_mirrored_shares(const struct matter *matters, int count, struct triple *shares)
{
    vf32 grazing[RUN_LENGTH];
    for (int i = 0; i < count; i++) {
        const vf32 rough = matters[i].roughness, smooth = 1 - rough;
        grazing[i] = vf32_madd(vf32_min(smooth * smooth, vf32_exp2(-9.28F * matters[i].facing)),
                               smooth * 1.04F, 1.04F * 0.0425F - 1.04F * 0.0275F * rough);
    }
    for (int i = 0; i < count; i++) {
        const struct matter *m = &matters[i];
        vf32 scale = (1.04F - 0.572F * m->roughness) - grazing[i];
        vf32 bias = vf32_max(grazing[i] + (0.022F * m->roughness - 0.04F), (vf32){0});
        struct triple once = triple_madd(m->reflectance, scale, (struct triple){bias, bias, bias});
        /* Light that bounces again between the bumps keeps rough metal from going dark. */
        shares[i] = triple_madd(triple_mul(once, m->reflectance), 1 / (scale + bias) - 1, once);
    }
}

static void mirror_studio(const struct pbr_input *input, const struct matter *matters, vf32 *lights)
{
    struct triple directions[RUN_LENGTH];
    vf32 alphas[RUN_LENGTH];
    for (int i = 0; i < input->count; i++) {
        const struct triple normal = matters[i].normal, eye = input->surfaces[i].eye;
        directions[i] = triple_sub(triple_scale(normal, 2 * triple_dot(normal, eye)), eye);
        alphas[i] = matters[i].roughness * matters[i].roughness;
    }
    environment_specular(directions, alphas, input->count, lights);
}

/* The ambient light and the studio, which are all that occlusion dims. */
static void light_by_surroundings(const struct view *view, const struct pbr_input *input,
                                  struct matter *matters)
{
    const struct triple ambient = tone_decode_bright(view->ambient);
    struct texel texels[RUN_LENGTH];
    const bool occluded = sample_map(input, MAP_OCCLUSION, texels);
    vf32 mattes[RUN_LENGTH], glosses[RUN_LENGTH];
    for (int i = 0; i < input->count; i++)
        glosses[i] = mattes[i] = view->environment > 0 ? environment_diffuse(matters[i].normal) : (vf32){0};
    if (view->environment > 0)
        mirror_studio(input, matters, glosses);
    struct triple shares[RUN_LENGTH];
    find_mirrored_shares(matters, input->count, shares);
    const struct triple studio =
        triple_splat((const float[]){view->environment, view->environment, view->environment});
    for (int i = 0; i < input->count; i++) {
        struct matter *m = &matters[i];
        const struct triple diffuse = triple_mul(triple_madd(studio, mattes[i], ambient), m->albedo);
        const struct triple specular = triple_madd(studio, glosses[i], ambient);
        m->light = triple_add(diffuse, triple_mul(shares[i], triple_sub(specular, diffuse)));
        if (occluded)
            m->light =
                triple_scale(m->light, 1 + input->material->occlusion_strength * (texels[i].color.x - 1));
    }
}

/* One lamp at a vector of pixels. */
struct incidence {
    struct matter *matter;
    vf32 cosine, alignment, turn; /* N.L, N.H and 1 - V.H */
    vf32 strength;                /* N.L times the share of the light that arrives */
};

/* The BRDF times pi, so that a matte surface that faces a lamp of intensity 1 shows its colour. */
SIMD_INLINE struct triple reflect(const struct incidence *at)
{
    const struct matter *m = at->matter;
    const vf32 rest = 1 - m->alpha2, spread = 1 - at->alignment * at->alignment * rest;
    const vf32 unshadowed = vf32_rough_sqrt(vf32_madd(at->cosine * at->cosine, rest, m->alpha2));
    const vf32 lobe =
        0.5F * m->alpha2 / (spread * spread * vf32_madd(at->cosine, m->unmasked, m->facing * unshadowed));
    const vf32 square = at->turn * at->turn, fifth = square * square * at->turn;
    const struct triple fresnel =
        triple_madd(m->reflectance, 1 - fifth, (struct triple){fifth, fifth, fifth});
    return triple_add(m->albedo,
                      triple_mul(fresnel, triple_sub((struct triple){lobe, lobe, lobe}, m->albedo)));
}

static void light_by_lamp(const struct lamp *lamp, const struct pbr_input *input, struct matter *matters)
{
    struct incidence lit[RUN_LENGTH];
    int lit_count = 0;
    for (int i = 0; i < input->count; i++) {
        struct surface *surface = &input->surfaces[i];
        const struct triple toward = lighting_toward_lamp(lamp, surface),
                            half = triple_add(toward, surface->eye);
        const vf32 per_length = triple_inverse_length(half);
        struct incidence *at = &lit[lit_count];
        at->matter = &matters[i];
        at->cosine = vf32_max(triple_dot(matters[i].normal, toward), (vf32){0});
        at->alignment = vf32_clamp(triple_dot(matters[i].normal, half) * per_length, 0, 1);
        at->turn = 1 - triple_dot(surface->eye, half) * per_length;
        surface->reach = at->strength = at->cosine * lighting_cone(lamp, toward);
        lit_count += vi32_signs(at->strength > 0) != 0;
    }
    if (lamp->shadow) {
        shadow_dim(lamp->shadow, input->surfaces, input->count);
        for (int i = 0; i < lit_count; i++)
            lit[i].strength = input->surfaces[lit[i].matter - matters].reach;
    }
    const struct triple color = triple_splat(lamp->linear);
    for (int i = 0; i < lit_count; i++)
        lit[i].matter->light =
            triple_madd(triple_mul(color, reflect(&lit[i])), lit[i].strength, lit[i].matter->light);
}

void pbr_shade(struct canvas *canvas, const struct pbr_input *input, struct triple *colors)
{
    const struct frame *frame = canvas->frame;
    struct matter matters[RUN_LENGTH];
    find_colors(input, matters);
    find_normals(frame, input, matters);
    light_by_surroundings(frame->view, input, matters);
    for (size_t i = 0; i < frame->view->light_count && !canvas->error; i++) {
        light_by_lamp(&frame->lamps[i], input, matters);
        canvas_spend(canvas, (1 + lamp_effort(&frame->lamps[i])) * (size_t)input->count);
    }
    const struct triple emissive = tone_decode_bright(input->material->emissive);
    struct texel texels[RUN_LENGTH];
    const bool mapped = sample_map(input, MAP_EMISSIVE, texels);
    for (int i = 0; i < input->count; i++) {
        struct triple own = mapped ? triple_mul(emissive, tone_decode(texels[i].color)) : emissive;
        colors[i] =
            tone_map(triple_scale(triple_add(matters[i].light, own), vf32_splat(frame->view->exposure)));
    }
    for (int i = 0; i < input->count; i++)
        colors[i] = tone_encode(colors[i]);
    canvas_spend(canvas, 8 * (size_t)input->count);
}
