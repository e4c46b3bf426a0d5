#include "server/calibration.h"

#include <errno.h>
#include <string.h>

#include "server/connection.h"
#include "server/queries.h"

/* A client that was killed or has stopped asking loses it without anything having to be undone. */
static struct connection *captor_of(struct server *server)
{
    if (!server->capture.until || now_ns() >= server->capture.until)
        return NULL;
    struct connection *connection;
    list_each (connection, &server->connections, link)
        if (connection->id == server->capture.connection_id && !connection->closing && !connection->abandoned)
            return connection;
    return NULL;
}

static int capture(struct connection *connection, double seconds, struct refusal *refusal)
{
    struct server *server = connection->server;
    const struct connection *captor = captor_of(server);
    if (captor && captor != connection)
        return refuse(refusal, "capture: another calibration is under way");
    server->capture.connection_id = connection->id;
    server->capture.until = now_ns() + (int64_t)(seconds * NS_PER_S);
    return 0;
}

static struct captured *find_contact(struct capture *capture, const struct input_event *event)
{
    for (int i = 0; i < capture->contact_count; i++)
        if (capture->contacts[i].device == event->device_id && capture->contacts[i].finger == event->finger)
            return &capture->contacts[i];
    return NULL;
}

static struct captured *add_contact(struct capture *capture, const struct input_event *event)
{
    bool alone = true;
    for (int i = 0; i < capture->contact_count; i++)
        if (capture->contacts[i].device == event->device_id)
            alone = capture->contacts[i].alone = false;
    if (capture->contact_count == CAPTURE_CONTACTS)
        return NULL;
    struct captured *contact = &capture->contacts[capture->contact_count++];
    *contact = (struct captured){.device = event->device_id, .finger = event->finger, .alone = alone};
    return contact;
}

/* An injected touch is taken for one of a device that is just the screen. */
static void add_sample(struct captured *contact, const struct input_event *event, const struct tree *tree)
{
    if (!event->absolute && event->device_id)
        return;
    contact->sum.x += event->absolute ? event->raw.x : event->x / tree->width;
    contact->sum.y += event->absolute ? event->raw.y : event->y / tree->height;
    contact->samples++;
}

static void report(struct connection *captor, const struct captured *contact, const char *name)
{
    const struct server *server = captor->server;
    struct box area = {0, 0, server->tree.width, server->tree.height};
    if (connection_congested(captor) ||
        (contact->device && input_device_area(server->input, contact->device, &area) < 0))
        return;
    CONNECTION_SEND(captor, touch, .device = RASTERD_INTEGER(contact->device), .name = name,
                    .x = RASTERD_NUMBER(contact->sum.x / contact->samples),
                    .y = RASTERD_NUMBER(contact->sum.y / contact->samples), .left = RASTERD_INTEGER(area.x0),
                    .top = RASTERD_INTEGER(area.y0), .width = RASTERD_INTEGER(box_width(area)),
                    .height = RASTERD_INTEGER(box_height(area)));
}

static bool admits_escape(struct server *server, const struct input_event *event)
{
    struct connection *captor = captor_of(server);
    if (captor && event->down && !event->repeat) {
        server->capture.escaping = true;
        if (!connection_congested(captor))
            connection_send(captor, MESSAGE_ESCAPE, &(struct message_escape){0});
    }
    bool taken = server->capture.escaping;
    server->capture.escaping &= event->down;
    return !taken;
}

bool calibration_admits(struct server *server, struct input_event *event)
{
    enum input_kind kind = event->kind;
    if (kind == INPUT_KEY && strcmp(event->key, "Escape") == 0)
        return admits_escape(server, event);
    if (kind != INPUT_PRESS && kind != INPUT_MOTION && kind != INPUT_RELEASE && kind != INPUT_SCROLL)
        return true;
    struct capture *capture = &server->capture;
    struct connection *captor = captor_of(server);
    struct captured *contact = find_contact(capture, event);
    if (!contact && captor && kind == INPUT_PRESS)
        contact = add_contact(capture, event);
    if (!contact) {
        /* What was pressed before the capture has to be let go, but must not act. */
        event->cancelled |= captor && kind == INPUT_RELEASE;
        return !captor || kind == INPUT_RELEASE;
    }

    /* A resistive panel is least accurate as the finger leaves, so that position is not counted. */
    if (kind == INPUT_PRESS || kind == INPUT_MOTION)
        add_sample(contact, event, &server->tree);
    if (kind == INPUT_PRESS)
        contact->presses = event->button ? contact->presses + 1 : 1;
    if (kind == INPUT_RELEASE && --contact->presses == 0) {
        if (captor && contact->alone && contact->samples && !event->cancelled)
            report(captor, contact, event->device);
        *contact = capture->contacts[--capture->contact_count];
    }
    return false;
}

/* Puts the map from the screen to the panel, which is found from three points, after the given one. */
static int matrix_for_panel(const struct input *input, uint32_t device, struct rasterd_vector x,
                            struct rasterd_vector y, struct input_matrix *matrix)
{
    struct box area;
    int error = input_device_area(input, device, &area);
    if (error)
        return error;
    double width = box_width(area) / 2.0, height = box_height(area) / 2.0;
    double left = area.x0 + width / 2, top = area.y0 + height / 2;
    struct input_point corner, right, below;
    if ((error = input_panel_point(input, device, left, top, &corner)) ||
        (error = input_panel_point(input, device, left + width, top, &right)) ||
        (error = input_panel_point(input, device, left, top + height, &below)))
        return error;

    const struct input_point per_x = {(right.x - corner.x) / width, (right.y - corner.y) / width};
    const struct input_point per_y = {(below.x - corner.x) / height, (below.y - corner.y) / height};
    *matrix = (struct input_matrix){
        .xx = per_x.x * x.x + per_y.x * y.x,
        .xy = per_x.x * x.y + per_y.x * y.y,
        .x0 = per_x.x * (x.z - left) + per_y.x * (y.z - top) + corner.x,
        .yx = per_x.y * x.x + per_y.y * y.x,
        .yy = per_x.y * x.y + per_y.y * y.y,
        .y0 = per_x.y * (x.z - left) + per_y.y * (y.z - top) + corner.y,
    };
    return 0;
}

static int calibrate(struct server *server, const struct rasterd_calibration *keys, struct refusal *refusal)
{
    bool resets = keys->reset == RASTERD_ON;
    if (resets ? keys->x.given : !keys->x.given || !keys->device.given)
        return refuse(refusal, "calibration: give either device=, x= and y=, or reset=on");
    uint32_t device = (uint32_t)keys->device.value;
    struct input_matrix matrix;
    int error = resets ? input_calibration_reset(server->input, device)
                       : matrix_for_panel(server->input, device, keys->x, keys->y, &matrix);
    if (!error && !resets)
        error = input_calibration_set(server->input, device, &matrix);

    if (error == -ENODEV)
        return refuse(refusal, "calibration: %s touch screen is plugged in", device ? "no such" : "no");
    if (error == -ERANGE)
        return refuse(refusal, "calibration: the device's display shows no part of the screen");
    if (error == -EINVAL)
        return refuse(refusal, "calibration: x= and y= put all touches on one line");
    return error ? refuse(refusal, "calibration: cannot write in %s: %s", server->settings.calibration_dir,
                          strerror(-error))
                 : 0;
}

bool calibration_answer(struct batch *batch)
{
    const struct command *command = batch->query.command;
    struct refusal refusal;
    int error = command->verb->kind == VERB_CAPTURE
                    ? capture(batch->connection, command->capture.time.seconds, &refusal)
                    : calibrate(batch->connection->server, &command->calibration, &refusal);
    if (error)
        queries_refuse(batch, -EINVAL, &refusal);
    return true;
}
