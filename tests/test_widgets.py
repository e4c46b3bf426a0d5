"""progress, spinner, button and qr."""

import numpy as np

from harness import run
from pictures import bounds, pixel, write_png
from probes import layers


def shot(daemon, *lines):
    daemon.draw("reset", *lines)
    return daemon.screenshot()


def luminance(picture):
    value = picture / 255
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def contrast(picture):
    return (luminance(picture).max() + 0.05) / (luminance(picture).min() + 0.05)


def test_a_bar_is_as_long_as_its_value(daemon):
    for value, length in ("0", 0), ("1", 2), ("42%", 84), ("42.5", 85), ("100", 200):
        red = shot(daemon, f"progress 10 10 200 20 {value} fill=red track=blue")[:, :, 0]
        assert abs(red[20].sum() / 255 - length) < 0.3
        track = shot(daemon, "rect 10 10 200 20 radius=10 fill=red")[:, :, 0]
        assert not red[track == 0].any()
    upright = shot(daemon, "progress 10 10 20 200 25 fill=red track=none radius=0")
    assert bounds(upright[:, :, 0]) == (10, 160, 30, 210)


def test_a_bar_replaces_the_one_in_its_place_and_no_other(daemon):
    others = ["progress 10 50 200 20 70", "push transform=translate(0,80)", "progress 10 10 200 20 60", "pop"]
    once = shot(daemon, "clear fill=white", *others, "progress 10 10 200 20 30")
    for value in 90, 95, 30:
        daemon.draw(f"progress 10 10 200 20 {value}")
    daemon.ctl("progress", 10, 10, 200, 20, 60, "transform=translate(0,80)")
    assert (daemon.screenshot() == once).all()
    assert len(layers(daemon)) == 4 and "main/progress@10,10" in layers(daemon)


def test_the_defaults_show_on_black_and_white(daemon):
    for background in "black", "white":
        picture = shot(daemon, f"clear fill={background}", "progress 10 10 200 20 50",
                       "button 10 50 200 40 ''")
        done, left, button, ground = picture[20, 50], picture[20, 150], picture[70, 50], picture[0, 0]
        assert contrast(np.array([done, ground])) > 3 and contrast(np.array([button, ground])) > 3
        assert contrast(np.array([done, left])) > 2 and contrast(np.array([left, ground])) > 1.2


def test_a_refused_widget_changes_nothing(daemon):
    before = shot(daemon, "progress 10 10 200 20 50 id=a")
    for line, words in [
        ("progress 10 10 200 20 101 id=a", ["VALUE", "0 to 100"]),
        ("progress 10 10 200 20 - id=a", ["VALUE", "rasterctl"]),
        ("spinner 50 50 20 fill=pattern(absent) id=a", ["absent"]),
        ("button 10 10 -1 20 OK", ["W"]),
        ("qr 0 0 28 hello id=a", ["SIZE", "at least 29"]),
        ("qr 0 0 200 ''", ["TEXT", "empty"]),
        (f"qr 0 0 200 {'a' * 2332}", ["TEXT", "2331"]),
        (f"qr 0 0 200 {'é' * 637} level=h", ["TEXT", "1273"]),
        (f"qr 0 0 200 {'1' * 60000}", ["TEXT", "60000"]),
    ]:
        message = daemon.refused(line)
        assert all(word in message for word in words), message
    assert len(daemon.ask("begin", "button 0 0 99 40 OK", "qr 0 0 5 x", "commit")) == 2
    assert (daemon.screenshot() == before).all() and list(layers(daemon)) == ["main", "main/a"]


def test_extreme_sizes_draw_or_are_refused(daemon):
    for keys in "", "transform=scale(0)", "transform='scale(1e12) rotate(30)' fill=linear(0,0,9,9,red,blue)":
        for size in "0", "0.01", "1", "1e12":
            daemon.draw(f"progress 5 5 {size} 9 1 {keys}", f"spinner 5 5 {size} {keys}",
                        f"button 5 5 {size} {size} OK {keys}", f"button 5 5 40 {size} OK size=1e12 {keys}")
            assert all("SIZE" in reply["message"] for reply in daemon.ask(f"qr 5 5 {size} x {keys}"))


def test_a_spinner_turns_about_its_centre(daemon):
    daemon.draw("timeline hold=on")
    for place, (x, y) in ("100.3 80 30", (100, 80)), ("5 235 30", (30, 210)):
        first = shot(daemon, f"spinner {place} fill=white track=none")[y - 30:y + 30,
                                                                       x - 30:x + 30].astype(int)
        assert first.max() == 255
        for quarter in range(1, 5):
            daemon.draw("timeline advance=250ms")
            seen = daemon.screenshot()[y - 30:y + 30, x - 30:x + 30]
            assert np.abs(seen - np.rot90(first, -quarter)).max() <= 4


def test_a_spinner_goes_on_when_sent_again_and_stops_when_replaced(daemon):
    upright = shot(daemon, "timeline hold=on", "text 20 20 Done size=30 id=status")
    start = shot(daemon, "spinner 50 50 30 id=status")
    daemon.draw("timeline advance=300ms")
    turned = daemon.screenshot()
    daemon.draw("spinner 50 50 30 id=status")
    assert (daemon.screenshot() == turned).all() and (turned != start).any()
    daemon.draw("text 20 20 Done size=30 id=status", "timeline advance=300ms")
    assert (daemon.screenshot() == upright).all()


def test_buttons_take_taps_under_names_of_their_own(daemon):
    daemon.draw("button 10 10 90 40 Buy", "button 50% 10 90 40 Buy stroke=red z=1",
                "button 10 99 90 40 No tap=off",
                "button 160 99 90 40 Yes id=yes")
    listener = daemon.connect()
    listener.draw("events tap")
    daemon.draw(*(f"inject tap x={x} y={y}" for x, y in [(20, 20), (168, 20), (20, 110), (170, 110)]))
    assert [listener.read().args[0] for _ in range(3)] == ["main/button@10,10", "main/button@50%,10",
                                                           "main/yes"]


def test_a_label_can_be_read_on_any_fill(daemon):
    for background in "black", "white":
        for fill in ["white", "black", "gold", "navy", "red", "#777", "lime", "none", "#ff000060",
                     "pattern(pale)",
                     "linear(0,0,200,0,ivory,gold)", "linear(60,0,140,0,black,white)"]:
            picture = shot(daemon, f"clear fill={background}", "asset pale w=1 h=1 format=rgb pixels=///w",
                           f"button 0 0 200 80 HHHHH fill={fill}")
            for left in 45, 90, 135:
                assert contrast(picture[28:54, left:left + 20]) >= 4.5, (background, fill, left)


def test_a_label_stays_in_the_middle_of_its_button(daemon):
    for label in "OK", "fill=red", "Rather a long label for it", "W" * 300, "word " * 300, "ab\\n" * 6:
        ink = shot(daemon, f'button 40 40 120 40 "{label}" fill=black')[:, :, 0] > 60
        x0, y0, x1, y1 = bounds(ink)
        assert 44 <= x0 and x1 <= 156 and 41 <= y0 and y1 <= 79 and y1 - y0 >= 7, label
        assert abs(x0 + x1 - 200) <= 6 and abs(y0 + y1 - 120) <= 8, label


def test_a_scanner_reads_the_code(start_daemon, tmp_path):
    daemon = start_daemon(600, 600)
    for text, keys in [
        ("https://example.org/a?b=1&c=%20", ""), ("Grüße, 世界", "level=h"), ("0123456789" * 40, "level=l"),
        ('fill=red "x"\n\\', "level=Q fill=navy"), ("turned", "transform=rotate(90,200,200)"),
        ("a" * 2331, ""), ("é" * 636, "level=h"),
    ]:
        daemon.ctl("qr", 10, 10, 560 if len(text) > 500 else 300, text, *keys.split())
        write_png(tmp_path / "code.png", daemon.screenshot())
        assert run("zbarimg", "-q", "--nodbus", "--raw", "-Sdisable", "-Sqrcode.enable",
                   tmp_path / "code.png").stdout == text + "\n"
        daemon.draw("reset")


def test_modules_are_whole_pixels_within_a_quiet_zone(daemon):
    for line in "qr 10.4 20 100.3 hello", "qr 4 8 40 hello transform=scale(2.5)":
        grey = shot(daemon, "clear fill=gray", line)[:, :, 0]
        assert bounds(grey != 128) == (10, 20, 110, 120) and set(np.unique(grey)) == {0, 128, 255}
        assert bounds(grey == 0) == (28, 38, 28 + 63, 38 + 63)
        code = grey[38:101, 28:91]
        assert (code == code[::3, ::3].repeat(3, 0).repeat(3, 1)).all()
    assert bounds(shot(daemon, "qr 0 0 21 hello margin=0 fill=red background=none")[:, :, 0]) == (0, 0, 21,
                                                                                                  21)
    assert pixel(shot(daemon, "clear fill=gray", "qr 0 0 99 hello fill=white"), 1, 1) == (0, 0, 0)
