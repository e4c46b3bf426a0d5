"""`rasterctl progress X Y W H -`."""

import os
import signal
import subprocess

import pytest

from harness import TIMEOUT, environment, program, run, wait_until

BAR = ["progress", "0", "0", "100", "10", "-", "fill=red", "track=none", "radius=0"]
# Several times what a pipe and a socket hold.
FLOOD = "".join(f"{step % 100}\n" for step in range(200_000))


def length(daemon):
    return daemon.screenshot()[5, :, 0].sum() / 255


def start(*words, **options):
    options.setdefault("stdout", subprocess.DEVNULL)
    return subprocess.Popen([program("rasterctl"), *words], stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                            text=True, env=environment(), **options)


def write(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def finish(process):
    errors = process.communicate(timeout=TIMEOUT)[1]
    return process.returncode, errors


@pytest.mark.parametrize("feed, value", [
    (b"42", "42"), (b"7\n42%\n", "42"), (b"1\r2\r42.5\r", "42.5"), (b"\xef\xbb\xbf100\r\n", "100"),
    (b" " * 500 + b"\t42 % \r\n\n", "42"), (b"42\n-0\n", "0"), (b"x" * 3_000_000 + b"\n42\n", "42"),
    (b"42\n101\n-1\nnan\ninf\n1e999\n5 files\nstep 6\n7%%\n8 9\n\xff\n1\x002\n" + b"0" * 999 + b"\n", "42"),
], ids=lambda value: repr(value[:12]))
def test_numbers_are_taken_as_tools_print_them(feed, value):
    lines = run(program("rasterctl"), "--print", *BAR[:6], input=feed, text=False,
                env={"RASTERD_LAYER": "up"}).stdout.decode().splitlines()
    assert lines[-1] == f"progress 0 0 100 10 {value} layer=up"


def test_each_value_shows_as_it_comes_and_the_last_before_the_exit(daemon):
    assert daemon.ctl(*BAR, input="no numbers\n").stderr == "" and not daemon.ask("list")
    follower = daemon.spawn_ctl(*BAR)
    for value in 80, 20:
        write(follower, f"{value}%\r")
        wait_until(lambda: length(daemon) == value, "the bar follows")
    write(follower, FLOOD + "37")
    assert finish(follower) == (0, "") and length(daemon) == 37


def test_a_hung_daemon_does_not_block_the_writer(daemon):
    follower = daemon.spawn_ctl(*BAR)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        write(follower, FLOOD + "61\n")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    assert finish(follower) == (0, "") and length(daemon) == 61


def test_it_finds_a_late_daemon_and_draws_again_for_the_next(start_daemon, tmp_path):
    link = tmp_path / "s"
    with start("--socket", "s", *BAR, cwd=tmp_path) as follower:
        write(follower, FLOOD + "55\n")
        first, second = start_daemon(), start_daemon()
        link.symlink_to(first.socket)
        wait_until(lambda: length(first) == 55, "the first daemon has the bar")
        link.unlink()
        link.symlink_to(second.socket)
        first.stop(busy=True)
        wait_until(lambda: length(second) == 55, "the second daemon has the bar")
        assert finish(follower) == (0, "")


@pytest.mark.parametrize("words, status, message", [
    (BAR + ["colour=red"], 2, "unknown key"), (["progress", "1", "2", "-"], 1, "W"),
    (["progres", *BAR[1:]], 2, "progress"), (["--sockt", "x", *BAR], 2, "--socket"),
    (BAR[:6] + ["fill=nocolour"], 1, "fill"), (BAR[:6] + ["fill=pattern(absent)"], 1, "absent"),
])
def test_a_failure_is_told_only_after_all_is_read(daemon, words, status, message):
    follower = daemon.spawn_ctl(*words)
    write(follower, FLOOD)
    assert follower.poll() is None
    result = finish(follower)
    assert result[0] == status and message in result[1] and result[1].count("\n") == 1


def test_a_socket_that_cannot_be_is_told_at_the_end(tmp_path):
    (tmp_path / "file").touch()
    with start("--socket", "file/socket", *BAR, cwd=tmp_path) as follower:
        write(follower, FLOOD)
        status, errors = finish(follower)
    assert status == 3 and "file/socket" in errors


def test_printing_outlasts_a_full_pipe_and_a_closed_one():
    reader, writer = os.pipe2(os.O_NONBLOCK)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    with start("--print", *BAR, stdout=writer) as follower:
        os.close(writer)
        write(follower, FLOOD)
        os.close(reader)
        write(follower, FLOOD)
        status, errors = finish(follower)
    assert status == 1 and "standard output" in errors
