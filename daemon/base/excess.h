/* Errors for work that is small to send and too much to do. They lie above every errno, and are negated too.
 */
#pragma once

#include <stddef.h>

#include "protocol/limits.h"

enum excess {
    EXCESS_CANVAS = 4096,
    EXCESS_EDGES,
    EXCESS_EDGE_PIXELS,
    EXCESS_GLYPH_PIXELS,
    EXCESS_TRIANGLES,
    EXCESS_OVERDRAW,
    EXCESS_LINES,
    EXCESS_PARTICLES,
    EXCESS_DEFORMATION,
};

#define EXCESS_DIGITS(number) #number
#define EXCESS_LIMIT(limit) "the limit of " EXCESS_DIGITS(limit)

/* The words of its refusal, or NULL for any other error. */
static inline const char *excess_text(int error)
{
    switch (-error) {
    case EXCESS_CANVAS:
        return "the picture is larger than " EXCESS_LIMIT(LIMIT_CANVAS_SIDE) " pixels on a side";
    case EXCESS_EDGES:
        return "the outline, with its curves, dashes and caps, has more than " EXCESS_LIMIT(
            LIMIT_SHAPE_EDGES) " edges";
    case EXCESS_EDGE_PIXELS:
        return "the outline is longer than " EXCESS_LIMIT(LIMIT_SHAPE_EDGE_PIXELS) " pixels";
    case EXCESS_GLYPH_PIXELS:
        return "its colour glyphs cover more than " EXCESS_LIMIT(LIMIT_TEXT_PICTURE_PIXELS) " pixels";
    case EXCESS_TRIANGLES:
        return "the scene's nodes and their shadows show more than " EXCESS_LIMIT(
            LIMIT_VIEW_TRIANGLES) " triangles";
    case EXCESS_OVERDRAW:
        return "the scene's meshes lie over one another for more than " EXCESS_LIMIT(
            LIMIT_VIEW_PIXELS) " pixels";
    case EXCESS_LINES:
        return "the scene's nodes show more than " EXCESS_LIMIT(LIMIT_VIEW_LINES) " lines and points";
    case EXCESS_PARTICLES:
        return "the scene's emitters have more than " EXCESS_LIMIT(LIMIT_PARTICLES) " particles alive";
    case EXCESS_DEFORMATION:
        return "the scene's skins and morph targets move more than " EXCESS_LIMIT(
            LIMIT_POSE_VERTICES) " vertices";
    default:
        return NULL;
    }
}
