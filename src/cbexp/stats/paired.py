"""Is one score better than another on the same rows?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from cbexp.stats.bootstrap import WEIGHTS_AT_ONCE, bootstrap_interval
from cbexp.stats.metrics import Metric

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """Ours minus theirs, with its interval."""

    estimate: float
    low: float
    high: float


def paired_interval(
    metric: Metric,
    labels: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    clusters: np.ndarray | None = None,
    *,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> Difference:
    """A bootstrap interval in which both sides are scored on the same resampled rows.

    It covers the choice of test rows, not the choice of training rows. Either side may have
    several rows of scores, such as the repeats of a cross-validation, whose metrics are averaged.
    """

    def mean(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.mean([metric(labels, one, weights) for one in np.atleast_2d(scores)], axis=0)

    def lead(weights: np.ndarray) -> np.ndarray:
        return mean(ours, weights) - mean(theirs, weights)

    interval = bootstrap_interval(
        lead, labels, clusters, level=level, resamples=resamples, seed=seed
    )
    return Difference(float(lead(np.ones(len(labels)))), *interval)


def permutation_test(
    metric: Metric,
    labels: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    *,
    swaps: int = 10_000,
    seed: int = 0,
) -> np.ndarray:
    """The one-sided p-value that `metric` is higher for ours, from swapping scores row by row.

    Swapping presumes one scale, so rank the two sides first if they have none in common. Negate a
    metric for which lower is better. One that stacks several measures gets a p-value for each.
    The observed assignment counts as one more swap, so the p-value is never 0.
    """
    # A swap only decides which of a row's two scores counts, so one sorted list serves them all.
    both_labels, both_scores = np.tile(labels, 2), np.concatenate([ours, theirs])

    def lead(swapped: np.ndarray) -> np.ndarray:
        ours_now = np.hstack([~swapped, swapped])
        return metric(both_labels, both_scores, ours_now) - metric(
            both_labels, both_scores, ~ours_now
        )

    observed = lead(np.zeros((1, len(labels)), dtype=bool))
    leads = _over_swaps(lead, len(labels), swaps, seed)
    # A swap that leaves the measure undefined says nothing either way.
    as_large, defined = (leads >= observed - _ROUNDING).sum(-1), np.isfinite(leads).sum(-1)
    return np.where(np.isnan(observed[..., 0]), np.nan, (1 + as_large) / (1 + defined))[()]


def _over_swaps(
    statistic: Callable[[np.ndarray], np.ndarray], size: int, swaps: int, seed: int
) -> np.ndarray:
    rng = np.random.default_rng(seed)
    batch = max(1, WEIGHTS_AT_ONCE // (2 * size))
    counts = [min(batch, swaps - done) for done in range(0, swaps, batch)]
    values = [statistic(rng.integers(2, size=(count, size), dtype=bool)) for count in counts]
    return np.concatenate(values, axis=-1)


def midranks(scores: np.ndarray) -> np.ndarray:
    """From 1, with ties at their mean rank. scipy.stats has it, but takes 0.3 s to import."""
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def delong_test(
    labels: np.ndarray, ours: np.ndarray, theirs: np.ndarray, *, level: float = 0.95
) -> tuple[Difference, float]:
    """The difference in ROC-AUC and its two-sided p-value (DeLong et al. 1988, by midranks)."""
    positive = np.asarray(labels) == 1
    if min(positive.sum(), (~positive).sum()) < 2:
        return Difference(np.nan, np.nan, np.nan), np.nan

    def outranked(rows: np.ndarray) -> np.ndarray:
        """For each of these rows, how much more of the other class it outranks with our score."""
        below = [
            midranks(one)[rows] - midranks(one[rows]) for one in map(np.asarray, (ours, theirs))
        ]
        return (below[0] - below[1]) / (~rows).sum()

    of_positives, of_negatives = outranked(positive), outranked(~positive)
    estimate = float(of_positives.mean())
    error = np.sqrt(sum(one.var(ddof=1) / len(one) for one in (of_positives, of_negatives)))
    margin = float(error * ndtri((1 + level) / 2))
    p_value = 2 * ndtr(-abs(estimate) / error) if error else float(estimate == 0)
    return Difference(estimate, estimate - margin, estimate + margin), float(p_value)
