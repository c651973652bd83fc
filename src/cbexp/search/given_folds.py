"""Outer folds that somebody else chose, such as a paper's authors."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import find_column, texts
from cbexp.files.tables import read_table


def given_folds(train: pd.DataFrame, groups: np.ndarray, path: Path | None) -> np.ndarray:
    """Each training row's fold, numbered from 1, from a file or else from the `fold` column."""
    if path is None and "fold" not in train.columns:
        raise ConfigError("split=file needs split.path=FILE, a table with the columns id and fold.")
    source = path or "The fold column"
    folds = train["id"].map(_read_folds(path)) if path else train["fold"]
    if folds.isna().any():
        raise InputError(
            f"{source} gives no fold for {folds.isna().sum()} training rows, such as "
            f"{train['id'][folds.isna()].iloc[0]}."
        )
    if folds.nunique() < 2:
        raise InputError(f"{source} has only one fold.")
    straddling = folds.groupby(groups).transform("nunique") > 1
    if straddling.any():
        raise InputError(
            f"{source} puts rows that must stay together into different folds, such as "
            f"{train['id'][straddling].iloc[0]}."
        )
    numbers = pd.to_numeric(folds, errors="coerce")
    return 1 + pd.factorize(folds if numbers.isna().any() else numbers, sort=True)[0]


def _read_folds(path: Path) -> pd.Series:
    table = read_table(path, expect=["fold"])
    key, fold = (
        find_column(table, "id", "key", source=path),
        find_column(table, "fold", source=path),
    )
    if not (key and fold):
        raise InputError(f"{path} needs the columns id (or key) and fold.")
    # Parquet keeps ids as numbers, and the dataset's are text.
    table = table[[key, fold]].apply(texts).dropna().drop_duplicates()
    clashing = table[table[key].duplicated()]
    if len(clashing):
        raise InputError(f"{path}, row {clashing.index[0]}: {clashing[key].iloc[0]} has two folds.")
    return table.set_index(key)[fold]
