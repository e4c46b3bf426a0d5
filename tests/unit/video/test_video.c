#include <errno.h>
#include <string.h>

#include "clients/rasterctl/video_pace.h"
#include "clients/rasterctl/video_y4m.h"
#include "tests/unit/core/testing.h"

#define MS INT64_C(1000000)

/* Plays the part of the reader, taking at most `most` bytes at a time. Gives the frames, or -EINVAL. */
static int parse(struct y4m *parser, const char *stream, size_t size, size_t most, struct refusal *refusal)
{
    *parser = (struct y4m){0};
    size_t at = 0;
    while (at < size) {
        size_t count = y4m_wanted(parser) < most ? y4m_wanted(parser) : most;
        count = count < size - at ? count : size - at;
        int step = y4m_feed(parser, stream + at, count, refusal);
        if (step < 0)
            return step;
        at += count + (step == Y4M_PLANES ? parser->format.planes.pixels.count : 0);
    }
    return y4m_end(parser, at - size, refusal) < 0 ? -EINVAL : (int)parser->frames;
}

static const char clip[] = "YUV4MPEG2  W3 H3 F30000:1001 It A16:15 C420mpeg2 XCOLORRANGE=FULL Znew\r\n"
                           "FRAME\nYYYYYYYYYbbbbrrrrFRAME Ibpp\nFRAME\nYYYbbbbrrrr";

static void a_stream_parses_however_it_is_cut_up(void **state)
{
    for (size_t most = 1; most < 8; most++) {
        struct y4m parser;
        assert_int_equal(parse(&parser, clip, strlen(clip), most, &(struct refusal){0}), 2);
        const struct rasterd_planes *planes = &parser.format.planes;
        assert_true(planes->columns.value == 3 && planes->rows.value == 3 && planes->pixels.count == 17);
        assert_true(planes->siting == RASTERD_YUV_SITING_LEFT && planes->range == RASTERD_YUV_RANGE_FULL);
        assert_true(planes->aspect.value == 16.0 / 15);
        assert_true(parser.format.rate == 30000 && parser.format.seconds == 1001);
    }
}

static void unknown_rates_and_aspects_get_defaults(void **state)
{
    struct y4m parser;
    const char *stream = "YUV4MPEG2 W1 H1 F0:0 A0:0\nFRAME\nYbr";
    assert_int_equal(parse(&parser, stream, strlen(stream), 8, &(struct refusal){0}), 1);
    assert_true(parser.format.rate == 25 && parser.format.seconds == 1 && !parser.format.planes.aspect.given);
}

static void faults_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"YUV4MPEG2X W1 H1\n", "not YUV4MPEG2"},
        {"FRAME\n", "not YUV4MPEG2"},
        {"YUV4MPEG2\n", "lacks the width"},
        {"YUV4MPEG2 W1 H1", "truncated within a header"},
        {"YUV4MPEG2 W0 H1\n", "width"},
        {"YUV4MPEG2 W1 H-1\n", "height"},
        {"YUV4MPEG2 W1 H99999999999999999999999\n", "height"},
        {"YUV4MPEG2 W1 H1 F30:0\n", "frame rate"},
        {"YUV4MPEG2 W1 H1 F0:1\n", "frame rate"},
        {"YUV4MPEG2 W1 H1 F30\n", "frame rate"},
        {"YUV4MPEG2 W1 H1 F1:3601\n", "frame rate"},
        {"YUV4MPEG2 W1 H1 A101:1\n", "aspect"},
        {"YUV4MPEG2 W1 H1 C444alpha\n", "-pix_fmt"},
        {"YUV4MPEG2 W1 H1\nFRAMES\nYbr", "frame 1"},
    };
    struct y4m parser;
    struct refusal refusal;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_int_equal(parse(&parser, cases[i][0], strlen(cases[i][0]), 8, &refusal), -EINVAL);
        assert_non_null(strstr(refusal.message, cases[i][1]));
    }
    char endless[2 * Y4M_LINE_BYTES] = "YUV4MPEG2 X";
    assert_int_equal(parse(&parser, endless, sizeof endless, 8, &refusal), -EINVAL);
    assert_non_null(strstr(refusal.message, "limit"));
}

static void any_changed_byte_gives_a_valid_format_or_a_reason(void **state)
{
    for (size_t at = 0; at < strlen(clip); at++) {
        for (int byte = 0; byte < 256; byte++) {
            char changed[sizeof clip];
            memcpy(changed, clip, sizeof clip);
            changed[at] = (char)byte;
            struct y4m parser;
            struct refusal refusal = {""};
            if (parse(&parser, changed, strlen(clip), 8, &refusal) < 0)
                assert_non_null(strstr(refusal.message, "ffmpeg"));
            else
                assert_true(parser.format.rate > 0 && parser.format.seconds > 0 &&
                            parser.format.planes.pixels.count > 0);
        }
    }
}

static void an_awkward_rate_does_not_drift(void **state)
{
    struct pace pace = {0};
    for (int i = 0; i <= 30000; i++)
        pace_next(&pace, (struct arrival){i ? pace.due + MS : 5184000000 * MS, 0, 30000, 1001});
    assert_true(pace.due == (5184000000 + 1001000) * MS);
}

static void a_short_delay_is_made_up_for_by_dropping(void **state)
{
    struct pace pace = {0};
    pace_next(&pace, (struct arrival){0, 900 * MS, 25, 1});
    pace_next(&pace, (struct arrival){90 * MS, 60 * MS, 25, 1});
    assert_true(pace.due == 40 * MS && pace_behind(&pace, 90 * MS));
    pace_next(&pace, (struct arrival){91 * MS, 0, 25, 1});
    assert_true(pace.due == 80 * MS && !pace_behind(&pace, 91 * MS));

    /* Our own slowness is no stall, but the picture must not freeze over it. */
    pace_next(&pace, (struct arrival){900 * MS, 0, 25, 1});
    assert_true(pace.due == 120 * MS && !pace_behind(&pace, 900 * MS));
    pace.shown = 900 * MS;
    assert_true(pace_behind(&pace, 901 * MS));
}

static void after_a_stall_nothing_is_rushed_or_dropped(void **state)
{
    struct pace pace = {0};
    pace_next(&pace, (struct arrival){0, 0, 25, 1});
    pace_next(&pace, (struct arrival){3000 * MS, 3000 * MS, 25, 1});
    assert_true(pace.due == 3000 * MS && !pace_behind(&pace, 3000 * MS));
    pace_next(&pace, (struct arrival){3001 * MS, 0, 25, 1});
    assert_true(pace.due == 3040 * MS);

    /* A long wait for a frame that is still in time changes nothing. */
    pace_next(&pace, (struct arrival){3041 * MS, 0, 1, 1});
    pace_next(&pace, (struct arrival){3900 * MS, 800 * MS, 1, 1});
    assert_true(pace.due == 4080 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_parses_however_it_is_cut_up),
        cmocka_unit_test(unknown_rates_and_aspects_get_defaults),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(any_changed_byte_gives_a_valid_format_or_a_reason),
        cmocka_unit_test(an_awkward_rate_does_not_drift),
        cmocka_unit_test(a_short_delay_is_made_up_for_by_dropping),
        cmocka_unit_test(after_a_stall_nothing_is_rushed_or_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
