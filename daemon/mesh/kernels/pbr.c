#include "mesh/kernels/pbr.h"

#include "mesh/kernels/environment.h"
#include "mesh/kernels/tone.h"

/* A smoother surface would shrink a lamp's highlight to a pixel that flickers. */
#define LEAST_ROUGHNESS 0.07F
#define DIELECTRIC_REFLECTANCE 0.04F

/* A vector of pixels, in linear light. */
struct matter {
    struct triple normal;
    struct triple albedo, reflectance; /* the diffuse colour, and the specular one seen head-on */
    vf32 roughness, facing;            /* the latter is N.V */
    struct triple light;               /* what leaves toward the eye, so far */
};

/* False if the material has no such map, or the mesh no coordinates. */
static bool sample_map(const struct pbr_input *input, enum map_kind kind, struct texel *texels)
{
    const struct map *map = &input->material->maps[kind];
    if (!input->footprints || !map->image)
        return false;
    texture_sample(map, input->footprints, input->count, texels);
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

/*
 * The triangle's directions of growing u and of falling v are the map's x and y. They follow from how the
 * position and the coordinates change on the screen, so mirrored coordinates and transforms need no care.
 */
SIMD_INLINE struct triple bend_normal(const struct frame *frame, const struct pbr_input *input, int i,
                                      struct triple bump)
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
    /* Both are still to be divided by the determinant. A back face has the whole frame negated. */
    const vf32 sign = vf32_flip(at->u_per_x * at->v_per_y - at->u_per_y * at->v_per_x, slant->side);

    const struct triple normal = surface->normal;
    const struct triple tangent = triple_unit(triple_madd(normal, -triple_dot(normal, per_u), per_u));
    const struct triple bitangent = triple_cross(normal, tangent);
    const float scale = input->material->normal_scale;
    const vf32 x = vf32_flip((bump.x * 2 - 1) * scale, sign);
    const vf32 y = vf32_flip(vf32_flip((bump.y * 2 - 1) * scale, sign), triple_dot(bitangent, upward));
    return triple_unit(
        triple_madd(tangent, x, triple_madd(bitangent, y, triple_scale(normal, bump.z * 2 - 1))));
}

static void find_normals(const struct frame *frame, const struct pbr_input *input, struct matter *matters)
{
    struct texel texels[RUN_LENGTH];
    const bool mapped = sample_map(input, MAP_NORMAL, texels);
    for (int i = 0; i < input->count; i++) {
        matters[i].normal =
            mapped ? bend_normal(frame, input, i, texels[i].color) : input->surfaces[i].normal;
        matters[i].facing =
            vf32_clamp(vf32_abs(triple_dot(matters[i].normal, input->surfaces[i].eye)), 1e-4F, 1);
    }
}

/* What a surface mirrors of even light is reflectance * scale + bias. This is Karis's fit to that integral.
 */
SIMD_INLINE struct triple mirrored_share(const struct matter *matter)
{
    const vf32 rough = matter->roughness, smooth = 1 - rough;
    vf32 grazing =
        vf32_min(smooth * smooth, vf32_exp2(-9.28F * matter->facing)) * smooth + (0.0425F - 0.0275F * rough);
    vf32 scale = (1.04F - 0.572F * rough) - 1.04F * grazing;
    vf32 bias = vf32_max(1.04F * grazing + (0.022F * rough - 0.04F), (vf32){0});
    struct triple once = triple_madd(matter->reflectance, scale, (struct triple){bias, bias, bias});
    /* Light that bounces again between the bumps keeps rough metal from going dark. */
    return triple_madd(triple_mul(once, matter->reflectance), 1 / (scale + bias) - 1, once);
}

/* The ambient light and the studio, which are all that occlusion dims. */
static void light_by_surroundings(const struct view *view, const struct pbr_input *input,
                                  struct matter *matters)
{
    const struct triple ambient = tone_decode_bright(view->ambient);
    struct texel texels[RUN_LENGTH];
    const bool occluded = sample_map(input, MAP_OCCLUSION, texels);
    for (int i = 0; i < input->count; i++) {
        struct matter *m = &matters[i];
        struct triple diffuse = ambient, specular = ambient;
        if (view->environment > 0) {
            const struct triple eye = input->surfaces[i].eye;
            const vf32 strength = vf32_splat(view->environment), matte = environment_diffuse(m->normal);
            const struct triple mirror =
                triple_sub(triple_scale(m->normal, 2 * triple_dot(m->normal, eye)), eye);
            const vf32 glossy = environment_specular(mirror, m->roughness * m->roughness, matte);
            diffuse = triple_madd((struct triple){matte, matte, matte}, strength, ambient);
            specular = triple_madd((struct triple){glossy, glossy, glossy}, strength, ambient);
        }
        diffuse = triple_mul(diffuse, m->albedo);
        m->light = triple_add(diffuse, triple_mul(mirrored_share(m), triple_sub(specular, diffuse)));
        if (occluded)
            m->light =
                triple_scale(m->light, 1 + input->material->occlusion_strength * (texels[i].color.x - 1));
    }
}

/* The BRDF times pi and N.L, so that a matte surface that faces a lamp of intensity 1 shows its colour. */
SIMD_INLINE struct triple reflect(const struct matter *m, struct triple eye, struct triple toward,
                                  vf32 cosine)
{
    const struct triple half = triple_unit(triple_add(toward, eye));
    const vf32 alpha = m->roughness * m->roughness, alpha2 = alpha * alpha, rest = 1 - alpha2;
    const vf32 alignment = vf32_clamp(triple_dot(m->normal, half), 0, 1);
    const vf32 spread = 1 - alignment * alignment * rest;
    const vf32 masking = cosine * vf32_sqrt(vf32_madd(m->facing * m->facing, rest, alpha2)) +
                         m->facing * vf32_sqrt(vf32_madd(cosine * cosine, rest, alpha2));
    const vf32 lobe = 0.5F * alpha2 / (spread * spread * masking);

    const vf32 turn = 1 - vf32_abs(triple_dot(eye, half)), fifth = (turn * turn) * (turn * turn) * turn;
    const struct triple fresnel =
        triple_madd(m->reflectance, 1 - fifth, (struct triple){fifth, fifth, fifth});
    const struct triple gain = triple_mul(fresnel, triple_sub((struct triple){lobe, lobe, lobe}, m->albedo));
    return triple_scale(triple_add(m->albedo, gain), cosine);
}

static void light_by_lamp(const struct lamp *lamp, const struct pbr_input *input, struct matter *matters)
{
    const struct triple color = triple_splat(lamp->linear);
    for (int i = 0; i < input->count; i++) {
        const struct surface *surface = &input->surfaces[i];
        const struct triple toward = lighting_toward_lamp(lamp, surface);
        const vf32 cosine = vf32_max(triple_dot(matters[i].normal, toward), (vf32){0});
        if (!vi32_signs(cosine > 0))
            continue;
        const vf32 reach = lighting_cone(lamp, toward) * lighting_shadow(lamp, surface);
        matters[i].light = triple_madd(triple_mul(color, reflect(&matters[i], surface->eye, toward, cosine)),
                                       reach, matters[i].light);
    }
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
        canvas_spend(canvas, 2 * (size_t)input->count);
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
