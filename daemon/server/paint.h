/* The workers' part of a batch: the pixels of a closed draft. */
#pragma once

#include "model/draft.h"

/* 0, -ENOMEM or the error of work_yield. */
int paint_draft(struct draft *draft, enum isa isa, struct work *work);
