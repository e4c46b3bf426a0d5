"""Names, layers and rights belong to the connecting user."""

import pytest

from pictures import pixel


def test_the_socket_is_for_its_owner_and_group_only(daemon):
    assert daemon.socket.stat().st_mode & 0o777 == 0o660


def test_two_users_can_have_the_same_names(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    one.draw("rect 0 0 9 9 fill=red id=mine", "layer secret")
    other.draw("rect 10 0 9 9 fill=lime id=mine")
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 15)] == [(255, 0, 0), (0, 255, 0)]
    assert [reply.args[0] for reply in other.ask("list")] == ["main", "main/mine"]
    assert "did you mean" not in other.refused("remove secre")

    other.draw("clear", "reset")
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 15)] == [(255, 0, 0), (0, 0, 0)]


def test_two_users_have_assets_of_their_own(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    one.draw("asset dot w=1 h=1 format=rgb pixels=/wAA")
    assert "dot" in other.refused("draw dot") and not other.ask("list")
    other.draw("asset dot w=1 h=1 format=rgb pixels=AP8A", "draw dot x=10 w=9")
    one.draw("draw dot w=9")
    assert [pixel(daemon.screenshot(), x, 5) for x in (5, 15)] == [(255, 0, 0), (0, 255, 0)]


@pytest.mark.parametrize("line", ["screenshot", "power off", "brightness 1", "list user=root",
                                  "reset user=0", "remove main user=root"])
def test_an_ordinary_user_is_refused_what_is_for_administrators(daemon, line):
    daemon.draw("clear fill=red")
    assert "administrators" in daemon.connect_as(61001).refused(line)
    assert pixel(daemon.screenshot(), 0, 0) == (255, 0, 0)


def test_an_administrator_lists_and_removes_another_users_layers(daemon):
    daemon.connect_as(61001).draw("layer a", "layer b", "clear fill=red")
    daemon.draw("layer a")
    replies = daemon.ask("remove a user=61001", "list user=61001", "list")
    assert [(reply.args[0], reply["user"]) for reply in replies] == [("b", "61001"), ("a", "root")]
    daemon.draw("reset user=61001")
    assert not daemon.screenshot().any()
    assert "no user" in daemon.refused("reset user=nobody-at-all")


def test_taps_that_wait_for_their_nodes_and_others_reach_their_users(daemon):
    viewer, menu = daemon.connect_as(61001), daemon.connect_as(61002)
    viewer.draw("scene view w=100 h=100 tap=on", "node cube mesh=box", "events tap")
    menu.draw("rect 200 0 50 50 fill=red id=ok tap=on", "events tap")
    fingers = [daemon.connect() for _ in range(3)]
    for finger, line in zip(fingers, ["inject tap 50 50", "inject tap 210 10", "inject tap 51 51"]):
        finger.send(line)
    for finger in fingers:
        finger.draw()
    assert [event.args[0] for event in menu.ask()] == ["main/ok"]
    assert [event["node"] for event in viewer.ask()] == ["cube", "cube"]
