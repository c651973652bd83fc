"""Intervals for a share."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv


def exact_interval(
    successes: ArrayLike, trials: ArrayLike, level: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's two-sided bounds. Without a trial they are 0 and 1."""
    hits = np.asarray(successes, dtype=np.float64)
    misses, tail = np.asarray(trials) - hits, (1 - level) / 2
    return (
        np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0),
        np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1),
    )
