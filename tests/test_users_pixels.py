"""What a user draws depends neither on memory that another has freed nor on the layers beneath."""

import base64
import os

import numpy as np

# No edge lies on that of a tile.
WIDTH, HEIGHT = 150, 101


def encoded(count, seed):
    return base64.b64encode(np.random.default_rng(seed).bytes(count)).decode()


PICTURE = f"37 23 format=rgb pixels={encoded(37 * 23 * 3, 1)}"
GLASS = f"5 3 format=rgba pixels={encoded(5 * 3 * 4, 2)}"
CONTENTS = [
    [f"bitmap {PICTURE} fit=stretch"],
    [f"bitmap {PICTURE} fit=none x=40 y=30"],
    [f"bitmap {PICTURE} w=7 h=5", f"bitmap {GLASS} fit=cover filter=nearest"],
    [f"asset a w=5 h=3 format=rgba pixels={encoded(60, 3)}", "clear fill=pattern(a)",
     "draw a transform=rotate(9)"],
    ["clear fill=linear(0,0,100%,100%,gold,teal)"],
    ["clear fill=radial(50%,50%,50,gold,#0000)", "rect 9 9 99 99 fill=conic(9,9,0,red,blue) blend=source"],
    ["circle 90% 90% 30 fill=gold", "flood 1 1 fill=teal tolerance=50%"],
    ["text 0 50% Wwwwwwwww size=30 clip='M0 0L99 20L70 99z'"],
    ["text 0 60% 'a long line that has to scroll' w=100% size=20 overflow=scroll"],
    [f"planes 6 4 pixels={encoded(36, 4)} fit=stretch layer=l"],
    [f"planes 7 3 pixels={encoded(37, 5)} x=3 y=9 w=66 layer=l"],
    ["scene l background=navy", "node n mesh=box rotation=20,30,0"],
    ["scene l samples=1 shadows=map", "material m color=#f808", "node n mesh=sphere material=m",
     "camera eye=0,0,0.9"],
    [f"asset t w=5 h=3 format=rgba pixels={encoded(60, 6)}", "scene l", "material m texture=t",
     "node n mesh=box material=m", "camera eye=0.3,0.3,1"],
]
# Each of these could bring into view what lies beyond a sheet's edge.
VIEWS = [
    ["layer l w=120 h=90"],
    ["layer l w=71 h=67 scale=1.7 rotate=17"],
    ["layer l scale=0.23 rotate=0"],
    ["layer l scale=1 w=100 h=80", "point 0 0"],
    ["clear layer=l/child fill=#0008 fade=9s", "point 1 1 fade=9s", "point 2 2 fade=9s", "point 3 3 fade=9s",
     "layer l w=140 h=99", "point 139 98", "flood 130 95 fill=#fff8"],
]


def soil(user, seed):
    """Fills tiles, images, frames and the buffers of a scene with noise, and frees them."""
    noise = encoded(64 * 64 * 3, seed)
    user.draw("layer noise w=256 h=256", f"asset n w=64 h=64 format=rgb pixels={noise}",
              "clear fill=pattern(n)", f"planes 64 128 pixels={noise} id=frame",
              f"scene view w=128 h=128 background=#{seed:02x}9",
              "material m texture=n shading=unlit", "node n mesh=box material=m")
    # Freed tiles are kept for reuse only while a fair number are in use.
    user.draw("layer kept w=256 h=256 visible=off", "clear fill=pattern(n)")
    user.draw("remove view", "remove noise")


def pictures(start_daemon, seed):
    # Both allocators then fill each new block with this byte.
    filling = f"malloc_fill_byte={seed}:max_malloc_fill_size=1000000"
    daemon = start_daemon(WIDTH, HEIGHT, env={
        "MALLOC_PERTURB_": seed, "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:{filling}"})
    one, other, admin = daemon.connect_as(61001), daemon.connect_as(61002), daemon.connect()
    admin.draw("timeline hold=on")
    for content in CONTENTS:
        other.draw("reset")
        soil(one, seed)
        other.draw("layer l w=71 h=67", *content)
        yield admin.screenshot()
        for view in VIEWS:
            for line in view:
                other.draw(line)
            yield admin.screenshot()


def test_freed_pixels_never_show(start_daemon):
    pairs = list(zip(pictures(start_daemon, 0x35), pictures(start_daemon, 0xe2)))
    assert len(pairs) == len(CONTENTS) * (1 + len(VIEWS))
    for n, (first, second) in enumerate(pairs):
        assert first.any() and np.array_equal(first, second), divmod(n, 1 + len(VIEWS))


def test_a_layer_that_grows_shows_nothing_beyond_its_old_edge(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    soil(one, 0x35)
    for content in (lines for lines in CONTENTS if "scene l" not in "".join(lines)):
        other.draw("reset", "layer l w=71 h=67", *content)
        other.draw("layer l w=128 h=128", "point 0 0")
        picture = daemon.screenshot()
        assert picture[:67, :71].any() and not picture[67:].any() and not picture[:, 71:].any(), content


def test_an_upload_that_is_too_short_is_not_filled_up(daemon):
    user = daemon.connect_as(61002)
    for line in "bitmap 9 9 format=rgb", "asset a w=9 h=9 format=rgb", "planes 8 8":
        assert "bytes" in user.refused(f"{line} pixels={encoded(30, 0)}")
    assert not user.ask("list") and not daemon.screenshot().any()


def test_flood_and_blending_see_only_their_own_layer(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)

    def drawn():
        other.draw("reset", "flood 9 9 fill=#0f08",
                   *(f"rect {n * 40} 0 40 100% fill=#c848 blend={blend}"
                     for n, blend in enumerate(["multiply", "screen", "add", "source", "erase"])))
        one.draw("reset")
        return daemon.screenshot()

    alone = drawn()
    one.draw("clear fill=white", "circle 50% 50% 80 fill=blue")
    assert alone.any() and np.array_equal(drawn(), alone)
