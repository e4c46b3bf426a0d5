#include "server/video.h"

#include <errno.h>

#include "pixel/yuv.h"
#include "protocol/placement.h"
#include "protocol/planes.h"
#include "protocol/upload.h"
#include "protocol/validate.h"

enum { PIECE_BYTES = 1 << 20 };

int video_load(struct command *command, int fd, struct arena *arena, struct work *work,
               struct refusal *refusal)
{
    if (command_validate_arrays(command, refusal) < 0)
        return -EINVAL;
    if (!command->deferred)
        return 0;
    if (upload_check_memfd(command, fd, refusal) < 0)
        return -EINVAL;

    size_t size = command->planes.pixels.count;
    uint8_t *bytes = arena_alloc(arena, size);
    int error = bytes ? 0 : -ENOMEM;
    for (size_t at = 0; at < size && !error; at += PIECE_BYTES) {
        size_t piece = size - at < PIECE_BYTES ? size - at : PIECE_BYTES;
        error = upload_read(command, command->deferred, fd, at, bytes + at, piece, refusal);
        error = error ? error : work_yield(work);
    }
    command->planes.pixels.values = bytes;
    command->deferred = NULL;
    return error;
}

static bool has_no_target(const struct command *command)
{
    return command->verb->kind == VERB_PLANES && !command->planes.layer && !command->planes.id;
}

const char *video_default_layer(const struct command *command, const char *selected)
{
    return has_no_target(command) ? "video" : selected;
}

void video_prepare(struct change *change, const struct command *command)
{
    if (!command->planes.id)
        draft_drop_pixels(change);
    if (has_no_target(command) && change->state.keys.z == 0)
        change->state.keys.z = -1;
}

static enum rasterd_yuv_matrix matrix_of(const struct rasterd_planes *planes)
{
    if (planes->matrix)
        return planes->matrix;
    bool high_definition = planes->columns.value >= 1280 || planes->rows.value > 576;
    return high_definition ? RASTERD_YUV_MATRIX_BT709 : RASTERD_YUV_MATRIX_BT601;
}

static struct yuv_frame frame_of(const struct rasterd_planes *planes)
{
    static const struct {
        double red, blue;
    } shares[] = {[RASTERD_YUV_MATRIX_BT601] = {0.299, 0.114},
                  [RASTERD_YUV_MATRIX_BT709] = {0.2126, 0.0722},
                  [RASTERD_YUV_MATRIX_BT2020] = {0.2627, 0.0593}};
    struct planes_layout layout = planes_layout(planes);
    struct yuv_frame frame = {.planes = {{planes->pixels.values, {layout.width}, {layout.height}}},
                              .red_share = shares[matrix_of(planes)].red,
                              .blue_share = shares[matrix_of(planes)].blue,
                              .full_range = planes->range == RASTERD_YUV_RANGE_FULL};
    for (size_t i = 0; layout.chroma_bytes && i < 2; i++)
        frame.planes[1 + i] = (struct yuv_plane){
            planes->pixels.values + layout.luma_bytes + i * layout.chroma_bytes,
            {layout.chroma_width, layout.shift_x, planes->siting != RASTERD_YUV_SITING_CENTER},
            {layout.chroma_height, layout.shift_y, planes->siting == RASTERD_YUV_SITING_TOPLEFT}};
    return frame;
}

static struct yuv_place place_of(const struct rasterd_planes *planes, struct size layer)
{
    static const double identity[6] = {1, 0, 0, 1, 0, 0};
    double aspect = planes->aspect.given && planes->fit != RASTERD_FIT_NONE ? planes->aspect.value : 1;
    struct placement placement =
        placement_resolve(&planes->as_placement, identity, layer.width, layer.height,
                          (double)planes->columns.value * aspect, (double)planes->rows.value);
    struct edges whole = placement.whole;
    struct edges shown = edges_intersect(placement.shown, (struct edges){0, 0, layer.width, layer.height});
    struct yuv_place place = {whole.x0, whole.y0, whole.x1 - whole.x0, whole.y1 - whole.y0,
                              .nearest = planes->filter == RASTERD_FILTER_NEAREST};
    if (!edges_empty(shown))
        place.shown = (struct box){(int)shown.x0, (int)shown.y0, (int)shown.x1, (int)shown.y1};
    return place;
}

int video_paint(struct change *change, enum isa isa, struct work *work)
{
    const struct mark *mark = &change->marks[0];
    struct yuv_frame frame = frame_of(&mark->command->planes);
    struct yuv_place place = place_of(&mark->command->planes, mark->size);
    struct sheet *sheet =
        sheet_create(&change->draft->owner->budget, mark->size.width, mark->size.height, NULL, place.shown);
    if (!sheet)
        return -ENOMEM;
    sheet->fleeting = true;
    sheet_unref(change->state.pixels);
    change->state.pixels = sheet;
    return yuv_render(&frame, &place, isa, work, sheet);
}

/* Of those that a frame can set. */
static bool same_keys(const struct layer_keys *a, const struct layer_keys *b)
{
    return a->z == b->z && a->visible == b->visible && a->ttl == b->ttl && a->tap == b->tap &&
           a->modal == b->modal && a->keeper == b->keeper;
}

/* A frame starts a ttl again, and the old deadline would cost what else lies there after a restart. */
static bool keeps_others_alive(const struct layer *layer)
{
    for (; layer; layer = layer->parent)
        if (layer->now.keys.ttl && (layer->now.scene || !list_empty(&layer->children)))
            return true;
    return false;
}

bool video_only_plays(const struct batch *batch)
{
    for (size_t i = batch->next; i < batch->end; i++)
        if (!batch->requests[i].refusal && batch->requests[i].command->verb->kind != VERB_PLANES)
            return false;
    for (size_t i = 0; i < batch->draft.change_count; i++) {
        const struct change *change = batch->draft.changes[i];
        const struct layer_state *before = &change->layer->now;
        if (!before->exists || before->reels || (before->pixels && !before->pixels->fleeting) ||
            !same_keys(&before->keys, &change->state.keys) || keeps_others_alive(change->layer))
            return false;
    }
    return batch->draft.change_count > 0;
}
