"""A user's labelled file as the cases that a stored model is judged on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbexp.dataset import CLUSTER, NUMBERED, Batch, Comparator, Request
from cbexp.errors import ConfigError
from cbexp.files.columns import IN_MEMORY, column_key, find_column, require_column, texts
from cbexp.files.numbers import numbers
from cbexp.stats.partition import linked_rows, value_codes
from cbexp.tables import traces
from cbexp.tables.identifiers import comparable_ids, is_identifier, names_people
from cbexp.tables.labels import ON_COMMAND_LINE, read_labels
from cbexp.tables.roles import GENE_NAMES, matching_columns
from cbexp.tables.rows import comparator
from cbexp.tables.subjects import identical_rows

TRAINED_ON = "trained on"
_COPY = "with the values of a training row"
_ARRAYS = ("numbers", "outside")
"""The parts of a batch that have no index."""
_MOST_TIED = 0.02
"""If more of the training rows tie by chance, equal values do not show a copy."""


@dataclass(frozen=True)
class Question:
    """What the user says of a labelled file. `cbexp.evaluate` explains each part."""

    label: str | None = None
    positive: object = None
    scores: Sequence[str] = ()
    group: str | None = None
    own_ids: bool = False


class Cutoffs(NamedTuple):
    """Published thresholds: a score at or below `low` is a low call, and from `high` a high one."""

    title: str
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Cases:
    """A labelled file, as one model sees it. Every table is on the index of the batch.

    Attributes:
        rows: `id`; `label`, which is NaN where uncertain; `subject`, whose rows can have one label
            only; `case`, which repeats of a row share; and `cluster`, which dependent rows share.
            A missing value equals no other.
        outside: How many further rows of the file are no model's concern.
        rejected: For each of the study's reasons to leave rows out, whether it holds of each row.
        trained: Likewise for each way in which the model was trained on a row.
        within: Strata, such as genes, within which ranking is measured too. Its name is shown.
        scores: Existing scores, with a column for each of `comparators`.
        cautions: Why the figures may flatter the model.
        notes: For the report.
        advice: How to keep rows that may have been left out wrongly.
    """

    batch: Batch
    rows: pd.DataFrame
    outside: int = 0
    rejected: Mapping[str, pd.Series] = field(default_factory=dict)
    trained: Mapping[str, pd.Series] = field(default_factory=dict)
    within: pd.Series | None = None
    scores: Mapping[str, pd.Series] = field(default_factory=dict)
    comparators: Mapping[str, Comparator] = field(default_factory=dict)
    cutoffs: Mapping[str, Sequence[Cutoffs]] = field(default_factory=dict)
    cautions: Sequence[str] = ()
    notes: Sequence[str] = ()
    advice: str = ""

    def with_scores(self, scores: Mapping[str, pd.Series]) -> Cases:
        """With further comparators, by their titles."""
        described = {title: comparator(title, column) for title, column in scores.items()}
        return replace(
            self, scores={**self.scores, **scores}, comparators={**self.comparators, **described}
        )


def place_of(request: Request) -> Path | str:
    return request.source if isinstance(request.source, Path) else IN_MEMORY


def whole_batches(pieces: Iterable[Sequence[Batch]]) -> tuple[list[Batch], int]:
    """One batch for each model, and how many rows were dropped as no model's concern."""
    kept, outside, start = [], 0, 0
    for batches in pieces:
        index, row_numbers = batches[0].given.index, np.asarray(batches[0].numbers)
        is_outside = np.logical_and.reduce([index.isin(batch.outside) for batch in batches])
        outside += len(np.setdiff1d(row_numbers[is_outside], row_numbers[~is_outside]))
        kept.append([narrowed(batch, index[~is_outside], start) for batch in batches])
        start += int((~is_outside).sum())
    return [_joined(batches) for batches in zip(*kept, strict=True)], outside


def narrowed(batch: Batch, results: pd.Index, start: int = 0) -> Batch:
    """These results alone, numbered from `start`."""
    places = pd.Series(np.arange(start, start + len(results)), results)

    def part(table: Any) -> Any:
        inside = table[table.index.isin(results)]
        return inside.set_axis(places[inside.index].to_numpy())

    parts = {name: part(table) for name, table in _tables(batch).items()}
    outside = places[results.isin(batch.outside)].to_numpy()
    return Batch(numbers=np.asarray(batch.numbers)[results], outside=outside, **parts)


def _tables(batch: Batch) -> dict[str, Any]:
    return {
        name: part for name, part in vars(batch).items() if name not in _ARRAYS and part is not None
    }


def _joined(batches: Sequence[Batch]) -> Batch:
    parts = {name: pd.concat([vars(b)[name] for b in batches]) for name in _tables(batches[0])}
    for name in _ARRAYS:
        parts[name] = np.concatenate([np.asarray(vars(batch)[name], int) for batch in batches])
    return Batch(**parts)


def numbered(batch: Batch) -> pd.DataFrame:
    """The user's columns by their row numbers in the file, which messages name."""
    return batch.given.set_axis(np.asarray(batch.numbers))


def label_column(table: pd.DataFrame, request: Request, question: Question) -> str:
    name = question.label or _grouping(request).get("label") or "label"
    if question.label or find_column(table, name, source=place_of(request)):
        return require_column(table, name, source=place_of(request))
    raise ConfigError(f"Name the column of labels in {place_of(request)}: add --label COLUMN.")


def labels_of(column: pd.Series, request: Request, question: Question) -> pd.Series:
    """By position. A column that is named as in training has training's positive class."""
    grouping, positive = _grouping(request), question.positive
    if positive is None and column_key(column.name) == column_key(grouping.get("label") or "label"):
        positive = grouping.get("positive")
    labels = read_labels(column, place_of(request), positive, ON_COMMAND_LINE)
    return labels.reset_index(drop=True)


def _grouping(request: Request) -> Mapping[str, Any]:
    return request.about.get("config", {}).get("grouping", {})


def table_cases(request: Request, batch: Batch, question: Question, outside: int = 0) -> Cases:
    """For a table whose rows are known by their ids, their identifiers and their values."""
    table, place, index = numbered(batch), place_of(request), batch.given.index
    labels = labels_of(table[label_column(table, request, question)], request, question)
    if "id" in batch.rows:
        ids = batch.rows["id"].astype("str").reindex(index)
    else:
        ids = pd.Series(index=index, dtype="str")
    known, absent = _identifiers(batch.given, request)
    names = [comparable_ids(ids), *known.values(), *_people(batch.given)]
    if question.group:
        group = require_column(table, question.group, source=place)
        names.append(comparable_ids(batch.given[group]))
    values = batch.rows.reindex(columns=request.inputs)
    hashes = traces.hash_values(values).reindex(index)
    rows = _related_rows(labels, pd.concat(names, axis=1, ignore_index=True), values, hashes)
    trained, cautions = _trained_by_values(hashes, request.training)
    advice = ""
    if question.own_ids:
        cautions.append("The file's ids were not compared with those of training (--own-ids).")
        if traces.VALUES not in request.training:
            cautions += _blind_spots(request, batch.rows.index, ids[:0], {}, [])
    else:
        by_name = _trained_by_name(batch, ids, known, request.training)
        if (pd.DataFrame(by_name).any(axis=1) & ~trained.get(_COPY, np.False_)).any():
            advice = "If the file's ids only happen to equal those of training, add --own-ids."
        trained = by_name | trained
        cautions += _blind_spots(request, batch.rows.index, ids, known, absent)
    # Rows that are linked to a training row only through the file are no newer than it.
    is_trained = pd.DataFrame(trained, index=index).any(axis=1)
    trained["related to a training row"] = is_trained.groupby(rows[CLUSTER]).transform("any")
    cases = Cases(
        batch,
        rows.assign(id=ids, label=labels),
        outside,
        trained=trained,
        within=_genes(batch.given, request),
        cautions=cautions,
        advice=advice,
    )
    columns = [*_usual_scores(table, request), *matching_columns(table, question.scores, place)]
    return cases.with_scores({c: numbers(table[c], place).set_axis(index) for c in columns})


def _identifiers(given: pd.DataFrame, request: Request) -> tuple[dict[str, pd.Series], list[str]]:
    """Those that training had and the file has too, and the headings of the others."""
    found, absent = {}, []
    for stored in request.training:
        if (heading := stored.removeprefix(traces.IDENTIFIER)) == stored:
            continue
        parts = [heading] if heading in given else heading.split(traces.AND)
        columns = [find_column(given, part, source=place_of(request)) for part in parts]
        if all(columns) and (names := traces.joined_names(given[columns])).notna().any():
            found[heading] = names
        else:
            absent.append(heading)
    return found, absent


def _people(given: pd.DataFrame) -> list[pd.Series]:
    named = (texts(column) for name, column in given.items() if names_people(name))
    return [comparable_ids(column) for column in named if is_identifier(column)]


def _related_rows(
    labels: pd.Series, names: pd.DataFrame, values: pd.DataFrame, hashes: pd.Series
) -> pd.DataFrame:
    """`subject`, `case` and `cluster`, by the rules of training. `names` begins with the id."""
    ids, is_named = names[0], names.notna().any(axis=1)
    copies = pd.Series(np.nan, labels.index)
    if values.size:
        classes = labels[values.index].fillna(-1)
        copies[values.index] = identical_rows(values, classes, are_named=True)
    with_values = names.assign(values=hashes).groupby([*names, "values"], dropna=False).ngroup()
    named_case = with_values.where(is_named & hashes.notna())
    # Without names, equal rows with different labels may be different people. They all stay.
    case = named_case.fillna(-1 - (2 * copies + labels).where(~is_named))
    has_visits = ids.dropna().duplicated(keep=False).mean() > 0.5
    subject = named_case if has_visits or ids.isna().all() else ids
    cluster = linked_rows([value_codes(column) for _, column in [*names.items(), (0, copies)]])
    return pd.DataFrame({"subject": subject, "case": case, CLUSTER: cluster})


def _named_ids(training: pd.DataFrame) -> pd.Series:
    ids = training["id"].dropna().astype("str")
    return ids[~ids.str.fullmatch(rf"{NUMBERED}\d+")]


def _trained_by_name(
    batch: Batch, ids: pd.Series, known: Mapping[str, pd.Series], training: pd.DataFrame
) -> dict[str, pd.Series]:
    trained = {TRAINED_ON: comparable_ids(ids).isin(comparable_ids(_named_ids(training)).dropna())}
    for heading, names in known.items():
        theirs = training[traces.IDENTIFIER + heading].dropna()
        trained[f"with the {heading} of a training row"] = traces.hash_names(names).isin(theirs)
    if batch.seen is not None:
        trained[TRAINED_ON] |= batch.seen.reindex(ids.index).fillna(False).astype(bool)
    return trained


def _trained_by_values(
    hashes: pd.Series, training: pd.DataFrame
) -> tuple[dict[str, pd.Series], list[str]]:
    if traces.VALUES not in training:
        return {}, []
    theirs = training[traces.VALUES]
    is_copy = hashes.isin(theirs)
    if training[traces.TIED].mean() <= _MOST_TIED and 10 * theirs.nunique() > len(theirs):
        return {_COPY: is_copy}, []
    caution = (
        f"{is_copy.sum():,} rows have the same values as a training row. They are kept, because "
        "the features take so few values that different cases are often equal."
    )
    return {}, [caution] if is_copy.any() else []


def _blind_spots(
    request: Request,
    scored: pd.Index,
    ids: pd.Series,
    known: Mapping[str, pd.Series],
    absent: list[str],
) -> list[str]:
    """Which training rows could be in the file unnoticed."""
    training, has_ids = request.training, len(_named_ids(request.training)) > 0
    if training["id"].isna().all():
        return [
            "This export does not say whom it was trained on, so no such row could be left out. "
            "Unless all rows are new to it, the figures are too high."
        ]
    if traces.VALUES not in training:
        compared = "only ids were compared" if has_ids and ids.notna().any() else "none is left out"
        return [
            f"This model was stored without a record of its training rows' values, so {compared}. "
            "Copies of them, or other rows of their patients, would make the figures too high. "
            "Train it again to have this checked."
        ]
    lacking = [*absent]
    if has_ids and ids.isna().all() and not known:
        lacking.append(str(_grouping(request).get("id") or "id"))
    if lacking:
        return [
            f"The file lacks {' and '.join(dict.fromkeys(lacking))}, which identified the cases "
            "in training. So rows of a case that the model was trained on cannot be left out, "
            "and would make the figures too high."
        ]
    if not has_ids and not known:
        return [
            "The training rows had no ids, so only exact copies of them can be recognised. Further "
            "rows of a training case would make the figures too high."
        ]
    columns = [*([ids] if has_ids else []), *known.values()]
    is_nameless = pd.concat(columns, axis=1).isna().all(axis=1)[scored]
    if is_nameless.any():
        return [
            f"{is_nameless.sum():,} rows have no id, and may be further rows of a training case."
        ]
    return []


def _genes(given: pd.DataFrame, request: Request) -> pd.Series | None:
    if "gene" not in request.training:
        return None
    names = filter(None, [_grouping(request).get("gene"), *GENE_NAMES])
    column = find_column(given, *names, source=place_of(request))
    return texts(given[column]).str.upper().fillna("unknown").rename("gene") if column else None


def _usual_scores(table: pd.DataFrame, request: Request) -> list[str]:
    """The file's columns for the scores that the model's run was compared with."""
    wanted = request.about.get("comparators") or {
        name: name for name in _grouping(request).get("comparators") or ()
    }
    found = (find_column(table, *names[::-1], source=place_of(request)) for names in wanted.items())
    return list(filter(None, found))
