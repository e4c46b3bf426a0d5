#include "ray/photons_inside.h"

#include <errno.h>

#include "base/util.h"

enum {
    BATCH = 64,
    LEAST_CAUSTIC = 64 * BATCH,
    MOST_CAUSTIC = 1536 * BATCH,
    LEAST_GLOBAL = 32 * BATCH,
    MOST_GLOBAL = 512 * BATCH,
};

/* By how brightly each lights what the camera sees. False if none does. */
static bool share_among_sources(struct photons *photons)
{
    const struct frame *frame = photons->world->frame;
    size_t count = frame->view->light_count;
    double radius = photons->survey.focus.radius;
    double total = photons->shares[count] = photons->emitters.power / (M_PI * radius * radius);
    for (size_t i = 0; i < count; i++)
        total += photons->shares[i] = brightest(vector_of_floats(frame->lamps[i].color));
    if (!(total > 0 && total < INFINITY))
        return false;
    for (size_t i = 0; i <= count; i++)
        photons->shares[i] /= total;
    return true;
}

static int make_room(struct photons *photons, struct budget *budget)
{
    const struct view *view = photons->world->frame->view;
    int batches = view->width * view->height / BATCH;
    size_t most = photons->global_count = (size_t)clamp_int(batches / 12 * BATCH, LEAST_GLOBAL, MOST_GLOBAL);
    if (photons->survey.redirectors.count) {
        most = photons->caustic_count = (size_t)clamp_int(batches / 4 * BATCH, LEAST_CAUSTIC, MOST_CAUSTIC);
        if (photon_map_init(&photons->caustic, most, budget) < 0)
            return -ENOMEM;
    }
    photons->landed = budget_alloc_array(budget, most, sizeof *photons->landed);
    if (!photons->landed || photon_map_init(&photons->global, photons->global_count, budget) < 0)
        return -ENOMEM;
    return photon_cache_init(&photons->cache, &photons->global, budget);
}

int photons_create(const struct world *world, struct budget *budget, struct work *work,
                   struct photons **result)
{
    struct photons *photons = budget_zalloc(budget, 1, sizeof *photons);
    if (!photons)
        return -ENOMEM;
    photons->world = world;
    int error = survey_take(&photons->survey, world, ways_redirect, work);
    if (!error)
        error = emitters_init(&photons->emitters, world, budget, work);
    if (!error && photons->survey.everything.count && share_among_sources(photons))
        error = make_room(photons, budget);
    if (error)
        photons_destroy(photons);
    else
        *result = photons;
    return error;
}

void photons_destroy(struct photons *photons)
{
    if (!photons)
        return;
    photon_map_finish(&photons->caustic);
    photon_map_finish(&photons->global);
    photon_cache_finish(&photons->cache);
    emitters_finish(&photons->emitters);
    budget_free(photons->landed);
    budget_free(photons);
}

/* The photons of one map in one pass. */
struct volley {
    struct photons *photons;
    const struct targets *targets;
    size_t count;
    bool caustic;
};

struct flight {
    struct ray ray;
    struct dice dice;
    const struct lamp *lamp; /* until it scatters; NULL for an emitter's */
    struct vector tint;      /* with no lamp, its power */
    double section;          /* that it stands for: an area, or if it `spreads` a solid angle */
    double travelled;
    bool spreads;
    bool counted;    /* as direct light, if it lands now */
    bool shadowless; /* its lamp's direct light passes through glass */
    bool scattered, refracted;
};

static struct vector within_ball(struct dice *dice)
{
    for (;;) {
        double x = 2 * dice_roll(dice) - 1, y = 2 * dice_roll(dice) - 1, z = 2 * dice_roll(dice) - 1;
        if (x * x + y * y + z * z <= 1)
            return (struct vector){x, y, z};
    }
}

static const struct cone all_round = {{0, 0, 1}, 2};

static void leave_point(const struct volley *volley, const double rolls[3], struct flight *flight)
{
    const struct lamp *lamp = flight->lamp;
    struct ray *ray = &flight->ray;
    struct vector start = lamp->radius > 0 ? within_ball(&flight->dice) : (struct vector){0};
    ray->origin = vector_step(vector_of_floats(lamp->from), start, lamp->radius);
    struct cone spot = all_round;
    if (lamp->spot) {
        struct vector axis = vector_of_floats(lamp->axis);
        spot = (struct cone){vector_scale(vector_unit(axis), -1),
                             fmax(1 + lamp->cone_offset / vector_length(axis), 1e-9)};
    }
    flight->section = targets_aim_from(volley->targets, ray->origin, spot, rolls, &ray->direction);
    flight->spreads = true;
    /* As for shadow rays, a bulb within the ball is no obstacle. */
    double along = vector_dot(start, ray->direction);
    ray->near = lamp->radius * (sqrt(along * along + max_double(1 - vector_dot(start, start), 0)) - along);
}

static void leave_sky(const struct volley *volley, const double rolls[3], struct flight *flight)
{
    struct ray *ray = &flight->ray;
    struct vector toward = vector_of_floats(flight->lamp->from), point;
    double aside = flight->lamp->radius * sqrt(dice_roll(&flight->dice));
    toward = vector_unit(vector_add(toward, across_axis(toward, aside, dice_roll(&flight->dice))));
    ray->direction = vector_scale(toward, -1);
    flight->section = targets_aim_along(volley->targets, ray->direction, rolls, &point);
    const struct ball *whole = &volley->photons->survey.whole;
    ray->origin = vector_step(point, toward,
                              vector_dot(vector_sub(whole->centre, point), toward) + 1.01 * whole->radius);
}

static void leave_emitter(const struct volley *volley, const double rolls[3], struct flight *flight)
{
    const struct emitters *emitters = &volley->photons->emitters;
    double first = dice_roll(&flight->dice);
    struct spark spark = emitters_pick(emitters, (double[]){first, dice_roll(&flight->dice)});
    struct vector direction;
    flight->section = targets_aim_from(volley->targets, spark.position, all_round, rolls, &direction);
    flight->spreads = true;
    struct site site;
    struct vector light = emitters_toward(emitters, &spark, direction, &site);
    if (brightest(light) > 0) {
        flight->ray = site_leave(&site, direction, RAY_LIGHT);
        flight->tint = vector_scale(light, spark.area * fabs(vector_dot(spark.front, direction)) / M_PI);
    }
}

/* Roberts's sequence in four dimensions, which runs on through the passes and fills their gaps. */
static void spread_evenly(uint64_t number, double rolls[4])
{
    static const uint64_t steps[] = {0xdb4f0b9175ae2165, 0xbbe0563303a4615f, 0xa0f2ec75a1fe1575,
                                     0x89e182857d9ed689};
    for (int k = 0; k < 4; k++)
        rolls[k] = (double)((number + 1) * steps[k] >> 11) * 0x1p-53;
}

static struct flight launch(const struct volley *volley, uint32_t number)
{
    const struct photons *photons = volley->photons;
    const struct frame *frame = photons->world->frame;
    /* The high bits keep these apart from the pixels' dice. */
    struct flight flight = {.ray = {.far = INFINITY, .kind = RAY_LIGHT},
                            .dice = dice_for(photons->pass | (volley->caustic ? 2U : 3U) << 30, number)};
    double rolls[4];
    spread_evenly((uint64_t)photons->pass * volley->count + number, rolls);
    size_t source = 0;
    while (source < frame->view->light_count && (rolls[3] -= photons->shares[source]) >= 0)
        source++;
    if (photons->shares[source] == 0)
        return flight;
    if (source < frame->view->light_count) {
        flight.lamp = &frame->lamps[source];
        (flight.lamp->point ? leave_point : leave_sky)(volley, rolls, &flight);
        double strength = lamp_cone(flight.lamp, vector_scale(flight.ray.direction, -1));
        flight.tint = grey(strength);
        flight.shadowless = !lamp_casts(frame->view, source);
    } else {
        leave_emitter(volley, rolls, &flight);
    }
    flight.section /= photons->shares[source] * (double)volley->count;
    if (!flight.lamp)
        flight.tint = vector_scale(flight.tint, flight.section);
    flight.counted = flight.lamp || volley->caustic;
    return flight;
}

static double area_of(const struct flight *flight)
{
    return flight->section * (flight->spreads ? flight->travelled * flight->travelled : 1);
}

/* Lamps don't weaken with distance, so their photons gain as they spread, until they first scatter. */
static struct vector power_at(const struct flight *flight, const struct site *site)
{
    if (!flight->lamp)
        return flight->tint;
    struct vector color = vector_of_floats(site->linear ? flight->lamp->linear : flight->lamp->color);
    return vector_scale(vector_times(flight->tint, color), area_of(flight));
}

/* The finest that is worth having: as if they were all spread over what the camera sees. */
static double global_spacing(const struct photons *photons)
{
    return 2.5 * photons->survey.focus.radius / sqrt((double)photons->global_count);
}

/* One of a path's landings stands for them all, so that memory doesn't depend on how often it bounces. */
struct landing {
    struct vector position, normal, power;
    double spacing, total;
};

/* A site keeps clear of its triangle's edges. On a huge floor that would heap photons up beside them. */
static struct vector point_of_impact(const struct ray *ray, const struct site *site)
{
    double height = vector_dot(vector_sub(site->position, ray->origin), site->face);
    return vector_step(ray->origin, ray->direction, height / vector_dot(ray->direction, site->face));
}

static void land(const struct volley *volley, struct flight *flight, const struct site *site,
                 struct landing *landing)
{
    struct vector power = power_at(flight, site);
    landing->total += brightest(power);
    if (dice_roll(&flight->dice) * landing->total >= brightest(power))
        return;
    double spacing = sqrt(area_of(flight));
    if (!volley->caustic) {
        spacing = fmax(spacing, global_spacing(volley->photons));
        /* The odd gathering ray that met a sharp focus would leave a speck. */
        if (flight->refracted && !flight->scattered)
            spacing *= 3;
    }
    *landing =
        (struct landing){point_of_impact(&flight->ray, site), site->face, power, spacing, landing->total};
}

static void scatter(struct flight *flight, const struct site *site)
{
    flight->tint = power_at(flight, site);
    flight->section = area_of(flight);
    flight->lamp = NULL;
    flight->scattered = true;
    flight->spreads = flight->counted = false;
    double first = dice_roll(&flight->dice);
    flight->ray =
        site_leave(site, ways_scatter(site, site->face, first, dice_roll(&flight->dice)), RAY_LIGHT);
}

static void redirect(struct flight *flight, const struct site *site, const struct branch *branch)
{
    flight->refracted |= branch->refracted;
    flight->counted &= flight->shadowless && flight->refracted;
    flight->ray = site_leave(site, branch->direction, RAY_LIGHT);
}

static struct photon fly(const struct volley *volley, struct caster *caster, struct flight *flight)
{
    struct landing landing = {0};
    int veils = MOST_VEILS, scatterings = LIMIT_BOUNCES, turns = caster->world->frame->view->tracing.bounces;
    struct hit hit;
    while (veils && scatterings && brightest(flight->tint) > 0 && world_nearest(caster, &flight->ray, &hit)) {
        const struct material *material = hit.instance->material;
        if (volley->caustic && flight->counted && material->alpha == ALPHA_OPAQUE && !ways_redirect(material))
            break;
        struct site site;
        site_at(caster->world, &flight->ray, &hit, (struct beam){0}, &site);
        flight->travelled += hit.distance;
        if (site.alpha < 1 && dice_roll(&flight->dice) >= site.alpha) {
            flight->ray = site_leave(&site, flight->ray.direction, RAY_LIGHT);
            veils--;
            continue;
        }
        struct ways ways = ways_at(&site, &flight->dice);
        if (!flight->counted && brightest(ways.matte) > 0)
            land(volley, flight, &site, &landing);
        int way = ways_choose(&ways, volley->caustic ? (struct vector){0} : ways.matte, &flight->dice,
                              &flight->tint);
        if (way == ways.count) {
            scatter(flight, &site);
            scatterings--;
        } else if (way >= 0 && turns-- > 0) {
            redirect(flight, &site, &ways.branches[way]);
        } else {
            break;
        }
    }
    if (!(brightest(landing.power) > 0))
        return (struct photon){0};
    return photon_of(landing.position, landing.normal,
                     vector_scale(landing.power, landing.total / brightest(landing.power)), landing.spacing);
}

static int fly_batch(void *data, int index, int slot, struct work *work)
{
    const struct volley *volley = data;
    struct caster caster = {.world = volley->photons->world, .work = work};
    for (uint32_t number = (uint32_t)index * BATCH; number < (uint32_t)(index + 1) * BATCH; number++) {
        struct flight flight = launch(volley, number);
        volley->photons->landed[number] = fly(volley, &caster, &flight);
    }
    return caster.error;
}

static int fire(struct volley volley, struct photon_map *map, struct photon_sizing sizing, struct work *work)
{
    if (!volley.count)
        return 0;
    struct dice dice = dice_for(volley.photons->pass, UINT32_MAX);
    int error = work_parallel(work, (int)(volley.count / BATCH), fly_batch, &volley);
    return error ? error : photon_map_fill(map, volley.photons->landed, volley.count, sizing, &dice, work);
}

int photons_emit(struct photons *photons, int pass, struct work *work)
{
    photons->pass = (uint32_t)pass;
    if (!photons->global_count)
        return 0;
    /*
     * At Knaus and Zwicker's rate for an alpha of 2/3, both blur and noise vanish from the mean. The global
     * map's blur matters less, so it shrinks half as fast.
     */
    double shrink = pow(pass + 1, -1.0 / 6);
    struct dice dice = dice_for(photons->pass, UINT32_MAX - 1);
    int error = fire((struct volley){photons, &photons->survey.redirectors, photons->caustic_count, true},
                     &photons->caustic, (struct photon_sizing){0.5, 4, shrink}, work);
    if (!error)
        error = fire((struct volley){photons, &photons->survey.everything, photons->global_count, false},
                     &photons->global, (struct photon_sizing){1, 1, sqrt(shrink)}, work);
    if (!error)
        error = photon_cache_fill(&photons->cache, 2.5 * global_spacing(photons) * sqrt(shrink), &dice, work);
    return error;
}
