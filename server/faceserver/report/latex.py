"""A table for a LaTeX manuscript."""

import math
import textwrap
from collections.abc import Sequence

from faceserver.report.cells import Cell, Line

MAX_LINES_PER_PAGE = 30
HEADING_LETTERS, TEXT_LETTERS = 10, 30  # in a row; longer ones would shrink the whole table
_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "†": r"\dag{}",
        "±": r"$\pm$",
        "“": "``",
        "”": "''",
        "\n": " ",
        "\r": " ",
    }
)


def latex_table(title: str, note: str, lines: Sequence[Line], footer: Sequence[Line]) -> str:
    """A long one goes on over several pages under one number. A longtable could not be scaled to their width."""
    caption = _escaped(title.removeprefix("Table 1. "))
    rows = [_row(line) for line in lines]
    pages = math.ceil(len(rows) / MAX_LINES_PER_PAGE)
    per_page = math.ceil(len(rows) / pages)
    text = [r"% Needs \usepackage{booktabs, adjustbox}"]
    for start in range(0, len(rows), per_page):
        is_last = start + per_page >= len(rows)
        body = rows[start : start + per_page]
        if is_last and footer:
            body += [r"\midrule", *map(_row, footer)]
        text.append(r"\begin{table}\centering")
        if start == 0:
            text.append(rf"\caption{{{caption}}}\smallskip")
        else:
            text.append(r"\tablename~\thetable, continued\par\smallskip")
        text += _scaled(lines[0], body)
        if is_last:
            text.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {_escaped(note)}}}")
        text.append(r"\end{table}")
        if not is_last:
            text.append(r"\clearpage")  # LaTeX holds only so many tables that wait for a place
    return "\n".join([*text, ""])


def _scaled(first: Line, body: Sequence[str]) -> list[str]:
    columns = "".join("l" if cell.is_text else "r" for cell in first)
    return [
        r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.8\textheight}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(_heading, first)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
    ]


def _heading(cell: Cell) -> str:
    return _stacked(_wrapped(cell.heading or "", HEADING_LETTERS), cell, position="b")


def _row(line: Line) -> str:
    return " & ".join(map(_cell, line)) + r" \\"


def _cell(cell: Cell) -> str:
    parts = _wrapped(cell.text, TEXT_LETTERS)
    if cell.strong:
        parts = [rf"\textbf{{{part}}}" for part in parts]
    if cell.below:
        parts.append(rf"{{\scriptsize {_escaped(cell.below)}}}")
    return _stacked(parts, cell, position="t")


def _wrapped(text: str, letters: int) -> list[str]:
    return [_escaped(part) for part in textwrap.wrap(text, letters, break_long_words=False)] or [""]


def _stacked(parts: Sequence[str], cell: Cell, *, position: str) -> str:
    if len(parts) == 1:
        return parts[0]
    side, rows = "l" if cell.is_text else "r", r" \\ ".join(parts)
    return rf"\begin{{tabular}}[{position}]{{@{{}}{side}@{{}}}}{rows}\end{{tabular}}"


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
