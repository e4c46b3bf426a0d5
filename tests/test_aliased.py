"""aa=off, pixel for pixel against the textbook's algorithms."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from drawings import HEIGHT, WIDTH, coverage, listed, words


def bresenham(x0, y0, x1, y1):
    if abs(y1 - y0) > abs(x1 - x0):
        return {(x, y) for y, x in bresenham(y0, x0, y1, x1)}
    if x1 < x0:
        return bresenham(x1, y1, x0, y0)
    dx, dy, y, pixels = x1 - x0, abs(y1 - y0), y0, set()
    decision = 2 * dy - dx
    for x in range(x0, x1 + 1):
        pixels.add((x, y))
        if decision > 0:
            y += 1 if y1 > y0 else -1
            decision -= 2 * dx
        decision += 2 * dy
    return pixels


def mirrored(cx, cy, quadrant):
    return {(cx + i * x, cy + j * y) for x, y in quadrant for i in (-1, 1) for j in (-1, 1)}


def midpoint_circle(cx, cy, r):
    x, y, decision, quadrant = 0, r, 1 - r, []
    while x <= y:
        quadrant += [(x, y), (y, x)]
        x += 1
        if decision >= 0:
            y -= 1
            decision -= 2 * y
        decision += 2 * x + 1
    return mirrored(cx, cy, quadrant)


def midpoint_ellipse(cx, cy, rx, ry):
    a, b, x, y, quadrant = rx * rx, ry * ry, 0, ry, []
    decision = b - a * ry + Fraction(a, 4)
    while b * x < a * y:
        quadrant.append((x, y))
        x += 1
        if decision >= 0:
            y -= 1
            decision -= 2 * a * y
        decision += 2 * b * x + b
    decision = b * Fraction(2 * x + 1, 2)**2 + a * (y - 1)**2 - a * b
    while y >= 0:
        quadrant.append((x, y))
        y -= 1
        if decision <= 0:
            x += 1
            decision += 2 * b * x
        decision += a - 2 * a * y
    return mirrored(cx, cy, quadrant)


def scan_lines(corners, rule):
    """A pixel is inside if its centre is, or lies on a left or top edge."""
    winding = np.zeros((HEIGHT, WIDTH), int)
    half = Fraction(1, 2)
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1]):
        x0, y0, x1, y1 = map(Fraction, (x0, y0, x1, y1))
        for y in range(max(math.ceil(min(y0, y1) - half), 0), min(math.ceil(max(y0, y1) - half), HEIGHT)):
            x = x0 + (x1 - x0) * (y + half - y0) / (y1 - y0)
            winding[y, max(math.ceil(x - half), 0):] += 1 if y1 > y0 else -1
    return 255 * (winding % 2 if rule == "evenodd" else winding != 0)


def picture_of(pixels, level=255):
    picture = np.zeros((HEIGHT, WIDTH), int)
    for x, y in pixels:
        if 0 <= x < WIDTH and 0 <= y < HEIGHT:
            picture[y, x] = level
    return picture


def spanned(pixels):
    rows = {}
    for x, y in pixels:
        rows.setdefault(y, []).append(x)
    return {(x, y) for y, row in rows.items() for x in range(min(row), max(row) + 1)}


def spot(rng, margin=60):
    return rng.randint(-margin, WIDTH + margin), rng.randint(-margin, HEIGHT + margin)


def test_lines_are_bresenhams(daemon):
    rng = random.Random(1)
    short = [(50, 50, 50 + dx, 50 + dy) for dx in range(-4, 5) for dy in range(-4, 5)]
    for ends in short + [(*spot(rng, reach), *spot(rng, reach)) for reach in [0, 60, 2000] * 30]:
        picture = coverage(daemon, f"line {words(*ends)} aa=off")
        assert np.array_equal(picture, picture_of(bresenham(*ends))), ends


def test_a_point_stands_for_the_pixel_it_lies_in(daemon):
    picture = coverage(daemon, "line -0.5 10.5 99.99 40.01 aa=off", "point 200.9 9.9 aa=off")
    assert np.array_equal(picture, picture_of(bresenham(-1, 10, 99, 40) | {(200, 9)}))


@pytest.mark.parametrize("verb", ["polyline", "polygon"])
def test_joined_lines_paint_each_pixel_once(daemon, verb):
    rng = random.Random(verb)
    for _ in range(10):
        points = [spot(rng) for _ in range(12)]
        ends = points[1:] + (points[:1] if verb == "polygon" else [])
        pixels = set().union(*(bresenham(*a, *b) for a, b in zip(points, ends)))
        picture = coverage(daemon, f"{verb} {listed(points)} stroke=#ffffff80 aa=off")
        assert np.array_equal(picture, picture_of(pixels, 128))


@pytest.mark.parametrize("dx, dy", [(2, 1), (7, -3), (-1, 4), (10, 9), (1, 0)])
def test_a_line_of_a_billion_keeps_its_pixels(daemon, dx, dy):
    def ends(times):
        return 160 - dx * times, 120 - dy * times, 160 + dx * times, 120 + dy * times
    huge = ends(999999000 // max(abs(dx), abs(dy)))
    assert np.array_equal(coverage(daemon, f"line {words(*huge)} aa=off"), picture_of(bresenham(*ends(200))))


@pytest.mark.parametrize("clip", ["rect(33,41,150,99)", '"M33 41 h150 v99 h-150"', "rect(32.7,41.2,150,99)"])
def test_a_clipped_line_keeps_its_pixels(daemon, clip):
    rng = random.Random(clip)
    for _ in range(15):
        ends = (*spot(rng), *spot(rng))
        kept = {(x, y) for x, y in bresenham(*ends) if 33 <= x < 183 and 41 <= y < 140}
        assert np.array_equal(coverage(daemon, f"line {words(*ends)} aa=off clip={clip}"), picture_of(kept))


def test_dashes_are_pixels_of_the_solid_line(daemon):
    assert np.array_equal(coverage(daemon, "line -1e9 5 1e9 5 aa=off dash=3,2"),
                          picture_of((x, 5) for x in range(WIDTH) if x % 5 < 3))
    dashed = coverage(daemon, "line 300 7 11 200 aa=off dash=5")
    solid = picture_of(bresenham(300, 7, 11, 200))
    assert (dashed <= solid).all()
    assert dashed.sum() / solid.sum() == pytest.approx(0.5, abs=0.02)


def test_circles_are_the_midpoint_algorithms(daemon):
    rng = random.Random(2)
    circles = [(160, 120, r) for r in range(1, 70)] + [(*spot(rng), rng.randint(1, 300)) for _ in range(30)]
    for circle in circles:
        pixels, line = midpoint_circle(*circle), f"circle {words(*circle)} aa=off"
        assert np.array_equal(coverage(daemon, f"{line} stroke=#ffffff80"), picture_of(pixels, 128)), line
        if circle[2] < 90:
            assert np.array_equal(coverage(daemon, line), picture_of(spanned(pixels))), line


def test_ellipses_are_the_midpoint_algorithms(daemon):
    rng = random.Random(3)
    small = [(160, 120, rx, ry) for rx in range(1, 7) for ry in range(1, 7)]
    for ellipse in small + [(*spot(rng), rng.randint(1, 150), rng.randint(1, 100)) for _ in range(40)]:
        pixels, line = midpoint_ellipse(*ellipse), f"ellipse {words(*ellipse)} aa=off"
        assert np.array_equal(coverage(daemon, f"{line} stroke=#ffffff80"), picture_of(pixels, 128)), line
        assert np.array_equal(coverage(daemon, line), picture_of(spanned(pixels))), line


@pytest.mark.parametrize("x, y", [(0, 20000), (30000, 0), (24962, 11094), (18000, 16000)])
def test_a_large_ellipse_is_too(daemon, x, y):
    ellipse = (160 - x, 120 + y, 30000, 20000)
    assert np.array_equal(coverage(daemon, f"ellipse {words(*ellipse)} aa=off stroke=white"),
                          picture_of(midpoint_ellipse(*ellipse)))


def test_a_circle_of_a_billion_is_too(daemon):
    r, cx, cy = 10**9, 160 - 6 * 10**8, 120 + 8 * 10**8
    # The midpoint test picks the nearest pixel.
    pixels = {(x, cy - (math.isqrt(4 * (r * r - (x - cx)**2)) + 1) // 2) for x in range(WIDTH)}
    assert np.array_equal(coverage(daemon, f"circle {cx} {cy} {r} aa=off stroke=white"), picture_of(pixels))


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
@pytest.mark.parametrize("step", [1, 0.5, 1 / 256])
def test_polygons_are_filled_by_scan_lines(daemon, rule, step):
    rng = random.Random(f"{rule} {step}")
    for reach in [0, 60, 3000] * 4:
        corners = [tuple(value + rng.random() // step * step for value in spot(rng, reach)) for _ in range(7)]
        picture = coverage(daemon, f"polygon {listed(corners)} rule={rule} aa=off")
        assert np.array_equal(picture, scan_lines(corners, rule)), corners


@pytest.mark.parametrize("reach", [400, 999999000])
@pytest.mark.parametrize("keys", ["", "transform=rotate(17,160,120)"])
def test_shared_edges_neither_overlap_nor_gap(daemon, reach, keys):
    rng = random.Random(reach)
    angles = [(i + rng.choice([0, rng.random()])) * math.pi / 12 for i in range(24)]
    rim = [(160.5 + round(reach * math.cos(a)), 120.5 + round(reach * math.sin(a))) for a in angles]
    fan = [rng.sample([(160.5, 120.5), a, b], 3) for a, b in zip(rim, rim[1:] + rim[:1])]
    lines = [f"polygon {listed(corners)} fill=#ffffff80 aa=off {keys}" for corners in fan]
    assert (coverage(daemon, *lines) == 128).all()


@pytest.mark.parametrize("line", ["rect 10.5 20.25 100.25 50.5", "line 10.5 45.5 110.75 45.5 width=50.5"])
def test_boxes_follow_the_same_rule(daemon, line):
    corners = [(10.5, 20.25), (110.75, 20.25), (110.75, 70.75), (10.5, 70.75)]
    assert np.array_equal(coverage(daemon, f"{line} aa=off"), scan_lines(corners, "nonzero"))


@pytest.mark.parametrize("line", [
    "rect 20.3 20 200 100 radius=30",
    "circle 99 99 50 stroke=white width=9",
    "ellipse 160 20 80 40 transform=rotate(30)",
    'bezier "10,200 99,-99 200,400 300,20" width=7 cap=round dash=20',
])
def test_other_shapes_are_their_smooth_selves_without_grey(daemon, line):
    smooth, hard = coverage(daemon, line), coverage(daemon, f"{line} aa=off")
    assert set(np.unique(hard)) == {0, 255}
    assert (hard[smooth > 190] == 255).all() and (hard[smooth < 60] == 0).all()
