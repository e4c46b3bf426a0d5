"""Text through the daemon, held to pangocairo and to its own rules."""

import random
from pathlib import Path

import cairo
import gi
import numpy as np
import pytest

from harness import wait_until
from pictures import bounds, psnr

gi.require_version("Pango", "1.0")
gi.require_version("PangoCairo", "1.0")
from gi.repository import Pango, PangoCairo  # noqa: E402

WIDTH, HEIGHT = 320, 240
# Glyphs lie up to an eighth of a pixel from their exact place. One wrong letter costs more than 5 dB.
MIN_PSNR = 36
# The oracle lays out at this em and is scaled down, so that its rounding doesn't matter.
ORACLE_EM = 1000
PROSE = "The quick brown fox jumps over the lazy dog, again and again and again."
ARABIC = "مرحبا بالعالم هذا نص طويل يلتف على عدة أسطر"
DEJAVU = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
NOTO_CJK = "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc"


def quote(string):
    return '"' + "".join(f"\\u{{{ord(c):x}}}" if c in '"\\' or c < " " else c for c in string) + '"'


def show(daemon, *lines):
    daemon.draw("clear", *lines)
    return daemon.screenshot()


def ink(daemon, string, keys="", at="10 10"):
    return show(daemon, f"text {at} {quote(string)} {keys}")[:, :, 0]


def measure(daemon, string, keys=""):
    [reply] = daemon.ask(f"measure {quote(string)} {keys}")
    assert reply.verb == "measure", reply
    return {key: float(value) for key, value in reply.keys.items()}


def oracle_layout(string, size, font="sans-serif", lang="en", width=None):
    context = PangoCairo.FontMap.get_default().create_context()
    options = cairo.FontOptions()
    options.set_hint_style(cairo.HINT_STYLE_NONE)
    options.set_hint_metrics(cairo.HINT_METRICS_OFF)
    PangoCairo.context_set_font_options(context, options)
    context.set_round_glyph_positions(False)
    context.set_language(Pango.Language.from_string(lang))
    layout = Pango.Layout(context)
    layout.set_font_description(Pango.FontDescription.from_string(f"{font} {ORACLE_EM}px"))
    layout.set_text(string)
    if width:
        layout.set_width(round(width / size * ORACLE_EM * Pango.SCALE))
    return layout


def oracle(string, size, x, baseline, matrix=None, stroke=None, **options):
    layout = oracle_layout(string, size, **options)
    surface = cairo.ImageSurface(cairo.FORMAT_A8, WIDTH, HEIGHT)
    context = cairo.Context(surface)
    context.transform(matrix or cairo.Matrix())
    context.save()
    context.translate(x, baseline)
    context.scale(size / ORACLE_EM, size / ORACLE_EM)
    context.move_to(0, 0)
    PangoCairo.layout_line_path(context, layout.get_line_readonly(0))
    context.restore()
    if stroke:
        context.set_line_width(stroke)
        context.set_miter_limit(4)
        context.stroke()
    else:
        context.fill()
    return np.ndarray((HEIGHT, WIDTH), np.uint8, surface.get_data()).copy()


def with_fonts(start_daemon, folder):
    """A daemon that has only the fonts in FOLDER/fonts."""
    (folder / "fonts").mkdir(exist_ok=True)
    (folder / "fonts.conf").write_text(
        f"<fontconfig><dir>{folder}/fonts</dir><cachedir>{folder}/cache</cachedir></fontconfig>")
    return start_daemon(env={"FONTCONFIG_FILE": str(folder / "fonts.conf")})


@pytest.mark.parametrize("string, keys, options", [
    ("AVATAR office 1/2", "", {}),
    ("<b>Q&amp;A</b> %s", "", {}),
    ("مرحبا لا 123 (abc)", "", {}),
    ("abc שלום 12 עולם", "", {}),
    ("क्षत्रिय हिन्दी कि", "", {}),
    ("น้ำ ที่นี่ ผู้ใหญ่", "", {}),
    ("Việt Nguye\u0302\u0303n ở", "", {}),
    ("直骨今海。", "", {"lang": "zh-cn"}),
    ("直骨今海です", "", {"lang": "ja"}),
    ("直骨今海。", "lang=ja_JP", {"lang": "ja"}),
    ("直骨今海。", "lang=zh-Hant", {"lang": "zh-tw"}),
    ("直骨 한국어", "", {"lang": "ko"}),
    ("a\tbc\td", "", {}),
    ("Bold", "weight=bold font=serif", {"font": "serif bold"}),
    ("Italic", "italic=on", {"font": "sans-serif italic"}),
    ("List", "font='No Such Font, DejaVu Sans Mono'", {"font": "DejaVu Sans Mono"}),
])
def test_a_line_matches_pangocairo(daemon, string, keys, options):
    picture = ink(daemon, string, f"size=28 anchor=baseline {keys}", at="10.3 100")
    assert psnr(picture, oracle(string, 28, 10.3, 100, **options)) > MIN_PSNR
    measured, layout = measure(daemon, string, f"size=28 {keys}"), oracle_layout(string, 28, **options)
    expected = np.array([*layout.get_size(), layout.get_baseline()]) / Pango.SCALE * 28 / ORACLE_EM
    assert [measured["width"], measured["height"], measured["baseline"]] == pytest.approx(expected, abs=0.1)
    assert measured["missing"] == 0


def test_the_oracle_tells_japanese_forms_from_chinese():
    assert psnr(oracle("直骨今海。", 28, 10, 100, lang="ja"), oracle("直骨今海。", 28, 10, 100, lang="zh-cn")) < 32


@pytest.mark.parametrize("size, keys, options", [
    (200, "", {}),
    (10, "transform=scale(2)", {"matrix": cairo.Matrix(2, 0, 0, 2)}),
    (60, "transform=matrix(.8,.6,-.6,.8,90,-20)", {"matrix": cairo.Matrix(.8, .6, -.6, .8, 90, -20)}),
    (60, "transform=matrix(-1,0,0,2,300,0)", {"matrix": cairo.Matrix(-1, 0, 0, 2, 300, 0)}),
    (70, "stroke=white width=2", {"stroke": 2}),
    (200, "rule=evenodd", {}),
])
def test_large_transformed_and_stroked_text_matches_pangocairo(daemon, size, keys, options):
    picture = ink(daemon, "gのR語", f"size={size} anchor=baseline lang=ja {keys}", at="5 100")
    assert psnr(picture, oracle("gのR語", size, 5, 100, lang="ja", **options)) > MIN_PSNR


def test_only_what_is_in_sight_of_giant_text_is_drawn(daemon):
    assert ink(daemon, "█" * 20000, "size=1e8 anchor=center font='DejaVu Sans'", at="-3e7 0").min() == 255
    assert not ink(daemon, "far 🎉", at="1e9 -1e9").any()
    for keys in ("size=1e-9", "size=1e9 w=0 h=0 overflow=ellipsis", "w=0 h=0 overflow=shrink",
                 "transform=scale(0)"):
        daemon.draw(f'text 0 0 "a b 🎉" {keys}', f'text 0 0 "" {keys}')


def test_sizes_follow_the_screen_and_the_layer(daemon):
    assert measure(daemon, "a")["size"] == pytest.approx(0.04 * HEIGHT)
    daemon.draw("layer small w=100 h=50")
    assert measure(daemon, "a", "layer=small")["size"] == pytest.approx(0.04 * HEIGHT)
    assert measure(daemon, "a", "layer=small size=50%")["size"] == 25
    assert np.array_equal(ink(daemon, "Same"), ink(daemon, "Same", "size=4%"))


@pytest.mark.parametrize("anchor, across, down", [
    ("nw", 0, 0), ("n", .5, 0), ("ne", 1, 0), ("w", 0, .5), ("center", .5, .5), ("e", 1, .5),
    ("sw", 0, 1), ("s", .5, 1), ("se", 1, 1)])
@pytest.mark.parametrize("box", ["", "w=120 h=80"])
def test_anchors(daemon, anchor, across, down, box):
    size = measure(daemon, "Anchor", "size=24")
    expected = oracle("Anchor", 24, 160 - across * size["width"],
                      round(120 - down * size["height"] + size["baseline"]))
    assert psnr(ink(daemon, "Anchor", f"size=24 anchor={anchor} {box}", at="50% 50%"), expected) > MIN_PSNR


@pytest.mark.parametrize("string, align, share", [
    ("abc", "", 0), ("abc", "align=end", 1), ("abc", "align=center", .5), ("abc", "align=right", 1),
    ("אבג", "", 1), ("אבג", "align=end", 0), ("אבג", "align=left", 0)])
def test_alignment_follows_the_direction(daemon, string, align, share):
    x = 10 + share * (200 - measure(daemon, string, "size=24")["width"])
    picture = ink(daemon, string, f"size=24 w=200 anchor=baseline {align}", at="10 100")
    assert psnr(picture, oracle(string, 24, x, 100)) > MIN_PSNR


def test_justified_lines_fill_the_width(daemon):
    assert measure(daemon, PROSE, "size=16 w=170 align=justify")["width"] == 170
    assert measure(daemon, PROSE, "size=16 w=170")["width"] < 169


@pytest.mark.parametrize("words", [
    PROSE.split(), ARABIC.split(), ["日本語の", "文章を、", "折り返す。"], ["ภาษาไทยง่ายนิดเดียว"]])
def test_long_paragraphs_wrap_as_pango_wraps_them(daemon, words):
    generator = random.Random(4)
    # Given a long Thai paragraph whole, Pango finds no words in it.
    string = (" " if len(words) > 3 else "").join(generator.choices(words, k=500 if len(words) > 1 else 30))
    for width in 153, 301:
        layout = oracle_layout(string, 16, width=width, lang="ja" if len(words) == 3 else "en")
        measured = measure(daemon, string, f"size=16 w={width}")
        assert measured["lines"] == layout.get_line_count()
        widest = layout.get_size()[0] / Pango.SCALE * 16 / ORACLE_EM
        assert measured["width"] == pytest.approx(widest, abs=0.1)


@pytest.mark.parametrize("word", ["word ", "שלום "])
@pytest.mark.parametrize("anchor, x", [("nw", 10), ("ne", 310)])
def test_a_very_long_line_keeps_its_order(daemon, word, anchor, x):
    def line(count):
        return word[::-1].strip() + " " + word * count + word[1:3]
    short, long = (ink(daemon, line(count), f"size=16 anchor={anchor}", at=f"{x} 10") for count in (20, 900))
    assert psnr(short, long) > 33


def test_text_fits_in_the_box_it_was_measured_at(daemon):
    generator = random.Random(1)
    for _ in range(60):
        string = " ".join(generator.choices((PROSE + " " + ARABIC).split(), k=generator.randint(1, 6)))
        keys = f"size={generator.uniform(5, 90):.2f}"
        free = measure(daemon, string, keys)
        for overflow in "wrap", "ellipsis", "shrink":
            box = f"w={free['width']} h={free['height']} overflow={overflow}"
            assert measure(daemon, string, f"{keys} {box}") == free, (string, keys, box)


def test_a_word_wider_than_the_box_is_broken(daemon):
    measured = measure(daemon, "x" * 3000, "size=16 w=100")
    assert measured["lines"] == -(-3000 // (100 // measure(daemon, "x", "size=16")["width"]))


def test_newlines_of_every_kind_and_spacing(daemon):
    clean = ink(daemon, "one\n\ntwo", "size=20")
    for string in "one\r\n\r\ntwo", "\ufeffone\r\rtwo", "one\u2028\u2029two":
        assert np.array_equal(ink(daemon, string, "size=20"), clean)
    line = measure(daemon, "", "size=20")
    assert (line["width"], line["lines"]) == (0, 1)
    spaced = measure(daemon, "a\n\nb", "size=20 spacing=2")
    assert spaced["height"] == pytest.approx(5 * line["height"], abs=0.1)


@pytest.mark.parametrize("string, box, shown", [
    ("abcdefghij\nabc", "w=65 overflow=ellipsis", "abcd…\nabc"),
    pytest.param("a" * 60000, "w=65 overflow=ellipsis", "aaaa…", id="long"),
    ("one two three", "w=65 h=50 overflow=ellipsis", "one\ntwo …"),
    ("a\nb\nc", "w=65 h=50 overflow=ellipsis", "a\nb…"),
    ("a\nb\nc", "w=65 h=50", "a\nb"),
    ("a\nb\nc", "h=0", "a"),
])
def test_what_does_not_fit_is_cut(daemon, string, box, shown):
    keys = "size=20 font='DejaVu Sans Mono'"
    assert np.array_equal(ink(daemon, string, f"{keys} {box}"), ink(daemon, shown, keys))


def test_shrinking_finds_the_largest_size(daemon):
    line = measure(daemon, PROSE, "size=40 w=300 overflow=shrink")
    assert (line["lines"], line["width"]) == (1, 300)
    box = measure(daemon, PROSE, "size=40 w=150 h=100 overflow=shrink")
    assert box["width"] <= 150 and box["height"] <= 100 and box["lines"] > 1
    assert measure(daemon, PROSE, f"size={box['size'] * 1.02} w=150")["height"] > 100
    assert measure(daemon, "Unbreakable", "size=40 w=100 h=200 overflow=shrink")["lines"] == 1


def test_tabular_digits_keep_still(daemon):
    def widths(digits):
        return {measure(daemon, f"{digit}" * 4, f"size=40 font='Noto Sans' digits={digits}")["width"]
                for digit in range(10)}
    assert len(widths("tabular")) == 1 and len(widths("proportional")) > 1


def test_emoji_have_their_colours_and_join(daemon):
    flag = show(daemon, "text 10 10 🇯🇵 size=40 fill=blue")
    left, top, right, bottom = bounds(flag.max(axis=2))
    red, green, blue = flag[(top + bottom) // 2, (left + right) // 2]
    assert red > 150 and green < 60 and blue < 80 and 44 <= right - left <= 52
    assert measure(daemon, "👩‍👩‍👧", "size=40") == measure(daemon, "🎉", "size=40")
    assert np.abs(show(daemon, "text 10 10 🇯🇵 size=40 opacity=.5") - flag / 2).max() <= 2


def test_small_emoji_keep_their_weight(daemon):
    def light(size):
        return show(daemon, f"text 10 10 🏁 size={size}").sum() / size ** 2
    assert light(16) == pytest.approx(light(109), rel=0.08)


def test_paints_clips_and_blends_apply(daemon):
    keys, paint = "size=60 weight=bold", "fill=linear(0,0,300,0,red,blue)"
    coverage = ink(daemon, "Paint", keys)[:, :, None] / 255
    gradient = show(daemon, f"rect 0 0 100% 100% {paint}")
    assert np.abs(show(daemon, f"text 10 10 Paint {keys} {paint}") - coverage * gradient).max() <= 1.5
    erased = show(daemon, "rect 0 0 100% 100%", f"text 10 10 Paint {keys} blend=erase")
    assert np.abs(erased - 255 * (1 - coverage)).max() <= 1
    triangle = "M0,0L300,20L0,120Z"
    inside = show(daemon, f"path {triangle}") / 255
    whole = show(daemon, f"text 10 10 Pa🎉t {keys}")
    assert np.abs(show(daemon, f"text 10 10 Pa🎉t {keys} clip={triangle}") - whole * inside).max() <= 2


def test_a_style_outlasts_the_batches_of_many_emoji(daemon):
    keys = "size=1.6 w=320 clip=M0,0H100V240H0V0 fill=linear(0,0,9,0,red,blue) transform=skewX(.05)"
    picture = ink(daemon, "a" + "⬜" * 21000, keys, at="0 0")
    assert picture[:, :99].any() and not picture[:, 101:].any()


def test_aliased_text_has_two_levels(daemon):
    for keys in "size=13", "size=200", "size=40 transform=rotate(10)":
        assert set(np.unique(ink(daemon, "Sharp", f"aa=off {keys}"))) == {0, 255}


def test_a_bitmap_font_is_crisp_at_multiples_of_its_sizes(daemon):
    small = ink(daemon, "Terminus", "font=Terminus size=32", at="0.3 0")
    assert set(np.unique(small)) == {0, 255}
    assert measure(daemon, "Terminus", "font=Terminus size=16")["width"] == 64
    large = ink(daemon, "Terminus", "font=Terminus size=64", at="0 0")
    assert np.array_equal(large, small.repeat(2, axis=0).repeat(2, axis=1)[:HEIGHT, :WIDTH])


def test_an_x11_bitmap_font_gives_its_own_pixels(start_daemon, tmp_path):
    rows = [0xa5, 0x5a, 0xff, 0x81, 0xbd, 0xa5, 0x81, 0xfe]
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts/tiny.bdf").write_text("\n".join([
        "STARTFONT 2.1", "FONT tiny", "SIZE 8 72 72", "FONTBOUNDINGBOX 8 8 0 0", "STARTPROPERTIES 6",
        'FAMILY_NAME "Tiny"', "PIXEL_SIZE 8", "FONT_ASCENT 8", "FONT_DESCENT 0",
        'CHARSET_REGISTRY "ISO10646"',
        'CHARSET_ENCODING "1"', "ENDPROPERTIES", "CHARS 1", "STARTCHAR a", "ENCODING 97", "SWIDTH 1000 0",
        "DWIDTH 8 0", "BBX 8 8 0 0", "BITMAP", *(f"{row:02X}" for row in rows),
        "ENDCHAR", "ENDFONT", ""]))
    picture = ink(with_fonts(start_daemon, tmp_path), "aa", "font=Tiny size=8", at="0 0")
    assert np.array_equal(picture[:8, :16], np.tile(np.unpackbits(np.uint8(rows)).reshape(8, 8) * 255, 2))


def test_bold_and_italic_are_made_where_a_font_has_none(start_daemon, tmp_path):
    daemon = with_fonts(start_daemon, tmp_path)
    (tmp_path / "fonts/only.ttf").symlink_to(DEJAVU)
    plain = ink(daemon, "l", "size=100")
    assert ink(daemon, "l", "size=100 weight=bold").sum() > 1.25 * plain.sum()
    assert bounds(ink(daemon, "l", "size=100 italic=on"))[2] - bounds(plain)[2] in (15, 16)


def test_without_fonts_the_error_names_the_package(start_daemon, tmp_path):
    daemon = with_fonts(start_daemon, tmp_path)
    assert "fonts-dejavu-core" in daemon.refused("rect 0 0 5 5", "text 10 10 hello")
    assert bounds(daemon.screenshot()[:, :, 0]) == (0, 0, 5, 5)
    assert "fonts-dejavu-core" in daemon.refused("measure hello")
    (tmp_path / "fonts/only.ttf").symlink_to(DEJAVU)
    assert ink(daemon, "hello").any()


def test_a_missing_character_is_reported_until_its_font_is_installed(start_daemon, tmp_path):
    daemon = with_fonts(start_daemon, tmp_path)
    (tmp_path / "fonts/only.ttf").symlink_to(DEJAVU)
    assert ink(daemon, "日", "size=40").any()
    [problem] = daemon.ask("doctor")
    assert "U+65E5" in problem["message"] and "fonts-noto-cjk" in problem["advice"]
    daemon.draw("text 0 0 本", "text 0 0 語")
    assert daemon.log().count("no font has") == 1
    assert measure(daemon, "a日本\u200d")["missing"] == 2

    (tmp_path / "fonts/cjk.ttc").symlink_to(NOTO_CJK)
    wait_until(lambda: (tmp_path / "fonts").touch() or measure(daemon, "日本")["missing"] == 0, "the new font")
    assert daemon.ask("doctor") == []


def test_no_font_is_opened_before_there_is_text(daemon):
    def mapped():
        return "/fonts/" in Path(f"/proc/{daemon.process.pid}/maps").read_text()
    daemon.draw("rect 0 0 5 5")
    assert not mapped()
    daemon.draw("text 0 0 a")
    assert mapped()


@pytest.mark.plain
def test_memory_stays_bounded_as_sizes_fonts_and_languages_change(start_daemon):
    daemon = start_daemon()

    def churn(first):
        daemon.draw(*(f"text 0 0 'Aé {i} {chr(0x4e00 + i)}' size={8 + i % 997 / 9} font=f{i // 3} lang=x{i}"
                      for i in range(first, first + 400)))
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0])
    churn(0)
    settled = churn(400)
    churn(800)
    assert churn(1200) - settled < 2048


@pytest.mark.threads
def test_threads_draw_what_one_draws(start_daemon):
    lines = [f"text 0 {i * 12} '{PROSE[i:]} 🎉 {ARABIC}' size={9 + i} weight={100 + 40 * i} w=300 id=t{i}"
             for i in range(20)]
    pictures = [show(start_daemon(WIDTH, HEIGHT, "--threads", str(count)), *lines) for count in (1, 4)]
    assert pictures[0].any() and np.array_equal(*pictures)
