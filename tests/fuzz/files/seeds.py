"""Writes the seeds and the dictionary of a target in this folder: seeds.py NAME PLACE BUILD."""

import itertools
import re
import runpy
import struct
import sys
from pathlib import Path

import seeds_checkpoint
import seeds_loaders

ROOT = Path(__file__).resolve().parents[3]


def config():
    shipped = (ROOT / "systemd/rasterd.conf").read_text()
    for section in re.split(r"(?m)^(?=#?\[)", re.sub(r"(?m)^#(?: .*)?\n", "", shipped)):
        yield re.sub(r"(?m)^#", "", section).encode()
    yield "\ufeff[screen] ; note\r\nsize\u00a0= '800 \u00d7 480'\r\trotate: 90".encode()
    yield b'[output "DP-1"]\nmode=640x480@59.9Hz\nposition=3,4\nformat=rgb565'
    yield b'[daemon]\noutput=headless:8x8\n'
    yield b"".join(b"[output o%d]\n[device d%d]\n" % (i, i) for i in range(16))
    yield b"\xef\xbb\xbf# a calibration\r\n1.02 0 -1e-2\n0 0x1p0 .5\n"


def video():
    for chroma, keys, size in [("420jpeg", "", 24), ("420mpeg2", "fit=cover", 24), ("422", "w=9 h=50%", 32),
                               ("420paldv", "fit=none x=3.5", 24), ("444", "filter=nearest", 48),
                               ("mono", "fit=stretch", 16)]:
        yield (f"video - {keys}\nYUV4MPEG2 W4 H4 F30000:1001 Ip A4:3 C{chroma} XCOLORRANGE=FULL\n".encode()
               + (b"FRAME\n" + bytes(range(16, 16 + 4 * size, 4))) * 2)
    yield b"video - matrix=bt2020\nYUV4MPEG2 W301 H201\r\nFRAME Ip\n\x10\xeb"
    for size, keys in itertools.product(["3 5", "8192 1", "1 8192", "200 90"],
                                        ["format=yuv422p siting=center aspect=2", "range=full x=-9 w=1e6"]):
        yield f"planes {size} {keys}\n".encode() + bytes(range(40))


def vox():
    return runpy.run_path(str(ROOT / "tests/vox_files.py"))["SEEDS"]


def words_in(*patterns):
    """The short strings that some sources compare their input with, and their tags."""
    text = "".join(path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return ([word.encode() for word in re.findall(r'"([\w:=-]{2,32})"', text)]
            + ["".join(tag).encode() for tag in re.findall(r"TAG\('(.)', '(.)', '(.)', '(.)'\)", text)])


NUMBERS = [b"1e30", b"-1e12", b"1e-30", b"nan", b"inf", b"16384", b"2147483647", b"4294967296"]
PACKED = [struct.pack("<d", n) for n in (1e30, -1e30, 1e300, 1e-300)]
PACKED += [struct.pack("<q", 2**n) for n in (61, 62)]
TARGETS = {
    "config": (config, words_in("daemon/config/*.c")),
    "checkpoint": (seeds_checkpoint.seeds,
                   words_in("daemon/server/checkpoint/*.h") + seeds_checkpoint.WORDS + PACKED),
    "video": (video, words_in("clients/rasterctl/video_y4m.c", "protocol/spec/video.toml")),
    "vox": (vox, words_in("clients/loader/vox_file.c")),
    "loaders": (seeds_loaders.seeds, words_in("clients/loader/gltf*.c", "clients/loader/model_p*.c")),
}

if __name__ == "__main__":
    (seeds, words), place = TARGETS[sys.argv[1]], Path(sys.argv[2])
    for number, seed in enumerate(seeds()):
        (place / "seeds" / str(number)).write_bytes(seed)
    (place / "dictionary").write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n'
                                              for word in sorted({*words, *NUMBERS})))
