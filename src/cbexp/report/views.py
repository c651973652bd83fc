"""Tables of text, as people read them."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size

SIMULATED = "SIMULATED data"
_NOTE_WIDTH = 100
_FIGURE = re.compile(r"(?:n/a|not estimable|e[+-]|[-+–<≤\d\s.,%()\[\]†‡*∞])*")
_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        # At the start of a row, these would be read as part of the line break before it.
        **{mark: "{" + mark + "}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "∞": r"$\infty$",
        "Δ": r"$\Delta$",
        "−": "$-$",
    }
)


def figure(value: Any, digits: int = 3) -> str:
    return "n/a" if pd.isna(value) else f"{value:z.{digits}f}"


def whole_number(value: float) -> str:
    return "n/a" if pd.isna(value) else f"{value:,.0f}"


def percent(share: float) -> str:
    return figure(100 * share, 1)


def with_interval(value: float, low: float, high: float, form: str = ".3f") -> str:
    if pd.isna(value):
        return "n/a"
    has_width = pd.notna(low) and f"{low:{form}}" != f"{high:{form}}"
    bounds = f" [{low:{form}}, {high:{form}}]" if has_width else ""
    return f"{value:{form}}{bounds}".replace("inf", "∞")


def p_value(value: float) -> str:
    return "n/a" if pd.isna(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def marked_title(title: str, simulated: bool) -> str:
    return f"{title} ({SIMULATED})" if simulated else title


@dataclass(frozen=True)
class View:
    """A titled table whose cells are already formatted, with notes to read it by."""

    title: str
    rows: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    is_marked: bool = False

    def marked(self, simulated: bool) -> View:
        """With a title that says so once, if the data is simulated."""
        if self.is_marked or not simulated:
            return self
        return replace(self, title=marked_title(self.title, True), is_marked=True)

    def _cells(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in [self.rows.columns, *self.rows.to_numpy()]]

    def as_text(self) -> str:
        """Never cut to the terminal's width: a truncated figure is a wrong one."""
        header, *body = self._cells()
        widths = [max(map(cell_len, column)) for column in zip(header, *body, strict=True)]
        rule = ["-" * width for width in widths]
        lines = [
            "  ".join(map(set_cell_size, row, widths)).rstrip() for row in [header, rule, *body]
        ]
        notes = [
            textwrap.fill(note, _NOTE_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
            for note in self.notes
        ]
        return "\n".join([self.title, *lines, *notes])

    def as_markdown(self) -> str:
        header, *body = [[escape_markdown(cell) for cell in row] for row in self._cells()]
        lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body]]
        notes = map(escape_markdown, self.notes)
        return "\n\n".join([f"### {escape_markdown(self.title)}", "\n".join(lines), *notes])

    def as_latex(self) -> str:
        """A `table` environment, which needs the package booktabs."""
        header, *body = [" & ".join(map(_escape_latex, row)) + r" \\" for row in self._cells()]
        columns = "".join("r" if numeric else "l" for numeric in self.numeric_columns)
        return "\n".join(
            [
                r"\begin{table}",
                r"\centering\small",
                rf"\caption{{{_escape_latex(self.title)}}}",
                rf"\begin{{tabular}}{{{columns}}}",
                *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}",
                *(rf"\par\footnotesize {_escape_latex(note)}" for note in self.notes),
                r"\end{table}",
            ]
        )

    @property
    def numeric_columns(self) -> list[bool]:
        """Which columns hold figures, and so are set flush right."""
        return [
            all(_FIGURE.fullmatch(cell) for cell in column[1:])
            for column in zip(*self._cells(), strict=True)
        ]


def _escape_latex(text: str) -> str:
    return " ".join(text.splitlines()).translate(_LATEX)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*|<>]|\](?=\()|(?<!\w)_", r"\\\g<0>", " ".join(text.splitlines()))
