"""Which patients' ECGs can be used."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from joblib import Parallel, cpu_count, delayed

from cbexp import progress
from cbexp.studies.stress_test.features import require_ecg_extra, sources
from cbexp.studies.stress_test.signal.survey import Source, survey

_MOST_THREADS = 4  # Each holds a whole record.


def screen(
    rows: pd.DataFrame, leads: Sequence[str], needed: Sequence[str], resting: bool
) -> pd.DataFrame:
    """Each row's `record_hash`, and the `problem` with its needed leads, which is empty if none."""
    require_ecg_extra()

    def check(source: Source) -> tuple[str, str]:
        if not isinstance(source.reference, str):
            return "", "no record is named"
        found = survey(source)
        return found.content_hash, found.problem(needed)

    threads = Parallel(min(cpu_count(), _MOST_THREADS), "threading", return_as="generator")
    screened = []
    with progress.step("Checking ECGs", len(rows)) as advance:
        for result in threads(map(delayed(check), sources(rows, leads, resting))):
            screened.append(result)
            advance(1)
    return pd.DataFrame(screened, index=rows.index, columns=["record_hash", "problem"])
