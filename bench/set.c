#include "set.h"

#include <math.h>
#include <stdlib.h>

#include "figure.h"
#include "mesh/vector.h"
#include "model.h"

#define TEXTURE_SIDE 512
#define MODEL_HEIGHT 6.4
/* A round spans several refreshes, so that none is spared the composing of the daemon's output. */
#define ROUND_NS (100 * (int64_t)NS_PER_MS)
#define LEAST_FRAMES 2

static struct material orange(enum shading shading)
{
    return (struct material){shading, {0.9F, 0.45F, 0.2F, 1}, 0.588F, 32};
}

static void light_with(struct set *set, float ambient, float intensity)
{
    for (int k = 0; k < 3; k++) {
        set->stage.view.ambient[k] = ambient;
        set->light.color[k] = intensity;
    }
}

static void add_floor(struct set *set, struct material material, float half, double y)
{
    set->floor = shape_grid(1, half);
    set->props[set->stage.prop_count++] =
        (struct prop){&set->floor, material, {{1, 0, 0, 0}, {0, 0, 1, y}, {0, -1, 0, 0}}};
}

static void add_knot(struct set *set, const struct recipe *recipe)
{
    set->shape = shape_knot(recipe->along, recipe->around);
    set->props[set->stage.prop_count++] =
        (struct prop){&set->shape, orange(recipe->shading), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    light_with(set, 0.15F, 0.85F);
}

static void add_shadow(struct set *set)
{
    struct material grey = set->props[0].material;
    grey.color[0] = grey.color[1] = grey.color[2] = 0.6F;
    add_floor(set, grey, 14, -3.6);
    struct view *view = &set->stage.view;
    view->shadows = SHADOWS_MAP;
    set->light.casts_shadows = true;
    view->shadow_size = 2048;
    view->shadow_cascades = 1;
    view->shadow_softness = 1;
}

/* Checks, with a grain in every texel. */
static struct image *paint_texture(struct budget *budget)
{
    uint32_t *pixels = allocate((size_t)TEXTURE_SIDE * TEXTURE_SIDE, sizeof *pixels), seed = 12345;
    for (int y = 0; y < TEXTURE_SIDE; y++)
        for (int x = 0; x < TEXTURE_SIDE; x++)
            pixels[y * TEXTURE_SIDE + x] =
                ((x ^ y) & 64 ? 0xffd8c8a0 : 0xff506890) + 0x010101 * (uint32_t)(32 * random_unit(&seed));
    struct image *texture = pictures_image(pixels, TEXTURE_SIDE, TEXTURE_SIDE, budget);
    free(pixels);
    return texture;
}

static void add_cubes(struct set *set, const struct recipe *recipe)
{
    set->textures[0] = paint_texture(&set->budget);
    const struct material material = {recipe->shading, {1, 1, 1, 1}, 0, 32, .maps = {{set->textures[0]}}};
    set->shape = shape_cube();
    shape_map_cube(&set->shape);
    uint32_t seed = 12345;
    for (int i = 0; i < SET_CUBES; i++) {
        double x = 40 * random_unit(&seed) - 20, y = 1 + 15 * random_unit(&seed),
               z = 30 * random_unit(&seed) - 20;
        double yaw = 2 * M_PI * random_unit(&seed), half = 0.72, c = half * cos(yaw), s = half * sin(yaw);
        set->props[set->stage.prop_count++] =
            (struct prop){&set->shape, material, {{c, 0, s, x}, {0, half, 0, y}, {-s, 0, c, z}}};
    }
    add_floor(set, material, 100, 0);
    shape_map_square(&set->floor, 25);
    light_with(set, 0.3F, 0.7F);
    struct camera *camera = &set->stage.view.camera;
    camera->eye[1] = 9;
    camera->eye[2] = 30;
    camera->target[1] = 5;
}

static struct vector turn(const double transform[3][4], const float v[3])
{
    struct vector from = vector_of_floats(v);
    return (struct vector){vector_dot(vector_of_doubles(transform[0]), from),
                           vector_dot(vector_of_doubles(transform[1]), from),
                           vector_dot(vector_of_doubles(transform[2]), from)};
}

/* A GL program would put still cubes in one buffer, and not pay for a thousand draw calls. */
static void merge_cubes(struct set *set)
{
    const struct shape *cube = &set->shape;
    size_t vertices = cube->vertex_count, corners = 3 * cube->triangle_count;
    set->merged = shape_blank(SET_CUBES * vertices, SET_CUBES * cube->triangle_count);
    for (size_t i = 0; i < SET_CUBES; i++) {
        const struct prop *prop = &set->props[i];
        struct vector centre = {prop->transform[0][3], prop->transform[1][3], prop->transform[2][3]};
        for (size_t k = 0; k < vertices; k++) {
            size_t to = 3 * (i * vertices + k);
            vector_to_floats(vector_add(centre, turn(prop->transform, &cube->positions[3 * k])),
                             &set->merged.positions[to]);
            vector_to_floats(turn(prop->transform, &cube->normals[3 * k]), &set->merged.normals[to]);
        }
        for (size_t k = 0; k < corners; k++)
            set->merged.indices[i * corners + k] = (uint32_t)(i * vertices) + cube->indices[k];
    }
    shape_map_cube(&set->merged);
    set->peer_props[0] =
        (struct prop){&set->merged, set->props[0].material, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    set->peer_props[1] = set->props[SET_CUBES];
    set->peer_stage.props = set->peer_props;
    set->peer_stage.prop_count = ARRAY_LENGTH(set->peer_props);
}

/* Scales and moves it to the middle of the picture. */
static void frame_prop(struct prop *prop)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * prop->shape->vertex_count; i++) {
        low[i % 3] = fmin(low[i % 3], prop->shape->positions[i]);
        high[i % 3] = fmax(high[i % 3], prop->shape->positions[i]);
    }
    double scale = MODEL_HEIGHT / (high[1] - low[1]);
    for (int k = 0; k < 3; k++) {
        prop->transform[k][k] = scale;
        prop->transform[k][3] = -scale * (low[k] + high[k]) / 2;
    }
}

static void add_model(struct set *set, const struct recipe *recipe, const char *rasterctl, const char *path)
{
    struct prop *prop = &set->props[set->stage.prop_count++];
    prop->shape = &set->shape;
    model_load(rasterctl, path, &set->budget, &set->shape, &prop->material);
    set->textures[0] = prop->material.maps[MAP_COLOR].image;
    set->textures[1] = prop->material.maps[MAP_METAL_ROUGH].image;
    if (recipe->shading != SHADING_PBR)
        prop->material = orange(recipe->shading);
    frame_prop(prop);
    light_with(set, 0.15F, 0.85F);
}

struct set *set_create(const struct recipe *recipe, const struct options *options)
{
    char path[PATH_MAX];
    if (recipe->file && !options_find_sample(options, recipe->file, path))
        return NULL;
    struct set *set = allocate(1, sizeof *set);
    budget_init(&set->budget, NULL, SIZE_MAX);
    set->light = (struct light){LIGHT_DIRECTIONAL, {0.4, 0.8, 0.6}};
    set->stage = (struct stage){
        .view = {.width = 1920,
                 .height = 1080,
                 .samples = recipe->samples,
                 .background = 0xff1a1f29,
                 .environment = 1,
                 .exposure = 1,
                 .camera = {.eye = {0, 1.5, 10.2}, .up = {0, 1, 0}, .fov = 45, .near = 0.5, .far = 200},
                 .lights = &set->light,
                 .light_count = 1},
        .props = set->props};
    if (recipe->file)
        add_model(set, recipe, options->rasterctl, path);
    else if (recipe->subject == SUBJECT_CUBES)
        add_cubes(set, recipe);
    else
        add_knot(set, recipe);
    if (recipe->subject == SUBJECT_SHADOW)
        add_shadow(set);
    set->peer_stage = set->stage;
    if (recipe->subject == SUBJECT_CUBES)
        merge_cubes(set);
    return set;
}

void set_destroy(struct set *set)
{
    shape_finish(&set->shape);
    shape_finish(&set->floor);
    shape_finish(&set->merged);
    for (size_t i = 0; i < ARRAY_LENGTH(set->textures); i++)
        image_unref(set->textures[i]);
    free(set);
}

static void draw_frame(struct set *set, struct renderer *renderer, int frame)
{
    struct camera camera = set->stage.view.camera;
    camera.eye[0] = 0.2 * sin(frame * 0.1);
    if (set->stage.view.shadows)
        set->light.from[0] = 0.4 + 0.02 * sin(frame * 0.1);
    renderer->draw(renderer, &camera);
}

double set_time_frames(struct set *set, struct renderer *renderer, int64_t duration)
{
    int64_t start = now_ns(), elapsed = 0;
    int count = 0;
    for (; count < LEAST_FRAMES || elapsed < duration; count++) {
        draw_frame(set, renderer, ++set->frames);
        elapsed = now_ns() - start;
    }
    return (double)elapsed / NS_PER_MS / count;
}

double set_time_round(struct set *set, struct renderer *renderer)
{
    return set_time_frames(set, renderer, ROUND_NS);
}

double set_compare(struct set *set, struct renderer *ours, struct renderer *theirs, const char *name,
                   const struct options *options)
{
    draw_frame(set, ours, -1);
    draw_frame(set, theirs, -1);
    return figure_compare(options, name, ours->read(ours), theirs->read(theirs), set->stage.view.width,
                          set->stage.view.height);
}
