/* The verbs that are compositions of ordinary drawing: progress, spinner, button and qr. */
#pragma once

struct arena;
struct change;
struct chosen;
struct command;
struct pad;
struct pushed;

/*
 * Gives a widget the keys that it has by itself: a child's name in the arena, and a button's tap=on. Leaves
 * other commands alone. `pushed` may be NULL. On the loop's thread; 0 or -ENOMEM.
 */
int widgets_complete(struct command *command, const struct pushed *pushed, struct arena *arena);

/* For any drawing that replaces a child's pixels: a spinner turns the child, and all else ends that. */
void widgets_replace(struct change *change, const struct command *command);

/* On a worker. The paints of `chosen` are resolved. Gives what shapes_render does, or an objection's -EINVAL.
 */
int widgets_draw(struct pad *pad, const struct command *command, const struct chosen *chosen);
