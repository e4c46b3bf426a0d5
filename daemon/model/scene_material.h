/* A material as a scene keeps it. Some of its defaults follow its other keys until they are given. */
#pragma once

#include "mesh/view.h"

enum scene_given {
    SCENE_GIVEN_COLOR = 1 << 0,
    SCENE_GIVEN_ALPHA = 1 << 1,
    SCENE_GIVEN_METALLIC = 1 << 2,
    SCENE_GIVEN_ROUGHNESS = 1 << 3,
    SCENE_GIVEN_EMISSIVE = 1 << 4,
    SCENE_GIVEN_EDGE_COLOR = 1 << 5,
};

struct scene_material {
    struct material resolved; /* its images are referenced */
    unsigned given;
};

extern const struct scene_material scene_default_material;

/* Brings what was not given into line with the rest. Call it after any change. */
void scene_material_resolve(struct scene_material *material);

void scene_material_ref_maps(const struct scene_material *material);
void scene_material_unref_maps(const struct scene_material *material);
