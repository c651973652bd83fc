"""The unit of work: one outer fold of one cell, or its final model. Finished ones stay on disk."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbexp.algorithms.protocol import Params
from cbexp.config.settings import ThresholdRule
from cbexp.errors import ModelError
from cbexp.files.atomic import atomic_path
from cbexp.model.archive import pack, unpack
from cbexp.model.calibration import Calibrator, fit_calibrator
from cbexp.model.chain import Model
from cbexp.model.scaling import Standardiser
from cbexp.model.storage import pack_model
from cbexp.model.thresholds import Thresholds, fit_thresholds, mcc_threshold
from cbexp.training.folds import Fold
from cbexp.training.importance import permutation_importance
from cbexp.training.inner_loop import InnerLoop
from cbexp.training.recipe import Recipe, split_params
from cbexp.training.tuning import tune


class TuningFailedError(Exception):
    """No trial of a unit could be fitted."""


@dataclass(frozen=True)
class UnitResult:
    """What a worker sends back.

    Attributes:
        raw_scores: Of the fold's test rows or, for the final fit, of the rows passed to it.
        tables: Small diagnostics as lists of records, such as `trials`. Each is logged as one CSV
            over all of a cell's units.
        chain: The final model, packed.
        mcc_threshold: The one with the best MCC on the inner folds, if those were scored.
    """

    raw_scores: np.ndarray
    scores: np.ndarray
    low: float
    high: float
    params: dict[str, Any]
    tables: dict[str, list[dict[str, Any]]]
    seconds: float
    chain: bytes | None
    mcc_threshold: float | None = None


def run_unit(
    recipe: Recipe,
    fold: Fold,
    unseen: pd.DataFrame | None = None,
    added: pd.DataFrame | None = None,
) -> UnitResult:
    """Run one unit.

    Args:
        unseen: The inputs of the rows that the final fit is to score.
        added: Labelled rows that the stored model learns from too, once `unseen` is scored.
    """
    started = time.process_time()
    loop = InnerLoop(recipe, fold)
    if recipe.needs_inner_scores:
        tune(loop)
        loop.release()
        if loop.best_params is None:
            raise TuningFailedError(f"every trial failed, the first with {loop.trials[0]['error']}")
    raw_scores, labels = recipe.to_calibrate(loop.best_scores, loop.labels)
    calibrator = fit_calibrator(recipe.calibration, raw_scores, labels)
    inner_scores = calibrator(raw_scores)
    thresholds = fit_thresholds(recipe.thresholds, inner_scores, labels)
    fit = partial(_fit_model, loop.best_params or {}, calibrator, thresholds)
    model = fit(recipe, fold)
    tested = recipe.rows_to_score(fold.test) if unseen is None else unseen
    predicted = model.predict(tested)
    if not np.isfinite(predicted["score"]).all():
        raise ValueError("the estimator gave scores that are not numbers")
    tables = {"trials": [{"trial": i, **trial} for i, trial in enumerate(loop.trials, start=1)]}
    if recipe.permutations and not fold.is_final:
        tables["importance"] = permutation_importance(model, recipe, fold)
    if recipe.diagnose:
        fitted = recipe.rows.iloc[fold.fit].assign(label=recipe.labels[fold.fit])
        diagnosed = recipe.diagnose(model, fitted, tested, fold.is_final)
        tables |= {name: table.to_dict("records") for name, table in diagnosed.items()}
    if added is not None:
        model = fit(*_with_rows(recipe, fold, added))
    return UnitResult(
        raw_scores=predicted["raw_score"].to_numpy(),
        scores=predicted["score"].to_numpy(),
        low=model.thresholds.low,
        high=model.thresholds.high,
        params=dict(loop.best_params or {}),
        tables=tables,
        chain=pack_model(model, recipe.rows) if fold.is_final else None,
        mcc_threshold=_best_for_mcc(recipe.thresholds, thresholds, inner_scores, labels),
        seconds=time.process_time() - started,
    )


def _best_for_mcc(
    rule: ThresholdRule, fitted: Thresholds, scores: np.ndarray, labels: np.ndarray
) -> float | None:
    if rule.single and fitted.learned:  # That is how a single threshold is learned.
        return fitted.high
    return mcc_threshold(scores, labels) if len(scores) else None


def _with_rows(recipe: Recipe, fold: Fold, added: pd.DataFrame) -> tuple[Recipe, Fold]:
    rows = pd.concat([recipe.rows, added[recipe.rows.columns]], ignore_index=True)
    labels = np.r_[recipe.labels, added["label"].to_numpy(dtype=int)]
    fitted = np.r_[fold.fit, np.arange(len(recipe.labels), len(labels))]
    return replace(recipe, rows=rows, labels=labels), replace(fold, fit=fitted)


def _fit_model(
    params: Params, calibrator: Calibrator, thresholds: Thresholds, recipe: Recipe, fold: Fold
) -> Model:
    for_transformer, for_estimator = split_params(params)
    transformer, features = recipe.fit_transformer(for_transformer, fold.fit)
    if fold.is_final and isinstance(transformer, Standardiser):
        transformer.remember(recipe.rows.iloc[fold.fit])
    estimator = recipe.new_estimator(for_estimator, fold.seed)
    estimator.fit(*recipe.weighted(features, recipe.labels[fold.fit]))
    is_matrix = isinstance(features, np.ndarray)
    typical = np.median(features, axis=0) if fold.is_final and is_matrix else None
    return Model(
        transformer, estimator, calibrator, thresholds, recipe.inputs, recipe.call_names, typical
    )


@dataclass(frozen=True)
class UnitCache:
    folder: Path

    def _path(self, key: str) -> Path:
        return self.folder / f"{key[:40]}.zip"

    def __contains__(self, key: str) -> bool:
        return self._path(key).is_file()

    def read(self, key: str) -> UnitResult | None:
        """None where the unit is absent or damaged, so that it is computed again."""
        try:
            return UnitResult(**unpack(self._path(key).read_bytes()))
        except (OSError, ModelError, TypeError):
            return None

    def write(self, key: str, result: UnitResult) -> None:
        with atomic_path(self._path(key)) as partial:
            partial.write_bytes(pack(vars(result)))
