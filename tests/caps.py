"""Starts daemons under a real cap on memory."""

import contextlib
import shlex
import tempfile
from pathlib import Path

import pytest

import harness

MIB = 1 << 20
CAP = 256 * MIB


class Cgroup:
    """A memory cgroup under this process's own, of version 1 or 2."""

    def __init__(self, size):
        groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
        self.old = "memory" in groups
        own = "memory" + groups["memory"] if self.old else groups.get("", "").lstrip("/")
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="rasterd-test-", dir=Path("/sys/fs/cgroup", own)))
        except OSError as error:
            pytest.skip(f"no cgroup can be made: {error}")
        limit, swap, no_swap = (("memory.limit_in_bytes", "memory.memsw.limit_in_bytes", size) if self.old
                                else ("memory.max", "memory.swap.max", 0))
        if not (self.folder / limit).exists():
            self.remove()
            pytest.skip("this cgroup's children have no memory controller")
        (self.folder / limit).write_text(str(size))
        if (self.folder / swap).exists():
            (self.folder / swap).write_text(str(no_swap))

    def kills(self):
        events = self.folder / ("memory.oom_control" if self.old else "memory.events")
        return int(dict(map(str.split, events.read_text().splitlines()))["oom_kill"])

    def remove(self):
        self.folder.rmdir()


@contextlib.contextmanager
def capped(kind="cgroup", width=320, height=240, *options):
    """A harness.Daemon with 256 MiB, by a `cgroup` or by prlimit's `as` or `data`."""
    with contextlib.ExitStack() as stack:
        launcher = Path(stack.enter_context(tempfile.TemporaryDirectory()), "launch")
        cgroup = Cgroup(CAP) if kind == "cgroup" else None
        if cgroup:
            stack.callback(cgroup.remove)
        start = (f"echo $$ >{shlex.quote(str(cgroup.folder))}/cgroup.procs && exec" if cgroup
                 else f"exec prlimit --{kind}={CAP}")
        launcher.write_text(f'#!/bin/sh\n{start} {shlex.quote(str(harness.program("rasterd")))} "$@"\n')
        launcher.chmod(0o755)
        daemon = harness.Daemon(width, height, *options, executable=launcher)
        daemon.cgroup = cgroup
        stack.callback(daemon.stop)
        try:
            yield daemon
        finally:
            assert not cgroup or not cgroup.kills(), "the kernel killed the daemon for want of memory"
