#include "server/inject.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "protocol/validate.h"
#include "protocol/value.h"
#include "server/connection.h"
#include "server/queries.h"

/* One command, on its way to one spelling. */
struct injection {
    struct server *server;
    const struct owner *owner;
    struct arena *arena;
    struct rasterd_inject request;
    const char *word; /* its kind, as it was written */
    struct refusal refusal;
};

static const struct field *field_named(const char *name)
{
    return field_by_name(&verbs[VERB_INJECT], name, strlen(name));
}

static bool is_given(const struct injection *injection, const struct field *field)
{
    return value_given(field->type, (const char *)&injection->request + field->offset);
}

/* `names` are the fields that this kind takes, each with a space on both sides. */
static int allow_only(struct injection *injection, const char *names)
{
    const struct verb *verb = &verbs[VERB_INJECT];
    for (const struct field *field = verb->fields + 1; field < verb->fields + verb->field_count; field++) {
        char word[32];
        snprintf(word, sizeof word, " %s ", field->name);
        if (!is_given(injection, field) || strstr(names, word))
            continue;
        if (field == field_named("second"))
            return refuse(
                &injection->refusal, "inject %s: unexpected argument \"%s\"; quote text that has spaces",
                injection->word, excerpt(injection->request.second, strlen(injection->request.second)).text);
        return refuse(&injection->refusal, "inject %s: %s is for another kind of input", injection->word,
                      field->label);
    }
    return 0;
}

/* Reads a positional word as the key that it stands for. */
static int read_as(struct injection *injection, const char *name, struct scan word)
{
    const struct field *field = field_named(name);
    struct refusal *refusal = &injection->refusal;
    void *value = (char *)&injection->request + field->offset;
    if (is_given(injection, field))
        return refuse(refusal, "inject %s: %s is given twice", injection->word, field->label);
    if (value_parse(field, word, injection->arena, value, refusal) < 0)
        return refuse_in_field(refusal, &verbs[VERB_INJECT], field);
    return field_validate(&(struct command){.verb = &verbs[VERB_INJECT], .inject = injection->request}, field,
                          refusal);
}

static int read_place(struct injection *injection)
{
    struct rasterd_inject *request = &injection->request;
    const char *value = request->value;
    if (!value)
        return 0;
    const struct layer *layer = request->second ? NULL : table_get(&injection->owner->layers, value);
    double x, y;
    if (layer && !request->x.unit && !request->y.unit &&
        routing_centre(&injection->server->tree, layer, &x, &y)) {
        request->x = RASTERD_PX(x);
        request->y = RASTERD_PX(y);
        return 0;
    }
    const char *comma = request->second ? NULL : strchr(value, ',');
    if (!request->second && !comma)
        return refuse(&injection->refusal,
                      "inject %s: \"%s\" is no layer of yours on the screen; give one, or x= and y=",
                      injection->word, excerpt(value, strlen(value)).text);
    int error = read_as(injection, "x", comma ? (struct scan){value, comma} : scan_of(value));
    return error ? error : read_as(injection, "y", scan_of(comma ? comma + 1 : request->second));
}

/* 100% is the last pixel. */
static double coordinate(struct rasterd_length length, int size, double otherwise)
{
    if (length.unit != RASTERD_UNIT_PERCENT)
        return length.unit ? fmin(fmax(length.value, -LIMIT_IMAGE_SIDE), 2 * LIMIT_IMAGE_SIDE) : otherwise;
    return length.value == 100 ? size - 1 : fmin(fmax(length.value, -100), 200) * size / 100;
}

static void move_to(const struct injection *injection, struct injected_point *point)
{
    const struct tree *tree = &injection->server->tree;
    point->x = coordinate(injection->request.x, tree->width, point->placed ? point->x : tree->width / 2.0);
    point->y = coordinate(injection->request.y, tree->height, point->placed ? point->y : tree->height / 2.0);
    point->placed = true;
}

/* With neither finger= nor button=, a gesture goes on with whatever began it. */
static int choose_finger(const struct injection *injection)
{
    const struct rasterd_inject *request = &injection->request;
    const struct injector *injector = &injection->server->injector;
    if (request->finger.given || request->button)
        return request->button ? -1 : (int)request->finger.value;
    if (request->kind == RASTERD_INJECTION_TAP || request->kind == RASTERD_INJECTION_PRESS)
        return 0;
    for (int finger = 0; finger < INJECT_FINGERS; finger++)
        if (injector->fingers[finger].held)
            return finger;
    return request->kind == RASTERD_INJECTION_MOTION || injector->mouse.held ? -1 : 0;
}

static int inject_pointer(struct injection *injection)
{
    const struct rasterd_inject *request = &injection->request;
    struct server *server = injection->server;
    if (allow_only(injection, " value second x y finger button ") < 0 || read_place(injection) < 0)
        return -EINVAL;
    if (request->finger.given && request->button)
        return refuse(&injection->refusal,
                      "inject %s: give finger= for a touch or button= for the mouse, not both",
                      injection->word);

    int finger = choose_finger(injection);
    struct injected_point *point = finger < 0 ? &server->injector.mouse : &server->injector.fingers[finger];
    bool presses = request->kind == RASTERD_INJECTION_TAP || request->kind == RASTERD_INJECTION_PRESS;
    if (presses && (finger >= 0 || !point->placed) && !(request->x.unit && request->y.unit))
        return refuse(&injection->refusal, "inject %s: x= and y= are needed", injection->word);
    move_to(injection, point);
    struct input_event event = {.kind = INPUT_MOTION, .x = point->x, .y = point->y, .finger = finger};
    if (request->kind == RASTERD_INJECTION_MOTION) {
        server_input(server, &event);
        return 0;
    }

    int button = request->button ? (int)request->button - 1 : point->held ? __builtin_ctz(point->held) : 0;
    event.button = finger < 0 ? field_named("button")->words[button] : NULL;
    if (presses) {
        point->held |= 1U << button;
        event.kind = INPUT_PRESS;
        server_input(server, &event);
    }
    if (request->kind != RASTERD_INJECTION_PRESS) {
        point->held &= ~(1U << button);
        event.kind = INPUT_RELEASE;
        event.cancelled = request->kind == RASTERD_INJECTION_CANCEL;
        server_input(server, &event);
    }
    return 0;
}

/* 1 or -1 if the word is one of a pair, else 0. */
static int direction(const char *word, const char *forward, const char *back)
{
    return word ? (strcasecmp(word, forward) == 0) - (strcasecmp(word, back) == 0) : 0;
}

static int inject_scroll(struct injection *injection)
{
    struct rasterd_inject *request = &injection->request;
    int right = direction(request->value, "right", "left"), down = direction(request->value, "down", "up");
    if (allow_only(injection, " value x y dx dy ") < 0 ||
        (request->value && !right && !down && read_as(injection, "dy", scan_of(request->value)) < 0))
        return -EINVAL;
    if (!request->value && !request->dx.given && !request->dy.given)
        return refuse(&injection->refusal, "inject %s: dy= or dx= is needed", injection->word);
    struct injected_point *mouse = &injection->server->injector.mouse;
    move_to(injection, mouse);
    server_input(injection->server, &(struct input_event){.kind = INPUT_SCROLL,
                                                          .x = mouse->x,
                                                          .y = mouse->y,
                                                          .dx = request->dx.value + right,
                                                          .dy = request->dy.value + down,
                                                          .finger = -1});
    return 0;
}

static int inject_knob(struct injection *injection)
{
    struct rasterd_inject *request = &injection->request;
    const char *word = request->value;
    if (allow_only(injection, " value steps ") < 0)
        return -EINVAL;
    if (direction(word, "press", "click") || direction(word, "push", "tap"))
        return inject_key(injection->server, "Return", request, &injection->refusal);
    int turn = direction(word, "cw", "ccw") + direction(word, "right", "left");
    if (word && !turn && read_as(injection, "steps", scan_of(word)) < 0)
        return -EINVAL;
    int steps = (turn ? turn : 1) * (request->steps.given ? (int)request->steps.value : 1);
    if (steps)
        server_input(injection->server,
                     &(struct input_event){.kind = INPUT_KNOB, .steps = steps, .finger = -1});
    return 0;
}

/* The one that is given of a value's three spellings, or NULL with the refusal filled in. */
static const char *one_of(struct injection *injection, const char *what, const char *first,
                          const char *second)
{
    const char *value = injection->request.value;
    int count = !!value + !!first + !!second;
    const char *given = value ? value : first ? first : second;
    if (count == 1 && *given)
        return given;
    refuse(&injection->refusal, "inject %s: %s is %s", injection->word, what,
           count > 1 ? "given twice" : "needed");
    return NULL;
}

static int inject_named_key(struct injection *injection)
{
    const struct rasterd_inject *request = &injection->request;
    if (allow_only(injection, " value second name key state modifiers text ") < 0 ||
        (request->second && read_as(injection, "state", scan_of(request->second)) < 0))
        return -EINVAL;
    bool only_text = !request->value && !request->name && !request->key;
    const char *chord =
        one_of(injection, "the key's name", only_text ? request->text : request->name, request->key);
    return chord ? inject_key(injection->server, chord, request, &injection->refusal) : -EINVAL;
}

static int inject_string(struct injection *injection)
{
    const struct rasterd_inject *request = &injection->request;
    if (allow_only(injection, " value text data ") < 0)
        return -EINVAL;
    const char *text = one_of(injection, "the text", request->text, request->data);
    if (!text)
        return -EINVAL;
    if (request->kind == RASTERD_INJECTION_TEXT)
        return inject_text(injection->server, text, &injection->refusal);
    if (strlen(text) > INPUT_MAX_SCAN_BYTES)
        return refuse(&injection->refusal, "inject scan: %zu bytes are too long; the limit is %d",
                      strlen(text), INPUT_MAX_SCAN_BYTES);
    server_input(injection->server, &(struct input_event){.kind = INPUT_SCAN, .scan = text, .finger = -1});
    return 0;
}

static int inject(struct injection *injection)
{
    static const enum rasterd_injection meanings[] = {
        [RASTERD_INJECTION_CLICK] = RASTERD_INJECTION_TAP,
        [RASTERD_INJECTION_TOUCH] = RASTERD_INJECTION_TAP,
        [RASTERD_INJECTION_DOWN] = RASTERD_INJECTION_PRESS,
        [RASTERD_INJECTION_UP] = RASTERD_INJECTION_RELEASE,
        [RASTERD_INJECTION_MOVE] = RASTERD_INJECTION_MOTION,
        [RASTERD_INJECTION_WHEEL] = RASTERD_INJECTION_SCROLL,
        [RASTERD_INJECTION_TYPE] = RASTERD_INJECTION_TEXT,
    };
    struct rasterd_inject *request = &injection->request;
    injection->word = field_named("kind")->words[request->kind - 1];
    if (request->kind == RASTERD_INJECTION_CLICK && !request->button)
        request->button = RASTERD_MOUSE_LEFT;
    if (meanings[request->kind])
        request->kind = meanings[request->kind];

    switch (request->kind) {
    case RASTERD_INJECTION_SCROLL:
        return inject_scroll(injection);
    case RASTERD_INJECTION_KNOB:
        return inject_knob(injection);
    case RASTERD_INJECTION_KEY:
        return inject_named_key(injection);
    case RASTERD_INJECTION_TEXT:
    case RASTERD_INJECTION_SCAN:
        return inject_string(injection);
    default:
        return inject_pointer(injection);
    }
}

/* It is done once its events are out, which for a tap on a scene takes a worker. The ticket marks the wait.
 */
bool inject_answer(struct batch *batch)
{
    struct injection injection = {.server = batch->connection->server,
                                  .owner = batch->owner,
                                  .arena = &batch->arena,
                                  .request = batch->query.command->inject};
    int error = batch->ticket++ ? 0 : inject(&injection);
    if (error)
        queries_refuse(batch, error, &injection.refusal);
    return error || !events_held(injection.server);
}
