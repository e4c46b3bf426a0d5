"""One daemon after another on a state directory, and lines that give them something to keep."""

import base64
import contextlib
import random
import resource
import shutil
import signal

import numpy as np

import harness
from harness import wait_until
from pictures import pixel

SAMPLES = harness.ROOT / "tests/checkpoints"
NOTICE_BACKGROUND = (0x14, 0x1A, 0x24)
LAYERS = [
    "clear fill=#203040",
    "circle 30% 40% 50.3 fill=#ff800080 stroke=white width=3",
    "layer panel x=10.5% y=20 w=150 h=45% z=2 opacity=0.7",
    "clear fill=teal",
    "line 0 0 100% 100% width=5 id=slash z=-1",
    "rect 10 10 70 70 fill=gold id=box",
    "layer hidden visible=off",
    "clear fill=red",
    "layer older z=2",
    "rect 100 60 90 90 fill=purple",
    "layer empty/inner",
]
SCENE = [
    "scene view x=50% w=50% z=3 background=#10305080 ambient=rgb(40,50,60) samples=1",
    "camera eye=1,2,5 target=0,0.1,0 up=0.1,1,0 fov=50 near=0.5 far=40",
    "light sun from=1,2,3 color=#fff4e0 intensity=0.9",
    "light bulb type=point from=0,0,0 color=blue intensity=0.3",
    "node group rotation=0,20,5",
    "node first position=0,0,0.5",
    'mesh quad positions="-1,-1,0 1,-1,0 1,1,0 -1,1,0" indices=0,1,2,0,2,3 uvs=0,0,1,0,1,1,0,1 '
    'normals="0,0,1 0,0.3,1 0,0,1 0.3,0,1" colors="1,0,0,1 0,1,0,1 0,0,1,1 1,1,1,0.5"',
    'mesh tri positions="-1,0,0 1,0,0 0,1.5,0" owner=group',
    'mesh gone positions="-9,-9,0 9,-9,0 0,9,0"',
    "material clay shading=gouraud color=#e07030 specular=0.7 shininess=9 twosided=on owner=first",
    "material glass shading=unlit color=#40ff4080 specular=1e30",
    "node first mesh=tri material=glass",
    "node group material=clay",
    "node part parent=group mesh=tri material=glass part=on scale=1,0.5,2 position=0,-1.5,0",
    "node back mesh=quad position=0,0,-1",
    "node same-depth mesh=quad material=clay position=0.5,0,-1",
    "node unseen mesh=quad visible=off position=0,0,2",
    "node orphan mesh=gone",
    "remove gone kind=mesh",
    'mesh gone positions="-9,-9,0 9,-9,0 0,9,0"',
    "rect 5 5 20 20 fill=pink",
    "scene framed w=30% h=30% y=70% z=4",
    "camera ortho=3",
    'mesh tri positions="-1,0,0 1,0,0 0,1.5,0"',
    "node only mesh=tri",
]
ASSET = "asset dots w=2 h=1 format=rgba pixels=/wAA/wD/AIA="
LOOKS = [
    "asset wide w=2 h=1 format=rgb pixels=/4AAAID/",
    "asset tall w=1 h=2 format=rgb pixels=/4AAAID/",
    "scene looks w=50% y=40% h=60% z=5 background=white ground=on shadowsize=256 cascades=1 softness=2 "
    "environment=0.6 exposure=1.5",
    "camera eye=0,3,6 target=0,0,0",
    "light spot type=spot from=2,5,1 target=0,0,0.5 angle=40 inner=10",
    "light beam type=spot from=-2,3,3 direction=1,-2,-2 color=red shadow=off",
    "material metal shading=pbr texture=wide metalroughmap=tall normalmap=tall occlusionmap=wide "
    "emissivemap=tall emissive=0.3 normalscale=0.2 occlusion=0.7 metallic=0.4 roughness=0.8",
    "material tiles shading=unlit texture=dots alpha=mask cutoff=0.7 wrap=mirror wrapv=clamp filter=nearest",
    "material cage wireframe=dashed edgeangle=30 edgecolor=navy linewidth=2",
    "material ink color=green linewidth=3",
    "material bare maps=texture filter=nearest",
    'mesh sheet positions="-1,0,0 1,0,0 0,2,0" uvs=-2,0,2,0,0,3',
    'mesh rod topology=lines positions="-2,0,1 2,1,1"',
    "node ball mesh=sphere material=metal scale=1.5 quaternion=0.2,0.5,0,1",
    "node sheet mesh=sheet material=tiles position=-1,0,-1",
    "node cage mesh=box material=cage position=1.5,0,0",
    "node rod mesh=rod material=ink",
    "node slab mesh=plane material=bare position=-1.5,0,1",
    "remove tall kind=asset",
]
# Each of these shows whether something that the first picture hides was kept.
LATER = [
    ["camera scene=view", "camera scene=framed"],
    ["camera scene=view eye=-2,1,-4"],
    ["camera scene=view eye=0,0,6", "node unseen scene=view visible=on scale=0.3"],
    ["remove first kind=node scene=view"],
    ["remove group kind=node scene=view", "node new scene=view mesh=tri"],
    ["layer hidden visible=on opacity=0.3", "layer panel w=200 z=2", "layer young z=2", "circle 120 90 30"],
    ["layer view w=40%", "remove panel/box"],
]


class Kiosk:
    """One daemon after another on the same state directory."""

    def __init__(self, start_daemon, state):
        self.start_daemon, self.state, self.daemon = start_daemon, state, None

    def start(self, width=320, height=240):
        self.daemon = self.start_daemon(width, height, "--state-dir", self.state)
        return self.daemon

    def end(self, how=signal.SIGTERM):
        self.daemon.process.send_signal(how)
        status, log = self.daemon.process.wait(harness.TIMEOUT), self.daemon.log()
        self.daemon.clients.close()
        shutil.rmtree(self.daemon.folder)
        assert status == (0 if how == signal.SIGTERM else -how), log
        assert not harness.SANITIZER_REPORT.search(log), log

    def restart(self, how=signal.SIGTERM, *size):
        self.end(how)
        return self.start(*size)

    def root(self):
        with contextlib.suppress(FileNotFoundError):
            return (self.state / "root.copy").read_bytes()

    def save(self, *lines):
        """Draws, and waits for the next checkpoint."""
        before = wait_until(self.root, "the screen's size is saved")
        self.daemon.draw("begin", *lines, "commit")
        wait_until(lambda: self.root() not in (None, before), "the change is saved")

    def sizes(self):
        sizes = {}
        for path in self.state.iterdir():
            with contextlib.suppress(FileNotFoundError):
                sizes[path.name] = path.stat().st_size
        return sizes

    def bytes_to_save(self, *lines):
        wait_until(self.root, "the screen's size is saved")
        before = self.sizes()
        self.save(*lines)
        appended_to = {name: size for name, size in before.items() if name.startswith("pack")}
        return sum(size - appended_to.get(name, 0) for name, size in self.sizes().items())

    def problems(self):
        return " ".join(reply["message"] for reply in self.daemon.ask("doctor")
                        if reply.verb == "problem" and reply.args[0] in ("restart", "state directory"))

    def out_of_service(self):
        shown = pixel(self.daemon.screenshot(), 0, 0) == NOTICE_BACKGROUND
        assert shown == ("out of service" in self.problems())
        return shown


def noise(seed, width, height, count):
    """Lines that leave no tile of a layer plain, or like another."""
    rng = random.Random(seed)
    return [f"line {rng.uniform(0, width):.2f} 0 {rng.uniform(0, width):.2f} {height} "
            f"stroke=#{rng.getrandbits(24):06x}c0" for _ in range(count)]


def noisy_asset(name, seed):
    """400 KiB that don't compress."""
    pixels = base64.b64encode(random.Random(seed).randbytes(320 * 320 * 4)).decode()
    return f"asset {name} w=320 h=320 pixels={pixels}"


def big_mesh(vertices):
    numbers = np.random.default_rng(1).uniform(-0.01, 0.01, (vertices // 3000, 9000))
    return [f"mesh big positions={','.join(f'{n:.6f}' for n in chunk)} more={'on' if i else 'off'}"
            for i, chunk in reversed(list(enumerate(numbers)))]


def limit_files(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
