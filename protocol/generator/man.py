"""Writes the man pages as scdoc, by filling in the templates of man/ from the spec and the docs."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import programs
import reference
import scdoc
from spec import FOLDER, Spec

DOCS = FOLDER.parent / "docs"


def pages() -> list[Path]:
    return sorted(path for path in DOCS.glob("*.md") if path.name != "protocol.md")


def page(name: str) -> list[str]:
    return scdoc.blocks((DOCS / name).read_text(encoding="utf-8"))


def first_section(blocks: list[str]) -> int:
    return next(index for index, block in enumerate(blocks) if block.startswith("## "))


def synopsis(spec: Spec, name: str) -> Iterator[str]:
    for usage in programs.load()[name].usage:
        yield f"*{name}* " + re.sub(r"[A-Z]+", r"_\g<0>_", usage) + "\n"


def options(spec: Spec, name: str) -> Iterator[str]:
    for option in programs.load()[name].options:
        yield scdoc.term(f"`--{option.name}`" + (option.value and f" *{option.value}*"), option.prose)


def introduction(spec: Spec, name: str) -> Iterator[str]:
    blocks = page(name)
    yield from scdoc.convert(blocks[1:first_section(blocks)])


def sections(spec: Spec, name: str) -> Iterator[str]:
    blocks = page(name)
    yield from scdoc.convert(blocks[first_section(blocks):])


def keys_elsewhere(spec: Spec, name: str) -> Iterator[str]:
    """The other pages' tables of configuration keys, each with the paragraph under it."""
    for path in pages():
        blocks = page(path.name) if path.name != name else []
        for block, after in zip(blocks, [*blocks[1:], "#"]):
            if block.startswith("| `["):
                yield from scdoc.convert([block] if after.startswith(("|", "#", "```")) else [block, after])
                yield f"See also {scdoc.escape(path.name)}.\n"


def verbs(spec: Spec, _: str) -> Iterator[str]:
    for area in spec.areas:
        yield f"## {area.title}\n"
        for verb in area.forms:
            keys = " ".join(field.label for field in verb.fields if not field.positional)
            usage = re.sub(r"[A-Z][A-Z0-9]*", r"*\g<0>*", verb.usage.removeprefix(verb.name))
            yield scdoc.term(f"`{verb.name}`{usage}", verb.summary + (keys and f" Keys: {keys}"))


def protocol(spec: Spec, _: str) -> Iterator[str]:
    blocks = scdoc.blocks("\n".join(reference.reference(spec)))
    yield from scdoc.convert([block for block in blocks[1:] if not block.startswith("| Part | Contents |")])


def manual(spec: Spec, _: str) -> Iterator[str]:
    yield "The .md files are the manual: _docs/_ in the source, or under _/usr/share/doc/rasterd_."


PARTS = {part.__name__: part
         for part in (synopsis, options, introduction, sections, keys_elsewhere, verbs, protocol, manual)}


def writer(name: str) -> Callable[[Spec], Iterator[str]]:
    """A line `{PART ARGUMENT}` in the template stands for what that function above gives."""
    def write(spec: Spec) -> Iterator[str]:
        template = (FOLDER.parent / f"man/{name}.in").read_text(encoding="utf-8")
        yield re.sub(r"^\{(\w+) ?(.*)\}$", lambda match: "\n".join(PARTS[match[1]](spec, match[2])).rstrip(),
                     template, flags=re.MULTILINE)

    return write
