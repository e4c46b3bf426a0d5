#include "shapes.h"

#include <err.h>
#include <stdlib.h>

#include "mesh/vector.h"

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

float random_unit(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (float)(*state >> 8) / (1 << 24);
}

struct shape shape_blank(size_t vertex_count, size_t triangle_count)
{
    return (struct shape){.vertex_count = vertex_count,
                          .triangle_count = triangle_count,
                          .positions = allocate(3 * vertex_count, sizeof(float)),
                          .normals = allocate(3 * vertex_count, sizeof(float)),
                          .indices = allocate(3 * triangle_count, sizeof(uint32_t))};
}

/* The corners go counter-clockwise. */
static void set_quad(struct shape *shape, size_t quad, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t corners[] = {a, b, c, a, c, d};
    for (int k = 0; k < 6; k++)
        shape->indices[6 * quad + k] = corners[k];
}

static struct vector knot_centre(double t)
{
    double r = 2 + cos(3 * t);
    return (struct vector){1.7 * r * cos(2 * t), r * sin(2 * t), -sin(3 * t)};
}

struct shape shape_knot(int along, int around)
{
    struct shape shape = shape_blank((size_t)along * around, (size_t)2 * along * around);
    for (int i = 0; i < along; i++) {
        double t = 2 * M_PI * i / along;
        struct vector tangent = vector_unit(vector_sub(knot_centre(t + 1e-5), knot_centre(t - 1e-5)));
        struct vector a = vector_unit(vector_cross(tangent, (struct vector){0, 0, 1}));
        struct vector b = vector_cross(tangent, a);
        for (int j = 0; j < around; j++) {
            double angle = 2 * M_PI * j / around;
            struct vector normal = vector_add(vector_scale(a, cos(angle)), vector_scale(b, sin(angle)));
            uint32_t ring = i * around, next_ring = (i + 1) % along * around, next = (j + 1) % around;
            size_t vertex = ring + j;
            vector_to_floats(vector_add(knot_centre(t), vector_scale(normal, 0.62)),
                             &shape.positions[3 * vertex]);
            vector_to_floats(normal, &shape.normals[3 * vertex]);
            set_quad(&shape, vertex, ring + j, ring + next, next_ring + next, next_ring + j);
        }
    }
    return shape;
}

struct shape shape_grid(int cells, float half)
{
    uint32_t side = cells + 1;
    struct shape shape = shape_blank((size_t)side * side, (size_t)2 * cells * cells);
    for (int y = 0; y <= cells; y++)
        for (int x = 0; x <= cells; x++) {
            uint32_t vertex = y * side + x;
            shape.positions[3 * vertex] = half * (2.0F * x / cells - 1);
            shape.positions[3 * vertex + 1] = half * (2.0F * y / cells - 1);
            shape.normals[3 * vertex + 2] = 1;
            if (x < cells && y < cells)
                set_quad(&shape, y * cells + x, vertex, vertex + 1, vertex + side + 1, vertex + side);
        }
    return shape;
}

struct shape shape_cube(void)
{
    struct shape shape = shape_blank(24, 12);
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        float sign = face % 2 ? -1 : 1;
        for (int k = 0; k < 4; k++) {
            int first = 3 * (4 * face + k);
            shape.positions[first + axis] = shape.normals[first + axis] = sign;
            shape.positions[first + (axis + 1) % 3] = k == 1 || k == 2 ? sign : -sign;
            shape.positions[first + (axis + 2) % 3] = k < 2 ? -1 : 1;
        }
        set_quad(&shape, face, 4 * face, 4 * face + 1, 4 * face + 2, 4 * face + 3);
    }
    return shape;
}

void shape_map_cube(struct shape *cube)
{
    cube->uvs = allocate(2 * cube->vertex_count, sizeof(float));
    for (size_t i = 0; i < cube->vertex_count; i++) {
        cube->uvs[2 * i] = i % 4 == 1 || i % 4 == 2 ? 1 : 0;
        cube->uvs[2 * i + 1] = i % 4 < 2 ? 1 : 0;
    }
}

void shape_map_square(struct shape *square, float repeats)
{
    square->uvs = allocate(2 * square->vertex_count, sizeof(float));
    square->uvs[2] = square->uvs[6] = square->uvs[1] = square->uvs[3] = repeats;
}

void shape_finish(struct shape *shape)
{
    free(shape->uvs);
    free(shape->positions);
    free(shape->normals);
    free(shape->colors);
    free(shape->indices);
}

struct mesh_arrays shape_arrays(const struct shape *shape)
{
    return (struct mesh_arrays){.vertex_count = shape->vertex_count,
                                .triangle_count = shape->triangle_count,
                                .positions = shape->positions,
                                .normals = shape->normals,
                                .uvs = shape->uvs,
                                .colors = shape->colors,
                                .indices = shape->indices};
}
