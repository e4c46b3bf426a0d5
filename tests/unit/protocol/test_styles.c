/* Paints, transforms, dashes, clips and pixels: what their text means, and that both encodings keep it. */
#include "support.h"

#include <math.h>

#include "protocol/paint.h"
#include "protocol/transform.h"

/* By way of the binary encoding and a copy. */
static void assert_written(const struct command *command, const char *expected)
{
    struct arena passing = {0}, lasting = {0};
    struct buffer binary = {0}, text = {0};
    struct command *decoded;
    struct refusal refusal;
    assert_int_equal(binary_encode(&binary, command, false), 0);
    assert_int_equal(binary_decode(binary.data, binary.length, &passing, &decoded, &refusal), 0);
    const struct command *copy = command_copy(decoded, &lasting);
    arena_finish(&passing);
    assert_int_equal(text_write(&text, copy), 0);
    text.length--;
    assert_string_equal(buffer_string(&text), expected);
    buffer_finish(&binary);
    buffer_finish(&text);
    arena_finish(&lasting);
}

static void test_forms(void **state)
{
    static const char *const cases[][2] = {
        {"clear fill='LINEAR( 0 0, 100%,5px, red, rgb(0 0 255 / 20%)@25% )'",
         "clear fill=linear(0,0,100%,5,#ff0000,#0000ff33@0.25)"},
        {"clear fill=radial(1,2,3%,none@0,hsl(120,100%,50%))",
         "clear fill=radial(1,2,3%,#00000000@0,#00ff00)"},
        {"clear fill=conic(1,2,red)", "clear fill=conic(1,2,0,#ff0000)"},
        {"clear fill=conic(1,2,-90deg,red,#00f)", "clear fill=conic(1,2,-90,#ff0000,#0000ff)"},
        {"clear fill='pattern(My (1), \"x\")'", "clear fill=\"pattern(My (1), \\\"x\\\")\""},
        {"push clip='M0 0h50%v9z' cliprule=evenodd", "push clip=\"M0 0h50%v9z\" cliprule=evenodd"},
        {"push dash='4 2%,1'", "push dash=4,2%,1"},
        {"push dash=none transform=none", "push dash=\"\" transform=none"},
        {"push transform='translate (5%) scale(2),rotate(3deg)skewX(1) skewY(2)'",
         "push transform=translate(5%,0),scale(2,2),rotate(3,0,0),skewx(1),skewy(2)"},
        {"push transform='matrix(1-2.5.5 , 4 5px,6%)'", "push transform=matrix(1,-2.5,0.5,4,5,6%)"},
        {"measure a weight=Bold", "measure a weight=700"},
        {"bitmap 5 1 pixels=\"-_8A\\nAQ I=\"", "bitmap 5 1 pixels=+/8AAQI="},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_written(parse(cases[i][0], &arena), cases[i][1]);
        assert_written(parse(cases[i][1], &arena), cases[i][1]);
    }
    arena_finish(&arena);
}

static void test_macros(void **state)
{
    struct rasterd_length zero = RASTERD_PX(0), half = RASTERD_PERCENT(50);
    struct rasterd_stop red = RASTERD_STOP(RASTERD_HEX(0xff0000));
    struct command command = {&verbs[VERB_PUSH],
                              .push = {.fill = RASTERD_LINEAR(zero, zero, half, zero, red,
                                                              RASTERD_STOP_AT(RASTERD_RGB(0, 0, 1), 0.5)),
                                       .stroke = RASTERD_PATTERN("dots"),
                                       .dash = RASTERD_LIST(4, 2)}};
    assert_written(&command, "push fill=linear(0,0,50%,0,#ff0000,#0000ff@0.5) stroke=pattern(dots) dash=4,2");
    command.push = (struct rasterd_push){
        .fill = RASTERD_RADIAL(zero, half, half, red),
        .stroke = RASTERD_CONIC(half, zero, 90, red),
        .clip = RASTERD_CLIP_TO("M0,0h9v9"),
        .transform = RASTERD_TRANSFORM(RASTERD_TRANSLATE_PERCENT(1, 2), RASTERD_ROTATE(30))};
    assert_written(&command, "push fill=radial(0,50%,50%,#ff0000) stroke=conic(50%,0,90,#ff0000) "
                             "clip=M0,0h9v9 transform=translate(1%,2%),rotate(30,0,0)");
}

static void assert_refused(const char *line, const char *reason)
{
    char *transcript = transcribe(line, strlen(line), SIZE_MAX);
    assert_contains(transcript, reason);
    assert_memory_equal(transcript, "1! ", 3);
    free(transcript);
}

static void test_errors(void **state)
{
    static const char *const cases[][2] = {
        {"clear fill=liner(0,0,1,1,red)", "did you mean \"linear\"?"},
        {"clear fill=linear(0,0,1,red,blue)",
         "linear(X0,Y0,X1,Y1,STOP...) starts with 4 lengths; got \"red\""},
        {"clear fill=linear(0, 0, 1, 1, red)", "needs quotes"},
        {"clear fill=linear(0,0,1,1)", "takes from 1 to 256 stops; got 0"},
        {"clear fill=linear(0,0,1,1,red,bleu)", "stop 2 of linear("},
        {"clear fill=linear(0,0,1,1,red@)", "no number or percentage after its @"},
        {"clear fill=linear(0,0,1,1,red@50)", "offset is from 0 to 1"},
        {"clear fill=linear(0,0,1e13,1,red)", "past the limit"},
        {"clear fill=radial(0,0,-1,red)", "must be at least 0"},
        {"clear fill=pattern()", "a name can't be empty"},
        {"push clip=M0,0L1", "push clip: "},
        {"push dash=1,-1", "each at least 0"},
        {"push transform=rotate(1,2)", "expected rotate(ANGLE[,CX,CY])"},
        {"push transform=scale(50%)", "expected scale(X[,Y])"},
        {"push transform=scale(1,)", "expected scale(X[,Y])"},
        {"push transform=matrix(1,2,3,4,5,6,7)", "expected matrix("},
        {"push transform=translate(1, 2)", "needs quotes"},
        {"push transform=rotat(1)", "did you mean \"rotate\"?"},
        {"measure a weight=blod", "did you mean \"bold\"?"},
        {"bitmap 1 1 pixels=AAAAAA", "groups of 4 characters"},
        {"bitmap 1 1 pixels=AAAAA=AA", "at character 6"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void test_limits(void **state)
{
    static const struct {
        const char *start, *item, *end, *reason;
        size_t most;
    } cases[] = {
        {"bezier '", "1,2 ", "'", "34 points are too many; the limit is 33", LIMIT_BEZIER_POINTS},
        {"push dash='", "1 ", "'", "65 lengths are too many; the limit is 64", LIMIT_DASHES},
        {"push transform=", "scale(1)", "", "the limit is 64", LIMIT_TRANSFORM_STEPS},
        {"push fill=conic(0,0", ",red", ")", "to 256 stops; got 257", LIMIT_GRADIENT_STOPS},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        struct buffer line = {0};
        buffer_append_text(&line, cases[i / 2].start);
        for (size_t count = 0; count < cases[i / 2].most + i % 2; count++)
            buffer_append_text(&line, cases[i / 2].item);
        buffer_append_text(&line, cases[i / 2].end);
        if (i % 2)
            assert_refused(buffer_string(&line), cases[i / 2].reason);
        else
            parse(buffer_string(&line), &arena);
        buffer_finish(&line);
    }
    arena_finish(&arena);
}

static void test_offsets_are_spread_as_in_css(void **state)
{
    static const struct {
        const char *line;
        double offsets[5];
    } cases[] = {
        {"clear fill=conic(0,0,red,red,red,red,red)", {0, 0.25, 0.5, 0.75, 1}},
        {"clear fill=conic(0,0,red@.2,red,red@60%,red,red)", {0.2, 0.4, 0.6, 0.8, 1}},
        {"clear fill=conic(0,0,red,red@.5,red,red@.1,red@.7)", {0, 0.5, 0.5, 0.5, 0.7}},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        double offsets[5];
        gradient_offsets(parse(cases[i].line, &arena)->clear.fill.gradient, offsets);
        for (size_t j = 0; j < 5; j++)
            assert_true(fabs(offsets[j] - cases[i].offsets[j]) < 1e-12);
    }
    arena_finish(&arena);
}

static void test_transforms_multiply_as_in_svg(void **state)
{
    const struct {
        const char *line;
        double matrix[6], tolerance;
    } cases[] = {
        {"push transform='translate(10,50%) scale(2,3)'", {2, 0, 0, 3, 10, 50}},
        {"push transform='scale(2,3) translate(10%,5)'", {2, 0, 0, 3, 40, 15}},
        {"push transform=rotate(90,50%,50%)", {0, 1, -1, 0, 150, -50}},
        {"push transform=rotate(-450)", {0, -1, 1, 0, 0, 0}},
        {"push transform=rotate(150)", {-sqrt(0.75), 0.5, -0.5, -sqrt(0.75), 0, 0}, 1e-15},
        {"push transform=skewX(45)skewY(-45)", {0, -1, 1, 1, 0, 0}, 1e-15},
        {"push transform=matrix(1,2,3,4,5,6)matrix(6,5,4,3,2,1)", {21, 32, 13, 20, 10, 14}},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        double matrix[6];
        transform_resolve(&parse(cases[i].line, &arena)->push.transform, 200, 100, matrix);
        for (size_t j = 0; j < 6; j++)
            assert_true(fabs(matrix[j] - cases[i].matrix[j]) <= cases[i].tolerance);
    }
    arena_finish(&arena);
}

static void test_large_pixels_are_written_in_chunks(void **state)
{
    static uint8_t pixels[1001 * 1000];
    uint64_t seed = 4;
    for (size_t i = 0; i < sizeof(pixels); i++)
        pixels[i] = (uint8_t)random_next(&seed);
    const struct command bitmap = {
        &verbs[VERB_BITMAP], .bitmap = {RASTERD_INTEGER(1001), RASTERD_INTEGER(1000), RASTERD_FORMAT_GRAY,
                                        RASTERD_ARRAY(pixels), .fill = RASTERD_PATTERN("a")}};
    struct reader reader;
    reader_init(&reader, READER_SOCKET, (struct allocator){0});
    assert_int_equal(text_write(&reader.stream.input, &bitmap), 0);

    struct arena arena = {0};
    struct reading reading;
    struct refusal refusal;
    assert_int_equal(reader_next(&reader, &arena, &reading, &refusal), 1);
    reader_finish(&reader);
    assert_int_equal(reading.command->bitmap.pixels.count, sizeof(pixels));
    assert_memory_equal(reading.command->bitmap.pixels.values, pixels, sizeof(pixels));
    assert_string_equal(reading.command->bitmap.fill.asset, "a");
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_forms),
        cmocka_unit_test(test_macros),
        cmocka_unit_test(test_errors),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_offsets_are_spread_as_in_css),
        cmocka_unit_test(test_transforms_multiply_as_in_svg),
        cmocka_unit_test(test_large_pixels_are_written_in_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
