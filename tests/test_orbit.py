"""Orbited and animated scenes, against the same scene with its camera and nodes set by formula."""

import numpy as np
import pytest

from pictures import psnr
from probes import await_sleep
from space import numbers

SIZE = 120
THINGS = ["scene view samples=1 orbit=on", "material red color=red", "material green color=lime",
          "node left mesh=box material=red position=-0.8,0,0",
          "node right mesh=box material=green position=0.8,0.3,0 scale=0.7"]
CAMERA = "camera eye=0,0,6 target=0,0,0 fov=40"


@pytest.fixture
def client(start_daemon):
    client = start_daemon(SIZE, SIZE).connect()
    client.draw("timeline hold=on", *THINGS, CAMERA)
    return client


def drag(start, *points):
    return [f"inject press x={start[0]} y={start[1]}", *(f"inject motion x={x} y={y}" for x, y in points),
            "inject release"]


def eye(yaw, pitch=0, distance=6):
    yaw, pitch = np.radians([yaw, pitch])
    return distance * np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])


def narrowed(fov, factor):
    return np.degrees(2 * np.arctan(np.tan(np.radians(fov) / 2) / factor))


def assert_like(client, *lines, things=THINGS[1:]):
    """Compares the screen with a new scene that is laid over it."""
    seen = client.screenshot()
    client.draw("layer oracle z=9", "scene oracle/scene samples=1 background=black", *things, CAMERA, *lines)
    expected = client.screenshot()
    client.draw("remove oracle", "layer view")
    assert expected.any() and psnr(seen, expected) > 40


def events(client, kinds):
    replies = client.ask(f"events {kinds} after=0")
    client.ask("events screen")
    return replies


def test_the_model_follows_the_finger(client):
    before = client.screenshot()
    client.draw(*drag((5, 5), (25, 10), (35, 25)))
    assert_like(client, f"camera eye={numbers(eye(-45, 30))}")
    client.draw(*drag((5, 5), (5, 115)), *drag((5, 5), (5, 115)))
    assert_like(client, f"camera eye={numbers(eye(-45, 85))}")
    client.draw(*drag((5, 115), (5, 105)))
    assert_like(client, f"camera eye={numbers(eye(-45, 70))}")
    client.draw("camera")
    assert np.array_equal(client.screenshot(), before)
    client.draw("scene view orbit=off", *drag((5, 5), (50, 50)))
    assert np.array_equal(client.screenshot(), before)


def test_up_and_the_layer_s_own_rotation_count(client):
    client.draw("camera eye=0,-6,0 up=0,0,1", "layer view rotate=180", *drag((100, 60), (80, 50)),
                "layer view rotate=0")
    x, y, z = eye(-30, 15)
    assert_like(client, f"camera eye={x},{-z},{y} up=0,0,1")


@pytest.mark.parametrize("ortho", [0, 4])
def test_zoom(client, ortho):
    def assert_zoom(factor):
        assert_like(client, f"camera ortho={ortho / factor} fov={narrowed(40, factor)}")
    client.draw(f"camera ortho={ortho}", "inject press x=50 y=60", "inject press x=70 y=60 finger=1",
                "inject motion x=40 y=60 finger=0", "inject motion x=80 y=60 finger=1",
                "inject release finger=0", "inject release finger=1")
    assert_zoom(2)
    client.draw("inject scroll x=60 y=60 dy=100")
    assert_zoom(1 / 4)
    client.draw("inject scroll x=60 y=60 dy=-4")
    assert_zoom(1 / 2)
    assert events(client, "tap") == []


def test_an_automatic_camera_shows_the_far_side(client):
    client.draw("camera reset=on")

    def sides():
        return [client.ask(f"pick {x}% 48%")[0].args[0] for x in (28, 74)]
    assert sides() == ["left", "right"]
    client.draw(*drag((0, 60), (119, 60)))
    assert sides() == ["right", "left"]


def test_taps_name_nodes_in_order_and_drags_are_none(client):
    client.draw("inject tap x=38 y=60", "inject key a", *drag((38, 60), (98, 60)), *drag((38, 60), (98, 60)))
    assert client.ask("pick 38 55")[0].args == ["right"]
    client.send("inject tap x=38 y=55", "inject key b", "events tap,key after=0 count=6")
    replies = [client.read() for _ in range(6)]
    assert [reply.verb for reply in replies] == ["tap", "key", "key"] * 2
    assert [replies[0]["node"], replies[3]["node"]] == ["left", "right"]


def test_buttons_and_modal_layers_come_first(client):
    client.draw("rect 0 0 20 20 layer=under id=button tap=on z=-1", "layer under z=-1", "layer view")
    before = client.screenshot()
    client.draw(*drag((5, 5), (50, 50)), "rect 0 0 1 1 layer=dialog id=box modal=on",
                *drag((60, 60), (99, 99)), "remove dialog")
    assert np.array_equal(client.screenshot(), before)


def test_a_flick_coasts_and_comes_to_rest(start_daemon):
    daemon = start_daemon(SIZE, SIZE)
    client = daemon.connect()
    client.draw("timeline hold=on", *THINGS, CAMERA, "inject press x=10 y=60")
    for x in (15, 20, 25, 30):
        client.draw("timeline advance=50ms", f"inject motion x={x} y=60")
    client.draw("inject release", "timeline advance=375ms")
    speed = 150
    assert_like(client, f"camera eye={numbers(eye(-30 - speed * 0.25 * 7 / 8))}")
    client.draw("timeline hold=off advance=1s")
    assert_like(client, f"camera eye={numbers(eye(-30 - speed * 0.25))}")
    await_sleep(daemon)


def test_a_new_model_resets_the_view(start_daemon, tmp_path):
    daemon = start_daemon(SIZE, SIZE)
    (tmp_path / "t.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    daemon.ctl("model", tmp_path / "t.obj", "orbit=on")
    before = daemon.screenshot()
    daemon.draw("timeline hold=on", *drag((5, 5), (30, 5)))
    assert not np.array_equal(daemon.screenshot(), before)
    daemon.ctl("model", tmp_path / "t.obj")
    assert np.array_equal(daemon.screenshot(), before)


def test_orbiting_does_not_restart_ttl(client):
    client.draw("scene view ttl=2s", "timeline advance=1500ms", "inject press x=5 y=5",
                "inject motion x=30 y=5", "timeline advance=600ms", "inject motion x=50 y=5")
    assert not client.screenshot().any()


def test_spin_goes_by_the_timeline(client):
    client.draw("node left spin=10", "timeline advance=1440h", "timeline advance=3s", *drag((5, 5), (25, 5)))
    assert_like(client, "node left rotation=0,30,0", f"camera eye={numbers(eye(-30))}")


def test_animated_node(client):
    client.draw("timeline advance=1440h",
                "animate view node=left position=-0.8,1,0 scale=0.5,1,2 for=2s ease=linear",
                "animate view node=right rotation=0,0,360 for=8s repeat=forever", "timeline advance=1s")
    assert_like(client, "node left position=-0.8,0.5,0 scale=0.75,1,1.5", "node right rotation=0,0,45")
    client.draw("animate view node=left position=0.2,0.5,0 for=1s ease=linear", "node left scale=0.4",
                "timeline advance=500ms")
    assert_like(client, "node left position=-0.3,0.5,0 scale=0.4", "node right rotation=0,0,67.5")
    client.draw("timeline advance=1440h")
    assert_like(client, "node left position=0.2,0.5,0 scale=0.4", "node right rotation=0,0,67.5")
    assert [(event["node"], event["keys"]) for event in events(client, "finished")] == [("left", "position")]
    assert '"left"' in client.refused("animate view node=lfet scale=2 for=1s")
    assert "no scene" in client.refused("layer flat", "animate flat camera=on fov=9 for=1s")


def test_the_automatic_camera_holds_still(client):
    client.draw("camera reset=on")
    before = client.screenshot()
    client.draw("animate view node=right position=3,3,0 for=1s")
    assert np.array_equal(client.screenshot(), before)
    for _ in range(2):
        client.draw("timeline advance=600ms")
        now = client.screenshot()
        assert np.array_equal(now[:, :50], before[:, :50]) and not np.array_equal(now, before)


def test_animated_camera_starts_from_what_is_seen(client):
    client.draw(*drag((5, 5), (65, 5)), "animate view camera=on eye=0,0,6 fov=60 for=2s ease=linear",
                "timeline advance=1s")
    assert_like(client, "camera eye=-3,0,3 fov=50")
    client.draw("camera fov=45", "timeline advance=1s")
    assert_like(client, "camera fov=45")
    assert "must differ" in client.refused("animate view camera=on eye=0,0,0 for=1s")

    client.draw("camera reset=on")
    before = client.screenshot()
    client.draw("begin", "camera reset=on", "animate view camera=on eye=0,5,5 for=1s",
                "animate view camera=on target=0,0,0 fov=40 for=2s", "commit")
    assert psnr(client.screenshot(), before) > 50
    client.draw("timeline advance=2s")
    assert_like(client, "camera eye=0,5,5")


@pytest.mark.threads
def test_it_ends_by_itself_and_then_sleeps(start_daemon):
    daemon = start_daemon(SIZE, SIZE)
    client = daemon.connect()
    client.draw(*THINGS, "animate view node=right scale=3 for=1s delay=1h", "events finished count=2")
    client.send("animate view node=left rotation=0,40,0 for=60ms",
                "animate view camera=on eye=0,0,6 target=0,0,0 fov=40 for=60ms")
    assert [client.read().verb for _ in range(3)] == ["finished", "finished", "done"]
    await_sleep(daemon)
    assert_like(client, "node left rotation=0,40,0")


def test_restart(start_daemon, tmp_path):
    first = start_daemon(SIZE, SIZE, "--state-dir", tmp_path)
    first.draw("timeline hold=on advance=1440h", *THINGS, CAMERA,
               "animate view node=left position=-0.8,1,0 for=4s ease=linear",
               "animate view camera=on fov=60 for=4s ease=linear", "timeline advance=1s",
               *drag((5, 5), (25, 5)))
    first.stop()
    client = start_daemon(SIZE, SIZE, "--state-dir", tmp_path).connect()
    assert_like(client, "node left position=-0.8,0.25,0", f"camera fov=45 eye={numbers(eye(-30))}")
    client.draw("timeline advance=2s", *drag((5, 5), (25, 5)))
    assert_like(client, "node left position=-0.8,0.75,0", f"camera fov=55 eye={numbers(eye(-60))}")
    client.draw("timeline advance=2s")
    assert [event["keys"] for event in events(client, "finished")[-2:]] == ["fov", "position"]


def test_each_end_is_told_once_on_a_held_timeline(client):
    for node in "left", "right", "left":
        client.draw(f"animate view node={node} scale=2 for=0", "timeline advance=0")
    assert [event["node"] for event in events(client, "finished")] == ["left", "right", "left"]


@pytest.mark.threads
def test_each_end_is_told_once_when_several_pass_during_a_batch(start_daemon):
    daemon = start_daemon(SIZE, SIZE)
    client, slow = daemon.connect(), daemon.connect()
    client.draw("timeline hold=on", *THINGS, "animate view node=left scale=2 for=1s",
                "animate view node=right scale=2 for=2s")
    slow.send("begin", "animate view camera=on fov=30 for=500ms",
              *["circle 60 60 55 fill=#ff000010 layer=other"] * 800, "commit", "info")
    client.draw("layer main")
    client.draw("timeline advance=1s")
    client.draw("timeline advance=1s")
    slow.ask()
    client.draw("timeline advance=1s")
    assert sorted(event["keys"] + event.keys.get("node", "") for event in events(client, "finished")) == [
        "fov", "scaleleft", "scaleright"]
