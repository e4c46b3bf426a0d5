"""Loads and checks the TOML files of protocol/spec/.

A file has a `title`, `prose`, and tables named `verb.NAME`, `message.NAME` or `group.NAME`. A verb has

    since, summary, example, prose    the version that brought it, and its documentation
    flags                             any of VERB_FLAGS
    arguments, keys                   its positional and `key=value` fields; a string is one of groups.toml's
    groups                            shared groups of keys
    borrows, without                  verbs whose keys it also takes, and exceptions
    stub                              the name of its C function, if that is not the verb's

A field has a `name`, a `type` out of TYPES and `prose`, and may have

    min, max, above, below            its range, as numbers or names from limits.h
    default                           in words, for readers; the handler applies it
    words, enum                       of a choice or set, which only ever grow at the end; their C name
                                      An integer's words stand for -1, -2..., or with `hundreds` 100, 200...
    one_of, per_vertex, min_count     an integer's values; an array's numbers a vertex; a list's fewest points
    max_count                         the most points or lengths of a list, as a name from limits.h
    allowed                           what it takes, in words, where its type and range say that badly
    needs                             a key that has to be given too
    file                              it names a file, as a field called `file` does; shells complete it
    optional                          for a last positional argument
    since                             the version that brought it, if later than its verb
    any of FIELD_FLAGS                see `enum field_flag`
"""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Table = dict[str, Any]

FOLDER = Path(__file__).resolve().parent.parent
AREAS = [
    "layers", "2d", "video", "widgets", "3d", "terrain", "voxels", "particles", "animation", "motion",
    "input", "idle", "devices", "calibration", "control",
]
VERB_FLAGS = {"draws", "scene", "query", "no_transaction", "rasterctl", "chunked", "widget"}
FIELD_FLAGS = {"local", "percent", "gray", "uniform", "empty", "quoted", "hundreds", "bare"}
FIELD_OPTIONS = FIELD_FLAGS | {
    "name", "type", "prose", "min", "max", "above", "below", "default", "words", "enum", "one_of",
    "per_vertex", "min_count", "needs", "optional", "since", "max_count", "allowed", "file",
}
VERB_OPTIONS = {
    "since", "summary", "example", "prose", "flags", "arguments", "keys", "groups", "borrows", "without",
    "stub",
}
# What is sent has a bit for each field in one word. rasterctl's own verbs only have to fit the hash table.
MAX_SENT_FIELDS = 64
MAX_FIELDS = 127


@dataclass(frozen=True)
class Type:
    c_type: str
    noun: str
    limit: str = ""


TYPES = {
    "length": Type("struct rasterd_length ", "a length in pixels or %", "LIMIT_COORDINATE"),
    "number": Type("struct rasterd_number ", "a number", "LIMIT_NUMBER"),
    "integer": Type("struct rasterd_integer ", "a whole number", "LIMIT_INTEGER"),
    "duration": Type("struct rasterd_duration ", "a time such as 300ms, 5s, 10m or 1h",
                     "LIMIT_DURATION_SECONDS"),
    "switch": Type("enum rasterd_switch ", "on or off"),
    "choice": Type("enum rasterd_{enum} ", ""),
    "set": Type("uint32_t ", ""),
    "vector": Type("struct rasterd_vector ", "three numbers X,Y,Z", "LIMIT_NUMBER"),
    "color": Type("struct rasterd_color ", "a colour"),
    "paint": Type("struct rasterd_paint ", "a colour, none, linear(), radial(), conic() or pattern()",
                  "LIMIT_COORDINATE"),
    "clip": Type("struct rasterd_clip ", "rect(X,Y,W,H) or SVG path data", "LIMIT_COORDINATE"),
    "text": Type("const char *", "text"),
    "name": Type("const char *", "a name"),
    "layer": Type("const char *", "a layer name"),
    "path": Type("const char *", "SVG path data"),
    "points": Type("struct rasterd_points ", "a list of X,Y pairs", "LIMIT_COORDINATE"),
    "floats": Type("struct rasterd_floats ", "a list of numbers", "LIMIT_NUMBER"),
    "indices": Type("struct rasterd_indices ", "a list of whole numbers from 0"),
    "bytes": Type("struct rasterd_bytes ", "bytes in base64"),
    "lengths": Type("struct rasterd_points ", "a list of lengths", "LIMIT_COORDINATE"),
    "transform": Type("struct rasterd_transform ",
                      "a list of translate(), scale(), rotate(), skewX(), skewY() and matrix()",
                      "LIMIT_COORDINATE"),
}


class SpecError(Exception):
    pass


@dataclass(frozen=True)
class Limit:
    value: float
    prose: str


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    prose: str
    allowed: str
    default: str
    positional: bool
    optional: bool
    flags: list[str]
    low: float
    high: float
    min_count: int
    max_count: int
    one_of: list[int]
    words: list[str]
    enum: str
    needs: str
    since: int
    is_file: bool
    group: str = ""

    @property
    def member(self) -> str:
        """Its name in C."""
        return "for_" if self.name == "for" else self.name

    @property
    def label(self) -> str:
        return self.name.upper() if self.positional else f"{self.name}="


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    prose: str
    fields: list[Field]


@dataclass(frozen=True)
class Form:
    """A verb or a message."""

    name: str
    area: str
    since: int
    summary: str
    prose: str
    example: str
    flags: list[str]
    stub: str
    fields: list[Field]
    groups: list[Group]

    @property
    def positional(self) -> list[Field]:
        return [field for field in self.fields if field.positional]

    @property
    def usage(self) -> str:
        labels = [f"[{field.label}]" if field.optional else field.label for field in self.positional]
        return " ".join([self.name, *labels])


@dataclass(frozen=True)
class Area:
    title: str
    prose: str
    forms: list[Form]


@dataclass(frozen=True)
class Spec:
    limits: dict[str, Limit]
    keys: dict[str, Field]
    groups: list[Group]
    areas: list[Area]
    messages: Area

    @property
    def verbs(self) -> list[Form]:
        return [verb for area in self.areas for verb in area.forms]


def wire_id(name: str) -> int:
    value = 0x811C9DC5
    for byte in name.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value


def either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def check_options(name: str, found: set[str], known: set[str]) -> None:
    if found - known:
        raise SpecError(f"{name}: unknown {either(sorted(found - known))}")


def check_ids(owner: str, names: list[str]) -> None:
    seen: dict[int, str] = {}
    for name in names:
        if not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise SpecError(f"{owner}: {name!r} is not a lower-case identifier")
        if wire_id(name) in seen:
            raise SpecError(f"{owner}: {name} and {seen[wire_id(name)]} have the same id")
        seen[wire_id(name)] = name


def describe(table: Table, bounds: dict[str, float]) -> str:
    """What a field allows, as errors and the reference put it."""
    if "allowed" in table:
        return str(table["allowed"])
    if "words" in table:
        return either(table["words"]) + (", or several parted by commas" if table["type"] == "set" else "")
    if "one_of" in table:
        return either([str(value) for value in table["one_of"]])
    text = TYPES[table["type"]].noun
    if bounds.keys() == {"min", "max"}:
        text += f" from {bounds['min']:g} to {bounds['max']:g}"
    elif bounds:
        phrases = {"min": "at least", "above": "above", "max": "at most", "below": "below"}
        text += ", " + " and ".join(f"{phrases[key]} {value:g}" for key, value in bounds.items())
    extras = {"percent": "a percentage", "gray": "a number from 0 to 1", "uniform": "one for all three",
              "bare": "a number of seconds"}
    return text + "".join(f", or {extra}" for flag, extra in extras.items() if table.get(flag))


def load_field(table: Table, positional: bool, limits: dict[str, Limit]) -> Field:
    check_options(table["name"], set(table), FIELD_OPTIONS)
    check_options(table["name"], {table["type"]}, set(TYPES))
    bounds = {key: limits[table[key]].value if isinstance(table[key], str) else table[key]
              for key in ("min", "above", "max", "below") if key in table}
    limit = limits[name].value if (name := TYPES[table["type"]].limit) else 0
    max_count = {
        "floats": limits["LIMIT_MESH_VERTICES"].value * max(table.get("per_vertex", [1])),
        "indices": limits["LIMIT_MESH_TRIANGLES"].value * 3,
        "bytes": limits["LIMIT_PIXEL_BYTES"].value,
    }.get(table["type"], 0)
    if "max_count" in table:
        max_count = limits[table["max_count"]].value * (2 if table["type"] == "points" else 1)
    return Field(
        name=table["name"], type=table["type"], prose=table["prose"], allowed=describe(table, bounds),
        default=table.get("default", ""), positional=positional, optional=table.get("optional", False),
        flags=sorted(key for key in table if key in ("above", "below") or key in FIELD_FLAGS and table[key]),
        low=bounds.get("min", bounds.get("above", 0 if table["type"] == "duration" else -limit)),
        high=bounds.get("max", bounds.get("below", limit)),
        min_count=2 * table.get("min_count", 0), max_count=int(max_count),
        one_of=table.get("one_of", table.get("per_vertex", [])), words=table.get("words", []),
        enum=table.get("enum", table["name"]), needs=table.get("needs", ""), since=table.get("since", 0),
        is_file=table.get("file", table["name"] == "file"),
    )


def load_form(name: str, table: Table, area: str, spec: Spec, earlier: list[Form]) -> Form:
    check_options(name, set(table), VERB_OPTIONS)
    check_options(name, set(table.get("flags", [])), VERB_FLAGS)
    groups = [{group.name: group for group in spec.groups}[wanted] for wanted in table.get("groups", [])]
    shared = [field for group in groups for field in group.fields]
    fields = [load_field(field, True, spec.limits) for field in table.get("arguments", [])]
    fields += [spec.keys[key] if isinstance(key, str) else load_field(key, False, spec.limits)
               for key in table.get("keys", [])]
    for lender in table.get("borrows", []):
        taken = {field.name for field in fields + shared} | set(table.get("without", []))
        lent = {form.name: form for form in earlier}[lender].fields
        fields += [replace(field, group="") for field in lent
                   if not field.positional and field.name not in taken]
    fields += shared
    check_ids(name, [field.name for field in fields])
    most = MAX_FIELDS if "rasterctl" in table.get("flags", []) else MAX_SENT_FIELDS
    if len(fields) > most:
        raise SpecError(f"{name}: more than {most} fields")
    return Form(name=name, area=area, since=table["since"], summary=table["summary"],
                prose=table.get("prose", ""), example=table["example"], flags=table.get("flags", []),
                stub=table.get("stub", name), fields=fields, groups=groups)


def load_area(path: Path, kind: str, spec: Spec) -> Area:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    forms: list[Form] = []
    for name, form in table.get(kind, {}).items():
        forms.append(load_form(name, form, table["title"], spec, spec.verbs + forms))
    return Area(table["title"], table["prose"], forms)


def load() -> Spec:
    header = (FOLDER / "limits.h").read_text(encoding="utf-8")
    limits = {name: Limit(float(value), prose)
              for prose, name, value in re.findall(r"/\* (.*) \*/\n#define (LIMIT_\w+) (\S+)\n", header)}
    if len(limits) != header.count("#define"):
        raise SpecError("limits.h: each limit is a plain number under a comment of one line")
    shared = tomllib.loads((FOLDER / "spec/groups.toml").read_text(encoding="utf-8"))
    keys = {label: load_field(table, False, limits) for label, table in shared["key"].items()}
    spec = Spec(limits, keys, [], [], Area("", "", []))
    for name, table in shared["group"].items():
        fields = [replace(load_field(field, False, limits), group=name) for field in table["keys"]]
        spec.groups.append(Group(name, table["title"], table["prose"], fields))
    for area in AREAS:
        spec.areas.append(load_area(FOLDER / f"spec/{area}.toml", "verb", spec))
    check_ids("verbs", [verb.name for verb in spec.verbs])
    messages = load_area(FOLDER / "spec/messages.toml", "message", spec)
    for area in AREAS:
        messages.forms.extend(load_area(FOLDER / f"spec/{area}.toml", "message", spec).forms)
    return replace(spec, messages=messages)
