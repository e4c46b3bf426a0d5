/* GLSL programs that evaluate rasterd's lighting formula. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

#include "renderer.h"

enum { ATTRIBUTE_POSITION, ATTRIBUTE_NORMAL, ATTRIBUTE_COLOR, ATTRIBUTE_CENTRE, ATTRIBUTE_UV };
enum { UNIT_TEXTURE, UNIT_SHADOW, UNIT_METAL_ROUGH };

/* Compiled for just this prop's features and these lights, as a GL program written for speed would be. */
GLuint shaders_build(const struct view *view, const struct prop *prop);
/* Writes only depth. */
GLuint shaders_build_caster(void);

/* The sources that shaders_build takes for a PBR material. */
extern const char shaders_pbr_vertex[], shaders_pbr_fragment[];
