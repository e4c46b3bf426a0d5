/* How the faces of a material are drawn. */
#pragma once

#include "mesh/view.h"

enum pass {
    PASS_NONE,
    PASS_OPAQUE,
    PASS_HIDING,  /* they take samples, which then show the background */
    PASS_MASKED,  /* they take samples only in pixels whose alpha reaches the cutoff */
    PASS_BLENDED, /* after all the others, and without taking samples */
    PASS_DEPTH,   /* into a depth map */
    PASS_COUNTED, /* into the stencil, as the near end of a shadow volume */
};

/* What is blended with less alpha cannot be seen, and so is not picked. */
#define LEAST_PICKED_ALPHA (1 / 255.0F)

/* In a depth map a blended surface counts where it has this much alpha. */
#define BLENDED_CUTOFF 0.5F

/* The least alpha that takes a sample in PASS_MASKED. Interpolation may round one such as 1 to just below. */
static inline float material_cutoff(const struct material *material)
{
    return (material->alpha == ALPHA_MASK ? material->alpha_cutoff : BLENDED_CUTOFF) - 1e-4F;
}

/* In a drawing no shading tells a face's back from its front, so either hides what is behind it. */
static inline bool material_has_backs(const struct material *material)
{
    return material->two_sided || material->wireframe == WIREFRAME_HIDDEN ||
           material->wireframe == WIREFRAME_DASHED;
}

static inline enum pass material_pass(const struct material *material, bool depth_only)
{
    if (material->wireframe == WIREFRAME_ALL)
        return PASS_NONE;
    if (material->wireframe == WIREFRAME_HIDDEN || material->wireframe == WIREFRAME_DASHED)
        return depth_only ? PASS_NONE : PASS_HIDING;
    if (material->shadow_catcher)
        return depth_only ? PASS_NONE : PASS_BLENDED;
    if (material->alpha == ALPHA_OPAQUE)
        return depth_only ? PASS_DEPTH : PASS_OPAQUE;
    return depth_only || material->alpha == ALPHA_MASK ? PASS_MASKED : PASS_BLENDED;
}
