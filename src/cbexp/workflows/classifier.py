"""A stored model as a scikit-learn classifier on raw rows."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from cbexp.dataset import Batch
from cbexp.errors import InputError, ModelError
from cbexp.model.storage import StoredModel
from cbexp.tables.features import RENAMED


class LoadedModel(StoredModel, ClassifierMixin, BaseEstimator):
    """A fitted scikit-learn classifier. It takes the tables that `cbexp.predict` takes.

    Class 1 is the positive one. A row that cannot be scored raises an `InputError`, so that no
    made-up value reaches a metric or a plot. It also has the attributes of `StoredModel`.

    Example:
        >>> from sklearn.inspection import permutation_importance
        >>> model = cbexp.load_model("clinic")
        >>> found = permutation_importance(model, table[model.feature_names_in_], table["outcome"])
        >>> model.feature_names_in_[found.importances_mean.argmax()]
        'age'
    """

    @property
    def classes_(self) -> np.ndarray:
        return np.array([0, 1])

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array([name.removesuffix(RENAMED) for name in self.model.inputs], dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.model.inputs)

    def predict_proba(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        """The probability of each class. The second column is the `score` of `cbexp.predict`."""
        table = self._as_table(X)
        # Inspection calls thousands of times, and each call would repeat the first one's remarks.
        with _quietly() if tuple(table.columns) in self._layouts else nullcontext():
            positive = np.concatenate([self._scores(batch, table) for batch in self._read(table)])
        self._layouts.add(tuple(table.columns))
        if len(positive) != len(table):
            raise InputError("Some rows have several results each. Use cbexp.predict for them.")
        return np.column_stack([1 - positive, positive])

    def predict(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        """1 where the score is above 0.5, or reaches the model's threshold if it has only one."""
        scores, thresholds = self.predict_proba(X)[:, 1], self.model.thresholds
        return (scores >= thresholds.high if thresholds.is_single else scores > 0.5).astype(int)

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuses, or `cross_val_score` would test the model on its own training rows."""
        raise ModelError("A loaded model cannot be fitted again. Train one with cbexp.run.")

    def _as_table(self, X: pd.DataFrame | np.ndarray) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            # In the index, a column is out of the way of scikit-learn's shuffling.
            hidden = [name for name in self.feature_names_in_ if name in X.index.names]
            table = X.assign(**{n: X.index.get_level_values(n) for n in hidden if n not in X})
            return table.rename(columns=lambda name: str(name).removesuffix(RENAMED))
        if not isinstance(X, np.ndarray | list) or np.shape(X)[1:] != (self.n_features_in_,):
            raise InputError(
                f"The model takes a DataFrame, or an array with the {self.n_features_in_} columns "
                "of its feature_names_in_."
            )
        return pd.DataFrame(X, columns=self.feature_names_in_).infer_objects()

    def _read(self, table: pd.DataFrame) -> Iterator[Batch]:
        from cbexp.workflows.scoring import open_scorer, read_for  # That module loads models.

        return (batch for (batch,) in read_for([open_scorer(self)], table, {}))

    def _scores(self, batch: Batch, table: pd.DataFrame) -> np.ndarray:
        if len(reasons := batch.reasons.sort_index()):
            places = np.unique(np.asarray(batch.numbers)[reasons.index]) - 1
            raise InputError(
                f"{len(places):,} of {len(table):,} rows cannot be scored, such as the one at "
                f"index {table.index[places[0]]}: {reasons.iloc[0]}. cbexp.predict scores the "
                "others, and gives each of these its reason."
            )
        return self.model.predict(batch.rows)["score"].sort_index().to_numpy()

    @cached_property
    def _layouts(self) -> set[tuple[Any, ...]]:
        """The columns of the tables that it has scored."""
        return set()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Nothing can be set, and the training rows must not show in a notebook's output."""
        return {}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        data = ", simulated data" if self.about["simulated"] else ""
        return f"LoadedModel({self.version}: {self.about['algorithm']}{data})"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}

    _repr_html_ = None

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


@contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("cbexp")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        if level != logging.ERROR:  # Or another thread was inside, and will put it back.
            logger.setLevel(level)
