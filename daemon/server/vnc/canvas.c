#include "server/vnc/canvas.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/limits.h"
#include "render/compose.h"

static size_t bytes_of(struct size size)
{
    return (size_t)size.width * (size_t)size.height * sizeof(uint32_t);
}

/* It is sealed, since a reader that shrank it would kill us with SIGBUS. */
static uint32_t *map_pixels(int fd, size_t bytes)
{
    if (fd < 0 || ftruncate(fd, (off_t)bytes) < 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
        return NULL;
    void *pixels = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return pixels == MAP_FAILED ? NULL : pixels;
}

struct canvas *canvas_create(struct budget *budget, struct size size, enum isa isa)
{
    struct canvas *canvas = budget_zalloc(budget, 1, sizeof *canvas);
    if (!canvas || !budget_charge(budget, bytes_of(size))) {
        budget_free(canvas);
        return NULL;
    }
    canvas->budget = budget;
    canvas->size = size;
    canvas->isa = isa;
    canvas->fd = memfd_create("rasterd-vnc", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    canvas->pixels = map_pixels(canvas->fd, bytes_of(size));
    struct damage *damage = &canvas->damage;
    if (canvas->pixels && damage_init(damage, (struct box){0, 0, size.width, size.height}) == 0)
        canvas->boxes =
            budget_alloc_array(budget, (size_t)damage->columns * (size_t)damage->rows, sizeof *canvas->boxes);
    if (!canvas->boxes) {
        canvas_destroy(canvas);
        return NULL;
    }
    damage_add(damage, damage->bounds);
    return canvas;
}

void canvas_destroy(struct canvas *canvas)
{
    if (!canvas)
        return;
    if (canvas->pixels)
        munmap(canvas->pixels, bytes_of(canvas->size));
    if (canvas->fd >= 0)
        close(canvas->fd);
    budget_refund(canvas->budget, bytes_of(canvas->size));
    damage_finish(&canvas->damage);
    budget_free(canvas->boxes);
    budget_free(canvas);
}

/* Returns the box around the pixels that differed. Damage comes in whole cells, and a slow line is dear. */
static struct box store(const struct canvas *canvas, struct box box, const uint32_t *from)
{
    const uint32_t rgb = 0xffffff;
    struct box changed = {0};
    for (int y = box.y0; y < box.y1; y++, from += TILE_SIZE) {
        uint32_t *to = canvas->pixels + (size_t)y * (size_t)canvas->size.width + box.x0;
        int first = 0, end = box_width(box);
        while (first < end && to[first] == (from[first] & rgb))
            first++;
        while (first < end && to[end - 1] == (from[end - 1] & rgb))
            end--;
        for (int x = first; x < end; x++)
            to[x] = from[x] & rgb;
        if (first < end)
            changed = box_union(changed, (struct box){box.x0 + first, y, box.x0 + end, y + 1});
    }
    return changed;
}

static int paint_tile(void *data, int index, int slot, struct work *work)
{
    const struct canvas *canvas = data;
    _Alignas(64) uint32_t scratch[TILE_PIXELS];
    struct box *box = &canvas->boxes[index];
    *box = store(canvas, *box, compose_lone_box(canvas->stack, *box, canvas->isa, work, scratch));
    return 0;
}

int canvas_paint(struct canvas *canvas, const struct stack *stack, struct work *work)
{
    canvas->stack = stack;
    canvas->box_count = damage_list_tiles(&canvas->damage, canvas->boxes);
    damage_clear(&canvas->damage);
    return work_parallel(work, canvas->box_count, paint_tile, canvas);
}

/* Joins the boxes in a row of tiles that are at most `gap` apart. False if there are still too many. */
static bool list_changes(const struct canvas *canvas, int gap, struct link_frame *frame)
{
    struct box *last = NULL;
    frame->box_count = 0;
    for (const struct box *box = canvas->boxes; box < canvas->boxes + canvas->box_count; box++) {
        if (box_empty(*box))
            continue;
        if (last && last->y0 / TILE_SIZE == box->y0 / TILE_SIZE && box->x0 - last->x1 <= gap) {
            *last = box_union(*last, *box);
        } else if (frame->box_count == LINK_MAX_BOXES) {
            return false;
        } else {
            last = &frame->boxes[frame->box_count++];
            *last = *box;
        }
    }
    return true;
}

void canvas_take_changes(struct canvas *canvas, struct link_frame *frame)
{
    _Static_assert(LIMIT_IMAGE_SIDE / TILE_SIZE <= LINK_MAX_BOXES, "a box for each row of tiles must fit");
    frame->width = canvas->size.width;
    frame->height = canvas->size.height;
    if (!list_changes(canvas, TILE_SIZE / 4, frame))
        list_changes(canvas, canvas->size.width, frame);
    canvas->box_count = 0;
}
