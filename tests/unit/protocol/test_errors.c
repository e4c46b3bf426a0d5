/* Each kind of mistake gets a message that names it. */
#include "support.h"

#include <math.h>

#include "protocol/validate.h"

static void assert_refused(const char *input, size_t size, const char *reason)
{
    char *transcript = transcribe(input, size, SIZE_MAX);
    assert_contains(transcript, reason);
    assert_memory_equal(transcript, "1! ", 3);
    assert_ptr_equal(strchr(transcript, '\n'), transcript + strlen(transcript) - 1);
    free(transcript);
}

static void test_text(void **state)
{
    static const char *const cases[][2] = {
        {"cirlce 1 2 3", "unknown verb \"cirlce\"; did you mean \"circle\"?"},
        {"rectangle", "did you mean \"rect\"?"},
        {"xyzzy", "rasterctl help"},
        {"\x1b[2J", "unknown verb \"?[2J\""},
        {"circle 1 2", "circle: missing R (a length in pixels or %, at least 0); usage: circle CX CY R"},
        {"circle 1 2 fill=red", "missing R"},
        {"circle 1 2 3 4", "unexpected argument \"4\""},
        {"circle 1 2 3 # dot", "a comment needs its own line"},
        {"circle 1 2 3 fill = red", "write fill=VALUE"},
        {"circle 1 2 3 r=4", "r is a positional argument"},
        {"circle 1 2 3 fil=red", "did you mean \"fill\"?"},
        {"circle 1 2 3 fill=red FILL=blue", "fill= is given twice"},
        {"circle 1 2 3 z=1", "z= needs id="},
        {"pop a=1", "it takes none"},
        {"model m.obj spinn=9", " and more); did you mean \"spin\"?"},
        {"model m.obj scene=a scene=b", "scene= is given twice"},
        {"line 0 0 1 1 dash=none dash=1", "dash= is given twice"},
        {"circle NaN 2 3", "circle CX: expected a length in pixels or %; got \"NaN\", which is not a finite"},
        {"circle 1 -inf 3", "not a finite number"},
        {"circle 1 1e999 3", "not a finite number"},
        {"circle 1 1e13 3", "past the limit of 1000000000000"},
        {"circle 1,5 2 3", "got \"1,5\""},
        {"circle 0x10 2 3", "got \"0x10\""},
        {"circle 1 2 -3", "at least 0; got \"-3\""},
        {"layer a opacity=2", "layer opacity: expected a number from 0 to 1"},
        {"layer a w=16385", "16384"},
        {"layer a z=1.5", "a whole number"},
        {"layer a visible=of", "on or off; got \"of\"; did you mean \"off\"?"},
        {"layer a//b", "not a layer name"},
        {"layer a/..", "not a layer name"},
        {"layer ''", "not a layer name"},
        {"layer -", "can't name a layer"},
        {"remove /a", "not a layer name"},
        {"remove a scene=b", "needs kind="},
        {"layer 1/2/3/4/5/6/7/8/9", "the limit is 8"},
        {"layer \"a\\nb\"", "U+000A"},
        {"layer a\xc2\x9b", "U+009B"},
        {"layer a\xc0\xaf", "not valid UTF-8"},
        {"node ''", "can't be empty"},
        {"layer \"a", "unterminated quote"},
        {"layer \"a\\\"", "unterminated quote"},
        {"layer 'a'b", "a closing quote must end its word"},
        {"layer \"\\q\"", "bad escape"},
        {"layer \"\\u{d800}\"", "bad escape"},
        {"layer \"\\u{100000041}\"", "bad escape"},
        {"clear fill=tomatoe", "did you mean \"tomato\"?"},
        {"clear fill=#12345", "is not a colour"},
        {"clear fill=", "is not a colour"},
        {"clear fill=rgb(1, 2, 3)", "quotes around it"},
        {"clear fill=rgb(1,nan,3)", "three finite numbers"},
        {"push clip=circle(1,2,3)", "expected rect(X,Y,W,H)"},
        {"push clip=rect(0,0,-1,1)", "at least 0"},
        {"push rule=evenod", "nonzero or evenodd; got \"evenod\"; did you mean \"evenodd\"?"},
        {"polygon 1,2,3,4,5,6,7", "odd count"},
        {"polygon 1,2 3,4 5,6", "at least 3 points"},
        {"polygon 1,2,,3,4,5,6", "item 3"},
        {"path 'L1 1'", "expected M or m at character 1"},
        {"path 'M1 1 X2'", "at character 6"},
        {"path 'M1 1 L2'", "it ends there"},
        {"path 'M1 1 z 2 2'", "one of M L"},
        {"path 'M0 0 A1 1 0 2 0 1 1'", "flag"},
        {"scene s samples=2", "1 or 4"},
        {"scene s ambient=3", "from 0 to 1"},
        {"camera fov=180", "above 0 and below 180"},
        {"camera eye=1,2", "three numbers"},
        {"camera eye=1,2,3,4", "three numbers"},
        {"events key,pres", "did you mean \"press\"?"},
        {"events key timeout=5", "300ms"},
        {"mesh m positions=0,0,nan", "not a finite number (item 3"},
        {"mesh m positions=0,0,1e39", "item 3"},
        {"mesh m positions=0,0,0,1", "3 numbers for each vertex"},
        {"mesh m positions=0,0,0 indices=0,0,1", "index 1 is out of range"},
        {"mesh m indices=0,0,-1", "whole numbers"},
        {"mesh m positions=0,0,0 colors=1,1,1,1,1,1", "3 or 4 numbers for each of 1 vertices"},
        {"mesh m colors=255,0,0", "from 0 to 1; got 255"},
        {"model a.obj", "use `rasterctl model FILE`"},
        {"screenshot a.png", "the daemon opens no files"},
        {"events key field=text", "field= is for rasterctl"},
        {"begin\rcommit\r", "carriage return"},
        {"# title\rbegin\r", "carriage return"},
        {"layer\xc2\xa0x", "no-break space"},
        {"\xff\xfer", "UTF-16"},
        {"\x89PNG\r\n", "neither UTF-8 text nor"},
        {"\x89RSTRD\n\x02", "version 2"},
        {"\x89RST", "cut off"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_refused("layer a\0b", 9, "NUL");

    char line[300];
    assert_refused(line, snprintf(line, sizeof(line), "layer %0256d", 0), "the limit is 255");
}

static void test_commands_made_by_hand(void **state)
{
    static const float infinite[] = {0, 0, INFINITY};
    const struct {
        struct command command;
        const char *reason;
    } cases[] = {
        {{&verbs[VERB_CIRCLE], .circle = {RASTERD_PX(NAN), RASTERD_PX(0), RASTERD_PX(1)}}, "not a finite"},
        {{&verbs[VERB_CIRCLE], .circle.cx = RASTERD_PX(0)}, "missing CY"},
        {{&verbs[VERB_PUSH], .push.width = {7, 1}}, "unit"},
        {{&verbs[VERB_PUSH], .push.rule = 9}, "unknown code 9"},
        {{&verbs[VERB_PUSH], .push.fill.kind = 9}, "unknown code 9"},
        {{&verbs[VERB_CLEAR], .clear.fill = RASTERD_SOLID(RASTERD_RGB(255, 0, 0))}, "from 0 to 1"},
        {{&verbs[VERB_EVENTS], .events.kinds = 1 << 30}, "unknown code"},
        {{&verbs[VERB_MESH], .mesh = {"m", RASTERD_ARRAY(infinite)}}, "finite numbers"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct refusal refusal;
        assert_true(command_validate(&cases[i].command, &refusal) < 0 ||
                    command_validate_arrays(&cases[i].command, &refusal) < 0);
        assert_contains(refusal.message, cases[i].reason);

        struct buffer input = {0};
        buffer_append_text(&input, BINARY_HELLO);
        assert_int_equal(binary_encode(&input, &cases[i].command, false), 0);
        assert_refused(input.data, input.length, refusal.message);
        buffer_finish(&input);
    }
}

static void test_damaged_messages(void **state)
{
    static const struct {
        size_t offset;
        char byte;
        const char *reason;
    } cases[] = {
        {0, 3, "claims 3 bytes"},  {0, 100, "cut off: the input ended"},
        {4, 0, "unknown verb id"}, {8, 1, "flags"},
        {9, 0, "unknown key id"},  {16, 1, "cut off inside this value"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct buffer input = {0};
        buffer_append_text(&input, BINARY_HELLO);
        append_binary(&input, "layer name");
        input.data[BINARY_HELLO_SIZE + cases[i].offset] = cases[i].byte;
        assert_refused(input.data, input.length, cases[i].reason);
        assert_refused(input.data, BINARY_HELLO_SIZE + 5, "cut off");
        buffer_finish(&input);
    }
}

static void test_usage_is_told_from_values(void **state)
{
    static const struct {
        char *words[2];
        bool usage;
    } cases[] = {{{"cler", "x"}, true}, {{"clear", "fil=red"}, true},   {{"clear", "red"}, true},
                 {{"rect", "1"}, true}, {{"clear", "fill=rde"}, false}, {{"layer", "a//b"}, false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct arena arena = {0};
        struct command *command;
        struct refusal refusal;
        bool usage;
        assert_int_equal(text_parse_words(2, cases[i].words, &arena, &command, &usage, &refusal), -EINVAL);
        assert_int_equal(usage, cases[i].usage);
        assert_int_equal(arena.size, 0);
    }
}

static void test_suggestions_pick_the_nearest(void **state)
{
    struct suggestion suggestion;
    suggestion_init(&suggestion, "status/bra", 10);
    suggestion_offer(&suggestion, "main");
    assert_null(suggestion.best);
    suggestion_offer(&suggestion, "status");
    suggestion_offer(&suggestion, "status/bar");
    suggestion_offer(&suggestion, "status/box");
    assert_string_equal(suggestion.best, "status/bar");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text),
        cmocka_unit_test(test_commands_made_by_hand),
        cmocka_unit_test(test_damaged_messages),
        cmocka_unit_test(test_usage_is_told_from_values),
        cmocka_unit_test(test_suggestions_pick_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
