"""Read the embedded store with plain SQL, where MLflow is too slow. Nothing here writes.

MLflow takes ten seconds to read a thousand runs, and its import takes longer than scoring does.
Only plain cases are answered here. Anything else, such as a name that needs an error message, is
left to MLflow.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

from cbexp.tracking.conditions import RunQuery
from cbexp.tracking.location import store_location
from cbexp.tracking.records import (
    CHAMPION,
    FINISHED,
    FORMAT_TAG,
    KIND,
    RUN,
    STORE_FORMAT,
    STORED_MODEL,
    RunRecord,
)

_FORMATS = """
    SELECT CAST(experiment_id AS TEXT), value FROM experiments
    JOIN experiment_tags USING (experiment_id) WHERE lifecycle_stage = 'active' AND key = ?
"""
_INFO = "run_uuid, name, status, max(start_time), artifact_uri, CAST(experiment_id AS TEXT)"
_ONE_RUN = f"SELECT {_INFO} FROM runs WHERE run_uuid = ? GROUP BY run_uuid"
_TAG = "(SELECT value FROM tags WHERE key = ? AND run_uuid = runs.run_uuid)"
_RUNS = f"""
    SELECT {_INFO} FROM runs
    WHERE lifecycle_stage = 'active' AND experiment_id IN ({{experiments}}) {{conditions}}
    GROUP BY status, {{groups}} ORDER BY {_TAG} DESC, max(start_time) DESC, run_uuid LIMIT ?
"""
_CONDITION = "AND run_uuid IN (SELECT run_uuid FROM {table} WHERE key = ? AND {test})"
_TABLES = {
    "params": "params",
    "metrics": "latest_metrics",
    "tags": "tags",
    "attributes": """(
        SELECT run_uuid, 'run_id' AS key, run_uuid AS value FROM runs
        UNION ALL SELECT run_uuid, 'status', status FROM runs
    )""",
}
_TESTS = {"=": "value = ?", ">": "value > ?", "begins": "instr(value, ?) = 1"}
_NO_LIMIT = -1
_VALUES = (
    "SELECT key, value FROM params WHERE run_uuid = ?",
    "SELECT key, value FROM latest_metrics WHERE run_uuid = ? AND NOT is_nan",
    "SELECT key, value FROM tags WHERE run_uuid = ?",
)

_ALIASED_RUNS = """
    SELECT v.name, v.version, run_id FROM registered_model_aliases
    JOIN model_versions AS v USING (name, version) JOIN runs ON run_uuid = run_id
    WHERE current_stage != 'Deleted_Internal'
"""
_VERSION = """
    SELECT run_id, name || '/' || version FROM model_versions AS v
    WHERE current_stage != 'Deleted_Internal' AND (name || '/' || version = :spec OR version = (
        SELECT version FROM registered_model_aliases
        WHERE name = v.name AND name || '@' || alias IN (:spec, :spec || '@' || :champion)
    ))
"""
_RUN = """
    SELECT run_uuid, NULL FROM runs WHERE run_uuid LIKE :spec || '%'
    AND NOT EXISTS (SELECT 1 FROM registered_models WHERE name = :spec)
"""
_ARTIFACTS = """
    SELECT artifact_uri FROM runs JOIN tags USING (run_uuid)
    WHERE run_uuid = ? AND lifecycle_stage = 'active' AND status = ? AND key = ? AND value = ?
    AND NOT EXISTS (SELECT 1 FROM experiment_tags WHERE key = ? AND CAST(value AS INTEGER) > ?)
"""


def read_formats(database: Path) -> dict[str, str]:
    """The store format of each experiment that cbexp has written to, by its id."""
    with _snapshot(database) as store:
        return dict(store.execute(_FORMATS, [FORMAT_TAG]))


def read_runs(database: Path, experiment_ids: Sequence[str], query: RunQuery) -> list[RunRecord]:
    sql = _RUNS.format(
        experiments=", ".join("?" * len(experiment_ids)),
        conditions=" ".join(
            _CONDITION.format(table=_TABLES[each.kind], test=_TESTS[each.operator])
            for each in query.conditions
        ),
        groups=", ".join(f"coalesce({_TAG}, run_uuid)" for _ in query.one_for_each) or "run_uuid",
    )
    wanted = [word for each in query.conditions for word in (each.key, each.value)]
    arranged = [*query.one_for_each, query.by_tag, query.limit or _NO_LIMIT]
    return _records(database, sql, [*experiment_ids, *wanted, *arranged])


def read_run(database: Path, run_id: str) -> RunRecord | None:
    """Even one in MLflow's bin."""
    return next(iter(_records(database, _ONE_RUN, [run_id])), None)


def _records(database: Path, sql: str, arguments: Sequence[object]) -> list[RunRecord]:
    with _snapshot(database) as store:
        return [
            RunRecord(*run, *(dict(store.execute(values, run[:1])) for values in _VALUES))
            for run in store.execute(sql, arguments)
        ]


@contextmanager
def _snapshot(database: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(database, timeout=60)) as store:
        store.execute("BEGIN")  # A run that is being written is seen at one moment.
        yield store


def read_aliased_runs(database: Path) -> dict[tuple[str, int], str]:
    """The run's id for each model and version that has an alias, unless the run is gone."""
    with _snapshot(database) as store:
        return {(name, version): run_id for name, version, run_id in store.execute(_ALIASED_RUNS)}


def quick_model_folder(spec: str) -> tuple[Path, str | None] | None:
    """The model's stored folder and, if it was named through the registry, its `name/version`."""
    location = store_location()
    if location.database is None:
        return None
    try:
        with closing(sqlite3.connect(f"{location.database.as_uri()}?mode=ro", uri=True)) as store:
            found = store.execute(_VERSION, {"spec": spec, "champion": CHAMPION}).fetchall()
            if not found and re.fullmatch(r"[0-9a-f]{4,32}", spec):
                found = store.execute(_RUN, {"spec": spec}).fetchall()
            ((run_id, version),) = found
            usable = (run_id, FINISHED, KIND, RUN, FORMAT_TAG, STORE_FORMAT)
            ((uri,),) = store.execute(_ARTIFACTS, usable).fetchall()
    except (sqlite3.Error, ValueError):
        return None
    root = f"{location.artifacts.as_uri()}/"
    folder = location.artifacts / unquote(uri.removeprefix(root)) / STORED_MODEL
    return (folder, version) if uri.startswith(root) and folder.is_dir() else None
