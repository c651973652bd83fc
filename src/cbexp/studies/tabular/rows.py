"""A table's labelled rows: their ids, groups, strata and parts."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbexp.dataset import HOLDOUT, NUMBERED, TRAIN, Comparator, Config
from cbexp.errors import InputError
from cbexp.files.columns import spelled_alike, texts
from cbexp.files.numbers import numbers
from cbexp.studies.tabular.accounting import LeftOut
from cbexp.studies.tabular.labels import CONFLICTING, UNCERTAIN, conflicting, read_labels
from cbexp.studies.tabular.roles import NOT_ANNOTATED, Roles, metric_name
from cbexp.studies.tabular.splits import dated_parts, given_parts, repeats_training, seeded_parts

# These have a space, which no stratum or comparator has.
SAME_ID, SAME_GROUP, SAME_FEATURES = "given id", "given group", "feature values"
_TOGETHER = (SAME_ID, SAME_GROUP, SAME_FEATURES)
_MAX_SUBSETS = 12


def labelled_rows(
    table: pd.DataFrame, roles: Roles, grouping: Config, left_out: LeftOut
) -> pd.DataFrame:
    """The rows that have one certain label, with every column but features and `part`."""
    path, single = Path(grouping["path"]), roles.single
    ordinals = NUMBERED + pd.Series(np.arange(1, len(table) + 1), index=table.index).astype("str")
    ids = spelled_alike(table[single["id"]]).fillna(ordinals) if "id" in single else ordinals
    labels = read_labels(table[single["label"]], path, grouping.get("positive"))
    rows = pd.DataFrame({"id": ids, "label": labels, **_descriptions(table, roles, path)})
    rows = left_out.drop(rows, labels.isna(), UNCERTAIN)
    if NOT_ANNOTATED in table:
        rows = left_out.drop(rows, table.loc[rows.index, NOT_ANNOTATED].notna(), "not annotated")
    rows = left_out.drop(rows, conflicting(rows["id"], rows["label"]), CONFLICTING)
    copy = rows.groupby("id").cumcount() + 1
    numbered = rows["id"].mask(copy > 1, rows["id"] + " (copy " + copy.astype("str") + ")")
    return rows.assign(**{SAME_ID: rows["id"]}, id=numbered, label=rows["label"].astype(int))


def with_parts(
    rows: pd.DataFrame, table: pd.DataFrame, roles: Roles, grouping: Config, left_out: LeftOut
) -> tuple[pd.DataFrame, str]:
    """The rows with their `part`, and how the hold-out was chosen."""
    path, together = Path(grouping["path"]), rows[list(kept_together(rows))]
    if rows["label"].nunique() < 2:
        raise InputError(
            f"{path} needs rows of both classes, but has {(rows['label'] == 1).sum()} positive "
            f"and {(rows['label'] == 0).sum()} negative. {left_out}"
        )
    if column := roles.single.get("split"):
        parts, how = given_parts(table.loc[rows.index, column], path), f"given by {column}"
    elif column := roles.single.get("date"):
        parts, first = dated_parts(table.loc[rows.index, column], path)
        how = f"{column} from {first}"
    else:
        parts = seeded_parts(rows["label"], together, grouping["seed"])
        how = f"a third of the rows, drawn with grouping.seed={grouping['seed']}"
    repeating = repeats_training(parts, together)
    reason = "in a test set with the id, group or feature values of a training row"
    rows = left_out.drop(rows.assign(part=parts), repeating, reason)
    if "residue" in rows:
        trained = rows.loc[rows["part"] == TRAIN, "residue"].dropna()
        rows = rows.assign(residue_seen=rows["residue"].isin(trained))
    return rows, f"The hold-out is {how}."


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


def _descriptions(table: pd.DataFrame, roles: Roles, path: Path) -> dict[str, pd.Series]:
    given = {role: texts(table[column]) for role, column in roles.single.items()}
    columns = {name: spelled_alike(table[column]) for name, column in roles.strata.items()}
    columns |= {name: numbers(table[column], path) for name, column in roles.comparators.items()}
    if "group" in given:
        columns[SAME_GROUP] = spelled_alike(given["group"].str.casefold())
    if "fold" in given:
        columns["fold"] = given["fold"]
    if "gene" in given:
        columns["gene"] = given["gene"].str.upper().fillna("unknown")
    if "residue" in given:
        # A position, a change such as ENSP01.2:p.Arg403Gln, or a name of the user's own.
        site = given["residue"].str.extract(r"(?:^|p\.)\(?[A-Za-z]{0,3}([0-9]+)(?:\.0)?\D*$")[0]
        site = site.fillna(given["residue"])
        columns["residue"] = columns["gene"] + ":" + site if "gene" in given else site
    return columns
