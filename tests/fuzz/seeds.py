"""Writes a target's seeds and dictionary from the spec and from scripts.txt: seeds.py TARGET PLACE BUILD."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "protocol/generator"))

import spec  # noqa: E402

SPEC = spec.load()
FIELDS = [field for verb in SPEC.verbs for field in verb.fields]
SCRIPTS = (HERE / "scripts.txt").read_text(encoding="utf-8").split("\n\n")
HELLO = b"\x89RSTRD\n\x01"

SYNTAX = [
    "linear(", "radial(", "conic(", "pattern(", "rect(", "rgb(", "rgba(", "hsl(", "hsla(", "translate(",
    "scale(", "rotate(", "skewX(", "skewY(", "matrix(", "none", "transparent", "deg", "turn", "rad", "px",
    "ms", "%", "@", " / ", "e-308", "e308", "nan", "inf",
    "\\n", "\\x41", "\\u{1F600}", '\\"', "\r\n", "\ufeff", " more=on\n",
]
PATHS = [
    "M10 60 Q50 0 60 50 a40 20 0 0 1 -50 0z\nfill=linear(0,0,100%,0,gold,red@60%,#0000)\nrule=evenodd",
    "m5,5 c20,0 40,30 50,50 s-9-9-30 0 t5 5 h9 v-9\nstroke=conic(50,50,90,red,blue@.8)\n"
    "width=6\ndash=7,3\ncap=round",
    "M0 0L90% 9 30 60zl5 5\nfill=pattern(a)\nstroke=hsl(200deg 80% 50% / .5)\n"
    "transform=rotate(30,50%,50%) scale(2)",
    "M9 9H60V60\nfill=radial(50%,50%,30,white,teal)\nclip=M0 0h99v70z\naa=off\nblend=multiply\nopacity=50%",
]


def seeds(target):
    examples = [verb.example for verb in SPEC.verbs]
    replies = [message.example for message in SPEC.messages.forms]
    texts = {"text": examples + replies + SCRIPTS, "paths": PATHS, "commands": examples + SCRIPTS}
    # The mutator of `binary` makes up its messages.
    return [text.encode() for text in texts[target]] if target in texts else [HELLO]


def dictionary(target):
    names = {verb.name for verb in SPEC.verbs} | {field.name for field in FIELDS}
    if target == "binary":
        return {spec.wire_id(name).to_bytes(4, "little") for name in names}
    words = set(SYNTAX)
    if target != "paths":
        words |= names | {f" {field.label}" for field in FIELDS if not field.positional}
        words |= {word for field in FIELDS for word in field.words}
    return {word.encode() for word in words}


def main(target, place):
    for number, seed in enumerate(seeds(target)):
        (place / f"seeds/{number:03}").write_bytes(seed)
    entries = ("".join(f"\\x{byte:02x}" for byte in word) for word in sorted(dictionary(target)))
    (place / "dictionary").write_text("".join(f'"{entry}"\n' for entry in entries))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
