#!/usr/bin/python3
"""Measures a kiosk at 1920x1080: the departure board, the response to a press, and video."""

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


@dataclass
class Row:
    what: str
    figure: str
    target: str = ""
    met: bool = True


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
    rate = used.frames / used.seconds
    yield Row("Board: frames a second", f"{rate:.1f}", "60", abs(used.frames - 60 * used.seconds) < 2)
    yield Row("Board: missed frames", str(used.missed), "0", used.missed == 0)
    yield Row("Board: daemon's share of a core", f"{used.percent:.1f}%", "under 5%", used.percent < 5)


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
    yield Row(f"Press {what}: in the next frame", f"{share:.0f}%", "90% or more", share >= 90)
    yield Row(f"Press {what}: refreshes, median and most",
              f"{statistics.median_high(refreshes)}, {max(refreshes)}")
    yield Row(f"Press {what}: median delay", f"{statistics.median(delays):.1f} ms")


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

    name, lost = f"Video {height}p{VIDEO_RATE}", count - used.frames
    yield Row(f"{name}: frames sent, of {count}", str(report["frames"] - report["dropped"]))
    yield Row(f"{name}: frames shown", str(used.frames))
    yield Row(f"{name}: frames dropped", str(lost), "0", lost == 0 and report["dropped"] == 0)
    yield Row(f"{name}: daemon's share of a core", f"{used.percent:.1f}%")
    yield Row(f"{name}: rasterctl's share of a core", f"{100 * player_cpu / used.seconds:.1f}%")


def measure_video(kiosk: Kiosk, seconds: int) -> Iterator[Row]:
    yield from play(kiosk, 1920, 1080, seconds)
    yield from play(kiosk, 1280, 720, seconds)


PARTS = {"board": measure_board, "press": measure_presses, "video": measure_video}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench kiosk", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="only these")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=10, help="of the board and of each video (10)")
    parser.add_argument("--threads", default="2", help="the daemon's (2)")
    parser.add_argument("--simd", default="auto", help="the daemon's instruction set (the best)")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'")
    if not 1 <= options.seconds <= 240:
        parser.error("--seconds takes a number from 1 to 240")
    return options


def main() -> int:
    options = parse_options()
    all_met = True
    with start(options.build.resolve(), ["--threads", options.threads, "--simd", options.simd]) as kiosk:
        print(f"{'Measure':<54}{'Figure':>9}  Target")
        for part in options.parts or PARTS:
            for row in PARTS[part](kiosk, options.seconds):
                verdict = f"{row.target:<13}{'met' if row.met else 'MISSED'}" if row.target else ""
                print(f"{row.what:<54}{row.figure:>9}  {verdict}".rstrip(), flush=True)
                all_met &= row.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
