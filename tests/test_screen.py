"""The screen as a whole: changes of its size, power, brightness and statistics."""

import signal

import numpy as np
import pytest
from PIL import Image

from pictures import pixel, psnr
from probes import frames

PICTURE = ["clear fill=#204060", "circle 30% 50% 30% fill=gold", "line 0 0 100% 100% stroke=red width=3",
           "layer main/part x=60% y=25% w=30% h=50% opacity=0.5", "clear fill=white"]


@pytest.fixture
def resizable(start_daemon, tmp_path):
    """A daemon with a 320x240 screen, and a function that gives the screen another size."""
    config = tmp_path / "rasterd.conf"
    config.write_text("")
    daemon = start_daemon(320, 240, "--config", config)

    def resize(width, height):
        with daemon.connect() as listener:
            listener.draw("events screen")
            config.write_text(f"[screen]\nsize = {width}x{height}\n")
            daemon.process.send_signal(signal.SIGHUP)
            event = listener.read()
        assert (event.verb, event["width"], event["height"]) == ("screen", str(width), str(height))

    return daemon, resize


@pytest.mark.parametrize("size, shown, method", [
    ((800, 480), (80, 0, 720, 480), Image.BILINEAR),
    ((500, 900), (0, 262, 500, 637), Image.BILINEAR),
    ((80, 100), (0, 20, 80, 80), Image.BOX),
    ((4, 3), (0, 0, 4, 3), None),
])
def test_layers_made_for_another_size_are_scaled_to_fit(resizable, size, shown, method):
    daemon, resize = resizable
    daemon.draw(*PICTURE)
    before = daemon.screenshot()
    resize(*size)
    left, top, right, bottom = shown
    after = daemon.screenshot()
    inside = after[top:bottom, left:right]
    assert inside.sum() == after.sum() and inside.any(axis=2).all()
    if method is not None:
        assert psnr(inside, np.asarray(Image.fromarray(before).resize(inside.shape[1::-1], method))) > 48
    resize(320, 240)
    assert np.array_equal(daemon.screenshot(), before)


def test_a_scaled_layer_keeps_its_coordinates_until_it_is_cleared(resizable):
    daemon, resize = resizable
    daemon.draw("clear fill=navy")
    resize(640, 480)
    daemon.draw("rect 100 100 10 10 fill=red id=a", "rect 100 100 10 10 fill=lime layer=new")
    picture = daemon.screenshot()
    assert [pixel(picture, 210, 210), pixel(picture, 105, 105)] == [(255, 0, 0), (0, 255, 0)]
    daemon.draw("clear", "rect 300 300 10 10 fill=red")
    assert np.count_nonzero(daemon.screenshot()[..., 0]) == 100


def test_nothing_is_painted_in_the_dark_but_drawing_and_screenshots_go_on(daemon):
    daemon.draw("clear fill=red")
    daemon.ctl("sync", "shown=on")
    daemon.ctl("power", "off")
    lit_frames = frames(daemon)
    daemon.draw("clear fill=lime")
    daemon.ctl("sync", "shown=on")
    assert (frames(daemon), daemon.ask("info")[0]["power"]) == (lit_frames, "off")
    assert pixel(daemon.screenshot(), 0, 0) == (0, 255, 0)
    assert "turned off" in daemon.ask("doctor")[0]["message"]

    daemon.ctl("power", "on")
    daemon.ctl("sync", "shown=on")
    assert frames(daemon) > lit_frames


def test_brightness_is_reported_and_spares_screenshots(daemon):
    daemon.draw("clear fill=white", "brightness 35%")
    assert daemon.ask("info")[0]["brightness"] == "35"
    assert (daemon.screenshot() == 255).all()
    assert "100" in daemon.refused("brightness 101")


def test_stats_count_frames_that_differ_and_memory(daemon):
    for colour in "red", "red", "blue":
        daemon.draw("begin", "clear", f"circle 50% 50% 100 fill={colour}", "commit")
        daemon.ctl("sync", "shown=on")
    timing, memory = daemon.ask("stats")
    assert (timing.verb, timing.args, timing["count"]) == ("frames", ["headless"], "2")
    assert float(timing["max_ms"]) >= float(timing["mean_ms"]) > 0
    assert 4 * 64 * 64 * 8 < int(memory["user_used"]) <= int(memory["used"]) < int(memory["resident"])
