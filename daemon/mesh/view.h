/* One picture of a 3D scene, flattened: a camera, lights and placed meshes, with every default resolved. */
#pragma once

#include <stdbool.h>

#include "mesh/mesh.h"
#include "pixel/image.h"
#include "pixel/isa.h"
#include "pixel/sheet.h"

enum shading { SHADING_UNLIT, SHADING_FLAT, SHADING_GOURAUD, SHADING_PHONG, SHADING_PBR };
enum alpha_mode { ALPHA_OPAQUE, ALPHA_MASK, ALPHA_BLEND };
enum wrap { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR };

/* With glTF's channels. Only PBR uses more than the first. */
enum map_kind { MAP_COLOR, MAP_METAL_ROUGH, MAP_NORMAL, MAP_OCCLUSION, MAP_EMISSIVE, MAP_COUNT };

/* Texture coordinates have their origin at the image's top left corner. */
struct map {
    struct image *image; /* or NULL */
    enum wrap wrap[2];
    bool nearest;
};

/* Whether a mesh's edges are drawn, and what becomes of its faces and of the edges behind them. */
enum wireframe {
    WIREFRAME_OFF,
    WIREFRAME_ALL,    /* every edge, and no faces */
    WIREFRAME_OVER,   /* visible edges over the shaded faces */
    WIREFRAME_HIDDEN, /* faces only hide what is behind them */
    WIREFRAME_DASHED, /* the same, but hidden edges are dashed */
};

/* Colours here are sRGB values from 0 to 1, not premultiplied. */
struct material {
    enum shading shading;
    float color[4];
    float specular, shininess;
    bool two_sided;
    float reflect, transmit; /* the shares of it that are mirror and glass, from 0 to 1 */
    float ior;               /* the glass's index of refraction; 0 counts as 1 */

    enum alpha_mode alpha;
    float alpha_cutoff;
    struct map maps[MAP_COUNT];
    float metallic, roughness, normal_scale, occlusion_strength, emissive[3];
    bool shadow_catcher; /* it shows only the shadows that fall on it, and casts none */

    enum wireframe wireframe;
    float edge_angle;    /* degrees between two faces from which their edge is drawn; 0 draws every edge */
    float edge_color[4]; /* of a wireframe; lines and points take `color` */
    float line_width;    /* in pixels: of edges, lines and points; 0 is 1, or a cloud's own spacing */
};

enum light_type { LIGHT_DIRECTIONAL, LIGHT_POINT, LIGHT_SPOT };

struct light {
    enum light_type type;
    double from[3];                 /* toward a directional light, of any length but 0; else the position */
    float color[3];                 /* multiplied by the intensity */
    double direction[3];            /* where a spot points, of any length but 0 */
    float inner_angle, outer_angle; /* degrees from its axis at which a spot begins to fade, and is dark */
    bool casts_shadows;
    double radius; /* of its ball; for a directional light, in degrees */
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

enum shadows { SHADOWS_OFF, SHADOWS_MAP, SHADOWS_VOLUME };
enum method { METHOD_RASTER, METHOD_RAYTRACE, METHOD_PHOTON };

/* How daemon/ray refines the picture. The rasterizer takes no notice. */
struct tracing_settings {
    enum method method;
    int passes, bounces;
    bool shadows;
};

struct view {
    int width, height;
    int samples;         /* 1 or 4 */
    uint32_t background; /* premultiplied, like a sheet's pixels */
    float ambient[3];
    float environment; /* the strength of the studio environment, which lights PBR materials */
    float exposure;    /* of PBR materials, before tone mapping; 1 is neutral */

    struct tracing_settings tracing;

    enum shadows shadows;
    int shadow_size;       /* texels on a side of one map with the memory that each light may use */
    int shadow_cascades;   /* for a directional light; 1 for one map, 0 for as many as pay */
    float shadow_softness; /* the filter's radius in texels; 1 is 3x3 */

    bool exhaustive; /* nothing is culled before it is drawn, which must not change a pixel */
    bool crowded;    /* hidden instances may be left out, so ties within a mesh go to the earlier cluster */

    struct camera camera;
    const struct light *lights;
    size_t light_count;
    const struct instance *instances; /* at equal depth the earlier one shows */
    size_t instance_count;
    const struct canopy *canopy; /* or NULL. With one, some instances are gaps: use view_walk. */
};

/* Whether the rasterizer draws a light's shadows. */
static inline bool view_shades(const struct view *view, const struct light *light)
{
    return light->casts_shadows && view->shadows &&
           (view->shadows == SHADOWS_VOLUME || light->type != LIGHT_POINT);
}

/* Gives the caller a new sheet. 0, -ENOMEM, an excess or the error of work_yield. */
int view_render(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                struct sheet **sheet);
