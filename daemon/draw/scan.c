#include "draw/scan.h"

#include <errno.h>
#include <limits.h>

#include "base/zeroing.h"
#include "draw/scan_kernels.h"

/* The extra run keeps the rows of a wide path from falling into the same cache sets. */
static int stride_for(int width)
{
    return (width + SCAN_REACH + TILE_SIZE) / TILE_SIZE * TILE_SIZE + RUN_LENGTH;
}

int scan_init(struct scanner *scan, struct budget *budget, int width, enum isa isa, struct work *work)
{
    size_t pixels = (size_t)stride_for(width + TILE_SIZE - 1) * TILE_SIZE;
    int error;
    *scan = (struct scanner){
        work_zalloc(work, budget, 1, pixels * sizeof *scan->deltas + pixels / RUN_LENGTH, &error)};
    if (!scan->deltas)
        return error;
    scan->kernels = ISA_SELECT(isa, scan_kernels);
    scan->marks = (uint8_t *)(scan->deltas + pixels);
    return 0;
}

void scan_finish(struct scanner *scan)
{
    budget_free(scan->deltas);
}

/*
 * An aliased edge may reach beyond the columns from `left` to `right`. In each row it
 * winds the pixels whose centres lie on it or to its right, whichever way it runs. Returns the effort.
 */
static int add_aliased_edge(struct scanner *scan, struct edge edge, int left, int right)
{
    const int half = FIXED_ONE / 2;
    int sign = edge.y0 < edge.y1 ? 1 : -1;
    if (sign < 0)
        edge = (struct edge){edge.x1, edge.y1, edge.x0, edge.y0};
    int64_t dx = edge.x1 - edge.x0, dy = edge.y1 - edge.y0;
    int first = max_int((edge.y0 + half - 1) >> FIXED_SHIFT, scan->y0);
    int end = min_int((edge.y1 + half - 1) >> FIXED_SHIFT, scan->y1);

    for (int y = first; y < end; y++) {
        int64_t crossing = (edge.x0 - half) * dy + dx * (y * FIXED_ONE + half - edge.y0);
        int x = crossing > 0 ? (int)((crossing - 1) / (dy * FIXED_ONE)) + 1 : 0;
        x = min_int(max_int(x, left), right);
        size_t pixel = (size_t)y * (size_t)scan->stride + (size_t)x;
        scan->deltas[pixel] += (uint32_t)(sign * (1 << AREA_SHIFT));
        scan->marks[pixel / RUN_LENGTH] = 1;
        scan->x0 = min_int(scan->x0, x);
        scan->x1 = max_int(scan->x1, x + 1);
    }
    return 30 + 15 * max_int(end - first, 0);
}

void scan_bundle(const struct edge *edges, size_t count, struct bundle *bundles)
{
    for (size_t first = 0; first < count; first += BUNDLE_EDGES) {
        struct bundle bundle = {INT_MAX, INT_MIN};
        for (size_t i = first; i < first + BUNDLE_EDGES && i < count; i++) {
            bundle.top = min_int(bundle.top, min_int(edges[i].y0, edges[i].y1));
            bundle.bottom = max_int(bundle.bottom, max_int(edges[i].y0, edges[i].y1));
        }
        *bundles++ = bundle;
    }
}

int scan_edges(struct scanner *scan, const struct edge *edges, size_t count, const struct bundle *bundles,
               struct box area, struct meter *meter)
{
    struct box origin = tile_box(area.x0 >> TILE_SHIFT, area.y0 >> TILE_SHIFT);
    scan->stride = stride_for(area.x1 - origin.x0);
    scan->y0 = area.y0 - origin.y0;
    scan->y1 = area.y1 - origin.y0;
    scan->x0 = INT_MAX;
    scan->x1 = 0;

    int dx = origin.x0 * FIXED_ONE, dy = origin.y0 * FIXED_ONE;
    int top = area.y0 * FIXED_ONE, bottom = area.y1 * FIXED_ONE;
    for (size_t first = 0; first < count; first += BUNDLE_EDGES) {
        const struct bundle *bundle = bundles ? &bundles[first / BUNDLE_EDGES] : NULL;
        size_t end =
            bundle && (bundle->bottom <= top || bundle->top >= bottom) ? first : first + BUNDLE_EDGES;
        int effort = 10;
        for (size_t i = first; i < end && i < count; i++) {
            struct edge edge = edges[i];
            if (max_int(edge.y0, edge.y1) <= top || min_int(edge.y0, edge.y1) >= bottom)
                continue;
            edge = (struct edge){edge.x0 - dx, edge.y0 - dy, edge.x1 - dx, edge.y1 - dy};
            effort += scan->aliased ? add_aliased_edge(scan, edge, area.x0 - origin.x0, area.x1 - origin.x0)
                                    : scan->kernels->add_edge(scan, &edge);
        }
        int error = meter_add(meter, effort);
        if (error)
            return error;
    }
    return 0;
}
