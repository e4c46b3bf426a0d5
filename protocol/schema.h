/* The form of the tables that are generated from spec/. They are constant, so any thread may read them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/spec.h"

enum field_flag {
    FIELD_LOCAL = 1 << 0,    /* rasterctl's own: never written, and refused on the socket */
    FIELD_PERCENT = 1 << 1,  /* a number that may be written as a percentage of 1 */
    FIELD_GRAY = 1 << 2,     /* a colour that may be written as one number */
    FIELD_UNIFORM = 1 << 3,  /* a vector that may be written as one number */
    FIELD_EMPTY = 1 << 4,    /* a name that may be empty */
    FIELD_QUOTED = 1 << 5,   /* text that is always written in quotes */
    FIELD_ABOVE = 1 << 6,    /* `min` itself is not allowed */
    FIELD_BELOW = 1 << 7,    /* `max` itself is not allowed */
    FIELD_HUNDREDS = 1 << 8, /* an integer whose words stand for 100, 200 and so on */
    FIELD_BARE = 1 << 9,     /* a duration that is in seconds if it has no unit */
};

/* A positional argument or a key. */
struct field {
    const char *name;
    uint32_t id;
    uint16_t offset; /* in the struct of its verb or message */
    uint16_t flags;
    enum rasterd_type type;
    uint32_t one_of; /* bit n: an integer may be n, or an array may have n numbers a vertex */
    double min, max;
    size_t min_count, max_count; /* numbers in a list */
    const char *const *words;    /* of a choice or set */
    size_t word_count;
    const struct field *needs; /* a key that has to be given with this one, or NULL */
    const char *label;         /* as usage shows it: "CX" or "fill=" */
    const char *allowed;       /* such as "a number from 0 to 1" */
    const char *fallback;      /* what holds if it is not given, in words; or NULL */
    const char *prose;
};

enum verb_flag {
    VERB_FLAG_DRAWS = 1 << 0,          /* paints a layer in 2D: the shapes and `clear` */
    VERB_FLAG_SCENE = 1 << 1,          /* acts on the scene that `scene=` or the selection chooses */
    VERB_FLAG_QUERY = 1 << 2,          /* is answered */
    VERB_FLAG_NO_TRANSACTION = 1 << 3, /* is refused between `begin` and `commit` */
    VERB_FLAG_RASTERCTL = 1 << 4,      /* is refused on the socket */
    VERB_FLAG_CHUNKED = 1 << 5,        /* has arrays and `more=` */
    VERB_FLAG_WIDGET = 1 << 6,         /* draws into a child even without `id=` */
};

/* Only rasterctl's own verbs, which are never sent, may have more fields than a mask has bits. */
enum { VERB_MASK_FIELDS = 64, VERB_SLOTS = 128 };

struct verb {
    const char *name;
    enum verb_kind kind;
    uint32_t id;
    unsigned flags;
    unsigned since;
    size_t size;                /* of its struct */
    const struct field *fields; /* the positional ones first */
    size_t field_count, positional_count, required_count;
    uint64_t needy, local;       /* a bit for each field that needs another, or is FIELD_LOCAL */
    int16_t groups[GROUP_COUNT]; /* the offset of each shared group, or -1 */
    uint8_t slots[VERB_SLOTS];   /* open addressing by field id: 1 + the field's index, or 0 */
    const char *area;            /* the title of its part of the reference; verbs are sorted by area */
    const char *usage;           /* such as "circle CX CY R" */
    const char *summary, *prose, *example; /* `prose` may be empty */
};

struct message_form {
    const char *name;
    enum message_kind kind;
    bool has_subject; /* then that is the first field */
    const struct field *fields;
    size_t field_count;
    const char *summary, *example;
};

extern const struct verb verbs[VERB_COUNT];
extern const uint8_t verb_slots[VERB_SLOTS];
extern const struct message_form message_forms[MESSAGE_COUNT];

/* The wire id of a verb or key: 32-bit FNV-1a of its name in lower case. */
uint32_t schema_id(const char *name, size_t length);

/* These give NULL if there is none. Names match in any letter case. */
const struct verb *verb_by_id(uint32_t id);
const struct verb *verb_by_name(const char *name, size_t length);
const struct field *field_by_name(const struct verb *verb, const char *name, size_t length);

static inline const struct field *field_by_id(const struct verb *verb, uint32_t id)
{
    for (uint32_t slot = id % VERB_SLOTS; verb->slots[slot]; slot = (slot + 1) % VERB_SLOTS)
        if (verb->fields[verb->slots[slot] - 1].id == id)
            return &verb->fields[verb->slots[slot] - 1];
    return NULL;
}

struct refusal;

/* Says that there is no such verb and suggests the nearest. Gives -EINVAL. */
int refuse_verb(struct refusal *refusal, const char *name, size_t length);

/* The word that a negative integer stands for, as in repeat=forever, or NULL. */
static inline const char *field_integer_word(const struct field *field, int64_t value)
{
    bool is_word = !(field->flags & FIELD_HUNDREDS) && value < 0 && value >= -(int64_t)field->word_count;
    return is_word ? field->words[-value - 1] : NULL;
}
