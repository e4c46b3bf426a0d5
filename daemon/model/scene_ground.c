#include "model/scene_ground.h"

#include <float.h>
#include <math.h>

#include "model/pose.h"
#include "model/scene_reach.h"

/* In diagonals of the contents: the longest shadow, room for its blur, and a gap that keeps faces apart. */
static const double longest_shadow = 30, margin = 0.1, gap = 2e-4;

static const struct material catcher = {
    .shading = SHADING_PHONG,
    .color = {0, 0, 0, 0.5F},
    .shininess = 1,
    .shadow_catcher = true,
};

struct bounds {
    double low[3], high[3];
};

/* Up along -z is how one looks down on a scene whose y is up, so only +z counts. */
static int vertical_axis(const struct scene_flat *flat)
{
    const double *up = scene_settings(flat->scene)->camera.given.up;
    return up[2] > hypot(up[0], up[1]) ? 2 : 1;
}

double scene_ground_level(struct scene_flat *flat)
{
    double down[3] = {0};
    down[vertical_axis(flat)] = -1;
    if (pose_is_measured(flat->pose) && (pose_has_keyframes(flat->pose) || vertical_axis(flat) != 1))
        return pose_floor(flat->pose, vertical_axis(flat));
    return -scene_reach_exactly(flat, down);
}

static struct bounds measure_contents(struct scene_flat *flat)
{
    struct bounds bounds = {0};
    for (int i = 0; i < 3; i++) {
        bounds.high[i] = scene_reach(flat, (double[3]){i == 0, i == 1, i == 2});
        bounds.low[i] = -scene_reach(flat, (double[3]){-(i == 0), -(i == 1), -(i == 2)});
    }
    return bounds;
}

static double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* Grows `area` to where the shadow of each corner of the contents lands, or to `farthest` from the corner. */
static void add_shadow(struct bounds *area, const struct bounds *contents, const struct light *light, int up,
                       double level, double farthest, double radius)
{
    for (int corner = 0; corner < 8; corner++) {
        double point[3], ray[3];
        for (int i = 0; i < 3; i++) {
            point[i] = corner >> i & 1 ? contents->high[i] : contents->low[i];
            ray[i] = (light->type == LIGHT_DIRECTIONAL ? 0 : point[i]) - light->from[i];
        }
        double length = length_of(ray), distance = farthest;
        if (length == 0)
            continue;
        if (ray[up] < 0)
            distance = fmin(distance, fmax(point[up] - level, 0) * length / -ray[up]);
        /* A low light's penumbra is drawn out along the ground. */
        double spread = light->type == LIGHT_DIRECTIONAL ? tan(radius * M_PI / 180) : radius / length;
        double slope = -ray[up] / length - spread;
        double blur = radius == 0 ? 0 : slope > 0 ? fmin(distance * spread / slope, farthest) : farthest;
        for (int i = 0; i < 3; i++) {
            area->low[i] = fmin(area->low[i], point[i] + ray[i] / length * distance - blur);
            area->high[i] = fmax(area->high[i], point[i] + ray[i] / length * distance + blur);
        }
    }
}

/* From -1 to 1 along x and y, facing +z. */
static int create_square(struct scene_flat *flat)
{
    static const float positions[] = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0};
    static const float normals[] = {0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1};
    static const uint32_t indices[] = {0, 1, 2, 0, 2, 3};
    const struct mesh_arrays arrays = {.vertex_count = 4,
                                       .triangle_count = 2,
                                       .positions = positions,
                                       .normals = normals,
                                       .indices = indices};
    struct mesh *square = NULL;
    int error = mesh_create(&arrays, scene_budget(flat->scene), flat->work, &square);
    if (!error)
        flat->ground = square;
    return error;
}

int scene_ground_add(struct scene_flat *flat, double level)
{
    const struct bounds contents = measure_contents(flat);
    double size =
        length_of((double[3]){contents.high[0] - contents.low[0], contents.high[1] - contents.low[1],
                              contents.high[2] - contents.low[2]});
    if (size == 0 || size > FLT_MAX / 4 / longest_shadow)
        return 0;
    int error = create_square(flat);
    if (error < 0)
        return error;

    int up = vertical_axis(flat);
    struct bounds area = contents;
    bool traced = flat->view.tracing.method != METHOD_RASTER;
    for (size_t i = 0; i < flat->view.light_count; i++) {
        const struct light *light = &flat->lights[i];
        if (traced ? light->casts_shadows : view_shades(&flat->view, light))
            add_shadow(&area, &contents, light, up, level, longest_shadow * size, traced ? light->radius : 0);
    }

    flat->origins[flat->view.instance_count] = (struct scene_origin){0};
    struct instance *instance = &flat->instances[flat->view.instance_count++];
    *instance = (struct instance){.mesh = flat->ground, .material = &catcher};
    for (int column = 0; column < 2; column++) {
        int axis = (up + 1 + column) % 3;
        instance->transform[axis][column] = (area.high[axis] - area.low[axis]) / 2 + margin * size;
        instance->transform[axis][3] = (area.high[axis] + area.low[axis]) / 2;
    }
    instance->transform[up][2] = size;
    instance->transform[up][3] = level - gap * size;
    return 0;
}
