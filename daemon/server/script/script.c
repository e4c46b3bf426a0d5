#include "server/script/script.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/text.h"
#include "protocol/upload.h"
#include "protocol/utf8.h"
#include "protocol/value.h"
#include "server/connection.h"

/* Whole numbers, and whole pixels of either depth. */
enum { CHUNK_BYTES = 24576, COMMENT_BYTES = 2048 };

void script_init(struct script *script, struct spool *spool, size_t room)
{
    *script = (struct script){spool, room, NEVER};
    buffer_init(&script->text, owner_allocator(spool->connection->owner));
}

void script_finish(struct script *script)
{
    buffer_finish(&script->text);
}

static void note(struct script *script, int error)
{
    script->error = script->error ? script->error : error;
}

void script_flush(struct script *script)
{
    struct buffer *text = &script->text;
    size_t at = 0;
    int error = 0;
    while (at < text->length && !error) {
        size_t size = text->length - at < SPOOL_PIECE_BYTES ? text->length - at : SPOOL_PIECE_BYTES;
        if (!(error = spool_add(script->spool, text->data + at, size, script->lost))) {
            at += size;
            script->lost = 0;
        }
    }
    if (at)
        buffer_consume(text, at);
    note(script, error);
}

static void end_line(struct script *script, int error)
{
    note(script, error ? error : work_yield(script->work));
    if (script->error || script->text.length < SPOOL_PIECE_BYTES)
        return;
    script_flush(script);
    if (!script->error)
        note(script, spool_wait(script->spool, script->room, &script->patience, script->work));
}

void script_comment(struct script *script, const char *format, ...)
{
    char words[COMMENT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    if (script->error)
        return;
    size_t start = script->text.length;
    buffer_append_text(&script->text, "# ");
    for (size_t at = 0, length = strlen(words), size; at < length; at += size) {
        uint32_t character;
        size = utf8_decode(words + at, length - at, &character);
        bool safe = character != UTF8_INVALID && !utf8_is_control(character);
        buffer_append(&script->text, safe ? words + at : "?", safe ? size : 1);
    }
    buffer_append_text(&script->text, "\n");
    end_line(script, buffer_settle(&script->text, start));
}

struct command script_draft(const struct command *command)
{
    struct command draft = {command->verb};
    const size_t start = offsetof(struct command, arguments);
    memcpy((char *)&draft + start, (const char *)command + start, command->verb->size);
    return draft;
}

void script_quote(struct script *script, const char *label, const struct command *command)
{
    struct command keys = script_draft(command);
    for (size_t i = 0; i < keys.verb->field_count; i++)
        if (field_is_array(&keys.verb->fields[i]))
            array_set(&keys, &keys.verb->fields[i], (struct array){0});
    struct buffer line;
    buffer_init(&line, script->text.allocator);
    if (text_write(&line, &keys) == 0)
        script_comment(script, "%s: %.*s", label, (int)line.length - 1, line.data);
    else
        script_comment(script, "%s: %s ...", label, keys.verb->name);
    buffer_finish(&line);
}

static bool write_line(struct script *script, const struct command *command)
{
    int error = script->error ? script->error : text_write(&script->text, command);
    if (error == -EMSGSIZE)
        script_comment(script, "left out, as it is too long for a line: %s ...", command->verb->name);
    else
        end_line(script, error);
    return !error;
}

static void write_chunk(struct script *script, const struct command *command, const struct field *field,
                        struct array values)
{
    const struct verb *verb = command->verb;
    struct command chunk = {verb};
    for (const struct field *each = verb->fields; each < verb->fields + verb->positional_count; each++)
        value_copy(each->type, command_slot(&chunk, each), command_value(command, each));
    array_set(&chunk, field, values);
    *(enum rasterd_switch *)command_slot(&chunk, field_by_name(verb, "more", strlen("more"))) = RASTERD_ON;
    write_line(script, &chunk);
}

/* Leaves the command with what fits on its own line. */
static void write_chunks(struct script *script, struct command *command, const struct field *field)
{
    struct array rest = array_get(command, field);
    const size_t most = CHUNK_BYTES / array_element(field);
    for (; rest.count > most && !script->error; rest.count -= most) {
        write_chunk(script, command, field, (struct array){rest.values, most});
        rest.values = (const char *)rest.values + CHUNK_BYTES;
    }
    array_set(command, field, rest);
}

static bool rename_all(struct script *script, struct command *draft, struct alias_names *names)
{
    int error = script->alias && !script->error ? alias_apply(script->alias, draft, names) : 0;
    if (error == -ENAMETOOLONG)
        script_quote(script, "left out, as a name is too long with its user's", draft);
    else
        note(script, error);
    return !error;
}

bool script_command(struct script *script, const struct command *command)
{
    struct command draft = script_draft(command);
    struct alias_names names;
    if (!rename_all(script, &draft, &names))
        return false;
    for (size_t i = 0; draft.verb->flags & VERB_FLAG_CHUNKED && i < draft.verb->field_count; i++)
        if (field_is_array(&draft.verb->fields[i]))
            write_chunks(script, &draft, &draft.verb->fields[i]);
    return write_line(script, &draft);
}

/* The error is at most a half, and premultiplying shrinks it, so that rounds back to where it came from. */
void script_straighten(uint32_t pixel, uint8_t rgba[4])
{
    const uint32_t alpha = pixel >> 24;
    for (int i = 0; i < 3; i++) {
        uint32_t channel = pixel >> (16 - 8 * i) & 255;
        rgba[i] = (uint8_t)(alpha == 255       ? channel
                            : !alpha           ? 0
                            : channel >= alpha ? 255
                                               : (channel * 255 + alpha / 2) / alpha);
    }
    rgba[3] = (uint8_t)alpha;
}

bool script_picture(struct script *script, const struct command *command, const uint32_t *pixels, bool opaque)
{
    struct command draft = script_draft(command);
    struct alias_names names;
    if (!rename_all(script, &draft, &names))
        return false;
    *(draft.verb->kind == VERB_ASSET ? &draft.asset.format : &draft.bitmap.format) =
        opaque ? RASTERD_FORMAT_RGB : RASTERD_FORMAT_RGBA;
    const struct field *field = field_by_name(draft.verb, "pixels", strlen("pixels"));
    const size_t depth = opaque ? 3 : 4, most = CHUNK_BYTES / depth;
    uint8_t bytes[CHUNK_BYTES + 1];
    for (size_t left = upload_pixel_count(&draft); !script->error; left -= most) {
        const size_t count = left < most ? left : most;
        for (size_t i = 0; i < count; i++)
            script_straighten(*pixels++, bytes + i * depth);
        array_set(&draft, field, (struct array){bytes, count * depth});
        if (count == left)
            break;
        write_chunk(script, &draft, field, array_get(&draft, field));
    }
    return write_line(script, &draft);
}
