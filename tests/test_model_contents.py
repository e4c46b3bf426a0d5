"""What `rasterctl model` makes of a file's textures, materials, hierarchy and motion."""

import base64
import io
import json
import os
import pty
import re
import select
import subprocess

import numpy as np
import pytest
from PIL import Image

from harness import TIMEOUT, environment, program
from pictures import pixel, psnr

# Under this camera a unit is 100 pixels.
CAMERA = "camera eye=0,0,9 target=0,0,0 ortho=2.4"
SQUARE = np.array([(-1, 1, 0), (-1, -1, 0), (1, 1, 0), (1, -1, 0)], float)
UVS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], float)
POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, STRIP, FAN = range(7)
RED, GREEN, BLUE, YELLOW, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (0, 0, 0)
QUARTERS = [RED, GREEN, BLUE, YELLOW]
SQUARE_OBJ = ("mtllib m.mtl\nusemtl m\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
              "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n")


def png(colors=QUARTERS, side=16):
    file = io.BytesIO()
    Image.fromarray(np.uint8(colors).reshape(2, 2, -1)).resize((side, side), Image.NEAREST).save(file, "PNG")
    return file.getvalue()


def uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def at(picture, x, y):
    return pixel(picture, int(160 + 100 * x), int(120 - 100 * y))


def quarters(picture):
    return [at(picture, x, y) for y in (0.5, -0.5) for x in (-0.5, 0.5)]


def box(picture):
    """Left, bottom, right and top of what is drawn, in units."""
    y, x = np.nonzero(picture.max(axis=2) > 127)
    sides = x.min() - 160, 119 - y.max(), x.max() - 159, 120 - y.min()
    return pytest.approx([side / 100 for side in sides], abs=0.015)


class Gltf(dict):
    """A document with one unlit square, to be changed."""

    def __init__(self, points=SQUARE):
        super().__init__(asset={"version": "2.0"}, nodes=[{"mesh": 0}])
        self.material = {"pbrMetallicRoughness": {}, "extensions": {"KHR_materials_unlit": {}}}
        self.attributes = {"POSITION": self.array(points), "TEXCOORD_0": self.array(np.resize(UVS, (6, 2)))}
        self.primitive = {"attributes": self.attributes, "mode": STRIP, "material": 0}
        self.update(materials=[self.material], meshes=[{"primitives": [self.primitive]}])

    def add(self, kind, **item):
        self.setdefault(kind, []).append(item)
        return len(self[kind]) - 1

    def view(self, data, **more):
        return self.add("bufferViews", buffer=self.add("buffers", uri=uri(data), byteLength=len(data)),
                        byteLength=len(data), **more)

    def array(self, values, kind="<f4", **more):
        values = np.array(values, kind).reshape(len(values), -1)
        return self.add("accessors", bufferView=self.view(values.tobytes()), count=len(values),
                        componentType={"<f4": 5126, "<u2": 5123, "u1": 5121}[kind],
                        type={1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}"), **more)

    def texture(self, image=None, **sampler):
        source = self.add("images", **(image or {"bufferView": self.view(png())}))
        return {"index": self.add("textures", source=source, sampler=self.add("samplers", **sampler))}

    def paint(self, image=None, **sampler):
        self.material["pbrMetallicRoughness"]["baseColorTexture"] = use = self.texture(image, **sampler)
        return use

    def animate(self, node, path, times, values, interpolation="LINEAR", **more):
        self.add("animations", channels=[{"sampler": 0, "target": {"node": node, "path": path}}], **more,
                 samplers=[{"input": self.array(times), "output": self.array(values),
                            "interpolation": interpolation}])


@pytest.fixture
def show(daemon, tmp_path):
    """show(contents, *keys) loads a document or a text, and gives the screen. It must load in silence."""
    daemon.draw(CAMERA)

    def load(contents, *keys, name="m.gltf"):
        (tmp_path / name).write_text(contents if isinstance(contents, str) else json.dumps(contents))
        assert daemon.ctl("model", tmp_path / name, *keys).stderr == ""
        return daemon.screenshot()

    return load


def test_textures_are_upright_wherever_they_are_kept(show, tmp_path):
    (tmp_path / "Maps").mkdir()
    (tmp_path / "Maps/My Skin.PNG").write_bytes(png())
    for image in None, {"uri": uri(png())}, {"uri": "Maps/My%20Skin.PNG"}:
        model = Gltf()
        model.paint(image)
        assert quarters(show(model)) == QUARTERS
    for path in "Maps/My Skin.PNG", ".\\maps\\my skin.png", "C:\\Work\\MAPS\\my skin.png":
        (tmp_path / "M.MTL").write_text(f"newmtl m\nKd 1 1 1\nmap_Kd {path}\n")
        assert quarters(show(SQUARE_OBJ, "shading=unlit", name="m.obj")) == QUARTERS, path


def test_tga_textures(show, tmp_path):
    (tmp_path / "m.mtl").write_text("newmtl m\nKd 1 1 1\nmap_Kd t.tga\n")
    for mode, runs, orientation in ("RGB", False, -1), ("RGBA", True, 1), ("RGB", True, -1), ("L", False, 1):
        image = Image.open(io.BytesIO(png())).convert(mode)
        image.save(tmp_path / "t.tga", rle=runs, orientation=orientation)
        expected = [image.convert("RGB").getpixel((x, y)) for y in (0, 15) for x in (0, 15)]
        assert quarters(show(SQUARE_OBJ, "shading=unlit", name="m.obj")) == expected, mode


def test_what_is_missing_is_named_and_the_model_shows(daemon, tmp_path):
    (tmp_path / "m.obj").write_text(SQUARE_OBJ)
    assert "m.mtl" in daemon.ctl("model", tmp_path / "m.obj").stderr
    (tmp_path / "cut.png").write_bytes(png()[:50])
    for name, cause in ("lost.png", "no such file"), ("cut.png", "truncated"):
        (tmp_path / "m.mtl").write_text(f"newmtl m\nKd 0 0 1\nmap_Kd {name}\n")
        errors = daemon.ctl("model", tmp_path / "m.obj", "shading=unlit").stderr
        assert name in errors and cause in errors and errors.count("\n") == 1
        assert at(daemon.screenshot(), 0, 0) == BLUE


def test_samplers_and_moved_coordinates(show):
    for wrap, expected in (10497, [RED, GREEN]), (33071, [GREEN, GREEN]), (33648, [GREEN, RED]):
        model = Gltf()
        model.paint(wrapS=wrap)["extensions"] = {"KHR_texture_transform": {"offset": [1, 0]}}
        assert quarters(show(model))[:2] == expected
    model = Gltf()
    use = model.paint({"uri": uri(png(side=2))}, magFilter=9728)
    assert at(show(model), -0.05, 0.05) == RED
    use["extensions"] = {"KHR_texture_transform": {"offset": [0, 1], "rotation": np.pi / 2}}
    assert quarters(show(model)) == [BLUE, RED, YELLOW, GREEN]
    model.attributes["TEXCOORD_1"] = model.array(255 - 255 * UVS, "u1", normalized=True)
    use.update(texCoord=1, extensions={})
    assert quarters(show(model)) == QUARTERS[::-1]


def test_alpha_modes(show):
    model = Gltf()
    model.paint({"uri": uri(png([(*RED, alpha) for alpha in (0, 64, 192, 255)]))})
    for keys, expected in (({}, [255] * 4), ({"alphaMode": "BLEND"}, [0, 64, 192, 255]),
                           ({"alphaMode": "MASK"}, [0, 0, 255, 255]),
                           ({"alphaCutoff": 0.2}, [0, 255, 255, 255])):
        model.material.update(keys)
        assert np.array(quarters(show(model)))[:, 0] == pytest.approx(expected, abs=1), keys


def test_linear_vertex_colours(show):
    model = Gltf()
    model.attributes["COLOR_0"] = model.array([(65535, 14146, 0, 0)] * 4, "<u2", normalized=True)
    assert at(show(model), 0, 0) == (255, 128, 0)


def test_physical_material_equals_one_made_by_hand(daemon, show, tmp_path):
    model = Gltf()
    maps = {}
    lines = []
    for key, colors in zip(("texture", "metalroughmap", "normalmap", "occlusionmap", "emissivemap"),
                           np.random.default_rng(5).integers(90, 256, (5, 4, 3))):
        maps[key] = model.texture({"uri": uri(png(colors))})
        pixels = base64.b64encode(Image.open(io.BytesIO(png(colors))).tobytes()).decode()
        lines += [f"asset {key} w=16 h=16 format=rgb pixels={pixels}", f"material m {key}={key}"]
    model["materials"] = [{
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0.2159, 1, 1], "metallicFactor": 0.7,
                                 "roughnessFactor": 0.6, "baseColorTexture": maps["texture"],
                                 "metallicRoughnessTexture": maps["metalroughmap"]},
        "normalTexture": maps["normalmap"] | {"scale": 0.5}, "emissiveFactor": [0, 0.2159, 0],
        "occlusionTexture": maps["occlusionmap"] | {"strength": 0.8}, "emissiveTexture": maps["emissivemap"]}]
    loaded = show(model)
    daemon.draw("remove model kind=node", *lines,
                "material m shading=pbr color=#ff80ff metallic=0.7 roughness=0.6",
                "material m normalscale=0.5 occlusion=0.8 emissive=#008000",
                "mesh m positions=-1,1,0,-1,-1,0,1,1,0,1,-1,0 uvs=0,0,0,1,1,0,1,1 indices=0,1,2,1,3,2",
                "node n mesh=m material=m")
    assert len(set(quarters(loaded))) == 4 and psnr(loaded, daemon.screenshot()) > 50


def test_keys_override_textures(daemon, show):
    model = Gltf()
    model.paint()
    daemon.draw("asset own w=1 h=1 format=rgb pixels=AAD/")
    assert quarters(show(model, "texture=own")) == [BLUE] * 4
    assert quarters(show(model, "color=lime")) == [GREEN] * 4
    assert quarters(show(model, "texture=")) == [(255, 255, 255)] * 4


def test_glass_and_the_keys_for_tracing_reach_the_daemon(daemon, tmp_path):
    def sent(extensions, *keys):
        model = Gltf()
        model.material["extensions"] = {f"KHR_materials_{name}": value for name, value in extensions.items()}
        (tmp_path / "m.gltf").write_text(json.dumps(model))
        lines = daemon.ctl("--print", "model", tmp_path / "m.gltf", *keys).stdout.splitlines()
        return {word for line in lines if line.startswith(("material", "scene")) for word in line.split()}

    glass = {"transmission": {"transmissionFactor": 0.75}, "ior": {"ior": 1.25}}
    assert sent(glass) >= {"transmit=0.75", "ior=1.25", "alpha=opaque", "metallic=1"}
    assert "ior=10" in sent({"ior": {"ior": 0}}) and "ior=1" in sent({"ior": {"ior": 0.5}})
    patchy = {"transmission": {"transmissionFactor": 1, "transmissionTexture": {"index": 0}}}
    assert "transmit=1" not in sent(patchy)
    keys = {"reflect=0.25", "transmit=1", "ior=2", "render=photon", "passes=3", "shadows=volume"}
    assert sent(glass, *keys) >= keys | {"metallic=0", "roughness=0"}


def test_a_texture_is_sent_once_reduced_and_not_left_behind(daemon, show, tmp_path):
    model = Gltf()
    model.paint({"uri": uri(png(side=2400))})
    model["meshes"][0]["primitives"] *= 3
    assert quarters(show(model)) == QUARTERS
    assert "texture" not in daemon.ctl("list").stdout
    lines = daemon.ctl("--print", "model", tmp_path / "m.gltf").stdout.splitlines()
    ends = [line for line in lines if line.startswith("asset") and "more=on" not in line]
    assert len(ends) == 1 and "w=1200 h=1200" in ends[0]


def test_lines_points_strips_and_fans(show):
    ring = SQUARE[[0, 1, 3, 2]]
    for mode, expected in ((POINTS, "1000"), (LINES, "1100"), (LINE_STRIP, "1110"), (LINE_LOOP, "1111")):
        model = Gltf(ring)
        model.primitive["mode"] = mode
        picture = show(model, "linewidth=5")
        assert "".join(str(at(picture, *place)[0] // 255)
                       for place in ((1, 1), (-1, 0), (0, -1), (0, 1))) == expected, mode
        assert at(picture, 0, 0) == BLACK
    model.primitive["mode"] = FAN
    assert (show(model) == show(Gltf())).all()
    picture = show("v -1 0 0\nv 1 0 0\nv 0 1 0\nl 1 2\np 3\n", "linewidth=5", "color=red", name="m.obj")
    assert [at(picture, 0, y) for y in (0, 0.5, 1)] == [RED, BLACK, RED]
    cloud = ("ply\nformat ascii 1.0\nelement vertex 2\n"
             + "".join(f"property float {axis}\n" for axis in "xyz")
             + "".join(f"property uchar diffuse_{name}\n" for name in ("red", "green", "blue"))
             + "end_header\n0 0 0 255 0 0\n1 0 0 0 0 255\n")
    picture = show(cloud, "linewidth=5", name="m.ply")
    assert [at(picture, x, 0) for x in (0, 0.5, 1)] == [RED, BLACK, BLUE]


def test_sparse_and_interleaved_arrays(show):
    model = Gltf()
    model["accessors"][0].update(
        bufferView=model.view(np.hstack([SQUARE * 9, SQUARE / 2]).astype("<f4").tobytes(), byteStride=24),
        byteOffset=12,
        sparse={"count": 1, "indices": {"bufferView": model.view(b"\2"), "componentType": 5121},
                "values": {"bufferView": model.view(np.float32([1, 0.75, 0]).tobytes())}})
    assert box(show(model)) == [-0.5, -0.5, 1, 0.75]


def test_any_matrix_is_exact(show):
    random = np.random.default_rng(2)
    for squash in 1, 1, -1, -1, 0, 0:
        matrix = np.identity(4)
        matrix[:3] = random.uniform(-0.5, 0.5, (3, 4)) * [1, 1, squash, 0.2]
        model, moved = Gltf(), Gltf(SQUARE @ matrix[:3, :3].T + matrix[:3, 3])
        model["nodes"][0]["matrix"] = matrix.T.ravel().tolist()
        for each in model, moved:
            each.paint()
        expected = show(moved, "twosided=on")
        assert expected.any() and psnr(show(model, "twosided=on"), expected) > 45, squash


def test_nodes_keep_their_names_and_materials(daemon, show):
    model = Gltf(SQUARE / 4)
    model.material["pbrMetallicRoughness"]["baseColorFactor"] = [1, 0, 0, 1]
    model.add("materials", extensions={"KHR_materials_unlit": {}})
    model.add("meshes", primitives=[model.primitive | {"material": 1}])
    model["nodes"] = [{"name": "Arm", "mesh": 0, "children": [1, 2, 3]},
                      {"name": "Left hand", "mesh": 1, "translation": [1, 0, 0]}, {"name": "Arm"},
                      {"name": "two\nlines"}]
    show(model)
    daemon.draw("node model/Arm rotation=0,0,90")
    assert [at(daemon.screenshot(), 0, y) for y in (0, 1)] == [RED, (255, 255, 255)]
    daemon.draw('node "model/Left hand" visible=off')
    assert at(daemon.screenshot(), 0, 1) == BLACK


def test_another_format_of_assimp(show):
    picture = show("OFF\n4 1 0\n-1 -1 0\n0.5 -1 0\n0.5 1 0\n-1 1 0\n4 0 1 2 3\n", "shading=unlit",
                   name="m.off")
    assert box(picture) == [-1, -1, 0.5, 1]


def test_progress_shows_on_a_terminal(daemon):
    ours, theirs = pty.openpty()
    with subprocess.Popen([program("rasterctl"), "model", "-"], stdin=subprocess.PIPE, stderr=theirs,
                          env=environment(RASTERD_SOCKET=daemon.socket)) as process:
        assert select.select([ours], [], [], TIMEOUT)[0]
        process.communicate(json.dumps(Gltf()).encode(), TIMEOUT)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0
    assert b"Reading the model" in shown and shown.endswith(b"\r\033[K") and b"\n" not in shown


def test_interpolation_modes_and_clips(show):
    model = Gltf(SQUARE / 4)
    ends = [(0, 0, 0), (1, 0, 0)]
    model.animate(0, "translation", [0, 2], ends, name="glide")
    model.animate(0, "translation", [0, 2], ends, "STEP", name="jump")
    model.animate(0, "translation", [0, 2], [(0, 0, 0), ends[0], (0, 2, 0), (0, 0, 0), ends[1], (0, 0, 0)],
                  "CUBICSPLINE")
    t = 0.25
    for keys, (x, y) in (((), (t, 0)), (("animation=jump",), (0, 0)),
                         (("animation=2",), (3 * t**2 - 2 * t**3, 2 * 2 * (t**3 - 2 * t**2 + t)))):
        assert box(show(model, "time=0.5s", *keys)) == [x - 0.25, y - 0.25, x + 0.25, y + 0.25], keys


def test_a_long_track_arrives_whole(show):
    model = Gltf(SQUARE / 4)
    times = np.linspace(0, 100, 20001)
    model.animate(0, "translation", times, np.outer(np.sin(times), [1, 0, 0]))
    x = np.sin(99)
    assert box(show(model, "time=99s")) == [x - 0.25, -0.25, x + 0.25, 0.25]


def test_reloading_takes_no_more_memory(daemon, show):
    model = Gltf()
    model.paint({"uri": uri(png(side=256))})
    model.primitive["targets"] = [{"POSITION": model.array(SQUARE)}]
    model.animate(0, "weights", [0, 1], [0, 1])
    used = []
    for number in range(10):
        model["nodes"][0]["name"] = f"Part {number}"
        show(model, "time=0.5s")
        used.append(int(re.search(r"user_used=(\d+)", daemon.ctl("stats").stdout)[1]))
    # A frame that is still on its way out may count, but only for a moment.
    assert min(used[6:]) <= max(used[1:4])


def test_skin_with_weights_that_do_not_add_up(show):
    model = Gltf(SQUARE / 4)
    model.attributes.update(JOINTS_0=model.array([(0, 0, 0, 0)] * 4, "u1"),
                            WEIGHTS_0=model.array([(0.1, 0, 0, 0)] * 4),
                            JOINTS_1=model.array([(0, 1, 0, 0)] * 4, "u1"),
                            WEIGHTS_1=model.array([(0, 0.3, 0, 0), (0, 0, 0, 0)] * 2))
    bind = np.identity(4)
    bind[3, 1] = -0.2
    model.add("skins", joints=[1, 2], inverseBindMatrices=model.array([np.identity(4), bind]))
    # The skinned node's own place must count for nothing.
    model["nodes"] = [{"mesh": 0, "skin": 0, "translation": [5, 0, 0]},
                      {"children": [2], "translation": [-0.5, 0, 0]}, {"translation": [0.4, 1, 0]}]
    assert box(show(model)) == [-0.75, -0.25, -0.25 + 0.75 * 0.4, 0.25 + 0.75 * 0.8]


def test_morph_targets(show):
    model = Gltf(SQUARE / 4)
    model.primitive["targets"] = [{"POSITION": model.array([(0, 1, 0), (0, 0, 0)] * 2)},
                                  {"POSITION": model.array([(0, 0, 0)] * 2 + [(1, 0, 0)] * 2)}]
    model["meshes"][0]["weights"] = [0.5, 0.25]
    assert box(show(model)) == [-0.25, -0.25, 0.5, 0.75]
    model.animate(0, "weights", [0, 1], [0, 0, 0.5, 1])
    assert box(show(model, "time=0.5s")) == [-0.25, -0.25, 0.75, 0.5]


@pytest.mark.parametrize("trick", ["no data", "parts", "instances", "targets", "tracks"])
def test_a_small_file_cannot_unfold_to_gigabytes(daemon, tmp_path, trick):
    model = Gltf()
    blank = model.add("accessors", type="VEC3", componentType=5126,
                      count=48_000_000 if trick == "no data" else 30_000)
    model.primitive["attributes"] = {"POSITION": blank}
    if trick == "parts":
        model["meshes"][0]["primitives"] *= 500
    elif trick == "instances":
        model.update(meshes=[{"primitives": [{}] * 5000}], nodes=[{"mesh": 0}] * 5000)
    elif trick == "targets":
        model.primitive["targets"] = [{}] * 1000
    elif trick == "tracks":
        model.animate(0, "scale", [0], [(1, 1, 1)])
        model["animations"][0]["samplers"][0]["output"] = blank
        model["animations"][0]["channels"] *= 1000
    (tmp_path / "m.gltf").write_text(json.dumps(model))
    assert "more than the limit of 1024 times" in daemon.ctl("model", tmp_path / "m.gltf", status=1).stderr
