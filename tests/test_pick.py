"""`pick` through the daemon, judged by formulas and by the picture."""

import itertools

import numpy as np
import pytest

from space import COLORS, FLAT_VIEW, SQUARE, numbers, project, transform, unit


def vector(reply, key):
    return np.array(reply[key].split(","), float)


def pick(daemon, x, y, keys=""):
    reply, = daemon.ask(f"pick {x} {y} {keys}")
    assert reply.verb == "hit", reply
    return reply


@pytest.mark.parametrize("ortho", [0, 4])
@pytest.mark.parametrize("scale", [(2, 3, 1), (-2, 3, 1)])
def test_position_and_normal_on_an_ellipsoid(daemon, ortho, scale):
    eye, centre, rotation = (3, 2, 5), (0.2, -0.1, 0.3), (20, 30, 40)
    daemon.draw(f"camera eye={numbers(eye)} target=0,0,0 fov=40 ortho={ortho}",
                f"node egg mesh=sphere position={numbers(centre)} rotation={numbers(rotation)} "
                f"scale={numbers(scale)}")
    inverse = np.linalg.inv(transform(np.eye(3), rotation=rotation, scale=scale))
    for x, y in [(160, 120), (150, 135), (175, 110)]:
        hit = pick(daemon, x, y)
        position, normal = vector(hit, "position"), vector(hit, "normal")
        local = (position - centre) @ inverse
        assert hit.args == ["egg"] and "part" not in hit.keys
        place, = project([position], eye, (0, 0, 0), ortho=ortho)
        assert place == pytest.approx((x + 0.5, y + 0.5), abs=0.01)
        assert np.linalg.norm(local) == pytest.approx(0.5, abs=0.002)
        assert normal == pytest.approx(unit(inverse @ local), abs=0.01)
        assert normal @ (eye - position) > 0


def test_it_agrees_with_an_automatically_framed_picture(daemon):
    random = np.random.default_rng(4)
    names = {(255, 0, 0): "red", (0, 255, 0): "lime", (0, 0, 255): "blue", (0, 0, 0): "-"}
    daemon.draw("scene s samples=1 x=30 y=20 w=200 h=150", *COLORS, *[
        f"node {name} mesh={mesh} material={name} position={numbers(random.uniform(-0.4, 0.4, 3))} "
        f"rotation={numbers(random.uniform(0, 90, 3))}"
        for name, mesh in [("red", "torus"), ("lime", "box"), ("blue", "plane")]])
    picture = daemon.screenshot()
    places = list(itertools.product(range(2, 200, 7), range(2, 150, 7)))
    hits = [reply.args[0] for reply in daemon.ask(*[f"pick {x} {y} scene=s" for x, y in places])]
    assert set(hits) == set(names.values())
    assert hits == [names[tuple(picture[y + 20, x + 30])] for x, y in places]


def test_only_what_is_drawn_is_hit(daemon):
    daemon.draw(FLAT_VIEW, SQUARE, "material m", "node far mesh=square", "node twin mesh=square",
                "node near mesh=square material=m position=0,0,1 rotation=0,180,0")
    assert pick(daemon, 160, 119).args == ["far"]
    daemon.draw("material m twosided=on")
    assert pick(daemon, 160, 119).keys == {"position": "0.0125,0.0125,1", "normal": "0,0,1"}
    for hide, show in [("node near visible=off", "node near visible=on"),
                       ("camera near=9.5", "camera near=1"),
                       ("material m alpha=mask color=#ffffff40", "material m color=white"),
                       ("material m wireframe=on", "material m wireframe=hidden")]:
        daemon.draw(hide)
        assert pick(daemon, "50%", "50%").args == ["far"], hide
        daemon.draw(show)
        assert pick(daemon, "50%", "50%").args == ["near"], show
    for x, y in [(0, 0), (-1, 120), (320, 120), (160, 30000)]:
        miss = pick(daemon, x, y)
        assert (miss.args, miss.keys) == (["-"], {})


def test_lines_and_points_are_hit_within_their_width(daemon):
    daemon.draw(FLAT_VIEW, "material m linewidth=6", "mesh l topology=lines positions=-2,0,-2,2,0,2",
                "mesh p topology=points positions=1,1,3",
                "node l mesh=l material=m", "node p mesh=p material=m")
    assert vector(pick(daemon, 200, 122), "position") == pytest.approx((1.0125, 0, 1.0125), abs=1e-4)
    assert vector(pick(daemon, 201, 81), "position") == pytest.approx((1, 1, 3), abs=1e-4)
    assert pick(daemon, 200, 124).args == ["-"]


def test_a_model_is_named_with_its_part(daemon, tmp_path):
    (tmp_path / "pump.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 0 1 0\nv 2 0 0\n"
                                       "o vane\nf 1 2 3\no rim\nf 2 4 3\n")
    daemon.ctl("model", str(tmp_path / "pump.obj"), "name=pump")
    daemon.draw(FLAT_VIEW)
    hits = [pick(daemon, x, 120) for x in (160, 210)]
    assert [hit.args for hit in hits] == [["pump"]] * 2
    assert hits[0]["part"] != hits[1]["part"]
    assert daemon.ctl("pick", "160", "120").stdout.startswith("hit pump position=")


def test_it_needs_a_scene_and_makes_none(daemon):
    assert 'layer "main" has no scene' in daemon.refused("pick 1 1")
    assert 'no scene "gone"' in daemon.refused("pick 1 1 scene=gone")
    assert not daemon.ask("list")
    daemon.ctl("node", "b", "mesh=box", env={"RASTERD_LAYER": "side"})
    assert daemon.ctl("pick", "50%", "50%", env={"RASTERD_LAYER": "side"}).stdout.startswith("hit b ")


def test_wide_lines_and_ties_in_a_crowd(daemon):
    daemon.draw("begin", "camera eye=0,0,9 target=0,0,0 fov=40", "material wide linewidth=20",
                "mesh line topology=lines positions=-1,0,0,1,0,0", "node line mesh=line material=wide",
                *[f"node n{i} mesh=box position=0,-2,0" for i in range(200)], "commit")
    for _ in range(3):
        assert [pick(daemon, 160, y).args[0] for y in (105, 111, 190)] == ["-", "line", "n0"]
