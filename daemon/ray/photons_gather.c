#include "ray/photons_inside.h"

/* The light of a gathering ray is averaged with many others, so coarse textures will do. */
static const double gathering_spread = 0.05;

struct gatherer {
    const struct photons *photons;
    struct caster *caster;
    struct dice *dice;
    const struct site *site; /* that the light is for */
    struct vector surroundings;
};

/* Owen's scrambling of a number that is given backward: each bit depends only on those below it. */
static uint32_t scramble(uint32_t bits, uint32_t key)
{
    bits += key;
    bits ^= bits * 0x6c50b47c;
    bits ^= bits * 0xb82f1e52;
    bits ^= bits * 0xc7afe638;
    bits ^= bits * 0x8d22f6e6;
    return reverse_bits(bits);
}

/* Puts a zero before each of 16 bits. */
static uint32_t space_bits(uint32_t bits)
{
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

/*
 * Sobol's first two dimensions. A pixel's passes are evenly spread, and so are those of a square of
 * pixels together, as by Ahmed and Wonka. Their errors thus cancel, and the grain is fine.
 */
static void stratify(const struct photons *photons, uint32_t pixel, uint32_t purpose, double rolls[2])
{
    const struct view *view = photons->world->frame->view;
    uint32_t width = (uint32_t)view->width;
    uint32_t place = space_bits(pixel % width) | space_bits(pixel / width) << 1;
    int pass_bits = 31 - __builtin_clz((unsigned)view->tracing.passes * 2 - 1);
    uint64_t key = dice_mix(purpose + 1);
    uint32_t index = scramble(reverse_bits(place << pass_bits | photons->pass), (uint32_t)dice_mix(key));
    rolls[0] = scramble(index, (uint32_t)key) * 0x1p-32;
    /* Pascal's triangle, modulo 2. */
    index ^= index >> 1 & 0x55555555;
    index ^= index >> 2 & 0x33333333;
    index ^= index >> 4 & 0x0f0f0f0f;
    index ^= index >> 8 & 0x00ff00ff;
    index ^= index >> 16;
    rolls[1] = scramble(index, (uint32_t)(key >> 32)) * 0x1p-32;
}

/* The share of light that gets along a ray through masked and blended faces. Glass stops it. */
static double openness(struct caster *caster, struct ray ray)
{
    return site_transmittance(caster, ray, false).x;
}

/* Of the lamps that cast shadows, one is chosen by its brightness to stand for all. */
static struct vector from_lamps(const struct gatherer *gatherer, const struct site *site)
{
    const struct frame *frame = gatherer->photons->world->frame;
    struct vector sum = {0}, chosen = {0}, direction = {0};
    double total = 0, far = 0;
    for (size_t i = 0; i < frame->view->light_count; i++) {
        const struct lamp *lamp = &frame->lamps[i];
        struct vector toward = vector_of_floats(lamp->from);
        double distance = INFINITY;
        if (lamp->point) {
            distance = vector_length(vector_sub(toward, site->position));
            toward = vector_unit(vector_sub(toward, site->position));
        }
        double strength = max_double(vector_dot(site->normal, toward), 0) * lamp_cone(lamp, toward);
        struct vector light =
            vector_scale(vector_of_floats(site->linear ? lamp->linear : lamp->color), strength);
        if (!lamp_casts(frame->view, i)) {
            sum = vector_add(sum, light);
        } else if (dice_roll(gatherer->dice) * (total += brightest(light)) < brightest(light)) {
            chosen = vector_scale(light, 1 / brightest(light));
            direction = toward;
            far = distance - lamp->radius;
        }
    }
    if (!(total > 0))
        return sum;
    struct ray ray = site_shadow_ray(site, direction);
    ray.far = far;
    return vector_step(sum, chosen, total * (far > 0 ? openness(gatherer->caster, ray) : 1));
}

/*
 * A point of an emitter may be found by aiming at it, or by the gathering ray. This is the latter's part by
 * the balance heuristic, and also the light from the former for a radiance of 1.
 */
static double gathered_share(const struct site *site, struct vector toward, double distance, double area,
                             struct vector face)
{
    double odds = max_double(vector_dot(site->normal, toward), 0) * fabs(vector_dot(face, toward)) * area /
                  (M_PI * distance * distance);
    return odds > 0 ? 1 / (1 + 1 / odds) : 0;
}

static struct vector from_emitters(const struct gatherer *gatherer, const double rolls[2])
{
    const struct emitters *emitters = &gatherer->photons->emitters;
    const struct site *site = gatherer->site;
    struct spark spark = emitters_pick(emitters, rolls);
    struct vector toward = vector_unit(vector_sub(spark.position, site->position));
    if (!(vector_dot(toward, site->face) > 0))
        return grey(0);
    struct site source;
    struct vector light = emitters_toward(emitters, &spark, vector_scale(toward, -1), &source);
    if (!(brightest(light) > 0))
        return grey(0);
    struct ray ray = site_leave(site, toward, RAY_LIGHT);
    struct vector span = vector_sub(vector_step(source.position, source.face, source.gap), ray.origin);
    ray.direction = vector_unit(span);
    ray.far = vector_length(span) * (1 - 1e-4);
    double share = gathered_share(site, toward, vector_length(span), spark.area, spark.front);
    return vector_scale(light, share > 0 ? share * openness(gatherer->caster, ray) : 0);
}

/* What a site gives back evenly, or shows without light. */
static struct vector matte_light(const struct gatherer *gatherer, const struct site *site,
                                 struct vector matte)
{
    const struct photons *photons = gatherer->photons;
    if (site->material->shading == SHADING_UNLIT)
        return site_shade(photons->world, site, NULL, grey(0));
    if (!(brightest(matte) > 0))
        return grey(0);
    struct vector light = vector_add(site_surroundings(photons->world, site), from_lamps(gatherer, site));
    light =
        vector_add(light, photon_cache_light(&photons->cache, site->position, site->face, gatherer->dice));
    return vector_times(matte, light);
}

static struct vector emitter_light(const struct gatherer *gatherer, const struct site *site)
{
    struct vector light = emitted_at(site);
    if (!(brightest(light) > 0))
        return grey(0);
    double distance = vector_length(vector_sub(site->position, gatherer->site->position));
    double area = emitters_area(&gatherer->photons->emitters, &site->hit);
    return vector_scale(light, gathered_share(gatherer->site, site->arrival, distance, area, site->face));
}

/* The light that comes back along the gathering ray, by way of mirrors and glass if it meets them. */
static struct vector light_along(const struct gatherer *gatherer, struct ray ray)
{
    const struct world *world = gatherer->photons->world;
    struct vector sum = {0}, tint = grey(1);
    struct beam beam = {gatherer->site->beam.width, gathering_spread};
    for (int veils = 0, turns = 0; veils < MOST_VEILS;) {
        struct hit hit;
        if (!world_nearest(gatherer->caster, &ray, &hit))
            return vector_add(sum, vector_times(tint, gatherer->surroundings));
        struct site site;
        site_at(world, &ray, &hit, beam, &site);
        beam = site.beam;
        if (site.alpha < 1 && dice_roll(gatherer->dice) >= site.alpha) {
            ray = site_leave(&site, ray.direction, RAY_LIGHT);
            veils++;
            continue;
        }
        struct ways ways = ways_at(&site, gatherer->dice);
        sum = vector_add(sum, vector_times(tint, matte_light(gatherer, &site, ways.matte)));
        if (!turns)
            sum = vector_add(sum, emitter_light(gatherer, &site));
        int way = ways.count ? ways_choose(&ways, grey(0), gatherer->dice, &tint) : -1;
        if (way < 0 || turns++ == world->frame->view->tracing.bounces)
            break;
        ray = site_leave(&site, ways.branches[way].direction, RAY_LIGHT);
    }
    return sum;
}

struct vector photons_gather(const struct photons *photons, struct caster *caster, const struct site *site,
                             uint32_t pixel, struct dice *dice)
{
    if (!(brightest(site_albedo(site)) > 0))
        return grey(0);
    const struct gatherer gatherer = {photons, caster, dice, site, site_surroundings(photons->world, site)};
    double rolls[2];
    stratify(photons, pixel, 0, rolls);
    struct ray ray = site_leave(site, ways_scatter(site, site->normal, rolls[0], rolls[1]), RAY_LIGHT);
    struct vector light = vector_sub(light_along(&gatherer, ray), gatherer.surroundings);
    light = vector_add(light, photon_map_light(&photons->caustic, site->position, site->face, dice));
    if (photons->emitters.count) {
        stratify(photons, pixel, 1, rolls);
        light = vector_add(light, from_emitters(&gatherer, rolls));
    }
    return vector_span(light) < 1e30 ? light : grey(0);
}
