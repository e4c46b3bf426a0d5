#include "model/scene_shapes.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { AROUND = 64, RINGS = 32, BOX_FACES = 6 };

struct point {
    double position[3], normal[3], uv[2];
};

/* A shape is made of patches, which are grids. Seen from the front, u runs to the right and v down. */
struct shape {
    const char *name;
    int patches, columns, rows;
    struct point (*point)(int patch, double u, double v);
};

static struct point square_point(int face, double u, double v, double distance)
{
    /* Right and up of each face, the top first. */
    static const double axes[BOX_FACES][2][3] = {
        {{1, 0, 0}, {0, 0, -1}}, {{1, 0, 0}, {0, 0, 1}},  {{1, 0, 0}, {0, 1, 0}},
        {{-1, 0, 0}, {0, 1, 0}}, {{0, 0, -1}, {0, 1, 0}}, {{0, 0, 1}, {0, 1, 0}},
    };
    const double *right = axes[face][0], *up = axes[face][1];
    struct point point = {.uv = {u, v}};
    for (int i = 0; i < 3; i++) {
        point.normal[i] = right[(i + 1) % 3] * up[(i + 2) % 3] - right[(i + 2) % 3] * up[(i + 1) % 3];
        point.position[i] = (u - 0.5) * right[i] + (0.5 - v) * up[i] + distance * point.normal[i];
    }
    return point;
}

static struct point box_point(int patch, double u, double v)
{
    return square_point(patch, u, v, 0.5);
}

static struct point plane_point(int patch, double u, double v)
{
    return square_point(0, u, v, 0);
}

/* Exactly 0 at whole and half turns, so that seams and poles close. */
static double sine(double turns)
{
    return fmod(turns, 0.5) == 0 ? 0 : sin(2 * M_PI * turns);
}

static double cosine(double turns)
{
    return sine(turns + 0.25);
}

/* Turns a point of a profile about y. The seam is at the back, so the middle of a texture faces +z. */
static struct point revolve(double u, double v, double radius, double y, double outward, double upward)
{
    double x = -sine(u), z = -cosine(u);
    return (struct point){{radius * x, y, radius * z}, {outward * x, upward, outward * z}, {u, v}};
}

static struct point sphere_point(int patch, double u, double v)
{
    double outward = sine(v / 2), upward = cosine(v / 2);
    return revolve(u, v, outward / 2, upward / 2, outward, upward);
}

static struct point cylinder_point(int patch, double u, double v)
{
    if (patch == 0)
        return revolve(u, v, 0.5, 0.5 - v, 1, 0);
    double side = patch == 1 ? 1 : -1;
    struct point point = revolve(u, v, (patch == 1 ? v : 1 - v) / 2, side / 2, 0, side);
    point.uv[0] = 0.5 + point.position[0];
    point.uv[1] = 0.5 + side * point.position[2];
    return point;
}

static struct point torus_point(int patch, double u, double v)
{
    const double tube = 0.125, outward = -cosine(v), upward = sine(v);
    return revolve(u, v, 0.5 - tube + tube * outward, tube * upward, outward, upward);
}

static const struct shape shapes[] = {
    {"box", BOX_FACES, 1, 1, box_point},
    {"sphere", 1, AROUND, RINGS, sphere_point},
    {"cylinder", 3, AROUND, 1, cylinder_point},
    {"torus", 1, AROUND, RINGS, torus_point},
    {"plane", 1, 1, 1, plane_point},
};

const char *scene_shape_name(size_t index)
{
    return index < ARRAY_LENGTH(shapes) ? shapes[index].name : NULL;
}

static void append(struct scene_array *array, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((float *)array->values)[array->count++] = (float)numbers[i];
}

/* Leaves out those that have no area, at poles. */
static void append_triangle(struct scene_array *const arrays[], const uint32_t corners[3])
{
    const float(*positions)[3] = arrays[SCENE_POSITIONS]->values;
    for (int i = 0; i < 3; i++) {
        const float *a = positions[corners[i]], *b = positions[corners[(i + 1) % 3]];
        if (a[0] == b[0] && a[1] == b[1] && a[2] == b[2])
            return;
    }
    struct scene_array *indices = arrays[SCENE_INDICES];
    memcpy((uint32_t *)indices->values + indices->count, corners, 3 * sizeof(*corners));
    indices->count += 3;
}

static void append_patch(struct scene_array *const arrays[], const struct shape *shape, int patch)
{
    for (int row = 0; row <= shape->rows; row++) {
        for (int column = 0; column <= shape->columns; column++) {
            uint32_t here = (uint32_t)(arrays[SCENE_POSITIONS]->count / 3);
            struct point point =
                shape->point(patch, (double)column / shape->columns, (double)row / shape->rows);
            append(arrays[SCENE_POSITIONS], point.position, 3);
            append(arrays[SCENE_NORMALS], point.normal, 3);
            append(arrays[SCENE_UVS], point.uv, 2);
            if (row == 0 || column == 0)
                continue;
            uint32_t above = here - (uint32_t)shape->columns - 1;
            append_triangle(arrays, (uint32_t[3]){above - 1, here - 1, here});
            append_triangle(arrays, (uint32_t[3]){above - 1, here, above});
            arrays[SCENE_INDICES]->largest_index = here;
        }
    }
}

static int create(const struct shape *shape, struct budget *budget, struct scene_geometry **geometry)
{
    size_t patches = (size_t)shape->patches, columns = (size_t)shape->columns, rows = (size_t)shape->rows;
    size_t vertices = patches * (columns + 1) * (rows + 1);
    struct scene_array *arrays[SCENE_ARRAY_COUNT] = {
        [SCENE_POSITIONS] = scene_array_create(budget, 3 * vertices),
        [SCENE_NORMALS] = scene_array_create(budget, 3 * vertices),
        [SCENE_UVS] = scene_array_create(budget, 2 * vertices),
        [SCENE_INDICES] = scene_array_create(budget, 6 * patches * columns * rows),
    };
    *geometry = NULL;
    if (arrays[SCENE_POSITIONS] && arrays[SCENE_NORMALS] && arrays[SCENE_UVS] && arrays[SCENE_INDICES]) {
        for (int i = 0; i < SCENE_ARRAY_COUNT; i++) {
            if (arrays[i])
                arrays[i]->count = 0;
        }
        for (int patch = 0; patch < shape->patches; patch++)
            append_patch(arrays, shape, patch);
        *geometry = scene_geometry_create(budget, arrays, TOPOLOGY_TRIANGLES);
    }
    for (int i = 0; i < SCENE_ARRAY_COUNT; i++)
        scene_array_unref(arrays[i]);
    return *geometry ? 0 : -ENOMEM;
}

int scene_shape_create(const char *name, struct budget *budget, struct scene_geometry **geometry)
{
    for (size_t i = 0; i < ARRAY_LENGTH(shapes); i++) {
        if (strcmp(name, shapes[i].name) == 0)
            return create(&shapes[i], budget, geometry);
    }
    return -ENOENT;
}
