/* What the 3D verbs do to a scene. Which scene is meant, and its layer keys, are the caller's business. */
#pragma once

#include "mesh/view.h"
#include "model/scene.h"
#include "model/scene_map.h"

struct body;
struct command;
struct refusal;

/* The arrays of a scene's command, in the form that scenes share; see server/scene_verbs_mesh.h. */
struct mesh_upload;

/* What a command needs besides its keys. All of it is lent. */
struct scene_inputs {
    int64_t now;             /* on the timeline */
    struct turning *turning; /* of the scene's layer; may be NULL */
    const struct mesh_upload *upload;
    struct image *maps[MAP_COUNT]; /* the assets that it names */
};

/*
 * Applies any 3D verb that changes a scene, or a `remove` of one of its objects, in time that does not grow
 * with a mesh. The command and inputs may be applied again to another copy. Returns 0, -ENOMEM, or -EINVAL
 * with the refusal filled in; after an error the caller discards the scene.
 */
int scene_verbs_apply(struct scene *scene, const struct command *command, const struct scene_inputs *inputs,
                      struct refusal *refusal);

/*
 * Gives the node that a command names this body in place of what it showed, and then the keys that the verb
 * borrows from `node`. Takes over the caller's reference, even on failure. Results as for scene_verbs_apply.
 */
int scene_verbs_set_body(struct scene *scene, const struct command *command, struct body *body, int64_t now,
                         struct refusal *refusal);

/* Says that there is no such object, and suggests one. Gives -EINVAL. */
int scene_refuse_unknown(const struct scene *scene, enum scene_kind kind, const char *name, const char *label,
                         bool offer_shapes, struct refusal *refusal);
