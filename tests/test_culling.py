"""Culling changes no pixel: two scenes side by side get the same commands, and one has cull=off."""
import base64
import math
import random

import numpy as np
import pytest

WIDTH, HEIGHT = 150, 101
ROOM, SIDE = 4, 5
HOLES = base64.b64encode(bytes([255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0, 0, 90, 200, 90, 255])).decode()
SOLID = ["shading=phong", "shading=flat", "shading=gouraud", "shading=unlit", "shading=pbr", "twosided=on"]
ODD = ["texture=holes alpha=mask filter=nearest", "texture=holes", "transmit=0.9", "reflect=0.8",
       "wireframe=on linewidth=9", "wireframe=over", "wireframe=hidden", "wireframe=dashed", "linewidth=40"]
MESHES = ["box"] * 8 + ["plane", "cylinder", "veiled", "twice", "rods", "dots"]


def vector(*values):
    return ",".join(f"{value:.9g}" for value in values)


class Maker:
    """Makes a floor of rooms, and then changes it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.parents, self.made = [], {}, 0

    def colour(self):
        return f"#{self.random.randrange(1 << 24):06x}"

    def spot(self, low=0.0):
        return [self.random.uniform(low, ROOM * SIDE), self.random.uniform(0.2, 2.6),
                self.random.uniform(low, ROOM * SIDE)]

    def material(self, odd):
        if self.random.random() < odd:
            return f"odd{self.random.randrange(len(ODD))}"
        return f"solid{self.random.randrange(len(SOLID))}"

    def node(self, keys, parent=""):
        self.made += 1
        name = f"n{self.made}"
        self.nodes.append(name)
        self.parents[name] = parent
        return f"node {name} parent={parent} {keys}" if parent else f"node {name} {keys}"

    def clutter(self, parent=""):
        rng = self.random
        at = [rng.uniform(-1, 1) for _ in range(3)] if parent else self.spot()
        keys = (f"mesh={rng.choice(MESHES)} position={vector(*at)} "
                f"rotation={vector(*(rng.choice([0, rng.uniform(0, 360)]) for _ in range(3)))} "
                f"scale={vector(*(rng.choice([1, 1, 1, -1]) * rng.uniform(0.2, 0.9) for _ in range(3)))}")
        # A second in the very same place ties with the first in every sample.
        return [self.node(f"{keys} material={self.material(0.25)} part={rng.choice(['on', 'off'])}", parent)
                for _ in range(rng.choice([1, 1, 1, 2]))]

    def wall(self, x, z, across):
        """Two halves, which meet, leave a crack or leave a doorway. A plane hides nothing from behind."""
        rng = self.random
        gap = rng.choice([0, 0, 0, 0.002, 0.03, 1])
        mesh, material = rng.choice(["box", "box", "box", "plane"]), self.material(0.15)
        for side in (-1, 1):
            along = ROOM / 2 + side * (ROOM + gap) / 4
            at = (x + along, 1.5, z) if across else (x, 1.5, z + along)
            yield self.node(f"mesh={mesh} material={material} position={vector(*at)} "
                            f"rotation=90,{0 if across else 90},0 scale={(ROOM - gap) / 2},0.1,3")

    def camera(self):
        rng = self.random
        eye, angle = self.spot(), rng.uniform(0, 2 * math.pi)
        if rng.random() < 0.2:
            eye[0] = ROOM * rng.randrange(1, SIDE) + rng.uniform(-0.08, 0.08)
        target = eye[0] + math.sin(angle), eye[1] + rng.uniform(-0.3, 0.3), eye[2] + math.cos(angle)
        if rng.random() < 0.6:
            target = self.spot()
        keys = rng.choice(["", "", "", "near=0.7", "near=0.05 far=9", "ortho=4"])
        aimed = f"eye={vector(*eye)} target={vector(*target)} fov={rng.choice([50, 70, 110])} {keys}"
        return "camera reset=on " + rng.choice([aimed] * 10 + ["", f"eye={vector(*eye)}"])

    def twice(self):
        """The same faces in two colours and several clusters."""
        cells = [(x / 9 - 0.5, y / 9 - 0.5) for x in range(9) for y in range(9)]
        corners = [(x + i / 9, y + j / 9, x * x) for x, y in cells for i, j in [(0, 0), (1, 0), (0, 1)]]
        colours = ["1,0,0"] * len(corners) + ["0,0,1"] * len(corners)
        positions = ",".join(vector(*at) for at in corners * 2)
        return f"mesh twice positions={positions} colors={','.join(colours)}"

    def build(self):
        rng = self.random
        lines = [f"material solid{i} {keys} color={self.colour()}" for i, keys in enumerate(SOLID)]
        lines += [f"material odd{i} {keys} color={self.colour()}" for i, keys in enumerate(ODD)]
        lines += ["mesh veiled positions=-1,0,0,1,0,0,0,1,0 colors=1,0,0,0.3,0,1,0,1,0,0,1,0.6", self.twice(),
                  "mesh rods topology=lines positions=0,0,0,1,1,0,0,1,0,0,0,1",
                  "mesh dots topology=points positions=0,0,0,1,0,0,0,1,1"]
        size = ROOM * SIDE
        lines.append(self.node(f"mesh=box position={size / 2},-0.05,{size / 2} scale={size},0.1,{size}"))
        for x in range(0, size, ROOM):
            for z in range(0, size, ROOM):
                lines += [*self.wall(x, z, True), *self.wall(x, z, False)]
                lines.append(self.node(f"position={x + 2},1.2,{z + 2} material={self.material(0.3)}"))
                group = self.nodes[-1]
                lines += self.clutter(group) + self.clutter(group) + self.clutter(self.nodes[-1])
                lines += self.clutter() + self.clutter()
        lines += ["terrain heap resolution=33 width=3 height=1", f"node heap position={vector(*self.spot())}",
                  "voxels toy ball=0,0,0,4 color=red", f"node toy scale=0.2 position={vector(*self.spot())}",
                  "particles fire preset=fire", f"node fire position={vector(*self.spot())}",
                  "mesh flag positions=-2,0,0,2,0,0,0,2,0 joints=0,0,0,0,0,0,0,0,0,0,0,0 "
                  "weights=1,0,0,0,1,0,0,0,1,0,0,0", "node pole", "node flag mesh=flag material=solid5",
                  "joint flag 0 pole"]
        if rng.random() < 0.7:
            lines += ["light sun from=1,1.5,0.6",
                      f"light lamp type={rng.choice(['spot', 'point'])} from={vector(*self.spot())} angle=60"]
        return lines

    def is_under(self, name, top):
        return name == top or bool(name) and self.is_under(self.parents[name], top)

    def edit(self):
        rng = self.random
        name, other = rng.choice(self.nodes[1:]), rng.choice(self.nodes)
        kind = rng.random()
        if kind < 0.1:
            self.nodes = [node for node in self.nodes if not self.is_under(node, name)]
            return [f"remove {name} kind=node"]
        if kind < 0.11 and not self.is_under(other, name):
            self.parents[name] = other
            return [f"node {name} parent={other}"]
        if kind < 0.25:
            return self.clutter(rng.choice([""] * 12 + [other]))
        return [rng.choice([
            f"node {name} position={vector(*self.spot())}", f"node {name} scale={rng.choice([0, 0.5, 3])}",
            f"node {name} visible={rng.choice(['on', 'off'])}", f"node {name} mesh={rng.choice(MESHES)}",
            f"node {name} material={self.material(0.5)}", f"node {name} spin={rng.choice([0, 70])}",
            f"animate SCENE node={name} position={vector(*self.spot())} for=2s",
            f"material {self.material(0.7)} color={self.colour()}{rng.choice(['', '', '80'])}",
            f"mesh veiled positions=-1,0,0,{vector(*self.spot(-9))},0,1,0",
            f"node {rng.choice(['pole', 'heap', 'toy', 'fire'])} position={vector(*self.spot())}",
            f"voxels toy ball={rng.randrange(-6, 6)},0,0,3 color={self.colour()}",
            f"light extra from={vector(*self.spot(-9))} intensity=0.3 shadow=off"])]


def both(daemon, lines):
    for scene in "on", "off":
        daemon.draw("begin", f"scene {scene}", *(line.replace("SCENE", scene) for line in lines), "commit")


def assert_alike(daemon, note):
    screen = daemon.screenshot()
    differing = np.argwhere((screen[:, :WIDTH] != screen[:, WIDTH:]).any(axis=2))
    assert not len(differing), f"{note}: {len(differing)} pixels differ, first at y, x = {differing[0]}"
    return screen[:, :WIDTH]


def start(start_daemon, keys):
    daemon = start_daemon(2 * WIDTH, HEIGHT)
    daemon.draw("timeline hold=on", f"asset holes w=2 h=2 pixels={HOLES}",
                f"scene on w={WIDTH} {keys}", f"scene off x={WIDTH} w={WIDTH} cull=off {keys}")
    return daemon


def compare_edits(start_daemon, seed, steps):
    shadows = ["shadows=off", "shadows=map", "shadows=off", "shadows=volume", "ground=on"][seed % 5]
    daemon = start(start_daemon, f"background=navy samples={4 if seed % 2 else 1} shadowsize=128 {shadows}")
    maker = Maker(seed)
    both(daemon, maker.build() + [maker.camera()])
    pictures = set()
    for step in range(steps):
        edits = [line for _ in range(maker.random.randrange(4)) for line in maker.edit()]
        both(daemon, edits + [maker.camera()])
        if step % 3 == 0:
            daemon.draw("timeline advance=400ms")
        pictures.add(assert_alike(daemon, f"step {step}, after {edits}").tobytes())
    assert len(pictures) > 0.7 * steps


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.threads), 1, 2, 3, 4, 5])
def test_random_scenes_look_the_same_without_culling(start_daemon, seed):
    compare_edits(start_daemon, seed, 18)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 160))
def test_many_random_scenes_look_the_same_without_culling(start_daemon, seed):
    compare_edits(start_daemon, seed, 60)


CROWD = [f"node far{i} mesh=box position={i % 16 - 8},{i // 16},-30 scale=0.5" for i in range(200)]
BALL = ["node hill mesh=sphere position=0,1,9 scale=2"]
TERRAIN = ["terrain hill resolution=33", "node hill position=0,1,9 scale=0.05"]


@pytest.mark.parametrize("thing", [BALL, TERRAIN], ids=["mesh", "body"])
@pytest.mark.parametrize("keys", ["shadows=map", "shadows=volume", "render=raytrace passes=1 shadows=off"])
def test_what_is_behind_the_eye_shows_as_a_shadow_or_in_a_mirror(start_daemon, thing, keys):
    daemon = start(start_daemon, f"samples=1 shadowsize=256 {keys}")
    both(daemon, CROWD + thing + [f"material wall reflect={int('ray' in keys)}", "light sun from=0,0.1,1",
                                  "node wall mesh=box material=wall scale=40,40,0.1"])
    pictures = []
    for visible in "off", "off", "on":
        both(daemon, [f"node hill visible={visible}", "camera eye=0,0,4 target=0,0,0"])
        daemon.ask("sync final=on")
        pictures.append(assert_alike(daemon, visible))
    assert (pictures[1] != pictures[2]).any(axis=2).sum() > 20
