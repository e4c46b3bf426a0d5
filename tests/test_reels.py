"""Tickers and clocks, and how moving content lies in a layer. Still text is the oracle."""

import datetime
import math
import os
import shutil
import time
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from harness import wait_until
from pictures import pixel
from probes import frames, memory
from restarts import Kiosk

NEWS = "Trains to the coast leave from platform 9 today"
HEBREW = "הרכבת לחיפה יוצאת היום מרציף תשע בשעה שמונה"
FONT = 'size=20 font="DejaVu Sans"'
TICKER = f'text 40 30 "{NEWS}" {FONT} w=200 overflow=scroll speed=100'
BLINK = "bitmap 1 1 format=rgb pixels=/wAAAAD/ delays=500,500"
DAY = 86400
ZONES = Path("/usr/share/zoneinfo")


@pytest.fixture
def held(daemon):
    daemon.draw("timeline hold=on")
    return daemon


def advance(daemon, seconds):
    daemon.draw(f"timeline advance={seconds:.6f}s")


def picture_of(daemon, *lines):
    """What the lines draw on black, in front of everything."""
    daemon.draw("layer oracle z=99", "clear fill=black", *lines)
    picture = daemon.screenshot()
    daemon.draw("remove oracle")
    return picture


def assert_shows(daemon, *lines, tolerance=0):
    shown, expected = daemon.screenshot(), picture_of(daemon, *lines)
    assert expected.any()
    assert np.abs(shown.astype(int) - expected).max() <= tolerance


def scrolled(daemon, string, travel, keys="", rightward=False):
    """Still text where TICKER's is after so many pixels."""
    width = float(daemon.ask(f'measure "{string}" {FONT}')[0]["width"])
    period = math.ceil(width + 40)
    shifts = [copy * period - travel % period for copy in (0, 1)]
    keys += f" {FONT} anchor={'ne' if rightward else 'nw'} clip=rect(40,0,200,240)"
    return [f'text {240 - shift if rightward else 40 + shift} 30 "{string}" {keys}' for shift in shifts]


def show(daemon):
    connection = daemon.connect()
    connection.send("sync shown=on")
    assert connection.read().verb == "done"


@pytest.mark.parametrize("string", [NEWS, HEBREW, "Short words " * 5400], ids=["ltr", "rtl", "64KiB"])
def test_ticker_scrolls_and_loops(held, string):
    held.draw(TICKER.replace(NEWS, string))
    travel = 0
    for step in (0, 1, 449, 7800, 60 * DAY * 100 + 7) if len(string) < 99 else (8191, 1, 60 * DAY * 100):
        advance(held, step / 100)
        travel += step
        assert_shows(held, *scrolled(held, string, travel, rightward=string == HEBREW))
    assert memory(held)["used"] < 12 << 20


def test_ticker_takes_style_and_reaches_the_edge(held):
    held.draw("push opacity=0.5 transform=translate(30,10) clip=rect(0,0,210,99)",
              f'text 10 20 "{NEWS}\\u{{d}}\\n" {FONT} overflow=scroll fill=gold stroke=red')
    advance(held, 2)
    assert_shows(held, *scrolled(held, NEWS, 120, "opacity=0.5 fill=gold stroke=red"), tolerance=2)


def test_text_that_fits_stays_still_and_replaces_a_ticker(held):
    held.draw(TICKER, f'text 140 30 "On\\ntime" {FONT} w=200 anchor=n overflow=scroll')
    advance(held, 1)
    assert_shows(held, f'text 140 30 "On time" {FONT} anchor=n')


@pytest.mark.parametrize("lines", [[TICKER], [TICKER + " id=news"],
                                   ["begin", "clear", TICKER + " id=news", "commit"]])
def test_same_text_keeps_its_phase(held, lines):
    held.draw(*lines)
    advance(held, 1.5)
    held.draw(*lines)
    assert_shows(held, *scrolled(held, NEWS, 150))
    held.draw(*[line.replace("coast", "hills") for line in lines])
    assert_shows(held, *scrolled(held, NEWS.replace("coast", "hills"), 0))


def test_painters_order(held):
    below, between = "rect 0 0 200 200 fill=navy", "rect 99 0 30 99 fill=#00ff0080"
    above = ["circle 120 50 12 fill=white", "rect 0 150 99 99 blend=erase",
             "flood 150 180 fill=teal opacity=0.5", "rect 0 100 50 20 fill=gray blend=multiply"]
    held.draw(below, TICKER, between)
    held.draw(f"{BLINK} x=110 y=40 w=50 h=50", *above[:2], above[3])
    advance(held, 0.5)
    assert_shows(held, below, *scrolled(held, NEWS, 50), between, "rect 110 40 50 50 fill=blue", above[0],
                 "rect 0 150 99 99 fill=black", above[3], tolerance=1)
    held.draw(above[2])
    assert pixel(held.screenshot(), 190, 190) == (0, 64, 128)


@pytest.mark.parametrize("line", ["clear", "rect 40 30 200 24 fill=black", "rect 40 30 200 24 blend=erase",
                                  "rect 40 30 200 24 blend=source fill=#00000000", "layer main ttl=1s"])
def test_what_removes_a_ticker(held, line):
    held.draw(TICKER)
    with_ticker = memory(held)["used"]
    held.draw(line)
    advance(held, 1.5)
    assert not held.screenshot().any()
    wait_until(lambda: memory(held)["used"] < with_ticker - 30000, "the strip is freed")


def test_repeating_takes_no_more_memory(held):
    lines = ["rect 0 0 99 99 fill=#ff000010", TICKER, "clock 0 100", f"{BLINK} x=200 y=100 w=50"]
    held.draw(*lines * 2)
    before = memory(held)["used"]
    held.draw(*lines * 40)
    wait_until(lambda: memory(held)["used"] < before + 70000, "the old ones are freed")
    assert pixel(held.screenshot(), 5, 5)[0] == pytest.approx(255 * (1 - (239 / 255) ** 42), abs=8)


def test_limit_in_a_layer(held):
    held.draw(*[f"{BLINK} x={10 * i} w=10" for i in range(16)])
    assert "at most 16" in held.refused("clock 0 100")
    held.draw("clock 0 100 id=time", f"{BLINK} x=0 w=10")


@pytest.mark.plain
def test_refusals(daemon):
    for line, cause in [
        (f"{TICKER} blend=add", "blend="), (f"{TICKER} transform=rotate(5)", "transform="),
        (f'{TICKER} clip="M0 0h99v70z"', "clip="), ("text 0 0 a speed=5", "overflow=scroll"),
        ("clock 0 0 overflow=scroll", "overflow="), (f"clock 0 0 format=%{'9' * 30}Y", "limit of 64"),
        ("clock 0 0 format=%H%", "conversions"), ("clock 0 0 format=%é", '"%é"'),
        (f"clock 0 0 format={'x' * 201}", "200 bytes"),
        *[(f"clock 0 0 zone={zone}", "no time zone")
          for zone in ("Europe/Berln", "Europe", "leapseconds", ZONES / "UTC", "Europe/../UTC")],
    ]:
        assert cause in daemon.refused(line)
    assert not daemon.screenshot().any()
    assert "GLib" not in daemon.log()


class Wall:
    """Moves a held daemon's time of day to whole seconds, having read it off a clock."""

    def __init__(self, daemon):
        self.daemon = daemon
        before = time.time()
        daemon.draw("timeline hold=on")
        after = time.time()
        self.now = math.ceil(after)
        advance(daemon, self.now - before)
        if after - before > 0.4:
            self.now = self.read(range(self.now, self.now + 2 + int(after - before)))

    def read(self, candidates):
        shown = picture_of(self.daemon, "clock 0 0 format=%s")
        return next(second for second in candidates
                    if np.array_equal(shown, picture_of(self.daemon, f"text 0 0 {second} digits=tabular")))

    def go_to(self, second):
        advance(self.daemon, second - self.now)
        self.now = second

    def text(self, form, zone):
        string = datetime.datetime.fromtimestamp(self.now, ZoneInfo(zone)).strftime(form)
        return f'text 10 10 "{string}" {FONT} digits=tabular'


def test_clock_follows_days_and_summer_time(daemon):
    wall, form = Wall(daemon), "%a %-d %b %Y%n%T %Z %z %%"
    daemon.draw(f'clock 10 10 format="{form}" zone=europe/BERLIN {FONT}')
    april = datetime.datetime(time.gmtime().tm_year + 2, 4, 1, 1, tzinfo=datetime.timezone.utc)
    change = int(april.timestamp()) - (april.weekday() + 1) * DAY
    for second in wall.now, wall.now + 1, wall.now + 60 * DAY, change - 1, change:
        wall.go_to(second)
        assert_shows(daemon, wall.text(form, "Europe/Berlin").replace("\n", "\\n"))
    assert "03:00:00 CEST" in wall.text(form, "Europe/Berlin")


def test_clock_is_drawn_only_when_it_changes(start_daemon):
    daemon = start_daemon(env={"TZ": "Asia/Kolkata"})
    wall = Wall(daemon)
    wall.go_to(wall.now // 60 * 60 + 60)
    daemon.draw(f"clock 10 10 {FONT}")
    show(daemon)
    before = frames(daemon)
    for step, more in (58, 0), (2, 1):
        wall.go_to(wall.now + step)
        show(daemon)
        assert frames(daemon) == before + more
    assert_shows(daemon, wall.text("%H:%M", "Asia/Kolkata"))


def test_clock_follows_the_systems_zone(start_daemon, tmp_path):
    link = tmp_path / "localtime"
    link.symlink_to(ZONES / "Asia/Tokyo")
    daemon = start_daemon(env={"TZ": f":{link}"})
    wall = Wall(daemon)
    daemon.draw(f"clock 10 10 {FONT}")
    assert_shows(daemon, wall.text("%H:%M", "Asia/Tokyo"))
    for zone, put in ("America/Lima", os.symlink), ("Asia/Kathmandu", shutil.copy):
        expected = picture_of(daemon, wall.text("%H:%M", zone))
        put(ZONES / zone, tmp_path / "new")
        os.replace(tmp_path / "new", link)
        wait_until(lambda: np.array_equal(daemon.screenshot(), expected), f"the clock is in {zone}")


@pytest.mark.parametrize("hide, reveal", [("power off", "power on"),
                                          ("layer main visible=off", "layer main visible=on")])
def test_first_frame_after_hiding_is_right(daemon, hide, reveal):
    wall = Wall(daemon)
    daemon.draw(f"clock 10 10 zone=utc {FONT}", hide)
    wall.go_to(wall.now + DAY // 3)
    daemon.draw(reveal)
    assert_shows(daemon, wall.text("%H:%M", "UTC"))


@pytest.mark.parametrize("cover", [["layer top", "rect 0 0 100% 64"],
                                   ["layer top", "clear fill=red", "clock 0 99"],
                                   ["layer main visible=off"], ["power off"]])
def test_a_hidden_ticker_makes_no_frames(daemon, cover):
    daemon.draw(TICKER.replace("40 30", "40 20"), *cover)
    show(daemon)
    before = frames(daemon)
    time.sleep(0.15)
    assert frames(daemon) <= before + 2


@pytest.mark.threads
def test_they_move_by_themselves_and_save_nothing(start_daemon, tmp_path):
    kiosk = Kiosk(start_daemon, tmp_path)
    daemon = kiosk.start()
    fast = "bitmap 1 1 format=gray pixels=AP8= delays=17,17 y=100 h=50"
    kiosk.save(TICKER, fast, "clock 0 200 format=%T")
    saved, before = kiosk.root(), frames(daemon)
    wait_until(lambda: frames(daemon) > before + 35, "frames come")
    assert kiosk.root() == saved
    for _ in range(4):
        daemon.draw(f"{fast} id=film fade=1s", f"{TICKER} id=news fade=1s")


def test_they_go_on_after_a_restart(start_daemon, tmp_path):
    kiosk = Kiosk(start_daemon, tmp_path)
    wall = Wall(kiosk.start())
    before, paint = ["asset gold w=1 h=1 format=rgb pixels=/9cA", "clear fill=navy"], "fill=pattern(gold)"
    kiosk.daemon.draw(*before, f"push {paint}", TICKER, "pop", "rect 99 0 9 99",
                      f"clock 10 10 zone=UTC {FONT}", f"{BLINK} y=99 w=50")
    advance(kiosk.daemon, 0.5)
    kiosk.daemon.draw("circle 25 125 9")
    shown = kiosk.daemon.screenshot()
    wall.daemon = daemon = kiosk.restart()
    assert np.array_equal(daemon.screenshot(), shown)
    wall.go_to(wall.now + 60 * DAY + 600)
    assert_shows(daemon, *before, *scrolled(daemon, NEWS, 50 + (60 * DAY + 600) * 100, paint),
                 "rect 99 0 9 99", wall.text("%H:%M", "UTC"), "rect 0 99 50 50 fill=blue", "circle 25 125 9",
                 tolerance=1)
