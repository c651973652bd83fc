"""Optuna proposes trials; the inner loop scores them."""

from __future__ import annotations

import optuna
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState

from cbexp.search.inner_loop import InnerLoop
from cbexp.search.space import Space, distributions, grid_points, path_points

_PATH_POINTS = 10
_MOST_RANDOM_STARTS = 10

optuna.logging.set_verbosity(optuna.logging.WARNING)


def tune(loop: InnerLoop) -> None:
    """Spend the search's budget. The loop then holds every trial, and the best."""
    algorithm, search, seed = loop.recipe.algorithm, loop.recipe.search, loop.fold.seed
    space = distributions(algorithm)
    if not space:
        loop.evaluate([{}])
    elif search.sampler == "grid" or search.trials is None:
        loop.evaluate(grid_points(space, search.trials, seed))
    elif search.sampler == "random":
        # Asking for all trials first lets the fast paths read many of them off one fit.
        study = optuna.create_study(sampler=RandomSampler(seed))
        loop.evaluate([study.ask({**space}).params for _ in range(search.trials)])
    else:
        _tune_by_tpe(loop, space, algorithm.path, search.trials, seed)


def _tune_by_tpe(loop: InnerLoop, space: Space, path: str | None, trials: int, seed: int) -> None:
    """TPE suggests the other parameters, and is told the best point on the path."""
    suggested = {name: distribution for name, distribution in space.items() if name != path}
    points: list[dict[str, object]] = [{}]
    if path is not None and path in space:
        count = _PATH_POINTS if suggested else max(trials, _PATH_POINTS)
        points = [{path: value} for value in path_points(space[path], count)]
    if not suggested:
        loop.evaluate(points)
        return
    starts = min(_MOST_RANDOM_STARTS, max(3, trials // 3))
    sampler = TPESampler(seed=seed, n_startup_trials=starts)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for _ in range(trials):
        trial = study.ask({**suggested})
        values = loop.evaluate([{**trial.params, **point} for point in points])
        best = max((value for value in values if value is not None), default=None)
        study.tell(trial, best, TrialState.FAIL if best is None else TrialState.COMPLETE)
