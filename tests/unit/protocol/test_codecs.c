/* The two encodings carry the same values, and survive damage. */
#include "support.h"

#include <math.h>

#include "protocol/upload.h"
#include "protocol/validate.h"

static void assert_same(const struct command *a, const struct command *b)
{
    struct buffer first = {0}, second = {0};
    assert_int_equal(binary_encode(&first, a, false), 0);
    assert_int_equal(binary_encode(&second, b, false), 0);
    assert_int_equal(first.length, second.length);
    assert_memory_equal(first.data, second.data, first.length);
    buffer_finish(&first);
    buffer_finish(&second);
}

/* Through binary, a copy that outlives its original, and text. */
static void assert_round_trip(const struct command *command)
{
    struct arena passing = {0}, lasting = {0};
    struct buffer binary = {0}, text = {0};
    struct command *decoded;
    struct refusal refusal;
    assert_int_equal(command_validate(command, &refusal), 0);
    assert_int_equal(binary_encode(&binary, command, false), 0);
    assert_int_equal(binary_decode(binary.data, binary.length, &passing, &decoded, &refusal), 0);
    const struct command *copy = command_copy(decoded, &lasting);
    arena_finish(&passing);
    assert_int_equal(text_write(&text, copy), 0);
    assert_same(command, parse(buffer_string(&text), &lasting));
    buffer_finish(&binary);
    buffer_finish(&text);
    arena_finish(&lasting);
}

static void test_examples(void **state)
{
    struct arena arena = {0};
    for (size_t i = 0; i < VERB_COUNT; i++) {
        struct refusal refusal;
        const struct command *command = parse(verbs[i].example, &arena);
        assert_ptr_equal(command->verb, &verbs[i]);
        assert_int_equal(command_validate_arrays(command, &refusal), 0);
        assert_round_trip(command);
        for (size_t j = 0; j < verbs[i].field_count; j++) {
            const struct field *field = &verbs[i].fields[j];
            assert_ptr_equal(field_by_name(&verbs[i], field->name, strlen(field->name)), field);
        }
    }
    arena_finish(&arena);
}

static void test_layout_on_the_wire(void **state)
{
    static const char expected[] = "\x1f\0\0\0"
                                   "\xf6\x40\xa6\x07"
                                   "\0"
                                   "\xe6\xbd\x39\x8d"
                                   "\1\0\0\0a"
                                   "\x87\x50\x0c\xfd"
                                   "\2\0\0\0\0\0\0\x49\x40";
    struct buffer message = {0};
    append_binary(&message, "layer a x=50%");
    assert_int_equal(message.length, sizeof(expected) - 1);
    assert_memory_equal(message.data, expected, message.length);
    buffer_finish(&message);
}

static float random_fraction(uint64_t *seed)
{
    return ldexpf((float)(random_next(seed) % (1 << 24)), -24 - (int)(random_next(seed) % 40));
}

static void test_any_number_is_exact(void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        struct command command = {.verb = &verbs[VERB_LIGHT], .light.name = "a \"b\" \\ 'c'=d"};
        command.light.color = RASTERD_RGBA(random_fraction(&seed), (float)(i % 256) / 255.0F,
                                           random_fraction(&seed), random_fraction(&seed));
        command.light.from =
            RASTERD_VECTOR((double)(int64_t)random_next(&seed) / 3e9, -0.0, ldexp(1, -i / 2 - 75));
        assert_round_trip(&command);
    }
}

static void test_a_large_mesh_is_written_in_chunks(void **state)
{
    enum { NUMBERS = 3 * 40000 };
    static float positions[NUMBERS];
    static uint32_t indices[NUMBERS];
    uint64_t seed = 3;
    for (size_t i = 0; i < NUMBERS; i++) {
        positions[i] = random_fraction(&seed);
        indices[i] = random_next(&seed) % (NUMBERS / 3);
    }
    const struct command mesh = {
        &verbs[VERB_MESH], .mesh = {"m", RASTERD_ARRAY(positions), RASTERD_ARRAY(indices), .scene = "s"}};
    struct reader reader;
    reader_init(&reader, READER_SOCKET, (struct allocator){0});
    assert_int_equal(text_write(&reader.stream.input, &mesh), 0);
    assert_true(reader.stream.input.length > LIMIT_MESSAGE_BYTES);

    struct arena arena = {0};
    struct reading reading;
    struct refusal refusal;
    assert_int_equal(reader_next(&reader, &arena, &reading, &refusal), 1);
    reader_finish(&reader);
    assert_same(&mesh, reading.command);
    arena_finish(&arena);
}

static void test_no_key_is_read_back_as_an_injected_text(void **state)
{
    static const char *const lines[] = {"inject text data=a dx=3", "inject scan text=a finger=1",
                                        "inject type dx=3 dy=4", "inject key \"x=1\" state=up"};
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_round_trip(parse(lines[i], &arena));
    arena_finish(&arena);

    const struct command empty = {&verbs[VERB_INJECT],
                                  .inject = {.kind = RASTERD_INJECTION_TEXT, .dx = RASTERD_NUMBER(3)}};
    struct refusal refusal;
    assert_int_equal(command_validate(&empty, &refusal), -EINVAL);
    assert_contains(refusal.message, "the text is needed");
}

static void test_too_long_to_write(void **state)
{
    static double numbers[LIMIT_MESSAGE_BYTES / 2];
    const struct command polygon = {&verbs[VERB_POLYGON], .polygon.points = RASTERD_ARRAY(numbers)};
    struct buffer buffer = {0};
    assert_int_equal(text_write(&buffer, &polygon), -EMSGSIZE);
    assert_int_equal(binary_encode(&buffer, &polygon, false), -EMSGSIZE);
    assert_int_equal(buffer.length, 0);
    buffer_finish(&buffer);
}

static void mutate(struct buffer *input, uint64_t *seed)
{
    static const char telling[] = "\"'\\=,.% \n\r#()-e019{}/\0\1\2\x7f\x80\xff";
    for (size_t changes = 1 + random_next(seed) % 3; changes > 0; changes--) {
        size_t at = random_next(seed) % input->length, choice = random_next(seed);
        if (choice % 8 == 0 && input->length > 1)
            memmove(input->data + at, input->data + at + 1, --input->length - at);
        else
            input->data[at] = choice % 2 ? telling[choice / 8 % (sizeof(telling) - 1)] : (char)(choice >> 8);
    }
}

/* A block of the exact size lets the address sanitizer see any read past its end. */
static bool try_decoding(const struct buffer *input, bool binary)
{
    struct arena arena = {0};
    struct command *command;
    struct refusal refusal = {0};
    char *exact = memcpy(malloc(input->length), input->data, input->length);
    int result = (binary ? binary_decode : text_parse_line)(exact, input->length, &arena, &command, &refusal);
    free(exact);
    assert_true(result == 0 || (result == -EINVAL && *refusal.message && arena.size == 0));
    bool is_sent = command && command_validate_for_socket(command, &refusal) == 0;
    if (is_sent && upload_load(command, -1, &arena, &refusal) == 0)
        assert_round_trip(command);
    arena_finish(&arena);
    return result == 0;
}

static void test_mutated_commands(void **state)
{
    enum { ROUNDS = 60000 };
    uint64_t seed = 4;
    size_t accepted = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        const char *example = verbs[i / 2 % VERB_COUNT].example;
        struct buffer input = {0};
        (i % 2 ? append_binary : buffer_append_text)(&input, example);
        mutate(&input, &seed);
        accepted += try_decoding(&input, i % 2);
        buffer_finish(&input);
    }
    assert_in_range(accepted, ROUNDS / 20, ROUNDS / 2);
}

static void test_mutated_streams_read_the_same_in_any_pieces(void **state)
{
    uint64_t seed = 5;
    for (size_t i = 0; i < 1500; i++) {
        struct buffer input = {0};
        buffer_append_text(&input, i % 2 ? BINARY_HELLO : "");
        for (size_t j = 0; j < 8; j++) {
            size_t choice = random_next(&seed) % (VERB_COUNT + 12);
            const char *line = choice < VERB_COUNT ? verbs[choice].example
                               : choice % 3        ? "mesh tri positions=1,2,3 more=on"
                                                   : "mesh tri positions=4,5,6";
            (i % 2 ? append_binary : buffer_append_text)(&input, line);
            buffer_append_text(&input, i % 2 ? "" : "\n");
        }
        mutate(&input, &seed);
        char *whole = transcribe(input.data, input.length, SIZE_MAX);
        char *pieces = transcribe(input.data, input.length, 1 + i % 13);
        assert_string_equal(whole, pieces);
        free(whole);
        free(pieces);
        buffer_finish(&input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_examples),
        cmocka_unit_test(test_layout_on_the_wire),
        cmocka_unit_test(test_any_number_is_exact),
        cmocka_unit_test(test_a_large_mesh_is_written_in_chunks),
        cmocka_unit_test(test_too_long_to_write),
        cmocka_unit_test(test_no_key_is_read_back_as_an_injected_text),
        cmocka_unit_test(test_mutated_commands),
        cmocka_unit_test(test_mutated_streams_read_the_same_in_any_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
