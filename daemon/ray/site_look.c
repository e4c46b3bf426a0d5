/* What a material and its maps make of a site. The rasterizer's own filter samples them. */
#include "ray/lanes.h"

#include "mesh/kernels/texture.h"
#include "mesh/kernels/tone.h"
#include "ray/site_parts.h"

struct sampler {
    const struct material *material;
    bool mapped;                /* the material has maps, and the mesh has coordinates */
    struct vector per_u, per_v; /* how the position changes with each coordinate, times some factor > 0 */
    struct footprint footprint;
    struct lookups lookups;
};

static bool is_mapped(const struct site *site)
{
    const struct mesh *mesh = site->hit.instance->mesh;
    if (mesh->stream_count <= STREAM_COLOR + (mesh->colored ? 4 : 0))
        return false;
    for (int kind = 0; kind < (site->linear ? MAP_COUNT : MAP_COLOR + 1); kind++)
        if (site->material->maps[kind].image)
            return true;
    return false;
}

/* Two steps across the beam. Seen from the camera they lead to the next pixels, as the rasterizer's do. */
static void find_steps(const struct site *site, struct vector steps[2])
{
    double width = site->beam.width;
    if (site->sighted) {
        steps[0] = (struct vector){1, 0, 0};
        steps[1] = (struct vector){0, 1, 0};
        width *= site->arrival.z;
    } else {
        find_across(site->arrival, steps);
    }
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        steps[i] = vector_scale(steps[i], width);
}

static void aim(struct sampler *sampler, const struct site *site)
{
    const int stream = site->hit.instance->mesh->stream_count - 2;
    struct vector uvs[3], steps[2], changes[2];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        uvs[k] = (struct vector){site_corner_value(site, stream, k), site_corner_value(site, stream + 1, k)};
    const struct vector at = site_blend(site, uvs);
    const struct vector to1 = vector_sub(uvs[1], uvs[0]), to2 = vector_sub(uvs[2], uvs[0]);
    const struct vector edge1 = vector_sub(site->corners[1], site->corners[0]),
                        edge2 = vector_sub(site->corners[2], site->corners[0]);

    /* How the weights of the second and third corner change as the ray moves sideways. */
    const struct vector grow1 = vector_cross(site->arrival, edge2),
                        grow2 = vector_cross(edge1, site->arrival);
    const double per_area = 1 / vector_dot(edge1, grow1);
    find_steps(site, steps);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        changes[i] = vector_step(vector_scale(to1, vector_dot(steps[i], grow1) * per_area), to2,
                                 vector_dot(steps[i], grow2) * per_area);
    sampler->footprint = (struct footprint){
        lanes_of(at.x),         lanes_of(at.y),         lanes_of(changes[0].x), lanes_of(changes[0].y),
        lanes_of(changes[1].x), lanes_of(changes[1].y), vi32_splat(-1)};
    sampler->lookups.map = NULL;

    const double sign = copysign(1, to1.x * to2.y - to2.x * to1.y);
    sampler->per_u = vector_step(vector_scale(edge1, to2.y * sign), edge2, -to1.y * sign);
    sampler->per_v = vector_step(vector_scale(edge2, to1.x * sign), edge1, -to2.x * sign);
}

/* False without that map. Else the texel's lanes are red, green, blue and alpha. */
static bool sample(struct sampler *sampler, enum map_kind kind, vf32 *channels)
{
    const struct map *map = &sampler->material->maps[kind];
    if (!sampler->mapped || !map->image)
        return false;
    struct texel texel;
    texture_sample(&sampler->lookups, map, &sampler->footprint, 1, &texel);
    *channels = (vf32){texel.color.x[0], texel.color.y[0], texel.color.z[0], texel.alpha[0]};
    return true;
}

static struct vector decode_if(bool linear, vf32 color)
{
    return lanes_channels(linear ? tone_decode_channel(color) : color);
}

static void find_color(struct site *site, struct sampler *sampler)
{
    const struct material *material = site->material;
    double alpha = material->color[3];
    vf32 texel;
    site->paint =
        site->linear ? lanes_first(tone_decode_bright(material->color)) : vector_of_floats(material->color);
    if (sample(sampler, MAP_COLOR, &texel)) {
        site->paint = vector_times(site->paint, decode_if(site->linear, texel));
        alpha *= texel[3];
    }
    site->color = site->paint;
    if (site->hit.instance->mesh->colored) {
        struct vector tints[3];
        double opacity = 0;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            tints[k] = site_corner_vector(site, STREAM_COLOR, k);
            opacity += site->weights[k] * site_corner_value(site, STREAM_COLOR + 3, k);
        }
        const vf32 tint = lanes_of_channels(site_blend(site, tints));
        site->color = vector_times(site->color, decode_if(site->linear, tint));
        alpha *= opacity;
    }
    /* Rounding in the filter must neither open an opaque texel, nor take it below a cutoff of 1. */
    if (material->alpha == ALPHA_BLEND || material->shadow_catcher)
        site->alpha = alpha > 0.999 ? 1 : max_double(alpha, 0);
    else
        site->alpha = material->alpha == ALPHA_OPAQUE || alpha * 1.001 >= material->alpha_cutoff - 1e-4;
}

/* The map's x and y are the directions of growing u and of falling v, both negated on a back face. */
static void bend_normal(struct site *site, const struct sampler *sampler, vf32 bump)
{
    const struct vector normal = site->normal;
    const struct vector tangent =
        vector_unit(vector_step(sampler->per_u, normal, -vector_dot(normal, sampler->per_u)));
    const struct vector bitangent = vector_cross(normal, tangent);
    const double scale = site->material->normal_scale * (site->hit.back ? -1 : 1);
    const double upward = vector_dot(bitangent, sampler->per_v) > 0 ? -1 : 1;
    bump = bump * 2 - 1;
    struct vector bent = vector_step(vector_scale(normal, bump[2]), tangent, bump[0] * scale);
    bent = vector_unit(vector_step(bent, bitangent, bump[1] * scale * upward));
    if (vector_span(bent) > 0.5)
        site->normal = bent;
}

static void find_finish(struct site *site, struct sampler *sampler)
{
    const struct material *material = site->material;
    vf32 texel;
    site->metallic = material->metallic;
    site->roughness = material->roughness;
    if (sample(sampler, MAP_METAL_ROUGH, &texel)) {
        texel = vf32_clamp(texel, 0, 1);
        site->roughness *= texel[1];
        site->metallic *= texel[2];
    }
    if (sample(sampler, MAP_NORMAL, &texel))
        bend_normal(site, sampler, texel);
    if (sample(sampler, MAP_OCCLUSION, &texel))
        site->occlusion = 1 + material->occlusion_strength * (vf32_clamp(texel, 0, 1)[0] - 1);
    if (vector_span(vector_of_floats(material->emissive)) > 0) {
        site->emissive = lanes_first(tone_decode_bright(material->emissive));
        if (sample(sampler, MAP_EMISSIVE, &texel))
            site->emissive = vector_times(site->emissive, decode_if(true, texel));
    }
    site->gloss = site_find_gloss(site);
}

void site_find_look(struct site *site)
{
    const struct material *material = site->material;
    struct sampler sampler;
    sampler.material = material;
    sampler.mapped = is_mapped(site);
    if (sampler.mapped)
        aim(&sampler, site);
    find_color(site, &sampler);
    site->metallic = 0;
    site->roughness = site->occlusion = 1;
    site->emissive = site->gloss = grey(0);
    if (site->linear)
        find_finish(site, &sampler);
    /* As in glTF, metal lets no light through. */
    site->glass = (1.0 - material->reflect) * material->transmit * (1 - site->metallic);
    site->plain = 1.0 - material->reflect - site->glass;
}
