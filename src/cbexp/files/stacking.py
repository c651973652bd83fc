"""Many columns as one, since each call of pandas costs as much as a thousand cells do."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

TEXT = pd.StringDtype(na_value=np.nan)
"""The type `str`, which is slow to look up by its name."""
CELLS_AT_ONCE = 2**20
"""To stack more would take memory, and save no time."""


def arrow_text(column: pd.Series) -> pa.ChunkedArray:
    return (column if column.dtype == TEXT else column.astype(TEXT)).array.__arrow_array__()


def stacked(columns: Iterable[pd.Series]) -> pd.Series:
    """The cells as text, one column after another, indexed from 0."""
    chunks = [chunk for column in columns for chunk in arrow_text(column).chunks]
    return pd.Series(pa.chunked_array(chunks, pa.large_string()).combine_chunks(), dtype=TEXT)


def unstacked(cells: pd.Series, width: int) -> list[pa.ChunkedArray]:
    """The `width` columns that were stacked."""
    text, height = arrow_text(cells), len(cells) // max(width, 1)
    return [text.slice(place * height, height) for place in range(width)]


def in_each_column(holds: pd.Series | np.ndarray, width: int) -> np.ndarray:
    """For each stacked column, whether it holds of any cell."""
    columns = np.asarray(holds).reshape(width, len(holds) // max(width, 1))
    return np.logical_or.reduce(columns, axis=1)
