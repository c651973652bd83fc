"""The call of each row of a user's cohort, as given or from a score."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import codes, find_column, refuse_rows, require_column, texts
from cbexp.files.numbers import numbers
from cbexp.files.tables import read_table
from cbexp.model.thresholds import ThresholdRule, Thresholds
from cbexp.studies.variants.clinical.outcomes import GENOTYPE_NEGATIVE

CALLS = ("disease-causing", "indeterminate", "benign")

_SCORE = ("score", "pathogenicity")
_IN_TRAINING = ("in_training", "isTrain", "published_in_sample")
_MOST_CALLS = 10
_FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
}


@dataclass(frozen=True)
class Calling:
    """Where the calls come from. With nothing set, a `call` column is taken as it stands."""

    score: str | None = None
    low: float | None = None
    high: float | None = None


class Called(NamedTuple):
    """A cohort's table, each row's call, whether its variant trained the model, and notes."""

    table: pd.DataFrame
    calls: pd.Series
    in_training: pd.Series
    notes: list[str]


def calls_of(scores: pd.Series, thresholds: Thresholds) -> pd.Series:
    places = np.where(scores.isna(), -1, 2 - thresholds.bands(scores.to_numpy()))
    return pd.Series(pd.Categorical.from_codes(places, CALLS), scores.index)


def read_called(path: Path, calling: Calling, *expected: str) -> Called:
    table = read_table(path, expect=(*expected, *_SCORE, "call"))
    if table.empty:
        raise InputError(f"{path} has no rows.")
    if calling == Calling() and (column := find_column(table, "call", source=path)):
        calls, notes = _given_calls(table[column], path), [f"Calls are the column {column}."]
    else:
        calls, notes = _scored_calls(table, calling, path)
    names = _IN_TRAINING[::-1] if calling.score == "published_score" else _IN_TRAINING
    if column := find_column(table, *names, source=path):
        in_training = flags(table[column], path).fillna(False).astype(bool)
    else:
        in_training = pd.Series(False, table.index)
        notes.append(
            "There is no column in_training, so variants that trained the model are counted."
        )
    called = Called(table, calls, in_training, notes)
    return _once_a_row(called) if {"row", "reason", "model"} <= set(table) else called


def flags(column: pd.Series, path: Path) -> pd.Series:
    given = codes(column).str.lower()
    values = given.map(_FLAGS).astype("boolean")
    cause = f"{column.name} is none of {', '.join(_FLAGS)}"
    refuse_rows(given.notna() & values.isna(), path, cause)
    return values


def _once_a_row(called: Called) -> Called:
    """`predict` gives a row several results if several variants cause its protein change."""
    table, calls, in_training, notes = called
    first = table["row"] != table["row"].shift()
    agreed = calls.cat.codes.groupby(first.cumsum()).transform("nunique") == 1
    in_training = in_training.groupby(first.cumsum()).transform("any")
    return Called(table[first], calls.where(agreed)[first], in_training[first], notes)


def _given_calls(column: pd.Series, path: Path) -> pd.Series:
    given = texts(column)
    given = given.mask(given.str.lower() == GENOTYPE_NEGATIVE)
    lower = given.str.lower()
    given = given.groupby(lower).transform("first").mask(lower.isin(CALLS), lower)
    known = [name for name in CALLS if name in given.array]
    order = dict.fromkeys([*known, *given.dropna().unique()])
    if len(order) > _MOST_CALLS:
        raise InputError(
            f"{path}: {column.name} has over {_MOST_CALLS} values, so it holds no calls."
        )
    return given.astype(pd.CategoricalDtype(list(order)))


def _scored_calls(table: pd.DataFrame, calling: Calling, path: Path) -> tuple[pd.Series, list[str]]:
    column = require_column(table, *([calling.score] if calling.score else _SCORE), source=path)
    scores, default = numbers(table[column], path), ThresholdRule()
    if None in (calling.low, calling.high):
        outside = (scores < 0) | (scores > 1)
        refuse_rows(outside, path, f"{column} is no probability, so give both --low and --high")
    low = default.low if calling.low is None else calling.low
    high = default.high if calling.high is None else calling.high
    if not low < high:
        raise ConfigError(f"--low must be below --high, got {low:g} and {high:g}.")
    note = f"Calls: {column} ≥ {high:g} is {CALLS[0]}, and ≤ {low:g} is {CALLS[-1]}."
    return calls_of(scores, Thresholds(low, high)), [note]
