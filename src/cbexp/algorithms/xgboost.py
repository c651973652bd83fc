"""XGBoost through its native interface, which lets trials share binned data."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import xgboost

from cbexp.algorithms.base import LastResult
from cbexp.algorithms.booster import Booster
from cbexp.algorithms.state import State


class XGBoost(Booster):
    """Histogram boosting on one thread. `booster_` is the fitted `xgboost.Booster`."""

    def _prepare(self, features: np.ndarray, labels: np.ndarray) -> LastResult:
        return LastResult(partial(_bin, features, labels))

    def _train(self, binned: LastResult, n_trees: int) -> xgboost.Booster:
        data = binned(self._options.get("max_bin", 256))
        fixed = {"objective": "binary:logistic", "nthread": 1, "seed": self._seed()}
        # Without this, sampling continues the random stream of whatever was trained last.
        fixed["seed_per_iteration"] = True
        booster = xgboost.Booster(fixed | self._options, [data])
        for round_ in range(n_trees):
            booster.update(data, round_)
        return booster

    def _fit(self, prepared: LastResult) -> None:
        self.booster_ = self._train(prepared, self.n_estimators).reset()

    def _score_path(self, prepared: LastResult, validation: np.ndarray, steps: list[Any]) -> list:
        booster = self._train(prepared, steps[-1])
        return [booster.inplace_predict(validation, iteration_range=(0, step)) for step in steps]

    def _probability(self, features: np.ndarray) -> np.ndarray:
        return self.booster_.inplace_predict(features).astype(np.float64)

    def _fitted_state(self) -> State:
        return {"booster": bytes(self.booster_.save_raw("json"))}

    def _restore(self, fitted: State) -> None:
        self.booster_ = xgboost.Booster({"nthread": 1}, model_file=bytearray(fitted["booster"]))


def _bin(features: np.ndarray, labels: np.ndarray, max_bin: int) -> xgboost.DMatrix:
    return xgboost.QuantileDMatrix(features, labels, max_bin=max_bin, nthread=1)
