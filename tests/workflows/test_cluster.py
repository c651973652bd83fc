import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster
from mlflow.exceptions import MlflowException
from support import SIMULATED, TINY, free_port, logged_table, serving, wait_until

import cbexp
from cbexp.errors import StoreError
from cbexp.tracking.lease import lease
from cbexp.tracking.liveness import CLAIM
from cbexp.tracking.registry import Registry
from cbexp.tracking.store import open_store
from cbexp.tracking.ui import server_command

pytestmark = pytest.mark.slow

ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}


def test_a_dask_worker_killed_mid_sweep_changes_no_result(project, shared_data, monkeypatch):
    words = [
        *TINY[:3],
        "search.repeats=3",
        "algorithm=lightgbm",
        "seed=1,2",
        "evaluate.published=false",
    ]
    # The workers start without CBEXP_DATA, so they cannot read the data folder.
    with (
        LocalCluster(n_workers=2, **ON_LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)

        def kill_once_working():
            wait_until(lambda: len(list(Path("mlruns/units").glob("*.zip"))) >= 2)
            victim.kill()
            return len(list(Path("mlruns/units").glob("*.zip")))

        monkeypatch.setenv("CBEXP_DATA", str(shared_data / "cardioboost"))
        with ThreadPoolExecutor() as background:
            killing = background.submit(kill_once_working)
            table = cbexp.sweep(
                *words, "compute=dask", f"compute.address={client.scheduler.address}"
            )
        assert killing.result() < len(list(Path("mlruns/units").glob("*.zip")))
    shutil.rmtree("mlruns/units")
    local = cbexp.sweep(*words, "compute.workers=1")
    for ours, theirs in zip(table["run_id"], local["run_id"], strict=True):
        assert logged_table(ours).equals(logged_table(theirs))


def test_a_sweep_waits_for_its_first_worker_and_says_when_the_scheduler_is_lost(project, caplog):
    caplog.set_level(logging.INFO, "cbexp")
    with (
        ThreadPoolExecutor() as waiting,
        LocalCluster(n_workers=0, processes=False, protocol="tcp", **ON_LOOPBACK) as cluster,
    ):
        words = [*SIMULATED[:-1], "compute=dask", f"compute.address={cluster.scheduler_address}"]
        sweep = waiting.submit(cbexp.run, *words, algorithm="knn")
        wait_until(lambda: "no worker yet" in caplog.text)
        cluster.scale(1)
        assert sweep.result(120)["status"].tolist() == ["FINISHED"]
        assert next(iter(cluster.workers.values())).state.executed_count >= 4

        cluster.scale(0)
        wait_until(lambda: not cluster.scheduler.workers)
        sweep = waiting.submit(cbexp.run, *words, algorithm="knn", seed=1)
        wait_until(lambda: cluster.scheduler.tasks)
        cluster.close()
        assert "scheduler at tcp://127.0.0.1" in str(sweep.exception(120))


def test_sweeps_and_promotions_work_through_a_real_server(project, monkeypatch):
    port = free_port()
    command, environment = server_command(f"sqlite:///{project}/mlruns/mlflow.db", port)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with serving([*command, "--artifacts-destination", "served"], port, environment) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        table = cbexp.sweep(*SIMULATED, algorithm="cart", seed=[1, 2])
        assert cbexp.compare().equals(table)
        assert set(cbexp.promote(table["run_id"][0])["outcome"]) == {"refused"}
        assert cbexp.load_model("cm@challenger").about["run_id"] == table["run_id"][0]
        assert list(Path("served").rglob("predictions.csv"))

        # Users on other machines share no lock file, so the lease alone must keep them apart.
        holders = []

        def hold(_):
            with open_store() as store, Registry(store).exclusive():
                holders.append(1)
                store.find(None)
                return holders.pop() + len(holders)

        assert list(ThreadPoolExecutor(3).map(hold, range(3))) == [1, 1, 1]

        # A holder whose lease has lapsed leaves its successor's alone.
        with open_store() as store:
            with lease(store.client, "lapsed"):
                store.client.set_registered_model_tag("lapsed", CLAIM, "a successor's")
            assert store.client.search_registered_models("name = 'lapsed'")

        # An outage leaves the lease behind, in the name of a process that lives on.
        with pytest.raises(StoreError), open_store() as store, Registry(store).exclusive():
            raise MlflowException("API request failed with exception")
        assert store.client.search_registered_models("name LIKE 'cbexp-promotion%'")
        assert list(ThreadPoolExecutor(3).map(hold, range(3))) == [1, 1, 1]
    with pytest.raises(StoreError, match="Check that it is running"):
        cbexp.compare()
