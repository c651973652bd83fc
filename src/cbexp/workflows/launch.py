"""Run a planned sweep: compute its units, log each cell as it completes, then select."""

from __future__ import annotations

import logging
from pathlib import Path

import pandas as pd

from cbexp import progress
from cbexp.files.writing import write_table
from cbexp.report.comparison import comparison_table
from cbexp.tracking.experiments import chosen_experiment
from cbexp.tracking.records import CELL_COUNT, RunRecord, by_contest
from cbexp.tracking.store import Store, open_store
from cbexp.tracking.sweep_log import SweepLog, amend, open_sweep, writing
from cbexp.training.cell import Cell
from cbexp.training.estimate import Pace
from cbexp.training.fingerprint import digest
from cbexp.training.schedule import Outcome, Schedule
from cbexp.training.workers import open_workers
from cbexp.workflows.choose import choose
from cbexp.workflows.describe import run_names, shared_tags, sweep_name
from cbexp.workflows.paired import paired_table
from cbexp.workflows.plan import Plan
from cbexp.workflows.record import record_outcome

logger = logging.getLogger(__name__)


def launch(plan: Plan) -> pd.DataFrame:
    """The sweep's comparison table. A failed cell is a row of it, with its `error`."""
    positions = {cell: position for position, cell in enumerate(plan.cells)}
    keys = {cell: digest(cell.key, position) for cell, position in positions.items()}
    names = run_names(plan.cells)
    with (
        open_workers(plan.compute) as workers,
        open_store(create=True) as store,
        open_sweep(
            store,
            sweep_name(plan.cells),
            digest(*keys.values()),
            experiment=chosen_experiment(plan.cells[0].config.tracking.experiment),
            simulated=plan.cells[0].dataset.simulated,
            tags={**shared_tags(plan.cells), "command": plan.command, CELL_COUNT: len(plan.cells)},
        ) as log,
    ):
        waiting = [cell for cell in plan.cells if not log.has_finished(keys[cell])]
        if log.earlier:
            logger.info("Continuing sweep %s, with %d runs to go.", log.sweep.run_id, len(waiting))
        with progress.step("Training", 1) as advance:
            pace = Pace({cell: plan.seconds_left(cell) for cell in waiting}, advance)
            for outcome in Schedule(waiting, plan.cache, workers, pace).outcomes():
                cell = outcome.cell
                _log_cell(log, outcome, names[cell], keys[cell], positions[cell])
        return _conclude(log, plan)


def _log_cell(log: SweepLog, outcome: Outcome, name: str, key: str, position: int) -> None:
    with log.cell(name, key, position, outcome.began) as entry:
        record_outcome(entry, outcome)
    if "error" in entry.tags:
        logger.error("%s failed: %s", outcome.cell.name, entry.tags["error"])


def _conclude(log: SweepLog, plan: Plan) -> pd.DataFrame:
    store = log.store
    runs = [run for run in store.cells(log.sweep) if run.has_ended]
    if not plan.is_ablation:
        for rivals in by_contest(runs).values():
            _select(store, rivals, plan.cells)
    table = comparison_table(runs)
    with writing(store, log.sweep) as entry:
        write_table(table, entry.folder / "comparison.csv")
        if plan.is_ablation and not log.failed:
            _write_ablation(paired_table(store, runs), entry.folder)
    return table


def _write_ablation(changes: pd.DataFrame, folder: Path) -> None:
    from cbexp.report.forest import forest_plot  # Other sweeps need no matplotlib.
    from cbexp.report.style import save_figure

    write_table(changes, folder / "ablation.csv")
    plot = forest_plot(changes)
    for name in ("ablation.png", "ablation.svg"):
        save_figure(plot, folder / name)


def _select(store: Store, rivals: list[RunRecord], cells: list[Cell]) -> None:
    """Tag the winning candidate's first seed, in the store and in `rivals`."""
    winner, selection = choose(store, rivals, lambda run: cells[run.position].logged)
    for run in rivals:
        chosen = run is winner
        tags = {"selected": chosen, "selection": selection.reason}
        corrected = {
            f"cv_corrected.{name}": value
            for name, value in selection.corrected.items()
            if chosen and f"cv.{name}" in run.metrics
        }
        amend(store, run, tags, corrected)
