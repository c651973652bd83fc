"""Read many runs from the embedded store at once.

MLflow builds two objects for each metric, and a run has hundreds, so a thousand runs take it ten
seconds. This only reads, and only selects by equality.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from cbexp.tracking.records import RunRecord

_RUNS = """
    SELECT run_uuid, name, status, start_time, artifact_uri FROM runs
    WHERE lifecycle_stage = 'active' AND experiment_id IN ({experiments}) {conditions}
    ORDER BY start_time DESC, run_uuid
"""
_CONDITION = "AND run_uuid IN (SELECT run_uuid FROM {table} WHERE key = ? AND value = ?)"
_VALUES = (
    "SELECT key, value FROM params WHERE run_uuid = ?",
    "SELECT key, value FROM latest_metrics WHERE run_uuid = ? AND NOT is_nan",
    "SELECT key, value FROM tags WHERE run_uuid = ?",
)


def read_runs(
    database: Path,
    experiment_ids: Sequence[str],
    tags: Mapping[str, str],
    params: Mapping[str, str],
) -> list[RunRecord]:
    """The runs that have all of these tags and params, newest first."""
    tables = ["tags"] * len(tags) + ["params"] * len(params)
    query = _RUNS.format(
        experiments=", ".join("?" * len(experiment_ids)),
        conditions=" ".join(_CONDITION.format(table=table) for table in tables),
    )
    wanted = [word for pair in (*tags.items(), *params.items()) for word in pair]
    with closing(sqlite3.connect(database, timeout=60)) as store:
        store.execute("BEGIN")  # A run that is being written is seen at one moment.
        return [
            RunRecord(*run, *(dict(store.execute(values, run[:1])) for values in _VALUES))
            for run in store.execute(query, [*experiment_ids, *wanted])
        ]
