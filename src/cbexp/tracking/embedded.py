"""Keeps an embedded SQLite store usable through crashes, races and moves."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock, Timeout

from cbexp.errors import StoreError, WriteError
from cbexp.files.atomic import atomic_path, write_error
from cbexp.files.cache import cache_folder
from cbexp.files.checksums import read_sealed, write_sealed
from cbexp.tracking.location import sqlite_uri

_LONGEST_WAIT_SECONDS = 600
_LOCAL = ("/", "file:")
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def prepare_database(database: Path, artifacts: Path, *, create: bool) -> None:
    """A store that is already in order is only read, so it may be read-only or busy."""
    if not database.exists():
        if not create:
            raise StoreError(
                f"There is no store of runs at {database}. Go to the folder where you trained, or "
                "run a sweep first."
            )
        with locked(database.parent):
            if not database.exists():
                create_database(database, artifacts)
    check_tables(database, "experiments", "experiment_tags", "runs")
    _follow_move(database, artifacts)


def check_tables(database: Path, *tables: str) -> None:
    """A query passes over a row whose name is damaged, so ask SQLite to look for such rows."""
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        for table in tables:
            (finding,) = connection.execute(f"PRAGMA integrity_check({table})").fetchone()
            if finding != "ok":
                raise sqlite3.DatabaseError(f"its table {table} is damaged")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Excludes the other commands that use this folder. The system frees it if we die."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / "store.lock").acquire(timeout=_LONGEST_WAIT_SECONDS)
    except Timeout as error:
        raise StoreError(
            f"Another cbexp command has kept {folder} locked for {_LONGEST_WAIT_SECONDS // 60} "
            "minutes. Let it finish or stop it, and repeat this one."
        ) from error
    except OSError as error:
        raise write_error(folder, error) from error
    with held:
        yield


def create_database(database: Path, artifacts: Path) -> None:
    """Build it under another name: one that is killed while migrating never opens again.

    MLflow's migrations take half a second, so their result is kept in the user's cache.
    """
    from mlflow import __version__ as mlflow_version
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    artifacts.mkdir(parents=True, exist_ok=True)
    kept = cache_folder() / "stores" / f"empty-{mlflow_version}.db"
    empty = read_sealed(kept)
    with atomic_path(database) as partial:
        partial.write_bytes(empty or b"")
        SqlAlchemyStore(sqlite_uri(partial), artifacts.as_uri()).engine.dispose()
        if not empty:
            with suppress(WriteError):  # Then the next new store is migrated too.
                write_sealed(kept, _without_experiments(partial))


def _without_experiments(database: Path) -> bytes:
    """A copy, to which MLflow will add a default experiment with the new store's own folder."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        copy.deserialize(database.read_bytes())
        copy.executescript("DELETE FROM experiments; VACUUM")
        return copy.serialize()


def _follow_move(database: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths. After a move or a copy, point them at the new place."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        locations = connection.execute("SELECT artifact_location FROM experiments").fetchall()
        if not (artifacts.is_dir() and os.access(database, os.W_OK)):
            return
        roots = {location.rpartition("/")[0] for (location,) in locations}
        for root, folder in _new_places(roots, artifacts).items():
            here = folder.as_uri() if root.startswith("file:") else folder.as_posix()
            if root == here:
                continue
            for table, column in _PATH_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{root}/", "new": f"{here}/"},
                )


def _new_places(roots: set[str], artifacts: Path) -> dict[str, Path]:
    """For each folder of experiments that moves with the store, where it is now."""
    local = {root: _local_path(root) for root in roots if root.startswith(_LOCAL)}
    ours = {root: path for root, path in local.items() if path.name == artifacts.name}
    # An experiment that was made with MLflow itself lies beside cbexp's folder of artifacts.
    homes = {path.parent for path in ours.values()}
    beside = [root for root, path in local.items() if path in homes]
    return dict.fromkeys(ours, artifacts) | dict.fromkeys(beside, artifacts.parent)


def _local_path(root: str) -> Path:
    return Path(url2pathname(urlparse(root).path) if root.startswith("file:") else root)
