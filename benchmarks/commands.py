"""Time and memory of every command, and of the same call in a warm Python process.

It needs the published data, and builds every other input afresh.
"""

import argparse
import contextlib
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from unittest import mock

import requests
from command_jobs import files, scoring, stored_runs, training
from command_jobs.setting import SCRATCH, Job
from joblib.externals.loky import get_reusable_executor
from jobs import CBEXP
from meter import Usage, metered

# Those that add a sweep to the large store come after those that read its latest one.
_BUILDERS: list[tuple[Callable[[str, int], Job], list[str]]] = [
    (files.from_nothing, ["help", "a config mistake", "data fetch", "first run"]),
    (files.clinvar, ["data fetch clinvar"]),
    (files.genes, ["genes add", "genes list"]),
    (training.training, ["run", "sweep", "ablate"]),
    (training.of_a_table, ["load_dataset", "sweep of a frame", "portfolio"]),
    (stored_runs.of_one_run, ["load_run", "run.plot", "run.studies", "run.model", "optuna"]),
    (stored_runs.in_large_store, ["compare", "compare ID", "report", "promote", "models"]),
    (stored_runs.in_large_store, ["rollback", "ui", "run in a large store"]),
    (scoring.predict, ["predict names", "predict coordinates and names", "predict table"]),
    (scoring.predict, ["predict VCF", "predict VCF, two models", "predict VCF, scored only"]),
    (scoring.pyfunc, ["pyfunc load", "pyfunc predict"]),
    (scoring.evaluate, ["evaluate table", "evaluate variants"]),
    (scoring.export, ["export", "export two models"]),
    (files.from_nothing, ["reproduce"]),
    (files.from_files, ["cohort odds-ratios", "cohort survival", "annotate"]),
]
JOBS = {name: build for build, names in _BUILDERS for name in names}


def answers(url: str) -> bool:
    try:
        return requests.get(url, timeout=5).ok
    except requests.RequestException:
        return False


def time_command(job: Job) -> Usage:
    words = [*CBEXP, *map(str, job.words or ())]
    with tempfile.TemporaryFile("w+") as log:
        with metered() as usage:
            process = subprocess.Popen(
                words, stdout=log, stderr=log, env=os.environ | job.environment
            )
            while job.ready_at and process.poll() is None and not answers(job.ready_at):
                time.sleep(0.05)
            if not job.ready_at:
                process.wait()
        process.terminate()
        if process.wait() != job.status:
            log.seek(0)
            raise SystemExit(f"{words} failed:\n{log.read()}")
    return usage


def time_call(job: Job) -> Usage:
    with mock.patch.dict(os.environ, job.environment), metered() as usage:
        job.call()
    return usage


def figures(usage: Usage | None) -> list[str]:
    if usage is None:
        return [""] * 3
    return [f"{usage.wall:.2f}", f"{usage.cpu:.2f}", f"{usage.megabytes:,.0f}"]


def rows_of(name: str) -> Iterator[list[str]]:
    """Each measurement gets a job of its own, since most jobs change what they find."""
    new_job = partial(JOBS[name], name)
    if (warm_up := new_job(1)).call:
        time_call(warm_up)
    has_one_size = JOBS[name] in (files.from_nothing, scoring.export) or name == "pyfunc load"
    for size in (1,) if has_one_size else (1, 10):
        job = new_job(size)
        command = time_command(job) if job.words else None
        call = time_call(new_job(size)) if job.call else None
        yield [name, job.size, *figures(command), *figures(call)]
    get_reusable_executor().shutdown()  # Or its workers' time would count against a later job.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {'; '.join(JOBS)}.")
    parser.add_argument("jobs", nargs="*", help="names, or patterns like 'predict*' (default: all)")
    patterns = parser.parse_args().jobs or ["*"]
    if unknown := [each for each in patterns if not any(fnmatchcase(n, each) for n in JOBS)]:
        parser.error(f"no job is called {unknown[0]}. The jobs are: {'; '.join(JOBS)}.")
    names = [name for name in JOBS if any(fnmatchcase(name, each) for each in patterns)]
    logging.getLogger("cbexp").setLevel(logging.ERROR)
    print("| Job | Size | Command: wall s | CPU s | Peak MB | Python: wall s | CPU s | Added MB |")
    print("| --- | --- |" + " ---: |" * 6)
    with SCRATCH, contextlib.chdir(SCRATCH.name):
        for name in names:
            for row in rows_of(name):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
