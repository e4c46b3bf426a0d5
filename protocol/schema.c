#include "protocol/schema.h"

#include "protocol/refusal.h"
#include "protocol/scan.h"

_Static_assert(VERB_COUNT < VERB_SLOTS, "a lookup ends at an empty slot");

uint32_t schema_id(const char *name, size_t length)
{
    uint32_t id = 0x811c9dc5;
    for (size_t i = 0; i < length; i++)
        id = (id ^ (uint8_t)ascii_lower(name[i])) * 0x01000193;
    return id;
}

const struct verb *verb_by_id(uint32_t id)
{
    for (uint32_t slot = id % VERB_SLOTS; verb_slots[slot]; slot = (slot + 1) % VERB_SLOTS)
        if (verbs[verb_slots[slot] - 1].id == id)
            return &verbs[verb_slots[slot] - 1];
    return NULL;
}

const struct verb *verb_by_name(const char *name, size_t length)
{
    const struct verb *verb = verb_by_id(schema_id(name, length));
    return verb && scan_equals((struct scan){name, name + length}, verb->name) ? verb : NULL;
}

const struct field *field_by_name(const struct verb *verb, const char *name, size_t length)
{
    const struct field *field = field_by_id(verb, schema_id(name, length));
    return field && scan_equals((struct scan){name, name + length}, field->name) ? field : NULL;
}

int refuse_verb(struct refusal *refusal, const char *name, size_t length)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, name, length);
    for (size_t i = 0; i < VERB_COUNT; i++)
        suggestion_offer(&suggestion, verbs[i].name);
    refuse(refusal, "unknown verb \"%s\"", excerpt(name, length).text);
    return suggestion.best ? refuse_suggest(refusal, &suggestion)
                           : refuse_more(refusal, "; `rasterctl help` lists the verbs");
}
