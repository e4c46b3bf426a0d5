/* What items do to a box, as far as the kinds of their cells tell. The box is in the items' space. */
#pragma once

#include "render/stack.h"

/* Items that follow each other in a group or the stack. The count includes their members. */
struct item_list {
    const struct stack_item *items;
    int count;
};

static inline struct item_list members_of(const struct stack_item *group)
{
    return (struct item_list){group + 1, group->members};
}

/* The old and the new side of an ITEM_MIX. */
static inline struct item_list side_of(const struct stack_item *mix, bool second)
{
    return second ? (struct item_list){mix + 1 + mix->split, mix->members - mix->split}
                  : (struct item_list){mix + 1, mix->split};
}

struct survey {
    struct item_list
        seen;    /* from the lowest that can be seen to the highest; empty if none has pixels there */
    bool opaque; /* the lowest of them fills the box */
};

struct survey survey(struct item_list list, struct box box);

/* True if the box has one colour. */
bool survey_plain(struct item_list list, struct box box, uint32_t *color);
