"""CPU time and peak memory of whole commands, at ten times the rows and ten times the cells."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from jobs import CBEXP, scratch_folder
from scipy.special import expit

ROWS = (10_000, 100_000)
COLUMNS = 100
CELLS = (4, 40)


def report(title: str, *overrides: str) -> None:
    words = [*CBEXP, "sweep", "search=quick", "compute.workers=1", *overrides]
    with scratch_folder(), tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise SystemExit(log.read())
    seconds, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    print(f"{title:30} {seconds:7.1f} s {gigabytes:6.2f} GB", flush=True)


def write_table(n_rows: int) -> Path:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, COLUMNS)).astype(np.float32)
    margin = values[:, :10].sum(axis=1) / 2 + values[:, 10] * values[:, 11]
    table = pd.DataFrame(values).add_prefix("x")
    table.assign(label=(rng.random(n_rows) < expit(margin)).astype(int)).to_parquet("rows.parquet")
    return Path("rows.parquet").resolve()


def main(overrides: list[str]) -> None:
    for n_cells in CELLS:
        report(f"cart, {n_cells} cells", "algorithm=cart", f"seed=range({n_cells})")
    for n_rows in ROWS:
        with scratch_folder():
            table = [
                "grouping=custom",
                f"grouping.path={write_table(n_rows)}",
                "grouping.label=label",
            ]
            for name in ("adaboost", "xgboost", "lightgbm"):
                report(f"{name}, {n_rows:,} x {COLUMNS}", *table, f"algorithm={name}", *overrides)


if __name__ == "__main__":
    main(sys.argv[1:])
