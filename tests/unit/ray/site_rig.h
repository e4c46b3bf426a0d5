/* A stage that a test's own thread casts rays into. Link with --wrap=work_yield. */
#pragma once

#include "../mesh/panes.h"
#include "ray/site.h"

#define RIG_PROPS 4

/* Not to be moved. */
struct rig {
    const struct stage *stage;
    struct budget budget;
    struct view view;
    struct instance instances[RIG_PROPS];
    struct mesh *meshes[RIG_PROPS];
    struct frame frame;
    struct world *world;
    struct caster caster;
};

void rig_init(struct rig *rig, const struct stage *stage);
void rig_finish(struct rig *rig);

/* False for a miss. */
bool rig_cast(struct rig *rig, struct ray ray, struct site *site);
/* Through a pixel's centre, with its beam. */
bool rig_look(struct rig *rig, int x, int y, struct site *site);

/* Of radius 1, with smooth normals and texture coordinates. */
struct shape shape_ball(int around);
