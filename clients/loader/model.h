/* A model as the readers of all formats give it. It belongs to the loader's one thread. */
#pragma once

#include <stdint.h>

#include "clients/loader/model_file.h"
#include "protocol/memory.h"
#include "rasterd-verbs.h"

struct model_image {
    const char *label;
    const char *path;    /* as the model spells it; NULL if the image is embedded */
    const uint8_t *data; /* an embedded file; or, with `columns`, R, G, B, A bytes */
    size_t size;
    int columns, rows;
    const char *assets[2]; /* once sent: without and with its alpha */
    bool failed;
};

enum { MAP_COLOR, MAP_METAL_ROUGH, MAP_NORMAL, MAP_OCCLUSION, MAP_EMISSIVE, MAP_COUNT };

struct model_map {
    struct model_image *image; /* or NULL */
    enum rasterd_wrap wrap[2];
    bool nearest;
};

struct model_material {
    struct rasterd_material keys;
    struct model_map maps[MAP_COUNT];
    int uv_set;
    bool moves_uvs;
    float uv_matrix[2][3];
};

/* The numbers of one vertex after another. */
struct model_array {
    const float *values; /* NULL if there is no such array */
    int width;
};

enum { ARRAY_POSITIONS, ARRAY_NORMALS, ARRAY_UVS, ARRAY_COLORS, ARRAY_JOINTS, ARRAY_WEIGHTS, ARRAY_COUNT };
enum { INFLUENCES = 4 };

/* What a morph target adds to each vertex. Either may be NULL. */
struct model_target {
    const float *positions, *normals;
};

/* Meshes may share their arrays, and needn't use every vertex. */
struct model_mesh {
    int corners; /* 3 for triangles, 2 for lines, 1 for points */
    size_t vertex_count, index_count, target_count;
    struct model_array arrays[ARRAY_COUNT];
    const uint32_t *indices; /* NULL for a cloud whose arrays are ready to be sent */
    const struct model_target *targets;
    const struct model_material *material; /* or NULL */
    bool linear_colors;
    const char *name; /* in the scene, once sent */
};

struct model_skin {
    size_t joint_count;
    struct model_node **joints;
    const float *inverse_binds; /* 16 numbers for each joint, by columns */
};

struct model_part {
    struct model_mesh *mesh;
    const struct model_skin *skin; /* or NULL */
    const float *weights;          /* one for each morph target, or NULL */
    const char *name;              /* of its node in the scene, once sent */
};

struct model_node {
    const char *title; /* the file's name for it, or NULL */
    struct model_node *first_child, *next;
    double position[3], quaternion[4], scale[3];
    double before[4]; /* a turn ahead of the scale, which only a shearing matrix needs; else all 0 */
    struct model_part *parts;
    size_t part_count;
    struct vox_model *voxels; /* in place of parts, or NULL */
    bool hidden;
    const char *name; /* in the scene, once sent */
};

enum model_property { PROPERTY_POSITION, PROPERTY_QUATERNION, PROPERTY_SCALE, PROPERTY_WEIGHTS };
enum model_curve { CURVE_LINEAR, CURVE_STEP, CURVE_CUBIC };

/* A cubic key has three values: the tangent coming in, the value, and the tangent going out. */
struct model_track {
    const struct model_node *node;
    enum model_property property;
    enum model_curve curve;
    size_t key_count, value_count;
    const float *times, *values;
};

struct model_clip {
    const char *title; /* or NULL */
    struct model_track *tracks;
    size_t track_count;
};

struct model {
    struct model_file file;
    struct arena arena;
    struct model_node root; /* only its children count */
    size_t image_count;
    struct model_clip *clips;
    size_t clip_count;
};

/* Cleared memory, and a string, that last as long as the model's arena. */
void *model_allocate(struct model *model, size_t count, size_t size);
char *model_format(struct model *model, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The indices 0, 1, 2... */
const uint32_t *model_sequence(struct model *model, size_t count);

/* Of the joints that pull at a vertex, keeps the strongest. */
void model_add_influence(float joints[INFLUENCES], float weights[INFLUENCES], float joint, float weight);

/* Sets a node's position, quaternion and scale to those of a matrix. */
void model_node_place(struct model_node *node, const double matrix[3][4]);

/* NaN gives 0. */
float clamp_unit(double value);
float srgb_from_linear(double value);
