"""Image files, from rasterctl through the loader to the screen."""

import gzip
import io
import json
import random
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from harness import Reply, program, run
from pictures import BLACK, BLUE, LIME, RED, pixel, psnr, read_png

# Debian's own name for it, which no other program called convert can hide.
MAGICK = "convert-im6"
BACKDROP = "#305080"

BADGE = """<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 6">
  <title>Café</title>
  <rect width="4" height="6" fill="red"/>
  <circle cx="5" cy="3" r="2.5" fill="lime" stroke="white" stroke-width="0.05" opacity="0.8"/>
</svg>
"""


def noise(width, height, channels=3):
    return np.random.default_rng(width).integers(0, 256, (height, width, channels), np.uint8)


def clouds(width, height):
    return Image.fromarray(noise(12, 9)).resize((width, height), Image.BICUBIC)


def encode(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def difference(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b, int))


def show(daemon, data, *keys):
    """The screen with nothing on it but the file's bytes, which go through standard input."""
    daemon.draw("clear")
    assert daemon.ctl("image", "-", *keys, input=data, text=False).stderr == b""
    return daemon.screenshot()


def printed(*words, **options):
    return run(program("rasterctl"), "--print", *words, **options).stdout


def size_sent(*words):
    return tuple(int(side) for side in Reply.parse(printed(*words).splitlines()[-2]).args)


def asset_sizes(daemon):
    assets = [reply for reply in daemon.ask("list") if reply.verb == "asset"]
    return {asset.args[0]: (int(asset["w"]), int(asset["h"])) for asset in assets}


def magick(path):
    """ImageMagick's picture of the first frame, over the backdrop. `-set` keeps it from applying gamma."""
    inks = path.suffix in (".jpg", ".jpeg") and Image.open(io.BytesIO(path.read_bytes())).mode == "CMYK"
    to_srgb = ["-colorspace", "sRGB"] if inks else ["-set", "colorspace", "sRGB"]
    # Without `-alpha set`, it writes uninitialised alpha for some images that have a palette.
    png = run(MAGICK, f"{path}[0]", "-auto-orient", *to_srgb, "-alpha", "set", "-strip", "-depth", "8",
              "-quality", "1", "PNG32:-", text=False).stdout
    image = Image.open(io.BytesIO(png))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, BACKDROP), image).convert("RGB"))


def error_against_magick(daemon, path):
    expected = magick(path)
    height, width = expected.shape[:2]
    daemon.draw(f"clear fill={BACKDROP}")
    daemon.ctl("image", path, "fit=none", "animate=off")
    return difference(daemon.screenshot()[:height, :width], expected)


def rsvg(path, *options):
    return read_png(io.BytesIO(run("rsvg-convert", "-b", "black", *options, path, text=False).stdout))


@pytest.fixture
def badge(tmp_path):
    path = tmp_path / "badge.svg"
    path.write_text(BADGE)
    return path


@pytest.mark.parametrize("folder, side", [("pngsuite", 40), ("gif", 480), ("exif", 1800), ("jpeg", 1800),
                                          ("webp", 1800)])
def test_corpus_matches_imagemagick(start_daemon, corpus, folder, side):
    daemon = start_daemon(side, side)
    paths = sorted((corpus / "images" / folder).iterdir())
    assert len(paths) >= 3
    for path in paths:
        with Image.open(path) as image:
            assert max(image.size) <= side, path.name
        error = error_against_magick(daemon, path)
        print(path.name, error.max(), error.mean())
        assert error.max() <= 2 if folder in ("pngsuite", "gif") else error.mean() <= 1, path.name


@pytest.mark.parametrize("output", [
    "-type TrueColor BMP2:", "-colors 16 BMP2:", "-type TrueColor BMP3:", "-monochrome BMP3:",
    "-colors 16 BMP3:", "-colors 200 -compress none BMP3:", "-colors 200 -compress RLE BMP3:", "BMP:",
    "-alpha off -define bmp:subtype=RGB565 BMP:", "-alpha off -define bmp:subtype=RGB555 BMP:",
    "-interlace GIF GIF:", "-interlace PNG PNG64:", "-define webp:lossless=true WEBP:",
    "-interlace JPEG JPEG:", "-colorspace CMYK JPEG:", "-colorspace CMYK -interlace JPEG JPEG:",
])
def test_what_imagemagick_writes(daemon, tmp_path, output):
    path = tmp_path / ("picture.jpg" if "JPEG" in output else "picture")
    *options, kind = output.split()
    run(MAGICK, "-", *options, f"{kind}{path}", input=encode(Image.fromarray(noise(61, 43, 4)), "PNG"),
        text=False)
    assert error_against_magick(daemon, path).max() <= 2


def test_cmyk_and_ycck_are_not_inverted(daemon):
    cmyk = encode(Image.new("CMYK", (16, 16), (255, 0, 127, 51)), "JPEG", quality=100)
    ycck = run(MAGICK, "-", "JPEG:-", input=cmyk, text=False).stdout
    assert [Image.open(io.BytesIO(data)).info["adobe_transform"] for data in (cmyk, ycck)] == [0, 2]
    for data in cmyk, ycck:
        assert difference(pixel(show(daemon, data), 160, 120), (0, 204, 102)).max() <= 2


def bmp(width, height, depth, compression, palette, data):
    colors = b"".join(bytes([*reversed(color), 0]) for color in palette)
    header = struct.pack("<IiiHHI12xII", 40, width, height, 1, depth, compression, len(palette), 0)
    return b"BM" + struct.pack("<8xI", 54 + len(colors)) + header + colors + data


def test_bmp_with_the_top_row_first_and_with_runs_of_four_bits(daemon):
    screen = show(daemon, bmp(1, -2, 32, 0, [], bytes([0, 0, 255, 0, 255, 0, 0, 0])), "fit=none")
    assert screen[:2, 0].tolist() == [list(RED), list(BLUE)]
    runs = bytes([3, 0x01, 0, 2, 1, 1, 0, 3, 0x21, 0x00, 0, 1])
    screen = show(daemon, bmp(7, 2, 4, 2, [RED, LIME, BLUE], runs), "fit=none")
    assert np.array_equal(screen[:2, :7], [[BLACK] * 4 + [BLUE, LIME, RED], [RED, LIME, RED] + [BLACK] * 4])


def test_gif_frame_lies_on_a_clear_canvas(daemon):
    data = run(MAGICK, "-size", "4x3", "xc:red", "-repage", "10x8+5+2", "GIF:-", text=False).stdout
    expected = np.zeros((240, 320, 3))
    expected[2:5, 5:9] = RED
    assert np.array_equal(show(daemon, data, "fit=none"), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_orientation_holds_when_scaled_and_cropped(daemon, kind, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    data = encode(clouds(1203, 802), kind, exif=exif.tobytes(), quality=95, method=0, compress_level=1)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    expected = np.asarray(upright.resize((400, 300), Image.BICUBIC))[50:290, 10:330]
    assert psnr(show(daemon, data, "x=-10", "y=-50", "w=400", "h=300", "fit=stretch"), expected) > 40


def test_reduction_is_catmull_rom_and_ignores_the_colour_of_clear_pixels(daemon):
    image = Image.fromarray(noise(1000, 750))
    assert psnr(show(daemon, encode(image, "BMP")), np.asarray(image.resize((320, 240), Image.BICUBIC))) > 50
    stripes = np.tile(np.array([[(255, 0, 0, 255), (0, 255, 0, 0)]], np.uint8), (480, 320, 1))
    screen = show(daemon, encode(Image.fromarray(stripes), "PNG"))
    assert difference(screen[:, 2:-2], (128, 0, 0)).max() <= 1


PLACEMENTS = [
    "", "fit=cover", "fit=stretch", "fit=none x=-700 y=-300", "fit=none x=10% y=5 w=100 h=50", "w=33%",
    "h=77 x=250", "x=35% y=15% w=30% h=30%", "x=-200 y=-100 w=700 h=500 fit=cover", "x=400", "w=0 h=0",
    "w=100 transform=translate(50%,0)rotate(30)", "w=40 h=40 transform=scale(7,3)", "transform=scale(0)",
    "opacity=0.5 clip=rect(20,20,100,100) id=photo", "filter=nearest w=300",
]


@pytest.mark.parametrize("keys", PLACEMENTS)
def test_image_lands_where_its_whole_asset_does(daemon, tmp_path, keys):
    path = tmp_path / "photo"
    path.write_bytes(encode(clouds(900, 500), "BMP"))
    daemon.ctl("asset", "photo", f"file={path}")
    daemon.draw(f"draw photo {keys}")
    expected = daemon.screenshot()
    assert psnr(show(daemon, path.read_bytes(), *keys.split()), expected) > 40
    for size in ["--size", "320x240"], []:
        daemon.draw("clear", printed(*size, "image", path, *keys.split()))
        assert psnr(daemon.screenshot(), expected) > 40


@pytest.mark.parametrize("keys, size", [
    ("", (320, 178)), ("fit=cover", (320, 240)), ("w=10%", (32, 18)), ("fit=none x=300 y=200", (20, 40)),
    ("w=1e9", (320, 240)), ("w=50 transform=scale(2)", (100, 56)), ("x=400", (1, 1)),
])
def test_only_what_is_shown_is_sent(tmp_path, keys, size):
    clouds(900, 500).save(tmp_path / "photo.bmp")
    assert size_sent("--size", "320x240", "image", tmp_path / "photo.bmp", *keys.split()) == size


@pytest.mark.parametrize("small, large", [
    ("x=0.25 y=0.5 w=1.5 h=1.25 transform=scale(100)", "x=25 y=50 w=150 h=125"),
    ("x=1 y=1 w=10 transform=scale(15)", "x=15 y=15 w=150"),
    ("x=0.5 y=1.5 w=9 h=9.5 fit=stretch transform=scale(20,4)", "x=10 y=6 w=180 h=38 fit=stretch"),
    ("x=-0.5 w=3 h=3 fit=cover transform=scale(50)", "x=-25 w=150 h=150 fit=cover"),
])
def test_enlarging_transform_does_not_enlarge_the_rounding(daemon, small, large):
    data = encode(clouds(400, 230), "PNG")
    assert np.array_equal(show(daemon, data, *small.split()), show(daemon, data, *large.split()))


def test_print_wraps_an_upload_and_keeps_percentages(tmp_path):
    Image.new("RGB", (2, 1), RED).save(tmp_path / "red.png")
    assert printed("image", tmp_path / "red.png", "w=50%", "id=a") == \
        "begin\nbitmap 2 1 format=rgb pixels=/wAA/wAA w=50% id=a\ncommit\n"
    (tmp_path / "script").write_text("begin\nasset red file=red.png\ncommit\n")
    assert printed("run", tmp_path / "script") == \
        "begin\nasset red w=2 h=1 format=rgb pixels=/wAA/wAA\ncommit\n"


def test_assets_take_their_own_size_or_the_given_one(daemon, badge):
    for name, *keys in ["own"], ["wide", "w=320"], ["high", "h=60"], ["both", "w=5", "h=50"]:
        daemon.ctl("asset", name, "file=-", *keys, input=BADGE)
    assert asset_sizes(daemon) == {"own": (8, 6), "wide": (320, 240), "high": (80, 60), "both": (5, 50)}
    daemon.draw("draw wide")
    assert difference(daemon.screenshot(), rsvg(badge, "-w", 320)).max() <= 1
    assert "file= can't go with" in daemon.ctl("asset", "a", f"file={badge}", "pixels=AAAA", status=1).stderr


def test_corpus_svgs_match_librsvg(start_daemon, corpus):
    daemon = start_daemon(600, 600)
    paths = sorted((corpus / "images/svg").iterdir())
    assert paths
    for path in paths:
        width, height = size_sent("--size", "600x600", "image", path)
        assert max(width, height) == 600
        expected = np.zeros((600, 600, 3), np.uint8)
        x, y = (600 - width) // 2, (600 - height) // 2
        expected[y:y + height, x:x + width] = rsvg(path, "-w", width, "-h", height)
        quality = psnr(show(daemon, path.read_bytes()), expected)
        print(path.name, quality)
        assert quality > 45, path.name


def test_tiger_has_no_width_and_is_shown_whole(start_daemon, corpus):
    def trim(picture):
        image = Image.fromarray(picture)
        return np.asarray(image.crop(image.getbbox()))

    path = corpus / "vector/tiger.svg"
    sized = path.read_text().replace('height="800"', 'width="800" height="800"', 1)
    expected = read_png(io.BytesIO(run("rsvg-convert", "-b", "black", input=sized.encode(),
                                       text=False).stdout))
    assert psnr(trim(show(start_daemon(800, 800), path.read_bytes(), "fit=none")), trim(expected)) > 45


@pytest.mark.parametrize("attributes, size", [
    ('width="1in" height="36pt"', (96, 48)), ('width="100%" height="100%" viewBox="5 5 40 10"', (40, 10)),
    ('height="20" viewBox="0 0 40 10"', (80, 20)), ('height="70"', (30, 20)), ("", (30, 20)),
])
def test_own_size_of_an_svg(tmp_path, attributes, size):
    path = tmp_path / "a.svg"
    path.write_text(f'<svg {attributes}><path d="M-5 9h30v20h-30z"/></svg>')
    assert size_sent("image", path, "fit=none") == size


@pytest.mark.parametrize("before, script", [
    ("layer p w=160 h=120", "image badge.svg layer=p"),
    ("layer main/p w=50% h=50%", "image badge.svg id=p"),
    ("layer p/q w=50% h=50%\nlayer p w=8 h=8",
     "begin\nlayer p w=320 h=240\nlayer p/q\nimage badge.svg\ncommit"),
    ("layer p w=8 h=8", "begin\nremove p\nimage badge.svg layer=p w=50%\ncommit"),
    ("layer main/p w=8 h=8", "begin\nclear\nimage badge.svg id=p w=50%\ncommit"),
    ("", "begin\nlayer p w=8 h=8\npush transform=scale(9)\nabort\nimage badge.svg w=50%"),
    ("", "push transform=translate(-100%,0)\npush transform=scale(4)\nimage badge.svg x=80 w=40"),
    ("", "push transform=scale(3)\npop\nimage badge.svg fit=none transform=scale(20)"),
])
def test_svg_is_rendered_at_the_size_shown(daemon, badge, before, script):
    daemon.draw(before)
    daemon.ctl("run", "-", input=script, cwd=badge.parent)
    expected = np.zeros((240, 320, 3))
    expected[:120, :160] = rsvg(badge, "-w", 160)
    assert difference(daemon.screenshot(), expected).max() <= 1


def test_info_tells_the_extents_on_the_way_to_a_layer(daemon):
    daemon.draw("layer a w=50% h=30", "layer a/b w=7", "layer other")
    extents = [reply for reply in daemon.ask("info layer=a/b/c") if reply.verb == "extent"]
    assert extents == [Reply.parse("extent a w=50% h=30 screen_w=320 screen_h=240"),
                       Reply.parse("extent a/b w=7 h=100%")]


@pytest.mark.parametrize("data", [
    ("\ufeff" + BADGE.replace("\n", "\r\n")).encode(), ("\ufeff\n  " + BADGE).encode(),
    BADGE.replace("UTF-8", "UTF-16").encode("utf-16"), BADGE.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    BADGE.replace("<svg", f"<!-- {'licence ' * 2000} -->\n<svg").encode(), gzip.compress(BADGE.encode()),
    BADGE.split("\n", 1)[1].replace('xmlns="http://www.w3.org/2000/svg"', "").encode(),
], ids=["windows", "blank line", "UTF-16", "Latin-1", "long comment", "svgz", "pasted from HTML"])
def test_svg_as_people_save_it(daemon, data):
    assert np.array_equal(show(daemon, data), show(daemon, BADGE.encode()))


def test_script_from_windows_finds_a_misnamed_file_and_what_that_links_to(daemon, tmp_path):
    Image.new("RGB", (4, 3), LIME).save(tmp_path / "linked.png")
    (tmp_path / "my logo.JPG").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 3">'
                                          '<image href="linked.png" width="4" height="3"/></svg>')
    (tmp_path / "script").write_bytes('\ufeffIMAGE\t"my logo.JPG" FIT=Cover\r\n\r\n'.encode())
    daemon.ctl("run", tmp_path / "script")
    assert pixel(daemon.screenshot(), 160, 120) == LIME


@pytest.mark.parametrize("line", ["image -", "asset a file=-"])
def test_script_on_standard_input_is_no_image(daemon, line):
    assert "holds the script" in daemon.ctl("run", "-", input=line, status=1).stderr


def refusal(daemon, data):
    """The message for a file that must be refused, and leave the picture that it would have replaced."""
    daemon.draw("clear id=photo fill=teal")
    result = daemon.ctl("image", "-", "id=photo", input=data, text=False, status=1)
    assert (daemon.screenshot() == (0, 128, 128)).all()
    assert result.stderr.count(b"\n") == 1
    return result.stderr.decode()


SAMPLES = {
    "PNG": lambda image: encode(image, "PNG"),
    "JPEG": lambda image: encode(image, "JPEG"),
    "JPEG progressive": lambda image: encode(image, "JPEG", progressive=True),
    "WebP": lambda image: encode(image, "WEBP"),
    "WebP animated": lambda image: encode(image, "WEBP", save_all=True, append_images=[image.rotate(90)]),
    "GIF": lambda image: encode(image, "GIF"),
    "GIF animated": lambda image: encode(image, "GIF", save_all=True, append_images=[image.rotate(90)]),
    "BMP": lambda image: encode(image, "BMP"),
    "SVG": lambda image: BADGE.strip().encode(),
    "SVG compressed": lambda image: gzip.compress(BADGE.encode()),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_truncated_file_is_refused(daemon, sample):
    data = SAMPLES[sample](clouds(160, 120))
    for size in 20, len(data) // 2, len(data) * 9 // 10, len(data) - 1:
        assert f"{sample.split()[0]} file is truncated" in refusal(daemon, data[:size]), size


@pytest.mark.parametrize("sample, start, filler", [
    ("PNG", 999, b"\1"), ("JPEG", 999, b"\xff\xd3"), ("JPEG", 999, b"\0" * 999), ("GIF", 810, b"\xff" * 99),
    ("WebP", 23, b"\0"), ("BMP", 14, b"\xff"), ("BMP", 21, b"\xff"),
], ids=range(7))
def test_damaged_file_is_refused(daemon, sample, start, filler):
    data = SAMPLES[sample](clouds(160, 120))
    damaged = data[:start] + filler + data[start + len(filler):]
    assert f"{sample} file is damaged: " in refusal(daemon, damaged)


@pytest.mark.parametrize("sample", [name for name in SAMPLES if "SVG" not in name])
def test_stray_bytes_give_a_picture_or_one_line(sample):
    chance = random.Random(sample)
    for _ in range(10):
        data = bytearray(SAMPLES[sample](clouds(24, 16)))
        data[chance.randrange(min(len(data), chance.choice([60, 9999])))] = chance.randrange(256)
        result = run(program("rasterctl"), "--print", "--size", "9x9", "image", "-", input=data, text=False,
                     status=None)
        assert result.returncode == 0 or result.stderr.startswith(b"rasterctl: standard input: ")
        assert bool(result.stdout) == (result.returncode == 0)


@pytest.mark.parametrize("data, cause", [
    (b"", "the file is empty"), (b"hello\n", "unknown image format"), (b"%PDF-1.7\n", "PDF is not supported"),
    (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC is not"), (b"\0\0\0\x1cftypavif\0\0\0\0", "AVIF is not"),
    (b"II*\0\10\0\0\0", "TIFF is not"), (b"\n<!DOCTYPE html>\n<title>404</title>", "HTML is not"),
    (b"<feed/>", "not valid"), (b'<svg width="0" height="5"/>', "width or height is 0"),
])
def test_other_files_are_named(daemon, data, cause):
    assert cause in refusal(daemon, data)


def test_unreadable_file_is_named(daemon, tmp_path):
    missing = run(program("rasterctl"), "--socket", tmp_path / "none", "image", tmp_path / "gone.png",
                  status=1)
    assert "gone.png: No such file or directory" in missing.stderr
    assert "Is a directory" in daemon.ctl("image", tmp_path, status=1).stderr
    daemon.draw("clear fill=teal")
    result = daemon.ctl("run", "-", input="begin\nclear\nasset a file=gone.png\ncommit\n", cwd=tmp_path,
                        status=1)
    assert "<stdin>:3: gone.png: No such file" in result.stderr
    assert pixel(daemon.screenshot(), 0, 0) == (0, 128, 128)


def test_bytes_after_the_picture_do_not_break_a_pipeline(daemon, tmp_path):
    (tmp_path / "motion.jpg").write_bytes(encode(clouds(32, 24), "JPEG") + bytes(1 << 20))
    with subprocess.Popen(["cat", tmp_path / "motion.jpg"], stdout=subprocess.PIPE) as cat:
        daemon.ctl("image", "-", stdin=cat.stdout)
    assert cat.returncode == 0


def test_size_past_the_limit_is_refused_from_the_header(daemon):
    header = b"IHDR" + struct.pack(">IIBBBBB", 20000, 13000, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\15" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\1\0IDAT"
    jpeg = bytearray(encode(clouds(8, 8), "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 13000, 20000)
    gif = bytearray(encode(clouds(8, 8), "GIF"))
    struct.pack_into("<HH", gif, 6, 20000, 13000)
    for data in png, jpeg, gif, bmp(20000, 13000, 24, 0, [], b""):
        assert "20000x13000 pixels is past the limit of 256 megapixels" in refusal(daemon, data)


def test_image_wider_than_the_daemon_takes(daemon):
    pixels = np.zeros((30, 40000, 3), np.uint8)
    pixels[:, :20000], pixels[:, 20000:] = RED, BLUE
    data = encode(Image.fromarray(pixels), "PNG")
    for keys in ["fit=stretch"], ["fit=cover"], ["fit=none", "x=-19840"]:
        screen = show(daemon, data, *keys)
        assert (pixel(screen, 150, 9), pixel(screen, 170, 9)) == (RED, BLUE), keys
    daemon.ctl("asset", "wide", "file=-", input=data, text=False)
    assert asset_sizes(daemon) == {"wide": (16384, 12)}


@pytest.mark.plain
@pytest.mark.parametrize("keys", [[], ["fit=none"], ["fit=cover", "w=300%", "h=300%"]])
def test_48_megapixel_jpeg_needs_under_100_mib(start_daemon, huge_jpeg, keys):
    daemon = start_daemon(3840, 2160)
    result = run("time", "-f", "%M", program("rasterctl"), "--socket", daemon.socket, "image", huge_jpeg,
                 *keys)
    print(keys, "peak KiB", result.stderr)
    assert int(result.stderr) < 100 * 1024
    assert difference(daemon.screenshot()[1000:1100, 1900:2000].mean(axis=(0, 1)), (191, 63, 63)).max() <= 4


@pytest.fixture(scope="module")
def huge_jpeg(tmp_path_factory):
    path = tmp_path_factory.mktemp("huge") / "huge.jpg"
    Image.fromarray(np.tile(noise(400, 400) // 2 + np.uint8([128, 0, 0]), (15, 20, 1))).save(path, quality=92)
    return path


def test_measure_prints_its_answer(daemon):
    reply = Reply.parse(daemon.ctl("measure", "one\ntwo", "size=20").stdout)
    assert (reply.verb, reply["lines"], reply["size"]) == ("measure", "2", "20")
    assert json.loads(daemon.ctl("--json", "measure", "one").stdout)["lines"] == 1
    daemon.draw("layer small h=100")
    answer = daemon.ctl("measure", "a", "size=10%", env={"RASTERD_LAYER": "small"}).stdout
    assert Reply.parse(answer)["size"] == "10"
