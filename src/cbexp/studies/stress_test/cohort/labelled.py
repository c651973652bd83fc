"""A user's labelled cohort: read, checked, and split into parts."""

from __future__ import annotations

import logging
from pathlib import Path

import pandas as pd

from cbexp.dataset import Config
from cbexp.errors import InputError
from cbexp.files.columns import column_key
from cbexp.studies.stress_test.cohort.columns import KNOWN
from cbexp.studies.stress_test.cohort.parts import assign_parts
from cbexp.studies.stress_test.cohort.screening import screen
from cbexp.studies.stress_test.cohort.table import PatientTable

logger = logging.getLogger(__name__)

EXTERNAL = "external"
_NEVER_EMPTY = ("id", "patient", "label", "part", "date", "site")
_EXCLUSIONS_SHOWN = 10


def read_cohort(grouping: Config, with_other_columns: bool) -> tuple[pd.DataFrame, list[str]]:
    """The cohort, and the names of its further features.

    A row whose `problem` is not empty cannot be used, and has been reported.
    """
    table = PatientTable.read(Path(grouping["path"]), grouping["columns"])
    table.require(*grouping["columns"])
    ignored = {column_key(name) for name in grouping["ignore"]}
    others = [name for name in table.other_columns if column_key(name) not in ignored]
    if others and not with_other_columns:
        logger.warning(
            "%s: these columns are not read: %s. grouping.columns gives a column its role, and "
            "features=available makes the rest features.",
            *(table.path, ", ".join(others)),
        )
        others = []
    known = [name for name in KNOWN if name != "sex" and column_key(name) not in ignored]
    rows = _checked_rows(table, [*known, *others], grouping)
    rows["part"], returning = assign_parts(rows, grouping, table.path)
    rows.loc[returning, "problem"] = "the patient was tested before the hold-out began"
    _report(table.path, rows)
    if grouping["external"]:
        table = PatientTable.read(Path(grouping["external"]), grouping["columns"])
        table.require(*(["record"] if "record" in rows else []))
        external = _checked_rows(table, [*known, *others], grouping).assign(part=EXTERNAL)
        _report(table.path, external)
        # Another hospital numbers its patients in its own way.
        external[["id", "patient"]] = f"{EXTERNAL}/" + external[["id", "patient"]]
        rows = pd.concat([rows, external.reindex(columns=rows.columns)])
    return rows.reset_index(drop=True), others


def _checked_rows(table: PatientTable, names: list[str], grouping: Config) -> pd.DataFrame:
    table.require("patient", "label")
    rows, faults = table.parse(names)
    if rows.empty:
        raise InputError(f"{table.path} has no patients.")
    for name in rows.columns.intersection(_NEVER_EMPTY):
        faults = faults.combine_first(pd.Series(f"{name} is empty", rows.index[rows[name].isna()]))
    if len(faults):
        more = f" ({len(faults) - 1:,} more rows have faults)" * (len(faults) > 1)
        raise InputError(f"{table.path}, row {faults.index[0]}: {faults.iloc[0]}{more}.")
    if "id" not in rows:
        visit = 1 + rows.groupby("patient").cumcount()
        rows["id"] = rows["patient"].where(visit == 1, rows["patient"] + "#" + visit.astype("str"))
    rows["label"] = rows["label"].astype(int)
    if "record" not in rows or not grouping["leads"]:
        return rows.drop(columns="record", errors="ignore").assign(problem="")
    return rows.join(screen(rows, grouping["leads"], grouping["leads"], grouping["resting"]))


def _report(path: Path, rows: pd.DataFrame) -> None:
    lines = [
        f"row {number} ({row['id']}): {row['problem']}"
        for number, row in rows[rows["problem"] != ""].iterrows()
    ]
    if len(lines) == len(rows):
        raise InputError(
            f"{path}: no patient can be used. The first is {lines[0]}. Check grouping.leads and "
            "grouping.resting, or set grouping.leads=[] to leave the ECGs out."
        )
    if lines:
        logger.warning(
            "%s: %d of %d rows are left out. Each run lists them all in excluded.csv.\n  %s",
            *(path, len(lines), len(rows), "\n  ".join(lines[:_EXCLUSIONS_SHOWN])),
        )
