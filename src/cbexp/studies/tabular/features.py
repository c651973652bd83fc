"""Turn a table's columns into features: numbers as they are, categories as indicators."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.columns import texts
from cbexp.files.numbers import parse_numbers
from cbexp.model.scaling import Standardiser
from cbexp.studies.tabular.leaks import is_identifier
from cbexp.studies.tabular.roles import Roles, describes_variant

MAX_LEVELS = 20
MAX_INCLUDED_LEVELS = 1000
"""Each level is a column of its own, so one for every row would take the square of the memory."""
_EXAMPLES = 8
_SAMPLED_ROWS = 200
_SEPARATORS = ".,'’ \u00a0\u202f"
_NUMERIC = rf"[<>≤≥~]?\s*[+−-]?[0-9{_SEPARATORS}]*[0-9](?:[eE][+-]?[0-9]+)?\s*%?"
_WITH_UNIT = r"^[+-]?[0-9]+(?:[.,][0-9]+)?\s*((?:[^\W\d]|°)[^\s:]*)$"
_DATE = r"[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{2,4}.*"


class TableFeatures(Standardiser):
    """A feature named `column=level` is 1 where one of the `categorical` columns has that level."""

    def __init__(self, features: Sequence[str], categorical: Sequence[str] = ()) -> None:
        self.features = features
        self.categorical = categorical

    def columns_read(self, columns: Sequence[str]) -> list[str]:
        """A category that an ablation dropped is not asked of the rows to score."""
        dropped = set(self.categorical) - set(levels_by_column(self.categorical, self.features))
        return [column for column in columns if column not in dropped]

    def matrix(self, rows: pd.DataFrame) -> np.ndarray:
        indicators: dict[str, np.ndarray] = {}
        for column, levels in levels_by_column(self.categorical, self.features).items():
            values = categories(rows[column], levels).array
            indicators |= {f"{column}={level}": values == level for level in levels}
        if indicators:
            rows = pd.concat([rows, pd.DataFrame(indicators, rows.index)], axis=1)
        return super().matrix(rows)

    def example_rows(self) -> pd.DataFrame:
        """Invented rows to check a stored model by, so that it holds nobody's real one."""
        rng = np.random.default_rng(0)
        spread = np.nan_to_num(self.deviation_, posinf=0.0)
        values = rng.normal(self.mean_, spread, (_EXAMPLES, len(spread)))
        levels = levels_by_column(self.categorical, self.features)
        drawn = {column: rng.choice(own, _EXAMPLES) for column, own in levels.items()}
        return pd.DataFrame(dict(zip(self.get_feature_names_out(), values.T, strict=True)) | drawn)


def categories(column: pd.Series, levels: Collection[str] = ()) -> pd.Series:
    """Each cell's level. One that is among the known `levels` is spelled as it is there."""
    known = {_as_level(level): level for level in levels}
    places, spellings = pd.factorize(texts(column))
    named = [
        text if text in levels else known.get(_as_level(text), _as_level(text))
        for text in map(str.casefold, spellings.tolist())
    ]
    cells = pd.array(named, dtype="str").take(places, allow_fill=True)
    return pd.Series(cells, column.index, name=column.name)


def _as_level(text: str) -> str:
    """The kind of space, and the way that an accent is stored, make no other level."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def levels_by_column(columns: Collection[str], features: Iterable[str]) -> dict[str, list[str]]:
    """For each of `columns` that has some, the levels that features named `column=level` have."""
    wanted, levels = set(columns), defaultdict(list)
    for name in features:
        for at in (at for at, letter in enumerate(name) if letter == "=" and name[:at] in wanted):
            levels[name[:at]].append(name[at + 1 :])
    return dict(levels)


def indicator_names(column: pd.Series) -> tuple[str, ...]:
    return tuple(f"{column.name}={level}" for level in sorted(column.dropna().unique()))


def read_features(
    table: pd.DataFrame, roles: Roles, path: Path
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The usable columns as floats or text, and for each other one why not. No label is read."""
    usable, unused, included = {}, {}, set(roles.included)
    for name in roles.candidates:
        if roles.of_variants and describes_variant(name) and name not in included:
            unused[name] = "not a score"
            continue
        column = _typed(table[name], path)
        if column.isna().all():
            unused[name] = "empty"
        elif name in included:
            usable[name] = column
        elif is_identifier(column):
            unused[name] = "an identifier"
        elif column.dtype.kind == "f" or (not roles.of_variants and _is_category(column)):
            usable[name] = column
        else:
            if not roles.of_variants:
                _refuse_units(table[name], path)
            unused[name] = "text"
    _check_size(usable.values(), len(table), path)
    return pd.DataFrame(usable, index=table.index), unused


def _check_size(columns: Iterable[pd.Series], rows: int, path: Path) -> None:
    widths = {column.name: column.nunique() if column.dtype == "str" else 1 for column in columns}
    for name, levels in widths.items():
        if levels > MAX_INCLUDED_LEVELS:
            raise InputError(
                f"{path}: {name} has {levels:,} different texts, and the limit for a feature is "
                f"{MAX_INCLUDED_LEVELS:,}. Merge its rare levels, or take it out of "
                "grouping.include."
            )
    expanded = f"{path}, with a column for each level of its categories,"
    limits.check_size(expanded, rows=rows, columns=sum(widths.values()))


def _refuse_units(column: pd.Series, path: Path) -> None:
    """A measurement such as `460 ms` would otherwise be left out as free text."""
    words = texts(column).dropna().head(_SAMPLED_ROWS)
    units = words.str.extract(_WITH_UNIT, expand=False)
    if 2 * units.value_counts().max() > len(words):
        row = (units == units.mode()[0]).idxmax()
        raise InputError(
            f"{path}, row {row}: {column.name} '{words[row][:40]}' is a number with a unit. Move "
            "the unit to the heading, or leave the column out with grouping.ignore."
        )


def _typed(column: pd.Series, path: Path) -> pd.Series:
    # A CSV spells booleans out, and every format must give the same features.
    if pd.api.types.is_bool_dtype(column) or _has_no_digit(column):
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


def _has_no_digit(column: pd.Series) -> bool:
    return column.dtype == "str" and not column.str.contains("[0-9]").any()


def _is_category(column: pd.Series) -> bool:
    levels = column.dropna().drop_duplicates()
    few = column.nunique(dropna=False) > 1 and len(levels) <= min(MAX_LEVELS, column.count() / 2)
    return few and not levels.str.fullmatch(_DATE).any()
