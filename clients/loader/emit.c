#include "clients/loader/emit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/film.h"
#include "protocol/binary.h"
#include "protocol/limits.h"
#include "protocol/validate.h"

/* Of each of up to twelve arrays in one chunk: whole vertices of 2, 3 or 4 numbers. */
enum { CHUNK_NUMBERS = 12 * 1024 };
_Static_assert(12 * CHUNK_NUMBERS * sizeof(float) + 4096 <= LIMIT_MESSAGE_BYTES, "a chunk fits a message");

void emit(const char *subject, const struct command *command)
{
    struct refusal refusal;
    if (command_validate(command, &refusal) < 0)
        fail(subject, "%s", refusal.message);
    struct buffer buffer = {0};
    int error = binary_encode(&buffer, command, false);
    if (error < 0)
        fail(subject, "%s", strerror(-error));
    if (fwrite(buffer.data, 1, buffer.length, stdout) != buffer.length)
        fail(subject, "cannot pass it on: %s", strerror(errno));
    buffer_finish(&buffer);
}

/* Cuts an array's count down to the chunk at `start`, and gives that chunk's values, if it has any. */
static const void *slice(const void *values, size_t *count, size_t start, bool *more)
{
    size_t left = *count > start ? *count - start : 0;
    *more = *more || left > CHUNK_NUMBERS;
    *count = left > CHUNK_NUMBERS ? CHUNK_NUMBERS : left;
    return left ? (const uint32_t *)values + start : NULL;
}

void emit_in_chunks(const char *subject, const struct command *command)
{
    bool more = true;
    for (size_t start = 0; more; start += CHUNK_NUMBERS) {
        struct command chunk = *command;
        more = false;
        for (size_t i = 0; i < chunk.verb->field_count; i++) {
            const struct field *field = &chunk.verb->fields[i];
            if (field->type == RASTERD_TYPE_FLOATS) {
                struct rasterd_floats *array = command_slot(&chunk, field);
                array->values = slice(array->values, &array->count, start, &more);
            } else if (field->type == RASTERD_TYPE_INDICES) {
                struct rasterd_indices *array = command_slot(&chunk, field);
                array->values = slice(array->values, &array->count, start, &more);
            }
        }
        if (more)
            *(enum rasterd_switch *)command_slot(&chunk, field_by_name(chunk.verb, "more", 4)) = RASTERD_ON;
        emit(subject, &chunk);
    }
}

/* Drops, in place, the channels that say nothing. */
static enum rasterd_format pack(uint8_t *pixels, size_t count, size_t *size)
{
    unsigned alpha = 255, tint = 0;
    for (const uint8_t *pixel = pixels; pixel < pixels + count * 4; pixel += 4) {
        alpha &= pixel[3];
        tint |= (pixel[0] ^ pixel[1]) | (pixel[0] ^ pixel[2]);
    }
    uint8_t *to = pixels;
    for (const uint8_t *pixel = pixels; pixel < pixels + count * 4; pixel += 4) {
        *to++ = pixel[0];
        if (tint) {
            *to++ = pixel[1];
            *to++ = pixel[2];
        }
        if (alpha != 255)
            *to++ = pixel[3];
    }
    *size = to - pixels;
    if (tint)
        return alpha == 255 ? RASTERD_FORMAT_RGB : RASTERD_FORMAT_RGBA;
    return alpha == 255 ? RASTERD_FORMAT_GRAY : RASTERD_FORMAT_GRAYA;
}

void emit_picture(const char *subject, const struct command *command, struct picture *picture)
{
    size_t count = picture->film ? picture->film->pixel_count : (size_t)picture->columns * picture->rows,
           size;
    enum rasterd_format format = pack(picture->pixels, count, &size);
    /* The last chunk also has the lists of an animation. */
    size_t most = picture->film ? CHUNK_PIXEL_BYTES / 4 : CHUNK_PIXEL_BYTES;
    struct rasterd_integer columns = RASTERD_INTEGER(picture->columns), rows = RASTERD_INTEGER(picture->rows);
    for (size_t start = 0; start < size; start += most) {
        enum rasterd_switch more = size - start > most ? RASTERD_ON : 0;
        struct rasterd_bytes pixels = {picture->pixels + start, more ? most : size - start};
        struct command chunk = {.verb = command->verb};
        if (command->verb->kind == VERB_ASSET)
            chunk.asset = (struct rasterd_asset){.name = command->asset.name,
                                                 .w = columns,
                                                 .h = rows,
                                                 .format = format,
                                                 .pixels = pixels,
                                                 .more = more};
        else
            chunk.bitmap = (struct rasterd_bitmap){
                .columns = columns, .rows = rows, .format = format, .pixels = pixels, .more = more};
        if (!more)
            command_share_keys(&chunk, command);
        emit(subject, &chunk);
    }
}
