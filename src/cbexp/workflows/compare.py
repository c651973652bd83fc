"""Compare stored runs. Nothing is refitted."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cbexp.errors import StoreError
from cbexp.report.comparison import comparison_table
from cbexp.tracking.records import RunRecord, by_candidate, by_contest
from cbexp.tracking.store import Store, open_store


def compare(*ids: str, paired: bool = False) -> pd.DataFrame:
    """One row for each run of the given sweeps and runs or, with no id, of the latest sweep.

    Args:
        paired: Return paired differences instead, one row for each run and metric. They are taken
            from an ablation's full model, a sweep's selected run, or else the first run named.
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
    # A run that was killed while it was being written has no params yet.
    runs = {run.run_id: run for record in found for run in store.cells(record) if run.params}
    if not runs:
        raise StoreError(
            f"Sweep {found[0].run_id} has finished no run yet. If it was stopped, continue it "
            f"with: {found[0].tags.get('command', 'its command')}"
        )
    return list(runs.values())
