"""`run` and `sweep` from Python."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbexp.config.cell_config import CellConfig, check
from cbexp.config.compose import CONFIG_FLAGS, expand
from cbexp.errors import ConfigError
from cbexp.workflows.arguments import Words, as_overrides, check_frame_is_used, python_call

if TYPE_CHECKING:
    import pandas as pd

    from cbexp.workflows.plan import Plan

Folders = str | Path | Sequence[str | Path]


def sweep(
    *overrides: str | Sequence[str], config_dir: Folders = (), dry_run: bool = False, **named: Any
) -> pd.DataFrame:
    """Train a model for every combination of the settings, and return one row for each run.

    Args:
        overrides: Settings as on the command line, such as `"search=quick"`.
        config_dir: Folders with your own YAML files.
        dry_run: Train nothing. Return each combination, its number of fits and its estimated time.
        named: Settings as keywords. Each item of a list is tried. `data` may be a DataFrame, and
            `label` then names its column of labels. An `algorithm` may be a scikit-learn
            classifier, or a dictionary with the keys of an algorithm's YAML file, such as
            `estimator`, `space` and `name`.

    Example:
        >>> runs = cbexp.sweep(clinic, "search.trials=10", algorithm=["cart", "knn"])
        >>> sorted(runs["algorithm"])
        ['cart', 'knn']
        >>> from sklearn.svm import SVC
        >>> tuned = {"estimator": SVC(), "space": {"C": [0.1, 1, 10]}, "name": "tuned"}
        >>> runs = cbexp.sweep(data=table, label="outcome", algorithm=[SVC(C=2), tuned])
        >>> list(runs["algorithm"])
        ['SVC(C=2)', 'tuned']
    """
    with planned("sweep", overrides, named, config_dir, to_launch=not dry_run) as plan:
        return _finish(plan, dry_run)


def run(
    *overrides: str | Sequence[str], config_dir: Folders = (), dry_run: bool = False, **named: Any
) -> pd.DataFrame:
    """Train one model. It takes what `sweep` takes, with one value for each setting.

    Example:
        >>> cbexp.run(clinic, algorithm="cart", seed=1)[["algorithm", "seed"]].to_dict("records")
        [{'algorithm': 'cart', 'seed': 1}]
    """
    with planned("run", overrides, named, config_dir, to_launch=not dry_run) as plan:
        return _finish(plan, dry_run)


@contextmanager
def planned(
    verb: str, words: Words, named: Mapping[str, Any], folders: Folders, to_launch: bool = False
) -> Iterator[Plan]:
    """The plan of a call from Python. Its frame and its objects last as long as the context."""
    with as_overrides(words, named) as arguments:
        plan = prepare(verb, arguments.overrides, folders, to_launch)
        if arguments.frame:
            check_frame_is_used(arguments.frame, plan)
        if arguments.frame or arguments.has_objects:
            given = {**named, "config_dir": folders} if folders else named
            plan = replace(plan, command=python_call(verb, words, given, arguments.frame))
        yield plan
        if arguments.has_objects:
            from cbexp.workflows.own_objects import trust_own_models

            trust_own_models(plan)


def compose(verb: str, overrides: Sequence[str], folders: Folders) -> tuple[list[CellConfig], str]:
    """The cells' configs, and the command line that gives them."""
    listed = [folders] if isinstance(folders, str | Path) else folders
    experiment = [item for item in overrides if item.startswith(("experiment=", *CONFIG_FLAGS))]
    needs_mode = verb == "ablate" and "ablation" not in expand(experiment, listed)[0].values
    configs = expand(["ablation=groups", *overrides] if needs_mode else list(overrides), listed)
    if verb == "run" and len(configs) > 1:
        raise ConfigError(
            f"These settings give {len(configs)} runs, and `cbexp run` takes one. "
            "Use `cbexp sweep` for them, or add -m."
        )
    options = [f"--config-dir={folder}" for folder in listed]
    return configs, shlex.join(["cbexp", verb, *overrides, *options])


def prepare(verb: str, overrides: Sequence[str], folders: Folders, to_launch: bool = False) -> Plan:
    """The plan. If it is `to_launch`, the workers start while it is made."""
    configs, command = compose(verb, overrides, folders)
    for config in configs:
        check(config)
    # Imported only now, so that a mistyped override is answered before the libraries load.
    from cbexp.training.workers import warm_up

    if to_launch:
        estimators = [str(config.typed.algorithm.estimator["_target_"]) for config in configs]
        warm_up(configs[0].typed.compute, estimators)
    from cbexp.workflows.plan import plan_sweep

    return plan_sweep(configs, command)


def _finish(plan: Plan, dry_run: bool) -> pd.DataFrame:
    if dry_run:
        return plan.table()
    from cbexp.workflows.launch import launch

    return launch(plan)
