"""The installed product on a real kernel: systemd starts it, and KMS shows it."""

import io
import math
import random
import shutil

import numpy as np
import pytest

from harness import Reply, wait_until
from pictures import pixel, read_png, write_png

pytestmark = pytest.mark.vm

DEVICES = ["VGA,id=bochs,addr=10,vgamem_mb=64,xres=1366,yres=768",
           "virtio-gpu-pci,id=virtio,addr=11,xres=1366,yres=768"]
CARDS = {"bochs": "/dev/dri/by-path/pci-0000:00:10.0-card",
         "virtio": "/dev/dri/by-path/pci-0000:00:11.0-card"}
WIDTHS = {"bochs": 1360, "virtio": 1366}  # bochs can only show multiples of 8
HEIGHT = 768

SHAPES = [
    "clear fill=#102030",
    "rect 0 0 100% 100% stroke=white width=2",
    "rect 20 20 200 120 fill=#ff0000",
    "circle 120 260 80 fill=#00ff00",
    "polygon '1150,740 1340,740 1245,560' fill=#0000ff",
    "line 20 740 300 420 stroke=gold width=5",
    "path 'M1150 40 h180 v180 Q1150 220 1150 40 Z' fill=#ff634780",
]

every_card = pytest.mark.parametrize("card", CARDS)


def write_torus(path, rings=48, sides=24):
    lines = []
    for ring, side in np.ndindex(rings, sides):
        around, across = math.tau * ring / rings, math.tau * side / sides
        radius = 1 + 0.4 * math.cos(across)
        lines.append(f"v {radius * math.cos(around)} {radius * math.sin(around)} {0.4 * math.sin(across)}")
    for ring, side in np.ndindex(rings, sides):
        corners = (ring, side), (ring + 1, side), (ring + 1, side + 1), (ring, side + 1)
        lines.append("f " + " ".join(str(r % rings * sides + s % sides + 1) for r, s in corners))
    path.write_text("\n".join(lines) + "\n")


@pytest.fixture(scope="module")
def machine(payload, boot):
    write_torus(payload / "torus.obj")
    with boot(DEVICES) as booted:
        booted.run("systemctl start rasterd.socket")
        yield booted


@pytest.fixture
def guest(machine):
    """The machine with no daemon and no saved state. What a test starts must last and exit cleanly."""
    yield machine
    machine.run("systemctl stop rasterd.service && systemctl stop rasterd-console && rm -rf /run/rasterd")
    log = machine.run("journalctl --sync; journalctl --unit rasterd --output cat --cursor-file /run/seen")
    print(log)
    assert "Failed with result" not in log and "restart job" not in log
    assert "cannot show a frame" not in log


def activate(guest, *cards, kms="atomic"):
    """Starts the daemon through its socket with only these cards open to it, and returns its outputs."""
    modes = [f"chmod {'660' if card in cards else '600'} {path}" for card, path in CARDS.items()]
    guest.run(" && ".join(modes))
    guest.write("/etc/rasterd.conf", f"[daemon]\nkms = {kms}\n")
    assert guest.run("systemctl is-active rasterd.service", status=3) == "inactive\n"
    # rasterctl gives up after 10 s, which an emulated start on a busy host can exceed.
    info = guest.run("rasterctl info || { systemctl start rasterd.service && rasterctl info; }")
    return [reply for reply in map(Reply.parse, info.splitlines()) if reply.verb == "output"]


def daemon_log(guest):
    invocation = "$(systemctl show --value --property InvocationID rasterd.service)"
    return guest.run(f"journalctl --sync; journalctl --output cat _SYSTEMD_INVOCATION_ID={invocation}")


def shown_picture(guest, card):
    """What the monitor shows, after checking that it is the daemon's own screenshot, pixel for pixel."""
    guest.draw()
    dump = guest.screendump(card)
    guest.assert_same(dump, guest.screenshot())
    return dump


def check_showcase(guest, card, model):
    guest.draw(*SHAPES, f"model /payload/{model}")
    picture = shown_picture(guest, card)
    assert picture.shape == (HEIGHT, WIDTHS[card], 3)
    places = (100, 80), (120, 260), (1245, 700), (WIDTHS[card] - 1, HEIGHT - 1), (300, 30)
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (16, 32, 48)]
    assert [pixel(picture, *place) for place in places] == colours
    middle = picture[100:-100, 400:-400].reshape(-1, 3)
    mesh = middle[(middle != colours[-1]).any(axis=1)]
    assert len(mesh) > len(middle) / 5, "the mesh is missing"
    assert len(np.unique(mesh[:, 1])) > 50, "the mesh is not lit"
    return picture


def test_the_socket_starts_the_daemon_as_its_own_user(guest):
    assert guest.run("stat --format '%a %G' /run/rasterd.socket") == "660 rasterd\n"
    activate(guest, "virtio")
    assert guest.run("systemctl is-active rasterd.service") == "active\n"
    process = "/proc/$(systemctl show --value --property MainPID rasterd.service)"
    assert guest.run(f"stat --format %U {process}") == "rasterd\n"

    as_user = "setpriv --reuid 4242 --regid 4242"
    guest.run(f"{as_user} --groups rasterd rasterctl clear fill=teal")
    assert pixel(shown_picture(guest, "virtio"), 9, 9) == (0, 128, 128)
    guest.run(f"{as_user} --groups rasterd rasterctl screenshot -", status=1)
    guest.run(f"{as_user} --groups rasterd,rasterd-admin rasterctl screenshot - >/dev/null")


def test_the_old_picture_stays_until_something_is_drawn(guest):
    guest.run("echo booting >/dev/tty1")
    wait_until(lambda: guest.screendump("bochs").any(), "the console shows")
    console = guest.screendump("bochs")
    assert activate(guest, "bochs")
    assert np.array_equal(guest.screendump("bochs"), console)
    guest.draw("clear")
    assert not shown_picture(guest, "bochs").any()


@every_card
@pytest.mark.parametrize("kms", ["atomic", "legacy"])
def test_the_monitor_shows_the_screenshot(guest, card, kms):
    activate(guest, card, kms=kms)
    before = check_showcase(guest, card, "torus.obj")

    # Each buffer misses every other frame, so both odd and even runs of small changes are checked.
    chance = random.Random(1)
    for frames in 1, 1, 2, 3:
        for _ in range(frames):
            x, y = chance.randrange(WIDTHS[card]), chance.randrange(HEIGHT)
            guest.draw(f"circle {x} {y} 45 fill=#{chance.getrandbits(24):06x}c0 id=dot")
        after = shown_picture(guest, card)
        assert not np.array_equal(after, before)
        before = after

    output, = (Reply.parse(line) for line in guest.run("rasterctl info | grep ^output").splitlines())
    assert output["driver"] == "drm" and output["detail"].endswith(kms)


@every_card
def test_the_monitor_shows_the_bunny(corpus, payload, guest, card):
    shutil.copyfile(corpus / "models/obj/stanford-bunny.obj", payload / f"bunny-{card}.obj")
    activate(guest, card)
    picture = check_showcase(guest, card, f"bunny-{card}.obj")
    guest.assert_same(picture, read_png(io.BytesIO(guest.run("rasterctl screenshot -", text=False))))
    write_png(guest.folder / f"bunny-{card}.png", picture)


def test_text_and_images_work_within_the_sandbox(payload, guest):
    write_png(payload / "teal.png", np.full((8, 8, 3), (0, 128, 128), np.uint8))
    activate(guest, "virtio")
    guest.draw("image /payload/teal.png fit=cover", "text 50% 50% I size=400 anchor=center fill=red")
    picture = shown_picture(guest, "virtio")
    assert [pixel(picture, x, HEIGHT // 2) for x in (600, 683)] == [(0, 128, 128), (255, 0, 0)]
    problems = guest.run("echo doctor | socat -t 300 - UNIX:/run/rasterd.socket").splitlines()
    assert all(Reply.parse(line)["level"] == "note" for line in problems), problems


def test_every_card_gets_a_picture(guest):
    assert len(activate(guest, *CARDS)) == 2
    guest.draw("clear fill=navy")
    assert [pixel(guest.screendump(card), 600, 400) for card in CARDS] == [(0, 0, 128)] * 2


def test_without_a_display_it_draws_and_says_what_it_tried(guest):
    assert not activate(guest)
    guest.draw("clear fill=navy")
    assert pixel(guest.screenshot(), 9, 9) == (0, 0, 128)
    assert daemon_log(guest).count("needs the group video") == 2
