"""The gallery runs, and the manual's picture of it is current."""

from harness import ROOT, program, run
from pictures import psnr, read_png


def test_the_gallery_draws_the_picture_in_the_manual(start_daemon):
    daemon = start_daemon(1280, 720)
    run(ROOT / "clients/examples/gallery.sh",
        env={"RASTERD_SOCKET": daemon.socket, "PATH": f"{program('rasterctl').parent}:/usr/bin:/bin"})
    # A machine may prefer other fonts, so the lower half, with the text, may differ more.
    seen, shown = daemon.screenshot(), read_png(ROOT / "docs/gallery.png")
    assert psnr(seen[:360], shown[:360]) > 26
    assert psnr(seen, shown) > 18
