"""Scenes for a 320x240 screen, and the manual's formulas for where things in them show."""

import math

import numpy as np

from pictures import pixel

WIDTH, HEIGHT = 320, 240
SQUARE = 'mesh square positions="-1,-1,0 1,-1,0 1,1,0 -1,1,0" indices=0,1,2,0,2,3'
COLORS = [f"material {name} shading=unlit color={name} twosided=on"
          for name in ("red", "lime", "blue", "white")]
# One unit is 40 pixels, and the origin is in the middle of the screen.
FLAT_VIEW = "camera eye=0,0,10 target=0,0,0 ortho=6"


def numbers(values):
    return ",".join(repr(float(value)) for value in np.ravel(values))


def unit(vectors):
    vectors = np.asarray(vectors, float)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def cube(size=(1, 1, 1), centre=(0, 0, 0)):
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * size + centre
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    indices = ",".join(f"{a},{b},{c},{a},{c},{d}" for a, b, c, d in quads)
    return f"mesh cube positions={numbers(corners)} indices={indices}"


def project(points, eye, target, up=(0, 1, 0), fov=40, ortho=0):
    back = unit(np.subtract(eye, target))
    right = unit(np.cross(up, back))
    seen = (np.asarray(points, float) - eye) @ np.array([right, np.cross(back, right), back]).T
    half_height = ortho / 2 if ortho else -seen[:, 2:] * math.tan(math.radians(fov / 2))
    return seen[:, :2] / half_height * (HEIGHT / 2, -HEIGHT / 2) + (WIDTH / 2, HEIGHT / 2)


def transform(points, position=(0, 0, 0), rotation=(0, 0, 0), scale=(1, 1, 1)):
    points = np.asarray(points, float) * scale
    for axis, degrees in enumerate(rotation):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        turned = (points[:, a] + 1j * points[:, b]) * np.exp(1j * math.radians(degrees))
        points[:, a], points[:, b] = turned.real, turned.imag
    return points + position


def at(daemon, *points):
    """The colours at these X,Y places of FLAT_VIEW."""
    picture = daemon.screenshot()
    return [pixel(picture, int(WIDTH / 2 + 40 * x), int(HEIGHT / 2 - 40 * y)) for x, y in points]
