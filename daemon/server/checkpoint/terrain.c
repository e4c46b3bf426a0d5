#include "body/terrain.h"

#include "server/checkpoint/assets.h"
#include "server/checkpoint/bodies.h"
#include "server/checkpoint/scenes.h"

static void save_heights(struct writer *writer, const char *name, const struct terrain_source *source)
{
    const struct terrain_noise *noise = &source->noise;
    struct command command = {&verbs[VERB_TERRAIN], .terrain.name = name};
    struct rasterd_terrain *keys = &command.terrain;
    if (source->form == TERRAIN_NOISE) {
        keys->seed = RASTERD_INTEGER(noise->seed);
        keys->resolution = RASTERD_INTEGER(noise->resolution);
        keys->octaves = RASTERD_INTEGER(noise->octaves);
        keys->frequency = RASTERD_NUMBER(noise->frequency);
        keys->roughness = RASTERD_NUMBER(noise->roughness);
        keys->ridges = RASTERD_NUMBER(noise->ridges);
    } else if (source->form == TERRAIN_IMAGE) {
        keys->heightmap = "map";
        asset_save(writer, keys->heightmap, source->image);
    } else if (source->form == TERRAIN_FLOATS) {
        keys->columns = RASTERD_INTEGER(source->columns);
        scene_save_array(writer, "heights", source->array);
    } else {
        int each = source->form == TERRAIN_WORDS ? 2 : 1;
        keys->columns = RASTERD_INTEGER(source->columns);
        keys->bits = RASTERD_INTEGER(each == 2 ? 16 : 8);
        scene_save_bytes(writer, "pixels", source->array, (size_t)source->columns * source->rows * each);
    }
    writer_add_command(writer, &command);
}

/* In two commands, since each may follow only one image. */
void terrain_save(struct writer *writer, const struct scene_object *node)
{
    const struct terrain_keys *keys = terrain_keys_of(node->node.body);
    const char *name = node->entry.key->name;
    save_heights(writer, name, &keys->field->source);
    if (keys->texture)
        asset_save(writer, "map", keys->texture);
    writer_add_command(writer,
                       &(struct command){&verbs[VERB_TERRAIN],
                                         .terrain = {.name = name,
                                                     .texture = keys->texture ? "map" : NULL,
                                                     .width = {keys->width > 0, keys->width},
                                                     .depth = {keys->depth > 0, keys->depth},
                                                     .height = {keys->height >= 0, keys->height},
                                                     .error = RASTERD_NUMBER(keys->error),
                                                     .palette = (enum rasterd_palette)(keys->palette + 1),
                                                     .sides = RASTERD_SWITCH(keys->sides)}});
}
