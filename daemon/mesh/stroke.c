#include "mesh/stroke.h"

#include "mesh/slices.h"

/* A face whose sine to the line of sight is less is seen edge on. */
#define EDGE_ON 1e-5
/* Faces that meet with a greater cosine are taken for part of one curved surface. */
#define SMOOTH_BEND 0.85F

/* One thread's state for one instance. */
struct tracer {
    const struct frame *frame;
    const struct wires *wires;
    struct placement placement;
    uint32_t color;
    float crease;            /* the cosine up to which an edge is always drawn */
    double width, radius;    /* of a stroke in pixels, and of the instance in view space */
    double reach_x, reach_y; /* how far from the centre a stroke can touch the view, over the focal length */
};

static struct vector place_direction(const struct placement *placement, const float v[3])
{
    const struct vector *columns = placement->columns;
    return vector_add(vector_add(vector_scale(columns[0], v[0]), vector_scale(columns[1], v[1])),
                      vector_scale(columns[2], v[2]));
}

static struct vector place_vertex(const struct tracer *tracer, size_t vertex)
{
    return placement_apply(&tracer->placement, vector_of_floats(&tracer->wires->positions[3 * vertex]));
}

static uint32_t vertex_color(const struct tracer *tracer, size_t vertex)
{
    if (!tracer->wires->colors)
        return tracer->color;
    uint32_t own = tracer->wires->colors[vertex], color = 0;
    if (tracer->color == UINT32_MAX)
        return own;
    for (int shift = 0; shift < 32; shift += 8)
        color |= ((own >> shift & 255) * (tracer->color >> shift & 255) + 127) / 255 << shift;
    return color;
}

static uint32_t mix_colors(uint32_t from, uint32_t to, double share)
{
    uint32_t color = 0;
    for (int shift = 0; shift < 32; shift += 8)
        color |= (uint32_t)lrint((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share) << shift;
    return color;
}

/* How far a point is inside each plane of the frustum. */
static void measure(const struct tracer *tracer, struct vector at, double inside[6])
{
    double w = tracer->frame->perspective ? at.z : 1;
    inside[0] = at.z - tracer->frame->near;
    inside[1] = tracer->frame->far - at.z;
    inside[2] = tracer->reach_x * w + at.x;
    inside[3] = tracer->reach_x * w - at.x;
    inside[4] = tracer->reach_y * w + at.y;
    inside[5] = tracer->reach_y * w - at.y;
}

/* False for what rounding or overflow has left far outside the view. */
static bool project(const struct tracer *tracer, struct vector at, struct tip *tip)
{
    const struct frame *frame = tracer->frame;
    double depth = frame_depth(frame, at.z > frame->near ? at.z : frame->near);
    double scale = frame->perspective ? frame->focal * depth : frame->focal;
    double x = at.x * scale, y = at.y * scale;
    if (!(fabs(x) < 2 * GUARD_BAND && fabs(y) < 2 * GUARD_BAND))
        return false;
    tip->x = (float)(x + frame->view->width / 2.0);
    tip->y = (float)(y + frame->view->height / 2.0);
    tip->depth = (float)depth;
    return true;
}

static bool trace_point(const struct tracer *tracer, size_t wire, struct stroke *stroke)
{
    size_t vertex = wire_vertex(tracer->wires, wire, 0);
    struct vector at = place_vertex(tracer, vertex);
    stroke->tips[0].color = vertex_color(tracer, vertex);
    bool shows =
        at.z >= tracer->frame->near && at.z <= tracer->frame->far && project(tracer, at, &stroke->tips[0]);
    stroke->tips[1] = stroke->tips[0];
    return shows;
}

/* Cuts a line to the frustum. `shares` says where along it the new ends are. */
static bool clip_line(const struct tracer *tracer, struct vector ends[2], double shares[2])
{
    double from[6], to[6];
    measure(tracer, ends[0], from);
    measure(tracer, ends[1], to);
    for (int k = 0; k < 6; k++) {
        if (!(from[k] >= 0 || to[k] >= 0))
            return false;
        if (from[k] < 0)
            shares[0] = fmax(shares[0], from[k] / (from[k] - to[k]));
        else if (to[k] < 0)
            shares[1] = fmin(shares[1], from[k] / (from[k] - to[k]));
    }
    struct vector start = ends[0], along = vector_sub(ends[1], start);
    for (int k = 0; k < 2; k++)
        ends[k] = vector_add(start, vector_scale(along, shares[k]));
    return shares[0] <= shares[1];
}

/* The side of the stroke that a face is on, or -1 if it is seen edge on. `across` points to side 1. */
static int wing_side(struct vector across, struct vector wing)
{
    double lean = vector_dot(across, wing);
    if (lean * lean <= EDGE_ON * EDGE_ON * vector_dot(across, across) * vector_dot(wing, wing))
        return -1;
    return lean > 0;
}

/* Notes how one of an edge's faces rises toward the eye beside it. */
static void note_face(const struct tracer *tracer, const struct vector ends[2], struct vector wing,
                      float bend, int side, struct stroke *stroke)
{
    const struct frame *frame = tracer->frame;
    struct vector along = vector_sub(ends[1], ends[0]), normal = vector_cross(along, wing);
    double facing = frame->perspective ? vector_dot(normal, ends[0]) : normal.z;
    double x = stroke->tips[1].x - stroke->tips[0].x, y = stroke->tips[1].y - stroke->tips[0].y;
    double slope = (normal.y * x - normal.x * y) / (sqrt(x * x + y * y) * facing * frame->focal);
    slope = side ? slope : -slope;
    if (!(slope > 0))
        return;

    /* A curved surface goes on rising past this face: by a circle's half chord, at the stroke's side. */
    double z = fmax(fmin(ends[0].z, ends[1].z), frame->near), nearer = fmax(-wing.z, 0);
    if (bend > SMOOTH_BEND) {
        double radius = fmin(vector_length(wing) / sqrt(2 * (1.000001 - bend)), tracer->radius);
        nearer += sqrt(2 * radius * tracer->width * (frame->perspective ? z : 1) / frame->focal);
    }
    double rise = frame_depth(frame, fmax(z - nearer, frame->near)) - frame_depth(frame, z);
    stroke->slope[side] = fmaxf(stroke->slope[side], (float)fmin(slope, 1e30));
    stroke->rise[side] = fmaxf(stroke->rise[side], (float)rise);
}

/* Whether an edge is a crease, a border or part of the silhouette; and where its faces lie. */
static bool edge_shows(const struct tracer *tracer, const struct hinge *hinge, const struct vector ends[2],
                       struct vector wings[2], int sides[2])
{
    struct vector sight = tracer->frame->perspective ? ends[0] : (struct vector){0, 0, 1};
    struct vector across = vector_cross(sight, vector_sub(ends[1], ends[0]));
    for (int k = 0; k < 2; k++) {
        wings[k] = place_direction(&tracer->placement, hinge->wings[k]);
        sides[k] = wing_side(across, wings[k]);
    }
    bool folds = sides[0] == sides[1] ? sides[0] >= 0 : sides[0] < 0 || sides[1] < 0;
    return folds || hinge->bend <= tracer->crease;
}

static bool trace_line(const struct tracer *tracer, size_t wire, struct stroke *stroke)
{
    const struct hinge *hinge = tracer->wires->hinges ? &tracer->wires->hinges[wire] : NULL;
    struct vector ends[2], wings[2] = {0};
    int sides[2] = {-1, -1};
    for (int k = 0; k < 2; k++) {
        stroke->vertices[k] = (uint32_t)wire_vertex(tracer->wires, wire, k);
        ends[k] = place_vertex(tracer, stroke->vertices[k]);
    }
    double shares[2] = {0, 1};
    if ((hinge && !edge_shows(tracer, hinge, ends, wings, sides)) || !clip_line(tracer, ends, shares) ||
        !project(tracer, ends[0], &stroke->tips[0]) || !project(tracer, ends[1], &stroke->tips[1]))
        return false;
    uint32_t from = vertex_color(tracer, stroke->vertices[0]), to = vertex_color(tracer, stroke->vertices[1]);
    for (int k = 0; k < 2; k++)
        stroke->tips[k].color = from == to ? from : mix_colors(from, to, shares[k]);
    if (!hinge)
        return true;
    /* An edge seen end on is a corner of others. */
    if (fabsf(stroke->tips[1].x - stroke->tips[0].x) + fabsf(stroke->tips[1].y - stroke->tips[0].y) < 1e-3F)
        return false;
    for (int k = 0; k < 2; k++)
        if (sides[k] >= 0)
            note_face(tracer, ends, wings[k], hinge->bend, sides[k], stroke);
    return true;
}

static struct tracer start_tracer(const struct frame *frame, const struct instance *instance)
{
    const struct material *material = instance->material;
    double width = stroke_width(frame, instance);
    struct tracer tracer = {
        .frame = frame,
        .wires = instance->mesh->wires,
        /* The slack lets edge_angle=90 draw a box. */
        .crease = (float)cos(material->edge_angle * M_PI / 180) + 1e-6F,
        .width = width,
        .reach_x = (frame->view->width + width + 2) / (2 * frame->focal),
        .reach_y = (frame->view->height + width + 2) / (2 * frame->focal),
    };
    frame_place(frame, instance, &tracer.placement);
    for (int k = 0; k < 3; k++)
        tracer.radius += vector_length(tracer.placement.columns[k]) * instance->mesh->bounds.half[k];
    tracer.color = wire_color(stroke_is_edge(instance) ? material->edge_color : material->color);
    return tracer;
}

int stroke_trace(const struct frame *frame, const struct instance *instance, size_t first, size_t end,
                 stroke_sink *sink, void *data, struct work *work)
{
    const struct tracer tracer = start_tracer(frame, instance);
    int error = 0;
    for (size_t wire = first; wire < end && !error; wire++) {
        struct stroke stroke = {0};
        if (tracer.wires->end_count == 1 ? trace_point(&tracer, wire, &stroke)
                                         : trace_line(&tracer, wire, &stroke))
            error = sink(data, &stroke);
        if (!error)
            error = slice_yield(work, wire);
    }
    return error;
}
