#!/usr/bin/python3
"""Measures a spinner, `info` and taps on one core, beside a long render and a client that floods; and a
ticker and a drag while a scene is refined.

It prints each figure as a JSON object, for bench/run.py.
"""

import argparse
import json
import math
import os
import random
import select
import signal
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

sys.dont_write_bytecode = True

from kiosk import Kiosk, Row, keys_of, start  # noqa: E402

# Who has the spinner and the button, who renders and who floods. None is whoever runs this.
USERS: dict[str, tuple[int | None, ...]] = {
    "one-user": (None, None, None),
    "three-users": (61001, 61002, 61003),
}
THREADS: dict[str, list[str]] = {"default threads": [], "2 threads": ["--threads", "2"]}
FLOOD_LINE = "circle {:4} {:4} 8 fill=#{:06x}c0"
REFRESH_HZ = 60
QUESTIONS_PER_TAP = 5
TAP_PATIENCE_SECONDS = 10
REFINING = "refining"
# Long enough for refinement to be under way again.
DRAG_PAUSE_SECONDS = 0.5


def connect(admin: Kiosk, uid: int | None, stack: ExitStack) -> Kiosk:
    path = Path(admin.environment["RASTERD_SOCKET"])
    client = stack.enter_context(socket.socket(socket.AF_UNIX))
    if uid is None:
        client.connect(str(path))
    else:
        path.parent.chmod(0o755)
        path.chmod(0o666)
        os.seteuid(uid)
        try:
            client.connect(str(path))
        finally:
            os.seteuid(0)
    return Kiosk(admin.pid, client, admin.environment)


def panes(count: int) -> list[str]:
    """One picture of translucent panes that each fill the screen, so that its time goes with their number."""
    return ["begin", "scene render z=-1", "camera eye=0,0,4 target=0,0,0", "material glass color=#4080c010",
            *(f"node pane{i} mesh=box material=glass scale=20,20,0.001 position=0,0,{-i / count:.6f}"
              for i in range(count)), "commit"]


def begin_render(renderer: Kiosk, seconds: float) -> None:
    """It would take that long if it had the core to itself."""
    def time_for(count: int) -> float:
        begun = time.monotonic()
        renderer.ask(*panes(count))
        taken = time.monotonic() - begun
        renderer.ask("remove render")
        return taken

    sample = math.ceil(seconds)
    count = math.ceil(sample * seconds / time_for(sample))
    renderer.connection.sendall("\n".join([*panes(count), "sync\n"]).encode())


def begin_flood(flooder: Kiosk, stack: ExitStack) -> "subprocess.Popen[bytes]":
    """`yes` repeats a thousand shapes as fast as the daemon takes them."""
    chance = random.Random(1)
    shapes = "\n".join(FLOOD_LINE.format(*map(chance.randrange, (1920, 1080, 1 << 24))) for _ in range(1000))
    flooder.ask("layer flood z=-2")
    flood = stack.enter_context(subprocess.Popen(["yes", shapes], stdout=flooder.connection.fileno()))
    stack.callback(flood.kill)
    return flood


def lines_written(flood: "subprocess.Popen[bytes]") -> float:
    return int(Path(f"/proc/{flood.pid}/io").read_text().split()[3]) / len(FLOOD_LINE.format(0, 0, 0) + "\n")


def has_news(client: Kiosk, seconds: float) -> bool:
    return bool(select.select([client.connection], [], [], seconds)[0])


def time_info(client: Kiosk) -> float:
    asked = time.monotonic()
    client.connection.sendall(b"info\n")
    if not client.replies.readline().startswith(b"screen"):
        sys.exit("fairness: `info` got a wrong answer")
    answered = time.monotonic()
    client.ask()
    return 1000 * (answered - asked)


def time_tap(admin: Kiosk, listener: Kiosk) -> float | None:
    injected = time.monotonic()
    admin.connection.sendall(b"inject tap 50% 85%\n")
    if has_news(listener, TAP_PATIENCE_SECONDS) and listener.replies.readline().startswith(b"tap panel/ok"):
        return 1000 * (time.monotonic() - injected)
    return None


def measure(admin: Kiosk, users: tuple[int | None, ...], seconds: float, stack: ExitStack) -> Iterator[Row]:
    panel, renderer, flooder = (connect(admin, uid, stack) for uid in users)
    listener = connect(admin, users[0], stack)
    panel.ask("layer panel", "spinner 50% 50% 60 id=busy", 'button 40% 80% 20% 10% "OK" id=ok')
    listener.ask("events tap")
    begin_render(renderer, seconds)
    flood = begin_flood(flooder, stack)

    chance = random.Random(1)
    answers: list[float] = []
    taps: list[float | None] = []
    before = admin.usage()
    while time.monotonic() < before.seconds + seconds:
        if len(answers) % QUESTIONS_PER_TAP == 0:
            taps.append(time_tap(admin, listener))
        time.sleep(chance.uniform(0.01, 0.03))
        answers.append(time_info(panel))
    used = admin.usage().since(before)
    if has_news(flooder, 0) or flood.poll() is not None:
        sys.exit("fairness: the flood was refused")
    if has_news(renderer, 0) and (reply := renderer.replies.readline()) != b"done\n":
        sys.exit(f"fairness: {reply.decode().strip()}")

    refreshes = used.seconds * REFRESH_HZ
    # The frames at both ends of the time may fall either way.
    missed = max(used.missed, math.floor(refreshes) - 1 - used.frames)
    delays = [delay for delay in taps if delay is not None]
    yield {"name": "Spinner: missed frames", "ours": 100 * missed / refreshes, "unit": "%", "at_most": 1}
    yield {"name": "info: median", "ours": statistics.median(answers), "unit": "ms"}
    yield {"name": "info: worst", "ours": max(answers), "unit": "ms", "at_most": 20}
    yield {"name": "Taps that arrive", "ours": 100 * len(delays) / len(taps), "unit": "%", "at_least": 100}
    yield {"name": "Tap: worst delay", "ours": max(delays, default=0), "unit": "ms"}
    yield {"name": "Flood: commands a second", "ours": lines_written(flood) / used.seconds, "unit": ""}
    yield {"name": "Daemon's share of the core", "ours": used.percent, "unit": "%"}


def ticker_rate(kiosk: Kiosk, seconds: float) -> tuple[float, float]:
    """Frames a second, and the daemon's share of the core."""
    before = kiosk.usage()
    time.sleep(seconds)
    used = kiosk.usage().since(before)
    return used.frames / used.seconds, used.percent


def time_drags(kiosk: Kiosk, seconds: float) -> list[float]:
    """From a finger's motion, after a rest, until the display shows the scene turned."""
    chance = random.Random(1)
    delays = []
    kiosk.ask("inject press x=50% y=40%")
    for step in range(math.ceil(seconds / DRAG_PAUSE_SECONDS)):
        time.sleep(DRAG_PAUSE_SECONDS + chance.uniform(0, 1 / REFRESH_HZ))
        moved = time.monotonic()
        kiosk.ask(f"inject motion x={55 - step % 2 * 5}% y=40%", sync="sync shown=on")
        delays.append(1000 * (time.monotonic() - moved))
    kiosk.ask("inject release")
    return delays


def measure_refining(kiosk: Kiosk, seconds: float) -> Iterator[Row]:
    kiosk.ask(f'text 0 90% "{"The news of the day. " * 20}" w=100% overflow=scroll layer=news',
              "scene shot x=25% y=10% w=50% h=60% background=#223 orbit=on passes=65536",
              "material mirror reflect=0.7", "node ball mesh=sphere material=mirror",
              "node floor mesh=box position=0,-1,0 scale=3,0.1,3")
    for render, what in ("raster", "Without refinement"), ("raytrace", "Refining"):
        kiosk.ask(f"scene shot render={render}")
        time.sleep(1)
        rate, share = ticker_rate(kiosk, seconds / 2)
        memory = keys_of(next(reply for reply in kiosk.ask("stats") if reply.startswith("memory")))
        delays = time_drags(kiosk, seconds / 2)
        yield {"name": f"{what}: ticker's frames a second", "ours": rate, "unit": "",
               "at_least": 0.99 * REFRESH_HZ - 4 / seconds}
        yield {"name": f"{what}: drag, median", "ours": statistics.median(delays), "unit": "ms"}
        yield {"name": f"{what}: drag, worst", "ours": max(delays), "unit": "ms"}
        yield {"name": f"{what}: memory", "ours": int(memory["user_used"]) / 2**20, "unit": "MiB",
               "at_most": int(memory["user_limit"]) >> 20}
        yield {"name": f"{what}: daemon's share of the core", "ours": share, "unit": "%"}


def run_case(options: argparse.Namespace, users: str, threads: str, cores: list[int]) -> None:
    os.sched_setaffinity(0, cores[-1:])
    settings = [*THREADS[threads], "--simd", options.simd]
    with start(options.build.resolve(), settings) as admin, ExitStack() as stack:
        os.sched_setaffinity(0, cores[:-1] or cores)
        # It would finish the render before it stopped.
        stack.callback(os.kill, admin.pid, signal.SIGKILL)
        refining = users == REFINING
        for figure in (measure_refining(admin, options.seconds) if refining
                       else measure(admin, USERS[users], options.seconds, stack)):
            column = f"{'One user' if refining else users.replace('-', ' ').capitalize()}, {threads}"
            part = REFINING if refining else "fairness"
            print(json.dumps({"part": part, "column": column, **figure}), flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="|".join([*USERS, REFINING]), help="only these")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--seconds", type=float, default=10, help="of the render and the measurement (10)")
    parser.add_argument("--simd", default="auto", help="the daemon's instruction set (the best)")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in [*USERS, REFINING]]:
        parser.error(f"there is no row '{unknown[0]}'")
    if not 0 < options.seconds <= 20:
        parser.error("--seconds takes a number above 0, up to 20")
    return options


def main() -> None:
    options = parse_options()
    cores = sorted(os.sched_getaffinity(0))
    for users in options.rows or [*USERS, REFINING]:
        if any(USERS.get(users, ())) and os.geteuid() != 0:
            print(f"fairness: {users} is left out: only root can connect as others", file=sys.stderr)
            continue
        for threads in THREADS:
            run_case(options, users, threads, cores)


if __name__ == "__main__":
    main()
