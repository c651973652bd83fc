"""What people call a run's model, such as "Ensemble (extended features)"."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cbexp.tracking.records import RunRecord

# Such as `+contender=beyond`: one choice that stands for several settings.
_ADDED_GROUP = re.compile(r"(?<!\S)\+\w+=\S+")
_HYDRA_PREFIX = re.compile(r"(?<!\S)\++(?=[\w./]+=)")


class _Model(NamedTuple):
    algorithm: str
    features: str
    variant: str


def model_names(runs: Iterable[RunRecord]) -> dict[str, str]:
    """By run id: the algorithm's title, and in brackets what tells it from the other runs.

    Runs that differ only in their seed or grouping share a name, and no others do.
    """
    models: dict[str, _Model] = {}
    titles: dict[str, str | None] = {}
    for run in runs:
        algorithm, features = (run.params.get(key, "") for key in ("algorithm", "features"))
        models[run.run_id] = _Model(algorithm, features, run.tags.get("variant", ""))
        titles[algorithm] = titles.get(algorithm) or run.params.get("algorithm.title")
    distinct = set(models.values())
    several_sets = len({model.features for model in distinct if model.features}) > 1

    def named(model: _Model, title: str | None, variant: str) -> str:
        features = f"{model.features} features" if several_sets and model.features else ""
        details = ", ".join(filter(None, [features, variant.strip()]))
        return (title or model.algorithm) + (f" ({details})" if details else "")

    plainest_first: list[Callable[[_Model], str]] = [
        lambda it: named(it, titles[it.algorithm], plain_words(_ADDED_GROUP.sub("", it.variant))),
        lambda it: named(it, titles[it.algorithm], plain_words(it.variant)),
        lambda it: named(it, None, it.variant),
    ]
    for name_of in plainest_first:
        if len(set(map(name_of, distinct))) == len(distinct):
            break
    return {run_id: name_of(model) for run_id, model in models.items()}


def plain_words(overrides: str) -> str:
    """Without the signs that only Hydra needs."""
    return _HYDRA_PREFIX.sub("", overrides)
