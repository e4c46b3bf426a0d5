"""Commands that are small to send and huge to do are drawn right, or refused by a limit that they name."""
import random

import pytest

from pictures import BLACK, RED, WHITE, pixel

CAMERA = "camera eye=0,0,3 target=0,0,0"
# Every triangle of it is the same one, so that it is short to send.
HEAP = f'mesh heap positions="0,0,0 1,0,0 0,1,0" normals="0,0,1 0,0,1 0,0,1" indices="{"0,1,2 " * 100000}"'


def nodes(count, keys):
    return [f"node n{i} {keys}" for i in range(count)]


def refusal(daemon, *lines):
    """Of a transaction, which must leave the picture as it was."""
    daemon.draw("rect 0 0 100% 100% fill=red")
    replies = daemon.ask("begin", "clear", *lines, "commit")
    assert (daemon.screenshot() == RED).all()
    return replies[0]["message"]


@pytest.mark.plain
def test_a_stroke_of_too_many_edges_is_refused(daemon):
    dots = "M9 120H311" * 100
    message = refusal(daemon, f'path "{dots}" stroke=white width=200 dash=0.13 cap=round')
    assert message.startswith("path: ") and "limit of 8000000 edges" in message


def test_a_vast_dashed_curve_is_refused(daemon):
    controls = "0,0 " + "1e11,0 0,1e11 " * 16
    assert "limit of 8000000 edges" in refusal(daemon, f'bezier "{controls}" width=1e12 dash=1e10')


@pytest.mark.parametrize("form", ['polygon "{}"', 'rect 0 0 9 9 clip="M{}"'])
def test_too_long_an_outline_is_refused_alone(daemon, form):
    zigzag = "0,0 100%,100% " * 65000
    lines = ["layer big w=16384 h=16384", "rect 0 0 9 9", form.format(zigzag), "rect 20 0 9 9"]
    assert "limit of 4000000000 pixels" in daemon.refused(*lines)
    picture = daemon.screenshot()
    assert [pixel(picture, x, 4) for x in (4, 14, 24)] == [WHITE, BLACK, WHITE]


def test_a_shape_that_is_measured_first_has_all_its_edges(daemon):
    ring = "M60 120a100 100 0 0 0 200 0a100 100 0 0 0-200 0"
    daemon.draw('polygon "0,0 30,3 3,30"', f'path "{ring}" aa=off')
    once = daemon.screenshot()
    daemon.draw("begin", "clear", 'polygon "0,0 30,3 3,30"',
                f'path "{ring * 4001}" aa=off rule=evenodd', "commit")
    assert pixel(once, 160, 120) == WHITE and (daemon.screenshot() == once).all()


def test_a_heap_of_giant_colour_glyphs_is_refused(daemon):
    heap = "\U0001F600\\n" * 100
    message = refusal(daemon, "layer big w=8000 h=8000", f'text 0 0 "{heap}" size=7000 spacing=0.0001')
    assert "limit of 2000000000 pixels" in message


def test_text_that_is_pressed_in_several_runs_loses_no_glyph(daemon):
    style = "size=100 spacing=1e-9 aa=off"
    daemon.draw(f'text 0 0 "I\\n  o\\n     x" {style}')
    few = daemon.screenshot()
    daemon.draw("clear", 'text 0 0 "%s" %s' % ("I\\n" * 828 + "  o\\n" + "I\\n" * 900 + "     x", style))
    assert few.any() and (daemon.screenshot() == few).all()


@pytest.mark.parametrize("words", [["a", "quick", "fox", "jumps"], ["x" * 40, "y"], ["one\\n", "two words"]])
def test_a_long_string_shrinks_to_the_largest_size_that_fits(daemon, words):
    text = " ".join(random.Random(1).choices(words, k=300))
    shrunk = daemon.ask(f'measure "{text}" size=1e6 w=900 h=700 overflow=shrink')[0]
    assert float(shrunk["width"]) <= 900 and float(shrunk["height"]) <= 700
    larger = daemon.ask(f'measure "{text}" size={float(shrunk["size"]) * 1.02} w=900')[0]
    assert float(larger["height"]) > 700


@pytest.mark.parametrize("keys", ["", "h=5"])
def test_an_ellipsis_ends_a_line_of_many_pieces(daemon, keys):
    text = "word " * 2000
    whole = float(daemon.ask(f'measure "{text}" size=4')[0]["width"])
    for width in (int(whole * 0.7), int(whole) + 1):
        shown = daemon.ask(f'measure "{text}" size=4 w={width} {keys} overflow=ellipsis')[0]
        assert shown["lines"] == "1" and min(width, whole) - 8 <= float(shown["width"]) <= width


def test_too_many_triangles_are_refused_only_in_view(daemon):
    assert "limit of 2000000000 triangles" in refusal(daemon, CAMERA, HEAP, *nodes(20001, "mesh=heap"))
    daemon.draw("begin", "clear", CAMERA, HEAP, *nodes(20001, "mesh=heap position=99,0,0"),
                "material m shading=unlit color=white", "node seen mesh=box material=m", "commit")
    assert pixel(daemon.screenshot(), 160, 120) == WHITE


def test_the_triangles_of_shadow_maps_count(daemon):
    lights = [f"light l{i} from={i - 32},40,50" for i in range(64)]
    message = refusal(daemon, "scene . ground=on", HEAP, *lights, *nodes(400, "mesh=heap"))
    assert "limit of 2000000000 triangles" in message


def test_too_much_overdraw_is_refused(daemon):
    message = refusal(daemon, "scene big w=8000 h=8000", CAMERA, HEAP,
                      *nodes(4, "mesh=heap scale=9,9,9 position=-4,-4,0"))
    assert "limit of 100000000000 pixels" in message


def test_too_many_points_are_refused_only_in_view(daemon):
    cloud = 'mesh cloud topology=points positions="0,0,0 1,1,1" indices="%s"' % ("0,1 " * 5000)
    assert "limit of 200000000 lines" in refusal(daemon, CAMERA, cloud, *nodes(20001, "mesh=cloud"))
    daemon.draw("begin", "clear", CAMERA, cloud, *nodes(20001, "mesh=cloud position=99,0,0"), "commit")
    assert not daemon.screenshot().any()
    assert daemon.ask("pick 160 120")[0].args[0] == "-"


def test_too_many_morphed_vertices_are_refused(daemon):
    morphs = 'mesh heap morphs="%s"' % ("0,1,0 " * 3 * 1024)
    message = refusal(daemon, HEAP, morphs, "node top", "morph top weights=1",
                      *nodes(20, "mesh=heap parent=top"))
    assert "limit of 1000000000 vertices" in message
