/* The part of the `mesh` verb that deals with arrays. */
#pragma once

#include "model/scene_geometry.h"
#include "server/scene_verbs.h"

/* On a worker, after validation. Fills in the refusal unless the error is -ENOMEM or work_yield's. */
int mesh_upload_create(const struct command *command, struct budget *budget, struct work *work,
                       struct mesh_upload **upload, struct refusal *refusal);
void mesh_upload_destroy(struct mesh_upload *upload);

/*
 * On a worker: mesh_upload_create for arrays that are not yet validated, and may be in the memfd. Those are
 * read straight into the upload, so that they are in our memory only once.
 */
int mesh_upload_load(struct command *command, int fd, struct budget *budget, struct work *work,
                     struct mesh_upload **upload, struct refusal *refusal);

/*
 * Replaces a geometry, which is NULL for a new mesh, by one with the upload's arrays in place of its own.
 * Returns 0, -ENOMEM, or -EINVAL with the refusal filled in if the arrays would not agree.
 */
int mesh_upload_apply(const struct mesh_upload *upload, enum topology topology, struct budget *budget,
                      struct scene_geometry **geometry, struct refusal *refusal);

/* The arrays of another verb than `mesh`, in the order of their keys; NULL where not given. Accepts NULL. */
struct scene_array *const *mesh_upload_lists(const struct mesh_upload *upload);
