"""Colours, gradients, blend modes and flood fill through the daemon, held to cairo and to formulas."""

import colorsys
import math
import random

import cairo
import numpy as np
import pytest
from PIL import ImageColor

from pictures import pixel

WIDTH, HEIGHT = 320, 240
WHOLE = "rect 0 0 100% 100%"

# Both sides round at each step, and cairo keeps offsets in 16 bits.
PAINT_TOLERANCE = 3
# A pixel whose centre is on a sharp stop may fall to either side.
SHARP_SHARE = 0.001

OPERATORS = {"over": cairo.OPERATOR_OVER, "source": cairo.OPERATOR_SOURCE, "erase": cairo.OPERATOR_DEST_OUT,
             "add": cairo.OPERATOR_ADD, "multiply": cairo.OPERATOR_MULTIPLY, "screen": cairo.OPERATOR_SCREEN}


def show(daemon, *lines):
    daemon.draw("clear", *lines)
    return daemon.screenshot().astype(int)


def on_black_and_white(daemon, *lines):
    """The layer over both, side by side, so that its alpha counts too."""
    black = show(daemon, "layer under z=-1", "clear", "layer main", *lines)
    daemon.draw(f"{WHOLE} layer=under")
    return np.hstack([black, daemon.screenshot()])


def oracle(draw):
    surface = cairo.ImageSurface(cairo.FORMAT_ARGB32, WIDTH, HEIGHT)
    draw(cairo.Context(surface))
    surface.flush()
    bgra = np.array(surface.get_data()).reshape(HEIGHT, WIDTH, 4).astype(int)
    return np.hstack([bgra[:, :, 2::-1], bgra[:, :, 2::-1] + 255 - bgra[:, :, 3:]])


def assert_close(picture, expected, tolerance, what, share=0):
    error = np.abs(picture - expected).max(axis=2)
    assert np.mean(error > tolerance) <= share, (error.max(), what)


def commas(*values):
    return ",".join(map(str, values))


def random_color(rng):
    channels = [rng.randrange(256) for _ in range(3)] + [rng.choice([255, 255, 0, rng.randrange(256)])]
    return "#" + bytes(channels).hex(), [channel / 255 for channel in channels]


def random_stops(rng):
    offsets = sorted(rng.randrange(21) / 20 for _ in range(rng.choice([2, 2, 3, 8])))
    return [(offset, *random_color(rng)) for offset in offsets]


def written(stops):
    return commas(*(f"{name}@{offset}" for offset, name, _ in stops))


def random_paint(rng):
    """Its text, and the same for cairo."""
    kind = rng.choice(["color", "linear", "radial"])
    x, y = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT)
    reach, angle = rng.uniform(60, 300), rng.uniform(0, 7)
    if kind == "color":
        name, rgba = random_color(rng)
        return name, cairo.SolidPattern(*rgba)
    if kind == "linear":
        numbers = x, y, x + reach * math.cos(angle), y + reach * math.sin(angle)
        pattern = cairo.LinearGradient(*numbers)
    else:
        numbers = x, y, reach
        pattern = cairo.RadialGradient(x, y, 0, *numbers)
    stops = random_stops(rng)
    for offset, _, rgba in stops:
        pattern.add_color_stop_rgba(offset, *rgba)
    return f"{kind}({commas(*numbers)},{written(stops)})", pattern


def random_matrix(rng):
    matrix = cairo.Matrix(x0=rng.uniform(0, WIDTH), y0=rng.uniform(0, HEIGHT))
    matrix.rotate(rng.uniform(0, 7))
    matrix.scale(rng.uniform(0.5, 2), rng.choice([-1, 1]) * rng.uniform(0.5, 2))
    return cairo.Matrix(xy=rng.uniform(-0.5, 0.5), x0=-WIDTH / 2, y0=-HEIGHT / 2) * matrix


def test_random_gradients_under_transforms_match_cairo(daemon):
    rng = random.Random(1)
    for _ in range(30):
        (paint, pattern), matrix = random_paint(rng), random_matrix(rng)
        line = f"rect -1e4 -1e4 2e4 2e4 fill={paint} transform=matrix({commas(*matrix)})"

        def draw(context):
            context.set_matrix(matrix)
            context.set_source(pattern)
            context.paint()

        assert_close(on_black_and_white(daemon, line), oracle(draw), PAINT_TOLERANCE, line, SHARP_SHARE)


@pytest.mark.parametrize("blend", OPERATORS)
def test_random_paints_blend_as_in_cairo(daemon, blend):
    """Rectangles at quarter pixels have the same coverage in both, so the edges are compared too."""
    rng = random.Random(blend)
    for _ in range(10):
        (below, below_pattern), (above, above_pattern) = random_paint(rng), random_paint(rng)
        step = rng.choice([0.25, 1])
        box = [round(rng.uniform(*span) / step) * step for span in [(-9, 99), (-9, 99), (99, 300), (99, 200)]]
        lines = f"{WHOLE} fill={below}", f"rect {' '.join(map(str, box))} fill={above} blend={blend}"

        def draw(context):
            context.set_source(below_pattern)
            context.paint()
            context.set_source(above_pattern)
            context.set_operator(OPERATORS[blend])
            context.rectangle(*box)
            context.fill()

        picture = on_black_and_white(daemon, *lines)
        assert_close(picture, oracle(draw), PAINT_TOLERANCE + 1, lines, SHARP_SHARE)


@pytest.mark.parametrize("blend", OPERATORS)
def test_a_faded_fill_and_stroke_blend_as_one_picture(daemon, blend):
    lines = (f"{WHOLE} fill=#c08040c0",
             f"rect 20 20 200 180 fill=teal stroke=gold width=10 opacity=0.6 blend={blend}")

    def draw(context):
        context.set_source_rgba(0xc0 / 255, 0x80 / 255, 0x40 / 255, 0xc0 / 255)
        context.paint()
        context.rectangle(15, 15, 210, 190)
        context.clip()
        context.push_group()
        context.set_source_rgba(1, 215 / 255, 0, 0.6)
        context.paint()
        context.set_operator(cairo.OPERATOR_SOURCE)
        context.set_source_rgba(0, 128 / 255, 128 / 255, 0.6)
        context.rectangle(25, 25, 190, 170)
        context.fill()
        context.pop_group_to_source()
        context.set_operator(OPERATORS[blend])
        context.paint()

    assert_close(on_black_and_white(daemon, *lines), oracle(draw), PAINT_TOLERANCE, lines)


@pytest.mark.parametrize("keys, clears", [("fill=transparent", True), ("fill=#ff000000", True),
                                          ("fill=red opacity=0", True), ("fill=none", False),
                                          ("stroke=red", False), ("fill=transparent opacity=0.5", True)])
def test_source_clears_with_a_transparent_paint_but_not_with_none(daemon, keys, clears):
    picture = show(daemon, WHOLE, f"circle 100 100 50 {keys} blend=source")
    assert pixel(picture, 100, 100) == ((0, 0, 0) if clears else (255, 255, 255))
    assert pixel(picture, 55, 55) == (255, 255, 255)


def test_random_conic_gradients_match_the_formula(daemon):
    rng = random.Random(2)
    ys, xs = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    for _ in range(15):
        cx, cy = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT)
        angle = rng.choice([0, -90, rng.uniform(-999, 999)])
        stops, matrix = random_stops(rng), rng.choice([cairo.Matrix(), random_matrix(rng)])
        line = (f"rect -1e4 -1e4 2e4 2e4 fill=conic({commas(cx, cy, angle)},{written(stops)}) "
                f"transform=matrix({commas(*matrix)})")
        matrix.invert()
        a, b, c, d, e, f = matrix
        turns = (np.degrees(np.arctan2(b * xs + d * ys + f - cy, a * xs + c * ys + e - cx)) - angle) / 360 % 1
        offsets = [stop[0] for stop in stops]
        rgba = np.dstack([np.interp(turns, offsets, [stop[2][i] for stop in stops]) for i in range(4)])
        assert_close(show(daemon, line), 255 * rgba[:, :, :3] * rgba[:, :, 3:], 1.2, line, SHARP_SHARE / 10)


def test_a_gradient_across_a_full_screen_has_every_level_in_its_place(start_daemon):
    picture = show(start_daemon(1920, 64), "clear fill=linear(0,0,100%,0,#000010,#ff8018)")
    share = (np.arange(1920) + 0.5) / 1920
    assert_close(picture, np.dstack([255 * share, 128 * share, 16 + 8 * share]), 0.501, "clear")


@pytest.mark.parametrize("paint, same", [
    ("linear(9,9,9,9,red,blue)", "blue"),
    ("radial(9,9,0,red,blue)", "blue"),
    ("radial(9,9,1e-30,red,blue)", "blue"),
    ("linear(0,0,99,0,red)", "red"),
    ("linear(-1e9,0,1e9,0,#000,#fe0000)", "#7f0000"),
    ("linear(0,0,100%,100%,red,lime,blue)", "linear(0,0,320,240,red@0,lime@50%,blue@1)"),
    ("linear(0,0,320,0,red@0.5,blue@0.2)", "linear(0,0,320,0,red,red@0.5,blue@0.5,blue)"),
    ("radial(50%,50%,50%,red,blue)", "radial(160,120,120,red,blue)"),
    ("conic(99.5,99.5,450,red,blue)", "conic(99.5,99.5,-270,red,blue)"),
])
def test_paints_that_mean_the_same(daemon, paint, same):
    assert np.array_equal(show(daemon, f"{WHOLE} fill={paint}"), show(daemon, f"{WHOLE} fill={same}"))


def xyz_of(rgb):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in rgb]
    return np.array([[0.412391, 0.357584, 0.180481], [0.212639, 0.715169, 0.072192],
                     [0.019331, 0.119195, 0.950532]]) @ linear


def color_forms(rng):
    """Ways to write colours, each with what it looks like on black."""
    for name in sorted(ImageColor.colormap):
        yield name, ImageColor.getrgb(name)
    for _ in range(40):
        rgb, alpha = [rng.randrange(256) for _ in range(3)], rng.randrange(256)
        unit, faded = [c / 255 for c in rgb], [c * alpha / 255 for c in rgb]
        hue, lightness, saturation = colorsys.rgb_to_hls(*unit)
        _, purity, value = colorsys.rgb_to_hsv(*unit)
        yield "#" + "".join(f"{c >> 4:X}" for c in rgb), [(c >> 4) * 17 for c in rgb]
        yield "#" + bytes(rgb).hex(), rgb
        yield "#" + bytes([*rgb, alpha]).hex(), faded
        yield f"rgb({commas(*rgb)})", rgb
        yield f"rgb({commas(*rgb, alpha / 255)})", faded
        yield f"rgb({commas(*(f'{100 * c}%' for c in unit))})", rgb
        yield f"hsl({360 * hue},{100 * saturation}%,{100 * lightness}%)", rgb
        yield f"hsv({360 * hue},{100 * purity}%,{100 * value}%)", rgb
        yield f"xyz({commas(*xyz_of(unit))})", rgb


@pytest.mark.parametrize("paint", ["{0}", "linear(0,0,100%,0,{0},{0})"])
def test_every_colour_form_as_a_fill_and_as_a_stop(daemon, paint):
    forms = list(color_forms(random.Random(3)))
    picture = show(daemon, *(f"rect {i % WIDTH} {i // WIDTH} 1 1 fill={paint.format(form)}"
                             for i, (form, _) in enumerate(forms)))
    for i, (form, expected) in enumerate(forms):
        assert pixel(picture, i % WIDTH, i // WIDTH) == pytest.approx(expected, abs=0.51), form


def flooded(picture, x, y, tolerance=0):
    """The textbook's fill with a stack."""
    waiting = np.pad(np.abs(picture - picture[y, x]).max(axis=2) <= tolerance, 1)
    unseen, stack = waiting.tolist(), [(x + 1, y + 1)]
    while stack:
        x, y = stack.pop()
        if unseen[y][x]:
            unseen[y][x] = False
            stack += [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
    return (waiting & ~np.array(unseen))[1:-1, 1:-1]


def spiral(rng):
    for k in range(1, HEIGHT // 2 - 2, 2):
        w, h = WIDTH - 2 * k, HEIGHT - 2 * k
        yield from [f"rect {k - 2} {k} {w + 2} 1", f"rect {k + w - 1} {k} 1 {h}",
                    f"rect {k} {k + h - 1} {w} 1", f"rect {k} {k + 2} 1 {h - 2}"]


def maze(rng):
    yield WHOLE
    unvisited, trail = {(x, y) for x in range(0, WIDTH, 4) for y in range(0, HEIGHT, 4)} - {(0, 0)}, [(0, 0)]
    while trail:
        x, y = trail[-1]
        ways = [way for way in [(x - 4, y), (x + 4, y), (x, y - 4), (x, y + 4)] if way in unvisited]
        if not ways:
            trail.pop()
            continue
        u, v = rng.choice(ways)
        unvisited.remove((u, v))
        trail.append((u, v))
        yield f"rect {min(x, u)} {min(y, v)} {abs(x - u) + 1} {abs(y - v) + 1} fill=black"


def diagonal(rng):
    yield from (f"rect {i} {HEIGHT - 1 - i} 1 1" for i in range(HEIGHT))


def blobs(rng):
    yield "rect 128 0 64 128 fill=#141414"
    for _ in range(25):
        yield (f"circle {rng.uniform(0, WIDTH)} {rng.uniform(0, HEIGHT)} {rng.uniform(5, 40)} "
               f"stroke=rgb({commas(*(rng.randrange(99) for _ in range(3)))}) width=2")


@pytest.mark.parametrize("walls", [spiral, maze, diagonal, blobs])
def test_flood_matches_the_textbook(daemon, walls):
    rng = random.Random(4)
    lines = [f"{WHOLE} fill=black", *walls(rng)]
    before = show(daemon, *lines)
    seeds = [(0, 0, 0), (WIDTH - 1, HEIGHT - 1, 255), (130, 5, 19), (130, 5, 20)]
    for x, y, tolerance in seeds + [(rng.randrange(WIDTH), rng.randrange(HEIGHT), t) for t in (0, 1, 50)]:
        after = show(daemon, *lines, f"flood {x + 0.9} {y} tolerance={tolerance} fill=#ff00ff")
        area = flooded(before, x, y, tolerance)
        assert np.array_equal(after, np.where(area[:, :, None], [255, 0, 255], before))


@pytest.mark.parametrize("keys", ["", "fill=radial(99,99,99,red,#0000ff80) opacity=0.7", "fill=teal",
                                  "fill=gold blend=multiply", "blend=erase",
                                  "fill=red clip='M0 0 L300 50 L20 200z'"])
def test_flood_paints_as_a_shape_does(daemon, keys):
    room = "rect 30 20 200 180"
    assert np.array_equal(show(daemon, f"{room} fill=teal", f"flood 50% 50% {keys}"),
                          show(daemon, f"{room} fill=teal", f"{room} {keys}"))


def test_flood_is_white_whatever_stroke_is_pushed(daemon):
    assert (show(daemon, "push stroke=red", "flood 9 9", "pop") == 255).all()


def test_flood_sees_alpha_and_only_its_own_layer(daemon):
    daemon.draw("rect 50 0 9 100% layer=other")
    picture = show(daemon, "rect 200 0 9 100% fill=black", "flood 0 0 fill=red")
    assert [pixel(picture, x, 9)[0] for x in (0, 199, 200, 300)] == [255, 255, 0, 0]


def test_a_transform_moves_the_seed_and_one_outside_fills_nothing(daemon):
    assert not show(daemon, "flood -0.5 0", "flood 100% 0", "flood 1e9 1e9").any()
    picture = show(daemon, "rect 100 0 1 100%", "flood 0 0 fill=red transform=translate(200,0)")
    assert [pixel(picture, x, 9) for x in (99, 101)] == [(0, 0, 0), (255, 0, 0)]
