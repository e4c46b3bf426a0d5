"""Builds from a clone, from a release archive, and with no features. Each runs with its sources gone."""

import shutil
import time

import numpy as np
import pytest

import builds
from harness import ROOT, run, wait_until
from pictures import pixel, read_png, write_png
from vm.machine import Machine

pytestmark = [pytest.mark.plain, pytest.mark.packaging]

TRIANGLE_OBJ = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"
SQUARE_SVG = '<svg width="8" height="8"><rect width="8" height="8" fill="blue"/></svg>'
BLOCK = "\N{FULL BLOCK}"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    origin = tmp_path_factory.mktemp("origin")
    builds.commit_working_tree(origin)

    def make():
        folder = tmp_path_factory.mktemp("clone")
        run("git", "clone", origin.as_uri(), folder)
        return folder

    return make


@pytest.fixture(scope="module")
def smallest(clone, tmp_path_factory):
    tree = tmp_path_factory.mktemp("smallest")
    builds.install_and_delete(clone(), "--prefix=/usr", "--auto-features=disabled", "-Dwerror=true",
                              destdir=tree)
    return tree


def draw(programs, daemon, folder, *lines):
    """Runs the lines with the rasterctl in PROGRAMS, and gives its screenshot."""
    run(programs / "rasterctl", "--socket", daemon.socket, "run", "-", cwd=folder,
        input="\n".join([*lines, "screenshot out.png"]))
    return read_png(folder / "out.png")


def check_install(prefix, programs, start_daemon, folder):
    daemon = start_daemon(executable=programs / "rasterd")
    write_png(folder / "red.png", np.full((8, 8, 3), (255, 0, 0), np.uint8))
    (folder / "blue.svg").write_text(SQUARE_SVG)
    (folder / "triangle.obj").write_text(TRIANGLE_OBJ)
    picture = draw(programs, daemon, folder, f"text 290 30 {BLOCK} size=40 anchor=center fill=yellow",
                   "image red.png x=0 y=0 fit=none", "image blue.svg x=10 y=0 fit=none",
                   "model triangle.obj shading=unlit color=lime")
    assert [pixel(picture, *place) for place in [(290, 30), (4, 4), (14, 4), (160, 120)]] == [
        (255, 255, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0)]

    pc_file, = prefix.rglob("rasterd.pc")
    flags = run("pkg-config", "--cflags", "--libs", "rasterd", env={"PKG_CONFIG_LIBDIR": pc_file.parent})
    run("cc", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-o", folder / "hello",
        shutil.copy(ROOT / "clients/examples/hello.c", folder), *flags.stdout.split())
    daemon.draw("reset")
    run(folder / "hello", env={"RASTERD_SOCKET": daemon.socket, "LD_LIBRARY_PATH": pc_file.parent.parent})
    assert pixel(daemon.screenshot(), 160, 120) == (255, 99, 71)


def test_a_clone_installs_under_another_prefix(clone, start_daemon, tmp_path):
    prefix = tmp_path / "opt"
    builds.install_and_delete(clone(), f"--prefix={prefix}", "--bindir=tools/bin", "--libexecdir=lib/helpers")
    check_install(prefix, prefix / "tools/bin", start_daemon, tmp_path)


def test_a_release_archive_installs_under_another_prefix(clone, start_daemon, tmp_path):
    checkout, prefix = clone(), tmp_path / "opt"
    build = builds.configure(checkout)
    builds.slowly("meson", "dist", "-C", build, "--no-tests", "--formats=gztar")
    run("tar", "-xf", *build.glob("meson-dist/*.tar.gz"), cwd=tmp_path)
    shutil.rmtree(checkout)
    builds.install_and_delete(*tmp_path.glob("rasterd-*"), f"--prefix={prefix}")
    check_install(prefix, prefix / "bin", start_daemon, tmp_path)


def test_the_smallest_build_draws_and_takes_a_screenshot(smallest, start_daemon, tmp_path):
    programs = smallest / "usr/bin"
    picture = draw(programs, start_daemon(executable=programs / "rasterd"), tmp_path, "clear fill=navy",
                   f"text 160 120 {BLOCK} size=40 anchor=center")
    assert [pixel(picture, 0, 0), pixel(picture, 160, 120)] == [(0, 0, 128), (255, 255, 255)]


def test_the_smallest_build_needs_no_optional_library(smallest):
    libraries = run("ldd", *smallest.glob("usr/bin/*"), *smallest.glob("usr/libexec/*")).stdout
    assert "libdrm" in libraries
    optional = "libsystemd", "libudev", "libinput", "vnc", "libassimp", "librsvg", "libjpeg", "libwebp"
    assert [name for name in optional if name in libraries] == []
    assert not [*smallest.glob("usr/lib/systemd"), *smallest.glob("usr/lib/udev")]


@pytest.mark.parametrize("verb, advice", [
    ("image", "install the package rasterd-loader, or build with -Dimages=enabled"),
    ("model", "install the package rasterd-model-loader, or build with -Dmodels=enabled")])
def test_a_verb_without_its_loader_says_what_brings_it(smallest, verb, advice):
    assert advice in run(smallest / "usr/bin/rasterctl", "--print", verb, __file__, status=1).stderr


@pytest.mark.vm
def test_without_udev_it_follows_displays_and_input(smallest, tmp_path):
    def shows(width, height):
        dump = guest.screendump("gpu")
        return dump.shape == (height, width, 3) and pixel(dump, width // 2, height // 2) == (0, 0, 255)

    smallest.chmod(0o755)
    with Machine(tmp_path, smallest, ["virtio-gpu-pci,id=gpu,xres=640,yres=480", "virtio-keyboard-pci"],
                 heads=[("gpu", 0)], systemd=False) as guest:
        guest.run("rasterd >/run/log 2>&1 & rasterctl clear fill=blue && "
                  "modprobe --config /dev/null --all virtio_gpu virtio_input evdev")
        with guest.plug("gpu", 0, 640, 480):
            wait_until(lambda: shows(640, 480), "the new card shows the picture")
        with guest.plug("gpu", 0, 0, 0):
            wait_until(lambda: "output" not in [reply.verb for reply in guest.ask("info")], "it is unplugged")
        with guest.plug("gpu", 0, 800, 600):
            wait_until(lambda: shows(800, 600), "the new monitor shows the picture")

        guest.start("rasterctl events key count=1 field=name")
        while guest.busy():
            for down in True, False:
                guest.send_input("key", down=down, key={"type": "qcode", "data": "k"})
            time.sleep(0.2)
        assert guest.finish() == "k\n"
