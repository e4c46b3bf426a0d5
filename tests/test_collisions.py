"""`collisions` through the daemon, judged by formulas and by brute force."""

import itertools

import numpy as np
import pytest

from limit_cases import LIMITS
from space import numbers, transform
from test_pick import pick, vector


def pairs(daemon, keys=""):
    replies = daemon.ask(f"collisions {keys}")
    assert all(reply.verb == "collision" for reply in replies), replies
    return [(reply.args[0], reply["with"]) for reply in replies]


def pierces(a, b):
    """Whether an edge of a triangle in A passes through one in B, by signed volumes."""
    def sign(p, q, r, s):
        return np.einsum("...k,...k", np.cross(q - p, r - p), s - p) > 0

    p, q = a.reshape(-1, 1, 3), np.roll(a, 1, axis=1).reshape(-1, 1, 3)
    u, v, w = b[None, :, 0], b[None, :, 1], b[None, :, 2]
    around = sign(p, q, u, v), sign(p, q, v, w), sign(p, q, w, u)
    through = sign(u, v, w, p) != sign(u, v, w, q)
    return (through & (around[0] == around[1]) & (around[1] == around[2])).any()


@pytest.mark.threads
def test_random_shards_agree_with_brute_force(daemon):
    random = np.random.default_rng(10)
    meshes = [(random.uniform(-0.5, 1.5, (count, 1, 3)) + random.uniform(-size, size, (count, 3, 3))).round(3)
              for count, size in [(1, 1.5), (6, 0.7), (270, 0.16)]]
    lines = [f"mesh m{i} positions={numbers(mesh.ravel())}" for i, mesh in enumerate(meshes)]
    placed = {}
    for i in range(36):
        kind = 2 if i < 2 else i % 2
        keys = {"position": random.uniform(-2, 2, 3).round(3), "rotation": random.uniform(0, 360, 3).round(),
                "scale": (random.uniform(0.6, 1.5, 3) * random.choice([-1, 1], 3)).round(3)}
        lines.append(f"node n{i:02} mesh=m{kind} " + " ".join(f"{k}={numbers(v)}" for k, v in keys.items()))
        placed[f"n{i:02}"] = transform(meshes[kind].reshape(-1, 3), **keys).reshape(-1, 3, 3)
    daemon.draw("begin", *lines, "commit")
    expected = [(a, b) for a, b in itertools.combinations(placed, 2)
                if pierces(placed[a], placed[b]) or pierces(placed[b], placed[a])]
    assert 20 < len(expected) < 300
    assert pairs(daemon) == expected
    for name in "n00", *expected[-1]:
        others = sorted(b if a == name else a for a, b in expected if name in (a, b))
        assert others and pairs(daemon, f"node={name}") == [(name, other) for other in others]
    few = pairs(daemon, "count=5")
    assert len(set(few)) == 5 and set(few) < set(expected)


@pytest.mark.parametrize("size", [1e-9, 1, 1e20])
def test_spheres_meet_on_a_circle_though_their_boxes_meet_sooner(daemon, size):
    centre, way = np.array([30, -20, 10]), np.array([1, 1, 1]) / 3 ** 0.5
    daemon.draw(f"node a mesh=sphere scale={size} position={numbers(centre * size)}")
    for distance in 1.01, 0.99, 0.5:
        daemon.draw(f"node b mesh=sphere scale={size} position={numbers((centre + distance * way) * size)}")
        replies = daemon.ask("collisions")
        assert len(replies) == (distance < 1)
        for reply, middle in itertools.product(replies, (centre, centre + distance * way)):
            assert np.linalg.norm(vector(reply, "position") / size - middle) == pytest.approx(0.5, abs=0.003)


@pytest.mark.parametrize("keys, collide", [
    ("position=0.5,0,0", True), ("", True), ("position=1,1,1", True), ("position=1.0001,0,0", False),
    ("position=0.1,0.65,0 scale=0.3 rotation=0,33,0", True), ("position=0.1,0.6501,0 scale=0.3", False),
    ("scale=0.9", False), ("scale=0 position=0.5,0,0", True), ("scale=0", False), ("scale=3,0,0", True),
    ("visible=off", False), ("mesh=wire", False), ("position=1e30,0,0", False)])
def test_touching_counts_and_being_inside_does_not(daemon, keys, collide):
    daemon.draw("scene . ground=on", "mesh wire topology=lines positions=0,0,0,2,0,0",
                "node all rotation=10,20,30", "node a mesh=box parent=all",
                "node b mesh=box parent=all", f"node b {keys}")
    assert pairs(daemon) == [("a", "b")] * collide


def test_a_model_is_one_node_and_a_group_is_asked_as_one(daemon):
    daemon.draw("node cart", "node body mesh=box parent=cart part=on",
                "node load mesh=box parent=cart position=0,0.9,0",
                "node wheel mesh=sphere parent=cart part=on position=0.5,-0.5,0",
                "node tyre mesh=sphere parent=wheel part=on scale=1.1",
                "node floor mesh=plane scale=9 position=0,-0.8,0", "node beam mesh=box position=0,1.8,0")
    assert pairs(daemon) == [("beam", "load"), ("cart", "floor"), ("cart", "load")]
    assert pairs(daemon, "node=cart") == [("cart", "floor"), ("load", "beam")]
    reply, = daemon.ask("collisions node=floor")
    assert reply["withpart"] in ("wheel", "tyre") and "part" not in reply.keys
    assert vector(reply, "position")[1] == pytest.approx(-0.8)
    assert daemon.ctl("collisions", "node=beam").stdout.startswith("collision beam with=load position=")


def test_it_follows_motion_and_not_the_camera(daemon):
    daemon.draw("timeline hold=on", "camera eye=0,0,5 target=0,0,9", "node a mesh=box",
                "node b mesh=box position=-4,0.2,0.2",
                "animate main/scene node=b position=4,0.2,0.2 for=8s ease=linear")
    for expected in [], [("a", "b")], []:
        daemon.draw("timeline advance=2.2s")
        assert pairs(daemon) == expected


def test_refusals(daemon):
    assert "collisions: layer \"main\" has no scene" in daemon.refused("collisions")
    daemon.draw("scene s w=8 h=8")
    daemon.draw("begin", *[f"node n{i} mesh=box scene=s" for i in range(92)], "commit")
    assert '"n1"' in daemon.refused("collisions scene=s node=N1")
    assert str(LIMITS["COLLISIONS"]) in daemon.refused("collisions scene=s")
    assert len(set(pairs(daemon, f"scene=s count={LIMITS['COLLISIONS']}"))) == LIMITS["COLLISIONS"]


def test_terrain_collides_at_full_detail_whatever_the_view(daemon):
    heights = np.zeros((129, 129))
    heights[40, 90] = 3
    daemon.draw("camera eye=0,50,9000 target=0,50,9999", "node ball mesh=sphere scale=0.2",
                f"terrain land heights={numbers(heights)} error=1000 position=64,0,64")
    for at, collide in ("90,3.09,40", True), ("90,3.11,40", False), ("91,1,40", False), ("7,0,99", True):
        daemon.draw(f"node ball position={at}")
        assert pairs(daemon) == [("ball", "land")] * collide
    daemon.draw("remove ball kind=node", "terrain roof heights=0,0,0,0 width=300 sides=off position=0,3.1,0")
    assert pairs(daemon) == []
    daemon.draw("node roof position=0,2.99,0")
    reply, = daemon.ask("collisions")
    assert vector(reply, "position") == pytest.approx((90, 2.99, 40), abs=0.01)


def test_voxels_collide_at_full_detail_and_caves_are_empty(daemon):
    daemon.draw("camera eye=0,50,9000 target=0,50,9999", "voxels rock box=-500,-500,-500,499,499,499 scale=2",
                "voxels rock box=10,10,10,12,12,12 color=none", "node ball mesh=sphere position=23,23,23")
    for size, collide in (5.9, False), (6.1, True):
        daemon.draw(f"node ball scale={size}")
        assert pairs(daemon) == [("ball", "rock")] * collide
    daemon.draw("remove ball kind=node", "voxels gem at=22,22,22")
    assert pairs(daemon) == []
    daemon.draw("voxels gem at=25,22,22")
    assert pairs(daemon, "node=gem") == [("gem", "rock")]


@pytest.mark.parametrize("cull", ["on", "off"])
def test_a_crowd_of_boxes_as_it_changes(daemon, cull):
    random = np.random.default_rng(3)
    places = {f"b{i:03}": random.uniform(-8, 8, 3) for i in range(400)}
    daemon.draw("begin", f"scene . samples=1 cull={cull}", "camera eye=0,0,20 target=0,0,0 ortho=16",
                "node group",
                *[f"node {name} mesh=box position={numbers(at)} parent={'group' * (name < 'b100')}"
                  for name, at in places.items()], "commit")
    for step in range(4):
        for name in f"b{step:03}", f"new{step}":
            places[name] = places[f"b2{step:02}"] + random.uniform(-1, 1, 3)
            daemon.draw(f"node {name} mesh=box position={numbers(places[name])}")
        daemon.draw(f"remove b3{step:02} kind=node")
        del places[f"b3{step:02}"]
        names = sorted(places)
        at = np.array([places[name] for name in names])
        overlaps = abs(at[:, None] - at).max(axis=2) < 1
        expected = [(names[i], names[j]) for i, j in np.argwhere(overlaps) if i < j]
        assert pairs(daemon) == expected
        assert pairs(daemon, "node=group") == [(a, b) for a, b in expected if a < "b100" <= b]
        assert pairs(daemon, f"node=new{step}") == [(b, a) for a, b in expected if b == f"new{step}"]
        for x, y in random.integers((40, 0), (280, 240), (12, 2)):
            met = abs(at[:, :2] - ((x - 159.5) / 15, (119.5 - y) / 15)).max(axis=1) < 0.5
            nearest = names[np.where(met, at[:, 2], -99).argmax()] if met.any() else "-"
            assert pick(daemon, x, y).args == [nearest]


@pytest.mark.parametrize("crowd", [0, 200])
@pytest.mark.parametrize("way", ["skin", "morph"])
def test_a_mesh_collides_in_the_shape_of_its_pose(daemon, way, crowd):
    """A ribbon of several clusters lies along x. Its end rises by 2 a second, through a level plane."""
    rest = np.array([(x, 0, z) for x in np.linspace(0, 4, 201) for z in (-0.1, 0.1)])
    indices = [(i, i + 1, i + 2) for i in range(len(rest) - 2)]
    share = rest[:, :1] / 4
    shape, motion = {
        "skin": (f"joints={numbers([(0, 1, 0, 0)] * len(rest))} "
                 f"weights={numbers(share * (-1, 1, 0, 0) + (1, 0, 0, 0))}",
                 ["node foot", "node tip", "joint ribbon 0 foot", "joint ribbon 1 tip",
                  "keyframes tip times=0,4 values=0,0,0,0,8,0"]),
        "morph": (f"morphs={numbers(share * (0, 8, 0))}",
                  ["keyframes ribbon property=weights times=0,4 values=0,1"])}[way]
    daemon.draw("timeline hold=on", "begin",
                *[f"node far{i} mesh=box position={2 * i},-9,0" for i in range(crowd)],
                f"mesh ribbon positions={numbers(rest)} indices={numbers(indices)} {shape}",
                "node ribbon mesh=ribbon", *motion, "node roof mesh=plane scale=20 position=0,3,0",
                "node ball mesh=sphere scale=0.5 position=3,0,0", "commit")
    assert pairs(daemon) == [("ball", "ribbon")]
    daemon.draw("timeline advance=1s")
    assert pairs(daemon) == []
    for second in 2, 3:
        daemon.draw("timeline advance=1s")
        reply, = daemon.ask("collisions node=ribbon")
        assert reply["with"] == "roof"
        assert vector(reply, "position")[:2] == pytest.approx((6 / second, 3), abs=1e-3)
