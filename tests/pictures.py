"""Compares, reads and writes pictures held as uint8 arrays indexed [y, x, channel]."""

import math

import numpy as np
from PIL import Image

BLACK, WHITE, RED, LIME, BLUE = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 255, 0), (0, 0, 255)


def psnr(a, b):
    """Peak signal-to-noise ratio in dB; infinite for equal pictures."""
    assert a.shape == b.shape
    error = np.mean((a.astype(np.float64) - b.astype(np.float64)) ** 2)
    return 10 * math.log10(255**2 / error) if error else math.inf


def pixel(picture, x, y):
    return tuple(int(channel) for channel in picture[y, x])


def bounds(mask):
    """Left, top, right and bottom of what is not zero."""
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def lit_box(picture):
    """Left, top, right and bottom of what is not black."""
    return bounds(picture.any(axis=2))


def drawn_box(picture):
    """The same as x, y, width and height."""
    left, top, right, bottom = lit_box(picture)
    return left, top, right - left, bottom - top


def read_png(file):
    with Image.open(file, formats=["PNG"]) as image:
        return np.asarray(image.convert("RGB"))


def write_png(file, picture):
    Image.fromarray(picture).save(file, "PNG")
