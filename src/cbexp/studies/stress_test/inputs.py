"""A table of new patients for `predict`. Each gets a score, or the reason why not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cbexp.dataset import Batch, Request
from cbexp.errors import ConfigError
from cbexp.studies.stress_test.cohort.columns import ESTIMATE, FLAGS, KNOWN, MARKS, MEASUREMENTS
from cbexp.studies.stress_test.cohort.screening import INVERTED, screen
from cbexp.studies.stress_test.cohort.table import PatientTable
from cbexp.studies.stress_test.features import PatientFeatures, sources
from cbexp.tables.accounting import Faults, first_faults
from cbexp.tables.ranges import Guard


def read_inputs(request: Request) -> Iterator[Batch]:
    if not isinstance(request.source, Path | pd.DataFrame):
        raise ConfigError("A stress-test model scores a table of patients. Give it a file.")
    table = PatientTable.read(request.source, request.about["config"]["grouping"]["columns"])
    table = table.with_others([name for name in request.inputs if name not in KNOWN])
    table.require(*(name for name in request.inputs if name not in MARKS))
    # Phase marks count where they are given, whether or not the training cohort had any.
    read = list(dict.fromkeys([*request.inputs, *(MARKS if "record" in request.inputs else ())]))
    rows, faults = table.parse(["id", "patient", *read])
    ids, seen = _among_training(rows, request.training)
    rows = rows.reindex(columns=read).assign(id=ids)
    is_empty = rows.isna().all() & (len(faults) < len(rows))
    units = Guard(request.transformer.ranges_).check_columns(rows, is_empty, len(rows), table.path)
    numbers = table.cells.index
    faults = faults.set_axis(numbers.get_indexer(faults.index))
    batch = _checked(rows.reset_index(drop=True), faults, units, request.transformer)
    given = table.cells.reset_index(drop=True)
    yield replace(batch, given=given, numbers=numbers, seen=seen.reset_index(drop=True))


def _among_training(rows: pd.DataFrame, training: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each row's id as the training table has it, and whether the model has seen its patient."""
    given = rows.reindex(columns=["id", "patient"]).astype("str")
    trained = training.reindex(columns=["id", "patient"]).dropna().drop_duplicates("id")
    ids = given["id"]
    if "id" not in rows:  # A patient's number names their test only if they have one.
        repeated = [each["patient"][each["patient"].duplicated()] for each in (given, trained)]
        ids = given["patient"].mask(given["patient"].isin(pd.concat(repeated)))
    # Tests and patients may be numbered alike, so an id counts only for its own patient.
    owners = ids.map(trained.set_index("id")["patient"])
    is_anothers = owners.notna() & given["patient"].notna() & (owners != given["patient"])
    known = given["patient"].isin(trained["patient"]).astype("boolean")
    return ids.mask(is_anothers), known.mask(given["patient"].isna() | trained.empty)


def read_rows(request: Request, table: pd.DataFrame) -> Batch:
    checked = list(table.columns.intersection([*MEASUREMENTS, *FLAGS]))
    _, faults = PatientTable(Path("The rows"), table, {name: name for name in checked}).parse(
        checked
    )
    return _checked(table, faults, {}, request.transformer)


def _checked(
    rows: pd.DataFrame, faults: pd.Series, units: dict[str, str], model: PatientFeatures
) -> Batch:
    # The known measures have fixed limits, which know more about patients than one cohort does.
    learned = {
        name: own for name, own in model.ranges_.items() if name in units or name not in KNOWN
    }
    implausible = Guard(learned).row_faults(rows, units)
    ecgs = _screened(rows, model)
    unusable = Faults.detailed("unusable ECG", ecgs.loc[ecgs["problem"] != "", "problem"])
    refused = first_faults(
        [Faults.detailed("faulty value", faults), *implausible, *_gaps(rows, model), unusable]
    )
    inverted = ecgs.loc[ecgs[INVERTED] != "", INVERTED].drop(refused.index, errors="ignore")
    return Batch(
        given=rows,
        numbers=rows.index,
        rows=rows.drop(index=refused.index),
        reasons=refused["reason"],
        reason_kinds=refused["kind"],
        notes="the ECG looks inverted in " + inverted.astype("str"),
        no_low_call=pd.Series("an inverted lead can hide ST depression", inverted.index),
    )


def _screened(rows: pd.DataFrame, model: PatientFeatures) -> pd.DataFrame:
    if not model.leads_read:
        return pd.DataFrame({"problem": "", INVERTED: ""}, index=rows.index)
    return screen(sources(rows, model.leads, model.resting), model.leads_read, rows.index)


def _gaps(rows: pd.DataFrame, model: PatientFeatures) -> Iterator[Faults]:
    """The rows that lack something which is never imputed."""
    if model.needs_cardiologist:
        yield Faults.plain("no cardiologist's estimate", rows.index[rows[ESTIMATE].isna()])
    if not model.leads_read:
        is_blank = rows.reindex(columns=model.features).isna().all(axis=1)
        yield Faults.plain("every variable is missing", rows.index[is_blank])
