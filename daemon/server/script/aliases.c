#include "server/script/aliases.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "server/asset_verbs.h"
#include "server/layer_verbs.h"

struct alias *aliases_get(struct aliases *aliases, uid_t uid, struct work *work)
{
    struct alias *alias = aliases->first;
    while (alias && alias->uid != uid)
        alias = alias->next;
    if (!alias && (alias = budget_alloc(aliases->budget, sizeof *alias))) {
        *alias = (struct alias){aliases->first, aliases->budget, uid, peer_user_name(uid, work),
                                uid != aliases->plain};
        aliases->first = alias;
    }
    return alias;
}

void alias_forget(struct table *names)
{
    table_each (slot, names)
        budget_free(slot->value);
    table_finish(names);
    *names = (struct table){0};
}

void aliases_finish(struct aliases *aliases)
{
    for (struct alias *alias; (alias = aliases->first);) {
        aliases->first = alias->next;
        alias_forget(&alias->layers);
        alias_forget(&alias->assets);
        budget_free(alias);
    }
}

static int add_name(struct alias *alias, struct table *names, const char *name)
{
    if (table_get(names, name))
        return 0;
    char *copy = budget_alloc(alias->budget, strlen(name) + 1);
    if (copy)
        stpcpy(copy, name);
    if (copy && table_put(names, alias->budget, copy, copy) == 0)
        return 0;
    budget_free(copy);
    return -ENOMEM;
}

static void drop_name(struct table *names, const char *name)
{
    char *copy = table_get(names, name);
    if (copy)
        table_remove(names, name);
    budget_free(copy);
}

int alias_note_layer(struct alias *alias, const char *path)
{
    char top[LIMIT_NAME_BYTES + 1];
    (void)snprintf(top, sizeof top, "%.*s", (int)strcspn(path, "/"), path);
    return add_name(alias, &alias->layers, top);
}

const char **alias_asset_slot(struct command *command, const struct field *field)
{
    void *value = command_slot(command, field);
    if (field->type == RASTERD_TYPE_PAINT) {
        struct rasterd_paint *paint = value;
        return paint->kind == RASTERD_PAINT_PATTERN ? &paint->asset : NULL;
    }
    const char **name = value;
    if (field->type != RASTERD_TYPE_NAME || !*name || !**name)
        return NULL;
    if (field == command->verb->fields)
        return command->verb->kind == VERB_DRAW || asset_verbs_handle(command) ? name : NULL;
    const char *end = field->name + strlen(field->name);
    bool is_map = end - field->name > 3 && strcmp(end - 3, "map") == 0;
    return is_map || strcmp(field->name, "texture") == 0 ? name : NULL;
}

/* Likewise for the full path of a layer. */
static const char **layer_slot(struct command *command, const struct field *field)
{
    const char **name = command_slot(command, field);
    if (field == command->verb->fields && layer_verbs_removes_layer(command))
        return name;
    bool is_path = field->type == RASTERD_TYPE_LAYER && strcmp(field->name, "id") != 0;
    return is_path && *name && strcmp(*name, ".") != 0 ? name : NULL;
}

/* `spare` bytes are left for the child that the command may add to the name. */
static int add_prefix(const struct alias *alias, const char **name, size_t spare, struct alias_names *names)
{
    if (!alias->prefixed)
        return 0;
    if (strlen(alias->user.text) + 1 + strlen(*name) + spare > LIMIT_NAME_BYTES ||
        names->count == ARRAY_LENGTH(names->text))
        return -ENAMETOOLONG;
    char *text = names->text[names->count++];
    stpcpy(stpcpy(stpcpy(text, alias->user.text), ":"), *name);
    *name = text;
    return 0;
}

static size_t child_bytes(const struct command *command)
{
    const struct rasterd_target *target = command_target(command);
    if (target && target->id)
        return 1 + strlen(target->id);
    return command->verb->kind == VERB_LAYER ? strlen("/scene") : 0;
}

int alias_apply(struct alias *alias, struct command *command, struct alias_names *names)
{
    const struct verb *verb = command->verb;
    if (verb->kind == VERB_REMOVE && (layer_verbs_removes_layer(command) || asset_verbs_handle(command)))
        drop_name(asset_verbs_handle(command) ? &alias->assets : &alias->layers, command->remove.name);
    int error = verb->kind == VERB_ASSET ? add_name(alias, &alias->assets, command->asset.name) : 0;
    names->count = 0;
    for (size_t i = 0; !error && i < verb->field_count; i++) {
        const struct field *field = &verb->fields[i];
        const char **layer = layer_slot(command, field), **asset = alias_asset_slot(command, field);
        if (layer && verb->kind != VERB_REMOVE)
            error = alias_note_layer(alias, *layer);
        if (!error && (layer || asset))
            error = add_prefix(alias, layer ? layer : asset, layer ? child_bytes(command) : 0, names);
    }
    return error;
}
