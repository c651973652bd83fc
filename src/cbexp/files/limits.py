"""How large an input may be, and how much of a stream is in memory at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from cbexp.errors import InputError

MAX_LINE = 64 * 2**20
"""Characters. A VCF record of a biobank's samples fits."""
MAX_HEADER_BYTES = 64 * 2**20
"""Of a VCF."""
MAX_COLUMNS = 20_000
MAX_SEQUENCE = 1_000_000
"""Letters of one aligned sequence. Titin, the longest, has some 108,000 coding bases."""

# For a table that is held whole. A stream may be of any length.
MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
MAX_BYTES = 2 * 2**30

# A sheet is loaded as a full grid, at 32 bytes a cell.
MAX_SHEET_CELLS = 50_000_000
MAX_WORKBOOK_BYTES = 2**30

BATCH_BYTES = 32 * 2**20
CELL_BYTES = 56
"""What a Python string takes beyond its characters."""

Item = TypeVar("Item")


def check_size(source: Path | str, *, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table of which this much has been seen."""
    for found, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
        (size, MAX_BYTES, "bytes when unpacked"),
    ):
        if found > limit:
            raise InputError(
                f"{source} is over the limit of {limit:,} {unit}. Split it, or leave out what is "
                "not needed."
            )


def batches(
    items: Iterable[Item], size_of: Callable[[Item], int], at_least: int = 0
) -> Iterator[list[Item]]:
    """Lists of about `BATCH_BYTES`, or `at_least` bytes. No items give one empty list."""
    budget = max(BATCH_BYTES, at_least)
    batch, size, is_first = [], 0, True
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= budget:
            yield batch
            batch, size, is_first = [], 0, False
    if batch or is_first:
        yield batch
