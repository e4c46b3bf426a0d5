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
 * range, and there are whole vertices. If positions are given, the other arrays given agree
 * with them and indices are in range. Agreement with the topology and with arrays that are not given is left
 * to the scene. Pixels are as many as their size and format say.
 */
int command_validate_arrays(const struct command *command, struct refusal *refusal);

/* Refuses the verbs and keys that belong to rasterctl. */
int command_validate_for_socket(const struct command *command, struct refusal *refusal);

/* Checks a layer's full path, such as one joined from `layer=` and `id=`. */
int layer_name_validate(const char *name, struct refusal *refusal);

/* The two halves of command_validate, for decoders. `given` has a bit for each field, by index. */
int field_validate(const struct command *command, const struct field *field, struct refusal *refusal);
int command_validate_whole(const struct command *command, uint64_t given, struct refusal *refusal);

/* For the values that others are made of. The field gives the range. */
int number_validate(const struct field *field, double value, struct refusal *refusal);
int length_validate(const struct field *field, const struct rasterd_length *length, struct refusal *refusal);
int color_validate(const struct rasterd_color *color, struct refusal *refusal);
int name_validate(const struct field *field, const char *name, struct refusal *refusal);
int refuse_code(struct refusal *refusal, const struct field *field, uint32_t code);

/* Puts the verb and the field's label before the refusal's message, and gives -EINVAL. */
int refuse_in_field(struct refusal *refusal, const struct verb *verb, const struct field *field);

/* Whether it is of a kind that types or scans, and has been given nothing to. */
bool inject_lacks_text(const struct rasterd_inject *inject);
