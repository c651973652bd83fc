"""The pruner that XGBoost and LightGBM use unless told otherwise."""

from __future__ import annotations

from optuna import Study
from optuna.pruners import BasePruner
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from cbexp.algorithms.base import SHARE


class KeepLeaders(BasePruner):
    """A trial goes on while it is among the best of those that got as far.

    This is successive halving with a cut after every inner fold. Optuna's own cuts after folds 1,
    3, 9 and so on, which saves little of five folds. A trial that leads, or ties, always goes on.

    Args:
        first: The share of trials that go on after their first inner fold.
        later: The share that go on after each further one.
    """

    def __init__(self, first: float = 0.25, later: float = 0.5) -> None:
        SHARE.check("first", first)
        SHARE.check("later", later)
        self.first, self.later = first, later

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        step = trial.last_step
        if step is None:
            return False
        sign = 1 if study.direction == StudyDirection.MAXIMIZE else -1
        values = [
            sign * each.intermediate_values[step]
            for each in study.get_trials(deepcopy=False)
            if step in each.intermediate_values
        ]
        n_ahead = sum(value > sign * trial.intermediate_values[step] for value in values)
        share = self.first if len(trial.intermediate_values) == 1 else self.later
        return n_ahead >= max(1, int(share * len(values)))
