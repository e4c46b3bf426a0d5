"""Looking after a screen: doctor, the test card, and clients that outlive a restart."""

import contextlib
import grp
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest

from harness import TIMEOUT, Connection, environment, program, run, wait_until
from pictures import BLACK, BLUE, LIME, RED, WHITE, pixel


@pytest.fixture
def folder():
    """With a path that is short enough for sockets."""
    with tempfile.TemporaryDirectory(prefix="rasterd-") as path:
        yield Path(path)


def mask(picture, color):
    return (picture == color).all(axis=2)


class TestCard:
    SIZES = [(128, 64), (64, 128), (240, 240), (321, 479), (1920, 1080), (1920, 360)]

    @pytest.mark.parametrize("width, height", SIZES)
    def test_shows_what_it_promises(self, start_daemon, width, height):
        daemon = start_daemon(width, height)
        daemon.ctl("testcard")
        card = daemon.screenshot()
        white = mask(card, WHITE)

        assert white[[0, -1]].all() and white[:, [0, -1]].all()
        black = mask(card, BLACK)
        assert black[[1, -2], 1:width // 3].all() and black[1:height // 3, [1, -2]].all()

        red, green, blue = (np.median(np.nonzero(mask(card, color))[1]) for color in (RED, LIME, BLUE))
        assert red < green < blue

        x, y = width // 20 + 1, height // 20 + 1
        assert [bool(white[row, column]) for row in (y, -1 - y) for column in (x, -1 - x)] == [1, 0, 0, 0]

        radius = min(min(width, height) * 0.36, max(width, height) * 0.17)
        head, foot = (white[int(height / 2 + radius * at), int(width / 2 + radius * 0.25)]
                      for at in (-0.28, 0.2))
        assert head and not foot

        signs = white.astype(int) - black
        windows = np.lib.stride_tricks.sliding_window_view(signs.astype(np.int8), (4, 4))
        stripes = np.tile(np.int8([1, -1]), (4, 2))
        for pattern in stripes, stripes.T, stripes * stripes.T:
            assert (windows == pattern).all(axis=(2, 3)).any()

    def test_is_an_ordinary_drawing(self, daemon):
        daemon.draw("testcard")
        plain = daemon.screenshot()
        daemon.draw("clear fill=red", "push opacity=0.5 clip=rect(0,0,9,9)", "testcard id=card", "pop")
        assert np.array_equal(daemon.screenshot(), plain)
        daemon.draw("remove main/card")
        assert mask(daemon.screenshot(), RED).all()

    def test_any_layer_can_take_it(self, daemon):
        for width, height in (0, 0), (1, 1), (2, 300), (300, 3), (17, 9), (16384, 64):
            daemon.draw(f"layer l w={width} h={height}", "clear", "testcard")
            assert pixel(daemon.screenshot(), 0, 0) == (WHITE if width else BLACK)


class TestNestedTransactions:
    def test_only_the_outermost_commit_applies(self, daemon):
        connection = daemon.connect()
        connection.send("begin", "begin", "clear fill=red", "commit", "info")
        assert connection.read().verb == "screen"
        assert not daemon.screenshot().any()
        assert "error" not in [reply.verb for reply in connection.ask("commit")]
        assert mask(daemon.screenshot(), RED).all()

    @pytest.mark.parametrize("inner, errors", [
        (["begin", "abort"], [6]),
        (["begin", "cirle", "commit"], [4, 7]),
        (["cirle", "begin", "commit"], [3, 7]),
        (["begin", "remove nothing", "commit"], [4, 7]),
    ])
    def test_an_inner_failure_fails_the_whole(self, daemon, inner, errors):
        lines = ["begin", "clear fill=red", *inner, "clear fill=blue", "commit"]
        assert [int(reply["line"]) for reply in daemon.ask(*lines)] == errors
        daemon.ctl("run", "-", input="\n".join(lines), status=1)
        assert not daemon.screenshot().any()

    @pytest.mark.parametrize("end, status", [("commit", 0), ("abort", 0), ("", 1)])
    def test_printed_uploads_can_be_quoted(self, daemon, end, status):
        mesh = daemon.ctl("--print", "mesh", "m", "positions=-1,-1,0,1,-1,0,0,1,0").stdout
        script = f"begin\nclear fill=red\n{mesh}node n mesh=m\n{end}\n"
        errors = daemon.ctl("run", "-", input=script, status=status).stderr
        assert daemon.screenshot().any() == (end == "commit")
        assert ("<stdin>:1: " in errors) == bool(status)


def test_stats_power_and_brightness(daemon):
    def screen():
        return json.loads(daemon.ctl("--json", "info").stdout.splitlines()[0])

    daemon.ctl("run", "-", input="clear fill=red\nsync shown=on\n")
    frames, memory = map(json.loads, daemon.ctl("--json", "stats").stdout.splitlines())
    assert frames["count"] >= 1 and 0 < memory["used"] <= memory["limit"]
    for word, percent in ("60", 60), ("35%", 35):
        daemon.ctl("brightness", word)
        assert screen()["brightness"] == percent
    daemon.ctl("brightness", "101", status=1)
    for word in "off", "on":
        daemon.ctl("power", word)
        assert screen()["power"] == (word == "on")
        daemon.ctl("doctor")


class TestDoctor:
    @pytest.fixture
    def doctor(self, folder):
        """Examines folder/socket. The only systemctl it can find is one that the test puts there."""
        def call(*options, executable=None, **settings):
            return run(executable or program("rasterctl"), "--socket", folder / "socket", *options, "doctor",
                       env={"PATH": folder}, **settings)

        return call

    @pytest.fixture
    def listener(self, folder):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(folder / "socket"))
            listener.settimeout(TIMEOUT)
            yield listener

    @contextlib.contextmanager
    def answering(self, listener, *answers):
        def serve():
            with listener.accept()[0] as client:
                for answer in answers:
                    client.recv(65536)
                    client.sendall(answer.encode())
                while client.recv(65536):
                    pass

        listener.listen()
        thread = threading.Thread(target=serve)
        thread.start()
        yield
        thread.join()

    def test_healthy(self, daemon):
        lines = daemon.ctl("doctor").stdout.splitlines()
        assert lines[0].startswith("Screen: 320x240") and "headless" in lines[1]
        assert lines[-1] == "All is well."
        kinds = [json.loads(line)["kind"] for line in daemon.ctl("--json", "doctor").stdout.splitlines()]
        assert kinds[:3] == ["screen", "output", "daemon"]

    def test_a_bad_reload_is_explained(self, start_daemon, folder):
        config = folder / "conf"
        config.touch()
        daemon = start_daemon(320, 240, "--config", config)
        config.write_text("nonsense\n")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: f"warning: configuration: {config}" in daemon.ctl("doctor").stdout, "doctor knows")

    @pytest.mark.parametrize("level, status", [("note", 0), ("warning", 0), ("error", 1)])
    def test_problems_are_plain_text(self, doctor, listener, level, status):
        problem = f'problem card0 level={level} message="a\\u{{1b}}[2J\\nb\\u{{9b}}é" advice="Stop it."'
        with self.answering(listener, problem + "\ndone\n", *["done\n"] * (status == 0)):
            printed = doctor(status=status).stdout
        assert printed.startswith(f"{level}: card0: a?[2J?b??é\n    Stop it.\n")

    def test_no_socket_and_no_systemd(self, doctor):
        printed = doctor(status=3).stdout
        assert "there is no socket" in printed and "standard error" in printed
        devices = [*Path("/dev").glob("dri/card*"), *Path("/dev").glob("fb[0-9]*")]
        assert ("no display device" in printed) == (not devices)

    def test_nobody_listening_and_a_failed_unit(self, doctor, listener, folder):
        (folder / "systemctl").write_text("#!/bin/sh\nprintf '%s\\n' LoadState=loaded ActiveState=failed "
                                          "SubState=failed Result=watchdog NRestarts=5\n")
        (folder / "systemctl").chmod(0o755)
        first, unit, *_, last = map(json.loads, doctor("--json", status=3).stdout.splitlines())
        assert (first["kind"], first["level"]) == ("problem", "error")
        assert "nobody is listening" in first["message"]
        assert "failed" in unit["message"] and "watchdog" in unit["message"]
        assert "journalctl" in unit["advice"]
        assert last["kind"] == "error"

    def test_not_a_socket(self, doctor, folder):
        (folder / "socket").touch()
        assert "not a socket" in doctor(status=3).stdout

    @pytest.mark.plain
    @pytest.mark.parametrize("answers, says", [([], "does not answer"), (["done\n"], "no frame reached")])
    def test_stuck(self, doctor, listener, answers, says):
        with self.answering(listener, *answers):
            assert says in doctor(status=3).stdout

    @pytest.mark.plain
    @pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
    def test_names_the_group_to_join(self, doctor, listener, folder):
        folder.chmod(0o755)
        os.chown(folder / "socket", 0, grp.getgrnam("video").gr_gid)
        (folder / "socket").chmod(0o660)
        copy = shutil.copy(program("rasterctl"), folder)
        printed = doctor(executable=copy, user="nobody", group=65534, extra_groups=[], status=3).stdout
        assert "usermod -aG video nobody" in printed


class Restartable:
    """A daemon that can be killed and started again on the same socket, and its clients."""

    def __init__(self, folder, stack):
        self.socket, self.stack = folder / "socket", stack
        self.start()

    def launch(self, *argv, **options):
        process = self.stack.enter_context(subprocess.Popen(argv, env=environment(), text=True, **options))
        self.stack.callback(process.kill)
        return process

    def start(self):
        def connect():
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                return Connection(self.socket)

        self.process = self.launch(program("rasterd"), "--output", "headless:64x64", "--socket", self.socket,
                                   "--config", os.devnull, "--state-dir", "none")
        self.connection = self.stack.enter_context(wait_until(connect, "the daemon listens"))

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait(TIMEOUT)

    def script(self, *lines, options=()):
        """Starts `rasterctl run -` on LINES, and returns once the daemon has answered their `info`."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.launch(program("rasterctl"), "--socket", self.socket, *options, "run", "-",
                              bufsize=1, **pipes)
        process.stdin.write("".join(line + "\n" for line in lines))
        while "daemon" not in (line := process.stdout.readline()):
            assert line, process.stderr.read()
        return process


class TestRestart:
    @pytest.fixture
    def service(self, folder):
        with contextlib.ExitStack() as stack:
            yield Restartable(folder, stack)

    def listener(self, service, line):
        """What follows its `sync` is a subscription, which no moment of a restart can lose."""
        process = service.script("info", "sync", line, options=["--json"])
        assert json.loads(process.stdout.readline()) == {"kind": "done"}
        return process

    @pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
    def test_events_go_on_and_say_so(self, service, how):
        process = self.listener(service, "events key")
        for _ in range(3):
            service.stop(how)
            service.start()
            notice = json.loads(process.stdout.readline())
            assert (notice["kind"], list(notice)) == ("reconnected", ["kind", "away_ms"]), notice

    def test_subscribing_while_the_daemon_stops(self, service):
        """The test plays a daemon that has stopped reading, and closes only once the client has written."""
        service.stop()
        service.socket.unlink()
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(service.socket))
            listener.listen()
            listener.settimeout(TIMEOUT)
            process = service.launch(program("rasterctl"), "--socket", service.socket, "--json", "run", "-",
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1)
            process.stdin.write("sync\n")
            with listener.accept()[0] as stopping:
                received = b""
                while received[-9:-5] != b"\t\0\0\0":  # `sync` is a message of nine bytes
                    received += (more := stopping.recv(4096))
                    assert more
                stopping.shutdown(socket.SHUT_RD)
                stopping.sendall(b"done\n")
                assert json.loads(process.stdout.readline()) == {"kind": "done"}
                process.stdin.write("events key\n")
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.3)
        service.start()
        notice = json.loads(process.stdout.readline())
        assert notice["kind"] == "reconnected", notice

    def test_the_notice_is_no_value(self, service):
        process = self.listener(service, "events key field=kind")
        service.stop()
        service.start()
        assert "reconnected" in process.stderr.readline()
        process.terminate()
        assert process.stdout.read() == ""

    def test_being_turned_away_is_no_restart(self, daemon):
        for _ in range(256):
            daemon.connect().draw()
        assert "256 connections" in daemon.ctl("events", "key", status=1).stderr
        assert "256 connections" in daemon.ctl("doctor", status=1).stdout

    def test_an_open_transaction_ends_the_script(self, service):
        process = service.script("begin", "clear fill=red", "info")
        service.stop()
        assert process.wait(TIMEOUT) == 3
        assert "may not have been applied" in process.stderr.read()

    def test_an_idle_script_keeps_its_layer(self, service):
        process = service.script("layer a", "info", "sync", options=["--json"])
        assert json.loads(process.stdout.readline()) == {"kind": "done"}
        service.stop()
        process.stdin.write("clear fill=red id=b\n")
        service.start()
        wait_until(lambda: mask(service.connection.screenshot(), RED).all(), "the line is drawn")
        assert "a/b" in [reply.args[0] for reply in service.connection.ask("list")]
        process.stdin.write("remove nothing\n")
        assert process.wait(TIMEOUT) == 1
        assert ["reconnected" in line or "<stdin>:5: " in line for line in process.stderr] == [True, True]
