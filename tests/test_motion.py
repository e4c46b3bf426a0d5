"""animate, ttl=, the timeline and the pacing of frames."""

import os
import shutil
import signal
import struct
import time

import numpy as np
import pytest

from harness import wait_until
from pictures import BLACK, BLUE, bounds, pixel
from probes import await_frames, await_sleep, frames, layers
from restarts import SAMPLES

BOX = "rect 0 0 10 10 fill=red layer=box"
DAYS_60 = "timeline advance=1440h"
ENDINGS = [signal.SIGTERM, signal.SIGKILL]


@pytest.fixture
def client(daemon):
    """A connection to a daemon whose timeline is held, with a red box at the top left."""
    connection = daemon.connect()
    connection.draw("timeline hold=on", BOX)
    return connection


def after(client, wait, key, name="box"):
    keys = {"scale": 1, "rotate": 0} | layers(client, f"timeline advance={wait}")[name]
    return float(keys[key])


def reading(client):
    return float(client.ask("timeline")[0]["time"])


def red_box(client):
    return bounds(client.screenshot()[..., 0] > 127)


def bezier(x1, y1, x2, y2):
    t = np.linspace(0, 1, 20001)
    x, y = (3 * (1 - t) ** 2 * t * a + 3 * (1 - t) * t ** 2 * b + t ** 3 for a, b in [(x1, x2), (y1, y2)])
    return lambda fraction: np.interp(fraction, x, y)


def bounce(t):
    for end, top, height in [(1, 0, 0), (2, 1.5, 0.75), (2.5, 2.25, 0.9375), (2.76, 2.625, 0.984375)]:
        if t < end / 2.75:
            return 7.5625 * (t - top / 2.75) ** 2 + height


def test_easings_follow_their_formulas(client):
    curves = {"linear": lambda t: t, "in ease-in": bezier(.42, 0, 1, 1), "out EASE-OUT": bezier(0, 0, .58, 1),
              "inout ease-in-out in-out default": bezier(.42, 0, .58, 1), "ease": bezier(.25, .1, .25, 1),
              "back": bezier(.34, 1.56, .64, 1), "bounce": bounce}
    curves = {name: curve for names, curve in curves.items() for name in names.split()}
    for name in curves:
        ease = "" if name == "default" else f"ease={name}"
        client.draw(f"layer {name} rotate=100", f"animate {name} rotate=1100 for=2s {ease}")
    for step in range(1, 23):
        found = layers(client, "timeline advance=100ms")
        for name, curve in curves.items():
            expected = 100 + 1000 * curve(min(step / 20, 1))
            assert float(found[name]["rotate"]) == pytest.approx(expected, abs=1e-3), (name, step)


def test_the_screen_shows_each_key_on_its_way(client):
    client.draw("layer box x=20", "animate box x=50% y=100 for=1s ease=linear", "timeline advance=500ms")
    assert red_box(client) == (90, 50, 100, 60)
    client.draw("animate box scale=500% for=1s ease=linear", "timeline advance=500ms")
    assert np.allclose(red_box(client), (150, 90, 180, 120), atol=1)
    client.draw("layer box scale=1", "rect 0 0 40 10 fill=red layer=box",
                "animate box rotate=180 for=2s ease=linear", "timeline advance=1s")
    assert red_box(client) == (175, 85, 185, 125)
    client.draw("animate box opacity=0 for=4s ease=linear", "timeline advance=1s")
    assert pixel(client.screenshot(), 180, 105) == (191, 0, 0)


def test_overshooting_stays_within_what_a_key_allows(client):
    client.draw("layer box opacity=0", "animate box opacity=1 scale=0 for=1s ease=back")
    assert (after(client, "600ms", "opacity"), after(client, 0, "scale")) == (1, 0)


@pytest.mark.parametrize("keys, expected", [
    ("repeat=2", [40, 80, 20, 60, 100, 100, 100, 100]),
    ("repeat=2 alternate=on", [40, 80, 80, 40, 0, 0, 0, 0]),
    ("repeat=3 alternate=on", [40, 80, 80, 40, 0, 40, 80, 100]),
    ("repeat=FOREVER delay=1s", [0, 0, 20, 60, 0, 40, 80, 20]),
])
def test_runs_and_delays(client, keys, expected):
    client.draw(f"animate box x=100 for=1s ease=linear {keys}")
    assert [after(client, "400ms", "x") for _ in expected] == expected


def test_each_key_has_its_own_track_and_none_jumps(client):
    client.draw("animate box x=100 y=100 opacity=0 for=10s ease=linear", "timeline advance=4s",
                "animate box x=0 for=4s ease=linear", "layer box opacity=0.5")
    assert after(client, 0, "x") == 40
    found = layers(client, "timeline advance=1s")["box"]
    assert (found["x"], found["y"], found["opacity"]) == ("30", "50", "0.5")
    client.draw("animate box x=200 for=0", "animate box x=100 for=2s ease=linear")
    assert after(client, "1s", "x") == 150


def test_a_loop_that_is_given_again_keeps_its_phase_and_its_whole_way(client):
    client.draw("animate box rotate=360 for=4s repeat=forever", "timeline advance=1s",
                "animate box rotate=360 for=4s repeat=forever")
    assert after(client, "4s", "rotate") == 90
    client.draw("animate box rotate=360 for=8s repeat=forever")
    assert [after(client, wait, "rotate") for wait in (0, "7s")] == [90, 45]


def test_replacing_pixels_keeps_animations_and_removing_ends_them(client):
    client.draw("rect 0 0 9 9 id=dot", "animate main/dot x=100 for=1s ease=linear", "timeline advance=200ms",
                "circle 5 5 5 id=dot")
    assert after(client, "200ms", "x", "main/dot") == 40
    client.draw("remove main/dot", "circle 5 5 5 id=dot")
    assert after(client, "200ms", "x", "main/dot") == 0


def test_the_animations_of_a_transaction_start_together_or_not_at_all(daemon):
    lines = [line for name in "ab" for line in (f"layer {name}", f"animate {name} rotate=1e9 for=1h")]
    assert not layers(daemon.connect(), "begin", *lines, "abort")
    found = layers(daemon, "begin", *lines, "commit", "timeline advance=1m")
    assert found["a"]["rotate"] == found["b"]["rotate"]


def test_bad_commands_are_refused_and_change_nothing(client):
    for line, words in {
        "animate bx x=1 for=1s": 'did you mean "box"', "animate box for=1s": "at least one key",
        "animate box x=1": "for= is missing", "animate box x=1 for=0 repeat=forever": "above 0",
        "animate box x=1 for=1s repeat=0": "or forever", "animate box x=1 for=1s repeat=-1": "or forever",
        "animate box x=1 for=1s repeat=forver": 'did you mean "forever"',
        "animate box x=1 for=1s ease=lineer": 'did you mean "linear"',
        "animate box x=1 scale=1,2,1 for=1s": "one number", "animate box opacity=2 for=1s": "from 0 to 1",
        "animate box position=1,2,3 for=1s": "node=", "animate box fov=30 for=1s": "camera=on",
        "timeline advance=-1s": "advance",
    }.items():
        assert words in client.refused(line)
    assert after(client, "1h", "x") == 0


def test_the_greatest_values_do_no_harm(client):
    longest = "1000000000s"
    client.draw(f"animate box x=1e12 y=-1e12% rotate=1e30 for={longest} delay={longest} repeat=2147483647",
                f"layer main ttl={longest}", f"timeline advance={longest}", "timeline advance=500000000s")
    assert "73 years" in client.refused(f"timeline advance={longest}")
    client.draw("timeline hold=off")
    assert not client.screenshot().any()


def test_sixty_days_on_it_is_exact_to_the_microsecond(client):
    client.draw("animate box rotate=360 for=7ms repeat=forever",
                "animate box x=300 for=1100ms ease=linear repeat=forever alternate=on", DAYS_60)
    microseconds = 1440 * 3600 * 10 ** 6 + 1
    assert after(client, "0.001ms", "rotate") == pytest.approx(microseconds % 7000 / 7000 * 360, abs=1e-6)
    client.draw("layer box rotate=0", "animate box y=200 for=1s ease=linear", "timeline advance=250ms")
    x = round(300 * (1 - abs((microseconds + 250_000) % 2_200_000 / 1_100_000 - 1)))
    assert red_box(client) == (x, 50, x + 10, 60)


def test_the_end_is_an_event(daemon, client):
    listener = daemon.connect()
    listener.draw("events finished")
    client.draw("animate box x=1 y=1 scale=2 for=1s", "animate box opacity=0 for=2s", "layer box scale=1",
                "timeline advance=999ms")
    assert not listener.ask()
    client.draw("timeline advance=1ms", "timeline advance=1h")
    events = [(*event.args, event["keys"]) for event in listener.ask()]
    assert events == [("box", "x,y"), ("box", "opacity")]


def test_the_timeline_goes_on_from_where_it_was_held(daemon, client):
    def warnings():
        return [reply["message"] for reply in client.ask("doctor") if reply.args == ["timeline"]]

    held = reading(client)
    assert daemon.ctl("timeline", "advance=1440h").stdout == "" and "held" in warnings()[0]
    assert reading(client) == pytest.approx(held + 60 * 86400, abs=1e-6)
    client.draw("timeline hold=off")
    wait_until(lambda: reading(client) > held + 60 * 86400 + 1e-3, "it runs")
    assert not warnings()
    client.draw("timeline advance=1h")
    assert "ahead" in warnings()[0]


def test_the_timeline_is_for_administrators(daemon):
    user = daemon.connect_as(61001)
    assert "administrators" in user.refused("timeline hold=on")


def test_ttl_empties_a_layer_and_keeps_its_keys(client):
    client.draw("layer box x=5 ttl=10s", "node a mesh=box", "rect 0 0 9 9 layer=box/deep/er",
                "animate box y=100 for=20s ease=linear")
    assert len(layers(client, "timeline advance=9999ms")) == 4
    found = layers(client, "timeline advance=1ms")
    assert list(found) == ["box"] and not client.screenshot().any()
    assert (found["box"]["x"], found["box"]["y"], found["box"]["ttl"]) == ("5", "50", "10s")
    client.draw(BOX, "timeline advance=9s")
    assert client.screenshot().any()
    client.draw("timeline advance=1s")
    assert not client.screenshot().any()


def test_what_starts_a_ttl_again(client):
    for line, renews in {
        BOX: True, "rect 50 0 9 9 layer=box/deep id=er": True, "node a mesh=box scene=box/view": True,
        "layer box ttl=10s": True, "layer box ttl=0": True, "layer box z=1": False, "layer box/new": False,
        "animate box opacity=0.9 for=1s repeat=forever": False, "rect 50 0 9 9 layer=other": False,
        "begin\n" + BOX + "\nabort": False,
    }.items():
        client.draw("reset", BOX, "layer box ttl=10s", "timeline advance=6s", line, "timeline advance=6s")
        assert (pixel(client.screenshot(), 5, 5) != BLACK) == renews, line


def test_ttl_runs_by_itself_in_the_dark_and_beside_an_open_transaction(daemon):
    writer = daemon.connect()
    writer.send("begin", "rect 20 0 9 9 fill=blue layer=box")
    daemon.draw("power off", BOX, "layer box ttl=30ms", "layer box/child")
    wait_until(lambda: "box/child" not in layers(daemon), "the layer is emptied")
    writer.draw("layer box ttl=0", "commit")
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 25)] == [BLACK, BLUE]


def await_saved(kiosk):
    """The brightness is in the root itself, so the checkpoint that has it can be told from those before."""
    kiosk.daemon.draw("brightness 75")
    wait_until(lambda: struct.pack("<d", 75) in (kiosk.root() or b""), "all is saved")


@pytest.mark.parametrize("how", ENDINGS)
def test_a_held_timeline_and_all_that_goes_by_it_survive_a_restart(kiosk, how):
    kiosk.start().draw("timeline hold=on", DAYS_60, BOX, "rect 0 99 9 9 fill=blue id=stale ttl=3s",
                       "animate box x=50% for=4s ease=linear repeat=2 alternate=on",
                       "animate box y=60 for=2s delay=2s ease=linear", "timeline advance=1s")
    held = reading(kiosk.daemon)
    await_saved(kiosk)
    client = kiosk.restart(how).connect()
    assert reading(client) == held and red_box(client) == (40, 0, 50, 10)
    client.draw("timeline advance=1999ms")
    assert pixel(client.screenshot(), 5, 100) == BLUE
    client.draw("timeline advance=1ms")
    assert pixel(client.screenshot(), 5, 100) == BLACK and red_box(client) == (120, 30, 130, 40)
    assert after(client, "1h", "x") == 0


@pytest.mark.parametrize("how", ENDINGS)
def test_motion_goes_on_in_phase_and_a_ttl_runs_out_while_the_daemon_is_down(kiosk, how):
    client = kiosk.start().connect()
    client.draw("timeline hold=on", DAYS_60, BOX, "animate box rotate=360 for=7s repeat=forever",
                "rect 0 99 9 9 fill=blue id=stale ttl=600ms")
    start = reading(client)
    client.draw("timeline hold=off")
    resumed = time.monotonic()
    await_saved(kiosk)
    kiosk.end(how)
    time.sleep(max(0, resumed + 0.6 - time.monotonic()))
    client = kiosk.start().connect()
    assert pixel(client.screenshot(), 5, 100) == BLACK
    client.draw("timeline hold=on")
    turned = (reading(client) - start) / 7 * 360
    assert abs((after(client, 0, "rotate") - turned + 180) % 360 - 180) < 1e-3


# Text lies below y=100, where the fonts of another machine may make it differ.
STORED = ["timeline hold=on", DAYS_60, BOX, "rect 0 20 9 9 fill=blue id=stale ttl=3s",
          "spinner 30 50 12 id=busy", "animate box x=50% scale=2 for=4s repeat=forever alternate=on",
          "animate box opacity=0.5 for=1s delay=2s ease=bounce",
          "bitmap 1 1 format=rgb pixels=/wAAAP8A delays=1500,1500 x=60 y=40 w=9 h=9 id=film",
          "scene view x=100 w=60 h=60 orbit=on", "node cube mesh=box", "camera eye=0,1,4 target=0,0,0",
          "animate view node=cube rotation=0,90,0 for=4s", "animate view camera=on fov=30 for=4s",
          'text 0 100 "A line that is too long for its box" size=12 w=60 overflow=scroll layer=news',
          "clock 0 130 format=%S zone=UTC size=12 layer=time", "timeline advance=1s"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can have the sample's scene rendered again")
def test_stored_timing_still_opens(kiosk, start_daemon):
    """The sample is the state directory after root has sent STORED to a 160x160 screen. Never change it."""
    shutil.copytree(SAMPLES / "format-1-timing", kiosk.state)
    restored, twin = kiosk.start(160, 160), start_daemon(160, 160)
    assert not kiosk.problems()
    twin.draw(*STORED)
    before = restored.screenshot()
    for _ in range(2):
        for each in restored, twin:
            each.draw("timeline advance=1300ms")
        picture = restored.screenshot()
        assert np.abs(picture.astype(int) - twin.screenshot())[:100].mean() < 0.05
    assert (picture != before)[100:130].any() and (picture != before)[130:].any()


def test_frames_come_only_while_motion_can_be_seen(daemon):
    client = daemon.connect()
    client.draw(BOX, "animate box x=300 for=1s repeat=forever")
    for hide, show in [("layer box visible=off", "layer box visible=on"), ("power off", "power on"),
                       ("layer box opacity=0", "layer box opacity=1"), ("clear layer=box", BOX),
                       ("clear fill=blue layer=cover", "layer cover opacity=0.5"),
                       ("timeline hold=on", "timeline hold=off"),
                       ("layer box x=200%\nanimate box rotate=360 for=1s repeat=forever", "layer box x=50")]:
        await_frames(client)
        client.draw(hide)
        await_sleep(daemon)
        client.draw(show)
    await_frames(client)


def test_it_sleeps_through_a_delay_and_after_the_end(daemon):
    client = daemon.connect()
    client.draw(BOX, "animate box x=300 for=1s delay=1h")
    await_sleep(daemon)
    client.draw("layer box x=0", "events finished")
    before = frames(client)
    client.send("animate box x=300 for=50ms delay=50ms")
    assert client.read().verb == "finished"
    await_sleep(daemon)
    assert frames(client) > before and red_box(client) == (300, 0, 310, 10)


def test_a_refresh_without_a_frame_is_missed_only_while_something_moves(daemon):
    def missed_while_stopped():
        before = frames(client, "missed")
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        daemon.process.send_signal(signal.SIGCONT)
        client.ask("sync shown=on")
        client.read()
        return frames(client, "missed") - before

    client = daemon.connect()
    client.draw(BOX)
    await_sleep(daemon)
    assert missed_while_stopped() == 0
    client.draw("animate box x=300 for=1s repeat=forever")
    await_frames(client)
    assert missed_while_stopped() >= 8


def test_frame_events_keep_the_beat_on_a_still_screen_and_stop_in_the_dark(daemon):
    listener = daemon.connect()
    listener.send("events frame")
    refreshes = np.diff([float(listener.read()["time"]) for _ in range(6)]) * 60
    assert refreshes.min() > 0.99 and np.allclose(refreshes, refreshes.round(), atol=0.01)
    assert frames(daemon) == 0
    daemon.draw("power off")
    await_sleep(daemon)
    listener.ask()
    daemon.draw("power on")
    assert listener.read().verb == "frame"
    listener.close()
    await_sleep(daemon)


def test_a_ttl_that_only_video_renews_survives_a_restart(kiosk):
    frame = "planes 2 2 pixels=UVFRUVrw w=9 h=9 layer=advert/film"
    kiosk.start().draw("timeline hold=on", "layer advert ttl=10s", "rect 0 99 9 9 fill=blue id=caption",
                       frame, "timeline advance=8s")
    kiosk.restart().draw(frame)
    kiosk.daemon.draw("timeline advance=1s")
    kiosk.restart().draw(frame)
    client = kiosk.restart().connect()
    client.draw("timeline advance=9500ms")
    assert pixel(client.screenshot(), 5, 100) == BLUE
