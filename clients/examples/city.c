/* Builds a city from a seed: thousands of nodes that share two built-in meshes and a few materials. */
#include <math.h>
#include <rasterd.h>
#include <stdio.h>
#include <stdlib.h>

struct city {
    struct rasterd *connection;
    uint64_t random;
    int nodes;
};

static double between(struct city *city, double low, double high)
{
    city->random = city->random * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ldexp((double)(city->random >> 32), -32);
}

/* Stands a mesh of w by h by d on the point x, y, z. */
static void put(struct city *city, const char *mesh, const char *material, double x, double y, double z,
                double w, double h, double d)
{
    char name[16];
    (void)snprintf(name, sizeof name, "n%d", city->nodes++);
    rasterd_node(city->connection, &(struct rasterd_node){.name = name,
                                                          .mesh = mesh,
                                                          .material = material,
                                                          .position = RASTERD_VECTOR(x, y + h / 2, z),
                                                          .scale = RASTERD_VECTOR(w, h, d)});
}

static void build_house(struct city *city, double x, double z, double height)
{
    static const char *const walls[] = {"brick", "sand", "white", "steel", "glass"};
    const char *wall = walls[(int)between(city, 0, 3) + (height > 3 ? 2 : 0)];
    double w = between(city, 1.1, 1.45), d = between(city, 1.1, 1.45);
    int y = 0;
    for (; y < height; y++) {
        put(city, "box", wall, x, y, z, w, 1, d);
        if (y + 1 >= height || between(city, 0, 1) < 0.25) {
            put(city, "box", "roof", x, y + 1, z, w + 0.05, 0.05, d + 0.05);
            w *= 0.82;
            d *= 0.82;
        }
    }
    put(city, "box", "pavement", x + between(city, -0.2, 0.2) * w, y, z, w / 3, 0.2, d / 3);
}

static void build_block(struct city *city, double x, double z, double height)
{
    int trees = between(city, 0, 1) < 0.15 ? 14 : 0;
    put(city, "box", trees ? "grass" : "pavement", x, 0, z, 3.4, 0.05, 3.4);
    for (int i = 0; i < trees; i++) {
        double east = between(city, -1.3, 1.3), south = between(city, -1.3, 1.3);
        double size = between(city, 0.4, 0.8);
        put(city, "sphere", "leaves", x + east, 0.1, z + south, size, size * 1.2, size);
    }
    for (int i = 0; i < 4 && !trees; i++)
        build_house(city, x + (i & 1 ? 0.8 : -0.8), z + (i & 2 ? 0.8 : -0.8),
                    0.5 + height * pow(between(city, 0.2, 1), 2));
    put(city, "box", "taxi", x + between(city, -1.5, 1.5), 0, z + 1.9, 0.36, 0.14, 0.16);
}

int main(int argc, char **argv)
{
    static const char *const setting[] = {
        "layer city",
        "clear fill=linear(0,0,0,30%,#6f9fd8,#f6dcc0)",
        "scene city/view shadows=map ambient=#66749a orbit=on",
        "camera eye=27,13,36 target=0,3,0 fov=36",
        "light sun from=-5,4,4 color=#ffe0b0 intensity=1.2",
        "material brick texture=facade color=#d08a6c",
        "material sand texture=facade color=#ecd2a4",
        "material white texture=facade color=#f4f0ea",
        "material steel texture=facade color=#a9bccd",
        "material glass texture=facade color=#7db6d6 specular=0.6",
        "material roof color=#8f8c8c",
        "material pavement color=#bdb8b0",
        "material road color=#4c4e56 specular=0",
        "material grass color=#86b058",
        "material leaves color=#4f9048 specular=0",
        "material taxi color=gold",
    };
    struct city city = {.random = argc > 1 ? strtoull(argv[1], NULL, 10) : 1};
    if (rasterd_connect(&city.connection, NULL, 10000) < 0) {
        fprintf(stderr, "city: no daemon answers at %s\n", rasterd_default_socket());
        return 1;
    }

    uint8_t facade[32][32][3]; /* four storeys of four windows */
    for (int y = 0; y < 32; y++)
        for (int x = 0; x < 32; x++)
            for (int k = 0; k < 3; k++)
                facade[y][x][k] = (x + 6) % 8 < 4 && (y + 6) % 8 < 5 ? 70 + 25 * k : 255;
    rasterd_begin(city.connection);
    rasterd_asset(city.connection, &(struct rasterd_asset){.name = "facade",
                                                           .w = RASTERD_INTEGER(32),
                                                           .h = RASTERD_INTEGER(32),
                                                           .format = RASTERD_FORMAT_RGB,
                                                           .pixels = RASTERD_BYTES(facade, sizeof facade)});
    for (size_t i = 0; i < sizeof setting / sizeof *setting; i++)
        rasterd_send_line(city.connection, setting[i]);
    put(&city, "box", "road", 0, -1, 0, 100, 1, 100);
    for (int x = -48; x <= 48; x += 4)
        for (int z = -48; z <= 48; z += 4)
            build_block(&city, x, z, 1.5 + 11 * exp(-(x * x + z * z) / 150.0));
    rasterd_commit(city.connection);

    int result = rasterd_sync(city.connection, 0);
    if (result < 0)
        fprintf(stderr, "city: %s\n", rasterd_error(city.connection));
    rasterd_disconnect(city.connection);
    return result < 0;
}
