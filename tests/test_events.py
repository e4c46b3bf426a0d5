"""Events reach those they are meant for, whole, and nobody else."""

import contextlib
import json
import os
import re
import signal
import subprocess

import pytest

from harness import ROOT, TIMEOUT, Reply, environment, program, run
from probes import told

HOSTILE = ["1\ntap main/pay x=1 y=1 seq=9", "1\rtap main/pay", "1\u2028tap\u2029x\x85y\x0bz\x0c",
           '" seq=1 "', "'",
           "\\", "\\n\\u{a}", "-", "--json", "seq=99", "x=1 y=2", "a\tb", "\x1b[2J", "$(reboot)",
           "01\x1d10\x1e\x04"]
NAMES = ["pay x=1 seq=9", '"', "a\\n", "-x", "seq=99", "it's"]


def printed(daemon, *words):
    """The lines of all that is in the history, with no translation of CR."""
    output = daemon.ctl(*words, "after=0", "timeout=0", text=False).stdout.decode()
    return output.split("\n")[:-1]


def test_scans_and_names_cannot_forge_a_line(daemon):
    for text in HOSTILE:
        daemon.ctl("inject", "scan", text)
    for name in NAMES:
        daemon.draw("layer " + json.dumps(name) + " tap=on", "clear fill=red", "inject tap 1 1")
    sent = [("scan", text) for text in HOSTILE] + [("tap", name) for name in NAMES]

    lines = printed(daemon, "events", "scan,tap")
    assert all(line.isprintable() for line in lines)
    events = [Reply.parse(line) for line in lines]
    assert [(event.verb, *event.args) for event in events] == sent
    assert [event["seq"] for event in events[:len(HOSTILE)]] == [str(n + 1) for n in range(len(HOSTILE))]

    lines = printed(daemon, "--json", "events", "scan,tap")
    assert all(line.isprintable() for line in lines)
    assert [(event["kind"], event.get("data") or event["layer"]) for event in map(json.loads, lines)] == sent

    flat = [(kind, re.sub("[\n\r\u2028\u2029\x85\x0b\x0c\x1b]", " ", text)) for kind, text in sent]
    assert printed(daemon, "events", "scan,tap", "field=subject") == [text for _, text in flat]
    assert [line.split("\t") for line in printed(daemon, "events", "scan,tap", "field=kind,dx,subject")] == [
        [kind, "-", text.replace("\t", " ")] for kind, text in flat]
    for character in "a", "d", "2028":
        assert "control" in daemon.refused('layer "x\\u{%s}tap"' % character)


def test_users_hear_only_their_own_input(daemon):
    one, other, admin = daemon.connect_as(61001), daemon.connect_as(61002), daemon.connect()
    one.draw("rect 0 0 99 99 id=left tap=on", "events all")
    other.draw("rect 200 0 99 99 id=right tap=on", "events all")
    assert "administrators" in one.refused("inject key a")
    everything = admin.ask("events all", "inject scan pin", "inject press 9 9", "inject motion 209 9",
                           "inject release", "inject tap 209 9", "inject tap 150 200")
    mine = ["press main/left", "motion main/left", "release main/left"]
    theirs = ["scan pin", "press main/right", "release main/right", "tap main/right"]
    users = [event.keys.get("user") for event in everything]
    assert users == ["61002"] + ["61001"] * 3 + ["61002"] * 3 + [None] * 2
    for uid, user, expected in (61001, one, mine), (61002, other, theirs):
        for events in user.ask(), daemon.connect_as(uid).ask("events all after=0"):
            assert told(events) == expected
            assert [int(event["seq"]) for event in events] == list(range(1, len(expected) + 1))


def test_keys_go_to_the_focused_or_interactive_or_top_layer(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    one.draw("rect 0 0 99 99 id=left", "events key,scan")
    other.draw("rect 200 0 99 99 id=right", "events key,scan")

    def hearers(words):
        daemon.draw(f"inject {words}")
        return [user for user in (one, other) if user.ask()]

    assert hearers("key a down") == [other]
    one.draw("layer main/left tap=on")
    assert [hearers("scan 1"), hearers("key a repeat"), hearers("key a up"), hearers("key a up")] == [
        [one], [], [other], []]
    other.draw("layer main/right tap=on")
    assert hearers("scan 1") == [other]
    one.draw("focus main/left")
    assert "another user" in other.refused("focus main/right")
    other.draw("focus -")
    assert hearers("scan 1") == [one]
    other.draw("layer main/right modal=on")
    assert hearers("scan 1") == [other]
    one.draw("events all")
    assert hearers("tap 9 9") == []


def test_the_manuals_loop_misses_nothing(daemon):
    loop = re.search(r"```sh\n(seq=.*?)```", (ROOT / "docs/interaction.md").read_text(), re.S)[1]
    daemon.draw("layer 'a b' tap=on", "clear fill=red", "inject tap 1 1")
    # Each pass makes two taps while nobody listens, until the third time-out.
    loop = loop.replace("30s", "1ms").replace('echo "nobody is there"', (
        "n=$((n + 1)); [ $n = 3 ] && break; rasterctl inject tap 1 1; rasterctl inject tap 2 2"))
    result = run("sh", "-c", loop, env={"RASTERD_SOCKET": daemon.socket, "n": 0,
                                        "PATH": f"{program('rasterctl').parent}:{os.environ['PATH']}"})
    assert result.stdout.splitlines() == ["a b was tapped"] * 4


def test_a_slow_reader_gets_the_latest_motion_and_all_else(daemon):
    reader = daemon.connect()
    reader.draw("layer main tap=on", "clear fill=red", "events all")
    lines = []
    for stroke in range(20):
        lines += ["inject press 0 0", "inject press 0 1 finger=1"]
        lines += [f"inject motion {x} {stroke} finger={finger}" for x in range(100) for finger in (0, 1)]
        lines += ["inject release", "inject release", f"inject scan {stroke}"]
    daemon.draw(*lines)
    events = reader.ask()
    assert len(events) < len(lines) / 2
    assert [event.verb for event in events if event.verb != "motion"] == [
        "press", "press", "release", "tap", "release", "tap", "scan"] * 20
    ends = [events[at - 2:at] for at, event in enumerate(events)
            if event.verb == "release" and event["finger"] == "0"]
    assert [[(event.verb, event["finger"], event["x"], event["y"]) for event in end] for end in ends] == [
        [("motion", finger, "99", str(stroke)) for finger in "01"] for stroke in range(20)]


def test_past_the_limit_a_reader_is_told(daemon):
    reader = daemon.connect()
    reader.draw("events scan,motion")
    daemon.draw(*(f"inject scan {n:08000}" for n in range(400)), "inject knob")
    events = reader.ask()
    lost, = [at for at, event in enumerate(events) if event.verb == "lost"]
    assert events[lost].keys == {"kinds": "scan", "reason": "overflow", "after": events[lost - 1]["seq"]}
    numbers = [int(event.args[0][-3:]) for event in events if event.verb == "scan"]
    assert numbers == [*range(lost), *range(400 - len(numbers) + lost, 400)] and len(numbers) > 250

    assert told(daemon.ask("events knob after=0")) == ["knob"]
    result = daemon.ctl("events", "scan", "after=1", "count=1")
    assert result.stdout.startswith("scan ") and "reason=overflow" in result.stderr
    foreign = daemon.ask("events knob after=5000000000")
    assert [event.keys.get("reason") for event in foreign] == ["restart", None]


@contextlib.contextmanager
def restartable(options):
    """A daemon that the test may end, and whose socket the next one takes over."""
    with subprocess.Popen([program("rasterd"), "--output", "headless:8x8", "--config", os.devnull, *options],
                          env=environment()) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode in (0, -signal.SIGKILL)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_rasterctl_resumes_with_what_came_before_it_reconnected(daemon, tmp_path, how):
    options = ["--socket", daemon.folder / "other", "--state-dir", tmp_path]
    with restartable(options) as first:
        daemon.ctl(*options[:2], "inject", "scan", "old")
        listener = daemon.spawn_ctl(*options[:2], "events", "scan", "count=2", "start=on", "field=kind,data")
        assert listener.stdout.readline() == "start\t-\n"
        listener.send_signal(signal.SIGSTOP)
        first.send_signal(how)
        first.wait(TIMEOUT)
    with restartable(options):
        for text in "ab":
            daemon.ctl(*options[:2], "inject", "scan", text)
        listener.send_signal(signal.SIGCONT)
        output, notes = listener.communicate(timeout=TIMEOUT)
    assert output == "scan\ta\nscan\tb\n"
    assert ("reason=restart" in notes) == (how == signal.SIGKILL)
