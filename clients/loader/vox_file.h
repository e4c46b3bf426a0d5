/* The chunks of a VOX file, each checked by itself. */
#pragma once

#include "clients/loader/vox.h"

enum vox_kind { VOX_TRANSFORM, VOX_GROUP, VOX_SHAPE, VOX_LAYER };

/* A node of the scene graph, or a layer. */
struct vox_item {
    enum vox_kind kind;
    int32_t id, layer;
    const char *name; /* or NULL */
    bool hidden;
    int matrix[3][4];
    const uint8_t *links; /* the ids of its children, or of a shape's model */
    size_t link_count;

    size_t weight; /* for the graph's use */
    bool open;
};

struct vox_file {
    struct model *model;
    struct vox_model *models;
    struct vox_item *nodes, *layers;
    size_t model_count, node_count, layer_count;
    float *palette;
};

void vox_file_read(struct vox_file *file, struct model *model);
int32_t vox_link(const struct vox_item *item, size_t index);

#define vox_fail_damaged(vox, ...) fail((vox)->model->file.label, "the VOX file is damaged: " __VA_ARGS__)
