#include "model/stage.h"

#include <errno.h>
#include <string.h>

enum {
    /* Past one part in so many of the nodes, changing or moving them costs more than flattening all. */
    CHANGED_SHARE = 8,
    MOVING_SHARE = 4,
    SPARE_SLOTS = 256,
};

static const struct instance gap = {&gap_mesh, &scene_default_material.resolved};

static uint32_t *table_entry(const struct stage *stage, const struct scene_key *key)
{
    for (size_t at = key->hash / SCENE_KIND_COUNT;; at++) {
        uint32_t *entry = &stage->table[at & (stage->table_size - 1)];
        const struct scene_object *object = *entry ? stage->slots[*entry - 1].object : NULL;
        if (!*entry || (object && object->entry.key == key))
            return entry;
    }
}

uint32_t stage_find(const struct stage *stage, const struct scene_key *key)
{
    return key ? *table_entry(stage, key) - 1 : SLOT_NONE;
}

static uint64_t use_bit(const struct scene_key *key)
{
    return key ? UINT64_C(1) << key->hash / SCENE_KIND_COUNT % 64 : 0;
}

static bool has_slot(const struct scene_entry *entry)
{
    return entry->key->kind == SCENE_NODE || entry->key->kind == SCENE_LIGHT;
}

static bool is_extra(const struct scene_object *object)
{
    return object->entry.key->kind == SCENE_LIGHT || object->node.body;
}

static int list_slot(struct slot_list *list, size_t slot, struct budget *budget)
{
    int error = budget_reserve(budget, &list->items, &list->capacity, list->count + 1, sizeof *list->items);
    if (!error)
        list->items[list->count++] = (uint32_t)slot;
    return error;
}

static void put_instance(struct stage *stage, struct scene_flat *flat, size_t index, const struct mesh *mesh)
{
    struct instance *instance = &flat->instances[index];
    stage->shown += (size_t)(mesh != &gap_mesh) - (instance->mesh != &gap_mesh);
    instance->mesh = mesh;
    if (mesh == &gap_mesh) {
        instance->material = gap.material;
        flat->origins[index] = (struct scene_origin){0};
    }
    canopy_update(&stage->canopy, flat->instances, index);
}

static const struct material *material_for(struct slot *slot, struct budget *budget)
{
    const struct scene_material *material = slot->material ? slot->material : &scene_default_material;
    if (!scene_flat_blends(material, slot->geometry))
        return &material->resolved;
    if (!slot->blended)
        slot->blended = budget_alloc(budget, sizeof *slot->blended);
    if (slot->blended) {
        *slot->blended = material->resolved;
        slot->blended->alpha = ALPHA_BLEND;
    }
    return slot->blended;
}

/* Its parent is up to date. Even a gap has its node's transform. */
static int refresh(struct stage *stage, struct scene_flat *flat, size_t index, const struct pose *pose)
{
    struct slot *slot = &stage->slots[index];
    const struct slot *above = slot->parent == SLOT_NONE ? NULL : &stage->slots[slot->parent];
    slot->shown = slot->object && (!above || above->shown);
    slot->uses = 0;
    struct placing placing = {0};
    int error = 0;
    if (slot->shown && slot->object->entry.key->kind == SCENE_NODE) {
        error = scene_flat_place(flat, slot->object, above ? flat->instances[slot->parent].transform : NULL,
                                 above ? above->material : NULL, pose, &placing);
        slot->shown = placing.shown;
        slot->own_material = placing.own_material;
        slot->geometry = placing.geometry;
        slot->material = placing.material;
        slot->uses =
            placing.shown ? use_bit(slot->object->node.mesh) | use_bit(slot->object->node.material) : 0;
    }
    struct instance *instance = &flat->instances[index];
    memcpy(instance->transform, placing.transform, sizeof placing.transform);
    if (error || !placing.mesh || slot->object->node.body) {
        put_instance(stage, flat, index, &gap_mesh);
        return error ? error : scene_flat_step(flat);
    }
    instance->material = material_for(slot, scene_budget(flat->scene));
    if (!instance->material)
        return -ENOMEM;
    flat->origins[index] = placing_origin(&placing, slot->object);
    put_instance(stage, flat, index, placing.mesh);
    return scene_flat_step(flat);
}

/* Gives slots to all the objects that come after one, or after none. */
static int append_slots(struct stage *stage, struct scene_flat *flat, const struct scene_object *object)
{
    int error = 0;
    while (!error && (object = scene_next(flat->scene, object))) {
        error = scene_flat_step(flat);
        if (!has_slot(&object->entry))
            continue;
        uint32_t *entry = table_entry(stage, object->entry.key);
        if (*entry || stage->count == stage->capacity)
            return -EAGAIN;
        const uint32_t index = (uint32_t)stage->count++, parent = stage_find(stage, object->parent);
        stage->slots[index] = (struct slot){object, .parent = parent, .end = index + 1};
        flat->instances[index] = gap;
        *entry = index + 1;
        for (uint32_t above = parent; above != SLOT_NONE; above = stage->slots[above].parent)
            stage->slots[above].end = index + 1;
        stage->lists_stale |=
            is_extra(object) || object->node.motion || (parent != SLOT_NONE && stage->slots[parent].moves);
    }
    return error;
}

static void mark_posed(struct stage *stage, uint32_t index)
{
    for (; index != SLOT_NONE && !stage->slots[index].posed; index = stage->slots[index].parent)
        stage->slots[index].posed = true;
}

static int list_posed(struct stage *stage, struct scene_flat *flat)
{
    int error = 0;
    for (size_t i = 0; i < stage->moving.count && !error; i++) {
        const struct motion *motion = stage->slots[stage->moving.items[i]].object->node.motion;
        mark_posed(stage, stage->moving.items[i]);
        for (size_t k = 0; motion && k < motion->joint_count && !error; k++) {
            mark_posed(stage, stage_find(stage, motion->joints[k].node));
            error = scene_flat_step(flat);
        }
    }
    /* A body may ask the pose about itself. */
    for (size_t i = 0; i < stage->extras.count; i++)
        if (stage->slots[stage->extras.items[i]].object->entry.key->kind == SCENE_NODE)
            mark_posed(stage, stage->extras.items[i]);
    stage->posed_count = 0;
    for (size_t i = 0; i < stage->count && !error; i++) {
        if (!stage->slots[i].posed)
            continue;
        error = budget_reserve(scene_budget(flat->scene), &stage->posed, &stage->posed_capacity,
                               stage->posed_count + 1, sizeof(const struct scene_object *));
        if (!error)
            stage->posed[stage->posed_count++] = stage->slots[i].object;
    }
    return error;
}

static int make_lists(struct stage *stage, struct scene_flat *flat)
{
    struct budget *budget = scene_budget(flat->scene);
    int error = 0;
    stage->moving.count = stage->extras.count = 0;
    stage->lists_stale = false;
    for (size_t i = 0; i < stage->count && !error; i++) {
        struct slot *slot = &stage->slots[i];
        const struct scene_object *object = slot->object;
        slot->posed = false;
        slot->moves = object && object->entry.key->kind == SCENE_NODE &&
                      (motion_moves(object->node.motion) ||
                       (slot->parent != SLOT_NONE && stage->slots[slot->parent].moves));
        error = slot->moves ? list_slot(&stage->moving, i, budget) : 0;
        if (!error)
            error = object && is_extra(object) ? list_slot(&stage->extras, i, budget) : scene_flat_step(flat);
    }
    if (!error && stage->moving.count + stage->extras.count > stage->count / MOVING_SHARE)
        return -EAGAIN;
    return error ? error : list_posed(stage, flat);
}

int stage_set(struct stage *stage, struct scene_flat *flat)
{
    struct budget *budget = scene_budget(flat->scene);
    const size_t count = scene_node_count(flat->scene) + scene_count(flat->scene, SCENE_LIGHT);
    stage->capacity = count + count / CHANGED_SHARE + SPARE_SLOTS;
    stage->table_size = (size_t)2 << (63 - __builtin_clzll(stage->capacity + stage->capacity / 2));
    stage->slots = budget_alloc_array(budget, stage->capacity, sizeof *stage->slots);
    stage->table = budget_zalloc(budget, stage->table_size, sizeof *stage->table);
    stage->canopy.lacking = true;
    int error = stage->slots && stage->table ? scene_flat_reserve(flat, stage->capacity) : -ENOMEM;
    if (error || (error = append_slots(stage, flat, NULL)) || (error = make_lists(stage, flat)))
        return error;
    for (size_t i = 0; i < stage->count && !error; i++)
        error = refresh(stage, flat, i, NULL);
    return error;
}

/* What differs between the objects that a stage has and the scene's. */
struct changes {
    struct stage *stage;
    struct scene_flat *flat;
    size_t allowance;
    struct slot_list edited;
    size_t added;
    uint64_t uses;
};

static int count_change(void *data, const struct scene_entry *before, const struct scene_entry *after)
{
    struct changes *changes = data;
    return changes->allowance-- ? scene_flat_step(changes->flat) : -EAGAIN;
}

static int note_change(void *data, const struct scene_entry *before, const struct scene_entry *after)
{
    struct changes *changes = data;
    struct stage *stage = changes->stage;
    int error = count_change(data, before, after);
    if (error || !before || !has_slot(before)) {
        changes->added += !before && has_slot(after);
        changes->uses |= before ? use_bit(before->key) : 0;
        return error;
    }
    const struct scene_object *old = (const struct scene_object *)before,
                              *fresh = (const struct scene_object *)after;
    if (fresh && fresh->arrival != old->arrival)
        return -EAGAIN;
    const uint32_t index = stage_find(stage, before->key);
    struct slot *slot = &stage->slots[index];
    slot->object = fresh;
    stage->removed += !fresh;
    if (before->key->kind == SCENE_LIGHT) {
        stage->lists_stale |= !fresh;
        return 0;
    }
    stage->lists_stale |= slot->posed || (fresh && (fresh->node.motion || fresh->node.body));
    if (changes->flat->origins[index].node)
        changes->flat->origins[index].node = fresh;
    /* A parent is edited whenever its children come and go. */
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): may err on one side
    if (fresh && memcmp(&old->node, &fresh->node, sizeof old->node) == 0)
        return 0;
    return list_slot(&changes->edited, index, scene_budget(changes->flat->scene));
}

/* Lists the nodes whose mesh or material is not what it was. */
static int note_users(struct changes *changes)
{
    const struct stage *stage = changes->stage;
    const struct scene *scene = changes->flat->scene;
    int error = 0;
    for (size_t i = 0; changes->uses && i < stage->count && !error; i++) {
        const struct slot *slot = &stage->slots[i];
        if (!(slot->uses & changes->uses) || !slot->object)
            continue;
        const struct scene_object *shape = scene_get(scene, slot->object->node.mesh);
        if ((shape ? shape->geometry : NULL) != slot->geometry ||
            scene_get(scene, slot->object->node.material) != slot->own_material)
            error = changes->allowance-- ? list_slot(&changes->edited, i, scene_budget(scene)) : -EAGAIN;
        if (!error)
            error = scene_flat_step(changes->flat);
    }
    return error;
}

/* They can have slots only if they come last. */
static int add_newcomers(struct changes *changes)
{
    struct stage *stage = changes->stage;
    const size_t before = stage->count;
    size_t last = before;
    while (last > 0 && !stage->slots[last - 1].object)
        last--;
    int error = append_slots(stage, changes->flat, last ? stage->slots[last - 1].object : NULL);
    return error || stage->count - before == changes->added ? error : -EAGAIN;
}

static int refresh_edited(const struct changes *changes)
{
    struct stage *stage = changes->stage;
    size_t total = 0;
    for (size_t i = 0; i < changes->edited.count; i++)
        total += stage->slots[changes->edited.items[i]].end - changes->edited.items[i];
    int error = total > stage->count / MOVING_SHARE ? -EAGAIN : 0;
    for (size_t i = 0; i < changes->edited.count && !error; i++)
        for (size_t k = changes->edited.items[i], end = stage->slots[k].end; k < end && !error; k++)
            error = refresh(stage, changes->flat, k, NULL);
    return error;
}

int stage_compare(const struct stage *stage, struct scene_flat *flat)
{
    struct changes changes = {.flat = flat, .allowance = scene_node_count(flat->scene) / CHANGED_SHARE};
    return scene_map_compare(&stage->objects, scene_objects(flat->scene), count_change, &changes);
}

int stage_follow(struct stage *stage, struct scene_flat *flat)
{
    struct changes changes = {stage, flat, scene_node_count(flat->scene) / CHANGED_SHARE};
    const size_t before = stage->count;
    int error = scene_map_compare(&stage->objects, scene_objects(flat->scene), note_change, &changes);
    if (!error && stage->removed > stage->count / 2)
        error = -EAGAIN;
    if (!error)
        error = note_users(&changes);
    if (!error)
        error = refresh_edited(&changes);
    if (!error && changes.added)
        error = add_newcomers(&changes);
    for (size_t i = before; i < stage->count && !error; i++)
        error = refresh(stage, flat, i, NULL);
    budget_free(changes.edited.items);
    return error || !stage->lists_stale ? error : make_lists(stage, flat);
}

int stage_pose(struct stage *stage, struct scene_flat *flat)
{
    int error = 0;
    for (size_t i = 0; i < stage->moving.count && !error; i++)
        error = refresh(stage, flat, stage->moving.items[i], flat->pose);
    if (error || !canopy_is_due(&stage->canopy))
        return error;
    return canopy_build(&stage->canopy, flat->instances, stage->count, scene_budget(flat->scene), flat->work);
}

void stage_strike(struct stage *stage)
{
    for (size_t i = 0; i < stage->count; i++)
        budget_free(stage->slots[i].blended);
    budget_free(stage->slots);
    budget_free(stage->table);
    budget_free(stage->moving.items);
    budget_free(stage->extras.items);
    budget_free(stage->posed);
    budget_free(stage->instances);
    budget_free(stage->origins);
    canopy_finish(&stage->canopy);
    *stage = (struct stage){.objects = stage->objects, .delay = stage->delay};
}
