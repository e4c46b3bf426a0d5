"""Shadow volumes through the daemon, held to the shadows that it traces."""
import numpy as np
import pytest

from pictures import pixel
from test_work import CAMERA, HEAP, nodes, refusal

CONTENTS = (
    "material matte specular=0 color=white",
    "material sheet specular=0 color=orange twosided=on",
    "node ring mesh=torus material=matte position=-1,0.6,0 rotation=50,20,0",
    "node block mesh=box material=matte position=1.4,0,-0.5 scale=-0.4,0.9,0.5 rotation=0,30,0",
    # Open, and its two triangles are wound against each other. A bone and a morph target bend it.
    'mesh flag positions="0,0,0 1,0,0 1,1,0 0,1,0" indices="0,1,2 0,3,2" morphs="0,0,0 0,0,1 0,0,0 0,0,0" '
    'joints="0,0,0,0 0,0,0,0 1,0,0,0 1,0,0,0" weights="1,0,0,0 1,0,0,0 1,0,0,0 1,0,0,0"',
    "node flag mesh=flag material=sheet", "node foot position=0,-0.5,1", "node tip position=0.3,0,1.6",
    "joint flag 0 foot", "joint flag 1 tip", "morph flag weights=0.5",
)
FLOOR = "node floor mesh=box material=matte position=0,-1.2,0 scale=40,0.2,40"
# Together they are more than white, which must not roughen the edges of their shadows.
LIGHTS = ("light sun from=1,3,2 intensity=0.5", "light bulb type=point from=-3,5,1 intensity=0.3",
          "light beam type=spot from=3,5,-2 target=0,0,0 angle=40 intensity=0.3")
# It is out of view, and the ray from the camera to the sun meets it at 1,5,7.
ROOF = "node roof mesh=box material=matte position=1,5,6.6 scale=3,0.1,3"


def agreement(a, b):
    return (np.abs(a.astype(int) - b).max(axis=2) <= 8).mean()


def assert_as_traced(daemon, passes):
    daemon.draw("scene . shadows=off")
    unshadowed = daemon.screenshot()
    daemon.draw("scene . shadows=volume")
    counted = daemon.screenshot()
    daemon.draw(f"scene . render=raytrace passes={passes}")
    daemon.ctl("sync", "final=on")
    traced = daemon.screenshot()
    assert agreement(unshadowed, traced) < 0.95
    assert agreement(counted, traced) >= 0.995


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("inside", [False, True])
def test_volumes_agree_with_traced_shadows(daemon, inside, samples):
    daemon.draw(f"scene . samples={samples} background=navy", "camera eye=0,2,5 target=0,-0.5,0",
                *CONTENTS, FLOOR, *LIGHTS, *[ROOF] * inside)
    assert_as_traced(daemon, samples)


def test_the_ground_shows_them(daemon):
    daemon.draw("scene . samples=1 ground=on background=white", "camera eye=0,4,5 target=0,0,0 ortho=5",
                *CONTENTS, *LIGHTS)
    assert_as_traced(daemon, 1)


@pytest.mark.parametrize("look, casts", [
    ("color=#ffffff90", True), ("color=#ffffff70", False), ("transmit=1", False), ("reflect=1", True),
    ("transmit=1 color=#200000", True), ("wireframe=hidden", False)])
def test_what_is_half_opaque_casts(daemon, look, casts):
    daemon.draw("scene . shadows=volume ambient=0", "camera eye=0,2,0 target=0,0,0 up=0,0,-1",
                "light sun from=0,1,0", "material matte specular=0 color=white", FLOOR,
                f"material m {look}", "node n mesh=box material=m position=0,9,0")
    assert pixel(daemon.screenshot(), 160, 120) == ((0, 0, 0) if casts else (255, 255, 255))


@pytest.mark.plain
def test_casters_count_toward_the_limits_for_each_light(daemon):
    lights = [f"light l{i} from={i - 32},40,50" for i in range(64)]
    scene = ("scene . shadows=volume", CAMERA, HEAP, *lights)
    assert "limit of 2000000000 triangles" in refusal(daemon, *scene, *nodes(400, "mesh=heap position=0,4,5"))
    assert "limit of 100000000000 pixels" in refusal(daemon, *scene,
                                                     *nodes(40, "mesh=heap scale=9,9,9 position=-4,-4,0"))
    daemon.draw("begin", "clear", *scene, *nodes(400, "mesh=heap position=0,-99,0"), "commit")
