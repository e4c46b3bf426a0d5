"""Textures, alpha, spots, shapes and the ground through the daemon, judged by formulas."""

import base64
import math

import numpy as np
import pytest

from pictures import BLACK, BLUE, LIME, RED, WHITE, lit_box
from space import FLAT_VIEW, HEIGHT, WIDTH, at

# X and Y of each pixel in FLAT_VIEW.
X, Y = np.meshgrid((np.arange(WIDTH) + 0.5 - WIDTH / 2) / 40, (HEIGHT / 2 - 0.5 - np.arange(HEIGHT)) / 40)
WALL = "node wall mesh=plane rotation=90,0,0 scale=4 material=m"
QUARTERS = [RED, LIME, BLUE, WHITE]
FROM_ABOVE = "camera eye=0,10,0 target=0,0,0 ortho=6"


def asset(name, rows):
    pixels = np.array(rows, np.uint8)
    return (f"asset {name} w={pixels.shape[1]} h={pixels.shape[0]} format={'rgba'[:pixels.shape[2]]} "
            f"pixels={base64.b64encode(pixels.tobytes()).decode()}")


def quarters(daemon):
    return at(daemon, (-1, 1), (1, 1), (-1, -1), (1, -1))


@pytest.fixture
def wall(daemon):
    daemon.draw(FLAT_VIEW, asset("four", [QUARTERS[:2], QUARTERS[2:]]),
                "material m shading=unlit filter=nearest", WALL)
    return daemon


def test_a_texture_shows_upright_and_outlives_its_asset(wall):
    wall.draw("begin", asset("brief", [QUARTERS[:2], QUARTERS[2:]]), "material m texture=brief",
              "remove brief kind=asset", "commit")
    assert quarters(wall) == QUARTERS
    wall.draw(asset("brief", [[BLUE]]), "material m twosided=on")
    assert quarters(wall) == QUARTERS
    wall.draw('material m texture=""')
    assert quarters(wall) == [(211, 211, 211)] * 4
    wall.draw("material m color=yellow", "material m texture=four")
    assert quarters(wall) == [RED, LIME, BLACK, (255, 255, 0)]


def test_a_material_waits_for_its_asset_across_connections(wall):
    for color in QUARTERS * 3:
        with wall.connect() as uploader:
            uploader.send("begin", "layer slow z=-1", *["circle 160 120 150"] * 50, asset("late", [[color]]),
                          "commit")
        wall.draw("material m texture=late")
        assert quarters(wall) == [color] * 4


@pytest.mark.parametrize("keys, across, down", [
    ("", "repeat", "repeat"),
    ("wrap=mirror", "mirror", "mirror"),
    ("wrap=clamp wrapv=mirror maps=texture,normalmap", "clamp", "mirror"),
    ("wrap=clamp maps=normalmap", "repeat", "repeat"),
])
def test_wrapping(wall, keys, across, down):
    wall.draw('mesh wide positions="-3,-3,0 3,-3,0 3,3,0 -3,3,0" indices=0,1,2,0,2,3 uvs=-1,2,2,2,2,-1,-1,-1',
              "node wall mesh=wide rotation=0,0,0 scale=1", f"material m texture=four {keys}")
    texels = dict(repeat=[0, 1, 0, 1, 0, 1], clamp=[0, 0, 0, 1, 1, 1], mirror=[1, 0, 0, 1, 1, 0])
    places = [(column - 2.5, 2.5 - row) for row in range(6) for column in range(6)]
    assert at(wall, *places) == [QUARTERS[2 * v + u] for v in texels[down] for u in texels[across]]


@pytest.mark.parametrize("source", [
    ["material m color=#ff000066"],
    [asset("thin", [[(255, 0, 0, 102)]]), "material m texture=thin"],
    ["material m color=white", "mesh plane colors=" + ",".join(["1,0,0,0.4"] * 4)],
])
def test_alpha_blends_unless_told_otherwise(wall, source):
    wall.draw("scene . background=blue", *source)
    for keys, color in (("twosided=on", (102, 0, 153)), ("alpha=opaque", RED), ("alpha=mask", BLUE),
                        ("cutoff=0.3", RED), ("alpha=auto", (102, 0, 153))):
        wall.draw(f"material m {keys}")
        assert at(wall, (0.5, 0))[0] == pytest.approx(color, abs=2), keys


def test_a_spot_lights_its_cone(wall):
    wall.draw("scene . ambient=0", "material m shading=phong color=white specular=0", "node wall scale=9",
              "light s type=spot from=0,0,3")
    for keys, aim, inner, outer in (("", 0, 22.5, 30), ("target=1,0,0 angle=20", 1, 15, 20),
                                    ("direction=-2,0,-6 inner=5", -1, 5, 20)):
        wall.draw(f"light s {keys}")
        distance = np.sqrt(X * X + Y * Y + 9)
        off_axis = np.degrees(np.arccos((X * aim + 9) / distance / math.hypot(aim, 3)))
        picture = wall.screenshot()[..., 0]
        assert np.abs(picture - 255 * 3 / distance)[off_axis < inner - 0.5].max() < 2
        assert not picture[off_axis > outer + 0.5].any()


def sphere_normal():
    return X * X + Y * Y < 3.4, np.stack([X, Y, np.sqrt(np.maximum(4 - X * X - Y * Y, 0))], -1) / 2


def cylinder_normal():
    return (abs(X) < 1.85) & (abs(Y) < 1.95), np.stack([X, 0 * Y, np.sqrt(np.maximum(4 - X * X, 0))], -1) / 2


def torus_normal():
    radius = np.hypot(X, Y)
    out = (radius - 1.5) / 0.5
    up = np.sqrt(np.maximum(1 - out * out, 0))
    return abs(out) < 0.85, np.stack([out * X / radius, out * Y / radius, up], -1)


def flat_normal():
    return (abs(X) < 1.95) & (abs(Y) < 1.95), np.stack([0 * X, 0 * X, 0 * X + 1], -1)


@pytest.mark.parametrize("mesh, rotations, formula", [
    ("sphere", ["0,0,0", "90,0,0", "0,180,0"], sphere_normal),
    ("cylinder", ["0,0,0", "0,180,0"], cylinder_normal),
    ("torus", ["90,0,0", "-90,0,0"], torus_normal),
    ("box", ["0,0,0", "90,0,0", "180,0,0", "270,0,0", "0,90,0", "0,270,0"], flat_normal),
    ("plane", ["90,0,0"], flat_normal),
])
def test_built_in_shapes(daemon, mesh, rotations, formula):
    daemon.draw(FLAT_VIEW, "material m color=white specular=0", "light sun from=1,2,2 intensity=0.8",
                f"node n mesh={mesh} material=m scale=4")
    inside, normal = formula()
    expected = 255 * (0.2 + 0.8 * np.maximum(normal @ (1, 2, 2) / 3, 0))
    for rotation in rotations:
        daemon.draw(f"node n rotation={rotation}")
        picture = daemon.screenshot()
        assert lit_box(picture) == (80, 40, 240, 200)
        assert np.abs(picture[..., 0] - expected)[inside].max() < 5, rotation


@pytest.mark.parametrize("keys", ["mesh=box rotation=0,0,0", "mesh=cylinder", "mesh=cylinder rotation=0,0,0",
                                  "mesh=cylinder rotation=-90,0,0", "mesh=sphere rotation=0,0,0"])
def test_shapes_wear_a_texture_upright(wall, keys):
    wall.draw("material m texture=four", f"node wall {keys}")
    assert quarters(wall) == QUARTERS


def test_an_uploaded_mesh_goes_before_a_shape_of_its_name(wall):
    wall.draw('mesh box positions="0,0,0 0.5,0,0 0,0.5,0"', "node wall mesh=box rotation=0,0,0")
    assert at(wall, (0.5, 0.5), (-0.5, -0.5)) == [(211, 211, 211), BLACK]


def test_lines_and_points(daemon):
    daemon.draw(FLAT_VIEW, "material m shading=unlit color=red linewidth=6",
                "mesh m topology=lines positions=-2,0,0 more=on", "mesh m positions=2,0,0",
                "node n mesh=m material=m")
    daemon.draw('mesh m positions="-2,1,0 2,1,0"')
    assert at(daemon, (-1.97, 1), (0, 1), (0, 0)) == [RED, RED, BLACK]
    daemon.draw("mesh m topology=points")
    assert at(daemon, (-1.97, 1), (0, 1), (0, 0)) == [RED, BLACK, BLACK]


@pytest.mark.parametrize("rotation", ["0,0,0", "33,10,20"])
def test_the_ground_touches_the_contents_and_shows_only_their_shadow(daemon, rotation):
    daemon.draw("scene . background=white ground=on softness=1 shadowsize=512", FROM_ABOVE,
                "light sun from=-2,1,0", "material m shading=unlit color=red",
                f"node ball mesh=sphere material=m scale=2 position=-1,3,0 rotation={rotation}")
    picture = daemon.screenshot()
    # The centre is 1 above the ground, so its shadow falls 2 to the right.
    ellipse, clear_of_ball = np.hypot((X - 1) / math.sqrt(5), Y), np.hypot(X + 1, Y) > 1.05
    assert (picture[(ellipse < 0.96) & clear_of_ball] < 200).all()
    assert (picture[(ellipse > 1.04) & clear_of_ball] == 255).all()
    for line in ("light sun shadow=off", "scene . shadows=off"):
        daemon.draw("light sun shadow=on", line)
        assert (daemon.screenshot()[clear_of_ball] == 255).all()
    daemon.draw("scene . ground=on")
    assert (daemon.screenshot() == picture).all()


@pytest.mark.parametrize("up", ["0,1,0", "0,0,1"])
def test_the_ground_is_not_framed_and_the_rig_casts_on_it(daemon, up):
    daemon.draw("scene . background=white shadowsize=256", f"camera up={up}",
                "material m shading=unlit color=red", "node ball mesh=sphere material=m")
    bare = daemon.screenshot()
    daemon.draw("scene . ground=on")
    picture = daemon.screenshot()
    assert ((picture == RED).all(axis=2) == (bare == RED).all(axis=2)).all()
    rows, _ = np.nonzero(picture[..., 0] < 200)
    assert len(rows) > 1000 and rows.min() > HEIGHT / 2


def test_the_ground_looks_the_same_at_any_scale(daemon):
    daemon.draw("scene . background=white ground=on shadowsize=256", "node n mesh=torus rotation=60,0,0")
    usual = daemon.screenshot().astype(int)
    for keys in ("scale=1e-4", "scale=1e6", "scale=1 position=1e6,-1e6,1e6"):
        daemon.draw(f"node n {keys}")
        assert np.abs(daemon.screenshot() - usual).mean() < 0.3, keys
    for keys in ("scale=0", "scale=1,0,1 rotation=0,0,0 visible=off"):
        daemon.draw(f"node n {keys}")
        assert (daemon.screenshot() == 255).all(), keys
