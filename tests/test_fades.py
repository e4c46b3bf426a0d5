"""fade= on drawing, clearing and removing, against the held timeline."""

import signal

import numpy as np
import pytest

from harness import wait_until
from pictures import pixel
from probes import memory
from restarts import noise

BACKGROUND = "clear fill='linear(0,0,100%,0,navy,yellow)' layer=back"


@pytest.fixture
def client(daemon):
    connection = daemon.connect()
    connection.draw("timeline hold=on", "timeline advance=1440h", BACKGROUND)
    return connection


def after(client, *lines):
    client.draw(*lines)
    return client.screenshot().astype(int)


def settled_memory(client):
    """Bytes in use, once the display has let go of older pictures."""
    client.send("sync shown=on")
    assert client.read().verb == "done"
    return memory(client)["user_used"]


def assert_mix(picture, old, new, share, tolerance=2):
    assert np.abs(picture - (old * (1 - share) + new * share)).max() <= tolerance


@pytest.mark.parametrize("first, second", [
    (["circle 150 100 80 fill=red id=a"], ["rect 100 50 200 100 fill=#00ff0080 id=a fade=1s"]),
    (["circle 150 100 80 fill=red"], ["rect 100 50 200 100 fill=lime fade=1s"]),
    ([], ["circle 150 100 80 fill=red id=new fade=1s"]),
    (["rect 9 9 99 99 id=a visible=off"], ["circle 150 100 80 id=a visible=on fade=1s"]),
    (["clear fill=white", "rect 9 9 99 99 fill=red id=a", "layer main/a rotate=30"],
     ["clear fill=teal fade=1s"]),
    (["rect 9 9 99 99 fill=red id=a"],
     ["begin", "clear fade=1s", "rect 50 50 99 99 fill=lime id=a", "commit"]),
    (["rect 9 9 99 99 id=a", "rect 50 50 99 99 fill=red layer=main/a id=b", "rect 0 0 60 200 fill=lime id=c"],
     ["remove main/a fade=1s"]),
    (["rect 9 9 99 99", "rect 0 0 60 200 fill=lime layer=top"], ["remove main fade=1s"]),
    (["circle 160 120 50 fill=red id=a", "layer main/a scale=1.5 rotate=10 opacity=0.7"],
     ["rect 100 100 120 40 id=a fade=1s"]),
])
def test_a_fade_is_a_linear_mix_of_the_pictures_before_and_after(client, first, second):
    old = after(client, *first, "layer main")
    pictures = [after(client, *second)] + [after(client, "timeline advance=250ms") for _ in range(4)]
    at_once = [line.replace(" fade=1s", "") for line in second]
    new = after(client, "reset", BACKGROUND, *first, "layer main", *at_once)
    assert not np.array_equal(old, new) and np.array_equal(pictures[-1], new)
    for step, picture in enumerate(pictures):
        assert_mix(picture, old, new, step / 4)


def test_a_fade_starts_from_the_lines_that_came_with_it_and_never_dips(client):
    picture = after(client, "clear fill=#ff0040", "clear fill=#00ff40 fade=2s", "timeline advance=1s")
    assert (picture == (128, 128, 64)).all()


@pytest.mark.parametrize("verb", ["rect 0 0 100% 100% id=a", "clear"])
def test_fades_upon_fades_neither_jump_nor_pile_up(client, verb):
    shown, empty, used = after(client), settled_memory(client), []
    for step in range(14):
        paint = f"'linear(0,0,{99 + step},77,hsl({step * 100},100%,50%),{'white' if step % 2 else 'black'})'"
        assert np.abs(after(client, f"{verb} fill={paint} fade=1s") - shown).max() <= 1
        shown = after(client, "timeline advance=150ms")
        used.append(settled_memory(client))
    assert max(used) - empty < 3.5 * 320 * 256 * 4


def test_a_removed_name_is_free_at_once_and_reset_ends_all_fades(client):
    empty = after(client)
    client.draw("rect 0 0 99 99 fill=red layer=a", "remove a fade=1h")
    assert [reply.args[0] for reply in client.ask("list")] == ["back"]
    picture = after(client, "rect 0 0 50 50 fill=lime layer=a")
    assert [pixel(picture, 5, 5), pixel(picture, 70, 70)] == [(0, 255, 0), (255, 0, 0)]
    assert np.array_equal(after(client, "reset", BACKGROUND), empty)
    assert "only for layers" in client.refused("remove a kind=asset fade=1s")


@pytest.mark.parametrize("line", ["clear", "remove main", "layer main ttl=1s"])
def test_emptying_a_layer_ends_the_fades_in_it(client, line):
    empty = after(client)
    client.draw("rect 0 0 99 99 id=a", "rect 99 0 99 99 id=b", "remove main/a fade=1h",
                "point 0 0 id=b fade=1h")
    assert np.array_equal(after(client, line, "timeline advance=1s"), empty)


def test_replacing_without_a_fade_shows_at_once(client):
    picture = after(client, "rect 0 0 9 9 fill=red id=a fade=1h", "rect 0 0 9 9 fill=lime id=a")
    assert pixel(picture, 5, 5) == (0, 255, 0)


@pytest.mark.parametrize("line", ["remove main fade=200ms", "clear fade=200ms"])
def test_a_fade_makes_frames_by_itself_and_then_frees_its_tiles(daemon, line):
    client = daemon.connect()
    empty = settled_memory(client)
    client.draw(*noise(1, 320, 240, 40))
    full, frames = settled_memory(client), int(client.ask("stats")[0]["count"])
    client.draw("timeline hold=on", line)
    assert settled_memory(client) >= full
    client.draw("timeline hold=off")
    wait_until(lambda: settled_memory(client) < empty + (full - empty) / 4, "the old picture is freed")
    assert int(client.ask("stats")[0]["count"]) > frames and not client.screenshot().any()


def test_a_restart_shows_the_end_of_a_fade(kiosk):
    kiosk.start().draw("clear fill=red", "rect 0 0 9 9 layer=a", "clear fill=lime fade=1h",
                       "remove a fade=1h")
    assert (kiosk.restart(signal.SIGTERM).screenshot() == (0, 255, 0)).all()


def test_past_the_limit_on_old_pictures_a_change_shows_at_once(client):
    empty = after(client)
    for name in "abcd":
        client.draw(*[f"layer {name}/{i}" for i in range(2047)], f"remove {name} fade=1h")
        if name == "c":
            assert pixel(after(client, "rect 0 0 9 9 layer=x", "remove x fade=1s"), 5, 5) == (255, 255, 255)
            client.draw("timeline advance=1s")
    assert np.array_equal(after(client, "rect 0 0 9 9 layer=x", "remove x fade=1s"), empty)
    shown = after(client, "timeline advance=1h", "rect 0 0 9 9 layer=x", "remove x fade=1s")
    assert pixel(shown, 5, 5) == (255, 255, 255)
