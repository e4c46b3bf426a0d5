#include "mesh/crate.h"

#include <string.h>

/* Each side adds at most a corner to a convex face. Twice that leaves room for rounding. */
#define POLYGON_LIMIT (4 + 2 * FRUSTUM_SIDES)

static void extent_add_point(struct extent *extent, struct vector point)
{
    for (int k = 0; k < 3; k++)
        extent_widen(extent, k, vector_dot(extent->axes[k], point), vector_dot(extent->axes[k], point));
}

static struct vector crate_corner(const struct crate *crate, int bits)
{
    struct vector corner = crate->centre;
    for (int k = 0; k < 3; k++)
        corner = vector_add(corner, vector_scale(crate->arms[k], bits >> k & 1 ? 1 : -1));
    return corner;
}

static bool crate_holds(const struct crate *crate, struct vector point)
{
    for (int k = 0; k < 3; k++) {
        struct vector normal = vector_cross(crate->arms[(k + 1) % 3], crate->arms[(k + 2) % 3]);
        if (!(fabs(vector_dot(normal, vector_sub(point, crate->centre))) <
              fabs(vector_dot(normal, crate->arms[k]))))
            return false;
    }
    return true;
}

static int cut_polygon(struct vector *corners, int count, const struct halfspace *side)
{
    struct vector kept[POLYGON_LIMIT];
    int kept_count = 0;
    for (int i = 0; i < count && kept_count + 2 <= POLYGON_LIMIT; i++) {
        struct vector a = corners[i], b = corners[(i + 1) % count];
        double from = vector_dot(side->normal, a) + side->offset,
               to = vector_dot(side->normal, b) + side->offset;
        if (from >= 0)
            kept[kept_count++] = a;
        if ((from >= 0) != (to >= 0))
            kept[kept_count++] = vector_add(a, vector_scale(vector_sub(b, a), from / (from - to)));
    }
    memcpy(corners, kept, kept_count * sizeof *kept);
    return kept_count;
}

struct frustum frustum_between(const struct frame *frame, double begin, double end)
{
    double x = (frame->view->width / 2.0 + 1) / frame->focal,
           y = (frame->view->height / 2.0 + 1) / frame->focal;
    struct frustum frustum;
    frame_sides(frame, 1, begin, end, frustum.sides);
    for (int i = 0; i < 8; i++) {
        double z = i & 4 ? end : begin, size = frame->perspective ? z : 1;
        frustum.corners[i] = (struct vector){(i & 1 ? x : -x) * size, (i & 2 ? y : -y) * size, z};
    }
    return frustum;
}

void extent_add_visible(struct extent *extent, const struct crate *crate, const struct frustum *frustum)
{
    static const int faces[6][4] = {{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                    {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}};
    unsigned crossed = 0;
    for (int i = 0; i < FRUSTUM_SIDES; i++) {
        double inside = vector_dot(frustum->sides[i].normal, crate->centre) + frustum->sides[i].offset;
        double reach = crate_reach(crate, frustum->sides[i].normal);
        if (!(inside >= -reach))
            return;
        crossed |= (unsigned)(inside < reach) << i;
    }
    if (!crossed) {
        extent_add_crate(extent, crate);
        return;
    }
    for (int face = 0; face < 6; face++) {
        struct vector corners[POLYGON_LIMIT];
        int count = 4;
        for (int i = 0; i < count; i++)
            corners[i] = crate_corner(crate, faces[face][i]);
        for (int i = 0; i < FRUSTUM_SIDES; i++)
            if (crossed >> i & 1)
                count = cut_polygon(corners, count, &frustum->sides[i]);
        for (int i = 0; i < count; i++)
            extent_add_point(extent, corners[i]);
    }
    for (int i = 0; i < 8; i++)
        if (crate_holds(crate, frustum->corners[i]))
            extent_add_point(extent, frustum->corners[i]);
}
