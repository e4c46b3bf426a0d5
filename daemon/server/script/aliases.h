/*
 * A script is run by one user, and so the names of all others get a prefix: `main` becomes `alice:main`.
 * These belong to the worker that writes it.
 */
#pragma once

#include "base/table.h"
#include "protocol/command.h"
#include "server/peer.h"

struct alias {
    struct alias *next;
    struct budget *budget;
    uid_t uid;
    struct user_name user;
    bool prefixed;
    /* The top-level layers and the assets that the script has made. Each key is its own value. */
    struct table layers, assets;
};

struct aliases {
    struct budget *budget;
    uid_t plain; /* the user whose names stay as they are */
    struct alias *first;
};

/* Made on first use. NULL if memory is refused. */
struct alias *aliases_get(struct aliases *aliases, uid_t uid, struct work *work);
void aliases_finish(struct aliases *aliases);

/* Room for a command's new names. A material has the most: its five maps and its scene. */
struct alias_names {
    char text[8][LIMIT_NAME_BYTES + 1];
    size_t count;
};

/* Renames what a command names, and notes what it makes and removes. 0, -ENOMEM or -ENAMETOOLONG. */
int alias_apply(struct alias *alias, struct command *command, struct alias_names *names);
/* For a layer that a command makes without naming it. 0 or -ENOMEM. */
int alias_note_layer(struct alias *alias, const char *path);
/* Leaves one of its tables empty. */
void alias_forget(struct table *names);

/* Where the command has the name of an asset that it uses or makes, in this field; or NULL. */
const char **alias_asset_slot(struct command *command, const struct field *field);
