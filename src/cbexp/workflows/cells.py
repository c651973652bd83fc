"""From configs to cells. Every mistake that can be found before training is found here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from cbexp.config.cell_config import CellConfig
from cbexp.config.compose import MAX_SWEEP_CELLS, build
from cbexp.config.settings import Algorithm, CalibrationRule, Config, Target
from cbexp.dataset import HOLDOUT, Dataset
from cbexp.errors import ConfigError
from cbexp.files.tables import read_chunks
from cbexp.studies.base import Study, Values
from cbexp.studies.lookup import UNSETTLED, study_for_custom
from cbexp.training.cell import Cell
from cbexp.training.folds import Fold, FoldPlanner, development_rows, split_column
from cbexp.training.own_code import current_study
from cbexp.training.recipe import Recipe
from cbexp.training.seeded import Seeded, check_kind, check_repeatable
from cbexp.training.space import SearchSpace, check_parameters
from cbexp.workflows.arms import checked_family, trainable, with_arms
from cbexp.workflows.feature_sets import ablated, chosen, with_transformer


@dataclass
class CellBuilder:
    """Cells share their data and folds wherever their configs allow."""

    _studies: dict[str, Study] = field(default_factory=dict)
    _groupings: dict[str, Values] = field(default_factory=dict)
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _rows: dict[Any, pd.DataFrame] = field(default_factory=dict)
    _folds: dict[Any, list[Fold]] = field(default_factory=dict)

    def study(self, name: str) -> Study:
        if name not in self._studies:
            self._studies[name] = current_study(name)
        return self._studies[name]

    def settled(self, config: CellConfig) -> CellConfig:
        """The config as its study completes it. `grouping=custom` is given a study first."""
        grouping, features = config.values["grouping"], config.values["features"]

        @cache
        def first_rows(expect: tuple[str, ...]) -> pd.DataFrame:
            return next(read_chunks(Path(str(grouping["path"])).expanduser(), expect=expect))

        if (key := repr(grouping)) not in self._groupings:
            name = grouping["study"]
            name = study_for_custom(grouping, first_rows) if name == UNSETTLED else name
            self._groupings[key] = self.study(name).settle(grouping | {"study": name}, first_rows)
        settled = self._groupings[key]
        usual = config.inherited()["features"]["groups"]
        default = self.study(settled["study"]).default_features or {"groups": usual}
        if features["name"] in ("paper", "available") and features.get("groups") == usual:
            features = features | default
        elif features.get("transformer") and not {"groups", "columns"} & features.keys():
            features = features | {"groups": default["groups"]}
        return replace(config, values=config.values | {"grouping": settled, "features": features})

    def dataset(self, config: Config) -> Dataset:
        """Cells share one if they agree in the groups that a study's data may depend on."""
        key = repr((config.grouping, config.features, config.data, config.evaluate))
        if key not in self._datasets:
            loaded = self.study(config.grouping.study).load(config)
            self._datasets[key] = chosen(loaded, config.features)
        return self._datasets[key]

    def cells(self, configs: Sequence[CellConfig]) -> list[Cell]:
        if not any("ablation" in config.values for config in configs):
            return [self.build(config) for config in configs]
        if not all("ablation" in config.values for config in configs):
            raise ConfigError("A sweep cannot mix ablations and other runs. Launch one for each.")
        cells: list[Cell] = []
        for config in configs:
            dataset = ablated(self.dataset(config.typed), config.typed.training)
            arms = with_arms(config, dataset, len(cells))
            if len(cells) + len(arms) > MAX_SWEEP_CELLS:
                raise ConfigError(f"A sweep may have at most {MAX_SWEEP_CELLS:,} runs.")
            cells += checked_family(self.build(arms[0]), trainable(arms[1:], self.build))
        return cells

    def build(self, composed: CellConfig) -> Cell:
        config = composed.typed
        algorithm, split, calibration = made(config.algorithm), config.split, config.calibration
        if not hasattr(algorithm.estimator, "predict_proba") and calibration.method == "none":
            calibration = CalibrationRule(method="sigmoid")

        whole = self.dataset(config)
        _check_selection(config, whole)
        study = self.study(config.grouping.study)
        dataset, transformer = with_transformer(study, whole, config)
        development, rows = self._development(whole, dataset)
        if algorithm.max_rows and len(development) > algorithm.max_rows:
            raise ConfigError(
                f"{algorithm.name} is limited to {algorithm.max_rows:,} training rows, and "
                f"{dataset.name} has {len(development):,}. Choose another algorithm."
            )
        check_parameters(algorithm, transformer)
        sampler = _optuna_part(config.search.sampler, BaseSampler, "search.sampler")
        if sampler and algorithm.space:
            check_repeatable(sampler, SearchSpace.of(algorithm).without(algorithm.path or ""))
        within = split_column(dataset, split) if split.within_groups else None
        thresholds = config.thresholds
        if thresholds.min_high is None:
            thresholds = thresholds.replace(min_high=dataset.min_high)
        recipe = Recipe(
            rows=rows,
            labels=development["label"].to_numpy(dtype=int),
            inputs=transformer.columns_read(dataset.input_columns),
            within=pd.factorize(development[within])[0] if within else None,
            transformer=transformer,
            algorithm=algorithm,
            search=config.search,
            calibration=calibration,
            thresholds=thresholds,
            call_names=dataset.call_names,
            feature_groups=dataset.features,
            variables=dataset.variables,
            permutations=config.importance.permutations,
            diagnose=partial(study.diagnose, config),
            balanced=dataset.balanced,
            class_weight=config.training.class_weight,
            selects_by_mcc=config.grouping.selection.metric == "tuned_mcc",
            sampler=sampler,
            pruner=_optuna_part(config.search.pruner, BasePruner, "search.pruner")
            or _optuna_part(algorithm.pruner, BasePruner, "algorithm.pruner"),
        )
        folds = self._plan_folds(whole, config)
        final = _final_rows(config, dataset)
        return Cell(
            config,
            study,
            composed.logged,
            composed.variant,
            dataset,
            development,
            recipe,
            folds,
            within,
            composed.reference,
            final,
            composed.choices,
        )

    def _development(self, whole: Dataset, dataset: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
        """All columns of the development rows, and those that travel to the workers."""
        if whole not in self._rows:
            self._rows[whole] = development_rows(whole)
        columns = (*dataset.input_columns, *dataset.auxiliary)
        if (whole, columns) not in self._rows:
            # The copy joins the columns into one block, which makes slicing rows cheap.
            self._rows[whole, columns] = self._rows[whole][list(columns)].copy()
        return self._rows[whole], self._rows[whole, columns]

    def _plan_folds(self, dataset: Dataset, config: Config) -> list[Fold]:
        search, split, training, seed = config.search, config.split, config.training, config.seed
        shape = (search.outer_folds, search.inner_folds, search.repeats)
        key = (dataset, shape, split, training.fraction, training.leave_out, seed)
        if key not in self._folds:
            self._folds[key] = FoldPlanner(dataset, search, split, training, seed).plan()
        return self._folds[key]


def _final_rows(config: Config, dataset: Dataset) -> str:
    """A hold-out that cbexp drew has done its job once it is scored. Any other stays unseen."""
    if not (dataset.frame["part"] == HOLDOUT).any():
        return "train"
    is_spent = dataset.holdout_drawn and config.evaluate.holdout
    is_an_ablation = config.ablation or config.training.omits_rows
    return config.training.final or ("all" if is_spent and not is_an_ablation else "train")


def made(algorithm: Algorithm) -> Algorithm:
    """The algorithm with its estimator made, which imports that estimator's library."""
    place = f"algorithm {algorithm.name}"
    if absent := " ".join(each for each in algorithm.needs if not find_spec(each)):
        raise ConfigError(f"{place} needs a library: pip install {absent}")
    estimator = build(algorithm.estimator, place)
    if not any(hasattr(estimator, way) for way in ("predict_proba", "decision_function")):
        raise ConfigError(f"{place}: {estimator!r} is not a classifier that gives scores.")
    return algorithm.replace(estimator=estimator)


def _optuna_part(setting: Target | str | None, kind: type, place: str) -> Seeded | None:
    def seeded(described: dict[str, Any]) -> Seeded:
        inner = {
            name: seeded(value)
            for name, value in described.items()
            if isinstance(value, dict) and "_target_" in value and not value.get("_partial_")
        }
        plain = {name: value for name, value in described.items() if name not in inner}
        maker = build(plain | {"_partial_": True}, place)
        return Seeded(maker.func, *maker.args, **maker.keywords, **inner)

    if not isinstance(setting, Target):
        return None
    part = seeded(setting.model_dump())
    check_kind(part, kind, place)
    return part


def _check_selection(config: Config, dataset: Dataset) -> None:
    unknown = [tool for tool in config.grouping.selection.beat if tool not in dataset.comparators]
    if unknown:
        raise ConfigError(
            f"grouping.selection.beat names {', '.join(unknown)}, but the baseline scores of "
            f"{dataset.name} are: {', '.join(dataset.comparators) or 'none'}."
        )
