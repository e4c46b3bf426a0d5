#include "ray/refinement.h"

#include <errno.h>

#include "base/shelf.h"
#include "mesh/slices.h"
#include "ray/film.h"
#include "ray/overlay.h"

/* As many as the rasterizer has samples. */
#define LEAST_TRIAL 4

/* During a pass, each thread writes only the patch that it has taken. */
struct refinement {
    struct budget *budget;
    struct loan loan; /* of the mips, and of the meshes' trees */
    struct frame frame;
    struct world *world;
    struct photons *photons; /* or NULL */
    struct sheet *overlay;   /* or NULL */
    struct film film;
    int *live, live_count; /* the patches that still get rays */
    int pass;              /* the next */
    int trial;             /* a bundle in which this many passes have agreed gets no more */
    double offset[2];      /* of this pass's rays from the pixels' centres */
};

static int count_trial(const struct view *view, int *trial, struct work *work)
{
    bool varies = view->samples > 1 || view->tracing.method == METHOD_PHOTON;
    for (size_t i = 0; i < view->light_count; i++)
        varies |= view->tracing.shadows && view->lights[i].casts_shadows && view->lights[i].radius > 0;
    int error = 0;
    for (size_t i = 0; i < view->instance_count && !varies && !error; i++) {
        varies = view->instances[i].material->shading == SHADING_PBR;
        error = slice_yield(work, i);
    }
    /* A whole number of turns about the centre, as in place_rays. */
    *trial = varies ? max_int(view->tracing.passes / 16, 1) * LEAST_TRIAL : 1;
    return error;
}

static int list_live(struct refinement *refinement)
{
    const struct film *film = &refinement->film;
    refinement->live =
        budget_alloc_array(refinement->budget, (size_t)film->columns * film->rows, sizeof(int));
    if (!refinement->live)
        return -ENOMEM;
    for (int i = 0; i < film->columns * film->rows; i++)
        if (film->patches[i].live)
            refinement->live[refinement->live_count++] = i;
    return 0;
}

static int prepare(struct refinement *refinement, const struct view *view, enum isa isa, struct work *work)
{
    struct budget *budget = refinement->budget;
    /* The overlay comes first, since what it needs for a moment is then all that is held. */
    int error = overlay_render(view, isa, budget, work, &refinement->overlay);
    if (!error)
        error = frame_init(&refinement->frame, view, budget);
    if (!error)
        error = world_create(&refinement->frame, isa, budget, work, &refinement->world);
    if (!error)
        error = film_init(&refinement->film, &refinement->frame, budget, work);
    if (!error)
        error = list_live(refinement);
    if (!error)
        error = count_trial(view, &refinement->trial, work);
    if (!error)
        error = frame_make_mips(view, work);
    if (!error && view->tracing.method == METHOD_PHOTON)
        error = photons_create(refinement->world, budget, work, &refinement->photons);
    return error;
}

int refinement_create(const struct view *view, enum isa isa, struct budget *budget, struct work *work,
                      struct refinement **refinement)
{
    struct refinement *made = budget_zalloc(budget, 1, sizeof *made);
    if (!made)
        return -ENOMEM;
    made->budget = budget;
    shelf_begin_loan_within(budget, &made->loan);
    int error = prepare(made, view, isa, work);

    if (error)
        refinement_destroy(made);
    else
        *refinement = made;
    return error;
}

/*
 * Each four passes are one point turned about the pixel's centre, so they don't shift the picture. The first
 * are the rasterizer's samples, and the others fill the gaps by the R2 sequence.
 */
static void place_rays(int pass, double offset[2])
{
    const uint32_t round = (uint32_t)pass / 4;
    double x = (uint32_t)(0x40000000 + round * 0xc13fa9a9) * -0x1p-33;
    double y = (uint32_t)(0xc0000000 + round * 0x91e10da5) * -0x1p-33;
    offset[0] = (pass & 2 ? -y : x) * (pass & 1 ? -1 : 1);
    offset[1] = (pass & 2 ? x : y) * (pass & 1 ? -1 : 1);
}

/* 1 if further passes may change it, else 0 or an error. */
static int trace_bundle(const struct refinement *refinement, struct tracer *tracer, struct patch *patch,
                        int left, int top)
{
    const struct film *film = &refinement->film;
    struct ray rays[BUNDLE_SIZE];
    struct hit hits[BUNDLE_SIZE];
    world_eye_bundle(refinement->world, left + 0.5 + refinement->offset[0], top + 0.5 + refinement->offset[1],
                     rays);
    world_nearest_bundle(&tracer->caster, rays, hits);
    bool restless = false;
    for (int i = 0; i < BUNDLE_SIZE && !tracer->caster.error; i++) {
        int x = left + i % BUNDLE_SIDE, y = top + i / BUNDLE_SIDE;
        if (x >= film->view->width || y >= film->view->height)
            continue;
        struct sample sample;
        if (hits[i].instance) {
            sample = tracer_sample(tracer, x, y, &rays[i], &hits[i]);
            restless |= tracer->gathered;
        }
        int differs = film_expose(film, patch, x, y, tracer->pass, hits[i].instance ? &sample : NULL);
        if (differs < 0)
            return differs;
        restless |= differs;
    }
    return tracer->caster.error ? tracer->caster.error : restless;
}

static int trace_patch(void *data, int index, int slot, struct work *work)
{
    const struct refinement *refinement = data;
    const struct film *film = &refinement->film;
    const int number = refinement->live[index];
    struct patch *patch = &film->patches[number];
    struct tracer tracer = {
        .caster = {refinement->world, work}, .photons = refinement->photons, .pass = refinement->pass};
    for (unsigned live = patch->live; live; live &= live - 1) {
        int bundle = __builtin_ctz(live);
        int left = number % film->columns * PATCH_SIDE + bundle % PATCH_BUNDLES * BUNDLE_SIDE;
        int top = number / film->columns * PATCH_SIDE + bundle / PATCH_BUNDLES * BUNDLE_SIDE;
        if (left >= film->view->width || top >= film->view->height)
            continue;
        int restless = trace_bundle(refinement, &tracer, patch, left, top);
        if (restless < 0)
            return restless;
        patch->restless |= (uint16_t)(restless << bundle);
    }
    return 0;
}

static void retire_calm_bundles(struct refinement *refinement)
{
    int kept = 0;
    for (int i = 0; i < refinement->live_count; i++) {
        struct patch *patch = &refinement->film.patches[refinement->live[i]];
        patch->live = patch->restless;
        if (patch->live)
            refinement->live[kept++] = refinement->live[i];
    }
    refinement->live_count = kept;
}

static int trace_pass(struct refinement *refinement, struct work *work)
{
    if (refinement->frame.view->samples > 1)
        place_rays(refinement->pass, refinement->offset);
    int error = refinement->photons ? photons_emit(refinement->photons, refinement->pass, work) : 0;
    return error ? error : work_parallel(work, refinement->live_count, trace_patch, refinement);
}

int refinement_pass(struct refinement *refinement, struct work *work)
{
    int error = refinement->live_count ? trace_pass(refinement, work) : 0;

    if (++refinement->pass == refinement->trial)
        retire_calm_bundles(refinement);
    return error;
}

int refinement_picture(struct refinement *refinement, struct work *work, struct sheet **sheet)
{
    return film_develop(&refinement->film, refinement->overlay, work, sheet);
}

void refinement_destroy(struct refinement *refinement)
{
    if (!refinement)
        return;
    budget_free(refinement->live);
    film_finish(&refinement->film);
    sheet_unref(refinement->overlay);
    photons_destroy(refinement->photons);
    world_destroy(refinement->world);
    frame_finish(&refinement->frame);
    shelf_end_loan(budget_shelf(refinement->budget), &refinement->loan);
    budget_free(refinement);
}
