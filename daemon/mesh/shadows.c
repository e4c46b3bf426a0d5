#include "mesh/shadows.h"

#include <errno.h>

#include "mesh/cluster.h"
#include "mesh/pass.h"
#include "mesh/slices.h"
#include "mesh/toll.h"
#include "mesh/volumes.h"

#define BOX_TRIANGLES 12

/* One thread's state in shadows_init. */
struct casting {
    struct scenery scenery;
    struct instance *instances; /* the casters for the present lamp */
    size_t instance_count;
    enum isa isa;
    struct budget *budget;
    uint64_t *toll; /* unless it is NULL, triangles are only counted */
};

static bool casts(const struct view *view, const struct instance *instance, const struct light *light)
{
    return instance->mesh->cluster_count && material_pass(instance->material, true) != PASS_NONE &&
           (view->shadows == SHADOWS_MAP || volumes_leave_to_map(instance, light));
}

static bool needs_maps(const struct view *view)
{
    const struct light sun = {LIGHT_DIRECTIONAL};
    for (size_t i = 0; view->shadows && i < view->instance_count; i++)
        if (casts(view, &view->instances[i], &sun))
            return true;
    return false;
}

static bool is_plain(const struct mesh *mesh)
{
    const float *centre = mesh->bounds.centre, *half = mesh->bounds.half;
    if (half[0] == 0 || half[1] == 0 || half[2] == 0)
        return true;
    if (mesh->cluster_count != 1 || mesh->clusters[0].triangle_count != BOX_TRIANGLES)
        return false;
    for (int k = 0; k < 3; k++) {
        const float *values = cluster_stream(&mesh->clusters[0], STREAM_POSITION + k);
        for (int i = 0; i < mesh->clusters[0].vertex_count; i++)
            if (fabsf(values[i] - centre[k]) < 0.999F * half[k])
                return false;
    }
    return true;
}

static int pack_crates(struct casting *job, struct work *work)
{
    const struct frame *frame = job->scenery.frame;
    size_t count = job->scenery.count = frame->view->instance_count;
    job->scenery.crates = budget_alloc_array(job->budget, count, sizeof *job->scenery.crates);
    job->instances = budget_alloc_array(job->budget, count, sizeof *job->instances);
    int error = job->scenery.crates && job->instances ? 0 : -ENOMEM;
    for (size_t i = 0; i < count && !error; i++) {
        const struct instance *instance = &frame->view->instances[i];
        const struct bounds *bounds = &instance->mesh->bounds;
        struct placement placement;
        frame_place(frame, instance, &placement);
        struct crate *crate = &job->scenery.crates[i];
        crate->centre = placement_apply(&placement, vector_of_floats(bounds->centre));
        for (int k = 0; k < 3; k++)
            crate->arms[k] = vector_scale(placement.columns[k], bounds->half[k]);
        crate->plain = is_plain(instance->mesh);
        error = slice_yield(work, i);
    }
    return error ? error : scenery_survey(&job->scenery, work);
}

/* For a direction, or for a point counted from the eye. */
static struct vector to_world(const struct frame *frame, struct vector v)
{
    struct vector sum = vector_add(vector_scale(frame->axes[0], v.x), vector_scale(frame->axes[1], v.y));
    sum = vector_add(sum, vector_scale(frame->axes[2], v.z));
    return vector_scale(sum, 1 / vector_dot(frame->axes[0], frame->axes[0]));
}

static struct camera window_camera(const struct frame *frame, const struct shadow_window *window,
                                   bool perspective)
{
    double unit = 1 / vector_length(frame->axes[0]), height = window->height * window->texel;
    struct vector eye = vector_add(frame->eye, to_world(frame, window->eye));
    struct vector target = vector_add(eye, to_world(frame, vector_scale(window->ahead, window->far)));
    struct vector down = to_world(frame, window->down);
    return (struct camera){.eye = {eye.x, eye.y, eye.z},
                           .target = {target.x, target.y, target.z},
                           .up = {-down.x, -down.y, -down.z},
                           .fov = atan(height / 2) * 360 / M_PI,
                           .ortho = perspective ? 0 : height * unit,
                           .near = window->near * unit,
                           .far = window->far * unit};
}

static int aim_cascade(struct cascade *cascade, const struct frame *frame, const struct view *from_light,
                       struct budget *budget)
{
    struct frame map;
    int error = frame_init(&map, from_light, budget);
    if (error)
        return error;
    for (int k = 0; k < 3; k++) {
        float *row = cascade->to_map[k];
        row[0] = (float)vector_dot(map.axes[k], to_world(frame, (struct vector){1, 0, 0}));
        row[1] = (float)vector_dot(map.axes[k], to_world(frame, (struct vector){0, 1, 0}));
        row[2] = (float)vector_dot(map.axes[k], to_world(frame, (struct vector){0, 0, 1}));
        row[3] = (float)vector_dot(map.axes[k], vector_sub(frame->eye, map.eye));
    }
    cascade->scale = (float)(vector_length(map.axes[0]) / vector_length(frame->axes[0]));
    cascade->focal = (float)map.focal;
    cascade->texel = (float)(1 / map.focal);
    frame_finish(&map);
    return 0;
}

static struct view view_through(const struct casting *job, const struct shadow_window *window,
                                bool perspective)
{
    return (struct view){.width = window->width,
                         .height = window->height,
                         .samples = 1,
                         .camera = window_camera(job->scenery.frame, window, perspective),
                         .instances = job->instances,
                         .instance_count = job->instance_count};
}

static int count_cascade(const struct casting *job, const struct shadow_window *window, bool perspective,
                         struct work *work)
{
    const struct view from_light = view_through(job, window, perspective);
    struct frame map;
    int error = frame_init(&map, &from_light, job->budget);
    if (error)
        return error;
    map.depth_only = true;
    error = toll_triangles(&map, job->toll, work);
    frame_finish(&map);
    return error;
}

static int draw_cascade(const struct casting *job, const struct shadow_window *window, struct shadow *shadow,
                        struct work *work)
{
    const struct frame *frame = job->scenery.frame;
    const struct view from_light = view_through(job, window, shadow->perspective);
    struct cascade *cascade = &shadow->cascades[shadow->count++];
    *cascade = (struct cascade){.begin = (float)window->begin,
                                .end = (float)window->end,
                                .width = window->width,
                                .height = window->height};
    int error = aim_cascade(cascade, frame, &from_light, job->budget);
    return error ? error : depth_map_init(&cascade->depths, &from_light, job->isa, job->budget, work);
}

static int choose_casters(struct casting *job, size_t light, const struct lamp *lamp, struct work *work)
{
    const struct view *view = job->scenery.frame->view;
    const struct instance *instances = view->instances;
    struct crate *crates = job->scenery.crates;
    int error = 0;
    for (size_t i = 0; i < job->scenery.count && !error; i++) {
        crates[i].casts = casts(view, &instances[i], &view->lights[light]);
        error = slice_yield(work, i);
    }
    if (!error)
        error = scenery_choose(&job->scenery, lamp, work);
    job->instance_count = 0;
    for (size_t i = 0; i < job->scenery.count && !error; i++) {
        if (crates[i].casts)
            job->instances[job->instance_count++] = instances[i];
        error = slice_yield(work, i);
    }
    return error;
}

static int draw_shadow(struct casting *job, size_t light, struct lamp *lamp, struct work *work)
{
    int error = choose_casters(job, light, lamp, work);
    if (error)
        return error;
    struct shadow_window windows[CASCADE_LIMIT];
    int count = shadow_fit(&job->scenery, light, work, windows);
    if (count <= 0)
        return count;
    if (job->toll) {
        for (int i = 0; i < count && !error; i++)
            error = count_cascade(job, &windows[i], lamp->point, work);
        return error;
    }
    lamp->shadow = budget_zalloc(job->budget, 1, sizeof *lamp->shadow);
    if (!lamp->shadow)
        return -ENOMEM;
    lamp->shadow->perspective = lamp->point;
    lamp->shadow->radius = fminf(job->scenery.frame->view->shadow_softness, SHADOW_RADIUS_LIMIT);
    for (int i = 0; i < count && !error; i++)
        error = draw_cascade(job, &windows[i], lamp->shadow, work);
    return error;
}

static int cast_all(struct frame *frame, struct casting job, struct work *work)
{
    const struct view *view = frame->view;
    if (!needs_maps(view))
        return 0;
    job.scenery.frame = frame;
    int error = pack_crates(&job, work);
    for (size_t i = 0; i < view->light_count && !error; i++) {
        if (view->lights[i].type != LIGHT_POINT && view_shades(view, &view->lights[i]))
            error = draw_shadow(&job, i, &frame->lamps[i], work);
        if (!error)
            error = work_yield(work);
    }
    budget_free(job.scenery.crates);
    budget_free(job.instances);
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
