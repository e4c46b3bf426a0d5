"""An administrator's modal layer stays on top, and no user takes or drowns another's input."""

import json
import signal

import numpy as np
import pytest

from harness import program
from pictures import pixel
from probes import told

DIALOG = "rect 100 80 120 80 fill=lime"
INSIDE = np.s_[80:160, 100:220]
TOP = 2147483647

MODALS = {
    "plain": [f"layer dialog modal=on tap=on z=-{TOP}", DIALOG],
    "child": ["clear fill=navy", f"{DIALOG} id=dialog modal=on tap=on"],
    "deep": ["layer a/b/c modal=on", f"{DIALOG} id=ok tap=on"],
    "redrawn": ["layer dialog modal=on tap=on", "clear fill=red", "clear", DIALOG],
}
COVERS = [
    [f"layer c z={TOP} tap=on", "clear fill=red"],
    [f"layer c z={TOP} modal=on tap=on", "clear fill=red"],
    [f"layer c z={TOP} modal=on", f"layer c/d/e z={TOP} modal=on tap=on", "clear fill=red"],
    [f"layer c z={TOP} tap=on scale=3 rotate=30 opacity=0.9", "clear fill=red"],
    [f"layer c z={TOP} modal=on", "clear fill=red", "remove c fade=1h"],
    [f"layer c z={TOP} modal=on", "clear fill=red", "clear fill=blue fade=1h"],
    [f"layer c z={TOP} x=999 tap=on", "clear fill=red", "animate c x=0 for=1s"],
    [f"scene c z={TOP} background=red modal=on orbit=on", "node n mesh=box"],
    [f"layer c z={TOP}", "rect 0 0 100% 100% fill=red blend=source tap=on id=r", "flood 160 120"],
    [f"testcard id=c z={TOP} modal=on", "button 0 0 100% 100% Yes", "spinner 50% 50% 40"],
]
INPUT = ["inject tap 160 120", "inject tap 5 5", "inject click 160 120", "inject motion 9 9",
         "inject scroll up", "inject key a", "inject scan 1234", "inject knob", "inject key Tab",
         "inject key Return", "inject tap 160 120"]


def test_every_event_gives_its_user_as_a_number(daemon):
    daemon.connect_as(61001).draw("rect 0 0 9 9 id=a tap=on", "animate main/a y=1 for=1ms")
    daemon.draw("inject tap 4 4")
    lines = daemon.ctl("--json", "events", "tap,finished", "after=0", "count=2").stdout.splitlines()
    assert [json.loads(line)["user"] for line in lines] == [61001, 61001]


@pytest.mark.parametrize("modal", MODALS)
def test_nothing_covers_an_administrators_modal_layer_or_takes_its_input(daemon, modal):
    one, other, admin = daemon.connect_as(61001), daemon.connect_as(61002), daemon.connect()
    one.draw("clear fill=yellow", "layer main z=5 modal=on tap=on")
    admin.draw("timeline hold=on", *MODALS[modal])
    one.draw("events tap,press,release,motion,scroll,key,scan,knob,focus")
    other.draw("events tap,press,release,motion,scroll,key,scan,knob,focus")
    for cover in COVERS:
        for line in "reset", "layer main", *cover:
            other.draw(line)
        admin.draw("timeline advance=2s", "inject tap 5 5")
        picture = admin.screenshot()
        assert (picture[INSIDE] == (0, 255, 0)).all(), cover
        assert pixel(picture, 5, 5) != (0, 0, 0)
        assert "modal" in one.refused("focus main")
        events = admin.ask("events all", *INPUT, "events screen")
        assert not [event for event in events if "user" in event.keys], cover
        assert [event.verb for event in events].count("tap") == 4
        assert not one.ask() and not other.ask()


def test_a_dialog_stays_on_top_while_its_page_fades_into_the_next(daemon):
    page = ["rect 0 0 50 50 fill=blue id=below", f"{DIALOG} id=dialog modal=on", "rect 100 80 9 9 id=keys"]
    daemon.draw("timeline hold=on", *page)
    daemon.connect_as(61001).draw("layer cover z=1", "clear fill=red")
    before = daemon.screenshot()
    daemon.draw("begin", "clear fade=2s", *page, "commit", "timeline advance=1s")
    assert [pixel(before, *at) for at in ((5, 5), (105, 85), (160, 120))] == [
        (255, 0, 0), (255, 255, 255), (0, 255, 0)]
    assert np.array_equal(daemon.screenshot(), before)


def test_a_modal_layer_ends_the_focus_ring_the_presses_and_the_held_keys_beneath(daemon):
    one, other, admin = daemon.connect_as(61001), daemon.connect_as(61002), daemon.connect()
    one.draw("rect 150 110 20 20 id=ok tap=on", "layer main z=9", "focus main/ok")
    other.draw("rect 0 0 50 50 layer=pad", "layer pad z=9")
    admin.draw("inject key a down", "inject press 9 9 finger=1", "inject press 160 120")
    one.draw("focus main/ok", "events all")
    other.draw("events all")
    admin.draw(*MODALS["plain"])
    assert (admin.screenshot()[INSIDE] == (0, 255, 0)).all()
    admin.draw("inject key a repeat", "inject motion 161 121", "inject motion 9 8 finger=1", "inject release",
               "inject release finger=1", "inject key b")
    assert told(one.ask()) == ["release main/ok", "focus -"] and told(other.ask()) == ["release pad"]


def test_only_an_administrator_takes_the_focus_from_another_user(daemon):
    one, other, admin = daemon.connect_as(61001), daemon.connect_as(61002), daemon.connect()
    for n, client in enumerate((one, other, admin)):
        client.draw(f"rect {n * 20} 0 9 9 id=ok tap=on")
    one.draw("focus main/ok", "events focus,key")
    assert "another user" in other.refused("focus main/ok")
    admin.draw("focus main/ok", "inject key a")
    assert told(one.ask()) == ["focus -"] and "another user" in one.refused("focus main/ok")


def test_a_history_has_only_its_users_events_and_numbers(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    other.draw("rect 0 0 9 9 id=pin tap=on", "focus main/pin", "animate main/pin x=1 for=1ms")
    daemon.draw("timeline advance=1s", "inject text 1234", "inject scan 5678", "inject tap 5 5")
    assert {"focus", "finished", "key", "scan", "tap"} <= {e.verb for e in other.ask("events all after=0")}
    for after in 0, 3, 9e15:
        assert {event.verb for event in one.ask(f"events all after={after:.0f}")} <= {"lost"}
    assert one.ask("events all start=on")[0]["seq"] == "0"


def test_a_flood_of_events_pushes_out_only_itself(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    names = ["a" * 250, "b" * 250]
    other.draw("rect 50 0 9 9 id=ok tap=on", "focus main/ok", "focus -")
    one.draw(*(f"rect {n * 20} 0 9 9 id={name} tap=on" for n, name in enumerate(names)))
    daemon.draw("inject tap 5 5", "inject tap 55 5")
    one.draw(*[f"focus main/{name}" for name in names] * 3000)

    lost, *events = daemon.ask("events tap,focus after=0")
    assert (lost.verb, lost["kinds"]) == ("lost", "focus") and "lost" not in [event.verb for event in events]
    assert told(events[:4]) == ["focus main/ok", "focus -", f"tap main/{names[0]}", "tap main/ok"]
    assert 4000 < len(events) < 6000
    assert told(one.ask("events tap after=0")) == [f"tap main/{names[0]}"]


@pytest.mark.plain
def test_many_users_share_the_memory_for_histories(start_daemon, tmp_path):
    capped = tmp_path / "capped"
    capped.write_text(f'#!/bin/sh\nulimit -d 262144\nexec "{program("rasterd")}" "$@"\n')
    capped.chmod(0o755)
    daemon = start_daemon(64, 64, "--threads", "1", executable=capped)
    user = daemon.connect_as(61001)
    user.draw("rect 0 0 9 9 id=ok tap=on")
    daemon.draw(*(f"inject scan {n:08000}" for n in range(100)))
    assert len(user.ask("events scan after=0")) == 100
    for uid in range(62000, 62063):
        daemon.connect_as(uid).draw("events tap")
    lost, *kept = user.ask("events scan after=0")
    assert lost.verb == "lost" and 20 < len(kept) < 33 and int(kept[-1].args[0][-3:]) == 99


def test_events_behind_a_tap_on_a_scene_stay_in_order_however_many(daemon):
    user, finger, clock = daemon.connect_as(61001), daemon.connect(), daemon.connect()
    user.draw("scene view tap=on", "node ball mesh=sphere", "layer main",
              *(line for n in range(600) for line in (f"layer l{n}", f"animate l{n} x=9 for=1h")))
    # Read in one round, the animations end while a worker is still looking for the node.
    daemon.process.send_signal(signal.SIGSTOP)
    finger.send("inject tap 160 120")
    clock.send("timeline advance=1h")
    daemon.process.send_signal(signal.SIGCONT)
    finger.draw()
    clock.draw()
    events = user.ask("events press,tap,finished after=0")
    assert [event.args[0] for event in events if event.verb == "finished"] == [f"l{n}" for n in range(600)]
    assert [event.verb for event in events if event.verb != "finished"] == ["press", "tap"]


def test_a_burst_of_finished_animations_reaches_a_subscriber_unasked(daemon):
    user = daemon.connect_as(61001)
    daemon.draw("timeline hold=on")
    user.draw(*(line for n in range(100) for line in (f"layer l{n}", f"animate l{n} x=9 for=1s")),
              "events finished count=100")
    daemon.draw("timeline advance=1s")
    assert [user.read().verb for _ in range(101)] == ["finished"] * 100 + ["done"]


def test_a_focus_that_is_slow_to_check_still_ends(daemon):
    user, admin = daemon.connect_as(61001), daemon.connect()
    stripes = [" ".join(f"M{x} 0h1v240h-1z" for x in range(start, 318, 2)) for start in (0, 1)]
    user.draw("rect 0 0 316 240 id=low", "rect 318 239 1 1 layer=main/low", "layer main/low tap=on",
              *(f'path "{path}" layer=comb{n}' for n, path in enumerate(stripes)), "events focus")

    def focus_and_keep_busy():
        user.send("focus main/low")
        assert user.read().args == ["main/low"]
        for _ in range(30):
            user.draw("point 0 0 layer=comb0")

    focus_and_keep_busy()
    user.send("layer main/low tap=off")
    assert told([user.read()]) == ["focus -"]
    user.draw("layer main/low tap=on")
    focus_and_keep_busy()
    admin.draw("layer dialog modal=on", "clear fill=lime")
    assert (admin.screenshot() == (0, 255, 0)).all()


def test_arrow_keys_go_in_reading_order_through_a_crowd(daemon):
    user = daemon.connect_as(61001)
    user.draw(*(f"rect {n % 64 * 5} {n // 64 * 5} 3 3 id=b{n} tap=on" for n in range(1100)),
              "focus main/b1098", "events focus")
    daemon.draw("inject key Down", "inject key Right", "inject key Up")
    assert told(user.ask()) == ["focus main/b1099", "focus main/b0", "focus main/b1099"]
