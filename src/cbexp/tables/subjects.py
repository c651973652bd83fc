"""Keep a patient's rows together, although nobody said which column names the patient."""

from __future__ import annotations

import logging

import numpy as np
import pandas as pd

from cbexp.config.settings import TableGrouping
from cbexp.stats.partition import linked_rows, value_codes
from cbexp.tables.identifiers import comparable_ids, follows_a_case, names_people
from cbexp.tables.roles import Roles
from cbexp.tables.rows import SAME_SUBJECT, kept_together

logger = logging.getLogger(__name__)

_FEW_LEVELS = 20
_LARGEST_SET = 0.25
"""A column that links more of the rows into one set cuts across patients, as their doctor does."""


def with_subjects(
    rows: pd.DataFrame,
    table: pd.DataFrame,
    identifiers: pd.DataFrame,
    roles: Roles,
    grouping: TableGrouping,
) -> tuple[pd.DataFrame, str | None, dict[str, str]]:
    """The rows as `link_repeats` gives them, the column to draw the hold-out by, and a note."""
    if grouping.group is False or rows.empty:
        return rows, None, {}
    found = case_identifiers(identifiers, roles)
    cells = table.loc[rows.index, found]
    linked, repeating, notes = link_repeats(rows, rows[list(kept_together(rows))], cells)
    if repeating:
        logger.info("If they are separate cases, add grouping.group=false.")

    def draws(name: str) -> bool:
        # A patient's number comes before the given id even while each patient has one row, or a
        # first return visit would change the whole draw.
        is_shared = name in repeating and cells[name].dropna().duplicated(keep=False).mean() > 0.5
        is_own = cells[name].dropna().is_unique or name in repeating
        return names_people(name) or is_shared or (is_own and "id" not in roles.single)

    return linked, next(filter(draws, found), None), notes


def case_identifiers(identifiers: pd.DataFrame, roles: Roles) -> list[str]:
    # A gene's or a transcript's id repeats too, and split=by_gene is the way to keep those whole.
    return [
        str(name)
        for name, column in identifiers.items()
        if names_people(name) or (follows_a_case(column) and not roles.annotated)
    ]


def link_repeats(
    rows: pd.DataFrame, together: pd.DataFrame, identifiers: pd.DataFrame
) -> tuple[pd.DataFrame, list[str], dict[str, str]]:
    """Add `SAME_SUBJECT` to the rows, if `identifiers` link more of them than `together` does.

    Also gives the identifiers that do, and a note for `Dataset.notes`.
    """
    sets = linked_rows([value_codes(column) for _, column in together.items()])
    repeating: list[str] = []
    for name, column in identifiers.items():
        joined = linked_rows([sets, value_codes(comparable_ids(column))])
        is_patient = names_people(name) and not repeating
        cuts_across = _largest(joined) > max(_LARGEST_SET, _largest(sets))
        if joined.max() < sets.max() and (is_patient or not cuts_across):
            sets = joined
            repeating.append(str(name))
    if not repeating:
        return rows, [], {}
    note = (
        f"Rows with the same {' or '.join(repeating)} are treated as one case, so they are never "
        f"split between training and testing: {len(rows):,} rows in {sets.max() + 1:,} sets."
    )
    logger.info("%s", note)
    return rows.assign(**{SAME_SUBJECT: sets}), repeating, {"together": note}


def identical_rows(values: pd.DataFrame, labels: pd.Series, are_named: bool) -> pd.Series:
    """A number that rows share when they may be copies of one case.

    Rows with names of their own are separate cases where chance explains their equal features.
    """
    hashes = _hashes(values)
    codes = pd.Series(pd.factorize(hashes)[0], values.index)
    # Class by class, since a rare one is often filled up with copies.
    for _, own in hashes.groupby(labels) if are_named else ():
        if not own.is_unique and _tie_by_chance(values.loc[own.sort_values().index]):
            codes[own.index] = codes.max() + 1 + np.arange(len(own))
    if 10 * codes.nunique() < len(values):
        logger.warning(
            "The %d rows have only %d distinct sets of feature values. Equal rows are treated as "
            "copies, so they are never split between training and testing. If they are separate "
            "cases, add grouping.keep_identical_together=false.",
            len(values),
            hashes.nunique(),
        )
    return codes


def _tie_by_chance(values: pd.DataFrame) -> bool:
    """Shuffling the finest column parts copies, but leaves about as many ties of chance."""
    levels, distinct = values.nunique(), _hashes(values).nunique()
    if levels.max() > max(_FEW_LEVELS, distinct / 2):
        return False
    finest = levels.idxmax()
    shuffled = values.copy()
    shuffled[finest] = values[finest].sample(frac=1, random_state=0).array
    ties, by_chance = len(values) - distinct, int(_hashes(shuffled).duplicated().sum())
    return ties - by_chance <= min(ties, distinct) / 4 + 3 * min(by_chance, distinct) ** 0.5


def _hashes(values: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(values, index=False)


def _largest(sets: np.ndarray) -> float:
    return np.bincount(sets, minlength=1).max() / max(len(sets), 1)
