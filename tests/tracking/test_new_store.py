import sqlite3
from contextlib import closing

from mlflow import MlflowClient
from mlflow.store.db import utils

from cbexp.tracking.embedded import create_database
from cbexp.tracking.location import sqlite_uri


def test_a_later_store_is_like_the_first_and_is_migrated_only_after_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("CBEXP_CACHE", str(tmp_path / "cache"))
    migrations, upgrade = [], utils._upgrade_db
    monkeypatch.setattr(utils, "_upgrade_db", lambda db: migrations.append(1) or upgrade(db))

    def contents(name):
        database, artifacts = tmp_path / name / "mlflow.db", tmp_path / name / "artifacts"
        create_database(database, artifacts)
        [default] = MlflowClient(sqlite_uri(database)).search_experiments()
        assert default.artifact_location == f"{artifacts.as_uri()}/0"
        with closing(sqlite3.connect(database)) as connection:
            return {line for line in connection.iterdump() if 'INTO "experiments"' not in line}

    assert contents("first") == contents("second")
    assert len(migrations) == 1

    [kept] = (tmp_path / "cache" / "stores").iterdir()
    assert str(tmp_path).encode() not in kept.read_bytes()
    kept.write_bytes(kept.read_bytes()[:5000])
    contents("third")
    assert len(migrations) == 2
