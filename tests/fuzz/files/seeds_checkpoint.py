"""The stored samples and a few states in text, in the form that checkpoint_seal.h describes."""

import struct
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "checkpoints"
MARK = b"\xfe\xca"
LONGEST = 8192
WORDS = [MARK + bytes([letter]) for letter in b"rc{}btxusd"]
LINKS = {b"layr", b"pixl", b"spix", b"scen", b"part", b"tile", b"asst", b"imag", b"reel", b"belo", b"arry",
         b"voxl"}


def piece(letter, tag=b"....", value=b""):
    return MARK + letter + tag + value


def blob(tag, *pieces):
    return piece(b"{", tag) + b"".join(pieces) + piece(b"}")


def commands(*lines):
    return b"".join(piece(b"c", value=line.encode()) for line in lines)


def unpack_lz4(block):
    out, at = bytearray(), 0

    def length(nibble):
        nonlocal at
        total, more = nibble, nibble == 15
        while more:
            total, more, at = total + block[at], block[at] == 255, at + 1
        return total

    while True:
        token, at = block[at], at + 1
        count = length(token >> 4)
        out += block[at:at + count]
        if (at := at + count) == len(block):
            return bytes(out)
        distance, at = int.from_bytes(block[at:at + 2], "little"), at + 2
        count = length(token & 15) + 4
        out += (out[-distance:] * (count // distance + 1))[:count]


def read_pack(data):
    blobs, at = {}, 0
    while at < len(data):
        name, size = struct.unpack_from("<8x16sI", data, at)
        blobs[name] = unpack_lz4(data[at + 32:at + 32 + size])
        at += 32 + size
    return blobs


def open_records(data, blobs, within=b""):
    """A piece, or a nest of them, for each record."""
    at = 0
    while at < len(data):
        tag, size = struct.unpack_from("<4sI", data, at)
        value, at = data[at + 8:at + 8 + size], at + 8 + size
        if tag not in LINKS or not value:
            yield piece(b"r", tag, value)
        elif tag == b"tile":
            yield piece(b"t", tag, blobs[value][:8])
        elif tag == b"part" and within in (b"imag", b"arry"):
            yield piece(b"b", tag, blobs[value])
        else:
            yield blob(tag, *open_records(blobs[value], blobs, tag))


def from_samples():
    """Each sample whole, and each of its layers alone, which is quicker to try."""
    for folder in sorted(SAMPLES.iterdir()):
        blobs = read_pack((folder / "pack-0000000000000001").read_bytes())
        pieces = list(open_records((folder / "root").read_bytes()[24:], blobs))
        screen = b"".join(one for one in pieces if not one.startswith(MARK + b"{"))
        yield b"".join(pieces)
        yield from (screen + one for one in pieces if one.startswith(MARK + b"{"))


def layer(keys, *pieces):
    return blob(b"layr", commands(f"layer {keys}"), piece(b"r", b"age ", struct.pack("<q", len(keys))),
                piece(b"r", b"size", struct.pack("<2i", 80, 60)), *pieces)


def picture(tag):
    return blob(tag, piece(b"r", b"size", struct.pack("<2i", 80, 60)),
                piece(b"r", b"extn", struct.pack("<4i", 0, 0, 2, 1)),
                blob(b"part", piece(b"t", b"tile", b"\x10\x20\x30\x80"), piece(b"r", b"colr", b"\1\2\3\xff")))


def image(role, rows):
    pixels = blob(b"imag", piece(b"b", b"part", b"\1\2\3\xff" * 2 * rows))
    return (piece(b"r", b"key ", struct.pack("<I", role))
            + blob(b"asst", commands(f"asset a w=2 h={rows}"), pixels))


def reel(*pieces):
    return blob(b"reel", piece(b"r", b"rset", struct.pack("<q4i", 5, 80, 60, 60, 0)), *pieces)


def moving_scene():
    glide = piece(b"r", b"glid", struct.pack("<2q4i6d", 5, 10**18, 0, 2, 3, 1, 0, 1, 4, 1, 2, 5))
    view = piece(b"r", b"view", struct.pack("<5d2qq3dqd2q", 9, 9, 1, 1, 0, 5, 0, 5, 9, 9, 1, 7, 0, 5, 9))
    objects = commands(
        'mesh t positions="0,0,0 1,0,0 0,1,0" morphs=0,0,1,0,0,1,0,0,1 joints=0,0,0,0,0,0,0,0,0,0,0,0 '
        "weights=1,0,0,0,1,0,0,0,1,0,0,0", "node n mesh=t", "node bone parent=n", "joint n 0 bone",
        "keyframes bone property=position times=0,1 values=0,0,0,1,1,1 title=go", "morph n weights=0.5",
        "node n animation=0 spin=9 time=1s")
    return layer("m w=20 h=20", view,
                 blob(b"scen", blob(b"part", commands("camera eye=0,1,4"), glide, objects, glide)))


def voxel_scene():
    cube = piece(b"r", b"brck", struct.pack("<5I", 0x01ff0000, 126 << 25, *[127 << 25 | 0x0100ff00] * 3))
    for height in range(13):
        cube = piece(b"r", b"fork") + cube + piece(b"r", b"colr", struct.pack("<I", (height == 0) << 24)) * 7
        cube = blob(b"voxl", cube) if height % 6 == 0 else cube
    return layer("v w=20 h=20", blob(b"scen", blob(b"part", commands("voxels v detail=3"), cube)))


def seeds():
    yield from (seed for seed in from_samples() if len(seed) <= LONGEST)
    yield moving_scene()
    yield voxel_scene()
    yield from (layer("w w=20 h=20", blob(b"scen", blob(b"part", commands(line))))
                for line in ("terrain t seed=3 resolution=9 width=4", "particles p preset=fire rate=20"))
    plain = layer("a", picture(b"pixl"))
    yield layer("a scale=2 rotate=30 ttl=9s") + layer("a/b x=10% w=30 opacity=0.5 modal=on", picture(b"pixl"))
    yield plain + piece(b"u", b"\7\0\0\0") + plain + piece(b"r", b"lost", struct.pack("<3I", 9, 1, 1))
    yield plain + commands("power off", "brightness 40%") + piece(b"r", b"idle", bytes(40 + 16 * 64))
    yield layer("s w=20 h=20", blob(b"scen", blob(b"part", commands(
        "scene . background=navy", "camera eye=0,1,4", "light sun from=1,2,3", "material m color=red",
        'mesh t positions="0,0,0 1,0,0 0,1,0"', "node n mesh=t material=m spin=9",
        "node c parent=n mesh=box"))))
    clock = commands("push fill=pattern(a)", 'clock 1 9 format="%H:%M:%S" size=9')
    yield layer("f", picture(b"belo"), reel(clock, image(1, 1)))
    yield layer("g", reel(commands("bitmap 2 2 delays=100,50 patches=0,0,2,1"), image(0, 3)))
    for attempts, flags in (3, 1), (5, 1), (0, 3):
        yield plain + piece(b"s", value=struct.pack("<q2I", 70000, attempts, flags))
    for file in range(4):
        yield plain + piece(b"d", struct.pack("<2BH", file, 1, 9)) + piece(b"d", struct.pack("<2BH", 1, 0, 9))
