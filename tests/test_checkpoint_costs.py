"""A checkpoint writes only what changed, and its directory stays small."""

import signal

import numpy as np
import pytest

from harness import wait_until
from probes import await_sleep, memory
from restarts import big_mesh, noise, noisy_asset


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_assets_come_back_and_are_written_once(kiosk, daemon, how):
    lines = [noisy_asset("photo", 1), "asset dot w=1 h=1 format=rgb pixels=/wAA", noisy_asset("gone", 2),
             "remove gone kind=asset"]
    daemon.draw(*lines)
    kiosk.start()
    assert 400_000 < kiosk.bytes_to_save(*lines) < 450_000
    assert kiosk.bytes_to_save("layer a") < 2000
    kiosk.restart(how)
    assert kiosk.bytes_to_save("layer b") < 2000
    restored = kiosk.restart(how)
    daemon.draw("layer a", "layer b")
    assert restored.ask("list") == daemon.ask("list")
    for each in (daemon, restored):
        each.draw("clear fill=pattern(dot)", "draw photo fit=none")
    assert np.array_equal(restored.screenshot(), daemon.screenshot())
    assert not kiosk.problems()


def test_a_texture_is_stored_and_restored_once_and_goes_with_its_last_user(kiosk):
    def stored():
        return sum(kiosk.sizes().values())

    materials = [f"material m{i} texture=photo emissivemap=photo owner=model" for i in range(20)]
    kiosk.start()
    assert 400_000 < kiosk.bytes_to_save(noisy_asset("photo", 1), "node model", *materials) < 450_000
    assert kiosk.bytes_to_save("remove photo kind=asset", "material m0 color=red") < 10_000
    before = memory(kiosk.daemon)["user_used"]
    assert memory(kiosk.restart())["user_used"] < before + 200_000
    assert kiosk.bytes_to_save("material m1 color=red") < 10_000
    kiosk.save("remove model kind=node")
    wait_until(lambda: stored() < 100_000, "the texture is dropped")
    assert not kiosk.problems()


def test_only_what_changed_is_written(kiosk):
    kiosk.start(1920, 1080)
    photo = kiosk.bytes_to_save(*noise(1, 1920, 1080, 600))
    assert photo > 2_000_000
    assert kiosk.bytes_to_save("circle 100 100 20 id=label") < 20_000
    assert kiosk.bytes_to_save("circle 100 100 20") < 40_000
    kiosk.restart(signal.SIGTERM, 1920, 1080)
    assert kiosk.bytes_to_save("circle 100 100 21 id=label") < 20_000


def test_a_small_change_rewrites_neither_a_mesh_nor_a_large_scene(kiosk):
    kiosk.start()
    nodes = [f"node n{i} position={i / 7},{i / 11},0" for i in range(20_000)]
    assert kiosk.bytes_to_save("scene s w=64 h=64", *big_mesh(60_000), "node big mesh=big", *nodes) > 900_000
    for line in "camera fov=20", "node n9000 scale=2", "remove n3 kind=node", "node new", "mesh big owner=n5":
        assert kiosk.bytes_to_save(f"{line} scene=s") < 60_000, line
    kiosk.restart()
    assert kiosk.bytes_to_save("camera fov=21 scene=s") < 60_000 and not kiosk.problems()


def test_the_directory_stays_small_and_private_and_a_saved_daemon_sleeps(kiosk):
    kiosk.start(640, 480)
    live = kiosk.bytes_to_save(*noise(0, 640, 480, 200))
    for seed in range(1, 7):
        kiosk.save("clear", *noise(seed, 640, 480, 200), f"circle 9 9 5.{seed} layer=keep{seed}")
    wait_until(lambda: sum(kiosk.sizes().values()) < 2.5 * live, "the garbage is gone")
    assert kiosk.state.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in kiosk.state.glob("pack*")} == {0o600}
    assert {(kiosk.state / name).stat().st_mode & 0o777 for name in ("root", "status")} == {0o600}
    await_sleep(kiosk.daemon, 1.1)
    expected = kiosk.daemon.screenshot()
    assert np.array_equal(kiosk.restart(signal.SIGKILL, 640, 480).screenshot(), expected)
    kiosk.save("reset")
    wait_until(lambda: sum(kiosk.sizes().values()) < 1000, "all packs are gone")
