"""Animated GIF and WebP, against ImageMagick's -coalesce and the timeline."""

import base64
import io
import struct

import numpy as np
import pytest
from PIL import Image

from harness import run
from pictures import BLACK, BLUE, LIME, RED, pixel, psnr
from probes import memory
from test_images import MAGICK, difference, encode, noise, printed
from test_reels import DAY, advance, picture_of

BACKDROP = (48, 80, 128)
SINGLE_THREAD = ["-limit", "thread", "1"]


@pytest.fixture
def held(daemon):
    daemon.draw("timeline hold=on")
    return daemon


def play(daemon, data, *keys):
    daemon.ctl("image", "-", *keys, input=data, text=False)


def lights(kind, **options):
    first, *rest = [Image.new("RGB", (8, 6), color) for color in (RED, LIME, BLUE)]
    return encode(first, kind, save_all=True, append_images=rest, lossless=True, **options)


def colors_at(daemon, *milliseconds):
    colors, now = [], 0
    for moment in milliseconds:
        advance(daemon, (moment - now) / 1000)
        now = moment
        colors.append(pixel(daemon.screenshot(), 160, 120))
    return colors


def assert_plays_as_coalesced(daemon, path, most):
    """Compares at most so many frames, each at its first moment."""
    width, height = Image.open(io.BytesIO(path.read_bytes())).size
    frames = f"{path}[0-{most - 1}]"
    result = run(MAGICK, *SINGLE_THREAD, frames, "-background", "none", "-alpha", "set", "-coalesce",
                 "-format", "%T ", "-write", "INFO:fd:2", "-depth", "8", "RGBA:-", text=False)
    rgba, ticks = result.stdout, result.stderr.split()
    daemon.draw("clear fill=rgb({},{},{})".format(*BACKDROP))
    daemon.ctl("image", path, "fit=none")
    expected = np.frombuffer(rgba, np.uint8).reshape(-1, height, width, 4)[:, :daemon.height, :daemon.width]
    assert len(expected) == len(ticks) > 1
    for index, (frame, tick) in enumerate(zip(expected, map(int, ticks))):
        alpha = frame[..., 3:] / 255
        over = np.rint(frame[..., :3] * alpha + BACKDROP * (1 - alpha))
        assert difference(daemon.screenshot()[:height, :width], over).max() <= 2, (path.name, index)
        advance(daemon, tick / 100 if tick > 1 else 0.1)


def gif_frame(indices, x, y, disposal, ticks, interlaced):
    """Index 0 is clear. Each code is a byte, because the table is cleared before it needs longer ones."""
    height, width = indices.shape
    if interlaced:
        indices = np.concatenate([indices[0::8], indices[4::8], indices[2::4], indices[1::2]])
    rows = b"".join(bytes([width + 1, 128, *row]) for row in indices)
    return (struct.pack("<4BHBB", 0x21, 0xf9, 4, disposal << 2 | 1, ticks, 0, 0)
            + struct.pack("<B4HBB", 0x2c, x, y, width, height, 0x40 * interlaced, 7) + rows + b"\1\x81\0")


def test_gif_disposal(held, tmp_path):
    rng = np.random.default_rng(6)
    data = b"GIF89a" + struct.pack("<HH3B", 40, 30, 0x86, 0, 0) + rng.bytes(3 * 128)
    disposals = [1, 3, 2, 0, 3, 3, 2, 2, 1, 1]
    for i, disposal in enumerate(disposals):
        shape = (13, 14) if i else (30, 40)
        indices = rng.integers(1, 128, shape) * (rng.random(shape) < 0.6)
        data += gif_frame(indices, 3 * i, 2 * i, disposal, ticks=i, interlaced=i % 2)
    (tmp_path / "disposal.gif").write_bytes(data + b";")
    assert_plays_as_coalesced(held, tmp_path / "disposal.gif", len(disposals))


def test_webp_with_alpha(held):
    frames = [noise(20, 12, 4) for _ in range(3)]
    frames[1][2:6, 3:9], frames[2][8:] = (255, 0, 0, 128), 0
    first, *rest = map(Image.fromarray, frames)
    data = encode(first, "WEBP", save_all=True, append_images=rest, lossless=True, duration=35)
    play(held, data, "fit=none")
    for frame in frames * 2:
        over_black = np.rint(frame[..., :3] * (frame[..., 3:] / 255))
        assert difference(held.screenshot()[:12, :20], over_black).max() <= 1
        advance(held, 0.035)


@pytest.mark.plain
@pytest.mark.parametrize("name", ["images/gif/animated-red-blue.gif", "images/gif/gifplayer-muybridge.gif",
                                  "images/webp/anim.webp", "models/screenshots/BoxAnimated.gif"])
def test_corpus(held, corpus, name):
    assert_plays_as_coalesced(held, corpus / name, 6)


@pytest.mark.parametrize("kind", ["GIF", "WEBP"])
def test_delays(held, kind):
    play(held, lights(kind, duration=[10, 20, 80], loop=0))
    later = 60 * DAY * 1000
    colors = colors_at(held, 99, 100, 119, 120, 200, later + 119, later + 120)
    assert colors == [RED, LIME, LIME, BLUE, RED, LIME, BLUE]


@pytest.mark.parametrize("kind, options, keys, plays", [
    ("GIF", {}, [], 1), ("GIF", {"loop": 2}, [], 3), ("WEBP", {"loop": 2}, [], 2),
    ("GIF", {"loop": 0}, ["loops=1"], 1)])
def test_loops(held, kind, options, keys, plays):
    play(held, lights(kind, duration=100, **options), *keys)
    assert colors_at(held, 300 * plays - 300, 300 * plays, DAY * 1000) == [RED, BLUE, BLUE]


def test_first_frame_only(held):
    play(held, lights("GIF", duration=100), "animate=off")
    assert colors_at(held, 0, 100) == [RED, RED]


def test_endless_one_keeps_its_phase_and_opaque_one_replaces_others(held):
    data = lights("GIF", duration=100, loop=0)
    play(held, data, "id=a")
    advance(held, 0.1)
    play(held, data, "id=a")
    assert colors_at(held, 0) == [LIME]
    held.draw("clear")
    held.draw(*[f"bitmap 1 1 format=gray pixels=AP8= delays=20,20 x={20 * i} w=9" for i in range(16)])
    play(held, data)
    assert colors_at(held, 0) == [RED]


@pytest.mark.parametrize("keys", [[], ["w=20", "x=7"], ["fit=cover", "h=10%", "w=50%", "opacity=0.5"],
                                  ["filter=nearest", "transform=rotate(20)", "stroke=red", "width=4",
                                   "clip=M0 0H300V200z"]])
def test_placed_like_a_still_picture(held, keys):
    frames = [noise(60, 40), noise(60, 40)]
    frames[1][10:30, 20:50] = 255
    first, second = map(Image.fromarray, frames)
    data = encode(first, "WEBP", save_all=True, append_images=[second], lossless=True, duration=50)
    script, still = [
        printed("--size", "320x240", "image", "-", *keys, input=file, text=False).decode().splitlines()
        for file in (data, encode(second, "PNG"))]
    held.draw(*script)
    advance(held, 0.05)
    assert psnr(held.screenshot(), picture_of(held, *still)) > 50


def test_patches_on_the_socket(held):
    pixels = base64.b64encode(bytes([*RED, *RED, *LIME, *BLUE])).decode()
    line = f"bitmap 2 1 format=rgb pixels={pixels} fit=none x=159 y=120"
    held.draw(f"{line} delays=10,10,10,10 patches=1,0,1,1,0,0,0,0,1,0,1,1")
    assert colors_at(held, 0, 25, 30, 50) == [RED, LIME, BLUE, LIME]
    for keys, cause in [("delays=10,10,10", "expected 18 bytes"), ("delays=10,10 patches=1,0,2,1", "beyond"),
                        ("delays=10,10 patches=1,0", "4 numbers"), ("delays=10,10%", "without %"),
                        ("delays=10,10 patches=0,0,1.5,1", "whole"), ("delays=10,0", "milliseconds"),
                        ("loops=1", "delays=")]:
        assert cause in held.refused(f"{line} {keys}")
    assert pixel(held.screenshot(), 161, 120) == BLACK


@pytest.mark.plain
def test_memory_follows_the_file(start_daemon):
    daemon = start_daemon(1920, 1080)
    daemon.draw("timeline hold=on")
    first, *rest = [Image.new("P", (320, 240), level) for level in range(200)]
    for frame in first, *rest:
        frame.putpalette(np.arange(256, dtype=np.uint8).repeat(3).tobytes())
    play(daemon, encode(first, "GIF", save_all=True, append_images=rest, duration=40, optimize=False))
    advance(daemon, 0.04 * 177)
    assert pixel(daemon.screenshot(), 960, 540) == (177, 177, 177)
    assert memory(daemon)["used"] < 200 * 320 * 240 * 4 + (32 << 20)


def test_past_the_limits_the_old_picture_stays(held):
    def gif(side, frames):
        frame = b"," + struct.pack("<4H", 0, 0, 1, 1) + b"\0\2\2\x44\1\0"
        return b"GIF89a" + struct.pack("<HH", side, side) + b"\x80\0\0\xff\0\0\0\0\0" + frame * frames + b";"

    held.draw("clear fill=lime")
    for data, cause in (gif(1, 10001), b"limit of 10000"), (gif(5000, 81), b"2000 together"):
        result = held.ctl("image", "-", input=data, text=False, status=1)
        assert cause in result.stderr and b"animate=off" in result.stderr
    assert colors_at(held, 0) == [LIME]
    play(held, gif(1, 10001), "animate=off")
    assert colors_at(held, 0) == [RED]
