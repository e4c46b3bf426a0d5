"""The command under a page's picture draws that picture."""

import runpy

import pytest

from harness import ROOT, run
from pictures import psnr, read_png
from test_examples import variables

TOOL = runpy.run_path(str(ROOT / "tools/pictures"))
PAGES = dict(TOOL["pages"]())
pytestmark = pytest.mark.plain


def blurred(picture):
    """Only the rough look is compared, so that a better renderer needs no new pictures."""
    return picture.reshape(9, len(picture) // 9, 16, -1, 3).mean(axis=(1, 3))


@pytest.mark.parametrize("name", PAGES)
def test_the_first_command_draws_the_picture(start_daemon, tmp_path, name):
    daemon = start_daemon(TOOL["WIDTH"], TOOL["HEIGHT"])
    daemon.draw("timeline hold=on")
    run("sh", "-euc", f"cd '{tmp_path}'\n{PAGES[name]}", env=variables(daemon))
    daemon.draw("timeline advance=3s")
    shown = read_png(ROOT / f"docs/pictures/{name}.png")[..., :3]
    assert shown.std() > 10
    assert psnr(blurred(daemon.screenshot()), blurred(shown)) > 25, f"run tools/pictures build {name}"
