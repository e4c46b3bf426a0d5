#include "mesh/frame.h"

#include <errno.h>

#include "mesh/cluster.h"
#include "mesh/slices.h"
#include "pixel/mips.h"

static inline struct vector turn(const struct frame *frame, struct vector world)
{
    return (struct vector){vector_dot(frame->axes[0], world), vector_dot(frame->axes[1], world),
                           vector_dot(frame->axes[2], world)};
}

/* For lengths whose squares might not fit in a double. */
static struct vector direction(struct vector v)
{
    double span = vector_span(v);
    return span > 0 ? vector_unit((struct vector){v.x / span, v.y / span, v.z / span}) : v;
}

static void aim(struct frame *frame, const struct camera *camera)
{
    /* A far plane at next to infinity must not push what is near out of single precision's range. */
    double scale = 1 / (camera->near * sqrt(fmin(camera->far / camera->near, 1e16)));
    frame->eye = vector_of_doubles(camera->eye);
    struct vector ahead = direction(vector_sub(vector_of_doubles(camera->target), frame->eye));
    struct vector right = direction(vector_cross(ahead, direction(vector_of_doubles(camera->up))));
    frame->axes[0] = vector_scale(right, scale);
    frame->axes[1] = vector_scale(vector_cross(ahead, right), scale);
    frame->axes[2] = vector_scale(ahead, scale);
    frame->near = camera->near * scale;
    frame->far = camera->far * scale;
    frame->perspective = camera->ortho == 0;
    double extent = frame->perspective ? 2 * tan(camera->fov * M_PI / 360) : camera->ortho * scale;
    frame->focal = frame->view->height / extent;
}

static void decode_hue(const float color[3], float linear[3])
{
    float intensity = fmaxf(fmaxf(color[0], color[1]), color[2]);
    for (int k = 0; k < 3; k++) {
        float value = intensity > 0 ? color[k] / intensity : 0;
        linear[k] = intensity * (value < 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F));
    }
}

/* The fade is glTF's: the square of a ramp between the cosines of the two angles. */
static void aim_spot(const struct frame *frame, const struct light *light, struct lamp *lamp)
{
    double inner = cos(light->inner_angle * M_PI / 180), outer = cos(light->outer_angle * M_PI / 180);
    double steepness = 1 / fmax(inner - outer, 1e-5);
    struct vector axis = direction(turn(frame, direction(vector_of_doubles(light->direction))));
    vector_to_floats(vector_scale(axis, -steepness), lamp->axis);
    lamp->cone_offset = (float)(-outer * steepness);
    lamp->spot = true;
}

static struct lamp place_light(const struct frame *frame, const struct light *light)
{
    struct lamp lamp = {.color = {light->color[0], light->color[1], light->color[2]}};
    struct vector from = vector_of_doubles(light->from);
    decode_hue(light->color, lamp.linear);
    if (light->type == LIGHT_SPOT)
        aim_spot(frame, light, &lamp);
    if (light->type != LIGHT_DIRECTIONAL) {
        from = vector_sub(from, frame->eye);
        /* Further away its squared distance would overflow, and its rays are parallel anyway. */
        lamp.point = vector_span(turn(frame, from)) < 1e18;
    }
    vector_to_floats(lamp.point ? turn(frame, from) : direction(turn(frame, direction(from))), lamp.from);
    if (light->type == LIGHT_DIRECTIONAL)
        lamp.radius = (float)tan(light->radius * M_PI / 180);
    else if (lamp.point)
        lamp.radius = (float)fmin(light->radius * vector_length(frame->axes[0]), 1e18);
    return lamp;
}

void frame_aim(struct frame *frame, const struct view *view)
{
    /* Either way a bin has the same number of samples, which fit the second-level cache. */
    int bin_size = view->samples == 1 ? 2 * TILE_SIZE : TILE_SIZE;
    *frame = (struct frame){.view = view,
                            .whole = view,
                            .bin_size = bin_size,
                            .bin_columns = (view->width + bin_size - 1) / bin_size,
                            .bin_rows = (view->height + bin_size - 1) / bin_size};
    aim(frame, &view->camera);
}

int frame_init(struct frame *frame, const struct view *view, struct budget *budget)
{
    frame_aim(frame, view);
    if (!view->light_count)
        return 0;
    frame->lamps = budget_alloc_array(budget, view->light_count, sizeof *frame->lamps);
    if (!frame->lamps)
        return -ENOMEM;
    for (size_t i = 0; i < view->light_count; i++) {
        frame->lamps[i] = place_light(frame, &view->lights[i]);
        frame->has_point_lamp |= frame->lamps[i].point;
        frame->shadowed |= view_shades(view, &view->lights[i]);
    }
    return 0;
}

void frame_finish(struct frame *frame)
{
    budget_free(frame->lamps);
}

int frame_make_mips(const struct view *view, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        const struct material *material = view->instances[i].material;
        int kinds = material->shading == SHADING_PBR ? MAP_COUNT : MAP_COLOR + 1;
        for (int kind = 0; kind < kinds && !error; kind++)
            if (material->maps[kind].image)
                error = mips_make(material->maps[kind].image, work);
        if (!error)
            error = slice_yield(work, i);
    }
    return error;
}

void frame_place(const struct frame *frame, const struct instance *instance, struct placement *placement)
{
    const double(*m)[4] = instance->transform;
    struct vector *columns = placement->columns;
    for (int k = 0; k < 3; k++)
        columns[k] = turn(frame, vector_of_column(m, k));
    placement->offset = turn(frame, vector_sub(vector_of_column(m, 3), frame->eye));
    placement->offset = placement_apply(placement, vector_of_floats(instance->mesh->origin));

    /* Cofactors, unlike the inverse, still give the normals of a mesh that is scaled flat. */
    struct vector *rows = placement->normal_rows;
    for (int k = 0; k < 3; k++)
        rows[k] = vector_cross(columns[(k + 1) % 3], columns[(k + 2) % 3]);
    struct vector world_cross =
        vector_cross(vector_of_doubles(m[1]), vector_of_doubles(m[2])); /* exactly 0 where a scale is */
    placement->mirrored = vector_dot(vector_of_doubles(m[0]), world_cross) < 0;
    double size = vector_span(rows[0]) + vector_span(rows[1]) + vector_span(rows[2]);
    double factor = size > 0 ? (placement->mirrored ? -1 : 1) / size : 0;
    for (int k = 0; k < 3; k++)
        rows[k] = vector_scale(rows[k], factor);
    placement->volume = vector_dot(rows[0], columns[0]);
}

void frame_place_node(const struct frame *frame, const struct instance *instance, struct placement *placement)
{
    static const struct mesh at_origin;
    struct instance bare = *instance;
    bare.mesh = &at_origin;
    frame_place(frame, &bare, placement);
}

struct vector frame_to_world(const struct frame *frame, struct vector v)
{
    struct vector sum = vector_add(vector_scale(frame->axes[0], v.x), vector_scale(frame->axes[1], v.y));
    sum = vector_add(sum, vector_scale(frame->axes[2], v.z));
    return vector_scale(sum, 1 / vector_dot(frame->axes[0], frame->axes[0]));
}

/* With a lamp, a side counts only if the box's shadow leads away from it. */
static bool sees(const struct frame *frame, const struct placement *placement, const struct bounds *bounds,
                 double margin, const struct lamp *lamp)
{
    struct vector centre = placement_apply(placement, vector_of_floats(bounds->centre));
    struct halfspace sides[FRUSTUM_SIDES];
    frame_sides(frame, margin + 2, frame->near, frame->far, sides);
    for (size_t i = 0; i < ARRAY_LENGTH(sides); i++) {
        double middle = vector_dot(sides[i].normal, centre), reach = 0;
        for (int k = 0; k < 3; k++)
            reach += fabs(vector_dot(sides[i].normal, placement->columns[k])) *
                     (bounds->half[k] + 1e-6 * fabsf(bounds->centre[k]));
        bool returns = lamp && vector_dot(sides[i].normal, vector_of_floats(lamp->from)) <
                                   (lamp->point ? middle + reach : 0);
        if (!returns && middle + sides[i].offset + reach < -1e-3 * (reach + fabs(middle)))
            return false;
    }
    return true;
}

bool frame_sees(const struct frame *frame, const struct instance *instance, double margin)
{
    struct placement placement;
    frame_place(frame, instance, &placement);
    return sees(frame, &placement, &instance->mesh->bounds, margin, NULL);
}

bool frame_sees_bounds(const struct frame *frame, const struct placement *placement,
                       const struct bounds *bounds, double margin)
{
    return sees(frame, placement, bounds, margin, NULL);
}

bool frame_sees_shadow(const struct frame *frame, const struct instance *instance, const struct lamp *lamp)
{
    struct placement placement;
    frame_place(frame, instance, &placement);
    return sees(frame, &placement, &instance->mesh->bounds, 0, lamp);
}

const struct bounds unit_bounds = {.half = {1, 1, 1}};

void frame_place_box(const struct frame *frame, const double low[3], const double high[3],
                     struct placement *box)
{
    const struct vector *axes = frame->axes;
    const struct vector centre = vector_sub(
        vector_scale(vector_add(vector_of_doubles(low), vector_of_doubles(high)), 0.5), frame->eye);
    /* For the kernels' rounding of anything in it. */
    const double slack = 1e-6 * vector_span(centre);
    box->offset = turn(frame, centre);
    box->columns[0] =
        vector_scale((struct vector){axes[0].x, axes[1].x, axes[2].x}, (high[0] - low[0]) / 2 + slack);
    box->columns[1] =
        vector_scale((struct vector){axes[0].y, axes[1].y, axes[2].y}, (high[1] - low[1]) / 2 + slack);
    box->columns[2] =
        vector_scale((struct vector){axes[0].z, axes[1].z, axes[2].z}, (high[2] - low[2]) / 2 + slack);
}

bool frame_sees_box(const struct frame *frame, const struct placement *box, double margin,
                    const struct lamp *lamp)
{
    return sees(frame, box, &unit_bounds, margin, lamp);
}
