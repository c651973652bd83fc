"""Keeps an embedded SQLite store usable through crashes, races and moves."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from cbexp.files.atomic import atomic_path
from cbexp.tracking.location import sqlite_uri

_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def create_database(database: Path, artifacts: Path) -> None:
    """Build it under another name: one that is killed while migrating never opens again."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    artifacts.mkdir(parents=True, exist_ok=True)
    with atomic_path(database) as partial:
        SqlAlchemyStore(sqlite_uri(partial), artifacts.as_uri()).engine.dispose()


def follow_move(database: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths. After a move or a copy, point them at the new place."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        locations = connection.execute("SELECT artifact_location FROM experiments").fetchall()
        roots = {location.rpartition("/")[0] for (location,) in locations}
        for root in roots:
            ours = root.endswith(f"/{artifacts.name}") and root.startswith(("/", "file:"))
            here = artifacts.as_uri() if root.startswith("file:") else artifacts.as_posix()
            if not ours or root == here or not artifacts.is_dir():
                continue
            for table, column in _PATH_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{root}/", "new": f"{here}/"},
                )
