#include "ray/photons_inside.h"

/* The caustics of rougher metal, and of any other gloss, would only be noise, so those count as matte. */
static const double roughest_mirror = 0.3;

bool ways_redirect(const struct material *material)
{
    return material->reflect > 0 || material->transmit > 0 ||
           (material->shading == SHADING_PBR && material->metallic > 0.5F &&
            (material->roughness <= roughest_mirror || material->maps[MAP_METAL_ROUGH].image));
}

struct ways ways_at(const struct site *site, struct dice *dice)
{
    const struct material *material = site->material;
    struct ways ways = {.matte = site_albedo(site)};
    if (material->reflect > 0 || material->transmit > 0 ||
        (ways_redirect(material) && site->metallic > 0.5 && site->roughness <= roughest_mirror))
        ways.count = site_branches(site, dice, ways.branches);
    else
        ways.matte = at_most_white(vector_add(ways.matte, site->gloss));
    return ways;
}

int ways_choose(const struct ways *ways, struct vector matte, struct dice *dice, struct vector *tint)
{
    struct vector tints[3];
    double total = 0;
    for (int i = 0; i <= ways->count; i++) {
        tints[i] = vector_times(*tint, i < ways->count ? ways->branches[i].weight : matte);
        total += brightest(tints[i]);
    }
    /* What goes on is as bright as what came. Nothing gains, whatever a material claims. */
    double before = brightest(*tint), roll = dice_roll(dice) * fmax(total, before);
    for (int i = 0; i <= ways->count; i++) {
        roll -= brightest(tints[i]);
        if (roll < 0) {
            *tint = vector_scale(tints[i], before / brightest(tints[i]));
            return i;
        }
    }
    return -1;
}

struct vector ways_scatter(const struct site *site, struct vector normal, double first, double second)
{
    /* Shirley and Chiu's map from the square to the disc keeps evenly spread rolls so. */
    double a = 2 * first - 1, b = 2 * second - 1, out = fabs(a) > fabs(b) ? a : b;
    double turn = fabs(a) > fabs(b) ? b / a / 8 : b != 0 ? 0.25 - a / b / 8 : 0;
    struct vector direction = vector_step(across_axis(normal, out, turn), normal, sqrt(1 - out * out));
    return vector_unit(vector_step(direction, site->face, -2 * fmin(vector_dot(direction, site->face), 0)));
}
