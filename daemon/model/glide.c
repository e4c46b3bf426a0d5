#include "model/glide.h"

#include <math.h>
#include <string.h>

#include "protocol/limits.h"

/* Easing may overshoot. */
static const double least_fov = 1e-6, greatest_fov = 180 - 1e-6;

void glide_apply(const struct glide *glide, int64_t time, double value[3])
{
    if (!glide->active)
        return;
    double progress = tween_progress(&glide->tween, time);
    for (int i = 0; i < 3; i++)
        value[i] = tween_mix(glide->from[i], glide->to[i], progress);
}

int64_t glides_next_change(const struct glide glides[GLIDE_COUNT], int64_t time)
{
    int64_t next = NEVER;
    for (int i = 0; i < GLIDE_COUNT; i++)
        if (glides[i].active)
            next = time_min(next, tween_next_change(&glides[i].tween, time));
    return next;
}

int64_t glides_end(const struct glide glides[GLIDE_COUNT])
{
    int64_t end = 0;
    for (int i = 0; i < GLIDE_COUNT; i++)
        if (glides[i].active)
            end = time_max(end, tween_end(&glides[i].tween));
    return end;
}

bool glide_is_valid(const struct glide *glide)
{
    for (int i = 0; i < 3; i++)
        if (!isfinite(glide->from[i]) || !(fabs(glide->to[i]) <= LIMIT_NUMBER))
            return false;
    return tween_valid(&glide->tween);
}

static void get_key(const struct camera *camera, enum camera_glide key, double value[3])
{
    for (int i = 0; i < 3; i++)
        value[i] = key == GLIDE_EYE ? camera->eye[i] : key == GLIDE_TARGET ? camera->target[i] : camera->fov;
}

/*
 * Clamped so that a checkpoint's `camera` line is valid, whatever an automatic camera made of huge contents.
 */
static void set_key(struct camera *camera, enum camera_glide key, const double value[3])
{
    if (key == GLIDE_FOV)
        camera->fov = fmin(fmax(value[0], least_fov), greatest_fov);
    for (int i = 0; i < 3 && key != GLIDE_FOV; i++)
        (key == GLIDE_EYE ? camera->eye : camera->target)[i] =
            fmin(fmax(value[i], -LIMIT_NUMBER), LIMIT_NUMBER);
}

static void set_resting_key(struct camera *camera, enum camera_glide key, const struct glide *glide)
{
    set_key(camera, key, tween_returns(&glide->tween) ? glide->from : glide->to);
}

struct scene_camera camera_at(const struct scene_camera *camera, const struct camera_glides *glides,
                              int64_t time)
{
    struct scene_camera present = *camera;
    for (enum camera_glide key = GLIDE_EYE; key <= GLIDE_FOV; key++) {
        double value[3] = {0};
        glide_apply(&glides->keys[key], time, value);
        if (glides->keys[key].active)
            set_key(&present.given, key, value);
    }
    return present;
}

/* Returns whether there was any. */
static bool take_turn(struct turn *taken, enum camera_glide key, bool ortho, struct turning *turning,
                      int64_t now)
{
    struct turn turn = turning_at(turning, now);
    if (key == GLIDE_EYE) {
        turning_reset(turning);
        turning->from.zoom = turn.zoom;
        taken->yaw += turn.yaw;
        taken->pitch += turn.pitch;
        return turn.yaw != 0 || turn.pitch != 0;
    }
    if (key != GLIDE_FOV || ortho)
        return false;
    turning->resets++;
    turning->from.zoom = 0;
    taken->zoom += turn.zoom;
    return turn.zoom != 0;
}

void camera_glide(struct scene_camera *camera, struct camera_glides *glides, enum camera_glide key,
                  const double to[3], const struct tween *tween, int64_t now, struct turning *turning)
{
    struct camera_start *start = &glides->start;
    const struct scene_camera present = camera_at(camera, glides, now);
    if (!start->keys && !start->froms)
        *start = (struct camera_start){.camera = present};
    start->keys |= (camera->has_eye ? 0 : 1U << GLIDE_EYE) | (camera->has_target ? 0 : 1U << GLIDE_TARGET) |
                   (camera->given.fov != 0 ? 0 : 1U << GLIDE_FOV);
    camera->has_eye = camera->has_target = true;

    struct glide *glide = &glides->keys[key];
    if (glide->active && tween_progress(&glide->tween, now) != 0)
        start->froms &= ~(1U << key);
    if (take_turn(&start->turn, key, camera->given.ortho > 0, turning, now) || start->keys & 1U << key)
        start->froms |= 1U << key;
    start->keys &= ~(1U << key);

    *glide = (struct glide){.active = true, .tween = *tween};
    get_key(&present.given, key, glide->from);
    memcpy(glide->to, to, sizeof glide->to);
    set_resting_key(&camera->given, key, glide);
}

void camera_glide_stop(struct camera_glides *glides, enum camera_glide key)
{
    glides->keys[key].active = false;
    glides->start.keys &= ~(1U << key);
    glides->start.froms &= ~(1U << key);
}

void camera_glides_settle(struct scene_camera *camera, struct camera_glides *glides,
                          const struct camera *seen)
{
    for (enum camera_glide key = GLIDE_EYE; key <= GLIDE_FOV; key++) {
        double value[3];
        get_key(seen, key, value);
        if (glides->start.keys & 1U << key)
            set_key(&camera->given, key, value);
        if (glides->start.froms & 1U << key) {
            memcpy(glides->keys[key].from, value, sizeof value);
            set_resting_key(&camera->given, key, &glides->keys[key]);
        }
    }
    glides->start = (struct camera_start){0};

    /* The renderer copes with an eye at the target, but a checkpoint's `camera` line would be refused. */
    const double *eye = camera->given.eye, *target = camera->given.target;
    if (eye[0] == target[0] && eye[1] == target[1] && eye[2] == target[2])
        camera->given.target[2] += eye[2] < -1 ? -eye[2] / 2 : -1 - fabs(eye[2]) / 2;
}
