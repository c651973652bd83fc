"""From a probability to a low, indeterminate or high call."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from cbexp.algorithms.state import State
from cbexp.errors import ConfigError


@dataclass(frozen=True)
class Thresholds:
    """Scores at or below `low`, and at or above `high`, are confident calls."""

    low: float = 0.1
    high: float = 0.9

    def bands(self, scores: np.ndarray) -> np.ndarray:
        """0 for a low call, 1 for an indeterminate one and 2 for a high one."""
        return 1 + (scores >= self.high).astype(int) - (scores <= self.low)

    def to_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)


@dataclass(frozen=True)
class ThresholdRule:
    low: float = 0.1
    high: float = 0.9

    def __post_init__(self) -> None:
        if not 0 <= self.low < self.high <= 1:
            raise ConfigError(
                f"Thresholds need 0 <= low < high <= 1, got low={self.low} and high={self.high}."
            )

    @property
    def needs_scores(self) -> bool:
        return False

    def fit(self, scores: np.ndarray, labels: np.ndarray) -> Thresholds:
        """Fit on calibrated out-of-fold scores of the training rows."""
        return Thresholds(self.low, self.high)
