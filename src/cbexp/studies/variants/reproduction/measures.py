"""The rows of the paper's tables, by the names that `printed.yaml` gives them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from cbexp.stats import metrics
from cbexp.stats.metrics import Metric
from cbexp.studies.variants.evaluation.tools import CERTAINTIES

LOWER_IS_BETTER = ("Brier", "indeterminate share")
_RANKING = {"PR-AUC": metrics.pr_auc, "ROC-AUC": metrics.roc_auc, "Brier": metrics.brier}


def measure_named(name: str, certainty: int = 90) -> Metric:
    """It gives a fraction."""

    def of_calls(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
        values = metrics.call_metrics(labels, scores, *CERTAINTIES[certainty], weights)
        values["indeterminate_share"] = 1 - values["confident_share"]
        return values[name.lower().replace(" ", "_")]

    return _RANKING.get(name, of_calls)


def scale(name: str) -> int:
    """Tables print per cent, but for these two."""
    return 1 if name in ("Brier", "MCC") else 100
