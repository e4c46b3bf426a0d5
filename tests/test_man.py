"""The man pages and --help render cleanly, and tell of everything that the programs take."""

import functools
import re

import pytest

from harness import BUILD, ROOT, program, run

pytestmark = pytest.mark.plain

PROGRAMS = [("rasterd", "rasterd.8", "daemon/config/options.c"),
            ("rasterctl", "rasterctl.1", "clients/rasterctl/options.c")]


@functools.cache
def rendered(page):
    result = run("man", "--warnings", "--no-hyphenation", "-l", BUILD / "man" / page,
                 env={"LC_ALL": "C.UTF-8", "MANWIDTH": 80, "MANPAGER": "cat", "MANOPT": ""})
    assert result.stderr == ""
    return result.stdout


def section(page, title):
    return re.search(rf"^{title}\n(.*?)^\S", rendered(page), re.MULTILINE | re.DOTALL)[1]


@pytest.mark.parametrize("page", ["rasterd.8", "rasterctl.1", "rasterd.conf.5", "rasterd-protocol.7"])
def test_a_page_has_a_name_and_no_markup_left(page):
    assert f'"{page[:-2]} - ' in run("lexgrog", BUILD / "man" / page).stdout
    assert not re.findall(r".*(?:`|\]\(|\|---|\\f[BIR]|^ *\{\w+\}$).*", rendered(page), re.MULTILINE)


@pytest.mark.parametrize("name, page, source", PROGRAMS)
def test_help_and_page_have_exactly_the_options(name, page, source):
    found = re.findall(r'\{"([\w-]+)", (required|no)_argument', (ROOT / source).read_text())
    taken = {option: kind == "required" for option, kind in found}
    assert "version" in taken
    for text, indent in (run(program(name), "--help").stdout, 2), (section(page, "OPTIONS"), 7):
        listed = re.findall(rf"^ {{{indent}}}--([\w-]+)( \w)?", text, re.MULTILINE)
        assert {option: bool(value) for option, value in listed} == taken


@pytest.mark.parametrize("name", ["rasterd", "rasterctl"])
def test_version_and_help_need_no_daemon(name, tmp_path):
    version = re.search(r" version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    nowhere = {"RASTERD_SOCKET": tmp_path / "missing/socket"}
    assert run(program(name), "--version", env=nowhere).stdout == f"{name} {version}\n"
    for option in "--help", "-h":
        assert run(program(name), option, env=nowhere).stdout.startswith(f"Usage: {name} ")
    with open("/dev/full", "w") as full:
        run(program(name), "--version", stdout=full, status=1)


def test_the_configuration_page_has_exactly_the_keys():
    taken = set(re.findall(r'^    \{"(\w+)", "([\w-]+)",', (ROOT / "daemon/config/keys.c").read_text(), re.M))
    tables = re.findall(r"^   \[(\w+).*\n((?: {7}.*\n|\n)*)", rendered("rasterd.conf.5"), re.MULTILINE)
    listed = {(name, key) for name, table in tables
              for keys in re.findall(r"^ {7}([\w-]+(?:, [\w-]+)*)\n {11}\S", table, re.MULTILINE)
              for key in keys.split(", ")}
    assert ("screen", "rotate") in taken and listed == taken


def test_the_pages_have_every_verb():
    verbs = set(re.findall(r"^  ([a-z]+) ", run(program("rasterctl"), "help").stdout, re.MULTILINE))
    assert "circle" in verbs
    assert set(re.findall(r"^ {7}([a-z]+)\b", section("rasterctl.1", "VERBS"), re.MULTILINE)) >= verbs
    assert set(re.findall(r"^   ([a-z]+)$", rendered("rasterd-protocol.7"), re.MULTILINE)) >= verbs


def test_backslashes_quotes_and_stars_survive():
    text = " ".join(rendered("rasterd-protocol.7").split())
    for passage in r"""\", \\, \n, \t and \u{1F600}, and '...' is""", "sed 's/.*/asset", "SCM_RIGHTS":
        assert passage in text
