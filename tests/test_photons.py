"""render=photon through the daemon. The formulas for each kind of path are in tests/unit/ray."""

import math

import numpy as np
import pytest

from harness import ROOT, program, run

pytestmark = pytest.mark.plain


def final(daemon, *lines):
    daemon.ask("begin", *lines, "commit", "sync final=on")
    return daemon.screenshot().astype(float)


def decode(level):
    return ((level / 255 + 0.055) / 1.055) ** 2.4


@pytest.mark.parametrize("shading, level", [("phong", 77), ("phong", 128), ("phong", 230), ("pbr", 204)])
def test_the_inside_of_a_sphere_has_the_sum_of_all_bounces(start_daemon, shading, level):
    albedo = decode(level) if shading == "pbr" else level / 255
    intensity = 0.5 * (1 - albedo) / albedo
    picture = final(start_daemon(32, 24), "scene s render=photon passes=8 ambient=0 environment=0",
                    "camera eye=0,0,0.5 target=0,0,0",
                    f"material wall shading={shading} color=rgb({level},{level},{level}) twosided=on",
                    "material wall specular=0 roughness=1", "node room mesh=sphere material=wall scale=2",
                    f"light lamp type=point from=0,0,0 intensity={intensity}")
    # Tone mapping takes off 0.04.
    radiance = decode(picture).mean() + 0.04 if shading == "pbr" else picture.mean() / 255
    assert radiance == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize("shading", ["phong", "pbr"])
def test_a_lone_object_is_about_as_bright_as_the_rasterizer_makes_it(start_daemon, shading):
    daemon = start_daemon(48, 36)
    drawn = final(daemon, "scene s", f"material m shading={shading} color=peru",
                  "node n mesh=torus material=m")
    traced = final(daemon, "scene s render=photon passes=8")
    assert not np.array_equal(traced, drawn)
    assert traced.sum() == pytest.approx(drawn.sum(), rel=0.06)


def test_the_cornell_box_shows_colour_bleeding_and_a_caustic(start_daemon):
    width, height = 128, 72
    daemon = start_daemon(width, height)
    run(ROOT / "clients/examples/cornell.sh", "16",
        env={"RASTERD_SOCKET": daemon.socket, "PATH": f"{program('rasterctl').parent}:/usr/bin:/bin"})
    picture = daemon.screenshot().astype(float)

    def around(x, y, z, reach=2):
        """The mean colour near a point of the scene."""
        scale = height / 2 / math.tan(math.radians(35 / 2)) / (4 - z)
        column, row = int(width / 2 + x * scale), int(height / 2 - (y - 1) * scale)
        return picture[row - reach:row + reach + 1, column - 2:column + 3].mean(axis=(0, 1))

    # The ceiling is grey, and the lamp doesn't shine on it.
    left, right = around(-1.45, 2, -0.2), around(1.45, 2, -0.2)
    assert left[0] > 1.2 * left[1] > 60 and right[1] > 1.07 * right[0] > 60
    # The line from the lamp through the ball's centre meets the floor there.
    caustic, shadow, lit = (around(x, 0, z, 0)[1] for x, z in [(1.03, 0.26), (1.45, 0.45), (0, 0.3)])
    assert caustic > 1.1 * lit and shadow < 0.75 * lit
