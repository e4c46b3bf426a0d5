/* Where light goes on from a site: mirrors, glass and the gloss of PBR surfaces. */
#include "ray/site_parts.h"

/* A smoother surface is polished: its blur would show as noise only. */
#define POLISHED 0.05
/* Between these roughnesses the gloss of a non-metal stops showing its neighbours, and keeps the studio. */
#define SATIN 0.5
#define MATTE 0.8
/* The sine of the least angle between a branch and the true face. */
#define LEAST_RISE 0.01
/* Faces whose cone of normals is narrower than this lie in one plane. */
#define FLAT_SPREAD 0.02F
/* Behind more sheer faces than this it is dark. */
#define LAYER_LIMIT 64
#define LEAST_LIGHT (1.0 / 512)

/*
 * The share of unpolarized light that is reflected. `ratio` is the index before the surface over that after.
 */
static double fresnel(double cosine, double ratio, double *cosine_after)
{
    const double square = 1 - ratio * ratio * (1 - cosine * cosine);
    *cosine_after = sqrt(max_double(square, 0));
    if (square <= 0)
        return 1;
    const double across = (ratio * cosine - *cosine_after) / (ratio * cosine + *cosine_after);
    const double along = (cosine - ratio * *cosine_after) / (cosine + ratio * *cosine_after);
    return (across * across + along * along) / 2;
}

static double index_of(const struct site *site)
{
    return max_double(site->material->ior, 1);
}

/* A flat mesh has no inside, so it stands for both surfaces of a thin pane. */
static bool is_pane(const struct site *site)
{
    const struct mesh *mesh = site->hit.instance->mesh;
    const struct vector half = vector_of_floats(mesh->bounds.half);
    return site->flattened || min_double(min_double(half.x, half.y), half.z) <= 1e-6 * vector_span(half) ||
           (mesh->cluster_count == 1 && mesh->clusters[0].spread < FLAT_SPREAD);
}

/* With all that bounces between its two surfaces. */
static double pane_reflectance(double once)
{
    return 2 * once / (1 + once);
}

/* A body takes half of its tint on the way in and half on the way out. */
static struct vector glass_tint(const struct site *site, bool pane)
{
    const struct vector color = at_most_white(site->color);
    return pane ? color
                : (struct vector){sqrt(max_double(color.x, 0)), sqrt(max_double(color.y, 0)),
                                  sqrt(max_double(color.z, 0))};
}

/* A faint mirror is a varnish, whose images keep their colours even on black. A full one is tinted metal. */
static struct vector mirror_weight(const struct site *site)
{
    const double reflect = site->material->reflect;
    const struct vector loss = vector_sub(grey(1), at_most_white(site->color));
    return vector_scale(vector_step(grey(1), loss, -reflect * reflect), reflect);
}

/* Near an outline, or under a normal map, the shading normal may face away from the ray. */
static struct vector facing_normal(const struct site *site)
{
    return vector_dot(site->normal, site->arrival) < 0 ? site->normal : site->face;
}

/* Turns a direction that a shading normal has sent to the wrong side of the face. `side` is 1 or -1. */
static struct vector keep_to_side(const struct site *site, struct vector direction, double side)
{
    const double rise = vector_dot(direction, site->face) * side;
    if (rise > 1e-9)
        return direction;
    return vector_unit(vector_step(direction, site->face, (LEAST_RISE - rise) * side));
}

/* One of the GGX bumps that the ray can see, drawn from a spherical cap as by Dupuy and Benyoub. */
static struct vector roll_normal(const struct site *site, struct vector normal, struct dice *dice)
{
    if (!site->linear || site->roughness < POLISHED)
        return normal;
    const double alpha = site->roughness * site->roughness;
    struct vector across[2];
    find_across(normal, across);
    const struct vector eye = vector_unit((struct vector){-alpha * vector_dot(site->arrival, across[0]),
                                                          -alpha * vector_dot(site->arrival, across[1]),
                                                          -vector_dot(site->arrival, normal)});
    double rolls[2];
    dice_roll_pair(dice, rolls);
    const double height = (1 - rolls[0]) * (1 + eye.z) - eye.z;
    const double radius = sqrt(max_double(1 - height * height, 0));
    float sine, cosine;
    sincosf((float)(2 * M_PI * rolls[1]), &sine, &cosine);
    struct vector bump = vector_scale(normal, max_double(height + eye.z, 1e-9));
    bump = vector_step(bump, across[0], alpha * (radius * cosine + eye.x));
    return vector_unit(vector_step(bump, across[1], alpha * (radius * sine + eye.y)));
}

static struct branch reflection(const struct site *site, struct vector normal, struct vector weight)
{
    return (struct branch){keep_to_side(site, mirrored_by(site->arrival, normal), 1), weight};
}

static int split_at_glass(const struct site *site, struct dice *dice, struct branch branches[2])
{
    const bool pane = is_pane(site);
    const struct vector smooth = facing_normal(site), normal = roll_normal(site, smooth, dice);
    const double ratio = site->hit.back && !pane ? index_of(site) : 1 / index_of(site);
    const double cosine = max_double(-vector_dot(site->arrival, normal), 0);
    double after, reflected = fresnel(cosine, ratio, &after);
    struct vector onward = vector_step(vector_scale(site->arrival, ratio), normal, ratio * cosine - after);
    if (pane) {
        /* The second surface undoes the bend, but for what the bumps of the first have added. */
        reflected = pane_reflectance(reflected);
        onward = vector_unit(vector_step(site->arrival, vector_sub(normal, smooth), ratio - 1));
    }
    int count = 0;
    const struct vector weight = vector_add(mirror_weight(site), grey(site->glass * reflected));
    if (vector_span(weight) > 1e-12)
        branches[count++] = reflection(site, site->material->reflect > 0 ? smooth : normal, weight);
    if (reflected < 1)
        branches[count++] = (struct branch){
            keep_to_side(site, onward, -1),
            vector_scale(glass_tint(site, pane), site->glass * (1 - reflected)), .refracted = true};
    return count;
}

/* How much of its gloss is traced. */
static double gloss_share(const struct site *site)
{
    const double sheen = min_double(max_double((MATTE - site->roughness) / (MATTE - SATIN), 0), 1);
    return site->plain * site->occlusion * max_double(sheen, site->metallic);
}

int site_branches(const struct site *site, struct dice *dice, struct branch branches[2])
{
    /* Beside glass there is no room for a gloss, which then keeps the studio. */
    if (site->glass > 0)
        return split_at_glass(site, dice, branches);
    int count = 0;
    if (site->material->reflect > 0)
        branches[count++] = reflection(site, facing_normal(site), mirror_weight(site));
    const double share = site->linear ? gloss_share(site) : 0;
    if (share > 0) {
        branches[count] = reflection(site, roll_normal(site, facing_normal(site), dice),
                                     vector_scale(at_most_white(site->gloss), share));
        branches[count++].studio = true;
    }
    return count;
}

struct vector site_clearness(const struct site *site, bool glass)
{
    const struct vector open = grey(1 - site->alpha);
    if (!glass || !(site->glass > 0))
        return open;
    /* This ray is not bent, so it leaves at an angle from the air too, and is never totally reflected. */
    const bool pane = is_pane(site);
    double after;
    const double once = fresnel(fabs(vector_dot(site->arrival, site->normal)), 1 / index_of(site), &after);
    return vector_step(open, glass_tint(site, pane),
                       site->alpha * site->glass * (1 - (pane ? pane_reflectance(once) : once)));
}

struct vector site_transmittance(struct caster *caster, struct ray ray, bool glass)
{
    enum obstacle obstacle = world_obstacle(caster, &ray);
    if (obstacle != OBSTACLE_SHEER)
        return grey(obstacle == OBSTACLE_NONE);
    struct vector share = grey(1);
    for (int layer = 0; layer < LAYER_LIMIT && brightest(share) > LEAST_LIGHT; layer++) {
        struct hit hit;
        if (!world_nearest(caster, &ray, &hit))
            return share;
        struct site site;
        site_at(caster->world, &ray, &hit, (struct beam){0}, &site);
        share = vector_times(share, site_clearness(&site, glass));
        ray_pass(&ray, &hit);
    }
    return grey(0);
}
