"""2D shapes through the daemon, held to cairo and to formulas."""

import math
import random

import cairo
import numpy as np
import pytest

from drawings import (CROSSING, HEIGHT, RULES, SIMPLE, WIDTH, assert_like, box_coverage, coverage, levels,
                      oracle, random_line, random_transform, show)
from pictures import pixel


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("shape", SIMPLE + CROSSING)
def test_fills_match_cairo(daemon, shape, rule):
    rng = random.Random(shape.__name__ + rule)
    for _ in range(20):
        line, trace = shape(rng)
        expected = oracle(trace, lambda context: context.set_fill_rule(RULES[rule]), cairo.Context.fill)
        assert_like(show(daemon, f"{line} rule={rule}"), expected, line, shape in CROSSING)


@pytest.mark.parametrize("shape", SIMPLE + [random_line] + CROSSING)
def test_strokes_match_cairo(daemon, shape):
    rng = random.Random(shape.__name__)
    for _ in range(30):
        (line, trace), width = shape(rng), rng.uniform(0.7, 3.5) ** 2
        line += f" stroke=white width={width} rule=evenodd"
        expected = oracle(trace, lambda context: context.set_line_width(width), cairo.Context.stroke)
        assert_like(show(daemon, line), expected, line, shape in CROSSING)


@pytest.mark.parametrize("shape", SIMPLE + CROSSING)
def test_transformed_fills_match_cairo(daemon, shape):
    rng = random.Random(shape.__name__)
    for _ in range(20):
        (line, trace), (key, transform) = shape(rng), random_transform(rng)
        assert_like(show(daemon, f"{line} {key}"), oracle(transform, trace, cairo.Context.fill), (line, key),
                    shape in CROSSING)


def test_pushed_transforms_multiply(daemon):
    shape = "rect 0 0 20 10 radius=3 stroke=red fill=blue"
    nested = show(daemon, "push transform=translate(100,50)", "push transform=scale(4,2)",
                  f"{shape} transform=rotate(30)", "pop", "point 5 5", "pop", "point 5 5")
    assert np.array_equal(nested, show(daemon, f'{shape} transform="translate(100,50) scale(4,2) rotate(30)"',
                                       "point 105 55", "point 5 5"))


def random_styled(rng):
    line, trace = rng.choice(SIMPLE + CROSSING)(rng)
    fill, stroke = (bytes(rng.choice([255, rng.randrange(256)]) for _ in range(4)) for _ in range(2))
    width, opacity = rng.uniform(1, 12), rng.choice([1, rng.random()])
    clip = [rng.randrange(100), rng.randrange(100), rng.randrange(300), rng.randrange(200)]

    def paint(context):
        context.save()
        context.rectangle(*clip)
        context.clip()
        context.push_group()
        trace(context)
        context.set_source_rgba(*(value / 255 for value in fill))
        context.fill_preserve()
        context.set_source_rgba(*(value / 255 for value in stroke))
        context.set_line_width(width)
        context.stroke()
        context.pop_group_to_source()
        context.paint_with_alpha(opacity)
        context.restore()
    return (f"{line} fill=#{fill.hex()} stroke=#{stroke.hex()} width={width} opacity={opacity} "
            f"clip=rect({','.join(map(str, clip))})"), paint


def test_colours_groups_and_clips_match_cairo(daemon):
    rng = random.Random(1)
    for _ in range(10):
        lines, paints = zip(*(random_styled(rng) for _ in range(12)))
        expected = oracle(*paints)
        assert_like(show(daemon, *lines), expected, lines, crossings=True)


def test_instruction_sets_threads_and_batching_change_no_bit(start_daemon):
    rng = random.Random(2)
    lines = [random_styled(rng)[0] for _ in range(60)]
    plain = start_daemon(WIDTH, HEIGHT, "--simd", "none", "--threads", "1")
    for line in lines:
        plain.draw(line)
    fast = start_daemon(WIDTH, HEIGHT, "--threads", "4")
    assert np.array_equal(show(fast, "begin", *lines, "commit"), plain.screenshot())


@pytest.mark.parametrize("line", [
    "rect 10.25 20.5 100.5 50.25",
    'polygon "10.25,20.5 110.75,20.5 110.75,70.75 10.25,70.75"',
    'path "M10.25 20.5 v50.25 h100.5 v-50.25"',
    "line 10.25 45.625 110.75 45.625 width=50.25",
    "rect 0 0 100% 100% clip=rect(10.25,20.5,100.5,50.25)",
    "circle 0 0 1000 clip=rect(10.25,20.5,100.5,50.25)",
    'polygon "-9,-9 900,0 0,900" clip=rect(10.25,20.5,100.5,50.25)',
])
def test_a_pixel_gets_the_area_covered(daemon, line):
    assert np.array_equal(coverage(daemon, line), levels(box_coverage(10.25, 20.5, 110.75, 70.75)))


@pytest.mark.parametrize("line", [
    "rect 20 30 100 50",
    'polygon "20,30 120,30 120,80 20,80"',
    'path "M20 30 V80 H120 V30 Z"',
])
def test_a_stroke_is_centred_on_the_outline_and_replaces_the_default_fill(daemon, line):
    frame = box_coverage(18.5, 28.5, 121.5, 81.5) - box_coverage(21.5, 31.5, 118.5, 78.5)
    assert np.array_equal(coverage(daemon, f"{line} stroke=white width=3"), levels(frame))


@pytest.mark.parametrize("radius", [1, 2.5, 3, 7.3, 100])
def test_a_circle_has_its_area(daemon, radius):
    area = coverage(daemon, f"circle 160.3 120.6 {radius}").sum() / 255
    assert area == pytest.approx(math.pi * radius**2, abs=0.3, rel=2e-4)


def test_a_stroke_wider_than_its_curve_leaves_no_hole(daemon):
    disc = coverage(daemon, "circle 160 120 50")
    for line in ["circle 160 120 10", 'path "M150 120 a10 10 0 0 0 20 0 a10 10 0 0 0 -20 0z"']:
        assert np.abs(coverage(daemon, f"{line} stroke=white width=80") - disc).max() <= 8


@pytest.mark.parametrize("reach", [100, 200, 333, 1e9])
def test_a_curve_that_doubles_back_is_round_where_it_turns(daemon, reach):
    start = 200 - reach / 2
    picture = coverage(daemon, f'path "M{start} 120 q{reach} 0 0 1e-6" stroke=white width=40')
    expected = coverage(daemon, "rect 0 100 220 40 radius=20")
    assert np.abs(picture - expected)[:, 205:].max() <= 10
    assert (picture[101:139, 160:200] == 255).all()


@pytest.mark.parametrize("degrees, mitred", [(30, True), (28, False)])
def test_a_miter_longer_than_four_widths_is_bevelled(daemon, degrees, mitred):
    rise = 150 * math.tan(math.radians(degrees / 2))
    picture = coverage(daemon, f'path "M50 {120 - rise} L200 120 L50 {120 + rise}" stroke=white width=20')
    assert picture[120, 201] == 255
    assert picture[120, 220] == (255 if mitred else 0)


def test_fill_rules(daemon):
    nested = 'path "M10 10 H90 V90 H10 Z M30 30 H70 V70 H30 Z"'
    assert coverage(daemon, nested)[50, 50] == 255
    assert coverage(daemon, nested + " rule=evenodd")[50, 50] == 0
    assert coverage(daemon, 'path "M10 10 H90 V90 H10 Z M30 30 V70 H70 V30 Z"')[50, 50] == 0


def test_alpha_blends_srgb_values(daemon):
    picture = show(daemon, "rect 0 0 20 20 fill=#0000ff", "rect 0 0 10 10 fill=#ff000080",
                   "rect 10 0 10 10 fill=red opacity=0.2")
    assert pixel(picture, 5, 5) == (128, 0, 127)
    assert pixel(picture, 15, 5) == (51, 0, 204)


def test_opacity_fades_fill_and_stroke_as_one(daemon):
    picture = show(daemon, "rect 20 20 200 200 fill=red stroke=blue width=10 opacity=0.4")
    assert pixel(picture, 22, 100) == pixel(picture, 17, 100) == (0, 0, 102)
    assert pixel(picture, 100, 100) == (102, 0, 0)


@pytest.mark.parametrize("relative, absolute", [
    ("rect 10% 10% 50% 50% radius=5%", "rect 32 24 160 120 radius=12"),
    ("circle 50% 25% 20% stroke=red width=5%", "circle 160 60 48 stroke=red width=12"),
    ("line 0 100% 100% 50%", "line 0 240 320 120"),
    ('polygon "50%,0 100%,50% 7,100%"', 'polygon "160,0 320,120 7,240"'),
    ('path "M0 0 Q100% 0 50% 100%"', 'path "M0 0 Q320 0 160 240"'),
    ("circle 99 99 90 clip=rect(25%,25%,25%,25%)", "circle 99 99 90 clip=rect(80,60,80,60)"),
    ("ellipse 50% 50% 25% 25%", "ellipse 160 120 80 60"),
    ("ellipse 99 99 40 40", "circle 99 99 40"),
    ("circle 10 10 4 transform=scale(8)", "circle 80 80 32"),
    ("rect 10 -90 50 70 radius=9 transform=rotate(90)", "rect 20 10 70 50 radius=9"),
    ("line 0 9 300 9 dash=5%,10% dashoffset=2.5%", "line 0 9 300 9 dash=12,24 dashoffset=6"),
    ("arc 99 99 50 270 90", "arc 99 99 50 -90 90"),
    ("arc 99 99 50 0 9999", "arc 99 99 50 0 360"),
    ("point 10 20", "rect 10 20 1 1"),
    ("point 10.5 20.5 fill=red", "rect 10 20 1 1 fill=red"),
    ("point 50 50 width=12", "circle 50 50 6"),
    ("point 50 50 width=12 cap=square", "rect 44 44 12 12"),
    ("rect 10 10 200 40 radius=999", "rect 10 10 200 40 radius=20"),
])
def test_forms_that_mean_the_same(daemon, relative, absolute):
    picture = show(daemon, relative)
    assert picture.any()
    assert np.array_equal(picture, show(daemon, absolute))


def test_percentages_are_of_the_layer(daemon):
    picture = coverage(daemon, "layer small x=100 y=100 w=80 h=40", "rect 50% 50% 100% 100%")
    assert np.array_equal(picture, levels(box_coverage(140, 120, 180, 140)))


def test_pushed_styles_are_inherited_until_their_pop(daemon):
    pushed = show(daemon,
                  "push fill=red width=6 opacity=0.5 clip=rect(0,0,200,200)",
                  "push stroke=blue rule=evenodd opacity=0.5 clip=rect(50,50,300,300)",
                  'polygon "20,120 240,60 120,230 100,10 250,190"',
                  "circle 60 60 30 fill=lime opacity=0.8",
                  "pop", "rect 150 0 100 40", "line 0 9 300 9", "pop", "rect 0 210 20 20")
    inner = "stroke=blue width=6 clip=rect(50,50,150,150)"
    outer = "opacity=0.5 clip=rect(0,0,200,200)"
    plain = show(daemon,
                 f'polygon "20,120 240,60 120,230 100,10 250,190" fill=red rule=evenodd opacity=0.25 {inner}',
                 f"circle 60 60 30 fill=lime opacity=0.2 {inner}",
                 f"rect 150 0 100 40 fill=red {outer}", f"line 0 9 300 9 width=6 {outer}", "rect 0 210 20 20")
    assert np.array_equal(pushed, plain)
    assert pixel(pushed, 5, 215) == (255, 255, 255)


@pytest.mark.parametrize("line", [
    "rect 10 10 0 50 stroke=white",
    "circle 50 50 0 stroke=white",
    "line 50 50 50 50 width=9",
    "line 0 0 50 50 width=0",
    "line 0 0 50 50 stroke=none",
    "rect 0 0 50 50 fill=none",
    "rect 0 0 50 50 opacity=0",
    "circle 50 50 50 clip=rect(20.5,20,0,50)",
    'polygon "5,5 50,50 5,5"',
    'path "M5 5 Z M9 9 C9 9 9 9 9 9" stroke=white',
    "circle -1e9 1e9 1e9",
    "ellipse 50 50 0 20 stroke=white",
    "arc 50 50 20 30 30",
    "circle 50 50 40 stroke=white transform=scale(0)",
    "circle 50 50 40 stroke=white transform=matrix(1,1,1,1,0,0)",
    'circle 0 0 40 transform="' + "scale(1e9) " * 40 + '"',
])
def test_shapes_that_show_nothing(daemon, line):
    assert not show(daemon, line).any()


@pytest.mark.parametrize("huge, small", [
    ("rect -999999900 -999999949.5 1e9 1e9", "rect 0 0 100 50.5"),
    ("rect 20 20 1e9 1e9 radius=30 stroke=white", "rect 20 20 500 500 radius=30 stroke=white"),
    ("line -1e9 -5e8 1e9 5e8 width=7", "line -400 -200 400 200 width=7"),
    ("line 100 0 200 0 width=1e9", "rect 100 0 100 100%"),
    ('polygon "-1e9,-1e9 1e9,1e9 -1e9,1e9"', 'polygon "0,0 240,240 0,240"'),
    ("circle 160 1e9 999999899.5", "rect 0 100.5 100% 100%"),
    ("circle 1e9 120 999999900 stroke=white width=4", "rect 98 0 4 100%"),
    ('path "M-1e9 1e9 Q0 -999999800 1e9 1e9"', "rect 0 100 100% 100%"),
    ('path "M-1e9 1e9 Q0 -999999800 1e9 1e9" stroke=white width=6', "rect 0 97 100% 6"),
    ('path "M-6e8 200000100 A1e9 1e9 0 0 1 6e8 200000100"', "rect 0 100 100% 100%"),
    ("circle 50 50 40 clip=rect(-999999950,-5e8,1e9,1e9)", "circle 50 50 40 clip=rect(0,0,50,100)"),
])
def test_coordinates_of_a_billion_are_drawn_right(daemon, huge, small):
    assert np.abs(coverage(daemon, huge) - coverage(daemon, small)).max() <= 7
