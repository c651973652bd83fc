"""How the engine talks to any classifier, and the fast path that an estimator may offer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import expit
from sklearn.base import clone

Params = Mapping[str, Any]
_KNOWN_MODULES = ("cbexp.", "sklearn.linear_model.", "sklearn.tree.", "sklearn.ensemble._forest")


class PreparedFold(Protocol):
    """One training and validation pair, with the work that all trials share already done."""

    def score_trials(self, trials: Sequence[Params]) -> np.ndarray:
        """Raw scores of the validation rows, one row of the result for each trial.

        A trial overrides the estimator's parameters. Its scores equal those of `PlainFold`,
        whatever other trials are asked for with it or before it.
        """


def raw_scores(estimator: Any, features: Any) -> np.ndarray:
    """The positive class's probability or, where there is none, the squashed decision value."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(features)[:, 1], dtype=np.float64)
    return expit(np.asarray(estimator.decision_function(features), dtype=np.float64))


def may_hold_training_rows(estimator: Any) -> bool:
    """False only for a fitted estimator that is known to keep no rows, as neighbours would."""
    if not type(estimator).__module__.startswith(_KNOWN_MODULES):
        return True
    members = getattr(estimator, "members_", ())
    return hasattr(estimator, "keeps_rows") or any(map(may_hold_training_rows, members))


@dataclass(frozen=True)
class PlainFold:
    """Fits every trial from scratch, which works for any scikit-learn classifier."""

    estimator: Any
    features: Any
    labels: np.ndarray
    validation: Any

    def score_trials(self, trials: Sequence[Params]) -> np.ndarray:
        fits = (
            clone(self.estimator).set_params(**trial).fit(self.features, self.labels)
            for trial in trials
        )
        return np.stack([raw_scores(fitted, self.validation) for fitted in fits])


def prepare_fold(
    estimator: Any, features: Any, labels: np.ndarray, validation: Any
) -> PreparedFold:
    """Use the unfitted estimator's own `prepare_fold` method where it has one."""
    if hasattr(estimator, "prepare_fold"):
        return estimator.prepare_fold(features, labels, validation)
    return PlainFold(estimator, features, labels, validation)
