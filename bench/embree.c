#include "embree.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "shapes.h"

#if HAVE_EMBREE
#include <embree3/rtcore.h>

#define PACKET 8

struct embree {
    RTCDevice device;
    RTCScene scene;
    float axes[3][3]; /* of view space, as unit vectors */
    float left, top, pixel, near, far;
};

const char *embree_version(void)
{
    return RTC_VERSION_STRING;
}

static void fail(void *data, enum RTCError code, const char *message)
{
    errx(1, "Embree: %s", message);
}

/* Embree gets the world's own axes, as our tree does, and view space's origin and scale. */
static inline void turn(const struct embree *embree, float x, float y, float z, float to[3])
{
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        to[k] = embree->axes[0][k] * x + embree->axes[1][k] * y + embree->axes[2][k] * z;
}

static void add_triangles(const struct embree *embree, const struct world *world)
{
    const struct mesh *mesh = world->frame->view->instances->mesh;
    size_t vertices = 0, triangles = 0;
    for (size_t i = 0; i < mesh->cluster_count; i++) {
        vertices += mesh->clusters[i].vertex_count;
        triangles += mesh->clusters[i].triangle_count;
    }
    RTCGeometry geometry = rtcNewGeometry(embree->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float(*positions)[3] = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                                   sizeof *positions, vertices);
    unsigned *indices = rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                                3 * sizeof *indices, triangles);
    unsigned first = 0;
    for (const struct cluster *cluster = mesh->clusters; cluster < mesh->clusters + mesh->cluster_count;
         cluster++) {
        for (int i = 0; i < 3 * cluster->triangle_count; i++)
            *indices++ = first + cluster_corners(cluster, i % 3)[i / 3];
        for (int i = 0; i < cluster->vertex_count; i++) {
            struct vector at = {cluster_stream(cluster, 0)[i], cluster_stream(cluster, 1)[i],
                                cluster_stream(cluster, 2)[i]};
            at = placement_apply(world->placements, at);
            turn(embree, (float)at.x, (float)at.y, (float)at.z, positions[first++]);
        }
    }
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(embree->scene, geometry);
    rtcReleaseGeometry(geometry);
}

struct embree *embree_create(const struct world *world, int threads)
{
    const struct frame *frame = world->frame;
    char settings[64];
    snprintf(settings, sizeof settings, "threads=%d%s", threads, world->isa == ISA_SSE2 ? ",isa=sse2" : "");
    struct embree *embree = allocate(1, sizeof *embree);
    *embree = (struct embree){.device = rtcNewDevice(settings),
                              .left = (float)((0.5 - frame->view->width / 2.0) / frame->focal),
                              .top = (float)((0.5 - frame->view->height / 2.0) / frame->focal),
                              .pixel = (float)(1 / frame->focal),
                              .near = (float)frame->near,
                              .far = (float)frame->far};
    for (int k = 0; k < 3; k++)
        vector_to_floats(vector_unit(frame->axes[k]), embree->axes[k]);
    if (!embree->device)
        errx(1, "Embree does not start");
    rtcSetDeviceErrorFunction(embree->device, fail, NULL);
    embree->scene = rtcNewScene(embree->device);
    add_triangles(embree, world);
    rtcCommitScene(embree->scene);
    return embree;
}

void embree_destroy(struct embree *embree)
{
    if (!embree)
        return;
    rtcReleaseScene(embree->scene);
    rtcReleaseDevice(embree->device);
    free(embree);
}

static inline float intersect(const struct embree *embree, struct RTCRay ray)
{
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    struct RTCRayHit both;
    both.ray = ray;
    both.hit.geomID = RTC_INVALID_GEOMETRY_ID;
    rtcIntersect1(embree->scene, &context, &both);
    return both.hit.geomID == RTC_INVALID_GEOMETRY_ID ? 0 : both.ray.tfar;
}

static inline struct RTCRay eye_ray(const struct embree *embree, int x, int y, int index)
{
    const int column = x + index % BUNDLE_SIDE, row = y + index / BUNDLE_SIDE;
    float across = embree->left + (float)column * embree->pixel,
          down = embree->top + (float)row * embree->pixel;
    float length = sqrtf(across * across + down * down + 1), scale = 1 / length;
    float to[3];
    turn(embree, across * scale, down * scale, scale, to);
    return (struct RTCRay){.dir_x = to[0],
                           .dir_y = to[1],
                           .dir_z = to[2],
                           .tnear = embree->near * length,
                           .tfar = embree->far * length,
                           .mask = ~0U};
}

void embree_square(const struct embree *embree, int x, int y, float distances[BUNDLE_SIZE])
{
    struct RTCRay rays[BUNDLE_SIZE];
    for (int i = 0; i < BUNDLE_SIZE; i++)
        rays[i] = eye_ray(embree, x, y, i);
    for (int i = 0; i < BUNDLE_SIZE; i++)
        distances[i] = intersect(embree, rays[i]);
}

void embree_square_in_packets(const struct embree *embree, int x, int y, float distances[BUNDLE_SIZE])
{
    static const int valid[PACKET] __attribute__((aligned(32))) = {-1, -1, -1, -1, -1, -1, -1, -1};
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    context.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
    for (int first = 0; first < BUNDLE_SIZE; first += PACKET) {
        struct RTCRayHit8 packet;
        for (int i = 0; i < PACKET; i++) {
            struct RTCRay ray = eye_ray(embree, x, y, first + i);
            packet.ray.org_x[i] = packet.ray.org_y[i] = packet.ray.org_z[i] = packet.ray.time[i] = 0;
            packet.ray.dir_x[i] = ray.dir_x;
            packet.ray.dir_y[i] = ray.dir_y;
            packet.ray.dir_z[i] = ray.dir_z;
            packet.ray.tnear[i] = ray.tnear;
            packet.ray.tfar[i] = ray.tfar;
            packet.ray.mask[i] = ray.mask;
            packet.ray.flags[i] = 0;
            packet.hit.geomID[i] = RTC_INVALID_GEOMETRY_ID;
        }
        rtcIntersect8(valid, embree->scene, &context, &packet);
        for (int i = 0; i < PACKET; i++)
            distances[first + i] = packet.hit.geomID[i] == RTC_INVALID_GEOMETRY_ID ? 0 : packet.ray.tfar[i];
    }
}

static inline struct RTCRay convert(const struct embree *embree, const struct ray *ray)
{
    float from[3], to[3];
    turn(embree, (float)ray->origin.x, (float)ray->origin.y, (float)ray->origin.z, from);
    turn(embree, (float)ray->direction.x, (float)ray->direction.y, (float)ray->direction.z, to);
    return (struct RTCRay){from[0],    from[1], from[2], (float)ray->near,
                           to[0],      to[1],   to[2],   .tfar = (float)ray->far,
                           .mask = ~0U};
}

float embree_nearest(const struct embree *embree, const struct ray *ray)
{
    return intersect(embree, convert(embree, ray));
}

bool embree_blocked(const struct embree *embree, const struct ray *ray)
{
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    struct RTCRay own = convert(embree, ray);
    rtcOccluded1(embree->scene, &context, &own);
    return own.tfar < 0;
}
#else
const char *embree_version(void)
{
    return "absent";
}

struct embree *embree_create(const struct world *world, int threads)
{
    warnx("leaving out Embree, which this build lacks");
    return NULL;
}

void embree_destroy(struct embree *embree)
{
}

void embree_square(const struct embree *embree, int x, int y, float distances[BUNDLE_SIZE])
{
    abort();
}

void embree_square_in_packets(const struct embree *embree, int x, int y, float distances[BUNDLE_SIZE])
{
    abort();
}

float embree_nearest(const struct embree *embree, const struct ray *ray)
{
    abort();
}

bool embree_blocked(const struct embree *embree, const struct ray *ray)
{
    abort();
}
#endif
