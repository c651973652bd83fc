"""The paper's measures.

Every function reduces the last axis and broadcasts over the others, so one call scores all the
trials of a fold, all bootstrap resamples (as `weights`) or all permutations. An undefined value
is NaN.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbexp.stats import DEFAULT_HIGH, DEFAULT_LOW

Metric = Callable[..., np.ndarray]
"""Called as `metric(labels, scores, weights)`."""

METRIC_TITLES = {
    "pr_auc": "PR-AUC",
    "roc_auc": "ROC-AUC",
    "brier": "Brier score",
    "log_loss": "log loss",
    "tuned_mcc": "tuned MCC",
    "mcc": "MCC",
}
LOSSES = ("brier", "log_loss")
"""The measures for which lower is better."""
LEAST_CHANCE = 1e-6
"""A score is taken to be this far from 0 and 1, so that one mistake costs a finite loss."""

_TINY = 1e-100
"""Stands in for a zero denominator whose quotient is 0 anyway, or is then multiplied by 0."""


def _ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.not_equal(denominator, 0), np.divide(numerator, denominator), np.nan)[()]


def _per_row(weights: ArrayLike, rows: int) -> np.ndarray:
    return np.asarray(weights, dtype=np.float64) if np.ndim(weights) else np.full(rows, weights)


def ranked_counts(
    labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """True and false positives as the threshold falls, starting from (0, 0).

    Tied rows all carry the counts at the end of their tie, so they form one step of the curve.
    """
    scores = np.asarray(scores, dtype=np.float64)
    positive = np.asarray(labels) * np.asarray(weights, dtype=np.float64)
    order = np.argsort(-scores, axis=-1)
    shape = np.broadcast_shapes(scores.shape, positive.shape)

    def in_order(values: np.ndarray) -> np.ndarray:
        if values.shape == order.shape == shape[-1:]:  # Small and frequent, so worth a short cut.
            return values[order]
        values, places = np.broadcast_arrays(values, order)
        return np.take_along_axis(values, places, axis=-1)

    ends_tie = np.diff(in_order(scores), append=-np.inf) != 0

    def accumulate(values: np.ndarray) -> np.ndarray:
        counts = np.zeros((*shape[:-1], shape[-1] + 1))
        at_ends = np.where(ends_tie, np.cumsum(in_order(values), axis=-1), np.inf)
        counts[..., 1:] = np.minimum.accumulate(at_ends[..., ::-1], axis=-1)[..., ::-1]
        return counts

    return accumulate(positive), accumulate(np.asarray(weights) - positive)


class _Steps(NamedTuple):
    """The steps of a curve: true positives and rows called before each, and what each adds."""

    true: np.ndarray
    called: np.ndarray
    gained: np.ndarray
    widened: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray


def _steps(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike) -> _Steps:
    if np.ndim(weights) == 2 and np.ndim(scores) == np.ndim(labels) == 1:
        return _rising_steps(np.asarray(labels), np.asarray(scores), np.asarray(weights))
    true, false = ranked_counts(labels, scores, weights)
    called = true + false
    before = true[..., :-1], called[..., :-1]
    return _Steps(*before, np.diff(true), np.diff(called), true[..., -1], false[..., -1])


def _rising_steps(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> _Steps:
    """For many weightings of one ranking. Steps without a positive row add no area."""
    order = np.argsort(scores)[::-1]
    edges = np.append(np.flatnonzero(np.diff(scores[order], prepend=np.nan)), len(order))
    is_positive = labels[order] == 1
    passed = np.cumulative_sum(is_positive, include_initial=True)[edges]
    rising = np.flatnonzero(np.diff(passed))

    def running(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        # Whole numbers add up several times faster.
        kind = np.float64 if weights.dtype.kind == "f" else np.int32
        sums = np.cumulative_sum(weights.take(rows, -1), axis=-1, dtype=kind, include_initial=True)
        return sums.take(places, -1).astype(np.float64)

    true = running(order[is_positive], passed[np.append(rising, -1)])
    called = running(order, edges[np.concatenate([rising, rising + 1, [-1]])])
    before, after, total = np.split(called, [len(rising), -1], axis=-1)
    totals = true[:, -1], total[:, 0] - true[:, -1]
    return _Steps(true[:, :-1], before, np.diff(true), after - before, *totals)


def pr_auc(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    """The exact area under the Davis-Goadrich precision-recall curve. It needs both classes."""
    true, called, gained, widened, positives, negatives = _steps(labels, scores, weights)
    # Along a step, true positives are linear in the number called, which gives a closed form.
    slope = gained / np.maximum(widened, _TINY)
    growth = np.log1p(widened / np.maximum(called, _TINY))
    areas = slope * (gained + (true - slope * called) * growth)
    return _ratio(areas.sum(axis=-1), positives * (negatives > 0))


def average_precision(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    true, called, gained, widened, positives, negatives = _steps(labels, scores, weights)
    precision = (true + gained) / np.maximum(called + widened, _TINY)
    return _ratio(np.vecdot(gained, precision), positives * (negatives > 0))


def roc_auc(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    true, called, gained, widened, positives, negatives = _steps(labels, scores, weights)
    # A positive row loses to the negatives before its step, and to half of those tied with it.
    lost = np.vecdot(gained, called - true + (widened - gained) / 2)
    return 1 - _ratio(lost, positives * negatives)


def brier(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    errors = (np.asarray(scores) - np.asarray(labels)) ** 2
    counted = _per_row(weights, errors.shape[-1])
    return _ratio(np.vecdot(errors, counted), counted.sum(axis=-1))


def log_loss(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    of_truth = np.where(np.equal(labels, 1), scores, np.subtract(1, scores))
    losses = -np.log(of_truth.clip(LEAST_CHANCE, 1 - LEAST_CHANCE))
    counted = _per_row(weights, losses.shape[-1])
    return _ratio(np.vecdot(losses, counted), counted.sum(axis=-1))


def call_metrics(
    labels: ArrayLike,
    scores: ArrayLike,
    low: ArrayLike = DEFAULT_LOW,
    high: ArrayLike = DEFAULT_HIGH,
    weights: ArrayLike = 1.0,
) -> dict[str, np.ndarray]:
    """Measures of the three-way call: positive at `high` or above, negative at `low` or below.

    TPR, TNR and overall accuracy count an indeterminate call as wrong. MCC counts it as negative.
    """
    positive = np.asarray(labels) == 1
    is_high, is_low = np.greater_equal(scores, high), np.less_equal(scores, low)
    counted = _per_row(weights, positive.shape[-1])

    def count(rows: np.ndarray) -> np.ndarray:
        return np.vecdot(counted, rows.astype(np.float64))

    positives, negatives = count(positive), count(~positive)
    true_high, false_high = count(is_high & positive), count(is_high & ~positive)
    true_low, false_low = count(is_low & ~positive), count(is_low & positive)
    total, highs, lows = positives + negatives, true_high + false_high, true_low + false_low
    return {
        "mcc": _ratio(
            true_high * negatives - false_high * positives,
            np.sqrt(positives * negatives * highs * (total - highs)),
        ),
        "overall_accuracy": _ratio(true_high + true_low, total),
        "confident_share": _ratio(highs + lows, total),
        "confident_accuracy": _ratio(true_high + true_low, highs + lows),
        "tpr": _ratio(true_high, positives),
        "tnr": _ratio(true_low, negatives),
        "ppv": _ratio(true_high, highs),
        "npv": _ratio(true_low, lows),
    }


RANKING = {"pr_auc": pr_auc, "average_precision": average_precision, "roc_auc": roc_auc}
"""The measures that hold for any score, probability or not."""


def all_metrics(
    labels: ArrayLike,
    scores: ArrayLike,
    low: ArrayLike = DEFAULT_LOW,
    high: ArrayLike = DEFAULT_HIGH,
    class_weights: ArrayLike = 1.0,
) -> dict[str, np.ndarray]:
    return {
        **{name: metric(labels, scores) for name, metric in RANKING.items()},
        "brier": brier(labels, scores, class_weights),
        **call_metrics(labels, scores, low, high, class_weights),
    }


def balancing_weights(labels: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 under which the two classes count equally."""
    return len(labels) / 2 / np.bincount(labels)[labels]


def mean_over_runs(name: str, values: Sequence[float]) -> float:
    """A metric's mean over the repeats or seeds that define it; NaN if none does.

    For MCC the others count as 0. They made no positive call, and leaving them out would flatter.
    """
    defined = [value for value in values if not np.isnan(value)]
    counted = values if name.endswith("mcc") else defined
    return sum(defined) / len(counted) if defined else np.nan
