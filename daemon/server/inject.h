/* The `inject` verb: input devices that clients work. On the loop's thread. */
#pragma once

#include "input/input.h"
#include "protocol/command.h"
#include "protocol/refusal.h"

#define INJECT_FINGERS 16

struct batch;
struct server;

struct injected_point {
    bool placed;
    double x, y;
    uint32_t held; /* a bit for each button; a finger has bit 0 */
};

struct injector {
    struct injected_point fingers[INJECT_FINGERS], mouse;
};

/* As queries_answer. */
bool inject_answer(struct batch *batch);

/* Sends a key's event, with the keysym's name. If it goes down and has no text, it types the keysym's own. */
void inject_keysym(struct server *server, uint32_t keysym, struct input_event event);

/* These give 0, or -EINVAL before anything has been injected. */
int inject_key(struct server *server, const char *chord, const struct rasterd_inject *request,
               struct refusal *refusal);
int inject_text(struct server *server, const char *text, struct refusal *refusal);
