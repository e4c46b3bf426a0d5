"""Figures, as figure.h prints them, and their tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

EQUAL_PSNR = 999

Table = list[list[str]]


@dataclass
class Figure:
    part: str
    name: str
    unit: str
    ours: float
    column: str = ""
    peer: str = ""
    theirs: float | None = None
    ratio: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    psnr: float | None = None
    least_psnr: float | None = None
    variant: str = ""  # the options of a run that stands for a smaller machine

    @property
    def agrees(self) -> bool:
        return self.psnr is None or self.least_psnr is None or self.psnr >= self.least_psnr

    @property
    def reaches_target(self) -> bool:
        value = self.ours if self.ratio is None else self.ratio
        return ((self.at_least is None or value >= self.at_least)
                and (self.at_most is None or value <= self.at_most))

    @property
    def met(self) -> bool:
        return self.agrees and self.reaches_target


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def amount(value: float, unit: str) -> str:
    return number(value) + (unit if unit in ("x", "%", "") else f" {unit}")


def result(figure: Figure) -> str:
    return amount(figure.ours, figure.unit) if figure.ratio is None else amount(figure.ratio, "x")


def target(figure: Figure) -> str:
    unit = figure.unit if figure.ratio is None else "x"
    if figure.at_least is not None:
        return f"≥ {amount(figure.at_least, unit)}"
    return "" if figure.at_most is None else f"≤ {amount(figure.at_most, unit)}"


def agreement(figures: Sequence[Figure]) -> str:
    least = min((figure.psnr for figure in figures if figure.psnr is not None), default=None)
    return "" if least is None else "equal" if least >= EQUAL_PSNR else f"{least:.0f} dB"


def flaw(figure: Figure) -> str:
    return "" if figure.met else "MISSED" if figure.agrees else "PICTURES DIFFER"


def title(figure: Figure) -> str:
    return ", ".join(filter(None, [figure.name, figure.column]))


def listing(figures: Sequence[Figure]) -> Table:
    """A row for each figure."""
    table = [["Measure", "rasterd", "Beside", "Ratio", "Target", "Met", "Pictures"]]
    for figure in figures:
        peer = "" if figure.theirs is None else f"{figure.peer}: {amount(figure.theirs, figure.unit)}"
        is_ratio = figure.ratio is not None or figure.unit == "x"
        table.append([title(figure), "" if figure.unit == "x" else amount(figure.ours, figure.unit), peer,
                      result(figure) if is_ratio else "", target(figure),
                      flaw(figure) or ("yes" if target(figure) else ""), agreement([figure])])
    return table


def grid(figures: Sequence[Figure], place: Callable[[Figure], tuple[str, str]],
         cell: Callable[[Figure], str]) -> Table:
    """`place` gives a figure's row and column."""
    cells = {place(figure): figure for figure in figures}
    columns = list(dict.fromkeys(column for _, column in cells))
    table = [["Measure", *columns, "Pictures"]]
    for row in dict.fromkeys(row for row, _ in cells):
        found = [cells.get((row, column)) for column in columns]
        table.append([row, *(cell(figure) if figure else "" for figure in found),
                      agreement([figure for figure in found if figure])])
    return table


def by_size(figures: Sequence[Figure]) -> Table:
    def cell(figure: Figure) -> str:
        bound = target(figure) and f"({target(figure)})"
        return " ".join(filter(None, [result(figure), bound, flaw(figure)]))

    return grid(figures, lambda figure: (figure.name, figure.column or figures[0].column), cell)


def by_case(figures: Sequence[Figure]) -> Table:
    def cell(figure: Figure) -> str:
        return " ".join(filter(None, [result(figure), flaw(figure)]))

    def place(figure: Figure) -> tuple[str, str]:
        return figure.name + (target(figure) and f" ({target(figure)})"), figure.column

    return grid(figures, place, cell)


def by_variant(figures: Sequence[Figure]) -> Table:
    def place(figure: Figure) -> tuple[str, str]:
        prefix = {"2d": "2D in process: ", "socket": "2D through the socket: ", "3d": "3D: "}
        return prefix.get(figure.part, "") + figure.name, f"`{figure.variant}`"

    def cell(figure: Figure) -> str:
        time = "" if figure.ratio is None else f"({amount(figure.ours, figure.unit)})"
        return " ".join(filter(None, [result(figure), time, flaw(figure)]))

    return grid(figures, place, cell)


SECTIONS = {
    "3d": ("3D", listing),
    "2d": ("2D in process on one thread, as multiples of cairo", by_size),
    "socket": ("2D through the socket, as multiples of cairo in process", by_size),
    "hidden": ("Skipping hidden shapes", listing),
    "content": ("Real content", listing),
    "system": ("The system", listing),
    "scaling": ("Scaling", listing),
    "rays": ("Rays", listing),
    "trees": ("Primary rays as a knot grows", by_case),
    "worlds": ("Big worlds", listing),
    "kiosk": ("A kiosk", listing),
    "fairness": ("On one core, beside a long render and a flood", by_case),
    "refining": ("On one core, while a scene is refined", by_case),
}


def sections(figures: Sequence[Figure]) -> Iterator[tuple[str, Table]]:
    for part, (heading, tabulate) in SECTIONS.items():
        if chosen := [figure for figure in figures if figure.part == part and not figure.variant]:
            yield heading, tabulate(chosen)
    # Of the 2D cells only the means are shown.
    if chosen := [each for each in figures if each.variant and not each.column and each.part != "hidden"]:
        yield "Smaller machines, as multiples of the peers", by_variant(chosen)


def lines_of(table: Table, markdown: bool) -> list[str]:
    columns = [column for column in zip(*table) if any(column[1:])]
    rows = list(zip(*columns))
    if markdown:
        head, *body = (f"| {' | '.join(row)} |" for row in rows)
        return [head, "|---" * len(columns) + "|", *body]
    widths = [max(map(len, column)) for column in columns]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def report(machine: dict[str, str], figures: Sequence[Figure], markdown: bool) -> str:
    lines = [f"{'- ' * markdown}{name}: {value}" for name, value in machine.items()]
    for heading, table in sections(figures):
        lines += ["", f"### {heading}" if markdown else f"== {heading}", "", *lines_of(table, markdown)]
    if misses := [figure for figure in figures if not figure.met]:
        lines += ["", "### Not met" if markdown else "== Not met", ""]
    for figure in misses:
        where = " ".join(filter(None, [figure.part, figure.variant]))
        why = f"{result(figure)}, not {target(figure)}" if figure.agrees else (
            f"the pictures agree only to {agreement([figure])}")
        lines.append(f"- {title(figure)} ({where}): {why}")
    return "\n".join(lines)
