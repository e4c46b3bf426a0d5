#include "mesh/cloud_view.h"

#include <errno.h>

#include "mesh/cloud_points.h"
#include "mesh/slices.h"
#include "mesh/stroke.h"

/* A cell spans from half this many pixels up to all, which gives a slanted surface about a point for each. */
#define COARSEST_CELL 2.25F
/* A smaller disc could fall between the pixels' centres, or between 4 samples. */
#define PIXEL_RADIUS 0.71F
#define SAMPLE_RADIUS 0.4F
#define CROWD 256

/* A point of the mesh is inside where normal . point + offset >= 0. */
struct side {
    struct vector normal, breadth; /* the latter has the sizes of the normal's parts */
    double offset;
};

enum { SIDE_NEAR = 4, SIDE_COUNT };

/* One thread's own. */
struct walk {
    const struct cloud_place *place;
    struct box pixels;
    struct side sides[SIDE_COUNT], across, down;
    double grow; /* from a radius in the mesh to one in view space */
    cloud_visitor *visit;
    void *data;
};

struct span {
    double low, high;
};

static struct side make_side(const struct placement *placement, struct vector normal, double offset)
{
    const struct vector own = {vector_dot(normal, placement->columns[0]),
                               vector_dot(normal, placement->columns[1]),
                               vector_dot(normal, placement->columns[2])};
    return (struct side){
        own, {fabs(own.x), fabs(own.y), fabs(own.z)}, vector_dot(normal, placement->offset) + offset};
}

static inline struct span measure(const struct side *side, const struct cloud_node *node)
{
    const struct vector half = vector_scale(vector_of_floats(node->size), 0.5);
    const double middle =
        vector_dot(side->normal, vector_add(vector_of_floats(node->low), half)) + side->offset;
    const double reach = vector_dot(side->breadth, half) * (1 + 1e-5);
    return (struct span){middle - reach, middle + reach};
}

static void start_walk(struct walk *walk, const struct cloud_place *place, struct box pixels)
{
    const struct frame *frame = place->frame;
    const struct placement *placement = &place->placement;
    const double margin = place->least_radius + 0.1, slope = frame->perspective, fixed = !frame->perspective;
    const double x = frame->view->width / 2.0, y = frame->view->height / 2.0;
    const double left = (pixels.x0 - margin - x) / frame->focal,
                 right = (pixels.x1 + margin - x) / frame->focal;
    const double top = (pixels.y0 - margin - y) / frame->focal,
                 bottom = (pixels.y1 + margin - y) / frame->focal;
    *walk =
        (struct walk){.place = place,
                      .pixels = pixels,
                      .sides = {make_side(placement, (struct vector){1, 0, -left * slope}, -left * fixed),
                                make_side(placement, (struct vector){-1, 0, right * slope}, right * fixed),
                                make_side(placement, (struct vector){0, 1, -top * slope}, -top * fixed),
                                make_side(placement, (struct vector){0, -1, bottom * slope}, bottom * fixed),
                                make_side(placement, (struct vector){0, 0, 1}, 0)},
                      .across = make_side(placement, (struct vector){1, 0, 0}, 0),
                      .down = make_side(placement, (struct vector){0, 1, 0}, 0),
                      .grow = place->least_radius < place->most_radius ? place->scale / frame->focal : 0};
}

/* Along one axis, the pixels from `*first` up to `*end` are narrowed to those that a span may touch. */
static inline void narrow(struct span span, struct span scale, double middle, double margin, int *first,
                          int *end)
{
    const double low = span.low * (span.low < 0 ? scale.high : scale.low) + middle - margin;
    const double high = span.high * (span.high > 0 ? scale.high : scale.low) + middle + margin + 1;
    const int from = (int)min_double(max_double(low, *first), *end);
    *end = (int)max_double(min_double(high, *end), *first);
    *first = from;
}

/* False if the node can't show. */
static bool look_at(const struct walk *walk, const struct cloud_node *node, struct cloud_sight *sight)
{
    const struct cloud_place *place = walk->place;
    const struct frame *frame = place->frame;
    for (int i = 0; i < SIDE_NEAR; i++)
        if (!(measure(&walk->sides[i], node).high + node->reach * walk->grow >= 0))
            return false;
    const struct span z = measure(&walk->sides[SIDE_NEAR], node);
    if (!(z.high >= frame->near && z.low <= frame->far))
        return false;
    const double depth = frame_depth(frame, max_double(z.low, frame->near)),
                 zoom = frame->perspective ? depth : 1;
    const struct span scale = {frame->perspective ? frame->focal / z.high : frame->focal,
                               frame->focal * zoom};
    const double radius =
        min_double(max_double(node->reach * place->scale * zoom, place->least_radius), place->most_radius);
    *sight = (struct cloud_sight){node, walk->pixels, (float)(depth + radius * cloud_bulge(frame, depth)),
                                  !node->child_count || node->cell * place->scale * zoom <= place->coarsest};
    struct box *box = &sight->pixels;
    narrow(measure(&walk->across, node), scale, frame->view->width / 2.0, radius, &box->x0, &box->x1);
    narrow(measure(&walk->down, node), scale, frame->view->height / 2.0, radius, &box->y0, &box->y1);
    return !box_empty(*box);
}

static void descend(const struct walk *walk, const struct cloud_sight *sight)
{
    if (!walk->visit(walk->data, sight) || sight->drawn)
        return;
    struct cloud_sight children[CLOUD_CHILDREN], next;
    int count = 0;
    for (int i = 0; i < sight->node->child_count; i++) {
        if (!look_at(walk, &sight->node->children[i], &next))
            continue;
        __builtin_prefetch(next.drawn ? (const void *)next.node->groups : next.node->children);
        int at = count++;
        for (; at > 0 && children[at - 1].depth < next.depth; at--)
            children[at] = children[at - 1];
        children[at] = next;
    }
    for (int i = 0; i < count; i++)
        descend(walk, &children[i]);
}

void cloud_walk(const struct cloud_place *place, struct box pixels, cloud_visitor *visit, void *data)
{
    struct walk walk;
    struct cloud_sight root;
    start_walk(&walk, place, pixels);
    walk.visit = visit;
    walk.data = data;
    if (look_at(&walk, &mesh_cloud(place->instance->mesh)->root, &root))
        descend(&walk, &root);
}

static bool note_pixels(void *data, const struct cloud_sight *sight)
{
    *(struct box *)data = sight->pixels;
    return false;
}

bool cloud_place(struct cloud_place *place, const struct frame *frame, const struct instance *instance)
{
    *place = (struct cloud_place){.frame = frame,
                                  .instance = instance,
                                  .least_radius = PIXEL_RADIUS,
                                  .most_radius = CLOUD_MOST_RADIUS,
                                  .coarsest = COARSEST_CELL};
    if (instance->material->line_width > 0) {
        const float radius = fmaxf(stroke_width(frame, instance) / 2,
                                   frame->view->samples == 1 ? PIXEL_RADIUS : SAMPLE_RADIUS);
        place->least_radius = place->most_radius = radius;
        /* Discs of that size must still close the gaps between cells. */
        place->coarsest = fmaxf(fminf(radius / CLOUD_CELL_COVER, COARSEST_CELL), radius / 2);
    }
    frame_place(frame, instance, &place->placement);
    for (int k = 0; k < 3; k++)
        place->scale = fmax(place->scale, vector_length(place->placement.columns[k]) * frame->focal);
    cloud_walk(place, (struct box){0, 0, frame->view->width, frame->view->height}, note_pixels,
               &place->pixels);
    return !box_empty(place->pixels);
}

static int add_cloud(struct clouds *clouds, const struct frame *frame, const struct instance *instance,
                     struct budget *budget)
{
    struct cloud_place place;
    if (!cloud_place(&place, frame, instance))
        return 0;
    if (budget_reserve(budget, &clouds->places, &clouds->capacity, clouds->count + 1, sizeof place))
        return -ENOMEM;
    clouds->places[clouds->count++] = place;
    clouds->toll += (uint64_t)min_double((double)box_width(place.pixels) * box_height(place.pixels),
                                         (double)mesh_cloud(instance->mesh)->count);
    return 0;
}

int clouds_init(struct clouds *clouds, const struct frame *frame, struct budget *budget, struct work *work)
{
    const struct view *view = frame->view;
    *clouds = (struct clouds){.frame = *frame};
    clouds->frame.lamps = NULL;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !error; i++) {
        if (mesh_cloud(view->instances[i].mesh))
            error = add_cloud(clouds, frame, &view->instances[i], budget);
        if (!error)
            error = slice_yield(work, i);
    }
    if (error || !clouds->count || !view->light_count)
        return error;
    clouds->frame.lamps = budget_alloc_array(budget, view->light_count, sizeof *frame->lamps);
    if (!clouds->frame.lamps)
        return -ENOMEM;
    for (size_t i = 0; i < view->light_count; i++) {
        clouds->frame.lamps[i] = frame->lamps[i];
        clouds->frame.lamps[i].volume = NULL;
    }
    return 0;
}

void clouds_finish(struct clouds *clouds)
{
    budget_free(clouds->places);
    budget_free(clouds->frame.lamps);
}

bool clouds_touch(const struct clouds *clouds, int bin)
{
    if (!clouds->count)
        return false;
    const int size = clouds->frame.bin_size, columns = clouds->frame.bin_columns;
    const int x = bin % columns * size, y = bin / columns * size;
    /* Looking through a crowd would take longer than an empty bin does. */
    for (size_t i = 0; i < clouds->count; i++)
        if (i == CROWD ||
            !box_empty(box_intersect(clouds->places[i].pixels, (struct box){x, y, x + size, y + size})))
            return true;
    return false;
}

/* One thread's own. */
struct search {
    const struct cloud_place *place;
    double x, y; /* in pixels from the view's centre */
    struct cloud_hit *hit;
    struct work *work;
    int error;
};

/* A disc is hit within half a pixel of its side, so that every pixel it tints will do. */
static void try_point(struct search *search, const struct cloud_node *node, int index)
{
    const struct cloud_place *place = search->place;
    const struct frame *frame = place->frame;
    double position[3];
    float normal[3];
    const uint32_t color = cloud_unpack(node, index, position, normal);
    const struct vector at = placement_apply(&place->placement, vector_of_doubles(position));
    if (!(color >> 24 && at.z >= frame->near))
        return;
    const double depth = frame_depth(frame, at.z), zoom = frame->perspective ? depth : 1;
    const double radius =
        min_double(max_double(node->radius * place->scale * zoom, place->least_radius), place->most_radius);
    const double distance =
        hypot(at.x * frame->focal * zoom - search->x, at.y * frame->focal * zoom - search->y);
    const double bulged = depth + (radius - distance * distance / radius) * cloud_bulge(frame, depth);
    if (!(distance < radius + 0.5 && bulged > search->hit->depth))
        return;
    *search->hit = (struct cloud_hit){bulged, at};
    for (int k = 0; k < 3 && mesh_cloud(place->instance->mesh)->has_normals; k++)
        search->hit->normal = vector_step(search->hit->normal, place->placement.normal_rows[k], normal[k]);
}

static bool try_node(void *data, const struct cloud_sight *sight)
{
    struct search *search = data;
    if (search->error || sight->depth < search->hit->depth)
        return false;
    for (int i = 0; sight->drawn && i < sight->node->count; i++)
        try_point(search, sight->node, i);
    search->error = work_yield(search->work);
    return true;
}

int cloud_probe(const struct frame *frame, const struct instance *instance, double x, double y,
                struct cloud_hit *hit, struct work *work)
{
    struct cloud_place place;
    struct search search = {&place, x - frame->view->width / 2.0, y - frame->view->height / 2.0, hit, work};
    if (instance->material->color[3] > 0 && cloud_place(&place, frame, instance))
        cloud_walk(&place, (struct box){(int)x - 1, (int)y - 1, (int)x + 2, (int)y + 2}, try_node, &search);
    return search.error ? search.error : work_yield(work);
}
