"""`rasterctl video` and the `planes` verb. Colours and scaling are judged by their formulas."""

import base64
import json
import signal
import subprocess

import numpy as np
import pytest

from harness import TIMEOUT, environment, program, run, wait_until
from pictures import BLACK, WHITE, pixel
from probes import layers

SHARES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# For each name in a header: whether the colour planes are halved, and whether their samples are cosited.
CHROMAS = {"420jpeg": ((1, 0), (1, 0)), "420": ((1, 0), (1, 0)), "420mpeg2": ((1, 1), (1, 0)),
           "420paldv": ((1, 1), (1, 1)), "422": ((1, 1), (0, 0)), "444": ((0, 0), (0, 0)), "mono": None}


def noise(width, height, chroma="420jpeg", seed=1):
    random = np.random.default_rng(seed)
    shapes = [(height, width)]
    if CHROMAS[chroma]:
        (across, _), (down, _) = CHROMAS[chroma]
        shapes += 2 * [((height + down) >> down, (width + across) >> across)]
    return [random.integers(0, 256, shape, np.uint8) for shape in shapes]


def header(width, height, parameters=""):
    return f"YUV4MPEG2 W{width} H{height} F500:1 Ip {parameters}\n".encode()


def frame(planes):
    return b"FRAME\n" + b"".join(plane.tobytes() for plane in planes)


def grey(level):
    return b"FRAME\n" + bytes([level] * 12)


def greys(*levels, rate="500:1"):
    """A 4x3 clip whose frames show as these greys."""
    return header(4, 3, f"F{rate} Cmono XCOLORRANGE=FULL") + b"".join(map(grey, levels))


def play(daemon, stream, *keys, **options):
    return daemon.ctl("video", "-", *keys, input=stream, text=False, **options).stderr.decode()


def weights(pixels, samples, shown, halved=0, cosited=0):
    """A triangle filter that widens as the picture shrinks."""
    spread, scale = 1 << halved, pixels / shown
    centres = ((np.arange(shown) + 0.5) * scale - (0.5 if cosited else spread / 2)) / spread
    distances = abs(np.arange(samples) - centres.clip(0, samples - 1)[:, None])
    matrix = np.maximum(0, max(1, scale / spread) - distances)
    return matrix / matrix.sum(axis=1, keepdims=True)


def expected(planes, chroma="420jpeg", size=None, matrix="bt601", full=False):
    rows, columns = planes[0].shape
    width, height = size or (columns, rows)

    def scaled(plane, across=(), down=()):
        return (weights(rows, plane.shape[0], height, *down) @ plane
                @ weights(columns, plane.shape[1], width, *across).T)

    y = scaled(planes[0])
    y = y if full else (y - 16) * 255 / 219
    gain = 1 if full else 255 / 224
    cb, cr = [(scaled(plane, *CHROMAS[chroma]) - 128) * gain for plane in planes[1:]] or (0, 0)
    kr, kb = SHARES[matrix]
    red, blue = y + 2 * (1 - kr) * cr, y + 2 * (1 - kb) * cb
    return np.dstack([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue]).clip(0, 255)


def assert_shows(screen, picture, x=0, y=0, tolerance=1.0):
    whole = np.zeros(screen.shape)
    whole[y:y + picture.shape[0], x:x + picture.shape[1]] = picture
    assert abs(screen - whole).max() <= tolerance


def middle(daemon):
    return pixel(daemon.screenshot(), 160, 120)


def feed(process, data):
    process.stdin.buffer.write(data)
    process.stdin.buffer.flush()


def test_every_format_has_the_colours_of_the_formula(daemon):
    for chroma in CHROMAS:
        for width, height, x in (259, 67, 0), (258, 66, 33), (1, 1, 5):
            planes = noise(width, height, chroma)
            play(daemon, header(width, height, f"C{chroma}") + frame(planes), "fit=none", f"x={x}", "y=7")
            assert_shows(daemon.screenshot(), expected(planes, chroma), x, 7)


def test_range_and_matrix(daemon):
    planes = noise(64, 8)
    for parameters, keys, formula in [
        ("XYSCSS=420JPEG XCOLORRANGE=FULL", [], {"full": True}),
        ("XCOLORRANGE=LIMITED", [], {}),
        ("XCOLORRANGE=FULL", ["range=limited", "matrix=bt709"], {"matrix": "bt709"}),
        ("", ["range=full", "matrix=bt2020"], {"matrix": "bt2020", "full": True}),
    ]:
        play(daemon, header(64, 8, parameters) + frame(planes), "fit=none", *keys)
        assert_shows(daemon.screenshot(), expected(planes, **formula))
    for width, height, matrix in (1280, 2, "bt709"), (1278, 2, "bt601"), (2, 576, "bt601"), (2, 578, "bt709"):
        planes = noise(width, height)
        play(daemon, header(width, height) + frame(planes), "fit=none")
        assert_shows(daemon.screenshot(), expected(planes, matrix=matrix)[:240, :320])


def test_black_white_and_greys_are_exact(daemon):
    levels = np.arange(256, dtype=np.uint8)[None]
    play(daemon, header(256, 1, "Cmono XCOLORRANGE=FULL") + frame([levels]), "fit=none")
    assert (daemon.screenshot()[0, :256].T == levels).all()
    for level, color in (16, BLACK), (235, WHITE):
        play(daemon, header(100, 70) + b"FRAME\n" + bytes([level] * 7000 + [128] * 3500), "fit=stretch")
        assert (daemon.screenshot() == color).all()


@pytest.mark.threads
def test_scaling_follows_the_formula_and_is_the_same_on_all_instruction_sets(start_daemon):
    best = start_daemon(320, 240, "--threads", "3")
    simd = best.ask("info")[-1]["simd"]
    others = [start_daemon(320, 240, "--simd", name, "--threads", "1")
              for name in ["none"] + ["sse2"] * (simd == "avx2")]
    for source, size in [((150, 100), (300, 200)), ((201, 99), (301, 171)), ((640, 360), (301, 170)),
                         ((900, 50), (70, 200)), ((3, 2), (310, 230)), ((300, 200), (300, 200)),
                         ((700, 300), (1, 1))]:
        planes = noise(*source, "420mpeg2")
        screens = []
        for daemon in best, *others:
            play(daemon, header(*source, "C420mpeg2") + frame(planes), "fit=stretch", "x=3", "y=5",
                 f"w={size[0]}", f"h={size[1]}")
            screens.append(daemon.screenshot())
        assert_shows(screens[0], expected(planes, "420mpeg2", size), 3, 5, 4 if size == (1, 1) else 2.5)
        assert all((screen == screens[0]).all() for screen in screens)


def test_placement_is_that_of_an_image(daemon):
    data = base64.b64encode(bytes(range(20, 255, 20))).decode()
    for keys in ["", "fit=cover w=50% h=90% x=9", "x=-20 y=-10 w=200", "fit=none x=317", "x=400 w=40", "w=0",
                 "fit=stretch x=-999999 w=2000000 h=9"]:
        daemon.draw("reset", f"bitmap 4 3 format=gray pixels={data} filter=nearest {keys}")
        picture = daemon.screenshot()
        daemon.draw("reset", f"planes 4 3 format=gray range=full pixels={data} filter=nearest {keys}")
        assert (daemon.screenshot() == picture).all(), keys


def test_pixel_aspect_shapes_the_picture(daemon):
    play(daemon, header(4, 3, "A2:1 Cmono") + grey(235))
    assert_shows(daemon.screenshot(), np.full((120, 320, 3), 255), 0, 60, tolerance=0)


def test_it_lies_under_other_layers_unless_told_otherwise(daemon):
    daemon.draw("rect 0 0 10 10 fill=red")
    play(daemon, greys(100), env={"RASTERD_LAYER": "app"})
    screen = daemon.screenshot()
    assert (pixel(screen, 5, 5), pixel(screen, 50, 50)) == ((255, 0, 0), (100, 100, 100))
    assert layers(daemon).keys() == {"main", "video"} and layers(daemon)["video"]["z"] == "-1"

    daemon.draw("layer video z=3")
    play(daemon, greys(110))
    assert pixel(daemon.screenshot(), 5, 5) == (110, 110, 110)

    daemon.draw("reset", "layer window x=100 w=40 h=30")
    play(daemon, greys(120), "layer=window")
    assert_shows(daemon.screenshot(), np.full((30, 40, 3), 120), 100, tolerance=0)
    play(daemon, greys(130), "id=clip", "z=2", env={"RASTERD_LAYER": "app"})
    assert layers(daemon)["app/clip"]["z"] == "2" and "video" not in layers(daemon)


def test_a_frame_replaces_its_layer_and_can_be_drawn_on(daemon):
    daemon.draw("clear fill=red layer=video", "begin", "planes 1 1 format=gray pixels=6w== w=100 h=100",
                "rect 0 0 10 10 fill=blue layer=video", "commit")
    screen = daemon.screenshot()
    assert [pixel(screen, at, at) for at in (5, 50, 150)] == [(0, 0, 255), WHITE, BLACK]
    assert "17 bytes for 3x3 pixels of format=yuv420p; got 3" in daemon.refused("planes 3 3 pixels=AAAA")
    assert "expected 3 bytes" in daemon.refused("planes 1 1")
    assert "8192" in daemon.refused("planes 8193 1 pixels=AAAA")
    assert "rasterctl video" in daemon.refused("video clip.y4m")


def test_the_last_frame_stays_and_streams_may_follow_one_another(daemon):
    other = header(2, 2, "C444") + b"FRAME Ip Xanything\n" + bytes([235] * 4 + [128] * 8)
    assert "4 frames, " in play(daemon, greys(1, 2, 3) + other)
    assert middle(daemon) == WHITE
    report = json.loads(daemon.ctl("--json", "video", "-", input=greys(7), text=False).stdout)
    assert report == {"kind": "played", "frames": 1, "dropped": 0}


def test_a_fade_runs_on_under_later_frames(daemon):
    daemon.draw("timeline hold=on")
    play(daemon, greys(200))
    play(daemon, greys(10, 20, 100), "fade=1s")
    daemon.draw("timeline advance=500ms")
    assert abs(middle(daemon)[0] - 150) <= 1
    daemon.draw("timeline advance=500ms")
    assert middle(daemon) == (100, 100, 100)


def test_bad_streams_are_named_with_their_cure(daemon):
    for stream, *words in [
        (b"\0\0\0 ftypisom", "not YUV4MPEG2", "-f yuv4mpegpipe"),
        (b"", "is empty"),
        (header(4, 4), "no frames"),
        (header(4, 4, "C420p10"), '"420p10"', "-pix_fmt yuv420p"),
        (header(9000, 4), "width", "8192", "-vf scale"),
        (header(4, 4, "F90000:1"), "frame rate", "-r 30"),
        (greys(1) + b"garbage", "frame 2", "FRAME"),
        (greys(77, 5)[:-1], "frame 2 is truncated", "11 of its 12 bytes"),
    ]:
        message = play(daemon, stream, status=1)
        assert all(word in message for word in words), message
    assert middle(daemon) == (77, 77, 77)
    assert "-stream_loop -1" in play(daemon, greys(1), "loops=0", status=1)
    assert "No such file" in daemon.ctl("video", "missing.y4m", status=1).stderr
    assert "nested too deep" in play(daemon, greys(1, 2), "layer=a/b/c/d/e", "id=f/g/h/i", status=1)


def test_a_script_plays_a_file_beside_it_and_print_needs_no_daemon(daemon, tmp_path):
    (tmp_path / "clip.y4m").write_bytes(greys(10, 90))
    (tmp_path / "script").write_text("layer app\nvideo clip.y4m id=clip\nrect 0 0 5 5 id=after\n")
    daemon.ctl("run", tmp_path / "script")
    assert layers(daemon).keys() == {"app", "app/clip", "app/after"} and middle(daemon) == (90, 90, 90)
    printed = run(program("rasterctl"), "--print", "video", tmp_path / "clip.y4m").stdout
    daemon.draw("reset", *printed.splitlines())
    assert middle(daemon) == (90, 90, 90)


def test_a_file_plays_as_many_times_as_asked(tmp_path):
    (tmp_path / "clip.y4m").write_bytes(greys(10, 20))
    printed = run(program("rasterctl"), "--print", "video", tmp_path / "clip.y4m", "loops=3")
    assert "6 frames" in printed.stderr


def test_a_loop_ends_by_a_signal_and_still_reports(daemon, tmp_path):
    (tmp_path / "clip.y4m").write_bytes(greys(10, 20, rate="20:1"))
    player = daemon.spawn_ctl("video", tmp_path / "clip.y4m", "loops=0")
    for level in 20, 10, 20:
        wait_until(lambda: middle(daemon)[0] == level, "the clip comes round")
    player.terminate()
    assert player.wait(TIMEOUT) == -signal.SIGTERM
    assert "dropped" in player.stderr.read()


def test_frames_that_the_daemon_cannot_take_are_dropped(daemon):
    player = daemon.spawn_ctl("video", "-")
    feed(player, header(400, 300, "Cmono") + b"FRAME\n" + bytes([235]) * 120000)
    wait_until(lambda: middle(daemon) == WHITE, "it plays")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        # Far more than the pipe holds, so this returns only if the player goes on.
        feed(player, (b"FRAME\n" + bytes([16]) * 120000) * 40)
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    errors = player.communicate(timeout=TIMEOUT)[1]
    assert player.returncode == 0 and "41 frames" in errors and int(errors.split()[-2]) >= 25
    assert middle(daemon) == BLACK


def test_frames_are_not_saved_but_other_changes_are(start_daemon, tmp_path):
    def saved():
        return (tmp_path / "root").read_bytes() if (tmp_path / "root").exists() else None

    first = start_daemon(320, 240, "--state-dir", tmp_path)
    play(first, greys(50))
    first.draw("rect 0 0 10 10 fill=red")
    play(first, greys(60))
    first.stop()
    before, written = saved(), (tmp_path / "root").stat().st_mtime_ns

    second = start_daemon(320, 240, "--state-dir", tmp_path)
    assert (pixel(second.screenshot(), 5, 5), middle(second)) == ((255, 0, 0), BLACK)
    assert not [reply for reply in second.ask("doctor") if reply["level"] != "note"]
    play(second, greys(70, 80, 90))
    second.stop()
    assert (saved(), (tmp_path / "root").stat().st_mtime_ns) == (before, written)


def test_it_rides_through_a_restart(start_daemon, tmp_path):
    first = start_daemon()
    path = tmp_path / "socket"
    path.symlink_to(first.socket)
    with subprocess.Popen([program("rasterctl"), "--socket", "socket", "video", "-"], cwd=tmp_path, text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()) as player:
        feed(player, greys(40))
        wait_until(lambda: middle(first)[0] == 40, "it plays")
        first.stop(busy=True)
        second = start_daemon()
        path.unlink()
        path.symlink_to(second.socket)
        wait_until(lambda: middle(second)[0] == 40, "the frame is back, although the pipe has stalled")
        feed(player, grey(50))
        assert "reconnected" in player.communicate(timeout=TIMEOUT)[1]
    assert player.returncode == 0 and middle(second)[0] == 50 and layers(second)["video"]["z"] == "-1"
