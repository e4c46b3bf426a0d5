"""Pixels that clients upload: assets, bitmaps, and the drawings that use them."""

import base64
import os
import socket
import struct

import numpy as np
import pytest

from pictures import BLACK, BLUE, LIME, RED, pixel
from wire import HELLO, message

CHANNELS = {"rgba": "rgba", "rgb": "rgb", "gray": "y", "graya": "ya", "bgra": "bgra", "bgrx": "bgrx"}


def encoded(data):
    return base64.b64encode(bytes(data)).decode()


def dot(name, color):
    return f"asset {name} w=1 h=1 format=rgb pixels={encoded(color)}"


def assets(daemon):
    return {reply.args[0]: (int(reply["w"]), int(reply["h"])) for reply in daemon.ask("list")
            if reply.verb == "asset"}


def noise(form):
    """Pixels that fill the screen, and what they look like over black."""
    data = np.random.default_rng(1).integers(0, 256, (240, 320, len(CHANNELS[form])), np.uint8)
    channel = dict(zip(CHANNELS[form], np.moveaxis(data, 2, 0).astype(float)))
    over_black = [channel.get(name, channel.get("y")) * channel.get("a", 255) / 255 for name in "rgb"]
    return data.tobytes(), np.rint(np.dstack(over_black)).astype(np.uint8)


def send_in_memfd(daemon, form, contents, count, offset):
    """Sends a screenful as a binary `bitmap`, and returns the replies."""
    bitmap = message("bitmap", 1, columns=struct.pack("<q", 320), rows=struct.pack("<q", 240),
                     format=struct.pack("<I", list(CHANNELS).index(form) + 1),
                     pixels=struct.pack("<IQ", count, offset))
    connection = daemon.connect()
    with os.fdopen(os.memfd_create("pixels"), "wb", buffering=0) as memfd:
        memfd.write(contents)
        socket.send_fds(connection.socket, [HELLO + bitmap], [memfd.fileno()])
    return connection.finish()


@pytest.mark.parametrize("form", CHANNELS)
def test_each_format_is_premultiplied_exactly(daemon, form):
    data, expected = noise(form)
    daemon.draw(f"asset a w=320 h=240 format={form} pixels={encoded(data)}", "draw a")
    assert np.array_equal(daemon.screenshot(), expected)

    daemon.draw("reset")
    assert not send_in_memfd(daemon, form, b"pad" + data, len(data), 3)
    assert np.array_equal(daemon.screenshot(), expected)


def test_a_memfd_that_is_too_short_is_refused(daemon):
    [error] = send_in_memfd(daemon, "gray", bytes(76799), 76800, 0)
    assert "lie outside the memfd" in error["message"]


@pytest.mark.parametrize("start, end", [("asset a", ["asset a w=320 h=240 format=rgb", "draw a"]),
                                        ("bitmap 320 240", ["bitmap 320 240 format=rgb"])])
def test_chunks_may_end_inside_a_pixel(daemon, start, end):
    data, expected = noise("rgb")
    chunks = [f"{start} pixels={encoded(data[at:at + 7001])} more=on" for at in range(0, len(data), 7001)]
    daemon.draw(*chunks, *end)
    assert np.array_equal(daemon.screenshot(), expected)


def test_a_bitmap_that_is_cut_off_draws_nothing(daemon):
    replies = daemon.ask("bitmap 2 1 format=rgb pixels=/wAA more=on", dot("other", BLUE),
                         "bitmap 2 1 format=rgb pixels=/wAA")
    assert replies[0]["message"].startswith("bitmap is cut off")
    assert [reply["line"] for reply in replies] == ["1", "3"]
    assert not daemon.screenshot().any()
    assert assets(daemon) == {"other": (1, 1)}


@pytest.mark.parametrize("line, reason", [
    ("asset a w=2 h=2 pixels=AAAA", "expected 16 bytes for 2x2 pixels of format=rgba; got 3"),
    ("asset a w=16384 h=16384 pixels=AAAA", "expected 1073741824 bytes"),
    ("asset a w=16385 h=1 pixels=AAAA", "from 1 to 16384"),
    ("asset a w=1 format=rgb pixels=AAAA", "needs w= and h="),
    ("asset a w=1 h=1", "missing pixels="),
    ("asset a w=1 h=1 format=rgb pixels=AA*A", "expected base64"),
    ("asset a file=logo.png", "file= is for rasterctl"),
    ("image logo.png", "the daemon opens none"),
    ("remove a kind=asset scene=main", "scene= needs kind=node"),
])
def test_a_refused_upload_leaves_the_old_asset(daemon, line, reason):
    daemon.draw(dot("a", RED))
    assert reason in daemon.refused(line)
    daemon.draw("draw a")
    assert pixel(daemon.screenshot(), 160, 120) == RED


@pytest.mark.parametrize("lines", [
    ["draw lgoo id=old"], ["rect 0 0 9 9 fill=pattern(lgoo)"], ["line 0 0 9 9 stroke=pattern(lgoo)"],
    ["clear fill=pattern(lgoo)"], ["push fill=pattern(lgoo)", "push width=2", "circle 5 5 5"],
    ["remove lgoo kind=asset"],
])
def test_an_unknown_name_changes_nothing_and_suggests_the_nearest(daemon, lines):
    daemon.draw(dot("logo", RED), "clear fill=blue id=old")
    assert 'there is no asset "lgoo"; did you mean "logo"?' in daemon.refused(*lines)
    assert (daemon.screenshot() == BLUE).all()


def test_a_shape_gets_the_patterns_in_force(daemon):
    daemon.draw(dot("r", RED), dot("g", LIME), dot("b", BLUE),
                "push fill=pattern(r) stroke=pattern(b) width=4", "rect 10 10 20 20",
                "push fill=pattern(g)", "rect 40 10 20 20", "rect 70 10 20 20 fill=pattern(r) stroke=none",
                "pop", "rect 100 10 20 20", "pop",
                "push fill=pattern(unknown)", "rect 130 10 20 20 fill=lime", "clear layer=other")
    screen = daemon.screenshot()
    assert [pixel(screen, x, 20) for x in range(20, 150, 30)] == [RED, LIME, RED, RED, LIME]
    assert [pixel(screen, x, 8) for x in range(20, 150, 30)] == [BLUE, BLUE, BLACK, BLUE, BLACK]


@pytest.mark.parametrize("before, after", [([], []), (["begin"], ["commit"])])
def test_a_drawing_gets_the_asset_of_its_moment(daemon, before, after):
    daemon.draw(dot("a", RED))
    daemon.draw(*before, "draw a x=0 y=0 w=10 h=10", dot("a", LIME), "draw a x=10 y=0 w=10 h=10",
                "remove a kind=asset", dot("a", BLUE), "draw a x=20 y=0 w=10 h=10", "remove a kind=asset",
                *after)
    screen = daemon.screenshot()
    assert [pixel(screen, x, 5) for x in (5, 15, 25)] == [RED, LIME, BLUE]
    assert not assets(daemon)


@pytest.mark.parametrize("ending", [["abort"], ["draw nothing", "commit"], []])
def test_a_transaction_that_fails_changes_no_asset(daemon, ending):
    daemon.draw(dot("kept", RED), dot("replaced", RED))
    connection = daemon.connect()
    connection.send("begin", "remove kept kind=asset", dot("replaced", BLUE), dot("new", BLUE), *ending)
    connection.finish()
    assert list(assets(daemon)) == ["kept", "replaced"]
    daemon.draw("draw replaced")
    assert pixel(daemon.screenshot(), 160, 120) == RED


@pytest.mark.parametrize("change", [dot("a", BLUE), "remove a kind=asset"])
def test_a_change_waits_for_earlier_drawings_of_other_connections(daemon, change):
    daemon.draw(dot("a", RED))
    with daemon.connect() as slow:
        slow.send("begin", *["circle 50% 50% 150 fill=#00000001"] * 3000, "commit", "draw a")
    daemon.draw(change)
    assert pixel(daemon.screenshot(), 160, 120) == RED


def test_listing_removing_and_resetting(daemon):
    daemon.draw(dot("b", RED), "asset 'a b' w=3 h=1 format=gray pixels=AAAA", dot("B", RED), "layer b")
    assert list(assets(daemon).items()) == [("B", (1, 1)), ("a b", (3, 1)), ("b", (1, 1))]
    daemon.draw("remove b", "remove B kind=asset", "remove B kind=asset missing=ignore", "clear")
    assert list(assets(daemon)) == ["a b", "b"]
    daemon.draw("reset")
    assert not daemon.ask("list")


def test_assets_are_charged_to_their_user_until_removed(daemon):
    def used():
        return int(daemon.ask("stats")[-1]["user_used"])

    before = used()
    for _ in range(3):
        daemon.draw(f"asset a w=800 h=800 format=gray pixels={encoded(bytes(640_000))}")
    assert 2_560_000 <= used() - before < 2_900_000
    daemon.draw("reset")
    assert used() - before < 300_000


def test_the_limit_on_assets(daemon):
    daemon.draw(*(dot(f"a{i}", RED) for i in range(4096)))
    assert "at most 4096 assets" in daemon.refused(dot("more", RED))
    daemon.draw(dot("a7", BLUE), "begin", "remove a8 kind=asset", dot("more", RED), "commit")
    assert len(assets(daemon)) == 4096
