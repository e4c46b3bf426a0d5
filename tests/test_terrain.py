"""Terrain through the daemon, judged by formulas and by its own full detail."""

import base64
import math
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from harness import program, run
from pictures import pixel, psnr, write_png
from restarts import Kiosk
from space import numbers, project, transform
from test_pick import vector

CORNERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
CORNERS_ASSET = f"asset corners w=2 h=2 format=rgb pixels={base64.b64encode(CORNERS).decode()}"
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def pixels(grid):
    return f"columns={grid.shape[1]} bits={8 * grid.itemsize} pixels={base64.b64encode(grid).decode()}"


def look_down(height=240):
    return f"camera eye=0,1000,0 target=0,0,0 ortho={height}"


def hits(daemon, places):
    replies = daemon.ask(*[f"pick {x} {y}" for x, y in places])
    return np.array([vector(reply, "position") for reply in replies if reply.args != ["-"]])


def rough(columns, rows, seed, spikes=0.0004):
    """Hills, with a little noise and a few spikes, so that the levels differ from tile to tile."""
    random = np.random.default_rng(seed)
    z, x = np.mgrid[:rows, :columns]
    grid = 25000 + 12000 * np.sin(x / 23) * np.cos(z / 17) + random.uniform(0, 500, x.shape)
    return (grid + 9000 * (random.random(x.shape) < spikes)).astype("<u2")


def write_deep_png(file, grid, channels, interlaced):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    samples = np.repeat(grid[..., None], channels, 2).astype(">u2")
    data = b"".join(b"\0" + row.tobytes() for x, y, across, down in (ADAM7 if interlaced else [(0, 0, 1, 1)])
                    for row in samples[y::down, x::across])
    header = struct.pack(">IIBBBBB", *grid.shape[::-1], 16, [0, 4, 2, 6][channels - 1], 0, 0, interlaced)
    file.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(data))
                     + chunk(b"IEND", b""))


def assert_heights(daemon, grid, unit=1):
    """Seen from above with a sample at the centre of each pixel, which takes even sides."""
    rows, columns = grid.shape
    daemon.draw(look_down(), f"terrain land width={columns - 1} error=0")
    places = [(x, z) for x in range(1, columns - 1, 7) for z in range(1, rows - 1, 5)]
    found = hits(daemon, [(160 - columns // 2 + x, 120 - rows // 2 + z) for x, z in places])
    expected = [(x - (columns - 1) / 2, grid[z, x] * unit, z - (rows - 1) / 2) for x, z in places]
    assert found == pytest.approx(np.array(expected), abs=0.002)


@pytest.mark.parametrize("channels, interlaced", [(1, False), (2, True), (3, False), (4, True)])
def test_a_png_keeps_all_16_bits(daemon, tmp_path, channels, interlaced):
    z, x = np.mgrid[:22, :50]
    grid = (x * 1021 + z * z * 31 + 1).astype(np.uint16)
    write_deep_png(tmp_path / "deep.png", grid, channels, interlaced)
    daemon.ctl("terrain", "land", f"file={tmp_path}/deep.png", "height=655.35")
    assert_heights(daemon, grid, 0.01)


def test_pgm_and_raw_files(daemon, tmp_path):
    z, x = np.mgrid[:22, :22]
    deep, plain = (x * 1021 + z * z * 31 + 1).astype("<u2"), (x * 3 + z * z // 3).astype(np.uint8)
    for name, data, grid, white in [
            ("a.pgm", b"P5\n# by GIMP\n22 18\n65535\n" + deep[:18].byteswap().tobytes(), deep[:18], 65535),
            ("a.pgm", b"P5 22 22 250\n" + plain.tobytes(), plain, 250),
            ("a.r16", deep.tobytes(), deep, 65535), ("a.RAW", plain.tobytes(), plain, 255)]:
        (tmp_path / name).write_bytes(data)
        daemon.ctl("terrain", "land", f"file={tmp_path / name}", "height=100")
        assert_heights(daemon, grid, 100 / white)
    for name, data, fault in [("a.pgm", b"P5 2 2 255\n123", "truncated"), ("a.pgm", b"P5 #", "truncated"),
                              ("a.pgm", b"P5 2 2 0\n1234", "damaged"), ("a.raw", b"12345", "no square"),
                              ("a.pgm", b"P5 4294967298 2 9\n", "damaged"), ("a.raw", b"", "from 2 to"),
                              ("a.pgm", b"P5 65535 65535 9\n", "from 2 to")]:
        (tmp_path / name).write_bytes(data)
        assert fault in daemon.ctl("terrain", "land", f"file={tmp_path / name}", status=1).stderr, data


def test_every_way_to_give_heights(daemon, tmp_path):
    z, x = np.mgrid[:18, :38]
    grid = (x * 3 + z * z // 2).astype(np.uint8)
    Image.fromarray(grid).save(tmp_path / "grey.bmp")
    daemon.ctl("terrain", "land", f"file={tmp_path}/grey.bmp", "height=255")
    assert_heights(daemon, grid)
    daemon.draw(f"terrain land {pixels(255 - grid)}")
    assert_heights(daemon, 255 - grid)
    daemon.draw(f"asset map w=38 h=18 format=gray pixels={base64.b64encode(grid).decode()}",
                "terrain land heightmap=map", "remove map kind=asset")
    assert_heights(daemon, grid)
    listed = grid / 4 - 30
    daemon.draw("remove land kind=node", f"terrain land heights={numbers(listed[:7].flat)} more=on",
                f"terrain land heights={numbers(listed[7:].flat)} columns=38")
    assert_heights(daemon, listed)


def test_a_large_map_comes_in_chunks_or_a_memfd_and_takes_a_bounded_number_of_tiles(daemon, tmp_path):
    """At full detail it would have 4608 tiles, of 100 MB together."""
    grid = np.repeat(np.arange(1153)[:, None] // 128 * 20, 1025, 1).astype(np.uint8)
    Image.fromarray(grid).save(tmp_path / "steps.png")
    (tmp_path / "script").write_text(f"terrain land {pixels(np.ascontiguousarray(grid[::2, ::2]))}\n")
    daemon.draw(look_down(1200), "terrain land resolution=2 width=1024 height=255 error=0")
    for words in ("terrain", "land", f"file={tmp_path}/steps.png"), ("run", tmp_path / "script"):
        daemon.ctl(*words)
        found = hits(daemon, [(200, y) for y in (17, 120, 222)])
        assert found[:, 1] == pytest.approx([0, 80, 160], abs=0.001)
        memory, = (reply for reply in daemon.ask("stats") if reply.verb == "memory")
        assert int(memory["user_used"]) < 70e6


@pytest.mark.parametrize("samples", [1, 4])
def test_no_background_shows_through_a_seam_in_flight(daemon, samples):
    """The terrain lies far above its origin, is turned, and ends within its last tiles."""
    grid, base = rough(395, 330, 1) // 64 + 60000, 60000 / 65535 * 192000
    daemon.draw(f"scene . samples={samples} background=red", "material m shading=unlit color=blue",
                f"terrain land {pixels(grid)} width=20000 height=192000 rotation=3,17,0",
                "terrain land material=m sides=off",
                f"terrain land position={numbers(transform([(0, -base, 0)], rotation=(3, 17, 0))[0])}")
    for frame in range(40):
        along = frame / 39
        x, z, y = 9000 * along - 4500, 2500 * math.sin(7 * along), 2600 + 900 * math.cos(11 * along) ** 2
        ahead = 900 * math.cos(9 * along), -1000, 900 * math.sin(9 * along)
        daemon.draw(f"camera eye={x},{y},{z} target={numbers(np.add((x, y, z), ahead))} fov=40",
                    f"terrain land error={[4, 8, 16, 40][frame % 4]}")
        assert not daemon.screenshot()[..., 0].any(), frame


def test_the_sides_close_it_without_a_gap(daemon):
    daemon.draw("scene . samples=4 background=red", "material m shading=unlit color=blue",
                f"terrain land {pixels(rough(139, 71, 2))} material=m error=12")
    for angle in range(10, 360, 45):
        daemon.draw(f"terrain land rotation=0,{angle},0")
        covered = daemon.screenshot()[..., 0] == 0
        # Nothing overhangs, so that but for the slant of the walls each column is one run.
        runs = np.diff(covered[:, 70:250].astype(int), axis=0) == 1
        assert runs.sum(axis=0).max() == 1, angle


@pytest.mark.parametrize("eye, fov, ortho", [((-60, 45, 110), 40, 0), ((10, 50, 20), 100, 0),
                                             ((90, 60, 70), 40, 130)])
def test_the_error_on_the_screen_is_within_its_bound(daemon, eye, fov, ortho):
    """Each hit is compared with the point of the full-detail mesh that is straight above or below it."""
    grid, scale = rough(203, 150, 3, spikes=0), (1, 1.5, 1)
    daemon.draw(f"camera eye={numbers(eye)} target=0,10,0 fov={fov} ortho={ortho}",
                f"terrain land {pixels(grid)} width=202 height=20 sides=off scale={numbers(scale)}")
    worst = {}
    for allowed in 0, 1, 2, 4:
        daemon.draw(f"terrain land error={allowed}")
        found = hits(daemon, [(x, y) for x in range(3, 320, 17) for y in range(2, 240, 13)])
        x, z = found[:, 0] + 101, found[:, 2] + 74.5
        i, j = np.clip(x.astype(int), 0, 201), np.clip(z.astype(int), 0, 148)
        u, v, odd = x - i, z - j, (i + j) % 2
        u = np.where(odd, 1 - u, u)
        a, b, c, d = (grid[j + down, i + (across ^ odd)] * 1.0 for down in (0, 1) for across in (0, 1))
        y = np.where(u > v, a + (b - a) * u + (d - b) * v, a + (c - a) * v + (d - c) * u) * 20 / 65535
        true = transform(np.stack([x - 101, y, z - 74.5], 1), scale=scale)
        shown, wanted = (project(points, eye, (0, 10, 0), fov=fov, ortho=ortho) for points in (found, true))
        assert len(found) > 150
        worst[allowed] = np.linalg.norm(shown - wanted, axis=1).max()
    assert worst.pop(0) < 0.01
    assert 0.15 < max(found / allowed for allowed, found in worst.items()) <= 1


def test_a_lone_spike_is_never_lost(daemon):
    for x, z in (37, 21), (64, 33), (98, 68), (1, 1):
        grid = np.zeros((70, 100), np.uint8)
        grid[z, x] = 255
        daemon.draw(look_down(), f"terrain land {pixels(grid)} width=99 height=2.1 error=2")
        assert hits(daemon, [(110 + x, 85 + z)])[0, 1] == pytest.approx(2.1, abs=0.001)


@pytest.mark.threads
def test_noise_is_the_same_everywhere_and_no_picture_depends_on_earlier_ones(start_daemon):
    line = "terrain land seed=7 resolution=130 frequency=3 width=129 height=100 error=6"
    view = "camera eye=40,150,90 target=0,0,0 ortho=0"
    plain, busy = start_daemon(320, 240, "--threads", "1"), start_daemon(320, 240, "--threads", "4")
    plain.draw(view, line)
    busy.draw(look_down(), line, "terrain land error=0")
    # A seed's landscape is a promise, so these may never change.
    heights = hits(busy, [(100, 60), (160, 120), (200, 170)])[:, 1]
    assert heights == pytest.approx([34.0291, 58.0865, 33.0495], abs=0.001)
    busy.draw("camera eye=-40,90,0 ortho=0", line)
    busy.draw(view)
    assert np.array_equal(plain.screenshot(), busy.screenshot())
    for key in "seed=8", "octaves=2", "frequency=5", "roughness=0.2", "ridges=0", "resolution=9":
        before = plain.screenshot()
        plain.draw(f"terrain land {key}")
        assert psnr(before, plain.screenshot()) < 40, key


def test_low_land_is_green_peaks_are_white_and_cliffs_are_grey(daemon):
    daemon.draw(look_down(8), "light sun from=0,1,0 intensity=0", "scene . ambient=1",
                f"terrain land columns=10 heights={numbers([0, 0, 0, 0, 3, 6, 9, 9, 9, 9] * 2)}")
    low, cliff, peak = (pixel(daemon.screenshot(), x, 120) for x in (55, 145, 265))
    assert low[1] > 1.3 * max(low[0], low[2]) and min(peak) > 230
    assert max(cliff) - min(cliff) < 25 and max(cliff) < 150


def test_an_image_is_draped_upright_from_a_script_and_in_print(daemon, tmp_path):
    write_png(tmp_path / "map.png", CORNERS.repeat(8, 0).repeat(8, 1))
    Image.fromarray(np.zeros((3, 3), np.uint8)).save(tmp_path / "flat.png")
    (tmp_path / "script").write_text("terrain land file=flat.png image=map.png width=200\n")
    daemon.draw(look_down(), "light sun from=0,1,0 intensity=0.8")
    printed = run(program("rasterctl"), "--print", "run", tmp_path / "script").stdout.splitlines()
    for step in (lambda: daemon.ctl("run", tmp_path / "script"),
                 lambda: daemon.draw("remove land kind=node", *printed),
                 lambda: daemon.draw("material m shading=unlit", "terrain land material=m")):
        step()
        assert np.abs(daemon.screenshot()[70:171:100, 110:211:100].astype(int) - CORNERS).max() <= 1
    assert not [reply for reply in daemon.ask("list") if reply.verb == "asset"]
    daemon.draw('terrain land texture=""')
    assert pixel(daemon.screenshot(), 110, 70) == (211, 211, 211)


@pytest.mark.parametrize("keys", ["shadows=map", "shadows=volume", "render=raytrace passes=1"])
def test_a_ridge_out_of_view_casts_its_shadow(daemon, keys):
    grid = np.zeros((40, 257), np.uint8)
    grid[:, 40:43] = 255
    daemon.draw(look_down(24), f"scene . ambient=0 samples=1 {keys}", "light sun from=-2,1,0",
                f"terrain land {pixels(grid)} width=256 height=43 palette=off", "sync final=on")
    row = daemon.screenshot()[120, :, 0]
    assert row[:140].max() == 0 and row[180:].min() == pytest.approx(211 / math.sqrt(5), abs=2)


def test_it_comes_back_after_a_restart_and_can_be_changed(start_daemon, tmp_path, daemon):
    lines = [CORNERS_ASSET, "material m color=gold", "node group position=0,5,0", "camera eye=0,90,150",
             "terrain a seed=3 resolution=40 ridges=0.1 octaves=3 width=40 position=-45,0,0 parent=group",
             f"terrain b {pixels(rough(21, 9, 4))} depth=20 height=30 texture=corners sides=off",
             f"terrain c {pixels(np.arange(9, dtype=np.uint8).reshape(3, 3))} width=30 position=45,0,0",
             "terrain d heights=0,1,2,3,4,9 columns=3 scale=9 position=0,0,40 material=m palette=on",
             "terrain e heightmap=corners texture=corners width=20 position=0,0,-40 error=9",
             "remove corners kind=asset"]
    kiosk = Kiosk(start_daemon, tmp_path / "state")
    daemon.draw(*lines)
    kiosk.start().draw(*lines)
    restored = kiosk.restart()
    for line in "camera eye=9,90,140", "terrain a frequency=6", "terrain b height=50", "terrain e depth=50":
        for each in daemon, restored:
            each.draw(line)
        assert np.array_equal(restored.screenshot(), daemon.screenshot()), line
    assert not kiosk.problems()


def test_mistakes_are_explained(daemon, tmp_path):
    daemon.draw("terrain land heights=0,1,2,3", "asset dot w=1 h=1 format=gray pixels=AA==")
    for keys, words in [("heights=1,2,3", "give columns="), ('heights=""', "give columns="),
                        ("heights=1,2,3 columns=2", "whole rows of 2 numbers; got 3"),
                        ("pixels=AAAAAAAA columns=2 bits=16", "whole rows of 4 bytes; got 6"),
                        (f"{pixels(np.zeros((16385, 2), np.uint8))}", "the limit is 16384"),
                        ("heights=0,1,2,3 seed=1", "only one of"), ("octaves=2", "not noise"),
                        ("columns=9", "resolution="), ("bits=16", "pixels="), ("heightmap=dot", "2x2"),
                        ("heightmap=dto", 'heightmap=: there is no asset "dto"'),
                        ("file=a.png", "rasterctl")]:
        assert words in daemon.refused(f"terrain land {keys}"), keys
    assert "rasterctl terrain land file=alps.png" in daemon.ctl("terrain", "alps.png", status=1).stderr
    write_deep_png(tmp_path / "deep.png", rough(20, 20, 5), 1, False)
    write_deep_png(tmp_path / "thin.png", rough(20, 1, 5), 1, False)
    (tmp_path / "cut.png").write_bytes((tmp_path / "deep.png").read_bytes()[:300])
    before = daemon.screenshot()
    for keys, words in [("file=cut.png", "truncated"), ("file=thin.png", "20x1"),
                        ("file=no.png", "No such file"), ("file=cut.png image=deep.png", "truncated"),
                        ("file=deep.png seed=1", "can't go with")]:
        assert words in daemon.ctl("terrain", "land", *keys.split(), status=1, cwd=tmp_path).stderr
    assert np.array_equal(daemon.screenshot(), before)


def test_any_number_is_safe(start_daemon):
    daemon = start_daemon(32, 24)
    daemon.draw("terrain land heights=1e30,-1e30,0,1e-30", "terrain hills resolution=35 roughness=1")
    usual = daemon.screenshot()
    for name in "land", "hills":
        for keys in ("height=1e30", "width=1e-300", "depth=1e30", "width=1e30 height=0", "scale=0",
                     "scale=1e30 error=0", "scale=1e-30 height=1"):
            daemon.draw(f"terrain {name} {keys}")
    daemon.draw("terrain hills frequency=1000 roughness=0", "terrain hills frequency=0.01 resolution=2")
    daemon.draw("reset", "terrain land heights=1e30,-1e30,0,1e-30", "terrain hills resolution=35 roughness=1")
    assert np.array_equal(daemon.screenshot(), usual)


def test_heights_stop_at_the_largest_number(daemon):
    def outline(keys):
        daemon.draw("reset", f"terrain land {keys}")
        return daemon.screenshot()[..., :3].any(axis=2)

    usual = outline("heights=1,-1,0,0")
    assert usual.mean() > 0.1
    assert (outline("heights=1e30,-1e30,0,0 height=1e30 width=1e30") != usual).mean() < 0.001
