"""Compare stored runs. Nothing is refitted."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import pandas as pd

from cbexp.errors import StoreError
from cbexp.report.comparison import comparison_table
from cbexp.tracking.records import (
    CELL_COUNT,
    KIND,
    RUN,
    RunRecord,
    by_candidate,
    by_contest,
    refuse_evaluation,
)
from cbexp.tracking.store import Store, open_store

logger = logging.getLogger(__name__)


def compare(*ids: str, paired: bool = False) -> pd.DataFrame:
    """Return the metrics of stored runs, one row for each run.

    Args:
        ids: Of sweeps or runs. The default is your latest sweep.
        paired: Return each run's difference from a reference instead, one row for each metric. The
            reference is an ablation's full model, a sweep's selected run, or the first run named.

    Example:
        >>> sorted(cbexp.compare()["algorithm"])
        ['cart', 'elastic_net']
        >>> differences = cbexp.compare(paired=True)[["metric", "change", "low", "high"]]
    """
    with open_store() as store:
        runs = named_runs(store, ids)
        if not paired:
            return comparison_table(runs)
        from cbexp.workflows.paired import paired_table

        return paired_table(store, _selected_first(runs) if len(ids) < 2 else runs)


def _selected_first(runs: list[RunRecord]) -> list[RunRecord]:
    """Only a winner's first seed is tagged, but its other seeds are references too."""
    winners = {
        run.run_id
        for rivals in by_contest(runs).values()
        for seeds in by_candidate(rivals).values()
        if any(run.selected for run in seeds)
        for run in seeds
    }
    return sorted(runs, key=lambda run: run.run_id not in winners)


def named_runs(store: Store, ids: Sequence[str]) -> list[RunRecord]:
    found = [store.find(prefix) for prefix in ids] or [store.find(None)]
    return list({run.run_id: run for each in found for run in ended_runs(store, each)}.values())


def ended_runs(store: Store, record: RunRecord) -> list[RunRecord]:
    """A sweep's runs, or the run itself, but none that is only half logged."""
    refuse_evaluation(record)
    runs = [run for run in store.cells(record) if run.has_ended]
    if not runs and record.has_ended:
        raise StoreError(f"Every run of sweep {record.run_id} is deleted. Name another sweep.")
    if not runs:
        raise StoreError(unfinished(record))
    expected = record.tags.get(CELL_COUNT, str(len(runs)))
    if not record.has_ended:
        logger.warning("%s\nShowing %d of its %s runs.", unfinished(record), len(runs), expected)
    elif str(len(runs)) != expected:
        logger.warning(
            "Sweep %s has only %d of its %s runs: the rest are deleted or damaged.",
            *(record.run_id, len(runs), expected),
        )
    return runs


def unfinished(record: RunRecord) -> str:
    return (
        f"{record.tags.get(KIND, RUN).capitalize()} {record.run_id} is unfinished. If it was "
        f"stopped, continue it with: {record.tags.get('command', 'the same command')}"
    )
