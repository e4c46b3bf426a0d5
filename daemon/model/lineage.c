#include "model/lineage.h"

#include <errno.h>

#include "base/shelf.h"
#include "model/stage.h"

/* A stage that serves fewer pictures has cost more than it saved, so the next is put off ever longer. */
enum { WORTHWHILE_PICTURES = 4, LONGEST_DELAY = 64 };

struct lineage {
    atomic_size_t refs;
    atomic_uint_least64_t serial;
    _Atomic(struct stage *) stage; /* NULL while it is lent */
    struct shelved shelved;
};

static void destroy_stage(struct stage *stage)
{
    if (!stage)
        return;
    stage_strike(stage);
    scene_map_finish(&stage->objects);
    budget_free(stage);
}

static void give_up(struct shelved *thing, bool lent)
{
    destroy_stage(atomic_exchange(&container_of(thing, struct lineage, shelved)->stage, NULL));
}

struct lineage *lineage_create(struct budget *budget)
{
    struct lineage *lineage = budget_zalloc(budget, 1, sizeof *lineage);
    if (!lineage)
        return NULL;
    atomic_init(&lineage->refs, 1);
    lineage->shelved.budget = budget;
    lineage->shelved.give_up = give_up;
    return lineage;
}

struct lineage *lineage_ref(struct lineage *lineage)
{
    atomic_fetch_add(&lineage->refs, 1);
    return lineage;
}

void lineage_unref(struct lineage *lineage)
{
    if (atomic_fetch_sub(&lineage->refs, 1) > 1)
        return;
    shelf_remove(budget_shelf(lineage->shelved.budget), &lineage->shelved);
    destroy_stage(lineage->stage);
    budget_free(lineage);
}

uint64_t lineage_serial(struct lineage *lineage)
{
    return atomic_fetch_add_explicit(&lineage->serial, 1, memory_order_relaxed);
}

/* A bare stage gives way to one that another worker has left meanwhile. */
static void keep(struct lineage *lineage, struct stage *stage)
{
    if (stage->slots)
        destroy_stage(atomic_exchange(&lineage->stage, stage));
    else if (!atomic_compare_exchange_strong(&lineage->stage, &(struct stage *){NULL}, stage))
        destroy_stage(stage);
    shelf_put(budget_shelf(lineage->shelved.budget), &lineage->shelved);
}

/* One of the two has no instances. */
static void swap_instances(struct stage *stage, struct scene_flat *flat)
{
    struct instance *instances = stage->instances;
    struct scene_origin *origins = stage->origins;
    const size_t capacity = stage->instance_capacity;
    stage->instances = flat->instances;
    stage->origins = flat->origins;
    stage->instance_capacity = flat->capacity;
    flat->view.instances = flat->instances = instances;
    flat->origins = origins;
    flat->capacity = capacity;
}

/* A scene gets a stage once it has stayed much the same from one picture to the next. */
static int advance(struct stage *stage, struct scene_flat *flat)
{
    int error = stage->slots ? 0 : stage_compare(stage, flat);
    if (error || stage->wait > 0) {
        stage->wait -= !error;
        return error ? error : -EAGAIN;
    }
    swap_instances(stage, flat);
    error = stage->slots ? stage_follow(stage, flat) : stage_set(stage, flat);
    if (!error) {
        stage->served = min_int(stage->served + 1, WORTHWHILE_PICTURES);
        return 0;
    }
    swap_instances(stage, flat);
    stage->delay = stage->served < WORTHWHILE_PICTURES ? min_int(2 * stage->delay + 1, LONGEST_DELAY) : 0;
    stage_strike(stage);
    stage->wait = stage->delay;
    return error;
}

int lineage_lend(struct lineage *lineage, struct scene_flat *flat)
{
    struct stage *stage = atomic_exchange(&lineage->stage, NULL);
    if (scene_node_count(flat->scene) < STAGE_LEAST_NODES || !scene_settings(flat->scene)->cull) {
        destroy_stage(stage);
        return 0;
    }
    int error = stage ? advance(stage, flat) : -EAGAIN;
    if (!stage)
        stage = budget_zalloc(scene_budget(flat->scene), 1, sizeof *stage);
    if (!stage)
        return 0;
    scene_map_finish(&stage->objects);
    stage->objects = scene_map_copy(scene_objects(flat->scene));
    if (error)
        keep(lineage, stage);
    else
        flat->stage = stage;
    return error == -EAGAIN || error == -ENOMEM ? 0 : error;
}

void lineage_reclaim(struct lineage *lineage, struct scene_flat *flat)
{
    if (!flat->stage)
        return;
    swap_instances(flat->stage, flat);
    if (flat->spoilt)
        destroy_stage(flat->stage);
    else
        keep(lineage, flat->stage);
    flat->stage = NULL;
}
