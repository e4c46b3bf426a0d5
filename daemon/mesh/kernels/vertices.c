/* Transforms and lights a cluster's vertices, a vector at a time. */
#include "mesh/kernels/lighting.h"

static struct style choose_style(const struct frame *frame, const struct instance *instance)
{
    const struct material *material = instance->material;
    const struct mesh *mesh = instance->mesh;
    struct style style = {.material = material, .shading = material->shading, .colored = mesh->colored};
    if (frame->depth_only)
        style.shading = SHADING_UNLIT;
    else if (material->shadow_catcher)
        style.shading = SHADING_PHONG;
    if (mesh->stream_count > STREAM_COLOR + (mesh->colored ? 4 : 0))
        for (int kind = 0; kind < (style.shading == SHADING_PBR ? MAP_COUNT : MAP_COLOR + 1); kind++)
            style.mapped |= material->maps[kind].image != NULL;
    const bool interpolated = style.shading == SHADING_FLAT || style.shading == SHADING_GOURAUD;
    style.dimmed = interpolated && frame->shadowed;
    style.needed = style.mapped || style.dimmed || style.shading == SHADING_PBR ||
                   material->alpha != ALPHA_OPAQUE || material->shadow_catcher;
    style.glossy = style.needed && interpolated && material->specular > 0;
    return style;
}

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
    subject->style = choose_style(canvas->frame, instance);
    bool lit = subject->style.shading == SHADING_PHONG;
    subject->finish = (struct finish){.color = {material->color[0], material->color[1], material->color[2]},
                                      .specular = material->specular,
                                      .shininess = material->shininess,
                                      .lit = -lit,
                                      .tinted = -(lit && instance->mesh->colored)};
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
    vf32_store_quads(to, value.x, value.y, value.z, value.z);
}

/* Under a style the material's colour is applied to each pixel. */
SIMD_INLINE struct triple surface_color(const struct canvas *canvas, int first)
{
    const struct instance *instance = canvas->subject.instance;
    struct triple color =
        triple_splat(canvas->subject.style.needed ? (const float[]){1, 1, 1} : instance->material->color);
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

/* From a position and a normal in the mesh's space. */
SIMD_INLINE void place_surface(struct surface *surface, const struct canvas *canvas, struct triple position,
                               struct triple normal)
{
    surface->position = position_in_view(&canvas->subject, position);
    surface->normal = normal_in_view(&canvas->subject, normal);
    surface->eye = lighting_toward_eye(canvas->frame->perspective, surface->position);
    surface->specular = vf32_splat(canvas->subject.finish.specular);
    surface->shininess = vf32_splat(canvas->subject.finish.shininess);
}

/* Of a length near 1, found without squares, which a mesh's units could take out of range. */
SIMD_INLINE struct triple rescale(struct triple v)
{
    return triple_scale(v, 1 / (vf32_abs(v.x) + vf32_abs(v.y) + vf32_abs(v.z) + 1e-37F));
}

SIMD_INLINE void place_faces(struct surface *surface, const struct canvas *canvas, const quad *positions,
                             int first)
{
    struct triple corners[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf32 fields[4];
        vf32_gather_quads(fields, positions, cluster_corners(canvas->patch.cluster, k) + first);
        corners[k] = (struct triple){fields[0], fields[1], fields[2]};
    }
    struct triple to1 = triple_sub(corners[1], corners[0]), to2 = triple_sub(corners[2], corners[0]);
    place_surface(surface, canvas, triple_madd(triple_add(to1, to2), vf32_splat(1.0F / 3), corners[0]),
                  triple_cross(rescale(to1), rescale(to2)));
}

SIMD_INLINE struct triple facing(struct triple normal, bool back)
{
    return triple_scale(normal, vf32_splat(back ? -1 : 1));
}

/* Lights each face once, at its centre. */
static void light_faces(struct canvas *canvas, bool back)
{
    struct patch *patch = &canvas->patch;
    quad positions[CLUSTER_VERTICES];
    for (int i = 0; i < patch->cluster->vertex_count; i += SIMD_LANES)
        store_attribute(&positions[i], load_stream(patch->cluster, STREAM_POSITION, i));

    struct surface surfaces[CLUSTER_TRIANGLES / SIMD_LANES];
    int count = cluster_pad(patch->cluster->triangle_count) / SIMD_LANES;
    for (int i = 0; i < count; i++) {
        place_faces(&surfaces[i], canvas, positions, i * SIMD_LANES);
        surfaces[i].normal = facing(surfaces[i].normal, back);
    }
    lighting_run(canvas, surfaces, count, false);
    for (int i = 0; i < count; i++) {
        if (canvas->subject.style.dimmed)
            store_attribute(&patch->normal[back * CLUSTER_TRIANGLES + i * SIMD_LANES], surfaces[i].normal);
        store_attribute(&patch->face_diffuse[back * CLUSTER_TRIANGLES + i * SIMD_LANES], surfaces[i].diffuse);
        store_attribute(&patch->face_gloss[back * CLUSTER_TRIANGLES + i * SIMD_LANES], surfaces[i].gloss);
    }
}

static void light_vertices(struct canvas *canvas, bool back)
{
    struct patch *patch = &canvas->patch;
    for (int first = 0; first < patch->cluster->vertex_count; first += RUN_LENGTH * SIMD_LANES) {
        struct surface surfaces[RUN_LENGTH];
        int count = min_int((patch->cluster->vertex_count - first) / SIMD_LANES, RUN_LENGTH);
        for (int i = 0, at = first; i < count; i++, at += SIMD_LANES)
            place_surface(&surfaces[i], canvas, load_stream(patch->cluster, STREAM_POSITION, at),
                          facing(load_stream(patch->cluster, STREAM_NORMAL, at), back));
        lighting_run(canvas, surfaces, count, false);
        for (int i = 0, at = first; i < count; i++, at += SIMD_LANES) {
            const int place = back * CLUSTER_VERTICES + at;
            const struct triple color = surface_color(canvas, at);
            if (!canvas->subject.style.needed) {
                store_attribute(&patch->main[place], lighting_apply(&surfaces[i], color));
                continue;
            }
            store_attribute(&patch->main[place], triple_mul(color, surfaces[i].diffuse));
            store_attribute(&patch->gloss[place], surfaces[i].gloss);
            store_attribute(&patch->normal[place], surfaces[i].normal);
        }
    }
}

static void store_normals(struct canvas *canvas, bool back)
{
    struct patch *patch = &canvas->patch;
    for (int i = 0; i < patch->cluster->vertex_count; i += SIMD_LANES) {
        struct triple normal = facing(load_stream(patch->cluster, STREAM_NORMAL, i), back);
        store_attribute(&patch->main[back * CLUSTER_VERTICES + i], normal_in_view(&canvas->subject, normal));
    }
}

/* What is the same for both sides. */
static void store_extras(struct canvas *canvas)
{
    struct patch *patch = &canvas->patch;
    const struct cluster *cluster = patch->cluster;
    for (int i = 0; canvas->subject.style.colored && i < cluster->vertex_count; i += SIMD_LANES) {
        struct triple color = load_stream(cluster, STREAM_COLOR, i);
        vf32_store_quads(&patch->tint[i], color.x, color.y, color.z,
                         vf32_load(cluster_stream(cluster, STREAM_COLOR + 3) + i));
    }
    const int stream = canvas->subject.instance->mesh->stream_count - 2;
    for (int i = 0; canvas->subject.style.mapped && i < cluster->vertex_count; i += SIMD_LANES)
        store_attribute(&patch->uv[i], (struct triple){vf32_load(cluster_stream(cluster, stream) + i),
                                                       vf32_load(cluster_stream(cluster, stream + 1) + i)});
}

void vertices_shade(struct canvas *canvas, bool back)
{
    struct patch *patch = &canvas->patch;
    if (!patch->has_side[!back] && (canvas->subject.finish.tinted || canvas->subject.style.needed))
        store_extras(canvas);
    switch (canvas->subject.style.shading) {
    case SHADING_UNLIT:
        store_colors(canvas, &patch->main[back * CLUSTER_VERTICES]);
        break;
    case SHADING_FLAT:
        store_colors(canvas, &patch->main[back * CLUSTER_VERTICES]);
        light_faces(canvas, back);
        break;
    case SHADING_GOURAUD:
        light_vertices(canvas, back);
        break;
    case SHADING_PHONG:
    case SHADING_PBR:
        store_normals(canvas, back);
        break;
    }
    patch->has_side[back] = true;
}
