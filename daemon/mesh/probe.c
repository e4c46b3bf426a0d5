/* Works in ray space: view space, sheared so that the line of sight is its z axis. */
#include "mesh/probe.h"

#include "mesh/cloud_view.h"
#include "mesh/cull.h"
#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/sprites.h"
#include "mesh/stroke.h"

/* One thread's own. */
struct probe {
    const struct frame *frame;
    double x, y; /* in pixels */
    const struct instance *instance;
    struct placement placement, sheared;

    size_t steps;

    const struct instance *nearest;
    double depth;
    struct vector position, normal; /* in view space */
};

/* A place on a triangle. */
struct spot {
    const struct cluster *cluster;
    int triangle;
    double shares[3];
};

/* The point of view space that shows at a place in pixels. */
static struct vector unproject(const struct frame *frame, double x, double y, double z)
{
    double scale = (frame->perspective ? z : 1) / frame->focal;
    return (struct vector){(x - frame->view->width / 2.0) * scale, (y - frame->view->height / 2.0) * scale,
                           z};
}

static struct vector toward_eye(const struct frame *frame, struct vector position)
{
    return frame->perspective ? vector_scale(position, -1) : (struct vector){0, 0, -1};
}

static struct placement shear(const struct probe *probe, struct placement placement)
{
    struct vector ray = unproject(probe->frame, probe->x, probe->y, 1);
    for (int k = 0; k < 4; k++) {
        struct vector *column = k < 3 ? &placement.columns[k] : &placement.offset;
        double weight = probe->frame->perspective ? column->z : k == 3;
        column->x -= ray.x * weight;
        column->y -= ray.y * weight;
    }
    return placement;
}

static void place_instance(struct probe *probe, const struct instance *instance)
{
    probe->instance = instance;
    frame_place(probe->frame, instance, &probe->placement);
    probe->sheared = shear(probe, probe->placement);
}

static bool may_cross(const struct probe *probe, const struct placement *sheared, const struct bounds *bounds,
                      double margin)
{
    struct vector centre = placement_apply(sheared, vector_of_floats(bounds->centre)),
                  half = {margin, margin};
    for (int k = 0; k < 3; k++) {
        struct vector arm = vector_scale(sheared->columns[k], bounds->half[k] * 1.0001);
        half = vector_add(half, (struct vector){fabs(arm.x), fabs(arm.y), fabs(arm.z)});
    }
    return fabs(centre.x) <= half.x && fabs(centre.y) <= half.y && centre.z + half.z >= probe->frame->near;
}

static double interpolate(const struct spot *spot, int stream)
{
    const float *values = cluster_stream(spot->cluster, stream);
    double sum = 0;
    for (int k = 0; k < 3; k++)
        sum += spot->shares[k] * values[cluster_corners(spot->cluster, k)[spot->triangle]];
    return sum;
}

static int find_texel(double coordinate, enum wrap wrap, int size)
{
    if (wrap == WRAP_REPEAT)
        coordinate -= floor(coordinate);
    else if (wrap == WRAP_MIRROR)
        coordinate = fabs(coordinate - 2 * rint(coordinate / 2));
    return (int)fmin(fmax(coordinate * size, 0), size - 1);
}

static bool is_hole(const struct instance *instance, const struct spot *spot)
{
    const struct material *material = instance->material;
    const struct mesh *mesh = instance->mesh;
    enum pass pass = material_pass(material, false);
    if (pass != PASS_MASKED && pass != PASS_BLENDED)
        return false;
    double alpha = material->color[3] * (mesh->colored ? interpolate(spot, STREAM_COLOR + 3) : 1);
    const struct map *map = &material->maps[MAP_COLOR];
    if (map->image && mesh->stream_count > STREAM_COLOR + (mesh->colored ? 4 : 0)) {
        int x = find_texel(interpolate(spot, mesh->stream_count - 2), map->wrap[0], map->image->width);
        int y = find_texel(interpolate(spot, mesh->stream_count - 1), map->wrap[1], map->image->height);
        alpha *= (map->image->pixels[(size_t)y * map->image->width + x] >> 24) / 255.0;
    }
    return alpha < (pass == PASS_MASKED ? material->alpha_cutoff : LEAST_PICKED_ALPHA);
}

/* The normal that the front is lit with, before any normal map. */
static struct vector find_normal(const struct probe *probe, const struct spot *spot,
                                 const struct vector corners[3])
{
    struct vector own = {interpolate(spot, STREAM_NORMAL), interpolate(spot, STREAM_NORMAL + 1),
                         interpolate(spot, STREAM_NORMAL + 2)};
    if (probe->instance->material->shading == SHADING_FLAT || vector_span(own) == 0)
        own = vector_face_normal(corners);
    const struct vector *rows = probe->placement.normal_rows;
    return vector_add(vector_add(vector_scale(rows[0], own.x), vector_scale(rows[1], own.y)),
                      vector_scale(rows[2], own.z));
}

static void try_triangle(struct probe *probe, const struct cluster *cluster, int triangle)
{
    struct vector corners[3], at[3];
    cluster_triangle(cluster, triangle, corners);
    for (int k = 0; k < 3; k++)
        at[k] = placement_apply(&probe->sheared, corners[k]);
    struct spot spot = {.cluster = cluster, .triangle = triangle};
    double area = 0, z = 0;
    for (int k = 0; k < 3; k++) {
        spot.shares[k] = vector_cross(at[(k + 1) % 3], at[(k + 2) % 3]).z;
        area += spot.shares[k];
    }
    for (int k = 0; k < 3; k++) {
        spot.shares[k] /= area;
        /* The slack keeps rounding from opening a crack between two triangles. */
        if (!(spot.shares[k] >= -1e-9))
            return;
        z += spot.shares[k] * at[k].z;
    }
    const struct material *material = probe->instance->material;
    bool back = (area > 0) != probe->placement.mirrored;
    double depth = frame_depth(probe->frame, z);
    /* Depths that single precision cannot tell apart are equal, and then the earlier instance shows. */
    if ((back && !material_has_backs(material)) ||
        !(z >= probe->frame->near && depth - probe->depth > 1e-8 * fabs(depth)) ||
        is_hole(probe->instance, &spot))
        return;
    probe->nearest = probe->instance;
    probe->depth = depth;
    probe->position = unproject(probe->frame, probe->x, probe->y, z);
    probe->normal = vector_scale(find_normal(probe, &spot, corners), back ? -1 : 1);
}

static int try_faces(struct probe *probe, struct work *work)
{
    const struct mesh *mesh = probe->instance->mesh;
    const struct material *material = probe->instance->material;
    if (material_pass(material, false) == PASS_NONE || material->shadow_catcher ||
        !may_cross(probe, &probe->sheared, &mesh->bounds, 0))
        return 0;
    int error = 0;
    for (size_t i = 0; i < mesh->cluster_count && !error; i++) {
        const struct cluster *cluster = &mesh->clusters[i];
        bool crosses = may_cross(probe, &probe->sheared, &cluster->bounds, 0);
        for (int triangle = 0; crosses && triangle < cluster->triangle_count; triangle++)
            try_triangle(probe, cluster, triangle);
        error = crosses ? work_yield(work) : slice_yield(work, probe->steps++);
    }
    return error;
}

/* A stroke is hit within half a pixel of its side, so that every pixel it tints will do. */
static int try_stroke(void *data, const struct stroke *stroke)
{
    struct probe *probe = data;
    const struct frame *frame = probe->frame;
    const struct tip *tips = stroke->tips;
    struct vector along = {tips[1].x - tips[0].x, tips[1].y - tips[0].y, 0};
    struct vector to = {probe->x - tips[0].x, probe->y - tips[0].y, 0};
    double square = vector_dot(along, along);
    double share =
        square > 0 ? fmin(fmax(vector_dot(to, along) / square, 0), 1) : tips[1].depth > tips[0].depth;
    double reach = stroke_width(frame, probe->instance) / 2 + 0.5;
    if (vector_length(vector_sub(to, vector_scale(along, share))) >= reach ||
        !((tips[0].color | tips[1].color) >> 24))
        return 0;
    double depth = tips[0].depth * (1 - share) + tips[1].depth * share;
    double biased = depth + stroke_bias(frame, probe->instance, (float)depth);
    /* On a mesh's own face, that face has the better answer. */
    if (biased <= probe->depth || (probe->nearest == probe->instance && stroke_is_edge(probe->instance) &&
                                   probe->instance->material->wireframe != WIREFRAME_ALL))
        return 0;
    probe->nearest = probe->instance;
    probe->depth = biased;
    probe->position = unproject(frame, tips[0].x + along.x * share, tips[0].y + along.y * share,
                                frame->perspective ? 1 / depth : -depth);
    probe->normal = toward_eye(frame, probe->position);
    return 0;
}

static int try_cloud(struct probe *probe, struct work *work)
{
    struct cloud_hit hit = {probe->depth};
    int error = cloud_probe(probe->frame, probe->instance, probe->x, probe->y, &hit, work);
    if (hit.depth == probe->depth)
        return error;
    struct vector eye = toward_eye(probe->frame, hit.position);
    double facing = vector_dot(hit.normal, eye);
    probe->nearest = probe->instance;
    probe->depth = hit.depth;
    probe->position = hit.position;
    probe->normal = facing == 0 ? eye : vector_scale(hit.normal, facing > 0 ? 1 : -1);
    return error;
}

static int try_strokes(struct probe *probe, struct work *work)
{
    const struct mesh *mesh = probe->instance->mesh;
    if (mesh_cloud(mesh))
        return try_cloud(probe, work);
    if (!frame_sees(probe->frame, probe->instance, stroke_width(probe->frame, probe->instance)))
        return work_yield(work);
    int error = wires_prepare(mesh, work);
    if (!error)
        error = stroke_trace(probe->frame, probe->instance, 0, mesh->wires->count, try_stroke, probe, work);
    return error ? error : work_yield(work);
}

static int try_sprites(struct probe *probe, struct budget *budget, struct work *work)
{
    const struct frame *frame = probe->frame;
    /* The far plane doesn't clip particles. */
    const double before = probe->nearest ? probe->depth : -INFINITY;
    double depth = before;
    int error = sprites_probe(frame, probe->instance, probe->x, probe->y, budget, work, &depth);
    if (depth > before) {
        probe->nearest = probe->instance;
        probe->depth = fmax(depth, probe->depth);
        probe->position = unproject(frame, probe->x, probe->y, frame->perspective ? 1 / depth : -depth);
        probe->normal = toward_eye(frame, probe->position);
    }
    return error;
}

static bool is_on_the_way(void *data, const struct bough *bough)
{
    const struct probe *probe = data;
    const struct frame *frame = probe->frame;
    struct placement box;
    frame_place_box(frame, bough->low, bough->high, &box);
    double farthest = box.offset.z + fabs(box.columns[0].z) + fabs(box.columns[1].z) + fabs(box.columns[2].z);
    double pixels = bough->traits & TRAIT_STROKED ? bough->line_width + CLOUD_MOST_RADIUS : 0;
    box = shear(probe, box);
    return may_cross(probe, &box, &unit_bounds, pixels * (frame->perspective ? farthest : 1) / frame->focal);
}

static bool always(void *data, size_t instance)
{
    return true;
}

int probe_view(const struct view *view, double x, double y, struct budget *budget, struct work *work,
               struct probe_hit *hit)
{
    *hit = (struct probe_hit){0};
    if (!(x >= 0 && x < view->width && y >= 0 && y < view->height))
        return 0;
    struct frame frame;
    int error = frame_init(&frame, view, budget);
    if (error)
        return error;
    struct probe probe = {.frame = &frame, .x = x, .y = y, .depth = frame_depth(&frame, frame.far)};
    struct selection met = {0};
    error = selection_sift(&met, view, &(struct sieve){is_on_the_way, always, &probe}, budget, work);
    for (size_t i = 0; i < met.view.instance_count && !error; i++) {
        place_instance(&probe, &view->instances[met.numbers[i]]);
        error = emission_of(probe.instance) ? try_sprites(&probe, budget, work) : try_faces(&probe, work);
        if (!error)
            error = stroke_wanted(probe.instance) ? try_strokes(&probe, work) : slice_yield(work, i);
    }
    struct vector at = vector_add(frame.eye, frame_to_world(&frame, probe.position));
    struct vector normal = vector_unit(frame_to_world(&frame, probe.normal));
    *hit = (struct probe_hit){probe.nearest, {at.x, at.y, at.z}, {normal.x, normal.y, normal.z}};
    selection_finish(&met);
    frame_finish(&frame);
    return error;
}
