"""Each example does what docs/examples.md says."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest

from harness import BUILD, ROOT, TIMEOUT, environment, program, run, wait_until
from pictures import pixel, read_png, write_png
from restarts import Kiosk

EXAMPLES = ROOT / "clients/examples"
pytestmark = pytest.mark.plain


@pytest.fixture
def kiosk(start_daemon):
    daemon = start_daemon(320, 180)
    daemon.draw("timeline hold=on")
    return daemon


def variables(daemon, *folders):
    return {"RASTERD_SOCKET": daemon.socket,
            "PATH": ":".join(map(str, [*folders, program("rasterctl").parent, BUILD / "clients/examples",
                                       EXAMPLES, "/usr/bin", "/bin"]))}


def start(daemon, *argv, folders=()):
    """Runs an example until the test ends, in a process group of its own."""
    process = daemon.clients.enter_context(subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, bufsize=1,
        env=environment(**variables(daemon, *folders)), start_new_session=True))
    daemon.clients.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
    return process


def layers(daemon):
    return [reply.args[0] for reply in daemon.ask("list") if reply.verb == "layer"]


def wait_for(daemon, layer):
    wait_until(lambda: layer in layers(daemon), f"{layer} is there")


def later(daemon, time="2s"):
    daemon.draw(f"timeline advance={time}")
    return daemon.screenshot()


def test_the_page_shows_each_file_as_it_is_with_a_picture():
    page = (ROOT / "docs/examples.md").read_text()
    listings = re.findall(r"!\[.*?\]\((\S+)\).*?^\[([\w.]+)\]\S+\n\n```\w+\n(.*?)^```$", page, re.S | re.M)
    assert len(listings) == 10
    for picture, name, listing in listings:
        assert listing == (EXAMPLES / name).read_text(), "run tools/pictures"
        assert read_png(ROOT / "docs" / picture).std() > 10
        assert not re.search(r"\beval\b", listing)


def test_the_update_screen_follows_its_command_and_exits_as_it_does(kiosk):
    update = start(kiosk, EXAMPLES / "update.sh", "sh", "-c",
                   "echo unpacking; echo 50%; read -r status; exit $status")
    wait_until(lambda: pixel(kiosk.screenshot(), 150, 133) == (0x3b, 0x82, 0xf6), "the bar is half full")
    assert kiosk.screenshot()[133, 170, 2] < 128
    assert (kiosk.screenshot() != later(kiosk, "250ms")).any()
    update.communicate("0\n", TIMEOUT)
    assert update.returncode == 0 and not later(kiosk).any()

    run(EXAMPLES / "update.sh", "sh", "-c", "echo 10; exit 7", env=variables(kiosk), status=7)
    assert "update/bar" not in layers(kiosk) and (255, 128, 128) in map(tuple, later(kiosk)[54])
    assert (kiosk.screenshot() == later(kiosk, "250ms")).all()


def board(daemon, feed):
    run(EXAMPLES / "departures.sh", input=feed, text=False, env=variables(daemon))
    return daemon.screenshot()


def test_the_board_takes_any_text(kiosk):
    place = "\"A\" & 'B' $(x) \\n <b>"
    feed = f"08:15\t{place}\t\tfill=red\ncommit\n--help\tK\ufffdln\t*\tOn time\ufffd\n"
    clean = board(kiosk, feed.encode())
    dirty = (b"\xef\xbb\xbf08:15\t" + place.encode() + b"\x1b\t\tfill=\0red\r\n"
             b"\r\n\ncommit\r\n--help\tK\xf6ln\t*\tOn time\xc3")
    assert (board(kiosk, dirty) == clean).all()

    kiosk.draw("reset", "clear fill=#0a1633")
    cells = (3, "08:15", 12, "#ffd21f"), (16, place, 48, "white"), (76, "fill=red", 22, "#ffd21f")
    for x, text, width, fill in cells:
        kiosk.ctl("text", f"{x}%", "22%", text, f"w={width}%", "h=9%", "size=5.4%", "anchor=w",
                  f"fill={fill}")
    assert (kiosk.screenshot()[30:47] == clean[30:47]).all()


def test_the_board_changes_at_once_moves_by_itself_and_expires(kiosk, tmp_path):
    feed = (EXAMPLES / "departures.tsv").read_text()
    empty, first = board(kiosk, b""), board(kiosk, feed.encode())
    moved = later(kiosk, "5s")
    header, rows, ticker = np.s_[:27], np.s_[29:158], np.s_[161:]
    assert (moved[rows] == first[rows]).all()
    assert (moved[header] != first[header]).any() and (moved[ticker] != first[ticker]).any()

    # A run that dies after its last row has shown none of them.
    (tmp_path / "rasterctl").write_text(
        f'#!/bin/sh\ncase $* in *id=ticker*) exit 1 ;; esac\nexec "{program("rasterctl")}" "$@"\n')
    (tmp_path / "rasterctl").chmod(0o755)
    delayed = feed.replace("On time", "Delayed")
    run(EXAMPLES / "departures.sh", input=delayed.encode(), text=False, env=variables(kiosk, tmp_path),
        status=1)
    assert (kiosk.screenshot() == moved).all()
    changed = board(kiosk, delayed.encode())
    assert (changed[rows] != first[rows]).any() and (changed[ticker] == moved[ticker]).all()

    assert (later(kiosk, "299s")[rows] == changed[rows]).all()
    stale = later(kiosk)
    assert (stale[29:80] == empty[29:80]).all() and stale[85:100].max() > 200 and stale[ticker].max() < 100


def test_the_slideshow_fades_and_passes_over_a_bad_file(kiosk, tmp_path):
    photos = tmp_path / "my photos"
    photos.mkdir()
    write_png(photos / "-a.png", np.full((9, 9, 3), (200, 0, 0), np.uint8))
    (photos / "b.png").write_bytes((photos / "-a.png").read_bytes()[:40])
    write_png(photos / "c.png", np.full((9, 9, 3), (0, 0, 200), np.uint8))
    (photos / "c.png").rename(os.fsdecode(bytes(photos) + b"/c \xff.png"))
    (tmp_path / "sleep").write_text('#!/bin/sh\necho "$1"\nread -r _\n')
    (tmp_path / "sleep").chmod(0o755)

    show = start(kiosk, EXAMPLES / "slideshow.sh", photos, "3", folders=[tmp_path])
    assert show.stdout.readline() == "3\n" and pixel(later(kiosk), 160, 40) == (200, 0, 0)
    for color in (0, 0, 200), (200, 0, 0):
        show.stdin.write("\n")
        show.stdout.readline()
        assert np.abs(later(kiosk, "500ms")[40, 160] - np.array([100, 0, 100])).max() < 30
        assert pixel(later(kiosk), 160, 40) == color
    assert "b.png" in show.stderr.readline()


def test_the_menu_misses_nothing_that_comes_while_it_is_busy(kiosk):
    menu = start(kiosk, EXAMPLES / "menu.sh")
    wait_for(kiosk, "menu/card")
    items = ["Tea", "Espresso", "Tea", "Croissant", "Cappuccino"]
    os.kill(menu.pid, signal.SIGSTOP)
    kiosk.draw(*(f"inject tap menu/{item}" for item in items), r'inject scan "$(id) *\ntap\tmenu/send"',
               "inject tap menu/send", "inject tap menu/send", "inject tap x=20% y=40%",
               "inject tap menu/send")
    os.kill(menu.pid, signal.SIGCONT)
    assert menu.stdout.readline() == ", ".join(items) + "\t$(id) * tap menu/send\n"
    assert menu.stdout.readline() == "Espresso\t\n"


def test_the_menus_title_fits_a_narrow_screen(start_daemon):
    kiosk = start_daemon(200, 160)
    start(kiosk, EXAMPLES / "menu.sh")
    wait_for(kiosk, "menu/card")
    title = kiosk.screenshot()[:32, :130]
    assert title[:, :124].min() < 128 and title[:, 124:].min() > 200


def test_the_viewer_turns_and_takes_a_colour(kiosk, tmp_path):
    (tmp_path / "gem.obj").write_text("v 1 0 0\nv -1 0 1\nv -1 0 -1\nv 0 2 0\n"
                                      "f 1 4 2\nf 2 4 3\nf 3 4 1\nf 1 2 3\n")
    start(kiosk, EXAMPLES / "viewer.sh", tmp_path / "gem.obj", "A gem", "https://example.org")

    def stage():
        return kiosk.screenshot()[:, 125:].astype(int)

    def tinted(more, less):
        picture = stage()
        return (picture[:, :, more] - picture[:, :, less] > 50).sum() > 500

    wait_until(lambda: tinted(1, 0), "the product is teal")
    first = stage()
    later(kiosk)
    spun = stage()
    kiosk.draw("inject press x=220 y=100", "inject motion x=270 y=110", "inject release x=270 y=110")
    wait_until(lambda: (stage() != spun).any(), "a drag turns it")
    assert (spun != first).any()
    kiosk.draw("inject tap viewer/tomato")
    wait_until(lambda: tinted(0, 1) and not tinted(1, 0), "the product is red")


def test_the_paint_program_follows_each_finger(kiosk):
    start(kiosk, program("paint"))
    wait_for(kiosk, "paint/clear")
    kiosk.draw("inject motion x=200 y=20", "inject tap paint/1", "inject press x=100 y=50",
               "inject press x=100 y=120 finger=1", "inject motion x=200 y=50",
               "inject motion x=200 y=120 finger=1",
               "inject release x=200 y=50", "inject release x=200 y=120 finger=1")
    wait_until(lambda: all(pixel(kiosk.screenshot(), 150, y) == (0xef, 0x44, 0x44) for y in (50, 120)),
               "both show")
    assert (kiosk.screenshot()[60:110, 40:] == 255).all()
    kiosk.draw("inject tap paint/clear")
    wait_until(lambda: (kiosk.screenshot()[60:, 40:] == 255).all(), "the paper is blank")


def test_the_python_client_counts_taps_and_leaves_nothing(kiosk):
    title = 'a "b" \\ \nreset'
    client = start(kiosk, EXAMPLES / "tickets.py", title)
    wait_for(kiosk, "tickets/number")
    kiosk.draw("layer wanted z=1", "clear fill=linear(0,0,0,100%,#0f766e,#083344)",
               "text 50% 50% 003 size=40% weight=bold anchor=center id=number")
    wanted = kiosk.screenshot()[55:135]
    kiosk.draw("remove wanted", "inject tap tickets/next", "inject tap x=5 y=5", "inject tap tickets/next")
    wait_until(lambda: (later(kiosk)[55:135] == wanted).all(), "it shows 003")
    assert client.poll() is None
    client.terminate()
    wait_until(lambda: not layers(kiosk), "its layers are gone")


@pytest.mark.parametrize("example", ["city", "tree.sh"])
def test_procedural_content_follows_its_seed_and_outlives_the_daemon(start_daemon, tmp_path, example):
    def grown(seed):
        run("env", example, seed, env=variables(daemon))
        return daemon.screenshot()

    machine = Kiosk(start_daemon, tmp_path)
    daemon = machine.start(160, 90)
    first = grown("7")
    assert (grown("8") != first).any(axis=2).mean() > 0.1
    assert (grown("7") == first).all()
    daemon = machine.restart(signal.SIGTERM, 160, 90)
    daemon.draw()
    assert (daemon.screenshot() == first).all()
