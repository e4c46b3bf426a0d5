"""Random shapes as commands and for cairo, and the comparison of the two pictures."""

import math

import cairo
import numpy as np

from pictures import psnr

WIDTH, HEIGHT = 320, 240

# cairo samples 15 rows in a pixel, which is worth 17 levels along a nearly level edge.
EDGE_TOLERANCE = 20
# Where edges cross within a pixel, adding areas differs from sampling, so a few pixels may be further off.
CROSSING_SHARE = 0.003
MIN_PSNR = 42


def show(daemon, *lines):
    daemon.draw("clear", *lines)
    return daemon.screenshot()


def coverage(daemon, *lines):
    """What white shapes leave on black, from 0 to 255."""
    return show(daemon, *lines)[:, :, 0].astype(int)


def oracle(*steps):
    """What STEPS draw with cairo, on black and with SVG's defaults."""
    surface = cairo.ImageSurface(cairo.FORMAT_RGB24, WIDTH, HEIGHT)
    context = cairo.Context(surface)
    context.set_tolerance(0.005)
    context.set_miter_limit(4)
    context.set_source_rgb(1, 1, 1)
    for step in steps:
        step(context)
    surface.flush()
    return np.array(surface.get_data()).reshape(HEIGHT, WIDTH, 4)[:, :, 2::-1]


def assert_like(picture, expected, line, crossings=False):
    error = np.abs(picture.astype(int) - expected).max(axis=2)
    assert np.mean(error > EDGE_TOLERANCE) <= (CROSSING_SHARE if crossings else 0), (error.max(), line)
    assert psnr(picture, expected) >= MIN_PSNR, (psnr(picture, expected), line)


def words(*numbers):
    return " ".join(map(str, numbers))


def listed(points):
    return '"' + " ".join(f"{x},{y}" for x, y in points) + '"'


def place(rng):
    return rng.uniform(-20, WIDTH + 20), rng.uniform(-20, HEIGHT + 20)


# Each of these gives a random command, and a function that traces the same shape for cairo.

def random_rect(rng):
    box = (*place(rng), rng.uniform(0.2, 200), rng.uniform(0.2, 200))
    return f"rect {words(*box)}", lambda context: context.rectangle(*box)


def random_rounded_rect(rng):
    x, y, w, h = *place(rng), rng.uniform(30, 200), rng.uniform(30, 200)
    asked = rng.uniform(0.5, 9) ** 2
    r = min(asked, w / 2, h / 2)

    def trace(context):
        centres = [(x + w - r, y + r), (x + w - r, y + h - r), (x + r, y + h - r), (x + r, y + r)]
        context.move_to(x + r, y)
        for quarter, centre in enumerate(centres, -1):
            context.arc(*centre, r, quarter * math.pi / 2, (quarter + 1) * math.pi / 2)
        context.close_path()
    return f"rect {words(x, y, w, h)} radius={asked}", trace


def random_circle(rng):
    circle = (*place(rng), rng.uniform(2.5, 12) ** 2)

    def trace(context):
        context.arc(*circle, 0, 2 * math.pi)
        context.close_path()
    return f"circle {words(*circle)}", trace


def random_ellipse(rng):
    centre, radii = place(rng), (rng.uniform(15, 120), rng.uniform(15, 120))

    def trace(context):
        context.save()
        context.translate(*centre)
        context.scale(*radii)
        context.arc(0, 0, 1, 0, 2 * math.pi)
        context.close_path()
        context.restore()
    return f"ellipse {words(*centre, *radii)}", trace


def random_circular_arc(rng):
    circle, angles = (*place(rng), rng.uniform(20, 120)), (rng.uniform(-170, 170), rng.uniform(-170, 170))
    return f"arc {words(*circle, *angles)}", lambda context: context.arc(*circle, *map(math.radians, angles))


def random_polyline(rng):
    points = [place(rng) for _ in range(rng.randint(2, 6))]
    return f"polyline {listed(points)}", lambda context: [context.line_to(*point) for point in points]


def random_line(rng):
    start, end = place(rng), place(rng)
    return f"line {words(*start, *end)}", lambda context: (context.move_to(*start), context.line_to(*end))


def random_polygon(rng):
    corners = [place(rng) for _ in range(rng.randint(3, 9))]

    def trace(context):
        for corner in corners:
            context.line_to(*corner)
        context.close_path()
    return f"polygon {listed(corners)}", trace


def random_arc(rng, start):
    """Chooses the ellipse and the angles, so that cairo needs no conversion from SVG's end points."""
    rx, ry, tilt = rng.uniform(30, 90), rng.uniform(30, 90), rng.uniform(0, 360)
    first, sweep = rng.uniform(0, 2 * math.pi), rng.uniform(0.3, 6) * rng.choice([-1, 1])
    ellipse = cairo.Matrix.init_rotate(math.radians(tilt))
    ellipse.scale(rx, ry)
    ellipse.x0, ellipse.y0 = np.subtract(start, ellipse.transform_point(math.cos(first), math.sin(first)))
    end = ellipse.transform_point(math.cos(first + sweep), math.sin(first + sweep))

    def trace(context):
        context.save()
        context.transform(ellipse)
        (context.arc if sweep > 0 else context.arc_negative)(0, 0, 1, first, first + sweep)
        context.restore()
    return "A" + words(rx, ry, tilt, int(abs(sweep) > math.pi), int(sweep > 0), *end), trace, end


def random_segment(rng, start):
    a, b, end = place(rng), place(rng), place(rng)
    kind = rng.choice("LQCA")
    if kind == "L":
        return "L" + words(*end), lambda context: context.line_to(*end), end
    if kind == "C":
        return "C" + words(*a, *b, *end), lambda context: context.curve_to(*a, *b, *end), end
    if kind == "Q":
        controls = [(p + 2 * c) / 3 for point in (start, end) for p, c in zip(point, a)]
        return "Q" + words(*a, *end), lambda context: context.curve_to(*controls, *end), end
    return random_arc(rng, start)


def random_path(rng):
    data, steps = [], []
    for _ in range(rng.randint(1, 2)):
        at = place(rng)
        data.append("M" + words(*at))
        steps.append(lambda context, start=at: context.move_to(*start))
        for _ in range(rng.randint(2, 3)):
            text, step, at = random_segment(rng, at)
            data.append(text)
            steps.append(step)
        if rng.random() < 0.5:
            data.append("Z")
            steps.append(cairo.Context.close_path)
    return f'path "{" ".join(data)}"', lambda context: [step(context) for step in steps]


def random_transform(rng):
    """Gives the key, and a step for cairo. The middle of the picture stays near its place."""
    matrix = cairo.Matrix(x0=WIDTH / 2 + rng.uniform(-9, 9), y0=HEIGHT / 2)
    text = f"translate({matrix.x0},50%)"
    if rng.random() < 0.7:
        degrees = rng.choice([90, rng.uniform(0, 360), rng.uniform(0, 360)])
        matrix.rotate(math.radians(degrees))
        text += f" rotate({degrees})"
    x = rng.uniform(0.6, 1.6)
    y = rng.choice([x, rng.uniform(0.6, 1.6)]) * rng.choice([-1, 1])
    matrix.scale(x, y)
    text += f" scale({x},{y})"
    if rng.random() < 0.3:
        matrix = cairo.Matrix(xy=math.tan(math.radians(20))) * matrix
        text += " skewX(20)"
    matrix.translate(-WIDTH / 2, -HEIGHT / 2)
    return f'transform="{text} translate(-50%,-50%)"', lambda context: context.transform(matrix)


SIMPLE = [random_rect, random_rounded_rect, random_circle, random_ellipse]
CROSSING = [random_polygon, random_path]
RULES = {"nonzero": cairo.FILL_RULE_WINDING, "evenodd": cairo.FILL_RULE_EVEN_ODD}


def box_coverage(x0, y0, x1, y1):
    def along(size, low, high):
        edges = np.arange(size)
        return np.clip(np.minimum(edges + 1, high) - np.maximum(edges, low), 0, 1)
    return np.outer(along(HEIGHT, y0, y1), along(WIDTH, x0, x1))


def levels(area):
    return np.floor(area * 255 + 0.5)
