/*
 * Makes the daemon do the same things in the same order in every run, and without waiting. The loop's thread
 * stands still while a job or a save runs, and the clocks jump to the next timer when nothing is left to do.
 */
#pragma once

#include "base/loop.h"

/* Sets the clocks back. No loop may exist. */
void lockstep_reset(void);

/* Runs the loop for so long on those clocks, and gives true; or false if something else has quit it. */
bool lockstep_run(struct loop *loop, int64_t ns);
