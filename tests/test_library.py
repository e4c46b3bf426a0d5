"""What librasterd promises to the programs that are built against it."""

import re
import shutil
import sys

import pytest

from harness import BUILD, ROOT, run
from pictures import pixel

sys.path.insert(0, str(ROOT / "protocol/generator"))
import released  # noqa: E402
import spec  # noqa: E402

pytestmark = pytest.mark.plain

HEADERS = {path.name: path for folder in (ROOT / "lib", ROOT / "protocol", BUILD / "protocol")
           for path in sorted(folder.glob("include/*.h"))}
FUNCTION = re.compile(r"^(?P<before>.*)\n[a-z][^(\n]*\b(?P<name>rasterd_\w+)\(", re.MULTILINE)
DOT = """#include <rasterd.h>
int main(void)
{
    struct rasterd *connection;
    if (rasterd_connect(&connection, NULL, 0) < 0)
        return 3;
    int result = rasterd_circle(connection, &(struct rasterd_circle){
        .cx = RASTERD_PX(20), .cy = RASTERD_PX(60), .r = RASTERD_PX(9),
        .fill = RASTERD_SOLID(RASTERD_HEX(0xff6347)), .id = "dot", EXTRA});
    return result < 0 ? 1 : 2 * (rasterd_sync(connection, 0) < 0);
}
"""


@pytest.fixture
def include(tmp_path):
    for path in HEADERS.values():
        shutil.copy(path, tmp_path)
    return tmp_path


def build_and_run(include, daemon, source, *compiler, status=0):
    run(*compiler, "-", f"-I{include}", "-o", include / "client", f"-L{BUILD}/lib", "-lrasterd", input=source)
    run(include / "client", status=status,
        env={"RASTERD_SOCKET": daemon.socket, "LD_LIBRARY_PATH": BUILD / "lib"})


def test_exactly_the_public_functions_are_exported_with_a_version():
    declared = {match["name"] for match in FUNCTION.finditer(HEADERS["rasterd.h"].read_text())}
    table = run("nm", "-D", "--defined-only", BUILD / "lib/librasterd.so").stdout
    symbols = [symbol.split("@@") for _, kind, symbol in map(str.split, table.splitlines()) if kind != "A"]
    assert all(re.fullmatch(r"RASTERD_\d+\.\d+", symbol[-1]) for symbol in symbols)
    assert "rasterd_connect" in declared and {name for name, _ in symbols} == declared
    assert set(re.findall(r"(rasterd_\w+);", (ROOT / "lib/rasterd.map").read_text())) == declared


@pytest.mark.parametrize("name, one", [("rasterd.h", "rasterd_sync"), ("rasterd-stubs.h", "rasterd_circle")])
def test_each_public_function_has_a_comment(name, one):
    above = {match["name"]: match["before"] for match in FUNCTION.finditer(HEADERS[name].read_text())}
    assert one in above
    assert [function for function, line in above.items() if not line.endswith("*/")] == []


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c99"), ("clang", "c", "c99"), ("g++", "c++", "c++11"), ("clang++", "c++", "c++11")])
def test_each_header_compiles_alone(include, compiler, language, standard):
    assert len(HEADERS) == 4
    for name in HEADERS:
        (include / f"{name}.source").write_text(f"#include <{name}>\n")
    run(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only",
        f"-I{include}", "-x", language, *include.glob("*.source"))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_cxx_program_links_and_draws(include, daemon, compiler):
    source = """#include <rasterd.h>
        int main()
        {
            struct rasterd *connection;
            struct rasterd_clear clear = {};
            clear.fill = RASTERD_SOLID(RASTERD_HEX(0xff6347));
            return rasterd_connect(&connection, nullptr, 0) || rasterd_clear(connection, &clear) ||
                   rasterd_sync(connection, 0);
        }"""
    build_and_run(include, daemon, source, compiler, "-x", "c++")
    assert pixel(daemon.screenshot(), 20, 60) == (255, 99, 71)


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count
    path.write_text(text)


def run_dot(include, daemon, extra="", status=0):
    build_and_run(include, daemon, DOT, "cc", f"-DEXTRA={extra}", "-x", "c", status=status)


def test_a_program_built_when_verbs_had_fewer_keys_draws(include, daemon):
    edit(include / "rasterd-verbs.h", r".* (stroke|width); .*\n", "")
    edit(include / "rasterd-stubs.h", r".*, (stroke|width)\), .*\n", "")
    edit(include / "rasterd-stubs.h", r"members, \d+\)", "members, sizeof members / sizeof *members)")
    run_dot(include, daemon)
    assert pixel(daemon.screenshot(), 20, 60) == (255, 99, 71)


def test_a_program_built_with_more_keys_draws_unless_it_uses_one(include, daemon):
    edit(include / "rasterd-verbs.h", r"struct rasterd_circle \{", r"\g<0> struct rasterd_number later;")
    edit(include / "rasterd-stubs.h", r"\{\w+, offsetof\(struct rasterd_circle, cx\)",
         r"{7, offsetof(struct rasterd_circle, later), RASTERD_TYPE_NUMBER}, \g<0>")
    edit(include / "rasterd-stubs.h", r"(?s)int rasterd_circle\(.*?arguments, members, ", r"\g<0>1 + ")
    run_dot(include, daemon, ".later=RASTERD_NUMBER(1)", status=1)
    run_dot(include, daemon)
    assert pixel(daemon.screenshot(), 20, 60) == (255, 99, 71)


class TestReleased:
    @pytest.fixture(scope="class")
    def loaded(self):
        return spec.load()

    def test_the_spec_keeps_what_is_released(self, loaded):
        assert list(released.breaches(loaded, (ROOT / "lib/released.txt").read_text())) == []

    @pytest.mark.parametrize("pattern, then, complaint", [
        (r"\ncircle .*", "", "circle is new, so it needs since"),
        (r"\ncircle ", "\ngone\ncircle ", "gone is released"),
        (r"(\nrect .*) radius=length", r"\1", "rect radius=length is new"),
        (r"(\nrect .*) radius=length", r"\1 radius=number", "rect radius=number is released"),
        ("CX:length CY:length", "CY:length CX:length", "positional"),
        ("nonzero evenodd", "evenodd nonzero", "keep their places"),
    ])
    def test_a_breach_is_noticed(self, loaded, pattern, then, complaint):
        record = re.sub(pattern, then, "\n".join(released.listing(loaded)))
        assert any(complaint in breach for breach in released.breaches(loaded, record))
