#include "mesh/emission.h"

#include <errno.h>

static void destroy(struct annex *annex)
{
    struct emission *emission = container_of(annex, struct emission, annex);
    budget_free(emission->trail);
    budget_free(emission);
}

int emission_create(struct budget *budget, struct work *work, struct mesh **mesh, struct emission **emission)
{
    struct emission *made = budget_zalloc(budget, 1, sizeof *made);
    int error =
        made ? mesh_create(&(struct mesh_arrays){.topology = TOPOLOGY_POINTS}, budget, work, mesh) : -ENOMEM;
    if (error) {
        budget_free(made);
        return error;
    }
    made->annex.destroy = destroy;
    mesh_attach(*mesh, ANNEX_SPRITES, &made->annex);
    *emission = made;
    return 0;
}
