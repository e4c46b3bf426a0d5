/*
 * One thread's state while it draws one bin, and the stages that work on it.
 *
 * Samples are kept in blocks of one vector: four pixels wide and SIMD_QUADS high, with a whole plane of
 * blocks for each sample position. A sample's word is 0 for the background, a facet's number while it waits
 * to be shaded, and afterwards its opaque colour, which is negative. Coordinates count from the centre of
 * the bin's first pixel. In a depth map the word holds the bits of the second nearest depth.
 */
#pragma once

#include "mesh/cluster.h"
#include "mesh/frame.h"
#include "mesh/lineup.h"
#include "mesh/pass.h"
#include "mesh/raster.h"
#include "pixel/simd_float.h"

#define BLOCK_WIDTH 4
#define BLOCK_HEIGHT SIMD_QUADS
#define OPAQUE ((int32_t)0xff000000)
/* Four planes of one tile, or one of four tiles. A spare block in each row spreads columns over the cache. */
#define BLOCK_LIMIT (4 * (TILE_SIZE / BLOCK_WIDTH + 1) * (TILE_SIZE / BLOCK_HEIGHT))
/* When the facets run out, the waiting samples are shaded and numbering starts again. */
#define FACET_LIMIT 6144
#define SAMPLE_LIMIT 4

struct block {
    vf32 depth;
    vi32 word;
};

/* Four values that are linear on the screen: three times the perspective weight, and the depth. */
struct plane {
    quad origin, per_x, per_y;
};

/* What a pixel needs to know of a material. */
struct finish {
    quad color;
    float specular, shininess;
    int32_t lit, tinted; /* masks: it is lit per pixel; and then, it has vertex colours */
};

/* What shading.c needs to know of an instance. */
struct style {
    const struct material *material;
    enum shading shading; /* the material's, unless the pass or a shadow catcher needs another */
    bool needed;          /* a finish is not enough to shade it */
    bool colored, mapped; /* it has vertex colours; it has maps and coordinates for them */
    bool glossy, dimmed;  /* flat or Gouraud: it has highlights; it receives shadows */
};

/* The fields of a projected vertex. All but the depth are integers. */
enum { SCREEN_X, SCREEN_Y, SCREEN_DEPTH, SCREEN_OUTSIDE };
/*
 * SCREEN_OUTSIDE has a bit for each side of the bin's frustum, and is negative if the vertex needs clipping.
 */
#define OUTSIDE_SIDES 0x1f

/* The instance being drawn. */
struct subject {
    const struct instance *instance;
    struct placement placement;
    float to_view[3][4], normal_to_view[3][3];
    struct finish finish;
    struct style style;
};

/* The cluster being drawn. Attributes are worked out only once a triangle has won a sample. */
struct patch {
    const struct cluster *cluster;
    bool has_side[2];
    quad screen[CLUSTER_VERTICES];
    quad main[2 * CLUSTER_VERTICES]; /* for front faces, then for back faces */
    quad tint[CLUSTER_VERTICES];     /* the vertex colours, under Phong shading or a style */
    quad face_diffuse[2 * CLUSTER_TRIANGLES], face_gloss[2 * CLUSTER_TRIANGLES];
    /* Only for a style. Under flat shading the normals are the faces'. */
    quad uv[CLUSTER_VERTICES], gloss[2 * CLUSTER_VERTICES], normal[2 * CLUSTER_VERTICES];
};

struct canvas {
    struct block blocks[BLOCK_LIMIT];
    /* A facet is a triangle that has won a sample. Its number indexes the planes and finish_numbers. */
    struct plane mains[FACET_LIMIT]; /* the normal if it is lit per pixel, else the colour */
    struct plane tints[FACET_LIMIT]; /* the vertex colours, if it is tinted or colored */
    struct plane uvs[FACET_LIMIT];   /* if it is mapped: u, v, and a value that is negative on a back face */
    struct plane glosses[FACET_LIMIT], normals[FACET_LIMIT]; /* if it is glossy, and if it is dimmed */
    uint16_t finish_numbers[FACET_LIMIT];
    struct finish finishes[FACET_LIMIT]; /* one for each cluster that made facets */
    struct style styles[FACET_LIMIT];    /* numbered like the finishes */
    struct patch patch;
    struct subject subject;
    struct lineup lineup;
    const struct cluster *upcoming; /* the one after the patch, or the same */

    const struct frame *frame;
    struct box pixels;          /* of the view */
    int32_t centre_x, centre_y; /* of the view, in subpixels */
    int samples, row_blocks, plane_blocks;

    int facet_count, finish_count; /* number 0 is no triangle's */
    struct box waiting;            /* the bin's pixels outside it have no facets */
    bool drawn;
    bool exhaustive;            /* as the view is */
    const struct material *lit; /* of the waiting facets that are lit per pixel, if any */
    bool varied;                /* the waiting facets need more than `lit` to be shaded */
    bool has_styled;            /* some waiting facets need a style */

    enum pass pass;             /* of the subject */
    bool two_sided;             /* the subject's back faces are drawn */
    bool blending, has_blended; /* it is the turn of the blended clusters; the bin has some */
    struct layers *layers;      /* NULL until the bin has a translucent fragment */
    uint64_t last_rank;         /* of the clusters drawn so far, in the scene's order */
    bool overtaken;             /* the subject comes before that one, so it should win ties, but won't */
    bool tied;                  /* it then met its own depth in some sample; otherwise this means nothing */

    /* Only with shadow volumes. */
    struct stencil *stencil;
    bool scouting;                    /* nothing can be shaded yet, since the stencil waits for all depths */
    bool crowded;                     /* facets ran out meanwhile, and were dropped */
    const struct spray *sprays;       /* that are being shaded */
    const struct fragment *fragments; /* the same, while blending */

    struct scratch *scratch;
    struct budget *budget;

    struct work *work;
    size_t effort;
    int error;
};

#define vertices_place SIMD_NAME(vertices_place)
#define vertices_project SIMD_NAME(vertices_project)
#define vertices_shade SIMD_NAME(vertices_shade)
#define triangles_draw SIMD_NAME(triangles_draw)
#define large_draw SIMD_NAME(large_draw)
#define pixels_shade SIMD_NAME(pixels_shade)
#define resolve_bin SIMD_NAME(resolve_bin)
#define resolve_depths SIMD_NAME(resolve_depths)

/* Makes an instance the subject. */
void vertices_place(struct canvas *canvas, const struct instance *instance);
/* Makes one of the subject's clusters the patch. */
void vertices_project(struct canvas *canvas, const struct cluster *cluster);
/* Works out the patch's attributes for one side. */
void vertices_shade(struct canvas *canvas, bool back);

/* Draws the patch's triangles. */
void triangles_draw(struct canvas *canvas);
/* Draws one of them, whatever its size, and clips it if need be. */
void large_draw(struct canvas *canvas, int triangle);

/* Shades the samples that wait for it, which frees all facets. */
void pixels_shade(struct canvas *canvas);
/* Averages the shaded samples into the sheet. 0 or -ENOMEM. */
int resolve_bin(const struct canvas *canvas, struct sheet *sheet);
void resolve_depths(const struct canvas *canvas, const struct depth_map *map);

/* Accounts for work, in units of about one vector's lighting, and yields now and then. */
static inline void canvas_spend(struct canvas *canvas, size_t effort)
{
    canvas->effort += effort;
    if (canvas->effort > 16384 && !canvas->error) {
        canvas->effort = 0;
        canvas->error = work_yield(canvas->work);
    }
}

/* Each lane's pixel within a block. */
SIMD_INLINE vi32 block_lane_x(void)
{
    return vi32_lane_numbers() & 3;
}

SIMD_INLINE vi32 block_lane_y(void)
{
    return vi32_lane_numbers() >> 2;
}
