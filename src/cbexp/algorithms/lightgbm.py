"""LightGBM through its native interface, which lets trials share binned data."""

from __future__ import annotations

from functools import partial
from typing import Any

import lightgbm
import numpy as np
from scipy.special import expit

from cbexp.algorithms.base import LastResult
from cbexp.algorithms.booster import Booster
from cbexp.algorithms.state import State

_FIXED = {
    "objective": "binary",
    "metric": "none",
    "num_threads": 1,
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,  # Left to itself, LightGBM picks a layout by timing both.
    "feature_pre_filter": False,  # The filter would tie the bins to one trial's leaf size.
}


class LightGBM(Booster):
    """Leaf-wise boosting on one thread. `booster_` is the fitted `lightgbm.Booster`."""

    def _prepare(self, features: np.ndarray, labels: np.ndarray) -> LastResult:
        return LastResult(partial(_bin, features, labels))

    def _train(self, binned: LastResult, n_trees: int) -> lightgbm.Booster:
        binning = {name: value for name, value in self._options.items() if "_bin" in name}
        params = _FIXED | {"seed": self._seed(), "data_random_seed": 1} | self._options
        booster = lightgbm.Booster(params, binned(binning))
        for _ in range(n_trees):
            booster.update()
        return booster

    def _fit(self, prepared: LastResult) -> None:
        trained = self._train(prepared, self.n_estimators)
        self.booster_ = lightgbm.Booster(model_str=trained.model_to_string())

    def _score_path(
        self, prepared: LastResult, validation: np.ndarray, steps: list[Any]
    ) -> np.ndarray:
        booster = self._train(prepared, steps[-1])
        parts = [
            booster.predict(validation, start, stop - start, raw_score=True, num_threads=1)
            for start, stop in zip([0, *steps], steps, strict=False)
        ]
        return expit(np.cumsum(parts, axis=0))

    def _probability(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster_.predict(features, num_threads=1))

    def _fitted_state(self) -> State:
        return {"booster": self.booster_.model_to_string().encode()}

    def _restore(self, fitted: State) -> None:
        self.booster_ = lightgbm.Booster(model_str=fitted["booster"].decode())


def _bin(features: np.ndarray, labels: np.ndarray, binning: dict[str, Any]) -> lightgbm.Dataset:
    params = _FIXED | {"data_random_seed": 1} | binning
    return lightgbm.Dataset(features, labels, params=params).construct()
