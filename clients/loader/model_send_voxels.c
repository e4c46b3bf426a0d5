#include <stdlib.h>
#include <string.h>

#include "clients/loader/emit.h"
#include "clients/loader/fail.h"
#include "clients/loader/model_send.h"
#include "clients/loader/vox.h"

struct runs {
    float *numbers;
    size_t count, covered;
};

/* Where a voxel comes along one of the file's axes, once that is turned to ours. */
static size_t place_on(const struct vox_model *model, const struct vox_voxel *voxel, int axis)
{
    return axis == 1 ? model->extent[1] - 1 - voxel->at[1] : voxel->at[axis];
}

static size_t place_of(const struct vox_model *model, const struct vox_voxel *voxel)
{
    return (place_on(model, voxel, 2) * model->extent[1] + place_on(model, voxel, 1)) * model->extent[0] +
           place_on(model, voxel, 0);
}

/* Voxels in one place keep their order. */
static void sort_along(const struct vox_model *model, int axis, const struct vox_voxel *from,
                       struct vox_voxel *to)
{
    size_t starts[VOX_MOST_SIDE + 1] = {0};
    for (size_t i = 0; i < model->count; i++)
        starts[place_on(model, &from[i], axis) + 1]++;
    for (int i = 1; i < VOX_MOST_SIDE; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < model->count; i++)
        to[starts[place_on(model, &from[i], axis)]++] = from[i];
}

static void extend(struct runs *runs, size_t end, int color)
{
    if (end == runs->covered)
        return;
    if (!runs->count || runs->numbers[runs->count - 1] != (float)color) {
        runs->numbers[runs->count++] = 0;
        runs->numbers[runs->count++] = (float)color;
    }
    runs->numbers[runs->count - 2] += (float)(end - runs->covered);
    runs->covered = end;
}

/* The caller frees the numbers. */
static struct runs runs_of(const struct vox_model *model, const char *label)
{
    struct vox_voxel *sorted = allocate(label, model->count, sizeof *sorted);
    struct vox_voxel *spare = allocate(label, model->count, sizeof *spare);
    sort_along(model, 0, model->voxels, sorted);
    sort_along(model, 1, sorted, spare);
    sort_along(model, 2, spare, sorted);
    free(spare);
    const size_t room = (size_t)model->extent[0] * model->extent[1] * model->extent[2];
    struct runs runs = {allocate(label, 2 * model->count < room ? 2 * model->count : room, sizeof(float[2]))};
    for (size_t i = 0; i < model->count; i++) {
        const size_t place = place_of(model, &sorted[i]);
        if (!sorted[i].color || (i + 1 < model->count && place_of(model, &sorted[i + 1]) == place))
            continue;
        extend(&runs, place, 0);
        extend(&runs, place + 1, sorted[i].color);
    }
    free(sorted);
    return runs;
}

void send_voxels(struct sender *sender, struct vox_model *model, const char *node, const char *material)
{
    const char *label = sender->model->file.label;
    struct command command = {
        .verb = &verbs[VERB_VOXELS],
        .voxels = {.name = node, .from = model->name, .material = material, .scene = sender->scene}};
    if (model->name) {
        emit(label, &command);
        return;
    }
    model->name = node;
    const struct runs runs = runs_of(model, label);
    const float box[6] = {
        [3] = (float)model->extent[0] - 1, (float)model->extent[2] - 1, (float)model->extent[1] - 1};
    float white[3 * VOX_COLORS];
    for (size_t i = 0; i < sizeof white / sizeof *white; i++)
        white[i] = 1;
    if (runs.count) {
        command.voxels.box = (struct rasterd_floats){box, sizeof box / sizeof *box};
        command.voxels.runs = (struct rasterd_floats){runs.numbers, runs.count};
        command.voxels.colors = (struct rasterd_floats){
            sender->command->model.color.given ? white : model->palette, sizeof white / sizeof *white};
        sender->has_voxels = true;
    }
    emit_in_chunks(label, &command);
    free(runs.numbers);
}
