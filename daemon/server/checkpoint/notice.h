/* The built-in "out of service" picture: a layer that belongs to no user. */
#pragma once

#include "base/pool.h"
#include "model/layer.h"
#include "pixel/isa.h"

#define NOTICE_UID ((uid_t)-1)

/* Before the loop runs, as it waits for the workers. 0 or -ENOMEM. */
int notice_show(struct tree *tree, struct pool *pool, enum isa isa);
/* 0 or -ENOMEM. */
int notice_remove(struct tree *tree);
