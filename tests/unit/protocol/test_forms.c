/* Commands as people type them, and what they mean. */
#include "support.h"

#include <math.h>

#include "protocol/color.h"
#include "protocol/number.h"

static void assert_means(const char *typed, const char *plain)
{
    struct arena arena = {0};
    struct buffer written = {0};
    assert_int_equal(text_write(&written, parse(typed, &arena)), 0);
    written.length--;
    assert_string_equal(buffer_string(&written), plain);
    buffer_finish(&written);
    arena_finish(&arena);
}

static void test_lines(void **state)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf \tCIRCLE\t50%  .5e2 +10PX Fill=ToMaTo \r", "circle 50% 50 10 fill=#ff6347"},
        {"layer Mixed/Case VISIBLE=No opacity=25% z=-3", "layer Mixed/Case z=-3 opacity=0.25 visible=off"},
        {"layer z=3", "layer \"z=3\""},
        {"layer --help", "layer --help"},
        {"layer #1", "layer #1"},
        {"layer it's", "layer \"it's\""},
        {"layer a='b c'", "layer \"a=b c\""},
        {"layer 'a\\n \"b\"'", "layer \"a\\\\n \\\"b\\\"\""},
        {"layer \"\\u{1F600}\\u{e9}\\u{20AC}\"", "layer \xf0\x9f\x98\x80\xc3\xa9\xe2\x82\xac"},
        {"clear \"fill=red\"", "clear fill=#ff0000"},
        {"clear fill=NONE", "clear fill=none"},
        {"polygon ' 0,0, 100% , 0\t50 80% '", "polygon 0,0,100%,0,50,80%"},
        {"push clip='RECT( 1, 2% 3px,4 )' rule=EvenOdd", "push rule=evenodd clip=rect(1,2%,3,4)"},
        {"node n scale=2 position='1 2 3' parent=", "node n parent=\"\" position=1,2,3 scale=2,2,2"},
        {"mesh m normals=''", "mesh m normals=\"\""},
        {"scene . ambient=0.2", "scene . ambient=#333333"},
        {"material m color=rgb(229.5,114.75,51)", "material m color=rgb(229.5,114.75,51)"},
        {"events Press,key timeout=300ms", "events key,press timeout=0.3s"},
        {"events all timeout=1.5m field=x", "events all timeout=90s"},
        {"events all timeout=1H", "events all timeout=3600s"},
        {"screenshot", "screenshot"},
        {"screenshot caf\xe9.png", "screenshot"},
        {"remove a//b kind=node", "remove a//b kind=node"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_means(cases[i][0], cases[i][1]);
}

static void test_nothing_lines(void **state)
{
    struct arena arena = {0};
    static const char *const lines[] = {"", " \t", "\r", "\xef\xbb\xbf# it's", "  #rect \"\xff"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_null(parse(lines[i], &arena));
    assert_int_equal(arena.size, 0);
}

static void assert_color(const char *text, uint32_t rgba)
{
    struct rasterd_color color;
    struct refusal refusal;
    assert_int_equal(color_parse(scan_of(text), &color, &refusal), 0);
    const float channels[] = {color.a, color.b, color.g, color.r};
    for (size_t i = 0; i < 4; i++)
        if (fabs(channels[i] * 255.0 - (rgba >> 8 * i & 255)) > 0.51)
            fail_msg("%s is %g %g %g %g", text, color.r, color.g, color.b, color.a);
}

static void test_colors(void **state)
{
    static const struct {
        const char *text;
        uint32_t rgba;
    } cases[] = {
        {"#F80", 0xff8800ff},
        {"#f808", 0xff880088},
        {"#10203040", 0x10203040},
        {"RebeccaPurple", 0x663399ff},
        {"transparent", 0},
        {"rgb(100%, 50%, 0%)", 0xff8000ff},
        {"RGBA(1,2,3,0.2)", 0x01020333},
        {"rgb(1 2 3 / 20%)", 0x01020333},
        {"rgb(300,-5,0)", 0xff0000ff},
        {"hsl(120,100%,25%)", 0x008000ff},
        {"hsl(-90deg 50 40)", 0x663399ff},
        {"hsl(270,0.5,0.4)", 0x663399ff},
        {"hsv(30,1,1)", 0xff8000ff},
        {"hsv(210,50%,80%)", 0x6699ccff},
        {"xyz(0.9505,1,1.089)", 0xffffffff},
        {"xyz(41.24,21.26,1.93)", 0xff0000ff},
        {"xyz(0.2052,0.2159,0.2351)", 0x808080ff},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_color(cases[i].text, cases[i].rgba);
    assert_int_equal(color_name_count, 148);
    for (size_t i = 0; i < color_name_count; i++)
        assert_color(color_names[i].name, color_names[i].rgb << 8 | 255);
}

static void test_numbers_agree_with_strtod(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[64];
        double value = ldexp((double)(int64_t)random_next(&seed), (int)(random_next(&seed) % 240) - 180),
               read;
        snprintf(text, sizeof(text), "%.*g", 1 + i % 19, value);
        struct scan scan = scan_of(text);
        assert_true(scan_number(&scan, &read) && scan_done(scan) && read == strtod(text, NULL));
        assert_true(strtod(numeral_of_double(read).text, NULL) == read);
        assert_true((float)strtod(numeral_of_float((float)read).text, NULL) == (float)read);
    }
    assert_string_equal(numeral_of_float(0.1F).text, "0.1");
    assert_string_equal(numeral_of_double(-1e-30).text, "-1e-30");
}

static void test_words_are_not_unquoted(void **state)
{
    struct arena arena = {0};
    struct command *command;
    struct refusal refusal;
    char *words[] = {"node", "'a' \"b\\n", "mesh=\"x y\""};
    assert_int_equal(text_parse_words(3, words, &arena, &command, NULL, &refusal), 0);
    assert_string_equal(command->node.name, words[1]);
    assert_string_equal(command->node.mesh, "\"x y\"");
    arena_finish(&arena);
}

static void test_shared_keys(void **state)
{
    struct arena arena = {0};
    const struct command *line = parse("line 1 2 3 4 width=5 id=a z=6", &arena);
    assert_true(command_style(line)->width.value == 5 && command_target(line)->z.value == 6);
    assert_null(command_scope(line));
    assert_null(command_style(parse("clear", &arena)));
    assert_string_equal(command_scope(parse("camera scene=s", &arena))->scene, "s");

    struct command node = {.verb = &verbs[VERB_NODE], .node.name = "kept"};
    command_share_keys(&node, parse("model f name=other scale=3 color=red", &arena));
    assert_string_equal(node.node.name, "kept");
    assert_true(node.node.scale.z == 3);
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines),
        cmocka_unit_test(test_nothing_lines),
        cmocka_unit_test(test_colors),
        cmocka_unit_test(test_numbers_agree_with_strtod),
        cmocka_unit_test(test_words_are_not_unquoted),
        cmocka_unit_test(test_shared_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
