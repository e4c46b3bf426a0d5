"""Pixel formats, rotation, power and brightness, judged by what an emulated monitor shows."""

import contextlib
import random

import numpy as np
import pytest

from harness import wait_until

pytestmark = pytest.mark.vm

WIDTH, HEIGHT = 640, 480
BITS = {"XRGB8888": (8, 8, 8), "ARGB8888": (8, 8, 8), "RGB888": (8, 8, 8),
        "RGB565": (5, 6, 5), "XRGB1555": (5, 5, 5), "C8": (3, 3, 2)}
VESA_MODES = {"C8": 0x301, "XRGB1555": 0x310, "RGB565": 0x311, "RGB888": 0x312, "ARGB8888": 0x342}
PICTURE = ["clear fill=#35506b", "rect 0 0 100% 100% stroke=white width=2", "rect 10 10 90 50 fill=red",
           "circle 30% 60% 70 fill=#20e040a0", "polygon '200,20 400,90 250,300' fill=#3060ffc0"]


def bayer():
    matrix = np.zeros((1, 1), int)
    for _ in range(3):
        matrix = np.block([[4 * matrix, 4 * matrix + 2], [4 * matrix + 3, 4 * matrix + 1]])
    return np.tile(matrix, (HEIGHT // 8, WIDTH // 8))[..., None]


class Panel:
    """A daemon that the test started itself, and the monitor that it drives."""

    def __init__(self, guest, pixel_format):
        self.guest = guest
        self.bits = np.array(BITS[pixel_format])
        self.chance = random.Random(1)
        self.rotation = 0
        self.pid = None

    def configure(self, config):
        self.guest.write("/run/rasterd.conf", f"[screen]\nrotate = {self.rotation}\n{config}")

    def start(self, config):
        self.config = config
        self.configure(config)
        self.pid = self.guest.run("rasterd --config /run/rasterd.conf --socket /run/rasterd.socket"
                                  " --state-dir none >/run/log 2>&1 & echo $!").strip()
        self.guest.run(f"until rasterctl sync; do kill -0 {self.pid} || exit; sleep 0.1; done")

    def stop(self):
        log = self.guest.run(f"kill {self.pid}; while [ -e /proc/{self.pid}/fd/2 ]; do sleep 0.05; done;"
                             " cat /run/log")
        print(log)
        assert "cannot show a frame" not in log

    def output(self):
        output, = (reply for reply in self.guest.ask("info") if reply.verb == "output")
        return output

    def rotate(self, rotation):
        self.rotation = rotation
        self.configure(self.config)
        self.guest.run(f"kill -HUP {self.pid}; until grep -q 'rotation {rotation} ' /run/log;"
                       " do sleep 0.05; done")

    def seen(self):
        """Only the bits that the format has, since monitors differ in how they widen them."""
        return self.guest.screendump("monitor") >> (8 - self.bits) << (8 - self.bits)

    def check(self, brightness=1):
        picture = np.rot90(self.guest.screenshot(), -self.rotation // 90)
        assert picture.shape == (HEIGHT, WIDTH, 3) and picture.any()
        value = np.floor(picture * float(brightness) + 0.5)
        levels = 2 ** self.bits
        step = 256 // levels
        expected = (np.floor((value - value // levels) / step + (bayer() + 0.5) / 64) * step).astype(np.uint8)
        # A driver may pass a frame on to the monitor a little after it has accepted it.
        with contextlib.suppress(AssertionError):
            wait_until(lambda: np.array_equal(self.seen(), expected), "the monitor shows the picture")
        self.guest.assert_same(self.seen().astype(np.uint8), expected)

    def check_drawing(self):
        """A whole picture, and small changes to it. An odd number, as each buffer misses every other one."""
        self.guest.draw(*PICTURE)
        self.check()
        lines = []
        for _ in range(3):
            x, y, colour = self.chance.randrange(100), self.chance.randrange(100), self.chance.getrandbits(24)
            lines += [f"circle {x}% {y}% 25 fill=#{colour:06x}c0", "sync shown=on"]
        self.guest.draw(*lines)
        self.check()

    def check_rotations(self):
        for rotation in 90, 180, 270:
            self.rotate(rotation)
            self.check_drawing()

    def check_light(self, is_dark):
        self.guest.draw("brightness 25")
        self.check(brightness=0.25)
        self.guest.draw("power off")
        wait_until(is_dark, "the monitor is dark")
        self.guest.draw("brightness 100", "rect 50 200 100 100 fill=gold")
        assert self.guest.screenshot()[250, 100].tolist() == [255, 215, 0]
        assert is_dark()
        self.guest.draw("power on")
        wait_until(lambda: not is_dark(), "the monitor is lit")
        self.check()


@contextlib.contextmanager
def running(guest, pixel_format, config):
    panel = Panel(guest, pixel_format)
    panel.start(config)
    try:
        assert panel.output()["format"] == pixel_format
        yield panel
    finally:
        panel.stop()


@pytest.fixture(scope="module")
def cirrus(boot):
    # This gives its framebuffer a second page, which accepts a pan and then stays black.
    append = f"video={WIDTH}x{HEIGHT}-32 drm_kms_helper.drm_fbdev_overalloc=200"
    with boot(["cirrus-vga,id=monitor"], append=append, systemd=False) as guest:
        guest.run("modprobe cirrus || modprobe cirrus-qemu")
        yield guest


def is_off(guest):
    """The emulated monitor goes on showing its memory, so ask the kernel."""
    return "active=1" not in guest.run("cat /sys/kernel/debug/dri/0/state")


@pytest.mark.parametrize("kms", ["atomic", "legacy"])
@pytest.mark.parametrize("pixel_format", ["XRGB8888", "RGB888", "RGB565"])
def test_cirrus_shows_the_screenshot(cirrus, kms, pixel_format):
    override = "auto" if pixel_format == "XRGB8888" else pixel_format
    config = (f"[daemon]\noutput = drm\nkms = {kms}\n"
              f"[output VGA-1]\nmode = {WIDTH}x{HEIGHT}\nformat = {override}\n")
    with running(cirrus, pixel_format, config) as panel:
        panel.check_drawing()
        assert kms in panel.output()["detail"]
        if pixel_format == "XRGB8888":
            panel.check_rotations()
            panel.check_light(lambda: is_off(cirrus))


def test_a_framebuffer_that_is_sent_only_the_pages_written(cirrus):
    with running(cirrus, "XRGB8888", "[daemon]\noutput = fbdev\n") as panel:
        panel.check_drawing()
        panel.check_light(lambda: is_off(cirrus))


def test_a_mode_that_the_driver_refuses_gives_way_to_the_monitors_own(boot):
    """The first mode is past the driver's limit for a buffer, and the second past the card's memory."""
    with boot([f"VGA,id=monitor,vgamem_mb=16,xres={WIDTH},yres={HEIGHT}"], systemd=False) as guest:
        guest.run("modprobe bochs")
        for mode in "8200x600", "3840x2160":
            panel = Panel(guest, "XRGB8888")
            panel.start(f"[daemon]\noutput = drm\n[output Virtual-1]\nforce = on\nmode = {mode}\n")
            guest.draw("clear fill=red")
            guest.run(f"until grep -q 'refuses {mode} .* using {WIDTH}x{HEIGHT}' /run/log;"
                      " do sleep 0.1; done")
            panel.check_drawing()
            guest.run(f"kill {panel.pid}; while [ -e /proc/{panel.pid}/fd/2 ]; do sleep 0.05; done")


@pytest.mark.parametrize("pixel_format", VESA_MODES)
def test_vesafb_shows_the_screenshot(boot, pixel_format):
    with boot(["VGA,id=monitor"], append=f"vga={VESA_MODES[pixel_format]:#x}", systemd=False) as guest:
        with running(guest, pixel_format, "") as panel:
            assert panel.output()["driver"] == "fbdev"
            panel.check_drawing()
            if pixel_format == "RGB565":
                panel.check_rotations()
                panel.check_light(lambda: not guest.screendump("monitor").any())
                check_the_picture_survives_a_crash(panel)


def check_the_picture_survives_a_crash(panel):
    before = panel.seen()
    panel.guest.run(f"kill -9 {panel.pid}; while [ -e /proc/{panel.pid}/fd/2 ]; do sleep 0.05; done")
    panel.start(panel.config)
    assert np.array_equal(panel.seen(), before)
