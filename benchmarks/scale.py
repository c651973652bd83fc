"""CPU time and peak memory of whole commands, at ten times the rows and ten times the cells."""

import os
import subprocess
import sys
import tempfile

from inputs import labelled_table, saved
from jobs import CBEXP, scratch_folder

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


def main(overrides: list[str]) -> None:
    for n_cells in CELLS:
        report(f"cart, {n_cells} cells", "algorithm=cart", f"seed=range({n_cells})")
    for n_rows in ROWS:
        with scratch_folder():
            table = [
                "grouping=custom",
                f"grouping.path={saved(labelled_table(n_rows, COLUMNS), 'rows.parquet')}",
                "grouping.label=label",
            ]
            for name in ("adaboost", "xgboost", "lightgbm"):
                report(f"{name}, {n_rows:,} x {COLUMNS}", *table, f"algorithm={name}", *overrides)


if __name__ == "__main__":
    main(sys.argv[1:])
