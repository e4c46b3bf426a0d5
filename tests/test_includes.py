"""The folders include each other only in the directions that the architecture allows."""

import os
import re

import pytest

from harness import ROOT

pytestmark = pytest.mark.plain

# A folder may include itself, what its arrows point at, and whatever those may include.
ARROWS = {
    "clients": {"lib"},
    "lib": {"protocol"},
    "protocol": set(),
    "daemon": {"daemon/server", "daemon/config"},
    "daemon/config": {"protocol", "daemon/output"},
    "daemon/server": {"protocol", "daemon/model", "daemon/render", "daemon/output", "daemon/input",
                      "daemon/system", "daemon/body"},
    "daemon/body": {"daemon/model"},
    "daemon/render": {"daemon/model", "daemon/draw", "daemon/mesh", "daemon/ray", "daemon/text",
                      "daemon/output"},
    "daemon/model": {"daemon/draw", "daemon/mesh", "daemon/text"},
    "daemon/ray": {"daemon/mesh"},
    "daemon/draw": {"daemon/pixel"},
    "daemon/mesh": {"daemon/pixel"},
    "daemon/text": {"daemon/pixel"},
    "daemon/output": {"daemon/pixel", "daemon/system"},
    "daemon/input": {"protocol", "daemon/system"},
    "daemon/pixel": {"daemon/base"},
    "daemon/system": {"daemon/base"},
    "daemon/base": set(),
}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^">]+)[">]', re.MULTILINE)


def folder_of(path):
    parts = path.split("/")
    return "/".join(parts[:2]) if parts[0] == "daemon" and len(parts) > 2 else parts[0]


def reachable(folder):
    return {folder}.union(*map(reachable, ARROWS[folder]))


def resolve(source, include):
    """The project path that an include names, or None for a system header. It may be a generated file."""
    beside = os.path.normpath(os.path.join(os.path.dirname(source), include))
    for path in beside, f"daemon/{include}", f"lib/include/{include}":
        if (ROOT / path).is_file():
            return os.path.normpath(path)
    return include if folder_of(include) in ARROWS else None


def allowed(source, include):
    header = resolve(source, include)
    if header is None or (source.startswith("daemon/") and header == "protocol/limits.h"):
        return True
    return folder_of(header) in reachable(folder_of(source))


def test_includes_follow_the_arrows():
    includes = [(str(path.relative_to(ROOT)), include)
                for top in ("clients", "daemon", "lib", "protocol") for path in (ROOT / top).rglob("*.[ch]")
                for include in INCLUDE.findall(path.read_text())]
    assert includes
    assert [f"{source} includes {name}" for source, name in includes if not allowed(source, name)] == []


@pytest.mark.parametrize("source, include, expected", [
    ("daemon/draw/a.c", "base/box.h", True),
    ("daemon/draw/a.c", "protocol/limits.h", True),
    ("daemon/draw/a.c", "sys/stat.h", True),
    ("daemon/draw/a.c", "protocol/generated.h", False),
    ("daemon/draw/a.c", "mesh/mesh.h", False),
    ("daemon/draw/a.c", "../mesh/mesh.h", False),
    ("daemon/base/a.c", "pixel/sheet.h", False),
    ("daemon/server/a.c", "rasterd.h", False),
    ("clients/rasterctl/a.c", "daemon/base/util.h", False),
    ("protocol/a.c", "base/util.h", False),
])
def test_the_rule_tells_right_from_wrong(source, include, expected):
    assert allowed(source, include) == expected
