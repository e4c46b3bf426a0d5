/* What a binary client sends, with its greeting. A message that announces a memfd finds these bytes in it. */
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/binary.h"
#include "protocol/text.h"
#include "tests/fuzz/codecs.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

static struct scan after_hello(const uint8_t *data, size_t size)
{
    size_t hello = size < BINARY_HELLO_SIZE ? size : BINARY_HELLO_SIZE;
    return scan_bytes(data + hello, size - hello);
}

/* Empty once no whole message is left. */
static struct scan take_message(struct scan *rest)
{
    size_t size = scan_length(*rest) < BINARY_HEADER_SIZE ? 0 : binary_header_read(rest->at).size;
    struct scan message =
        scan_bytes(rest->at, size < BINARY_HEADER_SIZE || size > scan_length(*rest) ? 0 : size);
    rest->at = message.end;
    return message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool wants_memfd = false;
    struct scan rest = after_hello(data, size);
    for (struct scan message; !scan_done(message = take_message(&rest));) {
        check_frame(message, ENCODING_BINARY);
        wants_memfd |= binary_header_read(message.at).flags & BINARY_FLAG_MEMFD;
    }
    int memfd = wants_memfd ? memfd_create("fuzz", MFD_CLOEXEC) : -1;
    REQUIRE(!wants_memfd || write(memfd, data, size) == (ssize_t)size);
    check_stream(scan_bytes(data, size), READER_SOCKET, memfd);
    if (memfd >= 0) {
        close(memfd);
        REQUIRE(close(memfd + 1) < 0);
    }
    return 0;
}

static void invent_message(struct grammar *grammar)
{
    struct arena arena = {0};
    struct command *command = NULL;
    struct refusal refusal;
    invent_command(grammar);
    int result = text_parse_line(grammar->text.data, grammar->text.length, &arena, &command, &refusal);
    grammar->text.length = 0;
    if (result == 0 && command)
        binary_encode(&grammar->text, command,
                      command->verb->flags & VERB_FLAG_CHUNKED && grammar_one_in(grammar, 3));
    arena_finish(&arena);
}

/* Mostly it changes one message and keeps its size right, or brings in a valid one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct grammar grammar = {seed};
    struct scan rest = after_hello(data, size), chosen = {rest.at, rest.at}, message;
    for (size_t seen = 1; !scan_done(message = take_message(&rest)); seen++)
        if (grammar_one_in(&grammar, seen))
            chosen = message;
    size_t choice = grammar_below(&grammar, 8);
    if (choice == 0)
        return LLVMFuzzerMutate(data, size, most);
    if (choice <= 2 || scan_done(chosen)) {
        chosen.at = choice == 1 ? chosen.at : chosen.end;
        invent_message(&grammar);
    } else {
        uint32_t length = 0;
        buffer_append(&grammar.text, &length, sizeof length);
        mutate_bytes(&grammar, (struct scan){chosen.at + sizeof length, chosen.end});
        length = (uint32_t)grammar.text.length;
        memcpy(grammar.text.data, &length, sizeof length);
    }
    return mutate_replace(&grammar, chosen, data, size, most);
}
