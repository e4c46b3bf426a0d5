/* Framing, chunks and memfds. */
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#include "protocol/upload.h"

/* A * in `expected` stands for the rest of a line. */
static void assert_transcript(const char *actual, const char *expected)
{
    const char *at = actual;
    for (const char *wanted = expected; *wanted; wanted++) {
        if (*wanted == '*')
            at = strchrnul(at, '\n');
        else if (*at++ != *wanted)
            fail_msg("got\n%.2000s\nnot\n%s", actual, expected);
    }
    assert_string_equal(at, "");
}

static void assert_reads(const char *input, size_t size, const char *expected)
{
    const size_t steps[] = {SIZE_MAX, size < 1000 ? 1 : 4093};
    for (size_t i = 0; i < COUNT(steps); i++) {
        char *transcript = transcribe(input, size, steps[i]);
        assert_transcript(transcript, expected);
        free(transcript);
    }
}

static void test_lines_are_counted(void **state)
{
    const char input[] = "\xef\xbb\xbf# title\r\n\r\nbegin\r\nwrong\n\ncommit";
    assert_reads(input, strlen(input), "3: begin\n4! unknown verb*\n6: commit\n");
    assert_reads("", 0, "");
}

static void append_padded(struct buffer *input, const char *start, size_t length, const char *end)
{
    size_t padding = length - strlen(start);
    buffer_append_text(input, start);
    memset(buffer_reserve(input, padding), ' ', padding);
    input->length += padding;
    buffer_append_text(input, end);
}

static void test_long_lines(void **state)
{
    struct buffer input = {0};
    append_padded(&input, "begin", LIMIT_MESSAGE_BYTES, "\r\n");
    append_padded(&input, "abort", LIMIT_MESSAGE_BYTES + 1, "\n");
    append_padded(&input, "abort", 5 * LIMIT_MESSAGE_BYTES, "pop\n");
    append_padded(&input, "mesh m", 2 * LIMIT_MESSAGE_BYTES, "more=on\nmesh m\ncommit\n");
    append_padded(&input, "mesh m", 2 * LIMIT_MESSAGE_BYTES, "");
    assert_reads(input.data, input.length,
                 "1: begin\n2! the line is too long; the limit is 1048576*\n3! the line is too long*\n"
                 "4! the line is too long*\n6: commit\n7! the line is too long*\n");
    buffer_finish(&input);
}

static void test_a_long_message_is_skipped(void **state)
{
    struct buffer input = {0};
    const uint32_t size = 5 * LIMIT_MESSAGE_BYTES;
    append_padded(&input, BINARY_HELLO, BINARY_HELLO_SIZE + size, "");
    memcpy(input.data + BINARY_HELLO_SIZE, &size, sizeof(size));
    append_binary(&input, "sync");
    assert_reads(input.data, input.length, "1! the message is too long*\n2: sync\n");
    buffer_finish(&input);
}

static void test_chunks(void **state)
{
    static const char *const cases[][2] = {
        {"mesh m positions=1,2 scene=s more=on\n\n# c\nmesh m indices=0 more=on\nmesh m positions=3 "
         "indices=0,0",
         "5: mesh m positions=1,2,3 indices=0,0,0 scene=s\n"},
        {"mesh m positions=x more=on\nmesh m positions=1,2,3 more=on\nmesh m positions=1,2,3\nmesh m uvs=1,2",
         "1! mesh positions*\n4: mesh m uvs=1,2\n"},
        {"mesh m uvs=1,2 more=on\nmesh m uvs=x MORE='on'\nmesh m uvs=y more=on\nmesh m uvs=3,4\nsync",
         "2! mesh uvs*\n5: sync\n"},
        {"mesh m uvs=1,2 more=on\nmesh m uvs=x\nmesh m uvs=3,4", "2! mesh uvs*\n3: mesh m uvs=3,4\n"},
        {"mesh m uvs=x more=on\nmesh other uvs=3,4", "1! mesh uvs*\n2: mesh other uvs=3,4\n"},
        {"mesh m uvs=1,2 more=on\nsync\nmesh m uvs=3,4 more=on\nmesh m uvs=5,6\nmesh m uvs=7,8",
         "1! mesh \"m\" is cut off*\n2: sync\n3! mesh \"m\" is discarded*\n5: mesh m uvs=7,8\n"},
        {"mesh m uvs=1,2 more=on\nmesh other uvs=3,4", "1! mesh \"m\" is cut off*\n2: mesh other uvs=3,4\n"},
        {"mesh m uvs=1,2 more=on\nwrong", "1! mesh \"m\" is cut off*\n2! unknown verb*\n"},
        {"\nmesh m uvs=1,2 more=on\n", "2! mesh \"m\" is cut off and discarded: the input ended*\n"},
        {"mesh m positions=1,2,3 more=on\nmesh m indices=0,0,1",
         "2! mesh indices: index 1 is out of range*\n"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_reads(cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

static const float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
static const uint32_t order[] = {2, 1, 0};
static const struct command triangle = {&verbs[VERB_MESH],
                                        .mesh = {"m", RASTERD_ARRAY(corners), RASTERD_ARRAY(order)}};

static void assert_uploads(const struct command *first, const int *fds, size_t fd_count, const char *expected)
{
    struct reader reader;
    struct buffer transcript = {0};
    reader_init(&reader, READER_SOCKET, (struct allocator){0});
    for (size_t i = 0; i < fd_count; i++)
        reader_add_fd(&reader, fds[i]);
    buffer_append_text(&reader.stream.input, BINARY_HELLO);
    assert_int_equal(binary_encode(&reader.stream.input, first, true), 0);
    assert_int_equal(binary_encode(&reader.stream.input, &triangle, true), 0);
    transcribe_ready(&reader, &transcript);
    assert_transcript(buffer_string(&transcript), expected);
    buffer_finish(&transcript);
    reader_finish(&reader);
}

#define TRIANGLE "mesh m positions=0,0,0,1,0,0,0,1,0 indices=2,1,0\n"

static void test_memfds(void **state)
{
    size_t open_before = count_open_fds();
    int fds[LIMIT_PENDING_FDS + 2];
    for (size_t i = 0; i < COUNT(fds); i++)
        fds[i] = upload_create(&triangle);
    assert_uploads(&triangle, fds, COUNT(fds), "1: " TRIANGLE "2: " TRIANGLE);

    assert_int_equal(pipe2(fds, O_CLOEXEC), 0);
    close(fds[1]);
    assert_uploads(&triangle, fds, 1,
                   "1! mesh: the descriptor sent with it is not a memfd\n"
                   "2! mesh: the message announces a memfd, but none came\n");

    static const struct {
        size_t count;
        const char *expected;
    } cases[] = {
        {3000, "1! mesh positions: 12000 bytes at offset 0 lie outside the memfd*\n2: " TRIANGLE},
        {3 * LIMIT_MESH_VERTICES + 3, "1! mesh positions: 144000003 numbers are too many*\n2: " TRIANGLE},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct command claim = {&verbs[VERB_MESH], .mesh = {"m", {corners, cases[i].count}}};
        fds[0] = upload_create(&triangle);
        fds[1] = upload_create(&triangle);
        assert_uploads(&claim, fds, 2, cases[i].expected);
    }
    assert_int_equal(count_open_fds(), open_before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines_are_counted),
        cmocka_unit_test(test_long_lines),
        cmocka_unit_test(test_a_long_message_is_skipped),
        cmocka_unit_test(test_chunks),
        cmocka_unit_test(test_memfds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
