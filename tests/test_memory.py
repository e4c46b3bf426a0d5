"""Whatever users do under a cap of 256 MiB, the daemon lives, and an administrator stays in charge."""

import contextlib
import itertools
import os
import socket
import tempfile
from pathlib import Path

import pytest

from caps import CAP, MIB, capped
from limit_cases import LIMITS, first_error
from pictures import pixel
from probes import memory
from wire import HELLO, in_memfd, message, string, u32, whole

pytestmark = pytest.mark.plain

KINDS = ["cgroup", "as", "data"]
USERS = range(61000, 61008)
SCRIPTS = "Latin \u0639\u0631\u0628\u064a \u6f22\u5b57 \ud55c\uae00 \u0939\u093f\u0928 \U0001F600 "


def upload(daemon, uid, name, width, height=1024, noisy=False):
    """Makes an asset of 4 bytes a pixel, and returns the refusal or None."""
    asset = message("asset", 1, name=string(name), w=whole(width), h=whole(height), format=u32(3),
                    pixels=in_memfd(width * height))
    with daemon.connect_as(uid) as client, open(os.memfd_create("pixels"), "wb") as memfd:
        memfd.write(os.urandom(width * height * noisy))
        memfd.truncate(width * height)
        socket.send_fds(client.socket, [HELLO + asset], [memfd.fileno()])
        return first_error(client.finish())


def fill(daemon, uid, sizes=(4096, 1024, 256, 64, 16, 4, 1), noisy=False):
    """Until not even 4 KiB more can be kept."""
    for width in sizes:
        for count in range(999):
            if refusal := upload(daemon, uid, f"a{width}-{count}", width, noisy=noisy):
                assert "out of memory" in refusal
                break


def hoard(daemon, uid):
    """Takes memory for commands, by lines that never end, until eight more connections get nothing."""
    observer, used = daemon.connect(), [0] * 8
    while len(used) < 240 and (len(used) < 16 or used[-1] > used[-8]):
        with contextlib.suppress(OSError):
            daemon.connect_as(uid).socket.sendall(b" " * 150_000)
        used.append(memory(observer)["used"])


def assert_in_charge(daemon, uid):
    daemon.draw("layer alarm modal=on", "clear fill=red", 'text 50% 20% "Out of order" size=12% anchor=n')
    assert pixel(daemon.screenshot(), 5, 5) == (255, 0, 0)
    assert any(reply.verb == "asset" for reply in daemon.ask(f"list user={uid}"))
    daemon.draw(f"reset user={uid}")
    assert not any(reply.verb == "asset" for reply in daemon.ask(f"list user={uid}"))


@pytest.mark.parametrize("kind", KINDS)
def test_limits_are_shares_of_the_cap(kind):
    with capped(kind) as daemon:
        limits = memory(daemon)
        for key, limit in ("user_limit", "USER_MEMORY_PERCENT"), ("limit", "TOTAL_MEMORY_PERCENT"):
            share = CAP * LIMITS[limit] / 100
            assert share * (0.999 if kind == "cgroup" else 0.8) < limits[key] <= share
        most = limits["user_limit"] * 15 // 16 // 4096
        assert not upload(daemon, 0, "below", most - 100)
        daemon.draw("reset")
        assert f"limit is {round(limits['user_limit'] / MIB)} MiB" in upload(daemon, 0, "above", most + 1)


@pytest.mark.parametrize("kind", KINDS)
def test_an_administrator_gets_in_when_users_have_taken_all_they_can(kind):
    with capped(kind, 1920, 1080) as daemon:
        daemon.connect_as(USERS[0]).draw(*[f"layer l{i}" for i in range(LIMITS["USER_LAYERS"])])
        for uid in USERS[:4]:
            fill(daemon, uid)
        for uid in USERS[:2]:
            hoard(daemon, uid)
        taken = memory(daemon)
        assert taken["used"] > taken["limit"] * 3 // 4
        assert_in_charge(daemon, USERS[0])


def test_users_can_remove_things_and_newcomers_draw_when_memory_is_full():
    with capped() as daemon:
        first, second, hoarder, newcomer = USERS[:4]
        layers = [f"layer l{i}" for i in range(4000)]
        daemon.connect_as(first).draw("rect 0 0 9 9 id=dot", "node n mesh=box", *layers)
        fill(daemon, first)
        fill(daemon, second)
        hoard(daemon, hoarder)
        client = daemon.connect_as(newcomer)
        client.draw("rect 20 0 9 9 fill=lime z=9 id=mine")
        assert pixel(daemon.screenshot(), 24, 4) == (0, 255, 0)
        for line in "remove main/dot", "remove main/scene", "remove a4096-0 kind=asset", "clear", "reset":
            daemon.connect_as(first).draw(line)
        assert not upload(daemon, first, "again", 8192)


def test_a_user_whose_connections_came_first_can_still_remove():
    with capped() as daemon:
        for _ in range(100):
            daemon.connect_as(USERS[0]).socket.sendall(b"# half a line")
        fill(daemon, USERS[0])
        daemon.connect_as(USERS[0]).draw("reset")


@pytest.mark.parametrize("use", [
    "draw a{} w=90% h=90%", "material m texture=a{}\nnode n mesh=box material=m"])
def test_copies_of_images_are_given_up_for_what_must_stay(use):
    with capped("cgroup", 1000, 1000) as daemon:
        for i in range(7):
            assert not upload(daemon, 0, f"a{i}", 1024)
            daemon.draw(use.format(i))
        picture, before = daemon.screenshot(), memory(daemon)
        assert before["user_used"] > 48 * MIB
        assert not upload(daemon, 0, "large", 4096)
        daemon.draw("remove large kind=asset", use.format(0), use.format(6))
        assert (daemon.screenshot() == picture).all()


@pytest.mark.parametrize("kind", KINDS[:2])
def test_holes_in_the_heap_count(kind):
    """Each round leaves holes that are too small for the next one's blocks."""
    with capped(kind, 1920, 1080) as daemon:
        for uid, height in zip(USERS, (32, 66, 134, 270, 544, 1000)):
            client, count = daemon.connect_as(uid), 0
            while not (upload(daemon, uid, f"hole{count}", 1000, height)
                       or upload(daemon, uid, f"pin{count}", 1000, 6)):
                count += 1
            client.draw(*[f"remove hole{i} kind=asset" for i in range(count)])
        fill(daemon, USERS[6], sizes=[2048])
        assert_in_charge(daemon, USERS[0])


@pytest.mark.parametrize("kind", KINDS[:2])
def test_many_users_at_once(kind):
    text = SCRIPTS * 10
    with capped(kind, 1920, 1080, "--threads", 8) as daemon:
        assert not upload(daemon, USERS[0], "a", 1)
        clients = [daemon.connect_as(USERS[0] + i % 12) for i in range(24)]
        for i, client in enumerate(clients):
            with contextlib.suppress(OSError):
                client.send(f"layer l{i} w=700 h=700",
                            f'text 0 0 "{text}" size={20 + i} w=700 weight={100 + 100 * (i % 9)}',
                            "node n mesh=sphere", f"qr 0 0 600 {'q' * 2000}", "sync")
        for client in clients:
            with contextlib.suppress(OSError):
                while (reply := client.read()) and reply.verb != "done":
                    assert "out of memory" in reply["message"]
        assert_in_charge(daemon, USERS[0])


def test_a_state_directory_in_ram_fits_beside_full_users():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as state:
        with capped("cgroup", 1920, 1080, "--state-dir", state) as daemon:
            for uid in 0, *USERS[:2]:
                fill(daemon, uid, sizes=[1024], noisy=True)
            assert memory(daemon)["used"] > 90 * MIB
        saved = sum(path.stat().st_blocks * 512 for path in Path(state).iterdir())
        assert 30 * MIB < saved <= CAP * LIMITS["STATE_MEMORY_PERCENT"] / 100


def test_a_restart_brings_back_all_that_fitted(tmp_path):
    def assets(daemon):
        return {(uid, *reply.args) for uid in (0, *USERS[:2])
                for reply in daemon.ask(f"list user={uid}") if reply.verb == "asset"}

    with capped("cgroup", 320, 240, "--state-dir", str(tmp_path)) as daemon:
        for uid in *USERS[:2], 0:
            fill(daemon, uid, sizes=[1024])
        before = assets(daemon)
    assert {uid for uid, *_ in before} == {0, *USERS[:2]}
    with capped("cgroup", 320, 240, "--state-dir", str(tmp_path)) as daemon:
        assert assets(daemon) == before


def test_replies_that_nobody_reads_count_while_the_kernel_holds_them():
    with capped() as daemon:
        assert not upload(daemon, USERS[0], "a", 1)
        for uid in USERS:
            with contextlib.suppress(OSError):
                with daemon.connect_as(uid) as client:
                    client.send(*[f"layer {'n' * 240}{i}" for i in range(600)])
                    client.finish()
                for _ in range(200):
                    client = daemon.connect_as(uid)
                    client.send("list")
                    client.socket.shutdown(socket.SHUT_WR)
                    if client.socket.recv(5) != b"layer":
                        break
        assert_in_charge(daemon, USERS[0])


def test_large_fonts_leave_the_addresses_that_pango_needs():
    with capped("as", 1920, 1080) as daemon:
        for uid in USERS[:2]:
            fill(daemon, uid, sizes=[4096])
        client = daemon.connect_as(USERS[0])
        for font, weight in itertools.product(["Noto Sans CJK JP", "Noto Serif CJK JP"], [400, 700]):
            for reply in client.ask(f'measure "{SCRIPTS * 20}" font="{font}" weight={weight}'):
                assert reply.verb != "error" or "out of memory" in reply["message"]
        assert_in_charge(daemon, USERS[0])
