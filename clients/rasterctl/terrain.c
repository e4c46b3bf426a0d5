#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "clients/rasterctl/execute.h"
#include "clients/rasterctl/uploads.h"

static enum status check_keys(const struct rasterd_terrain *keys, struct failure *failure)
{
    if (keys->more == RASTERD_ON || (keys->image && keys->texture))
        return fail(failure, STATUS_REFUSED, "terrain: %s can't go with %s",
                    keys->image ? "image=" : "file=", keys->more == RASTERD_ON ? "more=" : "texture=");
    if (keys->file &&
        (keys->seed.given || keys->resolution.given || keys->heightmap || keys->heights.values ||
         keys->pixels.values || keys->bits.given || keys->columns.given))
        return fail(
            failure, STATUS_REFUSED,
            "terrain: file= can't go with seed=, resolution=, heightmap=, heights=, pixels=, bits= or "
            "columns=");
    /* A file that can't be read needs no daemon to say so. */
    const char *const files[] = {keys->file, keys->image};
    for (int i = 0; i < 2; i++)
        if (files[i] && strcmp(files[i], "-") != 0 && access(files[i], R_OK) < 0)
            return fail(failure, STATUS_REFUSED, "%s: %s", files[i], strerror(errno));
    return STATUS_OK;
}

static enum status send_heights(struct session *session, const struct command *rest, const char *file)
{
    const struct command named = {.verb = rest->verb, .terrain.name = rest->terrain.name};
    return file ? upload_through_loader(session, &(struct upload){&named, named.terrain.name, file, rest})
                : session_send(session, rest);
}

/* The image is an asset only within the transaction. */
static enum status send_draped(struct session *session, struct command rest, const char *file,
                               const char *image)
{
    const char *name = "rasterctl/terrain image";
    const struct command asset = {.verb = &verbs[VERB_ASSET], .asset.name = name};
    const struct command removal = {.verb = &verbs[VERB_REMOVE],
                                    .remove = {.name = name, .kind = RASTERD_KIND_ASSET}};
    rest.terrain.texture = name;
    bool enclosed = session->transaction_depth > 0;
    enum status status = enclosed ? STATUS_OK : session_send_verb(session, VERB_BEGIN);
    if (status || (status = upload_through_loader(session, &(struct upload){&asset, name, image})) ||
        (status = send_heights(session, &rest, file)) || (status = session_send(session, &removal)))
        return status;
    return enclosed ? STATUS_OK : session_send_verb(session, VERB_COMMIT);
}

enum status terrain_execute(struct session *session, const struct command *command)
{
    const struct rasterd_terrain *keys = &command->terrain;
    struct command rest = {.verb = command->verb, .terrain = *keys};
    rest.terrain.file = rest.terrain.image = NULL;
    rest.terrain.more = 0;
    enum status status = check_keys(keys, session->failure);
    if (status)
        return status;
    return keys->image ? send_draped(session, rest, keys->file, keys->image)
                       : send_heights(session, &rest, keys->file);
}
