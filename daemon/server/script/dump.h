/* Layers and assets as they were at one moment, and the script that makes them again. */
#pragma once

#include "server/batch.h"
#include "server/script/script.h"

struct dump;

/* On the loop's thread: references all that one user has or, with NULL, that all have. NULL without memory.
 */
struct dump *dump_take(const struct tree *tree, const struct owner *owner, struct owner *payer);
/* From any thread. Accepts NULL. */
void dump_destroy(struct dump *dump);

/* On a worker. `aliases` may be NULL for a dump of one user. */
void dump_write(const struct dump *dump, struct script *script, struct aliases *aliases);

/* As queries_answer, for the verb. */
bool dump_answer(struct batch *batch);
