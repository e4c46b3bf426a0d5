/* One scene, and three ways to draw it behind one interface. Any failure ends the program with a message. */
#pragma once

#include "mesh/view.h"
#include "shapes.h"

struct prop {
    const struct shape *shape;
    struct material material;
    double transform[3][4];
};

/*
 * It must outlive the renderers made from it. With shadows it has one directional light, which may turn
 * between frames, and the casters are closed and within 7 units of the origin.
 */
struct stage {
    struct view view; /* without instances */
    const struct prop *props;
    size_t prop_count;
};

struct renderer {
    /* Returns when the picture is complete. */
    void (*draw)(struct renderer *renderer, const struct camera *camera);
    /* The last picture, top row first, as premultiplied 0xAARRGGBB. The caller frees it. */
    uint32_t *(*read)(struct renderer *renderer);
    void (*destroy)(struct renderer *renderer);
};

/* Mesa's llvmpipe. Shapes need normals and indices. One at a time; the first call fixes the thread count.
 * PBR takes one directional light, opaque faces seen from the front, and maps of colour and metal-roughness.
 */
struct renderer *llvmpipe_create(const struct stage *stage, int threads);
/* A line with the versions of Mesa and LLVM. */
void llvmpipe_print_version(void);

/* view_render, in this process. */
struct renderer *local_create(const struct stage *stage, int threads, enum isa isa);

/* A rasterd of its own, through librasterd. The stage has an opaque background, and its props are only scaled
 * evenly, turned about x or y, and moved. */
struct renderer *remote_create(const struct stage *stage, int threads, enum isa isa, const char *program);

/* What the stage has cost such a daemon. */
struct remote_costs {
    double upload_ms; /* until its first frame */
    double peak_mib;  /* of resident memory, beyond that of the empty daemon */
};
struct remote_costs remote_costs(struct renderer *renderer);

/* The peak signal-to-noise ratio of red, green and blue, or that of alpha if it is worse. In dB. */
double pictures_psnr(const uint32_t *a, const uint32_t *b, size_t count);
/* A sealed copy of the pixels. */
struct image *pictures_image(const uint32_t *pixels, int width, int height, struct budget *budget);
