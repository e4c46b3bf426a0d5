"""`rasterctl calibrate` with injected touches, which go through every step but the saving."""

import numpy as np
import pytest

from harness import wait_until

WIDTH, HEIGHT = 240, 160
KIOSK = "rect 0 0 100% 100% fill=blue id=stop tap=on"


@pytest.fixture
def kiosk(start_daemon):
    daemon = start_daemon(WIDTH, HEIGHT, "--rotate", "180")
    daemon.draw(KIOSK)
    return daemon


def shows_kiosk(daemon):
    return (daemon.screenshot() == (0, 0, 255)).all()


def begin(daemon, *keys):
    process = daemon.spawn_ctl("calibrate", *keys)
    wait_until(lambda: not shows_kiosk(daemon), "the instructions show")
    return process


def next_dot(daemon, last):
    """Finds it as a person would."""
    found = []

    def moved():
        rows, columns = np.nonzero((daemon.screenshot() == (255, 0, 0)).all(axis=2))
        found[:] = [columns.mean() + 0.5, rows.mean() + 0.5] if len(rows) else last
        return found != last
    wait_until(moved, "the next target shows")
    return found


def touch_targets(daemon, slip):
    """As a panel whose axes are swapped, with one of them mirrored."""
    daemon.draw("inject tap x=50% y=50%")
    dot = [0, 0]
    for step in range(6):
        dot = next_dot(daemon, dot)
        x, y = dot[0] / WIDTH + (slip if step == 5 else 0), dot[1] / HEIGHT
        daemon.draw(f"inject tap x={90 - 80 * y}% y={10 + 80 * x}%")


def complaint(process):
    output, errors = process.communicate(timeout=20)
    assert process.returncode == 1 and not output
    return errors if isinstance(errors, str) else errors.decode()


def pointer_events(daemon):
    with daemon.connect() as client:
        return [reply.verb for reply in client.ask("events tap,press,release,motion,key after=0")]


@pytest.mark.parametrize("slip, verdict", [(0.01, "the touches agree"), (0.1, "did not agree")])
def test_the_last_target_checks_the_fit_and_nothing_leaks(kiosk, slip, verdict):
    process = begin(kiosk)
    touch_targets(kiosk, slip)
    assert verdict in complaint(process)
    wait_until(lambda: shows_kiosk(kiosk), "the kiosk is back")
    assert pointer_events(kiosk) == []


def test_killed(kiosk):
    process = begin(kiosk)
    assert "under way" in kiosk.ctl("calibrate", status=1).stderr
    kiosk.draw("inject press x=9 y=9")
    process.kill()
    process.communicate()
    wait_until(lambda: shows_kiosk(kiosk), "the kiosk is back")
    kiosk.draw("inject release")
    assert pointer_events(kiosk) == []
    kiosk.draw("inject tap x=9 y=9")
    assert "tap" in pointer_events(kiosk)


def test_giving_up(kiosk):
    process = begin(kiosk)
    kiosk.draw("inject key Escape")
    assert "Escape" in complaint(process)
    assert "in time" in kiosk.ctl("calibrate", "timeout=50ms", status=1).stderr
    wait_until(lambda: shows_kiosk(kiosk), "the kiosk is back")
    assert pointer_events(kiosk) == []


def test_capture(kiosk):
    client = kiosk.connect()
    client.draw("inject press x=9 y=9", "capture 1m", "inject release")
    assert pointer_events(kiosk) == ["press", "release"]
    client.draw("inject press x=9 y=9", "inject tap x=50 y=50 finger=1", "inject release finger=0")
    touch, = client.ask("inject press x=50 y=40", "inject motion x=70 y=40", "inject release")
    assert np.allclose([float(touch["x"]), float(touch["y"])], [0.25, 0.25], atol=0.005)
    assert "no such touch screen" in client.refused("calibration device=1 x=1,0,0 y=0,1,0")
    assert "give either" in client.refused("calibration device=1")
    assert "no touch screen" in kiosk.ctl("calibrate", "reset=on", status=1).stderr
