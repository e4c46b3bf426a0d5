/* A script. Each line is also read as a reply, as the library would. */
#include "protocol/message.h"
#include "tests/fuzz/codecs.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

static void check_reply(struct scan line)
{
    struct arena arena = {0};
    struct buffer json = {0};
    struct message message;
    char *exact = exact_copy(line);
    if (message_parse(exact, scan_length(line), &arena, &message) == 0) {
        REQUIRE(message_write_json(&json, &message) == 0);
        for (size_t i = 0; i + 1 < json.length; i++)
            REQUIRE((uint8_t)json.data[i] >= ' ');
        for (size_t i = 0; i < message.pair_count; i++)
            message_number(&message, message.pairs[i].key, 0);
    }
    free(exact);
    buffer_finish(&json);
    arena_finish(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (struct scan rest = scan_bytes(data, size); !scan_done(rest);) {
        struct scan line = take_line(&rest);
        check_frame(line, ENCODING_TEXT);
        check_reply(line);
    }
    check_stream(scan_bytes(data, size), size % 4 ? READER_SOCKET : READER_SCRIPT, -1);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    return seed % 3 ? LLVMFuzzerMutate(data, size, most) : mutate_script(data, size, most, seed);
}
