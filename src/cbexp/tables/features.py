"""Turn a table's columns into features: numbers as they are, categories as indicators."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.columns import ALSO_LEVELS, MISSING, texts
from cbexp.files.numbers import mark_of, parse_columns
from cbexp.files.stacking import CELLS_AT_ONCE, TEXT, arrow_text, in_each_column, stacked
from cbexp.model.scaling import Standardiser
from cbexp.tables.dates import WRITTEN_DATE, is_date
from cbexp.tables.identifiers import find_identifiers, is_named_identifier
from cbexp.tables.ranges import NO_RANGES, learn_ranges
from cbexp.tables.roles import Roles

RENAMED = " (column)"
"""Ends the name of a feature that is called like a column of the engine's, such as `part`."""
MAX_LEVELS = 20
MAX_INCLUDED_LEVELS = 1000
"""Each level is a column of its own, so one for every row would take the square of the memory."""
_EXAMPLES = 8
_SAMPLED_ROWS = 200
_SEPARATORS = ".,'’ \u00a0\u202f"
_NUMERIC = rf"[<>≤≥~]?=?\s*[+−-]?[0-9{_SEPARATORS}]*[0-9](?:[eE][+-]?[0-9]+)?\s*%?"
_WITH_UNIT = r"^[+-]?[0-9]+(?:[.,][0-9]+)?\s*((?:[^\W\d]|°)[^\s:]*)$"
_BAND = r"(?:[<>]=?|[≤≥])\s*-?[0-9.,]+\s*%?|[0-9.,]+\s*(?:\+|[-–]\s*[0-9.,]+\s*%?)"
_MOST_GRADES = 6
"""Plain numbers beside bands, as in 0, 1, 2, >2. More of them make a column of measurements."""


class TableFeatures(Standardiser):
    """A feature named `column=level` is 1 where one of the `categorical` columns has that level.

    Args:
        as_frame: Give the columns as they were read, for an estimator that picks them by name.
    """

    ranges_ = NO_RANGES

    def __init__(
        self, features: Sequence[str], categorical: Sequence[str] = (), as_frame: bool = False
    ) -> None:
        self.features = features
        self.categorical = categorical
        self.as_frame = as_frame

    def fit_transform(self, rows: pd.DataFrame, labels: Any = None) -> Any:
        matrix = super().fit_transform(rows, labels)
        return self._frame(rows) if self.as_frame else matrix

    def transform(self, rows: pd.DataFrame) -> Any:
        return self._frame(rows) if self.as_frame else super().transform(rows)

    def _frame(self, rows: pd.DataFrame) -> pd.DataFrame:
        levels = levels_by_column(self.categorical, self.features)
        owners = {f"{column}={level}": column for column in levels for level in levels[column]}
        columns = list(dict.fromkeys(owners.get(name, name) for name in self.features))
        # Invented rows lack a column that is constant in training.
        frame = rows.reindex(columns=columns)
        frame = frame.assign(**{name: categories(rows[name], own) for name, own in levels.items()})
        return frame.rename(columns=lambda name: name.removesuffix(RENAMED))

    def columns_read(self, columns: Sequence[str]) -> list[str]:
        """A category that an ablation dropped is not asked of the rows to score."""
        dropped = set(self.categorical) - set(levels_by_column(self.categorical, self.features))
        return [column for column in columns if column not in dropped]

    def remember(self, rows: pd.DataFrame) -> None:
        numeric = [name for name in self.features if name in rows]
        categorical = list(levels_by_column(self.categorical, self.features))
        self.ranges_ = learn_ranges(rows, numeric, categorical)

    def matrix(self, rows: pd.DataFrame) -> np.ndarray:
        indicators: dict[str, np.ndarray] = {}
        for column, levels in levels_by_column(self.categorical, self.features).items():
            cells = Spellings.of(rows[column], levels)
            indicators |= {f"{column}={level}": cells.are([level]) for level in levels}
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


def categories(column: pd.Series, levels: Collection[str] | None = None) -> pd.Series:
    """Each cell's level. One that is among a model's `levels` is spelled as it is there."""
    return pd.Series(Spellings.of(column, levels).cells(), column.index, name=column.name)


class Spellings(NamedTuple):
    """The level of each of a column's distinct texts, and each cell's place among those."""

    levels: list[str | None]
    places: np.ndarray

    @classmethod
    def of(cls, column: pd.Series, levels: Collection[str] | None) -> Spellings:
        marks = [mark for mark in ALSO_LEVELS if levels is None or mark in levels]
        missing, levels = set(MISSING) - set(marks), levels or ()
        known = {_as_level(level.casefold()): level for level in levels}

        def level(cell: str | None) -> str | None:
            if cell is None or cell.strip().lower() in missing:
                return None
            text = cell.strip().casefold()
            return text if text in levels else known.get(_as_level(text), _as_level(text))

        distinct = arrow_text(column).combine_chunks().dictionary_encode("encode")
        return cls(list(map(level, distinct.dictionary.to_pylist())), distinct.indices.to_numpy())

    def cells(self) -> ExtensionArray:
        return pd.array(pa.array(self.levels, pa.large_string()).take(self.places), TEXT)

    def are(self, wanted: Collection[str | None]) -> np.ndarray:
        return np.array([level in wanted for level in self.levels], bool)[self.places]


def _as_level(text: str) -> str:
    """The kind of space, the way that an accent is stored, and 2.0 for 2 make no other level."""
    plain = " ".join(unicodedata.normalize("NFC", text).split())
    return plain.removesuffix(".0") if plain[:-2].isdecimal() else plain


def levels_by_column(columns: Collection[str], features: Iterable[str]) -> dict[str, list[str]]:
    """For each of `columns` that has some, the levels that features named `column=level` have."""
    wanted, levels = set(columns), defaultdict(list)
    for name in features:
        for at in (at for at, letter in enumerate(name) if letter == "=" and name[:at] in wanted):
            levels[name[:at]].append(name[at + 1 :])
    return dict(levels)


def indicator_names(column: pd.Series) -> tuple[str, ...]:
    return tuple(f"{column.name}={level}" for level in sorted(column.dropna().unique()))


class Columns(NamedTuple):
    """What a table's columns turned out to be.

    Attributes:
        values: The features, as floats or text.
        unused: For each other column, why it is not a feature.
        identifiers: The columns that name rows, ignored or not, as floats or text.
    """

    values: pd.DataFrame
    unused: dict[str, str]
    identifiers: pd.DataFrame


def read_columns(table: pd.DataFrame, roles: Roles, path: Path) -> Columns:
    """Tell features from other columns. No label is read."""
    included = set(roles.included)
    unscored = set(filter(roles.is_description, roles.candidates))
    unscored -= included
    scored = [name for name in roles.candidates if name not in unscored]
    read = _as_numbers(table, [*scored, *roles.ignored])
    typed = {
        name: _checked(read[name], path, allow_units=roles.annotated or name in included)
        for name in scored
    }
    ignored = {name: _typed(read[name])[0] for name in roles.ignored}
    free = {name: column for name, column in typed.items() if name not in included}
    doubtful = pd.DataFrame(free | ignored, table.index)
    given = dict.fromkeys(roles.single[role] for role in ("id", "group") if role in roles.single)
    identifiers = doubtful[find_identifiers(doubtful, table[list(given)])]
    usable, unused = {}, {}
    for name in roles.candidates:
        if name in unscored:
            unused[name] = "not a score"
        elif typed[name].isna().all():
            unused[name] = "empty"
        elif name in identifiers:
            unused[name] = "an identifier"
        elif name not in included and (why := _why_unfit(typed[name], roles.annotated)):
            unused[name] = why
        else:
            usable[name] = typed[name]
    _check_size(usable.values(), len(table), path)
    return Columns(pd.DataFrame(usable, index=table.index), unused, identifiers)


def _why_unfit(column: pd.Series, annotated: bool) -> str | None:
    if is_date(column):
        return "a date"
    if column.dtype.kind == "f" or (not annotated and _is_category(column)):
        return None
    return "text"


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


class _Read(NamedTuple):
    """A column as it is given, and as `parse_numbers` reads it. Words alone have no `values`."""

    cells: pd.Series
    values: pd.Series | None = None
    faults: pd.Series | None = None


def _as_numbers(table: pd.DataFrame, names: Sequence[str]) -> dict[str, _Read]:
    read = {name: _Read(table[name]) for name in names}
    step = CELLS_AT_ONCE // (len(table) + 1) + 1
    for start in range(0, len(names), step):
        columns = [read[name].cells for name in names[start : start + step]]
        columns = [
            c for c, is_words in zip(columns, _are_words(columns), strict=True) if not is_words
        ]
        values, faults, owners = parse_columns(columns, mark_of(table))
        by_owner = dict(iter(faults.groupby(owners)))
        for at, cells in enumerate(columns):
            numbers = pd.Series(values[at], table.index, name=cells.name)
            read[str(cells.name)] = _Read(cells, numbers, by_owner.get(at))
    return read


def _are_words(columns: Sequence[pd.Series]) -> list[bool]:
    """A CSV spells booleans out, and every format must give the same features."""
    written = [column for column in columns if column.dtype == TEXT]
    have_digits = iter(in_each_column(stacked(written).str.contains("[0-9]"), len(written)))
    return [
        not next(have_digits) if column.dtype == TEXT else pd.api.types.is_bool_dtype(column)
        for column in columns
    ]


def _checked(read: _Read, path: Path, allow_units: bool) -> pd.Series:
    cells, (column, fault) = read.cells, _typed(read)
    if is_named_identifier(cells.name):
        return column
    if fault:
        raise InputError(
            f"{path}, {fault}. Correct it, or leave the column out with grouping.ignore."
        )
    if not (allow_units or column.dtype.kind == "f" or _is_category(column)):
        _refuse_units(cells, path)
    return column


def _typed(read: _Read) -> tuple[pd.Series, str | None]:
    """The column as floats or levels. If it is meant as numbers but is not, also its fault."""
    column, values, faults = read
    if values is None:
        return categories(column), None
    if faults is None:
        return categories(column) if _has_grade_none(column, values) else values, None
    levels, words = categories(column), texts(column).dropna()
    are_bands = words[faults.index].str.fullmatch(_BAND).all()
    if are_bands and values.nunique() <= _MOST_GRADES and _is_category(levels):
        return levels, None
    numeric = words.str.fullmatch(_NUMERIC) & ~words.str.fullmatch(WRITTEN_DATE)
    return levels, f"row {faults.index[0]}: {faults.iloc[0]}" if numeric.mean() > 0.5 else None


def _has_grade_none(column: pd.Series, values: pd.Series) -> bool:
    """As in None, 1, 2, 3. Beside a 0, or among measurements, None is a missing value."""
    numbers = values.to_numpy()
    gaps = np.isnan(numbers)
    if not gaps.any() or not np.isin(numbers[~gaps], range(1, _MOST_GRADES + 1)).all():
        return False
    return bool((categories(column[gaps]) == "none").any())


def _is_category(column: pd.Series) -> bool:
    levels = column.dropna().drop_duplicates()
    few = column.nunique(dropna=False) > 1 and len(levels) <= min(MAX_LEVELS, column.count() / 2)
    return few and not levels.str.fullmatch(WRITTEN_DATE).any()
