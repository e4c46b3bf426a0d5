/* The protocol's geometry as paths for a pen. Percentages are of the pad. */
#pragma once

#include "server/pad.h"

/* What is traced, which has to last as long as the path is used. */
struct tracing {
    const struct pad *pad;
    union {
        const char *data;
        const struct rasterd_points *points;
        const struct rasterd_arc *arc;
    };
};

/* Each is the function of a struct path whose data is a struct tracing. */
void tracing_data(const void *tracing, struct pen *pen);
void tracing_polyline(const void *tracing, struct pen *pen);
void tracing_polygon(const void *tracing, struct pen *pen);
void tracing_bezier(const void *tracing, struct pen *pen);
void tracing_arc(const void *tracing, struct pen *pen);
