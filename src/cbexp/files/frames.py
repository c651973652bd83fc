"""A DataFrame in the place of a file. It is read as its Parquet file would be, but never saved."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.dataset import hash_frame
from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.columns import IN_MEMORY, find_column
from cbexp.files.parquet import with_text
from cbexp.files.records import unique_names


@dataclass(frozen=True)
class FrameFile:
    """A frame's cells under a path that no file has.

    Attributes:
        path: It has a digest of the frame's names, types and values.
        ids: The column that the index became, if that names each row.
    """

    path: Path
    table: pd.DataFrame
    ids: str | None


_lent: ContextVar[FrameFile | None] = ContextVar("lent_frame", default=None)


@contextmanager
def lent_as_file(frame: pd.DataFrame) -> Iterator[FrameFile]:
    """Inside, the readers of tables find the frame at the path that it is given."""
    if frame.empty:
        raise InputError(f"The DataFrame is empty: its shape is {frame.shape}.")
    named = with_usual_types(frame.set_axis(unique_names(frame.columns, IN_MEMORY), axis="columns"))
    index = _index_columns(named)
    whole = pd.concat([index, named.reset_index(drop=True)], axis="columns")
    whole.columns = pd.Index(unique_names(whole.columns, IN_MEMORY))
    table = with_text(pd.DataFrame({name: _plain(column) for name, column in whole.items()}))
    content = hash_frame(table) + repr(whole.dtypes.tolist())
    path = Path(f"<DataFrame {hashlib.sha256(content.encode()).hexdigest()[:10]}>")
    limits.check_size(path, rows=len(table), size=table.memory_usage(index=False).sum())
    file = FrameFile(path, table.set_axis(np.arange(1, len(table) + 1)), _id_column(named))
    token = _lent.set(file)
    try:
        yield file
    finally:
        _lent.reset(token)


def frame_at(path: Path) -> FrameFile | None:
    file = _lent.get()
    return file if file and file.path == path else None


def with_usual_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Sparse columns become dense, and Arrow's text becomes `str`, which readers know as text."""
    usual = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            usual.isetitem(place, frame.iloc[:, place].sparse.to_dense())
        elif dtype.kind == "U":
            usual.isetitem(place, frame.iloc[:, place].astype("str"))
    return usual


def _index_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Unnamed numbers only count the rows, and a level that is a column too needs no second."""
    columns = {}
    for place, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(place)
        if name is not None:
            if str(name) not in frame or not level.equals(pd.Index(frame[str(name)])):
                columns[str(name)] = level.array
        elif level.dtype.kind in "OU" and frame.index.nlevels == 1 and not _has_id(frame):
            columns["id"] = level.array
    return pd.DataFrame(columns, index=pd.RangeIndex(len(frame)))


def _id_column(frame: pd.DataFrame) -> str | None:
    index = frame.index
    names_rows = index.name is not None and index.is_unique and index.dtype.kind in "iuOU"
    return str(index.name).strip() if names_rows and not _has_id(frame) else None


def _has_id(frame: pd.DataFrame) -> bool:
    return find_column(frame, "id") is not None


def _plain(column: pd.Series) -> pd.Series:
    """With one of the few types that a Parquet file is read into. All others become text."""
    if column.dtype.kind == "f":
        return column.astype("float64")
    if column.dtype.kind in "biu":
        return column.astype({"b": "boolean", "i": "Int64", "u": "UInt64"}[column.dtype.kind])
    return column if column.dtype.kind == "M" else column.astype("str")
