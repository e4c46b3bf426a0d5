"""When traced pictures are made, and what others notice of that. What they show is tested elsewhere."""

import itertools
import os
import pty
import select
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from caps import MIB, capped
from harness import TIMEOUT, environment, program, wait_until
from probes import await_frames, cpu_seconds, memory
from test_memory import upload

ENDLESS = 65536
TICKER = 'text 0 90% "The news of the day, and more of it than fits" w=40% overflow=scroll layer=news'


def scene(name="s", passes=2, keys="w=48 h=36"):
    """Only the traced picture has a shadow. With ENDLESS passes, it should be large."""
    return ["begin", f"scene {name} render=raytrace passes={passes} background=#223 {keys}",
            "camera eye=0,3,4 target=0,0,0", "light sun from=1,3,0 radius=10", "node ball mesh=box",
            "node floor mesh=box position=0,-1,0 scale=5,0.1,5", "commit"]


def finish(client, *lines):
    client.send(*lines, "sync final=on")
    reply = client.read()
    assert reply.verb == "done", reply


def listen(daemon):
    listener = daemon.connect()
    listener.draw("events refined")
    return listener


def progress(listener):
    return [(event.args[0], int(event["pass"])) for event in listener.ask()]


def is_waiting(client):
    return not select.select([client.socket], [], [], 0)[0]


def await_sleep(daemon, seconds=0.25):
    """Fails unless there comes a span, longer than a scene has to rest, in which no thread runs."""
    def switches():
        return [line for status in Path(f"/proc/{daemon.process.pid}/task").glob("*/status")
                for line in status.read_text().splitlines() if "ctxt_switches" in line]

    def sleeps():
        before = switches(), cpu_seconds(daemon)
        time.sleep(seconds)
        return (switches(), cpu_seconds(daemon)) == before
    wait_until(sleeps, "the daemon sleeps")


def test_a_scene_at_rest_is_refined_and_then_nothing_is_left_or_wakes(daemon):
    client, listener = daemon.connect(), listen(daemon)
    client.draw(*scene(keys=""), "scene s render=raster")
    plain, before = client.screenshot(), memory(client)["user_used"]
    client.draw("scene s render=raytrace")
    while (event := listener.read())["pass"] != "2":
        pass
    assert (event.verb, event.args, event["passes"]) == ("refined", ["s"], "2")
    assert (client.screenshot().astype(int) < plain.astype(int) - 40).any(axis=2).sum() > 500
    await_sleep(daemon)
    assert memory(client)["user_used"] < before + 320 * 240 * 2
    finish(client)
    assert progress(listener) == []


def test_many_small_passes_make_few_pictures(daemon):
    listener, start = listen(daemon), time.monotonic()
    finish(daemon.connect(), *scene(passes=300, keys="w=8 h=8"))
    passes = [count for _, count in progress(listener)]
    assert passes == sorted(set(passes)) and passes[-1] == 300
    assert len(passes) <= 1 + 4 * (time.monotonic() - start)


@pytest.mark.threads
def test_the_thread_count_changes_nothing(start_daemon):
    pictures = []
    for threads in 1, 2, 5:
        client = start_daemon(96, 72, "--threads", threads).connect()
        finish(client, *scene(keys=""))
        pictures.append(client.screenshot())
    assert np.array_equal(pictures[0], pictures[1]) and np.array_equal(pictures[0], pictures[2])


def test_only_a_change_to_the_scene_begins_again(daemon):
    client, listener = daemon.connect(), listen(daemon)
    finish(client, *scene())
    traced = client.screenshot()[:36, :48]
    assert progress(listener)[-1] == ("s", 2)
    finish(client, "layer s x=5", "scene s x=100 render=raytrace", "rect 0 0 48 2 fill=red", "scene s")
    assert np.array_equal(client.screenshot()[2:36, 100:148], traced[2:]) and progress(listener) == []
    assert client.ask("pick 24 18")[0].args == ["ball"]
    for change in "node ball position=0.5,0,0", "layer s w=40", "scene s bounces=3":
        finish(client, change)
        assert progress(listener)[-1] == ("s", 2)


def test_lines_that_are_sent_again_begin_nothing(daemon):
    client, listener = daemon.connect(), listen(daemon)
    lines = [*scene(keys="w=48 h=36 orbit=on"), "material m color=red", "node floor material=m spin=0"]
    finish(client, *lines)
    progress(listener)
    finish(client, *lines)
    assert progress(listener) == []
    for change in ("camera fov=30", "light sun intensity=2", "material m color=blue",
                   "node ball parent=floor", "node floor time=1s", "node other", "light lamp from=0,1,0"):
        finish(client, change)
        assert progress(listener)[-1] == ("s", 2), change
        finish(client, change)
        assert progress(listener) == [], change

    straight = client.screenshot()
    finish(client, "inject scroll x=20 y=20 dy=2")
    assert not np.array_equal(client.screenshot(), straight)
    finish(client, "camera fov=30")
    assert np.array_equal(client.screenshot(), straight)


@pytest.mark.parametrize("visible", ["on", "off"])
def test_sync_waits_through_an_animation_that_ends(daemon, visible):
    client = daemon.connect()
    finish(client, *scene(), "node ball position=1,0,0")
    expected = client.screenshot()
    finish(client, "node ball position=0,0,0", f"layer s visible={visible}",
           "animate s node=ball position=1,0,0 for=100ms delay=100ms")
    client.draw("timeline hold=on", "layer s visible=on")
    assert np.array_equal(client.screenshot(), expected)


@pytest.mark.parametrize("motion", ["node ball spin=30", "animate s camera=on fov=20 for=1s repeat=forever"])
def test_sync_does_not_wait_for_endless_motion_unless_time_is_held(daemon, motion):
    client, listener = daemon.connect(), listen(daemon)
    finish(client, *scene()[:-1], motion, "commit")
    assert progress(listener) == []
    finish(client, "timeline hold=on")
    assert progress(listener)[-1] == ("s", 2)


def test_sync_does_not_wait_for_a_scene_that_is_changed_for_ever(daemon):
    client, other = daemon.connect(), daemon.connect()
    client.draw(*scene(passes=ENDLESS, keys=""))
    client.send("sync final=on")
    turns = (f"node ball rotation=0,{angle},0 scene=s" for angle in itertools.count(1))
    wait_until(lambda: other.draw(next(turns)) or not is_waiting(client), "it ends")
    assert client.read().verb == "done"


@pytest.mark.parametrize("hide, show", [("layer s visible=off", "layer s visible=on"),
                                        ("power off", "power on")])
def test_what_cannot_be_seen_costs_nothing_and_keeps_its_passes(daemon, hide, show):
    client, listener = daemon.connect(), listen(daemon)
    client.draw(*scene(passes=ENDLESS, keys="w=96 h=72"))
    first = int(listener.read()["pass"])
    client.draw(hide)
    await_sleep(daemon, 0.1)
    last = max([first, *(count for _, count in progress(listener))])
    paused = memory(client)["user_used"]
    client.draw(show)
    assert int(listener.read()["pass"]) > last
    client.draw("scene s render=raster")
    wait_until(lambda: memory(client)["user_used"] < paused - 96 * 72, "the passes are freed")


def test_a_scene_loses_its_passes_to_another_only_once(daemon):
    """Or scenes that are shown in turns, each for less time than it needs, would be traced for ever."""
    client, listener = daemon.connect(), listen(daemon)
    client.draw(*scene("a", passes=ENDLESS, keys="w=96 h=72"), *scene("b", keys="w=8 h=8 visible=off"))
    assert listener.read().args == ["a"]
    client.draw("layer a visible=off", "layer b visible=on")
    while listener.read().args != ["b"]:
        pass
    client.draw("layer a visible=on")
    assert listener.read().args == ["a"]
    client.draw("layer a visible=off", "scene b bounces=3")
    progress(listener)
    assert [listener.read().args for _ in range(3)] == [["a"]] * 3


def test_scenes_take_turns_and_sync_gets_the_hidden_ones_too(daemon):
    client, listener = daemon.connect(), listen(daemon)
    client.draw("power off", *scene("a"), *scene("b", keys="w=48 h=36 x=50 visible=off"))
    await_sleep(daemon)
    assert progress(listener) == []
    finish(client, TICKER)
    assert [name for name, count in progress(listener) if count == 2] == ["a", "b"]


@pytest.mark.threads
@pytest.mark.parametrize("ending", ["remove s", "reset", "scene s render=raster", "layer s w=0"])
def test_a_waiting_sync_holds_up_nobody_and_ends_with_its_scene(daemon, ending):
    client = daemon.connect()
    client.draw(*scene(passes=ENDLESS, keys=""))
    client.send("sync final=on", "layer s x=1")
    client.socket.shutdown(socket.SHUT_WR)
    daemon.draw("layer s y=1")
    daemon.draw()
    assert is_waiting(client)
    daemon.draw(ending)
    assert client.read().verb == "done"


def test_a_waiting_sync_ends_with_its_client_and_with_the_daemon(daemon):
    with daemon.connect() as client:
        client.draw(*scene(passes=ENDLESS, keys="w=96 h=72 visible=off"))
        listener = listen(daemon)
        client.send("sync final=on")
        listener.read()
    await_sleep(daemon, 0.1)
    client = daemon.connect()
    progress(listener)
    client.send("sync final=on")
    listener.read()
    daemon.process.terminate()
    assert "stopping" in client.read()["message"]
    assert daemon.process.wait(TIMEOUT) == 0
    daemon._discard()


def test_sync_ends_beside_other_users_endless_work(start_daemon):
    daemon = start_daemon(320, 240, "--threads", 1)
    daemon.connect_as(61000).draw(*scene(passes=ENDLESS, keys=""), TICKER)
    finish(daemon.connect_as(61001), *scene())


@pytest.mark.threads
def test_a_ticker_and_a_drag_go_on_during_a_huge_refinement(start_daemon):
    daemon = start_daemon(160, 120, "--threads", 2)
    client, waiter, listener = daemon.connect(), daemon.connect(), listen(daemon)
    client.draw(*scene(passes=ENDLESS, keys="h=80% orbit=on samples=1"), TICKER)
    waiter.send("sync final=on")
    listener.read()
    await_frames(client, 10)
    client.send("inject press x=80 y=40", "inject motion x=110 y=40")
    dragged = client.screenshot()[:96]
    assert is_waiting(waiter)
    client.draw("scene s render=raster")
    assert np.array_equal(client.screenshot()[:96], dragged)
    client.draw("camera reset=on eye=0,3,4 target=0,0,0")
    assert not np.array_equal(client.screenshot()[:96], dragged)


@pytest.mark.plain
@pytest.mark.parametrize("paused", [False, True])
def test_refinement_gives_its_memory_to_a_command(paused):
    with capped("data", 640, 480, "--threads", 1) as daemon:
        client, listener = daemon.connect(), listen(daemon)
        client.draw("power off", *scene(passes=ENDLESS, keys=""))
        before = memory(client)
        client.draw("power on")
        listener.read()
        if paused:
            client.draw("power off")
            await_sleep(daemon, 0.1)
        assert before["user_used"] + MIB < memory(client)["user_used"] <= before["user_limit"]
        room = before["user_limit"] * 15 // 16 - before["user_used"]
        assert upload(daemon, 0, "ballast", (room - MIB // 4) // 4096) is None

        assert "out of memory" in client.refused("sync final=on")
        assert "out of memory" in listener.ask()[-1]["error"]
        assert "can't be refined: out of memory" in daemon.ctl("sync", "final=on", status=1).stderr
        progress(listener)
        client.draw("power on", "remove ballast kind=asset")
        assert "error" not in listener.read().keys


@pytest.mark.parametrize("finished", [False, True])
def test_a_restart_ends_with_the_same_picture(start_daemon, tmp_path, finished):
    client = start_daemon(64, 48).connect()
    finish(client, *scene())
    expected = client.screenshot()

    daemon = start_daemon(64, 48, "--state-dir", tmp_path)
    daemon.draw("power off", *scene())
    if finished:
        finish(daemon.connect())
    daemon.stop()

    daemon = start_daemon(64, 48, "--state-dir", tmp_path)
    client, listener = daemon.connect(), listen(daemon)
    finish(client)
    assert progress(listener)[-1:] == ([] if finished else [("s", 2)])
    assert np.array_equal(client.screenshot(), expected)


def test_the_bar_shows_on_a_terminal_and_nowhere_else(daemon):
    daemon.draw(*scene("a"))
    result = daemon.ctl("sync", "final=on")
    assert (result.stdout, result.stderr) == ("", "")

    daemon.draw("power off", "scene a w=40", *scene("b", passes=ENDLESS, keys="w=96 h=72"))
    ours, theirs = pty.openpty()
    with open(ours), open(theirs), subprocess.Popen([program("rasterctl"), "sync", "final=on"], stderr=theirs,
                                                    env=environment(RASTERD_SOCKET=daemon.socket)) as process:
        shown = b""
        while f"/{ENDLESS} b".encode() not in shown and select.select([ours], [], [], TIMEOUT)[0]:
            shown += os.read(ours, 4096)
        daemon.draw("remove b")
        assert process.wait(TIMEOUT) == 0
        while not shown.endswith(b"\r\033[K") and select.select([ours], [], [], TIMEOUT)[0]:
            shown += os.read(ours, 4096)
    assert shown.startswith(b"\rRefining [") and shown.endswith(b"\r\033[K") and b"\n" not in shown
    assert b"#] 100% 2/2 a" in shown
