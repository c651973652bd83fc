"""Turn a table's columns into features: numbers as they are, categories as indicators."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import texts
from cbexp.files.numbers import parse_numbers
from cbexp.model.scaling import Standardiser
from cbexp.studies.tabular.leaks import is_identifier
from cbexp.studies.tabular.roles import Roles, describes_variant

MAX_LEVELS = 20
_EXAMPLES = 8
_SEPARATORS = ".,'’ \u00a0\u202f"
_NUMERIC = rf"[<>≤≥~]?\s*[+−-]?[0-9{_SEPARATORS}]*[0-9](?:[eE][+-]?[0-9]+)?\s*%?"
_DATE = r"[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{2,4}.*"


class TableFeatures(Standardiser):
    """A feature named `column=level` is 1 where one of the `categorical` columns has that level."""

    def __init__(self, features: Sequence[str], categorical: Sequence[str] = ()) -> None:
        self.features = features
        self.categorical = categorical

    def columns_read(self, columns: Sequence[str]) -> list[str]:
        """A category that an ablation dropped is not asked of the rows to score."""
        return [c for c in columns if c not in self.categorical or levels_of(c, self.features)]

    def matrix(self, rows: pd.DataFrame) -> np.ndarray:
        indicators: dict[str, pd.Series] = {}
        for column in self.categorical:
            if wanted := levels_of(column, self.features):
                values = categories(rows[column])
                indicators |= {f"{column}={level}": values == level for level in wanted}
        return super().matrix(rows.join(pd.DataFrame(indicators)) if indicators else rows)

    def example_rows(self) -> pd.DataFrame:
        """Invented rows to check a stored model by, so that it holds nobody's real one."""
        rng = np.random.default_rng(0)
        spread = np.nan_to_num(self.deviation_, posinf=0.0)
        values = rng.normal(self.mean_, spread, (_EXAMPLES, len(spread)))
        levels = {column: levels_of(column, self.features) for column in self.categorical}
        drawn = {column: rng.choice(own, _EXAMPLES) for column, own in levels.items() if own}
        return pd.DataFrame(dict(zip(self.get_feature_names_out(), values.T, strict=True)) | drawn)


def categories(column: pd.Series) -> pd.Series:
    return texts(column).str.casefold()


def levels_of(column: str, features: Collection[str]) -> list[str]:
    return [name.removeprefix(f"{column}=") for name in features if name.startswith(f"{column}=")]


def indicator_names(column: pd.Series) -> tuple[str, ...]:
    return tuple(f"{column.name}={level}" for level in sorted(column.dropna().unique()))


def read_features(
    table: pd.DataFrame, roles: Roles, path: Path
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The usable columns as floats or text, and for each other one why not. No label is read."""
    usable, unused = {}, {}
    for name in roles.candidates:
        if roles.of_variants and describes_variant(name) and name not in roles.included:
            unused[name] = "not a score"
            continue
        column = _typed(table[name], path)
        if column.isna().all():
            unused[name] = "empty"
        elif name in roles.included:
            usable[name] = column
        elif is_identifier(column):
            unused[name] = "an identifier"
        elif column.dtype.kind == "f" or (not roles.of_variants and _is_category(column)):
            usable[name] = column
        else:
            unused[name] = "text"
    return pd.DataFrame(usable, index=table.index), unused


def _typed(column: pd.Series, path: Path) -> pd.Series:
    # A CSV spells booleans out, and every format must give the same features.
    if pd.api.types.is_bool_dtype(column):
        return categories(column)
    values, faults = parse_numbers(column)
    if faults.empty:
        return values
    words = texts(column).dropna()
    numeric = words.str.fullmatch(_NUMERIC) & ~words.str.fullmatch(_DATE)
    if numeric.mean() > 0.5:
        raise InputError(
            f"{path}, row {faults.index[0]}: {faults.iloc[0]}. Correct it, or leave the column "
            "out with grouping.ignore."
        )
    return categories(column)


def _is_category(column: pd.Series) -> bool:
    levels = column.dropna().drop_duplicates()
    few = column.nunique(dropna=False) > 1 and len(levels) <= min(MAX_LEVELS, column.count() / 2)
    return few and not levels.str.fullmatch(_DATE).any()
