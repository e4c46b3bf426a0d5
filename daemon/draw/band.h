/* Renders operations into one row of tiles, which stays in the cache from the first to the last. */
#pragma once

#include "draw/batch.h"

/* The scratch memory for that. One thread at a time may use it, and after an error only destroy it. */
struct band;

/* 0, -ENOMEM or the error of work_yield. */
int band_create(const struct batch *batch, struct sheet *sheet, enum isa isa, struct work *work,
                struct band **made);
/* Accepts NULL. */
void band_destroy(struct band *band);

/* 0, -ENOMEM or the error of work_yield. */
int band_render(struct band *band, int row, struct work *work);
