#include "tests/fuzz/codecs.h"

#include <errno.h>
#include <unistd.h>

#include "protocol/binary.h"
#include "protocol/message.h"
#include "protocol/text.h"
#include "protocol/upload.h"
#include "protocol/validate.h"
#include "tests/fuzz/fuzz.h"

enum { MEMFDS = 2 };

/* One pass over a stream. */
struct pass {
    struct reader reader;
    struct arena arena;
    struct buffer transcript;
    size_t allocations, failing; /* the one with this number fails, counting from 1 */
};

char *exact_copy(struct scan bytes)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI) */
    char *copy = malloc(scan_length(bytes));
    REQUIRE(copy);
    return memcpy(copy, bytes.at, scan_length(bytes));
}

static bool same_bytes(const struct buffer *a, const struct buffer *b)
{
    return a->length == b->length && (a->length == 0 || memcmp(a->data, b->data, a->length) == 0);
}

void check_refusal(int result, const struct refusal *refusal)
{
    REQUIRE(result == -EINVAL || result == -ENOMEM || result == -EPROTO);
    REQUIRE(*refusal->message);
    struct buffer line = {0};
    struct arena arena = {0};
    struct message message;
    REQUIRE(MESSAGE_WRITE(&line, error, .line = RASTERD_INTEGER(1), .message = refusal->message) == 0);
    for (size_t i = 0; i + 1 < line.length; i++)
        REQUIRE((uint8_t)line.data[i] >= ' ' && line.data[i] != 0x7f);
    REQUIRE(message_parse(line.data, line.length - 1, &arena, &message) == 0);
    REQUIRE(message.kind == MESSAGE_KIND_OF_error && message.pair_count == 2);
    arena_finish(&arena);
    buffer_finish(&line);
}

/* The command that a text reads as, which may be several chunks. */
static struct command *read_back(const struct command *command, struct arena *arena)
{
    struct reader reader;
    struct reading reading;
    struct refusal refusal;
    reader_init(&reader, READER_SOCKET, (struct allocator){0});
    REQUIRE(text_write(&reader.stream.input, command) == 0);
    if (reader_next(&reader, arena, &reading, &refusal) != 1)
        fuzz_fail(__FILE__, __LINE__, refusal.message);
    reader_finish(&reader);
    return reading.command;
}

void check_round_trip(const struct command *command)
{
    struct arena passing = {0}, lasting = {0};
    struct buffer first = {0}, second = {0};
    struct command *decoded;
    struct refusal refusal;
    REQUIRE(command_validate(command, &refusal) == 0);
    if (command_validate_for_socket(command, &refusal) < 0 || command_has_more(command))
        return;
    REQUIRE(binary_encode(&first, command, false) == 0);
    REQUIRE(binary_decode(first.data, first.length, &passing, &decoded, &refusal) == 0);
    const struct command *copy = command_copy(decoded, &lasting);
    arena_finish(&passing);
    REQUIRE(binary_encode(&second, read_back(copy, &lasting), false) == 0);
    REQUIRE(same_bytes(&first, &second));
    buffer_finish(&first);
    buffer_finish(&second);
    arena_finish(&lasting);
}

void check_frame(struct scan frame, enum encoding encoding)
{
    struct arena arena = {0};
    struct command *command = NULL;
    struct refusal refusal = {0};
    char *exact = exact_copy(frame);
    size_t size = scan_length(frame);
    bool is_text = encoding == ENCODING_TEXT;
    int result = (is_text ? text_parse_line : binary_decode)(exact, size, &arena, &command, &refusal);
    if (result < 0) {
        REQUIRE(arena.size == 0);
        check_refusal(result, &refusal);
        (is_text ? text_peek_name : binary_peek_name)(exact, size, &arena);
    }
    if (is_text && result == 0 && command)
        REQUIRE(text_peek_verb(exact, size) == command->verb);
    free(exact);
    if (result == 0 && command && upload_load(command, -1, &arena, &refusal) == 0)
        check_round_trip(command);
    arena_finish(&arena);
}

static void *allocate(void *context, size_t size)
{
    struct pass *pass = context;
    return ++pass->allocations == pass->failing ? NULL : malloc(size);
}

static void transcribe_ready(struct pass *pass)
{
    struct reading reading;
    struct refusal refusal;
    for (int result; (result = reader_next(&pass->reader, &pass->arena, &reading, &refusal));) {
        if (result > 0)
            result = upload_load(reading.command, reading.fd, &pass->arena, &refusal);
        reader_discard_fd(&pass->reader, reading.fd);
        buffer_append(&pass->transcript, &reading.line, sizeof reading.line);
        if (result == 0)
            REQUIRE(binary_encode(&pass->transcript, reading.command, false) == 0);
        else
            buffer_append_text(&pass->transcript, refusal.message);
        arena_finish(&pass->arena);
    }
}

static void transcribe(struct pass *pass, struct scan input, enum reader_source source, int memfd,
                       size_t step)
{
    struct allocator allocator = {allocate, free, pass};
    reader_init(&pass->reader, source, allocator);
    arena_init(&pass->arena, allocator);
    for (int i = 0; i < MEMFDS && memfd >= 0; i++)
        reader_add_fd(&pass->reader, dup(memfd));
    while (!scan_done(input)) {
        size_t room;
        char *space = reader_space(&pass->reader, &room);
        if (!space)
            continue;
        room = room < step ? room : step;
        room = room < scan_length(input) ? room : scan_length(input);
        memcpy(space, input.at, room);
        input.at += room;
        reader_filled(&pass->reader, room);
        transcribe_ready(pass);
    }
    reader_end(&pass->reader);
    transcribe_ready(pass);
    reader_finish(&pass->reader);
    arena_finish(&pass->arena);
}

void check_stream(struct scan input, enum reader_source source, int memfd)
{
    size_t size = scan_length(input);
    struct pass whole = {0}, pieces = {0};
    transcribe(&whole, input, source, memfd, SIZE_MAX);
    transcribe(&pieces, input, source, memfd, 1 + size % 23);
    REQUIRE(same_bytes(&whole.transcript, &pieces.transcript));

    struct pass starved = {.failing = 1 + size % (whole.allocations + 1)};
    transcribe(&starved, input, source, memfd, SIZE_MAX);
    buffer_finish(&whole.transcript);
    buffer_finish(&pieces.transcript);
    buffer_finish(&starved.transcript);
}
