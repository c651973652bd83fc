"""Read a table that a model of a plain table is to score."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pandas.api.extensions import ExtensionArray

from cbexp.dataset import Batch, Request
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import IN_MEMORY, codes, find_column, find_each, listing, texts
from cbexp.files.numbers import mark_of, parse_columns
from cbexp.files.tables import read_chunks
from cbexp.tables.accounting import Faults, first_faults
from cbexp.tables.features import RENAMED, Spellings, TableFeatures, levels_by_column
from cbexp.tables.ranges import NO_RANGES, Guard
from cbexp.tables.roles import NOT_ANNOTATED

NO_VALUES = "every feature is missing"
_LISTED = 50
_SAMPLED_ROWS = 1000


class _Values(NamedTuple):
    """A table's cells as the model reads them, and the faults of those that it cannot read."""

    rows: pd.DataFrame
    faults: list[Faults]
    is_empty: pd.Series


def read_inputs(request: Request, id_name: str = "id") -> Iterator[Batch]:
    source = request.source
    wanted = {name: name.removesuffix(RENAMED) for name in request.inputs}
    if not isinstance(source, Path | pd.DataFrame):
        raise ConfigError(
            f"This model was trained on a table, and scores a table with the same columns: "
            f"{listing(wanted.values(), _LISTED)}."
        )
    place = source if isinstance(source, Path) else IN_MEMORY
    # By the spelling that training had, a row is recognised although `100` became `100.0`.
    trained = request.training["id"].groupby(codes(request.training["id"])).first()
    chunks = read_chunks(source, expect=wanted.values())
    head = list(islice(chunks, 2))
    columns = _find_columns(head[0], wanted, place)
    is_long, chunks = len(head) > 1, chain(iter(head), chunks)
    del head  # Or these pieces would stay in memory to the end.
    guard, units = _guard(request), None
    for chunk in chunks:
        given = chunk.reset_index(drop=True)
        values = _read_values(given, columns, request)
        if units is None:
            whole, count = values, len(given)
            doubtful = guard.doubtful_columns(values.rows, values.is_empty) if is_long else []
            # A pipe can be read only once, so its first piece must speak for it.
            if doubtful and isinstance(source, Path) and source.is_file():
                again = read_chunks(source, expect=wanted.values())
                whole, count = _survey(again, {c: columns[c] for c in doubtful}, request)
            units = guard.check_columns(whole.rows, whole.is_empty, count, place)
        rows, faults = _judged(values, guard, units, request.places)
        if id_column := find_column(given, id_name, source=place):
            ids = texts(given.loc[rows.index, id_column])
            rows = rows.assign(id=codes(ids).map(trained).astype("str").fillna(ids))
        reasons, kinds, notes = faults["reason"], faults["kind"], guard.notes(rows)
        yield Batch(given, chunk.index, rows, reasons, reason_kinds=kinds, notes=notes)


def read_rows(request: Request, table: pd.DataFrame) -> Batch:
    columns = {name: name for name in request.inputs}
    values = _read_values(table, columns, request)
    rows, faults = _judged(values, _guard(request), {}, request.places)
    return Batch(table, table.index, rows, faults["reason"], reason_kinds=faults["kind"])


def _guard(request: Request) -> Guard:
    knows_ranges = isinstance(request.transformer, TableFeatures)
    return Guard(request.transformer.ranges_ if knows_ranges else NO_RANGES)


def _find_columns(table: pd.DataFrame, wanted: dict[str, str], place: Path | str) -> dict[str, str]:
    found = find_each(table, wanted.values(), place)
    if absent := [column for column in wanted.values() if column not in found]:
        raise InputError(
            f"{place} lacks columns that the model was trained on: {listing(absent, _LISTED)}. A "
            "whole column is never imputed. Add them, or train on the columns that you have."
        )
    return {name: found[column] for name, column in wanted.items()}


def _survey(
    chunks: Iterator[pd.DataFrame], columns: dict[str, str], request: Request
) -> tuple[_Values, int]:
    """A sample of these columns from all through a file, and its number of rows."""
    samples, is_empty, count = [], pd.Series(True, list(columns)), 0
    for chunk in chunks:
        values = _read_values(chunk, columns, request)
        samples.append(values.rows.iloc[:: 1 + len(chunk) // _SAMPLED_ROWS])
        is_empty &= values.is_empty
        count += len(chunk)
    return _Values(pd.concat(samples), [], is_empty), count


def _read_values(table: pd.DataFrame, columns: dict[str, str], request: Request) -> _Values:
    """`columns` has the table's heading for each of the model's inputs."""
    features = dict.fromkeys([*request.features, *request.own_features])
    levels = levels_by_column(columns, features)
    wanted = set(columns.values())
    given = {heading: column for heading, column in table.items() if heading in wanted}
    cells = {name: given[heading] for name, heading in columns.items()}
    order = {name: place for place, name in enumerate(columns)}

    words = {name: texts(cells.pop(name)).array for name in request.places if name in cells}
    numeric = [name for name in cells if name in features or name not in levels]
    values, unread, owners = parse_columns([cells.pop(name) for name in numeric], mark_of(table))
    faults = [_cell_faults("unreadable number", unread, [order[numeric[at]] for at in owners])]
    for name, column in cells.items():  # Only the categories are left.
        words[name], unknown = _read_category(column, levels[name])
        if unknown is not None:
            faults.append(_cell_faults("unknown category", unknown, order[name]))

    numbers = pd.DataFrame(values.T, table.index, numeric) if numeric else None
    rows = pd.concat([numbers, pd.DataFrame(words, table.index)], axis=1)[list(columns)]
    faulty = pd.concat(faults)
    is_empty = ~rows.notna().to_numpy().any(axis=0)
    is_empty[faulty["column"].to_numpy(int)] = False
    notes = texts(table[NOT_ANNOTATED]).dropna() if NOT_ANNOTATED in table else pd.Series()
    found = [Faults("not annotated", notes), *_of_first_faulty_column(faulty)]
    return _Values(rows, found, pd.Series(is_empty, list(columns)))


def _read_category(column: pd.Series, known: list[str]) -> tuple[ExtensionArray, pd.Series | None]:
    """Each cell's level and, if the model does not know some, the faults of their rows."""
    spellings = Spellings.of(column, known)
    levels, is_strange = spellings.cells(), ~spellings.are({None, *known})
    if not is_strange.any():
        return levels, None
    shown = pd.Series(levels, column.index)[is_strange].str.slice(0, 40)
    return levels, f"{column.name} '" + shown + f"' is none of {listing(known, 20)}"


def _cell_faults(kind: str, reasons: pd.Series, column: int | list[int]) -> pd.DataFrame:
    """By row: the `reason`, its `kind`, and the place of its `column` among the inputs."""
    return reasons.to_frame("reason").assign(kind=kind, column=column)


def _of_first_faulty_column(cell_faults: pd.DataFrame) -> list[Faults]:
    """One fault for each row."""
    in_order = cell_faults.sort_values("column", kind="stable")
    first = in_order[~in_order.index.duplicated()]
    return [Faults(str(kind), reasons) for kind, reasons in first.groupby("kind")["reason"]]


def _judged(
    values: _Values, guard: Guard, units: dict[str, str], places: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The model's inputs for the sound rows, and the first fault of each other one."""
    rows = values.rows
    is_blank = rows.drop(columns=list(places), errors="ignore").isna().to_numpy().all(axis=1)
    empty = Faults.plain(NO_VALUES, rows.index[is_blank])
    faults = first_faults([*values.faults, *guard.row_faults(rows, units), empty])
    return rows.drop(index=faults.index) if len(faults) else rows, faults
