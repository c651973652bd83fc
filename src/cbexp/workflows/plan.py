"""From configs to cells. Every mistake that can be found before training is found here."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from cbexp.config import MAX_CELLS, CellConfig, algorithm_and_search, expand
from cbexp.dataset import Dataset
from cbexp.errors import ConfigError, DataUnavailableError
from cbexp.model.calibration import CalibrationRule
from cbexp.model.thresholds import ThresholdRule
from cbexp.schema import typed
from cbexp.search.cell import Cell
from cbexp.search.folds import Fold, FoldPlanner, development_rows, split_column
from cbexp.search.recipe import Recipe
from cbexp.search.selection import SelectionRule
from cbexp.search.settings import Algorithm, Compute, Search, Split, Training, require_integer
from cbexp.search.space import check_parameters
from cbexp.search.unit_cache import UnitCache
from cbexp.search.workers import local_worker_count
from cbexp.tracking.location import store_location
from cbexp.workflows.arms import with_arms
from cbexp.workflows.own_data import settle_custom
from cbexp.workflows.parts import study_named

logger = logging.getLogger(__name__)

# No study's data depends on these, so cells that differ only in them share one dataset.
_ENGINE_KEYS = (
    "algorithm", "search", "split", "calibration", "thresholds", "compute", "seed", "training",
    "gates", "ablation", "importance",
)  # fmt: skip


@dataclass(frozen=True)
class Plan:
    """A sweep that is ready to launch.

    Attributes:
        command: What launches it again.
    """

    cells: list[Cell]
    compute: Compute
    command: str

    @property
    def is_ablation(self) -> bool:
        """Its cells are paired with a reference, and are not rivals for selection."""
        return self.cells[0].reference is not None

    @property
    def cache(self) -> UnitCache:
        return UnitCache(store_location().units)

    def seconds_left(self, cell: Cell) -> float:
        """The estimated CPU time of the cell's units that are not in the cache."""
        cache = self.cache
        return cell.seconds * sum(key not in cache for key in cell.unit_keys) / len(cell.folds)

    @property
    def workers(self) -> int | None:
        """None on a cluster, whose size is not known in advance."""
        return None if self.compute.address else local_worker_count(self.compute)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "cell": cell.name,
                "simulated": cell.dataset.simulated,
                "n_train": len(cell.folds[-1].fit),
                "fits": cell.fits,
                "cpu_seconds": self.seconds_left(cell),
            }
            for cell in self.cells
        )


def plan_sweep(configs: Sequence[CellConfig], command: str) -> Plan:
    builder = CellBuilder()
    configs = settle_custom(configs)
    try:
        cells = builder.cells(configs)
    except DataUnavailableError as error:
        if not all(config.values["data"].get("fall_back") for config in configs):
            raise
        logger.warning("%s\nUsing SIMULATED data instead. Its results mean nothing.", error)
        simulated = expand(["data=simulated"])[0].values["data"]
        configs = [replace(each, values=each.values | {"data": simulated}) for each in configs]
        cells = builder.cells(configs)
    if len({cell.dataset.simulated for cell in cells}) > 1:
        raise ConfigError("A sweep cannot mix simulated and real data. Launch one for each.")
    computes = {typed(Compute, "compute", config.values["compute"]) for config in configs}
    if len(computes) > 1:
        raise ConfigError("All cells of a sweep share one queue, so compute cannot be swept.")
    return Plan(cells, computes.pop(), command)


@dataclass
class CellBuilder:
    """Cells share their data and folds wherever their configs allow."""

    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _rows: dict[Any, pd.DataFrame] = field(default_factory=dict)
    _folds: dict[Any, list[Fold]] = field(default_factory=dict)

    def dataset(self, values: dict[str, Any]) -> Dataset:
        key = json.dumps({key: values[key] for key in values if key not in _ENGINE_KEYS})
        if key not in self._datasets:
            self._datasets[key] = study_named(values["grouping"].get("study")).load(values)
        return self._datasets[key]

    def cells(self, configs: Sequence[CellConfig]) -> list[Cell]:
        if not any("ablation" in config.values for config in configs):
            return [self.build(config) for config in configs]
        if not all("ablation" in config.values for config in configs):
            raise ConfigError("A sweep cannot mix ablations and other cells. Launch one for each.")
        cells: list[Cell] = []
        for config in configs:
            training = typed(Training, "training", config.values["training"])
            arms = with_arms(config, _ablated(self.dataset(config.values), training), len(cells))
            if len(cells) + len(arms) > MAX_CELLS:
                raise ConfigError(f"A sweep may have at most {MAX_CELLS:,} cells.")
            family = [self.build(arm) for arm in arms]
            for cell in family:
                if cell.folds_hash != family[0].folds_hash:
                    raise ConfigError(f"The arm '{cell.variant}' changes the test rows or folds.")
            cells += family
        return cells

    def build(self, config: CellConfig) -> Cell:
        values = config.values
        split = typed(Split, "split", values["split"])
        training = typed(Training, "training", values["training"])
        calibration = typed(CalibrationRule, "calibration", values["calibration"])
        thresholds = typed(ThresholdRule, "thresholds", values["thresholds"])
        permutations = values["importance"]["permutations"]
        require_integer("importance.permutations", permutations, 0, 100)
        algorithm, search = algorithm_and_search(values)
        if not hasattr(algorithm.estimator, "predict_proba") and calibration.method == "none":
            calibration = CalibrationRule("sigmoid")

        whole = self.dataset(values)
        _check_selection(values, whole)
        dataset = _ablated(whole, training)
        development, rows = self._development(whole, dataset)
        if algorithm.max_rows and len(development) > algorithm.max_rows:
            raise ConfigError(
                f"{algorithm.name} is limited to {algorithm.max_rows:,} training rows, and "
                f"{dataset.name} has {len(development):,}. Choose another algorithm."
            )
        study = study_named(values["grouping"]["study"])
        transformer = _configured(study.transformer(dataset, values), algorithm)
        check_parameters(algorithm, transformer)
        within = split_column(dataset, split) if split.within_groups else None
        recipe = Recipe(
            rows=rows,
            labels=development["label"].to_numpy(dtype=int),
            inputs=getattr(transformer, "columns_read", list)(dataset.input_columns),
            within=pd.factorize(development[within])[0] if within else None,
            transformer=transformer,
            algorithm=algorithm,
            search=search,
            calibration=calibration,
            thresholds=thresholds,
            call_names=dataset.call_names,
            feature_groups=dataset.features,
            permutations=permutations,
            diagnose=partial(study.diagnose, values) if hasattr(study, "diagnose") else None,
        )
        folds = self._plan_folds(whole, search, split, training, values["seed"])
        return Cell(
            values, config.variant, dataset, development, recipe, folds, within, config.reference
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

    def _plan_folds(
        self, dataset: Dataset, search: Search, split: Split, training: Training, seed: int
    ) -> list[Fold]:
        shape = (search.outer_folds, search.inner_folds, search.repeats)
        key = (dataset, shape, split, training.fraction, training.leave_out, seed)
        if key not in self._folds:
            self._folds[key] = FoldPlanner(dataset, search, split, training, seed).plan()
        return self._folds[key]


def _configured(transformer: Any, algorithm: Algorithm) -> Any:
    try:
        return transformer.set_params(**algorithm.transformer)
    except ValueError as error:
        raise ConfigError(f"{algorithm.name} does not suit this grouping: {error}") from error


def selection_rule(values: Any) -> SelectionRule:
    return typed(SelectionRule, "grouping.selection", values["grouping"].get("selection") or {})


def _check_selection(values: dict[str, Any], dataset: Dataset) -> None:
    unknown = [tool for tool in selection_rule(values).beat if tool not in dataset.comparators]
    if unknown:
        raise ConfigError(
            f"grouping.selection.beat names {', '.join(unknown)}, but the comparators of "
            f"{dataset.name} are: {', '.join(dataset.comparators) or 'none'}."
        )


def _ablated(dataset: Dataset, training: Training) -> Dataset:
    def named(names: Sequence[str]) -> set[str]:
        unknown = set(names) - {*dataset.features, *dataset.feature_names}
        if unknown:
            raise ConfigError(
                f"{dataset.name} has no feature or group {', '.join(sorted(unknown))}. "
                f"Its groups are {', '.join(dataset.features)}."
            )
        return {feature for name in names for feature in dataset.features.get(name, (name,))}

    if not training.drop and training.keep is None:
        return dataset
    kept = set(dataset.feature_names) if training.keep is None else named(training.keep)
    kept -= named(training.drop)
    if not kept:
        raise ConfigError("training.drop and training.keep leave no feature to train on.")
    return dataset.with_features(kept)
