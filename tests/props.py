"""The small made-up files that the manual's examples name."""

import base64
import json
import struct

import numpy as np
from PIL import Image

import vox_files

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "<f4")
OBJ = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
STL = bytes(80) + struct.pack("<I", 1) + bytes(12) + CORNERS.tobytes() + bytes(2)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><circle cx="4" cy="4" r="3"/></svg>'
Y4M = b"YUV4MPEG2 W4 H4 F100:1 C420\nFRAME\n" + bytes(24)


def glb():
    """A triangle in the part `Valve`, with the clips `Run` and `Open`."""
    data = CORNERS.tobytes() + struct.pack("<3f", 0, 1, 2)
    clip = {"channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            "samplers": [{"input": 1, "output": 0}]}
    document = json.dumps({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "name": "Valve"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [clip | {"name": name} for name in ("Run", "Open")],
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": kind, "byteOffset": offset}
                      for kind, offset in (("VEC3", 0), ("SCALAR", CORNERS.nbytes))],
    }).encode()
    document += b" " * (-len(document) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(document), len(document), b"JSON") + document


def make(path):
    """Writes a file of the kind that its name suggests, if that is a kind of picture, model or video."""
    contents = {".obj": OBJ, ".stl": STL, ".svg": SVG, ".y4m": Y4M, ".mp4": Y4M, ".glb": glb(),
                ".vox": vox_files.vox(vox_files.HOOK)}
    frames = [Image.new("RGB", (8, 8), color) for color in ("teal", "gold")]
    if path.suffix in contents:
        path.write_bytes(contents[path.suffix])
    elif path.suffix in (".gif", ".webp"):
        frames[0].save(path, save_all=True, append_images=frames[1:], duration=100)
    elif path.suffix in (".png", ".jpg"):
        frames[0].save(path)
