/*
 * Makes a state directory from a form of it that is easy to mutate: without sizes, names, checksums or
 * compression. The input is a row of pieces, each "\xfe\xca", a letter, a tag and a value up to the next
 * piece.
 *
 *   r  a record                            c  a record with the command that the value spells as text
 *   {  a link to the records up to `}`     b  a link to a blob with the value
 *   t  a link to a tile that repeats it    x  the value as it is
 *   u  the user of what follows, in the tag
 *   s  the status, in the value
 *   d  damage, after all is written: the tag is a file's number, a mask and a u16 offset; no mask cuts it
 * there
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

void checkpoint_seal(const char *folder, const uint8_t *data, size_t size);
