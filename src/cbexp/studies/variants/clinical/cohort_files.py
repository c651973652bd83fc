"""Read a user's cohort: scored variants with their carriers, or patients with their outcomes."""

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
from cbexp.model.thresholds import Thresholds
from cbexp.stats import DEFAULT_HIGH, DEFAULT_LOW
from cbexp.studies.variants.clinical.analyses import GENOTYPE_NEGATIVE, with_genotype_negative
from cbexp.studies.variants.inputs.layouts import Layout

CALLS = ("disease-causing", "indeterminate", "benign")

_SCORE = ("score", "pathogenicity")
_IN_TRAINING = ("in_training", "isTrain", "published_in_sample")
_MOST_CALLS = 10
_FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "no", "n"), False),
}

_CASES, _CONTROLS = ("cases", "case_count"), ("controls", "control_count")
_FREQUENCY = ("control_af", "gnomAD_AF")
_TIME, _EVENT, _PATIENT = ("time", "age"), ("event",), ("patient", "patient_id", "sample")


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
        calls = _given_calls(table[column], path)
        notes = [f"The calls are read from the column {column}."]
    else:
        calls, notes = _scored_calls(table, calling, path)
    names = _IN_TRAINING[::-1] if calling.score == "published_score" else _IN_TRAINING
    if column := find_column(table, *names, source=path):
        in_training = flags(table[column], path).fillna(False).astype(bool)
    else:
        in_training = pd.Series(False, table.index)
        notes.append(
            "The file has no column in_training, so variants that the model was trained on "
            "cannot be left out."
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
            f"{path}: {column.name} has over {_MOST_CALLS} values, too many for calls."
        )
    return given.astype(pd.CategoricalDtype(list(order)))


def _scored_calls(table: pd.DataFrame, calling: Calling, path: Path) -> tuple[pd.Series, list[str]]:
    column = require_column(table, *([calling.score] if calling.score else _SCORE), source=path)
    scores = numbers(table[column], path)
    if None in (calling.low, calling.high):
        outside = (scores < 0) | (scores > 1)
        refuse_rows(outside, path, f"{column} is outside 0 to 1, so give both --low and --high")
    low = DEFAULT_LOW if calling.low is None else calling.low
    high = DEFAULT_HIGH if calling.high is None else calling.high
    if not low < high:
        raise ConfigError(f"--low must be below --high, got {low:g} and {high:g}.")
    note = f"Calls: {column} ≥ {high:g} is {CALLS[0]}, and ≤ {low:g} is {CALLS[-1]}."
    return calls_of(scores, Thresholds(low, high)), [note]


def read_carriers(
    path: Path, calling: Calling, cases: int, controls: int
) -> tuple[pd.DataFrame, list[str]]:
    """The table that `odds_ratios_by_gene` takes, and notes on how it was read."""
    if min(cases, controls) < 1:
        raise ConfigError("The numbers of cases and of controls must be 1 or more.")
    table, calls, in_training, notes = read_called(path, calling, "gene", *_CASES, *_CONTROLS)
    genes = texts(table[require_column(table, "gene", source=path)])
    refuse_rows(genes.isna(), path, "the gene is missing")
    genes = genes.groupby(genes.str.upper()).transform("first")
    in_cases = _counts(table, require_column(table, *_CASES, source=path), path)
    column = require_column(table, *_CONTROLS, *_FREQUENCY, source=path)
    if find_column(table, *_CONTROLS, source=path):
        in_controls = _counts(table, column, path)
    else:
        in_controls = _carriers_from_frequency(table, column, in_cases, path) * controls
        notes.append(f"Control carriers are 2 × {column} × the number of controls.")
    variants = pd.DataFrame(
        {"gene": genes, "call": calls, "cases": in_cases, "controls": in_controls}
    )
    variants["in_training"] = in_training
    variants = variants[calls.notna() | (in_cases + in_controls > 0)]
    if variants.empty:
        raise InputError(f"{path} has no variant with a call or a carrier.")
    for side, people in (("cases", cases), ("controls", controls)):
        if (totals := variants.groupby("gene")[side].sum()).max() > people:
            raise InputError(
                f"{path}: {totals.idxmax()} has {totals.max():,.0f} carriers "
                f"among {people:,} {side}."
            )
    if unscored := variants["call"].isna().sum():
        notes.append(
            f"{unscored:,} variants have no call. They count only in the total of their gene."
        )
    return variants, notes


def read_patients(
    path: Path, calling: Calling, time: str | None, event: str | None
) -> tuple[pd.DataFrame, str, list[str]]:
    """The table that `Outcomes` takes, its column of times, and notes on how it was read."""
    time_names, event_names = (time,) if time else _TIME, (event,) if event else _EVENT
    table, calls, in_training, notes = read_called(path, calling, *time_names, *event_names)
    if column := find_column(table, *_PATIENT, source=path):
        again = codes(table[column]).dropna().duplicated()
        refuse_rows(
            again, path, "this patient is also on an earlier row; keep one variant for each patient"
        )
    times = numbers(table[require_column(table, *time_names, source=path)], path)
    refuse_rows(times < 0, path, f"{times.name} is negative")
    events = flags(table[require_column(table, *event_names, source=path)], path)
    naming = Layout.of(table, str(path)).headings
    has_variant = (
        pd.concat([calls, *(texts(table[name]) for name in naming)], axis=1).notna().any(axis=1)
    )
    groups = with_genotype_negative(calls, has_variant)
    notes.append(
        f"Time is read from the column {times.name}. A patient with no variant or call is "
        f"{GENOTYPE_NEGATIVE}."
    )

    kept = pd.Series(True, table.index)
    for cause, rows in {
        "whose variant trained the model": in_training,
        "whose variant has no call": groups.isna(),
        "without a time or an event status": times.isna() | events.isna(),
    }.items():
        if count := (kept & rows).sum():
            notes.append(f"Left out: {count:,} patients {cause}.")
        kept &= ~rows
    if groups[kept].nunique() < 2:
        raise InputError(f"{path}: fewer than two groups of patients are left to compare.")
    patients = pd.DataFrame({"time": times, "event": events, "group": groups})[kept]
    return patients, str(times.name), notes


def _counts(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    counts = numbers(table[column], path).fillna(0)
    refuse_rows((counts < 0) | (counts % 1 != 0), path, f"{column} is not a number of people")
    return counts


def _carriers_from_frequency(
    table: pd.DataFrame, column: str, in_cases: pd.Series, path: Path
) -> pd.Series:
    """The share of people who carry a rare allele is twice its frequency."""
    frequency = numbers(table[column], path).fillna(0)
    refuse_rows(~frequency.between(0, 0.5), path, f"{column} is not the frequency of a rare allele")
    if not (in_cases.eq(0) & frequency.gt(0)).any():
        raise InputError(
            f"{path} lists only variants found in cases, which would inflate every odds ratio. "
            "Add the genes' other rare variants with 0 cases."
        )
    return 2 * frequency
