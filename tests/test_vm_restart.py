"""Under systemd the picture outlives the daemon: no screendump ever differs, and nothing piles up."""

import re

import numpy as np
import pytest

from harness import wait_until
from pictures import pixel

pytestmark = pytest.mark.vm

DEVICES = ["VGA,id=bochs,addr=10,xres=640,yres=480", "virtio-gpu-pci,id=virtio,addr=11,xres=640,yres=480"]
MONITORS = "bochs", "virtio"
PICTURE = ["clear fill=navy", "rect 0 0 50% 50% fill=red", "circle 75% 75% 15% fill=lime id=dot"]

SHOW = "systemctl show rasterd.service --value --property"
# Starting a unit that is on its way up only waits for it.
CRASH = (f"old=$({SHOW} MainPID); kill -9 $old; while [ -e /proc/$old ]; do sleep 0.02; done; "
         "systemctl start rasterd.service && rasterctl sync shown=on")
RESTART = "systemctl restart rasterd.service && rasterctl sync shown=on"


@pytest.fixture(scope="module")
def machine(boot):
    with boot(DEVICES) as booted:
        booted.run("mountpoint -q /sys/kernel/debug || mount -t debugfs debug /sys/kernel/debug")
        booted.run("systemctl start rasterd.service")
        yield booted


@pytest.fixture
def guest(machine):
    """Both monitors show PICTURE, and a clean restart has saved it."""
    machine.write("/etc/rasterd.conf", "")
    machine.draw("reset", *PICTURE)
    machine.run(RESTART)
    yield machine
    print(machine.run("journalctl --sync; journalctl --unit rasterd --output cat --lines 60"))


def holdings(guest):
    """Pages of virtio's buffers, with a framebuffer or without, are all that this guest locks in memory."""
    text = guest.run("cat /sys/kernel/debug/dri/[0-9]/framebuffer; echo 1 >/proc/sys/vm/stat_refresh; "
                     f"grep Unevictable /proc/meminfo; echo stored $({SHOW} NFileDescriptorStore); "
                     f"echo fds $(ls /proc/$({SHOW} MainPID)/fd | wc -l)")
    numbers = {name: int(count) for name, count in re.findall(r"(Unevictable|stored|fds):? +(\d+)", text)}
    return numbers | {"framebuffers": text.count("allocated by = rasterd")}


@pytest.mark.parametrize("rounds", [6, pytest.param(20, marks=pytest.mark.long)])
def test_the_picture_never_changes_and_nothing_accumulates(guest, rounds):
    picture = guest.screenshot()
    assert [pixel(picture, *place) for place in [(9, 9), (480, 360)]] == [(255, 0, 0), (0, 255, 0)]
    before = holdings(guest)
    assert (before["framebuffers"], before["stored"]) == (4, 2)
    buffer_kib = 640 * 480 * 4 // 1024
    assert before["Unevictable"] >= 2 * buffer_kib

    dumps = sum(guest.watch(CRASH if turn % 2 else RESTART, picture, MONITORS) for turn in range(rounds))
    assert dumps > 5 * rounds

    after = holdings(guest)
    assert after.pop("Unevictable") - before.pop("Unevictable") < buffer_kib / 2
    assert after == before

    guest.draw("circle 25% 75% 15% fill=yellow id=dot")
    changed = guest.screenshot()
    assert [pixel(changed, *place) for place in [(160, 360), (480, 360)]] == [(255, 255, 0), (0, 0, 128)]
    for monitor in MONITORS:
        guest.assert_same(guest.screendump(monitor), changed)


def test_the_legacy_calls_take_over_and_hand_back(guest):
    picture = guest.screenshot()
    guest.write("/etc/rasterd.conf", "[daemon]\nkms = legacy\n")
    guest.watch(f"{CRASH} && {CRASH}", picture, MONITORS)
    assert guest.run("rasterctl info").count("legacy") == 2
    guest.write("/etc/rasterd.conf", "")
    guest.watch("systemctl reload rasterd.service && until rasterctl info | grep -q atomic; do :; done; "
                "rasterctl sync shown=on", picture, MONITORS)
    assert holdings(guest)["framebuffers"] == 4


def test_a_head_that_is_no_longer_used_is_cleared_away(guest):
    picture = guest.screenshot()
    virtio, = (reply for reply in guest.ask("info") if "virtio" in reply.keys.get("detail", ""))
    guest.write("/etc/rasterd.conf", f"[output {virtio.args[0]}]\nenable = off\n")
    guest.watch(CRASH, picture, ["bochs"])
    assert holdings(guest)["framebuffers"] == 2


def test_a_stored_card_that_has_died_is_dropped(guest):
    picture = guest.screenshot()
    rebind = "cd /sys/bus/pci/drivers/virtio-pci; echo 0000:00:11.0 >unbind; echo 0000:00:11.0 >bind"
    # First while the daemon can't notice, then while udev tells it.
    for command in f"kill -STOP $({SHOW} MainPID); {rebind}; udevadm settle; {CRASH}", rebind:
        guest.watch(command, picture, ["bochs"])
        wait_until(lambda: np.array_equal(guest.screendump("virtio"), picture), "the new card shows it")
        assert guest.run(f"{SHOW} NFileDescriptorStore") == "2\n"
        assert "deleted" not in guest.run("ls -l /proc/1/fd | grep /dev/dri")
    guest.watch(CRASH, picture, MONITORS)
