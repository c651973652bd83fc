"""A table's rows as lists of text, and which of them is the header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.columns import INVISIBLE, column_key

HEAD_ROWS = 1000
"""How many rows show a file's separator and its usual width."""
TITLE_ROWS = 20
"""Among how many rows of that width the header stands."""


class Record(NamedTuple):
    """A row that is not blank, with its number as a spreadsheet would show it."""

    number: int
    cells: list[str]


def size_of(record: Record) -> int:
    return len("".join(record.cells)) + limits.CELL_BYTES * len(record.cells)


def count_expected(cells: Iterable[str], expected: Collection[str]) -> int:
    return len({key for key in map(column_key, cells) if key in expected})


def find_header(head: Sequence[Record], expected: Collection[str], path: Path) -> int:
    """The early row with most `expected` column keys, or else the first as full as a header."""
    widths = {
        position: len(filled)
        for position, (_, cells) in enumerate(head)
        if not (filled := list(filter(str.strip, cells)))[0].startswith("##")
    }
    if not widths:
        raise InputError(f"{path} is empty.")
    usual = median(widths.values())
    wide = [position for position, width in widths.items() if 2 * width > usual]
    named = {}
    for at in wide[:TITLE_ROWS] if expected else ():
        named[at] = count_expected(head[at].cells, expected)
        if named[at] == len(expected):
            break
    if any(named.values()):
        return max(named, key=named.__getitem__)

    def is_title(at: int) -> bool:
        """A line such as "Exported,2024-05-01" is narrower than the table and stands apart."""
        return widths[at] < usual and head[at + 1].number > head[at].number + 1

    return next((at for at in wide[:-1] if not is_title(at)), wide[-1])


def with_row_names(header: Record, below: Sequence[Record], is_quoted: bool) -> Record:
    """R's `write.table` names the rows in a first column, and gives that no heading.

    Without R's quotes or row numbers, it may as well be the last heading that is missing.
    """
    names = [cells[0] for _, cells in below]
    is_short = all(len(cells) == len(header.cells) + 1 for _, cells in below)
    is_named = (is_quoted or all(map(str.isdecimal, names))) and len(set(names)) == len(below)
    if is_short and is_named and any(cells[-1].strip() for _, cells in below):
        return Record(header.number, ["", *header.cells])
    return header


def column_names(header: Record, below: Sequence[Record], path: Path) -> list[str]:
    names = [re.sub(INVISIBLE, "", name).strip() for name in header.cells]
    # A separator at the end of every line makes no column.
    width = max(_filled_width(record.cells) for record in [header, *below])
    if names[_filled_width(names) - 1] == "Otherinfo":
        # An annotation tool writes this one name above any number of columns.
        width = max(len(record.cells) for record in [header, *below])
        names += [""] * (width - len(names))
    return unique_names([name or f"column_{i}" for i, name in enumerate(names[:width], 1)], path)


def _filled_width(cells: list[str]) -> int:
    return next(width for width in range(len(cells), 0, -1) if cells[width - 1].strip())


def unique_names(names: Collection[object], source: Path | str) -> list[str]:
    limits.check_size(source, columns=len(names))
    seen: Counter[str] = Counter()
    unique: dict[str, None] = {}
    for given in names:
        name = copy = str(given).strip()
        while copy in unique:
            seen[name] += 1
            copy = f"{name} (copy {seen[name] + 1})"
        unique[copy] = None
    return list(unique)
