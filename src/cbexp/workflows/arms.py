"""An ablation's arms. Each must be tested as its reference is, and trained otherwise."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd

from cbexp.config.cell_config import CellConfig, merged
from cbexp.config.settings import Ablation, Training
from cbexp.dataset import TRAIN, Dataset
from cbexp.errors import ConfigError
from cbexp.training.cell import Cell
from cbexp.training.folds import TooFewRowsError
from cbexp.training.space import count_trials

logger = logging.getLogger(__name__)

Patch = dict[str, Any]
# Any other part of a recipe or an algorithm must be equal as it stands.
_COMPARED_APART = (
    "rows", "labels", "inputs", "within", "transformer", "algorithm", "search", "pruner",
)  # fmt: skip
_ONLY_DESCRIBE = (
    "call_names", "feature_groups", "variables", "permutations", "diagnose", "name", "title",
    "max_rows", "seconds_per_fit", "steadiness", "sampler", "trials", "max_trials", "paper",
)  # fmt: skip


def with_arms(config: CellConfig, dataset: Dataset, position: int) -> list[CellConfig]:
    """The config itself, which will stand at `position` in its sweep, and then each arm."""
    ablation = config.typed.ablation
    assert ablation
    patches = _patches(ablation, dataset, config.typed.training)
    if not patches:
        raise ConfigError(
            f"This ablation over {ablation.over} has nothing to vary in {dataset.name}."
        )
    if any("seed" in patch for patch in patches.values()):
        raise ConfigError(
            "An entry of ablation.arms cannot change the seed, because all runs must share their "
            "folds."
        )
    importance = (
        {"importance": {"permutations": ablation.permutations}} if ablation.permutations else {}
    )
    return [
        replace(
            config,
            values=merged(config.values, patch),
            variant=f"{config.variant} {name}".strip(),
            reference=position,
        )
        for name, patch in {"": importance, **patches}.items()
    ]


def _patches(ablation: Ablation, dataset: Dataset, training: Training) -> dict[str, Patch]:
    match ablation.over:
        case "groups" | "features":
            parts = dataset.variables if ablation.over == "features" else _groups(dataset)
            names = _chosen(ablation, list(parts)) if len(parts) > 1 else []
            dropped = training.drop
            changes = {f"without {name}": {"drop": [*dropped, *parts[name]]} for name in names}
            changes |= {f"only {name}": {"keep": parts[name]} for name in names if ablation.alone}
        case "levels":
            levels = dataset.part(TRAIN)[dataset.confounder] if dataset.confounder else None
            every = [] if levels is None else sorted(map(str, levels.dropna().unique()))
            names = _chosen(ablation, every) if len(every) > 1 else []
            return {f"without {name}": {"training": {"leave_out": name}} for name in names}
        case "fractions":
            return {
                f"{100 * share:g}% of rows": {"training": {"fraction": share}}
                for share in ablation.fractions
                if share != 1
            }
        case "arms":
            return ablation.arms
    return {name: {"training": change} for name, change in changes.items()}


def _groups(dataset: Dataset) -> dict[str, list[str]]:
    return {group: [group] for group in dataset.features}


def _chosen(ablation: Ablation, every: list[str]) -> list[str]:
    wanted = ablation.only or every
    unknown = [name for name in wanted if name not in every]
    if unknown:
        raise ConfigError(
            f"ablation.only names {', '.join(unknown)}. Choose from {', '.join(every)}."
        )
    return list(wanted)


def trainable(arms: Sequence[CellConfig], build: Callable[[CellConfig], Cell]) -> list[Cell]:
    """An arm with too few rows is left out, unless the user named it or no other remains."""
    cells, faults = [], []
    for arm in arms:
        try:
            cells.append(build(arm))
        except TooFewRowsError as error:
            faults.append(f"The ablation's run '{arm.variant}' cannot be trained. {error}")
    ablation = arms[0].typed.ablation
    assert ablation
    if faults and (ablation.over == "arms" or ablation.only or not cells):
        raise TooFewRowsError(faults[0])
    for fault in faults:
        logger.warning("%s It is left out.", fault)
    return cells


def checked_family(reference: Cell, arms: list[Cell]) -> list[Cell]:
    """The reference and its arms. One that cbexp added is left out if it changes nothing."""
    for arm in arms:
        if arm.folds_hash != reference.folds_hash:
            raise ConfigError(
                f"The ablation's run '{arm.variant}' changes the test rows or folds, so it cannot "
                "be compared with the full model."
            )
    same = [arm for arm in arms if _trains_alike(arm, reference)]
    ablation = reference.config.ablation
    are_named = ablation and (ablation.over in ("arms", "fractions") or ablation.only)
    for arm in same:
        fault = (
            f"The ablation's run '{arm.variant}' changes nothing in {reference.dataset.name}. It "
            "has the full model's rows, settings and features, apart from constant ones."
        )
        if are_named or len(same) == len(arms):
            raise ConfigError(f"{fault} Change it or remove it.")
        logger.warning("%s It is left out.", fault)
    return [reference, *(arm for arm in arms if arm not in same)]


def _trains_alike(arm: Cell, reference: Cell) -> bool:
    if _settings(arm) != _settings(reference):
        return False
    ours, theirs = set(arm.dataset.feature_names), set(reference.dataset.feature_names)
    if ours == theirs:
        is_alike = joblib.hash(arm.recipe.transformer) == joblib.hash(reference.recipe.transformer)
    else:
        is_alike = _are_constant(ours - theirs, arm) and _are_constant(theirs - ours, reference)
    shared = [name for name in arm.recipe.rows if name in reference.recipe.rows]
    return is_alike and _fitted_rows(arm, shared) == _fitted_rows(reference, shared)


def _settings(cell: Cell) -> dict[str, Any]:
    recipe, search = cell.recipe, cell.recipe.search
    algorithm = cell.config.algorithm
    trials = count_trials(algorithm, recipe.search)
    return {
        **{k: v for k, v in vars(recipe).items() if k not in _COMPARED_APART + _ONLY_DESCRIBE},
        "algorithm": {k: v for k, v in vars(algorithm).items() if k not in _ONLY_DESCRIBE},
        "search": (trials, search.sampler, search.pruner, cell.within) if trials else None,
    }


def _are_constant(features: set[str], cell: Cell) -> bool:
    """A feature that the transformer computes has no column, and is taken to vary."""
    rows = cell.development
    return all(name in rows and rows[name].nunique(dropna=False) == 1 for name in features)


def _fitted_rows(cell: Cell, columns: list[str]) -> str:
    """A digest of what every fit sees, whatever the order of the rows and the part they are in."""
    contents = cell.development[list(dict.fromkeys(["id", "label", *columns]))]
    hashes = pd.util.hash_pandas_object(contents, index=False).to_numpy()
    fits = [fold.fit for fold in cell.folds]
    if cell.recipe.needs_inner_scores:
        fits += [fit for fold in cell.folds for fit, _ in fold.inner]
    return joblib.hash([np.sort(hashes[fit]) for fit in fits])
