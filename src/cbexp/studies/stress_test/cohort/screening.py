"""Which patients' ECGs can be used, and the warnings about those left out or in doubt."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import pandas as pd
from joblib import Parallel, cpu_count, delayed

from cbexp import progress
from cbexp.errors import InputError
from cbexp.studies.stress_test.features import require_ecg_extra, sources
from cbexp.studies.stress_test.settings import CohortGrouping
from cbexp.studies.stress_test.signal.survey import EcgSource, survey

logger = logging.getLogger(__name__)

INVERTED = "inverted_leads"

_ROWS_SHOWN = 10
_MOST_THREADS = 4  # Each holds a whole record.


def screen(records: Sequence[EcgSource], needed: Sequence[str], index: pd.Index) -> pd.DataFrame:
    """Each record's `record_hash`, the `problem` with its needed leads, and which are `INVERTED`.

    The last two are empty texts where all is well.
    """
    require_ecg_extra()

    def check(source: EcgSource) -> tuple[str, str, str]:
        if not isinstance(source.reference, str):
            return "", "no record is named", ""
        found = survey(source)
        inverted = ", ".join(name for name in needed if name in found.inverted)
        return found.content_hash, found.problem(needed), inverted

    threads = Parallel(min(cpu_count(), _MOST_THREADS), "threading", return_as="generator")
    screened = []
    with progress.step("Checking ECGs", len(records)) as advance:
        for result in threads(map(delayed(check), records)):
            screened.append(result)
            advance(1)
    return pd.DataFrame(screened, index=index, columns=["record_hash", "problem", INVERTED])


def screen_cohort(rows: pd.DataFrame, grouping: CohortGrouping) -> pd.DataFrame:
    """Training needs every lead, so that all algorithms see the same patients."""
    leads = grouping.leads
    return screen(sources(rows, leads, grouping.resting), leads, rows.index)


def report_exclusions(path: object, rows: pd.DataFrame) -> None:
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
            *(path, len(lines), len(rows), "\n  ".join(lines[:_ROWS_SHOWN])),
        )


def report_inverted(path: object, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Warn of the tests with a lead that looks inverted, and give the run's table of them."""
    if INVERTED not in rows or (flagged := rows.loc[rows[INVERTED] != "", ["id", INVERTED]]).empty:
        return {}
    counts = flagged[INVERTED].str.split(", ").explode().value_counts()
    logger.warning(
        "%s: %d of %d ECGs have a lead that looks inverted (%s). They are kept, because about 1 "
        "in 100 upright leads looks so. If you have many more, check the cables and the sign of "
        "the gain. Each run lists them in %s.csv.",
        *(path, len(flagged), len(rows)),
        *(", ".join(f"{name} in {count}" for name, count in counts.items()), INVERTED),
    )
    return {INVERTED: flagged}
