#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "output/display.h"
#include "output/headless.h"
#include "output/kms.h"

/* Whether `choice` is `backend` or `backend:ARGUMENT`. The argument is NULL in the first case. */
static bool names_backend(const char *choice, const char *backend, const char **argument)
{
    size_t length = strlen(backend);
    if (strncasecmp(choice, backend, length) != 0 || (choice[length] != '\0' && choice[length] != ':'))
        return false;
    *argument = choice[length] ? choice + length + 1 : NULL;
    return true;
}

static int start_backend(struct outputs *outputs, const char *choice)
{
    const char *argument = NULL;
    if (strcasecmp(choice, "auto") == 0)
        return kms_start(outputs, NULL);
    if (names_backend(choice, "drm", &argument) && (!argument || *argument))
        return kms_start(outputs, argument);
    if (names_backend(choice, "headless", &argument))
        return headless_start(outputs, argument ? argument : "");
    log_error("the output must be auto, drm, drm:DEVICE or headless:WxH, not \"%s\"", choice);
    return -EINVAL;
}

int outputs_create(struct loop *loop, const struct settings *settings, struct problems *problems,
                   const struct output_listener *listener, void *data, struct outputs **outputs)
{
    struct outputs *made = calloc(1, sizeof *made);
    if (!made)
        return -ENOMEM;
    outputs_init(made, loop, settings, problems);

    int result = start_backend(made, settings->output);
    if (result < 0) {
        outputs_destroy(made);
        return result;
    }
    if (list_empty(&made->list))
        log_warning("no display found; drawing goes on without one");
    made->listener = listener;
    made->data = data;
    *outputs = made;
    return 0;
}

void outputs_destroy(struct outputs *outputs)
{
    if (!outputs)
        return;
    outputs_finish(outputs);
    free(outputs);
}

struct list *outputs_list(struct outputs *outputs)
{
    return &outputs->list;
}
