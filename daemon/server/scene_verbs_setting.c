#include "server/scene_verbs_setting.h"

#include <errno.h>
#include <float.h>
#include <math.h>

#include "draw/gradient.h"
#include "protocol/limits.h"
#include "server/scene_verbs_keys.h"

SAME_ORDER(RASTERD_LIGHT_TYPE_SPOT, LIGHT_SPOT);
SAME_ORDER(RASTERD_SHADOWS_VOLUME, SHADOWS_VOLUME);
SAME_ORDER(RASTERD_RENDER_PHOTON, METHOD_PHOTON);

static bool is_zero(const double vector[3])
{
    return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

void scene_keys_apply(struct scene_settings *settings, const struct rasterd_scene *keys)
{
    if (keys->background.given)
        settings->background = color_premultiply(
            (const float[]){keys->background.r, keys->background.g, keys->background.b, keys->background.a});
    set_rgb(settings->ambient, keys->ambient);
    set_int(&settings->samples, keys->samples);
    set_float(&settings->environment, keys->environment);
    set_float(&settings->exposure, keys->exposure);

    if (keys->render)
        settings->method = (enum method)(keys->render - 1);
    set_int(&settings->passes, keys->passes);
    set_int(&settings->bounces, keys->bounces);

    set_switch(&settings->cull, keys->cull);
    set_switch(&settings->orbit, keys->orbit);
    set_switch(&settings->ground, keys->ground);
    if (keys->shadows) {
        settings->has_shadows = true;
        settings->shadows = (enum shadows)(keys->shadows - 1);
    } else if (keys->ground == RASTERD_ON && !settings->shadows) {
        settings->has_shadows = false;
    }
    set_int(&settings->shadow_size, keys->shadowsize);
    set_int(&settings->cascades, keys->cascades);
    set_float(&settings->softness, keys->softness);
    settings->has_softness = settings->has_softness || keys->softness.given;
}

int scene_check_camera(const struct scene *scene, const char *label, struct refusal *refusal)
{
    const struct scene_settings *settings = scene_settings(scene);
    const struct camera *camera = &settings->camera.given;
    bool known = settings->camera.has_eye && settings->camera.has_target &&
                 !(settings->glides.start.keys & (1U << GLIDE_EYE | 1U << GLIDE_TARGET));
    double view[3];
    for (int i = 0; i < 3; i++)
        view[i] = camera->target[i] - camera->eye[i];
    if (known && is_zero(view))
        return refuse(refusal, "%s: eye= and target= must differ, but both are %g,%g,%g", label,
                      camera->eye[0], camera->eye[1], camera->eye[2]);
    return 0;
}

static void stop_camera_glides(struct camera_glides *glides, const struct rasterd_camera *keys)
{
    const bool set[GLIDE_COUNT] = {keys->eye.given, keys->target.given, keys->fov.given};
    for (enum camera_glide key = GLIDE_EYE; key <= GLIDE_FOV; key++)
        if (set[key] || keys->reset == RASTERD_ON)
            camera_glide_stop(glides, key);
}

int camera_keys_apply(struct scene *scene, const struct rasterd_camera *keys, struct refusal *refusal)
{
    struct scene_camera *wanted = &scene_edit_settings(scene)->camera;
    struct camera *camera = &wanted->given;
    stop_camera_glides(&scene_edit_settings(scene)->glides, keys);
    if (keys->reset == RASTERD_ON)
        *wanted = (struct scene_camera){0};
    wanted->has_eye = wanted->has_eye || keys->eye.given;
    wanted->has_target = wanted->has_target || keys->target.given;
    set_vector(camera->eye, keys->eye);
    set_vector(camera->target, keys->target);
    set_vector(camera->up, keys->up);
    camera->fov = given_or(keys->fov, camera->fov);
    camera->near = given_or(keys->near, camera->near);
    camera->far = given_or(keys->far, camera->far);
    camera->ortho = given_or(keys->ortho, camera->ortho);

    if (scene_check_camera(scene, "camera", refusal) < 0)
        return -EINVAL;
    if (keys->up.given && is_zero(camera->up))
        return refuse(refusal, "camera up=: 0,0,0 is not a direction");
    if (camera->far > 0 && camera->near >= camera->far)
        return refuse(refusal, "camera: near= (%g) must be less than far= (%g)", camera->near, camera->far);
    return 0;
}

static int set_spot(struct scene_light *light, const struct rasterd_light *keys, struct refusal *refusal)
{
    if (keys->target.given && keys->direction.given)
        return refuse(refusal, "light: give target= or direction=, not both");
    if (keys->target.given || keys->direction.given)
        light->aim_is_direction = keys->direction.given;
    set_vector(light->aim, keys->target);
    set_vector(light->aim, keys->direction);
    set_float(&light->angle, keys->angle);
    set_float(&light->inner, keys->inner);
    light->angle = fmaxf(light->angle, FLT_MIN);
    light->has_inner = light->has_inner || keys->inner.given;

    double direction[3];
    scene_light_direction(light, direction);
    if (light->aim_is_direction && is_zero(direction))
        return refuse(refusal, "light direction=: 0,0,0 is not a direction");
    if (light->type == LIGHT_SPOT && is_zero(direction))
        return refuse(refusal, "light: a spot's from= and target= must differ, but both are %g,%g,%g",
                      light->from[0], light->from[1], light->from[2]);
    if (light->has_inner && light->inner > light->angle)
        return refuse(refusal, "light: inner= (%g) must not be more than angle= (%g)", light->inner,
                      light->angle);
    return 0;
}

int light_keys_apply(struct scene *scene, const struct rasterd_light *keys, struct refusal *refusal)
{
    if (!keys->from.given && !scene_find(scene, SCENE_LIGHT, keys->name))
        return refuse(refusal, "light: a new light needs from=X,Y,Z");
    struct scene_object *object = scene_edit(scene, SCENE_LIGHT, keys->name);
    if (!object)
        return -ENOMEM;
    if (scene_count(scene, SCENE_LIGHT) > LIMIT_SCENE_LIGHTS)
        return refuse(refusal, "light: the limit is %d lights in a scene", LIMIT_SCENE_LIGHTS);

    struct scene_light *light = &object->light;
    if (keys->type)
        light->type = (enum light_type)(keys->type - 1);
    set_vector(light->from, keys->from);
    set_rgb(light->color, keys->color);
    set_float(&light->intensity, keys->intensity);
    set_switch(&light->casts_shadows, keys->shadow);
    light->radius = given_or(keys->radius, light->radius);
    if (light->type == LIGHT_DIRECTIONAL && is_zero(light->from))
        return refuse(refusal, "light from=: 0,0,0 is not a direction; only type=point or spot can be there");
    return set_spot(light, keys, refusal);
}
