"""`rasterctl model` on MagicaVoxel files, judged by a reading of our own that follows each voxel's middle."""

import io
import itertools
import struct

import numpy as np
import pytest

import harness
from vox_files import HOOK, PALETTE, PEG, SCENE, chunk, group, ints, ladder, model, shape, transform, vox
from voxel_rays import HEIGHT, WIDTH, assert_shows

UNLIT = ["shading=unlit", "samples=1"]


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(WIDTH, HEIGHT)


def read_chunks(data):
    def number():
        return struct.unpack("<i", stream.read(4))[0]

    def pairs():
        return dict([stream.read(number()).decode() for _ in "kv"] for _ in range(number()))

    stream, models, nodes, hidden, palette = io.BytesIO(data[20:]), [], {}, set(), None
    while kind := stream.read(4):
        end = number() + number() + stream.tell()
        if kind == b"SIZE":
            size = np.array([number() for _ in "xyz"])
        elif kind == b"XYZI":
            models.append((size, np.frombuffer(stream.read(4 * number()), np.uint8).reshape(-1, 4)))
        elif kind == b"RGBA":
            palette = [-1] + [int.from_bytes(stream.read(4)[:3], "big") for _ in range(255)]
        elif kind in (b"nTRN", b"nGRP", b"nSHP", b"LAYR"):
            key, node = number(), pairs()
            if kind == b"nTRN":
                node.update(children=[number()], layer=[number(), number(), number()][1], **pairs())
            elif kind != b"LAYR":
                node["children" if kind == b"nGRP" else "models"] = [number() for _ in range(number())]
            if kind != b"LAYR":
                nodes[key] = node
            elif node.get("_hidden") == "1":
                hidden.add(key)
        stream.seek(end)
    return models, nodes, hidden, palette


def read_dense(data):
    """The colours with y up, and the corner of that array."""
    models, nodes, hidden, palette = read_chunks(data)
    cells = {}

    def visit(node, turn, shift):
        if node.get("_hidden") == "1" or node.get("layer") in hidden:
            return
        bits = int(node.get("_r", 4))
        rows = np.eye(3)[[bits & 3, bits >> 2 & 3, 3 - (bits & 3) - (bits >> 2 & 3)]]
        shift = shift + turn @ np.array(node.get("_t", "0 0 0").split(), int)
        turn = turn @ (rows * [[(-1) ** (bits >> bit & 1)] for bit in (4, 5, 6)])
        for child in node.get("children", []):
            visit(nodes[child], turn, shift)
        for size, voxels in (models[index] for index in node.get("models", [])):
            x, y, z = ((voxels[:, :3] + 0.5 - size // 2) @ turn.T + shift).T
            own = dict(zip(map(tuple, np.floor([x, z, -y]).astype(int).T), voxels[:, 3]))
            cells.update({cell: palette[color] for cell, color in own.items() if color and cell not in cells})

    visit(nodes[0], np.eye(3), np.zeros(3))
    places = np.array(list(cells))
    dense = np.full(np.ptp(places, axis=0) + 1, -1)
    dense[tuple((places - places.min(axis=0)).T)] = list(cells.values())
    return dense, places.min(axis=0)


def assert_reads(daemon, path, zoom=1):
    dense, corner = read_dense(path.read_bytes())
    daemon.ctl("model", str(path), *UNLIT)
    middle, size = corner + np.array(dense.shape) / 2, np.linalg.norm(dense.shape) / zoom
    return set().union(*(assert_shows(daemon, dense, corner, middle + size * np.array(way), middle)
                         for way in [(0.31, 0.62, 0.73), (-0.57, -0.52, -0.64)])), set(dense.flat) - {-1}


@pytest.mark.parametrize("name, width", [("placeholder.vox", 80), ("test_multiple_model_scene.vox", 280)])
def test_the_samples_show_their_colours(start_daemon, corpus, name, width):
    seen, colors = assert_reads(start_daemon(width, width * 3 // 4), corpus / "models/vox" / name)
    assert len(seen) >= 4 and seen <= colors


def test_groups_instances_and_hidden_parts(daemon, tmp_path):
    path = tmp_path / "nameless"
    path.write_bytes(vox(*SCENE, PALETTE))
    assert_reads(daemon, path, zoom=1.3)
    dense, corner = read_dense(path.read_bytes())
    # The hook stands on the ground, and its voxel 0,0,0 is at -1,0,-2.
    daemon.draw("voxels model/hook at=1,1,1 color=#123456")
    dense[tuple(np.array([0, 1, -1]) - corner)] = 0x123456
    assert 0x123456 in assert_shows(daemon, dense, corner, (5.2, 7.1, -9.3), (0, 2, 0))
    daemon.draw("node model/spare visible=on")


def test_all_48_rotations(daemon, tmp_path):
    codes = [a | b << 2 | signs << 4 for a, b in itertools.permutations(range(3), 2) for signs in range(8)]
    nodes = [transform(3 + i, 2, frame={"r": code, "t": f"{i % 8 * 7} {i // 8 * 7} 0"})
             for i, code in enumerate(codes)]
    path = tmp_path / "turns.vox"
    path.write_bytes(vox(HOOK, transform(0, 1), group(1, *range(3, 51)), shape(2, 0), *nodes, PALETTE))
    assert_reads(daemon, path, zoom=1.5)


def test_the_default_palette_and_frames_without_a_scene(daemon, tmp_path):
    known = {1: 0xffffff, 2: 0xffffcc, 7: 0xffccff, 37: 0xccffff, 215: 0x000033, 216: 0xee0000, 225: 0x110000,
             228: 0x00bb00, 236: 0x0000ee, 246: 0xeeeeee, 255: 0x111111}
    row = model((11, 1, 1), [(x, 0, 0, index) for x, index in enumerate(known)])
    path = tmp_path / "old.vox"
    path.write_bytes(vox(chunk("PACK", ints(2)), row, HOOK))
    daemon.ctl("model", str(path), *UNLIT)
    dense = np.array(list(known.values())).reshape(11, 1, 1)
    assert assert_shows(daemon, dense, (-5, 0, -1), (1.1, 4.2, 13), (0, 0, 0)) == set(known.values())
    daemon.ctl("model", str(path), "color=teal", *UNLIT)
    assert_shows(daemon, np.full_like(dense, 0x008080), (-5, 0, -1), (1.1, 4.2, 13), (0, 0, 0))


def test_a_model_that_takes_many_chunks_survives_printing(daemon, tmp_path):
    cells = np.argwhere(np.ones((25, 24, 23)))
    voxels = np.c_[cells, np.random.default_rng(1).integers(9, size=len(cells))].tolist()
    path = tmp_path / "noise.vox"
    path.write_bytes(vox(model((25, 24, 23), voxels), transform(0, 1), shape(1, 0), PALETTE))
    printed = harness.run(harness.program("rasterctl"), "--print", "model", str(path), *UNLIT).stdout
    daemon.draw(*printed.splitlines())
    assert_shows(daemon, *read_dense(path.read_bytes()), (31.1, 24.2, 43), (0, 0, 0))


WHOLE = vox(*SCENE)
DAMAGED = [
    *[(WHOLE[:size], "cut short") for size in (3, 19, 20, 50, len(WHOLE) - 1)],
    (b"not voxels at all, this", "not a MagicaVoxel"), (vox(), "no voxels"),
    (vox(model((2, 2, 2), [])), "no voxels"), (vox(PEG[:-1]), "MAIN has less"), (vox(PEG[:24]), "no XYZI"),
    (vox(PEG[24:]), "no SIZE"), (vox(PEG[:24], chunk("XYZI", ints(2**31 - 1))), "XYZI has less"),
    (vox(PEG[:24], chunk("XYZI", ints(0, 0))), "XYZI has more"), (vox(model((-1, 1, 1), [])), "on a side"),
    (vox(model((1, 1, 1), [(0, 1, 0, 1)])), "outside"), (vox(chunk("PACK", ints(2)), PEG), "2 models"),
    (vox(PEG, chunk("RGBA", bytes(99))), "RGBA has less"), (vox(PEG, transform(0, 1)), "no node 1"),
    (vox(PEG, transform(0, 1), group(1, 0)), "under itself"), (vox(PEG, transform(0, 0)), "should be"),
    (vox(PEG, transform(0, 1), shape(1, 1)), "model 1"), (vox(PEG, shape(1, 0), shape(1, 0)), "two nodes"),
    (vox(PEG, transform(0, 1, frame={"r": 5}), shape(1, 0)), "not a rotation"),
    (vox(PEG, transform(0, 1, frame={"t": "1 2"}), shape(1, 0)), "position"),
    (vox(PEG, *ladder(100, 2)), "262144"), (vox(PEG, *ladder(9000, 1)), "deeper"),
]


def test_damaged_files_are_refused_and_change_nothing(daemon, tmp_path):
    path = tmp_path / "broken.vox"
    path.write_bytes(WHOLE)
    daemon.ctl("model", str(path))
    picture = daemon.screenshot()
    for data, words in DAMAGED:
        path.write_bytes(data)
        message = daemon.ctl("model", str(path), status=1).stderr
        assert "broken.vox" in message and words in message
    assert picture.any() and (daemon.screenshot() == picture).all()
