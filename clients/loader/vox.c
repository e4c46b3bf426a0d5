/*
 * The scene graph of a VOX file. A transform has one child, which is a group of transforms or a shape, and
 * becomes one node each time that it is reached.
 */
#include "clients/loader/vox.h"

#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/vox_file.h"
#include "protocol/limits.h"

static const struct vox_item plain = {.matrix = {{1}, {0, 1}, {0, 0, 1}}};

static int compare_ids(const void *a, const void *b)
{
    const int32_t first = ((const struct vox_item *)a)->id, second = ((const struct vox_item *)b)->id;
    return (first > second) - (first < second);
}

static struct vox_item *find(struct vox_item *items, size_t count, int32_t id)
{
    return bsearch(&(struct vox_item){.id = id}, items, count, sizeof *items, compare_ids);
}

static struct vox_item *find_node(const struct vox_file *file, int32_t id, bool is_transform)
{
    struct vox_item *node = find(file->nodes, file->node_count, id);
    if (!node)
        vox_fail_damaged(file, "its scene has no node %d", id);
    if ((node->kind == VOX_TRANSFORM) != is_transform)
        vox_fail_damaged(file, "node %d should be %s", id,
                         is_transform ? "a transform" : "a group or a shape");
    return node;
}

static struct vox_item *child_of(const struct vox_file *file, const struct vox_item *node, size_t index)
{
    return find_node(file, vox_link(node, index), node->kind == VOX_GROUP);
}

/* Checks the graph, and counts the nodes that it unfolds to, without unfolding it.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static size_t weigh(const struct vox_file *file, struct vox_item *node, int depth)
{
    const char *label = file->model->file.label;
    if (node->open)
        vox_fail_damaged(file, "node %d lies under itself", node->id);
    if (depth / 2 >= LIMIT_NODE_DEPTH)
        fail(label, "its nodes are nested deeper than the limit of %d", LIMIT_NODE_DEPTH);
    if (node->kind == VOX_SHAPE && node->link_count && (uint32_t)vox_link(node, 0) >= file->model_count)
        vox_fail_damaged(file, "node %d shows model %d, and it has only %zu", node->id, vox_link(node, 0),
                         file->model_count);
    if (node->weight || node->kind == VOX_SHAPE)
        return node->weight;
    node->open = true;
    node->weight = node->kind == VOX_TRANSFORM;
    for (size_t i = 0; i < node->link_count; i++) {
        node->weight += weigh(file, child_of(file, node, i), depth + 1);
        if (node->weight >= LIMIT_USER_NODES)
            fail(label, "the model has more parts than the limit of %d nodes", LIMIT_USER_NODES);
    }
    node->open = false;
    return node->weight;
}

/* A model turns about its middle, rounded down to a corner of its voxels. `shown` may be NULL. */
static struct model_node *make_node(const struct vox_file *file, const struct vox_item *transform,
                                    struct vox_model *shown)
{
    static const int axes[3] = {0, 2, 1}, signs[3] = {1, 1, -1}; /* the file's, for each of ours */
    int corner[3] = {0};
    for (int k = 0; shown && k < 3; k++)
        corner[k] = (k == 1 ? shown->extent[k] : 0) - shown->size[k] / 2;
    double matrix[3][4];
    for (int row = 0; row < 3; row++) {
        const int *source = transform->matrix[axes[row]];
        for (int column = 0; column < 3; column++)
            matrix[row][column] = signs[row] * signs[column] * source[axes[column]];
        matrix[row][3] =
            signs[row] * (source[0] * corner[0] + source[1] * corner[1] + source[2] * corner[2] + source[3]);
    }
    const struct vox_item *layer = find(file->layers, file->layer_count, transform->layer);
    struct model_node *node = model_allocate(file->model, 1, sizeof *node);
    *node = (struct model_node){
        .title = transform->name, .voxels = shown, .hidden = transform->hidden || (layer && layer->hidden)};
    model_node_place(node, matrix);
    return node;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static struct model_node *unfold(const struct vox_file *file, const struct vox_item *transform, int depth)
{
    /* Weighing comes to a shared node only by one way, and another may be longer. */
    if (depth >= LIMIT_NODE_DEPTH)
        fail(file->model->file.label, "its nodes are nested deeper than the limit of %d", LIMIT_NODE_DEPTH);
    const struct vox_item *child = child_of(file, transform, 0);
    const bool shows = child->kind == VOX_SHAPE && child->link_count;
    struct model_node *node = make_node(file, transform, shows ? &file->models[vox_link(child, 0)] : NULL);
    node->hidden |= child->hidden;
    struct model_node **end = &node->first_child;
    for (size_t i = 0; child->kind == VOX_GROUP && i < child->link_count; i++, end = &(*end)->next)
        *end = unfold(file, child_of(file, child, i), depth + 1);
    return node;
}

static struct model_node *read_graph(struct vox_file *file)
{
    qsort(file->nodes, file->node_count, sizeof *file->nodes, compare_ids);
    qsort(file->layers, file->layer_count, sizeof *file->layers, compare_ids);
    for (size_t i = 1; i < file->node_count; i++)
        if (file->nodes[i].id == file->nodes[i - 1].id)
            vox_fail_damaged(file, "its scene has two nodes %d", file->nodes[i].id);
    struct vox_item *top = find_node(file, 0, true);
    weigh(file, top, 0);
    struct model_node *root = unfold(file, top, 0);
    const bool says_nothing = !root->voxels && !root->title && !root->hidden &&
                              memcmp(top->matrix, plain.matrix, sizeof plain.matrix) == 0;
    return says_nothing ? root->first_child : root;
}

/* Without a scene graph, several models are the frames of an animation. */
static struct model_node *read_frames(struct vox_file *file)
{
    struct model_node *first = NULL, **end = &first;
    file->layer_count = 0;
    for (size_t i = 0; i < file->model_count; i++, end = &(*end)->next) {
        *end = make_node(file, &plain, &file->models[i]);
        (*end)->hidden = i > 0;
    }
    return first;
}

void vox_read(struct model *model)
{
    struct vox_file file;
    vox_file_read(&file, model);
    model->root.first_child = file.node_count ? read_graph(&file) : read_frames(&file);
}
