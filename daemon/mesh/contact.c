#include "mesh/contact.h"

#include <errno.h>

#include "mesh/cluster.h"
#include "mesh/slices.h"

/* Boxes around halves, quarters and so on of a mesh's clusters, which lie in the order of a k-d tree. */
struct halves {
    struct annex annex;
    struct bounds bounds[]; /* of each run of several clusters, by the cluster that starts its second half */
};

/* Some consecutive clusters of an instance. */
struct run {
    const struct instance *instance;
    const struct halves *halves;
    size_t first, end;
    struct span span;
};

struct face {
    struct vector corners[3];
    struct span span;
};

static struct vector least(struct vector a, struct vector b)
{
    return (struct vector){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};
}

static struct vector most(struct vector a, struct vector b)
{
    return (struct vector){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z};
}

static struct vector to_world(const struct instance *instance, struct vector v)
{
    const double(*m)[4] = instance->transform;
    return (struct vector){vector_dot(vector_of_doubles(m[0]), v) + m[0][3],
                           vector_dot(vector_of_doubles(m[1]), v) + m[1][3],
                           vector_dot(vector_of_doubles(m[2]), v) + m[2][3]};
}

static struct span span_about(const struct instance *instance, struct vector centre, struct vector half)
{
    double reach[3];
    for (int k = 0; k < 3; k++)
        reach[k] = vector_span(vector_times(vector_of_doubles(instance->transform[k]), half));
    centre = to_world(instance, centre);
    return (struct span){vector_sub(centre, vector_of_doubles(reach)),
                         vector_add(centre, vector_of_doubles(reach))};
}

struct span span_place(const struct instance *instance, const float low[3], const float high[3])
{
    struct vector half = vector_scale(vector_sub(vector_of_floats(high), vector_of_floats(low)), 0.5);
    return span_about(instance, vector_add(vector_of_floats(low), half), half);
}

struct span span_of_instance(const struct instance *instance)
{
    return span_place(instance, instance->mesh->low, instance->mesh->high);
}

bool spans_meet(const struct span *a, const struct span *b, double slack)
{
    struct vector gap = vector_sub(most(a->low, b->low), least(a->high, b->high));
    return gap.x <= slack && gap.y <= slack && gap.z <= slack;
}

static double span_size(const struct span *span)
{
    return vector_length(vector_sub(span->high, span->low));
}

double contact_slack(const struct span *a, const struct span *b)
{
    return 1e-6 * fmin(span_size(a), span_size(b)) + 1e-14 * fmax(vector_span(a->low), vector_span(b->low));
}

static size_t middle_of(size_t first, size_t end)
{
    return first + (end - first) / 2;
}

static const struct bounds *bounds_of(const struct mesh *mesh, const struct halves *halves, size_t first,
                                      size_t end)
{
    return end - first == 1 ? &mesh->clusters[first].bounds : &halves->bounds[middle_of(first, end)];
}

static int fill_halves(const struct mesh *mesh, struct halves *halves, size_t first, size_t end,
                       struct work *work)
{
    if (end - first == 1)
        return slice_yield(work, first);
    size_t middle = middle_of(first, end);
    int error = fill_halves(mesh, halves, first, middle, work);
    if (error || (error = fill_halves(mesh, halves, middle, end, work)))
        return error;
    const struct bounds *a = bounds_of(mesh, halves, first, middle),
                        *b = bounds_of(mesh, halves, middle, end);
    float low[3], high[3];
    for (int k = 0; k < 3; k++) {
        low[k] = nextafterf(fminf(a->centre[k] - a->half[k], b->centre[k] - b->half[k]), -INFINITY);
        high[k] = nextafterf(fmaxf(a->centre[k] + a->half[k], b->centre[k] + b->half[k]), INFINITY);
    }
    halves->bounds[middle] = bounds_between(low, high);
    return 0;
}

static void halves_destroy(struct annex *annex)
{
    budget_free(annex);
}

static struct run run_part(struct run run, size_t first, size_t end)
{
    const struct mesh *mesh = run.instance->mesh;
    const struct bounds *bounds = bounds_of(mesh, run.halves, first, end);
    run.first = first;
    run.end = end;
    run.span =
        span_about(run.instance, vector_add(vector_of_floats(bounds->centre), vector_of_floats(mesh->origin)),
                   vector_scale(vector_of_floats(bounds->half), 1.0001));
    return run;
}

/* The mesh has clusters. */
static int run_whole(const struct instance *instance, struct work *work, struct run *run)
{
    const struct mesh *mesh = instance->mesh;
    struct annex *annex = mesh->annexes[ANNEX_HALVES];
    if (!annex && mesh->cluster_count > 1) {
        struct halves *made =
            budget_alloc(mesh->budget, sizeof *made + mesh->cluster_count * sizeof *made->bounds);
        int error = made ? fill_halves(mesh, made, 0, mesh->cluster_count, work) : -ENOMEM;
        if (error) {
            budget_free(made);
            return error;
        }
        made->annex.destroy = halves_destroy;
        annex = mesh_attach(mesh, ANNEX_HALVES, &made->annex);
    }
    *run = run_part((struct run){instance, (const struct halves *)annex}, 0, mesh->cluster_count);
    return 0;
}

/*
 * Keeps the shares of a segment where a quantity that goes from `from` to `to` along it is at most `bound`.
 */
static void clip(double shares[2], double from, double to, double bound)
{
    if (from > bound && to > bound)
        shares[0] = INFINITY;
    else if (from > bound)
        shares[0] = fmax(shares[0], (bound - from) / (to - from));
    else if (to > bound)
        shares[1] = fmin(shares[1], (bound - from) / (to - from));
}

static void clip_to_plane(double shares[2], const struct vector ends[2], struct vector point,
                          struct vector out, double slack)
{
    clip(shares, vector_dot(vector_sub(ends[0], point), out), vector_dot(vector_sub(ends[1], point), out),
         slack);
}

/* Clips a segment to a face that is thickened by the slack. The face's span blunts its sharp corners. */
static void try_edge(const struct vector ends[2], const struct face *face, struct vector normal,
                     struct contact *contact)
{
    static const struct vector axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const struct vector *corners = face->corners;
    double shares[2] = {0, 1}, slack = contact->slack;
    clip_to_plane(shares, ends, corners[0], normal, slack);
    clip_to_plane(shares, ends, corners[0], vector_scale(normal, -1), slack);
    for (int k = 0; k < 3 && shares[0] <= shares[1]; k++) {
        struct vector out = vector_unit(vector_cross(vector_sub(corners[(k + 1) % 3], corners[k]), normal));
        clip_to_plane(shares, ends, corners[k], out, slack);
        clip_to_plane(shares, ends, face->span.high, axes[k], slack);
        clip_to_plane(shares, ends, face->span.low, vector_scale(axes[k], -1), slack);
    }
    if (shares[0] <= shares[1]) {
        contact->found = true;
        contact->position = vector_step(ends[0], vector_sub(ends[1], ends[0]), (shares[0] + shares[1]) / 2);
    }
}

/* Two triangles meet just if an edge of one meets the other, even in one plane. */
static void try_edges(const struct face *edges, const struct face *face, struct contact *contact)
{
    struct vector u = vector_sub(face->corners[1], face->corners[0]),
                  v = vector_sub(face->corners[2], face->corners[0]);
    struct vector normal = vector_cross(u, v);
    if (vector_span(normal) <= 1e-12 * vector_span(u) * vector_span(v))
        return;
    normal = vector_unit(vector_scale(normal, 1 / vector_span(normal)));
    if (!(vector_span(normal) >= 0.5))
        return;
    for (int k = 0; k < 3 && !contact->found; k++)
        try_edge((struct vector[]){edges->corners[k], edges->corners[(k + 1) % 3]}, face, normal, contact);
}

/* Gives the faces of a run of one cluster that meet the span. */
static int gather(const struct run *run, const struct span *span, double slack, struct face *faces)
{
    const struct mesh *mesh = run->instance->mesh;
    const struct cluster *cluster = &mesh->clusters[run->first];
    int count = 0;
    for (int i = 0; i < cluster->triangle_count; i++) {
        struct vector *at = faces[count].corners;
        cluster_triangle(cluster, i, at);
        for (int k = 0; k < 3; k++)
            at[k] = to_world(run->instance, vector_add(at[k], vector_of_floats(mesh->origin)));
        faces[count].span = (struct span){least(least(at[0], at[1]), at[2]), most(most(at[0], at[1]), at[2])};
        count += spans_meet(&faces[count].span, span, slack);
    }
    return count;
}

/* Its arrays must stay out of the frames of the recursion. */
__attribute__((noinline)) static int try_clusters(const struct run *a, const struct run *b, struct work *work,
                                                  struct contact *contact)
{
    struct face ours[CLUSTER_TRIANGLES], theirs[CLUSTER_TRIANGLES];
    int our_count = gather(a, &b->span, contact->slack, ours);
    int their_count = our_count ? gather(b, &a->span, contact->slack, theirs) : 0, error = 0;
    for (int i = 0; i < our_count && !error; i++) {
        for (int j = 0; j < their_count; j++) {
            if (!spans_meet(&ours[i].span, &theirs[j].span, contact->slack))
                continue;
            try_edges(&ours[i], &theirs[j], contact);
            try_edges(&theirs[j], &ours[i], contact);
            if (contact->found)
                return 0;
        }
        error = cluster_yield(work, (size_t)i);
    }
    return error;
}

static int try_runs(const struct run *a, const struct run *b, struct work *work, struct contact *contact)
{
    if (contact->found || !spans_meet(&a->span, &b->span, contact->slack))
        return 0;
    int error = work_yield(work);
    bool a_single = a->end - a->first == 1, b_single = b->end - b->first == 1;
    if (error || (a_single && b_single))
        return error ? error : try_clusters(a, b, work, contact);
    bool split_b = a_single || (!b_single && span_size(&b->span) > span_size(&a->span));
    const struct run *split = split_b ? b : a, *other = split_b ? a : b;
    size_t middle = middle_of(split->first, split->end);
    struct run low = run_part(*split, split->first, middle), high = run_part(*split, middle, split->end);
    error = try_runs(&low, other, work, contact);
    return error ? error : try_runs(&high, other, work, contact);
}

int contact_find(const struct instance *a, const struct instance *b, struct work *work,
                 struct contact *contact)
{
    if (!a->mesh->cluster_count || !b->mesh->cluster_count)
        return 0;
    struct run ours, theirs;
    int error = run_whole(a, work, &ours);
    if (error || (error = run_whole(b, work, &theirs)))
        return error;
    return try_runs(&ours, &theirs, work, contact);
}

static int run_nears(struct run run, const struct span *span, double slack, struct work *work, bool *near)
{
    if (*near || !spans_meet(&run.span, span, slack))
        return 0;
    *near = run.end - run.first == 1;
    if (*near)
        return 0;
    size_t middle = middle_of(run.first, run.end);
    int error = work_yield(work);
    if (error || (error = run_nears(run_part(run, run.first, middle), span, slack, work, near)))
        return error;
    return run_nears(run_part(run, middle, run.end), span, slack, work, near);
}

int contact_nears(const struct instance *instance, const struct span *span, double slack, struct work *work,
                  bool *near)
{
    *near = false;
    if (!instance->mesh->cluster_count)
        return 0;
    struct run run;
    int error = run_whole(instance, work, &run);
    return error ? error : run_nears(run, span, slack, work, near);
}
