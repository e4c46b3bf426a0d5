/* SVG path data. */
#include "support.h"

#include <math.h>

#include "protocol/path.h"

static int describe(void *data, const struct path_segment *segment)
{
    char text[64];
    buffer_append(data, &"MLQCAZ"[segment->step], 1);
    size_t controls = segment->step == PATH_CUBIC ? 2 : segment->step == PATH_QUADRATIC;
    for (size_t i = 0; i <= controls; i++) {
        struct path_point point = i < controls ? segment->control[i] : segment->to;
        snprintf(text, sizeof(text), "%g,%g ", point.x, point.y);
        buffer_append_text(data, text);
    }
    return 0;
}

static void test_grammar(void **state)
{
    static const char *const cases[][2] = {
        {" ", ""},
        {"m1 2 3 4,5 6", "M1,2 L4,6 L9,12 "},
        {"M1.5.5-2-3e1\nH+7v1E1", "M1.5,0.5 L-2,-30 L7,-30 L7,-20 "},
        {"M50% 50%l10%,10%", "M100,50 L120,60 "},
        {"M1 1L2 2zl5 0Zm1 1", "M1,1 L2,2 Z1,1 M1,1 L6,1 Z1,1 M2,2 "},
        {"M0 0C1 1 2 1 3 0s2-1 3 0", "M0,0 C1,1 2,1 3,0 C4,-1 5,-1 6,0 "},
        {"M0 0Q1 1 2 0t2 0 2 0S7 1 8 0", "M0,0 Q1,1 2,0 Q3,-1 4,0 Q5,1 6,0 C6,0 7,1 8,0 "},
        {"M1 1a1 1 0 0110 0", "M1,1 A11,1 "},
        {"M0 0A0 5 0 0 0 3 3A5 5 0 1 1 3 3", "M0,0 L3,3 L3,3 "},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct buffer text = {0};
        struct refusal refusal;
        assert_int_equal(path_parse(cases[i][0], NULL, &refusal), 0);
        assert_int_equal(path_parse(cases[i][0], &(struct path_sink){describe, &text, 200, 100}, &refusal),
                         0);
        assert_string_equal(buffer_string(&text), cases[i][1]);
        buffer_finish(&text);
    }
}

static int stop_at_arc(void *data, const struct path_segment *segment)
{
    *(struct path_segment *)data = *segment;
    return segment->step == PATH_ARC;
}

static void assert_on_arc(const struct path_arc *arc, double t, struct path_point point)
{
    double x = arc->rx * cos(t), y = arc->ry * sin(t);
    assert_true(fabs(arc->center.x + x * cos(arc->rotation) - y * sin(arc->rotation) - point.x) < 1e-6);
    assert_true(fabs(arc->center.y + x * sin(arc->rotation) + y * cos(arc->rotation) - point.y) < 1e-6);
}

static void test_arcs_join_their_ends(void **state)
{
    uint64_t seed = 7;
    for (int i = 0; i < 2000; i++) {
        int v[5], large = i & 1, clockwise = i >> 1 & 1;
        for (size_t j = 0; j < COUNT(v); j++)
            v[j] = 1 + (int)(random_next(&seed) % 360);
        char data[128];
        snprintf(data, sizeof(data), "M7 9a%d %d %d %d %d %d %dz", v[0], v[1], v[2], large, clockwise,
                 v[3] - 180, v[4]);
        struct path_segment segment;
        struct refusal refusal;
        assert_int_equal(path_parse(data, &(struct path_sink){stop_at_arc, &segment}, &refusal), 1);
        const struct path_arc *arc = &segment.arc;
        assert_on_arc(arc, arc->start, (struct path_point){7, 9});
        assert_on_arc(arc, arc->start + arc->sweep, (struct path_point){7 + v[3] - 180, 9 + v[4]});
        assert_int_equal(arc->sweep > 0, clockwise);
        assert_true(large ? fabs(arc->sweep) >= M_PI : fabs(arc->sweep) <= M_PI);
        assert_true(arc->rx == v[0] || fabs(arc->sweep) == M_PI);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_grammar),
                                       cmocka_unit_test(test_arcs_join_their_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
