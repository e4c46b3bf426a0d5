#include "render/ornaments.h"

#include "pixel/bounds.h"
#include "pixel/spans.h"

/* The ring and the cursor are white with a dark edge, so one of the two shows on any background. */
#define WHITE 0xffffffff
#define BLACK 0xff000000
#define EDGE_COLOR 0xff14181f

#define SAMPLES 12
#define DARK_LUMA 0.4

/* The arrow, with its tip at the origin. */
#define ARROW_WIDTH 12
#define ARROW_HEIGHT 19
#define ARROW_EDGE 1.2
static const struct point arrow[] = {{0, 0},      {0, 16},     {4, 12.4}, {6.8, 18.8},
                                     {9.4, 17.7}, {6.7, 11.4}, {12, 11.4}};

/* Adds up a sheet's light and its coverage, from a grid of its pixels. */
static void weigh(const struct stack_item *item, double *light, double *coverage)
{
    struct box box = box_intersect(sheet_bounds(item->sheet), box_move(item->box, -item->x, -item->y));
    if (box_empty(box))
        return;
    double area = (double)box_width(box) * box_height(box);
    for (int i = 0; i < SAMPLES * SAMPLES; i++) {
        uint32_t pixel =
            sheet_pixel(item->sheet, box.x0 + (box_width(box) - 1) * (i % SAMPLES) / (SAMPLES - 1),
                        box.y0 + (box_height(box) - 1) * (i / SAMPLES) / (SAMPLES - 1));
        *light += area * (0.3 * (pixel >> 16 & 255) + 0.59 * (pixel >> 8 & 255) + 0.11 * (pixel & 255));
        *coverage += area * (pixel >> 24);
    }
}

void ornament_press(struct stack_item *tint, int members)
{
    double light = 0, coverage = 0;
    for (int i = 1; i <= members; i++)
        if (tint[i].sheet)
            weigh(&tint[i], &light, &coverage);
    tint->color = light < DARK_LUMA * coverage ? WHITE : BLACK;
    tint->amount = WHOLE_SHARE * 28 / 100;
}

/* From the inside, a ring is a gap, a white band and a dark one, each `amount` wide. */
static int ring_width(const struct stack_item *ring)
{
    return 2 * (int)ring->amount;
}

/* As round as it can be without cutting a square corner. */
static int ring_radius(const struct stack_item *ring)
{
    return min_int(3 * (int)ring->amount + ring_width(ring),
                   min_int(box_width(ring->box), box_height(ring->box)) / 2);
}

struct stack_item ornament_ring(struct box around, struct box visible, int side)
{
    struct stack_item ring = {
        .kind = ITEM_RING, .amount = (uint32_t)max_int(2, side / 160), .id = {0, ITEM_RING}};
    ring.box = ring.clip = box_intersect(box_grow(around, (int)ring.amount + ring_width(&ring)), visible);
    return ring;
}

/* A cursor's `amount` is the arrow's height. */
struct stack_item ornament_cursor(int x, int y, struct box visible, int side)
{
    int height = max_int(ARROW_HEIGHT, side / 36), margin = (int)ceil(ARROW_EDGE * height / ARROW_HEIGHT) + 1;
    struct box box =
        box_grow((struct box){x, y, x + height * ARROW_WIDTH / ARROW_HEIGHT + 2, y + height + 1}, margin);
    box = box_intersect(box, visible);
    return (struct stack_item){.kind = ITEM_CURSOR,
                               .amount = (uint32_t)height,
                               .box = box,
                               .x = x,
                               .y = y,
                               .clip = box,
                               .id = {0, ITEM_CURSOR}};
}

struct box ornament_hole(const struct stack_item *item)
{
    if (item->kind != ITEM_RING)
        return (struct box){0};
    return box_grow(item->box, -max_int(ring_radius(item), ring_width(item)));
}

/* Each depth is how far the pixel's centre lies within that shape. */
static uint32_t edged(double white_depth, double edge_depth)
{
    uint32_t white = (uint32_t)(clamp_double(white_depth + 0.5, 0, 1) * 255 + 0.5);
    uint32_t edge = (uint32_t)(clamp_double(edge_depth + 0.5, 0, 1) * 255 + 0.5);
    return pixel_over(pixel_scale(WHITE, white), pixel_scale(EDGE_COLOR, edge));
}

static uint32_t ring_pixel(const struct stack_item *ring, int x, int y)
{
    struct box box = ring->box;
    double radius = ring_radius(ring);
    struct point out = {radius - 0.5 - min_int(x - box.x0, box.x1 - 1 - x),
                        radius - 0.5 - min_int(y - box.y0, box.y1 - 1 - y)};
    double inward = radius - (out.x > 0 && out.y > 0 ? point_length(out) : max_double(out.x, out.y));
    double outward = ring_width(ring) - inward;
    return edged(min_double(inward - ring->amount, outward), min_double(inward, outward));
}

static uint32_t cursor_pixel(const struct stack_item *cursor, int x, int y)
{
    double unit = (double)cursor->amount / ARROW_HEIGHT, nearest = INFINITY;
    struct point at = {(x - cursor->x) / unit, (y - cursor->y) / unit};
    bool inside = false;
    for (size_t i = 0; i < ARRAY_LENGTH(arrow); i++) {
        struct point from = arrow[i], to = arrow[(i + 1) % ARRAY_LENGTH(arrow)];
        struct point side = point_subtract(to, from), offset = point_subtract(at, from);
        double along = clamp_double(point_dot(offset, side) / point_dot(side, side), 0, 1);
        nearest = min_double(nearest, point_distance(offset, point_scale(side, along)));
        inside ^= (from.y > at.y) != (to.y > at.y) && (point_cross(side, offset) > 0) == (side.y > 0);
    }
    double depth = (inside ? nearest : -nearest) * unit;
    return edged(depth + 0.5, depth + 0.5 + ARROW_EDGE * unit);
}

void ornament_paint(const struct stack_item *item, struct box part, uint32_t *to, int stride)
{
    struct box hole = ornament_hole(item);
    for (int y = part.y0; y < part.y1; y++, to += stride) {
        for (int x = part.x0; x < part.x1; x++) {
            if (box_has(hole, x, y))
                continue;
            uint32_t pixel = item->kind == ITEM_RING ? ring_pixel(item, x, y) : cursor_pixel(item, x, y);
            to[x - part.x0] = pixel_over(pixel, to[x - part.x0]);
        }
    }
}
