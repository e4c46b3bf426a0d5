/* Holds metallic-roughness shading to the formulas of glTF and of Khronos PBR Neutral. */
#include <stdlib.h>
#include <string.h>

#include "panes.h"

static double decode(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double encode(double light)
{
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static struct vector displayed(const double light[3])
{
    double least = fmin(fmin(light[0], light[1]), light[2]);
    double offset = least < 0.08 ? least - 6.25 * least * least : 0.04;
    double peak = fmax(fmax(light[0], light[1]), light[2]) - offset, shown[3];
    for (int k = 0; k < 3; k++) {
        double value = light[k] - offset;
        if (peak >= 0.76) {
            double new_peak = 1 - 0.24 * 0.24 / (peak + 0.24 - 0.76);
            double whiteness = 1 - 1 / (0.15 * (peak - new_peak) + 1);
            value = value * new_peak / peak * (1 - whiteness) + new_peak * whiteness;
        }
        shown[k] = encode(value);
    }
    return vector_of_doubles(shown);
}

/* One channel of the BRDF times N.L, under an irradiance of pi. */
static double reflected(double base, double metallic, double roughness, struct vector n, struct vector l,
                        struct vector v)
{
    struct vector h = vector_unit(vector_add(l, v));
    double nl = vector_dot(n, l), nv = fabs(vector_dot(n, v)), nh = vector_dot(n, h), a2 = pow(roughness, 4);
    if (nl <= 0)
        return 0;
    double distribution = a2 / (M_PI * pow(nh * nh * (a2 - 1) + 1, 2));
    double visibility = 0.5 / (nv * sqrt(a2 + (1 - a2) * nl * nl) + nl * sqrt(a2 + (1 - a2) * nv * nv));
    double f0 = 0.04 * (1 - metallic) + base * metallic;
    double fresnel = f0 + (1 - f0) * pow(1 - vector_dot(v, h), 5);
    return M_PI * nl * ((1 - fresnel) * base * (1 - metallic) / M_PI + fresnel * distribution * visibility);
}

static void a_lamp_follows_the_brdf_with_every_factor_and_map(void **state)
{
    uint32_t seed = 12345;
    for (int variant = 0; variant < 12; variant++) {
        struct pane pane;
        pane_init(&pane, SHADING_PBR, 1);
        struct material *material = &pane.prop.material;
        material->metallic = (float)(variant % 3) / 2;
        material->roughness = 0.3F + 0.7F * random_unit(&seed);
        pane.shape.colors = allocate(16, sizeof(float));
        for (int k = 0; k < 3; k++) {
            material->color[k] = 0.3F + 0.7F * random_unit(&seed);
            material->emissive[k] = variant % 4 ? 0 : random_unit(&seed);
            pane.light.color[k] = 1.5F;
        }
        for (int i = 0; i < 16; i++)
            pane.shape.colors[i] = i % 4 == 1 ? 0.8F : 1;
        const double texel[3] = {0.8, 1, 0.6};
        pane_map(&pane, MAP_COLOR, 1, 1, (const uint32_t[]){0xffccff99});
        pane_map(&pane, MAP_EMISSIVE, 1, 1, (const uint32_t[]){0xffccff99});
        pane_map(&pane, MAP_METAL_ROUGH, 1, 1, (const uint32_t[]){0xff00ccee});
        pane_map(&pane, MAP_OCCLUSION, 1, 1, (const uint32_t[]){0xff000000});
        pane.light.type = LIGHT_POINT;
        memcpy(pane.light.from, (const double[]){40, 20, 60}, sizeof pane.light.from);
        pane.stage.view.exposure = variant % 2 ? 1 : 2;
        /* In perspective, with the pane still a unit to a pixel. */
        pane.stage.view.camera =
            (struct camera){.eye = {0, 0, HEIGHT / 2.0}, .up = {0, 1, 0}, .fov = 90, .near = 1, .far = 1000};
        uint32_t *pixels = picture_of(&pane.stage);
        for (int i = 0; i < WIDTH * HEIGHT; i += 13) {
            struct vector at = pane_point(i % WIDTH, i / WIDTH);
            struct vector l = vector_unit(vector_sub(vector_of_doubles(pane.light.from), at));
            struct vector v = vector_unit(vector_sub((struct vector){0, 0, HEIGHT / 2.0}, at));
            double light[3];
            for (int k = 0; k < 3; k++) {
                double base = decode(material->color[k]) * decode(texel[k]) * decode(pane.shape.colors[k]);
                light[k] = pane.stage.view.exposure *
                           (1.5 * reflected(base, material->metallic * 0xee / 255, material->roughness * 0.8,
                                            (struct vector){0, 0, 1}, l, v) +
                            decode(material->emissive[k]) * decode(texel[k]));
            }
            assert_color(pixels[i], displayed(light), 1.5);
        }
        free(pixels);
        pane_finish(&pane);
    }
}

/* Bits of the variant mirror u, v and the transform, turn the back to the camera, and choose perspective. */
static void normal_maps_survive_mirrors_and_back_faces(void **state)
{
    for (int variant = 0; variant < 32; variant++) {
        const double u = variant & 1 ? -1 : 1, v = variant & 2 ? -1 : 1, x = variant & 4 ? -1 : 1;
        const double side = variant & 8 ? -1 : 1, yaw = variant & 8 ? M_PI + 0.5 : 0.5;
        struct pane pane;
        pane_init(&pane, SHADING_PBR, 1);
        for (int i = 0; i < 8; i++)
            pane.shape.uvs[i] *= (float)(i % 2 ? v : u);
        pane.prop.material.two_sided = true;
        pane.prop.material.normal_scale = 0.8F;
        pane_map(&pane, MAP_NORMAL, 1, 1, (const uint32_t[]){0xffc0a0e0});
        prop_place(&pane.prop, (const double[]){x, 1, 1}, yaw, (const double[]){0, 0, 0});
        memcpy(pane.light.from, (const double[]){0.3, 0.7, 0.8}, sizeof pane.light.from);
        if (variant & 16)
            pane.stage.view.camera =
                (struct camera){.eye = {0, 0, 300}, .up = {0.5, 1, 0}, .fov = 30, .near = 1, .far = 1000};

        struct vector bump = vector_sub(vector_scale(color_of(0xc0a0e0), 2), (struct vector){1, 1, 1});
        struct vector own =
            vector_scale(vector_unit((struct vector){0.8 * bump.x * u * x, 0.8 * bump.y * v, bump.z}), side);
        struct vector normal = {own.x * cos(yaw) + own.z * sin(yaw), own.y,
                                own.z * cos(yaw) - own.x * sin(yaw)};
        double light = reflected(1, 0, 1, normal, vector_unit(vector_of_doubles(pane.light.from)),
                                 (struct vector){0, 0, 1});
        assert_color(pane_middle(&pane), displayed((const double[]){light, light, light}), 1);
        pane_finish(&pane);
    }
}

static void white_light_of_intensity_1_shows_a_matte_colour_as_it_is(void **state)
{
    for (int source = 0; source < 3; source++) {
        struct pane pane;
        pane_init(&pane, SHADING_PBR, 1);
        memcpy(pane.prop.material.color, (const float[]){0.8F, 0.6F, 0.5F, 1},
               sizeof pane.prop.material.color);
        pane.stage.view.light_count = source == 0;
        pane.stage.view.environment = source == 1 ? 1 : 0;
        for (int k = 0; k < 3; k++)
            pane.stage.view.ambient[k] = source == 2 ? 1 : 0;
        assert_color(pane_middle(&pane), (struct vector){0.8, 0.6, 0.5}, 13);
        pane_finish(&pane);
    }
}

/* White metal loses none of an even light, however rough it is. */
static void occlusion_dims_the_surrounding_light(void **state)
{
    for (int roughness = 0; roughness <= 4; roughness++) {
        struct pane pane;
        pane_init(&pane, SHADING_PBR, 1);
        pane.prop.material.metallic = 1;
        pane.prop.material.roughness = (float)roughness / 4;
        pane.prop.material.occlusion_strength = 0.5F;
        pane_map(&pane, MAP_OCCLUSION, 1, 1, (const uint32_t[]){0xff33ffff});
        pane.stage.view.light_count = 0;
        for (int k = 0; k < 3; k++)
            pane.stage.view.ambient[k] = 1;
        assert_color(pane_middle(&pane), displayed((const double[]){0.6, 0.6, 0.6}), 1);
        pane_finish(&pane);
    }
}

/* Styles of all kinds, and facets that have none, share the same blocks. */
static void instruction_sets_and_thread_counts_agree(void **state)
{
    struct pane pane;
    pane_init(&pane, SHADING_PBR, 1);
    for (enum map_kind kind = 0; kind < MAP_COUNT; kind++)
        pane_map(&pane, kind, 9 + (int)kind, 16, NULL);
    struct crowd *crowd = crowd_create();
    shape_map_cube(&crowd->cube);
    for (size_t i = 0; i < ARRAY_LENGTH(crowd->props); i += 2) {
        struct material *material = &crowd->props[i].material;
        memcpy(material->maps, pane.prop.material.maps, sizeof material->maps);
        material->shading = i % 4 ? material->shading : SHADING_PBR;
        material->metallic = material->normal_scale = material->occlusion_strength = 0.7F;
        material->roughness = 0.3F;
    }
    struct stage stage = stage_of(crowd->props, ARRAY_LENGTH(crowd->props), 4);
    stage.view.environment = stage.view.exposure = 1;
    for (enum isa isa = ISA_NONE + 1; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            assert_alike(picture_by(local_create(&stage, 2, ISA_NONE), &stage),
                         picture_by(local_create(&stage, 2, isa), &stage), 50);
    assert_alike(picture_by(local_create(&stage, 1, isa_best()), &stage),
                 picture_by(local_create(&stage, 3, isa_best()), &stage), INFINITY);
    crowd_destroy(crowd);
    pane_finish(&pane);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lamp_follows_the_brdf_with_every_factor_and_map),
        cmocka_unit_test(normal_maps_survive_mirrors_and_back_faces),
        cmocka_unit_test(white_light_of_intensity_1_shows_a_matte_colour_as_it_is),
        cmocka_unit_test(occlusion_dims_the_surrounding_light),
        cmocka_unit_test(instruction_sets_and_thread_counts_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
