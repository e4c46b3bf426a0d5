/* Replies and events. */
#include "support.h"

#include "protocol/message.h"

static struct message parse_message(const char *line, struct arena *arena)
{
    struct message message;
    assert_int_equal(message_parse(line, strcspn(line, "\n"), arena, &message), 0);
    return message;
}

static void test_examples_use_their_own_keys(void **state)
{
    struct arena arena = {0};
    for (size_t i = 1; i < MESSAGE_COUNT; i++) {
        const struct message_form *form = &message_forms[i];
        struct message message = parse_message(form->example, &arena);
        assert_int_equal(message.kind, form->kind);
        assert_int_equal(message.subject != NULL, form->has_subject);
        size_t known = 0;
        for (size_t j = 0; j < form->field_count; j++) {
            known += message_text(&message, form->fields[j].name) != NULL;
            /* In JSON that is the message's own name. */
            assert_string_not_equal(form->fields[j].name, "kind");
        }
        assert_int_equal(known, message.pair_count + form->has_subject);
    }
    arena_finish(&arena);
}

static void test_writing(void **state)
{
    struct buffer buffer = {0};
    MESSAGE_WRITE(&buffer, done, .count.given = 0);
    MESSAGE_WRITE(&buffer, error, .line = RASTERD_INTEGER(3), .message = "no");
    MESSAGE_WRITE(&buffer, press, .x = RASTERD_NUMBER(0), .y = RASTERD_NUMBER(2.5), .button = "left");
    MESSAGE_WRITE(&buffer, key, .name = "a=b", .state = RASTERD_STATE_UP,
                  .text = "\ndone\x1b[0m\xc2\x9b\xff");
    assert_string_equal(buffer_string(&buffer),
                        "done\nerror line=3 message=\"no\"\npress - x=0 y=2.5 button=left\n"
                        "key \"a=b\" state=up text=\"\\ndone\\u{1b}[0m\\u{9b}\xef\xbf\xbd\"\n");
    buffer_finish(&buffer);
}

static void test_any_text_stays_one_value(void **state)
{
    uint64_t seed = 6;
    for (int i = 0; i < 5000; i++) {
        char text[8] = {0};
        for (int j = 0; j < i % 8; j++)
            text[j] = (char)(1 + random_next(&seed) % 127);
        struct buffer line = {0};
        struct arena arena = {0};
        MESSAGE_WRITE(&line, key, .name = text, .text = text, .seq = RASTERD_INTEGER(i));
        for (size_t j = 0; j + 1 < line.length; j++)
            assert_in_range(line.data[j], ' ', '~');
        struct message message = parse_message(buffer_string(&line), &arena);
        assert_string_equal(message.subject, text);
        assert_string_equal(message_text(&message, "text"), text);
        assert_true(message.pair_count == 2 && message_number(&message, "seq", -1) == i);
        buffer_finish(&line);
        arena_finish(&arena);
    }
}

static void test_json(void **state)
{
    static const char *const cases[][2] = {
        {"done", "{\"kind\":\"done\"}\n"},
        {"layer 12 x=.5 visible=off user=1000 new=1", "{\"kind\":\"layer\",\"name\":\"12\",\"x\":0.5,"
                                                      "\"visible\":false,\"user\":\"1000\",\"new\":\"1\"}\n"},
        {"novel a text=\"\\\"\\u{1b}\"", "{\"kind\":\"novel\",\"subject\":\"a\",\"text\":\"\\\"\\u001b\"}\n"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct arena arena = {0};
        struct buffer json = {0};
        struct message message = parse_message(cases[i][0], &arena);
        assert_int_equal(message_write_json(&json, &message), 0);
        assert_string_equal(buffer_string(&json), cases[i][1]);
        buffer_finish(&json);
        arena_finish(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_examples_use_their_own_keys),
        cmocka_unit_test(test_writing),
        cmocka_unit_test(test_any_text_stays_one_value),
        cmocka_unit_test(test_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
