/* The workers' part of a batch: the pixels of a closed draft. */
#pragma once

#include "model/draft.h"
#include "server/shapes.h"

struct painting {
    struct draft *draft;
    enum isa isa;
    struct fonts *fonts; /* these two may be NULL if the draft has no text */
    struct objection *objection;
    bool measures; /* the bounds of new sheets, to spare the loop that */
};

/* On the loop's thread. */
bool paint_should_measure(const struct owner *owner);

/* 0, -ENOMEM, the error of work_yield, or -EINVAL after an objection. */
int paint_draft(struct painting *painting, struct work *work);
