"""Lists what released programs rely on, and says how the spec has broken with such a list."""

from collections.abc import Iterator

from spec import Spec

# The last version of the protocol, as in `since`, that has been released.
VERSION = 1


def promises(spec: Spec) -> dict[str, list[str]]:
    """Each verb's released arguments with their types, and the words of each choice, whose order counts."""
    found = {}
    for verb in spec.verbs:
        if verb.since <= VERSION:
            fields = [field for field in verb.fields if field.since <= VERSION]
            found[verb.name] = [f"{field.label}{field.type}" if not field.positional
                                else f"{field.label}:{field.type}" for field in fields]
            found |= {f"enum-{field.enum}": field.words for field in fields if field.words}
    return found


def listing(spec: Spec) -> Iterator[str]:
    yield "# What is released. Only a release writes this again: see docs/library.md."
    yield from (" ".join([name, *parts]) for name, parts in sorted(promises(spec).items()))


def breaches(spec: Spec, text: str) -> Iterator[str]:
    then = {name: parts for name, *parts in map(str.split, text.splitlines()[1:])}
    now = promises(spec)
    for name in sorted(then.keys() | now.keys()):
        old, new = then.get(name, []), now.get(name, [])
        if name.startswith("enum-"):
            if new[:len(old)] != old:
                yield f"{name}: released words must keep their places"
            continue
        if name not in then:
            yield f"{name} is new, so it needs since = {VERSION + 1}"
        elif name not in now:
            yield f"{name} is released, and must stay"
        elif [part for part in old if ":" in part] != [part for part in new if ":" in part]:
            yield f"{name}: released positional arguments must stay as they are"
        else:
            yield from (f"{name} {key} is released, and must stay" for key in old if key not in new)
            yield from (f"{name} {key} is new, so it needs since = {VERSION + 1}"
                        for key in new if key not in old)
