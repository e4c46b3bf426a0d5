"""render=raytrace through the daemon, judged by the rasterizer and by the formulas of optics."""

import math

import numpy as np
import pytest

from pictures import psnr
from test_animation import skinned
from test_scene_looks import asset

WIDTH, HEIGHT, SCALE = 160, 120, 20
FRONT = "camera eye=0,0,10 target=0,0,0 ortho=6"
ABOVE = "camera eye=0,10,0 target=0,0,0 ortho=6"
# X and Y of each pixel's centre in FRONT, which are X and -Z in ABOVE.
X, Y = np.meshgrid((np.arange(WIDTH) + 0.5 - WIDTH / 2) / SCALE,
                   (HEIGHT / 2 - 0.5 - np.arange(HEIGHT)) / SCALE)
PAINTS = [f"material {name} shading=unlit color={name} twosided=on" for name in ("red", "white", "blue")]
FLOOR = ["scene . ambient=0", "material matte color=white specular=0",
         "node floor mesh=plane scale=20 material=matte"]


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(WIDTH, HEIGHT)


def shot(daemon, *lines):
    daemon.draw("begin", *lines, "commit")
    with daemon.connect() as connection:
        connection.send("sync final=on")
        assert connection.read().verb == "done"
        return connection.screenshot().astype(int)


def traced(daemon, *lines):
    return shot(daemon, "scene . render=raytrace", *lines)


def centre(weights):
    """The centroid in pixels."""
    rows, columns = np.indices(weights.shape) + 0.5
    return np.array([np.average(columns, weights=weights), np.average(rows, weights=weights)])


def at(picture, x, y):
    return picture[int(HEIGHT / 2 - y * SCALE), int(WIDTH / 2 + x * SCALE)]


def fresnel(angle, ior):
    after = math.asin(math.sin(angle) / ior)
    return (math.sin(angle - after) ** 2 / math.sin(angle + after) ** 2 +
            math.tan(angle - after) ** 2 / math.tan(angle + after) ** 2) / 2


def still_life(shading):
    u, v = np.meshgrid(np.arange(32), np.arange(32))
    weave = np.dstack([128 + 100 * np.sin(u / 2.5), 8 * v, 200 - 60 * ((u // 8 + v // 8) % 2)])
    holes = np.dstack([weave, 255 * (np.hypot(u - 16, v - 16) > 9)])
    look = f"shading={shading} specular=0 roughness=1"
    return [asset("weave", weave), asset("holes", holes), "scene . background=#203040",
            "camera eye=2,3,7 target=0,0.4,0",
            f"material plain {look} color=tomato", f"material woven {look} texture=weave",
            f"material leaf {look} texture=holes alpha=mask twosided=on",
            f"material veil {look} color=#40ff8080",
            "node floor mesh=plane scale=7 position=0,-0.5,0 material=woven",
            "node ball mesh=sphere scale=2 position=-1.6,0.6,0 material=plain",
            "node ring mesh=torus scale=-2,2,2 rotation=50,0,20 position=1.6,0.6,0 material=woven",
            "node leaf mesh=plane scale=1.5 rotation=80,0,0 position=0.3,0.4,2 material=leaf",
            "node veil mesh=box rotation=0,30,0 position=-1,0.1,2 material=veil",
            *[f"node cube{i} mesh=box scale=0.5 rotation={20 * i},{35 * i},0 position={i - 2},2,-1 "
              "material=plain" for i in range(5)],
            "light sun from=1,2,2 intensity=0.5", "light bulb type=point from=-3,2,3 color=#304060",
            "light spot type=spot from=2,4,2 angle=20 intensity=0.4"]


@pytest.mark.parametrize("shading, change", [
    ("unlit", "scene . background=none"), ("flat", "scene . samples=1"), ("gouraud", "camera ortho=5"),
    ("phong", "scene . samples=4"), ("phong", "camera near=6 far=9"), ("pbr", "scene . exposure=0.8")])
def test_a_matte_scene_agrees_with_the_rasterizer(daemon, shading, change):
    daemon.draw("rect 0 0 50% 100% fill=teal")
    drawn = shot(daemon, *still_life(shading), change, "scene . shadows=off")
    picture = traced(daemon)
    assert drawn.std() > 20
    assert psnr(picture, drawn) > 35
    assert ((picture - traced(daemon, "scene . shadows=map")).max() > 20) == (shading != "unlit")


def test_a_convex_shape_casts_no_shadow_on_itself(daemon):
    drawn = shot(daemon, FRONT, "scene . samples=1", "light sun from=3,1,1", "material m specular=0",
                 "node ball mesh=sphere scale=5.5 material=m")
    assert np.percentile(abs(traced(daemon) - drawn), 99.8) <= 2


def test_a_skinned_pose_is_traced(daemon):
    lines = [line.replace("scene view", "scene .") for line in skinned()[0]]
    drawn = shot(daemon, *lines)
    assert drawn.any(axis=2).mean() > 0.02
    assert (traced(daemon) != drawn).any(axis=2).mean() < 0.001
    mirrored = traced(daemon, "material mirror reflect=1 specular=0", "scene . background=black",
                      "camera eye=10,0,-8 target=0,0,-8 ortho=6",
                      "node mirror mesh=plane scale=20 rotation=90,45,0 position=0,0,-8 material=mirror")
    direct = traced(daemon, "node mirror visible=off", "camera eye=0,0,-8 target=0,0,0")
    assert direct.any() and (mirrored[:, ::-1].any(axis=2) != direct.any(axis=2)).mean() < 0.001


@pytest.mark.parametrize("shading", ["phong", "pbr"])
def test_a_mirror_image_lies_as_far_behind_the_mirror(daemon, shading):
    eye, ball, tilt = np.array([0.5, 1, 8]), np.array([4.5, 0.8, 3]), math.radians(15)
    picture = traced(daemon, *PAINTS, "scene . background=black environment=0 ambient=0",
                     "camera eye=0.5,1,8 target=0.5,1,0 fov=40", "light off from=0,1,0 intensity=0",
                     f"material mirror shading={shading} reflect=1",
                     "node mirror mesh=plane scale=12 rotation=90,15,0 material=mirror",
                     "node ball mesh=sphere scale=0.6 position=4.5,0.8,3 material=red")
    normal = np.array([math.sin(tilt), 0, math.cos(tilt)])
    x, y, z = ball - 2 * (ball @ normal) * normal - eye
    focal = HEIGHT / 2 / math.tan(math.radians(20))
    assert np.allclose(centre(picture[..., 0]), [WIDTH / 2 - focal * x / z, HEIGHT / 2 + focal * y / z],
                       atol=0.1)
    assert picture[..., 0].max() >= (255 if shading == "phong" else 225)


@pytest.mark.parametrize("degrees, ior", [(30, 1.5), (55, 1.33), (45, 2.4), (45, 1)])
def test_a_slab_displaces_by_snells_law_and_dims_by_fresnels(daemon, degrees, ior):
    picture = traced(daemon, *PAINTS, FRONT, "scene . background=black bounces=2",
                     f"material glass transmit=1 ior={ior} specular=0",
                     f"node slab mesh=box scale=8,8,1.5 rotation=0,{degrees},0 material=glass",
                     "node mark mesh=plane scale=0.5 rotation=90,0,0 position=0,0,-6 material=white")
    angle = math.radians(degrees)
    after = math.asin(math.sin(angle) / ior)
    shift = 1.5 * math.sin(angle - after) / math.cos(after)
    assert np.allclose(centre(picture[..., 0]), [WIDTH / 2 + shift * SCALE, HEIGHT / 2], atol=0.15)
    assert abs(picture.max() - 255 * (1 - fresnel(angle, ior)) ** 2) <= 1


@pytest.mark.parametrize("ior", [1.40, 1.43])
def test_a_prism_reflects_totally_past_the_critical_angle(daemon, ior):
    corners = [(x, y, z) for y in (-2, 2) for x, z in ((-1, 1), (1, 1), (1, -1))]
    triangles = [0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4, 2, 0, 3, 2, 3, 5, 0, 2, 1, 3, 4, 5]
    positions = ",".join(str(value) for corner in triangles for value in corners[corner])
    picture = traced(daemon, *PAINTS, FRONT, "scene . background=black bounces=3 samples=1",
                     f"material glass transmit=1 ior={ior} specular=0", f"mesh prism positions={positions}",
                     "node prism mesh=prism material=glass",
                     "node side mesh=plane scale=2 rotation=0,0,90 position=3,0,0 material=white")
    inside = 1 if ior > math.sqrt(2) else fresnel(math.radians(45), 1 / ior)
    assert abs(at(picture, 0, 0)[0] - 255 * inside * (1 - ((ior - 1) / (ior + 1)) ** 2) ** 2) <= 1


def test_bounces_and_weight_end_a_hall_of_mirrors(daemon):
    daemon.draw("camera eye=0,0,1 target=0,0,0 ortho=1 near=0.1", "scene . background=black samples=1",
                "material m shading=unlit color=white reflect=0.5",
                "node ahead mesh=plane scale=9 rotation=90,0,0 material=m",
                "node behind mesh=plane scale=9 rotation=-90,0,0 position=0,0,2 material=m")
    for bounces in 0, 1, 3, 64:
        level = at(traced(daemon, f"scene . bounces={bounces}"), 0, 0)[0]
        assert abs(level - 255 * (1 - 0.5 ** (bounces + 1))) <= 1


@pytest.mark.parametrize("mirror, wall", [("phong", "pbr"), ("pbr", "phong"), ("pbr", "pbr")])
def test_a_mirror_keeps_the_colours_of_any_shading(daemon, mirror, wall):
    direct = traced(daemon, FRONT, "scene . samples=1 environment=0 ambient=0.8",
                    "light off from=0,1,0 intensity=0", f"material m shading={mirror} reflect=1",
                    f"material w shading={wall} color=#c08040 roughness=1",
                    "node wall mesh=plane scale=9 rotation=90,0,0 material=w")
    mirrored = traced(daemon, "node wall rotation=0,0,90 position=9,0,0",
                      "node mirror mesh=plane scale=4 rotation=90,45,0 material=m")
    assert at(direct, 0, 0)[0] > 100 and abs(at(mirrored, 0, 0) - at(direct, 0, 0)).max() <= 2


def test_what_rays_show_where_they_leave_the_scene(daemon):
    daemon.draw("clear fill=#0000c8", FRONT, "light off from=0,1,0 intensity=0", "scene . samples=1",
                "material mirror reflect=1", "material glass transmit=1 ior=1",
                "material tinted transmit=1 ior=1 color=red",
                *[f"node {name} mesh=sphere scale=2 position={x},0,0 material={name}"
                  for name, x in (("mirror", -2.5), ("glass", 0), ("tinted", 2.5))])
    picture = traced(daemon)
    studio = at(picture, -2.5, 0.5)
    assert studio.min() > 40 and np.ptp(studio) <= 1
    assert tuple(at(picture, 0, 0)) == (0, 0, 200)
    assert at(picture, 2.5, 0)[0] > 100 and not at(picture, 2.5, 0)[1:].any()
    picture = traced(daemon, "scene . background=#806040")
    assert [tuple(at(picture, x, 0)) for x in (-2.5, 0, 2.5)] == [(128, 96, 64), (128, 96, 64), (128, 0, 0)]


@pytest.mark.parametrize("light, half_width", [
    ("from=0,1,0 radius=10", 4 * math.tan(math.radians(10))),
    ("type=point from=0,44,0 radius=8", 4 * 8 / 40)])
def test_a_penumbra_is_the_uncovered_part_of_the_lamp(daemon, light, half_width):
    picture = traced(daemon, *FLOOR, "camera eye=0,2,0 target=0,0,0 ortho=6 near=0.1", f"light lamp {light}",
                     "node roof mesh=plane scale=20 position=-10,4,0")[..., 0]
    cut = np.clip(X / half_width, -1, 1)
    lit = 0.5 + (np.arcsin(cut) + cut * np.sqrt(1 - cut**2)) / math.pi
    error = (picture - 255 * lit)[:, abs(X[0]) < 1]
    assert abs(error.mean(axis=0)).max() < 4
    assert error.std(axis=0).max() < 6


def test_shadows_go_through_what_is_sheer(daemon):
    looks = ["color=white", "color=#ffffff40", "color=#ffffff40 alpha=mask", "color=#ff8000 transmit=1 ior=1"]
    picture = traced(daemon, *FLOOR, "camera eye=0,2,0 target=0,0,0 ortho=6 near=0.1", "scene . samples=1",
                     "light sun from=0,1,0", *[f"material m{i} {look}" for i, look in enumerate(looks)],
                     *[f"node n{i} mesh=plane position={2 * i - 3},4,0 material=m{i}" for i in range(4)])
    assert np.allclose([at(picture, 2 * i - 3, 0) for i in range(4)],
                       [[0] * 3, [191] * 3, [255] * 3, [255, 128, 0]], atol=1)
    assert traced(daemon, "light sun shadow=off").min() == 255
    assert traced(daemon, "light sun shadow=on", "scene . shadows=off").min() == 255


def test_nothing_leaks_under_glass_that_stands_on_a_floor(daemon):
    picture = traced(daemon, *PAINTS, "camera eye=1,6,2 target=0,0,0", "scene . background=red samples=1",
                     "material glass transmit=1 ior=1 specular=0",
                     "node block mesh=box scale=2 rotation=0,20,0 position=0,1,0 material=glass",
                     "node floor mesh=plane scale=30 material=white")
    assert picture.min() >= 254


def test_the_ground_shows_only_shadows(daemon):
    daemon.draw("clear fill=#c8c8c8")
    picture = traced(daemon, *PAINTS, ABOVE, "scene . ground=on ambient=0.2", "light sun from=-1,1,0",
                     "node block mesh=box scale=2 material=red")
    lost = math.sqrt(0.5) / (0.2 + math.sqrt(0.5))
    shadow = (X > 1) & (X < 3) & (abs(Y) < 1)
    assert abs(picture[shadow] - 200 * (1 - lost / 2)).max() <= 1
    assert (picture[(abs(X - 1) > 2.05) | (abs(Y) > 1.05)] == 200).all()


@pytest.mark.parametrize("wireframe", ["on", "over", "hidden", "dashed"])
def test_lines_points_and_wireframes_keep_their_place_and_depth(daemon, wireframe):
    daemon.draw("clear fill=#405060")
    drawn = shot(daemon, *PAINTS, FRONT, "scene . shadows=off passes=4",
                 "material pen color=white linewidth=3",
                 asset("holes", [[(0, 0, 0, 255), (0, 0, 0, 0)]]),
                 "material comb texture=holes alpha=mask filter=nearest",
                 f"material ink wireframe={wireframe} edgeangle=30 edgecolor=yellow linewidth=2",
                 'mesh rods topology=lines positions="-4,0,-2 4,1,-2 -4,-1,3 4,-2,3" '
                 'colors="1,0,0 0,1,0 0,0,0 0,1,1"',
                 'mesh dots topology=points positions="-2,0.5,-3 -2,0,3 0,2.5,0"',
                 "node rods mesh=rods material=pen", "node dots mesh=dots material=pen",
                 "node ball mesh=sphere scale=2 position=-2,0,0 material=blue",
                 "node comb mesh=plane scale=1.5 rotation=90,0,0 position=3,1,0 material=comb",
                 "node frame mesh=box scale=2 rotation=25,35,0 position=0.5,0,0 material=ink")
    picture = traced(daemon)
    assert ((drawn == (255, 255, 0)).all(axis=2)).sum() > 200
    assert psnr(picture, drawn) > 38 and abs(picture - drawn).max() < 70


def test_edges_are_smoothed_only_with_four_samples(daemon):
    coverage = traced(daemon, *PAINTS, FRONT, "scene . passes=64",
                      "node edge mesh=plane scale=20 rotation=90,0,0 position=10.015,0,0 material=white")
    assert abs(coverage[:, WIDTH // 2, 0] - 0.7 * 255).max() < 10
    assert set(np.unique(traced(daemon, "scene . samples=1"))) == {0, 255}
