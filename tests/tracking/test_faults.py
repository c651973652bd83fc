"""What the store shows and does after a fault. benchmarks/faults.py causes the real ones."""

import re
import shutil
import socket
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from support import SIMULATED

import cbexp
from cbexp.errors import StoreError
from cbexp.tracking.artifacts import Artifacts
from cbexp.tracking.location import store_location
from cbexp.tracking.store import open_store
from cbexp.tracking.sweep_log import open_sweep
from cbexp.training import schedule

SWEEP = [*SIMULATED, "algorithm=knn", "seed=1,2"]
OUTAGE = MlflowException("API request to the server failed with exception")


@pytest.fixture(scope="module")
def swept(new_project):
    with new_project() as folder:
        table = cbexp.sweep(*SWEEP)
        cbexp.promote(table["run_id"][0])
    return folder / "mlruns", table


@pytest.fixture
def table(swept):
    """The result of a sweep, whose store is in the working directory."""
    shutil.copytree(swept[0], "mlruns")
    return swept[1]


@pytest.fixture
def cached_folds(project, swept):
    shutil.copytree(swept[0] / "units", "mlruns/units")


def execute(statement):
    with closing(sqlite3.connect("mlruns/mlflow.db")) as database, database:
        return database.execute(statement).fetchall()


def artifact(run_id, name):
    (folder,) = Path("mlruns").glob(f"artifacts/*/{run_id}/artifacts")
    return folder / name


def fail_from(patch, owner, name, call, error):
    """The function works until its `call`th call."""
    original, calls = getattr(owner, name), []

    def failing(*arguments, **options):
        calls.append(name)
        if len(calls) >= call:
            raise error
        return original(*arguments, **options)

    patch.setattr(owner, name, failing)


def test_a_retry_leaves_nothing_of_the_failed_attempt(project, monkeypatch):
    with monkeypatch.context() as patch:
        fail_from(patch, schedule, "run_unit", 1, MemoryError())
        (failed,) = cbexp.run(*SIMULATED, algorithm="knn").to_dict("records")
    assert "MemoryError" in artifact(failed["run_id"], "error.txt").read_text()
    (retried,) = cbexp.run(*SIMULATED, algorithm="knn").to_dict("records")
    assert (retried["run_id"], retried["status"]) == (failed["run_id"], "FINISHED")
    assert not retried["error"]
    assert not artifact(failed["run_id"], "error.txt").exists()


@pytest.mark.parametrize(("owner", "step", "call", "shown"), [
    (MlflowClient, "set_terminated", 2, 1),  # The second cell has its metrics, but no end.
    (Artifacts, "add_text", 4, 2),  # Only the first cell knows who was selected.
])  # fmt: skip
def test_a_sweep_cut_short_by_an_outage_is_not_used_and_goes_on_in_the_same_process(
    cached_folds, swept, monkeypatch, cli, owner, step, call, shown
):
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="that it is running"):
        fail_from(patch, owner, step, call, OUTAGE)
        cbexp.sweep(*SWEEP)
    assert len(cbexp.compare()) == shown
    assert f"Showing {shown} of its 2 runs" in cli("compare")[2]
    with pytest.raises(StoreError, match=r"unfinished.* cbexp sweep data=simulated"):
        cbexp.promote()

    resumed = cbexp.sweep(*SWEEP)

    assert execute("SELECT status FROM runs") == [("FINISHED",)] * 3
    ids = ["run_id", "sweep_id"]
    assert resumed.drop(columns=ids).equals(swept[1].drop(columns=ids))


@pytest.mark.parametrize("change", [
    "UPDATE latest_metrics SET value = value + 1e-9 WHERE key = 'cv.pr_auc'",
    "DELETE FROM latest_metrics WHERE key = 'cv.mcc'",
    "UPDATE latest_metrics SET key = 'cv.mca' WHERE key = 'cv.mcc'",
    "UPDATE latest_metrics SET key = 'cv_dold.mcc' WHERE key = 'cv_fold.mcc'",
    "UPDATE tags SET key = 'note.variant' WHERE key = 'variant'",
    "DELETE FROM tags WHERE key IN ('cbexp.checksum', 'comparators')",
    "UPDATE params SET value = '44x' WHERE key = 'n_train'",
    "UPDATE tags SET value = 'false' WHERE key IN ('simulated', 'selected')",
])  # fmt: skip
def test_a_changed_record_is_noticed_and_read_from_its_copy(table, change, caplog):
    execute(change)
    assert cbexp.compare().equals(table)
    assert "changed or damaged" in caplog.text
    copy = artifact(table["run_id"][0], "logged.json")
    copy.write_text(copy.read_text().replace('"440"', '"441"'))
    with pytest.raises(StoreError, match="is damaged"):
        cbexp.compare()


def flip_a_bit(text, owner):
    """In each copy of the text that a table or an index holds."""
    database = Path("mlruns/mlflow.db")
    content, ((size,),) = bytearray(database.read_bytes()), execute("PRAGMA page_size")
    ((page,),) = execute(f"SELECT rootpage FROM sqlite_master WHERE name = '{owner}'")
    found = list(re.compile(re.escape(text)).finditer(content, (page - 1) * size, page * size))
    assert found
    for match in found:
        content[match.start() + 1] ^= 2
    database.write_bytes(content)


@pytest.mark.parametrize(("text", "owner"), [
    (b"cbexp.event", "registered_model_tags"),
    (b"challenger", "sqlite_autoindex_registered_model_aliases_1"),
    (b"cm", "sqlite_autoindex_registered_models_1"),
    (b"cbexp.store_format", "experiment_tags"),
    (b"active", "runs"),
])  # fmt: skip
def test_a_damaged_name_does_not_hide_a_run_a_model_or_a_decision(table, text, owner):
    assert len(cbexp.models()) == 1
    flip_a_bit(text, owner)
    for command in (cbexp.models, cbexp.promote):
        with pytest.raises(StoreError, match="is damaged"):
            command()


@pytest.fixture
def later_sweep(table):
    with open_store() as store:
        with open_sweep(store, "later", "other", experiment=None, simulated=True, tags={}) as log:
            sweep_id = log.sweep.run_id
        store.client.update_run(sweep_id, status="RUNNING")  # A finished one would need runs.
        assert store.find(None).run_id == sweep_id
    return sweep_id


def test_a_damaged_index_does_not_hide_the_latest_sweep(later_sweep):
    database, entry = Path("mlruns/mlflow.db"), f"cbexp.kind{later_sweep}".encode()
    assert entry in database.read_bytes()
    execute("PRAGMA user_version = 1")  # Makes open connections forget the pages that they read.
    database.write_bytes(database.read_bytes().replace(entry, entry[:-1] + b"_"))
    with open_store() as store:
        assert later_sweep not in {run.run_id for run in store.having({"cbexp.kind": "sweep"})}
        assert store.find(None).run_id == later_sweep


@pytest.mark.parametrize("change", [
    "UPDATE tags SET value = '0' || value WHERE key = 'cbexp.launched' AND run_uuid = '{new}'",
    "UPDATE tags SET value = '3' || value WHERE key = 'cbexp.launched' AND run_uuid = '{old}'",
    "UPDATE tags SET key = 'cbexp.launchgd' WHERE key = 'cbexp.launched' AND run_uuid = '{new}'",
    "UPDATE tags SET value = 'swegp' WHERE key = 'cbexp.kind' AND run_uuid = '{new}'",
])  # fmt: skip
def test_damage_does_not_make_an_earlier_sweep_the_latest(table, later_sweep, change):
    execute(change.format(new=later_sweep, old=table["sweep_id"][0]))
    with pytest.raises(StoreError, match="is damaged"):
        cbexp.promote()
    assert cbexp.compare(table["sweep_id"][0]).equals(table)


def test_a_users_own_tags_metrics_and_names_are_no_damage(table, caplog):
    with open_store() as store:
        store.client.set_tag(table["run_id"][0], "reviewed", "yes")
        store.client.log_metric(table["run_id"][0], "mine", 3)
        store.client.update_run(table["run_id"][1], name="renamed")
    found = cbexp.compare()
    assert found["mine"][0] == 3
    assert found.drop(columns="mine").equals(table)
    assert not caplog.text


def test_a_lost_run_or_a_damaged_decision_is_reported(table, cli):
    execute(f"DELETE FROM tags WHERE run_uuid = '{table['run_id'][1]}'")
    assert "has only 1 of its 2 runs" in cli("compare")[2]
    execute("UPDATE registered_model_tags SET value = replace(value, 'true', 'false')")
    _, out, err = cli("models", "cm")
    assert "is damaged" in err
    assert "refused" not in out


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_damaged_table_is_refused_and_not_left_out(table, is_deleted):
    run_id = table["run_id"][0]
    trials = artifact(run_id, "trials.csv")
    trials.unlink() if is_deleted else trials.write_text(trials.read_text().replace("0.", "1."))
    with pytest.raises(StoreError, match=r"trials\.csv is not as it was logged"):
        cbexp.write_report(run_id)


def test_no_command_writes_among_the_systems_temporary_files(cached_folds, monkeypatch):
    """What a kill left there could not be told from another program's files."""
    monkeypatch.setattr(tempfile, "tempdir", None)
    cbexp.promote(cbexp.sweep(*SWEEP)["run_id"][0])
    cbexp.write_report()
    assert tempfile.tempdir is None  # Python sets it when it first tries that folder.


def test_reading_needs_no_lock_and_writing_says_where_it_cannot(table, cli):
    Path("mlruns/store.lock").unlink(missing_ok=True)
    Path("mlruns/store.lock").mkdir()
    assert cbexp.compare().equals(table)
    assert cli("promote", table["run_id"][0], "--dry-run")[0] == 1
    status, _, err = cli("promote", table["run_id"][0])
    assert status == 2
    assert "Use a folder that can be written" in err


@pytest.mark.parametrize("uri", ["http://", "127.0.0.1:5000", "./mlruns", "sqlite:///"])
def test_a_tracking_uri_that_names_no_store_is_refused(monkeypatch, cli, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert "must name a server" in cli("compare")[2]


def test_a_database_on_a_socket_is_a_server(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql:///mlflow?host=/run/postgresql")
    assert store_location().database is None


def test_the_ui_says_when_its_port_is_taken(project, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli("ui", "--port", taken.getsockname()[1])[2]
