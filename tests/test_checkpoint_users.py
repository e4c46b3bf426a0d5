"""In a checkpoint each user's things stay their own, and only the daemon's user can read them."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import wait_until
from pictures import LIME, RED, pixel
from restarts import ASSET, SAMPLES, Kiosk, limit_files, noise

HOG, MODEST, SERVICE = 61001, 61002, 61003


def test_each_user_gets_their_own_back_in_the_same_order(kiosk):
    kiosk.start()
    kiosk.daemon.connect_as(61002).draw("circle 20 20 15 fill=red", "layer secret")
    kiosk.daemon.connect_as(61001).draw("circle 20 20 15 fill=lime")
    assert pixel(kiosk.restart().screenshot(), 20, 20) == LIME
    assert [reply.args[0] for reply in kiosk.daemon.connect_as(61001).ask("list")] == ["main"]
    kiosk.daemon.connect_as(61001).draw("reset")
    assert pixel(kiosk.daemon.screenshot(), 20, 20) == RED


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_what_one_user_cannot_save_costs_the_others_nothing(kiosk, how):
    limit_files(kiosk.start(), 30_000)
    kiosk.daemon.draw(ASSET, "scene s w=64 h=64", "node cube mesh=box")
    kiosk.daemon.connect_as(MODEST).draw("circle 200 200 15 fill=lime", ASSET)
    expected = kiosk.daemon.screenshot()
    kiosk.daemon.connect_as(HOG).draw(*noise(1, 320, 240, 100))
    wait_until(lambda: f"user {HOG} has, so none" in kiosk.problems(), "the problem is reported")
    assert np.array_equal(kiosk.restart(how).screenshot(), expected)
    assert ("could not be saved; layers lost: 1, layers emptied: 0, scenes without their objects: 0, "
            "assets lost: 0") in kiosk.problems()


def as_user(uid, *argv):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", *argv]


@pytest.fixture
def open_folder():
    """A folder that other users can reach, which pytest's own are not."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.mark.parametrize("umask, made", [(0o000, False), (0o777, False), (0o022, True)])
def test_only_the_daemons_user_can_read_the_state(open_folder, umask, made):
    state, address = open_folder / "state", open_folder / "socket"
    rasterd = shutil.copy(harness.program("rasterd"), open_folder)
    if made:
        shutil.copytree(SAMPLES / "format-1", state)
    for path in open_folder, *open_folder.rglob("*"):
        os.chown(path, SERVICE, SERVICE)
        path.chmod(0o777 if made else 0o755)

    def connect():
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return harness.Connection(address)

    for lines in ["reset", "clear fill=red"], []:
        with subprocess.Popen(as_user(SERVICE, rasterd, "--output", "headless:32x32", "--config", os.devnull,
                                      "--socket", address, "--state-dir", state), umask=umask) as process:
            try:
                with wait_until(connect, "the daemon listens") as client:
                    client.draw(*lines)
                    assert pixel(client.screenshot(), 0, 0) == RED
            finally:
                process.terminate()
        assert process.returncode == 0
        assert state.stat().st_mode & 0o7777 == 0o700
        assert {path.stat().st_mode & 0o7777 for path in state.iterdir()} == {0o600}
    for words in ("ls", state), ("cat", state / "root"), ("touch", state / "root.new"):
        attempt = harness.run(*as_user(HOG, *words), status=None, env={"LC_ALL": "C"})
        assert "Permission denied" in attempt.stderr


def test_a_folder_with_other_uses_stays_open_and_others_cannot_lock_the_daemon_out(start_daemon, open_folder):
    (open_folder / "other").touch()
    kiosk = Kiosk(start_daemon, open_folder)
    with subprocess.Popen(as_user(HOG, "flock", open_folder, "sh", "-c", "echo; read line"),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        kiosk.start().draw("clear fill=red")
        assert pixel(kiosk.restart().screenshot(), 0, 0) == RED
        kiosk.end()
    assert open_folder.stat().st_mode & 0o777 == 0o755
    assert {path.stat().st_mode & 0o777 for path in open_folder.iterdir() if path.name != "other"} == {0o600}
