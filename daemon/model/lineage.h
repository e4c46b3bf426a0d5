/*
 * What all copies of a scene share: the one stage that they have between them, which is given up when memory
 * is short. Any thread may call these.
 */
#pragma once

#include "base/budget.h"

#include <stdint.h>

/* With fewer nodes, a stage would save next to nothing. */
#define STAGE_LEAST_NODES 128

struct lineage;
struct scene_flat;

/* NULL if memory is refused. */
struct lineage *lineage_create(struct budget *budget);
struct lineage *lineage_ref(struct lineage *lineage);
void lineage_unref(struct lineage *lineage);

/* Never gives the same number twice. */
uint64_t lineage_serial(struct lineage *lineage);

/*
 * Gives the flat a stage that is up to date but for its pose, unless that wouldn't pay, memory is short or
 * another worker has it. 0 or the error of work_yield.
 */
int lineage_lend(struct lineage *lineage, struct scene_flat *flat);
/* Takes back the flat's stage, if it has one. One that is spoilt is destroyed. */
void lineage_reclaim(struct lineage *lineage, struct scene_flat *flat);
