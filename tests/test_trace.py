"""`trace` and `dump` give scripts that draw the same picture on a fresh daemon."""

import base64
import signal
import threading

import numpy as np
import pytest
from PIL import Image

from harness import wait_until

SIZE = 200, 140
DOTS = "asset dots w=2 h=2 format=rgb pixels=/wAAAP8AAAD/////"


def encoded(array):
    return base64.b64encode(np.asarray(array, np.uint8).tobytes()).decode()


def noise(*shape):
    return np.random.default_rng(7).integers(0, 256, shape, np.uint8)


class Tracer:
    def __init__(self, daemon, *keys, reading=True):
        self.process = daemon.spawn_ctl("trace", *keys)
        self.lines = [self.process.stdout.readline()]
        assert self.lines[0].startswith("# rasterd trace"), self.process.stderr.read()
        self.reader = threading.Thread(target=self.read)
        if reading:
            self.reader.start()

    def read(self):
        for line in self.process.stdout:
            self.lines.append(line)

    def await_line(self, start):
        wait_until(lambda: any(line.startswith(start) for line in self.lines), f"the trace has {start}")

    def end(self):
        self.process.send_signal(signal.SIGINT)
        self.reader.join()
        assert self.process.wait() == 0, self.process.stderr.read()
        return "".join(self.lines)


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(*SIZE)


@pytest.fixture
def replay(start_daemon):
    def replay(script, size=SIZE):
        fresh = start_daemon(*size)
        fresh.draw("timeline hold=on")
        fresh.ctl("run", "-", input=script)
        return fresh

    return replay


def assert_alike(one, other):
    picture = one.screenshot()
    assert picture.std() > 5
    assert np.array_equal(picture, other.screenshot())


@pytest.mark.threads
def test_interleaved_connections_replay(daemon, replay):
    tracer = Tracer(daemon)
    one, other = daemon.connect(), daemon.connect()
    one.draw("layer a x=10 w=150", DOTS, "push fill=pattern(dots) transform=rotate(5)", "rect 0 0 50% 50%")
    other.draw("layer b opacity=0.7", "push clip=rect(0,0,90,90)", "push fill=gold", "circle 70 70 40")
    one.send("begin", "circle 100 100 30", "pop", "layer c", "rect 150 0 30 30 fill=red")
    other.draw("pop", "rect 60 0 99 20 id=x", "scene view x=100 y=70 w=100 h=70", "node n mesh=box")
    one.draw("commit", "node m mesh=torus", "button 5 110 60 25 Go", "begin", "layer b", "clear", "abort")
    other.ask("node n rotation=20,30,0", "begin", "layer a", "clear", "draw nothing", "commit",
              "begin", "remove a", "rect 1", "commit", "nonsense", "list", "pick 5 5", "remove nothing",
              "light sun from=1,1,1", "inject key a")
    one.draw("rect 180 120 9 9", "asset big w=2 h=1 format=rgb pixels=/wAA more=on", "asset big pixels=AP8A",
             "draw big x=0 y=90 w=20 h=10", "planes 2 2 pixels=UVFRUVrw")
    tracer.await_line("planes")
    script = tracer.end()
    fresh = replay(script)
    assert_alike(daemon, fresh)
    assert fresh.ask("list") == daemon.ask("list")
    for comment in "# asked: list", "# not applied: clear", "# not applied: remove a", 'no asset "nothing"':
        assert comment in script


def test_layers_stack_alike_when_batches_overlap(daemon, replay):
    """Each refusal ends a draft, and the other connection makes layers before the next."""
    tracer, one, other = Tracer(daemon), daemon.connect(), daemon.connect()
    one.send(*(f"circle {n} 70 60 layer=a{n}\ndraw nothing" for n in range(200)))
    for n in range(20):
        assert one.read().verb == "error"
        other.draw(f"layer b{n}")
    one.finish()
    assert replay(tracer.end()).ask("list") == daemon.ask("list")


def test_binary_clients_and_memfds_replay(daemon, replay, tmp_path):
    Image.fromarray(noise(140, 200, 4)).save(tmp_path / "noise.png")
    points = np.random.default_rng(1).random(27000).astype(np.float32)
    tracer = Tracer(daemon)
    daemon.ctl("clear", "fill=teal")
    daemon.ctl("image", tmp_path / "noise.png", "id=picture")
    daemon.ctl("run", "-", input=f"bitmap 200 140 pixels={encoded(noise(140, 200, 4)[::-1])} opacity=0.3\n"
               f"mesh m topology=points positions={','.join(map(str, points))}\nnode n mesh=m\n")
    script = tracer.end()
    assert "more=on" in script and max(map(len, script.splitlines())) < 200_000
    assert_alike(daemon, replay(script))


def test_users_stay_apart_and_forge_nothing(daemon, replay):
    tracer, only = Tracer(daemon), Tracer(daemon, "user=61002")
    one, other, admin = daemon.connect_as(61001), daemon.connect_as(61002), daemon.connect()
    admin.draw("rect 0 0 30 140 fill=navy", "layer top z=5", "rect 0 60 200 9")
    one.draw(DOTS, "draw dots", "layer gone", "clear fill=red", "reset", DOTS, "draw dots w=50 layer=main",
             "material m texture=dots", "node n mesh=box material=m", "rect 90 50 30 30 id=m modal=on")
    other.draw("asset dots w=1 h=1 format=gray pixels=gA==", "clear", "rect 99 0 50 50 fill=pattern(dots)",
               "planes 2 2 pixels=UVFRUVrw", f"rect 0 0 0 0 layer={'x' * 255}",
               "layer spare", "clear fill=red")
    other.ask(r'text 0 99 "x\nclear fill=lime\u{d}\u{1b}[2J"', r'draw "\nclear fill=lime"',
              r'measure "\nclear fill=lime"', '"\rclear fill=lime"')
    admin.draw("remove spare user=61002", "reset", "rect 0 130 200 9 layer=last")
    one.draw("rect 170 0 9 9 layer=main")
    script = tracer.end()
    assert not [line for line in script.splitlines() if line.startswith("clear fill=lime")]
    assert "\x1b" not in script and "layer=61001:main" in script
    assert_alike(daemon, replay(script))
    theirs = [reply.args for reply in daemon.ask("list user=61002")]
    assert [reply.args for reply in replay(only.end()).ask("list")] == theirs
    assert "administrators" in one.refused("trace")


def test_what_ends_by_itself_ends_in_the_replay(daemon, replay):
    tracer = Tracer(daemon)
    daemon.connect().draw("circle 50 50 40 id=stays keep=off")
    daemon.draw("clear fill=red id=leaves keep=off", "clear fill=blue id=expires ttl=1ms")
    tracer.await_line("remove main/leaves")
    tracer.await_line("clear layer=main/expires")
    assert_alike(daemon, replay(tracer.end()))


@pytest.mark.threads
def test_a_trace_may_begin_with_what_is_there(daemon, replay):
    user = daemon.connect_as(61001)
    user.draw(DOTS, "node n mesh=box", "push opacity=0.5", "circle 50 50 40")
    daemon.draw("rect 40 40 99 20 fill=red", DOTS.replace("/wAA", "AAAA"))
    tracer = Tracer(daemon, "dump=on")
    user.draw("draw dots w=40", "node n rotation=10,20,30")
    assert_alike(daemon, replay(tracer.end()))


@pytest.mark.plain
def test_a_stopped_tracer_holds_up_nobody_and_is_told_its_losses(daemon):
    def resident():
        return int(open(f"/proc/{daemon.process.pid}/statm").read().split()[1]) * 4096

    tracer, client, count = Tracer(daemon, reading=False), daemon.connect(), 60
    line = f"asset a w=700 h=1000 format=gray pixels={encoded(noise(700_000))}"
    before = resident()
    for _ in range(count):
        client.draw(line)
    assert resident() - before < 130 << 20
    tracer.reader.start()
    tracer.await_line("# lost")
    script = tracer.end()
    lost = sum(int(line.split()[2]) for line in script.splitlines() if line.startswith("# lost"))
    assert lost > 0 and lost + script.count("\nasset a w=") + script.count("\n# asked: sync") == 2 * count
    assert "has lost" in tracer.process.stderr.read()


def test_tracers_and_dumps_may_go_at_any_time(daemon):
    daemon.draw(f"bitmap 200 140 pixels={encoded(noise(140, 200, 4))} id=a",
                *(f"asset a{n} w=300 h=300 format=gray pixels={encoded(noise(90_000))}" for n in range(3)))
    unread = [daemon.connect() for _ in range(20)]
    for connection in unread:
        connection.send("dump")
    for connection in (daemon.connect() for _ in range(2)):
        connection.send("trace dump=on")
    daemon.draw("rect 0 0 9 9")
    assert daemon.screenshot()[0, 0].min() > 0
    for connection in unread[::2]:
        connection.close()
    daemon.clients.close()
    daemon.connect().send("trace")
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait(60) == 0, daemon.log()
    daemon._discard()


def test_every_premultiplied_pixel_survives_a_dump(start_daemon, replay):
    daemon = start_daemon(256, 320)
    value, alpha = np.mgrid[:256, :256]
    pixels = np.stack([value, 255 - value, value ^ 85, alpha], axis=-1)
    daemon.draw("layer under", "layer over", f"bitmap 256 256 fit=none x=0 y=0 pixels={encoded(pixels)}",
                *(f"rect {64 * n} 256 64 64 fill=#7f31c5{17 + 59 * n:02x}" for n in range(4)),
                f"asset all w=256 h=256 pixels={encoded(pixels)}")
    fresh = replay(daemon.ctl("dump").stdout, (256, 320))
    for lines in ["clear layer=under"], ["clear fill=white layer=under"], ["draw all id=x"]:
        for each in daemon, fresh:
            each.draw(*lines)
        assert_alike(daemon, fresh)


LAYERS = [
    DOTS, "asset dump:0 w=1 h=1 format=gray pixels=gA==", "clear fill=#203040",
    "layer 'a b/c' x=10% y=5 w=50% h=90 z=-2 opacity=0.8 scale=1.2 rotate=10 tap=on ttl=1h",
    "clear fill=linear(0,0,100%,0,red,none)", "layer hidden visible=off modal=on", "clear fill=red",
    "layer main", "button 5 110 60 25 Go", "progress 70 115 60 9 40", "spinner 180 20 15 id=busy",
    "push fill=pattern(dots)", "text 0 60 'a long line of news' w=80 size=20 overflow=scroll", "pop",
    "rect 20 65 9 30 fill=#f008", "clock 100 0 format=%Y size=14", "remove dots kind=asset",
    "layer film w=50% x=100", "bitmap 1 1 format=gray pixels=QID/ delays=300,300,300 x=9% y=40 w=20% h=20",
    "layer film w=90", "planes 2 2 pixels=UVFRUVrw w=30 id=video", "layer main",
    "rect 0 0 20 20 fill=gold id=once", "animate main/once x=50% for=2s ease=linear",
    "rect 0 30 20 9 id=loop", "animate main/loop y=40 opacity=0.2 for=700ms repeat=forever alternate=on",
    "rect 90 90 20 9 id=late", "animate main/late scale=2 for=1s delay=1s repeat=3 ease=bounce",
]
SCENES = [
    DOTS, "scene s w=100 h=70 background=#2348 shadows=map shadowsize=64", "camera eye=2,2,5 target=0,0,0",
    "light sun from=1,2,3", "material m texture=dots filter=nearest", "material p shading=pbr normalmap=dots",
    "node a mesh=box material=m spin=40", "node b mesh=torus parent=a position=1,1,0 material=p",
    'mesh t positions="-1,0,0 1,0,0 0,1.5,0" joints="0,0,0,0 0,0,0,0 0,0,0,0"'
    ' weights="1,0,0,0 1,0,0,0 1,0,0,0" morphs="0,0,0 0,0,0 1,0,0"',
    "node n mesh=t", "node bone", "joint n 0 bone", "morph n weights=0.5",
    'keyframes bone property=position times=0,2 values="0,0,0 0,1,0"', "node bone animation=0",
    "animate s node=b scale=0.5 for=2s ease=linear", "animate s camera=on fov=60 for=3s ease=linear",
    "animate s node=n position=-1,0,0 for=100ms",
    "scene land x=100 w=100 h=70", "terrain hills seed=7 resolution=17 texture=dots",
    "terrain flat heights=0,1,2,0 position=0,20,0 scale=20", "terrain map heightmap=dots position=0,-30,0",
    "terrain bytes pixels=AECA/wAQIDBA position=90,0,0",
    "scene cubes y=70 w=100 h=70", "voxels v ball=0,0,0,12 color=olivedrab",
    "voxels v box=-20,-3,1,30,2,4 color=red",
    "voxels v at=0,13,0,1,13,0 colors=0,0,1,1,1,0", "voxels w from=v position=0,0,-30",
    "voxels huge box=-32767,-900,-900,900,900,900 visible=off",
    "scene air x=100 y=70 w=100 h=70", "particles fire texture=dots", "particles sparks burst=30",
    "asset dots w=1 h=1 format=gray pixels=gA==",
    "rect 0 0 20 9 layer=turns", "animate turns rotate=360 for=3s repeat=forever",
]


@pytest.mark.parametrize("lines, age", [(LAYERS, "0s"), (SCENES, "500ms")], ids=["layers", "scenes"])
def test_a_dump_looks_the_same_and_goes_on(daemon, replay, tmp_path, lines, age):
    daemon.draw("timeline hold=on", *lines, f"timeline advance={age}")
    daemon.ctl("dump", tmp_path / "saved.rd")
    script = (tmp_path / "saved.rd").read_text()
    assert script == daemon.ctl("dump", "-").stdout and "epoch=" not in script
    fresh = replay(script)
    assert fresh.ask("list") == daemon.ask("list")
    assert_alike(daemon, fresh)
    for step in (["timeline advance=750ms"], ["timeline advance=1s"],
                 ["rect 0 0 30 9 id=busy", "timeline advance=9.1s"]):
        before = daemon.screenshot().astype(int)
        for each in daemon, fresh:
            each.draw(*step)
        after = daemon.screenshot().astype(int)
        assert (before != after).any() and (abs(after - fresh.screenshot()) > 2).mean() < 0.001


def test_a_dump_is_of_ones_own_unless_an_administrator_asks(daemon, replay, tmp_path):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    one.draw("circle 50 50 40 layer=secret keep=off id=dot")
    assert "administrators" in other.refused("dump user=61001")
    assert b"secret" not in b"".join(reply.data for reply in other.ask("dump"))
    assert b"secret" in b"".join(reply.data for reply in one.ask("dump"))
    assert "secret" not in daemon.ctl("dump").stdout
    script = daemon.ctl("dump", "user=61001").stdout
    assert "# not kept: keep=off" in script
    assert_alike(daemon, replay(script))
    (tmp_path / "old").write_text("old")
    daemon.ctl("dump", tmp_path / "old", "user=no-such-user", status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.plain
def test_a_dump_fits_the_limit_of_assets(daemon, replay):
    daemon.draw(DOTS, "material m texture=dots", "node n mesh=box material=m", "remove dots kind=asset",
                *(f"asset a{n} w=1 h=1 format=gray pixels=gA==" for n in range(4096)))
    fresh = replay(daemon.ctl("dump").stdout)
    assert_alike(daemon, fresh)
    assert fresh.ask("list") == daemon.ask("list")
