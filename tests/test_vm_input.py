"""Input on a real kernel: one machine with systemd and udev, and one with neither."""

import numpy as np
import pytest

from harness import Reply, wait_until
from vm.gadgets import (BTN_0, EV_REL, KEY_ENTER, KEY_POWER, KEY_RIGHT, KEY_TAB, KEYBOARD, MOUSE, MULTI_TOUCH,
                        REL_DIAL, REL_X, REL_Y, REPORT, SINGLE_TOUCH, US_CODES, Gadgets, chord, finger, keys,
                        scanned, tap)

pytestmark = pytest.mark.vm

WIDTH, HEIGHT = 400, 240
DEVICES = [f"virtio-gpu-pci,id=gpu,max_outputs=2,xres={WIDTH},yres={HEIGHT}"]
# Every device costs time at each reload.
KERNEL_WORDS = "i8042.nokbd i8042.noaux"
BUTTONS = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255)}
MENU = ["rect 5% 10% 20% 15% fill=red id=red tap=on", "rect 65% 10% 20% 15% fill=lime id=lime tap=on",
        "rect 15% 70% 20% 15% fill=blue id=blue tap=on"]


class Kiosk:
    """A guest whose daemon lasts from test to test, with the touch screen `panel`."""

    def __init__(self, guest, has_udev):
        self.guest = guest
        self.has_udev = has_udev
        self.seq = 0
        self.config = ""

    def start(self):
        if self.has_udev:
            self.guest.run("systemctl start rasterd")
            return
        # As an ordinary user, it leaves the console alone.
        self.guest.run("setpriv --reuid 4242 --regid 4242 --clear-groups rasterd >>/run/log 2>&1 &"
                       " echo $! >/run/pid; until rasterctl sync; do sleep 0.1; done")

    def configure(self, text):
        if text != self.config:
            self.config = text
            self.guest.write("/etc/rasterd.conf", text)
            pid = "/sys/fs/cgroup/system.slice/rasterd.service/cgroup.procs" if self.has_udev else "/run/pid"
            self.guest.run(f"read -r pid <{pid}; kill -HUP $pid")

    def info(self, verb):
        return {reply.args[0]: reply for reply in self.guest.ask("info") if reply.verb == verb}

    def device(self, name):
        return wait_until(lambda: self.info("device").get(name), f"the daemon has {name}")

    def plug(self, name, codes, **options):
        self.gadgets.plug(name, codes, **options)
        if not self.has_udev:
            self.guest.run("chmod 666 /dev/input/event*")
        return self.device(name)

    def send(self, name, events):
        self.gadgets.send(name, events)

    def rotate(self, degrees):
        """Makes this the whole configuration."""
        self.configure(f"[screen]\nrotate = {degrees}\n" if degrees else "")
        wait_until(lambda: [output["rotate"] for output in self.info("output").values()] == [str(degrees)],
                   "the output has turned")

    def show(self, *lines):
        self.guest.draw("clear fill=#202020", *lines)

    def place_of(self, colour):
        """The middle of what the monitor shows in this colour, in fractions of the monitor."""
        picture = self.guest.screendump("gpu")
        rows, columns = np.nonzero((picture == colour).all(axis=2))
        assert len(rows), f"the monitor shows no {colour}"
        return (columns.mean() + 0.5) / picture.shape[1], (rows.mean() + 0.5) / picture.shape[0]

    def skip_events(self):
        answer = self.guest.run("echo events screen timeout=1ms | socat -t 300 - UNIX:/run/rasterd.socket")
        self.seq = Reply.parse(answer.splitlines()[-1])["seq"]

    def take(self, kinds, count=1):
        """The next events of these kinds."""
        events = self.guest.ask(f"events {kinds} count={count} after={self.seq} timeout=30s")
        self.seq = events[-1]["seq"]
        return events

    def tapped(self, count=1):
        return [event.args[0].removeprefix("main/") for event in self.take("tap", count)]

    def problems(self):
        lines = self.guest.run("rasterctl doctor").splitlines()
        return [line for line in lines if line.startswith(("warning", "error"))]


def run_kiosk(boot, has_udev):
    with boot(DEVICES, append=KERNEL_WORDS, systemd=has_udev) as guest:
        kiosk = Kiosk(guest, has_udev)
        if not has_udev:
            guest.run("modprobe --config /dev/null virtio_gpu")
            guest.run("chmod 666 /dev/dri/card0 && chmod 1777 /run")
        kiosk.start()
        kiosk.gadgets = Gadgets(guest)
        assert kiosk.plug("panel", MULTI_TOUCH)["driver"] == ("libinput" if has_udev else "evdev")
        yield kiosk
        log = guest.run("journalctl --sync; journalctl -u rasterd -o cat" if has_udev else "cat /run/log")
        print(log)
        assert "Failed with result" not in log


@pytest.fixture(scope="module")
def udev(boot):
    yield from run_kiosk(boot, True)


@pytest.fixture(scope="module")
def bare(boot):
    yield from run_kiosk(boot, False)


@pytest.fixture
def kiosk(request):
    machine = request.getfixturevalue(request.param)
    machine.skip_events()
    yield machine
    for name in machine.gadgets.plugged - {"panel"}:
        machine.gadgets.unplug(name)
    if machine.config:
        machine.rotate(0)


def on(*machines):
    return pytest.mark.parametrize("kiosk", machines, indirect=True)


def press_keys(guest, *names):
    """A chord on QEMU's own keyboard."""
    for name, down in [*((name, True) for name in names), *((name, False) for name in reversed(names))]:
        guest.send_input("key", down=down, key={"type": "qcode", "data": name})


@on("udev", "bare")
def test_a_touch_taps_the_right_button_in_every_rotation(kiosk):
    for degrees in (0, 90, 180, 270) if kiosk.has_udev else (270,):
        kiosk.rotate(degrees)
        kiosk.show(*MENU)
        kiosk.send("panel", [event for colour in BUTTONS.values() for event in tap(kiosk.place_of(colour))])
        assert kiosk.tapped(3) == list(BUTTONS)


@on("udev")
def test_two_fingers_zoom_a_model(kiosk):
    def area():
        kiosk.guest.draw()
        red, green, _ = np.moveaxis(kiosk.guest.screendump("gpu").astype(int), 2, 0)
        return np.count_nonzero(red > green + 20)

    kiosk.show("scene view orbit=on", "camera eye=0,0,8 target=0,0,0", "material paint color=red",
               'mesh tri positions="-1,-1,0 1,-1,0 0,1,0"', "node it mesh=tri material=paint")
    before = area()
    kiosk.send("panel", finger(0, (0.4, 0.5)) + finger(1, (0.6, 0.5)) + finger(0, (0.3, 0.5))
               + finger(1, (0.7, 0.5)) + finger(0, None) + finger(1, None))
    assert [event["finger"] for event in kiosk.take("release", 2)] == ["0", "1"]
    wait_until(lambda: area() > 3 * before > 0, "the model is twice as large")
    kiosk.guest.draw("remove view")


@on("udev")
def test_a_keyboard_plugged_in_later_types_german(kiosk):
    kiosk.configure("[input]\nlayout = de\nrepeat-rate = off\n")
    kiosk.guest.qmp("device_add", driver="virtio-keyboard-pci", id="keyboard")
    assert kiosk.device("QEMU Virtio Keyboard")["layout"] == "German"
    typed = []
    for names in ["y"], ["shift", "semicolon"], ["equal"], ["e"]:
        press_keys(kiosk.guest, *names)
        typed += [event.keys.get("text", "") for event in kiosk.take("key", 2 * len(names))]
    assert "".join(typed) == "zÖé"

    kiosk.guest.send_input("key", down=True, key={"type": "qcode", "data": "right"})
    assert kiosk.take("key")[0]["state"] == "down"
    kiosk.guest.qmp("device_del", id="keyboard")
    assert [(*event.args, event["state"]) for event in kiosk.take("key")] == [("Right", "up")]


@on("udev", "bare")
def test_a_burst_is_one_scan_and_a_held_key_repeats(kiosk):
    # An emulated scanner stalls whenever the host is busy.
    kiosk.configure("[input]\nlayout = fr\n[device 1234:0002]\nscan-gap = 250ms\n")
    kiosk.plug("scanner", KEYBOARD, product=2)
    code = "01qz\x1d10Ab\t7\x1e\x04"
    kiosk.send("scanner", scanned(code + "\n"))
    assert [(event.verb, *event.args, event["device"]) for event in kiosk.take("scan,key")] == [
        ("scan", code, "scanner")]
    kiosk.send("scanner", chord(US_CODES["q"])[:2])
    assert [(event["text"], event.keys.get("repeat")) for event in kiosk.take("scan,key", 2)] == [
        ("a", None), ("a", "on")]


@on("udev")
def test_a_knob_and_two_buttons_move_the_focus(kiosk):
    kiosk.show(*MENU)
    assert kiosk.plug("knob", [(EV_REL, REL_DIAL, 0), *keys(BTN_0)])["driver"] == "evdev"
    kiosk.send("knob", [(EV_REL, REL_DIAL, 1), REPORT] * 3 + [(EV_REL, REL_DIAL, -1), REPORT] + chord(BTN_0))
    assert [(event.verb, *event.args) for event in kiosk.take("focus,tap", 5)] == [
        ("focus", "main/red"), ("focus", "main/lime"), ("focus", "main/blue"), ("focus", "main/lime"),
        ("tap", "main/lime")]
    kiosk.plug("buttons", keys(KEY_TAB, KEY_ENTER))
    kiosk.send("buttons", chord(KEY_TAB) + chord(KEY_ENTER))
    assert kiosk.tapped() == ["blue"]


@on("udev")
def test_the_waking_tap_is_swallowed(kiosk):
    kiosk.show(*MENU)
    red, blue = kiosk.place_of(BUTTONS["red"]), kiosk.place_of(BUTTONS["blue"])
    kiosk.configure("[idle]\noff = 500ms\n")
    assert kiosk.take("idle")[0].args == ["off"]
    kiosk.send("panel", tap(red) + tap(blue))
    assert [(event.verb, *event.args) for event in kiosk.take("idle,press,tap", 3)] == [
        ("idle", "active"), ("press", "main/blue"), ("tap", "main/blue")]


@on("udev")
def test_a_touch_screen_can_be_tied_to_an_output(kiosk):
    kiosk.configure("[screen]\nlayout = side-by-side\n[device second]\noutput = Virtual-2\n"
                    "[output Virtual-2]\nforce = on\nmode = 320x240\nrotate = 180\n")
    wait_until(lambda: len(kiosk.info("output")) == 2, "both outputs are lit")
    assert kiosk.plug("second", MULTI_TOUCH)["output"] == "Virtual-2"
    kiosk.send("panel", finger(0, (0.25, 0.25)))
    kiosk.send("second", finger(0, (0.25, 0.25)))
    assert [(event["finger"], float(event["x"]), float(event["y"])) for event in kiosk.take("press", 2)] == [
        ("0", 100, 60), ("1", WIDTH + 240, 180)]
    kiosk.send("panel", finger(0, None))


@on("udev")
def test_swapped_axes_are_calibrated_for_good(kiosk):
    def touch(x, y):
        return tap((0.9 - 0.8 * y, 0.05 + 0.9 * x))

    guest = kiosk.guest
    assert kiosk.plug("crooked", SINGLE_TOUCH)["calibrated"] == "off"
    guest.run("{ rasterctl calibrate; echo $? >/run/calibrated; } >/dev/console 2>&1 &")
    wait_until(lambda: "calibrate-" in guest.run("rasterctl list"), "the calibration begins")
    targets = (0.125, 0.125), (0.875, 0.125), (0.875, 0.875), (0.125, 0.875), (0.5, 0.5), (0.3, 0.7)
    kiosk.send("crooked", [event for target in [(0.6, 0.4), *targets] for event in touch(*target)])
    assert wait_until(lambda: guest.run("cat /run/calibrated", status=None), "it ends") == "0\n"

    kiosk.rotate(90)
    guest.run("systemctl restart rasterd")
    assert kiosk.device("crooked")["calibrated"] == "on"
    kiosk.show(*MENU)
    kiosk.skip_events()
    kiosk.send("crooked", [event for colour in BUTTONS.values() for event in touch(*kiosk.place_of(colour))])
    assert kiosk.tapped(3) == list(BUTTONS)

    guest.run("echo 1 0 0 0 >/var/lib/rasterd/1234-0001-crooked.calibration")
    kiosk.rotate(0)
    problem, = wait_until(kiosk.problems, "the damage is noticed")
    assert "crooked.calibration: the file is damaged" in problem
    guest.run("rasterctl calibrate reset=on")
    assert not kiosk.problems() and not guest.run("ls /var/lib/rasterd")


@on("udev", "bare")
def test_a_device_that_leaves_taps_nothing(kiosk):
    kiosk.show(*MENU)
    kiosk.plug("loose", MULTI_TOUCH)
    kiosk.send("loose", finger(0, kiosk.place_of(BUTTONS["red"])))
    kiosk.take("press")
    kiosk.gadgets.unplug("loose")
    kiosk.take("release")
    kiosk.send("panel", tap(kiosk.place_of(BUTTONS["blue"])))
    assert kiosk.tapped() == ["blue"]


@on("bare")
def test_nothing_typed_reaches_the_console(kiosk):
    guest = kiosk.guest
    kiosk.configure("[device free]\ngrab = off\n")
    reader = guest.run("cat /dev/tty1 >/run/typed & echo $!").strip()
    grabbed = [kiosk.plug(name, codes)["grabbed"]
               for name, codes in [("held", KEYBOARD), ("free", KEYBOARD), ("power", keys(KEY_POWER))]]
    assert grabbed == ["on", "off", "off"]
    kiosk.send("held", scanned("reboot\n"))
    kiosk.send("free", scanned("ok\n"))
    assert wait_until(lambda: guest.run("cat /run/typed"), "the console gets a line") == "ok\n"
    guest.run(f"kill {reader}")


@on("bare")
def test_a_refused_device_is_named_and_taken_once_it_may_be(kiosk):
    kiosk.gadgets.plug("locked", SINGLE_TOUCH)
    problem, = wait_until(kiosk.problems, "doctor finds fault")
    assert "locked: Permission denied" in problem
    assert "locked: Permission denied" in kiosk.guest.run("cat /run/log")
    kiosk.guest.run("chmod 666 /dev/input/event*")
    kiosk.device("locked")
    assert not kiosk.problems()
    kiosk.send("locked", tap((0.25, 0.5)))
    assert [(float(event["x"]), float(event["y"])) for event in kiosk.take("press")] == [(100, 120)]


@on("udev")
def test_pointers_work_and_no_cursor_shows_until_one_moves(kiosk):
    def is_plain():
        kiosk.guest.draw()
        return (kiosk.guest.screendump("gpu") == 0x20).all()

    kiosk.rotate(90)
    kiosk.show()
    kiosk.plug("remote", [*keys(KEY_RIGHT), (EV_REL, REL_X, 0), (EV_REL, REL_Y, 0)])
    kiosk.plug("mouse", MOUSE)
    kiosk.send("remote", chord(KEY_RIGHT))
    assert [event.verb for event in kiosk.take("key,motion", 2)] == ["key", "key"]
    assert is_plain()
    kiosk.send("mouse", [(EV_REL, REL_X, -20), REPORT])
    motion, = kiosk.take("motion")
    assert float(motion["x"]) < HEIGHT / 2 and float(motion["y"]) == WIDTH / 2
    assert not is_plain()

    kiosk.guest.qmp("device_add", driver="virtio-tablet-pci", id="tablet")
    kiosk.device("QEMU Virtio Tablet")
    kiosk.guest.qmp("input-send-event", events=[{"type": "abs", "data": {"axis": axis, "value": value}}
                                                for axis, value in {"x": 0x2000, "y": 0x6000}.items()])
    for button in "right", "wheel-down":
        for down in True, False:
            kiosk.guest.send_input("btn", down=down, button=button)
    press, scroll = kiosk.take("press,scroll", 2)
    assert (press["button"], float(press["x"]), float(press["y"])) == ("right", HEIGHT * 0.75, WIDTH * 0.75)
    assert (float(scroll["dx"]), float(scroll["dy"])) == (0, 1)
