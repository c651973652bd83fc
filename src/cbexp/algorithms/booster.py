"""The base of the XGBoost and LightGBM classifiers, which take their library's own parameters."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np

from cbexp.algorithms.base import COUNT, ProbabilityClassifier, Range


class Booster(ProbabilityClassifier):
    """Any keyword besides the number of trees and the seed goes to the library unchanged."""

    ranges: ClassVar[dict[str, Range]] = {"n_estimators": COUNT}
    path = "n_estimators"

    def __init__(
        self, n_estimators: int = 100, random_state: int | None = None, **options: Any
    ) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = {"n_estimators": self.n_estimators, "random_state": self.random_state}
        return own | self._options

    def set_params(self, **params: Any) -> Self:
        Booster.__init__(self, **self.get_params() | params)
        return self

    def _seed(self) -> int:
        return int(np.random.default_rng(self.random_state).integers(2**31))
