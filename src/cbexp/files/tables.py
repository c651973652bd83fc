"""Read people's tables: CSV, TSV and their gzipped forms, xlsx and Parquet.

A table's index is each row's number in the file, as a spreadsheet would show it. Cells are text
without outer spaces, or missing; only Parquet keeps its types. `files.columns` finds a column and
turns it into numbers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cbexp.errors import InputError
from cbexp.files.columns import DECIMAL_COMMA, column_key
from cbexp.files.records import HEAD_ROWS, Record, text_records, workbook_records
from cbexp.files.text import format_of

MAX_COLUMNS = 20_000
MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
MAX_SIZE = 2 * 2**30
_CHUNK_CELLS = 500_000
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm")
_OTHER_SHEETS = (".xls", ".ods", ".numbers")


def is_text(path: Path) -> bool:
    return format_of(path) not in (*_PARQUET, *_WORKBOOKS, *_OTHER_SHEETS)


def read_table(path: Path | pd.DataFrame, expect: Collection[str] = ()) -> pd.DataFrame:
    """A whole table, of at most `MAX_ROWS`, `MAX_COLUMNS`, `MAX_CELLS` and `MAX_SIZE` characters.

    Args:
        expect: Names that the header is likely to hold. They tell it from a title above it.
    """
    chunks, rows = [], 0
    for chunk in read_chunks(path, expect, max_size=MAX_SIZE):
        rows += len(chunk)
        if rows > MAX_ROWS or rows * chunk.shape[1] > MAX_CELLS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it.")
        chunks.append(chunk)
    table = pd.concat(chunks)
    blank = [name for name in table if name.startswith("column_") and table[name].isna().all()]
    return table.drop(columns=blank)


def read_chunks(
    source: Path | pd.DataFrame, expect: Collection[str] = (), max_size: float = float("inf")
) -> Iterator[pd.DataFrame]:
    """A table of any length in pieces with equal columns. There is at least one, maybe empty."""
    if isinstance(source, pd.DataFrame):
        names = _checked([str(name).strip() for name in source.columns], Path("The table"))
        yield source.set_axis(names, axis="columns").set_axis(np.arange(1, len(source) + 1))
        return
    path = Path(source)
    form = format_of(path)
    if form in _PARQUET:
        yield from _parquet_chunks(path, max_size)
        return
    if form in _OTHER_SHEETS:
        raise InputError(f"{path}: save it as .xlsx or .csv.")
    expected = set(map(column_key, expect))
    if form in _WORKBOOKS:
        records, separator = workbook_records(path, expected), ""
    else:
        records, separator = text_records(path, max_size)
    for chunk in _chunks(records, expected, path):
        chunk.attrs[DECIMAL_COMMA] = separator == ";"
        yield chunk


def _chunks(records: Iterator[Record], expected: set[str], path: Path) -> Iterator[pd.DataFrame]:
    head = list(islice(records, HEAD_ROWS))
    top = _header_position(head, expected, path)
    names = _column_names(head[top], head[top + 1 :], path)
    below, first = chain(head[top + 1 :], records), top + 2
    size = max(1, _CHUNK_CELLS // len(names))
    while True:
        batch = list(islice(below, size))
        yield _frame(batch, names, first, path)
        if len(batch) < size:
            return
        first += size


def _header_position(head: list[Record], expected: set[str], path: Path) -> int:
    """The early row with most expected names, or else the first that is as full as a header."""
    filled = {
        position: cells
        for position, record in enumerate(head)
        if (cells := [cell for cell in record if cell.strip()]) and not cells[0].startswith("##")
    }
    if not filled:
        raise InputError(f"{path} is empty.")
    usual = float(np.median([len(cells) for cells in filled.values()]))
    wide = [position for position, cells in filled.items() if 2 * len(cells) > usual]
    named = {at: len(expected.intersection(map(column_key, filled[at]))) for at in wide[:20]}
    if any(named.values()):
        return max(named, key=named.__getitem__)
    # A line such as "Exported,2024-05-01" is narrower than the table and stands apart from it.
    apart = [at for at in wide[:-1] if len(filled[at]) < usual and at + 1 not in filled]
    return next(position for position in wide if position not in apart)


def _column_names(header: Record, below: list[Record], path: Path) -> list[str]:
    names = [name.strip() for name in header]
    if names[-1] == "Otherinfo":
        # ANNOVAR writes this one name above any number of columns.
        names += [""] * (max(map(len, below), default=0) - len(names))
    # A separator at the end of every line makes no column.
    while not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in below):
        names.pop()
    return _checked([name or f"column_{i}" for i, name in enumerate(names, 1)], path)


def _checked(names: list[str], path: Path) -> list[str]:
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} (copy {seen[name]})")
    return unique


def _frame(batch: list[Record], names: list[str], first: int, path: Path) -> pd.DataFrame:
    width = len(names)
    for number, record in enumerate(batch, first):
        if len(record) != width:
            if "".join(record[width:]).strip():
                raise InputError(
                    f"{path}, row {number}: {len(record)} cells under a header of {width}. Name "
                    "every column, and put quotes around cells that hold the separator."
                )
            record[:] = record[:width] + [""] * (width - len(record))
    cells = pd.Series(pa.array(chain.from_iterable(batch), pa.large_string()), dtype="str")
    cells = cells.str.strip()
    empty = (cells == "").to_numpy()
    rows = np.flatnonzero(~empty.reshape(-1, width).all(axis=1))
    values = cells.mask(empty).array
    columns = {name: values.take(rows * width + i) for i, name in enumerate(names)}
    return pd.DataFrame(columns, index=rows + first)


def _parquet_chunks(path: Path, max_size: float) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            names = _checked([name.strip() for name in file.schema_arrow.names], path)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > max_size:
                raise InputError(f"{path} holds over {max_size:,} bytes. Split it.")
            batches = file.iter_batches(max(1, _CHUNK_CELLS // max(1, len(names))))
            first = 1
            for batch in batches if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
                chunk = batch.rename_columns(names).to_pandas(
                    ignore_metadata=True, types_mapper=_nullable
                )
                chunk = chunk.drop(columns="__index_level_0__", errors="ignore")
                yield _stripped(chunk).set_axis(np.arange(first, first + len(chunk)))
                first += len(chunk)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error


def _nullable(kind: pa.DataType) -> object:
    """Whole numbers stay whole beside a missing value, so that a position never reads '12.0'."""
    return pd.Int64Dtype() if pa.types.is_signed_integer(kind) else None


def _stripped(chunk: pd.DataFrame) -> pd.DataFrame:
    for name in chunk.select_dtypes(["str", "category"]):
        chunk[name] = chunk[name].astype("str").str.strip().replace("", None)
    return chunk
