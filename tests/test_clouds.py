"""Point clouds: their files, and their place in a scene."""

import numpy as np
import pytest

from pictures import pixel

# Under this camera a unit is 100 pixels.
CAMERA = "camera eye=0,0,9 target=0,0,0 ortho=2.4"
RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
PLY_TYPES = {"f4": "float", "f8": "double", "u1": "uchar", "u2": "ushort", "i2": "short"}


def ply(positions, colors=None, form="binary_little_endian", place="f4", color="u1", prefix=""):
    fields = [(name, place) for name in "xyz"] + [("label", "i2")]
    fields += [(prefix + name, color) for name in ("red", "green", "blue") if colors is not None]
    order = ">" if "big" in form else "<"
    rows = np.zeros(len(positions), [(name, order + kind) for name, kind in fields])
    for (name, _), column in zip(fields, [*positions.T, -1, *(() if colors is None else colors.T)]):
        rows[name] = column
    header = f"ply\nformat {form} 1.0\nelement vertex {len(rows)}\n"
    header += "".join(f"property {PLY_TYPES[kind]} {name}\n" for name, kind in fields) + "end_header\n"
    if form != "ascii":
        return header.encode() + rows.tobytes()
    return (header + "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist())).encode()


def square(side=110):
    """From -1 to 1: red on the left and blue on the right."""
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    return np.c_[x, y, 0 * x], np.where(x[:, None] < 0, RED, BLUE)


def ball(count=20000):
    points = np.random.default_rng(1).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1)[:, None]


def load(daemon, data, *keys, camera=CAMERA):
    daemon.ctl("model", "-", *keys, input=data, text=False)
    if camera:
        daemon.draw(camera)
    return daemon.screenshot()


def at(picture, x, y):
    return pixel(picture, int(160 + 100 * x), int(120 - 100 * y))


def test_the_pond_shows_with_its_colours(daemon, corpus):
    path = corpus / "models/ply/pond.0.ply"
    rows = np.frombuffer(path.read_bytes().split(b"end_header\n", 1)[1],
                         [("at", "<f4", 3), ("normal", "<f4", 3), ("color", "u1", 3), ("size", "<f4")], 70051)
    daemon.ctl("model", path, "samples=1", "background=magenta")
    assert (daemon.screenshot() != (255, 0, 255)).any(axis=2).mean() > 0.05

    low, high = np.percentile(rows["at"], [1, 99], axis=0)
    middle, height = (low + high) / 2, 1.1 * max(high[1] - low[1], (high[0] - low[0]) * 0.75)
    eye = middle + (0, 0, 9 * height)
    daemon.draw("camera eye=%f,%f,%f target=%f,%f,%f ortho=%f" % (*eye, *middle, height))
    x, y = np.floor((rows["at"] - middle)[:, :2] * (240, -240) / height + (160, 120)).astype(int).T
    order = [i for i in np.argsort(rows["at"][:, 2]) if 0 <= x[i] < 320 and 0 <= y[i] < 240]
    expected = np.full((240, 320, 3), -1)
    expected[y[order], x[order]] = rows["color"][order]
    covered, picture = expected[..., 0] >= 0, daemon.screenshot()
    assert covered.sum() > 5000 and (picture[covered] == (255, 0, 255)).all(axis=1).mean() < 0.002
    for channel in range(3):
        assert np.corrcoef(picture[covered][:, channel], expected[covered][:, channel])[0, 1] > 0.7
    assert np.abs(picture[covered].mean(axis=0) - expected[covered].mean(axis=0)).max() < 12

    daemon.draw("material model/mesh0 linewidth=1")
    picture = daemon.screenshot()
    assert np.median(np.abs(picture[covered] - expected[covered])) < 6
    assert (picture != (255, 0, 255)).any(axis=2).sum() < 1.4 * covered.sum()


def test_every_form_of_ply(daemon):
    places, colors = np.array([(-1, 0, 0), (0, 0, 0), (1, 1, 0)]), np.array([RED, (51, 102, 204), BLUE])
    for form in "ascii", "binary_little_endian", "binary_big_endian":
        for place, color, scale, prefix in [("f4", "u1", 1, "diffuse_"), ("f8", "f4", 1 / 255, ""),
                                            ("i2", "u2", 257, "")]:
            picture = load(daemon, ply(places, colors * scale, form, place, color, prefix), "linewidth=5")
            assert [at(picture, x, y) for x, y, _ in places] == list(map(tuple, colors)), (form, color)
        result = daemon.ctl("model", "-", input=ply(places, colors, form)[:-5], text=False, status=1)
        assert b"cut short at vertex 3 of 3" in result.stderr


def test_survey_coordinates_keep_their_detail_beside_an_outlier(daemon):
    places, colors = square()
    places += (512345.25, 5412345.75, 300)
    places[0], places[1] = 0, np.nan
    for data in (ply(places, colors, place="f8"),
                 "".join("%.3f %.3f %.3f %d %d %d\n" % tuple(row) for row in np.c_[places, colors]).encode()):
        daemon.draw("clear")
        assert load(daemon, data, camera=None).any(axis=2).mean() > 0.2
        daemon.draw("camera eye=512345.25,5412345.75,309 target=512345.25,5412345.75,300 ortho=2.4")
        picture = daemon.screenshot()
        assert (picture[25:210, 65:158] == RED).all() and (picture[25:210, 162:255] == BLUE).all()
        assert not picture[:15].any()


GREY, WHITE = (38, 38, 38), (255, 255, 255)
TABLES = [
    ("a.xyz", "0 0 0 255 0 0\n1 0 0 0 0 255", RED, BLUE),
    ("a.xyz", "0\t0\t0\t1\t0\t0\r1e0\t+0\t-.0\t0\t0\t1\r", RED, BLUE),
    ("a.pts", "\ufeff1\r\n0 0 0 -900 255 0 0\r\n\r\n1\r\n1 0 0 7 0 0 255\r\n", RED, BLUE),
    ("a.txt", "# a scan\nmade today\n0, 0, 0, 0.2, 0.4, 0.8 # first\n1, 0, 0, 0, 0, 1\n",
     (51, 102, 204), BLUE),
    ("a.csv", '"kind","Z","Y","X",B,G,R\n"old oak",0,0,0,0,0,65535\nwall,0,0,"1",65535,0,0\n', RED, BLUE),
    ("a.csv", "//X;Y;Z;Intensity\n0;0;0;5\n1,0;0;0;9,5;\n", GREY, WHITE),
    ("a.xyz", "0 0 0 255 0 0 0 0 1\n1 0 0 0 0 255 0 0 1\n", RED, BLUE),
    ("a.xyz", "0 0 0 0 0.6 -0.8 255 0 0\n1 0 0 0 0 1 0 0 255\n", RED, BLUE),
    ("a.xyz", "0 0 0 3 255 0 0 0 0 1\n1 0 0 4 0 0 255 0 0 1\n", RED, BLUE),
    ("a.xyz", "0 0 0 255 0 0 255\n1 0 0 0 0 255 255\n", RED, BLUE),
    ("a.xyz", "0 0 0 1 0 0 1\n1 0 0 0 0 1 1\n", RED, BLUE),
    ("a.txt", "0 0 0 255 0 0 0.25\n1 0 0 0 0 255 0.5\n", RED, BLUE),
    ("a.txt", "0 0 0 255 0 0 -900\n1 0 0 0 0 255 2000\n", RED, BLUE),
    ("a.txt", "0 0 0 9 255 0 0\n1 0 0 200 0 0 255\n", RED, BLUE),
    ("a.pts", "2\n0 0 0 9 255 255 255\n1 0 0 200 0 0 255\n", WHITE, BLUE),
    ("a.xyz", "0 0 0 0 0.6 0.8\n1 0 0 0 0 -1\n", (173, 173, 173), (173, 173, 173)),
    ("a.xyz", "0 0 0\n1 0 0\n", (173, 173, 173), (173, 173, 173)),
]


def test_every_form_of_xyz(daemon, tmp_path):
    for name, text, *colors in TABLES:
        (tmp_path / name).write_bytes(text.encode())
        daemon.ctl("model", tmp_path / name, "linewidth=5")
        daemon.draw(CAMERA)
        picture = daemon.screenshot()
        assert [at(picture, x, 0) for x in (0, 1, 0.5)] == [*colors, BLACK], text
    assert at(load(daemon, TABLES[4][1].replace('"old oak"', "1").encode(), "linewidth=5"), 1, 0) == BLUE


def test_a_bad_line_is_named(daemon, tmp_path):
    for text, fault in [("\n# c\r\n1 2 3\n4 five 6\n", 'line 4: "five" is not a number'),
                        ("1 2 3\n4 5\n", "line 2 has 2 numbers, but the lines before it have 3"),
                        ("1 2 3\n4", "line 2 has 1 numbers"), ("1,2,3\n4,,6\n", "line 2"),
                        ("1 2\n", "line 1 has 2 numbers, but a point needs"),
                        ("1 2 3\n\0", "line 2 has a zero"),
                        ("1 2 3\n1 2 1e99\n", 'line 2: "1e99" is not a usable'),
                        ("3\n1 2 3\n", "cut short: it has 1 of 3 points"), ("x y z\n", "no triangles")]:
        (tmp_path / "a.xyz").write_text(text)
        assert fault in daemon.ctl("model", tmp_path / "a.xyz", status=1).stderr, text


def test_points_are_sized_by_their_spacing_unless_few_or_given_a_width(daemon):
    places, colors = square(101)
    near = "camera eye=0,0,9 target=0,0,0 ortho=0.4"
    assert load(daemon, ply(places[:10001], colors[:10001]), camera=near).any(axis=2).all()
    for count, keys in (10000, []), (10001, ["linewidth=2"]):
        picture = load(daemon, ply(places[:count], colors[:count]), "samples=1", *keys, camera=near)
        assert picture.any(axis=2).mean() == pytest.approx(4 / 144, rel=0.15)


@pytest.mark.parametrize("keys", [["samples=1"], ["shading=pbr", "shadows=volume"],
                                  ["shadows=map", "ground=on"], ["render=raytrace", "passes=1"]], ids=str)
def test_a_scan_without_colours_shows_its_form(daemon, keys):
    load(daemon, ply(ball()), *keys)
    daemon.draw("light sun from=1,0,1", "sync final=on")
    picture = daemon.screenshot()
    left, middle, right = (at(picture, x, 0)[0] for x in (-0.7, -0.1, 0.6))
    assert 0 < left < middle - 10 < right - 10


def test_a_cloud_takes_a_shadow(daemon):
    load(daemon, ply(square()[0]), "shadows=map")
    daemon.draw("light sun from=1,0,1", "node b mesh=box scale=0.3 position=0.7,0,0.7")
    picture = daemon.screenshot()
    assert at(picture, 0, 0)[0] < at(picture, 0, 0.7)[0] - 50


@pytest.mark.parametrize("samples", [1, 4])
def test_depth_and_picking_among_meshes_and_copies(daemon, samples):
    load(daemon, ply(*square()), f"samples={samples}")
    daemon.draw("material g shading=unlit color=lime",
                "node front mesh=box material=g scale=0.4 position=0,0.5,0",
                "node behind mesh=box material=g scale=0.4 position=1,0,-0.3",
                "node copy mesh=model/mesh0 material=model/mesh0 scale=0.2 rotation=0,0,180",
                "node copy position=-0.5,-0.5,1")
    picture = daemon.screenshot()
    for x, y, z, color, name in [(0, 0.5, 0.2, GREEN, "front"), (0.9, 0, 0, BLUE, "model"),
                                 (1.15, 0, -0.1, GREEN, "behind"), (-0.6, -0.5, 1, BLUE, "copy")]:
        hit = daemon.ask(f"pick {160 + 100 * x} {120 - 100 * y}")[0]
        assert (at(picture, x, y), hit.args[0]) == (color, name)
        assert np.array(hit["position"].split(","), float) == pytest.approx((x, y, z), abs=0.03)
    assert daemon.ask("pick 5 5")[0].args[0] == "-"


def test_a_large_disc_is_picked_beyond_the_box_of_a_cloud_in_a_crowd(daemon):
    points = ",".join(f"{x},{y},0" for x in range(-101, 0) for y in range(-50, 51))
    daemon.draw("begin", f"mesh dots topology=points positions={points}", "node dots mesh=dots",
                "camera eye=-0.1,0,5 target=-0.1,0,0 ortho=2", "scene . background=black",
                *[f"node far{i} mesh=box position={i},900,0" for i in range(200)], "commit")
    for step in range(3):
        daemon.draw(f"node far0 rotation=0,{step},0")
    edge = np.flatnonzero(daemon.screenshot()[120, :, :3].any(axis=1))[-1]
    assert edge > 52 + 100  # the last points are at x = 52
    assert daemon.ask(f"pick {edge - 2} 120")[0].args == ["dots"]
    assert daemon.ask(f"pick {edge + 2} 120")[0].args == ["-"]


def test_too_many_clouds_are_refused(daemon):
    load(daemon, ply(*square()))
    copies = [f"node n{i} mesh=model/mesh0" for i in range(17000)]
    assert "limit of 200000000" in str(daemon.ask("begin", *copies, "commit"))


def test_a_cloud_comes_back_after_a_restart(kiosk):
    before = load(kiosk.start(), ply(*square()))
    daemon = kiosk.restart()
    assert np.array_equal(daemon.screenshot(), before)
    daemon.draw("node model rotation=0,0,180 scale=9")
    picture = daemon.screenshot()
    assert (picture[:, :140] == BLUE).all() and (picture[:, 180:] == RED).all()
