"""Masked and blended materials through the daemon, and geometry at its extremes."""

import numpy as np
import pytest

from pictures import BLACK, BLUE, RED, lit_box
from space import COLORS, FLAT_VIEW, SQUARE, at, cube, numbers


def over(*colors):
    """Composites (red, green, blue, alpha) colours, listed from the nearest, over black."""
    result = np.zeros(3)
    for *color, alpha in reversed(colors):
        result += (np.array(color) - result) * alpha
    return result


def assert_near(found, expected):
    assert np.abs(np.subtract(found, expected)).max() <= 2, (found, expected)


@pytest.fixture
def stage(daemon):
    daemon.draw(FLAT_VIEW, SQUARE, *COLORS)
    return daemon


@pytest.mark.parametrize("samples", [1, 4])
def test_crossing_panes_over_a_lower_layer(stage, samples):
    stage.draw("rect 0 0 100% 100% fill=blue", f"scene . samples={samples}",
               "material red color=#ff000080", "material lime color=#00ff0040",
               "node a mesh=square material=red rotation=0,-40,0",
               "node b mesh=square material=lime rotation=0,40,0")
    red, lime, blue = (255, 0, 0, 128 / 255), (0, 255, 0, 64 / 255), (*BLUE, 1)
    assert_near(at(stage, (-0.4, 0), (0.4, 0), (2, 0)), [over(lime, red, blue), over(red, lime, blue), BLUE])


def test_a_glass_sphere_shows_both_walls_without_seams(stage):
    stage.draw("material red color=#ff000080", "node n mesh=sphere material=red scale=4 rotation=20,30,0")
    assert_near(stage.screenshot()[80:160, 120:200], over(*[(*RED, 128 / 255)] * 2))
    stage.draw("material red twosided=off")
    assert_near(stage.screenshot()[80:160, 120:200], (128, 0, 0))


def test_alpha_modes_and_cutoffs(stage):
    stage.draw("mesh square colors=" + numbers([(1, 1, 1, alpha) for alpha in (0, 1, 1, 0)]),
               "node n mesh=square material=red scale=2")
    ramp = (np.arange(160) + 0.5) / 160
    for keys, shares in [("alpha=auto", ramp), ("alpha=opaque", 1), ("alpha=mask", ramp >= 0.5),
                         ("cutoff=0.8", ramp >= 0.8), ("cutoff=0", 1), ("alpha=blend", ramp)]:
        stage.draw(f"material red {keys}")
        assert_near(stage.screenshot()[50:190, 80:240, 0], 255 * shares)


def test_holes_cast_no_shadow(stage):
    stage.draw("scene . shadows=map ambient=0", "light sun from=0,1,1", "material wall color=1 specular=0",
               "node wall mesh=square material=wall scale=3",
               'mesh fade positions="-1,-1,0 1,-1,0 1,1,0 -1,1,0" indices=0,1,2,0,2,3 colors='
               + numbers([(1, 1, 1, alpha) for alpha in (0, 1, 1, 0)]),
               "node n mesh=fade material=red position=0,1.5,3 scale=2,1,1")
    lit = (180, 180, 180)
    for keys, expected in [("alpha=opaque", [BLACK, BLACK, BLACK]), ("alpha=mask", [lit, BLACK, BLACK]),
                           ("cutoff=0.75", [lit, lit, BLACK])]:
        stage.draw(f"material red {keys}")
        assert_near(at(stage, (-1, -1.5), (0.5, -1.5), (1.5, -1.5)), expected)


def test_alpha_blend_mode_test_shows_its_pass_marks(start_daemon, corpus):
    daemon = start_daemon(1000, 520)
    daemon.ctl("model", corpus / "models/gltf/AlphaBlendModeTest.glb")
    daemon.draw("camera eye=0,1.5,7.5 target=0,1,0")
    red, green, blue = daemon.screenshot().astype(int).transpose(2, 0, 1)
    marks, stripes = green - np.maximum(red, blue) > 100, blue - red > 60
    assert not (red - np.maximum(green, blue) > 100).any()
    assert marks[350:372, 225:255].any() and marks[350:372, 375:405].any()
    # The stripes of each masked pane begin at the arrow beside it.
    for left in (480, 622, 765):
        arrow = np.nonzero(marks[:330, left:left + 90])[0].mean()
        assert np.nonzero(stripes[:, left:left + 60])[0].min() == pytest.approx(arrow, abs=2)


LOOKS = ["shading=flat", "shading=gouraud", "shading=phong color=#ff804080 twosided=on", "shading=pbr"]


@pytest.mark.parametrize("look", LOOKS)
def test_degenerate_triangles_and_zero_scales(daemon, look):
    daemon.draw(FLAT_VIEW, SQUARE, f"material m {look}", "node n mesh=square material=m")
    clean = daemon.screenshot()
    assert lit_box(clean) == (120, 80, 200, 160)
    # A point, a doubled corner, and three corners in a row.
    daemon.draw('mesh square positions="-1,-1,0 1,-1,0 1,1,0 -1,1,0 0,0,0" '
                "indices=0,0,0,0,1,2,1,1,3,0,4,2,0,2,3")
    assert_near(daemon.screenshot(), clean.astype(int))
    daemon.draw("node n scale=1,1,0")
    assert_near(daemon.screenshot(), clean.astype(int))
    for scale in ("0,1,1", "1,0,0", "0"):
        daemon.draw(f"node n scale={scale} rotation=0,0,30")
        assert not daemon.screenshot().any()


def test_a_camera_inside_sees_each_wall_once(stage):
    stage.draw("camera reset=on", "camera eye=0.2,0.1,0.3 target=1,1,1 fov=150", cube(),
               "material red color=#ff000080", "node inner mesh=cube material=red",
               "node outer mesh=sphere material=blue scale=9")
    assert_near(stage.screenshot(), over((*RED, 128 / 255), (*BLUE, 1)))
    stage.draw("material red twosided=off")
    assert_near(stage.screenshot(), BLUE)


@pytest.mark.parametrize("look", LOOKS)
def test_the_picture_does_not_depend_on_units_or_place(daemon, look):
    daemon.draw("scene . shadows=map shadowsize=256", f"material m {look}", "node all",
                "light sun from=1,3,2", "node ring parent=all mesh=torus material=m rotation=50,0,20")
    pictures = []
    for size, offset in [(1, 0), (1e-4, 0), (1e6, 0), (1, 1e6)]:
        daemon.draw(cube((size, size / 8, size), (0, -size, 0)),
                    "node slab parent=all mesh=cube material=m", f"node ring scale={size!r}",
                    f"node all position={numbers([offset] * 3)}")
        pictures.append(daemon.screenshot().astype(float))
    assert pictures[0].any(axis=2).mean() > 0.1
    assert max(np.abs(picture - pictures[0]).mean() for picture in pictures) < 0.2


def test_a_speck_on_a_vast_floor(stage):
    stage.draw("camera reset=on", "camera eye=0,3e-4,8e-4 target=0,1e-4,0", cube(),
               "node floor mesh=square material=blue rotation=-90,0,0 scale=1e6",
               "node speck mesh=cube material=red position=0,1e-4,0 scale=1e-4")
    assert at(stage, (0, 0), (-3, -2.9), (3, 1), (0, 2.9)) == [RED, BLUE, BLUE, BLACK]
