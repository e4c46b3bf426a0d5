#include "support.h"

#include <dirent.h>
#include <unistd.h>

#include "protocol/upload.h"

uint64_t random_next(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 32;
}

size_t count_open_fds(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no <%s> in <%.2000s>", part, text);
}

struct command *parse(const char *line, struct arena *arena)
{
    struct command *command;
    struct refusal refusal;
    if (text_parse_line(line, strlen(line), arena, &command, &refusal) < 0)
        fail_msg("%s: %s", line, refusal.message);
    return command;
}

const char *buffer_string(struct buffer *buffer)
{
    buffer_append(buffer, "", 1);
    buffer->length--;
    return buffer->data;
}

void append_binary(struct buffer *buffer, const char *line)
{
    struct arena arena = {0};
    assert_int_equal(binary_encode(buffer, parse(line, &arena), false), 0);
    arena_finish(&arena);
}

void transcribe_ready(struct reader *reader, struct buffer *transcript)
{
    struct arena arena = {0};
    struct reading reading;
    struct refusal refusal;
    for (int result; (result = reader_next(reader, &arena, &reading, &refusal)); arena_reset(&arena)) {
        if (result > 0)
            result = upload_load(reading.command, reading.fd, &arena, &refusal);
        if (reading.fd >= 0)
            close(reading.fd);
        char text[sizeof(refusal.message) + 32];
        snprintf(text, sizeof(text), result < 0 ? "%ju! %s\n" : "%ju: %s", (uintmax_t)reading.line,
                 result < 0 ? refusal.message : "");
        buffer_append_text(transcript, text);
        if (result == 0)
            assert_int_equal(text_write(transcript, reading.command), 0);
    }
    arena_finish(&arena);
}

char *transcribe(const char *input, size_t size, size_t step)
{
    struct buffer transcript = {0};
    struct reader reader;
    reader_init(&reader, READER_SOCKET, (struct allocator){0});
    for (size_t at = 0, room; at < size; at += room) {
        char *space = reader_space(&reader, &room);
        room = room < step ? room : step;
        room = room < size - at ? room : size - at;
        memcpy(space, input + at, room);
        reader_filled(&reader, room);
        transcribe_ready(&reader, &transcript);
        assert_true(reader.stream.input.capacity <= 3 * LIMIT_MESSAGE_BYTES);
    }
    reader_end(&reader);
    transcribe_ready(&reader, &transcript);
    reader_finish(&reader);
    buffer_string(&transcript);
    return transcript.data;
}
