"""Spin, keyframes, skins and morph targets against formulas, and what the player does and leaves alone."""

import os
import shutil

import numpy as np
import pytest

from probes import await_frames, await_sleep
from restarts import SAMPLES
from space import numbers

SIZE, VIEW = 160, 8
FRONT = ["scene view samples=1", f"camera eye=0,0,20 target=0,0,0 ortho={VIEW}",
         "material flat shading=unlit color=white twosided=on"]
CORNERS = np.array([[0.2, 0.1, 0], [1.4, 0.3, 0], [0.5, 1.2, 0]])


TRIANGLE = [*FRONT, f"mesh tri positions={numbers(CORNERS)}", "node n mesh=tri material=flat"]


@pytest.fixture
def client(start_daemon):
    return start_daemon(SIZE, SIZE).connect()


def turn(axis, degrees):
    """Rodrigues' formula."""
    x, y, z = np.array(axis) / np.linalg.norm(axis)
    cross, angle = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def quaternion(axis, degrees):
    half = np.radians(degrees) / 2
    return np.append(np.sin(half) * np.array(axis) / np.linalg.norm(axis), np.cos(half))


def affine(linear=np.eye(3), position=(0, 0, 0)):
    return np.block([[linear, np.reshape(position, (3, 1))], [np.zeros((1, 3)), 1]])


def assert_shows(client, triangles):
    """Every pixel that is not within a tenth of one of an edge is lit just where the triangles are."""
    columns, rows = np.meshgrid(np.arange(SIZE) + 0.5, np.arange(SIZE) + 0.5)
    x, y = (columns / SIZE - 0.5) * VIEW, (0.5 - rows / SIZE) * VIEW
    depth = np.full(x.shape, -np.inf)
    for corners in np.reshape(triangles, (-1, 3, 3)):
        sides = np.array([((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) / np.hypot(*(b - a)[:2])
                          for a, b in zip(corners, np.roll(corners, -1, 0))])
        depth = np.maximum(depth, np.maximum(sides.min(0), (-sides).min(0)))
    clear = abs(depth) > 0.1 * VIEW / SIZE
    assert (depth > 0).sum() > 30
    assert np.array_equal(client.screenshot()[..., 0][clear] > 127, depth[clear] > 0)


PLACES = np.array([[-3, -2, 0], [1, 2, 0], [2, -3, 1]])


@pytest.mark.parametrize("mode, seconds, place", [
    ("step", 0, PLACES[0]), ("step", 1.49, PLACES[0]), ("step", 1.5, PLACES[1]), ("step", 4, PLACES[2]),
    ("linear", 0.2, PLACES[0]), ("linear", 0.75, 0.75 * PLACES[0] + 0.25 * PLACES[1]),
    ("linear", 3, 0.4 * PLACES[1] + 0.6 * PLACES[2]), ("linear", 4e8 + 1, (PLACES[0] + PLACES[1]) / 2),
])
def test_step_and_linear(client, mode, seconds, place):
    client.draw(*TRIANGLE, f"keyframes n times=0.5,1.5,4 values={numbers(PLACES)} interpolation={mode}",
                f"node n time={seconds}")
    assert_shows(client, CORNERS + place)


def test_cubic_in_chunks(client):
    start, leaving, arriving, end = np.array([[-2, -1, 0], [0, 4, 0], [3, -1, 0], [1, 0.5, 0]])
    client.draw(*TRIANGLE, f"keyframes n times=1 values=9,9,9,{numbers([start, leaving])} more=on",
                f"keyframes n times=3 values={numbers([arriving, end])},9,9,9 interpolation=cubic")
    for t in (0.2, 0.5, 0.9):
        client.draw(f"node n time={1 + 2 * t}s")
        assert_shows(client, CORNERS + (2 * t**3 - 3 * t**2 + 1) * start + 2 * (t**3 - 2 * t**2 + t) * leaving
                     + (-2 * t**3 + 3 * t**2) * end + 2 * (t**3 - t**2) * arriving)


def test_rotation_takes_the_short_way_at_an_even_pace(client):
    axis = (0.3, 0.2, 1)
    ends = [quaternion(axis, 10), -3 * quaternion(axis, 170)]
    client.draw(*TRIANGLE, f"keyframes n property=rotation times=0,1 values={numbers(ends)}",
                "keyframes n property=scale times=0,1 values=2,2,2,4,2,2",
                "node n position=0.5,-1,0 rotation=40,0,0 time=250ms")
    assert_shows(client, CORNERS * (2.5, 2, 2) @ turn(axis, 50).T + (0.5, -1, 0))
    client.draw("keyframes n property=rotation times=0,1 values=0,0,0,0,0,720",
                'keyframes n property=scale times="" values=""')
    assert_shows(client, CORNERS @ turn((0, 0, 1), 180).T + (0.5, -1, 0))


def test_spin_is_about_the_vertical_through_the_centre(client):
    client.draw(*TRIANGLE, "node top position=1,-1,0 rotation=0,0,90 scale=2", "node n parent=top",
                "node top spin=20 time=2.5")
    rest = 2 * CORNERS @ turn((0, 0, 1), 90).T + (1, -1, 0)
    centre = (rest.min(0) + rest.max(0)) / 2
    assert_shows(client, (rest - centre) @ turn((0, 1, 0), 50).T + centre)
    hit, = client.ask(f"pick {(centre[0] / VIEW + 0.5) * SIZE} {(0.5 - centre[1] / VIEW) * SIZE}")
    assert np.allclose(np.array(hit["normal"].split(","), float), turn((0, 1, 0), 50)[:, 2], atol=1e-3)


def skinned():
    """The lines for a ribbon of several clusters on four joints, and its triangles at 0.6 s."""
    rng = np.random.default_rng(5)
    rest = np.array([[x, y, 0] for y in np.linspace(-2, 2, 81) for x in (-0.5, 0.5)])
    indices = np.array([[i, i + 1, i + 2, i + 1, i + 3, i + 2] for i in range(0, len(rest) - 2, 2)])
    joints = np.array([rng.permutation(4) for _ in rest])
    weights = 3 * np.exp(-(rest[:, 1:2] + 1.5 - joints) ** 2)
    bulge = np.array([[x * np.cos(y), 0, 0] for x, y, _ in rest])
    lines = [*FRONT, "node rig position=0.3,0,0",
             f"mesh ribbon positions={numbers(rest)} indices={numbers(indices)} joints={numbers(joints)} "
             f"weights={numbers(weights)} morphs={numbers(bulge)}",
             "node body parent=rig position=5,5,5 scale=3", "morph body weights=0.5",
             "node part parent=body mesh=ribbon material=flat"]
    world, matrices = affine(position=(0.3, 0, 0)), []
    for i, degrees in enumerate((-20, 50, 40, -70)):
        offset, axis = (0, 1 if i else -1.5, 0), (0.2 * i, 0.1, 1)
        bind = affine(turn((0, 0, 1), 5 * i), (0, 1.5 - i, 0))
        ends = [quaternion(axis, 0), quaternion(axis, degrees)]
        columns = " ".join(f"{key}={numbers(bind[:3, k])}" for k, key in enumerate(("x", "y", "z", "origin")))
        lines += [f"node j{i} parent={f'j{i - 1}' if i else 'rig'} position={numbers(offset)}",
                  f"keyframes j{i} property=rotation times=0,1 values={numbers(ends)} clip=2 title=bend",
                  f"joint body {i} j{i} {columns}"]
        world = world @ affine(turn(axis, 0.6 * degrees), offset)
        matrices.append(world @ bind)
    blends = np.einsum("vj,vjab->vab", weights / weights.sum(1, keepdims=True), np.array(matrices)[joints])
    posed = np.einsum("vab,vb->va", blends, np.c_[rest + 0.5 * bulge, np.ones(len(rest))])[:, :3]
    return [*lines, "node rig animation=bend time=0.6"], posed[indices.reshape(-1, 3)]


def test_skinned_vertices(client):
    lines, triangles = skinned()
    client.draw(*lines)
    assert_shows(client, triangles)
    for corners in triangles[::9]:
        column, row = (np.array([1, -1]) * corners.mean(0)[:2] / VIEW + 0.5) * SIZE
        hit, = client.ask(f"pick {column} {row}")
        position = np.array(hit["position"].split(","), float)
        shares = np.linalg.solve(np.concatenate([triangles[..., :2], np.ones((len(triangles), 3, 1))], 2)
                                 .transpose(0, 2, 1), np.tile([[[position[0]], [position[1]], [1]]],
                                                              (len(triangles), 1, 1)))[..., 0]
        heights = (shares * triangles[..., 2]).sum(1)[shares.min(1) > -1e-4]
        assert position[2] == pytest.approx(heights.max(), abs=1e-3)


def test_skinned_and_morphed_normals_are_lit(client):
    client.draw(*TRIANGLE, "material flat shading=phong specular=0", "scene . ambient=0",
                "light sun from=0,0,1",
                f"mesh tri normals={numbers([0, 0, 1] * 3)} joints={numbers([0] * 12)} "
                f"weights={numbers([1, 0, 0, 0] * 3)} morphs={numbers([0] * 9)} "
                f"morphnormals={numbers([1, 0, 0] * 3)}",
                "node bone rotation=0,20,0 scale=2,1,1", "joint n 0 bone", "morph n weights=1")
    normal = turn((0, 1, 0), 20) @ (0.5, 0, 1)
    assert client.screenshot().max() == pytest.approx(255 * normal[2] / np.linalg.norm(normal), abs=1.5)


def test_morph_targets(client):
    targets = np.array([[[-2, 0, 0], [0, 0, 0], [0, 1, 0]], [[0, -2, 0], [1, -1, 0], [0, 0, 0]]])
    client.draw(*TRIANGLE, f"mesh tri morphs={numbers(targets)}")
    assert_shows(client, CORNERS)
    client.draw("morph n weights=1,-0.25")
    assert_shows(client, CORNERS + targets[0] - 0.25 * targets[1])
    client.draw("keyframes n property=weights times=0,2 values=0,1,1,0", "node n time=0.5")
    assert_shows(client, CORNERS + 0.25 * targets[0] + 0.75 * targets[1])
    client.draw("node n animation=none")
    assert_shows(client, CORNERS + targets[0] - 0.25 * targets[1])


def test_vertices_that_start_alike_can_part(client):
    apart = np.array([[0, 0, 0]] * 3 + [[-2, -2, 0]] * 3)
    client.draw(*TRIANGLE, f"mesh tri positions={numbers([CORNERS, CORNERS])} morphs={numbers(apart)}",
                "morph n weights=1")
    assert_shows(client, np.vstack([CORNERS, CORNERS]) + apart)


def test_choosing_clips(client):
    client.draw(*TRIANGLE, "node top time=1", "node n parent=top",
                "keyframes n times=0,2 values=0,0,0,-4,0,0 title=walk",
                "keyframes n property=scale times=0,4 values=1,1,1,5,5,5 clip=1 title=grow")
    assert_shows(client, 2 * CORNERS + (-2, 0, 0))
    client.draw("keyframes n times=0,2 values=0,0,0,0,-4,0 clip=2 title=fall")
    for choice, expected in [('""', CORNERS + (-2, 0, 0)), ("grow", 2 * CORNERS), ("2", CORNERS + (0, -2, 0)),
                             ("ALL", 2 * CORNERS + (-2, 0, 0)), ("none", CORNERS)]:
        client.draw(f"node top animation={choice}")
        assert_shows(client, expected)
    message = client.refused("node top animation=wlak")
    assert "0 (walk), 1 (grow), 2 (fall)" in message and '"walk"' in message


REFUSALS = [
    ("node n animation=0", "has no animation"),
    ("keyframes m times=0 values=0,0,0", "no node"),
    ("keyframes n times=1,0 values=0,0,0,1,1,1", "must rise"),
    ("keyframes n times=-1 values=0,0,0", "from 0"),
    ("keyframes n times=0,1 values=0,0,0", "needs 3"),
    ("keyframes n times=0,1 values=0,0,0,1,1,1 interpolation=cubic", "in-tangent"),
    ("keyframes n times=0,1", "missing values="),
    ("keyframes n", "missing times="),
    ("joint n 0 bone", "no node"),
    ("mesh tri morphs=1,2,3", "each target needs 9"),
    ("mesh tri morphnormals=1,2,3", "morphs= has 0"),
    (f"mesh tri joints={numbers([0] * 12)}", "go together"),
    ("mesh tri joints=0,0,0,0 weights=1,0,0,0", "needs 4"),
    (f"morph n weights={numbers([0] * 1025)}", "limit"),
]


def test_refusals(client):
    client.draw(*TRIANGLE)
    for line, words in REFUSALS:
        assert words in client.refused(line)
    assert_shows(client, CORNERS)


def test_extreme_skins_do_no_harm(client):
    client.draw(*TRIANGLE, f"mesh tri joints={numbers([0, 1, 7, 4096] * 3)} weights={numbers([0] * 12)}",
                "node bone scale=1e30", "joint n 1 bone x=1e30,0,0")
    assert_shows(client, CORNERS)
    client.draw(f"mesh tri weights={numbers([1e30] * 12)}", "camera reset=on", "node bone spin=9")
    client.draw("node bone scale=0", "node n scale=0")
    client.draw(*TRIANGLE, "remove bone kind=node", f"mesh tri weights={numbers([1] * 12)}", "node n scale=1")
    assert_shows(client, CORNERS)


def test_framing_holds_still_and_contains_the_motion(client):
    client.draw("scene view", "material red shading=unlit color=red",
                "material blue shading=unlit color=blue",
                "node post mesh=box material=blue position=0,-6,0", "node top",
                "node arm parent=top mesh=box material=red scale=9,1,1 spin=45",
                "keyframes arm times=0,3.01,3.02,8 values=0,0,0,0,9,0,4,0,0,4,0,0 interpolation=step")
    posts, margins = [], []
    for seconds in (0, 1, 2, 3.015, 4, 5, 6, 7):
        client.draw(f"node top time={seconds}")
        picture = client.screenshot()
        posts.append(picture[..., 2])
        lit = np.argwhere(picture.any(2))
        margins.append(min(lit.min(), SIZE - 1 - lit.max()))
    assert all(np.array_equal(post, posts[0]) for post in posts) and posts[0].any()
    assert 0 < min(margins) < SIZE / 6


@pytest.mark.parametrize("halt, resume", [
    ("node n time=0.3", "node n play=on"),
    ("node n play=off", "node n play=on"),
    ("node n spin=0", "node n spin=200"),
    ("node n visible=off", "node n visible=on"),
    ("layer view visible=off", "layer view visible=on"),
    ("layer view x=100%", "layer view x=0"),
    ("clear fill=red layer=cover", "layer cover opacity=0.5"),
    ("power off", "power on"),
])
def test_frames_come_only_while_motion_shows(start_daemon, halt, resume):
    daemon = start_daemon(SIZE, SIZE)
    client = daemon.connect()
    client.draw(*TRIANGLE, "node n spin=200")
    await_frames(client)
    client.ask(halt)
    await_sleep(daemon)
    client.ask(resume)
    await_frames(client)


def test_a_scene_outside_its_parent_plays(client):
    client.draw("layer corner w=4 h=4", "scene corner/view x=20 y=20 w=99 h=99", "node n mesh=box spin=200")
    await_frames(client, 5)


@pytest.mark.threads
def test_commands_go_on_while_it_plays(client):
    client.draw(*TRIANGLE, "node n spin=500")
    for step in range(40):
        client.draw(f"node n position=0,{step / 40},0" if step % 2 else f"rect {step} 0 2 2 fill=red")
    await_frames(client)
    assert (client.screenshot()[0, :40] == (255, 0, 0)).all()
    client.draw("remove view")
    assert not client.screenshot().any()


@pytest.mark.threads
def test_restart(start_daemon, tmp_path):
    lines, triangles = skinned()
    first = start_daemon(SIZE, SIZE, "--state-dir", tmp_path)
    first.draw(*lines)
    first.stop()

    second = start_daemon(SIZE, SIZE, "--state-dir", tmp_path)
    client = second.connect()
    client.draw("scene view", "node rig animation=bend")
    assert_shows(client, triangles)
    client.draw("node rig play=on")
    second.stop()

    client = start_daemon(SIZE, SIZE, "--state-dir", tmp_path).connect()
    saved = (tmp_path / "root").stat().st_mtime_ns
    await_frames(client, 40)
    assert (tmp_path / "root").stat().st_mtime_ns == saved
    client.draw("scene view", "node rig time=0.6")
    assert_shows(client, triangles)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can have the sample's scene rendered again")
def test_stored_motion_still_opens(start_daemon, tmp_path):
    """The sample is the state directory after root has sent the lines of `skinned`. Never change it."""
    shutil.copytree(SAMPLES / "format-1-motion", tmp_path / "state")
    client = start_daemon(SIZE, SIZE, "--state-dir", tmp_path / "state").connect()
    client.draw("scene view", "node rig animation=bend")
    assert_shows(client, skinned()[1])


def test_a_tilted_skin_stands_on_the_ground(daemon):
    daemon.draw('scene s background=white ground=on\ncamera eye=0,3,6 target=0,0,0\n'
                'material m twosided=on\nmesh m positions="0,-1,0 1,1,0 -1,1,0"\n'
                'node n mesh=m material=m rotation=0,0,20')
    rigid = daemon.screenshot().astype(int)
    daemon.draw('mesh m scene=s joints="0,0,0,0 0,0,0,0 0,0,0,0" weights="1,0,0,0 1,0,0,0 1,0,0,0"\n'
                'node bone scene=s parent=n\njoint n 0 bone scene=s')
    assert (abs(daemon.screenshot() - rigid) > 16).any(axis=2).sum() < 20
