"""Read a table that a model of this study is to score."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from cbexp.dataset import Batch, Request
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import IN_MEMORY, codes, find_column, find_columns, listing, texts
from cbexp.files.numbers import parse_numbers
from cbexp.files.tables import read_chunks
from cbexp.studies.tabular.features import categories, levels_by_column
from cbexp.studies.tabular.roles import NOT_ANNOTATED
from cbexp.studies.tabular.table import RENAMED

NO_VALUES = "every feature is missing"
_LISTED = 50


def read_inputs(request: Request) -> Iterator[Batch]:
    source = request.source
    wanted = {name: name.removesuffix(RENAMED) for name in request.inputs}
    if not isinstance(source, Path | pd.DataFrame):
        raise ConfigError(
            f"This model was trained on a table, and scores a table with the same columns: "
            f"{listing(wanted.values(), _LISTED)}."
        )
    place = source if isinstance(source, Path) else IN_MEMORY
    id_name = request.about["config"]["grouping"]["id"] or "id"
    # By the spelling that training had, a row is recognised although `100` became `100.0`.
    trained = request.training["id"].groupby(codes(request.training["id"])).first()
    for chunk in read_chunks(source, expect=wanted.values()):
        given = chunk.reset_index(drop=True)
        rows, reasons = _parsed(given, _find_columns(given, wanted, place), request.features)
        if id_column := find_column(given, str(id_name), source=place):
            ids = texts(given.loc[rows.index, id_column])
            rows = rows.assign(id=codes(ids).map(trained).astype("str").fillna(ids))
        yield Batch(given, chunk.index, rows, reasons)


def read_rows(request: Request, table: pd.DataFrame) -> Batch:
    columns = {name: name for name in request.inputs}
    return Batch(table, table.index, *_parsed(table, columns, request.features))


def _find_columns(table: pd.DataFrame, wanted: dict[str, str], place: Path | str) -> dict[str, str]:
    spellings = {name: [column] for name, column in wanted.items() if column not in table}
    found = find_columns(table, spellings, place)
    if absent := [wanted[name] for name in spellings if name not in found]:
        raise InputError(
            f"{place} lacks columns that the model was trained on: {listing(absent, _LISTED)}. A "
            "whole column is never imputed. Add them, or train on the columns that you have."
        )
    return wanted | found


def _parsed(
    table: pd.DataFrame, columns: dict[str, str], features: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """The model's inputs for the sound rows, and the first fault of each other one."""
    values, faults = {}, [texts(table[NOT_ANNOTATED]).dropna()] if NOT_ANNOTATED in table else []
    numeric, levels = set(features), levels_by_column(columns, features)
    for name, column in columns.items():
        if name in numeric:
            values[name], fault = parse_numbers(table[column])
        else:
            known = levels.get(name, [])
            values[name] = categories(table[column], known)
            strange = values[name][~values[name].isin(known)].dropna()
            fault = f"{column} '" + strange.str.slice(0, 40) + f"' is none of {listing(known, 20)}"
        faults.append(fault)
    rows = pd.DataFrame(values)
    empty = pd.Series(NO_VALUES, index=rows.index[rows.isna().all(axis=1)], dtype="str")
    reasons = pd.concat([*faults, empty])
    return rows.drop(index=reasons.index), reasons[~reasons.index.duplicated()].sort_index()
