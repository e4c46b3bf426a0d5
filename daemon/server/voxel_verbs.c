#include "server/voxel_verbs.h"

#include <errno.h>

#include "body/voxels.h"
#include "model/draft.h"
#include "model/scene_objects.h"
#include "server/scene_verbs_keys.h"
#include "server/scene_verbs_mesh.h"

/* In the order of the keys. */
enum { LIST_AT, LIST_BOX, LIST_BALL, LIST_COLORS, LIST_RUNS };

static const uint32_t light_grey = VOXEL_SOLID | 0xd3d3d3;

static struct voxel_edit edit_of(const struct rasterd_voxels *keys, struct scene_array *const *lists)
{
    static const enum voxel_shape shapes[] = {
        [LIST_AT] = VOXEL_POINT, [LIST_BOX] = VOXEL_BOX, [LIST_BALL] = VOXEL_BALL};
    struct voxel_edit edit = {.color = light_grey};
    if (keys->color.given)
        edit.color = keys->color.a ? voxel_color((float[3]){keys->color.r, keys->color.g, keys->color.b}) : 0;
    for (int i = LIST_AT; lists && i <= LIST_BALL; i++)
        if (lists[i] && lists[i]->count)
            edit = (struct voxel_edit){shapes[i], lists[i], lists[LIST_COLORS], lists[LIST_RUNS], edit.color};
    return edit;
}

int voxel_verbs_apply(struct scene *scene, const struct command *command, const struct scene_inputs *inputs,
                      struct refusal *refusal)
{
    const struct rasterd_voxels *keys = &command->voxels;
    const struct scene_object *node = scene_find(scene, SCENE_NODE, keys->from ? keys->from : keys->name);
    struct voxels *kin = node ? voxels_of(node->node.body) : NULL;
    if (keys->from && !node)
        return scene_refuse_unknown(scene, SCENE_NODE, keys->from, "voxels from=", false, refusal);
    if (keys->from && !kin)
        return refuse(refusal, "voxels from=: \"%s\" is not a node of voxels",
                      excerpt(keys->from, strlen(keys->from)).text);

    const struct voxel_edit edit = edit_of(keys, mesh_upload_lists(inputs->upload));
    struct voxels *voxels = voxels_create(kin, keys->clear == RASTERD_ON, &edit, scene_budget(scene));
    if (!voxels)
        return -ENOMEM;
    set_float(&voxels->detail, keys->detail);
    return scene_verbs_set_body(scene, command, &voxels->body, inputs->now, refusal);
}

int voxel_verbs_defer(struct change *change, const struct command *command)
{
    return draft_note_edit(change,
                           scene_find(change->state.scene, SCENE_NODE, command->voxels.name)->node.body);
}

/* Each goes as soon as the next is made from it, so a batch of edits takes the memory of one. */
int voxel_verbs_settle(struct change *change, struct work *work)
{
    int error = 0;
    for (size_t i = 0; i < change->edit_count && !error; i++) {
        error = voxels_settle(voxels_of(change->edits[i]), work);
        body_unref(change->edits[i]);
        change->edits[i] = NULL;
    }
    return error;
}
