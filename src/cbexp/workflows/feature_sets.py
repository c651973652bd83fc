"""Which features a cell has: its set's groups and columns, and a transformer of the user's own."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace

from sklearn.base import BaseEstimator

from cbexp.config.compose import build
from cbexp.config.settings import Config, Features, Training
from cbexp.dataset import Dataset, Transformer
from cbexp.errors import ConfigError
from cbexp.model.own_features import OWN, OwnFeatures
from cbexp.studies.base import Study
from cbexp.tables.features import RENAMED


def chosen(dataset: Dataset, features: Features) -> Dataset:
    """Of what a study has loaded, the features of the set."""
    if features.columns:
        grouped, listed = _named(dataset, features.groups), _named(dataset, features.columns)
        if listed <= grouped:
            raise ConfigError(
                f"features={features.name} has all of features.columns in its groups already. To "
                "train on those columns alone, add 'features.groups=[]'."
            )
        dataset = dataset.with_features(grouped | listed)
    if not features.transformer:
        return dataset
    if OWN in (*dataset.features, *dataset.frame):
        raise ConfigError(f"With features.transformer, no column or group may be called {OWN}.")
    return replace(dataset, features={**dataset.features, OWN: (OWN,)})


def ablated(dataset: Dataset, training: Training) -> Dataset:
    if not training.drop and training.keep is None:
        return dataset
    kept = set(dataset.feature_names) if training.keep is None else _named(dataset, training.keep)
    kept -= _named(dataset, training.drop)
    if not kept:
        raise ConfigError("training.drop and training.keep leave no feature to train on.")
    return dataset.with_features(kept)


def with_transformer(study: Study, whole: Dataset, config: Config) -> tuple[Dataset, Transformer]:
    """The dataset as its ablation leaves it, and the unfitted transformer of its features."""
    dataset = ablated(whole, config.training)
    if not config.features.transformer:
        return dataset, _configured(study.transformer(dataset, config), config)
    if config.algorithm.transformer:
        raise ConfigError(f"features.transformer cannot be used with {config.algorithm.name}.")
    given, left = (each.with_features(set(each.feature_names) - {OWN}) for each in (whole, dataset))
    of_all = study.transformer(given, config)
    columns, dropped = of_all.columns_read(given.input_columns), _named(whole, config.training.drop)
    transformer = OwnFeatures(
        features=given.feature_names,
        study=study.transformer(left, config) if left.features else of_all,
        own=_own_transformer(config),
        columns=columns,
        places=whole.places,
        constants={
            name: "dropped" if whole.frame[name].dtype == "str" else 1.0
            for name in columns
            if dropped.issuperset(whole.variables.get(name, [name]))
        },
        uses_study=bool(left.features),
        uses_own=OWN in dataset.features,
    )
    read = [*(left if left.features else given).input_columns, *transformer.own_inputs]
    return replace(dataset, context=tuple(dict.fromkeys(read))), transformer


def _own_transformer(config: Config) -> BaseEstimator:
    assert config.features.transformer
    own = build(config.features.transformer.model_dump(), "features.transformer")
    if not all(hasattr(own, method) for method in ("get_params", "fit_transform", "transform")):
        raise ConfigError(
            f"features.transformer: {type(own).__name__} must be a scikit-learn transformer. "
            "Derive it from TransformerMixin and BaseEstimator, with `fit` and `transform`."
        )
    seeds = {name: config.seed for name in own.get_params() if name.endswith("random_state")}
    return own.set_params(**seeds)


def _configured(transformer: BaseEstimator, config: Config) -> Transformer:
    algorithm = config.algorithm
    try:
        return transformer.set_params(**algorithm.transformer)
    except ValueError as error:
        raise ConfigError(f"{algorithm.name} does not suit this grouping: {error}") from error


def _named(dataset: Dataset, names: Sequence[str]) -> set[str]:
    """The features that these groups, columns and features stand for."""
    singles = {name: [name] for name in dataset.feature_names} | dataset.variables
    headings = {name.removesuffix(RENAMED): features for name, features in singles.items()}
    known = {**headings, **singles, **dataset.features}
    if unknown := sorted(set(names) - known.keys()):
        spellings = {name.casefold(): name for name in known}
        close = difflib.get_close_matches(unknown[0].casefold(), spellings, n=1)
        guess = f"Did you mean {spellings[close[0]]}? " if close else ""
        raise ConfigError(
            f"{dataset.name} has no feature or group {', '.join(unknown)}. {guess}"
            f"Its groups are {', '.join(dataset.features)}."
        )
    return {feature for name in names for feature in known[name]}
