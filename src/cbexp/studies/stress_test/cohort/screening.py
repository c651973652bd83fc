"""Which patients' ECGs can be used."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cbexp import progress
from cbexp.studies.stress_test.features import require_ecg_extra, sources
from cbexp.studies.stress_test.signal.survey import Survey, survey


def screen(
    rows: pd.DataFrame, leads: Sequence[str], needed: Sequence[str], resting: bool
) -> pd.DataFrame:
    """Each row's `record_hash`, and the `problem` with its needed leads, which is empty if none."""
    require_ecg_extra()
    screened = []
    with progress.step("Checking ECGs", len(rows)) as advance:
        for source in sources(rows, leads, resting):
            is_named = isinstance(source.reference, str)
            found = survey(source) if is_named else Survey(dict.fromkeys(leads, "no ECG is named"))
            screened.append((found.content_hash, found.problem(needed)))
            advance(1)
    return pd.DataFrame(screened, index=rows.index, columns=["record_hash", "problem"])
