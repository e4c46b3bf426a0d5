"""The state directories in tests/checkpoints still open. Later releases must go on reading them."""

import os
import shutil

import numpy as np
import pytest

from restarts import ASSET, LATER, LAYERS, LOOKS, SAMPLES, SCENE

POINTS = ",".join(f"{x},{y},0" for x in range(101) for y in range(100))
STORED = ["timeline hold=on", "scene s background=#203040 cull=off", "camera eye=0,30,90 target=0,0,0",
          "asset map w=2 h=2 format=rgb pixels=/wAAAP8AAAD///8A",
          "terrain noise seed=3 resolution=33 ridges=0.2 width=24 position=-24,0,20",
          "terrain bytes pixels=AECA/w== width=20 texture=map position=0,0,20",
          "terrain words pixels=AAAAQACA//8= bits=16 width=20 sides=off position=24,0,20",
          "terrain list heights=0,1,2,3,4,9 columns=3 width=20 position=-26,0,-10",
          "terrain image heightmap=map width=20 position=26,0,-10",
          "voxels rock ball=0,0,0,9 color=peru position=0,10,-10", "voxels rock box=0,0,0,9,9,9 color=none",
          "voxels twin from=rock at=0,10,0 color=red scale=0.5 position=0,-22,20",
          f"mesh scan topology=points positions={POINTS}", "node scan mesh=scan scale=0.15 position=-30,15,0",
          "particles fire scale=12 position=22,12,0", "particles fire rate=50",
          "particles party preset=confetti burst=80 scale=5 position=0,25,0", "timeline advance=500ms"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can have the sample's scene rendered again")
def test_stored_worlds_still_open(kiosk, start_daemon):
    """The sample is the state directory after root has sent STORED to a 160x160 screen. Never change it."""
    shutil.copytree(SAMPLES / "format-1-worlds", kiosk.state)
    restored, twin = kiosk.start(160, 160), start_daemon(160, 160)
    twin.draw(*STORED)
    for line in "timeline advance=300ms", "voxels twin ball=0,0,9,5 color=none", "terrain noise frequency=5":
        for each in restored, twin:
            each.draw(line)
        assert np.abs(restored.screenshot().astype(int) - twin.screenshot()).mean() < 0.01, line
    assert not kiosk.problems()


def test_stored_layers_and_scenes_still_open(kiosk, daemon):
    """The sample is the state directory after root has sent LAYERS, SCENE and ASSET. Never change it."""
    shutil.copytree(SAMPLES / "format-1", kiosk.state)
    restored = kiosk.start()
    assert not kiosk.problems()
    # Its picture was rendered without transparency.
    opaque = [f"material {name} alpha=opaque scene=view" for name in ("clay", "glass", "solid")]
    opaque.append("node back material=solid scene=view")
    daemon.draw(*LAYERS, *SCENE, ASSET, *opaque)
    assert np.abs(restored.screenshot().astype(int) - daemon.screenshot()).mean() < 0.5
    names = [reply.args for reply in restored.ask("list user=0")]
    assert names == [reply.args for reply in daemon.ask("list")]
    if os.geteuid() == 0:
        for each in restored, daemon:
            each.draw(*opaque, *LATER[1], "layer top z=9", "draw dots w=100")
        assert np.abs(restored.screenshot().astype(int) - daemon.screenshot()).mean() < 0.5


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can have the sample's scene rendered again")
def test_stored_looks_still_open(kiosk, daemon):
    """The sample is the state directory after root has sent ASSET and LOOKS. Never change it."""
    shutil.copytree(SAMPLES / "format-1-looks", kiosk.state)
    restored = kiosk.start()
    assert not kiosk.problems()
    daemon.draw(ASSET, *LOOKS)
    for each in restored, daemon:
        each.draw("camera eye=1,3,6 scene=looks")
    assert np.abs(restored.screenshot().astype(int) - daemon.screenshot()).max() <= 1
