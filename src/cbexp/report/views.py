"""Tables of text, as people read them."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

_NOTE_WIDTH = 100


def figure(value: Any, digits: int = 3) -> str:
    return "n/a" if pd.isna(value) else f"{value:.{digits}f}"


@dataclass(frozen=True)
class View:
    """A titled table whose cells are already formatted, with notes to read it by."""

    title: str
    rows: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    def _cells(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in [self.rows.columns, *self.rows.to_numpy()]]

    def as_text(self) -> str:
        """Never cut to the terminal's width: a truncated figure is a wrong one."""
        header, *body = self._cells()
        widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
        rule = ["-" * width for width in widths]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in [header, rule, *body]]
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


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*|<>]|\](?=\()|(?<!\w)_", r"\\\g<0>", " ".join(text.splitlines()))
