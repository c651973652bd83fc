"""Estimator objects as options of the group `algorithm`, for as long as one sweep lasts."""

from __future__ import annotations

import logging
import pickle
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from cbexp.config.composer import offered
from cbexp.errors import ConfigError
from cbexp.model.archive import foreign_types
from cbexp.studies.lookup import trust
from cbexp.training.contents import Contents
from cbexp.training.fingerprint import digest
from cbexp.workflows.object_checks import picks_columns, why_unsound
from cbexp.workflows.plan import Plan

logger = logging.getLogger(__name__)

_TARGET = f"{__name__}.given_estimator"
_LONGEST_NAME = 48
_makers: ContextVar[Mapping[str, Callable[[], Any]] | None] = ContextVar("makers", default=None)


@dataclass(frozen=True)
class _Option:
    """What an algorithm's YAML file would hold, and how to make its estimator."""

    values: dict[str, Any]
    usual_name: str
    make: Callable[[], Any]

    @property
    def key(self) -> str:
        return f"object_{digest(self.values)[:12]}"


@contextmanager
def as_options(algorithms: Sequence[Any]) -> Iterator[list[str]]:
    """The option for each name, estimator, or dictionary with the keys of an algorithm's file."""
    given = [each if isinstance(each, str) else _option(each) for each in algorithms]
    options = {each.key: each for each in given if isinstance(each, _Option)}
    names = _names(options, [each for each in given if isinstance(each, str)])
    files = {key: option.values | {"name": names[key]} for key, option in options.items()}
    token = _makers.set({o.values["estimator"]["fingerprint"]: o.make for o in options.values()})
    try:
        with offered("algorithm", files):
            yield [each if isinstance(each, str) else each.key for each in given]
    finally:
        _makers.reset(token)


def given_estimator(shown_as: str, fingerprint: str, **params: Any) -> Any:
    """The `_target_` in the config of such an option."""
    if fingerprint not in (makers := _makers.get() or {}):
        raise ConfigError(f"{shown_as} was an object in a Python session. Pass it again there.")
    return makers[fingerprint]().set_params(**params)


def trust_own_models(plan: Plan) -> None:
    """Whoever hands over an object trusts its parts, so its models load in this session."""
    for cell in plan.cells:
        is_object = cell.config.algorithm.estimator["_target_"] == _TARGET
        if is_object and (final := plan.cache.read(cell.unit_keys[-1])) and final.chain:
            trust(foreign_types(final.chain))


def shown(value: Any) -> str:
    """On one line, and the same in every session."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(value).split()))


def _option(given: Any) -> _Option:
    settings = dict(given) if isinstance(given, Mapping) else {"estimator": given}
    estimator = settings.pop("estimator", None)
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise ConfigError(
            "algorithm takes names, scikit-learn classifiers such as SVC(), and dictionaries such "
            f"as {{'estimator': SVC(), 'space': {{'C': [0.1, 1]}}}}. It got {shown(given)[:200]}."
        )
    try:
        estimator = clone(estimator)
    except (RuntimeError, TypeError, AttributeError) as error:
        raise ConfigError(f"algorithm {shown(estimator)} cannot be copied: {error}") from error
    if fault := why_unsound(estimator):
        raise ConfigError(f"algorithm {_name(estimator)} cannot be cross-validated: {fault}.")
    if isinstance(space := settings.get("space"), Mapping):
        settings["space"] = {name: _axis(axis) for name, axis in space.items()}
    if picks_columns(estimator):
        settings["transformer"] = {"as_frame": True, **settings.get("transformer", {})}
    try:
        digest(settings)
    except TypeError as error:
        raise ConfigError(
            f"The settings of {shown(estimator)} may hold only numbers, text, None and lists "
            f"({error}). To compare objects, give an estimator for each."
        ) from error
    if (fingerprint := Contents.of(estimator).hash) is None:
        logger.warning(
            "cbexp cannot read all the code and data that %s uses, so it is trained afresh every "
            "time.",
            _name(estimator),
        )
    described = {
        "_target_": _TARGET,
        "shown_as": shown(estimator).replace("${", r"\${"),
        "fingerprint": fingerprint or uuid.uuid4().hex,
    }
    name = f"tuned {_name(estimator)}" if space else _name(estimator)
    return _Option({"estimator": described, **settings}, name, _maker(estimator))


def _maker(estimator: Any) -> Callable[[], Any]:
    """A pickle names its classes, so it gives the new ones after an edited module is reloaded."""
    try:
        return partial(pickle.loads, pickle.dumps(estimator))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        logger.warning(
            "%s will be cross-validated, but its stored model may not load, because a model finds "
            "its classes and functions by name (%s). Define them at the top level, without "
            "lambda, and make the object again after you redefine one.",
            *(_name(estimator), error),
        )
        return partial(clone, estimator)


def _axis(axis: Any) -> Any:
    """In the form that YAML has."""
    match axis:
        case CategoricalDistribution():
            return {"choices": list(axis.choices)}
        case IntDistribution():
            return {"low": axis.low, "high": axis.high, "log": axis.log, "step": axis.step}
        case FloatDistribution():
            step = {"step": axis.step} if axis.step else {}
            return {"low": float(axis.low), "high": float(axis.high), "log": axis.log, **step}
        case list() | range():
            return {"choices": list(axis)}
    return {"choices": axis.tolist()} if hasattr(axis, "tolist") else axis


def _name(estimator: Any) -> str:
    """With the parameters that were set, if there is room."""
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    whole = "+".join(shown(step).removesuffix("()") for step in steps)
    if len(whole) <= _LONGEST_NAME and "${" not in whole:
        return whole
    return "+".join(type(step).__name__ for step in steps)


def _names(options: Mapping[str, _Option], others: Sequence[str]) -> dict[str, str]:
    """Runs of one name would be taken for the seeds of one algorithm."""
    wanted = {key: str(each.values.get("name") or each.usual_name) for key, each in options.items()}
    counts, names = Counter([*wanted.values(), *others]), {}
    for key, name in wanted.items():
        if counts[name] > 1 and options[key].values.get("name"):
            raise ConfigError(f"Several algorithms are named {name}. Give each its own name.")
        names[key] = name if counts[name] == 1 else f"{name} {key[-6:]}"
    return names
