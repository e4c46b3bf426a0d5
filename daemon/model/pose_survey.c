/*
 * What holds for the whole of a motion: the centres of spin, and an envelope of all that the contents sweep
 * through. Both are kept with the scene, so they cost a frame nothing, and the framing can't tremble.
 */
#include "model/pose_nodes.h"

#include <errno.h>

#include "mesh/measure.h"
#include "model/affine.h"
#include "model/body.h"

enum {
    DIRECTIONS = 128,
    FLOORS = 2,             /* after those, down y and down z again, for what can stand on a ground */
    MOVING_PARTS = 16,      /* boxes around a mesh that is measured again and again */
    MAX_COVERED_NODES = 64, /* with more, one box for each is snug enough */
    MAX_COARSE_CORNERS = 3 * 1024,
    PHASE_BUCKETS = 512,
    EVEN_PHASES = 64,
    FEWEST_PHASES = 12,
    /* Work, in units of about one skinned vertex. */
    NODE_COST = 8,
    BOX_COST = 64,
    ENVELOPE_COST = 4000000,
};

/*
 * The disc that reaches farthest in each direction. Between those it is short by less than framing's margin.
 */
struct hull {
    double directions[DIRECTIONS + FLOORS][4]; /* x, y, z, and the length of the level part */
    double reaches[DIRECTIONS + FLOORS];
    struct discs *discs;
    bool covered;
};

static struct discs *discs_create(struct budget *budget, size_t count)
{
    struct discs *discs = budget_zalloc(budget, 1, sizeof *discs + count * sizeof *discs->items);
    if (discs) {
        atomic_init(&discs->refs, 1);
        discs->count = count;
    }
    return discs;
}

/* Another worker may have been quicker. Gives the one that counts. */
static const struct discs *publish(struct pose *pose, enum survey_kind kind, struct discs *discs)
{
    struct discs *earlier = NULL;
    if (atomic_compare_exchange_strong(&scene_motion(pose->scene)->surveys[kind], &earlier, discs))
        return discs;
    budget_free(discs);
    return earlier;
}

static const struct mesh *mesh_of(const struct posed *node)
{
    return node->deformed ? node->deformed : node->geometry->mesh;
}

static void box_corner(const struct posed *node, const struct scene_box *box, int corner, double world[3])
{
    double local[3];
    for (int k = 0; k < 3; k++)
        local[k] = corner >> k & 1 ? box->high[k] : box->low[k];
    affine_apply(node->world, local, world);
}

/* The middle of the box around the surfaces of a node and its descendants, in the node's space. */
static int find_centre(const struct posed *top, struct work *work, double centre[3])
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY}, point[3];
    int error = 0;
    for (const struct posed *node = top; node < top->end && !error; node++) {
        struct scene_box box = {0};
        const bool counts = node->geometry && !body_is_airy(node->object->node.body);
        if (counts)
            mesh_bounds(mesh_of(node), box.low, box.high);
        for (int corner = 0; counts && corner < 8; corner++) {
            box_corner(node, &box, corner, point);
            for (int k = 0; k < 3; k++) {
                low[k] = fmin(low[k], point[k]);
                high[k] = fmax(high[k], point[k]);
            }
        }
        error = pose_yield(work, (size_t)(node - top));
    }
    double inverse[3][4];
    for (int k = 0; k < 3; k++)
        point[k] = (low[k] + high[k]) / 2;
    if (isfinite(point[0] + point[1] + point[2]) && affine_invert(top->world, inverse))
        affine_apply(inverse, point, centre);
    return error;
}

static int survey_centres(struct pose *pose, size_t count, struct work *work, const struct discs **found)
{
    struct discs *centres = discs_create(pose->budget, count);
    if (!centres)
        return -ENOMEM;
    int error = pose_evaluate(pose, (struct moment){.kind = MOMENT_REST}, work);
    for (size_t i = 0, next = 0; i < pose->count && !error; i++) {
        if (pose->nodes[i].spinner == &pose->nodes[i])
            error = find_centre(&pose->nodes[i], work, centres->items[next++].centre);
        if (!error)
            error = pose_yield(work, i);
    }
    if (error)
        budget_free(centres);
    else
        *found = publish(pose, SURVEY_CENTRES, centres);
    return error;
}

int pose_find_centres(struct pose *pose, struct work *work)
{
    size_t count = 0;
    int error = 0;
    for (size_t i = 0; i < pose->count && !error; i++) {
        count += pose->nodes[i].spinner == &pose->nodes[i];
        error = pose_yield(work, i);
    }
    const struct discs *centres = atomic_load(&scene_motion(pose->scene)->surveys[SURVEY_CENTRES]);
    if (!error && count && !centres)
        error = survey_centres(pose, count, work, &centres);
    for (size_t i = 0, next = 0; centres && i < pose->count && !error; i++) {
        if (pose->nodes[i].spinner == &pose->nodes[i])
            memcpy(pose->nodes[i].centre, centres->items[next++].centre, sizeof pose->nodes[i].centre);
        error = pose_yield(work, i);
    }
    return error;
}

/* The six along the axes, and a spiral that spreads the others evenly. */
static void hull_init(struct hull *hull)
{
    const double golden_angle = M_PI * (3 - sqrt(5));
    for (int i = 0; i < DIRECTIONS + FLOORS; i++) {
        double *direction = hull->directions[i];
        if (i < 6) {
            direction[i / 2] = i % 2 ? -1 : 1;
        } else if (i >= DIRECTIONS) {
            direction[1 + i - DIRECTIONS] = -1;
        } else {
            direction[1] = (2 * (i - 6) + 1.0) / (DIRECTIONS - 6) - 1;
            direction[0] = sqrt(1 - direction[1] * direction[1]) * cos(i * golden_angle);
            direction[2] = sqrt(1 - direction[1] * direction[1]) * sin(i * golden_angle);
        }
        direction[3] = hypot(direction[0], direction[2]);
        hull->reaches[i] = -INFINITY;
    }
}

static double disc_reach(const struct disc *disc, const double direction[4])
{
    return disc->centre[0] * direction[0] + disc->centre[1] * direction[1] + disc->centre[2] * direction[2] +
           disc->radius * direction[3];
}

/* Each spin above a point sweeps it into a wider circle. */
static void hull_add_point(struct hull *hull, const struct posed *node, const double world[3])
{
    struct disc disc = {.centre = {world[0], world[1], world[2]}};
    for (const struct posed *above = node->spinner; above;
         above = above->parent ? above->parent->spinner : NULL) {
        double axis[3];
        affine_apply(above->world, above->centre, axis);
        disc.radius += hypot(disc.centre[0] - axis[0], disc.centre[2] - axis[2]);
        disc.centre[0] = axis[0];
        disc.centre[2] = axis[2];
    }
    const int count = DIRECTIONS + (body_is_airy(node->object->node.body) ? 0 : FLOORS);
    for (int i = 0; i < count; i++) {
        double reach = disc_reach(&disc, hull->directions[i]);
        if (reach > hull->reaches[i] && isfinite(reach)) {
            hull->reaches[i] = reach;
            hull->discs->items[i] = disc;
        }
    }
}

static void hull_add_box(struct hull *hull, const struct posed *node, const struct scene_box *box)
{
    for (int corner = 0; corner < 8; corner++) {
        double world[3];
        box_corner(node, box, corner, world);
        hull_add_point(hull, node, world);
    }
}

struct hull_visit {
    struct hull *hull;
    const struct posed *node;
};

static void hull_add_vertex(void *data, const float position[3])
{
    const struct hull_visit *visit = data;
    double world[3];
    affine_apply(visit->node->world, (double[3]){position[0], position[1], position[2]}, world);
    hull_add_point(visit->hull, visit->node, world);
}

static size_t corner_count(const struct posed *node)
{
    const struct scene_array *indices = node->geometry->arrays[SCENE_INDICES];
    return indices ? indices->count : node->geometry->arrays[SCENE_POSITIONS]->count / 3;
}

/* So few triangles make too few parts for boxes to fit them. */
static bool is_coarse(const struct posed *node)
{
    return node->geometry->topology == TOPOLOGY_TRIANGLES && corner_count(node) <= MAX_COARSE_CORNERS;
}

static bool is_keyed(const struct posed *node)
{
    return (node->placement | node->shape) & POSED_KEYED;
}

static int hull_add_node(struct hull *hull, const struct posed *node, struct budget *budget,
                         struct work *work)
{
    if (hull->covered && !node->deformed && !is_keyed(node)) {
        int error = scene_geometry_build_cover(node->geometry, budget, work);
        for (size_t i = 0; !error && i < node->geometry->cover_count; i++)
            hull_add_box(hull, node, &node->geometry->cover[i]);
        return error ? error : work_yield(work);
    }
    if (hull->covered && is_coarse(node)) {
        mesh_each_vertex(mesh_of(node), hull_add_vertex, &(struct hull_visit){hull, node});
        return work_yield(work);
    }
    struct scene_box box;
    bool added = false;
    for (size_t i = 0; hull->covered && i < MOVING_PARTS; i++) {
        if (mesh_part_bounds(mesh_of(node), i, MOVING_PARTS, box.low, box.high)) {
            hull_add_box(hull, node, &box);
            added = true;
        }
    }
    if (!added) {
        mesh_bounds(mesh_of(node), box.low, box.high);
        hull_add_box(hull, node, &box);
    }
    return work_yield(work);
}

/* Extremes tend to lie at keys, so those are looked at as well as even steps. Returns how many there are, or
 * an error. */
static int list_phases(const struct pose *pose, double phases[PHASE_BUCKETS + 1], struct work *work)
{
    for (int i = 0; i <= PHASE_BUCKETS; i++)
        phases[i] = i % (PHASE_BUCKETS / EVEN_PHASES) == 0 ? (double)i / PHASE_BUCKETS : -1;
    size_t allowance = ENVELOPE_COST / NODE_COST;
    for (size_t i = 0; i < pose->count * TRACK_PROPERTY_COUNT; i++) {
        int error = pose_yield(work, i);
        if (error)
            return error;
        const struct posed *node = &pose->nodes[i / TRACK_PROPERTY_COUNT];
        const struct track *track = node->tracks[i % TRACK_PROPERTY_COUNT];
        double duration = node->durations[i % TRACK_PROPERTY_COUNT];
        for (size_t key = 0; duration > 0 && key < track->times->count && allowance; key++, allowance--) {
            double phase = ((const float *)track->times->values)[key] / duration;
            phases[(int)(phase * PHASE_BUCKETS)] = phase;
        }
    }
    int count = 0;
    for (int i = 0; i <= PHASE_BUCKETS; i++)
        if (phases[i] >= 0)
            phases[count++] = phases[i];
    return count;
}

/* How many phases there is time for; 1 if they would all look the same. Or an error. */
static int affordable_phases(const struct pose *pose, bool covered, struct work *work)
{
    size_t cost = 1;
    bool keyed = false;
    for (size_t i = 0; i < pose->count; i++) {
        const struct posed *node = &pose->nodes[i];
        int error = pose_yield(work, i);
        if (error)
            return error;
        cost += NODE_COST;
        if (!node->geometry || !is_keyed(node))
            continue;
        keyed = true;
        cost += (size_t)BOX_COST * (covered ? MOVING_PARTS : 1);
        cost += covered && is_coarse(node) ? corner_count(node) * BOX_COST / 8 : 0;
        cost += node->shape ? node->geometry->arrays[SCENE_POSITIONS]->count / 3 : 0;
    }
    return !keyed ? 1 : max_int((int)(ENVELOPE_COST / cost), FEWEST_PHASES);
}

static int sweep(struct pose *pose, struct hull *hull, struct work *work)
{
    double phases[PHASE_BUCKETS + 1];
    int listed = list_phases(pose, phases, work);
    int count = listed < 0 ? listed : min_int(affordable_phases(pose, hull->covered, work), listed);
    int error = min_int(count, 0);
    for (int step = 0; step < count && !error; step++) {
        double phase = phases[step ? step * (listed - 1) / (count - 1) : 0];
        error = pose_evaluate(pose, (struct moment){MOMENT_PHASE, phase}, work);
        for (const struct posed *node = pose->nodes; node < pose->nodes + pose->count && !error; node++)
            error = node->geometry && (step == 0 || is_keyed(node))
                        ? hull_add_node(hull, node, pose->budget, work)
                        : pose_yield(work, (size_t)(node - pose->nodes));
    }
    return error;
}

int pose_find_envelope(struct pose *pose, struct work *work)
{
    size_t shown = 0;
    bool moves = false;
    for (const struct posed *node = pose->nodes; node < pose->nodes + pose->count; node++) {
        int error = pose_yield(work, (size_t)(node - pose->nodes));
        if (error)
            return error;
        shown += node->geometry != NULL;
        moves = moves || (node->geometry && (node->spinner || node->skin || node->morpher || is_keyed(node)));
    }
    pose->envelope = atomic_load(&scene_motion(pose->scene)->surveys[SURVEY_ENVELOPE]);
    if (pose->envelope || !moves)
        return 0;
    if (pose->partial)
        return -EAGAIN;

    struct hull hull = {.discs = discs_create(pose->budget, DIRECTIONS + FLOORS),
                        .covered = shown <= MAX_COVERED_NODES};
    if (!hull.discs)
        return -ENOMEM;
    hull_init(&hull);
    int error = sweep(pose, &hull, work);
    if (error)
        budget_free(hull.discs);
    else
        pose->envelope = publish(pose, SURVEY_ENVELOPE, hull.discs);
    return error;
}

bool pose_is_measured(const struct pose *pose)
{
    return pose && pose->envelope;
}

double pose_reach(void *pose, const double direction[3])
{
    const struct discs *envelope = ((const struct pose *)pose)->envelope;
    const double along[4] = {direction[0], direction[1], direction[2], hypot(direction[0], direction[2])};
    double greatest = -INFINITY;
    for (size_t i = 0; i < DIRECTIONS; i++)
        greatest = fmax(greatest, disc_reach(&envelope->items[i], along));
    return greatest;
}

double pose_floor(const struct pose *pose, int axis)
{
    const struct disc *lowest = &pose->envelope->items[DIRECTIONS + axis - 1];
    return lowest->centre[axis] - (axis == 2 ? lowest->radius : 0);
}
