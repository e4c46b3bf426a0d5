"""Lines, points and wireframes through the daemon, judged by distances to projected segments."""

import itertools

import numpy as np
import pytest

from pictures import pixel
from space import FLAT_VIEW, HEIGHT, WIDTH, numbers, project

CENTRES = np.stack(np.mgrid[:HEIGHT, :WIDTH][::-1], axis=-1) + 0.5
EYE = (1.5, 1.2, 2.2)
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
BOX_EDGES = np.array([pair for pair in itertools.combinations(CORNERS, 2) if (pair[0] != pair[1]).sum() == 1])
# Seen from EYE, the three edges at the opposite corner are hidden.
BEHIND = (BOX_EDGES == -0.5).all(axis=2).any(axis=1)


def distances(segments):
    """From each pixel's centre to the nearest segment."""
    least = np.full((HEIGHT, WIDTH), np.inf)
    for a, b in segments:
        share = np.clip((CENTRES - a) @ (b - a) / max((b - a) @ (b - a), 1e-12), 0, 1)
        least = np.minimum(least, np.linalg.norm(CENTRES - a - share[..., None] * (b - a), axis=-1))
    return least


def seen(segments, eye=EYE, **camera):
    return project(np.reshape(segments, (-1, 3)), eye, (0, 0, 0), **camera).reshape(-1, 2, 2)


def assert_strokes(picture, segments, width, blur=0.41):
    """A pixel's samples lie within `blur` of its centre."""
    distance = distances(segments)
    assert (distance < width / 2 - blur).sum() > 10
    assert (picture[distance < width / 2 - blur] == 255).all()
    assert not picture[distance > width / 2 + blur].any()


def runs(flags):
    """The lengths of the runs of true, and of false."""
    groups = [(flag, len(list(group))) for flag, group in itertools.groupby(flags)]
    return [n for flag, n in groups if flag], [n for flag, n in groups if not flag]


def wires(topology, points, keys="", material="color=white"):
    return [f"material w {material}", f"mesh w topology={topology} positions={numbers(points)} {keys}",
            "node w mesh=w material=w"]


def draw_box(daemon, material, ortho=0):
    daemon.draw(f"camera eye={numbers(EYE)} target=0,0,0 fov=40 ortho={ortho}", f"material m {material}",
                "node box mesh=box material=m")
    return daemon.screenshot()


@pytest.mark.parametrize("samples, width", [(1, 1), (1, 4), (4, 1.5), (4, 7)])
def test_lines_have_their_width_in_pixels(daemon, samples, width):
    segments = np.random.default_rng(5).uniform(-1.3, 1.3, (10, 2, 3)) * (1, 1, 0.3)
    daemon.draw(f"scene s samples={samples}", f"camera eye={numbers(EYE)} target=0,0,0 fov=40",
                *wires("lines", segments, material=f"color=white linewidth={width}"))
    picture = daemon.screenshot()
    assert_strokes(picture, seen(segments), width, 0.41 if samples == 4 else 0.01)
    assert len(np.unique(picture)) == samples + 1


@pytest.mark.parametrize("samples", [1, 4])
def test_every_small_point_is_as_bright(daemon, samples):
    grid = np.array([(x, y, 0) for x in np.arange(-3, 3, 0.25) for y in np.arange(-2, 2, 0.25)])
    grid[100:, :2] += np.random.default_rng(1).uniform(0, 0.1, (len(grid) - 100, 2))
    daemon.draw(f"scene s samples={samples}", FLAT_VIEW, *wires("points", grid))
    assert daemon.screenshot()[..., 0].sum() / 255 == pytest.approx(len(grid), rel=0.01)


def test_the_nearest_of_round_points_shows(daemon):
    daemon.draw(FLAT_VIEW, *wires("points", [(0, 0, 0), (0, 0, 2), (0, 0, 1), (0, 0, 11)],
                                  "colors=1,0,0,1,1,1,0,0,1,0,1,0", "color=white linewidth=20"))
    assert_strokes(daemon.screenshot(), np.full((1, 2, 2), (160, 120)), 20)


def test_colours_multiply_and_follow_perspective(daemon):
    ends = np.array([(-0.5, 0, 2), (3, 0, -8)])
    daemon.draw("camera eye=0,0,4 target=0,0,0 fov=40",
                *wires("lines", ends, "colors=0,1,1,1,1,1", "color=#ff8000 linewidth=4"))
    picture = daemon.screenshot()
    for share in (0.1, 0.3, 0.6):
        x = project([ends[0] + share * (ends[1] - ends[0])], (0, 0, 4), (0, 0, 0))[0, 0]
        assert pixel(picture, int(x), 120) == pytest.approx((255 * share, 128, 0), abs=3)


def test_a_line_is_cut_by_a_surface_and_shows_through_glass(daemon):
    daemon.draw(FLAT_VIEW, "material wall shading=unlit color=blue",
                "node wall mesh=plane material=wall rotation=90,0,0 scale=9,9,9",
                *wires("lines", [(-2, 0, -4), (2, 0, 4)], material="color=red linewidth=2"))
    picture = daemon.screenshot()
    assert (picture[120, :157] == (0, 0, 255)).all() and (picture[120, 161:239] == (255, 0, 0)).all()
    daemon.draw("material wall color=#0000ff80", "material w color=#ff000080")
    picture = daemon.screenshot()
    assert pixel(picture, 100, 120) == pytest.approx((64, 0, 128), abs=2)
    assert pixel(picture, 200, 120) == pytest.approx((128, 0, 64), abs=2)


def test_lines_are_clipped_at_the_near_plane(daemon):
    segments = [((0.2, -0.1, 0), (0.2, -0.1, 1e6)), ((-1e6, 0.5, 0), (1e6, 0.5, 0)), ((0, 0, 5), (1, 1, 6))]
    daemon.draw("camera eye=0,0,4 target=0,0,0 fov=40 near=1 far=100",
                *wires("lines", segments, material="color=white linewidth=3"))
    shown = [((0.2, -0.1, 0), (0.2, -0.1, 3)), ((-9, 0.5, 0), (9, 0.5, 0))]
    assert_strokes(daemon.screenshot(), seen(shown, (0, 0, 4)), 3)


def test_a_wireframe_has_every_edge_once(daemon):
    assert_strokes(draw_box(daemon, "wireframe=on color=white linewidth=2"), seen(BOX_EDGES), 2)
    picture = draw_box(daemon, "color=#ffffff80")
    assert np.median(picture[distances(seen(BOX_EDGES)) < 0.5]) == 128
    with_diagonals = draw_box(daemon, "edgeangle=0")
    assert with_diagonals.sum() > 1.4 * picture.sum()


@pytest.mark.parametrize("mode, ortho", [("hidden", 0), ("hidden", 2), ("over", 0)])
def test_visible_edges_are_whole_and_hidden_ones_gone(daemon, mode, ortho):
    material = f"wireframe={mode} shading=unlit color=black edgecolor=white linewidth=3"
    picture = draw_box(daemon, material, ortho)
    distance = distances(seen(BOX_EDGES[~BEHIND], ortho=ortho))
    assert (picture[distance < 1.09] == 255).all()
    assert not picture[distance > 4].any()


@pytest.mark.parametrize("scale", [1e-4, 1, 1e5])
def test_a_sphere_is_its_unbroken_outline(daemon, scale):
    daemon.draw(f"camera eye={numbers(np.multiply(EYE, 2 * scale))} target=0,0,0 ortho={1.2 * scale}",
                "material m wireframe=hidden edgeangle=30 color=white linewidth=3",
                f"node ball mesh=sphere material=m scale={numbers([-scale, scale, scale])}")
    picture = daemon.screenshot()
    distance = abs(np.linalg.norm(CENTRES - (160, 120), axis=-1) - 99.9)
    assert (picture[distance < 0.9] == 255).all()
    assert not picture[distance > 2.2].any()


def test_hidden_edges_are_dashed(daemon):
    picture = draw_box(daemon, "wireframe=dashed color=white linewidth=2")
    assert (picture[distances(seen(BOX_EDGES[~BEHIND])) < 0.59] == 255).all()
    assert not picture[distances(seen(BOX_EDGES)) > 1.41].any()
    for a, b in seen(BOX_EDGES[BEHIND]):
        x, y = np.linspace(a, b, 300).astype(int).T
        dashes, gaps = runs(picture[y, x, 0] > 0)
        assert len(gaps) == pytest.approx(np.linalg.norm(b - a) / 13, abs=2)


def test_dashes_run_on_along_short_edges_and_across_bins(daemon):
    """A strip of 200 quads, in no order, lies behind a wall."""
    quads = [[(x, 0, 0), (x + 1, 0, 0), (x + 1, 40, 0), (x, 0, 0), (x + 1, 40, 0), (x, 40, 0)]
             for x in np.random.default_rng(2).permutation(200) - 100]
    daemon.draw("scene s samples=1", FLAT_VIEW, "material wall shading=unlit color=black",
                "node wall mesh=box material=wall scale=9,9,1 position=0,0,2",
                *wires("triangles", np.array(quads) * 0.035 - (0, 0.0125, 0),
                       material="wireframe=dashed color=white"))
    row = daemon.screenshot()[120, 20:300, 0] > 0
    dashes, gaps = runs(row)
    assert row[0] and row[-1] and len(dashes) == 28
    assert set(dashes) <= {6, 7} and set(gaps) <= {3, 4}


def test_the_thread_count_changes_no_pixel(start_daemon):
    random = np.random.default_rng(3)
    lines = [*wires("points", random.uniform(-1, 1, (9000, 3)).round(2),
                    f"colors={numbers(random.integers(0, 2, 27000))}", "linewidth=2"),
             "material m wireframe=dashed edgeangle=0"]
    lines += [f"node t{i} mesh=torus material=m rotation={20 * i},0,0 scale=3,3,3" for i in range(5)]
    pictures = []
    for threads in (1, 3):
        daemon = start_daemon(WIDTH, HEIGHT, f"--threads={threads}")
        daemon.draw(*lines)
        pictures.append(daemon.screenshot())
    assert pictures[0].any() and (pictures[0] == pictures[1]).all()


def test_degenerate_wires_draw_what_there_is(daemon):
    daemon.draw(FLAT_VIEW, "material m wireframe=dashed color=white linewidth=3",
                "mesh needle positions=0,0,0,1,1,1,2,2,2", "node needle mesh=needle material=m",
                "node nothing mesh=box material=m scale=0,0,0", "node flat mesh=box material=m scale=2,2,0")
    square = np.array([(120, 80), (200, 80), (200, 160), (120, 160)])
    assert_strokes(daemon.screenshot(), zip(square, np.roll(square, 1, 0)), 3)
