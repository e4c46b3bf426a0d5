"""Particles, judged by formulas with the timeline held."""

import numpy as np
import pytest

from pictures import pixel
from probes import await_sleep

W, H, UNIT = 200, 160, 20
CAMERA = f"camera eye=0,0,10 target=0,0,0 ortho={H / UNIT}"
STILL = "velocity=0,0,0 spread=0"
TILE = f"burst=1 {STILL} shape=square size=2"
DOT = "spread=0 shape=square size=0.2"  # of 16 pixels


@pytest.fixture
def client(start_daemon):
    daemon = start_daemon(W, H)
    with daemon.connect() as connection:
        connection.draw("timeline hold=on", "scene s", CAMERA)
        yield connection


def shot(client, *lines):
    client.draw(*lines)
    return client.screenshot().astype(float)


def mass(picture):
    return picture[..., 0].sum() / 255


def centre(picture):
    """In the scene's units."""
    y, x = np.mgrid[:H, :W] + 0.5
    weights = picture[..., 0] / picture[..., 0].sum()
    return np.array([(x * weights).sum() - W / 2, H / 2 - (y * weights).sum()]) / UNIT


def at(picture, x=0, y=0):
    return np.array(pixel(picture, int(W / 2 + x * UNIT), int(H / 2 - y * UNIT)))


def near(value, tolerance=1.5):
    return pytest.approx(np.array(value, float), abs=tolerance)


@pytest.mark.parametrize("drag", [0, 0.2, 3])
def test_flight(client, drag):
    velocity, gravity = np.array([2, 3]), np.array([0.5, -4])
    client.draw(f"particles p burst=1 {DOT} velocity=2,3,0 gravity=0.5,-4,0 drag={drag} position=-2,0,0")
    for age in 0.4, 0.8, 1.2, 1.6:
        coasted = (1 - np.exp(-drag * age)) / drag if drag else age
        fallen = (age - coasted) / drag if drag else age ** 2 / 2
        expected = (-2, 0) + velocity * coasted + gravity * fallen
        assert centre(shot(client, "timeline advance=0.4s")) == near(expected, 0.005)
    assert mass(shot(client, "timeline advance=0.41s")) == 0


def test_the_node_turns_the_velocity_but_not_gravity_and_scales_both(client):
    picture = shot(client, f"particles p burst=1 {DOT} gravity=0,-2,0 rotation=0,0,90 scale=2 time=1")
    assert centre(picture) == near((-2, -2), 0.005) and mass(picture) == near(64, 0.5)


@pytest.mark.parametrize("uptime", ["0s", "80000h"])
def test_a_stream_is_rate_times_life_particles_at_even_steps(client, uptime):
    client.draw(f"particles p rate=4 life=3 {DOT} velocity=2,0,0 position=-3,0,0")
    hours = int(uptime[:-1])
    picture = shot(client, *["timeline advance=8000h"] * (hours // 8000), "timeline advance=0.1s")
    assert mass(picture) == near(12 * 16, 1)
    assert centre(picture) == near((-3 + 2 * (0.1 + 11 / 8), 0), 0.005)


def test_thousands_are_counted_and_fill_their_region_evenly(client):
    picture = shot(client, f"particles p rate=2500 life=2 {STILL} extent=8,6,0 shape=square size=0.1"
                           " blend=add color=#202020")
    assert mass(picture) == pytest.approx(5000 * 4 * 32 / 255, rel=0.01)
    cells = picture[20:140, 20:180, 0].reshape(3, 40, 4, 40).sum((1, 3))
    assert cells.sum() > 0.98 * picture[..., 0].sum() and cells.std() < 0.1 * cells.mean()
    ball = shot(client, "particles p burst=3000 rate=0 extent=0 spread=3 time=1")[..., 0]
    y, x = np.mgrid[:H, :W] + 0.5
    squares = ((x - W / 2) ** 2 + (y - H / 2) ** 2) / UNIT ** 2
    assert np.average(squares, weights=ball) == pytest.approx(2 / 5 * 9, rel=0.05)
    assert not ball[squares > 9.8].any()


def test_a_change_of_rate_leaves_those_alive_and_other_keys_leave_the_stream(client):
    before = shot(client, f"particles p rate=4 life=3 {DOT} velocity=2,0,0 position=-3,0,0",
                  "timeline advance=10.1s")
    assert np.array_equal(shot(client, "particles p color=yellow")[..., 0], before[..., 0])
    assert np.array_equal(shot(client, "particles p color=white rate=2"), before)
    assert mass(shot(client, "timeline advance=1s")) == near((8 + 2) * 16, 1)
    assert mass(shot(client, "particles p rate=0", "timeline advance=2s")) == near(2 * 16, 1)
    assert mass(shot(client, "timeline advance=1s", "node p spin=1")) == 0
    client.draw("particles p burst=1", "timeline advance=1s", "particles p burst=1")
    assert mass(shot(client)) == near(2 * 16, 1)
    assert mass(shot(client, "remove p kind=node", f"particles p rate=4 at=0 {DOT} velocity=2,0,0",
                     "timeline advance=0.6s")) == near(3 * 16, 1)


def test_time_play_epoch_and_seed(client):
    running = shot(client, "particles fire scale=3", "timeline advance=1.25s")
    assert np.array_equal(shot(client, "node fire play=off", "timeline advance=1s"), running)
    later = shot(client, "node fire play=on", "timeline advance=0.5s")
    assert not np.array_equal(later, running)
    assert np.abs(shot(client, "particles fire time=1.25") - running).max() <= 1
    assert np.abs(shot(client, "particles fire seed=5") - running).max() > 50


def test_size_and_colour_over_life(client):
    client.draw(f"particles p {TILE}", "particles p size=1,3,2 life=4 color='red, rgb(0, 0, 255)@0.5 none'")
    for age, size, colour in ((0, 1, (255, 0, 0)), (1, 2, (128, 0, 128)), (2, 3, (0, 0, 255)),
                              (3, 2.5, (0, 0, 128))):
        picture = shot(client, f"node p time={age}")
        assert at(picture) == near(colour)
        assert picture.sum() / at(picture).sum() == pytest.approx((size * UNIT) ** 2, rel=0.01)


def test_shapes(client):
    y, x = (np.mgrid[:H, :W] + 0.5 - np.array([H, W])[:, None, None] / 2) / UNIT
    disc = shot(client, f"particles p burst=1 {STILL} size=4")
    assert disc[..., 0] == near(255 * np.maximum(1 - (x * x + y * y) / 4, 0) ** 2, 1)
    assert mass(shot(client, "particles p shape=point size=10 scale=3")) == near(25 * np.pi)
    client.draw("particles p shape=square size=0.2 scale=1 velocity=0,4,0 streak=0.5")
    streak = shot(client)[..., 0] > 127
    assert (streak.any(0).sum(), streak.any(1).sum()) == (4, 44)
    textured = shot(client, "asset a w=2 h=1 format=rgb pixels=/wAAAP8A",
                    "particles p streak=0 size=4 texture=a")
    assert at(textured, -1.5) == near((255, 0, 0)) and at(textured, 1.5) == near((0, 255, 0))
    assert not at(textured, 1.5, 1.2).any()


@pytest.mark.parametrize("shape", ["disc", "square", "point"])
def test_a_particle_under_a_pixel_keeps_its_light_as_it_moves(client, shape):
    size, area = {"disc": (0.05, np.pi / 12), "square": (0.025, 0.25), "point": (0.6, 0.09 * np.pi)}[shape]
    client.draw(f"particles p burst=1 spread=0 velocity=0.05,0.031,0 shape={shape} size={size}")
    masses = [mass(shot(client, f"node p time={age / 7}")) for age in range(7)]
    assert max(masses) < 1.12 * min(masses) and np.mean(masses) == pytest.approx(area, rel=0.12)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("background", ["none", "black"])
def test_order_among_emitters_and_faces(client, samples, background):
    """Squares of particles are judged by squares of mesh, with a slanted opaque edge through them."""
    colours = ["#ff000080", "#00ff0080", "#0000ff80", "#ffff0080", "#ff00ff80", "#00ffff80"]
    client.draw(f"scene s samples={samples} background={background}",
                "material wall shading=unlit color=white",
                "node wall mesh=box material=wall scale=2,9,0.01 rotation=0,0,20 position=1,0,0.5")

    def panes(particles):
        for i, z in enumerate([2, -1, 1, 3, -2, 0]):
            yield f"node n{i} position={i / 4},{i / 5},{z} mesh='' material='' scale=1 rotation=0,0,0"
            yield f"material m{i} shading=unlit color={colours[i]}"
            yield (f"particles n{i} {TILE} color={colours[i]}" if i in particles else
                   f"node n{i} mesh=plane material=m{i} scale=2 rotation=90,0,0")
    expected = shot(client, *panes([]))
    for particles in range(6), [0, 1], [2, 3, 4], [5]:
        assert np.abs(shot(client, *panes(particles)) - expected).max() <= 2


def test_many_in_one_bin_are_sorted(client):
    depths = np.random.default_rng(1).permutation(60)
    picture = shot(client, *[f"particles p{z} {TILE} position=0,0,{z / 7 - 4}"
                             f" color=#{z * 4:02x}{z % 2 * 255:02x}0040" for z in depths])
    expected = np.zeros(3)
    for z in range(60):
        expected += (np.array([z * 4, z % 2 * 255, 0]) - expected) * 64 / 255
    assert at(picture) == near(expected)


def test_adding_and_glowing(client):
    client.draw(f"particles p {TILE}", "particles p burst=3 color=#602000 blend=add")
    assert at(shot(client, "scene s background=#404040")) == near((255, 160, 64))
    assert at(shot(client, "scene s background=white", "particles p blend=glow")) == near((255, 96, 0))
    assert at(shot(client, "scene s background=none", "layer under z=-1", "clear fill=blue",
                   "particles p scene=s blend=add color=#200000")) == near((96, 0, 159))


def test_lights_materials_and_shadows(client):
    client.draw("light sun from=1,0,1 color=#ff9900 intensity=0.9",
                f"particles p burst=1 {STILL} size=4 lit=on")
    lit = 255 * (0.2 + np.array([1, 0.6, 0]) * 0.6)
    assert at(shot(client)) == near(lit)
    assert at(shot(client, "material m color=#808080", "node p material=m")) == near(lit / 2)
    client.draw("node p material=''", "node roof mesh=box position=3,0,3 scale=2",
                "node floor mesh=box position=0,0,-3 scale=9,9,0.1")
    assert at(shot(client, "scene s shadows=map")) == near((51, 51, 51), 3)
    assert at(shot(client, "particles p lit=off")) == near((255, 255, 255))


def test_a_moving_emitter_leaves_a_trail(client):
    client.draw(f"particles p rate=1 at=0 life=9 {DOT} velocity=0,0,0 position=-4,0,0",
                "animate s node=p position=4,0,0 for=4s ease=linear")
    picture = shot(client, "timeline advance=2.5s")
    assert [at(picture, x)[0] for x in (-2, 0, 1)] == near([255, 255, 0])
    assert centre(shot(client, "particles p trail=off")) == near((1, 0), 0.01)
    client.draw("remove p kind=node", "node arm",
                "keyframes arm property=position times=0,4 values='0,0,0 0,4,0'",
                f"particles p parent=arm rate=1 at=0 life=9 {DOT} velocity=1,0,0")
    assert centre(shot(client, "timeline advance=2.5s")) == near((1.5, 1), 0.01)
    assert centre(shot(client, "node arm time=1.5")) == near((1, 0.5), 0.01)


def test_an_emitter_does_not_move_the_centre_of_a_spin(client):
    client.draw("node box mesh=box spin=90", "timeline advance=1.5s")
    assert np.array_equal(shot(client), shot(client, "particles p rate=0 parent=box velocity=3,0,0"))


@pytest.mark.parametrize("lines", [[], ["camera up=0,0,1", "node box spin=9 time=1"],
                                   ["keyframes box property=position times=0,1 values=0,0,0,0,1,0"]])
def test_snow_does_not_lower_the_ground(client, lines):
    alone = shot(client, "scene s background=white ground=on", "camera eye=0,5,5", "node box mesh=box",
                 *lines)
    with_snow = shot(client, "particles snow rate=0 frame=4")
    assert centre(255 - with_snow) == near(centre(255 - alone), 0.05)


def test_pick(client):
    client.draw(f"particles p {TILE} position=1,0,2", "node box mesh=box scale=2,9,1 position=0,0,0",
                "node front mesh=box scale=0.3 position=1.5,0.5,4")
    hits = client.ask("pick 110 80", "pick 135 85", "pick 90 80", "pick 130 70", "pick 150 80")
    assert [hit.args[0] for hit in hits] == ["p", "p", "box", "front", "-"]
    assert np.array(hits[0]["position"].split(","), float) == near((0.525, -0.025, 2), 1e-3)


@pytest.mark.parametrize("blend", ["over", "add", "glow"])
def test_a_frozen_emitter_shows_over_a_traced_picture(client, blend):
    rastered = shot(client, "scene s w=64 h=64", "material m shading=unlit color=black",
                    "node box mesh=box material=m scale=2,9,1 position=1,0,1",
                    f"particles smoke scale=3 position=0,-3,0 time=1 blend={blend}")
    client.send("scene s render=raytrace passes=1", "sync final=on")
    assert client.read().verb == "done"
    assert mass(rastered) > 50 and np.abs(shot(client) - rastered).max() <= 2


def test_the_presets_are_framed_steadily(client):
    client.draw("camera reset=on")
    for preset in "fire", "smoke", "snow", "confetti":
        by_key = shot(client, f"particles p preset={preset} seed=1")
        assert np.array_equal(shot(client, "remove p kind=node", f"particles {preset} seed=1"), by_key)
        for picture in by_key, shot(client, "timeline advance=7.7s"):
            assert (picture.max(2) > 20).any(1).mean() > 0.5 and np.abs(centre(picture)).max() < 1.5
        client.draw(f"remove {preset} kind=node")


@pytest.mark.threads
def test_threads_change_nothing_and_the_inside_of_smoke_is_thinned(start_daemon):
    pictures = []
    for threads in 1, 3:
        client = start_daemon(W, H, "--threads", str(threads)).connect()
        client.draw("begin", "camera eye=0,0,1 target=0,0,0", "particles snow time=3",
                    f"particles fog rate=20000 {STILL} extent=2 size=2 color=#ff000001 time=0", "commit")
        pictures.append(client.screenshot())
    assert np.array_equal(*pictures) and (pictures[0][..., 0] > 240).all()


def test_any_numbers_are_safe(client):
    client.draw("camera reset=on", "node box mesh=box")
    for keys in ("scale=1e30", "scale=0", "scale=1e-30 position=1e30,0,0",
                 "scale=1 position=0,0,0 size=0,1e6,0",
                 "velocity=1e6,-1e6,1e6 gravity=1e6,0,0 drag=1e-40 streak=10",
                 "rate=1e-300 life=3600 epoch=-1e10",
                 "rate=1e6 life=0.001 frequency=100 tumble=1e4 vary=1 drag=1000 spin=1e6 epoch=1e10"):
        for shape in "puff", "square":
            client.draw(f"particles p preset=fire shape={shape} {keys}")
    assert mass(shot(client, "remove p kind=node")) > 100


def test_refusals(client):
    for keys, words in (("color=redd", '"red"'), ("color=''", "1 to 8"),
                        ("palette=" + "red," * 9, "1 to 8"), ("color=red@2", "from 0 to 1"),
                        ("size=5%", "plain numbers"), ("texture=no", "no asset"),
                        ("rate=1e6", "2000000 alive"), ("life=0", "life")):
        assert words in client.refused(f"particles p {keys}")
    # Those that are yet to be born, or out of view, count: else a later frame would be refused.
    client.draw("particles a burst=600000 at=99 position=99,0,0")
    assert "1000000 particles" in client.refused("particles b burst=600000 at=99")


def test_it_sleeps_before_and_after_a_burst_and_while_frozen_or_hidden(daemon):
    client = daemon.connect()
    client.draw("particles confetti burst=50 life=150ms", "particles fire time=1 position=99,0,0", CAMERA,
                "particles smoke visible=off", "particles late burst=5 at=3600")
    await_sleep(daemon)
    assert not client.screenshot().any()


def test_restart(start_daemon, tmp_path):
    first, steady = start_daemon(W, H, "--state-dir", tmp_path), start_daemon(W, H)
    for daemon in first, steady:
        daemon.draw("timeline hold=on advance=1440h", "asset a w=2 h=1 format=rgb pixels=/wAAAP8A",
                    "particles fire", "particles smoke position=1,0,0 time=2",
                    "particles confetti texture=a scale=0.3", "timeline advance=1s",
                    "particles confetti rate=9 burst=70", "timeline advance=0.25s")
    first.stop()
    second = start_daemon(W, H, "--state-dir", tmp_path)
    lines = "particles fire size=0.3", "timeline advance=0.5s"
    assert np.abs(shot(second, *lines) - shot(steady, *lines)).max() <= 2
