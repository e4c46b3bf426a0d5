"""The 3D verbs through the daemon, judged by the formulas that the manual gives."""

import math

import numpy as np
import pytest

from pictures import BLACK, BLUE, LIME, RED, WHITE, lit_box
from space import COLORS, FLAT_VIEW, HEIGHT, SQUARE, WIDTH, at, cube, numbers, project, transform, unit


def assert_shows_triangle(picture, corners):
    """Pixels a little inside the triangle are lit, and those a little outside are not."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    edges = unit(np.roll(corners, -1, 0) - corners)
    edges *= np.sign(edges[0, 0] * edges[1, 1] - edges[0, 1] * edges[1, 0])
    inside = np.min([dx * (y - y0) - dy * (x - x0) for (x0, y0), (dx, dy) in zip(corners, edges)], axis=0)
    assert (inside > 0.6).sum() > 300
    assert (picture[inside > 0.6] == 255).all()
    assert not picture[inside < -0.6].any()


@pytest.fixture
def stage(daemon):
    daemon.draw(FLAT_VIEW, SQUARE, *COLORS)
    return daemon


TRIANGLE = [(-1, -0.5, 0.2), (1.2, -0.7, -0.4), (0.1, 1, 0.3)]


@pytest.mark.parametrize("camera", [
    dict(eye=(0, 0, 5), target=(0, 0, 0)),
    dict(eye=(2, 1, 4), target=(0.3, -0.2, 0), fov=70),
    dict(eye=(-1, 2, 3), target=(0, 0, 0), up=(1, 1, 0), fov=55),
    dict(eye=(1, 1, 6), target=(0.5, 0, 0), ortho=3.5),
])
def test_projection(daemon, camera):
    keys = " ".join(f"{key}={numbers(value)}" for key, value in camera.items())
    daemon.draw(*COLORS, f"mesh m positions={numbers(TRIANGLE)}", "node n mesh=m material=white",
                f"camera {keys}")
    assert_shows_triangle(daemon.screenshot(), project(TRIANGLE, **camera))


def test_transforms_go_scale_x_y_z_position_then_parent(daemon):
    inner = dict(position=(0.4, -0.2, 0.3), rotation=(25, -35, 60), scale=(1.3, 0.7, 2))
    outer = dict(position=(-0.5, 0.3, -1), rotation=(-15, 20, 130), scale=(0.8, 1.4, 1))
    daemon.draw(*COLORS, f"mesh m positions={numbers(TRIANGLE)}", "camera eye=0,0,6 target=0,0,0",
                "node outer", "node inner mesh=m material=white parent=outer")
    # One key at a time, as repeating a name keeps the rest.
    daemon.draw(*(f"node {name} {key}={numbers(value)}"
                  for name, keys in dict(inner=inner, outer=outer).items() for key, value in keys.items()))
    world = transform(transform(TRIANGLE, **inner), **outer)
    assert_shows_triangle(daemon.screenshot(), project(world, (0, 0, 6), (0, 0, 0)))


def test_a_quaternion_turns_between_scale_and_rotation(daemon):
    axis, angle = unit((1, -2, 3)), math.radians(50)
    quaternion = 3 * np.append(axis * math.sin(angle / 2), math.cos(angle / 2))
    daemon.draw(*COLORS, f"mesh m positions={numbers(TRIANGLE)}", "camera eye=0,0,6 target=0,0,0",
                "node n mesh=m material=white scale=1.5,1,2 rotation=10,0,40",
                f"node n quaternion={numbers(quaternion)}")
    points = np.multiply(TRIANGLE, (1.5, 1, 2))
    turned = (points * math.cos(angle) + np.cross(axis, points) * math.sin(angle) +
              np.outer(points @ axis, axis) * (1 - math.cos(angle)))
    world = transform(turned, rotation=(10, 0, 40))
    assert_shows_triangle(daemon.screenshot(), project(world, (0, 0, 6), (0, 0, 0)))


def test_lighting_equation(daemon):
    color, ambient, specular, shininess = np.array([0.8, 0.4, 0.2]), np.array([0.2, 0.1, 0.4]), 0.35, 20
    daemon.draw("scene s ambient=rgb(51,25.5,102)", SQUARE, "camera eye=0,0,4 target=0,0,0 fov=40",
                f"material m color=rgb(204,102,51) specular={specular}", f"material m shininess={shininess}",
                "node n mesh=square material=m scale=3",
                "light sun from=1,2,4", "light sun intensity=0.5",
                "light lamp type=point from=-1,-0.5,1.5 color=#00ff80 intensity=0.6")
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    per_pixel = 4 * math.tan(math.radians(20)) / (HEIGHT / 2)
    points = np.stack([(x - WIDTH / 2) * per_pixel, (HEIGHT / 2 - y) * per_pixel, 0 * x], axis=-1)
    expected = color * ambient
    for toward, light in [(unit((1, 2, 4)), 0.5),
                          (unit((-1, -0.5, 1.5) - points), 0.6 * np.array([0, 1, 128 / 255]))]:
        halfway = unit(toward + unit((0, 0, 4) - points))
        expected = expected + light * (color * toward[..., 2:] + specular * halfway[..., 2:] ** shininess)
    assert np.abs(daemon.screenshot() - 255 * expected.clip(0, 1)).max() <= 2


def test_default_material_is_light_grey_and_one_sided(stage):
    stage.draw("scene . ambient=1", "light off from=0,0,1 intensity=0", "node front mesh=square",
               "node back mesh=square position=2.5,0,0 rotation=0,180,0")
    assert at(stage, (0, 0), (2.5, 0)) == [(211, 211, 211), BLACK]
    stage.draw("material both twosided=on", "node back material=both")
    assert at(stage, (2.5, 0)) == [(211, 211, 211)]


def test_nearer_hides_farther_in_any_order(stage):
    stage.draw("node a mesh=square material=red position=-1,0,0",
               "node b mesh=square material=lime position=0,0,1",
               "node c mesh=square material=blue position=1,0,-1")
    assert at(stage, (-1.5, 0), (-0.5, 0), (0.5, 0), (1.5, 0)) == [RED, LIME, LIME, BLUE]
    stage.draw("camera near=9.5 far=10.5")
    assert at(stage, (-1.5, 0), (-0.5, 0), (0.5, 0), (1.5, 0)) == [RED, RED, BLACK, BLACK]


def test_background_is_transparent_and_edges_smooth_by_default(stage):
    stage.draw("rect 0 0 100% 100% fill=blue", "node n mesh=square material=red rotation=0,0,33")
    assert at(stage, (0, 0), (3, 0)) == [RED, BLUE]
    assert len(np.unique(stage.screenshot()[..., 0])) == 5
    stage.draw("scene . samples=1 background=#00ff0080")
    assert at(stage, (0, 0), (3, 0)) == [RED, (0, 128, 127)]
    assert len(np.unique(stage.screenshot()[..., 0])) == 2


@pytest.mark.parametrize("screen", [(320, 240), (90, 400), (600, 80)])
def test_contents_are_framed_at_any_aspect_and_scale(start_daemon, screen):
    daemon = start_daemon(*screen)
    for scale in (1e-4, 1, 1e6):
        for shape in ((1, 1, 1), (10, 1, 1), (1, 10, 1), (1, 1, 10)):
            daemon.draw(cube(np.multiply(shape, scale), np.multiply((30, -7, 12), scale)), "node n mesh=cube")
            left, top, right, bottom = np.divide(lit_box(daemon.screenshot()), screen * 2)
            assert min(left, top) > 0.05 and max(right, bottom) < 0.95
            assert max(right - left, bottom - top) == pytest.approx(0.85, abs=0.03)
            assert (left + right) / 2 == pytest.approx(0.5, abs=0.07)
            assert (top + bottom) / 2 == pytest.approx(0.5, abs=0.07)


def test_hidden_nodes_are_not_framed(daemon):
    daemon.draw(cube(), "node n mesh=cube")
    alone = daemon.screenshot()
    daemon.draw("node far position=50,0,0 visible=off", "node child mesh=cube parent=far")
    assert (daemon.screenshot() == alone).all()


@pytest.mark.parametrize("keys", [
    "fov=5", "fov=120", "up=0,0,1", "target=103,1,0", "eye=100,0,-9", "eye=100,9,0", "eye=100,-9,0",
    "ortho=5", "near=0.001", "far=1e9", "eye=100,0,9 target=100,0,0 up=0,0,1",
])
def test_partial_camera_shows_all_contents_lit(daemon, keys):
    daemon.draw(cube(), "node n mesh=cube position=100,0,0")
    framed = daemon.screenshot()
    daemon.draw(f"camera {keys}")
    picture = daemon.screenshot()
    left, top, right, bottom = lit_box(picture)
    assert 0 < left and 0 < top and right < WIDTH and bottom < HEIGHT and bottom - top > HEIGHT / 5
    assert np.median(picture[picture.any(axis=2)]) > 100
    daemon.draw("camera reset=on")
    assert (daemon.screenshot() == framed).all()


def test_degenerate_contents_do_no_harm(stage):
    stage.draw("camera reset=on", "node point mesh=square scale=0")
    assert not stage.screenshot().any()
    stage.draw("node point scale=1e30", "node huge mesh=square parent=point scale=1e30", "node point mesh=''")
    assert not stage.screenshot().any()
    stage.draw(cube(), "node room mesh=cube material=red", "camera eye=0,0,0")
    assert (stage.screenshot() == RED).all()


def test_mesh_keeps_the_arrays_not_given(stage):
    stage.draw("node n mesh=square material=white", "mesh square colors=" + numbers([(1, 0, 0)] * 4))
    assert at(stage, (0, 0), (2, 0)) == [RED, BLACK]
    stage.draw('mesh square positions="1,-1,0 3,-1,0 3,1,0 1,1,0"')
    assert at(stage, (0, 0), (2, 0)) == [BLACK, RED]
    stage.draw("mesh square indices=0,1,2 colors=" + numbers([(0, 0, 1, 1)] * 4))
    assert at(stage, (2.5, -0.5), (1.5, 0.5)) == [BLUE, BLACK]
    stage.draw('mesh square positions="-1,-1,0 1,-1,0 0,1,0" indices="" colors=""')
    assert at(stage, (0, 0)) == [WHITE]


def test_removing_a_node_takes_what_is_under_it(stage):
    stage.draw("node a", "node b parent=a", "node c parent=b mesh=square material=red", "material m owner=b",
               "node d parent=b mesh=square material=lime position=2.5,0,0", "node d parent=''",
               "remove a kind=node")
    assert at(stage, (0, 0), (2.5, 0)) == [BLACK, LIME]
    assert "no node" in stage.refused("remove c kind=node")
    assert "no material" in stage.refused("node d material=m")
    stage.draw("remove c kind=node missing=ignore")


def test_nodes_let_go_of_a_removed_mesh_or_material(stage):
    stage.draw("node n mesh=square")
    default = stage.screenshot()
    stage.draw("node n material=red", "remove red kind=material", "material red color=red")
    assert (stage.screenshot() == default).all()
    stage.draw("remove square kind=mesh", SQUARE)
    assert not stage.screenshot().any()
    stage.draw("node n mesh=square", "light l from=0,0,-1", "remove l kind=light")
    assert (stage.screenshot() == default).all()


def test_nesting_and_light_limits(stage):
    stage.draw("node n0", *(f"node n{i} parent=n{i - 1} position=0.01,0,0" for i in range(1, 256)),
               "node n255 mesh=square material=red", "node top")
    assert at(stage, (0, 0), (2.55, 0)) == [BLACK, RED]
    assert "256" in stage.refused("node n256 parent=n255")
    assert "256" in stage.refused("node n0 parent=top")
    stage.draw("remove n255 kind=node", "node n0 parent=top")
    stage.draw(*(f"light l{i} from=0,0,1" for i in range(64)))
    assert "64" in stage.refused("light extra from=0,0,1")


def test_scenes_are_separate(daemon):
    for name, x in (("red", "0"), ("blue", "50%")):
        daemon.draw(f"scene {name} x={x} w=50%", SQUARE, *COLORS, f"node n mesh=square material={name}")
    daemon.draw("node n material=lime scene=red")
    assert at(daemon, (-2, 0), (2, 0)) == [LIME, BLUE]


REFUSALS = [
    ("node n position=1,0,0 mesh=sqare", 'did you mean "square"'),
    ("node n position=1,0,0 material=lme", 'did you mean "lime"'),
    ("node new mesh=square parent=chlid", 'did you mean "child"'),
    ("remove chld kind=node", 'did you mean "child"'),
    ("remove square kind=material", "no material"),
    ("material red color=blue owner=nobody", "no node"),
    ("node n position=1,0,0 parent=n", "cycle"),
    ("node n position=1,0,0 parent=child", "cycle"),
    ("node n position=nan,0,0", "position"),
    ("camera ortho=2 target=0,0,10", "must differ"),
    ("camera ortho=2 up=0,0,0", "up="),
    ("camera near=5 far=5", "less than far"),
    ("light new intensity=2", "from="),
    ("light new from=0,0,0", "not a direction"),
    ("mesh new indices=0,1,2", "positions="),
    ("mesh square indices=0,1,4", "index 4"),
    ("mesh square normals=0,0,1", "4 vertices"),
    ("mesh square positions=0,0,0,1,0,0,0,1,0", 'indices=""'),
    ('mesh square indices=""', "whole triangles"),
    ("mesh square indices=0,1", "3 for each triangle"),
    ("mesh square topology=lines indices=0,1,2", "2 for each line"),
    ("node n position=1,0,0 mesh=spere", 'did you mean "sphere"'),
    ("node n position=1,0,0 quaternion=0,0,0,0", "not a turn"),
    ("node n quaternion=0,1,0", "four plain numbers"),
    ("node n quaternion=0,50%,0,1", "four plain numbers"),
    ("material red color=blue normalmap=nothing", 'normalmap=: there is no asset "nothing"'),
    ("light new type=spot from=0,0,0", "must differ"),
    ("light new type=spot from=0,0,1 direction=0,0,0", "not a direction"),
    ("light new type=spot from=0,0,1 direction=0,0,-1 target=0,0,0", "not both"),
    ("light new type=spot from=0,0,1 angle=10 inner=20", "inner="),
]


def test_refused_commands_change_nothing(stage):
    stage.draw("node n mesh=square material=red", "node child parent=n mesh=square position=2,0,0")
    before = stage.screenshot()
    for line, cause in REFUSALS:
        assert cause in stage.refused(line), line
        # The second command has the scene rendered again.
        stage.draw("node n visible=on")
        assert (stage.screenshot() == before).all(), line
    for kind in ("node", "mesh", "light"):
        assert f"no {kind}" in stage.refused(f"remove new kind={kind}")
