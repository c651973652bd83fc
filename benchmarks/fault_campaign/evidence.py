"""What a project holds, read with SQL and from files, so that no code of cbexp vouches for it."""

import hashlib
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    run_id: str
    name: str
    status: str
    ended: int | None
    metrics: dict[str, float]
    tags: dict[str, str]

    @property
    def is_cell(self) -> bool:
        return "mlflow.parentRunId" in self.tags


def query(project: Path, *statements: str) -> list[list[tuple]]:
    """Asks a copy, because opening the database would already repair an interrupted commit."""
    if not (project / "mlruns/mlflow.db").exists():
        return [[] for _ in statements]
    with tempfile.TemporaryDirectory() as scratch:
        for path in (project / "mlruns").glob("mlflow.db*"):
            shutil.copy(path, scratch)
        with closing(sqlite3.connect(Path(scratch) / "mlflow.db")) as database:
            return [database.execute(statement).fetchall() for statement in statements]


def runs(project: Path) -> list[Run]:
    rows, metrics, tags = query(
        project,
        "SELECT run_uuid, name, status, end_time FROM runs ORDER BY name",
        "SELECT run_uuid, key, value FROM latest_metrics WHERE key != 'cpu_seconds'",
        "SELECT run_uuid, key, value FROM tags",
    )

    def of(run_id: str, table: list[tuple]) -> dict:
        return {key: value for owner, key, value in table if owner == run_id}

    return [Run(*row, of(row[0], metrics), of(row[0], tags)) for row in rows]


def results(project: Path) -> list[tuple]:
    """All that two sweeps of one command must agree on."""
    return [
        (run.name, run.status, run.metrics, run.tags.get("selected"), artifacts(project, run))
        for run in runs(project)
        if run.is_cell
    ]


def artifacts(project: Path, run: Run) -> dict[str, str | None]:
    """Every file's name, and the hash of those that hold no id and no time."""
    files = [path for path in project.glob(f"**/{run.run_id}/artifacts/**/*") if path.is_file()]
    timeless = ("predictions.csv", "chain.zip", "training.parquet")
    return {path.name: digest(path) if path.name in timeless else None for path in files}


def finished_work(project: Path) -> set[tuple]:
    """Each finished fold and cell, with the time at which it was written."""
    units = {(path.name, path.stat().st_mtime_ns) for path in project.glob("mlruns/units/*.zip")}
    cells = [run for run in runs(project) if run.is_cell and run.status == "FINISHED"]
    return units | {(run.run_id, run.ended) for run in cells}


def registry(project: Path) -> tuple[dict[str, int], int]:
    """The aliases, and the number of versions."""
    aliases, versions = query(
        project,
        "SELECT alias, version FROM registered_model_aliases",
        "SELECT version FROM model_versions",
    )
    return dict(aliases), len(versions)


def digest(path: Path) -> str:
    """Of a file, or of all the files in a folder."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return hashlib.sha256(b"".join(f.read_bytes() for f in files if f.is_file())).hexdigest()
