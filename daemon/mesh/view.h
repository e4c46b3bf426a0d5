/* One picture of a 3D scene, flattened: a camera, lights and placed meshes, with every default resolved. */
#pragma once

#include <stdbool.h>

#include "mesh/mesh.h"
#include "pixel/isa.h"
#include "pixel/sheet.h"

enum shading { SHADING_UNLIT, SHADING_FLAT, SHADING_GOURAUD, SHADING_PHONG };

/* Colours here are sRGB values from 0 to 1, not premultiplied. */
struct material {
    enum shading shading;
    float color[4];
    float specular, shininess;
    bool two_sided;
};

enum light_type { LIGHT_DIRECTIONAL, LIGHT_POINT };

struct light {
    enum light_type type;
    double from[3]; /* toward a directional light, of any length but 0; else the position */
    float color[3]; /* multiplied by the intensity */
};

/* eye differs from target, up is not along the view, and 0 < near < far. */
struct camera {
    double eye[3], target[3], up[3];
    double fov;   /* vertical, in degrees */
    double ortho; /* the height of an orthographic view, or 0 for perspective */
    double near, far;
};

struct instance {
    const struct mesh *mesh;
    const struct material *material;
    double transform[3][4]; /* mesh to world, by rows; it may mirror or be singular */
};

struct view {
    int width, height;
    int samples;         /* 1 or 4 */
    uint32_t background; /* premultiplied, like a sheet's pixels */
    float ambient[3];
    struct camera camera;
    const struct light *lights;
    size_t light_count;
    const struct instance *instances; /* at equal depth the earlier one shows */
    size_t instance_count;
};

/* Gives the caller a new sheet. 0, -ENOMEM or the error of work_yield. */
int view_render(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                struct sheet **sheet);
