/* What the files that write a dump share. It all belongs to the worker. */
#pragma once

#include "model/layer.h"
#include "server/script/script.h"

/* One layer being written. */
struct dumping {
    struct script *script;
    struct dump_images *images;
    const char *path;
    const struct layer_state *state;
    struct size parent;
    int64_t time; /* on the timeline */
};

/* The assets under which one user's images are known in the script, for textures and patterns to name. */
struct dump_images {
    struct script *script;
    struct table names; /* by the image's address */
    struct table taken; /* the names of the user's own assets */
    struct arena arena;
    size_t standing;     /* assets that the script has at this point */
    unsigned first, end; /* the numbers of those that are only borrowed */
};

void dump_images_init(struct dump_images *images, struct script *script);
/* Removes the borrowed assets. */
void dump_images_finish(struct dump_images *images);
/* Keeps a name, which must last, from being borrowed. */
void dump_images_reserve(struct dump_images *images, const char *name);
/* Writes one of the user's own assets. */
void dump_images_add(struct dump_images *images, const char *name, const struct image *image);
/* Sees to it that two more images can be named, which may end the names given so far. */
void dump_images_make_room(struct dump_images *images);
/* Uploads the image unless the script has it. The name is never NULL. */
const char *dump_images_name(struct dump_images *images, const struct image *image);

/* These draw in the selected layer. The first accepts NULL. */
void dump_sheet(struct script *script, const struct sheet *sheet);
void dump_reels(const struct dumping *dumping);

/* Makes and selects the layer's scene. */
void dump_scene(const struct dumping *dumping);

struct voxel_cube;
void dump_voxels(struct script *script, const char *node, struct voxel_cube root);

/* The layer's keys as its animations start from them, and then those animations. */
struct layer_keys dump_keys(const struct dumping *dumping);
void dump_tracks(const struct dumping *dumping);
/* Those of a node or, with NULL, of the camera. */
struct glide;
void dump_glides(const struct dumping *dumping, const char *node, const struct glide *glides);
