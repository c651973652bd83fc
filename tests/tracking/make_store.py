"""Writes a small store of today's format: `python tests/tracking/make_store.py OUT.zip`."""

import getpass
import os
import shutil
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import cbexp

SMALL = [
    "data=simulated", "data.scale=0.2", "search.outer_folds=2", "search.inner_folds=2",
    "search.trials=1", "compute.workers=1", "calibration=sigmoid", "thresholds=learned",
    "features=extended", "training.drop=[alignment,gene]",
]  # fmt: skip

if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    socket.gethostname = getpass.getuser = lambda: "lab"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cbexp.promote(cbexp.run(*SMALL[:6])["run_id"][0])
        cbexp.sweep(*SMALL, "algorithm=glob(*)")
        shutil.rmtree("mlruns/units")
        for picture in Path("mlruns").rglob("*.png"):
            picture.unlink()
        with closing(sqlite3.connect("mlruns/mlflow.db")) as database:
            script = "\n".join(database.iterdump()).replace(str(Path.cwd()), "/lab/project")
        Path("mlruns/mlflow.db").unlink()
        with closing(sqlite3.connect("mlruns/mlflow.db")) as database:
            database.executescript(script)
        shutil.make_archive(str(target.with_suffix("")), "zip", base_dir="mlruns")
        os.chdir(target.parent)
