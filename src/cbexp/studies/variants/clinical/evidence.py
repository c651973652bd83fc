"""ACMG PP3 and BP4 evidence, of the strengths that out-of-fold scores support within a gene."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cbexp.model.calibration import log_odds
from cbexp.studies.variants.clinical.likelihood import EvidenceThresholds, evidence_thresholds

NO_EVIDENCE = "none"
MIN_PER_CLASS = 5
"""The pathogenic and the benign training variants that a gene needs to get any evidence."""


@dataclass(frozen=True, eq=False)
class EvidenceScale:
    """Grades a score by how far it stands above or below its own gene's centre.

    Most rare MYH7 variants in training are pathogenic and most SCN5A ones are benign, so a pooled
    scale would count the gene as evidence. Here each gene's log odds are centred, and its two
    classes weigh the same.

    Attributes:
        centres: By gene, the log odds midway between the means of its two classes.
        thresholds: On the centred log odds.
    """

    centres: pd.Series
    thresholds: EvidenceThresholds

    @classmethod
    def fit(cls, training: pd.DataFrame) -> Self:
        """Read each training variant's `gene`, `label` and out-of-fold `score`."""
        rows = training.dropna(subset="score")
        classes = rows.assign(margin=log_odds(rows["score"].to_numpy())).groupby(["gene", "label"])
        counts, means = (
            classes["margin"].agg(statistic).unstack().reindex(columns=[0, 1])
            for statistic in ("size", "mean")
        )
        usable = (counts >= MIN_PER_CLASS).all(axis=1) & (means[1] > means[0])
        centres = means[usable].mean(axis=1)
        rows = rows[rows["gene"].isin(centres.index)]
        # Weighing a row by the other class's share balances a gene as Mantel and Haenszel do.
        weights = (rows["label"] - rows.groupby("gene")["label"].transform("mean")).abs()
        centred = _centred(centres, rows["gene"], rows["score"])
        return cls(
            centres, evidence_thresholds(centred, rows["label"].to_numpy(), weights.to_numpy())
        )

    def grade(self, genes: pd.Series, scores: pd.Series) -> pd.Series:
        """Codes such as `PP3_moderate`, `BP4_supporting` and `none`."""
        centred = _centred(self.centres, genes, scores)
        grades = pd.Series(NO_EVIDENCE, index=scores.index, dtype="str")
        for strength, threshold in self.thresholds.pathogenic.items():
            grades[centred >= threshold] = f"PP3_{strength}"
        for strength, threshold in self.thresholds.benign.items():
            grades[centred <= threshold] = f"BP4_{strength}"
        return grades


def _centred(centres: pd.Series, genes: pd.Series, scores: pd.Series) -> np.ndarray:
    return log_odds(scores.to_numpy()) - genes.map(centres).to_numpy(dtype=float, na_value=np.nan)
