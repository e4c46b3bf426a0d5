"""Writes the protocol reference, by filling in spec/reference.md."""

import re
from collections.abc import Iterator

from spec import FOLDER, Field, Form, Spec

NOTES = {
    "no_transaction": "It is refused inside a transaction.",
    "rasterctl": "Only `rasterctl` has this verb.",
}


def link(title: str) -> str:
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield f"| {' | '.join(header)} |\n{'|---' * len(header)}|"
        yield from ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
        yield ""


def meaning(field: Field) -> str:
    needs = f" Needs `{field.needs}=`." if field.needs else ""
    return field.prose + needs + (f" Since version {field.since}." if field.since else "")


def field_table(fields: list[Field]) -> Iterator[str]:
    rows = [[f"`{field.label}`", field.allowed, field.default, meaning(field)] for field in fields]
    yield from table(["Argument", "Value", "Default", "Meaning"], rows)


def introduction(form: Form) -> Iterator[str]:
    sentences = [form.summary, form.prose, *(NOTES.get(flag, "") for flag in form.flags)]
    sentences.append(f"Since version {form.since}." if form.since > 1 else "")
    yield f"`{form.usage}`: {' '.join(filter(None, sentences))}\n"
    yield f"```\n{form.example}\n```\n"


def verbs(spec: Spec) -> Iterator[str]:
    for area in spec.areas:
        yield f"## {area.title}\n\n{area.prose}\n"
        for verb in area.forms:
            yield from [f"### {verb.name}\n", *introduction(verb)]
            yield from field_table([field for field in verb.fields if not field.group])
            if verb.groups:
                yield f"More keys: {', '.join(link(group.title) for group in verb.groups)}.\n"
    yield "## Shared keys\n"
    for group in spec.groups:
        yield from [f"### {group.title}\n\n{group.prose}\n", *field_table(group.fields)]


def messages(spec: Spec) -> Iterator[str]:
    yield f"## {spec.messages.title}\n\n{spec.messages.prose}\n"
    for message in spec.messages.forms:
        yield from [f"### {message.name} message\n", *introduction(message)]
        rows = [[f"`{field.label}`", field.allowed, meaning(field)] for field in message.fields]
        yield from table(["Argument", "Value", "Meaning"], rows)


def limits(spec: Spec) -> Iterator[str]:
    rows = [[limit.prose, f"{limit.value:,.0f}" if limit.value < 1e10 else f"{limit.value:g}"]
            for limit in spec.limits.values()]
    yield from table(["What", "At most"], rows)


def contents(spec: Spec) -> Iterator[str]:
    rows = [[link(area.title), ", ".join(link(verb.name) for verb in area.forms)] for area in spec.areas]
    others = ["Lines", "Values", "Shared keys", "Large arrays", spec.messages.title,
              "Binary encoding", "Limits"]
    yield from table(["Part", "Contents"], [*rows, ["The rest", ", ".join(map(link, others))]])


def reference(spec: Spec) -> Iterator[str]:
    parts = {part.__name__: "\n".join(part(spec)).rstrip() for part in (contents, verbs, messages, limits)}
    template = (FOLDER / "spec/reference.md").read_text(encoding="utf-8")
    yield "<!-- Edit protocol/spec/, then run protocol/generator/generate.py docs/protocol.md. -->\n"
    yield re.sub(r"^\{(\w+)\}$", lambda match: parts[match[1]], template, flags=re.MULTILINE)
