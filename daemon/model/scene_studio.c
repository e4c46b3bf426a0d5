#include "model/scene_studio.h"

#include "mesh/canopy.h"

/* Key, fill and rim light, with directions along the camera's right, up and back. */
static const struct light studio_rig[STUDIO_LIGHTS] = {
    {LIGHT_DIRECTIONAL, {-0.5, 0.7, 0.65}, {0.74F, 0.72F, 0.68F}, .casts_shadows = true},
    {LIGHT_DIRECTIONAL, {0.8, -0.1, 0.6}, {0.26F, 0.28F, 0.32F}},
    {LIGHT_DIRECTIONAL, {0.5, 0.6, -0.7}, {0.22F, 0.22F, 0.22F}},
};

/* The environment alone is a full exposure, and so is the rig, so each makes room for the other. */
static const float environment_beside_rig = 0.7F, rig_beside_environment = 0.55F;

/* The size of the key light, in degrees, that makes a traced shadow there about as soft. */
static const double studio_radius = 5;

static bool lives_on_lamps(const struct view *view)
{
    if (view->canopy && canopy_root(view->canopy)->traits & TRAIT_LAMP_LIT)
        return true;
    for (size_t i = view_first_loose(view); i < view->instance_count; i++) {
        enum shading shading = view->instances[i].material->shading;
        if (shading != SHADING_PBR && shading != SHADING_UNLIT)
            return true;
    }
    return view->environment == 0;
}

void scene_studio_light(struct scene_flat *flat, const struct scene_axes *axes)
{
    const float strength = lives_on_lamps(&flat->view) ? 1 : rig_beside_environment;
    for (size_t i = 0; i < STUDIO_LIGHTS; i++) {
        const double *from = studio_rig[i].from;
        struct light *light = &flat->lights[flat->view.light_count++];
        *light = studio_rig[i];
        if (light->casts_shadows && scene_settings(flat->scene)->ground && flat->view.shadows == SHADOWS_MAP)
            light->radius = studio_radius;
        for (int j = 0; j < 3; j++) {
            light->from[j] = from[0] * axes->right[j] + from[1] * axes->up[j] + from[2] * axes->back[j];
            light->color[j] *= strength;
        }
    }
    flat->view.environment *= environment_beside_rig;
}
