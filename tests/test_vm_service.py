"""The units and the console on a real kernel. The tests share one boot, and the first looks at that boot."""

import re
import time

import numpy as np
import pytest

from harness import wait_until
from vm.console import GETTY, check_console_is_usable, type_line

pytestmark = pytest.mark.vm

DEVICES = ["VGA,id=screen,vgamem_mb=64,xres=640,yres=480", "virtio-keyboard-pci"]
EARLY, PICTURE = (255, 165, 0), (0, 0, 255)
PID = "$(systemctl show --value --property MainPID rasterd)"

EARLY_CLIENT = """
[Unit]
DefaultDependencies=no
Requires=rasterd.socket
After=rasterd.socket
Before=sysinit.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -c "printf 'clear fill=orange\\\\nsync\\\\n' | socat -t 300 - UNIX:/run/rasterd.socket"
StandardOutput=file:/run/early
"""


@pytest.fixture(scope="module")
def guest(payload, boot):
    (payload / "usr/lib/systemd/system/early-client.service").write_text(EARLY_CLIENT)
    with boot(DEVICES, append="systemd.wants=early-client.service") as booted:
        booted.run("mkdir -p /etc/systemd/system/getty@tty1.service.d /run/systemd/system/rasterd.service.d")
        booted.write("/etc/systemd/system/getty@tty1.service.d/test.conf", GETTY)
        booted.run("touch /run/typed && systemctl enable getty@tty1")
        yield booted
        print(booted.run("journalctl --output short-monotonic --unit 'rasterd*' --unit 'getty*'"))


def unit(guest, name, of="rasterd"):
    return guest.run(f"systemctl show --value --property {name} {of}").strip()


def shows(guest, colour):
    return bool((guest.screendump("screen") == colour).all())


def make_noise(guest):
    guest.run(r"printf '\033[?25h\033[41mnoise\033[0m\n' >/dev/tty1; echo '<0>noise' >/dev/kmsg")


def check_console_is_hidden(guest):
    guest.draw("clear fill=blue")
    wait_until(lambda: shows(guest, PICTURE), "the picture is up")  # fbdev emulation copies it a little later
    type_line(guest, "x")
    make_noise(guest)
    guest.run("sleep 0.5")  # for a cursor to blink
    assert shows(guest, PICTURE)


def stop(guest):
    guest.run("systemctl stop rasterd")
    wait_until(lambda: unit(guest, "ActiveState", "rasterd-console") == "inactive", "the console is released")


def test_a_client_draws_before_sysinit(guest):
    assert guest.run("cat /run/early").split()[0] == "done"
    client, sysinit = (int(unit(guest, "ActiveEnterTimestampMonotonic", name))
                       for name in ("early-client", "sysinit.target"))
    assert 0 < client <= sysinit
    wait_until(lambda: shows(guest, EARLY), "the picture is up")
    assert "ordering cycle" not in guest.run("journalctl --output cat _PID=1")


def test_the_sandbox_is_tight(guest):
    report = guest.run("systemd-analyze security rasterd.service")
    print(report.splitlines()[-1])
    assert float(re.search(r"Overall exposure level for rasterd.service: ([\d.]+)", report)[1]) <= 2.0
    status = guest.run(f"cat /proc/{PID}/status")
    assert "CapBnd:\t0000000000000000" in status and "Seccomp:\t2" in status


def test_the_sandbox_leaves_what_is_needed(guest):
    guest.run("systemctl start rasterd")
    assert "/dev/input/event" in guest.run(f"ls -l /proc/{PID}/fd")
    guest.run(f"nsenter --mount --target {PID} sh -c 'test -w /sys/devices/virtual/mem/null/uevent && "
              "test -w /run/rasterd-cache && test -r /etc/passwd && "
              "! test -w /etc && ! test -w /sys/power/state'")


def test_status_line_and_reload(guest):
    def reload(text, status):
        guest.write("/etc/rasterd.conf", text)
        guest.run("systemctl reload rasterd")
        wait_until(lambda: unit(guest, "StatusText").startswith(status), f"the status is {status}")

    guest.run("systemctl start rasterd")
    before = unit(guest, "MainPID")
    assert unit(guest, "StatusText") == "Showing on Virtual-1 640x480"
    reload("[screen]\nrotate = 90\n", "Showing on Virtual-1 480x640")
    reload("[screen]\nrotate = 45\n", "configuration: /etc/rasterd.conf:2: rotate takes")
    assert guest.ask("info")[0]["width"] == "480"
    reload("", "Showing on Virtual-1 640x480")
    assert unit(guest, "MainPID") == before


def test_an_administrator_views_the_screen_beside_the_display(guest):
    guest.write("/etc/rasterd.conf", "[vnc]\nenable = on\n")
    guest.run("systemctl reload rasterd; until rasterctl info | grep -q ^vnc; do sleep 0.1; done")
    guest.draw("clear fill=linear(0,0,100%,100%,navy,orange)")
    # The greeting, and a request for all 640x480 raw pixels. Before them come 58 bytes and the name.
    request = r"printf 'RFB 003.008\n\1\1\3\0\0\0\0\0\2\200\1\340'"
    size = 640 * 480 * 4
    total = 58 + len("rasterd on " + guest.run("uname -n").strip()) + size
    view = (f"{request} | setpriv --reuid 4242 --regid 4242 --groups {{}} "
            f"socat -t 300 -b 200000 - UNIX:/run/rasterd-vnc/socket,shut-none,readbytes={total}")
    guest.run(view.format("rasterd"), status=1)
    seen = np.frombuffer(guest.run(view.format("rasterd-admin"), text=False)[-size:], np.uint8)
    guest.assert_same(seen.reshape(480, 640, 4)[..., 2::-1], guest.screendump("screen"))
    guest.run("rm /etc/rasterd.conf; systemctl reload rasterd; "
              "while rasterctl info | grep -q ^vnc; do sleep 0.1; done")


def test_a_still_screen_wakes_only_for_the_watchdog(guest):
    guest.draw("clear fill=blue")
    sample = ("systemctl show --value --property WatchdogTimestampMonotonic rasterd; "
              "cat /proc/$pid/task/*/status | grep ^voluntary_ctxt_switches")
    # The first pause lets the checkpoint be written. Being preempted is no wake-up, so it isn't counted.
    output = guest.run(f"pid={PID}; sleep 3; {sample}; echo ---; sleep 11; {sample}")
    (fed, *before), (fed_again, *after) = (list(map(int, re.findall(r"\d+", half)))
                                           for half in output.split("---"))
    feeds = round((fed_again - fed) / 10e6)
    print(f"{feeds} feeds; sleeps of each thread went from {before} to {after}")
    assert feeds >= 1
    assert after[1:] == before[1:]
    # Sending to the manager may itself sleep once.
    assert after[0] - before[0] <= 2 * feeds


def test_the_console_stays_hidden_through_restart_crash_and_watchdog(guest):
    guest.write("/run/systemd/system/rasterd.service.d/test.conf", "[Service]\nWatchdogSec=4\nLimitCORE=0\n")
    guest.run("systemctl daemon-reload && systemctl start rasterd getty@tty1")
    check_console_is_hidden(guest)
    assert unit(guest, "ActiveState", "getty@tty1") == "inactive"
    taken = unit(guest, "InvocationID", "rasterd-console")

    for blow in "systemctl restart rasterd", "kill -KILL $old", "kill -STOP $old":
        # On a busy host so short a watchdog may have struck already, and a signal to 0 would hit the agent.
        guest.start(f"until old={PID}; [ $old != 0 ]; do :; done; {blow}; "
                    f"until [ {PID} != $old ] && systemctl -q is-active rasterd; "
                    "do echo noise >/dev/tty1; sleep 0.3; done")
        while guest.busy():
            assert shows(guest, PICTURE), blow
            time.sleep(1 / 60)  # a screendump stops the guest
        guest.finish()
    assert "Watchdog timeout" in guest.run("journalctl --sync; journalctl --unit rasterd --output cat")
    assert unit(guest, "InvocationID", "rasterd-console") == taken
    check_console_is_hidden(guest)

    guest.run("rm /run/systemd/system/rasterd.service.d/test.conf")
    stop(guest)
    guest.run("systemctl daemon-reload")
    check_console_is_usable(guest)


def test_fbdev_hides_the_console_and_a_typo_does_not_stop_it(guest):
    guest.write("/etc/rasterd.conf", "[daemon]\nthreds = 1\noutput = fbdev\n")
    guest.run("systemctl restart rasterd; rm /etc/rasterd.conf")
    assert 'did you mean "threads"' in unit(guest, "StatusText")
    assert [reply.args for reply in guest.ask("info") if reply.verb == "output"] == [["fb0"]]
    check_console_is_hidden(guest)
    stop(guest)
    check_console_is_usable(guest)


def test_it_starts_where_nothing_can_be_stored(guest):
    guest.run("systemctl stop rasterd rasterd-storage && rmdir /var/lib/rasterd && "
              "mount -o ro -t tmpfs none /var/lib && systemctl start rasterd")
    guest.draw("clear fill=blue")
    assert unit(guest, "ActiveState", of="rasterd-storage") == "inactive"
    guest.run("umount /var/lib && systemctl restart rasterd")
    guest.run(f"nsenter --mount --target {PID} setpriv --reuid rasterd test -w /var/lib/rasterd")


@pytest.mark.parametrize("layout", [
    "mount -t tmpfs none /var",
    "mount -t tmpfs none /var && mkdir -p /var/lib/rasterd && "
    "mount -o mode=755 -t tmpfs none /var/lib/rasterd && mount -o remount,ro /var",
], ids=["empty", "own mount"])
def test_calibrations_can_be_stored_in_an_unusual_var(guest, layout):
    guest.run("systemctl reset-failed")  # or these starts could reach systemd's limit
    guest.run(f"systemctl stop rasterd rasterd-storage && {layout} && systemctl start rasterd")
    try:
        guest.run(f"nsenter --mount --target {PID} setpriv --reuid rasterd touch /var/lib/rasterd/saved")
    finally:
        guest.run("systemctl stop rasterd rasterd-storage && umount -R /var && systemctl start rasterd")


def test_a_headless_daemon_leaves_the_console_alone(guest):
    stop(guest)
    guest.write("/etc/rasterd.conf", "[daemon]\noutput = headless:64x64\n")
    guest.run("systemctl start rasterd getty@tty1")
    check_console_is_usable(guest)
    guest.run("systemctl stop rasterd.socket rasterd")
    start_by_hand(guest, "")
    check_console_is_usable(guest)
    guest.run("rm /etc/rasterd.conf")
    end_by_hand(guest, "TERM")


def start_by_hand(guest, options):
    guest.run(f"rasterd --state-dir none {options} </dev/null >/run/errors 2>&1 & echo $! >/run/pid")
    guest.run("until rasterctl sync; do test -e /proc/$(cat /run/pid)/fd/0 || "
              "{ cat /run/errors >&2; exit 1; }; done")


def end_by_hand(guest, signal):
    guest.run(f"pid=$(cat /run/pid); kill -{signal} $pid; "
              "while [ -e /proc/$pid/fd/0 ]; do sleep 0.1; done")


@pytest.mark.parametrize("output, signal", [("drm", "TERM"), ("fbdev", "INT"), ("drm", "ABRT"),
                                            ("fbdev", "SEGV")])
def test_without_the_units_the_daemon_takes_and_restores_the_console(guest, output, signal):
    guest.run("systemctl stop rasterd.socket rasterd rasterd-console && systemctl start getty@tty1")
    start_by_hand(guest, f"--output {output}")
    check_console_is_hidden(guest)
    end_by_hand(guest, signal)
    check_console_is_usable(guest)
