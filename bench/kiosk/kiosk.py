#!/usr/bin/python3
"""Measures a kiosk at 1920x1080: the departure board, the response to a press, and video.

It prints each figure as a JSON object, for bench/run.py.
"""

import argparse
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "clients/examples"
# A headless output flips at whole multiples of this on the monotonic clock.
REFRESH_NS = 10**9 // 60
PRESSES = 60
VIDEO_RATE = 30


Row = dict[str, str | float]


def row(name: str, ours: float, unit: str = "", **target: float) -> Row:
    return {"part": "kiosk", "name": name, "unit": unit, "ours": ours, **target}


@dataclass
class Usage:
    seconds: float
    cpu: float
    frames: int
    missed: int

    def since(self, start: "Usage") -> "Usage":
        return Usage(self.seconds - start.seconds, self.cpu - start.cpu, self.frames - start.frames,
                     self.missed - start.missed)

    @property
    def percent(self) -> float:
        return 100 * self.cpu / self.seconds


class Kiosk:
    """A running daemon, and one connection to it."""

    def __init__(self, pid: int, connection: socket.socket, environment: dict[str, str]) -> None:
        self.pid, self.connection, self.environment = pid, connection, environment
        self.replies = connection.makefile("rb")

    def ask(self, *lines: str, sync: str = "sync") -> list[str]:
        self.connection.sendall("".join(line + "\n" for line in (*lines, sync)).encode())
        replies = []
        while (reply := self.replies.readline().decode()) != "done\n":
            if not reply or reply.startswith("error"):
                sys.exit(f"kiosk: {reply.strip() or 'the daemon hung up'}")
            replies.append(reply)
        return replies

    def screenshot(self) -> bytes:
        self.connection.sendall(b"screenshot\n")
        return self.replies.read(int(keys_of(self.replies.readline().decode())["bytes"]))

    def usage(self) -> Usage:
        frames = keys_of(self.ask("stats")[0])
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return Usage(time.monotonic(), (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"),
                     int(frames["count"]), int(frames["missed"]))


def keys_of(reply: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in reply.split() if "=" in word)


@contextmanager
def start(build: Path, options: list[str]) -> Iterator[Kiosk]:
    """The daemon keeps its state, as the service does."""
    with tempfile.TemporaryDirectory(prefix="rasterd-") as folder, socket.socket(socket.AF_UNIX) as client:
        path = f"{folder}/socket"
        environment = {"PATH": f"{build}/clients/rasterctl:{os.environ['PATH']}", "RASTERD_SOCKET": path}
        with subprocess.Popen([f"{build}/daemon/rasterd", "--output", "headless:1920x1080", "--socket", path,
                               "--config", os.devnull, "--state-dir", folder, *options]) as daemon:
            try:
                subprocess.run(["rasterctl", "sync"], env=environment, check=True)
                client.connect(path)
                yield Kiosk(daemon.pid, client, environment)
            finally:
                daemon.terminate()


def show_board(kiosk: Kiosk) -> None:
    kiosk.ask("reset")
    with open(EXAMPLES / "departures.tsv", "rb") as feed:
        subprocess.run(["sh", EXAMPLES / "departures.sh"], stdin=feed, env=kiosk.environment, check=True)
    # The first checkpoint is made once, not all day.
    time.sleep(1)


def measure_board(kiosk: Kiosk, seconds: int) -> Iterator[Row]:
    show_board(kiosk)
    before = kiosk.usage()
    time.sleep(seconds)
    used = kiosk.usage().since(before)
    # The frames at both ends of the time may fall either way.
    yield row("Board: frames a second", used.frames / used.seconds, at_least=60 - 2 / seconds)
    yield row("Board: missed frames", used.missed, at_most=0)
    yield row("Board: daemon's share of a core", used.percent, "%", at_most=5)


def press(kiosk: Kiosk, what: str, most: int) -> Iterator[Row]:
    kiosk.ask('button 40% 2% 20% 11% "Press here" layer=keys id=button')
    kiosk.ask("timeline hold=on")
    plain = kiosk.screenshot()
    kiosk.ask("inject press x=50% y=7%")
    if kiosk.screenshot() == plain:
        sys.exit("kiosk: a press changes nothing on the screen")
    kiosk.ask("inject release", "timeline hold=off")

    chance = random.Random(1)
    refreshes, delays = [], []
    for _ in range(PRESSES):
        time.sleep(chance.uniform(2, 3) * REFRESH_NS / 1e9)
        pressed = time.monotonic_ns()
        kiosk.ask("inject press x=50% y=7%", sync="sync shown=on")
        shown = time.monotonic_ns()
        refreshes.append(shown // REFRESH_NS - pressed // REFRESH_NS)
        delays.append((shown - pressed) / 1e6)
        kiosk.ask("inject release", sync="sync shown=on")
    share = 100 * sum(count <= most for count in refreshes) / PRESSES
    yield row(f"Press {what}: in the next frame", share, "%", at_least=90)
    yield row(f"Press {what}: most refreshes", max(refreshes))
    yield row(f"Press {what}: median delay", statistics.median(delays), "ms")


def measure_presses(kiosk: Kiosk, seconds: int) -> Iterator[Row]:
    kiosk.ask("reset")
    yield from press(kiosk, "on a still screen", 1)
    # While something moves, the frame for the coming refresh is painted already.
    show_board(kiosk)
    yield from press(kiosk, "on the board", 2)


def play(kiosk: Kiosk, width: int, height: int, seconds: int) -> Iterator[Row]:
    """Noise, so that every tile of every frame is new."""
    size, count = width * height * 3 // 2, seconds * VIDEO_RATE
    noise = memoryview(random.Random(1).randbytes(size + count))
    kiosk.ask("reset", 'text 50% 90% "A caption over the video" anchor=center', sync="sync shown=on")
    before, earlier = kiosk.usage(), os.times()
    with subprocess.Popen(["rasterctl", "--json", "video", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env=kiosk.environment) as player:
        assert player.stdin
        player.stdin.write(f"YUV4MPEG2 W{width} H{height} F{VIDEO_RATE}:1 C420mpeg2\n".encode())
        for frame in range(count):
            player.stdin.write(b"FRAME\n")
            player.stdin.write(noise[frame:frame + size])
        report = json.loads(player.communicate()[0])
    used, later = kiosk.usage().since(before), os.times()
    player_cpu = later.children_user + later.children_system - earlier.children_user - earlier.children_system

    name, lost = f"Video {height}p{VIDEO_RATE}", max(abs(count - used.frames), report["dropped"])
    yield row(f"{name}: frames dropped, of {count}", lost, at_most=0)
    yield row(f"{name}: daemon's share of a core", used.percent, "%")
    yield row(f"{name}: rasterctl's share of a core", 100 * player_cpu / used.seconds, "%")


def measure_video(kiosk: Kiosk, seconds: int) -> Iterator[Row]:
    yield from play(kiosk, 1920, 1080, seconds)
    yield from play(kiosk, 1280, 720, seconds)


PARTS = {"board": measure_board, "press": measure_presses, "video": measure_video}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="only these")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--seconds", type=int, default=10, help="of the board and of each video (10)")
    parser.add_argument("--threads", default="2", help="the daemon's (2)")
    parser.add_argument("--simd", default="auto", help="the daemon's instruction set (the best)")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'")
    if not 1 <= options.seconds <= 240:
        parser.error("--seconds takes a number from 1 to 240")
    return options


def main() -> None:
    options = parse_options()
    with start(options.build.resolve(), ["--threads", options.threads, "--simd", options.simd]) as kiosk:
        for part in options.parts or PARTS:
            for figure in PARTS[part](kiosk, options.seconds):
                print(json.dumps(figure), flush=True)


if __name__ == "__main__":
    main()
