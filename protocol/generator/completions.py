"""Writes the shells' completions, by filling in the templates of completions/.

Each gets one table, from a place on the command line to what may stand there:

    options, verbs    any option; the verb
    --NAME            the value of an option that takes one
    VERB N            the verb's Nth positional argument, if it is required
    VERB N optional   the same, if it may be left out
    VERB keys         what follows those
    VERB KEY=         a key's value

What may stand there is of a kind (words, set, file or folder), and has words with descriptions.
A set is several words parted by commas.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import programs
from spec import FOLDER, Field, Spec

Words = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Offer:
    kind: str = "words"
    words: Words = ()


def plain(words: list[str], kind: str = "words") -> Offer:
    return Offer(kind, tuple((word, "") for word in words))


def first_sentence(prose: str) -> str:
    return re.split(r"\.(?:\s|$)", prose.replace("`", ""))[0]


def colors() -> list[str]:
    names = re.findall(r'\{"([a-z]+)", 0x', (FOLDER / "color_names.c").read_text(encoding="utf-8"))
    return sorted({*names, "none", "transparent"})


def field_offer(field: Field) -> Offer:
    if field.is_file:
        return Offer("file")
    if field.type in ("color", "paint") or field.name in ("color", "palette"):
        return plain(colors())
    if field.type == "switch":
        return plain(["on", "off"])
    if field.type == "integer" and field.one_of:
        return plain([str(value) for value in field.one_of])
    return plain(field.words, "set" if field.type == "set" else "words")


def verb_places(spec: Spec) -> Iterator[tuple[str, Offer]]:
    names = [(verb.name, first_sentence(verb.summary)) for verb in spec.verbs]
    verbs = Offer(words=(*names, ("run", "Carries out a script"), ("help", "Describes a verb")))
    yield from [("verbs", verbs), ("help 1", verbs), ("run 1", Offer("file"))]
    for verb in spec.verbs:
        for number, field in enumerate(verb.positional, 1):
            yield f"{verb.name} {number}{' optional' if field.optional else ''}", field_offer(field)
        keys = [field for field in verb.fields if not field.positional]
        yield f"{verb.name} keys", Offer(words=tuple((key.label, first_sentence(key.prose)) for key in keys))
        for key in keys:
            if field_offer(key) != Offer():
                yield f"{verb.name} {key.label}", field_offer(key)


def places(spec: Spec, program: programs.Program) -> Iterator[tuple[str, Offer]]:
    options = program.options
    yield "options", Offer(words=tuple((f"--{one.name}", first_sentence(one.prose)) for one in options))
    for option in options:
        if option.value:
            how = option.complete
            yield f"--{option.name}", plain(how) if isinstance(how, list) else Offer(how or "words")
    if program.name == "rasterctl":
        yield from verb_places(spec)


def bash_case(names: list[str], offer: Offer) -> str:
    words = " ".join(shlex.quote(word) for word, _ in offer.words)
    return f"    {' | '.join(map(shlex.quote, names))}) kind={offer.kind} offers+=({words}) ;;"


def zsh_case(names: list[str], offer: Offer) -> str:
    words = " ".join(shlex.quote(word.replace(":", "\\:") + (prose and f":{prose}"))
                     for word, prose in offer.words)
    return f"    {' | '.join(map(shlex.quote, names))}) kind={offer.kind} offers+=({words}) ;;"


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def fish_case(names: list[str], offer: Offer) -> str:
    words = [fish_quote(word) + (prose and "\\t" + fish_quote(prose)) for word, prose in offer.words]
    return (f"        case {' '.join(map(fish_quote, names))}\n"
            f"            printf '%s\\n' {' '.join([offer.kind, *words])}")


def writer(name: str, shell: str) -> Callable[[Spec], Iterator[str]]:
    case = {"bash": bash_case, "zsh": zsh_case, "fish": fish_case}[shell]

    def write(spec: Spec) -> Iterator[str]:
        alike: dict[Offer, list[str]] = {}
        for place, offer in places(spec, programs.load()[name]):
            alike.setdefault(offer, []).append(place)
        table = "\n".join(case(names, offer) for offer, names in alike.items())
        template = (FOLDER.parent / f"completions/template.{shell}").read_text(encoding="utf-8")
        yield re.sub(r" *# TABLE", lambda _: table, template.replace("PROGRAM", name))

    return write
