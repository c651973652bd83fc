"""What a model's columns were like in training, and which new values cannot be the same thing."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import listing
from cbexp.tables.accounting import Faults

logger = logging.getLogger(__name__)

Stored = Mapping[str, Sequence[float]]
"""The fields of a `ColumnRange`, by column."""
NO_RANGES: Stored = MappingProxyType({})
"""Of a model that was stored without any."""

IMPLAUSIBLE, OTHER_UNITS = "implausible value", "other units"
_SAMPLED_ROWS = 2000
_FEWEST_TRAINED, _FEWEST_JUDGED = 10, 5
_CODES = (999, 999.9, 9999, 99999, 999999)
_MOST = 0.8


class ColumnRange(NamedTuple):
    """A column in training. Figures are rounded, so that none is one patient's value.

    Attributes:
        gaps: The share of missing cells. A category has nothing else.
        low: At or below the least value, as `high` is at or above the greatest.
        first: The 1st percentile of the values above 0. `median` and `last`, the 99th, are too.
        spread: Their interquartile range, on a logarithmic scale. A change of units keeps it.
        is_flag: 1 if the column held only 0 and 1, and both often.
    """

    gaps: float
    low: float = np.nan
    high: float = np.nan
    first: float = np.nan
    median: float = np.nan
    last: float = np.nan
    spread: float = np.nan
    is_flag: float = 0

    def __str__(self) -> str:
        return f"the training range is {self.low:g} to {self.high:g}"

    def limits(self) -> tuple[float, float]:
        """Wide enough for the sickest patient. The longer a column's tail, the wider."""
        if self.is_flag:
            return 0, 1
        if self.low < 0:
            span = self.high - self.low
            return self.low - 3 * span, self.high + 3 * span
        if self.high < 1.6 * self.low:  # Such as temperature or height.
            return self.low / 2, self.high * 2
        highest = self.high * max(4, min((self.last / self.median) ** 3, 100))
        if self.low <= 0.15 * self.median or self.low == 1:
            return -self.median, highest
        return self.low / max(5, (self.median / self.first) ** 2), highest

    def refuses(self, values: np.ndarray) -> np.ndarray:
        lowest, highest = self.limits()
        return (values < lowest) | (values > highest) | self.is_code(values)

    def is_code(self, values: np.ndarray) -> np.ndarray:
        """Whether each value is the kind that stands for "not measured", such as -9 or 999."""
        margin = (self.high - self.low) / 4
        is_outside = (values < self.low - margin) | (values > self.high + margin)
        is_negative = (self.low >= 0) & (values < 0) & (values == np.floor(values))
        return is_negative | (is_outside & np.isin(np.abs(values), _CODES))

    def other_units(self, values: np.ndarray) -> str | None:
        """The evidence, if a whole column is plainly in other units."""
        if self.is_flag or not self.low >= 0:
            return None
        sizes = values[(values > 0) & ~self.is_code(values)]
        if len(sizes) < _FEWEST_JUDGED:
            return None
        median = np.median(sizes)
        is_higher = median > self.median
        edge = self.last if is_higher else self.first
        beyond = sizes > edge if is_higher else sizes < edge
        ratio, reach = (max(size / self.median, self.median / size) for size in (median, edge))
        if beyond.mean() < _MOST or ratio < np.clip(reach**2, 2, 100):
            return None
        # Sicker patients shift a column too, but seldom tenfold and seldom with its shape intact.
        spread = np.log(np.quantile(sizes, 0.75) / np.quantile(sizes, 0.25))
        has_shape = len(sizes) >= 2 * _FEWEST_JUDGED and 2 / 3 < spread / (self.spread or 1) < 1.5
        if not (has_shape or ratio >= 10):
            return None
        return f"has a median of {median:.3g} here and {self.median:g} in training, and {self}"


def learn_ranges(
    rows: pd.DataFrame, numeric: Sequence[str], categorical: Sequence[str] = ()
) -> dict[str, list[float]]:
    """A `Stored` for the columns that a model can learn from."""
    ranges = {name: [round(float(rows[name].isna().mean()), 2)] for name in categorical}
    matrix = rows[list(numeric)].to_numpy(dtype=np.float64, na_value=np.nan)
    least, greatest = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    counts = (~np.isnan(matrix)).sum(axis=0)
    sample = matrix[:: 1 + len(matrix) // _SAMPLED_ROWS]
    first, lower, median, upper, last = _percentiles(np.where(sample > 0, sample, np.nan))
    zeros, ones = (matrix == 0).sum(axis=0), (matrix == 1).sum(axis=0)
    is_flag = (zeros + ones == counts) & (np.minimum(zeros, ones) >= np.maximum(20, counts / 10))
    span = np.where(greatest > least, greatest - least, np.nan)
    figures = np.column_stack(
        [
            np.round(1 - counts / len(matrix), 2),
            _rounded(least, span / 4, np.floor),
            _rounded(greatest, span / 4, np.ceil),
            _rounded(first, span / 10, np.floor),
            _rounded(median, np.minimum(span, median) / 10, np.round),
            _rounded(last, span / 10, np.ceil),
            np.round(np.log(upper / lower), 3),
            is_flag,
        ]
    )
    # The range of a few values would be a poor guide, and would give them away.
    return ranges | {
        name: own if count >= _FEWEST_TRAINED else own[:1]
        for name, own, count, width in zip(numeric, figures.tolist(), counts, span, strict=True)
        if width > 0
    }


def _percentiles(sample: np.ndarray) -> np.ndarray:
    """Of all columns at once, which `nanquantile` would take one by one."""
    ordered, last = np.sort(sample, axis=0), np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    places = np.outer([0.01, 0.25, 0.5, 0.75, 0.99], last).round().astype(int)
    return np.take_along_axis(ordered, places, axis=0)


def _rounded(
    values: np.ndarray, coarsest: np.ndarray, direction: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """To a step of 1, 2 or 5 times a power of ten. No value is rounded to 0."""
    limit = np.where(values == 0, coarsest, np.minimum(coarsest, np.abs(values) / 2))
    power = 10 ** np.floor(np.log10(limit))
    step = power * np.select([limit >= 5 * power, limit >= 2 * power], [5, 2], 1)
    return direction(np.round(values / step, 9)) * step


@dataclass(frozen=True)
class Guard:
    """Judges new rows by a model's ranges. A model that has none refuses nothing."""

    stored: Stored

    def _ranges(self, rows: pd.DataFrame) -> Iterator[tuple[str, ColumnRange]]:
        return ((name, ColumnRange(*own)) for name, own in self.stored.items() if name in rows)

    def _measured(self, rows: pd.DataFrame) -> _Measured:
        ranges = {name: known for name, known in self._ranges(rows) if known.high > known.low}
        table = rows[list(ranges)]
        for name in table.select_dtypes(exclude=["number", "bool"]):
            table[name] = pd.to_numeric(table[name], errors="coerce")
        values = table.to_numpy(np.float64, na_value=np.nan).T
        return _Measured(list(ranges), list(ranges.values()), values)

    def row_faults(self, rows: pd.DataFrame, units: Mapping[str, str]) -> list[Faults]:
        """Why rows get no score, by the first column that shows it.

        `units` has the evidence for columns that are in other units.
        """
        measured = names, ranges, values = self._measured(rows)
        in_units = np.array([name in units for name in names], bool)[:, None]
        refused = measured.outside() & ~in_units
        for column in np.flatnonzero(refused.any(axis=1)):
            refused[column] = ranges[column].refuses(values[column])
        whole = {
            row: f"{names[column]} {units[names[column]]}"
            for column, row in _first_in_each_row(in_units & ~np.isnan(values))
        }
        single = {
            row: f"{names[column]} is {_shown(values.item(column, row))}, and {ranges[column]}"
            for column, row in _first_in_each_row(refused)
        }
        return [
            Faults.detailed(kind, pd.Series(list(details.values()), rows.index[list(details)]))
            for kind, details in ((OTHER_UNITS, whole), (IMPLAUSIBLE, single))
            if details
        ]

    def notes(self, rows: pd.DataFrame) -> pd.Series:
        """Of values that may be real or in other units, and where the model has seen no case."""
        measured = names, ranges, _ = self._measured(rows)
        notes = [f"check {name}: {known}" for name, known in zip(names, ranges, strict=True)]
        columns, outside = np.nonzero(measured.outside())
        return pd.Series(pd.array(notes, "str").take(columns), rows.index[outside])

    def doubtful_columns(self, rows: pd.DataFrame, is_empty: pd.Series) -> list[str]:
        """Those that `check_columns` might object to."""
        return [*is_empty.index[is_empty], *self._other_units(rows)]

    def check_columns(
        self, rows: pd.DataFrame, is_empty: pd.Series, count: int, source: Path | str
    ) -> dict[str, str]:
        """The evidence for each column of a file that is in other units.

        Args:
            rows: The file's values, or a sample of them.
            is_empty: For each column, whether none of the file's `count` rows has anything in it.

        Raises:
            InputError: A column is empty in more rows than its gaps in training would explain.
        """
        unfilled = set(is_empty.index[is_empty])
        empty = [
            name
            for name, known in self._ranges(rows)
            if name in unfilled and max(known.gaps, 0.03) ** count < 0.001
        ]
        if empty:
            raise InputError(
                f"{source} has no value in columns that the model was trained on: "
                f"{listing(empty, 50)}. A whole column is never imputed. Fill them, or train "
                "without them by grouping.ignore."
            )
        units = self._other_units(rows)
        for name, evidence in units.items():
            logger.warning(
                "%s: %s %s. If it is in other units, convert it.", source, name, evidence
            )
        return units

    def _other_units(self, rows: pd.DataFrame) -> dict[str, str]:
        measured = names, ranges, values = self._measured(rows)
        first, last = measured.each("first"), measured.each("last")
        # Other units put most sizes beyond the usual ones, so most columns need no closer look.
        extreme = ((values > 0) & ((values < first) | (values > last))).sum(axis=1)
        usual = ((values >= first) & (values <= last) & ~measured.outside()).sum(axis=1)
        return {
            names[column]: evidence
            for column in np.flatnonzero(extreme > usual)
            if (evidence := ranges[column].other_units(values[column]))
        }


class _Measured(NamedTuple):
    """The columns that have a range. `values` has an array for each."""

    names: list[str]
    ranges: list[ColumnRange]
    values: np.ndarray

    def each(self, field: str) -> np.ndarray:
        return np.array([getattr(known, field) for known in self.ranges])[:, None]

    def outside(self) -> np.ndarray:
        """Only such a value can be refused, or be a code."""
        return (self.values < self.each("low")) | (self.values > self.each("high"))


def _first_in_each_row(holds: np.ndarray) -> Iterator[tuple[int, int]]:
    """The column and the row, from an array for each column."""
    rows = np.flatnonzero(holds.any(axis=0))
    columns = holds[:, rows].argmax(axis=0) if len(rows) else rows
    return zip(columns.tolist(), rows.tolist(), strict=True)


def _shown(value: float) -> str:
    return str(value).removesuffix(".0")
