"""Many layers at once."""

import numpy as np
import pytest

from harness import wait_until
from pictures import pixel
from probes import await_sleep

pytestmark = pytest.mark.plain


def place(index):
    return index % 64 * 5, index // 64 * 3


def test_keys_among_many_buttons_in_a_scaled_layer(daemon):
    client = daemon.connect()
    buttons = ["rect {} {} 4 2 fill=red id=b{} tap=on".format(*place(i), i) for i in range(4000)]
    client.draw("layer menu scale=0.9", *buttons)
    focused = client.ask("events focus", *["inject knob cw"] * 30)
    assert len({reply.args[0] for reply in focused}) == 30


def test_many_clocks_sleep_under_a_cover_and_are_right_without_it(daemon):
    client = daemon.connect()
    clocks = ["clock {} {} size=8 format=%S id=c{}".format(*place(i * 3), i) for i in range(600)]
    client.draw("timeline hold=on", "layer old", *clocks, "clear fill=blue layer=cover",
                "timeline advance=7s")
    assert pixel(client.screenshot(), 9, 9) == (0, 0, 255)
    client.draw("remove cover", "timeline advance=7s")
    woken = client.screenshot()
    client.draw("remove old", "layer new", *clocks)
    assert woken.any() and np.array_equal(woken, client.screenshot())
    client.draw("clear fill=blue layer=cover", "timeline hold=off")
    await_sleep(daemon)


def test_the_top_one_of_many_covers_counts(daemon):
    covers = [f"clear fill=blue layer=cover{i}" for i in range(40)]
    daemon.draw("clock 0 0 format=%S layer=low", *covers, "scene view", "node cube mesh=box",
                "animate view node=cube rotation=0,360,0 for=1s repeat=forever", "clear fill=red layer=top")
    await_sleep(daemon)


def test_many_layers_stack_by_z_and_then_by_age(daemon):
    client = daemon.connect()
    random = np.random.default_rng(7)
    depths = {}
    for _ in range(3):
        lines = []
        for index, z in random.integers((0, -20), (300, 20), (400, 2)):
            if z % 5 == 0 and index in depths:
                del depths[index]
                lines.append(f"remove l{index}")
            else:
                depths[index] = z
                lines.append(f"layer l{index} z={z}")
        client.draw(*lines)
        listed = [reply.args[0] for reply in client.ask("list")]
        assert listed == [f"l{index}" for index in sorted(depths, key=depths.get)]


def test_a_burst_is_drawn_unasked_and_before_what_comes_later(daemon):
    client = daemon.connect()
    client.send(*["rect 0 0 20 10 fill=red"] * 500)
    wait_until(lambda: pixel(daemon.screenshot(), 15, 5) == (255, 0, 0), "the burst")
    client.send(*["rect 0 0 20 10 fill=lime"] * 500)
    daemon.draw("rect 0 0 10 10 fill=blue")
    picture = daemon.screenshot()
    assert [pixel(picture, x, 5) for x in (5, 15)] == [(0, 0, 255), (0, 255, 0)]
