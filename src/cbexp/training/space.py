"""Search spaces, from their YAML form to Optuna's."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
from optuna import Trial
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from sklearn.base import clone

from cbexp.algorithms.base import Classifier
from cbexp.algorithms.protocol import Params
from cbexp.config.settings import MAX_TRIALS, Algorithm, Search, conditions_of
from cbexp.errors import ConfigError

TRANSFORMER_PREFIX = "transformer."
Distribution = CategoricalDistribution | FloatDistribution | IntDistribution
Distributions = Mapping[str, Distribution]


@dataclass(frozen=True)
class SearchSpace:
    """What is tuned.

    Attributes:
        conditions: For a parameter that only some trials set, the values of earlier ones with
            which it applies.
        later: The parameters that only the second stage sets.
    """

    distributions: Distributions
    conditions: Mapping[str, Mapping[str, list[Any]]]
    later: Collection[str] = ()

    @classmethod
    def of(cls, algorithm: Algorithm) -> SearchSpace:
        found = distributions(algorithm)
        space = cls(found, {name: conditions_of(axis) for name, axis in algorithm.space.items()})
        for name in found:
            space._check_conditions(name, algorithm)
        return space

    @classmethod
    def of_both_stages(cls, algorithm: Algorithm) -> SearchSpace:
        later = algorithm.second_stage.space if algorithm.second_stage else {}
        space = cls.of(algorithm.replace(space={**algorithm.space, **later}))
        return replace(space, later=later.keys() - algorithm.space.keys())

    def without(self, name: str) -> SearchSpace:
        others = {key: each for key, each in self.distributions.items() if key != name}
        return replace(self, distributions=others)

    def applies(self, name: str, params: Params) -> bool:
        conditions = self.conditions.get(name, {}).items()
        return all(other in params and params[other] in values for other, values in conditions)

    def applicable(self, params: Params) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for name in self.distributions:
            if name in params and self.applies(name, kept):
                kept[name] = params[name]
        return kept

    def suggest(self, trial: Trial) -> dict[str, Any]:
        params: dict[str, Any] = {}
        for name, distribution in self.distributions.items():
            if self.applies(name, params):
                params[name] = _suggest(trial, name, distribution)
        return params

    def grid_size(self) -> int:
        return sum(math.prod(map(len, grid.values())) for grid in self._grids())

    def grid_points(self, trials: int | None, seed: int) -> list[dict[str, Any]]:
        """The whole grid or, with fewer trials than points, a random part of it."""
        size, points = self.grid_size(), []
        chosen = np.sort(np.random.default_rng(seed).choice(size, min(size, trials or size), False))
        for grid in self._grids():
            shape = [len(axis) for axis in grid.values()]
            inside = chosen < math.prod(shape)
            points += [
                {name: axis[at] for (name, axis), at in zip(grid.items(), places, strict=True)}
                for places in zip(*np.unravel_index(chosen[inside], shape), strict=True)
            ]
            chosen = chosen[~inside] - math.prod(shape)
        return points

    def _grids(self) -> list[dict[str, list[Any]]]:
        """A full grid for each combination of the values that conditions ask about."""
        asked_about = {other for conditions in self.conditions.values() for other in conditions}
        grids: list[dict[str, list[Any]]] = [{}]
        for name, distribution in self.distributions.items():
            axis, grown = _grid_axis(name, distribution), []
            branches = [[value] for value in axis] if name in asked_about else [axis]
            for grid in grids:
                applies = self.applies(name, {key: values[0] for key, values in grid.items()})
                grown += [grid | {name: branch} for branch in branches] if applies else [grid]
            grids = grown
        return grids

    def _check_conditions(self, name: str, algorithm: Algorithm) -> None:
        earlier = list(takewhile(name.__ne__, self.distributions))
        for other, values in self.conditions[name].items():
            place = f"algorithm.space.{name}.when of {algorithm.name} names {other}"
            if other not in earlier or other == algorithm.path:
                raise ConfigError(
                    f"{place}. That parameter must either have a fixed value, or come before "
                    f"{name} in algorithm.space and not be algorithm.path."
                )
            distribution = self.distributions[other]
            if isinstance(distribution, FloatDistribution):
                raise ConfigError(f"{place}, which must have choices or whole values.")
            possible = _grid_axis(other, distribution)
            if never := [value for value in values or [[]] if value not in possible]:
                raise ConfigError(f"{place}, which is never {never[0]!r}.")


def distributions(algorithm: Algorithm) -> dict[str, Distribution]:
    space = {}
    for name, bounds in algorithm.space.items():
        try:
            space[name] = _distribution(**{key: bounds[key] for key in bounds if key != "when"})
        except (TypeError, ValueError) as error:
            raise ConfigError(
                f"algorithm.space.{name} of {algorithm.name} is {bounds}. It must be "
                f"{{low: …, high: …}}, with an optional log or step, or {{choices: […]}} ({error})."
            ) from error
    return space


def _distribution(**bounds: Any) -> Distribution:
    if "choices" in bounds:
        return CategoricalDistribution(**bounds)
    if isinstance(bounds.get("low"), int) and isinstance(bounds.get("high"), int):
        return IntDistribution(**bounds)
    return FloatDistribution(**bounds)


def _suggest(trial: Trial, name: str, axis: Distribution) -> Any:
    if isinstance(axis, CategoricalDistribution):
        return trial.suggest_categorical(name, axis.choices)
    if isinstance(axis, IntDistribution):
        return trial.suggest_int(name, axis.low, axis.high, step=axis.step, log=axis.log)
    return trial.suggest_float(name, axis.low, axis.high, step=axis.step, log=axis.log)


def second_stage_space(algorithm: Algorithm, leaders: int) -> SearchSpace:
    """The second stage's own parameters, and the axes `leader` (a rank from 0) and `factor`."""
    stage = algorithm.second_stage
    assert stage
    factors = stage.factors if stage.scale in algorithm.space else [1]
    axes: dict[str, Any] = {"leader": {"choices": range(leaders)}, "factor": {"choices": factors}}
    return SearchSpace(distributions(algorithm.replace(space={**axes, **stage.space})), {})


def second_stage_trials(algorithm: Algorithm, search: Search) -> int:
    stage = algorithm.second_stage
    if stage is None or not algorithm.space:
        return 0
    size = second_stage_space(algorithm, stage.leaders).grid_size()
    return min(size, stage.trials or size, search.trials or size)


def _grid_axis(name: str, distribution: Distribution) -> list[Any]:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    if distribution.step is None:
        raise ConfigError(f"A grid search needs a step or choices for algorithm.space.{name}.")
    count = round((distribution.high - distribution.low) / distribution.step) + 1
    if count > MAX_TRIALS:
        raise ConfigError(f"algorithm.space.{name} has over {MAX_TRIALS:,} grid points.")
    return [min(distribution.low + i * distribution.step, distribution.high) for i in range(count)]


def path_points(distribution: Distribution, count: int) -> list[Any]:
    """About `count` values from end to end, closer together at the low end if it is positive."""
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    low, high, step = distribution.low, distribution.high, distribution.step
    points = (np.geomspace if low > 0 else np.linspace)(low, high, count)
    if step is not None:
        points = low + step * np.round((points - low) / step).astype(int)
    return np.unique(np.clip(points, low, high)).tolist()


def count_trials(algorithm: Algorithm, search: Search) -> int:
    if not algorithm.space:
        return 0
    trials = search.trials or math.inf
    if search.sampler == "grid":
        trials = min(trials, SearchSpace.of(algorithm).grid_size())
    if trials > MAX_TRIALS:
        raise ConfigError(f"{algorithm.name}'s grid has {trials:,} points. Set search.trials.")
    return int(trials) + second_stage_trials(algorithm, search)


def check_parameters(algorithm: Algorithm, transformer: Any) -> None:
    """Refuse a fixed value that is out of range, and a tuned parameter that does not exist."""
    try:
        _check_values(algorithm.estimator)
    except ValueError as error:
        raise ConfigError(f"algorithm.estimator of {algorithm.name}: {error}") from error
    for name, distribution in SearchSpace.of_both_stages(algorithm).distributions.items():
        owner = transformer if name.startswith(TRANSFORMER_PREFIX) else algorithm.estimator
        value = path_points(distribution, 1)[0]
        try:
            clone(owner).set_params(**{name.removeprefix(TRANSFORMER_PREFIX): value})
        except (ValueError, TypeError, AttributeError) as error:
            raise ConfigError(f"algorithm.space.{name} of {algorithm.name}: {error}") from error


def _check_values(estimator: Any) -> None:
    """What `fit` would check first, in cbexp's estimators or in scikit-learn's."""
    if isinstance(estimator, Classifier):
        estimator.check_params()
    elif hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()
