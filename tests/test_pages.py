"""The manual's examples run, its pictures are what they draw, and its links lead somewhere.

docs/testing.md says how each kind of block is treated.
"""

import re
import runpy
import shlex
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import props
from harness import BUILD, ROOT, TIMEOUT, program, run
from pictures import psnr, read_png
from test_examples import variables

TOOL = runpy.run_path(str(ROOT / "tools/pictures"))
DRAWN = dict(TOOL["pages"]())
TEXTS = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
VERBS = re.findall(r"^### (\w+)$", TEXTS[ROOT / "docs/protocol.md"], re.M)
pytestmark = pytest.mark.plain

# A block that names one of these needs root, another machine, a person or minutes, and is not run.
ELSEWHERE = re.compile(r"(?<![\w./-])(sudo|usermod|ssh|scp|TCP|mosquitto_\w+|xtigervncviewer|meson|pytest"
                       r"|perf|cc|(tools|build)/\S+|cornell\.sh|tickets\.py"
                       r"|rasterctl calibrate)(?![\w.-])")

# All that a block which is run can call, besides rasterctl, the examples and the stand-ins.
HARMLESS = "awk base64 cat convert cut grep head sed socat tr".split()

# `wait_turn` ends a block that has waited three times, as the endless loops do.
PRELUDE = """#!/bin/sh
wait_turn() { echo >>"$HOME/turns"; [ "$(grep -c '' "$HOME/turns")" -le 3 ] || kill -s KILL 0; }
"""
STAND_INS = {
    "rasterctl": """case $1 in events)
    wait_turn
    for word; do shift; case $word in timeout=*) ;; *) set -- "$@" "$word" ;; esac; done
    set -- "$@" timeout=0
esac
"$RASTERCTL" "$@"
status=$?
# 141 is SIGPIPE, which `| head -1` causes whenever head is the quicker.
case $status in 0 | 141) ;; *) echo "$*" >>"$HOME/failed" ;; esac
exit $status""",
    "sleep": "wait_turn",
    "ffmpeg": "wait_turn; cat clip.mp4",
    "curl": 'cat "$2"',
    "update-tool": "echo 50",
    "install-firmware": "echo 50",
    "kitchen-printer": "cat",
    "board.sh": "rasterctl clock 0 0",
}
VALUES = {"station": "Old Town", "news": "Some news. " * 20, "camera": "photo.jpg", "colour": "teal",
          "untrusted": "M0 0h9v9z", "feed": ROOT / "clients/examples/departures.tsv"}


def examples(page):
    """Each block of commands as a shell script, but for the listings, which test_examples.py runs."""
    for language, contents in TOOL["blocks"](TOOL["LISTING"].sub("", TEXTS[page])):
        first = re.sub(r"(?m)^#.*\n", "", contents).split()[:2]
        if language == "sh":
            yield contents
        elif page.stem == "protocol":
            continue  # Its lines come from the spec, and the unit tests of the codecs parse each.
        elif first[0] == "$":
            yield "".join(re.findall(r"^\$ (.*\n)", contents, re.M))
        elif not language and first[0] in VERBS:
            yield f"rasterctl run - <<'END'\n{contents}END\n"
        else:
            assert first[0] != "rasterctl" or first[1] not in VERBS, f"label this block sh:\n{contents}"


def rasterctl_calls(script):
    for call in re.findall(r"(?<![\w/-])rasterctl ([^|;&<>)\n]*)", script.replace("\\\n", " ")):
        yield [word for word in shlex.split(call.split(" #")[0]) if word not in ("--print", "--json")]


def validate(script, folder):
    run("sh", "-n", input=script)
    for words in rasterctl_calls(script):
        result = run(program("rasterctl"), "--print", *words, cwd=folder, status=None)
        # That is said only of a command that is otherwise right.
        assert result.returncode == 0 or "can't be printed" in result.stderr, result.stderr


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    for name in HARMLESS:
        (folder / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
    for name, body in STAND_INS.items():
        (folder / name).write_text(f"{PRELUDE}{body}\n")
        (folder / name).chmod(0o755)
    return folder


def set_stage(folder, text, commands):
    (folder / "clients").symlink_to(ROOT / "clients")
    (folder / "board.sh").symlink_to(commands / "board.sh")
    for name in set(re.findall(r"(?<=[ =])(?:\w+/)?\w+\.\w+", text)):
        (folder / name).parent.mkdir(exist_ok=True)
        props.make(folder / name)


def perform(script, daemon, folder, commands):
    script = script.replace("/run/rasterd.socket", str(daemon.socket)).replace("loops=0", "loops=2")
    assert not re.search(r">\s*[/~](?!dev/null)", script), "this would write outside the test's folder"
    (folder / "turns").write_text("")
    settings = VALUES | {"HOME": folder, "RASTERCTL": program("rasterctl"), "RASTERD_SOCKET": daemon.socket,
                         "PATH": f"{commands}:{ROOT}/clients/examples"}
    result = run("/usr/bin/timeout", TIMEOUT - 5, "/bin/sh", "-euc", script, cwd=folder, env=settings,
                 status=None, start_new_session=True)
    said = f"{script}\n{result.stdout}{result.stderr}"
    assert result.returncode in (0, -signal.SIGKILL) and not (folder / "failed").exists(), said
    assert not re.search(r"^error |not found|socat\[", result.stdout + result.stderr, re.M), said


@pytest.mark.parametrize("page", [page for page in TEXTS if any(examples(page))], ids=lambda page: page.stem)
def test_the_examples_run(start_daemon, tmp_path, commands, page):
    scripts = [script.replace("ssh sign7 rasterctl", "rasterctl") for script in examples(page)]
    set_stage(tmp_path, "".join(scripts), commands)
    daemon = None
    for script in scripts:
        if ELSEWHERE.search(script):
            validate(script, tmp_path)
        elif page.stem != "tutorial":
            daemon = daemon or start_daemon(240, 135)
            perform(script, daemon, tmp_path, commands)


@pytest.mark.parametrize("script", ["rasterctl rect 1 2 | cat", "rasterctl image gone.png || :", "typo | cat",
                                    "echo 'rect 1' | socat - UNIX:/run/rasterd.socket",
                                    "while :; do rasterctl events taps || :; done"])
def test_a_wrong_example_is_noticed(daemon, tmp_path, commands, script):
    with pytest.raises(AssertionError):
        perform(script, daemon, tmp_path, commands)


def test_a_wrong_example_is_noticed_without_running_it(tmp_path):
    with pytest.raises(AssertionError):
        validate("ssh sign7 rasterctl clear fil=red >log", tmp_path)


def assert_looks_like(picture, path):
    """Only the rough look is compared, so that a better renderer needs no new pictures."""
    def blurred(picture):
        return picture.reshape(9, len(picture) // 9, 16, -1, 3).mean(axis=(1, 3))

    shown = read_png(path)
    assert shown.std() > 10
    assert psnr(blurred(picture), blurred(shown)) > 25, f"run tools/pictures for {path}"


@pytest.mark.parametrize("name", DRAWN)
def test_the_first_command_draws_the_picture(start_daemon, tmp_path, name):
    daemon = start_daemon(TOOL["WIDTH"], TOOL["HEIGHT"])
    daemon.draw("timeline hold=on")
    run("sh", "-euc", DRAWN[name], cwd=tmp_path, env=variables(daemon))
    daemon.draw("timeline advance=3s")
    assert_looks_like(daemon.screenshot(), ROOT / f"docs/pictures/{name}.png")


def test_the_tutorial_works_as_typed():
    with tempfile.TemporaryDirectory() as home:
        folder = TOOL["follow_tutorial"](BUILD, Path(home))
        assert (folder / "votes.txt").read_text() == "vote good\n"
        for shown in ROOT.glob("docs/tutorial/*.png"):
            assert_looks_like(read_png(folder / shown.name), shown)


def test_listings_are_their_files_and_every_picture_has_a_maker():
    assert [page.name for page, text in TEXTS.items() if TOOL["listed"](text) != text] == []
    made = {place / f"{name}.png" for name, (place, _) in TOOL["makers"]().items()}
    assert {path for path in ROOT.glob("docs/**/*.png") if path.parent.name != "tutorial"} == made


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", TEXTS[page])


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\((?!\w+://)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def test_every_link_resolves():
    known = {page: anchors(page) for page in TEXTS}
    assert [f"{page.name}: {path.name}#{anchor}" for page in TEXTS for path, anchor in links(page)
            if not path.exists() or anchor and anchor not in known[path]] == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(TEXTS) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}
    assert set(ROOT.glob("docs/**/*.png")) <= {path for page in TEXTS for path, _ in links(page)}


def test_code_is_fenced():
    assert [page.name for page in TEXTS if re.search(r"\n\n    \S", prose(page))] == []


def test_the_source_files_that_the_manual_names_exist():
    sources = [f"/{path.relative_to(ROOT)}" for path in ROOT.glob("*/**/*.*")
               if not path.relative_to(ROOT).parts[0].startswith(("build", "."))]
    named = {(page.name, name) for page in TEXTS for name in
             re.findall(r"(?<![\w<*/.-])(?:\.\./)?([a-z][\w/]*\.(?:c|h|py|toml))\b", prose(page))}
    assert [pair for pair in sorted(named) if not any(path.endswith(f"/{pair[1]}") for path in sources)] == []
