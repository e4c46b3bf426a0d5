"""Turns the Markdown that the docs use into scdoc. A table becomes a list of terms, which fits any width."""

import re
from collections.abc import Iterator

MAN_PAGES = {"protocol.md": "*rasterd-protocol*(7)", "rasterctl.md": "*rasterctl*(1)",
             "configuration.md": "*rasterd.conf*(5)"}
# Under these headings a cell speaks for itself.
PLAIN_COLUMNS = {"Meaning", "Notes", "Values", "Result", "What happens", "Bytes", "For", "At most", "Forms"}
# Tables that become subsections, by their first heading.
TITLED = re.compile(r"`\[.*|Colour|Paint")
INLINE = re.compile(r"`(?P<code>[^`]+)`|\*\*(?P<bold>[^*`]+)\*\*|\*(?P<italic>\w[^*`]*)\*(?!\w)"
                    r"|(?P<picture>!)?\[(?P<label>(?:`[^`]*`|[^]])*)\]\((?P<page>[^)#]*)[^)]*\)")
ITEM = re.compile(r"(?:-|\d+\.) ")


def escape(text: str) -> str:
    return re.sub(r"[\\*_+]", r"\\\g<0>", text)


def span(match: re.Match[str]) -> str:
    if match["code"] or match["bold"]:
        return f"*{escape(match['code'] or match['bold'])}*"
    if match["italic"]:
        return f"_{escape(match['italic'])}_"
    if match["picture"]:
        return ""
    page = MAN_PAGES.get(match["page"], escape(match["page"]))
    if not page or match["label"].lower() in (match["page"], match["page"].removesuffix(".md")):
        return page or inline(match["label"])
    return f"{inline(match['label'])} (see {page})"


def inline(text: str) -> str:
    parts, end = [], 0
    for match in INLINE.finditer(text):
        parts += [escape(text[end:match.start()]), span(match)]
        end = match.end()
    return "".join(parts) + escape(text[end:])


def line(text: str) -> str:
    """Joins lines into one, whose first character is not taken for markup."""
    return re.sub(r"^[-#;\[|\]:`]", r"\\\g<0>", inline(" ".join(text.split())).strip())


def term(label: str, text: str) -> str:
    return f"{line(label)}\n\t{line(text)}\n" if text else f"{line(label)}\n"


def cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row.strip())[1:-1]]


def sentence(heading: str, cell: str) -> str:
    text = cell if heading in PLAIN_COLUMNS else f"{heading}: {cell}"
    return text if text.endswith(".") or heading == "At most" else f"{text}."


def table(block: str) -> Iterator[str]:
    header, _, *rows = map(cells, block.splitlines())
    if TITLED.fullmatch(header[0]):
        yield f"## {header[0].strip('`')}\n"
    for label, *rest in rows:
        columns = sorted(zip(header[1:], rest), key=lambda column: column[0] not in PLAIN_COLUMNS)
        yield term(label, " ".join(sentence(heading, cell) for heading, cell in columns if cell))


def blocks(markdown: str) -> list[str]:
    """Its fenced code, headings, tables, lists and paragraphs."""
    markdown = re.sub(r"<!--.*?-->", "", markdown, flags=re.DOTALL)
    pattern = r"^```.*\n(?:.*\n)*?```$|^#+ .*|^.+(?:\n(?!```).+)*"
    return re.findall(pattern, markdown, re.MULTILINE)


def convert(parts: list[str], depth: int = 0) -> Iterator[str]:
    """`##` starts a section, or a subsection if DEPTH is 1."""
    for block in parts:
        if block.startswith("```"):
            yield from ["```", *(code.replace("\\", "\\\\") for code in block.splitlines()[1:-1]), "```\n"]
        elif heading := re.match(r"(#+) (.*)", block):
            title = heading[2].replace("`", "")
            yield f"# {title.upper()}\n" if len(heading[1]) + depth <= 2 else f"## {title}\n"
        elif block.startswith("|"):
            yield from table(block)
        elif ITEM.match(block):
            items = re.split(f"^{ITEM.pattern}", block, flags=re.MULTILINE)[1:]
            yield from [*(f"{'-' if block[0] == '-' else '.'} {line(item)}" for item in items), ""]
        else:
            yield line(block) + "\n"
