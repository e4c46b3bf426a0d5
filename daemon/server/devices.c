#include "server/devices.h"

#include <stdio.h>

#include "render/layout.h"
#include "server/connection.h"
#include "server/server.h"

void devices_follow_screen(struct server *server)
{
    if (!server->input)
        return;
    struct size size = {server->tree.width, server->tree.height};
    struct input_screen screen = {size.width, size.height};
    const struct list *outputs = outputs_list(compositor_outputs(server->compositor));
    const struct output *output;
    list_each (output, outputs, link) {
        if (screen.view_count == SETTINGS_MAX_OUTPUTS)
            break;
        struct input_view *view = &screen.views[screen.view_count++];
        *view = (struct input_view){
            .width = output->width,
            .height = output->height,
            .rotation = output->rotation,
            .screen = layout_screen_on(&server->settings, outputs, output, size),
        };
        snprintf(view->name, sizeof view->name, "%s", output->name);
    }
    input_set_screen(server->input, &screen);
}

static void report_device(void *data, const struct input_description *device)
{
    CONNECTION_SEND(data, device, .name = device->name, .type = device->kinds, .id = device->id,
                    .port = device->port, .path = device->path, .driver = device->driver,
                    .grabbed = RASTERD_SWITCH(device->grabbed), .layout = device->layout,
                    .output = device->output,
                    .calibrated = device->absolute ? RASTERD_SWITCH(device->calibrated) : 0);
}

void devices_report(struct connection *connection)
{
    input_describe(connection->server->input, report_device, connection);
}
