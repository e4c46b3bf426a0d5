"""A client's text can't forge a line of the log, or command the terminal of whoever looks at its work."""

import json
import os
import pty
import re
import struct
import tty

import pytest

from harness import program, run
from wire import HELLO, message

CONTROLS = ["\x1b[2J", "\x1b]0;title\x07", "\r", "\n<3>forged", "\x08", "\x7f", "\x85", "\x9b2J", "\u2028",
            "\u202e", "\u2066", "\x04", "\x1d"]
UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
STRAY_BYTES = [b"\x9b2J", b"\xc0\x9b", b"\xe2\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]
NAMING = ["layer {}", "rect 0 0 9 9 id={}", "rect 0 0 9 9 layer={}", "scene {}", "node {} mesh=box",
          "asset {} w=1 h=1 format=rgb pixels=/wAA", "remove {}", "focus {}",
          "list user={}", "clock 0 0 zone={}", "{}"]
AWKWARD = 'a b" user=root \\n \'é'


def quoted(text):
    return '"' + "".join(f"\\u{{{ord(character):x}}}" for character in text) + '"'


def test_a_name_with_a_control_character_is_refused_in_safe_words(daemon):
    user = daemon.connect_as(61001)
    words = [quoted(f"a{text}").encode() for text in CONTROLS] + [b"a" + stray for stray in STRAY_BYTES]
    user.socket.sendall(b"".join(line.encode().replace(b"{}", word) + b"\n"
                                 for line in NAMING for word in words))
    for _ in range(len(NAMING) * len(words)):
        line = user.stream.readline().decode()
        assert line.startswith("error ") and not UNSAFE.search(line)
    assert not daemon.ask("list user=61001")


def test_the_binary_form_lets_no_more_through(daemon):
    user = daemon.connect_as(61001)
    names = [text.encode() for text in CONTROLS] + STRAY_BYTES + [b"a\0b", b"plain"]
    user.socket.sendall(HELLO + b"".join(message("layer", name=struct.pack("<I", len(name)) + name)
                                         for name in names) + message("sync"))
    lines = [user.stream.readline().decode() for _ in names]
    assert [line.split()[0] for line in lines] == ["error"] * (len(names) - 1) + ["done"]
    assert not UNSAFE.search("".join(lines))
    assert [reply.args for reply in daemon.ask("list user=61001")] == [["plain"]]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_reports_are_safe_to_print(daemon, options):
    user = daemon.connect_as(61001)
    name, everything = quoted(AWKWARD), quoted("".join(CONTROLS) + "\U0010fffd")
    user.draw(f"layer {name} tap=on", f"text 0 0 {everything}", "clear fill=red", f"focus {name}",
              f"asset {name} w=1 h=1 format=rgb pixels=/wAA")
    daemon.draw(f"inject scan {everything}", "inject tap 9 9")
    lines = {"list user=61001": 2, "events tap,scan,focus after=0 count=3": 3, "stats": None, "doctor": None}
    for command, count in lines.items():
        text = daemon.ctl(*options, *command.split(), text=False).stdout.decode()
        assert text and not UNSAFE.search(text) and count in (None, text.count("\n"))
    if options:
        listed = json.loads(daemon.ctl("--json", "list", "user=61001").stdout.splitlines()[0])
        assert (listed["name"], listed["user"]) == (AWKWARD, "61001")
    else:
        listed = daemon.ask("list user=61001")[0]
        assert (listed.args, listed["user"]) == ([AWKWARD], "61001")


def test_field_keeps_separators_for_a_program_and_not_for_a_terminal(daemon):
    daemon.draw("inject scan " + quoted("".join(CONTROLS)))
    words = "events", "scan", "after=0", "count=1", "field=data"
    assert UNSAFE.findall(daemon.ctl(*words, text=False).stdout.decode()) == ["\x04", "\x1d"]
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb"):
        tty.setraw(terminal)
        daemon.ctl(*words, stdout=terminal)
        text = shown.readline().decode()
    assert "forged" in text and not UNSAFE.search(text)


def test_a_client_can_neither_write_in_the_log_nor_flood_it(start_daemon):
    daemon = start_daemon(64, 64, env={"JOURNAL_STREAM": "1:1"})
    user, before = daemon.connect_as(61001), daemon.log()
    for text in CONTROLS:
        word = quoted(f"forged{text}")
        user.ask(*(line.format(word) for line in NAMING), f"text 0 0 {word} font={word}",
                 f"text 0 0 a lang={word}", f"text 0 0 {word}", f"clock 0 0 format={word} id=clock",
                 f"qr 0 0 64 {word}")
    for n in range(60):
        user.draw("text 0 0 " + quoted(chr(0x10f000 + n)))
    lines = daemon.log().removeprefix(before).splitlines()
    assert 0 < len(lines) < 25 and all(line.startswith("<4>fonts: no font has") for line in lines)


def test_the_log_escapes_what_it_quotes():
    for text in [control.encode() for control in CONTROLS] + STRAY_BYTES:
        word = os.fsdecode("é🙂".encode() + text)
        said = run(program("rasterd"), word, text=False, status=2).stderr.decode()
        assert "é🙂\\x" in said and said.count("\n") == 1 and not UNSAFE.search(said)
