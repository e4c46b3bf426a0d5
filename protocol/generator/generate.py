#!/usr/bin/python3
"""Writes the named files from the spec. The name of each says what goes in it."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import c_code
import completions
import man
import programs
import reference
import released
import spec

WRITERS: dict[str, Callable[[spec.Spec], Iterator[str]]] = {
    "rasterd-verbs.h": c_code.public_structs,
    "rasterd-stubs.h": c_code.public_stubs,
    "spec.h": c_code.internal_header,
    "spec.c": c_code.tables,
    "protocol.md": reference.reference,
    "released.txt": released.listing,
    "usage.h": programs.usage_header,
    **{name: man.writer(name)
       for name in ("rasterd.8.scd", "rasterctl.1.scd", "rasterd.conf.5.scd", "rasterd-protocol.7.scd")},
    **{pattern.format(name): completions.writer(name, shell)
       for name in ("rasterd", "rasterctl")
       for shell, pattern in (("bash", "{}"), ("zsh", "_{}"), ("fish", "{}.fish"))},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help=", ".join(WRITERS))
    parser.add_argument("--check", action="store_true", help="only check that the files are current")
    parser.add_argument("--depfile", type=Path, help="write a make rule here: the files depend on the docs")
    arguments = parser.parse_args()
    if arguments.depfile:
        sources = " ".join(str(path).replace(" ", "\\ ") for path in man.pages())
        arguments.depfile.write_text(f"{arguments.files[0]}: {sources}\n", encoding="utf-8")
    loaded = spec.load()
    for path in arguments.files:
        text = "\n".join(WRITERS[path.name](loaded)).rstrip() + "\n"
        if not arguments.check:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is out of date: run protocol/generator/generate.py {path}")


if __name__ == "__main__":
    try:
        main()
    except spec.SpecError as error:
        sys.exit(f"protocol/spec: {error}")
