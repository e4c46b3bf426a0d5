/* Transforms and lights a cluster's vertices, a vector at a time. */
#include "mesh/kernels/lighting.h"

void vertices_place(struct canvas *canvas, const struct instance *instance)
{
    struct subject *subject = &canvas->subject;
    const struct material *material = instance->material;
    subject->instance = instance;
    frame_place(canvas->frame, instance, &subject->placement);
    for (int k = 0; k < 4; k++) {
        float column[3];
        vector_to_floats(k < 3 ? subject->placement.columns[k] : subject->placement.offset, column);
        for (int row = 0; row < 3; row++)
            subject->to_view[row][k] = column[row];
    }
    for (int k = 0; k < 3; k++)
        vector_to_floats(subject->placement.normal_rows[k], subject->normal_to_view[k]);
    subject->finish =
        (quad){material->specular, material->shininess, material->shading == SHADING_PHONG ? -1 : 0};
}

SIMD_INLINE struct triple load_stream(const struct cluster *cluster, int stream, int first)
{
    return (struct triple){vf32_load(cluster_stream(cluster, stream) + first),
                           vf32_load(cluster_stream(cluster, stream + 1) + first),
                           vf32_load(cluster_stream(cluster, stream + 2) + first)};
}

/* Not fused, so that every instruction set snaps a vertex to the same place. */
SIMD_INLINE struct triple position_in_view(const struct subject *subject, struct triple p)
{
    const float(*m)[4] = subject->to_view;
    return (struct triple){(p.x * m[0][0] + p.y * m[0][1]) + (p.z * m[0][2] + m[0][3]),
                           (p.x * m[1][0] + p.y * m[1][1]) + (p.z * m[1][2] + m[1][3]),
                           (p.x * m[2][0] + p.y * m[2][1]) + (p.z * m[2][2] + m[2][3])};
}

SIMD_INLINE struct triple normal_in_view(const struct subject *subject, struct triple n)
{
    const float(*columns)[3] = subject->normal_to_view;
    struct triple sum = triple_scale(triple_splat(columns[0]), n.x);
    sum = triple_madd(triple_splat(columns[1]), n.y, sum);
    return triple_unit(triple_madd(triple_splat(columns[2]), n.z, sum));
}

void vertices_project(struct canvas *canvas, const struct cluster *cluster)
{
    const struct frame *frame = canvas->frame;
    struct patch *patch = &canvas->patch;
    patch->cluster = cluster;
    patch->has_side[0] = patch->has_side[1] = false;

    const float focal = (float)(frame->focal * SUBPIXELS), near = (float)frame->near;
    const float guard = GUARD_BAND * SUBPIXELS;
    const int32_t centre_x = canvas->centre_x, centre_y = canvas->centre_y;
    const float left = (float)(-2 * SUBPIXELS - centre_x), top = (float)(-2 * SUBPIXELS - centre_y);
    const float size = (float)((frame->bin_size + 3) * SUBPIXELS);
    const bool perspective = frame->perspective;
    for (int i = 0; i < cluster->vertex_count; i += SIMD_LANES) {
        struct triple at = position_in_view(&canvas->subject, load_stream(cluster, STREAM_POSITION, i));
        vf32 w = perspective ? at.z : vf32_splat(1), inverse_w = 1 / w;
        vf32 clip_x = at.x * focal, clip_y = at.y * focal;
        vf32 x = clip_x * inverse_w, y = clip_y * inverse_w;
        /* Written so that NaN is not usable. */
        vi32 usable = (at.z >= near) & (at.z < 1e30F) & (vf32_abs(x) <= guard) & (vf32_abs(y) <= guard);
        vi32 outside = (~usable & INT32_MIN) | ((at.z < near) & 1) | ((clip_x < left * w) & 2) |
                       ((clip_x > (left + size) * w) & 4) | ((clip_y < top * w) & 8) |
                       ((clip_y > (top + size) * w) & 16);
        vi32 snapped_x = vf32_round((vf32)((vi32)x & usable)) + centre_x;
        vi32 snapped_y = vf32_round((vf32)((vi32)y & usable)) + centre_y;
        vf32_store_quads(&patch->screen[i], (vf32)snapped_x, (vf32)snapped_y, perspective ? inverse_w : -at.z,
                         (vf32)outside);
    }
}

SIMD_INLINE void store_attribute(quad *to, struct triple value)
{
    vf32_store_quads(to, value.x, value.y, value.z, vf32_splat(1));
}

SIMD_INLINE struct triple surface_color(const struct canvas *canvas, int first)
{
    const struct instance *instance = canvas->subject.instance;
    struct triple color = triple_splat(instance->material->color);
    if (!instance->mesh->colored)
        return color;
    struct triple own = load_stream(canvas->patch.cluster, STREAM_COLOR, first);
    return (struct triple){color.x * own.x, color.y * own.y, color.z * own.z};
}

static void store_colors(const struct canvas *canvas, quad *to)
{
    for (int i = 0; i < canvas->patch.cluster->vertex_count; i += SIMD_LANES)
        store_attribute(&to[i], surface_color(canvas, i));
}

/* Lights each face once, at its centre, on the side that is seen. */
static void light_faces(struct canvas *canvas)
{
    const struct subject *subject = &canvas->subject;
    struct patch *patch = &canvas->patch;
    for (int first = 0; first < patch->cluster->triangle_count; first += SIMD_LANES) {
        float centres[3][SIMD_LANES], normals[3][SIMD_LANES];
        for (int lane = 0; lane < SIMD_LANES; lane++) {
            struct vector corners[3];
            cluster_triangle(patch->cluster, first + lane, corners);
            float centre[3], normal[3];
            vector_to_floats(
                vector_scale(vector_add(vector_add(corners[0], corners[1]), corners[2]), 1.0 / 3), centre);
            vector_to_floats(vector_face_normal(corners), normal);
            for (int k = 0; k < 3; k++) {
                centres[k][lane] = centre[k];
                normals[k][lane] = normal[k];
            }
        }
        struct triple at = {vf32_load(centres[0]), vf32_load(centres[1]), vf32_load(centres[2])};
        struct triple normal = {vf32_load(normals[0]), vf32_load(normals[1]), vf32_load(normals[2])};
        at = position_in_view(subject, at);
        normal = normal_in_view(subject, normal);
        struct triple eye = lighting_toward_eye(canvas->frame, at);
        if (subject->instance->material->two_sided)
            normal =
                triple_scale(normal, vf32_select(triple_dot(normal, eye) < 0, vf32_splat(-1), vf32_splat(1)));
        struct lighting light = lighting_at(canvas->frame, at, normal, eye, vf32_splat(subject->finish[0]),
                                            vf32_splat(subject->finish[1]));
        store_attribute(&patch->face_diffuse[first], light.diffuse);
        vf32_store_quads(&patch->face_specular[first], light.specular.x, light.specular.y, light.specular.z,
                         (vf32){0});
        canvas_spend(canvas, canvas->frame->view->light_count);
    }
}

SIMD_INLINE struct triple side_normal(const struct canvas *canvas, int first, bool back)
{
    struct triple normal =
        normal_in_view(&canvas->subject, load_stream(canvas->patch.cluster, STREAM_NORMAL, first));
    return back ? (struct triple){-normal.x, -normal.y, -normal.z} : normal;
}

static void light_vertices(struct canvas *canvas, bool back)
{
    const struct subject *subject = &canvas->subject;
    const struct frame *frame = canvas->frame;
    struct patch *patch = &canvas->patch;
    for (int i = 0; i < patch->cluster->vertex_count; i += SIMD_LANES) {
        struct triple at = position_in_view(subject, load_stream(patch->cluster, STREAM_POSITION, i));
        struct lighting light =
            lighting_at(frame, at, side_normal(canvas, i, back), lighting_toward_eye(frame, at),
                        vf32_splat(subject->finish[0]), vf32_splat(subject->finish[1]));
        store_attribute(&patch->main[back][i], lighting_apply(light, surface_color(canvas, i)));
    }
    canvas_spend(canvas, frame->view->light_count * patch->cluster->vertex_count / SIMD_LANES);
}

void vertices_shade(struct canvas *canvas, bool back)
{
    struct patch *patch = &canvas->patch;
    switch (canvas->subject.instance->material->shading) {
    case SHADING_UNLIT:
        store_colors(canvas, patch->main[back]);
        break;
    case SHADING_FLAT:
        store_colors(canvas, patch->main[back]);
        if (!patch->has_side[!back])
            light_faces(canvas);
        break;
    case SHADING_GOURAUD:
        light_vertices(canvas, back);
        break;
    case SHADING_PHONG:
        if (!patch->has_side[!back])
            store_colors(canvas, patch->tint);
        for (int i = 0; i < patch->cluster->vertex_count; i += SIMD_LANES)
            store_attribute(&patch->main[back][i], side_normal(canvas, i, back));
        break;
    }
    patch->has_side[back] = true;
}
