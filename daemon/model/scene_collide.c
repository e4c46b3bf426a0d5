#include "model/scene_collide.h"

#include <errno.h>
#include <string.h>

#include "mesh/cluster.h"
#include "mesh/contact.h"
#include "model/body.h"
#include "model/stage.h"

/* Ends a search that has found all that was asked for. */
#define ENOUGH 1
/* With more instances outside the scene's hierarchy, the search builds one of its own. */
#define FEW_LOOSE 128

/* A node where it now is. */
struct party {
    const struct instance *instance;
    const struct scene_object *part, *whole;
    struct body *body; /* if there is one, the instance's mesh is only its outline */
    struct span span;
};

struct search {
    struct scene_flat flat;
    struct collisions *collisions;
    struct party first;
};

const struct scene_object *scene_whole(const struct scene *scene, const struct scene_object *node)
{
    while (node->node.is_part && node->parent)
        node = scene_get(scene, node->parent);
    return node;
}

static bool is_under(const struct scene *scene, const struct scene_object *node,
                     const struct scene_object *top)
{
    while (node && node != top)
        node = scene_get(scene, node->parent);
    return node != NULL;
}

static int compare(const struct scene_object *a, const struct scene_object *b)
{
    return a == b ? 0 : strcmp(a->entry.key->name, b->entry.key->name);
}

/* Gives where the pair is in the list, or would be. */
static bool is_known(const struct collisions *collisions, const struct party *a, const struct party *b,
                     size_t *place)
{
    size_t low = 0, high = collisions->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct scene_object *const *wholes = collisions->found[middle].wholes;
        int order = wholes[0] == a->whole ? compare(wholes[1], b->whole) : compare(wholes[0], a->whole);
        if (order == 0)
            return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *place = low;
    return false;
}

/* A body is felt for the pieces that are near another party. */
struct touch {
    struct feeling feeling;
    struct search *search;
    const struct party *felt, *other;
    struct contact *contact;
};

static int find_contact(struct search *search, const struct party *a, const struct party *b,
                        struct contact *contact);

static int wants_box(struct feeling *feeling, const struct scene_box *box, bool *wanted)
{
    const struct touch *touch = container_of(feeling, struct touch, feeling);
    struct span span = span_place(touch->felt->instance, box->low, box->high);
    *wanted = spans_meet(&span, &touch->other->span, touch->contact->slack);
    int error = work_yield(feeling->work);
    if (error || !*wanted || touch->other->body)
        return error;
    return contact_nears(touch->other->instance, &span, touch->contact->slack, feeling->work, wanted);
}

static int take_piece(struct feeling *feeling, const struct mesh *mesh)
{
    const struct touch *touch = container_of(feeling, struct touch, feeling);
    struct instance instance = *touch->felt->instance;
    instance.mesh = mesh;
    struct party piece = {&instance, .span = span_of_instance(&instance)};
    int error = find_contact(touch->search, &piece, touch->other, touch->contact);
    return !error && touch->contact->found ? ENOUGH : error;
}

static int find_contact(struct search *search, const struct party *a, const struct party *b,
                        struct contact *contact)
{
    if (!a->body && !b->body)
        return contact_find(a->instance, b->instance, search->flat.work, contact);
    struct touch touch = {{wants_box, take_piece, scene_budget(search->flat.scene), search->flat.work},
                          search,
                          a->body ? a : b,
                          a->body ? b : a,
                          contact};
    int error = touch.felt->body->type->feel(touch.felt->body, &touch.feeling);
    return error == ENOUGH ? 0 : error;
}

static int try_pair(struct search *search, const struct party *a, const struct party *b)
{
    struct collisions *collisions = search->collisions;
    struct contact contact = {.slack = contact_slack(&a->span, &b->span)};
    size_t place;
    if (!spans_meet(&a->span, &b->span, contact.slack) || is_known(collisions, a, b, &place))
        return 0;
    int error = find_contact(search, a, b, &contact);
    if (error || !contact.found)
        return error;
    if (budget_reserve(scene_budget(search->flat.scene), &collisions->found, &collisions->capacity,
                       collisions->count + 1, sizeof *collisions->found))
        return -ENOMEM;
    struct collision *at = &collisions->found[place];
    memmove(at + 1, at, (collisions->count++ - place) * sizeof *at);
    struct vector position = contact.position;
    *at = (struct collision){
        {a->whole, b->whole}, {a->part, b->part}, {position.x, position.y, position.z}, contact.slack};
    return collisions->count == collisions->most ? ENOUGH : 0;
}

static bool has_surface(const struct scene_flat *flat, size_t index)
{
    const struct scene_object *node = flat->origins[index].node;
    return node && (node->node.body ? node->node.body->type->feel != NULL
                                    : flat->view.instances[index].mesh->cluster_count > 0);
}

static struct party party_of(const struct scene_flat *flat, size_t index)
{
    const struct instance *instance = &flat->view.instances[index];
    const struct scene_object *node = flat->origins[index].node;
    return (struct party){instance, node, scene_whole(flat->scene, node), node->node.body,
                          span_of_instance(instance)};
}

/* Without a subject each pair comes up twice, and counts when its names are in order. */
static int try_neighbour(struct walk *walk, size_t index)
{
    struct search *search = walk->data;
    if (!has_surface(&search->flat, index))
        return 0;
    const struct scene_object *subject = search->collisions->subject;
    struct party second = party_of(&search->flat, index);
    bool wanted =
        subject ? second.whole != search->first.whole && !is_under(search->flat.scene, second.part, subject)
                : compare(search->first.whole, second.whole) < 0;
    int error = scene_flat_step(&search->flat);
    return error || !wanted ? error : try_pair(search, &search->first, &second);
}

static double may_meet(struct walk *walk, const struct bough *bough)
{
    const struct span *first = &((const struct search *)walk->data)->first.span;
    const struct span span = {vector_of_doubles(bough->low), vector_of_doubles(bough->high)};
    return spans_meet(first, &span, contact_slack(first, &span));
}

static int try_instances(struct search *search, const struct view *view, size_t first, size_t end)
{
    struct scene_flat *flat = &search->flat;
    const struct scene_object *subject = search->collisions->subject;
    int error = 0;
    for (size_t i = first; i < end && !error && !(error = scene_flat_step(flat)); i++) {
        if (!has_surface(flat, i) || (subject && !is_under(flat->scene, flat->origins[i].node, subject)))
            continue;
        search->first = party_of(flat, i);
        error = view_walk(view, &(struct walk){may_meet, try_neighbour, .data = search}, flat->work);
    }
    return error;
}

static int try_scene(struct search *search, struct canopy *own)
{
    const struct scene_flat *flat = &search->flat;
    const struct scene_object *subject = search->collisions->subject;
    struct view view = flat->view;
    size_t loose = view_first_loose(&view), first = 0, end = loose;
    if (subject && flat->stage) {
        first = stage_find(flat->stage, subject->entry.key);
        end = flat->stage->slots[first].end;
    }
    int error = 0;
    if (view.instance_count - loose > FEW_LOOSE) {
        error = canopy_build(own, view.instances, view.instance_count, scene_budget(flat->scene), flat->work);
        view.canopy = own;
    }
    if (error || (error = try_instances(search, &view, first, end)))
        return error;
    return try_instances(search, &view, loose, view.instance_count);
}

int scene_collide(struct scene *scene, int64_t time, struct work *work, struct collisions *collisions)
{
    struct search search = {.collisions = collisions};
    struct canopy own = {0};
    int error = scene_place(&search.flat, scene, time, work);
    if (!error)
        error = try_scene(&search, &own);
    canopy_finish(&own);
    scene_flat_finish(&search.flat);
    return error == ENOUGH ? 0 : error;
}
