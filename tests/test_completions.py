"""Presses Tab in real shells."""

import os
import pty
import select
import subprocess

import pytest

from harness import BUILD, TIMEOUT, environment, run

pytestmark = pytest.mark.plain

FOLDER = BUILD / "completions"

# What is typed, and what Tab adds to it.
CASES = {
    "rasterctl circ": "le ",
    "rasterctl --js": "on ",
    "rasterctl --socket pic": "ture.png ",
    "rasterctl --socket=pic": "ture.png ",
    "rasterctl --size circ": "",
    "rasterctl --socket text --json circ": "le ",
    "rasterctl --socket=text circ": "le ",
    "rasterctl help polyg": "on ",
    "rasterctl help polygon polyg": "",
    "rasterctl run pic": "ture.png ",
    "rasterctl image pic": "ture.png ",
    "rasterctl image mod": "els/",
    "rasterctl model models/pu": "mp.glb ",
    "rasterctl screenshot pic": "ture.png ",
    "rasterctl asset logo file=pic": "ture.png ",
    "rasterctl terrain hills image=pic": "ture.png ",
    "rasterctl image picture.png fit=cov": "er ",
    "rasterctl rect 0 0 9 9 radi": "us=",
    "rasterctl RECT 0 0 9 9 fill=#123 radi": "us=",
    "rasterctl circle 0 0 9 radi": "",
    "rasterctl circle 0 0 9 pic": "",
    "rasterctl rect -5 0 9 9 fill=toma": "to ",
    "rasterctl rect 0 0 9 9 aa=of": "f ",
    "rasterctl light sun color=toma": "to ",
    "rasterctl text 0 0 anch": "",
    "rasterctl text 0 0 fill=toma": "",
    "rasterctl text 0 0 'a b=c' anch": "or=",
    "rasterctl text 0 0 fill=red weight=semi": "bold ",
    "rasterctl events tap,sca": "n ",
    "rasterctl power of": "f ",
    "rasterctl nothing radi": "",
    "rasterd --sta": "te-dir ",
    "rasterd --state-dir mod": "els/",
    "rasterd --state-dir pic": "",
    "rasterd --check --config pic": "ture.png ",
    "rasterd --output head": "less:",
    "rasterd --rotate 2": "70 ",
    "rasterd --simd=av": "x2 ",
    "rasterd circ": "",
}

# Ctrl+T moves the line to the file `lines`, so that nothing typed is ever run.
BASH = f"""
. /usr/share/bash-completion/bash_completion
. '{FOLDER}/rasterctl'
. '{FOLDER}/rasterd'
bind -x '"\\C-t": echo "$READLINE_LINE" >>lines; READLINE_LINE=; echo TAKEN'
PS1=READY
"""
ZSH = f"""
fpath=('{FOLDER}' ${{(M)fpath:#*/Completion/(Base|Unix|Zsh)}} ${{(M)fpath:#*/Completion}})
autoload -U compinit && compinit -u -D
take() {{ print -r -- $BUFFER >>lines; BUFFER=; print TAKEN READY }}
zle -N take
bindkey -e '^T' take
PS1=READY
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "models").mkdir()
    for name in "picture.png", "models/pump.glb":
        (tmp_path / name).touch()
    return tmp_path


def read_until(terminal, marker):
    seen = b""
    while marker not in seen:
        assert select.select([terminal], [], [], TIMEOUT)[0], seen
        seen += os.read(terminal, 4096)
    return seen


def press_tab(home, *argv):
    terminal, inside = pty.openpty()
    shell = subprocess.Popen(["setsid", "--ctty", *argv], stdin=inside, stdout=inside, stderr=inside,
                             cwd=home, env=environment(HOME=home, ZDOTDIR=home, TERM="vt100"))
    os.close(inside)
    try:
        read_until(terminal, b"READY")
        for typed in CASES:
            os.write(terminal, typed.encode() + b"\t\x14")
            shown = read_until(terminal, b"TAKEN")
            assert b"bash:" not in shown and b"_raster" not in shown
            read_until(terminal, b"" if b"READY" in shown.partition(b"TAKEN")[2] else b"READY")
    finally:
        shell.kill()
        shell.wait()
        os.close(terminal)
    lines = (home / "lines").read_text().splitlines()
    return {typed: line.removeprefix(typed) for typed, line in zip(CASES, lines)}


def test_bash(home):
    (home / "bashrc").write_text(BASH)
    assert press_tab(home, "bash", "--rcfile", "bashrc") == CASES


def test_zsh(home):
    (home / ".zshrc").write_text(ZSH)
    assert press_tab(home, "zsh", "--no-globalrcs") == CASES


def test_fish(home):
    """fish adds the space by itself, and falls back on words that only resemble what is typed."""
    script = f"""source '{FOLDER}/rasterctl.fish'; source '{FOLDER}/rasterd.fish'
                 for typed in $argv; complete -C $typed; echo END; end"""
    result = run("fish", "--no-config", "-c", script, *CASES, cwd=home, env={"HOME": home})
    assert result.stderr == ""
    added = {}
    for typed, answer in zip(CASES, result.stdout.split("END\n")):
        word = typed.split()[-1]
        offers = [line.split("\t")[0] for line in answer.splitlines()]
        added[typed] = [offer.removeprefix(word) for offer in offers if offer.startswith(word)]
    assert added == {typed: rest.split() for typed, rest in CASES.items()}
    assert "circle\tDraws a circle\n" in result.stdout
