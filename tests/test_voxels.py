"""`voxels` through the daemon, judged by rays through a dense array. See also tests/unit/body."""

import numpy as np
import pytest

from space import numbers
from voxel_rays import HEIGHT, UNLIT, WIDTH, assert_shows, march, rays

CORNER, SIDE = np.array([-20, -7, 14]), 44
EYES = [(51.3, 60.7, 97.1), (-58.2, -31.9, -22.4)]
MIDDLE = CORNER + SIDE / 2


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(WIDTH, HEIGHT)


def random_edit(random, dense):
    """Changes the array, and gives the keys that do the same."""
    color = int(random.integers(1, 1 << 24)) if random.random() < 0.6 else -1
    word = f"color=#{color:06x}" if color >= 0 else "color=none"
    kind = random.integers(4)
    if kind == 0:
        cells = random.integers(SIDE, size=(30, 3))
        dense[tuple(cells.T)] = color
        return f"at={numbers(cells + CORNER + 0.5)} {word}"
    if kind == 1:
        middle, radius = random.integers(10, SIDE - 10, 3), random.integers(40) / 4
        dense[((np.moveaxis(np.indices(dense.shape), 0, 3) - middle) ** 2).sum(axis=3) <= radius ** 2] = color
        return f"ball={numbers([*middle + CORNER, radius])} {word}"
    ends = random.integers(SIDE, size=(2, 3))
    box = dense[tuple(slice(low, high + 1) for low, high in np.sort(ends, axis=0).T)]
    if kind == 2:
        box[...] = color
        return f"box={numbers(ends + CORNER)} {word}"
    counts = np.diff([0, *np.sort(random.integers(box.size, size=8)), box.size])
    entries = random.integers(3, size=9)
    box[...] = np.repeat(np.array([-1, 0xff3300, 0x0066ff])[entries], counts).reshape(
        box.transpose(1, 2, 0).shape).transpose(2, 0, 1)
    return f"box={numbers(ends + CORNER)} colors=1,0.2,0,0,0.4,1 runs={numbers(np.c_[counts, entries])}"


def sculpt(daemon, random, dense, count, name="v"):
    daemon.draw(*UNLIT, *[f"voxels {name} material=plain {random_edit(random, dense)}" for _ in range(count)])


def used(daemon):
    return int(next(reply for reply in daemon.ask("stats") if reply.verb == "memory")["user_used"])


@pytest.mark.threads
def test_edits_show_as_in_a_dense_array(daemon):
    random, dense = np.random.default_rng(1), np.full((SIDE,) * 3, -1)
    for eye in EYES:
        sculpt(daemon, random, dense, 20)
        assert len(assert_shows(daemon, dense, CORNER, eye, MIDDLE)) > 4
    dense[18:26, 18:26, 18:26] = -1
    daemon.draw(f"voxels v box={numbers([CORNER + 18, CORNER + 25])} color=none")
    assert_shows(daemon, dense, CORNER, MIDDLE + (0.3, 0.2, 0.1), EYES[0], fov=100)


def test_pick_names_the_voxel_and_its_neighbour(daemon):
    dense = np.full((SIDE,) * 3, -1)
    sculpt(daemon, np.random.default_rng(2), dense, 20)
    turn = np.array([[0, 0, -2], [0, 2, 0], [-2, 0, 0]])
    eye, target = [numbers(turn @ point + (5, 6, 7)) for point in (EYES[0], MIDDLE)]
    daemon.draw("node v scale=2,2,-2 rotation=0,90,0 position=5,6,7", f"camera eye={eye} target={target}")
    colors, cells, before = march(dense, CORNER, EYES[0], rays(EYES[0], MIDDLE, 40))
    places = np.flatnonzero(colors >= 0)[::150]
    hits = daemon.ask(*[f"pick {WIDTH - 1 - i % WIDTH} {i // WIDTH}" for i in places])
    assert len(hits) > 10
    for i, hit in zip(places, hits):
        assert [hit["voxel"], hit["beside"]] == [",".join(map(str, each[i])) for each in (cells, before)]


def test_a_copy_goes_its_own_way_and_a_refusal_changes_nothing(daemon):
    random, dense = np.random.default_rng(3), np.full((SIDE,) * 3, -1)
    sculpt(daemon, random, dense, 12)
    copy = dense.copy()
    daemon.draw("voxels w from=v visible=off")
    sculpt(daemon, random, dense, 6)
    sculpt(daemon, random, copy, 6, "w")
    assert daemon.ask("begin", *["voxels v clear=on at=0,0,0"] * 50, "voxels v parent=nobody", "commit")
    assert_shows(daemon, dense, CORNER, EYES[0], MIDDLE)
    daemon.draw("voxels v clear=on", "voxels w visible=on")
    assert_shows(daemon, copy, CORNER, EYES[0], MIDDLE)


def test_mistakes_are_named(daemon):
    daemon.draw("node plain", "voxels rock")
    for keys, words in [("at=1,2", "X,Y,Z"), ("at=1,2,3 ball=0,0,0,1", "only one"),
                        ("color=red", "what to fill"),
                        ("ball=0,0,0,-1", "radius"), ("at=0,0,0 color=#ff000080", "opaque"),
                        ("at=0,0,0 colors=1,1,1,0,0,0", "each shape"), ("runs=1,1", "one box="),
                        ("box=0,0,0,1,1,1 runs=9,1", "only 8"), ("box=0,0,0,1,1,1 runs=1,2", "no entry 2"),
                        ("box=0,0,0,1,1,1 runs=1.5,1", "whole"), ("box=0,0,0,1,1,1 runs=1", "COUNT,ENTRY"),
                        ("from=plain", "not a node of voxels"), ("from=rok", "rock"),
                        ("from=rock clear=on", "not both")]:
        assert words in daemon.refused(f"voxels v {keys}")


def test_memory_follows_what_there_is(daemon):
    daemon.draw("scene . samples=1", "voxels v at=-30001,5,30001,30001,-30001,7")
    assert used(daemon) < 200e3
    daemon.draw("voxels v box=-30001,-30003,-30005,30007,30009,30011")
    assert used(daemon) < 1e6 and daemon.screenshot()[HEIGHT // 2, WIDTH // 2].any()
    sizes = []
    daemon.draw("voxels v clear=on box=0,0,0,9,9,9")
    for lap in range(60):
        daemon.draw(*[f"voxels v at={i},9,{lap % 10} color=#{lap:02x}{i:02x}ff" for i in range(10)])
        sizes.append(used(daemon))
    assert max(sizes[40:]) < max(sizes[20:40]) + 20e3


@pytest.mark.parametrize("detail", [5, 16])
def test_no_background_shows_between_levels(start_daemon, detail):
    daemon, random = start_daemon(480, 270), np.random.default_rng(4)
    lumps = np.c_[random.integers(-400, 400, 60), [0] * 60, random.integers(-400, 400, 60), [7] * 60]
    daemon.draw(*UNLIT, "scene . samples=4 background=blue", f"voxels v material=plain detail={detail}",
                "voxels v box=-9001,-500,-9001,9001,-1,9001 color=yellow",
                f"voxels v ball={numbers(lumps[:30])} color=red",
                f"voxels v ball={numbers(lumps[30:])} color=none",
                "voxels v box=128,0,-300,143,15,300 color=lime")
    for step in range(20):
        eye = (step * 2.3 - 90, 50 + step, step * 1.1)
        daemon.draw(f"camera eye={numbers(eye)} target=60,0,{step * 9 - 70} fov=30")
        assert not daemon.screenshot()[..., 2].any()


def test_far_voxels_are_merged_and_can_still_be_picked(daemon):
    cells = np.argwhere(np.indices((40, 40, 40)).sum(axis=0) % 2)
    daemon.draw(*UNLIT, "camera eye=20,20,900 target=20,20,0",
                f"voxels v material=plain at={','.join(map(str, cells.ravel()))}")
    assert used(daemon) < 1e6
    assert (daemon.screenshot()[57:63, 77:83] == 211).all()
    x, y, z = map(int, daemon.ask("pick 80 60")[0]["voxel"].split(","))
    assert (x + y + z) % 2 and abs(x - 22) < 4 and abs(y - 17) < 4 and z > 37


@pytest.mark.parametrize("keys", ["shadows=map", "shadows=volume", "render=raytrace passes=1"])
def test_a_roof_out_of_view_casts_a_shadow(daemon, keys):
    daemon.draw(f"scene . ambient=0.2 {keys}", "light sun from=0,1,0", "camera eye=0,40,1 target=0,0,0",
                "voxels v box=-40,-1,-40,40,-1,40,-40,70,-40,-1,70,40 color=white")
    daemon.ask("sync final=on")
    picture = daemon.screenshot().astype(int)
    assert abs(picture[:, :70] - 51).max() <= 1 and picture[:, 90:].min() >= 254


def test_any_transform_is_safe(daemon):
    daemon.draw("voxels v box=-900,-900,-900,900,900,900", "voxels v ball=900,900,900,9 color=none")
    for keys in ["scale=0", "scale=1,0,0", "scale=1e30", "scale=1e-30,1,1", "scale=1 position=1e30,0,0"]:
        daemon.draw(f"node v {keys}")
        assert daemon.ask("pick 50% 50%")[0].verb == "hit"


def test_it_comes_back_and_an_edit_saves_little(start_daemon, tmp_path):
    def restart(old=None):
        if old:
            old.stop()
        return start_daemon(WIDTH, HEIGHT, "--state-dir", str(tmp_path))

    def stored():
        return sum(path.stat().st_size for path in tmp_path.glob("pack-*"))

    daemon, random, dense = restart(), np.random.default_rng(5), np.full((SIDE,) * 3, -1)
    dust = random.integers(200, size=(12000, 3))
    sculpt(daemon, random, dense, 15)
    daemon.draw("voxels huge visible=off box=-30001,-30003,-30005,30007,30009,30011", "voxels none",
                f"voxels dust visible=off at={','.join(map(str, dust.ravel()))}",
                "voxels twin from=dust visible=off")
    before = used(daemon)
    daemon = restart(daemon)
    assert_shows(daemon, dense, CORNER, EYES[0], MIDDLE)
    assert used(daemon) < 1.5 * before
    daemon = restart(daemon)
    size = stored()
    daemon.draw("voxels dust at=9,9,9 color=red")
    daemon = restart(daemon)
    assert 0 < stored() - size < size / 8
    sculpt(daemon, random, dense, 5)
    assert_shows(daemon, dense, CORNER, EYES[1], MIDDLE)
    daemon.draw("node huge visible=on", "camera eye=40000,0.5,0.5 target=0,0.5,0.5")
    assert daemon.ask("pick 80 60")[0]["voxel"].startswith("30007,")
