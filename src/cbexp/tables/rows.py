"""A table's labelled rows: their ids, groups, strata and parts."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbexp.config.settings import TableGrouping
from cbexp.dataset import HOLDOUT, NUMBERED, TRAIN, Comparator
from cbexp.errors import InputError
from cbexp.files.columns import ALSO_LEVELS, spelled_alike, texts
from cbexp.files.numbers import numbers
from cbexp.tables.accounting import LeftOut
from cbexp.tables.holdout import drawn_parts
from cbexp.tables.labels import (
    CONFLICTING,
    UNCERTAIN,
    conflicting,
    is_clinical,
    read_labels,
)
from cbexp.tables.roles import NOT_ANNOTATED, Roles, metric_name
from cbexp.tables.splits import dated_parts, given_parts, repeats_training

# These have a space, which no stratum or comparator has.
SAME_ID, SAME_GROUP, SAME_FEATURES = "given id", "given group", "feature values"
SAME_SUBJECT = "found identifiers"
_TOGETHER = (SAME_ID, SAME_GROUP, SAME_SUBJECT, SAME_FEATURES)
_MAX_SUBSETS = 12


def labelled_rows(
    table: pd.DataFrame,
    roles: Roles,
    grouping: TableGrouping,
    left_out: LeftOut,
    rejected: Mapping[str, pd.Series] | None = None,
) -> pd.DataFrame:
    """The rows that have one certain label, with every column but features and `part`.

    Args:
        rejected: For each further reason to leave rows out, whether it holds of each row.
    """
    path, single = Path(grouping.path), roles.single
    ordinals = NUMBERED + pd.Series(np.arange(1, len(table) + 1), index=table.index).astype("str")
    ids = spelled_alike(table[single["id"]]).fillna(ordinals) if "id" in single else ordinals
    labels = read_labels(table[single["label"]], path, grouping.positive)
    rows = pd.DataFrame({"id": ids, "label": labels, **_descriptions(table, roles, path)})
    rows = left_out.drop(rows, labels.isna(), UNCERTAIN)
    for reason, holds in (rejected or {}).items():
        rows = left_out.drop(rows, holds[rows.index], reason)
    if NOT_ANNOTATED in table:
        rows = left_out.drop(rows, table.loc[rows.index, NOT_ANNOTATED].notna(), "not annotated")
    cases = _cases(rows["id"], table.loc[rows.index], roles)
    rows = left_out.drop(rows, conflicting(cases, rows["label"]), CONFLICTING)
    copy = rows.groupby("id").cumcount() + 1
    numbered = rows["id"].mask(copy > 1, rows["id"] + " (copy " + copy.astype("str") + ")")
    return rows.assign(**{SAME_ID: rows["id"]}, id=numbered, label=rows["label"].astype(int))


def _cases(ids: pd.Series, table: pd.DataFrame, roles: Roles) -> pd.Series:
    """What can have one label only. Where most ids repeat, each row is a visit with its own."""
    is_a_thing = roles.annotated or is_clinical(table[roles.single["label"]])
    if is_a_thing or not roles.candidates or ids.duplicated(keep=False).mean() <= 0.5:
        return ids
    return pd.util.hash_pandas_object(table[roles.candidates].assign(**{SAME_ID: ids}), index=False)


def is_drawn(roles: Roles, grouping: TableGrouping) -> bool:
    """Whether there is a hold-out that cbexp draws at random."""
    return grouping.holdout_share > 0 and not {"split", "date"} & set(roles.single)


def with_parts(
    rows: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    grouping: TableGrouping,
    left_out: LeftOut,
    subject: str | None = None,
) -> tuple[pd.DataFrame, str]:
    """The rows with their `part`, and how the hold-out was chosen.

    Args:
        subject: A column that was found to name the patients, for the draw to go by.
    """
    path, together = Path(grouping.path), rows[list(kept_together(rows))]
    if rows["label"].nunique() < 2:
        raise InputError(
            f"{path} needs rows of both classes, but has {(rows['label'] == 1).sum()} positive "
            f"and {(rows['label'] == 0).sum()} negative. {left_out}"
        )
    share = grouping.holdout_share
    if column := roles.single.get("split"):
        parts = given_parts(table.loc[rows.index, column], path)
        how = f"The hold-out is given by {column}."
    elif share == 0:
        parts, how = pd.Series(TRAIN, rows.index), "There is no hold-out: grouping.holdout=0."
    elif column := roles.single.get("date"):
        parts, first = dated_parts(table.loc[rows.index, column], path, share)
        how = f"The hold-out is the rows whose {column} is {first} or later."
    else:
        named = [c for c in (roles.single.get("group"), subject, roles.single.get("id")) if c]
        keys = texts(table.loc[rows.index, named[0]]).fillna(rows[SAME_ID]) if named else None
        parts = drawn_parts(rows["label"], together, keys, grouping)
        how = (
            f"The hold-out is {(parts == HOLDOUT).mean():.0%} of the rows, drawn by "
            f"{named[0] if named else 'class'} with grouping.seed={grouping.seed}."
        )
    repeating = repeats_training(parts, together)
    reason = "in a test set with the id, group or feature values of a training row"
    rows = left_out.drop(rows.assign(part=parts), repeating, reason)
    if repeating.any() and (rows["part"] == TRAIN).all():
        raise InputError(
            f"{path}: every test row has the id, group or feature values of a training row, so "
            "none is left to test on. Leave out grouping.split and grouping.date, and cbexp holds "
            "out whole groups."
        )
    if "residue" in rows:
        trained = rows.loc[rows["part"] == TRAIN, "residue"].dropna()
        rows = rows.assign(residue_seen=rows["residue"].isin(trained))
    return rows, how


def kept_together(rows: pd.DataFrame) -> tuple[str, ...]:
    return tuple(column for column in _TOGETHER if column in rows)


def comparators_of(rows: pd.DataFrame, roles: Roles) -> dict[str, Comparator]:
    return {name: comparator(column, rows[name]) for name, column in roles.comparators.items()}


def comparator(title: str, scores: pd.Series) -> Comparator:
    return Comparator(title, is_probability=bool(scores.dropna().between(0, 1).all()))


def subsets_of(rows: pd.DataFrame, roles: Roles) -> dict[str, tuple[str, Any]]:
    """A slice of the hold-out for each level of a stratum that has few."""
    subsets: dict[str, tuple[str, Any]] = {}
    if "residue_seen" in rows:
        subsets = {
            "residue_seen": ("residue_seen", True),
            "residue_unseen": ("residue_seen", False),
        }
    for name in roles.strata:
        levels = sorted(rows.loc[rows["part"] == HOLDOUT, name].dropna().unique())
        for level in levels if len(levels) <= _MAX_SUBSETS else ():
            subsets[metric_name(f"{name}_{level}", taken=subsets)] = (name, level)
    return subsets


def subset_titles(rows: pd.DataFrame, roles: Roles) -> dict[str, pd.DataFrame]:
    """The table `subsets`, if there are any. A metric's name loses `<`, and Hindi's vowel signs."""
    titles = [
        {"subset": subset, "title": f"{roles.strata[name]}: {level}"}
        for subset, (name, level) in subsets_of(rows, roles).items()
        if name in roles.strata
    ]
    return {"subsets": pd.DataFrame(titles)} if titles else {}


def _stratum(column: pd.Series) -> pd.Series:
    levels = spelled_alike(column)
    is_numeric = pd.to_numeric(levels.dropna(), errors="coerce").notna().all()
    return levels if is_numeric else levels.fillna(texts(column, keep=ALSO_LEVELS))


def _descriptions(table: pd.DataFrame, roles: Roles, path: Path) -> dict[str, pd.Series]:
    given = {role: texts(table[column]) for role, column in roles.single.items()}
    columns = {name: _stratum(table[column]) for name, column in roles.strata.items()}
    columns |= {name: numbers(table[column], path) for name, column in roles.comparators.items()}
    if "group" in given:
        columns[SAME_GROUP] = spelled_alike(given["group"].str.casefold())
    if "fold" in given:
        columns["fold"] = given["fold"]
    if "gene" in given:
        columns["gene"] = given["gene"].str.upper().fillna("unknown")
    if "residue" in given:
        site = roles.sites(given["residue"])
        columns["residue"] = columns["gene"] + ":" + site if "gene" in given else site
    return columns
