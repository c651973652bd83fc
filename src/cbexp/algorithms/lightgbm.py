"""LightGBM through its native interface, which lets trials share binned data."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

import lightgbm
import numpy as np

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

    known_options: ClassVar[list[str]] = [
        "learning_rate", "num_leaves", "max_depth", "max_bin", "min_data_in_bin",
        "min_child_samples", "min_child_weight", "min_split_gain", "max_delta_step", "subsample",
        "subsample_freq", "colsample_bytree", "colsample_bynode", "reg_alpha", "reg_lambda",
        "path_smooth", "extra_trees", "scale_pos_weight", "monotone_constraints",
    ]  # fmt: skip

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
        # Reloading frees the training data, which the trained booster holds on to.
        trained = self._train(prepared, self.n_estimators)
        self.booster_ = lightgbm.Booster(model_str=trained.model_to_string())

    def _score_path(self, prepared: LastResult, validation: np.ndarray, steps: list[Any]) -> list:
        booster = self._train(prepared, steps[-1])
        return [booster.predict(validation, num_iteration=step, num_threads=1) for step in steps]

    def _probability(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster_.predict(features, num_threads=1))

    def _fitted_state(self) -> State:
        return {"booster": self.booster_.model_to_string().encode()}

    def _restore(self, fitted: State) -> None:
        blocks = fitted["booster"].decode().partition("\nend of trees")[0].split("\nTree=")
        header, *trees = map(_fields, blocks)
        outputs = header["num_class"], header["num_tree_per_iteration"]
        if outputs != ("1", "1") or int(header["max_feature_idx"]) != self.n_features_in_ - 1:
            raise ValueError("The stored booster has other inputs or outputs than its model.")
        for tree in trees:
            columns, n_leaves = tree["split_feature"].split(), int(tree["num_leaves"])
            children = [tree["left_child"].split(), tree["right_child"].split()]
            self._check_tree(columns, children, -n_leaves)
            categorical = any(int(kind) % 2 for kind in tree["decision_type"].split())
            plain = tree["num_cat"] == tree["is_linear"] == "0" and not categorical
            if not plain or {len(part) for part in [columns, *children]} != {n_leaves - 1}:
                raise ValueError("A stored tree is not a plain binary tree.")
        # LightGBM gets only what was checked, and no byte offsets to jump to.
        del header["tree_sizes"]
        parts = [header, *({"Tree": str(number)} | tree for number, tree in enumerate(trees))]
        lines = ["".join(f"{key}={value}\n" for key, value in part.items()) for part in parts]
        try:
            self.booster_ = lightgbm.Booster(model_str="\n".join([*lines, "end of trees\n"]))
        except lightgbm.basic.LightGBMError as error:
            raise ValueError(f"The stored booster is damaged: {error}") from error


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.splitlines() if "=" in line)


def _bin(features: np.ndarray, labels: np.ndarray, binning: dict[str, Any]) -> lightgbm.Dataset:
    params = _FIXED | {"data_random_seed": 1} | binning
    return lightgbm.Dataset(features, labels, params=params).construct()
