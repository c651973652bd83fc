"""`load_dataset`: the rows and folds of a run, for use with scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from cbexp.dataset import HOLDOUT, Dataset, Transformer
from cbexp.errors import ConfigError
from cbexp.workflows.sweep import Folders, planned


class Rows(NamedTuple):
    """The columns that a model reads, and labels of 0 and 1. Both are indexed by id."""

    X: pd.DataFrame
    y: pd.Series


@dataclass(frozen=True, eq=False, repr=False)
class TrainingData:
    """The rows and folds that `load_dataset` returns.

    Attributes:
        X: The training rows before imputation and scaling, indexed by id. Rows that are
            trained on but never tested (pooled rows) come last.
        y: Their labels, 0 or 1.
        folds: The run's outer folds of every repeat, as positions in `X`. Pass them as `cv=`.
        holdout: The hold-out's own `X` and `y`. They are empty if there is no hold-out.
        transformer: The unfitted step that turns `X` into the matrix for the estimator.
        dataset: All rows and columns, with their roles.

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from sklearn.model_selection import cross_val_score
        >>> from sklearn.pipeline import make_pipeline
        >>> data = cbexp.load_dataset(clinic)
        >>> own = make_pipeline(data.transformer, LogisticRegression())
        >>> areas = cross_val_score(own, data.X, data.y, cv=data.folds, scoring="roc_auc")
        >>> print(areas.mean() > 0.7)
        True
    """

    X: pd.DataFrame
    y: pd.Series
    folds: list[tuple[np.ndarray, np.ndarray]]
    holdout: Rows
    transformer: Transformer
    dataset: Dataset

    def __repr__(self) -> str:
        simulated = ", simulated" if self.dataset.simulated else ""
        return (
            f"TrainingData({self.dataset.name}{simulated}: {len(self.X):,} rows by "
            f"{self.X.shape[1]:,} columns, {len(self.folds)} folds, {len(self.holdout.X):,} rows "
            "held out)"
        )


def load_dataset(
    *overrides: str | Sequence[str], config_dir: Folders = (), **named: Any
) -> TrainingData:
    """The rows and folds that `run` would use, given the same arguments. Nothing is trained.

    Example:
        >>> data = cbexp.load_dataset(data=table, label="outcome")
        >>> list(data.X), len(data.X) + len(data.holdout.X)
        (['age', 'bmi'], 400)
    """
    with planned("load_dataset", overrides, named, config_dir) as plan:
        if len(plan.cells) > 1:
            raise ConfigError(
                f"These overrides give {len(plan.cells)} runs, and load_dataset takes one."
            )
        (cell,) = plan.cells

    def rows(frame: pd.DataFrame) -> Rows:
        by_id = frame.set_index("id", drop=False)
        return Rows(by_id[list(cell.recipe.rows)], by_id["label"].astype(int))

    return TrainingData(
        *rows(cell.development),
        folds=[(fold.fit, fold.test) for fold in cell.folds if not fold.is_final],
        holdout=rows(cell.dataset.part(HOLDOUT)),
        transformer=clone(cell.recipe.transformer),
        dataset=cell.dataset,
    )
