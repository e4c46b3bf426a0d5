/*
 * The named objects of a 3D scene. A scene is changed only by the holder of its sole reference, on the loop's
 * thread; to change a shared one, copy it. Any thread may read, ref and unref it.
 */
#pragma once

#include "base/pool.h"
#include "pixel/isa.h"
#include "pixel/sheet.h"

struct scene;

/* These give NULL if memory is refused. A copy shares the meshes. */
struct scene *scene_create(struct budget *budget);
struct scene *scene_copy(const struct scene *scene);

/* These accept NULL. */
struct scene *scene_ref(struct scene *scene);
void scene_unref(struct scene *scene);
size_t scene_node_count(const struct scene *scene);
/* Whether its picture changes with time. Until it has been rendered, whether it might. */
bool scene_moves(const struct scene *scene);

/* Only for a scene that will not change again. */
struct stamp *scene_stamp(struct scene *scene);

/*
 * On any number of workers at once. Gives the caller a new sheet of how it looks at `time`, on the clock of
 * now_ns. 0, -ENOMEM or the error of work_yield.
 */
int scene_render(struct scene *scene, int width, int height, int64_t time, enum isa isa, struct work *work,
                 struct sheet **sheet);
