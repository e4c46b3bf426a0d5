#include "server/checkpoint/volumes.h"

#include <errno.h>
#include <string.h>

#include "body/voxels.h"

/* A cube with this many nodes is a blob of its own. */
enum { BLOB_WEIGHT = 64 };

// NOLINTBEGIN(misc-no-recursion): the tree's height is fixed

static void save_blob(struct writer *writer, struct voxel_cube cube);

static void save_cube(struct writer *writer, struct voxel_cube cube)
{
    if (!cube.node) {
        writer_add(writer, TAG_COLOR, &cube.color, sizeof cube.color);
    } else if (cube.node->run_count) {
        writer_add(writer, TAG_BRICK, voxel_runs(cube.node), cube.node->run_count * sizeof(uint32_t));
    } else {
        writer_add(writer, TAG_FORK, NULL, 0);
        for (int i = 0; i < 8 && !writer->error; i++) {
            const struct voxel_cube child = cube.node->children[i];
            (child.node && child.node->weight >= BLOB_WEIGHT ? save_blob : save_cube)(writer, child);
        }
    }
}

static void save_blob(struct writer *writer, struct voxel_cube cube)
{
    if (cube.node && writer_add_stamped(writer, TAG_VOXELS, &cube.node->stamp))
        return;
    struct writer inner = writer_within(writer);
    save_cube(&inner, cube);
    writer_add_blob(writer, TAG_VOXELS, &inner, cube.node ? &cube.node->stamp : NULL);
}

void volume_save(struct writer *writer, const struct scene_object *node)
{
    const struct voxels *voxels = voxels_of(node->node.body);
    const struct rasterd_voxels keys = {.name = node->entry.key->name,
                                        .detail = RASTERD_NUMBER(voxels->detail)};
    writer_add_command(writer, &(struct command){&verbs[VERB_VOXELS], .voxels = keys});
    if (writer->scribe)
        writer->scribe->voxels(writer->scribe, &voxels->root);
    else
        save_blob(writer, voxels->root);
}

/* The records of one blob, and the last that was read. */
struct cursor {
    struct volume_loading *loading;
    const struct source *source;
    struct buffer records;
    struct record record;
};

static bool is_color(uint32_t color)
{
    return !color || color / VOXEL_SOLID == 1;
}

static int load_brick(const struct record *record, struct budget *budget, struct voxel_cube *cube)
{
    uint32_t voxels[BRICK_VOXELS], count = 0, run;
    for (size_t at = 0; at + sizeof run <= record->size; at += sizeof run) {
        memcpy(&run, record->value + at, sizeof run);
        const uint32_t end = count + (run >> VOXEL_RUN_SHIFT) + 1, color = run % (1U << VOXEL_RUN_SHIFT);
        if (end > BRICK_VOXELS || !is_color(color))
            return -EBADMSG;
        while (count < end)
            voxels[count++] = color;
    }
    return count == BRICK_VOXELS ? voxel_pack(voxels, (struct voxel_cube){0}, budget, cube) : -EBADMSG;
}

static int load_blob(struct volume_loading *loading, const struct source *source, const struct record *link,
                     int height, struct voxel_cube *cube);

/* Here and in load_blob, the caller unrefs the cube, which it has zeroed, in any case. */
static int load_cube(struct cursor *cursor, int height, struct voxel_cube *cube)
{
    const struct record *record = &cursor->record;
    struct budget *budget = &cursor->source->owner->budget;
    if (record->tag == TAG_COLOR)
        return record_value(record, &cube->color, sizeof cube->color) || !is_color(cube->color) ? -EBADMSG
                                                                                                : 0;
    if (record->tag != (height ? TAG_FORK : TAG_BRICK))
        return -EBADMSG;
    if (!height)
        return load_brick(record, budget, cube);
    struct voxel_cube children[8] = {0};
    int error = 0;
    for (int i = 0; i < 8 && !error; i++)
        error = !record_next(&cursor->records, &cursor->record) ? -EBADMSG
                : record->tag == TAG_VOXELS
                    ? load_blob(cursor->loading, cursor->source, record, height - 1, &children[i])
                    : load_cube(cursor, height - 1, &children[i]);
    if (!error)
        error = voxel_join(children, height, (struct voxel_cube){0}, budget, cube);
    for (int i = 0; i < 8; i++)
        voxel_unref(children[i]);
    return error;
}

static int load_blob(struct volume_loading *loading, const struct source *source, const struct record *link,
                     int height, struct voxel_cube *cube)
{
    struct voxel_memo_key key = {.words[3] = height};
    if (record_value(link, key.words, sizeof(struct stamp)) < 0)
        return -EBADMSG;
    if (voxel_memo_get(&loading->cubes, &key, cube))
        return 0;
    struct cursor cursor = {loading, source};
    int error = record_get_records(source, link, &cursor.records);
    if (!error)
        error = record_next(&cursor.records, &cursor.record) ? load_cube(&cursor, height, cube) : -EBADMSG;
    buffer_finish(&cursor.records);
    return error ? error : voxel_memo_put(&loading->cubes, &key, *cube, &source->owner->budget);
}

// NOLINTEND(misc-no-recursion)

int volume_follow(struct volume_loading *loading, const struct source *source, const struct scene *scene,
                  const struct command *command)
{
    loading->last = NULL;
    if (command->verb->kind != VERB_VOXELS)
        return 0;
    /* A save never has shapes, which could take any time. */
    if (command->voxels.at.count || command->voxels.box.count || command->voxels.ball.count)
        return -EBADMSG;
    loading->last = voxels_of(scene_find(scene, SCENE_NODE, command->voxels.name)->node.body);
    return voxels_settle(loading->last, source->work);
}

/* Bodies with the same voxels get the same meshes. */
static int share_cache(struct volume_loading *loading, struct voxels *voxels)
{
    const struct voxel_memo_key key = {{(uintptr_t)voxels->root.node}};
    struct voxel_cube first;
    if (voxel_memo_get(&loading->roots, &key, &first)) {
        struct mesh_cache *cache = mesh_cache_ref(voxels_of(loading->bodies[first.color])->cache);
        mesh_cache_unref(voxels->cache);
        voxels->cache = cache;
        return 0;
    }
    if (budget_reserve(voxels->budget, &loading->bodies, &loading->capacity, loading->count + 1,
                       sizeof(struct body *)))
        return -ENOMEM;
    first = (struct voxel_cube){.color = (uint32_t)loading->count};
    loading->bodies[loading->count++] = body_ref(&voxels->body);
    return voxel_memo_put(&loading->roots, &key, first, voxels->budget);
}

int volume_load(struct volume_loading *loading, const struct source *source, const struct record *link)
{
    struct voxels *voxels = loading->last;
    if (!voxels)
        return -EBADMSG;
    voxel_unref(voxels->root);
    voxels->root = (struct voxel_cube){0};
    const int error = load_blob(loading, source, link, VOXEL_ROOT_HEIGHT, &voxels->root);
    return error || !voxels->root.node ? error : share_cache(loading, voxels);
}

void volume_loading_finish(struct volume_loading *loading)
{
    voxel_memo_finish(&loading->cubes);
    voxel_memo_finish(&loading->roots);
    for (size_t i = 0; i < loading->count; i++)
        body_unref(loading->bodies[i]);
    budget_free(loading->bodies);
}
