/* Pictures in a checkpoint: a blob for each tile, for each row of cells, and for the sheet. */
#pragma once

#include "server/checkpoint/record.h"

/* Adds nothing for NULL. */
void sheet_save(struct writer *writer, enum tag tag, struct sheet *sheet);

/* Gives all of the picture or none, as a price with a hole in it is another price. */
int sheet_load(const struct source *source, const struct record *link, struct sheet **sheet);
