#include "mesh/shadows.h"

#include <errno.h>

#include "mesh/cull.h"
#include "mesh/toll.h"

/* One thread's state in shadows_init. */
struct casting {
    struct scenery scenery;
    struct selection casters;
    struct frame map; /* for which they are chosen */
    enum isa isa;
    struct budget *budget;
    uint64_t *toll; /* unless it is NULL, triangles are only counted */
};

static int find_caster(struct walk *walk, size_t instance)
{
    const struct view *view = walk->data;
    if (shadow_map_takes(view, &view->instances[instance], &(struct light){LIGHT_DIRECTIONAL}))
        walk->bar = INFINITY;
    return 0;
}

/* 1, 0 or the error of work_yield. */
static int needs_maps(const struct view *view, struct work *work)
{
    struct walk walk = {.visit = find_caster,
                        .traits = view->shadows == SHADOWS_MAP ? 0 : TRAIT_SHEER | TRAIT_GLASSY,
                        .data = (void *)view};
    int error = view->shadows ? view_walk(view, &walk, work) : 0;
    return error ? error : walk.bar > 0;
}

static struct camera window_camera(const struct frame *frame, const struct shadow_window *window,
                                   bool perspective)
{
    double unit = 1 / vector_length(frame->axes[0]), height = window->height * window->texel;
    struct vector eye = vector_add(frame->eye, frame_to_world(frame, window->eye));
    struct vector target = vector_add(eye, frame_to_world(frame, vector_scale(window->ahead, window->far)));
    struct vector down = frame_to_world(frame, window->down);
    return (struct camera){.eye = {eye.x, eye.y, eye.z},
                           .target = {target.x, target.y, target.z},
                           .up = {-down.x, -down.y, -down.z},
                           .fov = atan(height / 2) * 360 / M_PI,
                           .ortho = perspective ? 0 : height * unit,
                           .near = window->near * unit,
                           .far = window->far * unit};
}

static void aim_cascade(struct cascade *cascade, const struct frame *frame, const struct frame *map)
{
    for (int k = 0; k < 3; k++) {
        float *row = cascade->to_map[k];
        row[0] = (float)vector_dot(map->axes[k], frame_to_world(frame, (struct vector){1, 0, 0}));
        row[1] = (float)vector_dot(map->axes[k], frame_to_world(frame, (struct vector){0, 1, 0}));
        row[2] = (float)vector_dot(map->axes[k], frame_to_world(frame, (struct vector){0, 0, 1}));
        row[3] = (float)vector_dot(map->axes[k], vector_sub(frame->eye, map->eye));
    }
    cascade->scale = (float)(vector_length(map->axes[0]) / vector_length(frame->axes[0]));
    cascade->focal = (float)map->focal;
    cascade->texel = (float)(1 / map->focal);
}

static bool is_in_map(void *data, const struct bough *bough)
{
    const struct casting *job = data;
    struct placement box;
    frame_place_box(&job->map, bough->low, bough->high, &box);
    return frame_sees_box(&job->map, &box, 0, NULL);
}

static bool is_caster(void *data, size_t instance)
{
    return scenery_casts(&((const struct casting *)data)->scenery, instance);
}

/* Without a canopy, the casters of a lamp's first window serve for all. */
static int look_through(struct casting *job, const struct shadow_window *window, bool perspective, bool first,
                        struct view *from_light, struct work *work)
{
    const struct view *whole = job->scenery.frame->whole;
    *from_light = (struct view){.width = window->width,
                                .height = window->height,
                                .samples = 1,
                                .exhaustive = whole->exhaustive,
                                .camera = window_camera(job->scenery.frame, window, perspective)};
    frame_aim(&job->map, from_light);
    job->map.depth_only = true;
    int error = 0;
    if (first || whole->canopy) {
        error = selection_sift(&job->casters, whole, &(struct sieve){is_in_map, is_caster, job}, job->budget,
                               work);
        if (!error && !job->toll)
            error = frame_make_mips(&job->casters.view, work);
    }
    from_light->instances = job->casters.view.instances;
    from_light->instance_count = job->casters.view.instance_count;
    return error;
}

static int draw_cascade(const struct casting *job, const struct shadow_window *window, struct shadow *shadow,
                        struct work *work)
{
    struct cascade *cascade = &shadow->cascades[shadow->count++];
    *cascade = (struct cascade){.begin = (float)window->begin,
                                .end = (float)window->end,
                                .width = window->width,
                                .height = window->height};
    aim_cascade(cascade, job->scenery.frame, &job->map);
    return depth_map_init(&cascade->depths, job->map.view, job->isa, job->budget, work);
}

static int draw_shadow(struct casting *job, size_t light, struct lamp *lamp, struct work *work)
{
    int error = scenery_choose(&job->scenery, light, work);
    if (error)
        return error;
    struct shadow_window windows[CASCADE_LIMIT];
    int count = shadow_fit(&job->scenery, light, work, windows);
    if (count <= 0)
        return count;
    if (!job->toll) {
        lamp->shadow = budget_zalloc(job->budget, 1, sizeof *lamp->shadow);
        if (!lamp->shadow)
            return -ENOMEM;
        lamp->shadow->perspective = lamp->point;
        lamp->shadow->radius = fminf(job->scenery.frame->view->shadow_softness, SHADOW_RADIUS_LIMIT);
    }
    for (int i = 0; i < count && !error; i++) {
        struct view from_light;
        error = look_through(job, &windows[i], lamp->point, i == 0, &from_light, work);
        if (!error)
            error = job->toll ? toll_triangles(&job->map, job->toll, work)
                              : draw_cascade(job, &windows[i], lamp->shadow, work);
    }
    return error;
}

static int cast_all(struct frame *frame, struct casting job, struct work *work)
{
    const struct view *view = frame->whole;
    int needed = needs_maps(view, work);
    if (needed <= 0)
        return needed;
    int error = scenery_init(&job.scenery, frame, job.budget, work);
    for (size_t i = 0; i < view->light_count && !error; i++) {
        if (view->lights[i].type != LIGHT_POINT && view_shades(view, &view->lights[i]))
            error = draw_shadow(&job, i, &frame->lamps[i], work);
        if (!error)
            error = work_yield(work);
    }
    scenery_finish(&job.scenery);
    selection_finish(&job.casters);
    return error;
}

int shadows_init(struct frame *frame, enum isa isa, struct budget *budget, struct work *work)
{
    return cast_all(frame, (struct casting){.isa = isa, .budget = budget}, work);
}

int shadows_toll(struct frame *frame, uint64_t *total, struct budget *budget, struct work *work)
{
    return cast_all(frame, (struct casting){.budget = budget, .toll = total}, work);
}

void shadows_finish(struct frame *frame)
{
    for (size_t light = 0; light < frame->view->light_count; light++) {
        struct shadow *shadow = frame->lamps[light].shadow;
        for (int i = 0; shadow && i < shadow->count; i++)
            depth_map_finish(&shadow->cascades[i].depths);
        budget_free(shadow);
    }
}
