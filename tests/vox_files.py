"""Writes MagicaVoxel files."""

import struct


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def chunk(name, contents):
    return name.encode() + ints(len(contents), 0) + contents


def attributes(**pairs):
    texts = [text.encode() for key, value in pairs.items() for text in (f"_{key}", str(value))]
    return ints(len(pairs)) + b"".join(ints(len(text)) + text for text in texts)


def model(size, voxels):
    return chunk("SIZE", ints(*size)) + chunk("XYZI", ints(len(voxels)) + b"".join(map(bytes, voxels)))


def transform(number, child, layer=-1, frame=None, **pairs):
    return chunk("nTRN", ints(number) + attributes(**pairs) + ints(child, -1, layer, 1)
                 + attributes(**frame or {}))


def group(number, *children):
    return chunk("nGRP", ints(number, 0, len(children), *children))


def shape(number, index):
    return chunk("nSHP", ints(number, 0, 1, index, 0))


def ladder(levels, width):
    """A scene graph that unfolds to WIDTH ** LEVELS shapes."""
    last = 2 * levels
    steps = [transform(i, i + 1) + group(i + 1, *[i + 2] * width) for i in range(0, last, 2)]
    return [*steps, transform(last, last + 1), shape(last + 1, 0)]


def vox(*chunks):
    return b"VOX " + ints(150) + b"MAIN" + ints(0, sum(map(len, chunks))) + b"".join(chunks)


PALETTE = chunk("RGBA", b"".join(bytes([255 - i, i * 37 % 256, i * 101 % 256, 255]) for i in range(256)))
HOOK = model((3, 4, 5), [(0, 0, z, 1 + z) for z in range(5)] + [(1, 0, 4, 9), (2, 0, 4, 9), (0, 3, 0, 255),
                                                                (0, 1, 0, 7), (0, 1, 0, 8), (2, 2, 2, 0)])
PEG = model((1, 2, 1), [(0, 0, 0, 20), (0, 1, 0, 30)])
SCENE = [
    HOOK, PEG, transform(0, 1), group(1, 2, 4, 10, 11, 12),
    transform(2, 3, 0, {"t": "0 0 2"}, name="hook"), shape(3, 0),
    transform(4, 5, 0, {"r": 17, "t": "9 -2 1"}), group(5, 6, 7),
    transform(6, 3, 0, {"r": 105, "t": "1 4 0"}), transform(7, 8, 0, {"r": 20, "t": "-4 0 3"}), shape(8, 1),
    transform(10, 3, 0, {"t": "-6 0 0"}, hidden=1, name="spare"), transform(11, 5, 1, {"t": "0 0 9"}),
    transform(12, 3, 0, {"r": 20, "t": "-5 6 2"}),
    chunk("LAYR", ints(1) + attributes(hidden=1) + ints(-1)), chunk("NOTE", b"?"),
]
SEEDS = [vox(*SCENE), vox(HOOK, PALETTE), vox(chunk("PACK", ints(2)), PEG, HOOK), vox(PEG, *ladder(4, 2)),
         vox(PEG, *ladder(19, 2))]
