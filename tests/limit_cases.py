"""For each limit in protocol/limits.h, ways to send a given amount of the thing that it limits."""

import json
import os
import re
import socket
import struct
import tempfile
import zlib
from dataclasses import dataclass
from typing import Callable

import harness
from wire import HELLO, in_memfd, length, message, string, u32, whole, wire_id

LIMITS = {name: int(float(value)) for name, value in
          re.findall(r"^#define LIMIT_(\w+) (\S+)", (harness.ROOT / "protocol/limits.h").read_text(), re.M)}


# text, binary and file give a function that sends something to a daemon and returns its first refusal.

def first_error(replies):
    return next((reply["message"] for reply in replies if reply.verb == "error"), None)


def text(*lines):
    def send(daemon):
        with daemon.connect() as connection:
            return first_error(connection.ask(*(["begin", *lines, "commit"] if len(lines) > 1 else lines)))
    return send


def binary(*messages, memfd=None):
    """MEMFD is the size of one that is all zeros."""
    def send(daemon):
        with daemon.connect() as connection, open(os.memfd_create("zeros"), "wb") as zeros:
            zeros.truncate(memfd or 0)
            socket.send_fds(connection.socket, [HELLO], [zeros.fileno()] if memfd else [])
            connection.socket.sendall(b"".join(messages))
            return first_error(connection.finish())
    return send


def file(verb, suffix, data, *keys, size=None):
    """Zeros fill it up to SIZE."""
    def send(daemon):
        with tempfile.NamedTemporaryFile(suffix=suffix, buffering=0) as stream:
            stream.write(data)
            stream.truncate(size or len(data))
            result = daemon.ctl(verb, stream.name, *keys, status=None)
        assert result.returncode in (0, 1), result.stderr
        return result.stderr if result.returncode else None
    return send


def lengths(count, value=1):
    return struct.pack("<IB", count, 0) + struct.pack("<d", value) * count


def rect(x=0, **keys):
    return message("rect", x=length(x), y=length(0), w=length(9), h=length(9), **keys)


def from_zeros(verb, **keys):
    return binary(message(verb, 1, **keys), memfd=1 << 40)


def gray_asset(width, height):
    return from_zeros("asset", name=string("a"), w=whole(width), h=whole(height), format=u32(3),
                      pixels=in_memfd(min(width * height, 2 ** 32 - 1)))


def mesh(**keys):
    return from_zeros("mesh", name=string("m"), **keys)


def film(side, frames):
    return from_zeros("bitmap", columns=whole(side), rows=whole(side), format=u32(3),
                      pixels=in_memfd(side * side * frames), delays=lengths(frames, 1000))


def padded_message(size):
    head = message("path", data=string("M0 0H9V9"))
    if size <= LIMITS["MESSAGE_BYTES"]:
        return binary(message("path", data=string("M0 0H9V9".ljust(size - len(head) + 8))))
    return binary(u32(size) + wire_id("path") + bytes(size - 8))


def connections(count):
    def send(daemon):
        harness.wait_until(lambda: len(daemon.open_fds()) < daemon.idle_fds, "earlier connections are gone")
        crowd = [daemon.connect() for _ in range(count)]
        try:
            return first_error(crowd[-1].ask() if count <= LIMITS["USER_CONNECTIONS"] else [crowd[-1].read()])
        finally:
            for connection in crowd:
                connection.close()
            harness.wait_until(lambda: len(daemon.open_fds()) < daemon.idle_fds, "the crowd is gone")
    return send


def png(width, height):
    """Black, at a bit a pixel. One that is past the limits has no rows."""
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    fits = width * height <= LIMITS["FILE_PIXELS"]
    rows = zlib.compress(bytes(((width + 7) // 8 + 1) * height * fits), 1)
    header = chunk(b"IHDR", struct.pack(">IIB4x", width, height, 1))
    return file("image", ".png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b""))


def gif(side, frames, size=None):
    frame = b"," + struct.pack("<4H", 0, 0, 1, 1) + b"\0\2\2\x44\1\0"
    return file("image", ".gif", b"GIF89a" + struct.pack("<HH", side, side) + b"\x80\0\0\xff\0\0\0\0\0"
                + frame * frames + b";", size=size)


def y4m(width=1, rate="500:1"):
    return file("video", ".y4m", f"YUV4MPEG2 W{width} H1 F{rate} Cmono\nFRAME\n".encode() + bytes(width))


def gltf_of_zeros(size):
    """A few hundred bytes that stand for so many of positions."""
    return file("model", ".gltf", json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"componentType": 5126, "type": "VEC3", "count": size // 36 * 3}]}).encode())


def nodes(count, keys):
    return [f"node n{i} {keys}" for i in range(count)]


@dataclass
class Case:
    limit: str
    way: str
    send: Callable
    far: float = 100  # how many times the limit is far above it
    named: str = None  # in the refusal, if not the limit's value
    exact: bool = True  # whether one more than the limit is refused
    hungry: bool = False  # just below, it needs more memory than a user has
    starves: bool = False  # it runs out of memory on its way to the limit
    below: bool = True  # False where the work just below the limit takes many seconds


CAMERA = "camera eye=0,0,3 target=0,0,0"
HEAP = 'mesh heap positions="0,0,0 1,0,0 0,1,0" normals="0,0,1 0,0,1 0,0,1" indices="%s"' % (
    "0,1,2 " * 100000)
TRIANGLE = 'mesh m positions="0,0,0 1,0,0 0,1,0"'
WHITE_STOP = struct.pack("<4fB", 1, 1, 1, 1, 0)
STRANDS = 'mesh strands topology=lines positions="0,0,0 1,1,1" indices="%s"' % ("0,1 " * 200000)
MORPHS = 'mesh heap morphs="%s"' % ("0,1,0 " * 3 * 1024)
WORK = {"far": 10, "exact": False, "below": False}

CASES = [
    Case("MESSAGE_BYTES", "text", lambda n: text("rect 0 0 9 9".ljust(n))),
    Case("MESSAGE_BYTES", "binary", padded_message),
    Case("TEXT_BYTES", "text", lambda n: text(f"text 0 0 {'w' * n} w=300"), far=15),
    Case("TEXT_BYTES", "binary",
         lambda n: binary(message("text", x=length(0), y=length(0), string=string("w" * n))), far=15),
    Case("NAME_BYTES", "text", lambda n: text(f"layer {'n' * n}")),
    Case("NAME_BYTES", "joined",
         lambda n: text(f"rect 0 0 9 9 layer={'n' * (n // 2)} id={'n' * ((n - 1) // 2)}"), far=2),
    Case("NAME_BYTES", "binary", lambda n: binary(message("node", name=string("n" * n)))),
    Case("COORDINATE", "text", lambda n: text(f"circle 0 0 {n} stroke=white")),
    Case("COORDINATE", "path", lambda n: text(f'path "M0 0L{n} 9V-{n}"')),
    Case("COORDINATE", "binary", lambda n: binary(rect(x=n))),
    Case("NUMBER", "text", lambda n: text(f"node n mesh=box position={n:e},0,0"), named="1e", exact=False),
    Case("NUMBER", "binary",
         lambda n: binary(message("node", name=string("n"), position=struct.pack("<3d", n, 0, 0))),
         named="1e", exact=False),
    Case("INTEGER", "text", lambda n: text(f"layer a z={n}")),
    Case("INTEGER", "binary", lambda n: binary(message("layer", name=string("a"), z=whole(n)))),
    Case("DURATION_SECONDS", "text", lambda n: text(f"layer a ttl={n}s")),
    Case("DURATION_SECONDS", "binary",
         lambda n: binary(message("layer", name=string("a"), ttl=struct.pack("<d", n)))),
    Case("IMAGE_SIDE", "layer", lambda n: text(f"layer a w={n} h={n}", "circle 50% 50% 50% fill=blue")),
    Case("IMAGE_SIDE", "text", lambda n: text(f"asset a w={n} h=3 format=gray pixels={'AAAA' * n}"), far=10),
    Case("IMAGE_SIDE", "memfd", lambda n: gray_asset(n, 1)),
    Case("IMAGE_SIDE", "square", lambda n: gray_asset(n, n), hungry=True),
    Case("PIXEL_BYTES", "memfd", lambda n: from_zeros(
        "asset", name=string("a"), w=whole(16384), h=whole(16384), pixels=in_memfd(n)), far=3.9, hungry=True),
    Case("FILE_PIXELS", "png", lambda n: png(16000, -(-n // 16000)), far=50, named="256 megapixels"),
    Case("FILE_SIDE", "png", lambda n: png(n, 1)),
    Case("IMAGE_FILE_BYTES", "gif", lambda n: gif(1, 1, size=n)),
    Case("MODEL_FILE_BYTES", "obj",
         lambda n: file("model", ".obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", size=n), below=False),
    Case("MODEL_UNFOLDING", "gltf", lambda n: gltf_of_zeros(1024 * n), far=100, exact=False),
    Case("VIDEO_SIDE", "y4m", lambda n: y4m(width=n)),
    Case("VIDEO_SIDE", "memfd", lambda n: from_zeros("planes", columns=whole(n), rows=whole(n), format=u32(4),
                                                     pixels=in_memfd(n * n)), far=7, hungry=True),
    Case("VIDEO_RATE", "y4m", lambda n: y4m(rate=f"{n}:1")),
    Case("VIDEO_FRAME_SECONDS", "y4m", lambda n: y4m(rate=f"1:{n}"), below=False),
    Case("BEZIER_POINTS", "text", lambda n: text(f'bezier "{"1,9 " * n}"'), far=1000),
    Case("BEZIER_POINTS", "binary", lambda n: binary(message("bezier", points=lengths(2 * n))), far=1000),
    Case("DASHES", "text", lambda n: text(f'line 0 0 99 99 dash="{"1 " * n}"'), far=1000),
    Case("DASHES", "binary", lambda n: binary(rect(dash=lengths(n))), far=1000),
    Case("GRADIENT_STOPS", "text", lambda n: text(f"rect 0 0 9 9 fill=linear(0,0,9,0{',blue' * n})")),
    Case("GRADIENT_STOPS", "binary",
         lambda n: binary(rect(fill=b"\3" + length(1) * 3 + length(9) + u32(n) + WHITE_STOP * n))),
    Case("TRANSFORM_STEPS", "text", lambda n: text(f'rect 0 0 9 9 transform="{"rotate(1) " * n}"'), far=1000),
    Case("TRANSFORM_STEPS", "binary",
         lambda n: binary(rect(transform=u32(n) + struct.pack("<2Bd", 5, 0, 0) * n)), far=1000),
    Case("FILM_FRAMES", "gif", lambda n: gif(1, n)),
    Case("FILM_FRAMES", "memfd", lambda n: film(1, n), far=10),
    Case("FILM_PATCH_NUMBERS", "text", lambda n: text(
        f'bitmap 1 1 format=gray pixels=AA== delays="{"99 " * 10000}" patches="{"0 " * (n - 4)}"'),
         far=10, exact=False),
    Case("FILM_PIXELS", "memfd",
         lambda n: film(1000, -(-n // 1000000)), far=10, named="100 megapixels", hungry=True),
    Case("FILM_FILE_PIXELS", "gif",
         lambda n: gif(2000, -(-n // 4000000)), far=20, named="2000 together", below=False),
    Case("LAYER_REELS", "text",
         lambda n: text(*[f"clock {i % 40 * 8} {i // 40 * 6} size=3 format=%Y" for i in range(n)])),
    Case("CLOCK_FORMAT_BYTES", "text", lambda n: text(f"clock 0 0 format={'f' * n}")),
    Case("MESH_TRIANGLES", "memfd",
         lambda n: mesh(positions=in_memfd(9), indices=in_memfd(3 * n)), far=80, hungry=True),
    Case("MESH_TRIANGLES", "points",
         lambda n: mesh(positions=in_memfd(9), indices=in_memfd(n), topology=u32(3)),
         far=3, hungry=True),
    Case("MESH_VERTICES", "memfd", lambda n: mesh(positions=in_memfd(3 * n)), far=25, hungry=True),
    Case("SCENE_LIGHTS", "text",
         lambda n: text(*[f"light l{i} from=1,2,3" for i in range(n)], "node n mesh=box")),
    Case("PARTICLES", "text", lambda n: text(f"particles p rate={n} life=1 visible=off")),
    Case("PARTICLE_STOPS", "text", lambda n: text(f'particles p size="{"0.1 " * n}" time=0')),
    Case("PASSES", "text", lambda n: text(f"scene . passes={n}")),
    Case("COLLISIONS", "text", lambda n: text(f"node n\ncollisions count={n}")),
    Case("BOUNCES", "text", lambda n: text(f"scene . bounces={n}")),
    Case("VOXEL_COORDINATE", "text", lambda n: text(f"voxels v box={-n},{-n},{-n},{n},{n},{n}")),
    Case("VOXEL_RADIUS", "text", lambda n: text(f"voxels v ball=0,0,0,{n} color=none")),
    Case("JOINTS", "text", lambda n: text("node n", f"joint n {n - 1} n")),
    Case("CLIPS", "text", lambda n: text("node n", f"keyframes n times=0 values=0,0,0 clip={n - 1}")),
    Case("MORPH_TARGETS", "text", lambda n: text(f'{TRIANGLE} morphs="{"0 " * 9 * n}"'), far=50),
    Case("MORPH_TARGETS", "memfd", lambda n: mesh(positions=in_memfd(9), morphs=in_memfd(9 * n)), far=5000),
    Case("MORPH_TARGETS", "weights", lambda n: text("node n", f'morph n weights="{"0 " * n}"')),
    Case("USER_LAYERS", "text", lambda n: text(*[f"layer l{i}" for i in range(n - 1)]), far=10),
    Case("USER_ASSETS", "text",
         lambda n: text(*[f"asset a{i} w=1 h=1 format=gray pixels=AA==" for i in range(n)]), far=3),
    Case("USER_NODES", "text", lambda n: text(*nodes(n, "")), far=4, exact=False, hungry=True, starves=True),
    Case("USER_CONNECTIONS", "sockets", connections, far=3),
    Case("TYPED_BYTES", "text", lambda n: text(f"inject text {'t' * n}"), far=15),
    Case("LAYER_DEPTH", "text", lambda n: text("layer " + "/".join("d" * n)), far=15),
    Case("LAYER_DEPTH", "binary", lambda n: binary(message("layer", name=string("/".join("d" * n)))), far=15),
    Case("PUSH_DEPTH", "text", lambda n: text(*['push clip="M0 0H99V99"'] * n, "rect 0 0 99 99"), far=1000),
    Case("NODE_DEPTH", "text",
         lambda n: text("node n0", *[f"node n{i} parent=n{i - 1}" for i in range(1, n)])),
    Case("SHAPE_EDGES", "text", lambda n: text(
        f'path "{"M9 120H311" * (n // 150000)}" stroke=white width=200 dash=0.13 cap=round'), **WORK),
    Case("SHAPE_EDGE_PIXELS", "text", lambda n: text(
        "layer big w=16384 h=16384", f'polygon "{"0,0 100%,100% " * (n // 65536)}"'), **WORK | {"far": 1.2}),
    Case("TEXT_PICTURE_PIXELS", "text", lambda n: text(
        "layer big w=2000 h=2000",
        'text 0 0 "%s" size=1500 spacing=0.00001' % ("\U0001F600\\n" * (n // 2500000))), **WORK),
    Case("VIEW_TRIANGLES", "text",
         lambda n: text(CAMERA, HEAP, *nodes(n // 100000, "mesh=heap")), **WORK | {"far": 1.5}),
    Case("VIEW_LINES", "text", lambda n: text(CAMERA, STRANDS, *nodes(n // 200000, "mesh=strands")), **WORK),
    Case("VIEW_PIXELS", "text", lambda n: text(
        "scene big w=2000 h=2000", CAMERA, HEAP,
        *nodes(n // 3000000000, "mesh=heap scale=9,9,9 position=-4,-4,0")), **WORK),
    Case("POSE_VERTICES", "text", lambda n: text(HEAP, MORPHS, "node top", "morph top weights=1",
                                                 *nodes(n // 100000000, "mesh=heap parent=top")), **WORK),
]

# Limits that no one command passes, or past which nothing is refused, and the test that covers each.
ELSEWHERE = {
    "VIEWERS": "test_vnc.py::test_viewers_are_limited",
    "USER_FADING_LAYERS": "test_fades.py::test_past_the_limit_on_old_pictures_a_change_shows_at_once",
    "USER_MEMORY_PERCENT": "test_memory.py::test_limits_are_shares_of_the_cap",
    "TOTAL_MEMORY_PERCENT": "test_memory.py::test_limits_are_shares_of_the_cap",
    "STROKED_POINTS": "test_clouds.py::test_points_are_sized_by_their_spacing_unless_few_or_given_a_width",
    "PENDING_FDS": "test_connection.py::test_surplus_descriptors_are_closed",
    "USER_FDS": "test_fairness.py::test_descriptors_past_a_users_limit_wait_in_their_sockets",
    "USER_WAITING_BYTES": "test_fairness.py::test_what_waits_for_a_connection_is_bounded",
    "CANVAS_SIDE": "unit/draw/test_costs.c::too_wide_a_canvas_is_refused",
    "EVENT_HISTORY_BYTES": "test_events.py::test_past_the_limit_a_reader_is_told",
    "REPLY_BACKLOG_BYTES": "test_fairness.py::test_a_client_that_never_reads_holds_up_nobody",
    "REPLY_STALL_SECONDS": "test_fairness.py::test_a_client_that_never_reads_holds_up_nobody",
    "USER_BLENDED_PIXELS":
        "test_stalls.py::test_a_user_with_too_much_to_blend_loses_only_its_own_lowest_layers",
    "USER_SCREENFULS": "unit/core/test_crowds.c::a_large_display_allows_its_screenfuls",
    "BATCH_SECONDS": "unit/core/test_pool.c::endless_jobs_let_others_finish_and_can_be_stopped",
    "STATE_MEMORY_PERCENT": "test_memory.py::test_a_state_directory_in_ram_fits_beside_full_users",
    "RESTORE_RENDER_SECONDS":
        "unit/checkpoint/test_checkpoint.c::rendering_ends_with_its_time_and_the_restore_goes_on",
}
