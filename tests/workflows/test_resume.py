import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import SIMULATED, logged_table, wait_until

import cbexp
from cbexp.tracking.store import open_store
from cbexp.training import cell

# It waits while the file `hold` exists, dies on finding `die`, and notes every fit.
GATED = """
import os, time
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Gated(LogisticRegression):
    def fit(self, X, y):
        folder = Path(__file__).parent
        with (folder / "fits").open("a") as fits:
            fits.write(f"{os.getpid()}\\n")
        count = len((folder / "fits").read_text().split())
        while count > 6 and (folder / "hold").exists():
            time.sleep(0.02)
        if count == 3 and (folder / "die").exists():
            os._exit(1)
        return super().fit(X, y)
"""
# Without inner folds, so that a unit is one fit.
SIMULATED = [*SIMULATED, "calibration=none", "grouping.selection.rule=paper"]
SWEEP = [*SIMULATED, "algorithm=gated", "seed=1,2,3"]


@pytest.fixture
def own(tmp_path, monkeypatch):
    folder = tmp_path / "own"
    (folder / "algorithm").mkdir(parents=True)
    (folder / "gated.py").write_text(GATED)
    (folder / "algorithm" / "gated.yaml").write_text("estimator: {_target_: gated.Gated}")
    (folder / "fits").touch()
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    sys.modules.pop("gated", None)


def start(*words):
    # A shell's background jobs ignore SIGINT, and would hand that on to the sweep.
    return subprocess.Popen(
        [sys.executable, "-m", "cbexp", "sweep", *words],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def fits(own):
    return (own / "fits").read_text().split()


def scores(table):
    return [logged_table(run)["score"].tolist() for run in table["run_id"]]


def statuses():
    with open_store() as store:
        return sorted(run.status for run in store.meeting([]))


def unbroken(*words, **options):
    shutil.rmtree("mlruns/units")
    return scores(cbexp.sweep(*words, **options))


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_is_finished_by_the_same_command(project, own, stop):
    (own / "hold").touch()
    process = start(*SWEEP, "--config-dir", own)
    wait_until(lambda: len(fits(own)) == 7)
    cbexp.run(*SIMULATED, algorithm="cart")
    assert statuses().count("RUNNING") == 1
    process.send_signal(stop)
    assert process.wait(60) != 0
    assert statuses().count("RUNNING") == (stop == signal.SIGKILL)
    (own / "hold").unlink()

    table = cbexp.sweep(*SWEEP, config_dir=own)

    assert len(fits(own)) == 12 + 1
    assert statuses() == ["FINISHED"] * 6
    assert scores(table) == unbroken(*SWEEP, config_dir=own)


@pytest.mark.slow
def test_workers_leave_with_a_killed_driver_and_any_sweep_closes_its_runs(project, own):
    (own / "hold").touch()
    process = start(*SWEEP, "compute.workers=2", "--config-dir", own)
    wait_until(lambda: len(fits(own)) >= 7)
    workers = [psutil.Process(int(pid)) for pid in set(fits(own))]
    process.kill()
    process.wait()
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 20)
    cbexp.run(*SIMULATED, algorithm="cart")
    assert "RUNNING" not in statuses()


@pytest.mark.slow
def test_two_workers_and_a_dead_one_give_the_predictions_of_one(project, own):
    (own / "die").touch()
    words = [*SIMULATED, "algorithm=gated,adaboost"]
    table = cbexp.sweep(*words, "compute.workers=2", config_dir=own)
    assert str(os.getpid()) not in fits(own)
    assert len(fits(own)) > 4
    assert scores(table) == unbroken(*words, config_dir=own)


@pytest.mark.slow
def test_four_sweeps_started_together_in_an_empty_directory_all_succeed():
    processes = [start(*SIMULATED, "algorithm=cart", f"seed={seed}") for seed in (1, 1, 2, 3)]
    assert [process.wait() for process in processes] == [0] * 4
    assert statuses() == ["FINISHED"] * 8


def test_only_what_is_unchanged_and_whole_is_served_from_the_cache(project, own, monkeypatch):
    def new_fits(*more):
        before = len(fits(own))
        cbexp.run(*SIMULATED, "algorithm=gated", *more, config_dir=own)
        return len(fits(own)) - before

    assert new_fits() == 4
    assert new_fits() == 0
    unit = next(Path("mlruns/units").iterdir())
    unit.write_bytes(unit.read_bytes()[:-40])
    assert new_fits() == 1
    assert new_fits("evaluate.holdout=false") == 1
    assert new_fits("data.seed=1") == 4
    assert new_fits("+algorithm.estimator.C=0.5") == 4
    (own / "gated.py").write_text(GATED + "# edited\n")
    assert new_fits() == 4
    assert new_fits() == 0
    monkeypatch.setattr(cell, "code_hash", lambda: "another release")
    assert new_fits() == 4
