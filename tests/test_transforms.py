"""scale= and rotate= on layers, the order of modal layers, and where layers are hit."""

import base64
import math
import signal

import cairo
import numpy as np
import pytest
from PIL import Image

from pictures import BLACK, BLUE, LIME, RED, pixel, psnr


@pytest.fixture
def client(daemon):
    return daemon.connect()


def draw_array(client, rgb, x, y, layer):
    height, width = rgb.shape[:2]
    client.draw(f"asset a w={width} h={height} format=rgb pixels={base64.b64encode(rgb.tobytes()).decode()}",
                f"draw a x={x} y={y} fit=none layer={layer}")


def noise(width, height):
    return np.random.default_rng(width).integers(1, 256, (height, width, 3), np.uint8)


def about(x, y, scale, degrees):
    matrix = cairo.Matrix()
    matrix.translate(x, y)
    matrix.rotate(math.radians(degrees))
    matrix.scale(scale, scale)
    matrix.translate(-x, -y)
    return matrix


def by_cairo(rgb, x, y, matrix):
    height, width = rgb.shape[:2]
    bgra = np.dstack([rgb[..., ::-1], np.full((height, width), 255, np.uint8)])
    screen = cairo.ImageSurface(cairo.FORMAT_RGB24, 320, 240)
    context = cairo.Context(screen)
    context.set_matrix(matrix)
    # A clear border, since cairo cuts an upright picture off at its edges.
    bgra = np.pad(bgra, ((2, 2), (2, 2), (0, 0)))
    source = cairo.ImageSurface.create_for_data(bytearray(bgra), cairo.FORMAT_ARGB32, width + 4, height + 4)
    context.set_source_surface(source, x - 2, y - 2)
    context.get_source().set_filter(cairo.FILTER_BILINEAR)
    context.paint()
    return np.frombuffer(screen.get_data(), np.uint8).reshape(240, 320, 4)[..., 2::-1]


def extent(picture):
    ys, xs = np.nonzero(picture.any(axis=2))
    return xs.min(), ys.min(), xs.max() + 1, ys.max() + 1


def test_layers_are_sampled_as_cairo_does_about_the_centre_of_what_is_drawn(client):
    rgb = noise(101, 70)
    draw_array(client, rgb, 30, 45, "a")
    for scale, degrees in [(1, 30), (1.7, 0), (2.5, -100), (0.95, 45), (1, 0.3), (40, 10), (3, 180)]:
        client.draw(f"layer a x=20 y=10 scale={scale} rotate={degrees}")
        expected = by_cairo(rgb, 50, 55, about(100.5, 90, scale, degrees))
        assert np.abs(client.screenshot().astype(int) - expected).max() <= 4, (scale, degrees)


def test_nested_transforms_are_multiplied_and_a_turning_child_leaves_the_pivot_alone(client):
    rgb = noise(60, 20)
    draw_array(client, rgb, 100, 100, "a/b")
    client.draw("point 40.5 50.5 stroke=#00000001 aa=off layer=a", "layer a scale=1.25 rotate=20")
    for degrees in (0, 45, 90):
        client.draw(f"layer a/b scale=2 rotate={degrees}")
        matrix = about(130, 110, 2, degrees).multiply(about((40 + 190) / 2, (50 + 130) / 2, 1.25, 20))
        assert np.abs(client.screenshot().astype(int) - by_cairo(rgb, 100, 100, matrix)).max() <= 4


def test_a_scrolling_ticker_leaves_the_pivot_alone(client):
    client.draw("timeline hold=on", "rect 100 100 10 10 fill=red", "layer main rotate=180",
                f'text 100 120 "x{" " * 60}x" size=12 w=100 h=20 overflow=scroll fill=blue')
    marks, tickers = set(), set()
    for _ in range(4):
        client.draw("timeline advance=2s")
        picture = client.screenshot()
        marks.add(extent(picture[..., :1]))
        tickers.add(picture[..., 2].tobytes())
    assert len(tickers) > 1 and len(marks) == 1 and marks.pop()[::2] == (190, 200)


@pytest.mark.parametrize("width", [100, 101])
def test_quarter_turns_and_transforms_that_cancel_are_exact(client, width):
    rgb = noise(width, 70)
    draw_array(client, rgb, 90, 80, "a/b")
    for outer, inner, quarters in [("", "rotate=90", 1), ("", "rotate=180", 2), ("", "rotate=-90", 3),
                                   ("", "rotate=720", 0), ("rotate=90", "rotate=90", 2),
                                   ("scale=0.1 rotate=-33", "scale=10 rotate=33", 0)]:
        client.draw("layer a scale=1 rotate=0", "layer a/b scale=1", f"layer a {outer}", f"layer a/b {inner}")
        picture = client.screenshot()
        left, top, right, bottom = extent(picture)
        assert np.array_equal(picture[top:bottom, left:right], np.rot90(rgb, -quarters))
        assert abs(left + right - 180 - width) <= 2 and abs(top + bottom - 230) <= 2


def test_reduction_averages_areas(client):
    rgb = noise(320, 240)
    draw_array(client, rgb, 0, 0, "a")
    for factor in (2, 4, 8):
        expected = np.asarray(Image.fromarray(rgb).reduce(factor))
        for degrees in (0, 180):
            client.draw(f"layer a scale={1 / factor} rotate={degrees}")
            picture = client.screenshot()
            left, top, right, bottom = extent(picture)
            assert psnr(picture[top:bottom, left:right], np.rot90(expected, degrees // 90)) > 48


def test_fine_stripes_turn_grey_when_shrunk_far(client):
    stripes = np.zeros((240, 320, 3), np.uint8)
    stripes[:, ::3] = 255
    draw_array(client, stripes, 0, 0, "a")
    for keys in ("scale=0.07", "scale=0.07 rotate=17", "scale=0.11 rotate=45"):
        client.draw(f"layer a {keys}")
        assert np.abs(client.screenshot()[116:124, 156:164].astype(int) - 85).max() <= 12, keys


def test_no_seam_opens_between_tiles_or_parts(client):
    client.draw("clear fill=red", "rect 20 20 141 200 layer=a", "rect 161 20 139 101 layer=a id=b",
                "rect 161 121 139 99 layer=a id=c")
    for keys in ("scale=0.83 rotate=0", "scale=1 rotate=27", "scale=0.61 rotate=-50", "scale=3.3 rotate=0"):
        client.draw(f"layer a {keys}")
        assert (client.screenshot()[80:160, 120:200] == 255).all(), keys


def test_extreme_transforms_are_drawn(client):
    paths = ["/".join("abcdefgh"[:depth]) for depth in range(1, 9)]
    client.draw(f"rect 100 60 120 120 fill=red layer={paths[-1]}")
    for keys, centre in [("scale=100 rotate=0", RED), ("scale=100 rotate=10", RED), ("scale=0", BLACK),
                         ("scale=0.000000001", BLACK), ("scale=1 rotate=1000000", RED)]:
        client.draw(*(f"layer {path} {keys}" for path in paths))
        assert pixel(client.screenshot(), 160, 120) == centre, keys
    client.draw(*(f"layer {path} rotate=0 scale={0.01 if i < 4 else 100}" for i, path in enumerate(paths)))
    assert extent(client.screenshot()) == (100, 60, 220, 180)

    client.draw("reset", "layer big x=-8032 y=-8072 w=16384 h=16384 scale=0.00390625", "clear fill=red")
    assert extent(client.screenshot()) == (128, 88, 192, 152)


def tapped(client, x, y):
    """The layer that a tap hits, or None. The key after it shows that no event is still to come."""
    client.send("events tap,key", f"inject tap x={x} y={y}", "inject key x")
    events = []
    while (event := client.read()).verb != "key":
        assert event.verb == "tap", event
        events.append(event.args[0] if event.args else None)
    client.ask()
    return events[0] if events else None


def test_an_administrators_modal_child_lies_above_other_users_also_after_a_restart(kiosk):
    daemon = kiosk.start()
    daemon.draw("clear fill=white", "rect 0 0 20 20 fill=red id=alarm modal=on",
                "rect 0 0 9 9 fill=lime id=ok")
    daemon.connect_as(61001).draw("layer top z=99 modal=on", "clear fill=blue")
    daemon.connect_as(61002).draw("layer low z=5 modal=on", "clear fill=yellow")
    before = daemon.screenshot()
    assert [pixel(before, n, n) for n in (5, 15, 25)] == [LIME, RED, BLUE]
    daemon = kiosk.restart(signal.SIGTERM)
    assert np.array_equal(daemon.screenshot(), before)
    daemon.draw("layer main/alarm modal=off")
    assert pixel(daemon.screenshot(), 5, 5) == BLUE


def test_taps_follow_transforms_and_pass_through_what_is_not_interactive(client):
    client.draw("rect 110 110 100 20 id=bar tap=on", "layer main/bar rotate=90 scale=2",
                "rect 0 0 320 120 fill=red layer=cover")
    assert [tapped(client, *point) for point in [(160, 215), (175, 30), (205, 125), (160, 225)]] == [
        "main/bar", "main/bar", None, None]
    for keys in ("opacity=0", "visible=off", "scale=0"):
        client.draw("layer main/bar opacity=1 visible=on", f"layer main/bar {keys}")
        assert tapped(client, 160, 125) is None


def test_a_layer_that_is_wholly_hidden_is_not_hit(client):
    client.draw("circle 100 100 30 id=button tap=on", "rect 60 60 40 80 id=left",
                "rect 100 60 29 80 id=right")
    assert tapped(client, 90, 100) == "main/button"
    client.draw("circle 100 100 33 id=right")
    assert tapped(client, 90, 100) is None
    client.draw("layer main/right opacity=0.9")
    assert tapped(client, 90, 100) == "main/button"


def test_a_modal_layer_blocks_only_while_it_shows_something(client):
    client.draw("timeline hold=on", "layer main tap=on", "clear fill=blue", "layer main/ask modal=on")
    assert tapped(client, 200, 200) == "main"
    client.draw("rect 0 0 20 20 layer=main/ask id=text", "rect 50 0 20 20 layer=keyboard id=a tap=on")
    assert [tapped(client, *point) for point in [(200, 200), (5, 5), (55, 5)]] == [None, None, "keyboard/a"]
    client.draw("clear layer=main/ask fade=1s", "remove keyboard fade=1s")
    assert [tapped(client, *point) for point in [(200, 200), (55, 5)]] == ["main", "main"]


@pytest.mark.parametrize("color", ["black", "white", "gray", "#666", "red", "lime", "blue"])
def test_the_pressed_look_and_the_ring_show_on_any_colour(client, color):
    client.draw(f"clear fill={color}", f"rect 100 100 80 40 fill={color} id=b tap=on",
                f"rect 190 100 10 40 fill={color} layer=main/b id=child")
    before = client.screenshot().astype(int)
    client.draw("inject press x=120 y=120")
    change = np.abs(client.screenshot() - before).max(axis=2)
    inside = np.zeros_like(change, bool)
    inside[100:140, 100:180] = inside[100:140, 190:200] = True
    assert change[inside].min() >= 25 and not change[~inside].any()

    client.draw("inject cancel", "inject key Tab")
    change = np.abs(client.screenshot() - before).max(axis=2)
    assert not change[100:140, 100:200].any()
    assert np.abs(np.subtract(extent(change[..., None]), (94, 94, 206, 146))).max() <= 1
    assert min(change[120, 94:100].max(), change[140:146, 150].max()) >= 100


@pytest.mark.parametrize("color", ["black", "white"])
def test_the_cursor_has_its_tip_at_the_pointer_and_lies_above_everything(client, color):
    client.draw("layer top z=99 modal=on", f"clear fill={color}")
    before = client.screenshot().astype(int)
    client.draw("inject click x=100 y=50", "inject motion x=200 y=100")
    change = np.abs(client.screenshot() - before)
    assert np.abs(np.subtract(extent(change > 100), (200, 100, 213, 120))).max() <= 2
