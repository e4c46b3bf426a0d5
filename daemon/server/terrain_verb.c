#include "server/terrain_verb.h"

#include <errno.h>

#include "body/terrain.h"
#include "model/scene_objects.h"
#include "protocol/limits.h"
#include "server/scene_verbs_keys.h"
#include "server/scene_verbs_mesh.h"

SAME_ORDER(RASTERD_PALETTE_ON, TERRAIN_PALETTE_ON);
SAME_ORDER(RASTERD_PALETTE_OFF, TERRAIN_PALETTE_OFF);

static const struct terrain_keys default_keys = {.height = -1, .error = 3, .sides = true};
static const struct terrain_noise default_noise = {
    .resolution = 1025, .octaves = 16, .frequency = 2, .roughness = 0.48, .ridges = 0.6};

static bool shapes_noise(const struct rasterd_terrain *keys)
{
    return keys->seed.given || keys->resolution.given || keys->octaves.given || keys->frequency.given ||
           keys->roughness.given || keys->ridges.given;
}

static bool changes_look(const struct rasterd_terrain *keys)
{
    return keys->texture || keys->width.given || keys->depth.given || keys->height.given ||
           keys->error.given || keys->palette || keys->sides;
}

static int noise_source(const struct rasterd_terrain *keys, const struct terrain_source *old,
                        struct terrain_source *source, struct refusal *refusal)
{
    if (old && old->form != TERRAIN_NOISE && !keys->seed.given)
        return refuse(refusal, "terrain: the heights of \"%s\" are not noise; seed= would replace them",
                      excerpt(keys->name, strlen(keys->name)).text);
    struct terrain_noise noise = old && old->form == TERRAIN_NOISE ? old->noise : default_noise;
    if (keys->seed.given)
        noise.seed = (uint32_t)keys->seed.value;
    set_int(&noise.resolution, keys->resolution);
    set_int(&noise.octaves, keys->octaves);
    noise.frequency = given_or(keys->frequency, noise.frequency);
    noise.roughness = given_or(keys->roughness, noise.roughness);
    noise.ridges = given_or(keys->ridges, noise.ridges);
    *source = (struct terrain_source){TERRAIN_NOISE, noise.resolution, noise.resolution, noise};
    return 0;
}

static int list_source(const struct rasterd_terrain *keys, struct scene_array *const lists[],
                       struct terrain_source *source, struct refusal *refusal)
{
    const char *key = lists[0] ? "heights" : "pixels";
    size_t each = keys->bits.value == 16 ? 2 : 1, given = lists[0] ? lists[0]->count : keys->pixels.count;
    size_t columns =
        keys->columns.given ? (size_t)keys->columns.value : (size_t)sqrt((double)given / (double)each);
    size_t rows = columns ? given / each / columns : 0;
    const char *unit = lists[0] ? "numbers" : "bytes";
    if (!keys->columns.given && (columns < 2 || columns * columns * each != given))
        return refuse(refusal, "terrain %s=: %zu %s make no square of 2x2 or more; give columns=", key, given,
                      unit);
    if (rows < 2 || rows * columns * each != given)
        return refuse(refusal, "terrain %s=: expected two or more whole rows of %zu %s; got %zu", key,
                      columns * each, unit, given);
    if (rows > LIMIT_IMAGE_SIDE)
        return refuse(refusal, "terrain %s=: %zu rows are too many; the limit is %d", key, rows,
                      LIMIT_IMAGE_SIDE);
    enum terrain_form form = lists[0] ? TERRAIN_FLOATS : each == 2 ? TERRAIN_WORDS : TERRAIN_BYTES;
    *source = (struct terrain_source){form, (int)columns, (int)rows, .array = lists[0] ? lists[0] : lists[1]};
    return 0;
}

static int image_source(struct image *image, struct terrain_source *source, struct refusal *refusal)
{
    if (image->width < 2 || image->height < 2)
        return refuse(refusal, "terrain heightmap=: expected at least 2x2 pixels; got %dx%d", image->width,
                      image->height);
    *source = (struct terrain_source){TERRAIN_IMAGE, image->width, image->height, .image = image};
    return 0;
}

/* Leaves the source without columns if the heights stay as they are. */
static int find_source(const struct rasterd_terrain *keys, const struct scene_inputs *inputs,
                       const struct terrain_source *old, struct terrain_source *source,
                       struct refusal *refusal)
{
    struct scene_array *const none[2] = {0};
    struct scene_array *const *lists = inputs->upload ? mesh_upload_lists(inputs->upload) : none;
    if (!!lists[0] + !!lists[1] + !!keys->heightmap + shapes_noise(keys) > 1)
        return refuse(refusal,
                      "terrain: give only one of heights=, pixels=, heightmap= and the keys of noise");
    if (keys->bits.given && !lists[1])
        return refuse(refusal, "terrain bits=: it goes with pixels=");
    if (lists[0] || lists[1])
        return list_source(keys, lists, source, refusal);
    if (keys->columns.given)
        return refuse(refusal, "terrain columns=: it goes with heights= or pixels=; noise has resolution=");
    if (keys->heightmap)
        return image_source(inputs->maps[TERRAIN_HEIGHT_MAP], source, refusal);
    if (!old && !keys->seed.given && strpbrk(keys->name, "./"))
        return refuse(refusal,
                      "terrain: the first word is the node's name; for a file, use `rasterctl terrain land "
                      "file=%s`, or for noise add seed=",
                      excerpt(keys->name, strlen(keys->name)).text);
    return old && !shapes_noise(keys) ? 0 : noise_source(keys, old, source, refusal);
}

static bool is_same_noise(const struct terrain_source *a, const struct terrain_source *b)
{
    const struct terrain_noise *one = &a->noise, *other = &b->noise;
    return a->form == TERRAIN_NOISE && b->form == TERRAIN_NOISE && one->seed == other->seed &&
           one->resolution == other->resolution && one->octaves == other->octaves &&
           one->frequency == other->frequency && one->roughness == other->roughness &&
           one->ridges == other->ridges;
}

/* Without a source, it shares the old field. NULL if memory is refused. */
static struct body *make_body(const struct rasterd_terrain *keys, const struct scene_inputs *inputs,
                              struct terrain_keys made, const struct terrain_source *source,
                              struct budget *budget)
{
    if (keys->texture)
        made.texture = inputs->maps[MAP_COLOR];
    made.width = given_or(keys->width, made.width);
    made.depth = given_or(keys->depth, made.depth);
    made.height = given_or(keys->height, made.height);
    made.error = given_or(keys->error, made.error);
    if (keys->palette)
        made.palette = (enum terrain_palette)(keys->palette - 1);
    set_switch(&made.sides, keys->sides);
    made.field = source ? terrain_field_create(source, budget) : terrain_field_ref(made.field);
    if (!made.field)
        return NULL;
    struct body *body = terrain_create(&made, budget);
    terrain_field_unref(made.field);
    return body;
}

int terrain_verb_apply(struct scene *scene, const struct command *command, const struct scene_inputs *inputs,
                       struct refusal *refusal)
{
    const struct rasterd_terrain *keys = &command->terrain;
    const struct scene_object *node = scene_find(scene, SCENE_NODE, keys->name);
    const struct terrain_keys *old = node ? terrain_keys_of(node->node.body) : NULL;
    struct terrain_source source = {0};
    int error = find_source(keys, inputs, old ? &old->field->source : NULL, &source, refusal);
    if (error)
        return error;
    bool same_field = old && (!source.columns || is_same_noise(&source, &old->field->source));
    struct body *body = same_field && !changes_look(keys)
                            ? body_ref(node->node.body)
                            : make_body(keys, inputs, old ? *old : default_keys, same_field ? NULL : &source,
                                        scene_budget(scene));
    return body ? scene_verbs_set_body(scene, command, body, inputs->now, refusal) : -ENOMEM;
}
