"""Who may use each verb, and what a user can name, change or learn of another."""

import re
import tomllib

import numpy as np
import pytest

from harness import ROOT

# A new verb belongs in one of these, and in the table of docs/security.md.
FOR_EVERYONE = """
    layer clear remove reset push pop begin commit abort onerror sync animate events focus
    point line polyline arc bezier rect circle ellipse polygon path flood text clock bitmap asset draw planes
    testcard progress spinner button qr scene camera light material mesh node keyframes joint morph
    terrain voxels
    particles
    info list stats doctor measure pick collisions dump
""".split()
FOR_ADMINISTRATORS = "screenshot inject capture calibration power brightness idle timeline trace".split()
NEVER_SENT = "image model video calibrate".split()

VERBS = {name: verb for path in sorted((ROOT / "protocol/spec").glob("*.toml"))
         for name, verb in tomllib.loads(path.read_text()).get("verb", {}).items()}

# Every kind of thing that has a name.
BELONGINGS = [
    "layer secret x=160 w=160", "clear fill=navy", "rect 0 0 50 50 fill=red id=secretkey tap=on",
    "asset secretasset w=1 h=1 format=rgb pixels=/wAA", "scene secretview x=160 y=120 w=160 h=120",
    "mesh secretmesh positions=-1,0,0,1,0,0,0,1,0", "material secretpaint color=gold",
    "light secretlamp from=0,0,1", "node secretnode mesh=secretmesh material=secretpaint",
]
NAMING = [
    "remove secret{}", "remove secret/secretkey{}", "focus secret/secretkey{}", "animate secret{} x=9 for=1s",
    "remove secretasset{} kind=asset", "draw secretasset{}", "rect 0 0 9 9 fill=pattern(secretasset{})",
    "material m texture=secretasset{}", "pick 9 9 scene=secretview{}",
    "collisions scene=secretview{}", "node n mesh=secretmesh{}",
    "node n material=secretpaint{}", "node n parent=secretnode{}", "remove secretlamp{} kind=light",
    "remove secretnode{} kind=node scene=secretview", "animate secretview node=secretnode{} scale=2 for=1s",
    "info layer=secret{}", "measure words layer=secret{} size=10%", "morph secretnode{} weights=1",
    "joint secretnode{} 0 secretnode", "list",
    "terrain t heightmap=secretasset{}", "terrain t resolution=2 texture=secretasset{}",
]


def test_every_verb_is_classed():
    assert sorted(FOR_EVERYONE + FOR_ADMINISTRATORS + NEVER_SENT) == sorted(VERBS)
    assert all("rasterctl" in VERBS[name]["flags"] for name in NEVER_SENT)
    naming = {name for name, verb in VERBS.items()
              if any(isinstance(key, dict) and key["name"] == "user" for key in verb.get("keys", []))}
    assert naming == {"list", "remove", "reset", "dump", "trace"}


def test_the_manual_names_the_verbs_for_administrators():
    section = (ROOT / "docs/security.md").read_text().split("## Who may do what")[1].split("\n## ")[0]
    rows = [line.split("|")[1] for line in section.splitlines() if line.startswith("| `")]
    assert set(re.findall(r"`(\w+)`", "".join(rows))) == {*FOR_ADMINISTRATORS, "calibrate"}


def test_the_verbs_for_administrators_are_refused_and_do_nothing(daemon):
    user, admin = daemon.connect_as(61001), daemon.connect()
    admin.draw("clear fill=red", "layer main tap=on", "events all")
    before = admin.ask("info", "idle")
    for name in FOR_ADMINISTRATORS:
        for line in VERBS[name]["example"], VERBS[name]["example"].replace(name, name.upper(), 1):
            assert user.refused(line).startswith(f"{name} is for administrators")
            assert {reply.verb for reply in user.ask("begin", line, "commit")} == {"error"}
    assert admin.ask("info", "idle") == before and admin.ask("timeline")[0]["hold"] == "off"
    assert "tap" in [event.verb for event in admin.ask("inject tap 9 9")]


def test_no_verb_for_everyone_changes_what_another_user_has(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    examples = [VERBS[name]["example"] for name in VERBS
                if name in FOR_EVERYONE and name not in ("onerror", "events", "sync")]
    daemon.draw("timeline hold=on")
    one.ask(*(line for line in examples if not line.startswith("reset")), "layer main", *BELONGINGS)
    picture, listed = daemon.screenshot(), one.ask("list")
    assert picture.any() and len(listed) > 9

    replies = other.ask(*examples, "layer main", *BELONGINGS, "clear fade=1s layer=secret", "reset")
    assert not [reply for reply in replies if "administrators" in reply.keys.get("message", "")]
    assert np.array_equal(daemon.screenshot(), picture) and one.ask("list") == listed


def test_answers_are_the_same_whether_or_not_another_user_has_the_name(daemon):
    def answers():
        lines = [line.format(typo) for line in NAMING for typo in ("", "x")]
        return daemon.connect_as(61002).ask("reset", "node own mesh=box", *lines)

    alone = answers()
    daemon.connect_as(61001).draw(*BELONGINGS)
    assert answers() == alone
    assert sum(reply.verb == "error" for reply in alone) > 30


@pytest.mark.parametrize("verb", ["list", "remove secret", "remove secretasset kind=asset", "reset"])
def test_user_names_only_oneself_and_tells_of_no_account(daemon, verb):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    one.draw(*BELONGINGS)
    listed = one.ask("list")
    names = ["61001", "root", "0", "no-such-account", str(61002 + 2 ** 32), "9" * 30, "-1"]
    message, = {other.refused(f"{verb} user={name}") for name in names}
    assert "administrators" in message and one.ask("list") == listed
    assert "error" not in [reply.verb for reply in one.ask(f"{verb} user=61001")]


def test_a_user_may_give_its_own_name(daemon):
    nobody = daemon.connect_as(65534)
    name = nobody.ask("layer mine", "list")[0]["user"]
    assert [reply.args for reply in nobody.ask(f"list user={name}")] == [["mine"]]


def test_doctor_quotes_nobodys_text_to_an_ordinary_user(daemon):
    one, other = daemon.connect_as(61001), daemon.connect_as(61002)
    one.draw(r'text 0 0 "\u{10fffd}"')
    for client, named in (other, False), (daemon, True):
        problem, = [reply for reply in client.ask("doctor") if reply.args == ["fonts"]]
        assert ("10FFFD" in problem["message"]) == named


def test_a_long_list_is_whole_and_in_order(daemon):
    user = daemon.connect_as(61001)
    layers, assets = [f"l{n}" for n in range(300)], [f"a{n}" for n in range(100)]
    daemon.connect_as(61002).draw("layer l7", "layer theirs")
    user.draw(*(f"layer {name} x={n}" for n, name in enumerate(layers)),
              *(f"asset {name} w=1 h=1 format=rgb pixels=/wAA" for name in assets))
    replies = user.ask("list", "stats")
    assert [reply.args[0] for reply in replies[:400]] == layers + sorted(assets)
    assert [int(reply["x"]) for reply in replies[:300]] == list(range(300))
    assert replies[-1].verb == "memory" and daemon.ask("list user=61001") == replies[:400]
