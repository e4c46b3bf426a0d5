"""Work that is too much for one round of the loop, or for one frame, is put off or bounded."""

import base64
import os

import numpy as np
import pytest

from harness import ROOT, run, wait_until
from pictures import BLACK, LIME, RED, pixel

# A veil leaves channels up to 127 as they are.
VEIL, DARK_RED, DARK_GREEN = "clear fill=#00000001", (127, 0, 0), (0, 127, 0)


def nodes(count):
    return ["scene many w=8 h=8", "node top", *(f"node n{i} parent=top" for i in range(count))]


def memory_of(client):
    return next(reply for reply in client.ask("stats") if reply.verb == "memory")


def is_overloaded(client):
    client.send("sync shown=on")
    assert client.read().verb == "done"
    return [reply["message"] for reply in client.ask("doctor") if reply.args[:1] == ["layers"]]


@pytest.mark.threads
def test_a_transaction_that_takes_many_turns_is_all_or_nothing(daemon):
    writer, watcher = daemon.connect(), daemon.connect()
    lines = ["begin", "rect 0 20 9 9 fill=red id=first", *nodes(8000), "rect 20 20 9 9 fill=red layer=last"]
    writer.send(*lines, "remove nothing", "commit")
    for _ in range(20):
        assert not watcher.ask("list")
    assert [reply["line"] for reply in writer.ask()] == [str(len(lines) + 1), str(len(lines) + 2)]
    assert not watcher.ask("list")

    writer.send(*lines, "commit")
    for _ in range(20):
        assert len(watcher.ask("list")) in (0, 4)
    writer.draw()
    assert [pixel(watcher.screenshot(), x, 25) for x in (5, 25)] == [RED, RED]


def test_a_scene_moves_on_after_a_long_transaction_on_it_has_failed(daemon):
    def frames():
        return int(next(reply for reply in client.ask("stats") if reply.verb == "frames")["count"])

    client = daemon.connect()
    client.draw("scene view w=64 h=64", "node box mesh=box spin=90")
    assert len(client.ask("begin", *(f"node n{i}" for i in range(40000)), "remove nothing", "commit")) == 2
    before = frames()
    wait_until(lambda: frames() > before + 3, "more frames")


@pytest.mark.threads
@pytest.mark.parametrize("removal", [["reset"], ["remove top kind=node", "remove many"]])
def test_what_was_removed_is_freed_before_the_next_command(daemon, removal):
    client = daemon.connect()
    client.draw(*nodes(8000))
    full = int(memory_of(client)["used"])
    client.send(*removal)
    assert int(memory_of(client)["used"]) < full / 8


def test_a_run_of_errors_is_reported_in_order_around_the_drawings(daemon):
    replies = daemon.ask("rect 0 0 9 9 fill=red", *["x"] * 1200, "rect 10 0 9 9 fill=lime")
    assert [int(reply["line"]) for reply in replies] == list(range(2, 1202))
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 15)] == [RED, LIME]


def test_a_transaction_with_more_names_than_layers_keeps_its_place(daemon):
    with daemon.connect() as first:
        first.send("begin", *(f"remove n{i} missing=ignore" for i in range(17000)),
                   "rect 0 0 20 9 fill=red", "commit")
    daemon.draw("rect 10 0 9 9 fill=lime")
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 15)] == [RED, LIME]


@pytest.mark.threads
def test_a_large_upload_in_chunks_arrives_whole_or_not_at_all(start_daemon):
    client = start_daemon(1024, 768).connect()
    picture = np.random.default_rng(1).integers(0, 256, (768, 1024, 3), np.uint8)
    upload = [f"asset a w=1024 h=768 format=rgb pixels={base64.b64encode(rows.tobytes()).decode()} more=on"
              for rows in np.split(picture, 6)]
    upload[-1] = upload[-1].removesuffix(" more=on")
    assert len(client.ask("begin", "x", *upload, "commit", "list")) == 2
    client.draw(*upload, "draw a")
    assert np.array_equal(client.screenshot(), picture)


@pytest.mark.plain
def test_a_user_with_too_much_to_blend_loses_only_its_own_lowest_layers(start_daemon):
    daemon = start_daemon(1920, 1080)
    admin, modest, hog = daemon.connect(), daemon.connect_as(61001), daemon.connect_as(61002)
    modest.draw("rect 0 0 9 9 fill=#007f00")
    hog.draw("begin", "rect 10 0 9 9 fill=#7f0000", *(f"{VEIL} layer=veils/v{i}" for i in range(300)),
             "rect 20 0 9 9 fill=#7f0000 layer=top", "commit")
    admin.draw("rect 30 0 9 9 fill=lime id=alert modal=on")
    screen = admin.screenshot()
    assert [pixel(screen, x, 5) for x in (5, 15, 25, 35)] == [DARK_GREEN, BLACK, DARK_RED, LIME]
    assert "user 61002" in is_overloaded(admin)[0] and "500 million pixels" in daemon.log()

    hog.draw("layer veils visible=off")
    assert pixel(admin.screenshot(), 15, 5) == DARK_RED and not is_overloaded(admin)


@pytest.mark.plain
@pytest.mark.parametrize("drawing", ["rect 64 64 1792 960 fill=lime",
                                     "rect 960 540 9 9 fill=lime\nrect 1900 1060 9 9\nrect 20 0 9 9"])
def test_hidden_and_empty_parts_of_layers_are_no_load(start_daemon, drawing):
    admin = start_daemon(1920, 1080).connect()
    admin.draw("begin", "rect 0 0 9 9 fill=red", *(f"layer page{i}\n{drawing}" for i in range(400)), "commit")
    screen = admin.screenshot()
    assert (pixel(screen, 5, 5), pixel(screen, 965, 545)) == (RED, LIME) and not is_overloaded(admin)


@pytest.mark.plain
def test_a_screenshot_does_not_wait_for_the_end_of_another_users_slow_frame(start_daemon):
    daemon = start_daemon(1920, 1080, "--threads", "1")
    admin, slow = daemon.connect(), daemon.connect_as(61001)
    admin.draw("timeline hold=on")
    slow.draw("scene view", "camera eye=0,0,4 target=0,0,0", "material glass color=#ff000080 shading=pbr",
              "node all position=900,0,0",
              *(f"node p{i} parent=all mesh=box material=glass scale=20,20,0.001 position=0,0,{-i / 2000}"
                for i in range(2000)), "animate view node=all position=0,0,0 for=1s")
    admin.draw("timeline advance=2s", "rect 0 0 9 9 fill=lime")
    screen = admin.screenshot()
    assert (pixel(screen, 5, 5), pixel(screen, 960, 540)) == (LIME, BLACK)


def test_a_button_under_panels_that_meet_within_tiles_takes_no_taps(start_daemon):
    client = start_daemon(1920, 1080).connect()
    client.draw("rect 0 0 100% 100% fill=red id=old tap=on", "events tap",
                *(f"layer panel{i} y={270 * i}\nrect 0 0 100% 270 fill=lime" for i in range(4)))
    assert not client.ask("inject tap 9 9")
    assert [event.args[0] for event in client.ask("layer panel3 y=811", "inject tap 9 9")] == ["main/old"]


@pytest.mark.parametrize("gap", [0, 26, 27, 58, 59, 63, 64, 99])
def test_one_bare_pixel_anywhere_in_a_row_lets_a_button_take_taps(daemon, gap):
    client = daemon.connect()
    client.draw("layer button x=3 tap=on", "rect 0 5 100 1 fill=red", "layer cover x=-34", "events tap",
                f"rect 37 5 {gap} 1 fill=lime", f"rect {38 + gap} 5 {99 - gap} 1 fill=lime",
                f"rect {37 + gap} 5 1 1 fill=#00ff00fe")
    assert [event.args[0] for event in client.ask("inject tap 50 5")] == ["button"]
    assert not client.ask(f"rect {37 + gap} 5 1 1 fill=lime", "inject tap 50 5")


@pytest.mark.plain
def test_a_users_many_slow_scenes_hold_few_threads_and_none_of_its_commands(start_daemon):
    daemon = start_daemon(640, 480, "--threads", "1")
    client = daemon.connect()
    client.draw("timeline hold=on")
    for i in range(80):
        client.send(f"scene s{i}", "camera eye=0,0,4 target=0,0,0", "material glass color=#ff000080",
                    "node all position=900,0,0",
                    *(f"node p{k} parent=all mesh=box material=glass scale=20,20,0.001" for k in range(50)),
                    f"animate s{i} node=all position=0,0,0 for=1s")
    client.draw()
    client.draw("timeline advance=2s")
    for i in range(3):
        client.draw(f"rect 0 0 9 9 layer=mark{i}")
    assert len(os.listdir(f"/proc/{daemon.process.pid}/task")) < 48


@pytest.mark.plain
@pytest.mark.parametrize("line, lookups",
                         [("list", 1), ("list user=remote", 2), ("remove old user=remote", 1)])
def test_a_slow_directory_of_users_holds_up_only_who_asks_it(start_daemon, tmp_path, line, lookups):
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "slow.so", ROOT / "tests/slow_accounts.c")
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    preload = {"LD_PRELOAD": tmp_path / "slow.so", "ACCOUNTS_FIFO": fifo}
    daemon = start_daemon(64, 48, "--threads", "1", env=preload)
    daemon.draw("layer old")
    asker = daemon.connect()
    asker.send(line)
    for red in range(1, lookups + 1):
        with open(fifo, "w"):
            fifo.unlink()
            os.mkfifo(fifo)
            daemon.draw(f"clear fill=rgb({red},0,0)")
            assert pixel(daemon.screenshot(), 0, 0) == (red, 0, 0)
    listed = {(reply.args[0], reply["user"]) for reply in asker.ask()}
    assert ("old", "remote") in listed if line.startswith("list") else not listed
