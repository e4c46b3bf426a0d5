#include "server/access.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "server/connection.h"

#define FOR_ADMINISTRATORS "is for administrators: root and group rasterd-admin"

struct user_name access_user_name(uid_t uid)
{
    struct user_name name;
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (getpwuid_r(uid, &entry, strings, sizeof strings, &user) == 0 && user)
        (void)snprintf(name.text, sizeof name.text, "%s", user->pw_name);
    else
        (void)snprintf(name.text, sizeof name.text, "%u", (unsigned)uid);
    return name;
}

bool access_needs_admin(const struct verb *verb)
{
    switch (verb->kind) {
    case VERB_SCREENSHOT:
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

/* An ordinary user's words are never looked up: that would tell of accounts, and may wait for a network. */
static bool names_user(const char *name, uid_t uid)
{
    uid_t number;
    if (!name[strspn(name, "0123456789")])
        return peer_user_named(name, &number) && number == uid;
    return strcmp(name, access_user_name(uid).text) == 0;
}

int access_subject(const struct connection *connection, const struct command *command, uid_t *uid,
                   struct refusal *refusal)
{
    const struct verb *verb = command->verb;
    const char *name = verb->kind == VERB_LIST     ? command->list.user
                       : verb->kind == VERB_REMOVE ? command->remove.user
                       : verb->kind == VERB_RESET  ? command->reset.user
                                                   : NULL;
    *uid = connection->owner->uid;
    if (!name)
        return 0;
    if (!connection->admin)
        return names_user(name, *uid) ? 0 : refuse(refusal, "%s: user= " FOR_ADMINISTRATORS, verb->name);
    if (!peer_user_named(name, uid))
        return refuse(refusal, "%s: user=: there is no user \"%s\"", verb->name,
                      excerpt(name, strlen(name)).text);
    return 0;
}
