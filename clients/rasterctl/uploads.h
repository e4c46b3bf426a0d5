/* Has the loader turn a file into commands, and sends those as one transaction. */
#pragma once

#include "clients/rasterctl/session.h"

/* The loader's arguments are the verb, the subject, the keys and the last word. */
struct upload {
    const struct command *keys;
    const char *subject;
    const char *last_word;           /* or NULL */
    const struct command *more_keys; /* or NULL; added to the last chunk of what the loader writes */
};

enum status upload_through_loader(struct session *session, const struct upload *upload);
