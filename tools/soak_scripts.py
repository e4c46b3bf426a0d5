"""What the clients of tools/soak send. Names and words never repeat, but what stays on screen is bounded."""

import base64
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass, field

from wire import HELLO, in_memfd, length, message, string, whole

ALPHABETS = ["abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "äöüéèñçøåß",
             "абвгдежзиклмнопрст", "αβγδεζηθικλμ", "אבגדהוזח", "ابتثجحخدذر", "日本語の文字漢字", "😀🚀✅"]
FONTS = ["sans", "serif", "monospace"]


@dataclass
class Script:
    """All that one connection sends."""

    kind: str
    data: bytes
    commands: int
    memfds: list[bytes] = field(default_factory=list)
    errors: int = 0  # that the daemon must answer with
    rude: bool = False  # it hangs up without reading


class Writer:
    """Makes scripts that draw in and under one top-level layer."""

    def __init__(self, chance: random.Random, layer: str, width: int, height: int, admin: bool) -> None:
        self.chance, self.layer, self.width, self.height, self.admin = chance, layer, width, height, admin
        self.serial = 0
        self.steps: list[Callable[[], list[str]]] = [
            *[self.shape] * 12, *[self.text] * 4, self.image, self.image, self.widget, self.widget,
            self.motion, self.fade, self.scene, self.reel, self.pushed, self.query, self.fleeting, self.clear]

    def number(self, low: int, high: int) -> int:
        return low + int(self.chance.random() * (high - low + 1))

    def place(self) -> str:
        return f"{self.number(0, self.width)} {self.number(0, self.height)}"

    def colour(self) -> str:
        return f"#{self.chance.getrandbits(32) | 0x40:08x}"

    def paint(self) -> str:
        colours = f"{self.colour()},{self.colour()}"
        return self.chance.choice([self.colour()] * 4 + [f"linear(0,0,100%,50%,{colours})",
                                                         f"radial(50%,50%,90,{colours})"])

    def words(self) -> str:
        letters = self.chance.choice(ALPHABETS[:2] * 4 + ALPHABETS)
        return " ".join("".join(self.chance.choices(letters, k=self.number(1, 8)))
                        for _ in range(self.number(1, 4)))

    def fresh_name(self) -> str:
        self.serial += 1
        return f"{self.layer}-{self.serial}"

    def child(self) -> str:
        return f"c{self.number(0, 3)}"

    def shape(self) -> list[str]:
        at, size = self.place(), self.number(2, 60)
        return [self.chance.choice([
            f"rect {at} {size} {self.number(2, 60)} radius={size // 4} fill={self.paint()}",
            f"circle {at} {size / 2} fill={self.paint()}",
            f"line {at} {self.place()} width={size / 20} dash=9,4 stroke={self.colour()}",
            f"arc {at} {size} 0 {size * 5} width=3 cap=round id={self.child()}",
            f'path "M{at} q{size} -30 60 0 t20 {size}z" fill={self.paint()} stroke=white'])]

    def text(self) -> list[str]:
        extra = self.chance.choice(["", "", "weight=bold", "italic=on", "w=120 overflow=ellipsis", "w=90"])
        return [f'text {self.place()} "{self.words()}" size={self.number(32, 160) / 4} {extra} '
                f"font={self.chance.choice(FONTS)} fill={self.colour()} id={self.child()}"]

    def image(self) -> list[str]:
        w, h, name = self.number(1, 32), self.number(1, 32), self.fresh_name()
        pixels = base64.b64encode(self.chance.randbytes(4 * w * h)).decode()
        if self.number(0, 1):
            return [f"bitmap {w} {h} pixels={pixels} x={self.number(0, self.width)} y=9 w=70 h=50"]
        return [f"asset {name} w={w} h={h} pixels={pixels}", f"draw {name} x=20 y=20 w=48 h=48",
                f"circle {self.place()} 20 fill=pattern({name})", f"remove {name} kind=asset"]

    def widget(self) -> list[str]:
        at = self.place()
        return [self.chance.choice([
            f"progress {at} 100 12 {self.number(0, 100)} id=bar", f"spinner {at} 12 id=busy ttl=100ms",
            f'button {at} 90 30 "{self.words()}" id=button', f'qr {at} 80 "{self.fresh_name()}" id=code'])]

    def motion(self) -> list[str]:
        key = self.chance.choice([f"x={self.number(0, 40)}", "opacity=0.6", f"rotate={self.number(0, 90)}",
                                  f"scale={self.number(5, 15) / 10}"])
        return [f"circle {self.place()} 14 id=mover",
                f"animate {self.layer}/mover {key} for={self.number(1, 60)}ms"]

    def fade(self) -> list[str]:
        drawing = f"rect {self.place()} 50 40 fill={self.colour()} id=fader fade={self.number(10, 80)}ms"
        return [drawing] if self.number(0, 2) else [drawing, f"remove {self.layer}/fader fade=30ms"]

    def scene(self) -> list[str]:
        name, scene = self.fresh_name(), f"scene={self.layer}/view"
        positions = ",".join(f"{self.chance.uniform(-1, 1):.2f}" for _ in range(9 * self.number(1, 12)))
        return [f"scene {self.layer}/view w=96 h=96 shadows={'off' if self.number(0, 15) else 'map'}",
                f"layer {self.layer}", f"mesh m positions={positions} {scene}",
                f"material skin color={self.colour()} twosided=on {scene}",
                f"node n{self.number(0, 3)} mesh=m material=skin rotation=0,{self.number(0, 359)},0 {scene}",
                f"node {name} mesh=m {scene}", f"animate {self.layer}/view node={name} scale=2 for=20ms",
                f"remove {name} kind=node {scene}"]

    def reel(self) -> list[str]:
        frames = base64.b64encode(self.chance.randbytes(4 * 8 * 8 * 3)).decode()
        return [self.chance.choice([
            f"clock {self.place()} format=%T", f"bitmap 8 8 delays=20,20,20 pixels={frames} w=32 h=32",
            f'text 0 9 "{self.words()} {self.words()}" w=40 overflow=scroll']) + " id=reel ttl=200ms"]

    def pushed(self) -> list[str]:
        return [f"push clip=rect(9,9,200,150) transform=rotate({self.number(0, 20)}) opacity=0.8",
                *self.shape(), "pop"]

    def query(self) -> list[str]:
        if self.number(0, 9) == 0:
            return [*self.scene(), f"pick 48 48 scene={self.layer}/view"]
        common = ["info", "list", "stats", "doctor", f'measure "{self.words()}"']
        return [self.chance.choice(common + [f"inject tap {self.place()}"] * 4 * self.admin)]

    def fleeting(self) -> list[str]:
        return [f"layer {self.fresh_name()} keep=off w=64 h=64", "clear fill=teal", f"layer {self.layer}"]

    def clear(self) -> list[str]:
        return [self.chance.choice(["clear", f"remove {self.layer}/{self.child()} missing=ignore"])]

    def lines(self, count: int, queries: bool = True) -> list[str]:
        lines = [f"layer {self.layer}"]
        while len(lines) < count:
            step = self.chance.choice(self.steps)
            if queries or step != self.query:
                lines += step()
        return lines

    def binary(self, count: int) -> Script:
        messages = [message("layer", name=string(self.layer))]
        memfds: list[bytes] = []
        while len(messages) < count:
            x, y = length(self.number(0, self.width)), length(self.number(0, self.height))
            choice = self.number(0, 9)
            if choice == 0 and len(memfds) < 4:
                w, h = self.number(8, 160), self.number(8, 120)
                memfds.append(self.chance.randbytes(4 * w) * h)
                messages.append(message("bitmap", 1, columns=whole(w), rows=whole(h), x=x, y=y, w=length(80),
                                        h=length(60), pixels=in_memfd(4 * w * h), id=string("photo")))
            elif choice < 3:
                messages.append(message("text", x=x, y=y, string=string(self.words()), id=string("label")))
            else:
                fill = struct.pack("<B4f", 2, self.chance.random(), self.chance.random(), 0.5, 0.9)
                messages.append(message("rect", x=x, y=y, w=length(30), h=length(20), fill=fill))
        return Script("binary", HELLO + b"".join(messages), len(messages), memfds)

    def script(self, count: int) -> Script:
        """One of about COUNT commands."""
        kind = self.chance.choice(["text"] * 9 + ["binary"] * 4 + ["transaction"] * 3 +
                                  ["aborted", "mistaken", "listening", "rude"])
        if kind == "binary":
            return self.binary(count)
        if kind == "rude":
            return self.rude(count)
        lines = self.lines(count, queries=kind not in ("transaction", "aborted"))
        if kind in ("transaction", "aborted"):
            lines = ["begin", *lines, "commit" if kind == "transaction" else "abort"]
        elif kind == "mistaken":
            lines.append(self.chance.choice(["cirlce 1 1 1", f"remove {self.fresh_name()}", "begin"]))
        elif kind == "listening":
            lines.insert(0, "events all,frame timeout=1ms")
        elif self.admin and self.number(0, 40) == 0:
            lines.append("screenshot")
        return Script(kind, "\n".join(lines).encode(), len(lines), errors=kind == "mistaken")

    def rude(self, count: int) -> Script:
        if self.number(0, 1):
            script = self.binary(count)
            return Script("rude", script.data[:-5], script.commands, script.memfds + [b"surplus"], rude=True)
        lines = [*self.lines(count), "info", "begin", *self.shape(), 'text 0 0 "half']
        return Script("rude", "\n".join(lines).encode(), len(lines), [b"surplus"], rude=True)
