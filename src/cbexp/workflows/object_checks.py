"""Parts of an estimator object that would run without an error, and give a wrong result."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

_AS_GIVEN = "A pipeline gets numbers as floats, and levels and booleans as lower-case text"


def picks_columns(estimator: Any) -> bool:
    """In the usual matrix, no column has its name, and few have their place."""
    return bool(_parts(estimator, ColumnTransformer))


def why_unsound(estimator: Any) -> str | None:
    if _parts(estimator, FrozenEstimator):
        return (
            "it holds a FrozenEstimator, which may have been fitted on the rows that test it. Give "
            "it unfitted, or add an outside model's score to the table as a column"
        )
    if not (pickers := _parts(estimator, ColumnTransformer)):
        return None
    for name, _, columns in pickers[0].transformers:  # A later one gets what the first gives.
        if _are_positions(columns):
            return f"{name} picks columns by position, which is not that of your table. Name them"
        if isinstance(columns, make_column_selector) and not _can_match(columns):
            return (
                f"{name} picks columns by a type that no column will have. {_AS_GIVEN}. Name the "
                "columns, or pick levels with dtype_exclude='number'"
            )
    for encoder in _parts(estimator, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        listed = [] if isinstance(encoder.categories, str) else encoder.categories
        for level in (level for levels in listed for level in levels):
            if isinstance(level, str | bool | np.bool_) and level != (
                text := str(level).casefold()
            ):
                return f"no row will have the level {level}. {_AS_GIVEN}, so write '{text}'"
    return None


def _parts(estimator: Any, kind: Any) -> list[Any]:
    parts = [estimator, *estimator.get_params().values()]
    return [part for part in parts if isinstance(part, kind)]


def _are_positions(columns: Any) -> bool:
    if isinstance(columns, slice):
        return isinstance(columns.start, int) or isinstance(columns.stop, int)
    return np.asarray(columns).dtype.kind in "biu"


def _can_match(selector: make_column_selector) -> bool:
    by_type = make_column_selector(
        dtype_include=selector.dtype_include, dtype_exclude=selector.dtype_exclude
    )
    with warnings.catch_warnings(action="ignore"):  # Of pandas' plans for `object`.
        return bool(by_type(pd.DataFrame({"number": [0.5], "level": ["text"]})))
