"""The records of a CSV or TSV file, whatever its separator."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.formulas import unescape_cell
from cbexp.files.records import HEAD_ROWS, Record
from cbexp.files.text import format_of, read_lines

_SEPARATORS = "\t,;|"
_QUOTED = r'"(?<![^\s,;|"]")[^"]*"'
"""It begins with the quotation mark, so that the search can skip to one."""
_END = "\0"
"""Follows the last line. Inside a cell, it shows that a quote swallowed the rest of the file."""


def delimited_records(path: Path) -> tuple[Iterator[Record], str]:
    """The records below any `##` lines, and their separator."""
    lines = read_lines(path)
    above = 0
    for line in lines:
        if not (line.startswith("##") or line.isspace()):
            lines = chain([line], lines)
            break
        above += 1
    head = next(limits.batches(islice(lines, HEAD_ROWS), len))
    separator = _separator(head) or ("," if format_of(path) == ".csv" else "\t")
    return _split(chain(head, lines), separator, above, path), separator


def _separator(head: list[str]) -> str | None:
    """A tab if most lines hold one, or else the candidate that splits the lines most evenly."""
    if head and (declared := re.fullmatch(r'"?sep=([^\w"])"?\s*', head[0].rstrip("\r\n"))):
        return declared[1]
    if head and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', head[0]):  # As R's `write.table` has it.
        return " "
    unquoted = re.sub(_QUOTED, "x", "".join(line for line in head if line[:2] != "##"))
    lines = [line for line in unquoted.replace("\r", "\n").split("\n") if line.strip()]

    def evenness(separator: str) -> tuple[bool, int]:
        counts = Counter(line.count(separator) for line in lines)
        majority = len(lines) - 2 * counts.pop(0, 0)
        alike = max(counts.values(), default=0) if majority >= 0 else 0
        return majority > 0 and separator == "\t", alike

    best = max(_SEPARATORS, key=evenness)
    return best if evenness(best)[1] else None


def _split(lines: Iterator[str], separator: str, above: int, path: Path) -> Iterator[Record]:
    csv.field_size_limit(limits.MAX_LINE)
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    number = above
    try:
        for number, cells in enumerate(reader, above + 1):
            text = "".join(cells)
            if cells == [_END]:
                return
            if text.endswith(_END) or (separator == "\t" and _holds_rows(cells, text)):
                raise _open_quote(path, number)
            if "'" in text:
                cells[:] = map(unescape_cell, cells)
                text = "".join(cells)
            if text.strip():
                if len(cells) > limits.MAX_COLUMNS:
                    limits.check_size(f"{path}, row {number},", columns=len(cells))
                yield Record(number, cells)
    except csv.Error as error:
        # No line is longer than the field limit, so only a cell of many lines reaches it.
        raise _open_quote(path, number + 1) from error


def _holds_rows(cells: list[str], text: str) -> bool:
    """Few programs quote a TSV's cells, so two stray marks may enclose the rows between them."""
    return "\t" in text and any(
        "\n" in cell and cell.count("\t") >= len(cells) - 1 for cell in cells
    )


def _open_quote(path: Path, number: int) -> InputError:
    return InputError(f"{path}, row {number}: a quotation mark is never closed in its row.")
