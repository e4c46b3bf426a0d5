#include "server/access.h"

#include <string.h>

#include "server/connection.h"

#define FOR_ADMINISTRATORS "is for administrators: root and group rasterd-admin"

bool access_needs_admin(const struct verb *verb)
{
    switch (verb->kind) {
    case VERB_SCREENSHOT:
    case VERB_TRACE:
    case VERB_INJECT:
    case VERB_CAPTURE:
    case VERB_CALIBRATION:
    case VERB_POWER:
    case VERB_BRIGHTNESS:
    case VERB_IDLE:
    case VERB_TIMELINE:
        return true;
    default:
        return false;
    }
}

int access_check(const struct connection *connection, const struct verb *verb, struct refusal *refusal)
{
    return access_needs_admin(verb) && !connection->admin
               ? refuse(refusal, "%s " FOR_ADMINISTRATORS, verb->name)
               : 0;
}

const char *access_user_key(const struct command *command)
{
    enum verb_kind kind = command->verb->kind;
    return kind == VERB_LIST     ? command->list.user
           : kind == VERB_REMOVE ? command->remove.user
           : kind == VERB_RESET  ? command->reset.user
           : kind == VERB_DUMP   ? command->dump.user
           : kind == VERB_TRACE  ? command->trace.user
                                 : NULL;
}

/* An ordinary user's words are never looked up, since that would tell of accounts. */
static bool names_user(const char *name, uid_t uid, struct work *work)
{
    uid_t number;
    if (!name[strspn(name, "0123456789")])
        return peer_user_named(name, work, &number) && number == uid;
    return strcmp(name, peer_user_name(uid, work).text) == 0;
}

int access_subject(const struct connection *connection, const struct command *command, struct work *work,
                   uid_t *uid, struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    const char *name = access_user_key(command);
    *uid = connection->owner->uid;
    if (!connection->admin)
        return names_user(name, *uid, work) ? 0
                                            : refuse(refusal, "%s: user= " FOR_ADMINISTRATORS, verb->name);
    if (!peer_user_named(name, work, uid))
        return refuse(refusal, "%s: user=: there is no user \"%s\"", verb->name,
                      excerpt(name, strlen(name)).text);
    return 0;
}
