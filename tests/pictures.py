"""Compares, reads and writes pictures held as uint8 arrays indexed [y, x, channel]."""

import math

import numpy as np
from PIL import Image


def psnr(a, b):
    """Peak signal-to-noise ratio in dB; infinite for equal pictures."""
    assert a.shape == b.shape
    error = np.mean((a.astype(np.float64) - b.astype(np.float64)) ** 2)
    return 10 * math.log10(255**2 / error) if error else math.inf


def pixel(picture, x, y):
    return tuple(int(channel) for channel in picture[y, x])


def read_png(file):
    with Image.open(file, formats=["PNG"]) as image:
        return np.asarray(image.convert("RGB"))


def write_png(file, picture):
    Image.fromarray(picture).save(file, "PNG")
