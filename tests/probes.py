"""What tests ask about a running daemon. A client is a harness.Daemon or a connection to one."""

import os
import time
from pathlib import Path

from harness import wait_until


def layers(client, *lines):
    """Sends LINES, and then gives the keys of each layer by its name."""
    replies = client.ask(*lines, "list")
    assert "error" not in [reply.verb for reply in replies], replies
    return {reply.args[0]: reply.keys for reply in replies if reply.verb == "layer"}


def memory(client):
    return next({key: int(value) for key, value in reply.keys.items()}
                for reply in client.ask("stats") if reply.verb == "memory")


def frames(client, key="count"):
    return next(int(reply[key]) for reply in client.ask("stats") if reply.verb == "frames")


def await_frames(client, count=3):
    enough = frames(client) + count
    wait_until(lambda: frames(client) >= enough, "frames are painted")


def told(events):
    return [" ".join([event.verb, *event.args]) for event in events]


def cpu_seconds(daemon):
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wakeups(daemon):
    with open(f"/proc/{daemon.process.pid}/status") as status:
        return [line for line in status if "ctxt_switches" in line]


def await_sleep(daemon, seconds=0.08):
    """Fails unless there comes a span, by default of several frames, in which the event loop never runs."""
    def sleeps():
        before = wakeups(daemon)
        time.sleep(seconds)
        return wakeups(daemon) == before
    wait_until(sleeps, "the daemon sleeps")
