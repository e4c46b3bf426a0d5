/* What must hold for all input to the codecs. Each function aborts if it doesn't. */
#pragma once

#include "protocol/reader.h"
#include "protocol/scan.h"

/* A block of exactly this size, to be freed, so that the sanitizer sees any read past its end. */
char *exact_copy(struct scan bytes);

/* A refusal has words, and they come through an `error` line as that one line. */
void check_refusal(int result, const struct refusal *refusal);

/* A command whose arrays are loaded has the same values after going through binary, a copy and text. */
void check_round_trip(const struct command *command);

/* One line or message is decoded, or refused with nothing left in the arena. */
void check_frame(struct scan frame, enum encoding encoding);

/*
 * A stream reads the same whole and in pieces, and survives a failed allocation. The reader gets copies of
 * `memfd` unless that is -1.
 */
void check_stream(struct scan input, enum reader_source source, int memfd);
