#include "model/scene_camera.h"

#include <math.h>
#include <string.h>

/* A longer lens distorts less, and can be had where the eye is free to back away. */
static const double default_fov = 40, free_eye_fov = 30;
/* A three-quarter view: from the front, a little to the right and above. Radians. */
static const double default_yaw = 25 * M_PI / 180, default_pitch = 20 * M_PI / 180;
/* How much of the width or height framed contents take. */
static const double frame_fill = 0.85;
/* The least near plane that is chosen, as a part of the greatest depth. */
static const double least_near = 1e-7;
/* But a target that is closer still must show: the same as a part of its distance, and a limit to that. */
static const double target_near = 1e-2, utmost_near = 1e-14;

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double result[3])
{
    result[0] = a[1] * b[2] - a[2] * b[1];
    result[1] = a[2] * b[0] - a[0] * b[2];
    result[2] = a[0] * b[1] - a[1] * b[0];
}

/* result = a + factor * b */
static void add_scaled(const double a[3], double factor, const double b[3], double result[3])
{
    for (int i = 0; i < 3; i++)
        result[i] = a[i] + factor * b[i];
}

/* Returns the length that it had. */
static double normalize(double vector[3])
{
    double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (int i = 0; i < 3 && length > 0; i++)
        vector[i] /= length;
    return length;
}

static double reach(const struct scene_extent *extent, double sign, const double direction[3])
{
    return extent->reach(extent->data,
                         (double[3]){sign * direction[0], sign * direction[1], sign * direction[2]});
}

static void find_centre(const struct scene_extent *extent, double centre[3])
{
    for (int i = 0; i < 3; i++) {
        double axis[3] = {i == 0, i == 1, i == 2};
        centre[i] = (reach(extent, 1, axis) - reach(extent, -1, axis)) / 2;
    }
}

/* Completes the axes from `back`. Where `up` lies along the view, another direction has to serve. */
static void complete_axes(const double up[3], struct scene_axes *axes)
{
    const double candidates[][3] = {{up[0], up[1], up[2]}, {0, 1, 0}, {0, 0, axes->back[1] > 0 ? -1 : 1}};
    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        cross(candidates[i], axes->back, axes->right);
        if (normalize(axes->right) > 1e-6)
            break;
    }
    cross(axes->back, axes->right, axes->up);
}

/* The three-quarter view about `up`. The front is +z, or -y where z is up. */
static void default_axes(const double up[3], struct scene_axes *axes)
{
    double front[3] = {0, 0, 1};
    if (fabs(up[2]) > M_SQRT1_2)
        memcpy(front, (double[3]){0, -1, 0}, sizeof(front));
    double right[3];
    cross(up, front, right);
    normalize(right);
    cross(right, up, front);
    for (int i = 0; i < 3; i++) {
        double level = cos(default_yaw) * front[i] + sin(default_yaw) * right[i];
        axes->back[i] = cos(default_pitch) * level + sin(default_pitch) * up[i];
    }
    complete_axes(up, axes);
}

/*
 * Fits the two sides of the view that lie across `side` around the contents. They spread by `slope`, which is
 * 0 in an orthographic view. Gives the eye's coordinate along `side`, which is the target's if there is one,
 * and returns the least coordinate along `back` that it may have, times the slope.
 */
static double fit_sides(const struct scene_extent *extent, const double back[3], const double side[3],
                        double slope, const double *target, double *place)
{
    double outward[3];
    add_scaled(side, slope, back, outward);
    double high = reach(extent, 1, outward);
    add_scaled(side, -slope, back, outward);
    double low = reach(extent, -1, outward);

    *place = target ? dot(target, side) : (high - low) / 2;
    return fmax(high - *place, low + *place);
}

/* Places the eye, and the target unless it is given, so that all of the contents show. */
static void frame_contents(const struct scene_extent *extent, const struct scene_axes *axes, double aspect,
                           bool has_target, struct camera *camera)
{
    const double *target = has_target ? camera->target : NULL;
    double slope = camera->ortho > 0 ? 0 : frame_fill * tan(camera->fov * M_PI / 360);
    double x;
    double y;
    double across = fit_sides(extent, axes->back, axes->right, slope * aspect, target, &x);
    double upright = fit_sides(extent, axes->back, axes->up, slope, target, &y);

    double front = reach(extent, 1, axes->back);
    double rear = -reach(extent, -1, axes->back);
    double z = slope > 0 ? fmax(across / aspect, upright) / slope : front + 4 * fmax(across, upright);
    double target_z = target ? dot(target, axes->back) : (front + rear) / 2;

    /* The eye stays clear of the contents and the target, also where they are a single point. */
    double gap = fmax(0.01 * (front - rear), 1e-9 * (fabs(x) + fabs(y) + fabs(target_z)));
    z = fmax(z, fmax(front, target_z) + (gap > 0 ? gap : 1));

    for (int i = 0; i < 3 && !has_target; i++)
        camera->target[i] = x * axes->right[i] + y * axes->up[i] + target_z * axes->back[i];
    add_scaled(camera->target, z - target_z, axes->back, camera->eye);
}

static void aim_from_eye(const struct scene_extent *extent, bool has_target, struct camera *camera,
                         struct scene_axes *axes)
{
    if (!has_target)
        find_centre(extent, camera->target);
    add_scaled(camera->eye, -1, camera->target, axes->back);
    if (normalize(axes->back) == 0) {
        /* In the very middle of the contents, look along -z. */
        axes->back[2] = 1;
        camera->target[2] -= 1 + fabs(camera->eye[2]);
    }
    complete_axes(camera->up, axes);
}

void scene_camera_enclose(const struct scene_extent *extent, const struct scene_axes *axes,
                          struct camera *camera)
{
    if (camera->near > 0 && camera->far > 0)
        return;
    const double *back = axes->back;
    double eye = dot(camera->eye, back);
    double nearest = eye - reach(extent, 1, back);
    double farthest = eye + reach(extent, -1, back);
    if (farthest <= 0)
        farthest = 1;
    if (camera->far == 0)
        camera->far = 2 * fmax(farthest, camera->near);
    double depth = fmin(farthest, camera->far), target = eye - dot(camera->target, back);
    double least = fmax(fmin(least_near * depth, target_near * target), utmost_near * depth);
    if (camera->near == 0)
        camera->near = fmax(fmin(nearest, camera->far) / 2, least);
}

/* On a strip of a screen the usual height of view would be a fisheye's width. */
static double framing_fov(double aspect)
{
    return atan(tan(free_eye_fov * M_PI / 360) * fmin(1, 2 / aspect)) * 360 / M_PI;
}

void scene_camera_aim(const struct scene_camera *wanted, const struct scene_extent *extent, double aspect,
                      struct camera *camera, struct scene_axes *axes)
{
    *camera = wanted->given;
    if (camera->fov == 0)
        camera->fov = wanted->has_eye ? default_fov : framing_fov(aspect);
    if (normalize(camera->up) == 0)
        camera->up[1] = 1;

    if (wanted->has_eye) {
        aim_from_eye(extent, wanted->has_target, camera, axes);
    } else {
        default_axes(camera->up, axes);
        frame_contents(extent, axes, aspect, wanted->has_target, camera);
    }
    memcpy(camera->up, axes->up, sizeof(camera->up));
}

/* Zooming changes the lens and not the distance, so the eye can't end up inside the model or past `far`. */
static void magnify(struct camera *camera, double factor)
{
    camera->ortho /= factor;
    camera->fov = atan(tan(camera->fov * M_PI / 360) / factor) * 360 / M_PI;
}

double scene_camera_turn(const struct scene_camera *wanted, struct turn turn, struct camera *camera,
                         struct scene_axes *axes)
{
    double pole[3], level[3], offset[3];
    memcpy(pole, wanted->given.up, sizeof(pole));
    if (normalize(pole) == 0)
        pole[1] = 1;
    cross(axes->right, pole, level);
    double elevation = atan2(dot(axes->back, pole), dot(axes->back, level));
    if (turn.zoom != 0)
        magnify(camera, exp2(turn.zoom));
    if (turn.yaw == 0 && turn.pitch == 0)
        return elevation;

    double raised = elevation + turn_limit_pitch(turn.pitch, elevation);
    for (int i = 0; i < 3; i++) {
        double toward = cos(turn.yaw) * level[i] + sin(turn.yaw) * axes->right[i];
        axes->right[i] = cos(turn.yaw) * axes->right[i] - sin(turn.yaw) * level[i];
        axes->back[i] = cos(raised) * toward + sin(raised) * pole[i];
    }
    cross(axes->back, axes->right, axes->up);
    add_scaled(camera->eye, -1, camera->target, offset);
    add_scaled(camera->target, normalize(offset), axes->back, camera->eye);
    memcpy(camera->up, axes->up, sizeof(camera->up));
    return elevation;
}
