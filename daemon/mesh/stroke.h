/* Wires on the screen: chosen, clipped and projected. */
#pragma once

#include "mesh/frame.h"
#include "mesh/wires.h"

/* The share of a dash and its gap that is drawn. */
#define DASH_DUTY 0.65F

/* In pixels from the view's top left corner. The depth is the frame's. */
struct tip {
    float x, y, depth;
    uint32_t color; /* 0xAARRGGBB, not premultiplied */
};

/* A point has only the first tip, and a line only the tips. */
struct stroke {
    struct tip tips[2];
    /*
     * An edge's own faces come nearer by up to `slope` for each pixel away from it, but no more than `rise`
     * past its nearer tip. Side 0 is where (y, -x) of its direction points.
     */
    float slope[2], rise[2];
    float dash[2]; /* at each tip, how many dashes there have been along its chain */
    uint32_t vertices[2];
};

static inline bool stroke_is_edge(const struct instance *instance)
{
    return instance->mesh->topology == TOPOLOGY_TRIANGLES;
}

static inline bool stroke_wanted(const struct instance *instance)
{
    return !stroke_is_edge(instance) || instance->material->wireframe != WIREFRAME_OFF;
}

static inline bool stroke_is_dashed(const struct instance *instance)
{
    return stroke_is_edge(instance) && instance->material->wireframe == WIREFRAME_DASHED;
}

/* Never so thin that it could fall between the samples. */
static inline float stroke_width(const struct frame *frame, const struct instance *instance)
{
    float least = frame->view->samples == 1 ? 1 : 0.5F;
    float width = instance->material->line_width > 0 ? instance->material->line_width : 1;
    return width > least ? width : least;
}

/* How much nearer than it is a stroke counts as, so that a surface it lies on doesn't hide it. */
static inline float stroke_bias(const struct frame *frame, const struct instance *instance, float depth)
{
    float pixels = (stroke_width(frame, instance) + 1) * (stroke_is_edge(instance) ? 0.5F : 1);
    return (float)(pixels / frame->focal) * (frame->perspective ? depth : 1) + 2e-6F * fabsf(depth);
}

/* The least and greatest x of the part of a line between two heights. */
static inline void stroke_cross_band(const struct tip tips[2], float top, float bottom, float x[2])
{
    float height = tips[1].y - tips[0].y, ends[2];
    for (int k = 0; k < 2; k++) {
        float y = tips[k].y < top ? top : tips[k].y;
        y = y > bottom ? bottom : y;
        ends[k] = tips[k].x;
        if (y != tips[k].y && fabsf(height) > 1)
            ends[k] += (y - tips[k].y) / height * (tips[1].x - tips[0].x);
    }
    x[0] = ends[0] < ends[1] ? ends[0] : ends[1];
    x[1] = ends[0] < ends[1] ? ends[1] : ends[0];
}

typedef int stroke_sink(void *data, const struct stroke *stroke);

/*
 * Gives the sink the strokes of an instance's wires from `first` up to `end`, without dashes. The mesh must
 * have its wires. 0, or the error of the sink or of work_yield.
 */
int stroke_trace(const struct frame *frame, const struct instance *instance, size_t first, size_t end,
                 stroke_sink *sink, void *data, struct work *work);
