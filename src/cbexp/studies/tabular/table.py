"""A user's labelled table as a Dataset."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from cbexp.config.settings import Config, Features, TableGrouping
from cbexp.dataset import TRAIN, Dataset
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import IN_MEMORY, listing, texts
from cbexp.files.tables import read_table
from cbexp.stats import DEFAULT_HIGH
from cbexp.studies.base import FirstRows, Values
from cbexp.tables.accounting import LeftOut
from cbexp.tables.features import RENAMED, indicator_names, read_columns
from cbexp.tables.labels import is_clinical
from cbexp.tables.leaks import leak
from cbexp.tables.roles import Roles, matching_columns
from cbexp.tables.rows import (
    SAME_FEATURES,
    comparators_of,
    is_drawn,
    kept_together,
    labelled_rows,
    subset_titles,
    subsets_of,
    with_parts,
)
from cbexp.tables.subjects import case_identifiers, identical_rows, with_subjects
from cbexp.tables.traces import AND, joined_names

logger = logging.getLogger(__name__)

_NAMED_COLUMNS = 8
Screen = Callable[[pd.DataFrame, Any], tuple[pd.DataFrame, dict[str, pd.Series]]]
"""Given a table and its grouping, gives the table to use and `labelled_rows`' `rejected`."""


def settle_table(grouping: Values, first_rows: FirstRows) -> Values:
    grouping = named_after_file(grouping)
    given = TableGrouping.of({key: grouping[key] for key in grouping if TableGrouping.takes(key)})
    roles = Roles.of(first_rows((str(given.label),)), given)
    return with_rivals(grouping, list(roles.comparators))


def named_after_file(grouping: Values) -> Values:
    if "path" not in grouping:
        raise ConfigError("A file of your own needs grouping=custom and grouping.path.")
    path = Path(str(grouping["path"])).expanduser()
    stem = Path(path.name.removesuffix(".gz")).stem
    # The name is also the registered model's, where a slash or an @ has a meaning.
    name = re.sub(r"[^\w.-]+", "_", str(grouping.get("name") or stem))
    return grouping | {"path": str(path), "name": name}


def with_rivals(grouping: Values, comparators: list[str]) -> Values:
    """A model must beat these, unless the user has named others."""
    selection = grouping.get("selection", {})
    beat = comparators if selection.get("beat") is None else selection["beat"]
    return grouping | {"selection": selection | {"beat": beat}}


def load_table(
    config: Config[TableGrouping], screen: Screen | None = None, kind: type[Roles] = Roles
) -> Dataset:
    if config.data.simulated:
        raise ConfigError("data=simulated cannot simulate your own table. Leave it out.")
    grouping, feature_set = config.grouping, config.features
    path = Path(grouping.path)
    table = read_table(path, expect=[str(grouping.label)])
    table, rejected = screen(table, grouping) if screen else (table, {})
    roles = kind.of(table, grouping)
    left_out = LeftOut(path.name)
    rows = labelled_rows(table, roles, grouping, left_out, rejected)
    values, unused, identifiers = read_columns(table.loc[rows.index], roles, path)
    rows, subject, notes = with_subjects(rows, table, identifiers, roles, grouping)
    if grouping.keep_identical_together and len(values.columns):
        are_named = bool(subject or {"id", "group"} & set(roles.single))
        rows[SAME_FEATURES] = identical_rows(values, rows["label"], are_named)
    rows, how_split = with_parts(rows, table, roles, grouping, left_out, subject)
    notes |= {"holdout": how_split, **left_out.report()}
    leaks = _leaks(values.drop(columns=roles.included, errors="ignore"), rows)
    notes |= _report_columns(_set_aside(roles, grouping) | unused, leaks)
    values = values.drop(columns=list(leaks)).loc[rows.index]
    if values.columns.empty:
        raise InputError(f"{path} has no column to train on. {' '.join(notes.values())}")

    engines = {"fold", *rows.columns} - {c for name, c in roles.comparators.items() if name == c}
    names = {column: column + RENAMED if column in engines else column for column in values}
    groups = _feature_groups(table, grouping.feature_groups, names, feature_set)
    values = values.rename(columns=names)
    frame = pd.concat([rows.drop(columns=values.columns, errors="ignore"), values], axis=1)
    training = values[rows["part"] == TRAIN]
    places = [column for column in ("gene", "residue") if column in rows]
    # Under the file's own headings, which `predict` will look for.
    headings = {place: roles.single[place] for place in places if feature_set.transformer}
    read_from = {place: h + RENAMED if h in engines else h for place, h in headings.items()}
    for place, column in read_from.items():
        if column not in frame:
            frame[column] = texts(table[headings[place]])
    of_variants = roles.annotated or is_clinical(table[roles.single["label"]])
    low, high = ("benign", "disease-causing") if of_variants else ("negative", "positive")
    return Dataset(
        name=grouping.name,
        frame=frame.reset_index(drop=True),
        features={group: _feature_names(training, columns) for group, columns in groups.items()},
        context=tuple(
            c for columns in groups.values() for c in columns if values[c].dtype == "str"
        ),
        keep_together=kept_together(rows),
        groups={column: column for column in places},
        strata=(*places, *(["residue_seen"] if "residue" in rows else []), *roles.strata),
        subsets=subsets_of(rows, roles),
        confounder="gene" if "gene" in rows else None,
        comparators=comparators_of(rows, roles),
        call_names=(low, "indeterminate", high),
        holdout_drawn=is_drawn(roles, grouping),
        min_high=DEFAULT_HIGH if of_variants else 0.0,
        notes=notes,
        tables={**left_out.tables, **subset_titles(rows, roles)},
        identifiers=_case_names(table.loc[rows.index], identifiers, roles, grouping).set_axis(
            rows["id"]
        ),
        places=roles.places(read_from),
    )


def _case_names(
    table: pd.DataFrame, identifiers: pd.DataFrame, roles: Roles, grouping: TableGrouping
) -> pd.DataFrame:
    """What names a row's case, beside its id."""
    found = [] if grouping.group is False else case_identifiers(identifiers, roles)
    headings = [[name] for name in filter(None, [roles.single.get("group"), *found])]
    headings += roles.naming_columns(table)
    return pd.DataFrame({AND.join(own): joined_names(table[own]) for own in headings}, table.index)


def _leaks(values: pd.DataFrame, rows: pd.DataFrame) -> dict[str, str]:
    training = rows[rows["part"] == TRAIN]
    if SAME_FEATURES in rows:
        # Copies of a row would make a chance pattern look significant.
        training = training.drop_duplicates([SAME_FEATURES, "label"])
    labels = training["label"].to_numpy()
    return {
        str(name): how
        for name, column in values.loc[training.index].items()
        if (how := leak(column, labels))
    }


def _set_aside(roles: Roles, grouping: TableGrouping) -> dict[str, str]:
    """The columns that a user might take for features, but whose role keeps them out."""
    columns = {
        **{
            column: f"the {role}"
            for role, column in roles.single.items()
            if not getattr(grouping, role)
        },
        **dict.fromkeys(roles.strata.values(), "a stratum"),
        **dict.fromkeys(roles.comparators.values(), "a comparator"),
    }
    return {column: role for column, role in columns.items() if column not in roles.included}


def _report_columns(unused: dict[str, str], leaks: dict[str, str]) -> dict[str, str]:
    notes = {}
    if unused:
        named = [f"{name} ({why})" for name, why in unused.items()]
        notes["columns"] = f"Not features: {listing(named, _NAMED_COLUMNS)}."
        logger.info("%s", notes["columns"])
    if leaks:
        named = [f"{name} ({how})" for name, how in leaks.items()]
        notes["leaks"] = (
            f"Not trained on, because it gives the label away: {'; '.join(named)}. If a column is "
            "truly known before the label, list it in grouping.include."
        )
        logger.warning("%s", notes["leaks"])
    return notes


def _feature_groups(
    table: pd.DataFrame,
    declared: dict[str, list[str]],
    names: dict[str, str],
    feature_set: Features,
) -> dict[str, list[str]]:
    """The columns of each chosen group. A column in no declared group is a group of its own."""
    group_of = {
        column: group
        for group, members in declared.items()
        for column in matching_columns(table, members, IN_MEMORY)
    }
    groups = defaultdict(list)
    for column, name in names.items():
        groups[group_of.get(column, name)].append(name)
    wanted = list(groups) if feature_set.columns else feature_set.groups or list(groups)
    if absent := [group for group in wanted if group not in groups]:
        raise ConfigError(
            f"features={feature_set.name} needs the groups {', '.join(absent)}, of which the "
            "table has no column. features=available trains on the columns that it has."
        )
    return {group: groups[group] for group in wanted}


def _feature_names(training: pd.DataFrame, columns: list[str]) -> tuple[str, ...]:
    return tuple(
        feature
        for column in (training[name] for name in columns)
        for feature in (indicator_names(column) if column.dtype == "str" else (str(column.name),))
    )
