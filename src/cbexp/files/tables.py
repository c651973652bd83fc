"""Read people's tables: CSV, TSV and their gzipped forms, xlsx and Parquet.

A table's index is each row's number in the file, as a spreadsheet would show it. Cells are text
without outer spaces, or missing; only Parquet keeps its types. `files.columns` finds a column, and
`files.numbers` turns it into numbers.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cbexp.errors import InputError
from cbexp.files import limits, parquet, text
from cbexp.files.columns import IN_MEMORY, INVISIBLE, column_key
from cbexp.files.delimited import delimited_records
from cbexp.files.frames import frame_at, with_usual_types
from cbexp.files.numbers import DECIMAL_MARK, decimal_mark
from cbexp.files.records import (
    HEAD_ROWS,
    Record,
    column_names,
    find_header,
    size_of,
    unique_names,
    with_row_names,
)
from cbexp.files.stacking import TEXT, arrow_text
from cbexp.files.text import format_of
from cbexp.files.workbooks import workbook_records

WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
# Work on a chunk is paid by the column, so a wide table must not come a few rows at a time.
_LEAST_ROWS, _MOST_CELLS = 1000, 5_000_000


def is_text(path: Path) -> bool:
    return not (frame_at(path) or format_of(path) in (*_PARQUET, *WORKBOOKS, *_OTHER_SHEETS))


def read_table(source: Path | pd.DataFrame, expect: Collection[str] = ()) -> pd.DataFrame:
    """A whole table, within `limits`.

    Args:
        expect: Names that the header is likely to hold. They tell it from a title above it.
    """
    chunks = read_chunks(source, expect)
    table = next(chunks) if isinstance(source, pd.DataFrame) else join_chunks(chunks, Path(source))
    unnamed = [name for name in table if re.fullmatch(r"column_\d+", name)]
    return table.drop(columns=[name for name in unnamed if table[name].isna().all()])


def join_chunks(chunks: Iterator[pd.DataFrame], path: Path) -> pd.DataFrame:
    """All of a file's pieces, within `limits`. Its rows are counted first, to refuse it early."""
    foreseen = _count_rows(path)
    kept, names, rows, size = [], set(), 0, 0
    for chunk in chunks:
        names.update(chunk.columns)
        rows += len(chunk)
        size += chunk.memory_usage(index=False).sum()
        limits.check_size(path, rows=max(rows, foreseen), columns=len(names), size=size)
        kept.append(chunk)
    return pd.concat(kept)


def _count_rows(path: Path) -> int:
    """Zero for a pipe, which can be read only once, and for a workbook, which checks itself."""
    if format_of(path) in _PARQUET:
        return parquet.stated_rows(path)
    return text.count_rows(path) - 1 if is_text(path) and path.is_file() else 0


def read_chunks(
    source: Path | pd.DataFrame, expect: Collection[str] = ()
) -> Iterator[pd.DataFrame]:
    """A table of any length in pieces with equal columns. There is at least one, maybe empty."""
    if isinstance(source, pd.DataFrame):
        named = source.set_axis(unique_names(source.columns, IN_MEMORY), axis="columns")
        yield with_usual_types(named).set_axis(np.arange(1, len(source) + 1))
        return
    path, expected = Path(source), set(map(column_key, expect))
    form = format_of(path)
    if form in _OTHER_SHEETS:
        raise InputError(f"{path}: save it as .xlsx or .csv.")
    if frame := frame_at(path):
        yield frame.table.copy(deep=False)
    elif form in _PARQUET:
        yield from parquet.parquet_chunks(path)
    elif form in WORKBOOKS:
        yield from _chunks(workbook_records(path, expected), "", expected, path)
    else:
        yield from _chunks(*delimited_records(path), expected, path)


def _chunks(
    records: Iterator[Record], separator: str, expected: set[str], path: Path
) -> Iterator[pd.DataFrame]:
    head = next(limits.batches(islice(records, HEAD_ROWS), size_of))
    header, *below = head[find_header(head, expected, path) :]
    if separator in ("\t", " "):  # Between commas, a further cell may be half of a number.
        header = with_row_names(header, below, next(text.read_lines(path)).startswith('"'))
    names = column_names(header, below, path)
    mark = decimal_mark((cell for _, cells in below for cell in cells), separator)
    full = (_fitted(record, len(names), path) for record in chain(below, records))
    cells_at_once = min(_LEAST_ROWS * len(names), _MOST_CELLS)
    for batch in limits.batches(full, size_of, cells_at_once * limits.CELL_BYTES):
        chunk = _frame(batch, names)
        chunk.attrs[DECIMAL_MARK] = mark
        yield chunk


def _fitted(record: Record, width: int, path: Path) -> Record:
    number, cells = record
    if len(cells) == width:
        return record
    if "".join(cells[width:]).strip():
        raise InputError(
            f"{path}, row {number}: {len(cells)} cells under a header of {width}. Name every "
            "column, and put quotes around cells that hold the separator."
        )
    return Record(number, cells[:width] + [""] * (width - len(cells)))


def _frame(batch: list[Record], names: list[str]) -> pd.DataFrame:
    flat = pa.array(chain.from_iterable(cells for _, cells in batch), pa.large_string())
    cells = pd.Series(flat, dtype="str")
    if not cells.str.isascii().all():
        cells = cells.str.replace(INVISIBLE, "", regex=True)
    cells = cells.str.strip()
    values, starts = arrow_text(cells.mask(cells == "")), np.arange(len(batch)) * len(names)
    columns = {name: pd.array(values.take(starts + at), TEXT) for at, name in enumerate(names)}
    numbers = np.array([number for number, _ in batch], dtype=np.int64)
    return pd.DataFrame(columns, numbers, copy=False)
