/*
 * The surface where a ray has hit, and what light does there. Colours are vectors of red, green and blue.
 *
 * A site is `linear` if its material is PBR. Its colours and light are then in linear light, and otherwise
 * they are sRGB values, on which the other shadings do all their arithmetic.
 */
#pragma once

#include "ray/dice.h"
#include "ray/world.h"

/* How wide a pixel is along a path, which chooses the level of a texture. Zero takes the finest. */
struct beam {
    double width, spread; /* at the ray's origin, and its growth over a unit of distance */
};

struct site {
    struct hit hit;
    const struct material *material;
    bool linear;
    struct vector position, arrival; /* the latter is the ray's direction */
    struct vector face, normal; /* true and for shading; unit vectors on the side that the ray came from */
    double gap;                 /* from the surface, at which a new ray is clear of its rounding errors */
    struct beam beam;           /* for rays that start here */
    struct vector color;
    double alpha; /* the share of the ray that meets anything here: 0 or 1 unless the material is blended */
    double metallic, roughness, occlusion;
    struct vector emissive;

    /* The rest is for the functions below. */
    const struct placement *placement;
    double weights[3]; /* of the triangle's corners */
    struct vector corners[3];
    struct vector normals[3]; /* at the corners, on the ray's side */
    bool sighted;             /* the ray lies on a straight line from the camera */
    bool flattened;           /* its transform leaves the mesh no thickness */
    struct vector paint;      /* the colour without the vertex colours */
    struct vector gloss;      /* the share of its surroundings that a PBR surface mirrors */
    double glass, plain;      /* the shares of it that are glass, and that are shaded as usual */
};

/* For a ray of world_eye_ray. */
struct beam site_eye_beam(const struct world *world, const struct ray *ray);

/* The frame's maps must have their mips, on loan from the shelf. */
void site_at(const struct world *world, const struct ray *ray, const struct hit *hit, struct beam beam,
             struct site *site);

/* A ray of that kind from just off the surface, on the side that the unit direction points to. */
struct ray site_leave(const struct site *site, struct vector direction, enum ray_kind kind);

/*
 * The shadow ray toward a lamp in that unit direction. It starts on the side that is shaded, and clears the
 * facets that stand for a smooth surface, which would else give its terminator steps.
 */
struct ray site_shadow_ray(const struct site *site, struct vector direction);

/*
 * What the site sends back along the ray, apart from its branches and before its alpha: the rasterizer's
 * formula, not clamped or tone mapped. `reach` is the share of each of the frame's lamps that arrives, which
 * spot cones are not part of, or NULL for all. `indirect` is more light, in the units of ambient light.
 */
struct vector site_shade(const struct world *world, const struct site *site, const struct vector *reach,
                         struct vector indirect);

/* The share of arriving light that it scatters evenly. Zero for pure mirrors, glass, metal and unlit. */
struct vector site_albedo(const struct site *site);

/* The ambient light and the studio: site_shade gives the albedo times their sum with `indirect`. */
struct vector site_surroundings(const struct world *world, const struct site *site);

/* A direction in which it mirrors or refracts, with the share of the light that goes that way. */
struct branch {
    struct vector direction, weight;
    bool refracted;
    bool studio; /* a PBR gloss: site_shade has counted the studio that way, which a hit replaces */
};

/* Gives how many there are. Rough PBR surfaces roll for their directions. */
int site_branches(const struct site *site, struct dice *dice, struct branch branches[2]);

/* The share of a shadow ray that goes straight through, by alpha and, if `glass`, by transmission. */
struct vector site_clearness(const struct site *site, bool glass);

/* The studio's linear light along a branch: as site_shade has counted it if `studio`, or else sharp. */
struct vector site_studio(const struct world *world, const struct site *site, const struct branch *branch);

/* Between linear light, with exposure and tone mapping, and the sRGB values of the picture. */
struct vector tone_to_picture(const struct view *view, struct vector light);
struct vector tone_from_picture(const struct view *view, struct vector color);

/* The share of light that gets along a ray, by the clearness of all that it meets. */
struct vector site_transmittance(struct caster *caster, struct ray ray, bool glass);
