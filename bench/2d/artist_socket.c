#include <math.h>
#include <stdlib.h>

#include "child.h"
#include "shapes.h"
#include "workload.h"

#define PX RASTERD_PX

struct remote {
    struct artist artist;
    const struct workload *workload;
    struct child child;
};

static struct rasterd_color color_of(const float rgba[4])
{
    return RASTERD_RGBA(rgba[0], rgba[1], rgba[2], rgba[3]);
}

static int send_rect(struct rasterd *to, const struct workload *workload, const struct item *item,
                     struct rasterd_paint fill)
{
    double size = workload->size;
    struct rasterd_rect rect = {
        .x = PX(item->x), .y = PX(item->y), .w = PX(size), .h = PX(size), .fill = fill};
    if (workload->row == ROW_ROUNDED)
        rect.radius = PX(size / 4);
    return rasterd_rect(to, &rect);
}

static int send_image(struct rasterd *to, const struct workload *workload, const struct item *item)
{
    double size = workload->size, cosine = cos(item->angle), sine = sin(item->angle);
    struct rasterd_draw draw = {
        .asset = "image", .x = PX(item->x), .y = PX(item->y), .w = PX(size), .h = PX(size)};
    struct rasterd_step turn =
        RASTERD_MATRIX(cosine, sine, -sine, cosine, item->x + size / 2, item->y + size / 2);
    if (workload->row == ROW_ROTATED) {
        draw.x = draw.y = PX(-size / 2);
        draw.transform = (struct rasterd_transform){&turn, 1};
    }
    return rasterd_draw(to, &draw);
}

static struct rasterd_paint paint_of(const float rgba[4])
{
    return RASTERD_SOLID(color_of(rgba));
}

static int send_path(struct rasterd *to, const struct workload *workload, const struct item *item)
{
    struct rasterd_step place =
        RASTERD_MATRIX(workload->scale, 0, 0, workload->scale, workload->shift[0], workload->shift[1]);
    struct rasterd_path path = {
        .data = item->text, .fill = paint_of(item->colors[0]), .transform = {&place, 1}};
    if (item->colors[1][3] > 0) {
        path.stroke = paint_of(item->colors[1]);
        path.width = PX(item->stroke_width);
    }
    return rasterd_path(to, &path);
}

static int send_text(struct rasterd *to, const struct workload *workload, const struct item *item)
{
    struct rasterd_text text = {.x = PX(item->x),
                                .y = PX(item->y),
                                .string = item->text,
                                .size = PX(workload->size),
                                .font = TEXT_FONT,
                                .anchor = RASTERD_ANCHOR_BASELINE,
                                .fill = paint_of(item->colors[0])};
    if (workload->row == ROW_PAGE)
        text.w = PX(COLUMN_WIDTH);
    return rasterd_text(to, &text);
}

static int send_item(struct rasterd *to, const struct workload *workload, const struct item *item)
{
    double size = workload->size, x = item->x, y = item->y;
    const double *points = item->points;
    struct rasterd_paint paint = paint_of(item->colors[0]);
    if (workload_is_panel(workload, item))
        return rasterd_rect(
            to, &(struct rasterd_rect){
                    .x = PX(0), .y = PX(0), .w = PX(PANEL_WIDTH), .h = PX(SCREEN_HEIGHT), .fill = paint});
    switch (workload->row) {
    case ROW_OPAQUE:
    case ROW_RECT:
    case ROW_ROUNDED:
        return send_rect(to, workload, item, paint);
    case ROW_CIRCLE:
    case ROW_HIDDEN:
        return rasterd_circle(
            to, &(struct rasterd_circle){
                    .cx = PX(x + size / 2), .cy = PX(y + size / 2), .r = PX(size / 2), .fill = paint});
    case ROW_LINE:
        return rasterd_line(to, &(struct rasterd_line){.x0 = PX(points[0]),
                                                       .y0 = PX(points[1]),
                                                       .x1 = PX(points[2]),
                                                       .y1 = PX(points[3]),
                                                       .stroke = paint,
                                                       .width = PX(LINE_WIDTH)});
    case ROW_POLYGON:
        return rasterd_polygon(to, &(struct rasterd_polygon){.points = {points, (size_t)2 * POLYGON_CORNERS},
                                                             .fill = paint,
                                                             .rule = RASTERD_RULE_EVENODD});
    case ROW_GRADIENT:
        return send_rect(to, workload, item,
                         RASTERD_LINEAR(PX(x), PX(y), PX(x + size), PX(y + size), RASTERD_STOP(paint.color),
                                        RASTERD_STOP(color_of(item->colors[1]))));
    case ROW_TEXT:
    case ROW_PAGE:
        return send_text(to, workload, item);
    case ROW_TIGER:
        return send_path(to, workload, item);
    default:
        return send_image(to, workload, item);
    }
}

static void remote_draw(struct artist *artist)
{
    struct remote *remote = container_of(artist, struct remote, artist);
    struct child *child = &remote->child;
    for (int i = 0; i < remote->workload->count; i++)
        child_check(child, send_item(child->connection, remote->workload, &remote->workload->items[i]));
    child_check(child, rasterd_sync(child->connection, 0));
}

static void remote_clear(struct artist *artist)
{
    struct child *child = &container_of(artist, struct remote, artist)->child;
    struct rasterd_clear clear = {.fill = RASTERD_SOLID(RASTERD_HEX(BACKGROUND))};
    child_check(child, rasterd_clear(child->connection, &clear));
    child_check(child, rasterd_sync(child->connection, RASTERD_SYNC_SHOWN));
}

static uint32_t *remote_read(struct artist *artist)
{
    return child_screenshot(&container_of(artist, struct remote, artist)->child);
}

static void remote_destroy(struct artist *artist)
{
    struct remote *remote = container_of(artist, struct remote, artist);
    child_stop(&remote->child);
    free(remote);
}

struct artist *artist_socket(const struct workload *workload, const struct options *options)
{
    struct remote *remote = allocate(1, sizeof *remote);
    *remote = (struct remote){{remote_clear, remote_draw, remote_read, remote_destroy}, workload};
    /* The rows that measure filling must not gain from what later shapes cover. */
    if (workload->row < ROW_HIDDEN)
        setenv("RASTERD_DRAW_HIDDEN", "1", 1);
    child_start(&remote->child, options->daemon, SCREEN_WIDTH, SCREEN_HEIGHT, options->threads, options->isa);
    unsetenv("RASTERD_DRAW_HIDDEN");
    int side = workload->image_side;
    struct rasterd_asset asset = {.name = "image",
                                  .w = RASTERD_INTEGER(side),
                                  .h = RASTERD_INTEGER(side),
                                  .pixels = RASTERD_BYTES(workload->rgba, (size_t)side * side * 4)};
    if (side)
        child_check(&remote->child, rasterd_asset(remote->child.connection, &asset));
    return &remote->artist;
}
