"""Real SVG artwork, turned into commands for our own rasterizer and held to librsvg."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest

import harness
from pictures import psnr, read_png

FILLED = ["battery-charging", "bell", "cloud-sun", "cup-hot", "gear-fill", "heart-fill", "qr-code", "wifi"]
STROKED = ["github", "settings", "thermometer", "umbrella"]
KEYS = {"fill": "fill", "stroke": "stroke", "stroke-width": "width", "stroke-linecap": "cap",
        "stroke-linejoin": "join", "fill-rule": "rule", "transform": "transform"}
SUPERSAMPLING = 8


def commands(element):
    properties = dict(element.attrib)
    properties.update(map(str.strip, item.split(":")) for item in element.get("style", "").split(";") if item)
    keys = " ".join(f'{KEYS[name]}="{value.replace("currentColor", "black")}"'
                    for name, value in properties.items() if name in KEYS)
    tag = element.tag.rpartition("}")[2]
    if tag == "path":
        return [f'path "{" ".join(element.get("d").split())}" {keys}']
    if tag == "circle":
        return [f"circle {element.get('cx')} {element.get('cy')} {element.get('r')} {keys}"]
    assert tag in ("svg", "g")
    return [f"push {keys}", *(line for child in element for line in commands(child)), "pop"]


def librsvg(root, size):
    root.set("width", str(size))
    root.set("height", str(size))
    svg = ElementTree.tostring(root)
    result = harness.run("rsvg-convert", "--background-color=white", input=svg, text=False)
    return read_png(io.BytesIO(result.stdout))


def compare(start_daemon, file, size, least):
    root = ElementTree.parse(file).getroot()
    # The tiger has none of its own.
    side = float(root.attrib.setdefault("viewBox", "0 0 600 600").split()[2])
    daemon = start_daemon(size, size)
    daemon.draw("clear fill=white", f"push fill=black transform=scale({size / side})", *commands(root), "pop")
    ours, theirs = daemon.screenshot(), librsvg(root, size)
    large = librsvg(root, size * SUPERSAMPLING) if size <= 128 else None
    figures = f"{file.stem} at {size} px: {psnr(ours, theirs):.1f} dB"
    assert np.ptp(theirs) == 255
    if large is not None:
        truth = large.reshape(size, SUPERSAMPLING, size, SUPERSAMPLING, 3).mean(axis=(1, 3))
        figures += f"; against supersampling, ours {psnr(ours, truth):.1f}, librsvg {psnr(theirs, truth):.1f}"
        assert psnr(ours, truth) >= min(psnr(theirs, truth) - 1, 45), figures
    print(figures)
    assert psnr(ours, theirs) >= least, figures


@pytest.mark.parametrize("size", [128, 600])
def test_the_tiger(start_daemon, corpus, size):
    compare(start_daemon, corpus / "vector/tiger.svg", size, 35)


@pytest.mark.parametrize("name", FILLED)
def test_filled_icons(start_daemon, corpus, name):
    compare(start_daemon, corpus / f"vector/bootstrap/{name}.svg", 128, 35)


@pytest.mark.parametrize("size", [24, 128])
@pytest.mark.parametrize("name", STROKED)
def test_stroked_icons(start_daemon, corpus, name, size):
    compare(start_daemon, corpus / f"vector/feather/{name}.svg", size, 30)
