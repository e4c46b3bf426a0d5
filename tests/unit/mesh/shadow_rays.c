#include "shadow_rays.h"

#include <stdlib.h>

/* A ray that misses the ball around so many triangles skips them. */
#define GROUP 16

struct triangle {
    struct vector corner, arms[2];
    const struct material *material;
};

struct shadow_rays {
    const struct view *view;
    struct vector right, up, ahead;
    size_t count;
    struct triangle *triangles;
    struct ball {
        struct vector centre;
        double radius;
    } * balls;
};

static struct triangle place(const struct prop *prop, size_t index)
{
    const double(*m)[4] = prop->transform;
    const struct vector rows[] = {vector_of_doubles(m[0]), vector_of_doubles(m[1]), vector_of_doubles(m[2])};
    struct vector p[3];
    for (int k = 0; k < 3; k++) {
        const size_t vertex = prop->shape->indices[3 * index + k];
        const struct vector v = vector_of_floats(&prop->shape->positions[3 * vertex]);
        p[k] = (struct vector){vector_dot(rows[0], v) + m[0][3], vector_dot(rows[1], v) + m[1][3],
                               vector_dot(rows[2], v) + m[2][3]};
    }
    const bool mirrored = vector_dot(rows[0], vector_cross(rows[1], rows[2])) < 0;
    return (struct triangle){
        p[0], {vector_sub(p[1 + mirrored], p[0]), vector_sub(p[2 - mirrored], p[0])}, &prop->material};
}

struct shadow_rays *shadow_rays_create(const struct stage *stage)
{
    struct shadow_rays *rays = allocate(1, sizeof *rays);
    const struct camera *camera = &stage->view.camera;
    rays->view = &stage->view;
    rays->ahead = vector_unit(vector_sub(vector_of_doubles(camera->target), vector_of_doubles(camera->eye)));
    rays->right = vector_unit(vector_cross(rays->ahead, vector_of_doubles(camera->up)));
    rays->up = vector_cross(rays->right, rays->ahead);
    size_t total = 0;
    for (size_t i = 0; i < stage->prop_count; i++)
        total += stage->props[i].shape->triangle_count;
    rays->triangles = allocate(total, sizeof *rays->triangles);
    rays->balls = allocate(total / GROUP + 1, sizeof *rays->balls);
    for (size_t i = 0; i < stage->prop_count; i++)
        for (size_t j = 0; j < stage->props[i].shape->triangle_count; j++, rays->count++) {
            const struct triangle t = rays->triangles[rays->count] = place(&stage->props[i], j);
            struct ball *ball = &rays->balls[rays->count / GROUP];
            if (rays->count % GROUP == 0)
                ball->centre = t.corner;
            const struct vector off = vector_sub(t.corner, ball->centre);
            for (int k = 0; k < 3; k++)
                ball->radius =
                    fmax(ball->radius, 1.001 * vector_length(k < 2 ? vector_add(off, t.arms[k]) : off));
        }
    return rays;
}

void shadow_rays_destroy(struct shadow_rays *rays)
{
    free(rays->triangles);
    free(rays->balls);
    free(rays);
}

static bool counts(const struct material *material, bool front, bool shadow)
{
    if (shadow)
        return material->alpha == ALPHA_OPAQUE || material->color[3] >= 0.5F;
    return front || material->two_sided;
}

/* The first triangle beyond `least` and before `most`, which becomes its distance. */
static const struct triangle *first_hit(const struct shadow_rays *rays, struct vector from,
                                        struct vector along, double least, double *most, bool shadow)
{
    const struct triangle *found = NULL;
    const struct vector unit = vector_unit(along);
    for (size_t group = 0; group * GROUP < rays->count; group++) {
        const struct ball *ball = &rays->balls[group];
        const struct vector off = vector_cross(vector_sub(ball->centre, from), unit);
        if (vector_dot(off, off) > ball->radius * ball->radius)
            continue;
        for (size_t i = group * GROUP; i < rays->count && i < (group + 1) * GROUP; i++) {
            const struct triangle *t = &rays->triangles[i];
            const struct vector across = vector_cross(along, t->arms[1]), to = vector_sub(from, t->corner);
            const double per = 1 / vector_dot(t->arms[0], across), u = vector_dot(to, across) * per;
            if (!(u >= 0 && u <= 1))
                continue;
            const struct vector other = vector_cross(to, t->arms[0]);
            const double v = vector_dot(along, other) * per, distance = vector_dot(t->arms[1], other) * per;
            if (v >= 0 && u + v <= 1 && distance > least && distance < *most &&
                counts(t->material, per > 0, shadow)) {
                *most = distance;
                found = t;
            }
        }
    }
    return found;
}

static struct vector toward(const struct light *light, struct vector at)
{
    const struct vector from = vector_of_doubles(light->from);
    return light->type == LIGHT_DIRECTIONAL ? from : vector_sub(from, at);
}

bool shadow_rays_blocked(const struct shadow_rays *rays, struct vector at, const struct light *light)
{
    double most = light->type == LIGHT_DIRECTIONAL ? INFINITY : 1;
    return light->casts_shadows && first_hit(rays, at, toward(light, at), 1e-9, &most, true);
}

static void add_lights(const struct shadow_rays *rays, const struct triangle *t, struct vector at,
                       struct vector along, bool lifted, double share, struct sighting *sighting)
{
    struct vector normal = vector_unit(vector_cross(t->arms[0], t->arms[1]));
    normal = vector_scale(normal, vector_dot(normal, along) > 0 ? -1 : 1);
    const struct vector centre = vector_step(t->corner, vector_add(t->arms[0], t->arms[1]), 1.0 / 3);
    for (const struct light *light = rays->view->lights; light < rays->view->lights + rays->view->light_count;
         light++) {
        const struct vector to_light = vector_unit(toward(light, centre));
        const double cosine = vector_dot(normal, to_light);
        const double off_axis = -vector_dot(to_light, vector_unit(vector_of_doubles(light->direction)));
        const bool outside = light->type == LIGHT_SPOT && off_axis < cos(light->outer_angle * M_PI / 180);
        const bool blocked = (cosine <= 0 && !lifted) || shadow_rays_blocked(rays, at, light);
        for (int k = 0; k < 3; k++) {
            const double here =
                outside ? 0 : share * fmax(cosine, 0) * light->color[k] * t->material->color[k];
            sighting->unshadowed[k] += here;
            sighting->shadowed[k] += blocked ? 0 : here;
            sighting->reached[k] |= !blocked && light->color[k] > 0;
        }
    }
}

struct sighting shadow_rays_at(const struct shadow_rays *rays, double x, double y, double lift)
{
    const struct view *view = rays->view;
    const struct camera *camera = &view->camera;
    const double pixel = (camera->ortho ? camera->ortho : 2 * tan(camera->fov * M_PI / 360)) / view->height;
    const struct vector off = vector_step(vector_scale(rays->right, (x - view->width / 2.0) * pixel),
                                          rays->up, (view->height / 2.0 - y) * pixel);
    const struct vector from = vector_step(vector_of_doubles(camera->eye), off, camera->ortho != 0);
    const struct vector along = vector_step(rays->ahead, off, camera->ortho == 0);
    struct sighting sighting = {0};
    double least = camera->near, left = 1;
    while (left > 0) {
        double distance = camera->far;
        const struct triangle *t = first_hit(rays, from, along, least, &distance, false);
        if (!t)
            break;
        const double alpha = t->material->alpha == ALPHA_BLEND ? t->material->color[3] : 1;
        const double lifted = distance - lift * pixel * (camera->ortho ? 1 : distance);
        add_lights(rays, t, vector_step(from, along, lifted), along, lift > 0, left * alpha, &sighting);
        left *= 1 - alpha;
        least = distance + 1e-9;
    }
    return sighting;
}
