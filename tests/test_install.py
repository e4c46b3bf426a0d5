"""What `meson install` gives works wherever it is put."""

import json
import shutil
from pathlib import Path

import pytest

from harness import BUILD, run
from pictures import pixel, read_png

pytestmark = pytest.mark.plain

TRIANGLE_OBJ = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"


def destination(name):
    """Where BUILD installs the program or module of this name."""
    installed = json.loads((BUILD / "meson-info/intro-installed.json").read_text())
    path, = (Path(path) for path in installed.values()
             if Path(path).name == name and "/share/" not in path)
    return path


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """installed(name) is that file in a tree that was installed in one place and then moved to another."""
    folder = tmp_path_factory.mktemp("install")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "first")
    tree = (folder / "first").rename(folder / "moved")

    return lambda name: tree / destination(name).relative_to("/")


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


def test_missing_svg_module_is_named(installed, tmp_path):
    loader = shutil.copy(installed("rasterd-loader"), tmp_path)
    result = run(loader, "image", "-", "0 0 1 0 0 1 0 0", input="<svg/>", status=1)
    assert "which is not installed; build with -Dsvg=enabled" in result.stderr


def test_missing_loader_is_named(installed, daemon, tmp_path):
    rasterctl = shutil.copy(installed("rasterctl"), tmp_path)
    result = run(rasterctl, "--socket", daemon.socket, "screenshot", tmp_path / "out.png", status=1)
    assert "rasterd-png, which is not installed" in result.stderr
    assert not (tmp_path / "out.png").exists()
