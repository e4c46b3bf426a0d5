"""What clients left behind outlives the daemon. docs/restarts.md describes the files."""

import base64
import contextlib
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import wait_until
from pictures import pixel

SAMPLES = harness.ROOT / "tests/checkpoints"
RED, LIME, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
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


@pytest.fixture
def kiosk(start_daemon, tmp_path):
    return Kiosk(start_daemon, tmp_path / "state")


def noise(seed, width, height, count):
    """Lines that leave no tile of a layer plain, or like another."""
    rng = random.Random(seed)
    return [f"line {rng.uniform(0, width):.2f} 0 {rng.uniform(0, width):.2f} {height} "
            f"stroke=#{rng.getrandbits(24):06x}c0" for _ in range(count)]


def big_mesh(vertices):
    numbers = np.random.default_rng(1).uniform(-0.01, 0.01, (vertices // 3000, 9000))
    return [f"mesh big positions={','.join(f'{n:.6f}' for n in chunk)} more={'on' if i else 'off'}"
            for i, chunk in reversed(list(enumerate(numbers)))]


def assert_goes_on_alike(daemon, twin):
    assert daemon.ask("list") == twin.ask("list")
    for lines in [[]] + LATER:
        assert daemon.ask(*lines) == twin.ask(*lines)
        assert np.array_equal(daemon.screenshot(), twin.screenshot()), lines


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restarted_daemon_is_like_one_that_ran_on(kiosk, daemon, how):
    daemon.draw(*LAYERS, *SCENE)
    kiosk.start()
    kiosk.save(*LAYERS, *SCENE)
    kiosk.restart(how)
    kiosk.save("layer extra")
    daemon.draw("layer extra")
    assert_goes_on_alike(kiosk.restart(how), daemon)
    assert not kiosk.problems()


def test_looks_come_back_with_the_defaults_that_follow_them(kiosk, daemon):
    daemon.draw(ASSET, *LOOKS)
    kiosk.start().draw(ASSET, *LOOKS)
    restored = kiosk.restart()
    for line in ("scene . samples=4", "material bare texture=wide", "light spot from=-1,4,0",
                 "scene . ground=off"):
        for each in daemon, restored:
            each.draw(f"{line} scene=looks")
        assert np.abs(restored.screenshot().astype(int) - daemon.screenshot()).max() <= 1, line
    assert not kiosk.problems()


def noisy_asset(name, seed):
    """400 KiB that don't compress."""
    pixels = base64.b64encode(random.Random(seed).randbytes(320 * 320 * 4)).decode()
    return f"asset {name} w=320 h=320 pixels={pixels}"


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

    def used(daemon):
        return next(int(reply["user_used"]) for reply in daemon.ask("stats") if reply.verb == "memory")

    materials = [f"material m{i} texture=photo emissivemap=photo owner=model" for i in range(20)]
    kiosk.start()
    assert 400_000 < kiosk.bytes_to_save(noisy_asset("photo", 1), "node model", *materials) < 450_000
    assert kiosk.bytes_to_save("remove photo kind=asset", "material m0 color=red") < 10_000
    before = used(kiosk.daemon)
    assert used(kiosk.restart()) < before + 200_000
    assert kiosk.bytes_to_save("material m1 color=red") < 10_000
    kiosk.save("remove model kind=node")
    wait_until(lambda: stored() < 100_000, "the texture is dropped")
    assert not kiosk.problems()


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


def test_what_an_earlier_release_stored_still_opens(kiosk, daemon):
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


def test_layers_that_end_with_their_connection_are_not_kept(kiosk):
    kiosk.start().connect().draw("layer popup keep=off", "clear fill=red", "rect 0 0 9 9 id=child keep=on")
    kiosk.save("layer stays z=-1", "clear fill=blue")
    daemon = kiosk.restart(signal.SIGKILL)
    assert [reply.args[0] for reply in daemon.ask("list")] == ["stays"]
    assert pixel(daemon.screenshot(), 5, 5) == BLUE


def test_a_layer_remembers_the_screen_it_was_made_for(kiosk):
    kiosk.start(200, 100).draw("clear fill=blue", "rect 0 0 100 100 fill=red")
    picture = kiosk.restart(signal.SIGTERM, 400, 400).screenshot()
    assert [pixel(picture, *at) for at in [(190, 200), (210, 200), (200, 50)]] == [RED, BLUE, BLACK]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_power_and_brightness_are_kept(kiosk, how):
    kiosk.start()
    kiosk.save("clear fill=red")
    for line in "brightness 37", "power off":
        before = kiosk.root()
        kiosk.daemon.draw(line)
        wait_until(lambda: kiosk.root() != before, "the change is saved")
    screen = kiosk.restart(how).ask("info")[0]
    assert (screen["power"], screen["brightness"]) == ("off", "37")


def test_event_numbers_never_go_backward(kiosk, tmp_path):
    config, numbers = tmp_path / "rasterd.conf", []
    for how in signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGTERM:
        config.write_text("")
        kiosk.daemon = kiosk.start_daemon(320, 240, "--state-dir", kiosk.state, "--config", config)
        listener = kiosk.daemon.connect()
        listener.draw("events screen")
        config.write_text("[screen]\nsize = 100x100\n")
        kiosk.daemon.process.send_signal(signal.SIGHUP)
        numbers.append(int(listener.read()["seq"]))
        kiosk.end(how)
    assert numbers == sorted(set(numbers))


def test_a_clean_stop_applies_what_was_sent_and_no_half_of_it(kiosk):
    daemon = kiosk.start()
    streaming, unfinished, deaf, listener = (daemon.connect() for _ in range(4))
    listener.draw("events all")
    daemon.process.send_signal(signal.SIGSTOP)
    streaming.send(*(f"rect {x} 0 1 10 fill=red" for x in range(320)))
    streaming.socket.sendall(b"rect 0 20 10 1")
    unfinished.send("begin", "rect 0 40 10 10")
    deaf.send(*["screenshot"] * 12, "rect 0 60 10 10 fill=lime")
    with daemon.connect() as late:
        late.socket.sendall(b"rect 0 80 10 10 fill=blue")
    daemon.process.send_signal(signal.SIGTERM)
    daemon.process.send_signal(signal.SIGCONT)
    assert [client.read() for client in (streaming, unfinished, listener)] == [None] * 3
    picture = kiosk.restart().screenshot()
    assert (picture[:10] == RED).all()
    assert [pixel(picture, 5, y) for y in (20, 45, 65, 85)] == [BLACK, BLACK, LIME, BLUE]


def test_a_crash_leaves_whole_transactions_and_no_older_ones_than_were_saved(kiosk):
    def stream(connection, number):
        with contextlib.suppress(OSError, AssertionError):
            while True:
                number += 1
                fill = f"fill=#{number:06x}"
                connection.draw("begin", f"circle 50 50 45 {fill} id=a",
                                f"circle 150 50 45 {fill} id=b", "commit")

    rng, reached = random.Random(3), 0
    kiosk.start()
    for _ in range(5):
        kiosk.save("clear", f"rect 0 0 200 100 fill=#{reached + 1:06x}", f"layer round{reached}")
        streamer = threading.Thread(target=stream, args=(kiosk.daemon.connect(), reached + 1))
        streamer.start()
        time.sleep(rng.uniform(0.45, 0.56))
        kiosk.daemon.process.kill()
        streamer.join()
        picture = kiosk.restart(signal.SIGKILL).screenshot()
        assert pixel(picture, 50, 50) == pixel(picture, 150, 50) and not kiosk.problems()
        before, reached = reached, int.from_bytes(picture[50, 50].tobytes(), "big")
        assert reached > before


def test_being_killed_again_and_again_is_not_a_failed_restore(kiosk):
    kiosk.start().draw(*LAYERS, *SCENE)
    expected = kiosk.restart().screenshot()
    for _ in range(20):
        kiosk.restart(signal.SIGKILL)
    kiosk.daemon.draw(*LATER[0])
    assert np.array_equal(kiosk.daemon.screenshot(), expected) and not kiosk.problems()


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

    def switches():
        with open(f"/proc/{kiosk.daemon.process.pid}/status") as status:
            return [line for line in status if "ctxt_switches" in line]

    def asleep():
        before = switches()
        time.sleep(1.1)
        return switches() == before

    wait_until(asleep, "nothing wakes the daemon")
    expected = kiosk.daemon.screenshot()
    assert np.array_equal(kiosk.restart(signal.SIGKILL, 640, 480).screenshot(), expected)
    kiosk.save("reset")
    wait_until(lambda: sum(kiosk.sizes().values()) < 1000, "all packs are gone")


def limit_files(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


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


def test_each_user_gets_their_own_back_in_the_same_order(kiosk):
    kiosk.start()
    kiosk.daemon.connect_as(61002).draw("circle 20 20 15 fill=red", "layer secret")
    kiosk.daemon.connect_as(61001).draw("circle 20 20 15 fill=lime")
    assert pixel(kiosk.restart().screenshot(), 20, 20) == LIME
    assert [reply.args[0] for reply in kiosk.daemon.connect_as(61001).ask("list")] == ["main"]
    kiosk.daemon.connect_as(61001).draw("reset")
    assert pixel(kiosk.daemon.screenshot(), 20, 20) == RED


HOG, MODEST, SERVICE = 61001, 61002, 61003


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_what_one_user_cannot_save_costs_the_others_nothing(kiosk, how):
    limit_files(kiosk.start(), 30_000)
    kiosk.daemon.draw(ASSET, "scene s w=64 h=64", "node cube mesh=box")
    kiosk.daemon.connect_as(MODEST).draw("circle 200 200 15 fill=lime", ASSET)
    expected = kiosk.daemon.screenshot()
    kiosk.daemon.connect_as(HOG).draw(*noise(1, 320, 240, 100))
    wait_until(lambda: f"user {HOG} has, so none" in kiosk.problems(), "the problem is reported")
    assert np.array_equal(kiosk.restart(how).screenshot(), expected)
    assert ("could not be saved; layers lost: 1, layers emptied: 0, scenes without their objects: 0, "
            "assets lost: 0") in kiosk.problems()


def as_user(uid, *argv):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", *argv]


@pytest.fixture
def open_folder():
    """A folder that other users can reach, which pytest's own are not."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.mark.parametrize("umask, made", [(0o000, False), (0o777, False), (0o022, True)])
def test_only_the_daemons_user_can_read_the_state(open_folder, umask, made):
    state, address = open_folder / "state", open_folder / "socket"
    rasterd = shutil.copy(harness.program("rasterd"), open_folder)
    if made:
        shutil.copytree(SAMPLES / "format-1", state)
    for path in open_folder, *open_folder.rglob("*"):
        os.chown(path, SERVICE, SERVICE)
        path.chmod(0o777 if made else 0o755)

    def connect():
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return harness.Connection(address)

    for lines in ["reset", "clear fill=red"], []:
        with subprocess.Popen(as_user(SERVICE, rasterd, "--output", "headless:32x32", "--config", os.devnull,
                                      "--socket", address, "--state-dir", state), umask=umask) as process:
            try:
                with wait_until(connect, "the daemon listens") as client:
                    client.draw(*lines)
                    assert pixel(client.screenshot(), 0, 0) == RED
            finally:
                process.terminate()
        assert process.returncode == 0
        assert state.stat().st_mode & 0o7777 == 0o700
        assert {path.stat().st_mode & 0o7777 for path in state.iterdir()} == {0o600}
    for words in ("ls", state), ("cat", state / "root"), ("touch", state / "root.new"):
        attempt = harness.run(*as_user(HOG, *words), status=None, env={"LC_ALL": "C"})
        assert "Permission denied" in attempt.stderr


def test_a_folder_with_other_uses_stays_open_and_others_cannot_lock_the_daemon_out(start_daemon, open_folder):
    (open_folder / "other").touch()
    kiosk = Kiosk(start_daemon, open_folder)
    with subprocess.Popen(as_user(HOG, "flock", open_folder, "sh", "-c", "echo; read line"),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        kiosk.start().draw("clear fill=red")
        assert pixel(kiosk.restart().screenshot(), 0, 0) == RED
        kiosk.end()
    assert open_folder.stat().st_mode & 0o777 == 0o755
    assert {path.stat().st_mode & 0o777 for path in open_folder.iterdir() if path.name != "other"} == {0o600}
