"""How often the calls are right, gene by gene and for seen against unseen variants."""

from __future__ import annotations

from typing import Any

import pandas as pd
from scipy.stats import fisher_exact

from cbexp.stats.proportions import exact_interval

GENE_LEVEL = 0.9


def _outcomes(rows: pd.DataFrame) -> pd.DataFrame:
    high, low = rows["score"] >= rows["threshold_high"], rows["score"] <= rows["threshold_low"]
    right = (high & (rows["label"] == 1)) | (low & (rows["label"] == 0))
    return pd.DataFrame(
        {"n": 1, "n_positive": rows["label"], "confident": high | low, "right": right}
    )


def accuracy_by_gene(rows: pd.DataFrame) -> pd.DataFrame:
    """The accuracy of the confident calls, with exact 90% intervals.

    A bootstrap would give a gene whose few calls are all right an interval of no width.
    """
    counts = _outcomes(rows).groupby(rows["gene"]).sum()
    low, high = exact_interval(counts["right"], counts["confident"], GENE_LEVEL)
    accuracy = counts["right"] / counts["confident"]
    return counts.assign(confident_accuracy=accuracy, low=low, high=high).reset_index()


def seen_against_unseen(rows: pd.DataFrame) -> dict[str, Any]:
    """Overall accuracy on each side, and Fisher's two-sided test that it is the same."""
    right, seen = _outcomes(rows)["right"], rows["seen"].astype(bool)
    sides = {"seen": right[seen], "unseen": right[~seen]}
    record: dict[str, Any] = {f"{name}_n": len(side) for name, side in sides.items()}
    record |= {f"{name}_accuracy": side.mean() for name, side in sides.items()}
    table = [[side.sum(), (~side).sum()] for side in sides.values()]
    return record | {"p_value": fisher_exact(table).pvalue if seen.nunique() == 2 else None}
