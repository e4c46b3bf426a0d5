"""What clients left behind outlives the daemon. docs/restarts.md describes the files."""

import contextlib
import random
import signal
import threading
import time

import numpy as np
import pytest

from harness import wait_until
from pictures import BLACK, BLUE, LIME, RED, pixel
from restarts import ASSET, LATER, LAYERS, LOOKS, SCENE


def assert_goes_on_alike(daemon, twin):
    assert daemon.ask("list") == twin.ask("list")
    for lines in [[]] + LATER:
        assert daemon.ask(*lines) == twin.ask(*lines)
        assert np.array_equal(daemon.screenshot(), twin.screenshot()), lines


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restarted_daemon_is_like_one_that_ran_on(kiosk, daemon, how):
    daemon.draw(*LAYERS, *SCENE)
    kiosk.start()
    kiosk.save(*LAYERS, *SCENE)
    kiosk.restart(how)
    kiosk.save("layer extra")
    daemon.draw("layer extra")
    assert_goes_on_alike(kiosk.restart(how), daemon)
    assert not kiosk.problems()


def test_looks_come_back_with_the_defaults_that_follow_them(kiosk, daemon):
    daemon.draw(ASSET, *LOOKS)
    kiosk.start().draw(ASSET, *LOOKS)
    restored = kiosk.restart()
    for line in ("scene . samples=4", "material bare texture=wide", "light spot from=-1,4,0",
                 "scene . ground=off"):
        for each in daemon, restored:
            each.draw(f"{line} scene=looks")
        assert np.abs(restored.screenshot().astype(int) - daemon.screenshot()).max() <= 1, line
    assert not kiosk.problems()


def test_layers_that_end_with_their_connection_are_not_kept(kiosk):
    kiosk.start().connect().draw("layer popup keep=off", "clear fill=red", "rect 0 0 9 9 id=child keep=on")
    kiosk.save("layer stays z=-1", "clear fill=blue")
    daemon = kiosk.restart(signal.SIGKILL)
    assert [reply.args[0] for reply in daemon.ask("list")] == ["stays"]
    assert pixel(daemon.screenshot(), 5, 5) == BLUE


def test_a_layer_remembers_the_screen_it_was_made_for(kiosk):
    kiosk.start(200, 100).draw("clear fill=blue", "rect 0 0 100 100 fill=red")
    picture = kiosk.restart(signal.SIGTERM, 400, 400).screenshot()
    assert [pixel(picture, *at) for at in [(190, 200), (210, 200), (200, 50)]] == [RED, BLUE, BLACK]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_power_and_brightness_are_kept(kiosk, how):
    kiosk.start()
    kiosk.save("clear fill=red")
    for line in "brightness 37", "power off":
        before = kiosk.root()
        kiosk.daemon.draw(line)
        wait_until(lambda: kiosk.root() != before, "the change is saved")
    screen = kiosk.restart(how).ask("info")[0]
    assert (screen["power"], screen["brightness"]) == ("off", "37")


def test_event_numbers_never_go_backward(kiosk, tmp_path):
    config, numbers = tmp_path / "rasterd.conf", []
    for how in signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGTERM:
        config.write_text("")
        kiosk.daemon = kiosk.start_daemon(320, 240, "--state-dir", kiosk.state, "--config", config)
        listener = kiosk.daemon.connect()
        listener.draw("events screen")
        config.write_text("[screen]\nsize = 100x100\n")
        kiosk.daemon.process.send_signal(signal.SIGHUP)
        numbers.append(int(listener.read()["seq"]))
        kiosk.end(how)
    assert numbers == sorted(set(numbers))


def test_a_clean_stop_applies_what_was_sent_and_no_half_of_it(kiosk):
    daemon = kiosk.start()
    streaming, unfinished, deaf, listener = (daemon.connect() for _ in range(4))
    listener.draw("events all")
    daemon.process.send_signal(signal.SIGSTOP)
    streaming.send(*(f"rect {x} 0 1 10 fill=red" for x in range(320)))
    streaming.socket.sendall(b"rect 0 20 10 1")
    unfinished.send("begin", "rect 0 40 10 10")
    deaf.send(*["screenshot"] * 12, "rect 0 60 10 10 fill=lime")
    with daemon.connect() as late:
        late.socket.sendall(b"rect 0 80 10 10 fill=blue")
    daemon.process.send_signal(signal.SIGTERM)
    daemon.process.send_signal(signal.SIGCONT)
    assert [client.read() for client in (streaming, unfinished, listener)] == [None] * 3
    picture = kiosk.restart().screenshot()
    assert (picture[:10] == RED).all()
    assert [pixel(picture, 5, y) for y in (20, 45, 65, 85)] == [BLACK, BLACK, LIME, BLUE]


def test_a_crash_leaves_whole_transactions_and_no_older_ones_than_were_saved(kiosk):
    def stream(connection, number):
        with contextlib.suppress(OSError, AssertionError):
            while True:
                number += 1
                fill = f"fill=#{number:06x}"
                connection.draw("begin", f"circle 50 50 45 {fill} id=a",
                                f"circle 150 50 45 {fill} id=b", "commit")

    rng, reached = random.Random(3), 0
    kiosk.start()
    for _ in range(5):
        kiosk.save("clear", f"rect 0 0 200 100 fill=#{reached + 1:06x}", f"layer round{reached}")
        streamer = threading.Thread(target=stream, args=(kiosk.daemon.connect(), reached + 1))
        streamer.start()
        time.sleep(rng.uniform(0.45, 0.56))
        kiosk.daemon.process.kill()
        streamer.join()
        picture = kiosk.restart(signal.SIGKILL).screenshot()
        assert pixel(picture, 50, 50) == pixel(picture, 150, 50) and not kiosk.problems()
        before, reached = reached, int.from_bytes(picture[50, 50].tobytes(), "big")
        assert reached > before


def test_being_killed_again_and_again_is_not_a_failed_restore(kiosk):
    kiosk.start().draw(*LAYERS, *SCENE)
    expected = kiosk.restart().screenshot()
    for _ in range(20):
        kiosk.restart(signal.SIGKILL)
    kiosk.daemon.draw(*LATER[0])
    assert np.array_equal(kiosk.daemon.screenshot(), expected) and not kiosk.problems()
