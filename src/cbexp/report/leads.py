"""How far a model is ahead, and how sure that is."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import pandas as pd

from cbexp.dataset import clusters_of
from cbexp.stats import metrics, within
from cbexp.stats.intervals import class_sizes, if_supported
from cbexp.stats.paired import Difference, delong_test, midranks, paired_interval, permutation_test

_SWAPS, _FEWEST_SWAPS, _SWAPPED_ROWS = 10_000, 1_000, 5_000_000


@dataclass(frozen=True)
class Lead:
    """A run against one comparator, on the rows that both score.

    Attributes:
        ours: One row of scores for each repeat of the cross-validation.
        groups: What PR-AUC is taken within, if it is not pooled.
        clusters: Rows that are not independent. The two tests presume there are none.
    """

    labels: np.ndarray
    ours: np.ndarray
    theirs: np.ndarray
    groups: np.ndarray | None
    clusters: np.ndarray | None

    @classmethod
    def of(cls, repeats: list[pd.DataFrame], column: str, within_column: str | None) -> Lead:
        shared = [rows[rows[column].notna()] for rows in repeats]
        return cls(
            shared[0]["label"].to_numpy(dtype=int),
            np.stack([rows["score"] for rows in shared]),
            # A baseline that is fitted in the folds differs between repeats, as we do.
            np.stack([rows[column].to_numpy(dtype=float) for rows in shared]),
            pd.factorize(shared[0][within_column])[0] if within_column else None,
            clusters_of(shared[0]),
        )

    @cached_property
    def pr_auc(self) -> Difference:
        metric = within.pr_auc_metric(self.labels, self.groups)
        lead = paired_interval(metric, self.labels, self.ours, self.theirs, self.clusters)
        sizes = class_sizes(self.labels, self.clusters)
        return Difference(lead.estimate, *if_supported(lead.low, lead.high, sizes))

    def permutation_p(self) -> float:
        """For PR-AUC, on ranks, since the two scales need have nothing in common."""
        if self.clusters is not None:
            return np.nan
        swaps = int(np.clip(_SWAPPED_ROWS // len(self.labels), _FEWEST_SWAPS, _SWAPS))
        ours, theirs = midranks(self.ours[0]), midranks(self.theirs[0])
        return float(permutation_test(metrics.pr_auc, self.labels, ours, theirs, swaps=swaps))

    def delong_p(self) -> float:
        if self.clusters is not None:
            return np.nan
        return delong_test(self.labels, self.ours[0], self.theirs[0])[1]


class LeadVerdict(IntEnum):
    """What the 95% interval of a lead allows one to say, from the worst to the best."""

    BEHIND = auto()
    WITHIN_NOISE = auto()
    UNTESTED = auto()
    AHEAD = auto()

    @classmethod
    def of(cls, lead: Difference) -> LeadVerdict:
        if np.isnan(lead.low):
            return cls.UNTESTED
        return cls.AHEAD if lead.low > 0 else cls.BEHIND if lead.high < 0 else cls.WITHIN_NOISE
