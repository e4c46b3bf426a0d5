/* The document, its nodes, skins and animations. */
#include "clients/loader/gltf.h"

#include <endian.h>
#include <string.h>

#include "clients/loader/fail.h"

enum { GLB_HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8 };

/* Steps over a chunk of a GLB file, and gives its contents. */
static struct rasterd_bytes take_chunk(const struct gltf *gltf, size_t *offset)
{
    const struct contents *contents = &gltf->model->file.contents;
    uint32_t size = 0;
    if (*offset + CHUNK_HEADER_SIZE > contents->size)
        return (struct rasterd_bytes){0};
    memcpy(&size, contents->data + *offset, sizeof(size));
    size = le32toh(size);
    size_t start = *offset + CHUNK_HEADER_SIZE;
    if (size > contents->size - start)
        gltf_fail(gltf, "a chunk reaches past its end");
    *offset = start + size;
    return RASTERD_BYTES(contents->data + start, size);
}

static void parse(struct gltf *gltf)
{
    const struct model_file *file = &gltf->model->file;
    struct rasterd_bytes text = RASTERD_BYTES(file->contents.data, file->contents.size);
    if (file->format == MODEL_GLB) {
        size_t offset = GLB_HEADER_SIZE;
        text = take_chunk(gltf, &offset);
        gltf->binary = take_chunk(gltf, &offset);
    }
    json_error_t error;
    gltf->document = json_loadb((const char *)text.values, text.count,
                                JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!gltf->document)
        fail(file->label, "the file is damaged or cut short: line %d of its JSON: %s", error.line,
             error.text);
    if (!member(gltf->document, "asset"))
        gltf_fail(gltf, "its JSON is not that of glTF");
}

static bool starts_with(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0;
}

static bool needs_assimp(const struct gltf *gltf)
{
    static const char *const harmless[] = {"KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_",
                                           "KHR_mesh_quantization"};
    const json_t *required = member(gltf->document, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (starts_with(name, "KHR_draco_mesh_compression"))
            return true;
        bool known = false;
        for (size_t j = 0; j < sizeof(harmless) / sizeof(*harmless); j++)
            known = known || starts_with(name, harmless[j]);
        if (name && !known)
            fail(gltf->model->file.label, "the file needs the extension %s; export it without", name);
    }
    return json_is_object(member(gltf->document, "meshes"));
}

static struct model_node *find_node(const struct gltf *gltf, const json_t *reference)
{
    return &gltf->nodes[gltf_index(gltf, "nodes", reference)];
}

static const struct model_skin *read_skin(struct gltf *gltf, const json_t *reference)
{
    struct model_skin *skin = &gltf->skins[gltf_index(gltf, "skins", reference)];
    if (skin->joints)
        return skin;
    const json_t *source = gltf_item(gltf, "skins", reference), *joints = member(source, "joints");
    skin->joint_count = json_array_size(joints);
    skin->joints = (struct model_node **)model_allocate(gltf->model, skin->joint_count, sizeof(void *));
    for (size_t i = 0; i < skin->joint_count; i++)
        skin->joints[i] = find_node(gltf, json_array_get(joints, i));
    if (member(source, "inverseBindMatrices")) {
        const struct gltf_accessor *matrices = gltf_read_numbers(gltf, member(source, "inverseBindMatrices"));
        if (matrices->width != 16 || matrices->count < skin->joint_count)
            gltf_fail(gltf, "a skin has fewer matrices than joints");
        skin->inverse_binds = matrices->numbers;
    }
    return skin;
}

static const float *read_weights(struct gltf *gltf, const json_t *list, size_t count)
{
    gltf_unfold(gltf, count, sizeof(float));
    float *weights = model_allocate(gltf->model, count, sizeof(*weights));
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)number_or(json_array_get(list, i), 0);
    return weights;
}

static void read_parts(struct gltf *gltf, const json_t *source, struct model_node *node)
{
    const json_t *mesh = gltf_item(gltf, "meshes", member(source, "mesh"));
    const json_t *primitives = member(mesh, "primitives");
    struct model_mesh **meshes = &gltf->meshes[gltf_index(gltf, "meshes", member(source, "mesh"))];
    node->part_count = json_array_size(primitives);
    if (!*meshes) {
        *meshes = model_allocate(gltf->model, node->part_count, sizeof(**meshes));
        for (size_t i = 0; i < node->part_count; i++)
            gltf_read_mesh(gltf, json_array_get(primitives, i), &(*meshes)[i]);
    }
    const json_t *weights = member(member(source, "weights") ? source : mesh, "weights");
    gltf_unfold(gltf, node->part_count, sizeof(*node->parts));
    node->parts = model_allocate(gltf->model, node->part_count, sizeof(*node->parts));
    for (size_t i = 0; i < node->part_count; i++) {
        struct model_part *part = &node->parts[i];
        part->mesh = &(*meshes)[i];
        if (member(source, "skin") && part->mesh->arrays[ARRAY_JOINTS].values)
            part->skin = read_skin(gltf, member(source, "skin"));
        if (weights)
            part->weights = read_weights(gltf, weights, part->mesh->target_count);
    }
}

static void read_node(struct gltf *gltf, const json_t *source, struct model_node *node)
{
    node->title = gltf_title(gltf, source);
    node->quaternion[3] = node->scale[0] = node->scale[1] = node->scale[2] = 1;
    if (member(source, "matrix")) {
        double columns[16] = {[0] = 1, [5] = 1, [10] = 1}, rows[3][4];
        gltf_numbers(member(source, "matrix"), columns, 16);
        for (int i = 0; i < 12; i++)
            rows[i / 4][i % 4] = columns[i % 4 * 4 + i / 4];
        model_node_place(node, rows);
    }
    gltf_numbers(member(source, "translation"), node->position, 3);
    gltf_numbers(member(source, "rotation"), node->quaternion, 4);
    gltf_numbers(member(source, "scale"), node->scale, 3);
    if (member(source, "mesh"))
        read_parts(gltf, source, node);
}

static void add_child(struct model_node *parent, struct model_node *child)
{
    child->next = parent->first_child;
    parent->first_child = child;
}

/* No node may get two parents, so that a walk from the root can't meet a cycle. */
static void adopt(struct gltf *gltf, struct model_node *parent, const json_t *children, bool *adopted)
{
    for (size_t i = json_array_size(children); i-- > 0;) {
        size_t index = gltf_index(gltf, "nodes", json_array_get(children, i));
        if (adopted[index])
            gltf_fail(gltf, "a node has two parents, or is in a cycle of parents");
        adopted[index] = true;
        add_child(parent, &gltf->nodes[index]);
    }
}

static void read_nodes(struct gltf *gltf)
{
    const json_t *list = member(gltf->document, "nodes");
    size_t count = json_array_size(list);
    bool *adopted = model_allocate(gltf->model, count, sizeof(*adopted));
    for (size_t i = 0; i < count; i++) {
        read_node(gltf, json_array_get(list, i), &gltf->nodes[i]);
        adopt(gltf, &gltf->nodes[i], member(json_array_get(list, i), "children"), adopted);
    }
    const json_t *chosen = member(gltf->document, "scene");
    const json_t *scene =
        chosen ? gltf_item(gltf, "scenes", chosen) : json_array_get(member(gltf->document, "scenes"), 0);
    adopt(gltf, &gltf->model->root, member(scene, "nodes"), adopted);
    for (size_t i = count; !scene && i-- > 0;) {
        if (!adopted[i])
            add_child(&gltf->model->root, &gltf->nodes[i]);
    }
}

/* False for a channel that moves something else than a node. */
static bool read_track(struct gltf *gltf, const json_t *channel, const json_t *samplers,
                       struct model_track *track)
{
    static const char *const paths[] = {"translation", "rotation", "scale", "weights"};
    const json_t *target = member(channel, "target");
    enum model_property property = PROPERTY_POSITION;
    while (property < PROPERTY_WEIGHTS && !gltf_is_text(member(target, "path"), paths[property]))
        property++;
    if (!gltf_is_text(member(target, "path"), paths[property]) || !member(target, "node"))
        return false;

    double index = number_or(member(channel, "sampler"), -1);
    if (index < 0 || index >= (double)json_array_size(samplers))
        gltf_fail(gltf, "an animation's channel has no sampler");
    const json_t *sampler = json_array_get(samplers, (size_t)index),
                 *curve = member(sampler, "interpolation");
    const struct gltf_accessor *times = gltf_read_numbers(gltf, member(sampler, "input"));
    const struct gltf_accessor *values = gltf_read_numbers(gltf, member(sampler, "output"));
    gltf_unfold(gltf, times->count + values->count * values->width, sizeof(float));
    *track = (struct model_track){
        .node = find_node(gltf, member(target, "node")),
        .property = property,
        .curve = gltf_is_text(curve, "STEP")          ? CURVE_STEP
                 : gltf_is_text(curve, "CUBICSPLINE") ? CURVE_CUBIC
                                                      : CURVE_LINEAR,
        .key_count = times->count,
        .value_count = values->count * values->width,
        .times = times->numbers,
        .values = values->numbers,
    };
    return times->count > 0;
}

static void read_clips(struct gltf *gltf)
{
    struct model *model = gltf->model;
    model->clip_count = gltf_count(gltf, "animations");
    model->clips = model_allocate(model, model->clip_count, sizeof(*model->clips));
    for (size_t i = 0; i < model->clip_count; i++) {
        const json_t *source = json_array_get(member(gltf->document, "animations"), i);
        const json_t *channels = member(source, "channels");
        struct model_clip *clip = &model->clips[i];
        clip->title = gltf_title(gltf, source);
        clip->tracks = model_allocate(model, json_array_size(channels), sizeof(*clip->tracks));
        for (size_t j = 0; j < json_array_size(channels); j++)
            clip->track_count += read_track(gltf, json_array_get(channels, j), member(source, "samplers"),
                                            &clip->tracks[clip->track_count]);
    }
}

static void *allocate_list(struct gltf *gltf, const char *list, size_t size)
{
    return model_allocate(gltf->model, gltf_count(gltf, list), size);
}

bool gltf_read(struct model *model)
{
    if (model->file.format == MODEL_GLB && model->file.contents.data[strlen("glTF")] == 1)
        return false;
    struct gltf gltf = {.model = model, .bytes_read = model->file.contents.size};
    parse(&gltf);
    bool readable = !needs_assimp(&gltf);
    if (readable) {
        gltf.buffers = allocate_list(&gltf, "buffers", sizeof(*gltf.buffers));
        gltf.accessors = allocate_list(&gltf, "accessors", sizeof(*gltf.accessors));
        gltf.images = allocate_list(&gltf, "images", sizeof(*gltf.images));
        gltf.materials = allocate_list(&gltf, "materials", sizeof(*gltf.materials));
        gltf.meshes = (struct model_mesh **)allocate_list(&gltf, "meshes", sizeof(void *));
        gltf.skins = allocate_list(&gltf, "skins", sizeof(*gltf.skins));
        gltf.nodes = allocate_list(&gltf, "nodes", sizeof(*gltf.nodes));
        gltf_read_materials(&gltf);
        read_nodes(&gltf);
        read_clips(&gltf);
    }
    json_decref(gltf.document);
    return readable;
}
