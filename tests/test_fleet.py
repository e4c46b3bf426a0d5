"""The commands of docs/fleets.md, with a real broker on loopback."""

import configparser
import contextlib
import ctypes
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import ROOT, environment, program, run, wait_until

BLOCKS = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/fleets.md").read_text(), re.S)
SIZE = 160, 90
FEED_UID = 61003
MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = [pytest.mark.plain, pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")]


def block(words):
    found, = [text for text in BLOCKS if words in text]
    return found


def unit():
    parser = configparser.ConfigParser()
    parser.read_string(block("[Service]"))
    return parser


class Fleet:
    """A broker, and a folder that every user may read, with the clients' settings and the feed."""

    def __init__(self, folder, cleanup):
        self.folder, self.cleanup = folder, cleanup
        folder.chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        for client in "mosquitto_pub", "mosquitto_sub":
            (folder / client).write_text(f"-h 127.0.0.1\n-p {self.port}\n")
        (folder / "broker.conf").write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\n")
        (folder / "rasterd-feed").write_text(block("#!/bin/sh"))
        for path in folder.iterdir():
            path.chmod(0o755)
        self.variables = {"XDG_CONFIG_HOME": folder,
                          "PATH": f"{program('rasterctl').parent}:{os.environ['PATH']}"}
        self.start_broker()

    def spawn(self, argv, daemon=None, **options):
        """In a process group of its own, which ends with the test."""
        def end():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

        variables = self.variables | ({"RASTERD_SOCKET": daemon.socket} if daemon else {})
        with open(self.folder / "log", "ab") as log:
            process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                       cwd=self.folder, env=environment(**variables),
                                       start_new_session=True, **options)
        self.cleanup.callback(end)
        return process

    def start_broker(self):
        def listens():
            assert self.broker.poll() is None, self.log()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        self.broker = self.spawn([MOSQUITTO, "-c", "broker.conf"])
        wait_until(listens, "the broker listens")

    def feed(self, daemon):
        """As the unit would, with an ordinary user if there is one to be had."""
        command, *arguments = shlex.split(unit()["Service"]["ExecStart"])
        daemon.folder.chmod(0o755)
        daemon.socket.chmod(0o666)
        user = {"user": FEED_UID, "group": FEED_UID, "extra_groups": []} if os.geteuid() == 0 else {}
        return self.spawn([self.folder / Path(command).name, *arguments], daemon, **user)

    def sh(self, script, **variables):
        run("sh", "-euc", script, cwd=self.folder, env=self.variables | variables)

    def publish(self, message, *options):
        run("mosquitto_pub", "-t", "signs/lobby", "-q", "1", *options, "-s" if message else "-n",
            input=message, text=False, env=self.variables)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")


@pytest.fixture
def fleet(start_daemon):
    with tempfile.TemporaryDirectory(prefix="rasterd-") as folder, contextlib.ExitStack() as cleanup:
        yield Fleet(Path(folder), cleanup)


def await_picture(daemon, picture):
    wait_until(lambda: (daemon.screenshot() == picture).all(), "the kiosk shows the message")


def test_one_topic_feeds_many_daemons(fleet, start_daemon):
    logo = np.random.default_rng(3).integers(0, 256, (120, 120, 3), np.uint8)
    Image.fromarray(logo).save(fleet.folder / "logo.png")
    (fleet.folder / "pump.stl").write_text("solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n"
                                           "vertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n")
    early, piped, late, expected = (start_daemon(*SIZE) for _ in range(4))
    fleet.feed(early)
    fleet.spawn(["sh", "-c", block("| socat - ")], piped)
    fleet.sh(block(">lobby.rd").replace("pump.glb", "pump.stl"))
    for name in "logo.png", "pump.stl":
        (fleet.folder / name).unlink()
    expected.ctl("run", fleet.folder / "lobby.rd")
    picture = expected.screenshot()
    assert picture[:70, :80].std() > 30 and len(np.unique(picture[:70, 80:].reshape(-1, 3), axis=0)) > 2
    fleet.feed(late)
    for kiosk in early, piped, late:
        await_picture(kiosk, picture)

    fleet.sh(block("Closed today"))
    expected.draw("text 50% 90% 'Closed today' anchor=center id=hours")
    for kiosk in early, late:
        await_picture(kiosk, expected.screenshot())


def test_a_bad_message_spoils_nothing(fleet, start_daemon):
    kiosk = start_daemon(*SIZE)
    fleet.publish(b"clear fill=navy", "-r")
    fleet.feed(kiosk)
    expected = np.full((SIZE[1], SIZE[0], 3), (0, 0, 128))
    await_picture(kiosk, expected)
    red = b"clear fill=red\n"
    for number, message in enumerate([
        b"begin\n" + red, b"begin\n" + red + b"comm", red + b"rect 0 0", red + b'text 0 0 "cut',
        red + b"asset a w=9 h=9 pixels=AAAA more=on\n", b"push opacity=0\nlayer other visible=off\n", b"",
        red + b"\x00\xff\x89RSTRD\n\x01", red + b"x" * 1_100_000, b"onerror stop\nbad\n" + red * 50_000,
        b"commit\n" + b"bad\n" * 9999, red + b"sync\n",
    ]):
        fleet.publish(message)
        fleet.publish(f"rect {number} 0 1 1 fill=lime".encode())
        expected[0, number] = 0, 255, 0
    await_picture(kiosk, expected)
    wait_until(lambda: "error line=3" in fleet.log(), "the refusal is logged")


def test_the_feed_outlives_the_daemon_and_the_broker(fleet, start_daemon):
    kiosk = start_daemon(*SIZE)
    fleet.publish(b"clear fill=red", "-r")
    feed = fleet.feed(kiosk)
    await_picture(kiosk, (255, 0, 0))

    path = kiosk.socket
    kiosk.stop()
    fleet.publish(b"clear fill=lime")
    kiosk = start_daemon(*SIZE)
    kiosk.folder.chmod(0o755)
    kiosk.socket.chmod(0o666)
    path.parent.symlink_to(kiosk.folder)
    fleet.cleanup.callback(path.parent.unlink)
    await_picture(kiosk, (0, 255, 0))

    fleet.broker.terminate()
    fleet.broker.wait()
    fleet.start_broker()
    fleet.publish(b"clear fill=blue", "-r")
    await_picture(kiosk, (0, 0, 255))
    assert feed.poll() is None

    # Without a broker it ends, for the unit to start it again.
    fleet.broker.terminate()
    fleet.broker.wait()
    fleet.feed(kiosk).wait(60)
    assert unit()["Service"]["Restart"] == "always" and unit()["Unit"]["StartLimitIntervalSec"] == "0"
    saved = fleet.folder / "feed.service"
    saved.write_text(block("[Service]").replace("/usr/local/bin", str(fleet.folder)))
    assert saved.name not in run("systemd-analyze", "verify", saved).stderr


def lines_that_name(path):
    """The example of every verb, with the path in each place that takes a string."""
    spec = [tomllib.loads(file.read_text()) for file in sorted((ROOT / "protocol/spec").glob("*.toml"))]
    verbs, groups = ({name: item for file in spec for name, item in file.get(kind, {}).items()}
                     for kind in ("verb", "group"))
    for name, verb in verbs.items():
        words = shlex.split(verb["example"])
        lenders = [verb, *(verbs[other] for other in verb.get("borrows", []))]
        lenders += [groups[group] for lender in lenders for group in lender.get("groups", [])]
        for index, field in enumerate(verb.get("arguments", []), 1):
            if field["type"] in ("text", "name"):
                yield shlex.join([*words[:index], path, *words[index + 1:]])
        for key in (key for lender in lenders for key in lender.get("keys", []) if isinstance(key, dict)):
            if key["type"] in ("text", "name") and name != "events":
                others = [word for word in words if not word.startswith(key["name"] + "=")]
                yield shlex.join([*others, f"{key['name']}={path}"])


def test_the_stream_can_read_no_file(fleet, start_daemon):
    if os.geteuid() != 0:
        pytest.skip("only root can run the feed as another user")
    secrets = fleet.folder / "secrets"
    secrets.mkdir(0o755)
    Image.new("RGB", (9, 9), "red").save(secrets / "a.png")
    shutil.copy("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf", secrets / "a.ttf")
    shutil.copy("/usr/share/zoneinfo/Asia/Tokyo", secrets / "zone")
    libc = ctypes.CDLL(None)
    watch = libc.inotify_init1(os.O_NONBLOCK)
    fleet.cleanup.callback(os.close, watch)
    assert libc.inotify_add_watch(watch, bytes(secrets), 0xfff) >= 0

    lines = [line for path in (f"{secrets}/a.png", f"{secrets}/a.ttf", f"../../../..{secrets}/zone",
                               f"{secrets}/zone", f"sans:file={secrets}/a.ttf", f"{secrets}/new")
             for line in lines_that_name(path)]
    for words in "image ", "model ", "video ", "screenshot ", "dump ", "file=", "image=", "font=", "zone=":
        assert any(words + "/" in line for line in lines), words
    refusable = re.compile(r"(image|model|video|screenshot|dump) \S*secrets|.* (file|image|zone)=\S*secrets")
    kiosk = start_daemon(*SIZE)
    kiosk.draw("timeline hold=on")
    user = kiosk.connect_as(FEED_UID)
    for line in lines:
        errors = [reply for reply in user.ask(line) if reply.verb == "error"]
        assert errors or not refusable.match(line), line
    user.draw("reset")

    # A stray `commit` gets a message out of its transaction, so that each line is tried.
    named = [line for line in lines if re.search(r"(^\w+ |file=|image=|font=)/\S*(png|ttf)", line)]
    message = ["commit", *named, "sync", "reset", "power off", "clear fill=lime layer=main"]
    fleet.publish("\n".join(message).encode(), "-r")
    fleet.feed(kiosk)
    await_picture(kiosk, (0, 255, 0))
    assert kiosk.ask("info")[0]["power"] == "on"
    with pytest.raises(BlockingIOError):
        os.read(watch, 4096)
    kiosk.ctl("image", secrets / "a.png")
    assert b"a.png" in os.read(watch, 4096)
