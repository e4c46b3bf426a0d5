#include "server/checkpoint/bodies.h"

#include "model/body.h"
#include "server/checkpoint/particles.h"
#include "server/checkpoint/volumes.h"

void body_save(struct writer *writer, const struct scene_object *node)
{
    switch (node->node.body->type->kind) {
    case BODY_TERRAIN:
        terrain_save(writer, node);
        break;

    case BODY_VOXELS:
        volume_save(writer, node);
        break;

    case BODY_PARTICLES:
        particles_save(writer, node);
        break;
    }
}
