"""What the calls are worth in a diagnostic series and in the general population."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from cbexp.stats.prevalence import predictive_values, share_in_cases, share_in_population

# The paper's share of patients and of controls with a rare missense variant, and the prevalence.
_BURDENS = {"cm": (0.27, 0.11, 1 / 250 + 1 / 500), "arrhythmia": (0.18, 0.05, 1 / 2000 + 1 / 1000)}


def pathogenic_shares(panel: str) -> dict[str, float]:
    cases, controls, prevalence = _BURDENS[panel]
    return {
        "diagnostic series": share_in_cases(cases, controls),
        "general population": share_in_population(cases, controls, prevalence),
    }


def values_by_setting(rows: pd.DataFrame, shares: Mapping[str, float]) -> Iterator[dict[str, Any]]:
    columns = rows[["label", "score", "threshold_low", "threshold_high"]].to_numpy(dtype=float)
    labels, scores, low, high = columns.T
    for setting, share in shares.items():
        ppv, npv = predictive_values(labels, scores, share, low, high)
        yield {"setting": setting, "pathogenic_share": share, "ppv": ppv, "npv": npv}
