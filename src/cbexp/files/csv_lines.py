"""A table as the text of a CSV or TSV file: what `to_csv` gives, at several times its speed."""

from __future__ import annotations

from itertools import compress
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbexp.files.formulas import escape
from cbexp.files.stacking import CELLS_AT_ONCE, TEXT, arrow_text, stacked, unstacked


def write_delimited(
    table: pd.DataFrame, file: TextIO, separator: str = ",", *, header: bool = True
) -> None:
    """Without the index. No cell starts a formula."""
    if header:
        names = _safe(pd.Series(table.columns, dtype=TEXT), separator)
        file.write(_lines(unstacked(names, len(names)), separator))
    step = CELLS_AT_ONCE // max(table.shape[1], 1) + 1
    for start in range(0, len(table), step):
        piece = table if step >= len(table) else table.iloc[start : start + step]
        are_words = [dtype.kind not in "biufmM" for dtype in piece.dtypes]
        words = stacked(column for _, column in compress(piece.items(), are_words))
        safe = iter(unstacked(_safe(words, separator), sum(are_words)))
        cells = [
            next(safe) if is_words else _spelled(piece.iloc[:, place])
            for place, is_words in enumerate(are_words)
        ]
        file.write(_lines(cells, separator))


def _safe(cells: pd.Series, separator: str) -> pd.Series:
    cells = escape(cells)
    needs_quotes = cells.str.contains(f'["\r\n{separator}]').to_numpy()
    if not needs_quotes.any():
        return cells
    # Some readers take a bare return for the end of a row, even between quotes.
    inner = cells[needs_quotes].str.replace(r"\r\n?", "\n", regex=True).str.replace('"', '""')
    cells = cells.copy()
    cells[needs_quotes] = ('"' + inner + '"').array
    return cells


def _spelled(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Numbers, flags and times, as Python writes them."""
    if column.dtype.kind in "iu":
        return pa.array(column).cast(pa.large_string())
    if column.dtype.kind == "b":
        return pc.if_else(pa.array(column), "True", "False").cast(pa.large_string())
    if column.dtype != np.float64:
        return arrow_text(column)
    values = column.to_numpy()
    is_missing = np.isnan(values)
    filled = pa.array(list(map(repr, values[~is_missing].tolist())), pa.large_string())
    return filled.take(pa.array(np.cumsum(~is_missing) - 1, mask=is_missing))


def _lines(columns: list[pa.Array | pa.ChunkedArray], separator: str) -> str:
    if not columns:
        return "\n"
    between = pa.scalar(separator, pa.large_string())
    lines = pc.binary_join_element_wise(*columns, between, null_handling="replace").to_pylist()
    # The lone empty cell of a row would otherwise be a blank line, which readers skip.
    return "".join([f"{line}\n" if line else '""\n' for line in lines])
