"""XGBoost through its native interface, which lets trials share binned data."""

from __future__ import annotations

import json
from functools import partial
from typing import Any, ClassVar

import numpy as np
import xgboost

from cbexp.algorithms.base import LastResult
from cbexp.algorithms.booster import Booster
from cbexp.algorithms.state import State


class _UnnamedColumns(xgboost.Booster):
    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        """There are no names to compare. Looking for them slows every round of a small fit."""


class XGBoost(Booster):
    """Histogram boosting on one thread. `booster_` is the fitted `xgboost.Booster`."""

    known_options: ClassVar[list[str]] = [
        "learning_rate", "max_depth", "max_leaves", "grow_policy", "max_bin", "min_child_weight",
        "gamma", "max_delta_step", "subsample", "colsample_bytree", "colsample_bylevel",
        "colsample_bynode", "reg_alpha", "reg_lambda", "scale_pos_weight", "base_score",
    ]  # fmt: skip

    def _prepare(self, features: np.ndarray, labels: np.ndarray) -> LastResult:
        return LastResult(partial(_bin, features, labels))

    def _train(self, binned: LastResult, n_trees: int) -> xgboost.Booster:
        data = binned(self._options.get("max_bin", 256))
        fixed = {"objective": "binary:logistic", "nthread": 1, "seed": self._seed()}
        # Without this, sampling continues the random stream of whatever was trained last.
        fixed["seed_per_iteration"] = True
        booster = _UnnamedColumns(fixed | self._options, [data])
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
        document = json.loads(fitted["booster"])
        model = document["learner"]["gradient_booster"]["model"]
        count = len(model["trees"])
        layout = [tree["id"] for tree in model["trees"]], model["iteration_indptr"]
        if layout != (list(range(count)), list(range(count + 1))) or any(model["tree_info"]):
            raise ValueError("The stored booster does not have one tree for each round.")
        for tree in model["trees"]:
            left, right = np.array([tree["left_children"], tree["right_children"]])
            self._check_tree(tree["split_indices"], [left, right], -1)
            paired = (right == np.where(left < 0, -1, left + 1)).all()
            rooted = all(0 <= parent < len(left) for parent in tree["parents"][1:])
            scalar = tree["tree_param"]["size_leaf_vector"] == "1"
            categorical = any(tree["split_type"]) or tree["categories_nodes"]
            if not (paired and rooted and scalar) or categorical:
                raise ValueError("A stored tree is not a plain binary tree.")
        checked = bytearray(json.dumps(document).encode())
        self.booster_ = xgboost.Booster({"nthread": 1}, model_file=checked)
        if self.booster_.num_features() != self.n_features_in_:
            raise ValueError("The stored booster has another number of features than its model.")


def _bin(features: np.ndarray, labels: np.ndarray, max_bin: int) -> xgboost.DMatrix:
    return xgboost.QuantileDMatrix(features, labels, max_bin=max_bin, nthread=1)
