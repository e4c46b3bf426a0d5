"""Loads spec/programs.toml, and writes the programs' --help."""

import textwrap
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

from c_code import NOTICE, string
from spec import FOLDER, Spec

HELP_WIDTH = 80


@dataclass(frozen=True)
class Option:
    name: str
    prose: str
    value: str = ""
    complete: str | list[str] = ""

    @property
    def label(self) -> str:
        return f"--{self.name} {self.value}".rstrip()


@dataclass(frozen=True)
class Program:
    name: str
    usage: list[str]
    summary: str
    options: list[Option]


def load() -> dict[str, Program]:
    tables = tomllib.loads((FOLDER / "spec/programs.toml").read_text(encoding="utf-8"))
    return {name: Program(name, table["usage"], table["summary"], [Option(**row) for row in table["options"]])
            for name, table in tables.items()}


def help_lines(program: Program) -> Iterator[str]:
    for index, usage in enumerate(program.usage):
        yield f"{'' if index else 'Usage:':6} {program.name} {usage}"
    yield from ["", program.summary, ""]
    width = max(len(option.label) for option in program.options)
    for option in program.options:
        yield from textwrap.wrap(option.prose, HELP_WIDTH, initial_indent=f"  {option.label:{width}}  ",
                                 subsequent_indent=" " * (width + 4), break_on_hyphens=False)


def usage_header(spec: Spec) -> Iterator[str]:
    yield from [NOTICE, "#pragma once\n"]
    for program in load().values():
        lines = ["    " + string(line + "\n") for line in help_lines(program)]
        yield " \\\n".join([f"#define USAGE_OF_{program.name.upper()}", *lines]) + "\n"
