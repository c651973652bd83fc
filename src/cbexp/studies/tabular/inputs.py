"""Read a table that a model of this study is to score."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from cbexp.dataset import Batch, Request
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import find_column, texts
from cbexp.files.numbers import parse_numbers
from cbexp.files.tables import read_chunks
from cbexp.studies.tabular.features import categories, levels_of
from cbexp.studies.tabular.roles import NOT_ANNOTATED
from cbexp.studies.tabular.table import RENAMED

NO_VALUES = "every feature is missing"


def read_inputs(request: Request) -> Iterator[Batch]:
    source = request.source
    wanted = {name: name.removesuffix(RENAMED) for name in request.inputs}
    if not isinstance(source, Path | pd.DataFrame):
        raise ConfigError(
            f"This model was trained on a table, and scores a table with the same columns: "
            f"{', '.join(wanted.values())}."
        )
    place = source if isinstance(source, Path) else "The table"
    id_name = request.about["config"]["grouping"]["id"] or "id"
    for chunk in read_chunks(source, expect=wanted.values()):
        given = chunk.reset_index(drop=True)
        rows, reasons = _parsed(given, _find_columns(given, wanted, place), request.features)
        if id_column := find_column(given, str(id_name), source=place):
            rows = rows.assign(id=texts(given.loc[rows.index, id_column]))
        yield Batch(given, chunk.index, rows, reasons)


def read_rows(request: Request, table: pd.DataFrame) -> Batch:
    columns = {name: name for name in request.inputs}
    return Batch(table, table.index, *_parsed(table, columns, request.features))


def _find_columns(table: pd.DataFrame, wanted: dict[str, str], place: Path | str) -> dict[str, str]:
    found = {
        name: column if column in table else find_column(table, column, source=place)
        for name, column in wanted.items()
    }
    if absent := [wanted[name] for name, column in found.items() if column is None]:
        raise InputError(
            f"{place} lacks columns that the model was trained on: {', '.join(absent)}. A whole "
            "column is never imputed. Add them, or train on the columns that you have."
        )
    return {name: column for name, column in found.items() if column}


def _parsed(
    table: pd.DataFrame, columns: dict[str, str], features: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """The model's inputs for the sound rows, and the first fault of each other one."""
    values, faults = {}, [texts(table[NOT_ANNOTATED]).dropna()] if NOT_ANNOTATED in table else []
    for name, column in columns.items():
        if name in features:
            values[name], fault = parse_numbers(table[column])
        else:
            values[name], levels = categories(table[column]), levels_of(name, features)
            strange = values[name][values[name].notna() & ~values[name].isin(levels)]
            fault = f"{column} '" + strange.str.slice(0, 40) + f"' is none of {', '.join(levels)}"
        faults.append(fault)
    rows = pd.DataFrame(values)
    empty = pd.Series(NO_VALUES, index=rows.index[rows.isna().all(axis=1)], dtype="str")
    reasons = pd.concat([*faults, empty])
    return rows.drop(index=reasons.index), reasons[~reasons.index.duplicated()].sort_index()
