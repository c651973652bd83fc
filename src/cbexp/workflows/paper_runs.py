"""Find the stored runs that repeat the paper's own training."""

from __future__ import annotations

from functools import cache, partial

from cbexp.config import expand
from cbexp.dataset import Config
from cbexp.studies.variants.reproduction import own_runs
from cbexp.studies.variants.reproduction.checks import Cell, Found
from cbexp.tracking.records import FINISHED, RunRecord
from cbexp.tracking.store import Store, open_store

_AS_IN_THE_PAPER = (
    f"attributes.status = '{FINISHED}' AND tags.study = 'variants' AND tags.simulated = 'false' "
    "AND params.features = 'paper' AND params.thresholds = 'fixed'"
)
_SPLITS = ("file", "stratified")
# A run that differs in the first answers another question; in the second, the same one otherwise.
_MUST_AGREE = ("grouping", "features", "training")
_MAY_DEPART = ("search", "algorithm", "calibration")
_NOT_OF_THE_MODEL = ("seen", "selection", "gates", "paper", "title", "seconds_per_fit")


def refitted_figures() -> dict[Cell, Found]:
    with open_store() as store:
        runs = [run for run in store.search(_AS_IN_THE_PAPER) if run.params["split"] in _SPLITS]
        # The sort is stable, so the newest of equals comes first.
        runs.sort(key=lambda run: (run.params["search"] != "paper", "holdout.n" not in run.metrics))
        return dict(own_runs.figures(cache(partial(_nearest, store, runs))))


def _nearest(
    store: Store, runs: list[RunRecord], grouping: str, algorithm: str
) -> own_runs.OwnRun | None:
    own = [
        run
        for run in runs
        if (run.params["grouping"], run.params["algorithm"]) == (grouping, algorithm)
    ]
    if not own:
        return None
    paper = expand([f"grouping={grouping}", f"algorithm={algorithm}", "search=paper"])[0].values
    for run in own:
        config = store.read_config(run)
        if not _departures(config, paper, _MUST_AGREE):
            predictions = store.read_table(run, "predictions.csv")
            return own_runs.OwnRun(run.run_id, predictions, _departures(config, paper, _MAY_DEPART))
    return None


def _departures(config: Config, paper: Config, groups: tuple[str, ...]) -> list[str]:
    return [
        group
        for group in groups
        if any(
            value != paper[group].get(key)
            for key, value in config[group].items()
            if key not in _NOT_OF_THE_MODEL
        )
    ]
