/* Shadow rays. */
#include "ray/tracer.h"

#include "ray/site_parts.h"

/* A lamp as a site sees it. */
struct sighting {
    struct ray ray; /* to its centre */
    double radius, tangent;
    bool glass;
};

/* A lattice in which the first 2^n points, and each later run of as many, are evenly spread. */
static void lattice_point(uint32_t index, const double shift[2], double point[2])
{
    const uint32_t reversed = reverse_bits(index);
    point[0] = reversed * 0x1p-32 + shift[0];
    point[0] -= point[0] >= 1;
    point[1] = (uint32_t)(reversed * 667) * 0x1p-32 + shift[1];
}

/* Shading goes by the lamp's centre, so the part of it that has set is left out, not counted as dark. */
static struct vector soft_reach(struct tracer *tracer, const struct site *site, const struct sighting *lamp,
                                int count)
{
    const struct vector axis = lamp->ray.direction;
    const struct vector aside = fabs(axis.x) < 0.5 ? (struct vector){1, 0, 0} : (struct vector){0, 1, 0};
    const struct vector u = vector_unit(vector_cross(axis, aside)), v = vector_cross(axis, u);
    struct vector sum = {0};
    int risen = 0;
    for (int i = 0; i < count; i++) {
        double point[2];
        lattice_point((uint32_t)(tracer->pass * count + i), tracer->shift, point);
        float sine, cosine;
        sincosf((float)(2 * M_PI * point[1]), &sine, &cosine);
        double out = lamp->tangent * sqrt(point[0]), ahead = 1 / sqrt(1 + out * out);
        struct ray ray = lamp->ray;
        ray.direction = vector_unit(vector_step(vector_step(axis, u, out * cosine), v, out * sine));
        if (!(vector_dot(ray.direction, site->normal) > 0))
            continue;
        /* It ends on the ball, so that a bulb within that casts no shadow. */
        if (ray.far < INFINITY) {
            double miss = ray.far * out * ahead, inside = lamp->radius * lamp->radius - miss * miss;
            ray.far = ray.far * ahead - (inside > 0 ? sqrt(inside) : 0);
        }
        sum = vector_add(sum, site_transmittance(&tracer->caster, ray, lamp->glass));
        risen++;
    }
    return risen ? vector_scale(sum, 1.0 / risen)
                 : site_transmittance(&tracer->caster, lamp->ray, lamp->glass);
}

static void aim(struct ray *ray, const struct lamp *lamp)
{
    ray->direction = vector_of_floats(lamp->from);
    ray->far = INFINITY;
    if (lamp->point) {
        ray->direction = vector_sub(ray->direction, ray->origin);
        ray->far = vector_length(ray->direction);
    }
    ray->direction = vector_unit(ray->direction);
}

static struct vector lamp_reach(struct tracer *tracer, const struct site *site, const struct lamp *lamp,
                                int soft_rays)
{
    const struct material *material = site->material;
    /* Photons bring what goes through glass, but none land on a catcher. */
    struct sighting seen = {.ray.origin = site->position,
                            .radius = lamp->radius,
                            .tangent = lamp->radius,
                            .glass = !tracer->photons || material->shadow_catcher};
    aim(&seen.ray, lamp);
    if (!(vector_dot(seen.ray.direction, site->normal) > 0))
        return grey(0);
    bool per_pixel = material->shading >= SHADING_PHONG;
    if (lamp->spot && per_pixel &&
        vector_dot(vector_of_floats(lamp->axis), seen.ray.direction) + lamp->cone_offset < -1e-3)
        return grey(0);
    seen.ray = site_shadow_ray(site, seen.ray.direction);
    aim(&seen.ray, lamp);
    if (!(seen.ray.far > seen.radius))
        return grey(1);
    if (!(lamp->radius > 0))
        return site_transmittance(&tracer->caster, seen.ray, seen.glass);
    if (lamp->point)
        seen.tangent /= sqrt((seen.ray.far - seen.radius) * (seen.ray.far + seen.radius));
    return soft_reach(tracer, site, &seen, soft_rays);
}

void tracer_reach(struct tracer *tracer, const struct site *site, double weight, struct vector *reach)
{
    const struct frame *frame = tracer->caster.world->frame;
    const struct view *view = frame->view;
    for (size_t i = 0; i < view->light_count; i++)
        reach[i] = lamp_casts(view, i)
                       ? lamp_reach(tracer, site, &frame->lamps[i], weight > 0.25 ? SOFT_RAYS : 1)
                       : grey(1);
}
