/* `rasterctl help`, made from the tables of the spec. */
#pragma once

#include "clients/rasterctl/failure.h"

void help_overview(void);
enum status help_verb(const char *name, struct failure *failure);
