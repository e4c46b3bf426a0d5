"""What `meson install` gives works wherever it is put."""

import json
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, program, run
from pictures import pixel, read_png

pytestmark = pytest.mark.plain

TRIANGLE_OBJ = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"


def destination(build, name):
    """Where BUILD installs the file of this name."""
    installed = json.loads((build / "meson-info/intro-installed.json").read_text())
    path, = (Path(path) for path in installed.values() if Path(path).name == name)
    return path


def inside(tree, path):
    return tree / path.relative_to("/")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """installed(name) is that file in a tree that was installed in one place and then moved to another."""
    folder = tmp_path_factory.mktemp("install")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "first")
    tree = (folder / "first").rename(folder / "moved")

    def find(name):
        return inside(tree, destination(BUILD, name))

    find.tree = tree
    return find


def check_model_and_screenshot(rasterctl, daemon, folder):
    (folder / "triangle.obj").write_text(TRIANGLE_OBJ)
    for words in ["model", "triangle.obj", "shading=unlit", "color=lime"], ["screenshot", "out.png"]:
        run(rasterctl, "--socket", daemon.socket, *words, cwd=folder)
    assert pixel(read_png(folder / "out.png"), 160, 120) == (0, 255, 0)


def test_moved_programs_find_each_other(installed, start_daemon, tmp_path):
    (tmp_path / "link").symlink_to(installed("rasterctl"))
    check_model_and_screenshot(tmp_path / "link", start_daemon(executable=installed("rasterd")), tmp_path)


def test_moved_loader_finds_its_svg_module(installed):
    svg = '<svg width="1" height="1"><rect width="1" height="1" fill="red"/></svg>'
    assert "pixels=/wAA " in run(installed("rasterctl"), "--print", "image", "-", "fit=none",
                                 input=svg).stdout


def test_missing_loader_is_named(installed, daemon, tmp_path):
    rasterctl = shutil.copy(installed("rasterctl"), tmp_path)
    result = run(rasterctl, "--socket", daemon.socket, "screenshot", tmp_path / "out.png", status=1)
    assert "rasterd-png, which is not installed" in result.stderr
    assert not (tmp_path / "out.png").exists()


def test_another_prefix_and_libexecdir(daemon, tmp_path):
    """Only rasterctl depends on those, so only it is built again."""
    build = tmp_path / "build"
    run("meson", "setup", build, ROOT, "--buildtype=plain", "--prefix=/opt/kiosk", "--bindir=tools/bin",
        "--libexecdir=lib/helpers")
    run("ninja", "-C", build, program("rasterctl").relative_to(BUILD))
    loaders = program("rasterd-png"), program("rasterd-model-loader")
    for source in build / program("rasterctl").relative_to(BUILD), *loaders:
        target = inside(tmp_path, destination(build, source.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    check_model_and_screenshot(tmp_path / "opt/kiosk/tools/bin/rasterctl", daemon, tmp_path)


def test_c_program_builds_with_pkg_config_and_draws(installed, daemon, tmp_path):
    where = {"PKG_CONFIG_LIBDIR": installed("rasterd.pc").parent, "PKG_CONFIG_SYSROOT_DIR": installed.tree}
    flags = run("pkg-config", "--cflags", "--libs", "rasterd", env=where).stdout.split()
    run("cc", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-o", tmp_path / "hello",
        ROOT / "clients/examples/hello.c", *flags)
    run(tmp_path / "hello",
        env={"RASTERD_SOCKET": daemon.socket, "LD_LIBRARY_PATH": installed("librasterd.so").parent})
    assert pixel(daemon.screenshot(), 160, 120) == (255, 99, 71)
