/* Turns a model into commands on standard output. */
#pragma once

#include <jansson.h>

#include "clients/loader/model.h"
#include "protocol/command.h"

struct sender {
    struct model *model;
    const struct command *command; /* the user's `model` */
    const char *name, *scene;
    json_t *node_names; /* a set of those in use */
    size_t node_count, mesh_count, texture_count;
    bool has_voxels;
};

/* Sends the material for a mesh, with the user's keys over the file's, and textures that are still unsent. */
void send_material(struct sender *sender, const struct model_mesh *mesh, const char *name);

/* The name of an asset with the image's pixels; or NULL, with the reason on standard error. */
const char *send_texture(struct sender *sender, struct model_image *image, bool with_alpha);
/* Materials keep the pixels that they use, so the assets can go once all are sent. */
void send_texture_removals(struct sender *sender);

/* Gives a node its voxels, or those of the first node that shows the same. `material` may be NULL. */
void send_voxels(struct sender *sender, struct vox_model *model, const char *node, const char *material);

/* Skins, morph weights and clips, which need all the nodes to be there. */
void send_motion(struct sender *sender);

/* Whether a name from a file may be one in a command. */
bool is_usable_name(const char *name);
