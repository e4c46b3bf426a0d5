/* The one validator. Each function gives 0, or -EINVAL with the refusal filled in. */
#pragma once

#include "protocol/command.h"

/*
 * Checks every given value and that the required ones are there, but of a mesh's arrays only their sizes
 * against the limits. The decoders do this themselves, so it is for commands made by hand.
 */
int command_validate(const struct command *command, struct refusal *refusal);

/*
 * Checks the arrays of a whole, loaded command, in time that grows with them: numbers are finite and in
 * range, and there are whole vertices and triangles. If positions are given, the other arrays given agree
 * with them and indices are in range. Agreement with arrays that are not given is left to the scene.
 */
int command_validate_arrays(const struct command *command, struct refusal *refusal);

/* Refuses the verbs and keys that belong to rasterctl. */
int command_validate_for_socket(const struct command *command, struct refusal *refusal);

/* Checks a layer's full path, such as one joined from `layer=` and `id=`. */
int layer_name_validate(const char *name, struct refusal *refusal);

/* The two halves of command_validate, for decoders. `given` has a bit for each field, by index. */
int field_validate(const struct command *command, const struct field *field, struct refusal *refusal);
int command_validate_whole(const struct command *command, uint64_t given, struct refusal *refusal);

/* Puts the verb and the field's label before the refusal's message, and gives -EINVAL. */
int refuse_in_field(struct refusal *refusal, const struct verb *verb, const struct field *field);
