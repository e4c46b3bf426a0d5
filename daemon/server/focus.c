#include "server/focus.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/hit.h"
#include "server/connection.h"
#include "server/failure.h"
#include "server/queries.h"

/* Finding the next row or column compares every stop with every other. */
#define MOST_STOPS_BY_HEADING 1024

/* The layers that can take the focus, in reading order. */
struct tour {
    struct stop *stops;
    int count;
    int current; /* the index of the one that has it or had it last, or -1 */
};

static void add_stop(void *data, struct layer *target, struct box bounds)
{
    struct tour *tour = data;
    if (target->now.keys.tap && !box_empty(bounds)) {
        tour->stops[tour->count] = (struct stop){bounds, target, tour->count};
        tour->count++;
    }
}

/* The caller frees the stops. There are none if memory is refused. */
static struct tour plan_tour(const struct server *server)
{
    const struct tree *tree = &server->tree;
    size_t layers = 1;
    const struct owner *owner;
    list_each (owner, &tree->owners, link)
        layers += owner->layers.count;
    struct tour tour = {calloc(layers, sizeof *tour.stops), .current = -1};
    if (!tour.stops)
        return tour;
    hit_targets(tree, timeline_now(&tree->timeline), add_stop, &tour);
    stops_sort(tour.stops, tour.count);
    const struct layer *current = layer_ref_namesake(&server->routing.focus.layer);
    for (int i = 0; i < tour.count; i++)
        if (tour.stops[i].layer == current)
            tour.current = i;
    return tour;
}

static void drop(struct server *server)
{
    struct focus *focus = &server->routing.focus;
    if (focus->state != FOCUS_NONE)
        EVENTS_SEND(server, RASTERD_EVENT_FOCUS, focus->layer.owner, focus, .layer = NULL);
    *focus = (struct focus){.layer = focus->layer};
}

static void give(struct server *server, const struct layer *layer)
{
    struct focus *focus = &server->routing.focus;
    if (focus->state == FOCUS_SHOWN && focus->layer.age == layer->now.age)
        return;
    if (focus->layer.owner != layer->owner)
        drop(server);
    *focus = (struct focus){FOCUS_SHOWN, layer_ref_to(layer)};
    EVENTS_SEND(server, RASTERD_EVENT_FOCUS, layer->owner, focus, .layer = layer->path);
}

static void step(struct server *server, const struct tour *tour, int steps)
{
    if (!tour->count || !steps)
        return;
    /* Where there is no ring, the first step brings it out. */
    int from = tour->current >= 0 ? tour->current : steps > 0 ? 0 : tour->count - 1;
    if (server->routing.focus.state != FOCUS_SHOWN)
        steps -= steps > 0 ? 1 : -1;
    give(server, tour->stops[(from + steps % tour->count + tour->count) % tour->count].layer);
}

void focus_step(struct server *server, int steps)
{
    struct tour tour = plan_tour(server);
    step(server, &tour, steps);
    free(tour.stops);
}

static void follow_arrow(struct server *server, struct tour *tour, enum heading heading)
{
    struct focus *focus = &server->routing.focus;
    int start = tour->current;
    for (int i = 0; i < tour->count && focus->heading == heading; i++)
        if (tour->stops[i].layer->now.age == focus->run_start)
            start = i;
    int next = stops_neighbour(tour->stops, tour->count, tour->current, heading);
    if (next < 0)
        next = start = stops_next_start(tour->stops, tour->count, start, heading);
    give(server, tour->stops[next].layer);
    focus->heading = heading;
    focus->run_start = tour->stops[start].layer->now.age;
}

static void arrow(struct server *server, enum heading heading)
{
    struct tour tour = plan_tour(server);
    if (server->routing.focus.state != FOCUS_SHOWN || tour.count > MOST_STOPS_BY_HEADING)
        step(server, &tour, heading == HEADING_DOWN || heading == HEADING_RIGHT ? 1 : -1);
    else if (tour.current >= 0)
        follow_arrow(server, &tour, heading);
    free(tour.stops);
}

static void select_key(struct server *server, const struct input_event *event)
{
    struct focus *focus = &server->routing.focus;
    if (event->repeat)
        return;
    const struct layer *layer =
        focus->pressed && !event->down && !event->cancelled ? layer_ref_get(&focus->layer) : NULL;
    focus->pressed = event->down && focus->state == FOCUS_SHOWN;
    if (layer)
        pointers_tap_centre(server, layer, event->key);
}

void focus_key(struct server *server, const struct input_event *event)
{
    static const char *const arrows[] = {
        [HEADING_LEFT] = "Left", [HEADING_RIGHT] = "Right", [HEADING_UP] = "Up", [HEADING_DOWN] = "Down"};
    static const char *const selectors[] = {"Return", "Enter", "space", "Select", "XF86Select"};
    if (event->down && event->modifiers & ~(unsigned)INPUT_SHIFT)
        return;
    const char *key = event->key + (strncmp(event->key, "KP_", 3) == 0 ? 3 : 0);
    for (size_t i = 0; i < ARRAY_LENGTH(selectors); i++)
        if (strcmp(key, selectors[i]) == 0)
            select_key(server, event);
    if (!event->down)
        return;
    if (strcmp(key, "Tab") == 0)
        focus_step(server, event->modifiers & INPUT_SHIFT ? -1 : 1);
    if (strcmp(key, "ISO_Left_Tab") == 0)
        focus_step(server, -1);
    for (enum heading heading = HEADING_LEFT; heading <= HEADING_DOWN; heading++)
        if (strcmp(key, arrows[heading]) == 0)
            arrow(server, heading);
}

void focus_touched(struct server *server, const struct owner *owner)
{
    struct focus *focus = &server->routing.focus;
    if (owner && owner != focus->layer.owner)
        drop(server);
    else if (focus->state == FOCUS_SHOWN)
        *focus = (struct focus){FOCUS_HIDDEN, focus->layer};
}

static bool can_take_focus(const struct tree *tree, const struct layer *layer)
{
    return layer && layer->now.keys.tap && hit_reachable(tree, layer, timeline_now(&tree->timeline));
}

/* A menu that is cleared and drawn again in one go keeps its focus, though its layers are new. */
void focus_look(struct server *server)
{
    struct focus *focus = &server->routing.focus;
    if (focus->state == FOCUS_NONE)
        return;
    const struct layer *layer = layer_ref_namesake(&focus->layer);
    if (!can_take_focus(&server->tree, layer))
        drop(server);
    else if (layer->now.age != focus->layer.age)
        *focus = (struct focus){focus->state, layer_ref_to(layer)};
}

static int take(const struct connection *connection, const char *name, struct refusal *refusal)
{
    struct server *server = connection->server;
    const struct owner *owner = connection->owner;
    struct focus *focus = &server->routing.focus;
    if (strcmp(name, "-") == 0) {
        if (focus->layer.owner == owner) {
            drop(server);
            focus->layer = layer_ref_to(NULL);
        }
        return 0;
    }
    struct draft unchanged;
    draft_init(&unchanged, &server->tree, connection->owner);
    const struct layer *layer = draft_find(&unchanged, name);
    if (!layer)
        return refuse_unknown_layer(refusal, &unchanged, "focus", name);
    if (!layer->now.keys.tap)
        return refuse(refusal, "focus: \"%s\" needs tap=on", name);
    if (!can_take_focus(&server->tree, layer))
        return refuse(refusal, "focus: \"%s\" is not to be seen, or a modal layer blocks it", name);
    if (focus->state != FOCUS_NONE && focus->layer.owner != owner && !connection->admin)
        return refuse(refusal, "focus: another user's layer has the focus");
    give(server, layer);
    return 0;
}

bool focus_answer(struct batch *batch)
{
    struct server *server = batch->connection->server;
    struct refusal refusal;
    focus_look(server);
    if (take(batch->connection, batch->query.command->focus.name, &refusal) < 0)
        queries_refuse(batch, -EINVAL, &refusal);
    routing_look(server);
    return true;
}
