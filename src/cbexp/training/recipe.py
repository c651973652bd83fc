"""Everything that a worker needs in order to fit one cell. It travels with each task."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cbexp.algorithms.protocol import Params
from cbexp.config.settings import Algorithm, CalibrationRule, Search, ThresholdRule
from cbexp.dataset import Transformer
from cbexp.errors import ConfigError
from cbexp.training.seeded import Seeded
from cbexp.training.space import TRANSFORMER_PREFIX


@dataclass(frozen=True, eq=False)
class Recipe:
    """The development rows and how to fit them. No hold-out label is in here.

    Attributes:
        rows: The model's input columns, and the auxiliary labels.
        inputs: The columns of `rows` that may be read when scoring.
        within: Each row's group, when tuning is within groups.
        permutations: Shuffles for the importance of each feature, in each outer fold.
        diagnose: The study's `diagnose`, with the config filled in.
        class_weight: That of a positive row, where a negative one has 1; or `balanced`.
        selects_by_mcc: Selection needs a threshold, which is chosen on the inner folds.
        sampler: The search's, where it names a class. So is `pruner`.
    """

    rows: pd.DataFrame
    labels: np.ndarray
    inputs: list[str]
    within: np.ndarray | None
    transformer: Transformer
    algorithm: Algorithm
    search: Search
    calibration: CalibrationRule
    thresholds: ThresholdRule
    call_names: tuple[str, str, str]
    feature_groups: Mapping[str, tuple[str, ...]]
    variables: Mapping[str, list[str]]
    permutations: int
    diagnose: Callable[..., dict[str, pd.DataFrame]] | None = None
    class_weight: float | str | None = None
    selects_by_mcc: bool = False
    sampler: Seeded | None = None
    pruner: Seeded | None = None
    balanced: bool = False

    @property
    def needs_inner_scores(self) -> bool:
        learned = self.calibration.needs_scores or self.thresholds.needs_scores
        return bool(self.algorithm.space or learned or self.selects_by_mcc)

    def rows_to_score(self, numbers: np.ndarray) -> pd.DataFrame:
        rows = self.rows.iloc[numbers]
        return rows if rows.shape[1] == len(self.inputs) else rows[self.inputs]

    def fit_transformer(self, params: Params, numbers: np.ndarray) -> tuple[Transformer, Any]:
        """The fitted transformer, and the features that it gives its own training rows."""
        transformer = clone(self.transformer).set_params(**params)
        return transformer, transformer.fit_transform(self.rows.iloc[numbers], self.labels[numbers])

    def weighted(self, features: Any, labels: np.ndarray) -> tuple[Any, np.ndarray]:
        """The heavier class's rows are repeated, so that the weights hold for any estimator."""
        if self.class_weight is None:
            return features, labels
        if not isinstance(features, np.ndarray):
            raise ConfigError(f"training.class_weight cannot be used with {self.algorithm.name}.")
        rows = _repeated(labels, self.class_weight)
        return features[rows], labels[rows]

    def to_calibrate(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Out-of-fold scores and their labels, at the share of positives that scores presume."""
        if not (self.balanced and len(scores)):
            return scores, labels
        rows = _repeated(labels, "balanced")
        return scores[rows], labels[rows]

    def new_estimator(self, params: Params, seed: int) -> Any:
        estimator = clone(self.algorithm.estimator)
        seeds = {name: seed for name in estimator.get_params() if name.endswith("random_state")}
        return estimator.set_params(**{**seeds, **params})


def _repeated(labels: np.ndarray, class_weight: float | str) -> np.ndarray:
    balanced = (labels == 0).sum() / labels.sum()
    weight = balanced if class_weight == "balanced" else float(class_weight)
    heavy = np.flatnonzero(labels == int(weight > 1))
    count = round(len(heavy) * max(weight, 1 / weight))
    repeated = heavy[np.arange(count) * len(heavy) // count]
    return np.sort(np.r_[np.flatnonzero(labels != int(weight > 1)), repeated])


def split_params(params: Params) -> tuple[dict[str, Any], dict[str, Any]]:
    """A trial's parameters for the transformer, and those for the estimator."""
    ours = {name: value for name, value in params.items() if name.startswith(TRANSFORMER_PREFIX)}
    return (
        {name.removeprefix(TRANSFORMER_PREFIX): value for name, value in ours.items()},
        {name: value for name, value in params.items() if name not in ours},
    )
