"""Dimming, going dark and waking, against the timeline."""

import signal

import pytest

from harness import wait_until

INPUT = "events idle,press,release,motion,scroll,key,scan,knob"


def light(connection):
    screen = connection.ask("info")[0]
    return screen["power"], screen["brightness"]


def heard(connection, *lines):
    """The events that these lines cause, in short."""
    words = []
    for event in connection.ask(*lines):
        assert event.verb != "error", event
        detail = {"idle": event.args, "key": event.args + [event.keys.get("state")]}.get(event.verb, [])
        words.append(" ".join([event.verb, *detail]))
    return words


@pytest.fixture
def kiosk(daemon):
    connection = daemon.connect()
    connection.draw("timeline hold=on", "clear fill=navy", INPUT)
    return connection


def test_nothing_happens_by_default(kiosk):
    assert heard(kiosk, "timeline advance=1440h") == []
    assert light(kiosk) == ("on", "100")
    assert heard(kiosk, "inject tap x=5 y=5") == ["press", "release"]


def test_it_goes_quiet_dims_and_goes_dark_and_the_users_brightness_comes_back(kiosk):
    kiosk.draw("brightness 70", "idle quiet=30s dim=1m off=5m brightness=15")
    assert heard(kiosk, "timeline advance=29999ms") == []
    assert heard(kiosk, "timeline advance=1ms") == ["idle quiet"] and light(kiosk) == ("on", "70")
    assert heard(kiosk, "timeline advance=30s") == ["idle dim"] and light(kiosk) == ("on", "15")
    assert heard(kiosk, "brightness 60", "rect 0 0 9 9") == [] and light(kiosk) == ("on", "15")
    assert heard(kiosk, "timeline advance=4m") == ["idle off"] and light(kiosk)[0] == "off"
    assert kiosk.ask("idle")[0].args == ["off"]
    assert heard(kiosk, "inject tap x=5 y=5") == ["idle active"] and light(kiosk) == ("on", "60")
    assert heard(kiosk, "inject tap x=5 y=5") == ["press", "release"]
    assert heard(kiosk, "timeline advance=1440h") == ["idle quiet", "idle dim", "idle off"]


@pytest.mark.parametrize("stage", ["dim", "off"])
def test_the_whole_waking_gesture_is_swallowed(kiosk, stage):
    kiosk.draw(f"idle {stage}=1m")
    for gesture in [
        ["press x=5 y=5", "motion x=9 y=9", "press x=50 y=5 finger=1", "release finger=0",
         "motion x=60 y=5 finger=1", "press x=5 y=5 finger=2", "release finger=1", "release finger=2"],
        ["press x=5 y=5 button=left", "motion x=9 y=9", "release"],
        ["key a state=down", "key b", "key a state=up"],
        ["knob steps=1"], ["scroll dy=1"], ["motion x=3 y=3"],
    ]:
        assert heard(kiosk, "timeline advance=1m") == [f"idle {stage}"]
        assert heard(kiosk, *[f"inject {line}" for line in gesture]) == ["idle active"], gesture
        assert heard(kiosk, "inject key c", "inject tap x=1 y=1") == ["key c down", "key c up", "press",
                                                                      "release"]


def test_a_scan_wakes_and_counts(kiosk):
    assert heard(kiosk, "idle off=1m", "timeline advance=1m", "inject scan 123") == [
        "idle off", "idle active", "scan"]


def test_a_screen_that_can_be_read_takes_the_waking_tap(kiosk):
    tap = "inject tap x=5 y=5"
    kiosk.draw("idle quiet=10s dim=1m off=5m readable=on")
    for time in "10s", "1m":
        assert heard(kiosk, f"timeline advance={time}", tap)[-3:] == ["idle active", "press", "release"]
    assert heard(kiosk, "timeline advance=5m", tap)[-1] == "idle active"
    assert heard(kiosk, "idle brightness=0", "timeline advance=1m", tap)[-1] == "idle active"


def test_what_is_held_is_not_idle(kiosk):
    kiosk.draw("idle dim=1m")
    for down, up in ("press x=5 y=5", "release"), ("key a state=down", "key a state=up"):
        heard(kiosk, f"inject {down}")
        assert heard(kiosk, "timeline advance=1h") == []
        assert len(heard(kiosk, f"inject {up}", "timeline advance=59s")) == 1
        assert heard(kiosk, "timeline advance=1s", "power on") == ["idle dim", "idle active"]


def test_a_key_that_stays_down_blocks_no_touch(kiosk):
    assert heard(kiosk, "idle off=1m", "timeline advance=1m", "inject key a state=down",
                 "inject tap x=5 y=5") == ["idle off", "idle active", "press", "release"]


def test_power_off_stays_off_and_nothing_unseen_is_touched(kiosk):
    assert heard(kiosk, "power off", "inject tap x=5 y=5", "inject key Return", "inject knob steps=1") == []
    assert heard(kiosk, "inject key XF86PowerOff") == ["key XF86PowerOff down", "key XF86PowerOff up"]
    assert heard(kiosk, "idle off=1m", "timeline advance=1m", "inject tap x=5 y=5") == [
        "idle off", "idle active"]
    assert light(kiosk)[0] == "off"
    assert heard(kiosk, "inject press x=5 y=5", "power on", "inject release") == []
    assert heard(kiosk, "inject press x=5 y=5", "power off", "inject release") == ["press", "release"]


def test_a_restart_keeps_the_timers_and_leaves_it_wakeable(start_daemon, tmp_path):
    first = start_daemon(64, 48, "--state-dir", tmp_path)
    first.draw("timeline hold=on", "clear fill=navy", "brightness 80", "idle dim=1m off=2m",
               "timeline advance=2m")
    first.stop()
    kiosk = start_daemon(64, 48, "--state-dir", tmp_path).connect()
    assert light(kiosk) == ("off", "20")
    assert heard(kiosk, "timeline hold=on", INPUT, "inject tap x=5 y=5") == ["idle active"]
    assert light(kiosk) == ("on", "80")
    kiosk.send("sync shown=on")
    assert kiosk.read().verb == "done"
    assert heard(kiosk, "timeline advance=1m") == ["idle dim"]


def test_the_configuration_sets_it_and_the_verb_overrides_that(start_daemon, tmp_path):
    path = tmp_path / "rasterd.conf"
    path.write_text("[idle]\ndim = 1m\noff = 1h\nbrightness = 30\n")
    daemon = start_daemon(64, 48, "--config", path)
    daemon.draw("timeline hold=on", "idle off=0", "timeline advance=2h")
    assert light(daemon) == ("on", "30")
    assert daemon.ctl("idle").stdout == "idling dim quiet=0s dim=60s off=0s brightness=30 readable=off\n"
    path.write_text("")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: light(daemon) == ("on", "100"), "it no longer dims")


def test_the_timer_runs_on_the_real_clock(daemon):
    connection = daemon.connect()
    connection.send("events idle", "idle quiet=1ms")
    assert connection.read().args == ["quiet"]


def test_everyone_hears_of_it_but_only_administrators_set_it(daemon, kiosk):
    user = daemon.connect_as(61001)
    assert "administrators" in user.refused("idle dim=1s")
    user.draw("events idle")
    heard(kiosk, "idle dim=1s", "timeline advance=1s")
    assert heard(user) == ["idle dim"]
