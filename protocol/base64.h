/* Bytes as text, by RFC 4648. */
#pragma once

#include "protocol/memory.h"
#include "protocol/refusal.h"
#include "protocol/scan.h"
#include "rasterd-values.h"

/* Takes both alphabets, and skips white space. 0, or -EINVAL or -ENOMEM with the refusal filled in. */
int base64_parse(struct scan text, struct arena *arena, struct rasterd_bytes *bytes, struct refusal *refusal);
void base64_write(struct buffer *buffer, const uint8_t *bytes, size_t size);
