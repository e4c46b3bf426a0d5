"""Small files of each kind that loaders.c knows, after its two bytes of choices."""

import base64
import json
import struct

PICTURE, TGA, EXIF, GLTF, GLB, PLY, OBJ, STL, NAMELESS, HEIGHTS, RAW = range(11)


def bmp(depth, compression, extra, pixels, height=2):
    header = struct.pack("<I2i2H2I16x", 40, 3, height, 1, depth, compression, 0) + extra
    return b"BM" + struct.pack("<8xI", 14 + len(header)) + header + pixels


def gif_frame(x, y, width, height, disposal, interlace=0):
    """Codes of 8 bits, each a pixel of its own."""
    codes = bytes([128, *((x + i) % 4 for i in range(width * height)), 129])
    return (b"!\xf9\4" + struct.pack("<BHBx", disposal << 2 | 1, 5, 3)
            + struct.pack("<c4H3B", b",", x, y, width, height, interlace << 6, 7, len(codes)) + codes + b"\0")


def pictures():
    palette, pixels = bytes(range(64)), bytes(range(24))
    yield from (bmp(depth, 0, palette if depth <= 8 else b"", pixels) for depth in (1, 4, 8, 16, 24, 32))
    runs = b"\2\1\0\2\0\1\0\3\1\2\3\0\0\0\0\1"
    yield from (bmp(8, 1, palette, runs), bmp(4, 2, palette, runs))
    yield bmp(32, 6, struct.pack("<4I", 0xff, 0xff00, 0xff0000, 0xff000000), pixels, -2)
    yield b"BM" + struct.pack("<8x2I4H", 26, 12, 3, 2, 1, 24) + pixels
    start = b"GIF89a" + struct.pack("<2H3B", 5, 9, 0x81, 0, 0) + palette[:12]
    yield from (start + gif_frame(0, 0, 5, 9, 0, interlace) + b";" for interlace in (0, 1))
    yield (start + b"!\xff\x0bNETSCAPE2.0\3\1\2\0\0" + gif_frame(0, 0, 5, 9, 2) + gif_frame(1, 1, 2, 9, 3, 1)
           + gif_frame(2, 2, 1, 1, 1) + b";")
    yield b"\xef\xbb\xbf <svg/>"


def document(buffer, offset):
    """Refers to `arrays()`, which lie at OFFSET in the buffer."""
    def accessor(kind, count, start, component=5126, **more):
        return {"bufferView": 0, "byteOffset": start, "componentType": component, "type": kind,
                "count": count} | more

    sparse = {"count": 1, "indices": {"bufferView": 0, "byteOffset": 64, "componentType": 5121},
              "values": {"bufferView": 0}}
    return {
        "asset": {}, "buffers": [buffer],
        "bufferViews": [{"buffer": 0, "byteOffset": offset, "byteLength": 80}],
        "accessors": [accessor("VEC3", 3, 0), accessor("SCALAR", 3, 64, 5121), accessor("VEC4", 3, 68, 5121),
                      {"componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse},
                      accessor("MAT4", 1, 0), accessor("VEC2", 3, 0, 5122, normalized=True),
                      accessor("SCALAR", 3, 0)],
        "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
    }


def arrays():
    numbers = struct.pack("<16f", 0, 1, 2, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1)
    return numbers + bytes([0, 1, 2, 0, *[0, 0, 1, 0] * 3])


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def gltfs():
    plain = document({"uri": "data:;base64," + base64.b64encode(arrays()).decode()}, 0)
    yield plain
    yield document({"uri": "s%65lf", "byteLength": 80}, 0)
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 0, "JOINTS_0": 2, "WEIGHTS_0": 2, "COLOR_0": 2},
                 "indices": 1, "targets": [{"POSITION": 3, "NORMAL": 0}]}
    yield plain | {
        "meshes": [{"primitives": [primitive], "weights": [0.5]}], "scene": 0, "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "skin": 0, "children": [1], "name": "a", "rotation": [0, 1, 0, 1]},
                  {"matrix": [1, 0.5, 0, 0, 0, 2, 0, 0, 0, 0, -1, 0, 1, 2, 3, 1]}],
        "skins": [{"joints": [1], "inverseBindMatrices": 4}],
        "animations": [{"name": "go", "samplers": [{"input": 6, "output": 0, "interpolation": "STEP"}],
                        "channels": [{"sampler": 0, "target": {"node": 1, "path": "scale"}}]}],
    }
    transform = {"rotation": 1, "scale": [2, 2], "offset": [0, 1]}
    use = {"index": 0, "extensions": {"KHR_texture_transform": transform}}
    glass = {"KHR_materials_unlit": {}, "KHR_materials_transmission": {"transmissionFactor": 1}}
    glossy = {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": use, "diffuseFactor": [1, 0, 0, 1]}}
    for extensions in {}, glass, glossy:
        yield plain | {
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 5}, "material": 0}] * 2}],
            "materials": [{"pbrMetallicRoughness": {"baseColorTexture": use, "metallicFactor": 0.5},
                           "normalTexture": {"index": 0, "scale": 2}, "emissiveFactor": [1, 0, 0],
                           "alphaMode": "MASK", "extensions": extensions}],
            "textures": [{"source": 0, "sampler": 0}], "samplers": [{"wrapS": 33071}],
            "images": [{"bufferView": 0}], "extensionsRequired": ["KHR_texture_transform"],
        }


def models():
    yield from ((GLTF, compact(one)) for one in gltfs())
    text = compact(document({}, 0))
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 80, b"BIN") + arrays()
    yield GLB, struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks
    header = (b"ply\nformat %s 1.0\nelement vertex 3\nproperty short x\nproperty uchar diffuse_red\n"
              b"element face 1\nproperty list uchar uchar vertex_indices\nend_header\n")
    yield PLY, header % b"ascii" + b"1 2\n3 4\n5 6\n3 0 1 2\n"
    yield PLY, header % b"binary_big_endian" + bytes(9) + b"\3\0\1\2"
    cloud = (b"ply\nformat %s 1.0\nelement vertex 2\nproperty double x\nproperty float y\nproperty short z\n"
             b"property ushort red\nproperty uchar green\nproperty char blue\nproperty uchar alpha\n"
             b"property list uchar int more\nend_header\n")
    yield PLY, cloud % b"ascii" + b"5e6 1.5 -2 300 4 5 6 1 7\n5000001 nan 0 0 0 0 0 0\n"
    yield PLY, cloud % b"binary_little_endian" + struct.pack("<dfhH4B", 5e6, 1, -2, 300, 4, 5, 6, 0) * 2
    yield NAMELESS, b"\xef\xbb\xbf2\r\n1 2 3 -9 255 0 0 0 .6 .8\r\n\r\n4e1 5 6 7 0 9 0 0 -1 0 # c\r\n"
    yield NAMELESS, b'//X;Y;"Z";class;Intensity\n1,5;2;"3";"a b";4\n5;6.5;7;;8;\n'
    yield NAMELESS, b"1,2,3,0,0.6,0.8,0.5,1,0\n5400000.125,\t2,3,1,0,0,1,1,1"
    yield OBJ, b"\xef\xbb\xbfv 0 0 0\r\n  v 1 0 0\rv 0 1 \\\n 0\nf 1 2 3"
    yield STL, b"SOLID a\nvertex 0 0 0\nendsolid\n"
    yield NAMELESS, b"VOX " + struct.pack("<i4s2i4s5i4s3i4B", 150, b"MAIN", 0, 44, b"SIZE", 12, 0, 2, 2, 2,
                                          b"XYZI", 8, 0, 1, 1, 0, 1, 9)
    yield STL, bytes(80) + b"\1\0\0\0" + bytes(50)


def files():
    yield from ((PICTURE, data) for data in pictures())
    for kind, depth, pixels in [(2, 24, bytes(range(18))), (11, 8, b"\x82\7\2\1\2\3"),
                                (10, 32, b"\x85\1\2\3\4")]:
        yield TGA, struct.pack("<3B9x2H2B", 0, 0, kind, 3, 2, depth, 0x28) + pixels
    for order, start in ("<", b"II"), (">", b"Exif\0\0MM"):
        yield EXIF, start + struct.pack(order + "HIH2HIH2x", 42, 8, 1, 0x112, 3, 1, 6)
    for data in (b"P5 3 2 200\n" + bytes(range(0, 240, 40)), b"P5\n# a\r\n2 2\n4095 " + bytes(range(8))):
        yield HEIGHTS, data
    yield from ((RAW, bytes(range(size))) for size in (9, 18))
    for kind, data in models():
        yield from [(kind, data), (NAMELESS, data)][:1 if kind == GLTF else 2]


def seeds():
    for number, (kind, data) in enumerate(files()):
        yield bytes([kind, number % 32]) + data
