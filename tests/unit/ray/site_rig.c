#include "site_rig.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_work_yield(struct work *work);
int __wrap_work_yield(struct work *work);

int __wrap_work_yield(struct work *work)
{
    return work ? __real_work_yield(work) : 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int load(void *data, struct work *work)
{
    struct rig *rig = data;
    int error = 0;
    for (size_t i = 0; i < rig->stage->prop_count && !error; i++) {
        const struct prop *prop = &rig->stage->props[i];
        const struct mesh_arrays arrays = shape_arrays(prop->shape);
        error = mesh_create(&arrays, &rig->budget, work, &rig->meshes[i]);
        rig->instances[i] = (struct instance){rig->meshes[i], &prop->material};
        memcpy(rig->instances[i].transform, prop->transform, sizeof prop->transform);
    }
    if (!error)
        error = frame_make_mips(&rig->view, work);
    if (!error)
        error = frame_init(&rig->frame, &rig->view, &rig->budget);
    return error ? error : world_create(&rig->frame, isa_best(), &rig->budget, work, &rig->world);
}

void rig_init(struct rig *rig, const struct stage *stage)
{
    assert_true(stage->prop_count <= RIG_PROPS);
    *rig = (struct rig){.stage = stage, .view = stage->view};
    rig->view.instances = rig->instances;
    rig->view.instance_count = stage->prop_count;
    budget_init(&rig->budget, NULL, SIZE_MAX);
    struct pool *pool = pool_create(NULL, 1);
    assert_non_null(pool);
    assert_int_equal(pool_run(pool, load, rig), 0);
    pool_destroy(pool);
    rig->caster = (struct caster){rig->world};
}

void rig_finish(struct rig *rig)
{
    world_destroy(rig->world);
    frame_finish(&rig->frame);
    for (size_t i = 0; i < rig->stage->prop_count; i++)
        mesh_unref(rig->meshes[i]);
    assert_int_equal(rig->budget.used, 0);
}

static bool cast(struct rig *rig, const struct ray *ray, struct beam beam, struct site *site)
{
    struct hit hit;
    if (!world_nearest(&rig->caster, ray, &hit))
        return false;
    site_at(rig->world, ray, &hit, beam, site);
    return true;
}

bool rig_cast(struct rig *rig, struct ray ray, struct site *site)
{
    return cast(rig, &ray, (struct beam){0}, site);
}

bool rig_look(struct rig *rig, int x, int y, struct site *site)
{
    const struct ray ray = world_eye_ray(rig->world, x + 0.5, y + 0.5);
    return cast(rig, &ray, site_eye_beam(rig->world, &ray), site);
}

struct shape shape_ball(int around)
{
    struct shape ball = shape_grid(around, 1);
    ball.uvs = allocate(2 * ball.vertex_count, sizeof(float));
    for (size_t i = 0; i < ball.vertex_count; i++) {
        float *at = &ball.positions[3 * i];
        ball.uvs[2 * i] = at[0];
        ball.uvs[2 * i + 1] = -at[1];
        /* The seam and the poles must close exactly. */
        const double turn = at[0] == 1 ? -M_PI : M_PI * at[0], rise = M_PI / 2 * at[1];
        const double out = fabsf(at[1]) == 1 ? 0 : cos(rise);
        vector_to_floats((struct vector){out * sin(turn), sin(rise), out * cos(turn)}, at);
        memcpy(&ball.normals[3 * i], at, 3 * sizeof *at);
    }
    return ball;
}
