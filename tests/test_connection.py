"""The socket: errors, transactions, order, binary messages and hanging up."""

import os
import signal
import socket
import struct
import threading

import numpy as np
import pytest

from harness import program, run, wait_until
from pictures import BLUE, LIME, RED, pixel
from wire import HELLO

TRIANGLE = "positions='0 0 0 1 0 0 0 1 0'"


def state(daemon):
    return daemon.screenshot().tobytes(), daemon.ask("list")


def errors(replies):
    assert all(reply.verb == "error" for reply in replies), replies
    return [int(reply["line"]) for reply in replies]


def test_socat_draws_a_circle_that_stays(daemon):
    result = run("socat", "-", f"UNIX:{daemon.socket}", input="circle 50% 50% 100 fill=tomato\n")
    assert result.stdout == ""
    picture = daemon.screenshot()
    assert pixel(picture, 160, 120) == (255, 99, 71)
    assert picture[..., 0].sum() / 255 == pytest.approx(np.pi * 100**2, rel=1e-3)


@pytest.mark.parametrize("sent, line, words", [
    (b"cirlce 1 1 50\n", 1, 'did you mean "circle"'),
    (b"\n# comment\ncircle nan 1 50\n", 3, "CX"),
    (f"mesh m {TRIANGLE} indices=0,1,3\n".encode(), 1, "indices"),
    (b'path "M 0 0 L 99 0 L 0 99', 1, "quote"),
    (b"begin\nclear fill=lime\nlayer new\n", 1, "no commit"),
    (f"mesh m {TRIANGLE} more=on\n".encode(), 1, "more=on"),
    (HELLO + struct.pack("<IIB", 40, 0, 0) + b"half", 1, "cut off"),
    (b"node n mesh=absent\n", 1, "absent"),
    (b"pop\n", 1, "no push"),
    (b"commit\n", 1, "no transaction"),
    (b"clear fill=lime " + b" " * (2 << 20) + b"\n", 1, "limit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_gets_an_error_and_changes_nothing(daemon, sent, line, words):
    daemon.draw("clear fill=red")
    before = state(daemon)
    client = daemon.connect()
    client.socket.sendall(sent)
    replies = client.finish()
    assert errors(replies) == [line]
    assert words in replies[0]["message"]
    assert state(daemon) == before


def test_errors_come_in_order_and_spare_the_lines_around_them(daemon):
    replies = daemon.ask("rect 0 0 9 9 fill=red", "remove absent", "wrong", "rect 10 0 9 9 fill=lime",
                         f"mesh m {TRIANGLE} indices=7,8,9", "node n mesh=m", "rect 20 0 9 9 fill=blue")
    assert errors(replies) == [2, 3, 5, 6]
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 15, 25)] == [RED, LIME, BLUE]


def test_onerror_stop_keeps_what_came_before_and_drops_the_rest(daemon):
    for wrong in "wrong", "remove absent":
        client = daemon.connect()
        client.send("onerror stop", "clear fill=red", wrong, "clear fill=lime", "sync", "clear fill=blue")
        assert errors(list(iter(client.read, None))) == [3]
        assert pixel(daemon.screenshot(), 0, 0) == RED


def test_a_transaction_shows_nothing_before_commit(daemon):
    client = daemon.connect()
    client.send("begin", "clear fill=red", "info")
    assert [client.read().verb for _ in range(3)] == ["screen", "output", "daemon"]
    assert not daemon.screenshot().any()
    daemon.draw("rect 0 0 9 9 layer=other")
    client.draw("commit")
    assert pixel(daemon.screenshot(), 50, 50) == RED


@pytest.mark.parametrize("wrong", ["wrong", "remove absent", "sync", "screenshot", "power off",
                                   f"mesh m {TRIANGLE} indices=7,8,9"])
def test_an_error_fails_the_whole_transaction_and_its_selection(daemon, wrong):
    replies = daemon.ask("layer a", "begin", "layer b", "push fill=blue", "clear fill=red", wrong,
                         "clear fill=lime", "commit", "rect 0 0 9 9")
    assert errors(replies) == [6, 8]
    assert "line 6" in replies[1]["message"]
    assert [reply.args for reply in daemon.ask("list")] == [["a"]]
    assert daemon.screenshot().sum() == 81 * 3 * 255


def test_abort_discards_and_commit_keeps_the_selection(daemon):
    daemon.draw("begin", "layer a", "clear fill=red", "abort",
                "begin", "layer b x=10", "commit", "rect 0 0 9 9")
    assert [reply.args for reply in daemon.ask("list")] == [["b"]]
    assert pixel(daemon.screenshot(), 15, 5) == (255, 255, 255)


@pytest.mark.threads
def test_no_picture_shows_half_a_transaction(daemon):
    def draw():
        for i in range(200):
            daemon.draw("begin", f"clear layer=a fill=rgb({i},0,0)",
                        f"rect 0 0 99 99 id=b fill=rgb(0,{i},0)", "layer main z=1", "commit")

    drawer = threading.Thread(target=draw)
    drawer.start()
    while drawer.is_alive():
        picture = daemon.screenshot()
        assert picture[200, 200, 0] == picture[5, 5, 1]
    drawer.join()
    assert pixel(daemon.screenshot(), 200, 200) == (199, 0, 0)


@pytest.mark.threads
def test_what_a_client_sent_before_hanging_up_comes_before_the_next(daemon):
    for i in range(1, 6):
        with daemon.connect() as client:
            client.send(*["begin", "circle 50% 50% 100 fill=red", "commit", "wrong", "info"] * 500, "clear")
        daemon.draw(f"rect 0 0 9 9 fill=rgb(0,{i},0)")
        assert daemon.screenshot().sum() == 81 * i


def test_a_new_connection_does_not_overtake_an_old_one_while_the_daemon_is_behind(daemon):
    old = daemon.connect()
    old.draw()
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        os.waitpid(daemon.process.pid, os.WUNTRACED)
        daemon.connect()  # The listener is thus ready before the old connection is.
        with old:
            old.send("clear fill=red")
        new = daemon.connect()
        new.send("clear fill=lime")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    new.draw()
    assert pixel(daemon.screenshot(), 0, 0) == LIME


@pytest.mark.threads
def test_many_connections_draw_at_once(daemon):
    clients = [daemon.connect() for _ in range(20)]
    for y in range(40):
        for x, client in enumerate(clients):
            layer = ["main", "main/a", "b/c"][(x + y) % 3]
            client.send(f"rect {x} {y} 1 1 layer={layer}", f"scene s/{x % 2}")
    for client in clients:
        client.draw()
    picture = daemon.screenshot()
    assert picture[:40, :20].all() and picture.sum() == 40 * 20 * 3 * 255


@pytest.mark.threads
def test_a_slow_layer_holds_up_only_itself(start_daemon):
    daemon = start_daemon(1920, 1080, "--threads", "1")
    slow = daemon.connect()
    slow.send("begin", *["circle 50% 50% 900 fill=#ff000001 layer=slow"] * 20000, "commit", "sync")
    for _ in range(30):
        daemon.ctl("rect", "0", "0", "9", "9", "fill=lime")
    daemon.ctl("layer", "main", "z=1")
    assert daemon.ctl("info").stdout.startswith("screen width=1920")
    assert pixel(daemon.screenshot(), 5, 5) == LIME
    slow.socket.setblocking(False)
    with pytest.raises(BlockingIOError):
        slow.socket.recv(1)
    daemon.stop(busy=True)


def test_a_lone_sync_waits_for_the_users_other_connections(daemon):
    daemon.connect().send(*["circle 50% 50% 200 fill=#ff000080"] * 300, "clear fill=lime")
    daemon.ctl("sync", "shown=on")
    assert (daemon.screenshot() == LIME).all()


def test_many_screenshots_can_be_asked_for_before_any_is_read(daemon):
    replies = daemon.ask(*[line for i in range(20) for line in (f"clear fill=rgb({i},0,0)", "screenshot")])
    assert [reply.data[0] for reply in replies] == list(range(20))


def test_surplus_descriptors_are_closed(daemon):
    client = daemon.connect()
    with open(os.devnull) as file:
        for _ in range(5):
            socket.send_fds(client.socket, [b"clear fill=red\n"], [file.fileno()] * 20)
    client.draw()
    wait_until(lambda: len(daemon.open_fds()) <= daemon.idle_fds, "they are closed")


def test_a_user_has_256_connections(daemon):
    for client in [daemon.connect() for _ in range(256)]:
        client.draw()
    assert "256 connections" in daemon.connect().read()["message"]


def test_push_nests_64_deep(daemon):
    assert errors(daemon.ask(*["push fill=red"] * 65, "rect 0 0 9 9", *["pop"] * 65)) == [65, 131]
    assert pixel(daemon.screenshot(), 5, 5) == RED


def test_events_end_with_their_timeout_on_a_half_closed_connection(daemon):
    client = daemon.connect()
    client.send("events all timeout=20ms")
    assert [reply.verb for reply in client.finish()] == ["timeout"]


def test_a_second_daemon_leaves_the_first_its_socket(daemon):
    result = run(program("rasterd"), "--config", "/dev/null", "--output", "headless:8x8",
                 "--socket", daemon.socket, status=1)
    assert "another program is listening" in result.stderr
    daemon.draw("clear")

    file = daemon.folder / "file"
    file.write_text("precious")
    run(program("rasterd"), "--config", "/dev/null", "--output", "headless:8x8",
        "--socket", file, status=1)
    assert file.read_text() == "precious"


@pytest.mark.parametrize("option", [["--threads", "0"], ["--simd", "mmx"], ["--output", "headless:big"],
                                    ["x"]])
def test_a_wrong_option_is_named(daemon, option):
    result = run(program("rasterd"), "--socket", daemon.folder / "other", *option, status=2)
    assert f'"{option[-1].split(":")[-1]}"' in result.stderr
