"""Displays come and go under a daemon with no systemd and no udev, and the picture follows by itself."""

import contextlib

import numpy as np
import pytest

from harness import wait_until
from pictures import pixel

pytestmark = pytest.mark.vm

DEVICES = ["VGA,id=bochs,addr=10,xres=800,yres=600",
           "virtio-gpu-pci,id=virtio,addr=11,max_outputs=2,xres=640,yres=480"]
# VESA at 640x480x24. Only bochs, when it comes after virtio's two heads, is Virtual-3.
KERNEL_WORDS = "vga=0x312 video=Virtual-3:panel_orientation=left_side_up"
DRIVERS = {"vesafb": "/sys/bus/platform/drivers/vesa-framebuffer", "bochs": "/sys/bus/pci/drivers/bochs-drm",
           "virtio": "/sys/bus/pci/drivers/virtio-pci"}
ADDRESSES = {"vesafb": "vesa-framebuffer.0", "bochs": "0000:00:10.0", "virtio": "0000:00:11.0"}

PICTURE = ["clear fill=navy", "rect 0 0 50% 50% fill=red", "circle 75% 75% 15% fill=lime id=dot"]
NAVY, RED, LIME = (0, 0, 128), (255, 0, 0), (0, 255, 0)


class Kiosk:
    """The machine, and the daemon that a test starts on it."""

    def __init__(self, guest):
        self.guest = guest
        self.pid = None

    def bind(self, device):
        address = ADDRESSES[device]
        self.guest.run(f"cd {DRIVERS[device]}; [ -e {address} ] || echo {address} >bind")

    def unbind(self, device):
        address = ADDRESSES[device]
        self.guest.run(f"cd {DRIVERS[device]}; [ ! -e {address} ] || echo {address} >unbind")

    def start(self, configuration=""):
        self.guest.write("/etc/rasterd.conf", configuration)
        self.pid = self.guest.run("rasterd --state-dir none 2>/run/log & echo $!").strip()
        wait_until(lambda: self.guest.run("rasterctl sync && echo up", status=None), "the daemon answers")
        self.guest.draw(*PICTURE)

    def stop(self):
        pid, self.pid = self.pid, None
        self.guest.run(f"kill {pid} && while grep -qs '^State:.[^Z]' /proc/{pid}/status; do sleep 0.05; done")

    def reload(self, configuration):
        self.guest.write("/etc/rasterd.conf", configuration)
        self.guest.run(f"kill -HUP {self.pid}")

    def log(self):
        return self.guest.run("cat /run/log")

    def outputs(self):
        return [reply for reply in self.guest.ask("info") if reply.verb == "output"]

    def wait_for(self, *sizes, driver="drm"):
        """Waits until the outputs have these upright sizes."""
        wait_until(lambda: [(output["driver"], int(output["width"]), int(output["height"]))
                            for output in self.outputs()] == [(driver, *size) for size in sizes],
                   f"the outputs are {sizes}")

    def plug(self, head, size, then):
        with self.guest.plug("virtio", head, *size):
            self.wait_for(*then)

    def picture(self):
        """The screenshot, after checking that it has all of PICTURE's parts."""
        picture = self.guest.screenshot()
        colours = {pixel(picture, x, y) for x in range(0, picture.shape[1], 16)
                   for y in range(0, picture.shape[0], 16)}
        assert colours >= {NAVY, RED, LIME}
        return picture

    def shows(self, picture, device="virtio", head=0):
        """Only watches the monitor: no client asks for a frame."""
        with contextlib.suppress(AssertionError):
            wait_until(lambda: np.array_equal(self.guest.screendump(device, head), picture), "it shows")
        self.guest.assert_same(self.guest.screendump(device, head), picture)

    def lit_crtcs(self):
        return self.guest.run("cat /sys/kernel/debug/dri/[0-9]/state").count("\tenable=1")

    def framebuffers(self):
        return self.guest.run("cat /sys/kernel/debug/dri/[0-9]/framebuffer").count("allocated by = rasterd")

    def sleeps(self):
        """Whether no thread wakes for longer than the slowest retry takes."""
        switches = f"cat /proc/{self.pid}/task/*/status | grep ctxt_switches | tr -d '\\n'; echo"
        before, after = self.guest.run(f"sleep 0.5; {switches}; sleep 2.2; {switches}").splitlines()
        return before == after


@pytest.fixture(scope="module")
def machine(boot):
    with boot(DEVICES, append=KERNEL_WORDS, heads=[("virtio", 0), ("virtio", 1)], systemd=False) as guest:
        Kiosk(guest).unbind("vesafb")
        guest.run("modprobe --config /dev/null virtio_gpu")  # the guest's own would load bochs first
        yield guest


@pytest.fixture
def kiosk(machine):
    """No daemon yet, and one monitor of 640x480 on virtio."""
    made = Kiosk(machine)
    made.bind("virtio")
    with machine.plug("virtio", 0, 640, 480), machine.plug("virtio", 1, 0, 0):
        state = "cd /sys/class/drm; cat *-Virtual-*/status"
        wait_until(lambda: machine.run(state).split() == ["connected", "disconnected"], "one head is plugged")
    yield made
    print(made.log())
    if made.pid:
        made.stop()


def connectors(kiosk):
    return kiosk.guest.run("cd /sys/class/drm; ls -d *-Virtual-* | cut -d- -f2-").split()


def test_a_monitor_is_unplugged_and_another_plugged_in(kiosk):
    kiosk.start()
    first = kiosk.picture()
    kiosk.shows(first)
    assert kiosk.sleeps()

    kiosk.plug(0, (0, 0), then=[])
    assert (kiosk.lit_crtcs(), kiosk.framebuffers()) == (0, 0)
    assert "no monitor" in kiosk.guest.run("rasterctl doctor", status=1)
    assert kiosk.sleeps()

    # The new monitor offers 640x480 too, but that was the old one's mode.
    kiosk.plug(0, (800, 600), then=[(800, 600)])
    larger = kiosk.picture()
    kiosk.shows(larger)
    assert [pixel(larger, *place) for place in [(390, 290), (410, 290), (600, 450)]] == [RED, NAVY, LIME]

    kiosk.plug(0, (640, 480), then=[(640, 480)])
    kiosk.shows(first)
    assert kiosk.framebuffers() == 2


def test_a_second_head_mirrors_or_extends(kiosk):
    kiosk.start()
    picture = kiosk.picture()
    kiosk.plug(1, (640, 480), then=[(640, 480)] * 2)
    for head in 0, 1:
        kiosk.shows(picture, head=head)

    kiosk.reload("[screen]\nlayout = side-by-side\n")
    wait_until(lambda: kiosk.guest.ask("info")[0]["width"] == "1280", "the screen is twice as wide")
    kiosk.guest.draw(*PICTURE)
    wide = kiosk.picture()
    kiosk.shows(wide[:, :640], head=0)
    kiosk.shows(wide[:, 640:], head=1)

    kiosk.reload(f"[output {connectors(kiosk)[0]}]\nenable = off\n")
    kiosk.wait_for((640, 480))
    kiosk.shows(kiosk.picture(), head=1)
    assert (kiosk.lit_crtcs(), kiosk.framebuffers()) == (1, 2)


def test_a_driver_is_unbound_and_bound_again(kiosk):
    kiosk.start()
    picture, name = kiosk.picture(), kiosk.outputs()[0].args
    fds = kiosk.guest.run(f"ls /proc/{kiosk.pid}/fd | wc -l")
    for _ in range(2):
        kiosk.unbind("virtio")
        kiosk.wait_for()
        kiosk.bind("virtio")
        kiosk.shows(picture)
    assert kiosk.guest.run(f"ls /proc/{kiosk.pid}/fd | wc -l") == fds
    assert kiosk.outputs()[0].args == name


def test_another_master_is_waited_for(kiosk):
    rival = kiosk.guest.run("exec 3<>$(echo /dev/dri/card*); sleep 1h & echo $!").strip()
    kiosk.start()
    assert not kiosk.outputs(), "the card's framebuffer emulation is not ours either"
    assert "DRM master" in kiosk.guest.run("rasterctl doctor", status=1)
    picture = kiosk.picture()
    assert picture.shape == (1080, 1920, 3)
    assert kiosk.log().count("another program is using it") == 1

    kiosk.guest.run(f"kill {rival}")
    kiosk.wait_for((640, 480))
    kiosk.shows(kiosk.picture())
    assert "DRM master" not in kiosk.guest.run("rasterctl doctor", status=None)
    assert kiosk.sleeps()


def test_a_connector_and_its_mode_can_be_forced(kiosk):
    seen, unseen = connectors(kiosk)
    forced = f"[output {unseen}]\nforce = on\nmode = 500x300\n"
    kiosk.start(f"{forced}[output {seen}]\nenable = off\n")
    kiosk.wait_for((500, 300))
    kiosk.shows(kiosk.picture(), head=1)

    kiosk.reload(f"[output {seen}]\nmode = 500x300\n")
    kiosk.wait_for((640, 480))
    assert "does not offer 500x300" in kiosk.guest.run("rasterctl doctor", status=None)
    kiosk.shows(kiosk.picture())


@pytest.mark.parametrize("kms", ["atomic", "legacy"])
def test_the_power_goes_off_and_on(kiosk, kms):
    kiosk.start(f"[daemon]\nkms = {kms}\n")
    kiosk.guest.run("rasterctl power off")
    dpms = f"cat /sys/class/drm/*-{connectors(kiosk)[0]}/dpms"
    wait_until(lambda: kiosk.guest.run(dpms) == "Off\n", "the monitor is off")
    kiosk.guest.draw("rect 10 400 30 30 fill=white")
    kiosk.guest.run("rasterctl power on")
    kiosk.shows(kiosk.picture())
    kiosk.guest.draw("rect 70 400 30 30 fill=white")
    kiosk.shows(kiosk.picture())
    assert kiosk.guest.run(dpms) == "On\n"
    assert kiosk.framebuffers() == {"atomic": 2, "legacy": 1}[kms]

    kiosk.stop()
    assert kiosk.framebuffers() == 0
    wait_until(lambda: pixel(kiosk.guest.screendump("virtio"), 300, 200) != RED, "the console is back")


def test_from_no_display_over_the_boot_framebuffer_to_the_real_driver(kiosk):
    kiosk.unbind("virtio")
    kiosk.start("[screen]\nsize = 640x480\n")
    assert "none found; tried /dev/dri (no card), /dev/fb* (none)" in kiosk.log()
    picture = kiosk.picture()
    assert kiosk.sleeps()

    kiosk.bind("vesafb")
    kiosk.wait_for((640, 480), driver="fbdev")
    kiosk.shows(picture, "bochs")

    kiosk.guest.run("modprobe bochs")
    kiosk.wait_for((800, 600))
    kiosk.reload("")
    wait_until(lambda: kiosk.guest.ask("info")[0]["width"] == "800", "the screen follows the monitor")
    kiosk.shows(kiosk.picture(), "bochs")
    kiosk.unbind("bochs")
    kiosk.wait_for()


def test_the_top_of_the_picture_is_at_the_side_of_the_panel_that_is_up(kiosk):
    kiosk.guest.run("modprobe bochs")
    kiosk.bind("bochs")
    kiosk.start("[daemon]\noutput = drm:/dev/dri/card1\n")
    kiosk.wait_for((600, 800))
    kiosk.shows(kiosk.picture().transpose(1, 0, 2)[::-1], "bochs")  # the top row becomes the left column
    kiosk.unbind("bochs")
