#include "ray/targets.h"

#include <stdlib.h>

enum {
    PROBES = 8,               /* rays along each side of the picture */
    MEASURED_CLUSTERS = 4096, /* whose vertices are looked at, in all; boxes stand in for the rest */
};

static double distance_between(struct vector a, struct vector b)
{
    return vector_length(vector_sub(a, b));
}

static struct ball ball_around(struct ball a, struct ball b)
{
    double apart = distance_between(a.centre, b.centre);
    if (a.radius >= apart + b.radius)
        return a;
    if (b.radius >= apart + a.radius)
        return b;
    double radius = (apart + a.radius + b.radius) / 2;
    return (struct ball){vector_step(a.centre, vector_sub(b.centre, a.centre), (radius - a.radius) / apart),
                         radius};
}

static struct ball ball_of_box(const struct mesh *mesh, const struct placement *placement)
{
    struct ball ball = {placement_apply(placement, vector_of_floats(mesh->bounds.centre)), 0};
    for (int corner = 0; corner < 4; corner++) {
        struct vector reach = {0};
        for (int k = 0; k < 3; k++)
            reach =
                vector_step(reach, placement->columns[k], mesh->bounds.half[k] * (corner >> k & 1 ? -1. : 1));
        ball.radius = fmax(ball.radius, vector_length(reach));
    }
    return ball;
}

/* Two photons in three that are aimed around a sphere's box would miss the sphere. */
static int tighten(struct ball *ball, const struct mesh *mesh, const struct placement *placement,
                   struct work *work)
{
    double most = 0;
    int error = 0;
    for (size_t i = 0; i < mesh->cluster_count && !error; i++) {
        const struct cluster *cluster = &mesh->clusters[i];
        const float *x = cluster_stream(cluster, 0), *y = cluster_stream(cluster, 1),
                    *z = cluster_stream(cluster, 2);
        for (int v = 0; v < cluster->vertex_count; v++) {
            struct vector out =
                vector_sub(placement_apply(placement, (struct vector){x[v], y[v], z[v]}), ball->centre);
            most = fmax(most, vector_dot(out, out));
        }
        error = i % 64 == 0 ? work_yield(work) : 0;
    }
    ball->radius = sqrt(most);
    return error;
}

/* Once there is no room, it joins the ball whose outline it grows least. */
static void add_ball(struct targets *targets, struct ball ball, int room)
{
    if (targets->count < room) {
        targets->balls[targets->count++] = ball;
        return;
    }
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < room; i++) {
        double before = targets->balls[i].radius, after = ball_around(targets->balls[i], ball).radius;
        if (after * after - before * before < least) {
            least = after * after - before * before;
            best = i;
        }
    }
    targets->balls[best] = ball_around(targets->balls[best], ball);
}

static int compare_depths(const void *a, const void *b)
{
    double first = ((const struct vector *)a)->z, second = ((const struct vector *)b)->z;
    return (first > second) - (first < second);
}

/* The furthest quarter of the picture is left out, because it may reach the horizon. */
static struct ball find_focus(struct caster *caster, struct ball whole)
{
    const struct view *view = caster->world->frame->view;
    struct vector points[PROBES * PROBES];
    size_t count = 0;
    for (int i = 0; i < PROBES * PROBES; i++) {
        int column = i % PROBES, row = i / PROBES;
        struct ray ray = world_eye_ray(caster->world, (column + 0.5) * view->width / PROBES,
                                       (row + 0.5) * view->height / PROBES);
        struct hit hit;
        if (world_nearest(caster, &ray, &hit) && !hit.instance->material->shadow_catcher)
            points[count++] = vector_step(ray.origin, ray.direction, hit.distance);
    }
    if (count < PROBES)
        return whole;
    qsort(points, count, sizeof *points, compare_depths);
    count -= count / 4;
    struct ball focus = {0};
    for (size_t i = 0; i < count; i++)
        focus.centre = vector_step(focus.centre, points[i], 1 / (double)count);
    for (size_t i = 0; i < count; i++)
        focus.radius = fmax(focus.radius, 1.5 * distance_between(focus.centre, points[i]));
    return focus.radius > 0 && focus.radius < whole.radius ? focus : whole;
}

/* By their size and nearness to the focus, which is a target itself if one of them is much larger. */
static void share_out(struct targets *targets, struct ball focus)
{
    bool dwarfed = false;
    for (int i = 0; i < targets->count; i++)
        dwarfed |= targets->balls[i].radius > 2 * focus.radius;
    if (dwarfed)
        targets->balls[targets->count++] = focus;
    double total = 0;
    for (int i = 0; i < targets->count; i++) {
        const struct ball *ball = &targets->balls[i];
        double away = distance_between(ball->centre, focus.centre) - ball->radius;
        double size = fmin(ball->radius / focus.radius, 1) * focus.radius / fmax(away, focus.radius);
        total += targets->shares[i] = sqrt(fmax(size, 1e-4));
    }
    for (int i = 0; i < targets->count; i++)
        targets->shares[i] /= total;
}

int survey_take(struct survey *survey, const struct world *world, bool (*redirects)(const struct material *),
                struct work *work)
{
    const struct view *view = world->frame->view;
    *survey = (struct survey){0};
    size_t allowance = MEASURED_CLUSTERS;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        const struct instance *instance = &view->instances[i];
        const struct mesh *mesh = instance->mesh;
        struct ball ball = ball_of_box(mesh, &world->placements[i]);
        error = i % 256 == 255 ? work_yield(work) : 0;
        if (error || !mesh->cluster_count || instance->material->shadow_catcher ||
            !(ball.radius > 1e-30 && ball.radius + vector_span(ball.centre) < 1e30))
            continue;
        add_ball(&survey->everything, ball, 1);
        if (!redirects(instance->material))
            continue;
        if (mesh->cluster_count <= allowance) {
            allowance -= mesh->cluster_count;
            error = tighten(&ball, mesh, &world->placements[i], work);
        }
        if (ball.radius > 0)
            add_ball(&survey->redirectors, ball, TARGET_LIMIT - 1);
    }
    if (error || !survey->everything.count)
        return error;
    struct caster caster = {.world = world, .work = work};
    survey->whole = survey->everything.balls[0];
    survey->focus = find_focus(&caster, survey->whole);
    share_out(&survey->everything, survey->focus);
    share_out(&survey->redirectors, survey->focus);
    return caster.error;
}

static int pick(const struct targets *targets, double roll)
{
    int i = 0;
    while (i < targets->count - 1 && (roll -= targets->shares[i]) >= 0)
        i++;
    return i;
}

static struct cone cone_toward(struct ball ball, struct vector origin, struct cone spot)
{
    struct vector toward = vector_sub(ball.centre, origin);
    double distance = vector_length(toward);
    if (distance <= ball.radius)
        return spot;
    double sine = ball.radius / distance, height = sine * sine / (1 + sqrt(1 - sine * sine));
    return height < spot.height ? (struct cone){vector_scale(toward, 1 / distance), height} : spot;
}

double targets_aim_from(const struct targets *targets, struct vector origin, struct cone spot,
                        const double rolls[3], struct vector *direction)
{
    int chosen = pick(targets, rolls[0]);
    struct cone cone = cone_toward(targets->balls[chosen], origin, spot);
    double drop = rolls[1] * cone.height;
    *direction = vector_unit(
        vector_step(across_axis(cone.axis, sqrt(drop * (2 - drop)), rolls[2]), cone.axis, 1 - drop));
    double density = 0;
    for (int i = 0; i < targets->count; i++) {
        cone = cone_toward(targets->balls[i], origin, spot);
        struct vector chord = vector_sub(*direction, cone.axis);
        if (i == chosen || vector_dot(chord, chord) <= 2 * cone.height)
            density += targets->shares[i] / (2 * M_PI * cone.height);
    }
    return 1 / density;
}

double targets_aim_along(const struct targets *targets, struct vector direction, const double rolls[3],
                         struct vector *point)
{
    int chosen = pick(targets, rolls[0]);
    const struct ball *ball = &targets->balls[chosen];
    *point = vector_add(ball->centre, across_axis(direction, ball->radius * sqrt(rolls[1]), rolls[2]));
    double density = 0;
    for (int i = 0; i < targets->count; i++) {
        ball = &targets->balls[i];
        struct vector aside = vector_cross(vector_sub(*point, ball->centre), direction);
        if (i == chosen || vector_dot(aside, aside) <= ball->radius * ball->radius)
            density += targets->shares[i] / (M_PI * ball->radius * ball->radius);
    }
    return 1 / density;
}
