"""A store of thousands of runs, made by copying the database rows of one real sweep."""

import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import cbexp
from cbexp.tracking.names import checksum
from cbexp.tracking.records import (
    CELL_COUNT,
    LAUNCH_CHECKSUM,
    LAUNCHED,
    PARENT,
    POSITION,
    RunRecord,
)
from cbexp.tracking.registry import FORCED, Event, Registry
from cbexp.tracking.seal import CHECKSUM, checksum_of
from cbexp.tracking.store import open_store

_SWEEP = ["grouping=cm,arrhythmia,hcm,dcm,myh7_hcm", "algorithm=adaboost,elastic_net"]


@dataclass(frozen=True)
class Filled:
    """Ids in a filled store. Its latest sweep is its widest."""

    reported: str
    unregistered: list[str]


def train_original() -> None:
    cbexp.sweep(_SWEEP, "search=quick", "compute.workers=1")


def fill(size: int) -> Filled:
    """Grow the original store to `size` times 500 runs, 12 models and 12 versions of cm."""
    with open_store() as store:
        sweep = store.find(None)
        cells = store.cells(sweep)
        widths = [*[1] * (37 * size - 1), size, 12 * size]
        with closing(sqlite3.connect(store.location.database)) as database, database:
            *_, reported, widest = [_copy_sweep(database, sweep, cells, n) for n in widths]
        runs = [run for run in store.cells(store.get(widest)) if run.params["grouping"] == "cm"]
        registry = Registry(store)
        for run in runs[: 12 * size]:
            _make_champion(registry, "cm", run)
        for number in range(1, 12 * size):
            _make_champion(registry, f"model_{number}", runs[0])
    return Filled(reported, [run.run_id for run in runs[12 * size :]])


def _make_champion(registry: Registry, name: str, run: RunRecord) -> None:
    version = registry.register(name, run, "A copy.")
    registry.record(name, Event(FORCED, version, run.run_id, version - 1 or None, "now", "nobody"))


def _copy_sweep(
    database: sqlite3.Connection, sweep: RunRecord, cells: list[RunRecord], n_seeds: int
) -> str:
    now, n_cells = datetime.now(UTC).isoformat(), n_seeds * len(cells)
    launch = {LAUNCHED: now, LAUNCH_CHECKSUM: checksum(now), CELL_COUNT: str(n_cells)}
    parent = _copy_run(database, sweep, launch)
    for seed in range(n_seeds):
        for cell in cells:
            own = {
                PARENT: parent,
                POSITION: str(seed * len(cells) + cell.position),
                "seed": str(seed),
                "folds_hash": f"{cell.tags['folds_hash']}-{seed}",
                "selected": str(cell.selected and seed == 0).lower(),
            }
            _copy_run(database, cell, own)
    return parent


def _copy_run(database: sqlite3.Connection, run: RunRecord, changed: dict[str, str]) -> str:
    """The copy shares the original's artifacts. `changed` replaces tags and params."""
    copy = uuid.uuid4().hex
    for table in ("runs", "params", "tags", "latest_metrics"):
        names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join("?" if name == "run_uuid" else name for name in names)
        database.execute(
            f"INSERT INTO {table} SELECT {values} FROM {table} WHERE run_uuid = ?",
            (copy, run.run_id),
        )
    params, tags = (
        {key: changed.get(key, value) for key, value in logged.items()}
        for logged in (run.params, run.tags)
    )
    changed = changed | {CHECKSUM: checksum_of(replace(run, params=params, tags=tags))}
    for table in ("params", "tags"):
        database.executemany(
            f"UPDATE {table} SET value = ? WHERE run_uuid = ? AND key = ?",
            [(value, copy, key) for key, value in changed.items()],
        )
    return copy
