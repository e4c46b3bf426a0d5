#include "lab.h"

void lab_init(struct lab *lab)
{
    *lab = (struct lab){
        .view = {.width = 64,
                 .height = 64,
                 .samples = 1,
                 .exposure = 1,
                 .tracing = {METHOD_PHOTON, 64, 12, true},
                 .camera = {.eye = {0, 0, 4}, .up = {0, 1, 0}, .fov = 40, .near = 0.01, .far = 1e5},
                 .lights = lab->lights,
                 .instances = lab->instances},
        .passes = 4,
        .pixels = 64,
        .threads = 1};
}

struct material *lab_add(struct lab *lab, enum form form, struct vector centre, struct vector half,
                         float albedo)
{
    size_t i = lab->view.instance_count++;
    assert_true(i < LAB_PROPS);
    lab->forms[i] = form;
    lab->materials[i] = (struct material){.shading = SHADING_PHONG,
                                          .color = {albedo, albedo, albedo, 1},
                                          .shininess = 1,
                                          .two_sided = true,
                                          .ior = 1.5F,
                                          .roughness = 1};
    lab->instances[i] = (struct instance){
        .material = &lab->materials[i],
        .transform = {{half.x, 0, 0, centre.x}, {0, half.y, 0, centre.y}, {0, 0, half.z, centre.z}}};
    return &lab->materials[i];
}

struct light *lab_light(struct lab *lab, enum light_type type, struct vector from)
{
    struct light *light = &lab->lights[lab->view.light_count++];
    *light = (struct light){type, {from.x, from.y, from.z}, {1, 1, 1}, .casts_shadows = true};
    return light;
}

/* A grid that is wrapped round. */
static struct shape make_sphere(void)
{
    struct shape shape = shape_grid(40, 1);
    for (size_t i = 0; i < 3 * shape.vertex_count; i += 3) {
        double around = shape.positions[i] * M_PI, up = shape.positions[i + 1] * M_PI / 2;
        struct vector point = {cos(up) * sin(around), sin(up), cos(up) * cos(around)};
        vector_to_floats(point, &shape.positions[i]);
        vector_to_floats(point, &shape.normals[i]);
    }
    return shape;
}

static struct mesh *make_mesh(enum form form, struct budget *budget, struct work *work)
{
    struct shape shape = form == FORM_SPHERE ? make_sphere()
                         : form == FORM_CUBE ? shape_cube()
                                             : shape_grid(1, 1);
    struct mesh_arrays arrays = shape_arrays(&shape);
    struct mesh *mesh = NULL;
    assert_int_equal(mesh_create(&arrays, budget, work, &mesh), 0);
    shape_finish(&shape);
    return mesh;
}

struct session {
    struct lab *lab;
    struct meter *meters;
    int count;
    struct budget scene, photons;
};

static struct vector into_view(const struct frame *frame, struct vector v)
{
    return (struct vector){vector_dot(frame->axes[0], v), vector_dot(frame->axes[1], v),
                           vector_dot(frame->axes[2], v)};
}

static void read_meter(const struct lab *lab, const struct photons *photons, struct caster *caster, int pass,
                       struct meter *meter)
{
    const struct frame *frame = caster->world->frame;
    struct ray ray = {into_view(frame, vector_sub(meter->from, frame->eye)),
                      vector_unit(into_view(frame, meter->toward)), 0, INFINITY, RAY_LIGHT};
    struct hit hit;
    if (!world_nearest(caster, &ray, &hit))
        return;
    struct site site;
    site_at(caster->world, &ray, &hit, (struct beam){0}, &site);
    for (int pixel = 0; pixel < lab->pixels; pixel++) {
        struct dice dice = dice_for((uint32_t)pass, (uint32_t)pixel);
        meter->indirect =
            vector_step(meter->indirect, photons_gather(photons, caster, &site, (uint32_t)pixel, &dice),
                        1.0 / lab->pixels / lab->passes);
    }
    meter->shown = site_shade(caster->world, &site, NULL, meter->indirect);
}

static int read_meters(struct session *session, const struct world *world, struct work *work)
{
    struct photons *photons = NULL;
    int error = photons_create(world, &session->photons, work, &photons);
    for (int pass = 0; pass < session->lab->passes && !error; pass++) {
        error = photons_emit(photons, pass, work);
        struct caster caster = {world, work};
        for (int i = 0; i < session->count && !error; i++) {
            read_meter(session->lab, photons, &caster, pass, &session->meters[i]);
            error = caster.error;
        }
    }
    session->lab->peak = session->photons.used;
    photons_destroy(photons);
    return error;
}

static int run(void *data, struct work *work)
{
    struct session *session = data;
    struct lab *lab = session->lab;
    struct mesh *meshes[FORM_COUNT] = {0};
    for (size_t i = 0; i < lab->view.instance_count; i++) {
        if (!meshes[lab->forms[i]])
            meshes[lab->forms[i]] = make_mesh(lab->forms[i], &session->scene, work);
        lab->instances[i].mesh = meshes[lab->forms[i]];
    }
    struct frame frame;
    struct world *world = NULL;
    assert_int_equal(frame_init(&frame, &lab->view, &session->scene), 0);
    assert_int_equal(world_create(&frame, isa_best(), &session->scene, work, &world), 0);
    if (lab->arm)
        lab->arm(true);
    int error = read_meters(session, world, work);
    if (lab->arm)
        lab->arm(false);
    world_destroy(world);
    frame_finish(&frame);
    for (int i = 0; i < FORM_COUNT; i++)
        mesh_unref(meshes[i]);
    return error;
}

int lab_measure(struct lab *lab, struct meter *meters, int count)
{
    struct session session = {lab, meters, count};
    lab->view.tracing.passes = lab->passes;
    budget_init(&session.scene, NULL, SIZE_MAX);
    budget_init(&session.photons, NULL, SIZE_MAX);
    for (int i = 0; i < count; i++)
        meters[i].indirect = meters[i].shown = (struct vector){0};
    struct pool *pool = pool_create(NULL, lab->threads);
    assert_non_null(pool);
    int error = pool_run(pool, run, &session);
    pool_destroy(pool);
    assert_int_equal(session.scene.used + session.photons.used, 0);
    return error;
}
