#include "mesh/kernels/pbr.h"

#include "mesh/kernels/brdf.h"
#include "mesh/kernels/environment.h"
#include "mesh/kernels/tone.h"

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
        brdf_mix(&matters[i], base, metallic, roughness);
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
    for (int i = 0; i < input->count; i++)
        brdf_face(&matters[i], input->surfaces[i].eye);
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
    brdf_mirrored_shares(matters, input->count, shares);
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

static void light_by_lamp(const struct canvas *canvas, const struct lamp *lamp, const struct pbr_input *input,
                          struct matter *matters)
{
    struct incidence lit[RUN_LENGTH];
    int lit_count = 0;
    for (int i = 0; i < input->count; i++) {
        struct surface *surface = &input->surfaces[i];
        struct incidence *at = &lit[lit_count];
        brdf_meet(at, &matters[i], lamp, surface);
        surface->reach = at->strength;
        lit_count += vi32_signs(at->strength > 0) != 0;
    }
    if (lamp->shadow || lamp->volume) {
        lighting_dim(canvas, lamp, input->surfaces, input->count);
        for (int i = 0; i < lit_count; i++)
            lit[i].strength = input->surfaces[lit[i].matter - matters].reach;
    }
    const struct triple color = triple_splat(lamp->linear);
    for (int i = 0; i < lit_count; i++)
        lit[i].matter->light =
            triple_madd(triple_mul(color, brdf_reflect(&lit[i])), lit[i].strength, lit[i].matter->light);
}

void pbr_shade(struct canvas *canvas, const struct pbr_input *input, struct triple *colors)
{
    const struct frame *frame = canvas->frame;
    struct matter matters[RUN_LENGTH];
    find_colors(input, matters);
    find_normals(frame, input, matters);
    light_by_surroundings(frame->view, input, matters);
    for (size_t i = 0; i < frame->view->light_count && !canvas->error; i++) {
        light_by_lamp(canvas, &frame->lamps[i], input, matters);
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
