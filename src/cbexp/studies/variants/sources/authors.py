"""The authors' R tables as typed data frames."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cbexp import progress
from cbexp.errors import InputError
from cbexp.files.cache import cached_table
from cbexp.files.checksums import hash_file
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.sources.download import locate

_COORDINATES = ["CHROM", "POS", "REF", "ALT"]


def read_authors_table(name: str, required: tuple[str, ...] = ()) -> pd.DataFrame:
    """A table by its path under `data/`, with numeric features and, where it has variants, `id`."""
    path = locate(name)
    table = cached_table(cache_key(path.stem, [path]), lambda: _parse(path))
    absent = [column for column in required if column not in table.columns]
    if absent:
        raise InputError(f"{path} lacks the columns {', '.join(absent)}.")
    return table


def cache_key(stem: str, sources: Iterable[Path]) -> str:
    """It changes with any of the sources, and with the code that reads the authors' files."""
    readers = [Path(__file__), Path(__file__).with_name("r_files.py")]
    return "-".join([stem, *(hash_file(path)[:12] for path in [*sources, *readers])])


def _parse(path: Path) -> pd.DataFrame:
    from cbexp.studies.variants.sources.r_files import read_r_objects  # rdata is slow to import.

    with progress.step(f"Reading {path.name} (once)", None), warnings.catch_warnings():
        # R's own encoding marks and tibble classes mean nothing here.
        warnings.simplefilter("ignore", UserWarning)
        try:
            (table,) = read_r_objects(path).values()
            table = table.rename(columns=str).reset_index(drop=True)
        except Exception as error:  # rdata has no error class of its own.
            raise InputError(f"{path} is not an R file that holds one table: {error}") from error
    table = pd.DataFrame({name: _typed(column, path) for name, column in table.items()})
    if set(_COORDINATES) <= set(table.columns):
        parts = table[_COORDINATES].astype("str")
        table.insert(0, "id", parts["CHROM"].str.cat(parts[_COORDINATES[1:]], sep="_"))
    return table.drop(columns="key", errors="ignore")


def _typed(column: pd.Series, path: Path) -> pd.Series:
    if column.name in TABLE_COLUMNS or column.name in ("AF_Adj", "gnomAD_AF"):
        if not pd.api.types.is_numeric_dtype(column):
            column = column.astype("str").replace(".", None)
        try:
            # R's NA is a signalling NaN, which makes NumPy warn wherever it is used.
            return column.astype("float64").fillna(float("nan"))
        except ValueError as error:
            raise InputError(f"{path}, column {column.name}: {error}") from error
    if column.name == "CHROM" or not pd.api.types.is_numeric_dtype(column):
        return column.astype("str")
    return column
