"""Caps, joins, dashes and transformed strokes, held to cairo and to formulas."""

import math
import random

import cairo
import numpy as np
import pytest

from drawings import (CROSSING, SIMPLE, assert_like, coverage, listed, oracle, place, random_circular_arc,
                      random_line, random_polyline, random_transform, show)

CAPS = {"butt": cairo.LINE_CAP_BUTT, "round": cairo.LINE_CAP_ROUND, "square": cairo.LINE_CAP_SQUARE}
JOINS = {"miter": cairo.LINE_JOIN_MITER, "round": cairo.LINE_JOIN_ROUND, "bevel": cairo.LINE_JOIN_BEVEL}
SHAPES = SIMPLE + CROSSING + [random_line, random_polyline, random_circular_arc]


def random_nib(rng, dashed):
    width, miter = rng.uniform(1, 3.2) ** 2, rng.uniform(1, 8)
    cap, join = rng.choice(list(CAPS)), rng.choice(list(JOINS))
    dashes = [rng.uniform(3, 40) for _ in range(rng.randint(1, 4) if dashed else 0)]
    offset = rng.uniform(0, 200)

    def stroke(context):
        context.set_line_width(width)
        context.set_line_cap(CAPS[cap])
        context.set_line_join(JOINS[join])
        context.set_miter_limit(miter)
        context.set_dash(dashes, offset)
        context.stroke()
    return (f"stroke=white width={width} cap={cap} join={join} miter={miter} dashoffset={offset} "
            f"dash={','.join(map(str, dashes)) or 'none'}"), stroke


@pytest.mark.parametrize("transformed", [False, True])
@pytest.mark.parametrize("dashed", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_strokes_match_cairo(daemon, shape, dashed, transformed):
    rng = random.Random(f"{shape.__name__} {dashed} {transformed}")
    for _ in range(12):
        (line, trace), (keys, stroke) = shape(rng), random_nib(rng, dashed)
        key, transform = random_transform(rng) if transformed else ("", cairo.Context.identity_matrix)
        line = f"{line} {keys} {key}"
        assert_like(show(daemon, line), oracle(transform, trace, stroke), line, crossings=True)


@pytest.mark.parametrize("degree", [1, 2, 3, 4, 7, 16, 32])
def test_a_bezier_follows_bernsteins_polynomials(daemon, degree):
    rng = random.Random(degree)
    controls = [place(rng) for _ in range(degree + 1)]
    t = np.linspace(0, 1, 1500)[:, None]
    points = sum(math.comb(degree, i) * t**i * (1 - t)**(degree - i) * np.array(control)
                 for i, control in enumerate(controls))

    def stroke(context):
        for point in points:
            context.line_to(*point)
        context.set_line_width(3)
        context.set_line_join(cairo.LINE_JOIN_ROUND)
        context.stroke()
    assert_like(show(daemon, f"bezier {listed(controls)} width=3"), oracle(stroke), degree, crossings=True)


@pytest.mark.parametrize("line, same", [
    ("line 50 50 50 50 width=20 cap=round", "circle 50 50 10"),
    ("line 50 50 50 50 width=20 cap=square", "rect 40 40 20 20"),
    ('path "M50 50 Z M9 9" stroke=white width=20 cap=round', "circle 50 50 10"),
    ('path "M50 50 c0 0 0 0 0 0" stroke=white width=20 cap=square dash=5', "rect 40 40 20 20"),
    ("line 50 50 90 50 width=20 cap=round dash=0,50", "circle 50 50 10"),
    ("line 0 50 50 50 width=20 dash=10,50 dashoffset=-20", "rect 20 40 10 20"),
    ("line 0 50 50 50 width=20 dash=0,0", "rect 0 40 50 20"),
    ('polyline "20,50 60,50 60,90" width=20 dash=40,100', "rect 20 40 40 20"),
    ('polyline "20,50 60,50 20,50" width=20 join=round clip=rect(60,0,99,99)',
     "circle 60 50 10 clip=rect(60,0,99,99)"),
    (f"bezier {listed([(20, 50)] * 16 + [(90, 50)] * 17)} width=20", "rect 20 40 70 20"),
    ("line 2 5 9 5 width=2 cap=square transform=scale(10,4)", "rect 10 16 90 8"),
    ("circle 0 0 1e-4 stroke=white width=2e-5 transform=scale(1e6)", "circle 0 0 100 stroke=white width=20"),
])
def test_strokes_that_are_simple_shapes(daemon, line, same):
    assert np.abs(coverage(daemon, line) - coverage(daemon, same)).max() <= 12


def test_a_dash_over_the_start_of_a_closed_path_is_joined(daemon):
    line = "rect 50 50 100 100 stroke=white width=20 dash=60,40"
    assert coverage(daemon, f"{line} dashoffset=30")[42, 42] == 255
    assert coverage(daemon, line)[42, 42] == 0


def test_each_subpath_starts_the_pattern_again(daemon):
    picture = coverage(daemon, 'path "M0 10 h95 M0 30 h95" stroke=white width=4 dash=7,6')
    assert np.array_equal(picture[10], picture[30])


@pytest.mark.parametrize("huge, small", [
    ("line -1e9 50 1e9 50 width=6 dash=12,8", "line 0 50 400 50 width=6 dash=12,8"),
    ("line -6e8 -8e8 6e8 8e8 width=6 dash=12,8 cap=round",
     "line -60 -80 600 800 width=6 dash=12,8 cap=round"),
    ("line -1e9 50 1e9 50 width=1e9 dash=12,8", "line 0 50 400 50 width=999 dash=12,8"),
    ("line 0 50 400 50 width=6 dash=12,8 dashoffset=1e9", "line 0 50 400 50 width=6 dash=12,8"),
    ('polyline "0,-1e9 0,50 400,50" width=6 dash=12,8 clip=rect(9,0,400,99)',
     "line 0 50 400 50 width=6 dash=12,8 dashoffset=10 clip=rect(9,0,400,99)"),
    ("circle 0 999999950 999999900 stroke=white width=6 dash=12,8",
     f"line 0 50 400 50 width=6 dash=12,8 dashoffset={1.5 * math.pi * 999999900 % 20}"),
    # Half of this parabola is (sqrt(17) / 2 + asinh(4) / 8) * 2.5e8 long.
    ('path "M-2.5e8 500000050 Q0 -499999950 2.5e8 500000050" stroke=white width=6 dash=12,8',
     f"line 0 50 400 50 width=6 dash=12,8 dashoffset={(17**0.5 / 2 + math.asinh(4) / 8) * 2.5e8 % 20}"),
    ("line -1e9 50 1e9 50 width=6 dash=1e-9,3e-9", "line 0 50 400 50 width=6 opacity=0.25"),
    ("line -1e9 50 1e9 50 width=6 dash=1e-9 cap=round", "line 0 50 400 50 width=6"),
    ("circle 99 99 80 stroke=white width=6 dash=0.001", "circle 99 99 80 stroke=white width=6 opacity=0.5"),
])
def test_dashes_at_extreme_scales(daemon, huge, small):
    assert np.abs(coverage(daemon, huge) - coverage(daemon, small)).max() <= 8


def exact_stroke(trace, width):
    """cairo unites the parts of a stroke, and at four times the size its sampling hardly shows."""
    surface = cairo.ImageSurface(cairo.FORMAT_A8, 1280, 960)
    context = cairo.Context(surface)
    context.scale(4, 4)
    context.set_line_width(width)
    context.set_line_join(cairo.LINE_JOIN_ROUND)
    trace(context)
    context.stroke()
    surface.flush()
    return np.array(surface.get_data()).reshape(240, 4, 320, 4).mean(axis=(1, 3))


@pytest.mark.parametrize("width", [0.5, 1, 3])
@pytest.mark.parametrize("kind", ["retraced", "chart", "wild", "noise"])
def test_a_stroke_that_overlaps_itself_is_no_bolder(daemon, kind, width):
    rng = random.Random(kind)
    points = {
        "retraced": [(20, 30.3), (300, 200), (20, 30.3), (300, 200)],
        "chart": [(x, 120 + 50 * math.sin(x / 30) + rng.gauss(0, 3)) for x in range(10, 310)],
        "wild": [(x / 4, rng.gauss(120, 25)) for x in range(40, 1240)],
        "noise": [(x / 10, 120 + 50 * math.sin(x / 300) + rng.gauss(0, 0.3)) for x in range(100, 3100)],
    }[kind]
    expected = exact_stroke(lambda context: [context.line_to(*point) for point in points], width)
    picture = coverage(daemon, f"polyline {listed(points)} width={width} join=round")
    assert picture.sum() == pytest.approx(expected.sum(), rel=0.02)
    assert np.abs(picture - expected).max() <= 24
