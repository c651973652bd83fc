"""Jobs that read stored runs."""

import os
import shutil
import socket
from functools import cache, partial
from pathlib import Path

import inputs
import large_store

import cbexp
from command_jobs.setting import N_FEATURES, QUICK, Job, enter, fresh, own_table


@cache
def original_store() -> Path:
    folder = enter("original")
    large_store.train_original()
    return folder / "mlruns"


@cache
def large_project(size: int) -> tuple[Path, large_store.Filled]:
    original, folder = original_store(), enter(f"large_{size}")
    shutil.copytree(original, "mlruns")
    return folder, large_store.fill(size)


def in_large_store(name: str, size: int) -> Job:
    folder, ids = large_project(size)
    os.chdir(folder)
    runs = f"{500 * size:,} runs"
    match name:
        case "compare":
            return Job(f"{120 * size:,} of {runs}", ["compare"], cbexp.compare)
        case "compare ID":
            prefix = ids.unregistered[0][:8]
            return Job(f"1 of {runs}", ["compare", prefix], partial(cbexp.compare, prefix))
        case "report":
            call = partial(cbexp.write_report, ids.reported)
            return Job(f"{10 * size} of {runs}", ["report", ids.reported], call)
        case "models":
            return Job(f"{12 * size} models, {runs}", ["models"], cbexp.models)
        case "promote":
            run = ids.unregistered.pop()
            call = partial(cbexp.promote, run, force=True, reason="speed")
            return Job(runs, ["promote", run, "--force", "--reason", "speed"], call)
        case "rollback":
            return Job(runs, ["rollback", "cm"], partial(cbexp.rollback, "cm"))
        case "ui":
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port = probe.getsockname()[1]
            return Job(runs, ["ui", "--port", port], ready_at=f"http://127.0.0.1:{port}/health")
    overrides = ["algorithm=cart", f"seed={fresh()}", *QUICK]
    return Job(runs, ["run", *overrides], partial(cbexp.run, overrides))


@cache
def tuned_run(size: int) -> tuple[Path, str]:
    """Its rows and its trials both grow with the size."""
    folder = enter(f"tuned_{size}")
    settings = ["algorithm=elastic_net", f"search.trials={5 * size}"]
    return folder, cbexp.run([*own_table(1000 * size), *settings])["run_id"][0]


def of_one_run(name: str, size: int) -> Job:
    folder, run = tuned_run(size)
    os.chdir(folder)
    rows, trials = f"{1000 * size:,} rows", f"{5 * size} trials a search"
    match name:
        case "optuna":
            return Job(trials, [name, run, "--storage", f"sqlite:///optuna_{fresh()}.db"])
        case "run.studies":
            return Job(trials, None, lambda: cbexp.load_run(run).studies)
        case "run.plot":
            return Job(rows, None, lambda: cbexp.load_run(run).plot("pr").savefig("pr.png"))
        case "run.model":
            new = inputs.labelled_table(10_000 * size, N_FEATURES)
            return Job(
                f"{len(new):,} rows", None, lambda: cbexp.load_run(run).model.predict_proba(new)
            )
    return Job(rows, None, lambda: cbexp.load_run(run).predictions)
