#include "server/failure.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/excess.h"
#include "protocol/limits.h"

static size_t mebibytes(size_t bytes)
{
    return ((bytes >> 19) + 1) / 2;
}

int refuse_failure(struct refusal *refusal, const struct owner *owner, int error)
{
    if (error == -ENOMEM)
        refuse(refusal, "out of memory: a user's limit is %zu MiB, and that of all users %zu MiB",
               mebibytes(owner->quota.limit), mebibytes(owner->quota.parent->limit));
    else if (error == -EMLINK)
        refuse(refusal, "a user may have at most %d layers", LIMIT_USER_LAYERS);
    else if (error == -EDQUOT)
        refuse(refusal, "a user may have at most %d nodes", LIMIT_USER_NODES);
    else if (error == -ENFILE)
        refuse(refusal, "a user may have at most %d assets", LIMIT_USER_ASSETS);
    else if (error == -ELOOP)
        refuse(refusal, "layers nest at most %d deep", LIMIT_LAYER_DEPTH);
    else if (error == -ENAMETOOLONG)
        refuse(refusal, "a layer's full path may have at most %d bytes", LIMIT_NAME_BYTES);
    else if (error == -ETIME)
        refuse(refusal, "rendering took more than the limit of %d s of CPU time", LIMIT_BATCH_SECONDS);
    else if (error == -ECANCELED)
        refuse(refusal, "the daemon is stopping");
    else if (excess_text(error))
        refuse(refusal, "%s", excess_text(error));
    return error;
}

int refuse_failed_commit(struct refusal *refusal, uint64_t line)
{
    return refuse(refusal, "commit: the transaction failed at line %" PRIu64 ", so nothing of it was applied",
                  line);
}

int refuse_unknown_layer(struct refusal *refusal, const struct draft *draft, const char *verb,
                         const char *name)
{
    /* What was drawn with id=NAME is often taken to be called NAME. */
    size_t length = strlen(name);
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, length);
    const char *by_id = NULL;
    table_each (slot, &draft->owner->layers) {
        const char *slash = strrchr(slot->key, '/');
        if (!draft_state(draft, slot->value)->exists)
            continue;
        if (slash && strcmp(slash + 1, name) == 0 && (!by_id || strcmp(slot->key, by_id) < 0))
            by_id = slot->key;
        suggestion_offer(&suggestion, slot->key);
    }
    if (by_id)
        suggestion.best = by_id;
    refuse(refusal, "%s: there is no layer \"%s\"", verb, excerpt(name, length).text);
    return refuse_suggest(refusal, &suggestion);
}
