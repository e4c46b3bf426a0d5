"""The remote view, through gtk-vnc's client, and through bare sockets for viewers that misbehave."""

import contextlib
import grp
import os
import random
import re
import signal
import socket
import stat
import struct
import time
from pathlib import Path

import pytest

from harness import TIMEOUT, program, run, wait_until
from limit_cases import LIMITS
from vnc_viewer import ENCODINGS, Viewer

PICTURE = ["clear fill=linear(0,0,100%,100%,navy,orange)", "circle 50% 50% 40 fill=#f008 id=ball",
           'text 10 10 "Remote view" size=20']
BUTTON = "button 100 80 120 60 OK id=ok"
SHIFT, CONTROL, TAB, RETURN = 0xffe1, 0xffe3, 0xff09, 0xff0d
GREETING = b"RFB 003.008\n\x01\x01"
WHOLE_SCREEN = struct.pack(">BBHHHH", 3, 0, 0, 0, 320, 240)


def address(daemon):
    return Path(f"{daemon.socket}.vnc")


def status(daemon):
    return next((reply for reply in daemon.ask("info") if reply.verb == "vnc"), None)


def processes(daemon):
    children = Path(f"/proc/{daemon.process.pid}/task/{daemon.process.pid}/children")
    return [int(pid) for pid in children.read_text().split()]


def bare(daemon, first=b""):
    plain = daemon.clients.enter_context(socket.socket(socket.AF_UNIX))
    plain.settimeout(TIMEOUT)
    plain.connect(str(address(daemon)))
    if first:
        plain.sendall(first)
    return plain


def read_all(plain):
    data = b""
    with contextlib.suppress(ConnectionResetError):
        while more := plain.recv(1 << 16):
            data += more
    return data


def view(daemon, *arguments):
    return daemon.clients.enter_context(Viewer(address(daemon), *arguments))


def listen(daemon, kinds):
    events = daemon.connect()
    events.ask(f"events {kinds}")
    return events


def sleeps(pid):
    return [re.findall(r"^voluntary_ctxt_switches:\s*(\d+)", task.read_text(), re.MULTILINE)
            for task in Path(f"/proc/{pid}/task").glob("*/status")]


@pytest.fixture
def watched(start_daemon):
    return start_daemon(320, 240, "--vnc", "on", "--vnc-input", "on")


@pytest.fixture
def reloadable(start_daemon, tmp_path):
    """A daemon whose `reload` takes the text of its configuration. Its view must be on again at the end."""
    config = tmp_path / "conf"
    config.write_text("[vnc]\nenable = on\n")
    daemon = start_daemon(320, 240, "--config", config)

    def reload(text):
        count = daemon.log().count("reloaded")
        config.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.log().count("reloaded") > count, "it has reloaded")

    daemon.reload = reload
    return daemon


def test_a_viewer_gets_the_screenshot_in_every_encoding(start_daemon):
    daemon = start_daemon(203, 321, "--vnc", "on", "--rotate", "90")
    daemon.draw(*PICTURE, "brightness 30")
    before = daemon.ask("info")[:2]
    viewers = [view(daemon, encoding, ()) for encoding in ENCODINGS]
    assert daemon.ask("info")[:2] == before
    for line in "layer main/ball rotate=20 scale=1.3 x=31", "remove main/ball", "reset":
        for viewer in viewers:
            viewer.wait_for(daemon.screenshot())
        daemon.draw(line)
    assert viewers[0].pixels.shape == (203, 321, 3)


def test_a_small_change_sends_a_small_update(watched):
    watched.draw(*PICTURE)
    viewer = view(watched, "raw")
    viewer.wait_for(watched.screenshot())
    # A second whole picture may still be on its way from connecting. Updates come in order.
    for x in 1, 3:
        watched.draw(f"rect {x} 1 1 1 fill=lime")
        viewer.wait_for(watched.screenshot())
    viewer.wait(lambda: viewer.boxes[-1] == (3, 1, 1, 1), "the last update is told")
    viewer.boxes.clear()
    watched.draw("rect 60 200 10 5 fill=lime")
    viewer.wait_for(watched.screenshot())
    assert viewer.boxes == [(60, 200, 10, 5)]


def test_a_click_taps_a_button(watched):
    watched.draw(BUTTON)
    events, viewer = listen(watched, "tap,scroll,release"), view(watched)
    viewer.point(110, 90, 0, 1, 0, 4, 0, 16, 0, 32, 0)
    heard = [events.read() for _ in range(5)]
    assert [event.verb for event in heard] == ["release", "tap", "release", "scroll", "scroll"]
    assert (heard[1].args, heard[1]["x"], heard[1]["y"]) == (["main/ok"], "110", "90")
    assert heard[2]["button"] == "right"
    assert [(event["dx"], event["dy"]) for event in heard[3:]] == [("0", "1"), ("-1", "0")]
    viewer.wait_for(watched.screenshot())


def test_keys_have_text_modifiers_and_repeats(watched):
    watched.draw(BUTTON)
    events, viewer = listen(watched, "key"), view(watched)
    for keysym, *downs in [(SHIFT, 1), (ord("A"), 1, 1), (SHIFT, 0), (ord("a"), 0), (ord("z"), 0), (0, 1),
                           (0x100d800, 1, 0), (0xe9, 1, 0), (CONTROL, 1), (ord("c"), 1)]:
        viewer.key(keysym, *downs)
    heard = [events.read() for _ in range(11)]
    assert {event["device"] for event in heard} == {"vnc"}
    assert [(*event.args, *map(event.keys.get, ["state", "text", "modifiers", "repeat"]))
            for event in heard if "A" in event.args or event.args[0] in ("eacute", "c")] == [
        ("A", "down", "A", "shift", None), ("A", "down", "A", "shift", "on"), ("A", "up", None, None, None),
        ("eacute", "down", "é", None, None), ("eacute", "up", None, None, None),
        ("c", "down", None, "ctrl", None)]


def test_a_viewer_that_leaves_lets_go_and_taps_nothing(watched):
    watched.draw(BUTTON)
    picture = watched.screenshot()
    events, viewer = listen(watched, "tap,press,release,key"), view(watched)
    viewer.point(110, 90, 1)
    viewer.key(TAB, 1)
    viewer.key(RETURN, 1)
    assert [events.read().verb for _ in range(3)] == ["press", "key", "key"]
    viewer.close()
    wait_until(lambda: status(watched)["viewers"] == "0", "it has left")
    assert [(event.verb, event.keys.get("state"), event.keys.get("cancelled")) for event in events.ask()] == [
        ("key", "up", None), ("key", "up", None), ("release", None, "on")]
    watched.draw("inject tap 0 0")  # hides the focus
    assert (watched.screenshot() == picture).all()


def test_input_is_off_until_it_is_switched_on(reloadable):
    daemon = reloadable
    daemon.draw(BUTTON)
    events = listen(daemon, "tap,press,release,motion,key,scroll")
    click = b"".join(struct.pack(">BBHH", 5, mask, 110, 90) for mask in (1, 8, 0))
    plain = bare(daemon, GREETING + click + struct.pack(">BBxxI", 4, 1, RETURN))
    plain.shutdown(socket.SHUT_WR)
    assert b"rasterd on" in read_all(plain)
    wait_until(lambda: status(daemon)["viewers"] == "0", "all that it sent is read")
    assert events.ask() == [] and status(daemon)["input"] == "off"

    viewer = view(daemon)
    daemon.reload("[vnc]\nenable = on\ninput = on\n")
    viewer.point(110, 90, 1)
    assert [events.read().verb for _ in range(2)] == ["motion", "press"]
    daemon.reload("[vnc]\nenable = on\n")
    assert [(event.verb, event["cancelled"]) for event in events.ask()] == [("release", "on")]


def test_it_follows_the_size_and_the_switch(reloadable):
    daemon = reloadable
    viewer, rigid = view(daemon), view(daemon, "raw", ())
    for size in "401x303", "90x70":
        daemon.reload(f"[screen]\nsize = {size}\n[vnc]\nenable = on\n")
        viewer.wait_for(daemon.screenshot())
        daemon.draw(*PICTURE)
        viewer.wait_for(daemon.screenshot())
    assert viewer.pixels.shape == (70, 90, 3) and rigid.gone

    daemon.reload("")
    viewer.wait(lambda: viewer.gone, "it is dropped")
    assert not address(daemon).exists() and not status(daemon)
    daemon.reload(f"[vnc]\nenable = on\nsocket = {daemon.folder}/missing/vnc\n")
    assert "missing/vnc: No such file" in daemon.ctl("doctor", status=None).stdout
    daemon.reload("[vnc]\nenable = on\n")
    view(daemon).wait_for(daemon.screenshot())
    report = daemon.ctl("doctor", status=None).stdout
    assert f"Remote view: {address(daemon)}, input off, viewers: 1" in report and "missing" not in report


@pytest.mark.parametrize("line", [
    "spinner 50% 50% 40", 'text 0 0 "round and round it goes" w=60 size=30 overflow=scroll',
    'mesh m positions="-1,0,0 1,0,0 0,1,1 1,0,0 -1,0,0 0,1,1"\nnode n mesh=m spin=90'])
def test_things_move_for_a_viewer_while_the_display_is_dark(watched, line):
    watched.draw("power off", line)
    viewer, seen = view(watched), set()
    viewer.wait(lambda: seen.add(viewer.pixels.tobytes()) or len(seen) > 5, "it moves")
    watched.draw("timeline hold=on")
    viewer.wait_for(watched.screenshot())
    assert watched.ask("info")[0]["power"] == "off"


def test_it_is_off_by_default_and_takes_no_port_number(daemon):
    assert sorted(path.name for path in daemon.folder.iterdir()) == ["log", "socket"] and not status(daemon)
    assert "Unix socket" in run(program("rasterd"), "--vnc", "5900", status=2).stderr


@pytest.mark.plain
def test_only_unix_sockets_are_open_and_a_still_screen_wakes_nothing(watched):
    watched.draw(*PICTURE)
    viewer = view(watched)
    viewer.wait_for(watched.screenshot())
    pids = [watched.process.pid, *processes(watched)]
    assert len(pids) == 2 and "libvncserver" not in Path(f"/proc/{pids[0]}/maps").read_text()

    def is_still(pids):
        before = [sleeps(pid) for pid in pids]
        time.sleep(0.2)
        return before == [sleeps(pid) for pid in pids]

    viewer.wait(lambda: is_still(pids), "nothing wakes")
    for pid in pids:
        links = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
        inodes = {link[8:-1] for link in links if link.startswith("socket:")}
        unix = {line.split()[6] for line in Path(f"/proc/{pid}/net/unix").read_text().splitlines()}
        assert len(inodes) >= 2 and inodes <= unix
    viewer.close()
    wait_until(lambda: not processes(watched) and is_still(pids[:1]), "nothing is left")
    assert "rasterd-vnc" not in Path(f"/proc/{pids[0]}/maps").read_text()


def test_an_ordinary_user_is_refused(watched):
    if os.geteuid() != 0:
        pytest.skip("only root can connect as other users")
    file = address(watched).stat()
    assert stat.S_IMODE(file.st_mode) == 0o660
    assert grp.getgrgid(file.st_gid).gr_name in ("root", "rasterd-admin")
    watched.folder.chmod(0o755)
    address(watched).chmod(0o666)
    os.seteuid(4242)
    try:
        plain = bare(watched)
    finally:
        os.seteuid(0)
    answer = read_all(plain)
    assert answer.startswith(b"RFB 003.003\n\0\0\0\0") and answer.endswith(b"the group rasterd-admin")
    wait_until(lambda: "turned user 4242 away" in watched.log(), "the refusal is logged")
    assert not processes(watched)


def test_viewers_are_limited(watched):
    silent = [bare(watched) for _ in range(LIMITS["VIEWERS"])]
    assert read_all(bare(watched)).endswith(b"too many viewers")
    silent[0].close()
    wait_until(lambda: int(status(watched)["viewers"]) < len(silent), "one has left")
    view(watched).wait_for(watched.screenshot())


def test_a_web_page_is_no_viewer(watched):
    request = ("GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nOrigin: http://localhost\r\n"
               "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n")
    started = time.monotonic()
    assert b"rasterd" not in read_all(bare(watched, request.encode()))
    assert time.monotonic() - started < 19, "it was only dropped for its silence"


def test_viewers_that_misbehave_hold_up_nobody(watched):
    def used():
        return int(watched.ask("stats")[-1]["used"])

    watched.draw(*PICTURE)
    before = used()
    viewer = view(watched)
    bare(watched, GREETING + WHOLE_SCREEN * 100)  # and never reads
    bare(watched, GREETING + WHOLE_SCREEN[:3])
    flood = bare(watched, GREETING)
    flood.setblocking(False)
    chance = random.Random(1)
    noise = b"".join(b"\x05" + chance.randbytes(5) + b"\x04" + chance.randbytes(7) for _ in range(20000))
    for colour in "red", "green", "blue":
        with contextlib.suppress(BlockingIOError):
            noise = noise[flood.send(noise):]
        watched.draw(f"clear fill={colour}")
        watched.ask("sync shown=on")
        corner = watched.screenshot()[0, 0]
        viewer.wait(lambda: (viewer.pixels[0, 0] == corner).all(), "the good viewer follows")
    assert status(watched)["viewers"] == "4"

    for pid in processes(watched):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not processes(watched), "all are reaped")
    for first in b"", GREETING, GREETING + b"\0\0\0\0", GREETING + b"\x06\0\0\0\xff\xff\xff\xff":
        plain = bare(watched, first + chance.randbytes(4096))
        with contextlib.suppress(OSError):
            plain.shutdown(socket.SHUT_WR)
        read_all(plain)
    wait_until(lambda: not processes(watched), "all are reaped")
    watched.draw("reset", *PICTURE)
    wait_until(lambda: used() < before + 320 * 240 * 4, "their pictures are freed")


def test_the_daemon_stops_with_a_viewer_connected(watched):
    watched.draw("spinner 50% 50% 100")
    with Viewer(address(watched)) as viewer:
        watched.stop(busy=True)
        viewer.wait(lambda: viewer.gone, "it is dropped")
