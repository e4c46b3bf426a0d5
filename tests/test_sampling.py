"""How the daemon places and filters pictures, held to Pillow and cairo."""

import base64
import math

import cairo
import numpy as np
import pytest
from PIL import Image

from pictures import drawn_box, psnr


def noise(width, height, seed=1):
    return np.random.default_rng(seed).integers(1, 256, (height, width, 3), np.uint8)


def upload(picture, name="a"):
    height, width, _ = picture.shape
    pixels = base64.b64encode(picture.tobytes()).decode()
    return f"asset {name} w={width} h={height} format=rgb pixels={pixels}"


@pytest.mark.parametrize("keys, box", [
    ("", (0, 40, 320, 160)),
    ("fit=cover", (0, 0, 320, 240)),
    ("x=10 y=20 w=100 h=100", (10, 45, 100, 50)),
    ("x=10 y=20 w=100 h=100 fit=cover", (10, 20, 100, 100)),
    ("x=10 y=20 w=30 h=100 fit=stretch", (10, 20, 30, 100)),
    ("x=25% y=50% w=25%", (80, 120, 80, 40)),
    ("h=10", (0, 0, 20, 10)),
    ("x=300 y=7.4 fit=none", (300, 7, 20, 20)),
    ("x=5 w=9 fit=none", (5, 0, 9, 20)),
    ("x=-1e9 y=-1e9 w=2e9 h=2e9 fit=stretch", (0, 0, 320, 240)),
])
def test_placement(daemon, keys, box):
    daemon.draw(upload(noise(40, 20)), f"draw a {keys}")
    assert drawn_box(daemon.screenshot()) == box


def test_unscaled_and_nearest_pictures_keep_their_pixels(daemon):
    picture = noise(70, 50)
    daemon.draw(upload(picture), "draw a x=33% y=31 fit=none")
    assert np.array_equal(daemon.screenshot()[31:81, 106:176], picture)
    daemon.draw("draw a w=210 filter=nearest")
    assert np.array_equal(daemon.screenshot()[:150, :210], picture.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize("source, shown, method, least", [
    ((30, 20), (317, 199), Image.BILINEAR, 48),
    ((400, 300), (300, 225), Image.BICUBIC, 48),
    ((500, 400), (97, 240), Image.BICUBIC, 48),
    ((500, 400), (21, 13), Image.BICUBIC, 45),
    ((500, 400), (1, 1), Image.BICUBIC, 45),
])
def test_scaling_matches_pillow(daemon, source, shown, method, least):
    picture = noise(*source) // 2 + 64
    daemon.draw(upload(picture), "draw a w={} h={} fit=stretch".format(*shown))
    expected = np.asarray(Image.fromarray(picture).resize(shown, method))
    assert psnr(daemon.screenshot()[:shown[1], :shown[0]], expected) > least


@pytest.mark.parametrize("transform", ["scale(0.23)", "translate(160,0) rotate(37) scale(0.3)"])
def test_fine_stripes_become_grey_and_not_moire(daemon, transform):
    stripes = np.zeros((400, 400, 3), np.uint8)
    stripes[:, ::2] = 255
    daemon.draw(upload(stripes), f"rect -2000 -2000 4000 4000 fill=pattern(a) transform='{transform}'")
    assert abs(daemon.screenshot().astype(int) - 128).mean() < 4


@pytest.mark.parametrize("repeat", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_transformed_pictures_match_cairo_on_every_instruction_set(start_daemon, seed, repeat):
    random = np.random.default_rng(seed)
    picture = noise(*random.integers(1, 60, 2), seed)
    height, width, _ = picture.shape
    angle = random.uniform(0, 360) if seed % 3 else 0
    (x, y), (sx, sy) = random.uniform(50, 150, 2), random.uniform(1, 4, 2) * [-1 if seed % 2 else 1, 1]

    surface = cairo.ImageSurface(cairo.FORMAT_RGB24, 320, 240)
    context = cairo.Context(surface)
    context.translate(x, y)
    context.rotate(math.radians(angle))
    context.scale(sx, sy)
    pixels = np.dstack([picture[..., ::-1], picture[..., :1]]).copy()
    context.set_source_surface(cairo.ImageSurface.create_for_data(pixels, cairo.FORMAT_RGB24, width, height))
    context.get_source().set_filter(cairo.FILTER_BILINEAR)
    context.get_source().set_extend(cairo.EXTEND_REPEAT if repeat else cairo.EXTEND_PAD)
    context.rectangle(*((-999, -999, 1998, 1998) if repeat else (0, 0, width, height)))
    context.fill()
    expected = np.frombuffer(surface.get_data(), np.uint8).reshape(240, 320, 4)[..., 2::-1]

    line = "rect -999 -999 1998 1998 fill=pattern(a)" if repeat else "draw a fit=none"
    pictures = []
    for simd in "auto", "none":
        daemon = start_daemon(320, 240, "--simd", simd)
        daemon.draw(upload(picture),
                    f"{line} transform='translate({x},{y}) rotate({angle}) scale({sx},{sy})'")
        pictures.append(daemon.screenshot())
    assert np.array_equal(*pictures)
    assert psnr(pictures[0], expected) > 42
