"""Each fold's search as an Optuna study, rebuilt from the trials that its run logged."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import optuna
import pandas as pd
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from cbexp import progress
from cbexp.config.settings import Algorithm, Search
from cbexp.errors import ConfigError, StoreError
from cbexp.files.formulas import unescape
from cbexp.tracking.artifacts import MissingArtifactError
from cbexp.tracking.records import FINISHED, RunRecord
from cbexp.tracking.store import Store, open_store
from cbexp.training.space import Distribution, SearchSpace
from cbexp.training.trials import LOSS, PRUNED_AFTER, REPORTED, objective_column

Cells = dict[str, str]
_FINAL_TUNING = (0, 0)

optuna.logging.set_verbosity(optuna.logging.WARNING)


def optuna_studies(store: Store, run: RunRecord) -> list[optuna.Study]:
    """One study in memory for each outer fold, and last the final tuning's.

    The stored config is read as data. Nothing that it names is imported.
    """
    if run.status != FINISHED:
        raise StoreError(f"Run {run.run_id} did not finish, so it logged no trials.")
    config = store.read_config(run)
    search = Search.of(config["search"], "search")
    algorithm = Algorithm.of(config["algorithm"], "algorithm").under(search)
    space, by_fold = SearchSpace.of_both_stages(algorithm), _logged_trials(store, run)
    columns = {"pr_auc", *(name for rows in by_fold.values() for row in rows[:1] for name in row)}
    column = objective_column(columns)
    params = {place: [_params(row, space) for row in rows] for place, rows in by_fold.items()}
    tried = [each for trials in params.values() for each in trials]
    covering = {
        name: _covering(distribution, [each[name] for each in tried if name in each])
        for name, distribution in space.distributions.items()
    }
    studies = []
    for repeat, fold in sorted(by_fold, key=lambda place: (place == _FINAL_TUNING, place)):
        which = f"repeat {repeat} fold {fold}" if search.repeats > 1 else f"fold {fold}"
        study = optuna.create_study(
            study_name=f"{run.name} ({run.run_id[:8]}) {which if fold else 'final'}",
            direction="minimize" if column == LOSS else "maximize",
        )
        metric = algorithm.tune_by if column == LOSS else column
        about = {"run_id": run.run_id, "repeat": repeat, "fold": fold, "metric": metric}
        for name, value in about.items():
            study.set_user_attr(name, value)
        for row, own in zip(by_fold[repeat, fold], params[repeat, fold], strict=True):
            trial = _trial(row, column, own, {name: covering[name] for name in own})
            # Trials are not timed, since many share one fit.
            trial.datetime_start = datetime.fromtimestamp(run.started_ms / 1000)
            trial.datetime_complete = trial.datetime_start
            study.add_trial(trial)
        studies.append(study)
    return studies


def write_studies(prefix: str | None, url: str, only_final: bool = False) -> list[str]:
    """Copy the studies of a sweep or run to an Optuna storage, and give their names."""
    with open_store() as store:
        subject = store.find(prefix)
        runs = [run for run in store.cells(subject) if run.status == FINISHED]
        if not runs:
            raise StoreError(f"{subject.run_id} has no finished run, so it logged no trials.")
        studies = [optuna_studies(store, run)[-1 if only_final else 0 :] for run in runs]
    try:
        return _copy([study for own in studies for study in own], optuna.storages.RDBStorage(url))
    except (SQLAlchemyError, ImportError, optuna.exceptions.StorageInternalError) as error:
        cause = str(error).splitlines()[0]
        raise ConfigError(
            f"--storage cannot be written: {cause}. Give a URL such as sqlite:///optuna.db."
        ) from error


def _copy(studies: Sequence[optuna.Study], storage: optuna.storages.RDBStorage) -> list[str]:
    from cbexp.workflows.optuna_storage import copy_study

    with progress.step("Writing studies", len(studies)) as advance:
        for study in studies:
            copy_study(study, storage)
            advance(1)
    return [study.study_name for study in studies]


def _logged_trials(store: Store, run: RunRecord) -> dict[tuple[int, int], list[Cells]]:
    """By repeat and fold. Cells stay text, because a guessed type would turn 3 into 3.0."""
    try:
        with store.artifact(run, "trials.csv") as path:
            table = unescape(pd.read_csv(path, dtype="str", keep_default_na=False))
    except MissingArtifactError:  # The inner folds were not needed.
        folds = store.read_table(run, "predictions.csv")[["repeat", "fold"]].dropna().astype(int)
        return {place: [] for place in [*folds.drop_duplicates().itertuples(False), _FINAL_TUNING]}
    by_fold: dict[tuple[int, int], list[Cells]] = {}
    for row in table.to_dict("records"):
        by_fold.setdefault((int(row["repeat"]), int(row["fold"])), []).append(row)
    return by_fold


def _params(row: Cells, space: SearchSpace) -> dict[str, Any]:
    """An empty cell is the choice null, or else a parameter that the trial did not set."""
    params: dict[str, Any] = {}
    for name, distribution in space.distributions.items():
        text = row.get(name, "")
        choices = distribution.choices if isinstance(distribution, CategoricalDistribution) else ()
        is_set = name not in space.later or float(row.get("stage", 1)) > 1
        if spelled_so := [choice for choice in choices if text and str(choice) == text]:
            params[name] = spelled_so[0]
        elif text:
            number = _number(text)
            params[name] = next((choice for choice in choices if choice == number), number)
        elif None in choices and is_set and space.applies(name, params):
            params[name] = None
    return params


def _number(text: str) -> Any:
    try:
        return float(text)
    except ValueError:  # A first stage's choice, which the second stage does not list.
        return text


def _covering(distribution: Distribution, values: list[Any]) -> Distribution:
    """A second stage may try values outside the space, and Optuna would refuse those."""
    if isinstance(distribution, CategoricalDistribution):
        choices = list(distribution.choices)
        for value in values:
            if value not in choices:
                choices.append(value)
        with warnings.catch_warnings(action="ignore"):  # Of choices that are lists.
            return CategoricalDistribution(choices)
    if all(distribution._contains(value) for value in values):
        return distribution
    low, high = min(distribution.low, *values), max(distribution.high, *values)
    log = distribution.log and low > 0
    if isinstance(distribution, IntDistribution) and all(value % 1 == 0 for value in values):
        return IntDistribution(int(low), int(high), log)
    return FloatDistribution(low, high, log)


def _trial(
    row: Cells, column: str, params: dict[str, Any], distributions: dict[str, Any]
) -> FrozenTrial:
    state = TrialState.COMPLETE if row[column] else TrialState.FAIL
    kinds = {"pr_auc": float, "stage": int, "error": str}
    return optuna.trial.create_trial(
        state=TrialState.PRUNED if row.get(PRUNED_AFTER) else state,
        value=float(row[column]) if row[column] else None,
        params={
            name: int(value) if isinstance(distributions[name], IntDistribution) else value
            for name, value in params.items()
        },
        distributions=distributions,
        user_attrs={name: kind(row[name]) for name, kind in kinds.items() if row.get(name)},
        intermediate_values={
            int(name.removeprefix(REPORTED)): float(text)
            for name, text in row.items()
            if name.startswith(REPORTED) and text
        },
    )
