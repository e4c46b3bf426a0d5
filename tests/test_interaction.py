"""Taps, focus and keys, driven through `inject`."""

import numpy as np
import pytest

from probes import told

BUTTONS = ["rect 20 20 60 40 fill=teal id=a tap=on", "rect 120 20 60 40 fill=teal id=b tap=on",
           "rect 20 120 60 40 fill=teal id=c tap=on", "rect 120 120 60 40 fill=teal id=d tap=on"]
DIALOG = ["layer dialog z=5 modal=on", "rect 200 180 100 50 fill=gray", "rect 210 190 30 30 id=yes tap=on",
          "rect 260 190 30 30 id=no tap=on", "layer main"]
TRIANGLE = "mesh m positions=-1,-1,0,1,-1,0,0,1,0"


@pytest.fixture
def kiosk(daemon):
    connection = daemon.connect()
    connection.draw("clear fill=navy", *BUTTONS)
    return connection


def inject(connection, *inputs):
    """What the connection hears of these."""
    return connection.ask(*(f"inject {words}" for words in inputs))


def subjects(events):
    return [event.args[0].removeprefix("main/") for event in events]


def changed(before, after):
    """The box in which two pictures differ, or None."""
    rows, columns = np.nonzero((before != after).any(axis=2))
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None


def test_every_spelling_of_a_tap(kiosk):
    kiosk.draw("events tap")
    taps = inject(kiosk, "tap x=50 y=40", "TAP 50 40", "tap 50,40", "tap x=15.625% y=40", "tap main/a",
                  "touch y=40 x=50 finger=3", "click 50 40", "tap 50 40 button=left", "down 50 40", "up",
                  "press 50 40 button=left", "release")
    assert [(tap.args, tap["x"], tap["y"]) for tap in taps] == [(["main/a"], "50", "40")] * 10
    assert [tap.keys.get("finger", tap.keys.get("button")) for tap in taps[5:]] == ["3", "left", "left", "0",
                                                                                    "left"]


def test_every_spelling_of_the_rest(kiosk):
    kiosk.draw("events key,scan,knob,scroll")
    keys = inject(kiosk, "key enter down", "key name=Return state=up", "key ctrl+c state=down", "key = down",
                  "key a modifiers=shift state=repeat", "key key=f1 state=press")
    assert [(key.args[0], key["state"], *map(key.keys.get, ["text", "modifiers", "repeat"]))
            for key in keys] == [
        ("Return", "down", None, None, None), ("Return", "up", None, None, None),
        ("c", "down", None, "ctrl", None),
        ("equal", "down", "=", None, None), ("A", "down", "A", "shift", "on"),
        ("F1", "down", None, None, None)]
    typed = inject(kiosk, r'text "Grü €\n"')
    assert subjects(typed[::2]) == ["G", "r", "udiaeresis", "space", "EuroSign", "Return"]
    assert "".join(key.keys.get("text", "") for key in typed) == "Grü €"
    assert subjects(inject(kiosk, "scan 12", "scan data=x=1", "scan text='a b'", "scan x=1",
                           "scan 'data=1'")) == [
        "12", "x=1", "a b", "x=1", "data=1"]
    assert [knob["steps"] for knob in inject(kiosk, "knob", "knob -2", "knob steps=3", "knob ccw")] == [
        "1", "-2", "3", "-1"]
    assert [(turn.args[0], turn["dx"], turn["dy"]) for turn in
            inject(kiosk, "scroll x=50 y=40 dy=2", "wheel up", "scroll dx=1 x=0")] == [
        ("main/a", "0", "2"), ("main/a", "0", "-1"), ("main", "1", "0")]


def test_bad_input_is_refused_whole(kiosk):
    kiosk.draw("events all")
    for words, hint in [("tap", "x= and y="), ("tap x=1", "x= and y="), ("tap main/z", "no layer"),
                        ("tap 1 z", "a length"),
                        ("tap 1 1 finger=0 button=left", "not both"), ("tap 1 1 steps=1", "another kind"),
                        ("tap 1 1 x=2", "twice"), ("key", "needed"), ("key Retrun", "no key"),
                        ("scroll", "dy="),
                        ("text two words", "quote"), ("text " + "a" * 4097, "4096"), ("knob 1e9", "10000"),
                        ("scan " + "1" * 8193, "8192"), ("scan ''", "needed"), ("tpa", '"tap"')]:
        assert hint in kiosk.refused(f"inject {words}"), words


def test_a_press_stays_with_its_layer_and_shows_while_it_is_over_it(kiosk):
    plain = kiosk.screenshot()
    kiosk.draw("events all")
    assert told(inject(kiosk, "press 50 40")) == ["press main/a"]
    assert changed(plain, kiosk.screenshot()) == (20, 20, 80, 60)
    assert told(inject(kiosk, "motion 150 40")) == ["motion main/a"]
    assert not changed(plain, kiosk.screenshot())
    assert told(inject(kiosk, "release")) == ["release main/a"]

    inject(kiosk, "press 50 40", "motion 150 40", "motion 51 41")
    kiosk.draw(BUTTONS[0])
    assert changed(plain, kiosk.screenshot())
    assert told(inject(kiosk, "release")) == ["release main/a", "tap main/a"]
    assert not changed(plain, kiosk.screenshot())


def test_fingers_are_apart_and_the_rest_goes_to_the_top_layer(kiosk):
    kiosk.draw("events press,tap")
    assert told(inject(kiosk, "press 50 40", "press 150 40 finger=1", "press 300 9 finger=2",
                       "release finger=1",
                       "release 50 140 finger=2", "release", "release", "tap 50 40 button=right",
                       "tap -5 9")) == [
        "press main/a", "press main/b", "press main", "tap main/b", "tap main/a", "press main/a", "press -"]


@pytest.mark.parametrize("steps", [[["inject cancel"]], [["remove main/a"], BUTTONS],
                                   [DIALOG, ["remove dialog"]],
                                   [["layer main/a visible=off"], ["layer main/a visible=on"]]])
def test_no_tap_follows_a_press_that_was_cut_short(kiosk, steps):
    plain = kiosk.screenshot()
    kiosk.draw("events release,tap", "inject press 50 40")
    events = [event for lines in [*steps, ["inject release"]] for event in kiosk.ask(*lines)]
    assert [(event.verb, event.args, event["cancelled"])
            for event in events] == [("release", ["main/a"], "on")]
    assert not changed(plain, kiosk.screenshot())


def test_a_position_is_also_given_in_the_layers_own_pixels(kiosk):
    kiosk.draw("layer card x=200 y=100 w=40 h=20 tap=on", "clear fill=red", "events tap")
    tap, = inject(kiosk, "tap 205 103")
    assert (tap["lx"], tap["ly"]) == ("5", "3")
    kiosk.draw("layer card rotate=90 scale=2")
    tap, = inject(kiosk, "tap 225 80", "tap 195 110")
    assert (tap["lx"], tap["ly"]) == ("5", "7")


def test_a_modal_layer_confines_taps_focus_and_keys(kiosk):
    kiosk.draw("focus main/a", *DIALOG)
    assert "modal" in kiosk.refused("focus main/a")
    kiosk.draw("events press,tap,focus,scan")
    assert told(inject(kiosk, "key Return", "tap 50 40", "tap 220 200", "knob", "knob", "knob")) == [
        "press -", "press dialog/yes", "tap dialog/yes", "focus dialog/yes", "focus dialog/no",
        "focus dialog/yes"]


def test_the_cursor_needs_a_mouse_that_moves(kiosk):
    plain = kiosk.screenshot()
    inject(kiosk, "click 250 100", "scroll up", "press 250 100", "motion 251 100", "release")
    assert not changed(plain, kiosk.screenshot())
    inject(kiosk, "motion 250 100")
    assert np.allclose(changed(plain, kiosk.screenshot())[:2], (250, 100), atol=3)
    inject(kiosk, "tap 9 9")
    assert not changed(plain, kiosk.screenshot())


def test_the_cursor_can_be_turned_off(start_daemon, tmp_path):
    (tmp_path / "conf").write_text("[input]\ncursor = off\n")
    daemon = start_daemon(64, 64, "--config", tmp_path / "conf")
    daemon.draw("inject motion 9 9")
    assert not daemon.screenshot().any()


def test_knob_tab_and_arrows_move_the_focus(kiosk):
    kiosk.draw("events focus")
    assert subjects(inject(kiosk, "knob", "knob", "knob 3", "knob -1", "key Tab", "key shift+Tab",
                           "key ctrl+Tab",
                           "key Up", "key Left", "key Down", "key Right")) == list("abadadbacd")


@pytest.mark.parametrize("key", ["Down", "Up", "Left", "Right"])
def test_one_arrow_key_reaches_every_layer(kiosk, key):
    kiosk.draw("rect 10 200 300 30 id=e tap=on", "rect 250 5 30 150 id=f tap=on", "events focus")
    assert set(subjects(inject(kiosk, *[f"key {key}"] * 16))) == set("abcdef")


def test_the_ring_shows_from_first_use_until_a_touch(kiosk):
    plain = kiosk.screenshot()
    kiosk.draw("events tap", "inject key Return", "inject knob 2")
    ring = kiosk.screenshot()
    assert np.allclose(changed(plain, ring), (120, 20, 180, 60), atol=12)
    kiosk.draw("inject key Return down", "inject key Return repeat")
    assert changed(ring, kiosk.screenshot())
    taps = inject(kiosk, "key Return up", "key space", "knob press")
    assert [(tap.args[0], tap["x"], tap["y"], tap["key"]) for tap in taps] == [
        ("main/b", "150", "40", key) for key in ("Return", "space", "Return")]

    kiosk.draw("inject tap 300 200", "inject key Return")
    assert not changed(plain, kiosk.screenshot())
    kiosk.draw("inject knob")
    assert not changed(ring, kiosk.screenshot())
    kiosk.draw("inject key Return down", "inject knob", "inject key Return up")


@pytest.mark.parametrize("ground", [0, 128, 255])
def test_the_ring_has_a_solid_band_that_shows_on_any_background(kiosk, ground):
    kiosk.draw(f"rect 0 0 100% 100% fill=rgb({ground},{ground},{ground})", "focus main/a")
    stands_out = np.abs(kiosk.screenshot()[40, :20, 1].astype(int) - ground) > 100
    assert (stands_out[1:] & stands_out[:-1]).any()


def test_list_says_what_takes_taps_and_what_is_modal(kiosk):
    kiosk.draw(*DIALOG)
    listed = {layer.args[0]: (layer.keys.get("tap"), layer.keys.get("modal")) for layer in kiosk.ask("list")}
    assert (listed["main"], listed["main/a"], listed["dialog"]) == ((None, None), ("on", None), (None, "on"))


def test_a_second_subscription_replaces_the_first(kiosk):
    kiosk.draw("events tap", "events scan")
    assert told(inject(kiosk, "tap main/a", "scan 42")) == ["scan 42"]


def test_a_modal_layer_that_shows_nothing_blocks_nothing(kiosk):
    kiosk.draw("layer empty z=9 modal=on", *DIALOG, "layer dialog visible=off", "events tap")
    assert subjects(inject(kiosk, "tap 50 40")) == ["a"]


def test_refusals_point_the_way(kiosk):
    assert "rotate=" in kiosk.refused("animate main rotation=90 for=1s")
    assert kiosk.refused("calibrate") == "calibrate is not for the socket; use `rasterctl calibrate`"


def test_the_focus_verb(kiosk):
    assert "tap=on" in kiosk.refused("focus main")
    assert '"main/a"' in kiosk.refused("focus main/aa")
    assert told(kiosk.ask("events focus", "focus main/c", "focus -", "focus main/d", "remove main/d")) == [
        "focus main/c", "focus -", "focus main/d", "focus -"]


@pytest.mark.threads
@pytest.mark.parametrize("keys", ["tap=on", "orbit=on", "tap=on orbit=on"])
def test_a_tap_on_a_scene_names_the_node_and_keeps_its_place(daemon, keys):
    kiosk = daemon.connect()
    kiosk.draw(f"scene view background=gray {keys}", TRIANGLE, "node sail mesh=m", "events tap,scan")
    events = inject(kiosk, "tap 50% 50%", "scan 1", "tap 2 2")
    assert [(event.args[0], event.keys.get("node")) for event in events] == [
        ("view", "sail"), ("1", None), ("view", None)]
    dragged = inject(kiosk, "press 160 120", "motion 220 120", "motion 160 120", "release")
    assert len(dragged) == ("orbit" not in keys)
