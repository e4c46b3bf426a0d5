"""Damaged checkpoints, restores that fail, and state directories that are full or gone."""

import random
import resource
import shutil
import signal
import struct

import numpy as np
import pytest

import harness
from harness import wait_until
from pictures import LIME, RED, pixel
from restarts import LAYERS, SCENE, Kiosk, big_mesh, limit_files, noise, noisy_asset


def test_a_damaged_asset_is_lost_alone(kiosk):
    kiosk.start()
    kiosk.save("clear fill=red", noisy_asset("photo", 1), "asset dot w=1 h=1 format=gray pixels=AA==")
    kiosk.end()
    pack = max(kiosk.state.glob("pack-*"), key=lambda path: path.stat().st_size)
    damaged = bytearray(pack.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    pack.write_bytes(damaged)
    restored = kiosk.start()
    assert "assets lost: 1" in kiosk.problems()
    assert [reply.args[0] for reply in restored.ask("list")] == ["main", "dot"]
    assert pixel(restored.screenshot(), 0, 0) == RED


def test_damage_never_stops_a_start_and_is_never_passed_off_as_the_picture(kiosk, tmp_path):
    kiosk.start().draw(*LAYERS, *SCENE)
    expected = kiosk.daemon.screenshot()
    kiosk.end()
    whole, rng = kiosk.state.rename(tmp_path / "whole"), random.Random(5)
    for path in sorted(whole.iterdir()):
        data, is_pack = path.read_bytes(), path.name.startswith("pack")
        flips = [rng.randrange(len(data)) for _ in range(12 if is_pack else 2)] + [0, 16, len(data) - 1]
        versions = [data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1:] for at in flips]
        for damaged in versions + [None, b"", data[:rng.randrange(len(data))], rng.randbytes(len(data))]:
            shutil.copytree(whole, kiosk.state)
            (kiosk.state / path.name).unlink()
            if damaged is not None:
                (kiosk.state / path.name).write_bytes(damaged)
            picture = kiosk.start().screenshot()
            assert np.array_equal(picture, expected) or (is_pack and kiosk.problems())
            if damaged in versions:
                assert not kiosk.out_of_service()
                assert np.array_equal(kiosk.restart().screenshot(), picture)
            kiosk.end()
            shutil.rmtree(kiosk.state)


@pytest.mark.parametrize("damage, cause", [
    (lambda data: data[:-1], "damaged"),
    (lambda data: data[:16] + struct.pack("<Q", 999) + data[24:], "later version"),
    (None, "gone"),
])
def test_a_lost_picture_is_out_of_service_until_a_client_draws(kiosk, damage, cause):
    kiosk.start().draw("clear fill=red")
    kiosk.end()
    for path in list(kiosk.state.glob("root*")):
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    daemon = kiosk.start()
    assert kiosk.out_of_service() and cause in kiosk.problems()
    assert len(np.unique(daemon.screenshot().reshape(-1, 3), axis=0)) > 20
    assert not daemon.ask("list")
    kiosk.restart(signal.SIGKILL)
    kiosk.restart().draw("layer mine z=1")
    assert kiosk.out_of_service()
    kiosk.daemon.draw("rect 10 10 10 10 fill=lime")
    assert not kiosk.out_of_service() and not kiosk.problems()
    assert pixel(kiosk.restart().screenshot(), 15, 15) == LIME and not kiosk.problems()


def die_while_restoring(kiosk):
    """Starts a daemon whose limit on the size of files lets it count its attempt, and then ends it."""
    one_slot = 24
    argv = [harness.program("rasterd"), "--config", "/dev/null", "--output", "headless:320x240",
            "--socket", "socket", "--state-dir", kiosk.state]
    harness.run("prlimit", f"--fsize={one_slot}", "--core=0", *argv, cwd=kiosk.state.parent,
                status=-signal.SIGXFSZ)


@pytest.mark.parametrize("failures, left", [(2, "all"), (3, "pictures"), (4, "pictures"), (5, "nothing")])
def test_less_is_restored_after_each_few_failures(kiosk, failures, left):
    kiosk.start().draw(*LAYERS, *SCENE)
    expected = kiosk.daemon.screenshot()
    kiosk.end()
    for _ in range(failures):
        die_while_restoring(kiosk)
    daemon = kiosk.start()
    assert kiosk.out_of_service() == (left == "nothing")
    assert np.array_equal(daemon.screenshot(), expected) == (left != "nothing")
    assert ("again and again" in kiosk.problems()) == (left != "all")
    assert bool(daemon.ask("node new scene=view mesh=quad")) == (left != "all")


def test_a_full_directory_is_reported_and_brings_back_no_stale_picture(kiosk):
    kiosk.start()
    kiosk.save("clear fill=red")
    limit_files(kiosk.daemon, 4096)
    kiosk.daemon.draw(*noise(1, 320, 240, 100))
    assert "cannot save to" in wait_until(kiosk.problems, "the problem is reported")
    kiosk.restart(signal.SIGKILL)
    assert kiosk.out_of_service()


def test_saving_goes_on_when_there_is_room_again(kiosk):
    limit_files(kiosk.start(), 4096)
    kiosk.daemon.draw(*noise(1, 320, 240, 100))
    expected = kiosk.daemon.screenshot()
    wait_until(kiosk.problems, "the problem is reported")
    limit_files(kiosk.daemon, resource.RLIM_INFINITY)
    wait_until(lambda: not kiosk.problems(), "the problem is over")
    assert np.array_equal(kiosk.restart(signal.SIGKILL).screenshot(), expected)


def test_a_scene_that_does_not_fit_is_kept_as_a_picture(kiosk):
    limit_files(kiosk.start(), 200_000)
    kiosk.daemon.draw("scene s w=64 h=64", *big_mesh(60_000), "node big mesh=big")
    expected = kiosk.daemon.screenshot()
    assert "only pictures" in wait_until(kiosk.problems, "the problem is reported")
    assert np.array_equal(kiosk.restart().screenshot(), expected) and expected.any()
    assert "scenes without their objects: 1" in kiosk.problems()


def test_a_deleted_directory_is_made_again(kiosk):
    kiosk.start()
    kiosk.save(*LAYERS)
    shutil.rmtree(kiosk.state)
    kiosk.daemon.draw("circle 9 9 9")
    expected = kiosk.daemon.screenshot()
    assert np.array_equal(kiosk.restart().screenshot(), expected)


def test_a_directory_that_cannot_be_made_is_only_a_problem(kiosk):
    kiosk.state.write_text("a file")
    kiosk.start().draw("clear fill=red")
    assert "cannot save to" in kiosk.problems()
    assert pixel(kiosk.daemon.screenshot(), 0, 0) == RED


def test_a_second_daemon_leaves_the_directory_alone(kiosk, start_daemon):
    kiosk.start()
    kiosk.save("clear fill=red")
    second = Kiosk(start_daemon, kiosk.state)
    assert not second.start().screenshot().any() and "another rasterd" in second.problems()
    kiosk.end()
    second.daemon.draw("clear fill=blue")
    second.end()
    assert pixel(kiosk.start().screenshot(), 0, 0) == RED
