/* Any allocation may fail. */
#include "support.h"

struct ledger {
    size_t calls, failing_call, live;
};

struct header {
    struct ledger *ledger;
    uint64_t padding;
};

static void *allocate(void *context, size_t size)
{
    struct ledger *ledger = context;
    struct header *header = ++ledger->calls == ledger->failing_call ? NULL : malloc(sizeof(*header) + size);
    if (!header)
        return NULL;
    header->ledger = ledger;
    ledger->live++;
    return header + 1;
}

static void release(void *memory)
{
    struct header *header = (struct header *)memory - 1;
    header->ledger->live--;
    free(header);
}

/* Gives how many commands were read. Each is either whole or refused for memory. */
static size_t read_all(const struct buffer *input, struct ledger *ledger)
{
    struct allocator allocator = {allocate, release, ledger};
    struct arena arena;
    struct reader reader;
    struct reading reading;
    struct refusal refusal;
    arena_init(&arena, allocator);
    reader_init(&reader, READER_SCRIPT, allocator);
    size_t room, commands = 0;
    char *space = reader_space(&reader, &room);
    if (!space)
        space = reader_space(&reader, &room);
    assert_true(room >= input->length);
    memcpy(space, input->data, input->length);
    reader_filled(&reader, input->length);
    reader_end(&reader);
    for (int result; (result = reader_next(&reader, &arena, &reading, &refusal)); arena_finish(&arena)) {
        assert_true(result == 1 || result == -ENOMEM);
        commands += result == 1;
        if (result == 1 && reading.verb->kind == VERB_MESH && strcmp(reading.command->mesh.name, "big") == 0)
            assert_int_equal(reading.command->mesh.uvs.count, 3 * 2400);
    }
    reader_finish(&reader);
    assert_int_equal(ledger->live, 0);
    return commands;
}

static void test_a_failed_allocation_fails_one_command(void **state)
{
    for (int binary = 0; binary < 2; binary++) {
        struct buffer input = {0};
        buffer_append_text(&input, binary ? BINARY_HELLO : "");
        for (size_t i = 0; i < 3 + VERB_COUNT; i++) {
            struct buffer line = {0};
            buffer_append_text(&line, i < 3 ? "mesh big uvs=" : verbs[i - 3].example);
            for (size_t j = 0; i < 3 && j < 2400; j++)
                buffer_append_text(&line, "1,");
            buffer_append_text(&line, i < 2 ? " more=on\n" : "\n");
            (binary ? append_binary : buffer_append_text)(&input, buffer_string(&line));
            buffer_finish(&line);
        }
        struct ledger clean = {0};
        assert_int_equal(read_all(&input, &clean), 1 + VERB_COUNT);
        for (size_t call = 2; call <= clean.calls; call++)
            assert_int_equal(read_all(&input, &(struct ledger){.failing_call = call}), VERB_COUNT);
        buffer_finish(&input);
    }
}

static void test_a_reused_arena_allocates_once(void **state)
{
    struct ledger ledger = {0};
    struct arena arena;
    arena_init(&arena, (struct allocator){allocate, release, &ledger});
    for (size_t i = 0; i < 1000; i++) {
        parse("rect 1 2 3 4 fill=red id=a clip=rect(1,2,3,4)", &arena);
        arena_reset(&arena);
    }
    assert_int_equal(ledger.calls, 1);
    arena_finish(&arena);
    assert_int_equal(ledger.live, 0);
}

static void test_a_failed_write_leaves_the_buffer(void **state)
{
    static const double numbers[600];
    const struct command polygon = {&verbs[VERB_POLYGON], .polygon.points = RASTERD_ARRAY(numbers)};
    for (int binary = 0; binary < 2; binary++) {
        struct ledger ledger = {.failing_call = 2};
        struct buffer buffer;
        buffer_init(&buffer, (struct allocator){allocate, release, &ledger});
        buffer_append_text(&buffer, "kept");
        assert_int_equal(binary ? binary_encode(&buffer, &polygon, false) : text_write(&buffer, &polygon),
                         -ENOMEM);
        assert_string_equal(buffer_string(&buffer), "kept");
        buffer_finish(&buffer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_failed_allocation_fails_one_command),
        cmocka_unit_test(test_a_reused_arena_allocates_once),
        cmocka_unit_test(test_a_failed_write_leaves_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
