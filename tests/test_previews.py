"""What the rasterizer shows of mirrors and glass."""

import pytest

from pictures import pixel

STAGE = ("scene . samples=1 ambient=1", "light dark from=0,0,1 intensity=0",
         "camera eye=0,0,9 target=0,0,0 ortho=2.4", "material wall shading=unlit color=blue",
         "node wall mesh=box material=wall scale=9,9,0.1 position=0,0,-3", "material m",
         "node ball mesh=sphere material=m scale=2,2,2")


def middle(daemon, *lines):
    daemon.draw(*lines)
    return pixel(daemon.screenshot(), 160, 120)


def test_glass_is_see_through_and_keeps_its_keys(daemon):
    assert middle(daemon, *STAGE) == (211, 211, 211)
    assert middle(daemon, "material m transmit=1") == pytest.approx((64, 64, 255), abs=2)
    assert middle(daemon, "material m alpha=opaque color=white") == pytest.approx((64, 64, 255), abs=2)
    assert middle(daemon, "material m color=red") == pytest.approx((159, 0, 96), abs=2)
    assert middle(daemon, "material m transmit=0") == (255, 0, 0)


def test_a_mirror_is_polished_metal_or_grey_without_a_studio(daemon):
    daemon.draw(*STAGE, "scene . ambient=0.2", "material m reflect=1 transmit=1")
    mirror = daemon.screenshot()
    daemon.draw("material steel shading=pbr color=white metallic=1 roughness=0", "node ball material=steel")
    assert (daemon.screenshot() == mirror).all()
    grey = middle(daemon, "scene . environment=0 ambient=1", "node ball material=m")
    assert grey == pytest.approx((128, 128, 128), abs=1)


def test_lines_are_never_glass(daemon):
    assert middle(daemon, *STAGE, "material m color=red transmit=1 linewidth=5",
                  'mesh rod positions="-1,0,0 1,0,0" topology=lines', "node ball mesh=rod") == (255, 0, 0)
