"""A document as plain text. Pictures are left out."""

import re
from collections.abc import Callable

from longaxis.present.pages.document import Block, Document, Formula, Grid, Text
from longaxis.text import terminal_width, visible

# A line may break after a space, or around a Chinese character unless punctuation clings to it.
_PIECES = re.compile(
    r"[（“]*(?:[\u4e00-\u9fff]|[^\s\u4e00-\u9fff，。；：、？（）“”]+)?[，。；：、？）”]*\s*"
)
_SUBSCRIPTS = str.maketrans("0123456789ijk", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖ")
_FOR_LATEX: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"\\begin\{bmatrix\}(.*?)\\end\{bmatrix\}", lambda match: _matrix(match[1])),
    (r"\^\{\\top\}", "ᵀ"),
    (r"\^2", "²"),
    (r"_\{?([0-9ijk]+)\}?", lambda match: match[1].translate(_SUBSCRIPTS)),
    (r"\\bar\{(.)\}", "\\1\u0304"),
    (r"\\frac\{(.*?)\}\{(.*?)\}", lambda match: " / ".join(map(_grouped, match.groups()))),
    (r"\\(?:mathbf|mathrm)\{(.*?)\}", r"\1"),
    (r"\\quad", " "),
    (r"\\", ""),
)


def as_text(document: Document, columns: int = 88) -> str:
    lines = [_underlined(document.title, "="), _wrapped(document.subtitle, columns)]
    for section in document.sections:
        lines.append("\n" + _underlined(section.title, "-"))
        lines += filter(None, (_block(block, columns) for block in section.blocks))
    return "\n\n".join(lines)


def _block(block: Block, columns: int) -> str:
    if isinstance(block, Text):
        if block.style in ("aside", "warning"):
            return "\n".join(_wrapped(part, columns, "  | ") for part in block[1::-1] if part)
        return _wrapped(f"{block.lead} {block.text}".strip(), columns)
    if isinstance(block, Formula):
        return _filled([f"{plain(part)} " for part in block.parts], columns, "    ")
    return _grid(block, columns) if isinstance(block, Grid) else ""


def plain(latex: str) -> str:
    """The little LaTeX that our formulas use, in Unicode."""
    for pattern, replacement in _FOR_LATEX:
        latex = re.sub(pattern, replacement, latex)
    return latex


def _matrix(body: str) -> str:
    rows = [", ".join(cell.strip() for cell in row.split("&")) for row in body.split(r"\\")]
    if "&" not in body:
        return f"({', '.join(rows)})"
    return f"[{rows[0]}]" if len(rows) == 1 else f"[[{'], ['.join(rows)}]]"


def _grouped(term: str) -> str:
    return f"({term})" if " " in term else term


def _grid(grid: Grid, columns: int) -> str:
    rows = [[visible(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(terminal_width, column)) for column in zip(*rows, strict=True)]
    if grid.names == 2 and (excess := sum(widths) + 2 * len(widths) + 2 - columns) > 0:
        widths[1] = max(widths[1] - excess, 30)
        rows = [part for row in rows for part in _folded(row, widths[1])]

    def line(row: list[str], shown: list[int]) -> str:
        gaps = {at: " " * (widths[at] - terminal_width(row[at])) for at in shown}
        cells = (row[at] + gap if at < grid.names else gap + row[at] for at, gap in gaps.items())
        return f"    {'  '.join(cells)}".rstrip()

    # Columns that do not fit go on below, beside the names again.
    parts = [list(range(min(grid.names + 1, len(widths))))]
    for at in range(grid.names + 1, len(widths)):
        if sum(widths[j] + 2 for j in [*parts[-1], at]) + 2 > columns:
            parts.append(list(range(grid.names)))
        parts[-1].append(at)
    tables = ("\n".join(line(row, part) for row in rows) for part in parts)
    return _wrapped(grid.caption, columns, "  ") + "\n" + "\n\n".join(tables)


def _folded(row: list[str], room: int) -> list[list[str]]:
    """A row whose second cell is a long sum, on several lines. The result stands on the last."""
    parts = _filled(re.split(r"(?<= \+ )", row[1]), room, "").split("\n")
    lines = [["", part, *[""] * len(row[2:])] for part in parts]
    lines[0][0], lines[-1][2:] = row[0], row[2:]
    return lines


def _underlined(title: str, rule: str) -> str:
    return f"{visible(title)}\n{rule * terminal_width(visible(title))}"


def _wrapped(text: str, columns: int, indent: str = "") -> str:
    glued = re.sub(r" ([=+−×]) ", "\0\\1\0", visible(text))  # A short formula stays on one line.
    return _filled(_PIECES.findall(glued), columns, indent).replace("\0", " ")


def _filled(pieces: list[str], columns: int, indent: str) -> str:
    lines = [indent]
    for piece in pieces:
        if piece and lines[-1] != indent and terminal_width(lines[-1] + piece.rstrip()) > columns:
            lines.append(indent)
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)
