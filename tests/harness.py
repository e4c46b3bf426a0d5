"""Starts the built programs and talks to them as a user would."""

import contextlib
import functools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("RASTERD_BUILD", "build")).resolve()

# Only there to turn a hang into a failure, so it is generous.
TIMEOUT = 60

SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:")
WORD = re.compile(r'(?:([\w-]+)=)?(?:"((?:[^"\\]|\\.)*)"|(\S*))(?:\s+|$)')
ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|(.))")


@functools.cache
def program(name):
    """The path of the executable that the build calls NAME."""
    for target in json.loads((BUILD / "meson-info/intro-targets.json").read_text()):
        if target["name"] == name and target["type"] == "executable":
            return Path(target["filename"][0])
    raise LookupError(f"{BUILD} has no program called {name}")


def environment(**variables):
    """This process's environment without the user's own rasterd settings, plus VARIABLES."""
    inherited = {key: value for key, value in os.environ.items()
                 if not key.startswith(("RASTERD_", "LISTEN_", "NOTIFY_", "WATCHDOG_"))}
    return inherited | {key: str(value) for key, value in variables.items()}


def run(*argv, status=0, input=None, text=True, env=None, **options):
    """Runs a program to its end and checks its exit status, unless STATUS is None."""
    if input is None:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run([str(word) for word in argv], input=input, text=text, timeout=TIMEOUT,
                            stderr=subprocess.PIPE, env=environment(**(env or {})), **options)
    errors = result.stderr if text else result.stderr.decode(errors="replace")
    assert not SANITIZER_REPORT.search(errors), errors
    assert status is None or result.returncode == status, f"{argv} exited {result.returncode}: {errors}"
    return result


def wait_until(condition, what):
    """Polls CONDITION until it gives something true, and returns that."""
    deadline = time.monotonic() + TIMEOUT
    pause = 0.001
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
    return result


def unescape(match):
    return chr(int(match[1], 16)) if match[1] else {"n": "\n", "t": "\t"}.get(match[2], match[2])


@dataclass
class Reply:
    """A reply or an event: `tap main/ok x=4` has verb "tap", args ["main/ok"] and reply["x"] == "4"."""

    verb: str
    args: list
    keys: dict
    data: bytes = b""

    @classmethod
    def parse(cls, line):
        words, keys = [], {}
        for match in WORD.finditer(line.strip()):
            key, quoted, bare = match.groups()
            value = bare if quoted is None else ESCAPE.sub(unescape, quoted)
            if key:
                keys[key] = value
            elif match[0]:
                words.append(value)
        return cls(words[0], words[1:], keys)

    def __getitem__(self, key):
        return self.keys[key]


class Connection:
    """A bare text connection, as socat would make. `socket` is there for raw bytes."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.socket.settimeout(TIMEOUT)
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, *lines):
        self.socket.sendall("".join(line + "\n" for line in lines).encode())

    def read(self):
        """The next reply, or None once the daemon has hung up."""
        line = self.stream.readline()
        if not line:
            return None
        reply = Reply.parse(line.decode())
        if reply.verb in ("pixels", "script"):
            reply.data = self.stream.read(int(reply["bytes"]))
        return reply

    def ask(self, *lines):
        """Sends LINES and a `sync`, and returns the replies that came before its `done`."""
        self.send(*lines, "sync")
        replies = []
        while (reply := self.read()) and reply.verb != "done":
            replies.append(reply)
        assert reply, f"the daemon hung up after {replies}"
        return replies

    def draw(self, *lines):
        """Sends LINES, waits until they are drawn, and checks that none was refused."""
        replies = self.ask(*lines)
        assert not replies, replies

    def refused(self, *lines):
        """Sends LINES, of which exactly one must be refused, and returns the error's message."""
        replies = self.ask(*lines)
        assert [reply.verb for reply in replies] == ["error"], replies
        return replies[0]["message"]

    def finish(self):
        """Ends the input, and returns all that the daemon says before it hangs up."""
        self.socket.shutdown(socket.SHUT_WR)
        return list(iter(self.read, None))

    def screenshot(self):
        """The screen as a uint8 array indexed [y, x, channel], in RGB order."""
        replies = self.ask("screenshot")
        assert [reply.verb for reply in replies] == ["pixels"], replies
        pixels = replies[0]
        return np.frombuffer(pixels.data, np.uint8).reshape(int(pixels["height"]), int(pixels["width"]), 3)


class Daemon:
    """A headless rasterd on a socket of its own."""

    def __init__(self, width, height, *options, executable=None, env=None):
        self.width, self.height = width, height
        # pytest's tmp_path can be longer than a socket address may be.
        self.folder = Path(tempfile.mkdtemp(prefix="rasterd-"))
        self.socket = self.folder / "socket"
        self.clients = contextlib.ExitStack()
        argv = [executable or program("rasterd"), "--output", f"headless:{width}x{height}",
                "--socket", self.socket, "--config", os.devnull, *options]
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen([str(word) for word in argv], stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, env=environment(**(env or {})))
        try:
            with wait_until(self._try_connect, "the daemon listens") as probe:
                probe.draw()
                self.idle_fds = len(self.open_fds())
                probe.finish()
        except BaseException:
            self._discard()
            raise

    def _try_connect(self):
        assert self.process.poll() is None, f"the daemon exited {self.process.returncode}:\n{self.log()}"
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return Connection(self.socket)

    def _discard(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def open_fds(self):
        """What each descriptor stands for, but for two packs, which checkpoints open when they like."""
        targets = []
        for link in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                targets.append(os.readlink(link))
        packs = [target for target in targets if "/pack-" in target]
        return [target for target in targets if target not in packs] + packs[2:]

    def connect(self):
        """A new connection, which is closed with the daemon at the latest."""
        return self.clients.enter_context(Connection(self.socket))

    def connect_as(self, uid):
        if os.geteuid() != 0:
            pytest.skip("only root can connect as other users")
        self.folder.chmod(0o755)
        self.socket.chmod(0o666)
        os.seteuid(uid)
        try:
            return self.connect()
        finally:
            os.seteuid(0)

    def ask(self, *lines):
        with Connection(self.socket) as connection:
            return connection.ask(*lines)

    def draw(self, *lines):
        with Connection(self.socket) as connection:
            connection.draw(*lines)

    def refused(self, *lines):
        with Connection(self.socket) as connection:
            return connection.refused(*lines)

    def screenshot(self):
        with Connection(self.socket) as connection:
            return connection.screenshot()

    def ctl(self, *words, env=None, **options):
        """Runs rasterctl against this daemon; takes the options of `run`."""
        return run(program("rasterctl"), *words, env={"RASTERD_SOCKET": self.socket} | (env or {}), **options)

    def spawn_ctl(self, *words):
        """Starts rasterctl with pipes on all three streams. It is ended with the daemon at the latest."""
        process = subprocess.Popen([program("rasterctl"), *map(str, words)], text=True, bufsize=1,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   env=environment(RASTERD_SOCKET=self.socket))
        self.clients.enter_context(process)
        self.clients.callback(process.kill)
        return process

    def stop(self, busy=False):
        """Ends the daemon, and fails if it crashed, leaked or upset a sanitizer. May be called twice."""
        if not self.folder.exists():
            return
        try:
            self.clients.close()
            assert self.process.poll() is None, f"the daemon exited {self.process.returncode}:\n{self.log()}"
            if not busy:
                # Until it has seen the others close, it may turn one more connection away.
                wait_until(lambda: len(self.open_fds()) <= self.idle_fds, "the daemon has no leaked fds")
                with Connection(self.socket) as probe:
                    probe.draw()
                    wait_until(lambda: len(self.open_fds()) <= self.idle_fds, "the daemon has no leaked fds")
            self.process.send_signal(signal.SIGTERM)
            status = self.process.wait(TIMEOUT)
            assert status == 0, f"the daemon exited {status}:\n{self.log()}"
            assert not SANITIZER_REPORT.search(self.log()), self.log()
        finally:
            self._discard()
