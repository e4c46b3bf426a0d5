"""Writes the C headers and tables."""

import json
import textwrap
from collections.abc import Iterator

from spec import TYPES, Field, Form, Spec, SpecError, wire_id

NOTICE = "/* Generated from protocol/spec/. Edit that instead. */"
SLOTS = 128


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def comment(text: str) -> Iterator[str]:
    lines = textwrap.wrap(text.replace("*/", "* /").replace("/*", "/ *"), 104)
    yield from [f"/* {lines[0]} */"] if len(lines) == 1 else ["/*", *(f" * {line}" for line in lines), " */"]


def members(fields: list[Field], indent: int) -> Iterator[str]:
    for field in fields:
        c_type = TYPES[field.type].c_type.format(enum=field.enum)
        bits = f" Bits of enum rasterd_{field.enum}." if field.type == "set" else ""
        yield f"{' ' * indent}{c_type}{field.member}; /* {field.prose}{bits} */"


def struct(tag: str, form: Form) -> Iterator[str]:
    own = [field for field in form.fields if not field.group]
    # C99 wants a member with a name.
    yield f"{'__extension__ ' if form.groups and not own else ''}struct {tag} {{"
    yield from members(own, 4)
    for group in form.groups:
        # The same keys under two names: flat for initializers, and as a group for code that serves any verb.
        yield from ["    __extension__ union {", "        __extension__ struct {", *members(group.fields, 12)]
        yield from ["        };", f"        struct rasterd_{group.name} as_{group.name};", "    };"]
    if not form.fields:
        yield "    char unused;"
    yield "};\n"


def enums(spec: Spec) -> Iterator[str]:
    seen: dict[str, list[str]] = {}
    for field in [field for form in spec.verbs + spec.messages.forms for field in form.fields if field.words]:
        if field.enum not in seen:
            yield f"enum rasterd_{field.enum} {{"
            for index, word in enumerate(field.words):
                step = 100 if "hundreds" in field.flags else -1 if field.type == "integer" else 1
                value = f"1 << {index}" if field.type == "set" else (index + 1) * step
                yield f"    RASTERD_{field.enum.upper()}_{word.upper().replace('-', '_')} = {value},"
            yield "};\n"
        if seen.setdefault(field.enum, field.words) != field.words:
            raise SpecError(f"{field.name}: another key has other words; name this one's with `enum`")


def stub(verb: Form) -> Iterator[str]:
    sent = [field for field in verb.fields if "local" not in field.flags]
    parameter = f", const struct rasterd_{verb.name} *arguments" if sent else ""
    yield from comment(f"{verb.summary} {verb.prose}")
    yield f"static inline int rasterd_{verb.stub}(struct rasterd *connection{parameter})\n{{"
    if sent:
        yield "    static const struct rasterd_member members[] = {"
        for field in sent:
            offset = f"offsetof(struct rasterd_{verb.name}, {field.member})"
            yield f"        {{{wire_id(field.name):#010x}, {offset}, RASTERD_TYPE_{field.type.upper()}}},"
        yield "    };"
    table = f"arguments, members, {len(sent)}" if sent else "NULL, NULL, 0"
    yield f"    return rasterd_send(connection, {wire_id(verb.name):#010x}, {table});\n}}\n"


def public_structs(spec: Spec) -> Iterator[str]:
    yield from [NOTICE, "#pragma once\n", '#include "rasterd-values.h"\n', *enums(spec)]
    for group in spec.groups:
        yield from [*comment(group.prose), f"struct rasterd_{group.name} {{"]
        yield from [*members(group.fields, 4), "};\n"]
    for verb in spec.verbs:
        if "rasterctl" not in verb.flags:
            yield from [*comment(f"{verb.usage}: {verb.summary}"), *struct(f"rasterd_{verb.name}", verb)]


def public_stubs(spec: Spec) -> Iterator[str]:
    yield from [NOTICE, "/* Part of <rasterd.h>. Each function queues one command, as rasterd_send does. */"]
    yield from ["#pragma once\n", '#include "rasterd.h"\n']
    for verb in spec.verbs:
        if "rasterctl" not in verb.flags:
            yield from stub(verb)


def internal_header(spec: Spec) -> Iterator[str]:
    yield from [NOTICE, "#pragma once\n", '#include "rasterd-verbs.h"\n']
    messages = spec.messages.forms
    for tag, prefix, names in [
        ("verb_kind", "VERB", [verb.name for verb in spec.verbs]),
        ("group", "GROUP", [group.name for group in spec.groups]),
        ("message_kind", "MESSAGE", ["unknown", *(message.name for message in messages)]),
    ]:
        yield from [f"enum {tag} {{", *(f"    {prefix}_{name.upper()}," for name in names), "};"]
        yield f"#define {prefix}_COUNT {len(names)}\n"
    for verb in spec.verbs:
        if "rasterctl" in verb.flags:
            yield from struct(f"rasterd_{verb.name}", verb)
    union = [f"    struct rasterd_{verb.name} {verb.name};" for verb in spec.verbs]
    yield " \\\n".join(["#define COMMAND_MEMBERS", *union]) + "\n"
    for message in messages:
        yield from comment(message.summary)
        yield f"#define MESSAGE_KIND_OF_{message.name} MESSAGE_{message.name.upper()}"
        yield from struct(f"message_{message.name}", message)


def initializer(values: dict[str, object]) -> str:
    return "{" + ", ".join(f".{key} = {value}" for key, value in values.items() if value) + "}"


def slots(names: list[str]) -> str:
    table: dict[int, int] = {}
    for index, name in enumerate(names):
        slot = wire_id(name) % SLOTS
        while slot in table:
            slot = (slot + 1) % SLOTS
        table[slot] = index + 1
    return "{" + (", ".join(f"[{slot}] = {value}" for slot, value in sorted(table.items())) or "0") + "}"


def field_table(tag: str, form: Form) -> Iterator[str]:
    if not form.fields:
        return
    names = [field.name for field in form.fields]
    yield f"static const struct field {tag}_fields[{len(names)}] = {{"
    for field in form.fields:
        yield "    " + initializer({
            "name": string(field.name), "id": hex(wire_id(field.name)),
            "offset": f"offsetof(struct {tag}, {field.member})",
            "flags": " | ".join(f"FIELD_{flag.upper()}" for flag in field.flags),
            "type": f"RASTERD_TYPE_{field.type.upper()}", "one_of": sum(1 << n for n in field.one_of),
            "min": field.low, "max": field.high, "min_count": field.min_count, "max_count": field.max_count,
            "words": field.words and f"(const char *const[]){{{', '.join(map(string, field.words))}}}",
            "word_count": len(field.words),
            "needs": field.needs and f"&{tag}_fields[{names.index(field.needs)}]",
            "label": string(field.label), "allowed": string(field.allowed),
            "fallback": field.default and string(field.default), "prose": string(field.prose),
        }) + ","
    yield "};\n"


def verb_entry(verb: Form, spec: Spec) -> str:
    tag = f"rasterd_{verb.name}"
    groups = [f"offsetof(struct {tag}, as_{group.name})" if group in verb.groups else "-1"
              for group in spec.groups]
    return initializer({
        "name": string(verb.name), "kind": f"VERB_{verb.name.upper()}", "id": hex(wire_id(verb.name)),
        "flags": " | ".join(f"VERB_FLAG_{flag.upper()}" for flag in verb.flags), "since": verb.since,
        "size": f"sizeof(struct {tag})", "fields": verb.fields and f"{tag}_fields",
        "field_count": len(verb.fields), "positional_count": len(verb.positional),
        "required_count": sum(not field.optional for field in verb.positional),
        "needy": hex(sum(1 << n for n, field in enumerate(verb.fields) if field.needs)),
        "local": hex(sum(1 << n for n, field in enumerate(verb.fields) if "local" in field.flags)),
        "groups": "{" + ", ".join(groups) + "}", "slots": slots([field.name for field in verb.fields]),
        "area": string(verb.area), "usage": string(verb.usage), "summary": string(verb.summary),
        "prose": string(verb.prose), "example": string(verb.example),
    })


def tables(spec: Spec) -> Iterator[str]:
    yield from [NOTICE, '#include "protocol/schema.h"\n']
    for verb in spec.verbs:
        yield from field_table(f"rasterd_{verb.name}", verb)
    for message in spec.messages.forms:
        yield from field_table(f"message_{message.name}", message)
    yield "const struct verb verbs[VERB_COUNT] = {"
    yield from (f"    {verb_entry(verb, spec)}," for verb in spec.verbs)
    yield f"}};\n\nconst uint8_t verb_slots[VERB_SLOTS] = {slots([verb.name for verb in spec.verbs])};\n"
    yield "const struct message_form message_forms[MESSAGE_COUNT] = {"
    yield '    {.name = "", .summary = "", .example = ""},'
    for message in spec.messages.forms:
        yield "    " + initializer({
            "name": string(message.name), "kind": f"MESSAGE_{message.name.upper()}",
            "has_subject": len(message.positional),
            "fields": message.fields and f"message_{message.name}_fields", "field_count": len(message.fields),
            "summary": string(message.summary), "example": string(message.example),
        }) + ","
    yield "};"
