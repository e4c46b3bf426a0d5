"""`rasterctl model` on files that the tests write, and on the public samples."""

import base64
import io
import json
import struct

import numpy as np
import pytest

from harness import program, run
from pictures import pixel, psnr, read_png

# A lopsided tetrahedron, so that any turn or mirroring shows.
POINTS = np.array([(0, 0, 0), (2, 0.25, 0), (0.5, 1.5, 0.25), (0.75, 0.5, 1.25)], "<f4")
FACES = np.array([(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)], "<u4")
CAMERA = "camera eye=1.5,1,6 target=1,0.5,0"


def row(values, separator=" "):
    return separator.join(str(value) for value in np.ravel(values))


def obj(points=POINTS, faces=FACES, head=""):
    return (head + "".join(f"v {row(point)}\n" for point in points)
            + "".join(f"f {row(face + 1)}\n" for face in faces)).encode()


def text_stl():
    facets = ("facet normal 0 0 0\nouter loop\n" + "".join(f"vertex {row(point)}\n" for point in corners)
              + "endloop\nendfacet\n" for corners in POINTS[FACES])
    return ("solid t\n" + "".join(facets) + "endsolid t\n").encode()


def binary_stl():
    # The normals point the wrong way, as some writers leave them.
    facets = (np.cross(c - a, b - a).tobytes() + np.array([a, b, c]).tobytes() + bytes(2)
              for a, b, c in POINTS[FACES])
    return b"solid, though binary".ljust(80) + struct.pack("<I", len(FACES)) + b"".join(facets)


def ply_header(form, faces, more=""):
    return (f"ply\nformat {form} 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
            f"property float z\n{more}element face {faces}\nproperty list uchar uint vertex_indices\n"
            "end_header\n").encode()


def text_ply(color="", faces=FACES):
    more = "property uchar red\nproperty uchar green\nproperty uchar blue\n" if color else ""
    lines = [f"{row(point)} {color}".strip() for point in POINTS] + [f"3 {row(face)}" for face in faces]
    return ply_header("ascii", len(faces), more) + "".join(line + "\n" for line in lines).encode()


def binary_ply(points=POINTS, order="<"):
    return (ply_header("binary_little_endian" if order == "<" else "binary_big_endian", len(FACES))
            + points.astype(order + "f4").tobytes()
            + b"".join(b"\3" + face.astype(order + "u4").tobytes() for face in FACES))


BUFFER = POINTS.tobytes() + FACES.tobytes()


def gltf_document(uri=None, nodes=({"mesh": 0},), roots=(0,), material=None):
    primitive = {"attributes": {"POSITION": 0}, "indices": 1} | ({"material": 0} if material else {})
    return json.dumps({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": roots}], "nodes": nodes,
        "meshes": [{"primitives": [primitive]}],
        "buffers": [{"byteLength": len(BUFFER)} | ({"uri": uri} if uri else {})],
        "bufferViews": [{"buffer": 0, "byteOffset": offset, "byteLength": 48} for offset in (0, 48)],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3",
                       "min": POINTS.min(0).tolist(), "max": POINTS.max(0).tolist()},
                      {"bufferView": 1, "componentType": 5125, "count": 12, "type": "SCALAR"}],
    } | ({"materials": [material]} if material else {}), indent=1).encode()


def gltf(**options):
    return gltf_document("data:application/octet-stream;base64," + base64.b64encode(BUFFER).decode(),
                         **options)


def glb():
    document = gltf_document()
    document += b" " * (-len(document) % 4)
    chunks = (struct.pack("<I4s", len(document), b"JSON") + document
              + struct.pack("<I4s", len(BUFFER), b"BIN") + BUFFER)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


TEXT_FILES = {"t.obj": obj(), "text.stl": text_stl(), "text.ply": text_ply(), "t.gltf": gltf()}
FILES = TEXT_FILES | {"binary.stl": binary_stl(), "little.ply": binary_ply(),
                      "big.ply": binary_ply(order=">"), "t.glb": glb()}


@pytest.fixture
def show(daemon, tmp_path):
    """show(name, data, *keys) writes a file, loads it, and gives the screen."""
    def load(name, data, *keys):
        (tmp_path / name).write_bytes(data)
        daemon.ctl("model", tmp_path / name, *keys)
        return daemon.screenshot()

    return load


def by_hand(daemon, *placings):
    """The picture of flat-faced tetrahedra with these corners, made with `mesh` and `node`."""
    corners = np.concatenate([points[faces] for points, faces in placings])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, axis=0)
    daemon.draw(f"mesh m positions={row(corners, ',')} normals={row(normals, ',')}",
                "material bare shading=pbr color=0.68 roughness=0.35", "node n mesh=m material=bare")
    picture = daemon.screenshot()
    assert picture.any(axis=2).sum() > 1000
    daemon.draw("remove n kind=node")
    return picture


def middle(picture):
    return pixel(picture, 160, 120)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_picture(daemon, show, name):
    daemon.draw(CAMERA)
    expected = by_hand(daemon, (POINTS, FACES))
    data = FILES[name]
    assert psnr(show(name, data), expected) > 50
    assert psnr(show(name.upper(), data), expected) > 50
    assert psnr(show("no extension", data), expected) > 50
    daemon.draw("remove model kind=node")
    daemon.ctl("model", "-", input=data, text=False)
    assert psnr(daemon.screenshot(), expected) > 50


@pytest.mark.parametrize("name", TEXT_FILES)
def test_text_as_people_save_it(show, name):
    data = FILES[name]
    expected = show(name, data)
    for variant in (data.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + data, data.rstrip(), data + b"\n\n",
                    b"\n" + data, data.replace(b" ", b"\t"), data.replace(b"\n", b"\n\n"),
                    data.replace(b"\n", b" \n"), data.replace(b"\n", b"\n  ")):
        assert (show(name, variant) == expected).all(), variant[:60]


def test_binary_ply_whose_data_starts_like_a_line_end(daemon, show):
    daemon.draw(CAMERA)
    expected = show("t.ply", binary_ply())
    for byte in b"\n\r ":
        points = POINTS.copy()
        points.view(np.uint8)[0, 0] = byte
        assert psnr(show("t.ply", binary_ply(points)), expected) > 50


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_size_does_not_matter(show, scale):
    assert psnr(show("t.obj", obj(POINTS * scale)), show("t.obj", obj())) > 45


def test_gltf_node_transforms(daemon, show, tmp_path):
    daemon.draw("camera eye=1,2,14 target=0,0,0")
    half = 0.5 ** 0.5
    nodes = [{"children": [1, 2], "scale": [1.5, 1, 1], "translation": [-3, 0, 0]},
             {"mesh": 0, "rotation": [0, half, 0, half]},
             {"mesh": 0, "rotation": [0, 0, 0.6, 0.8], "translation": [0, -3, 0]},
             {"mesh": 0, "scale": [-1, 1, 1], "rotation": [0.5, 0.5, 0.5, 0.5], "translation": [2, 1, 0]},
             {"mesh": 0, "translation": [0, 2, 0]}]
    x, y, z = POINTS.T
    expected = by_hand(daemon,
                       (np.stack([1.5 * z - 3, y, -x], 1), FACES),
                       (np.stack([1.5 * (0.28 * x - 0.96 * y) - 3, 0.96 * x + 0.28 * y - 3, z], 1), FACES),
                       (np.stack([z + 2, 1 - x, y], 1), FACES[:, ::-1]))
    (tmp_path / "the data.bin").write_bytes(BUFFER)
    assert psnr(show("t.gltf", gltf_document("the%20data.bin", nodes, [0, 3])), expected) > 45


def test_colours_of_the_file_and_of_keys(daemon, show, tmp_path):
    (tmp_path / "t.mtl").write_bytes(b"\xef\xbb\xbfnewmtl paint\r\n\tKd 0.2 0.4 1\r\n")
    painted = obj(head="mtllib t.mtl\nusemtl paint\n")
    linear = gltf(material={"pbrMetallicRoughness": {"baseColorFactor": [1, 0.2159, 0, 1]}})
    assert middle(show("t.obj", painted, "shading=unlit")) == (51, 102, 255)
    assert middle(show("t.gltf", linear, "shading=unlit")) == (255, 128, 0)
    assert middle(show("t.ply", text_ply("10 200 90"), "shading=unlit")) == (10, 200, 90)
    assert middle(show("t.ply", text_ply("10 200 90"), "shading=unlit", "color=red")) == (255, 0, 0)
    daemon.draw("material own shading=unlit color=lime")
    assert middle(show("t.obj", painted, "material=own")) == (0, 255, 0)
    daemon.draw("node model material=''")
    assert middle(daemon.screenshot())[2] > 100


def test_two_sidedness(daemon, show):
    daemon.draw("camera eye=0.8,0.55,0.4 target=0.8,0.55,-1")
    assert not show("t.gltf", gltf(material={"name": "m"})).any()
    assert show("t.gltf", gltf(material={"doubleSided": True})).all()
    assert not show("t.gltf", gltf(material={"doubleSided": True}), "twosided=off").any()


def test_node_keys_and_names(daemon, show):
    daemon.draw("camera eye=0,0,12 target=0,0,0")
    x, y, z = POINTS.T
    both = by_hand(daemon, (POINTS, FACES), (np.stack([-2 * y - 1, 2 * x - 2, 2 * z], 1), FACES))
    show("t.obj", obj(), "position=3,0,0")
    show("t.obj", obj(), "name=other", "position=-1,-2,0", "rotation=0,0,90", "scale=2")
    assert psnr(show("t.obj", obj()), both) > 45


def test_scene_keys_leave_the_selection_alone(daemon, tmp_path):
    (tmp_path / "t.obj").write_bytes(obj())
    (tmp_path / "script").write_text("model t.obj background=blue w=50%\n"
                                     "model t.obj scene=side background=lime x=50% w=50% h=50%\n"
                                     "rect 50% 50% 50% 50% fill=red\n")
    daemon.ctl("run", tmp_path / "script")
    picture = daemon.screenshot()
    assert [pixel(picture, x, y) for x, y in ((1, 1), (318, 1), (318, 238))] == [
        (0, 0, 255), (0, 255, 0), (255, 0, 0)]


def test_every_key_of_a_scene_and_percentages_are_passed_on(daemon, tmp_path):
    (tmp_path / "t.obj").write_bytes(obj())
    keys = ["bounces=3", "cull=off", "cascades=2", "shadowsize=64", "tap=on", "keep=on", "scene=side"]
    words = daemon.ctl("--print", "model", tmp_path / "t.obj", *keys, "roughness=25%").stdout.split()
    assert set(words) >= {*keys, "roughness=0.25"}


def test_loading_again_leaves_nothing_behind(daemon, show):
    show("t.gltf", gltf(nodes=[{"mesh": 0}] * 3, roots=[0, 1, 2]))
    daemon.draw("node model/part2 mesh=model/mesh0")
    show("t.obj", obj())
    assert "no node" in daemon.refused("remove model/part2 kind=node")
    daemon.draw("remove model kind=node")
    for kind in ("mesh", "material"):
        assert f"no {kind}" in daemon.refused(f"remove model/mesh0 kind={kind}")


def test_large_smooth_mesh_arrives_whole(daemon, show):
    side = 200
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, side), np.linspace(0, np.pi, side))
    points = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1)
    first = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).ravel()
    quads = first[:, None] + [0, 1, side + 1, side]
    daemon.draw("camera eye=0,0,5 target=0,0,0 ortho=2.4", "light l from=0,0,1")
    picture = show("ball.obj", obj(points.reshape(-1, 3).round(6), quads), "color=white", "specular=0",
                   "ambient=0")
    y, x = np.mgrid[:240, :320] + 0.5
    facing = np.sqrt((1 - ((x - 160) ** 2 + (y - 120) ** 2) / 100**2).clip(0))
    assert np.abs(picture[..., 0] - 255 * facing)[facing > 0.3].max() < 3


BAD_FILES = [
    *((name, b"", "empty") for name in ("e.obj", "e.stl", "e.ply", "e.glb")),
    *((name, FILES[name][:-15], "cut short") for name in FILES if name[-3:] in ("stl", "ply", "glb")),
    ("t.obj", obj()[:-3], "cut short"),
    ("hollow.ply", text_ply().replace(b"3 0 2 1", b"0"), "no vertices"),
    ("header.ply", text_ply()[:40], "cut short"),
    ("t.gltf", gltf()[:-15], "damaged"),
    ("lost.gltf", gltf_document("lost.bin"), "lost.bin"),
    ("points.obj", obj(faces=[]), "no triangles"),
    ("cycle.gltf", gltf(nodes=[{"mesh": 0, "children": [1]}, {"children": [0]}]), "cycle"),
    ("node.gltf", gltf(roots=[7]), "number 7 of 1 nodes"),
    ("count.gltf", gltf().replace(b'"count": 4', b'"count": 5'), "past its buffer"),
    ("index.gltf", gltf().replace(b'"count": 4', b'"count": 3'), "refers to number 3"),
    ("packed.gltf", gltf().replace(b"{", b'{"extensionsRequired": ["EXT_meshopt_compression"],', 1),
     "EXT_meshopt_compression"),
    ("index.obj", obj(faces=FACES + 1), "damaged"),
    ("index.ply", text_ply(faces=FACES + 1), "damaged"),
    ("nan.ply", binary_ply(POINTS * np.nan), "nan"),
    ("wide.obj", obj().decode().encode("utf-16"), "UTF-16"),
    ("notes.txt", b"Not a model at all.\n", "OBJ, STL, PLY"),
    ("missing.obj", None, "No such file"),
]


def test_bad_files_are_named_and_change_nothing(daemon, show, tmp_path):
    before = show("good.obj", obj())
    for name, data, cause in BAD_FILES:
        if data is not None:
            (tmp_path / name).write_bytes(data)
        errors = daemon.ctl("model", tmp_path / name, "background=red", status=1).stderr
        assert name in errors and cause in errors and errors.count("\n") == 1, (name, errors)
    assert "no node" in daemon.ctl("model", tmp_path / "good.obj", "parent=nobody", status=1).stderr
    assert (daemon.screenshot() == before).all()


def test_sample_models_are_framed_and_lit(daemon, corpus):
    files = [file for file in sorted((corpus / "models").rglob("*"))
             if file.suffix in (".obj", ".stl", ".ply", ".gltf", ".glb")]
    assert files
    for file in files:
        # A clip would be framed with room for all of its motion.
        assert daemon.ctl("model", file, "background=#ff00ff", "animation=none").stderr == "", file
        picture = daemon.screenshot()
        drawn = (picture != (255, 0, 255)).any(axis=2)
        y, x = np.nonzero(drawn)
        assert drawn.sum() > 1500 and max(np.ptp(x) / 320, np.ptp(y) / 240) > 0.7, file
        assert 0 < x.min() and x.max() < 319 and 0 < y.min() and y.max() < 239, file
        assert picture[drawn].max(axis=1).mean() > 25, file


def test_png_holds_the_pixels():
    pixels = np.random.default_rng(1).integers(0, 256, (7, 13, 3), np.uint8)
    command = (program("rasterd-png"), 13, 7)
    assert (read_png(io.BytesIO(run(*command, input=pixels.tobytes(), text=False).stdout)) == pixels).all()
    assert b"6 of 7 rows" in run(*command, input=pixels.tobytes()[:-1], text=False, status=1).stderr
