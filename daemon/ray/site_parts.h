/* What the sources of site.h share, with each other and with the tracers. */
#pragma once

#include "ray/site.h"

/* Sets what the material and its maps decide. The site's place, normals and beam are given. */
void site_find_look(struct site *site);

/* For the member `gloss`, from the final normal. */
struct vector site_find_gloss(const struct site *site);

static inline struct vector grey(double value)
{
    return (struct vector){value, value, value};
}

static inline double brightest(struct vector color)
{
    return max_double(max_double(color.x, color.y), color.z);
}

/* As a share of light, which cannot grow. */
static inline struct vector at_most_white(struct vector color)
{
    return (struct vector){min_double(color.x, 1), min_double(color.y, 1), min_double(color.z, 1)};
}

static inline struct vector mirrored_by(struct vector direction, struct vector normal)
{
    return vector_step(direction, normal, -2 * vector_dot(direction, normal));
}

/* Two unit vectors across a third, and across each other. */
static inline void find_across(struct vector axis, struct vector across[2])
{
    const double sign = copysign(1, axis.z), a = -1 / (sign + axis.z), b = axis.x * axis.y * a;
    across[0] = (struct vector){1 + sign * axis.x * axis.x * a, sign * b, -sign * axis.x};
    across[1] = (struct vector){b, sign + axis.y * axis.y * a, -axis.y};
}

static inline struct vector site_blend(const struct site *site, const struct vector at_corners[3])
{
    const struct vector sum = vector_scale(at_corners[0], site->weights[0]);
    return vector_step(vector_step(sum, at_corners[1], site->weights[1]), at_corners[2], site->weights[2]);
}

static inline float site_corner_value(const struct site *site, int stream, int corner)
{
    const struct cluster *cluster = site->hit.cluster;
    return cluster_stream(cluster, stream)[cluster_corners(cluster, corner)[site->hit.triangle]];
}

/* From three streams in a row. */
static inline struct vector site_corner_vector(const struct site *site, int stream, int corner)
{
    return (struct vector){site_corner_value(site, stream, corner),
                           site_corner_value(site, stream + 1, corner),
                           site_corner_value(site, stream + 2, corner)};
}

/* The share of a site that is neither mirror, glass nor metal, and so scatters light evenly. */
static inline double site_body(const struct site *site)
{
    return (1.0 - site->material->reflect) * (1.0 - site->material->transmit) * (1 - site->metallic);
}

static inline bool lamp_casts(const struct view *view, size_t lamp)
{
    return view->tracing.shadows && view->lights[lamp].casts_shadows;
}

static inline double lamp_cone(const struct lamp *lamp, struct vector toward)
{
    if (!lamp->spot)
        return 1;
    double ramp =
        min_double(max_double(vector_dot(vector_of_floats(lamp->axis), toward) + lamp->cone_offset, 0), 1);
    return ramp * ramp;
}
