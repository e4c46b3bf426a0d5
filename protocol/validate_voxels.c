#include "protocol/validate_voxels.h"

#include <errno.h>
#include <math.h>

#include "protocol/limits.h"

struct shapes {
    const char *key, *form;
    size_t numbers; /* of each */
    struct rasterd_floats list;
};

static int check_shapes(const struct shapes *shapes, struct refusal *refusal)
{
    if (shapes->list.count % shapes->numbers)
        return refuse(refusal, "voxels %s=: expected %s for each; got %zu numbers", shapes->key, shapes->form,
                      shapes->list.count);
    for (size_t i = 0; i < shapes->list.count; i++) {
        const float value = shapes->list.values[i];
        if (shapes->numbers == 4 && i % 4 == 3 && (value < 0 || value > LIMIT_VOXEL_RADIUS))
            return refuse(refusal, "voxels ball=: a radius is from 0 to %d; got %g", LIMIT_VOXEL_RADIUS,
                          value);
        if (value < -LIMIT_VOXEL_COORDINATE || value >= LIMIT_VOXEL_COORDINATE + 1)
            return refuse(refusal, "voxels %s=: coordinates are from %d to %d; got %g (item %zu of the list)",
                          shapes->key, -LIMIT_VOXEL_COORDINATE, LIMIT_VOXEL_COORDINATE, value, i + 1);
    }
    return 0;
}

static int check_runs(const struct rasterd_voxels *keys, struct refusal *refusal)
{
    if (keys->box.count != 6)
        return refuse(refusal, "voxels runs=: give one box= for them to fill");
    if (keys->runs.count % 2)
        return refuse(refusal, "voxels runs=: expected COUNT,ENTRY for each; got %zu numbers",
                      keys->runs.count);
    const size_t entries = keys->colors.count ? keys->colors.count / 3 : 1;
    double room = 1, total = 0;
    for (int k = 0; k < 3; k++)
        room *= fabsf(floorf(keys->box.values[k]) - floorf(keys->box.values[3 + k])) + 1;
    for (size_t i = 0; i < keys->runs.count; i++) {
        const double value = keys->runs.values[i];
        if (value != floor(value))
            return refuse(refusal, "voxels runs=: expected whole numbers; got %g (item %zu of the list)",
                          value, i + 1);
        if (i % 2 && value > (double)entries)
            return refuse(refusal, "voxels runs=: there is no entry %g, as the last colour is %zu (item %zu)",
                          value, entries, i + 1);
        total += i % 2 ? 0 : value;
    }
    if (total > room)
        return refuse(refusal, "voxels runs=: they have %.15g voxels, but the box has only %.15g", total,
                      room);
    return 0;
}

int validate_voxels(const struct rasterd_voxels *keys, struct refusal *refusal)
{
    const struct shapes kinds[] = {{"at", "X,Y,Z", 3, keys->at},
                                   {"box", "X0,Y0,Z0,X1,Y1,Z1", 6, keys->box},
                                   {"ball", "X,Y,Z,RADIUS", 4, keys->ball}};
    size_t count = 0;
    bool given = false;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (count && kinds[i].list.count)
            return refuse(refusal, "voxels: give only one of at=, box= and ball=");
        if (check_shapes(&kinds[i], refusal) < 0)
            return -EINVAL;
        count += kinds[i].list.count / kinds[i].numbers;
        given = given || kinds[i].list.values;
    }
    if (keys->from && keys->clear == RASTERD_ON)
        return refuse(refusal, "voxels: give from= or clear=on, not both");
    if (keys->color.given && keys->colors.count)
        return refuse(refusal, "voxels: give color= or colors=, not both");
    if (keys->color.given && !given)
        return refuse(refusal, "voxels color=: say what to fill, with at=, box= or ball=");
    if (keys->color.given && keys->color.a > 0 && keys->color.a < 1)
        return refuse(refusal, "voxels color=: a voxel is opaque, or none; a material= can be translucent");
    if (keys->colors.count % 3 ||
        (keys->colors.count && !keys->runs.count && keys->colors.count != 3 * count))
        return refuse(refusal, "voxels colors=: expected red, green and blue for each %s; got %zu numbers",
                      keys->runs.count ? "entry" : "shape", keys->colors.count);
    return keys->runs.count ? check_runs(keys, refusal) : 0;
}
