"""Layers: stacking, placing, replacing and removing."""

import numpy as np
import pytest

from harness import wait_until
from pictures import BLUE, LIME, RED, WHITE, drawn_box, pixel


def names(client):
    return [reply.args[0] for reply in client.ask("list")]


def test_layers_stack_by_z_then_age_and_children_lie_above_their_parent(daemon):
    daemon.draw("clear layer=a fill=red", "clear layer=b fill=lime")
    assert pixel(daemon.screenshot(), 5, 5) == LIME
    daemon.draw("layer a z=1")
    assert pixel(daemon.screenshot(), 5, 5) == RED
    daemon.draw("layer a/child z=-5", "rect 0 0 10 10 fill=blue", "rect 0 0 20 20 layer=a")
    assert [pixel(daemon.screenshot(), at, at) for at in (5, 15, 25)] == [BLUE, WHITE, RED]
    daemon.draw("layer a z=0")
    assert pixel(daemon.screenshot(), 5, 5) == LIME
    assert names(daemon) == ["a", "a/child", "b"]


def test_geometry_is_relative_to_the_parent_and_follows_it(daemon):
    daemon.draw("layer p x=10% y=20 w=50% h=100", "layer p/c x=25% y=10 w=50%", "rect 0 0 100% 50%")
    assert drawn_box(daemon.screenshot()) == (32 + 40, 30, 80, 50)
    daemon.draw("layer p w=80 x=-5")
    assert drawn_box(daemon.screenshot()) == (15, 30, 40, 50)
    child = daemon.ask("list")[1]
    assert [child[key] for key in "xywh"] == ["20", "10", "40", "100"]


def test_drawing_is_cut_at_the_edge_the_layer_had_then(daemon):
    daemon.draw("layer a w=30 h=20", "rect 0 0 999 999", "layer a w=200 h=200", "rect 0 0 1 1")
    assert drawn_box(daemon.screenshot()) == (0, 0, 30, 20)
    daemon.draw("layer a w=0", "rect 0 0 9 9", "mesh m positions='0 0 0 1 0 0 0 1 0'", "node n mesh=m")
    assert not daemon.screenshot().any()


def test_opacity_fades_a_layer_and_its_children_as_one(daemon):
    daemon.draw("clear fill=blue", "layer top opacity=0.4", "clear fill=lime", "rect 0 0 9 9 fill=red id=c")
    picture = daemon.screenshot()
    assert pixel(picture, 5, 5) == (102, 0, 153)
    assert pixel(picture, 50, 50) == (0, 102, 153)
    daemon.draw("layer top visible=off")
    assert (daemon.screenshot() == BLUE).all()


def test_id_replaces_pixels_and_keeps_age_and_keys(daemon):
    daemon.draw("rect 0 0 50 50 fill=red id=a", "rect 20 0 10 10 fill=lime id=b", "layer main/a x=10")
    daemon.draw("rect 0 0 30 30 fill=blue id=a")
    picture = daemon.screenshot()
    assert drawn_box(picture) == (10, 0, 30, 30)
    assert pixel(picture, 25, 5) == LIME
    daemon.draw("rect 0 0 30 30 fill=blue id=a z=1")
    assert pixel(daemon.screenshot(), 25, 5) == BLUE


def test_clear_removes_pixels_scene_and_children_but_keeps_keys(daemon):
    daemon.draw("scene a x=100 background=red", "rect 0 0 9 9", "rect 0 0 50 50 id=b/c")
    daemon.draw("clear layer=a")
    assert not daemon.screenshot().any()
    assert names(daemon) == ["a"]
    daemon.draw("clear layer=a fill=lime")
    assert drawn_box(daemon.screenshot()) == (100, 0, 220, 240)


def test_a_layer_removed_and_made_again_is_new(daemon):
    daemon.draw("layer a x=50", "rect 0 0 9 9 id=c", "clear layer=b fill=blue")
    daemon.draw("rect 0 0 99 99 layer=a", "remove a", "rect 0 0 9 9 fill=red layer=a")
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 55)] == [RED, BLUE]
    assert names(daemon) == ["b", "a"]
    daemon.draw("reset")
    assert names(daemon) == []
    assert not daemon.screenshot().any()


def test_removing_an_unknown_layer_suggests_the_nearest(daemon):
    daemon.draw("layer status", "rect 0 0 9 9 id=logo layer=main")
    assert 'did you mean "status"' in daemon.refused("remove staus")
    assert 'did you mean "main/logo"' in daemon.refused("remove logo")
    daemon.draw("remove staus missing=ignore")


def test_a_layer_with_keep_off_ends_with_its_connection(daemon):
    with daemon.connect() as client:
        client.draw("rect 0 0 9 9 id=stays", "rect 20 0 9 9 id=goes keep=off", "layer top keep=off",
                    "clear id=child", "layer saved keep=off", "layer saved keep=on")
        assert drawn_box(daemon.screenshot()) == (0, 0, 29, 9)
    assert drawn_box(daemon.screenshot()) == (0, 0, 9, 9)
    assert names(daemon) == ["main", "main/stays", "saved"]


def test_a_layer_with_keep_off_lasts_while_its_client_listens(daemon):
    with daemon.connect() as client:
        client.draw("layer a keep=off", "events key")
        client.socket.shutdown(1)
        assert names(daemon) == ["a"]
    wait_until(lambda: names(daemon) == [], "the layer is gone")


def test_a_scene_is_rendered_again_when_its_parent_is_resized(daemon):
    daemon.draw("layer p w=50 h=50", "scene p/view background=red")
    daemon.draw("layer p w=100")
    assert drawn_box(daemon.screenshot()) == (0, 0, 100, 50)


def test_layers_nest_eight_deep(daemon):
    deepest = "/".join("abcdefgh")
    daemon.draw(f"rect 0 0 9 9 layer={deepest}")
    for line in f"rect 0 0 99 99 layer={deepest} id=i", f"camera fov=30 scene={deepest}/i":
        assert "8" in daemon.refused(line)
    assert "8 deep" in daemon.refused(f"layer {deepest}", "camera fov=30")
    assert len(names(daemon)) == 8


def test_a_user_has_4096_layers(daemon):
    daemon.draw(*(f"rect {i % 320} {i // 320} 1 1 id={i}" for i in range(4095)))
    assert "4096 layers" in daemon.refused("rect 0 0 99 99 id=more")
    assert np.count_nonzero(daemon.screenshot()[..., 0]) == 4095
    daemon.draw("begin", "clear", "rect 0 0 9 9 id=more", "commit")
    assert names(daemon) == ["main", "main/more"]


@pytest.mark.parametrize("seed", range(3))
def test_the_picture_does_not_depend_on_how_lines_are_batched(start_daemon, seed):
    random = np.random.default_rng(seed)
    paths = ["a", "b", "a/x", "a/y", "a/x/z"]

    def line():
        path, (x, y) = random.choice(paths), random.integers(0, 150, 2)
        shape = f"circle {x / 2}% {y} 40 fill=#{random.integers(1 << 32):08x}"
        return random.choice([
            shape, shape, shape, f"{shape} id=x", f"{shape} layer={path}", f"layer {path}", f"remove {path}",
            f"layer {path} w={x + 50} y={y // 4}", f"layer {path} z={x % 3} opacity={y / 300 + 0.5}",
            f"clear layer={path}/x fill=#20408040", f"scene {path}/scene background=#ff000020",
            "node n mesh=no",
        ])

    lines = [line() for _ in range(300)]
    together, apart = start_daemon(), start_daemon()
    errors = [int(reply["line"]) for reply in together.ask(*lines)]
    client = apart.connect()
    assert errors == [number for number, text in enumerate(lines, 1) if client.ask(text)]
    assert np.array_equal(together.screenshot(), apart.screenshot())
    assert together.ask("list") == apart.ask("list")


@pytest.mark.parametrize("wipe", ["clear layer=a", "remove a", "reset"])
def test_a_transaction_may_make_and_drop_any_number_of_layers(daemon, wipe):
    daemon.draw("rect 0 0 9 9 layer=a/old")
    names = [f"a/{name}" for i in range(20000) for name in (f"n{i}/inner", "old", "again")]
    lines = [line for name in names for line in (f"rect 0 0 9 9 layer={name}", wipe)]
    assert daemon.ask("begin", *lines, "layer a/again", "remove a/absent", "commit")
    assert daemon.screenshot().sum() == 81 * 3 * 255
    daemon.draw("begin", *lines, "rect 0 0 2 2 layer=a/again", "commit")
    assert daemon.screenshot().sum() == 4 * 3 * 255
    daemon.draw("remove a/again")
    assert len(daemon.ask("list")) == 1
